"""What the searches for a hemisphere share, whether they split cones or boxes."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from maxagree.exact.matrix import dot, magnitude
from maxagree.solvers import heuristics
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Resumable
from maxagree.solvers.engines.cones.cone import Vector
from maxagree.solvers.engines.cones.costs import ConeForecast
from maxagree.solvers.engines.cones.deepening import Probes
from maxagree.solvers.engines.cones.values import Rows
from maxagree.solvers.runtime import NOTHING, Explored, Found, Job, SliceResult, explore
from maxagree.solvers.task import Task

HEURISTIC_MS = 30
"""The driver expects a round of the heuristic to take this long."""


class HemisphereSearch(ABC):
    """Minimises the errors on the presolved rows, and reports counts on the original ones.

    A direction with e errors has the count ``perfect - unit * e``. Without `probes`, the search
    never raises its bound by iterative deepening.
    """

    checkpoint_key: str
    constrained_key: ClassVar[str]
    """The checkpoint key of the search over subsets that has this one within it."""
    proof_kinds: ClassVar[tuple[str, str]]
    """The kind of its certificates without constraints, and with them."""
    forecast: ClassVar[type[ConeForecast]] = ConeForecast
    screening_ms: ClassVar[float]
    """A subset of the features comes here if a quick look at its cones takes longer than this."""

    def __init__(
        self, rows: Rows, perfect: int, unit: int, seed: int, probes: Probes | None = None
    ) -> None:
        self.rows = rows
        self._perfect, self._unit = perfect, unit
        self._seed, self._probes = seed, probes

    def identity(self) -> list[Any]:
        return [self.rows.integers, self.rows.weights, self._unit, self._perfect]

    @abstractmethod
    def root(self, free: int) -> tuple[int, ...]:
        """A node that holds all directions in which only the first `free` entries are negative."""

    @abstractmethod
    def work(self, job: Job, best: np.ndarray, effort: float, proving: bool) -> SliceResult: ...

    def roots(self) -> list[Job]:
        return [Job(self.root(self.rows.dimension), self._count(0))]

    def improve(self, round: int, incumbent: Found) -> Found:
        return self.guess(incumbent.witness, HEURISTIC_MS, round)

    def guess(self, start: Vector | None, effort: float, round: int = 0) -> Found:
        """The heuristic's direction, with its exact count."""
        direction = heuristics.improve_within_caps(
            np.ascontiguousarray(self.rows.floats.T),
            self.rows.all_weights,
            self.rows.limits,
            None if start is None else as_floats(start),
            effort=effort,
            seed=(self._seed + 7919 * round) % 2**31,
        )
        return self.found_at(_integers(direction))

    def _errors(self, count: int) -> int:
        """The fewest errors that give at most this count. One more than all means infeasible."""
        return min(max(-((count - self._perfect) // self._unit), 0), self.rows.total + 1)

    def _count(self, errors: int) -> int:
        return self._perfect - self._unit * errors if errors <= self.rows.total else NOTHING.count

    def found_at(self, direction: Vector) -> Found:
        """A direction with its exact count; `NOTHING` if it is not feasible."""
        count = self._count(self.rows.errors(direction))
        return NOTHING if count < 0 else Found(count, direction)


def explore_directions(
    search: Any, first: Found, task: Task, options: Options, budget: Budget, solution_of: Any
) -> Resumable[Explored]:
    """`explore`, with a cost that the search's own kind of `forecast` revises at each pause."""
    forecast = search.forecast(task)
    revising: dict[str, Any] = {"forecast": forecast.cost, "collect": forecast.add}
    return explore(search, first, task, options, budget, solution_of=solution_of, **revising)


def most_seconds(options: Options, budget: Budget) -> float:
    """The most work for a search. A checkpoint outlives the time limit, and a cluster can grow."""
    if options.checkpoint or options.client:
        return math.inf
    return budget.time_limit * options.threads


def off_every_hyperplane(rows: np.ndarray, direction: Sequence[int]) -> list[int]:
    """Nudge a direction until it makes no nonzero row zero, changing no other row's sign.

    Of two opposite rows one is then right, as presolve assumed.
    """
    tied = rows[dot(rows, direction) == 0]
    if any(direction) and not (tied != 0).any():
        return list(direction)
    # No integer row vanishes on the powers of a base that exceeds twice its entries.
    nudge = [(2 * magnitude(tied) + 1) ** j for j in range(len(direction))]
    factor = magnitude(rows) * sum(nudge) + 1
    return [factor * x + step for x, step in zip(direction, nudge, strict=True)]


def first_effort(size: int, dimension: int) -> float:
    """Milliseconds for a first guess: a small share of what such a search tends to take."""
    return min(100, 0.1 + size * 2.5 ** min(dimension, 20) / 50_000)


def as_floats(direction: Sequence[int]) -> np.ndarray:
    """The same direction, with entries of at most 1."""
    largest = max(map(abs, direction)) or 1
    return np.array([x / largest for x in direction])


def _integers(direction: np.ndarray) -> Vector:
    """An integer vector that points exactly along a vector of floats."""
    ratios = [x.as_integer_ratio() for x in np.nan_to_num(direction).tolist()]
    common = max(below for _, below in ratios)
    return tuple(above * (common // below) for above, below in ratios)

"""The best solution so far, and the primal heuristics that try to beat it."""

from __future__ import annotations

import threading
from typing import Any

import numpy as np

from maxagree.numerics.wolfe import Floats, Indices
from maxagree.solvers.engines.conflicts.features import Features
from maxagree.solvers.engines.conflicts.separation import Cut, Oracle, Tie

_RAREST_ROUNDING = 30
"""The most branchings between two roundings of an optimum. Each costs as much as a node."""
_FROM_RELAXATION = 0.6
"""The share of local searches that start from the LP's optimum, and not from the incumbent."""

_updating = threading.Lock()  # Not an attribute, because incumbents are pickled for workers.


class BestSoFar:
    """The threads of a process share it. Counts are in the search's own `weights`.

    Until a feasible solution is known, `solution` is None and the count is -1.

    With `rational_only`, rows that fit only at an irrational solution are taken for a conflict.
    The search's bound then means nothing.
    """

    def __init__(
        self, features: Features, weights: Indices, *, rational_only: bool = False
    ) -> None:
        self._features, self.weights, self.rational_only = features, weights, rational_only
        self.total = int(weights.sum())
        self.solution: Any = None
        self.right, self.count = np.ones(len(weights), bool), -1
        self.tied = 0
        """The heaviest set of rows met that may fit, though not with a rational solution."""
        self.limit = self.total + 1
        """The search looks only for solutions with fewer errors than this."""
        self._branchings = self._next_rounding = 0
        self.relaxed: Floats | None = None
        """The latest optimum of an LP."""

    def offer(self, solution: Any, oracle: Oracle | None = None) -> None:
        """`oracle` is the one that found the solution, and so has counted it already."""
        oracle = oracle or self._features.oracle
        right = oracle.right(solution)
        if not (oracle.caps.allow(~right) and self._features.allow(solution)):
            return
        count = int(self.weights[right].sum())
        with _updating:
            if count > self.count:
                self.solution, self.right, self.count = solution, right, count
                self._branchings = self._next_rounding = 0
        self.aim_above(count)

    def aim_above(self, count: int) -> None:
        """This count has been reached, here or in another process."""
        with _updating:
            self.limit = min(self.limit, self.total - count)

    def consider(self, oracle: Oracle, rows: Indices) -> list[Cut]:
        """If these rows would beat the best, either take them or return the cut that they break."""
        weight = int(self.weights[rows].sum())
        if self.total - weight >= self.limit or not len(rows) or oracle.worth(rows)[0] < 0:
            return []
        answer = oracle.decide(rows)
        if isinstance(answer, Cut):
            return [answer]
        if not isinstance(answer, Tie):
            self.offer(answer, oracle)
        elif self._features.is_relaxed(oracle):
            return []
        elif self.rational_only:
            return [Cut(answer.rows, len(answer.rows) - 1, true=True)]
        else:
            self.tied = max(self.tied, weight)
            self.offer(answer.nearly, oracle)
            self.aim_above(weight)
        return []

    def round_off(self, oracle: Oracle, x: Floats) -> None:
        """Round at every branching at first, and ever more rarely while that brings nothing."""
        self._branchings += 1
        if self._branchings >= self._next_rounding:
            pause = min(1 + self._branchings // 8, _RAREST_ROUNDING)
            self._next_rounding = self._branchings + pause
            self.consider(oracle, oracle.rounded(x))

    def improve(self) -> None:
        """One local search: on other features, or else from the LP's optimum or the incumbent."""
        oracle, start = self._features.guess(self.solution), None
        if not self._features.count:
            is_near = self.solution is not None and oracle.rng.random() >= _FROM_RELAXATION
            if self.relaxed is not None and not is_near:
                self.consider(oracle, start := oracle.rounded(self.relaxed))
            elif self.solution is not None:
                start = self.right.nonzero()[0]
        self.search_locally(oracle, start if start is not None and len(start) else None)

    def search_locally(self, oracle: Oracle, start: Indices | None = None) -> None:
        if oracle.hopeless.all():
            return
        guesses = oracle.improved(start)
        while self.limit and (rows := next(guesses, None)) is not None:
            self.consider(oracle, rows)

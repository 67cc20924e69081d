"""Some clauses that share no variable with the others, and their constraints."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from maxagree.solvers.formulas.annealing import FIRST_WORK, SLICE_WORK, Annealer
from maxagree.solvers.formulas.constrained import Limit
from maxagree.solvers.formulas.literals import Ints, as_literals, renumbered
from maxagree.solvers.formulas.quadratic import Quadratic
from maxagree.solvers.runtime import NOTHING, Found
from maxagree.stopping import Poll, never


class Part:
    """Only the variables that occur are kept, and numbered from 0, in order.

    A witness is a set of true variables, 32 to a number.
    """

    def __init__(
        self,
        clauses: Ints,
        weights: Ints,
        seed: int = 0,
        poll: Poll = never,
        caps: Mapping[int, Limit] | None = None,
        required: np.ndarray | None = None,
    ) -> None:
        self.variables, self.clauses = renumbered(clauses)
        self.weights, self.total = weights, int(weights.sum())
        self.caps = caps or {}
        """By their numbers in the whole formula."""
        self.required = np.zeros(len(weights), bool) if required is None else required
        self.limits = list(self.caps.values())
        """The caps, and one more for the required clauses if there are any."""
        if self.required.any():
            self.limits.append(Limit(np.flatnonzero(self.required), 0))
        self._literals = np.ascontiguousarray(as_literals(self.clauses.T))
        self.annealer = Annealer(
            len(self.variables), self.clauses, weights, self.limits, seed, poll
        )

    @cached_property
    def form(self) -> Quadratic:
        """The cost as a quadratic form, which the engines of a race share."""
        return Quadratic.of_clauses(len(self.variables), self.clauses, self.weights)

    def identity(self) -> Sequence[Any]:
        """A checkpoint knows each limit by the mask of its rows."""
        masks = (np.isin(np.arange(len(self.weights)), rows) for rows, _ in self.limits)
        limits = zip(masks, (most for _, most in self.limits), strict=True)
        return self.clauses, self.weights, *(each for limit in limits for each in limit)

    def satisfied(self, values: np.ndarray) -> np.ndarray:
        is_true = np.column_stack([values, ~values]).ravel()
        return is_true[self._literals[0]] | is_true[self._literals[1]]

    def found(self, values: np.ndarray) -> Found:
        """Truth values with their count, or `NOTHING` if they are not feasible."""
        if self.limits and (self.excess(values) > 0).any():
            return NOTHING
        return Found(int(self.weights @ self.satisfied(values)), pack(values))

    def excess(self, values: np.ndarray) -> Ints:
        """For each limit, by how much the wrong weight passes it."""
        wrong = self.weights * ~self.satisfied(values)
        return np.array([wrong[rows].sum() - most for rows, most in self.limits])

    def values(self, found: Found) -> np.ndarray:
        return unpack(found.witness)[: len(self.variables)] > 0

    def first_solution(self, values: np.ndarray) -> Found:
        """A little annealing. It is no worse than these values, if they are feasible."""
        return self.found(self.annealer.advance(values, 0, FIRST_WORK))

    def improve(self, round: int, incumbent: Found) -> Found:
        """One more slice of annealing."""
        values = np.zeros(len(self.variables), bool)
        if incumbent != NOTHING:
            values = self.values(incumbent)
        return self.found(self.annealer.advance(values, round, SLICE_WORK))

    def descend(self, values: np.ndarray) -> Found:
        """A few greedy sweeps, for when there is no time to anneal. There must be no limits."""
        return self.found(self.annealer.descend(values))

    def local_search(self, values: np.ndarray, seed: int) -> Found:
        """These truth values after a short, cool run of annealing, which never makes them worse."""
        return self.found(self.annealer.refine(values, seed))


class PartSearch:
    """What every tree search on a part takes from it."""

    part: Part

    def identity(self) -> Sequence[Any]:
        return self.part.identity()

    def improve(self, round: int, incumbent: Found) -> Found:
        return self.part.improve(round, incumbent)


def pack(members: np.ndarray) -> tuple[int, ...]:
    padded = np.concatenate([members, np.zeros(-len(members) % 32, bool)])
    return tuple(np.packbits(padded).view("<u4").tolist())


def unpack(numbers: tuple[int, ...]) -> np.ndarray:
    return np.unpackbits(np.array(numbers, "<u4").view(np.uint8))

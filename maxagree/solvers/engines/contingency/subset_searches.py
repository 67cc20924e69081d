"""The searches that settle a subset which passes both bounds, behind one interface."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import comb

import numpy as np

from maxagree.exact.convex import primitive
from maxagree.problems import Halfspace
from maxagree.solvers.engines.cones.constrained.guessing import Guesser, direction_of, found_at
from maxagree.solvers.engines.cones.constrained.instance import Instance
from maxagree.solvers.engines.cones.constrained.search import ConstrainedSearch
from maxagree.solvers.engines.cones.constrained.subspace import Subspaces
from maxagree.solvers.engines.integer.preparing import Prepared
from maxagree.solvers.engines.integer.search import IntegerSearch
from maxagree.solvers.runtime import NOTHING, Found, Job
from maxagree.solvers.task import Task

_SMALL_WEIGHTS = (3, 9, 27)


class IntegerSubsets:
    """A subset is a box of integer weights in which all other weights are 0."""

    def __init__(self, task: Task, seed: int) -> None:
        self.search = IntegerSearch(task.once(Prepared.of), seed)
        self.found_of, self.solution_of = self.search.found_of, self.search.solution_of

    def roots(self, features: Sequence[int]) -> Iterator[Job]:
        """Ever larger boxes, up to the whole. Small weights mostly do, and are soon found."""
        table = self.search.table
        is_used, most = np.isin(np.arange(table.dimension), features), table.max_weight
        for limit in [*(small for small in _SMALL_WEIGHTS if 2 * small <= most), most]:
            yield self.search.job_for(*np.clip(table.whole_box(), -limit, limit) * is_used)


class RealSubsets:
    """A subset is a range of one in the cone search's own list of subsets."""

    def __init__(self, task: Task, seed: int) -> None:
        self._instance, self._total = (
            Instance.of(task.problem).merged(task.budget.poll),
            task.problem.size,
        )
        subspaces = Subspaces(self._instance, seed, None)
        self.search = ConstrainedSearch(subspaces, None, Guesser(subspaces, seed), self._total)

    def roots(self, features: Sequence[int]) -> Iterator[Job]:
        number = sum(comb(j, at + 1) for at, j in enumerate(sorted(features)))
        kind, _, _ = self.search.roots()[0].node
        yield Job((kind, number, number + 1), self._total)

    def found_of(self, solution: Halfspace | None) -> Found:
        return NOTHING if solution is None else found_at(self._instance, primitive(solution.w))

    def solution_of(self, found: Found) -> Halfspace | None:
        return Halfspace(direction_of(self._instance, found)) if found.count >= 0 else None

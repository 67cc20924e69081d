"""The searches that settle a subset which passes both bounds, behind one interface."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import comb

import numpy as np

from maxagree.exact.convex import primitive
from maxagree.problems import DHem, Halfspace
from maxagree.solvers.engines.cones.constrained.guessing import Guesser, direction_of, found_at
from maxagree.solvers.engines.cones.constrained.instance import Instance
from maxagree.solvers.engines.cones.constrained.search import ConstrainedSearch
from maxagree.solvers.engines.cones.constrained.subspace import Subspaces
from maxagree.solvers.engines.integer.search import IntegerSearch
from maxagree.solvers.engines.integer.table import Table
from maxagree.solvers.engines.integer.threshold import best_count, best_threshold
from maxagree.solvers.runtime import Found, Job
from maxagree.stopping import never

_SMALL_WEIGHTS = (3, 9, 27)


class IntegerSubsets:
    """A subset is a box of integer weights in which all other weights are 0."""

    def __init__(self, table: Table, seed: int) -> None:
        self._table, self.search = table, IntegerSearch(table, seed)

    def roots(self, features: Sequence[int]) -> Iterator[Job]:
        """Ever larger boxes, up to the whole. Small weights mostly do, and are soon found."""
        is_used, most = np.isin(np.arange(self._table.dimension), features), self._table.max_weight
        for limit in [*(small for small in _SMALL_WEIGHTS if 2 * small <= most), most]:
            low, high = (np.clip(self._table.whole_box(), -limit, limit) * is_used).tolist()
            yield Job((self.search.kind, *low, *high, *[0] * len(low)), self._table.total)

    def found(self, solution: Halfspace) -> Found:
        w = tuple(map(int, solution.w[: self._table.dimension]))
        return Found(best_count(self._table, w), w)

    def solution(self, found: Found) -> Halfspace:
        t = best_threshold(self._table, found.witness)
        assert t is not None  # Only a margin can make the best threshold irrational.
        return Halfspace([*found.witness, -t] if self._table.has_threshold else found.witness)


class RealSubsets:
    """A subset is a range of one in the cone search's own list of subsets."""

    def __init__(self, problem: DHem, seed: int) -> None:
        self._instance, self._total = Instance.of(problem).merged(never), problem.size
        subspaces = Subspaces(self._instance, seed, None)
        self.search = ConstrainedSearch(subspaces, None, Guesser(subspaces, seed), self._total)

    def roots(self, features: Sequence[int]) -> Iterator[Job]:
        number = sum(comb(j, at + 1) for at, j in enumerate(sorted(features)))
        kind, _, _ = self.search.roots()[0].node
        yield Job((kind, number, number + 1), self._total)

    def found(self, solution: Halfspace) -> Found:
        return found_at(self._instance, primitive(solution.w))

    def solution(self, found: Found) -> Halfspace:
        return Halfspace(direction_of(self._instance, found))

"""What a search would cost, estimated by following a few random paths through its tree at once.

This is Knuth's estimate, in Rubinstein's stochastic enumeration.
"""

from __future__ import annotations

import numpy as np

from maxagree.solvers.budget import Budget
from maxagree.solvers.engines.integer.search import IntegerSearch
from maxagree.solvers.engines.integer.slices import BY_CUTS, BY_INTERVALS, SLICE_MS
from maxagree.solvers.runtime import Job
from maxagree.solvers.runtime.frontier import Frontier

_PATHS = {BY_INTERVALS: 12, BY_CUTS: 4}
_MOST_MS = 400  # After this, an estimate goes on along a single path.


class Estimate:
    """It rises level by level, so one that has grown large need not be finished."""

    def __init__(self, search: IntegerSearch, seed: int, budget: Budget) -> None:
        self._search, self._budget, self._rng = search, budget, np.random.default_rng(seed)
        self._level = [(root, 1.0) for root in search.roots()]
        self._total = self._spent = 0.0

    def __call__(self, frontier: Frontier) -> float:
        """The milliseconds of the whole search. Estimating takes about as long as searching has."""
        while self._level and self._spent <= frontier.searched:
            children = []
            for job, stands_for in self._level:
                if self._budget.should_stop():
                    break
                step = self._search.work(job, frontier.best, 0, False)
                frontier.offer(step.found)
                children += [(child, stands_for) for child in step.open]
                spent = step.spent or 0
                self._total += stands_for * (spent - SLICE_MS)
                self._spent += spent
                self._budget.spend(spent)
            paths = _PATHS[self._search.kind] if self._spent < _MOST_MS else 1
            self._level = _sample(children, paths, frontier.cutoff, self._rng)
        return self._total + self._budget.spent - frontier.searched


def _sample(
    nodes: list[tuple[Job, float]], size: int, count: int, rng: np.random.Generator
) -> list[tuple[Job, float]]:
    """A systematic sample in which each node stands for more, so that sums stay unbiased.

    Most of a tree lies below the nodes with the weakest bounds, so those are the likeliest.
    """
    if len(nodes) <= size:
        return nodes
    odds = np.array([weight * max(job.bound - count, 1.0) ** 2 for job, weight in nodes])
    expected = size * odds / odds.sum()
    drawn = np.diff(np.floor(np.append(0, expected.cumsum()) + rng.random()))
    return [(nodes[i][0], nodes[i][1] * drawn[i] / expected[i]) for i in np.flatnonzero(drawn)]

"""What a search would cost, estimated by following a few random paths through its tree at once.

This is Knuth's estimate, in Rubinstein's stochastic enumeration.
"""

from __future__ import annotations

from collections.abc import Iterator
from operator import attrgetter

import numpy as np

from maxagree.solvers.budget import Budget
from maxagree.solvers.engines.integer.search import IntegerSearch
from maxagree.solvers.engines.integer.slices import BY_CUTS, BY_INTERVALS
from maxagree.solvers.runtime import Found, Job

_TRIAL_MS = 3
_PATHS = {BY_INTERVALS: 16, BY_CUTS: 4}
_MOST_MS = 400  # After this, an estimate goes on along a single path.


def estimate(
    search: IntegerSearch, found: Found, seed: int, budget: Budget
) -> Iterator[tuple[float, Found]]:
    """Rising estimates of the whole search's milliseconds, each with the best solution so far.

    There is one at the end of each turn, so an estimate that grows large need not be finished.
    """
    (root,), rng = search.roots(), np.random.default_rng(seed)
    trial = search.work(root, np.array([found.count]), _TRIAL_MS, False)
    found, total = max(found, trial.found, key=attrgetter("count")), 0.0
    level = [(root, 1.0)] if trial.open else []
    while level and not budget.should_stop():
        children = []
        for job, stands_for in level:
            if budget.should_stop():
                break
            step = search.work(job, np.array([found.count]), 0, False)
            found = max(found, step.found, key=attrgetter("count"))
            children += [(child, stands_for) for child in step.open]
            total += stands_for * (step.spent or 0)
            budget.spend(step.spent or 0)
        paths = _PATHS[search.kind] if budget.spent < _MOST_MS else 1
        level = _sample(children, paths, found.count, rng)
        if budget.turn_left <= 0:
            yield total + budget.spent, found
    yield total + budget.spent, found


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

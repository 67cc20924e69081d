"""The pruned search: grow a subset T only by points that its own solution gets wrong.

Let G be the points that an optimal solution gets right with margin mu, and let T lie in G. Either
T's solution is right on all of G, or one of its wrong points is in G. So each wrong point gets a
branch, and is excluded from the later ones. A point is also excluded once it cannot share the
margin with T. A node is closed when the points that remain weigh no more than the best count.

The argument holds for any solution z, so floats may choose it. A point is taken as right, or
excluded, only beyond their error bound. There is no cap on the depth: the margin ends each path.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from maxagree.exact.margin import Margin
from maxagree.formulations.fitting import Fitter
from maxagree.margins.space import (
    DONE,
    DOUBT,
    MOST_ERROR,
    PAUSED,
    WORK_PER_CALL,
    FloatPoints,
    Space,
    length,
    tolerance,
)
from maxagree.numerics.kernels import inner, kernel
from maxagree.numerics.wolfe import Corral, extremum, new_corral, violation
from maxagree.problems import Ball, Halfspace

_FULL, _UNBOUNDED = 3, 4
"""The kernel also returns these: the path needs more levels, or `known` is not a bound."""
_LEVEL, _BEST, _NODES = range(3)
_EXCLUDED, _RIGHT = -4.0, -3.0
"""These stand in for the violation of a point that needs no branch. True ones are at least -1."""


class _Path(NamedTuple):
    """The nodes from the root down. The node at level j has the subset chosen[:j]."""

    counters: np.ndarray
    chosen: np.ndarray
    violations: np.ndarray  # It has one entry for each level and point.
    remaining: np.ndarray  # This is the weight that each level has not excluded.
    z: np.ndarray
    best_z: np.ndarray
    limit: float  # This is mu^2 rounded down; for a ball, (1 - mu)^2 rounded up.
    improving: bool


class Pruned:
    """The search, run in short steps. When it is done, `count` is at least opt_mu.

    `count` starts at `known`. Unless `improving`, it stays there: the search then only tries to
    prove that opt_mu is at most that.
    """

    name = "pruned"

    def __init__(self, space: Space, margin: Margin, known: int, *, improving: bool = True) -> None:
        self._space, self._margin, self._known = space, margin, known
        self._fitter: Fitter | None = None
        self._exact: Halfspace | Ball | None = None  # It is None if floats found the best.
        self.done = self.gave_up = False
        self.exact_nodes = 0
        points, weights = space.floats.points, space.floats.weights
        # Outliers come first: their branches are short, and each is then out of the way.
        if space.ball:
            violations, limit = np.abs(points).sum(axis=1), float(margin.inner_squared) + 2.0**-50
        else:
            violations = -points @ (weights @ points / weights.sum())
            limit = float(margin.squared) * (1 - 2.0**-50)
        self._path = _Path(
            counters=np.array([0, known, 0], dtype=np.int64),
            chosen=np.zeros(1, dtype=np.int64),
            violations=violations[None],
            remaining=np.array([weights.sum()]),
            z=np.zeros(points.shape[1]),
            best_z=np.zeros(points.shape[1]),
            limit=limit,
            improving=improving,
        )
        self._corral = new_corral(points.shape[1], len(points))
        self._double_depth()

    @property
    def count(self) -> int:
        """The best solution counts at least this."""
        return int(self._path.counters[_BEST])

    @property
    def examined(self) -> int:
        return int(self._path.counters[_NODES])

    @property
    def share(self) -> float:
        """An estimate of the progress, from the branches of the root that are finished."""
        total = self._space.problem.size
        return min(1.0, (total - int(self._path.remaining[0])) / (total - self.count + 1))

    def solution(self) -> Halfspace | Ball | None:
        """The best solution, if it beats what was known."""
        if self.count == self._known:
            return None
        return self._exact or self._space.solution(self._path.best_z)

    def step(self, most_nodes: int) -> None:
        before = self.count
        verdict = _advance(self._space.floats, self._path, self._corral, most_nodes)
        if self.count > before:
            self._exact = None
        if verdict == DOUBT:
            self._evaluate_exactly()
        elif verdict == _FULL:
            self._double_depth()
        self.done = verdict == DONE or self.count >= self._space.bound
        self.gave_up = verdict == _UNBOUNDED

    def _double_depth(self) -> None:
        path = self._path
        tables = (path.chosen, path.violations, path.remaining)
        chosen, violations, remaining = (np.concatenate([table, table]) for table in tables)
        self._path = path._replace(chosen=chosen, violations=violations, remaining=remaining)

    def _evaluate_exactly(self) -> None:
        """What `_evaluate` does, for a subset that floats cannot separate or refute."""
        path, problem = self._path, self._space.problem
        level = path.counters[_LEVEL]
        self.exact_nodes += 1
        self._fitter = self._fitter or Fitter(problem, self._margin, self._space.poll)
        solution = self._fitter.fit(path.chosen[:level].tolist()).solution
        if solution is None:
            return
        right = problem.satisfied(solution)
        alive = path.violations[level - 1] != _EXCLUDED
        alive[path.chosen[level - 1]] = True
        path.violations[level] = np.where(alive, np.where(right, _RIGHT, 0.0), _EXCLUDED)
        path.remaining[level] = problem.weights[alive].sum()
        if path.improving and (count := problem.weights[right].sum()) > self.count:
            path.counters[_BEST], self._exact = count, solution


@kernel(_nrt=False)
def _advance(floats: FloatPoints, path: _Path, corral: Corral, most_nodes: int) -> int:
    counters, work = path.counters, 0
    while work < WORK_PER_CALL and most_nodes > 0:
        level = counters[_LEVEL]
        if path.remaining[level] <= counters[_BEST]:
            if level == 0:
                return DONE
            counters[_LEVEL] -= 1
            continue
        if level + 1 == len(path.remaining):
            return _FULL
        worst = _most_violated(path.violations[level])
        if worst < 0:  # All that remain are right, which would have ended an improving search.
            return _UNBOUNDED
        path.chosen[level] = worst
        counters[_LEVEL], counters[_NODES] = level + 1, counters[_NODES] + 1
        path.remaining[level + 1] = 0
        sure = _evaluate(floats, path, corral, level + 1)
        path.violations[level, worst] = _EXCLUDED
        path.remaining[level] -= floats.weights[worst]
        if not sure:
            return DOUBT
        work += floats.points.size + 4 * level * level * len(path.z) + 500
        most_nodes -= 1
    return PAUSED


@inner
def _most_violated(violations: np.ndarray) -> int:
    worst, most = -1, _RIGHT
    for i in range(len(violations)):
        if violations[i] > most:
            worst, most = i, violations[i]
    return worst


@inner
def _evaluate(floats: FloatPoints, path: _Path, corral: Corral, level: int) -> bool:
    """Fit the subset, and class each point as right, wrong or excluded. False if floats cannot."""
    corral.size[0] = 0
    extremum(floats.points, path.chosen[:level], corral, floats.ball)
    variance = _combine(floats, corral, path.z)
    epsilon = tolerance(floats, path.z)
    if not epsilon < MOST_ERROR:
        return False
    right = 1 - epsilon if floats.ball else -epsilon
    slack, cutoff = _exclusion_cutoff(floats, path, variance, epsilon)
    if slack < 0:
        return True
    for i in path.chosen[:level]:
        if not violation(floats.points, i, path.z, floats.ball) < right:
            return False
    count = remaining = 0
    for i in range(len(floats.points)):
        value = violation(floats.points, i, path.z, floats.ball)
        count += floats.weights[i] * (value < right)
        if path.violations[level - 1, i] == _EXCLUDED or value > cutoff:
            path.violations[level, i] = _EXCLUDED
        else:
            path.violations[level, i] = _RIGHT if value < right else value
            remaining += floats.weights[i]
    path.remaining[level] = remaining
    if path.improving and count > path.counters[_BEST]:
        path.counters[_BEST] = count
        for c in range(len(path.z)):
            path.best_z[c] = path.z[c]
    return True


@inner
def _combine(floats: FloatPoints, corral: Corral, z: np.ndarray) -> float:
    """Make z a convex combination, even if Wolfe's method failed. Return the variance about it."""
    size, total, variance = corral.size[0], 0.0, 0.0
    for k in range(size):
        total += abs(corral.weights[k])
    for c in range(len(z)):
        z[c] = 0.0
    for k in range(size):
        share = abs(corral.weights[k]) / total
        for c in range(len(z)):
            z[c] += share * floats.points[corral.support[k], c]
    for k in range(size):
        share = abs(corral.weights[k]) / total
        variance += share * violation(floats.points, corral.support[k], z, True)
    return variance


@inner
def _exclusion_cutoff(
    floats: FloatPoints, path: _Path, variance: float, epsilon: float
) -> tuple[float, float]:
    """T's slack, negative if it has no margin mu, and the greatest violation of a point of G.

    A unit normal w has w·z >= mu and w·x >= mu, so x·z >= mu^2 - sqrt((|z|^2 - mu^2)(1 - mu^2)).
    A centre c within 1 - mu of T has |c - z|^2 <= (1 - mu)^2 - variance, and is as near to x.
    """
    if floats.ball:
        slack = path.limit - (variance * (1 - epsilon) - epsilon)
        return slack, (np.sqrt(path.limit) + np.sqrt(slack) + epsilon) ** 2
    slack = (length(path.z) + epsilon) ** 2 - path.limit
    return slack, np.sqrt(slack * (1 - path.limit)) - path.limit + 2 * epsilon

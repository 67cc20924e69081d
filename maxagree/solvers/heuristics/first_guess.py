"""A good direction for a table of any size, from no start: regression, and then local search."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from maxagree.solvers.budget import Budget
from maxagree.solvers.heuristics.conditioning import Conditioned, Rows
from maxagree.solvers.heuristics.multistart import improve
from maxagree.solvers.heuristics.surrogates import logistic, sigmoid, step_work

_FEW_ENTRIES, _NARROW, _FEW_IF_NARROW = 20_000, 12, 200_000
"""Local search alone serves a table with few entries, or with more if it is narrow."""

_MOST_WALKED = 64
"""In more dimensions than this, a walk on vertices is too slow to pay."""

_MOST_ROWS = 150_000
"""A descent sees at most about this many rows, or 100 for each dimension."""

_BAND = 10.0
"""The sigmoid is flat for a row whose value is beyond this."""

_SHARPENING, _STEPS = 2.0, 15
"""The sigmoid's sharpness grows by this factor, after this many steps of the optimiser."""

_LOGISTIC_WORK = 1500
"""The milliseconds of counted work for logistic regression. It mostly converges far sooner."""

_PATIENCE = 30
"""The search gives up after this many rounds that gain nothing."""


def first_guess(
    rows: Rows,
    weights: np.ndarray,
    budget: Budget,
    *,
    margin: float = 0.0,
    seed: int = 0,
    persist: bool = False,
) -> np.ndarray:
    """A direction w with a.w > margin |a| |w| for much weight of rows, in floating point.

    It takes two rounds of counted work, so it can be repeated. With `persist`, the rounds go on
    for as long as the budget lasts and they gain something.
    """
    with np.errstate(all="ignore"):
        table = Conditioned(rows, weights, margin, max(budget.remaining() / 4, 0.01))
        if not len(table.weights):  # Every row has cancelled, so any generic direction is best.
            return np.random.default_rng(seed).standard_normal(rows.shape[1])
        search = _Search(table, bool(margin), np.random.default_rng(seed), budget)
        narrow = rows.shape[1] <= _NARROW and not margin
        is_small = rows.size <= (_FEW_IF_NARROW if narrow else _FEW_ENTRIES)
        if is_small and table.is_dense and table.dimension <= _MOST_WALKED and not persist:
            search.walk(1 + min(rows.size, _FEW_ENTRIES) * min(rows.shape[1], 20) / 10_000)
        else:
            for _ in zip(range(10**9 if persist else 2), search.rounds(), strict=False):
                pass
        return np.nan_to_num(table.original(search.best), posinf=0, neginf=0)


class _Search:
    def __init__(
        self, table: Conditioned, has_margin: bool, rng: np.random.Generator, budget: Budget
    ) -> None:
        self.table, self.has_margin, self.rng, self.budget = table, has_margin, rng, budget
        # In white coordinates, the mean of the rows is the least-squares solution.
        self.mean = table.gradient(np.zeros(table.dimension), table.weights / table.weights.sum())
        self.best, self.count = rng.standard_normal(table.dimension), -1.0
        for v in (self.mean, self.best, -self.best):
            self.offer(v)

    @property
    def done(self) -> bool:
        return self.count >= self.table.weights.sum() or self.budget.should_stop()

    def offer(self, v: np.ndarray) -> None:
        if (count := self.table.weights @ (self.table.values(v) > 0)) > self.count:
            self.best, self.count = v, count

    def rounds(self) -> Iterator[None]:
        """Logistic regression is annealed first, and then random neighbours of the best."""
        if self.done:
            return
        part = self._at_most(np.arange(len(self.table.weights)))
        steps = int(np.clip(_LOGISTIC_WORK / step_work(part), 50, 2000))
        start, best = logistic(part, self.mean, steps, self.budget)
        self.offer(best)
        spread, idle = 2.0, 0
        while idle < _PATIENCE and not self.done:
            before = self.count
            self._anneal(start, spread)
            self.walk(min(self.table.points.size * self.table.dimension / 20_000, 100))
            yield
            idle = 0 if self.count > before else idle + 1
            spread = 2 * 30 ** self.rng.random()
            noise = self.rng.standard_normal(len(start)) / np.sqrt(len(start))
            start = self.best / np.linalg.norm(self.best) + noise / spread

    def walk(self, effort: float) -> None:
        table = self.table
        if not table.is_dense or table.dimension > _MOST_WALKED or self.has_margin:
            return
        if not self.done:
            seed = int(self.rng.integers(2**31))
            self.offer(improve(table.points, table.weights, self.best, effort=effort, seed=seed))

    def _anneal(self, v: np.ndarray, spread: float) -> None:
        """Sharpen the sigmoid until few rows feel it. At first the median value is `spread`."""
        if not v.any():
            return
        sharpness = 0.0
        while not self.done:
            distances = np.abs(self.table.values(v / np.linalg.norm(v)))
            sharpness = sharpness * _SHARPENING or spread / max(np.median(distances), 1e-12)
            near = np.flatnonzero(distances * sharpness < _BAND)
            if len(near) <= min(self.table.dimension, len(distances) / 20) or sharpness > 1e12:
                return
            # Rows that are far off may be left out only if the near ones pin the vector down.
            if len(near) < 20 * self.table.dimension:
                near = np.argsort(distances)[: 20 * self.table.dimension]
            v, best = sigmoid(self._at_most(near), v, sharpness, _STEPS, self.budget)
            self.offer(best)

    def _at_most(self, rows: np.ndarray) -> Conditioned:
        most = max(_MOST_ROWS, 100 * self.table.dimension)
        if len(rows) > most:
            rows = np.sort(self.rng.choice(rows, most, replace=False))
        return self.table if len(rows) == len(self.table.weights) else self.table.take(rows)

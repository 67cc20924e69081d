"""Logistic regression, which guides the searches and, rounded with care, starts the heuristic.

Nothing here affects what is proved, only how soon.
"""

from __future__ import annotations

import random

import numpy as np

from maxagree.exact.matrix import magnitude
from maxagree.solvers.engines.integer.grid import NEGATIVE, POSITIVE
from maxagree.solvers.engines.integer.table import Table

_NEWTON_STEPS, _SETTLED = 8, 1e-2
_RIDGE = 1e-3  # on standardised features, where the rows' weights add up to 1
_MOST_SCREENED, _MOST_FITTED = 500_000, 100_000  # Entries. Larger tables are sampled.
_MOST_FEATURES = 200  # Of more, those that correlate best with the label are fitted.
_SCALES = 12  # at which the fitted direction is rounded
_BATCHES = 24  # in which `dive` rounds the weights


class LogisticFit:
    """A fit on standardised features. The last coefficient is the intercept."""

    def __init__(self, table: Table) -> None:
        self.sample = one_in(1 + table.points.size // _MOST_SCREENED, len(table.points))
        self._table, some, costs = table, table.points[self.sample], table.costs[self.sample]
        (n, d), total = some.shape, max(costs[:, 0].sum(), 1)
        X = np.asarray(some / max(magnitude(some), 1), dtype=np.float64)
        by_label = costs[:, 0] / total
        mass = by_label.sum(axis=1)
        X = X - mass @ X * table.has_threshold
        self._spreads = np.sqrt(mass @ X**2) + 1e-150
        X /= self._spreads
        correlations = np.abs((by_label[:, POSITIVE] - by_label[:, NEGATIVE]) @ X)
        self._features = np.argsort(-correlations, kind="stable")[:_MOST_FEATURES]
        design = np.column_stack([X[:, self._features], np.full(n, float(table.has_threshold))])

        every = 1 + design.size // _MOST_FITTED
        fitted = one_in(every, n)
        points, labels = np.nonzero(by_label[fitted])
        self._rows = design[fitted[points]] * (1 - 2 * labels[:, None])
        self._summed = costs[fitted[points], :, labels] * every / total
        self._fitted = self._fit(np.zeros(design.shape[1]), self._summed[:, 0], _RIDGE)

        chance = _logistic(design @ self._fitted)
        focus = mass * (chance * (1 - chance) + 1e-3)
        self.focus = focus / focus.sum()
        """A distribution over the `sample` that favours the points near the fitted boundary."""
        self.merits = np.zeros(d)
        """The size of each feature's part in the fitted scores."""
        self.merits[self._features] = np.abs(self._fitted[:-1])
        self.aim = self._direction(self._fitted) * table.max_weight
        """The fitted weights at full scale. Of two parts of a box, the nearer is searched first."""
        self.centre = [0] * d
        """Each feature's median under `focus`; 0 if there is no threshold to absorb a shift."""
        for j in range(d if table.has_threshold else 0):
            order = np.argsort(X[:, j], kind="stable")
            median = order[self.focus[order].cumsum().searchsorted(0.5)]
            self.centre[j] = int(some[median, j])

    def roundings(self) -> list[tuple[int, ...]]:
        """The weights of the best features, rounded at full scale and then at growing scales."""
        table, fitted = self._table, self._fitted
        if table.max_features < len(self._features):
            kept = np.zeros(len(fitted), dtype=bool)
            kept[[*np.argsort(-np.abs(fitted[:-1]))[: table.max_features], -1]] = True
            fitted = self._fit(fitted * kept, self._summed[:, 0], _RIDGE, kept)
        # Past the largest weight allowed, the small weights get finer and the large are clipped.
        scales = [table.max_weight, 0, *np.geomspace(1, 4 * table.max_weight + 1, _SCALES)]
        rounded = np.rint(np.outer(scales, self._direction(fitted))).clip(*table.whole_box())
        return list(dict.fromkeys(map(tuple, rounded.astype(int).tolist())))

    def dive(self, rng: random.Random) -> tuple[int, ...]:
        """Weights from a random variant of the fit, rounded a few at a time.

        The weights that are still free are fitted again, and so make up for the rounding. That
        matters where features are correlated, or differ much in scale.
        """
        table, spreads = self._table, self._spreads[self._features]
        low, high = (ends[self._features] for ends in table.whole_box())
        ridge = _RIDGE * 10 ** rng.uniform(-5, 0.5)
        mass = self._summed @ [1, *(rng.expovariate(0.3) for _ in table.caps[1:])]
        fitted = self._fit(self._fitted, mass, ridge)
        # Errors count the same however far out they lie, so the far ones should pull less.
        mass = mass * _logistic(self._rows @ fitted) ** rng.choice((0, 0.5, 1, 2))
        fitted, free = self._fit(fitted, mass, ridge), np.ones(len(fitted), dtype=bool)
        while (excess := free[:-1].sum() - table.max_features) > 0:
            sizes = np.abs(fitted[:-1]) * [rng.uniform(0.5, 1) for _ in spreads]
            free[np.argsort(np.where(free[:-1], sizes, np.inf))[: 1 + excess // 4]] = False
            fitted = self._fit(fitted * free, mass, ridge, free, 2)

        w = np.zeros(table.dimension, dtype=int)
        sizes = np.abs(fitted[:-1] / spreads)[fitted[:-1] != 0]
        if not len(sizes) or not table.max_weight:
            return tuple(w.tolist())
        # One integer step of each weight, at a scale at which a random share of them is clipped.
        steps = spreads * np.quantile(sizes, 1 - rng.random() ** 2) / table.max_weight
        while free[:-1].any():
            values = fitted[:-1] / steps
            damage = np.maximum(np.abs(values - values.clip(low, high)), 0.5) * steps
            order = np.argsort(np.where(free[:-1], -damage, np.inf))[: free[:-1].sum()]
            batch = order[: 1 + len(spreads) // _BATCHES]
            w[self._features[batch]] = np.rint(values[batch].clip(low[batch], high[batch]))
            fitted[batch], free[batch] = w[self._features[batch]] * steps[batch], False
            fitted = self._fit(fitted, mass, ridge, free, 2)
        return tuple(w.tolist())

    def _direction(self, fitted: np.ndarray) -> np.ndarray:
        direction = np.zeros(len(self._spreads))
        direction[self._features] = fitted[:-1] / self._spreads[self._features]
        return direction / (np.abs(direction).max(initial=0) or 1)

    def _fit(
        self,
        start: np.ndarray,
        mass: np.ndarray,
        ridge: float,
        free: np.ndarray | slice = slice(None),
        steps: int = _NEWTON_STEPS,
    ) -> np.ndarray:
        """Newton's method on the free coefficients. A step is halved until the loss falls."""
        fitted, rows = start.copy(), self._rows[:, free]
        scores = self._rows @ fitted

        def loss(scores: np.ndarray, coefficients: np.ndarray) -> float:
            return float(mass @ np.logaddexp(0, -scores) + ridge / 2 * coefficients @ coefficients)

        for _ in range(steps):
            wrong, now = _logistic(-scores), fitted[free]
            curvature = rows.T * (mass * wrong * (1 - wrong)) @ rows + ridge * np.eye(len(now))
            step = np.linalg.solve(curvature, (mass * wrong) @ rows - ridge * now)
            change, before = rows @ step, loss(scores, now)
            if np.abs(change).max(initial=0) < _SETTLED:
                break
            for length in 0.5 ** np.arange(12):
                if loss(scores + length * change, now + length * step) <= before:
                    scores, fitted[free] = scores + length * change, now + length * step
                    break
        return fitted


def one_in(every: int, rows: int) -> np.ndarray:
    """A row from each run of that length. A fixed stride could miss a label, if they alternate."""
    starts = np.arange(0, rows, every)
    return starts + np.random.default_rng(0).integers(np.minimum(every, rows - starts))


def _logistic(x: np.ndarray) -> np.ndarray:
    return np.asarray((1 + np.tanh(x / 2)) / 2)

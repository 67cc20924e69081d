"""Multistart local search: which rows a round sees, where it starts, and how long it lasts."""

from __future__ import annotations

import numpy as np

from maxagree.numerics.max_margin import FEW_COLUMNS, max_margin, unit_rows
from maxagree.numerics.whitening import principal_axes
from maxagree.solvers.heuristics.smoothed_ascent import climb, climb_together
from maxagree.solvers.heuristics.vertex_walk import TRIES, start_at, walk

TOLERANCE = 1e-9
"""A row of length 1 counts as right only if its value is this far above the rounding error."""

PERTURBATION = 1e-6
"""Rows are perturbed by about this much at random, so that no vertex of a walk is degenerate."""

BAND = 400
"""A walk among many rows looks only at about this many, the nearest."""

LOCAL_SAMPLES = 0.7
"""This share of samples is drawn around the given start. The others can leave its basin."""

RESTARTS, CLIMBS = 0.3, 0.8
"""A round restarts at random with the first probability, and climbs at all with the second."""

CLIMBING_SHARE = 0.6
"""At most this share of a round goes to the climb, so that the walk always gets a turn."""

MOST_STEPS = 400
"""A climb gains little from more steps than this."""

SLIGHT_EFFORT = 1.0
"""A first guess in few dimensions with less effort than this is not worth compiling anything."""


def improve(
    rows: np.ndarray, weights: np.ndarray, start: np.ndarray | None, *, effort: float, seed: int
) -> np.ndarray:
    """A direction that is never worse than `start`, after about `effort` milliseconds.

    The work is counted, not timed, so the same arguments give the same answer.
    """
    m, d = rows.shape

    def count(w: np.ndarray) -> float:
        return float(weights @ (rows @ w > 0))

    if d < 2 or not m:
        return max(*([] if start is None else [start]), np.ones(d), -np.ones(d), key=count)
    rng = np.random.default_rng(seed)
    if start is None and effort < SLIGHT_EFFORT and d <= FEW_COLUMNS and m <= 10 * BAND:
        return _Search(rows, weights, rng).first_climbs()
    anchor = start if start is not None and start.any() else None
    # The more effort there is, the more rows the search can afford to see.
    most, max_width = int(500 + 8 * d + 8000 * effort / d), 1.0
    if m <= most:
        search = _Search(rows, weights, rng)
    else:
        anchor = anchor if rng.random() < LOCAL_SAMPLES else None
        chosen, sample_weights = _sample(rows, weights, anchor, most, rng)
        search = _Search(rows[chosen], sample_weights, rng)
        max_width = 1.0 if anchor is None else min(1.0, max(most / m, 0.05))
    found = search.run(anchor, effort * 1e6, max_width)
    if found is None:
        return np.ones(d) if start is None else start
    return found if start is None else max(start, found, key=count)


def _sample(
    rows: np.ndarray,
    weights: np.ndarray,
    anchor: np.ndarray | None,
    size: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """About `size` row numbers, with weights that make their count an unbiased estimate.

    Rows that are nearly zero at `anchor` are all taken, so near it the estimate is almost exact.
    """
    if anchor is None:
        chosen = rng.integers(len(rows), size=size)
        return chosen, weights[chosen]
    distance = np.abs(rows @ anchor) / weights
    priority = distance * rng.random(len(rows), dtype=np.float32)
    every = max(len(rows) // (2 * size), 1)  # A subsample estimates the quantile well enough.
    cut = np.partition(priority[::every], size // every)[size // every] + 1e-300
    chosen = np.flatnonzero(priority <= cut)
    chosen = chosen[:: len(chosen) // (2 * size) + 1]  # Ties at the cut could let in far too many.
    return chosen, weights[chosen] * np.maximum(distance[chosen] / cut, 1)


class _Search:
    """Rounds on one set of rows, in coordinates that whiten them. Budgets are in nanoseconds."""

    def __init__(self, rows: np.ndarray, weights: np.ndarray, rng: np.random.Generator) -> None:
        unit = unit_rows(rows)
        self.weights = np.asarray(weights, dtype=np.float64)
        axes, spreads = principal_axes(unit * np.sqrt(self.weights)[:, None])
        self.to_original, self.to_white = axes / spreads, (axes * spreads).T
        self.columns = np.ascontiguousarray(unit_rows((self.to_original.T @ unit.T).T).T)
        self.singles = self.columns.astype(np.float32), self.weights.astype(np.float32)
        self.rng = rng

    def run(self, start: np.ndarray | None, budget: float, max_width: float) -> np.ndarray | None:
        """The best direction found, if it beats `start`. `max_width` limits the smoothing."""
        d, m = self.columns.shape
        best = None if start is None else _unit(self.to_white @ start)
        most = given = 0.0 if best is None else self._count(best)
        total = self.weights.sum()
        # A long round is needed in many dimensions, and many rounds in few.
        rounds = max(int(budget / (400_000 + 2000 * d**3 + 50 * m * d)), 1)
        for _ in range(rounds):
            if most >= total:
                break
            for w in self._round(best, max(budget / rounds - 100_000, 50_000), max_width):
                if (count := self._count(w)) >= most:
                    best, most = w, count
        if best is None or most <= given:
            return None
        return _unit(self.to_original @ self._middle(best, budget))

    def first_climbs(self) -> np.ndarray:
        """The best point of a few short climbs from near the mean of the rows."""
        d, m = self.columns.shape
        starts = _unit(self.columns @ self.weights) + 0.7 * self.rng.standard_normal((8, d))
        best = climb_together(*self.singles, starts, np.geomspace(0.3, 2 / m / np.sqrt(d), 30))
        return _unit(self.to_original @ best)

    def _round(self, best: np.ndarray | None, budget: float, max_width: float) -> list[np.ndarray]:
        """The end of a climb, and of the walk from there."""
        d, m = self.columns.shape
        # The divisor is the cost of one step of a climb, in nanoseconds.
        steps = CLIMBING_SHARE * budget / (100 + 15 * d + m * (d + 4) / 14)
        choice, scale = self.rng.random(2)
        if best is None or (max_width == 1 and choice < RESTARTS):
            # Few dimensions and many rows make wide basins that a walk cannot leave: try several.
            climbs = int(np.clip(steps / (10 * d), 1, 1 + 4 * m / d**3))
            each = min(steps / climbs, MOST_STEPS)
            starts = self.rng.standard_normal((climbs, d))
            ends = [self._climb(w, 10 ** (-0.3 - 0.7 * scale), each) for w in starts]
            w, used = max(ends, key=self._count), climbs * each
        elif choice < CLIMBS:
            width, used = max_width * 10 ** (-2 * scale), min(steps, MOST_STEPS)
            w = self._climb(best + width * self.rng.standard_normal(d) / np.sqrt(d), width, used)
        else:
            w, used = best, 0
        return [w, self._walk(w, budget * (1 - CLIMBING_SHARE * used / steps))]

    def _climb(self, w: np.ndarray, width: float, steps: float) -> np.ndarray:
        d, m = self.columns.shape
        steps = max(int(steps), 20)
        narrowest = min(width / 4, 2 / m / np.sqrt(d))  # This is about the spacing of rows.
        widths = width * (narrowest / width) ** (np.arange(steps) / steps)
        return climb(*self.singles, _unit(w), widths)[1]

    def _walk(self, w: np.ndarray, budget: float) -> np.ndarray:
        columns, weights = self._neighbourhood(w)
        d, m = columns.shape
        perturbed = columns - np.outer(w, self.rng.uniform(PERTURBATION, 2 * PERTURBATION, m))
        # The divisor is the cost of one move, in nanoseconds.
        moves = int(budget / (700 + 3 * m + (m + 8 * d) * d / 7)) + 1
        typical = np.partition(weights, m // 2)[m // 2]
        temperature = typical * self.rng.uniform(0.25, 0.7) * (1 + 3 / d)
        end = w.copy()
        walk(start_at(w, perturbed, weights), end, temperature, self.rng.random((moves, TRIES)))
        return end

    def _neighbourhood(self, w: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows nearest to w, and heavy extra rows that form a trust region around it."""
        d, m = self.columns.shape
        size = BAND + 4 * d
        if m <= 2 * size:
            return self.columns, self.weights
        distance = np.abs(w @ self.columns)
        near = np.argpartition(distance, size)[: size + 1]
        across = np.eye(d) - np.outer(w, w)
        barriers = (distance[near[-1]] + 100 * PERTURBATION) * w[:, None] + np.hstack(
            [across, -across]
        )
        heavy = np.full(2 * d, self.weights[near].sum())
        return np.hstack([self.columns[:, near], barriers]), np.concatenate(
            [self.weights[near], heavy]
        )

    def _middle(self, w: np.ndarray, budget: float) -> np.ndarray:
        """The direction that gives the rows that are right at w their widest margin."""
        right = self.columns.T[w @ self.columns > TOLERANCE]
        middle = max_margin(right, 1 + budget / 1e6, often=True).direction
        return w if middle is None else max(middle, w, key=self._count)

    def _count(self, w: np.ndarray) -> float:
        return float(self.weights @ (w @ self.columns > TOLERANCE))


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / (np.sqrt(vector @ vector) or 1.0)

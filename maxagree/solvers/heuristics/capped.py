"""The heuristic under caps on errors: Lagrangian weights, then exact line searches.

Each cap's rows get extra weight, its Lagrange multiplier, and the plain heuristic runs on the sum.
A multiplier rises if the answer breaks the cap, and falls otherwise. Multipliers alone find only
the convex hull of the trade-off, and the answer may still be infeasible. So it is then moved along
lines, on each of which the best feasible point is found by sorting the rows' crossings.
"""

from __future__ import annotations

import numpy as np

from maxagree.solvers.heuristics.multistart import improve

# Multipliers are tried for one round for each millisecond of effort, within these limits.
_FEWEST_ROUNDS, _MOST_ROUNDS = 2, 6
# The first change of a multiplier is by this factor. Later ones are smaller, as in a bisection.
_FIRST_STEP, _STEP_DECAY = 4.0, 0.75
# Rows that must all be right start at this many times the multiplier of other caps.
_HARD_FACTOR = 8
# A line search costs about this many milliseconds, and this many more for each row.
_LINE_MS, _ROW_MS = 0.1, 2e-4
# Two crossings that are closer than this may be one tie, so no point is put between them.
_LEAST_GAP = 1e-9


def improve_within_caps(
    rows: np.ndarray,
    weights: np.ndarray,
    limits: np.ndarray,
    start: np.ndarray | None,
    *,
    effort: float,
    seed: int,
) -> np.ndarray:
    """`improve` for the objective `weights[0]`, with at most `limits` errors in `weights[1:]`.

    If no feasible direction is found, the answer is the one that exceeds the limits least.
    """
    if not len(limits):
        return improve(rows, weights[0], start, effort=effort, seed=seed)
    rng = np.random.default_rng(seed)
    weights = weights.astype(np.float64)
    lines = _LineSearch(rows, weights, limits)
    rounds = int(np.clip(effort, _FEWEST_ROUNDS, _MOST_ROUNDS))
    share = effort / 2 / rounds
    means = np.maximum(weights.sum(axis=1) / np.maximum((weights > 0).sum(axis=1), 1), 1)
    multipliers = means[0] / means[1:] * np.where(limits, 1, _HARD_FACTOR)
    multipliers *= 4 ** rng.random(len(limits))

    # A direction that minds only the caps is what the other answers are repaired towards.
    in_caps = multipliers @ weights[1:]
    safe = improve(rows[in_caps > 0], in_caps[in_caps > 0], None, effort=share / 2, seed=seed)
    best = safe if start is None else min(start, safe, key=lines.score)
    step = _FIRST_STEP
    for round in range(rounds):
        lagrangian = weights[0] + multipliers @ weights[1:]
        guess = improve(rows, lagrangian, best if round else start, effort=share, seed=seed + round)
        multipliers *= np.where(lines.excess(guess) > 0, step, 1 / step)
        step **= _STEP_DECAY
        guess = lines.descend(guess, [safe, best], share, rng)
        best = min(best, guess, key=lines.score)
    return best


class _LineSearch:
    """Directions are compared by how far they exceed the limits, and then by their errors."""

    def __init__(self, rows: np.ndarray, weights: np.ndarray, limits: np.ndarray) -> None:
        self._rows, self._weights, self._limits = rows, weights, limits
        self._axis_lengths = 1 / np.maximum(np.abs(rows).mean(axis=0), 1e-30)

    def excess(self, w: np.ndarray) -> np.ndarray:
        return np.maximum(self._weights[1:] @ (self._rows @ w <= 0) - self._limits, 0)

    def score(self, w: np.ndarray) -> tuple[float, float]:
        return self.excess(w).sum(), self._weights[0] @ (self._rows @ w <= 0)

    def descend(
        self, w: np.ndarray, first: list[np.ndarray], effort: float, rng: np.random.Generator
    ) -> np.ndarray:
        """Search along the axes if w is infeasible, then along `first`, then at random."""
        size, d = self._rows.shape
        if self.excess(w).any():
            # One axis is often the whole repair: a threshold, or a weight with the wrong sign.
            repaired = self._along(w, first[0])
            for axis in np.eye(d):
                w = self._along(w, axis) if self.excess(w).any() else w
            w = min(w, repaired, key=self.score)
        random = rng.standard_normal((int(effort / (_LINE_MS + _ROW_MS * size)), d))
        for direction in (*first[1:], *random * self._axis_lengths):
            w = self._along(w, direction)
        return w

    def _along(self, w: np.ndarray, direction: np.ndarray) -> np.ndarray:
        """The best point of the line from w along the direction. It is never worse than w."""
        values, slopes = self._rows @ w, self._rows @ direction
        if not slopes.any() or not values.any():
            return w
        scale = np.abs(values).sum() / np.abs(slopes).sum()
        slopes = slopes * scale
        # The angle on the circle through w stays finite where the distance on the line would not.
        moving = np.flatnonzero(slopes)
        crossings = np.arctan2(-values[moving] * np.sign(slopes[moving]), np.abs(slopes[moving]))
        order = np.argsort(crossings)
        moving, angles = (
            moving[order],
            np.concatenate([[-np.pi / 2], crossings[order], [np.pi / 2]]),
        )
        at_start = self._weights @ np.where(slopes, slopes > 0, values <= 0)
        changes = self._weights[:, moving] * -np.sign(slopes[moving])
        errors = np.column_stack([at_start, changes]).cumsum(axis=1)
        excess = np.maximum(errors[1:] - self._limits[:, None], 0).sum(axis=0)
        excess[np.diff(angles) < _LEAST_GAP] = np.inf
        k = np.where(excess == excess.min(), errors[0], np.inf).argmin()
        angle = (angles[k] + angles[k + 1]) / 2
        point = np.cos(angle) * w + np.sin(angle) * scale * direction
        return min(point / (np.abs(point).max() or 1), w, key=self.score)

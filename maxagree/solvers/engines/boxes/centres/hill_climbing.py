"""Good centres by hill climbing, in which each step is an exact line search."""

import numpy as np

from maxagree.solvers.engines.boxes.centres.bounds import Quadrics

_SAMPLE = 5000
"""A climb sees at most this many points, because every step sorts them."""
_STEP_OVERHEAD = 30_000
"""The NumPy calls of one step take as long as handling this many numbers."""
_OCTAVES = 3
"""A cap weighs as much as all the points together, doubled or halved up to this many times."""


def best_climb(f: Quadrics, work: int, random: np.random.Generator) -> tuple[int, np.ndarray]:
    """Climb from random points. Returns a count that is certain, and the centre as t.

    The count is -1 if no climb ends at a feasible centre.
    """
    rows = random.choice(len(f.weights), min(len(f.weights), _SAMPLE), replace=False)
    sample = f._replace(constant=f.constant[rows], linear=f.linear[rows], weights=f.weights[rows])
    steps = max(8, work // (_STEP_OVERHEAD + sample.linear.size + 30 * len(rows)))
    climbs = 1 + steps // (10 * len(f.curvature) + 10)
    if len(f.needs):
        guided = (_lagrangian(sample, f.cap_weights[:, rows], random) for _ in range(climbs))
        centres = (_climb(each, steps // climbs, random)[1] for each in guided)
        return max(((_feasible_count(f, t), t) for t in centres), key=lambda end: end[0])
    ends = (_climb(sample, steps // climbs, random) for _ in range(climbs))
    _, t = max(ends, key=lambda end: end[0])
    return _feasible_count(f, t), t


def _lagrangian(f: Quadrics, cap_weights: np.ndarray, random: np.random.Generator) -> Quadrics:
    """The caps' weights are added with random multipliers, as the right ones are unknown."""
    even = f.weights.sum() / np.maximum(cap_weights.sum(axis=1), 1)
    multipliers = even * 2 ** random.uniform(-_OCTAVES, _OCTAVES, len(cap_weights))
    return f._replace(weights=f.weights + multipliers @ cap_weights)


def _feasible_count(f: Quadrics, t: np.ndarray) -> int:
    held = _values(f, t) < -f.guard
    return int(f.weights[held].sum()) if (f.cap_weights @ held >= f.needs).all() else -1


def _values(f: Quadrics, t: np.ndarray) -> np.ndarray:
    return f.constant + f.linear @ t + f.curvature @ t**2


def _climb(f: Quadrics, steps: int, random: np.random.Generator) -> tuple[int, np.ndarray]:
    t = _points(f, random.choice(len(f.weights), p=f.weights / f.weights.sum()))
    metric = 1 / np.sqrt(f.curvature) * (f.curvature > 2.0**-100)
    best = 0, t
    for step in range(steps):
        values = _values(f, t)
        held = values < -f.guard
        if (count := int(f.weights[held].sum())) >= best[0]:
            best = count, t
        # Head for a point that is narrowly missed, or for the mean, or anywhere.
        if step % 3 == 0 and not held.all():
            target = np.argmin(np.where(held, np.inf, values * random.exponential(size=len(held))))
            direction = _points(f, target) - t
        elif step % 3 == 1 and held.any():
            direction = np.average(_points(f, held), axis=0, weights=f.weights[held]) - t
        else:
            direction = random.normal(size=len(t)) * metric
        t = np.clip(t + _best_step(f, values, t, direction) * direction, -1, 1)
    return best


def _points(f: Quadrics, rows: np.ndarray | np.integer | int) -> np.ndarray:
    """The data points in the frame's coordinates, clipped to the box. Each minimises its own f."""
    return np.clip(-f.linear[rows] / (2 * f.curvature), -1, 1)


def _best_step(f: Quadrics, values: np.ndarray, t: np.ndarray, direction: np.ndarray) -> float:
    """Each point is right on one interval of the line. Sweep for the heaviest overlap."""
    curvature = f.curvature @ direction**2
    if curvature < 1e-100:
        return 0.0
    middle = -(f.linear @ direction + 2 * (f.curvature * t) @ direction) / (2 * curvature)
    square = middle**2 - (values + 2 * f.guard) / curvature
    met = square > 0
    if not met.any():
        return 0.0
    middle, half, weights = middle[met], np.sqrt(square[met]), f.weights[met]
    ends = np.concatenate([middle - half, middle + half])
    order = np.argsort(ends)
    best = int(np.cumsum(np.concatenate([weights, -weights])[order])[:-1].argmax())
    return float(ends[order[best : best + 2]].mean())

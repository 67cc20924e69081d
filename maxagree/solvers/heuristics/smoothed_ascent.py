"""Graduated optimisation: gradient ascent on a smoothed count, while the smoothing is reduced.

The step function [a.w > margin] is replaced by a sigmoid of (a.w - margin) / width. A wide sigmoid
has few local optima, and a narrow one is nearly the count. Single precision is enough to guide.
"""

import numpy as np
from numpy.typing import NDArray

from maxagree.numerics.kernels import inner, kernel
from maxagree.numerics.max_margin import unit_rows

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]

TOLERANCE = np.float32(2e-6)
"""A row counts as right only if its value exceeds this, the rounding error of single precision."""

MOMENTUM = 0.8
"""Each step keeps this share of the last one, which carries it over small local optima."""

STEP = 0.3
"""A step is this share of the sigmoid's width, so that it shrinks with the smoothing."""

_MOST_ROWS = 1500
"""An ascent for a margin sees a sample of this many rows, as the search finds the last few."""
_WIDEST, _NARROWEST = 0.3, 0.01
"""Its count is smoothed over a range of cosines that shrinks from the first to the second."""


def climb(
    columns: Singles, weights: Singles, w: Floats, widths: Floats, margin: float = 0.0
) -> tuple[float, Floats]:
    """Take one step from the unit vector w for each width. Returns the best count, and its point.

    `columns[:, i]` is row i, of length 1.
    """
    best, scratch = w.copy(), (w.copy(), np.zeros_like(w), np.zeros_like(w), np.empty_like(weights))
    return _climb(columns, weights, np.float32(margin), widths, best, *scratch), best


def climb_together(columns: Singles, weights: Singles, starts: Floats, widths: Floats) -> Floats:
    """The best point of a `climb` from each start, in numpy, where they share each call's cost."""
    here, weighted = unit_rows(starts).astype(np.float32), (columns * (weights / weights.max())).T
    velocity, visited = np.zeros_like(here), []
    for width in widths.tolist():
        spread = 1 + np.square(here / width @ columns)
        gradient = (1 / np.square(spread)) @ weighted
        gradient -= here * (gradient * here).sum(axis=1, keepdims=True)
        lengths = np.sqrt(np.square(gradient).sum(axis=1, keepdims=True) + 1e-30)
        velocity = MOMENTUM * velocity + STEP * width / lengths * gradient
        here = unit_rows(here + velocity)
        visited.append(here)
    points = np.vstack(visited[len(visited) // 2 :])
    return points[((points @ columns > TOLERANCE) @ weights).argmax()].astype(np.float64)


def ascend(
    rows: Floats,
    weights: np.ndarray,
    margin: float,
    start: Floats | None,
    *,
    starts: int,
    steps: int,
    seed: int,
) -> Floats:
    """A unit vector that gives the margin to much weight of the unit rows, by several climbs."""
    rng = np.random.default_rng(seed)
    some = slice(seed % (step := 1 + len(rows) // _MOST_ROWS), None, step)
    rows, shares = rows[some], weights[some] / weights[some].sum()
    origins = rows[rng.choice(len(rows), starts, p=shares)]
    origins[0] = shares @ rows if start is None else start
    origins = unit_rows(origins + 1e-3 * rng.normal(size=origins.shape))
    table = np.ascontiguousarray(rows.T, np.float32), shares.astype(np.float32)
    widths = np.geomspace(_WIDEST, _NARROWEST, steps)
    return max((climb(*table, w, widths, margin) for w in origins), key=lambda end: end[0])[1]


# Sums may be taken in any order, which lets them use vector instructions.
@kernel(fastmath={"reassoc", "contract"}, _nrt=False)
def _climb(
    columns: Singles,
    weights: Singles,
    margin: np.float32,
    widths: Floats,
    w: Floats,
    here: Floats,
    velocity: Floats,
    gradient: Floats,
    derivatives: Singles,
) -> float:
    d, m = columns.shape
    best = -1.0
    for width in widths:
        count = _differentiate(columns, weights, margin, here, np.float32(1 / width), derivatives)
        if count > best:
            best = count
            for j in range(d):
                w[j] = here[j]
        outward = 0.0
        for j in range(d):
            total = np.float32(0)
            for i in range(m):
                total += derivatives[i] * columns[j, i]
            gradient[j] = total
            outward += total * here[j]
        for j in range(d):
            gradient[j] -= outward * here[j]  # Only the part along the sphere matters.
        _normalise(gradient)
        for j in range(d):
            velocity[j] = MOMENTUM * velocity[j] + STEP * width * gradient[j]
            here[j] += velocity[j]
        _normalise(here)
    return best


@inner
def _differentiate(
    columns: Singles,
    weights: Singles,
    margin: np.float32,
    w: Floats,
    sharpness: np.float32,
    derivatives: Singles,
) -> float:
    """Write each row's weight times the derivative of its sigmoid, and return the count at w."""
    d, m = columns.shape
    for i in range(m):
        derivatives[i] = -margin
    for j in range(d):
        entry = np.float32(w[j])
        for i in range(m):
            derivatives[i] += entry * columns[j, i]
    count = np.float32(0)
    for i in range(m):
        weight, x = weights[i], derivatives[i] * sharpness
        count += weight if derivatives[i] > TOLERANCE else np.float32(0)
        spread = np.float32(1) + x * x
        derivatives[i] = weight / (spread * spread)
    return float(count)


@inner
def _normalise(vector: Floats) -> None:
    squared = 1e-300
    for j in range(len(vector)):
        squared += vector[j] * vector[j]
    scale = 1 / np.sqrt(squared)
    for j in range(len(vector)):
        vector[j] *= scale

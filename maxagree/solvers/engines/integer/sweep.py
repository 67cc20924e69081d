"""Bounds from one sweep over the threshold, given where each point could be right."""

from __future__ import annotations

import math

import numpy as np

from maxagree.numerics.kernels import inner, kernel
from maxagree.solvers.engines.integer.boxes import HIGH, LOW, ROUNDING
from maxagree.solvers.engines.integer.grid import NEGATIVE, POSITIVE, Grid

IMPOSSIBLE = 2**62
"""The errors of a node in which no threshold keeps every sum within its limit."""

_ANGLE_ERROR = 1e-12  # Far more than the errors of acos, atan2 and hypot.


@kernel(_nrt=True)
def least_errors(spans: np.ndarray, costs: np.ndarray, base: np.ndarray, limits: np.ndarray) -> int:
    """The least errors of the objective at any threshold that keeps all sums within limits.

    Point i can be right with a label only from `spans[i, label, 0]` to `spans[i, label, 1]`,
    ends included, and never with both labels at once.
    """
    n, sums = len(costs), len(base)
    errors = base.copy()
    # Events come in threes: either label becomes possible, or both are, which costs the lighter.
    places = np.empty(6 * n)
    events = np.empty(6 * n, np.int64)
    size = 0
    for i in range(n):
        for k in range(sums):
            errors[k] += costs[i, k, POSITIVE] + costs[i, k, NEGATIVE]
        for kind in range(3):
            one, other = kind % 2, min(kind, 1)
            start = max(spans[i, one, 0], spans[i, other, 0])
            stop = min(spans[i, one, 1], spans[i, other, 1])
            if start <= stop and costs[i, 0, one] and costs[i, 0, other]:
                places[size], events[size] = start, 6 * i + 2 * kind
                places[size + 1], events[size + 1] = np.nextafter(stop, np.inf), events[size] + 1
                size += 2
    order = np.argsort(places[:size])
    least = IMPOSSIBLE
    for at in range(size + 1):
        if at == 0 or at == size or places[order[at]] != places[order[at - 1]]:
            within = True
            for k in range(sums):
                within &= errors[k] <= limits[k]
            if within:
                least = min(least, errors[0])
        if at < size:
            i, kind = events[order[at]] // 6, events[order[at]] % 6 // 2
            sign = 1 if events[order[at]] % 2 else -1
            for k in range(sums):
                lighter = min(costs[i, k, POSITIVE], costs[i, k, NEGATIVE])
                errors[k] += sign * (costs[i, k, kind] if kind < 2 else -lighter)
    return least


@inner
def errors_with_margin(grid: Grid, box: np.ndarray, spans: np.ndarray, limits: np.ndarray) -> int:
    """The same bound for a box, when a point is right only with the margin mu.

    Let N be the least length of w in the box, (x, h) a point's ray, y its label, and S the
    greatest y x·w. The point needs S - y h t >= mu sqrt(N^2 + t^2). With t = N tan(angle), that
    reads (S / N) cos(angle) - y h sin(angle) >= mu, which holds on an arc of angles.
    """
    n, d = len(grid.rays), box.shape[1]
    shortest, longest = 0.0, 0.0
    for j in range(d):
        shortest += float(max(box[LOW, j], -box[HIGH, j], 0)) ** 2
        longest += max(-box[LOW, j], box[HIGH, j])
    if shortest == 0:
        return 0
    shortest = math.sqrt(shortest)
    error = (d + 4) * ROUNDING * longest
    widest_angle = math.pi / 2 + _ANGLE_ERROR if grid.has_threshold else 0.0
    for i in range(n):
        for label in range(2):
            spans[i, label, 0], spans[i, label, 1] = 1.0, -1.0
            if grid.costs[i, 0, label] == 0:
                continue
            y, score = 1 - 2 * label, error
            for j in range(d):
                score += max(y * grid.rays[i, j] * box[LOW, j], y * grid.rays[i, j] * box[HIGH, j])
            along, across = score / shortest, grid.rays[i, d]
            cosine = grid.margin / (math.hypot(along, across) + _ANGLE_ERROR) - _ANGLE_ERROR
            if cosine <= 1:
                middle, half = -y * math.atan2(across, along), math.acos(cosine) + _ANGLE_ERROR
                spans[i, label, 0] = max(middle - half, -widest_angle)
                spans[i, label, 1] = min(middle + half, widest_angle)
    return least_errors(spans, grid.costs, grid.lost, limits)

"""The memory of the interval search: each node's list of undecided points, with their scores."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from maxagree.numerics.kernels import inner
from maxagree.solvers.engines.integer.boxes import (
    DEPTH,
    HIGH,
    LOW,
    WORK,
    is_zero,
)
from maxagree.solvers.engines.integer.grid import NEGATIVE, POSITIVE, Grid

MOST_BINS = 256
_LISTS = 48  # The lists have room for this many copies of all points.

_FRAME = np.dtype(
    [
        ("start", np.int64),  # The parent's undecided points are the entries from here on.
        ("size", np.int64),
        ("least", np.float64),  # Only thresholds from `least` to `greatest` can win.
        ("greatest", np.float64),
        ("error", np.float64),  # No stored end of an interval is further from the truth.
        ("column", np.int64),  # The one weight whose range is not the parent's, or -1.
        ("low", np.int64),  # The parent's range of that weight.
        ("high", np.int64),
    ]
)


class IntervalStack(NamedTuple):
    """The nodes that wait, and the lists of undecided points of their ancestors."""

    boxes: np.ndarray
    bounds: np.ndarray
    """A lower bound on the errors of each waiting node."""
    counters: np.ndarray
    candidate: np.ndarray
    """Weights that seem to beat the limits. Their errors stand in `bounds`, just past the top."""
    frames: np.ndarray
    decided: np.ndarray
    """For each waiting node and sum, the errors among the points that are decided."""
    points: np.ndarray
    middles: np.ndarray
    radii: np.ndarray
    costs: np.ndarray
    histogram: np.ndarray
    buckets: np.ndarray
    """The hash table in which equal points meet."""
    features: np.ndarray
    spans: np.ndarray
    """Workspace for `sweep`."""

    @staticmethod
    def of(grid: Grid) -> IntervalStack:
        (d, n), sums = grid.columns.shape, len(grid.lost)
        entries = _LISTS * n + 4096
        stack = IntervalStack(
            np.zeros((DEPTH, 3, d), np.int64),
            np.zeros(DEPTH, np.int64),
            np.zeros(3, np.int64),
            np.zeros(d, np.int64),
            np.zeros(DEPTH, _FRAME),
            np.zeros((DEPTH, sums), np.int64),
            np.zeros(entries, np.int64),
            np.zeros(entries),
            np.zeros(entries),
            np.zeros((entries, sums, 2), np.int64),
            np.zeros((sums, MOST_BINS + 4), np.int64),
            np.zeros(4 * n + 4, np.int64),
            np.zeros(d, np.int64),
            np.zeros((n, 2, 2)),
        )
        stack.points[:n], stack.costs[:n] = np.arange(n), grid.costs
        return stack

    def begin(self, grid: Grid, box: np.ndarray, bound: int) -> None:
        self.boxes[0], self.bounds[0], self.decided[0] = box, bound, grid.lost
        self.frames[0] = (0, len(grid.costs), -np.inf, np.inf, 0, -1, 0, 0)
        self.counters[:] = 1, 0, 0


@inner
def sift(grid: Grid, stack: IntervalStack, top: int, inherits: bool) -> None:
    """Copy the parent's points that its thresholds leave undecided, and count the others."""
    frame, box = stack.frames[top], stack.boxes[top]
    points, middles, radii, costs = stack.points, stack.middles, stack.radii, stack.costs
    j, shift, shrink = max(frame.column, 0), 0.0, 0.0
    if inherits:
        shift = (box[LOW, j] + box[HIGH, j] - frame.low - frame.high) / 2
        shrink = (frame.high - frame.low - box[HIGH, j] + box[LOW, j]) / 2
    least, greatest = frame.least - frame.error, frame.greatest + frame.error
    start = end = frame.start + frame.size
    for at in range(np.uint64(frame.start), np.uint64(start)):
        i, to = np.uint64(points[at]), np.uint64(end)
        x = grid.columns[j, i] if inherits else 0.0
        middle, radius = middles[at] + x * shift, radii[at] - abs(x) * shrink
        above, below = middle - radius > greatest, middle + radius < least
        points[to], middles[to], radii[to] = i, middle, radius
        for k in range(costs.shape[1]):
            positive, negative = costs[at, k, POSITIVE], costs[at, k, NEGATIVE]
            costs[to, k, POSITIVE], costs[to, k, NEGATIVE] = positive, negative
            stack.decided[top, k] += negative * above + positive * below
        end += 1 - (above | below)
    frame.start, frame.size = start, end - start


@inner
def score(grid: Grid, stack: IntervalStack, top: int) -> None:
    """Work out the intervals afresh."""
    frame, box = stack.frames[top], stack.boxes[top]
    count = 0
    for j in range(box.shape[1]):
        if not is_zero(box, j):
            stack.features[count] = j
            count += 1
    features = stack.features[:count]
    stack.counters[WORK] += frame.size * count // 2
    if count < box.shape[1] and grid.max_features < box.shape[1]:
        stack.counters[WORK] += frame.size * (count + 2) // 2
        _merge(grid, stack, frame, features)
    for at in range(frame.start, frame.start + frame.size):
        stack.middles[at] = stack.radii[at] = 0
    for j in features:
        middle, radius = (box[LOW, j] + box[HIGH, j]) / 2, (box[HIGH, j] - box[LOW, j]) / 2
        for at in range(np.uint64(frame.start), np.uint64(frame.start + frame.size)):
            x = grid.columns[j, np.uint64(stack.points[at])]
            stack.middles[at] += x * middle
            stack.radii[at] += abs(x) * radius


@inner
def _merge(grid: Grid, stack: IntervalStack, frame: Any, features: np.ndarray) -> None:
    """Merge the points that are equal in these features."""
    points, buckets, codes = stack.points, stack.buckets, grid.codes
    mask = 1
    while mask < 2 * frame.size:
        mask = 2 * mask + 1
    for place in range(mask + 1):
        buckets[place] = -1
    end = frame.start
    for at in range(frame.start, frame.start + frame.size):
        i, key = points[at], 0
        for j in features:
            key = (key + codes[j, i]) * 0x2545F4914F6CDD1D  # Any large odd number scatters keys.
        place = (key >> 32) & mask
        while buckets[place] >= 0 and not _equal(codes, features, i, points[buckets[place]]):
            place = (place + 1) & mask
        is_new = buckets[place] < 0
        if is_new:
            buckets[place], points[end] = end, i
            end += 1
        to = buckets[place]
        for k in range(stack.costs.shape[1]):
            for label in range(2):
                before = 0 if is_new else stack.costs[to, k, label]
                stack.costs[to, k, label] = before + stack.costs[at, k, label]
    frame.size = end - frame.start


@inner
def _equal(codes: np.ndarray, features: np.ndarray, one: int, other: int) -> bool:
    differences = 0
    for j in features:
        differences |= codes[j, one] ^ codes[j, other]
    return differences == 0

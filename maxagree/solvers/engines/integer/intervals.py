"""Branch and bound on boxes of weights, in which each point's score is known up to an interval.

A histogram over the threshold bounds the errors of a box, and cuts off the thresholds that cannot
win. A point whose interval misses the remaining thresholds is decided, and the parts of the box no
longer look at it. Where features are left out, the points that have become equal are merged: one
of their two labels must be wrong.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from maxagree.numerics.kernels import inner, kernel
from maxagree.numerics.transcript import Transcript, has_room
from maxagree.solvers.engines.integer.boxes import (
    CANDIDATE,
    FINISHED,
    HIGH,
    LOW,
    NODES,
    PAUSED,
    ROUNDING,
    UNDERFLOW,
    WAITING,
    WORK,
    is_zero,
    lacks_one_feature,
    measure,
    propagate,
    split_range,
    split_support,
    undecided_feature,
    widest,
    write_leaf,
)
from maxagree.solvers.engines.integer.grid import NEGATIVE, POSITIVE, Grid
from maxagree.solvers.engines.integer.interval_stack import MOST_BINS, IntervalStack, score, sift
from maxagree.solvers.engines.integer.sweep import IMPOSSIBLE, errors_with_margin, least_errors

_NODE_WORK = 40  # The fixed cost of a node, where looking at one point costs 1.
_SORTING_WORK, _MARGIN_WORK = 20, 50  # for each point
WORK_PER_MILLISECOND = 150_000


def work_of_passes(grid: Grid, passes: int) -> int:
    """The work of `passes` nodes in which no point is decided, after the first."""
    d, n = grid.columns.shape
    return n * d + passes * (
        _NODE_WORK + 2 * d + n * len(grid.lost) + _MARGIN_WORK * len(grid.rays)
    )


@kernel(_nrt=False)
def descend(
    grid: Grid,
    stack: IntervalStack,
    limits: np.ndarray,
    aim: np.ndarray,
    work: int,
    transcript: Transcript,
) -> int:
    """Search depth first, nearest to `aim` first, until the work counter reaches `work`."""
    counters = stack.counters
    while counters[WAITING]:
        top = counters[WAITING] - 1
        frame, box = stack.frames[top], stack.boxes[top]
        full = top + 1 == len(stack.boxes) or frame.start + 2 * frame.size > len(stack.points)
        if counters[WORK] >= work or full or not has_room(transcript, 4):
            return PAUSED
        counters[NODES] += 1
        counters[WORK] += _NODE_WORK + 2 * box.shape[1]
        errors = 0 if propagate(grid, box) else IMPOSSIBLE
        # Before the last feature, a bound takes longer than the few subsets that it might close.
        is_bounded = not errors and not lacks_one_feature(grid, box)
        if is_bounded:
            errors = _bound(grid, stack, top, limits)
        j = widest(grid, box)
        if errors <= limits[0] and j < 0 and grid.has_threshold:
            errors = _bound_by_sorting(stack, top, measure(grid, box)[1], limits)
        if errors <= limits[0] and len(grid.rays) and is_bounded:
            counters[WORK] += _MARGIN_WORK * len(grid.rays)
            errors = max(errors, errors_with_margin(grid, box, stack.spans, limits))
        if errors <= limits[0] and j >= 0:
            stack.bounds[top] = max(stack.bounds[top], errors)
            _branch(grid, stack, top, j, aim, transcript)
            continue
        write_leaf(transcript)
        counters[WAITING] -= 1
        if errors <= limits[0]:
            stack.bounds[top] = errors
            for j in range(box.shape[1]):
                stack.candidate[j] = box[LOW, j]
            return CANDIDATE
    return FINISHED


@inner
def _branch(
    grid: Grid, stack: IntervalStack, top: int, j: int, aim: np.ndarray, transcript: Transcript
) -> None:
    frame, box = stack.frames[top], stack.boxes[top]
    feature = undecided_feature(grid, box)
    if feature >= 0:
        frame.column = -1
        split_support(stack.boxes, top, feature, transcript)
    else:
        frame.column, frame.low, frame.high = j, box[LOW, j], box[HIGH, j]
        split_range(grid, stack.boxes, top, j, (frame.low + frame.high) >> 1, aim[j], transcript)
    stack.frames[top + 1] = frame
    stack.bounds[top + 1] = stack.bounds[top]
    for k in range(stack.decided.shape[1]):
        stack.decided[top + 1, k] = stack.decided[top, k]
    stack.counters[WAITING] += 1


@inner
def _bound(grid: Grid, stack: IntervalStack, top: int, limits: np.ndarray) -> int:
    """Give the top node a list of its own, and narrow its thresholds. Returns its least errors."""
    frame, box = stack.frames[top], stack.boxes[top]
    size, step = measure(grid, box)
    stack.counters[WORK] += frame.size * len(limits)
    # The intervals are updated along the one weight that has changed, unless all have changed.
    # Another weight can change only by leaving 0 out of its range, which is safe to overlook.
    inherits = frame.column >= 0 and not is_zero(box, frame.column)
    sift(grid, stack, top, inherits)
    if not inherits:
        score(grid, stack, top)
        frame.error = UNDERFLOW + box.shape[1] * ROUNDING * size
    frame.error += 4 * ROUNDING * (size + step)
    slack = _slack(frame, step)
    if not grid.has_threshold:
        frame.least = frame.greatest = 0.0
        _fill(stack, frame, slack, 4 * (size + step + frame.error), 0, 1, 1)
        return _narrow(stack, top, limits, 1)[0]

    # Beyond all scores, one threshold is as good as another.
    far = size + step + 4 * frame.error
    least, greatest = min(max(frame.least, -far), far), min(max(frame.greatest, -far), far)
    # The bins' edges are multiples of the step, so that a bin tells equal scores from others.
    width = step if slack > 0 else frame.error
    if slack > 0:
        least = np.floor(least / step) * step + slack
        greatest = (np.floor(greatest / step) + 1) * step - slack
    excess = (greatest - least) / (width * min(2 * frame.size + 4, MOST_BINS))
    if excess > 1:
        width = math.ldexp(width, math.frexp(excess)[1])
    first = math.floor(least / width)
    bins = math.floor(greatest / width) - first + 1
    _fill(stack, frame, slack, width, first, bins, 0)
    errors, lowest, highest = _narrow(stack, top, limits, bins)
    frame.least = max(least, (first + lowest) * width + slack)
    frame.greatest = min(greatest, (first + highest + 1) * width - slack)
    return errors


@inner
def _slack(frame: Any, step: float) -> float:
    """How far from every score a best threshold surely is. It is negative if rounding hides that.

    Scores are multiples of the step, and a threshold is best placed halfway between two multiples.
    """
    return step / 2 - 2 * frame.error if step > 16 * frame.error else -2 * frame.error


@kernel(_nrt=False)
def _fill(
    stack: IntervalStack, frame: Any, slack: float, width: float, first: int, bins: int, shift: int
) -> None:
    """Note in each bin how the errors change from the bin before.

    Bin b holds the thresholds from (first + b) width to (first + b + 1) width. With a `shift` of
    1 it holds only the lower of these two.
    """
    costs, per_width, top = stack.costs, 1 / width, float(bins)
    for k in range(costs.shape[1]):
        changes, opening = stack.histogram[k], 0
        for b in range(bins + 1):
            changes[b] = 0
        for at in range(np.uint64(frame.start), np.uint64(frame.start + frame.size)):
            middle, radius = stack.middles[at], stack.radii[at] - slack
            # The point can be below the threshold from bin `below` on, and above it before `above`.
            below = np.floor((middle - radius) * per_width) - (first - shift)
            above = np.floor((middle + radius) * per_width) - (first - 1)
            positive, negative = costs[at, k, POSITIVE], costs[at, k, NEGATIVE]
            lighter = min(positive, negative) * (below < above)
            opening += negative
            changes[np.uint64(min(max(below, 0.0), top))] += lighter - negative
            changes[np.uint64(min(max(above, 0.0), top))] += positive - lighter
        changes[0] += opening


@kernel(_nrt=False)
def _narrow(stack: IntervalStack, top: int, limits: np.ndarray, bins: int) -> tuple[int, int, int]:
    """The least errors among the bins that are within all limits, and the first and last such."""
    histogram = stack.histogram
    stack.counters[WORK] += bins // 4
    for k in range(1, len(limits)):
        errors = stack.decided[top, k]
        for b in range(bins):
            errors += histogram[k, b]
            histogram[k, b] = errors
    least, lowest, highest, errors = IMPOSSIBLE, bins, -1, stack.decided[top, 0]
    for b in range(bins):
        errors += histogram[0, b]
        if errors <= limits[0]:
            within = True
            for k in range(1, len(limits)):
                within &= histogram[k, b] <= limits[k]
            if within:
                least, lowest, highest = min(least, errors), min(lowest, b), b
    return least, lowest, highest


@inner
def _bound_by_sorting(stack: IntervalStack, top: int, step: float, limits: np.ndarray) -> int:
    """A bound without bins, which spares most single points their exact count."""
    frame, spans = stack.frames[top], stack.spans
    slack = _slack(frame, step)
    stack.counters[WORK] += _SORTING_WORK * frame.size
    for i in range(frame.size):
        middle, radius = stack.middles[frame.start + i], stack.radii[frame.start + i] - slack
        spans[i, POSITIVE, 0], spans[i, NEGATIVE, 1] = frame.least, frame.greatest
        spans[i, POSITIVE, 1] = min(middle + radius, frame.greatest)
        spans[i, NEGATIVE, 0] = max(middle - radius, frame.least)
    costs = stack.costs[frame.start : frame.start + frame.size]
    return least_errors(spans, costs, stack.decided[top], limits)

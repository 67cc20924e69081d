"""The walk through a tree of boxes of integer weights, in machine integers.

A node keeps the range of thresholds that may still beat the bound, and a list of the points that
this range leaves undecided, each with its least and greatest score. The integer k stands for the
thresholds from k to just below k + 1. There a point can be right as a positive one only if its
greatest score exceeds k, and as a negative one only if its least score is at most k.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from maxagree.numerics.kernels import inner, kernel

MOST_WAITING, MOST_BINS = 256, 512
SCORE_BITS = 58
"""No score is longer, so that sums of a few stay within a machine integer."""

LEAF, OPEN, SUPPORT, LOW_FIRST, HIGH_FIRST = range(5)
# The lines of a box. The last two are the box for which its list's scores were worked out.
LOW, HIGH, NONZERO, SCORED_LOW, SCORED_HIGH = range(5)
# The entries of a frame: its list, its thresholds, the features that tell its points apart, and
# from ERRORS on, each sum's errors among the points that are decided.
START, SIZE, FIRST, LAST, FEATURES, ERRORS = range(6)
# The entries of a listed point. From COSTS on, each sum has its weight as positive and as negative.
POINT, LEAST, GREATEST, COSTS = range(4)


class Columns(NamedTuple):
    """Long entries are divided by a power of two and rounded down."""

    entries: np.ndarray
    codes: np.ndarray
    """These are equal exactly where the entries were before rounding."""
    is_rounded: np.ndarray
    sizes: np.ndarray
    divisors: np.ndarray
    max_features: int
    has_threshold: bool


class Stack(NamedTuple):
    """The nodes that wait, the lists of their ancestors, and workspace."""

    boxes: np.ndarray
    frames: np.ndarray
    listed: np.ndarray
    changes: np.ndarray
    features: np.ndarray
    buckets: np.ndarray


@kernel
def walk(
    columns: Columns, stack: Stack, steps: np.ndarray, at: int, top: int, limits: np.ndarray
) -> tuple[int, int]:
    """Go on from step `at`, until one leaves the top node open or is a leaf that stays in doubt.

    In a leaf that is passed over, every solution has more errors in some sum than its limit.
    """
    boxes, frames = stack.boxes, stack.frames
    while at < len(steps) and steps[at, 0] != OPEN:
        kind, j, cut = steps[at, 0], steps[at, 1], steps[at, 2]
        # A second pass has narrower thresholds, and so finer bins.
        for _ in range(3 if kind == LEAF else 1):
            if frames[top, FIRST] <= frames[top, LAST]:
                _tighten(columns, stack, top, limits)
        if kind == LEAF and frames[top, FIRST] <= frames[top, LAST]:
            break
        at, top = at + 1, top + (-1 if kind == LEAF else 1)
        if kind == LEAF:
            continue
        for k in range(frames.shape[1]):
            frames[top, k] = frames[top - 1, k]
        for line in range(boxes.shape[1]):
            for k in range(boxes.shape[2]):
                boxes[top, line, k] = boxes[top - 1, line, k]
        lower, upper = (top, top - 1) if kind == LOW_FIRST else (top - 1, top)
        boxes[lower, HIGH, j] = min(boxes[lower, HIGH, j], cut)
        if kind == SUPPORT:  # Its cut is 0.
            boxes[lower, LOW, j], boxes[upper, NONZERO, j] = max(boxes[lower, LOW, j], 0), 1
        else:
            boxes[upper, LOW, j] = max(boxes[upper, LOW, j], cut + 1)
    return at, top


@inner
def _tighten(columns: Columns, stack: Stack, top: int, limits: np.ndarray) -> None:
    """Give the node a list of its own, and narrow its thresholds. None are left if it is closed."""
    box, frame, listed = stack.boxes[top], stack.frames[top], stack.listed
    if not _narrow_box(box, columns.max_features):
        frame[LAST] = frame[FIRST] - 1
        return
    if frame[START] + 2 * frame[SIZE] > len(listed):
        return
    features, far, blur, step = 0, 1, 0, 0
    for j in range(box.shape[1]):
        largest = max(-box[LOW, j], box[HIGH, j])
        if largest:
            stack.features[features], features = j, features + 1
            far, blur = far + largest * columns.sizes[j], blur + largest * columns.is_rounded[j]
            step = math.gcd(step, columns.divisors[j])
    # Without a threshold, k is 0, and a negative point needs a score of at most -1.
    down, step = blur - (not columns.has_threshold), max(step * columns.has_threshold, 1)
    _sift(frame, listed, blur + frame[LAST], frame[FIRST] - blur)
    if features < frame[FEATURES]:
        _merge(columns, stack, top, features)
    for j in stack.features[:features]:
        _rescore(columns.entries[j], listed[frame[START] : frame[START] + frame[SIZE]], box[:, j])
    far += blur  # Beyond all scores, one threshold is as good as another.
    frame[FIRST], frame[LAST] = min(max(frame[FIRST], -far), far), min(max(frame[LAST], -far), far)
    _narrow_thresholds(stack, top, limits, step, down, blur)


@inner
def _narrow_box(box: np.ndarray, max_features: int) -> bool:
    """Apply the limit on features. False if no weights are left."""
    used = 0
    for j in range(box.shape[1]):
        if box[NONZERO, j]:
            box[LOW, j] += box[LOW, j] == 0
            box[HIGH, j] -= box[HIGH, j] == 0
        if box[LOW, j] > box[HIGH, j]:
            return False
        box[NONZERO, j] |= (box[LOW, j] > 0) | (box[HIGH, j] < 0)
        used += box[NONZERO, j]
    for j in range(box.shape[1] if used == max_features else 0):
        box[LOW, j], box[HIGH, j] = box[LOW, j] * box[NONZERO, j], box[HIGH, j] * box[NONZERO, j]
    return used <= max_features


@inner
def _sift(frame: np.ndarray, listed: np.ndarray, highest: int, lowest: int) -> None:
    """Copy the list, but count the points whose scores lie above `highest` or below `lowest`."""
    start = end = frame[START] + frame[SIZE]
    for at in range(np.uint64(frame[START]), np.uint64(start)):
        is_above, is_below = listed[at, LEAST] > highest, listed[at, GREATEST] < lowest
        if is_above | is_below:
            for k in range(len(frame) - ERRORS):
                frame[ERRORS + k] += listed[at, COSTS + 2 * k + is_above]
        else:
            for k in range(listed.shape[1]):
                listed[np.uint64(end), k] = listed[at, k]
            end += 1
    frame[START], frame[SIZE] = start, end - start


@inner
def _merge(columns: Columns, stack: Stack, top: int, count: int) -> None:
    """Merge the points that are equal in the features that are left, and reset their scores."""
    frame, listed, buckets = stack.frames[top], stack.listed, stack.buckets
    end, mask, features = frame[START], 1, stack.features[:count]
    while mask < 2 * frame[SIZE]:
        mask = 2 * mask + 1
    for place in range(mask + 1):
        buckets[place] = -1
    for at in range(frame[START], frame[START] + frame[SIZE]):
        i, key = listed[at, POINT], 0
        for j in features:
            key = (key + columns.codes[j, i]) * 0x5851F42D4C957F2D  # A large odd number scatters.
        place = (key >> 32) & mask
        while buckets[place] >= 0:
            differences, other = 0, listed[buckets[place], POINT]
            for j in features:
                differences |= columns.codes[j, i] ^ columns.codes[j, other]
            if not differences:
                break
            place = (place + 1) & mask
        is_new = buckets[place] < 0
        if is_new:
            buckets[place], listed[end, POINT] = end, i
            listed[end, LEAST] = listed[end, GREATEST] = 0
            end += 1
        to = buckets[place]
        for k in range(COSTS, listed.shape[1]):
            listed[to, k] = listed[at, k] + (0 if is_new else listed[to, k])
    frame[SIZE], frame[FEATURES] = end - frame[START], count
    for j in features:
        stack.boxes[top, SCORED_LOW, j] = stack.boxes[top, SCORED_HIGH, j] = 0


@inner
def _rescore(column: np.ndarray, listed: np.ndarray, ends: np.ndarray) -> None:
    """Bring the scores up to date with one weight's range."""
    rise, fall = ends[LOW] - ends[SCORED_LOW], ends[HIGH] - ends[SCORED_HIGH]
    ends[SCORED_LOW], ends[SCORED_HIGH] = ends[LOW], ends[HIGH]
    for at in range(len(listed) if rise or fall else 0):
        x = column[np.uint64(listed[at, POINT])]
        listed[at, LEAST] += x * (rise if x > 0 else fall)
        listed[at, GREATEST] += x * (fall if x > 0 else rise)


@inner
def _narrow_thresholds(
    stack: Stack, top: int, limits: np.ndarray, step: int, down: int, up: int
) -> None:
    """Bound the errors in bins of thresholds, and keep the bins that may be within all limits.

    Scores may be `down` less and `up` more than listed. Any bins would be sound. These begin at
    multiples of a step that divides the scores, so that they tell equal scores from others.
    """
    frame, listed, changes = stack.frames[top], stack.listed, stack.changes
    origin = frame[FIRST] // step * step
    width = step * (1 + (frame[LAST] - origin) // step // min(4 * frame[SIZE] + 4, MOST_BINS))
    bins = 1 + (frame[LAST] - origin) // width
    for k in range(len(limits)):
        for b in range(bins + 1):
            changes[k, b] = 0
    for at in range(np.uint64(frame[START]), np.uint64(frame[START] + frame[SIZE])):
        # It can be right as a negative point from bin `below` on, and as positive before `above`.
        below = _bin(listed[at, LEAST] - down - origin, width, bins)
        above = _bin(listed[at, GREATEST] + up - origin + width - 1, width, bins)
        for k in range(len(limits)):
            positive, negative = listed[at, COSTS + 2 * k], listed[at, COSTS + 2 * k + 1]
            lighter = min(positive, negative) * (below < above)
            changes[k, 0] += negative
            changes[k, below] += lighter - negative
            changes[k, above] += positive - lighter
    lowest, highest = bins, -1
    for b in range(bins):
        is_within = True
        for k in range(len(limits)):
            is_within &= frame[ERRORS + k] + changes[k, b] <= limits[k]
            changes[k, b + 1] += changes[k, b]
        if is_within:
            lowest, highest = min(lowest, b), b
    frame[FIRST] = max(frame[FIRST], origin + lowest * width)
    frame[LAST] = min(frame[LAST], origin + (highest + 1) * width - 1)


@inner
def _bin(offset: int, width: int, bins: int) -> int:
    return min(np.uint64(max(offset, 0)) // np.uint64(width), np.uint64(bins))  # type: ignore

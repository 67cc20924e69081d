"""The compiled loop over subsets of the features.

Once a good solution is known, the cone search closes most subsets in a few dozen cones, which is
far less work than an exact presolve. So here each subset is searched in the given features, merely
centred. Its rows are merged by hashing, and loaded into one stack that all subsets share. A subset
that holds a better solution, stalls or takes long is left to `subspace`.

Subsets are sorted tuples of positions in `Columns`, in colexicographic order.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from maxagree.numerics.kernels import inner, kernel
from maxagree.numerics.simd import WIDTH
from maxagree.numerics.transcript import has_room, write_byte, write_number
from maxagree.solvers.engines.cones.depth_first import search_depth_first
from maxagree.solvers.engines.cones.encoding import NEWLINE, TAG_B, TAG_U, TAG_X
from maxagree.solvers.engines.cones.stack import (
    FINISHED,
    FIRST_CAP,
    MULTIPLIER,
    PLACE,
    STALLED,
    UNSEEN,
    WEIGHT,
    Stack,
)

NONNEGATIVE, NONPOSITIVE = 1, 2
"""What the inequalities say of one weight is a sum of these."""

# A slice ends while there is still room for this many numbers, which most subsets' lines fit in.
_TRANSCRIPT_RESERVE = 2**18
# Merging and loading one row costs about this many units of `Stack.state.work`.
_WORK_PER_ROW = 1
# This odd multiplier is 2^64 divided by the golden ratio, as in Knuth's multiplicative hashing.
_HASH = np.uint64(0x9E3779B97F4A7C15)


class Columns(NamedTuple):
    """The instance along one axis for each feature, followed by one for the threshold, if any."""

    upper: np.ndarray
    lower: np.ndarray
    """``lower[j, i] <= row i at axis j, over 2**shifts[i] <= upper[j, i]``."""
    shifts: np.ndarray
    lengths: np.ndarray
    codes: np.ndarray
    """Rows are merged in a subset if their codes there are equal or opposite. Zero's code is 0."""
    signs: np.ndarray
    """For each axis, what the inequalities on that weight alone say of it."""
    mixed: np.ndarray
    """The signs of the coefficients of the other inequalities."""
    weights: np.ndarray
    limits: np.ndarray


class Scratch(NamedTuple):
    subset: np.ndarray
    """The features of the subset that is next."""
    axes: np.ndarray
    """Its axes, the fixed ones last: twice the position, plus 1 if the axis is negated."""
    slots: np.ndarray
    """A hash table of the lines through the origin, whose size is a power of two."""
    firsts: np.ndarray
    """For each line, its first row."""
    net: np.ndarray
    """For each line and each kind of weight: that on the first row's ray, and on the other."""
    unavoidable: np.ndarray

    @staticmethod
    def of(columns: Columns, subset: list[int], dimension: int) -> Scratch:
        kinds, size = columns.weights.shape
        return Scratch(
            np.array(subset, np.int64),
            np.empty(dimension, np.int64),
            np.empty(2 << size.bit_length(), np.int32),
            np.empty(size, np.int64),
            np.empty((size, kinds, 2), np.int64),
            np.empty(kinds, np.int64),
        )


@kernel(_nrt=False)
def screen(
    columns: Columns,
    scratch: Scratch,
    stack: Stack,
    count: int,
    target: int,
    budget: int,
    each: int,
) -> tuple[int, int]:
    """Prove that up to `count` subsets have `target` errors or more, with at most `each` work each.

    Returns the number of subsets that were closed, and why the next one was not. That is FINISHED
    if it was not tried, since `budget` is spent.
    """
    state, transcript = stack.state[0], stack.transcript
    for closed in range(count):
        if closed and (state.work >= budget or not has_room(transcript, _TRANSCRIPT_RESERVE)):
            return closed, FINISHED
        start = transcript.used[0]
        outcome = _search_subset(columns, scratch, stack, target, state.work + each)
        if outcome != FINISHED:
            transcript.used[0] = start
            return closed, outcome
        _advance(scratch.subset)
    return count, FINISHED


@inner
def _advance(subset: np.ndarray) -> None:
    """Raise the first position that has room above it, and move those before it to the start."""
    for j in range(len(subset)):
        if j + 1 == len(subset) or subset[j] + 1 < subset[j + 1]:
            subset[j] += 1
            return
        subset[j] = j


@inner
def _search_subset(
    columns: Columns, scratch: Scratch, stack: Stack, target: int, budget: int
) -> int:
    transcript, d = stack.transcript, len(scratch.axes)
    free = _order_axes(columns, scratch)
    if free < 0:
        return STALLED
    write_byte(transcript, TAG_U)
    write_number(transcript, d - free)
    for axis in scratch.axes:
        write_number(transcript, axis)
    write_byte(transcript, NEWLINE)

    lines = _merge(columns, scratch)
    total = _load(columns, scratch, stack, lines, free)
    stack.state[0].work += _WORK_PER_ROW * len(columns.shifts)
    broken = False
    for g in range(len(columns.limits)):
        stack.caps[0, g].slack = columns.limits[g] - scratch.unavoidable[g + 1]
        broken |= stack.caps[0, g].slack < 0
    target -= scratch.unavoidable[0]
    if not broken and target > 0:
        return search_depth_first(stack, min(target, total + 1), budget)
    stack.state[0].nodes += 1
    write_byte(transcript, TAG_X if broken else TAG_B)
    if not broken:
        write_number(transcript, 0)
    write_byte(transcript, NEWLINE)
    return FINISHED


@inner
def _order_axes(columns: Columns, scratch: Scratch) -> int:
    """The number of free axes, or -1 unless the inequalities only fix some signs in this subset."""
    subset, axes = scratch.subset, scratch.axes
    free, fixed = len(axes) - len(subset), 0
    if free:
        axes[0] = 2 * (len(columns.signs) - 1)  # The threshold belongs to every subset.
    for j in subset:
        sign = columns.signs[j]
        for inequality in range(len(columns.mixed)):
            if columns.mixed[inequality, j]:
                sign |= NONNEGATIVE if columns.mixed[inequality, j] > 0 else NONPOSITIVE
                for other in subset:
                    if other != j and columns.mixed[inequality, other]:
                        return -1
        if sign == NONNEGATIVE + NONPOSITIVE:
            return -1
        if sign:
            fixed += 1
            axes[len(axes) - fixed] = 2 * j + (sign == NONPOSITIVE)
        else:
            axes[free] = 2 * j
            free += 1
    return free


@inner
def _orientation(columns: Columns, scratch: Scratch, row: int) -> int:
    """The sign of a row's first code that is not zero, and 0 for a zero row."""
    for axis in scratch.axes:
        if columns.codes[axis // 2, row]:
            return 1 if columns.codes[axis // 2, row] > 0 else -1
    return 0


@inner
def _side(columns: Columns, scratch: Scratch, row: int, first: int) -> int:
    """0 if two rows are equal in the subset, 1 if they are opposite, and otherwise -1."""
    equal = opposite = True
    for axis in scratch.axes:
        ours, theirs = columns.codes[axis // 2, row], columns.codes[axis // 2, first]
        equal &= ours == theirs
        opposite &= ours == -theirs
    return 0 if equal else 1 if opposite else -1


@inner
def _merge(columns: Columns, scratch: Scratch) -> int:
    """Add up the weights on both rays of each line, and return the number of lines."""
    slots, net, kinds = scratch.slots, scratch.net, len(columns.weights)
    for slot in range(len(slots)):
        slots[slot] = -1
    for kind in range(kinds):
        scratch.unavoidable[kind] = 0
    lines = 0
    for row in range(len(columns.shifts)):
        orientation = _orientation(columns, scratch, row)
        if not orientation:
            for kind in range(kinds):
                scratch.unavoidable[kind] += columns.weights[kind, row]
            continue
        digest = np.uint64(0)
        for axis in scratch.axes:
            digest = (digest + np.uint64(orientation * columns.codes[axis // 2, row])) * _HASH
        slot, side = int(np.int64(digest >> np.uint64(32))) & (len(slots) - 1), -1
        while slots[slot] >= 0:
            side = _side(columns, scratch, row, scratch.firsts[slots[slot]])
            if side >= 0:
                break
            slot = (slot + 1) & (len(slots) - 1)
        if side < 0:
            slots[slot], scratch.firsts[lines], side = lines, row, 0
            for kind in range(kinds):
                net[lines, kind, 0] = net[lines, kind, 1] = 0
            lines += 1
        for kind in range(kinds):
            net[slots[slot], kind, side] += columns.weights[kind, row]
    return lines


@inner
def _load(columns: Columns, scratch: Scratch, stack: Stack, lines: int, free: int) -> int:
    """Cancel opposite rays as `merge_rays` does, and fill frame 0 as `new_stack` does.

    Returns the objective's weight of the rays that remain.
    """
    table, net, d = stack.table, scratch.net, len(scratch.axes)
    outer, root = stack.frames[0], stack.frames[1]
    stride, negated = outer.stride, len(stack.sources) + 1
    size = total = 0
    for line in range(lines):
        row = scratch.firsts[line]
        for kind in range(len(columns.weights)):
            cancelled = min(net[line, kind, 0], net[line, kind, 1])
            scratch.unavoidable[kind] += cancelled
            net[line, kind, 0] -= cancelled
            net[line, kind, 1] -= cancelled
        start = size
        for side in range(2):
            remains = False
            for kind in range(len(columns.weights)):
                remains |= net[line, kind, side] > 0
            if not remains:
                continue
            for j in range(d):
                axis = scratch.axes[j]
                upper, opposite = columns.upper[axis // 2, row], -columns.lower[axis // 2, row]
                if side != axis % 2:
                    upper, opposite = opposite, upper
                table[j * stride + size], table[(negated + j) * stride + size] = upper, opposite
            table[(d + WEIGHT) * stride + size] = net[line, 0, side]
            table[(d + MULTIPLIER) * stride + size] = 0
            table[(d + PLACE) * stride + size] = size
            for g in range(len(columns.limits)):
                table[(d + FIRST_CAP + g) * stride + size] = net[line, g + 1, side]
            stack.rows[size], stack.shifts[size] = size, columns.shifts[row]
            stack.precedes_opposite[size] = False
            total += net[line, 0, side]
            size += 1
        if size == start + 2:
            stack.precedes_opposite[start] = True
    for column in range(negated + d):
        for i in range(size, size + WIDTH):
            table[column * stride + i] = 0
    for column in range(len(stack.sources)):
        stack.sources[column] = column * stride
    for j in range(d):
        stack.lengths[1, j], stack.mixes[1, j] = columns.lengths[scratch.axes[j] // 2], 1 / d
    outer.size, stack.state[0].depth = size, 1
    root.start, root.free, root.visits = (negated + d) * stride, free, UNSEEN
    return total

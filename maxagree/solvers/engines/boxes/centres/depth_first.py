"""Depth-first search over the boxes of one frame."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from maxagree.numerics.kernels import inner, kernel
from maxagree.numerics.transcript import Transcript, has_room, write_byte, write_number
from maxagree.solvers.engines.boxes.centres.bounds import (
    MOST_ROWS,
    NEWLINE,
    PAIRED_PER_AXIS,
    LocalQuadrics,
    Quadrics,
    dual_closes,
    least_on_axis,
    pairs_close,
)

DEPTH, SIDE, UNDECIDED, INSIDE, BOUND, IDLE, CAPS = range(7)
"""The fields of a box. UNDECIDED is a number of rows, INSIDE the weight that is right throughout,
and IDLE the number of splits since a point was last decided. From CAPS on, each cap has two
fields: its weight that is right throughout, and its undecided weight."""
HEIGHT, NODES, WORK, BEST, PREFERENCE = range(5)
"""The counters. HEIGHT is that of the stack, and BEST is the count at `Descent.solution`.
PREFERENCE is positive if the upper half of the box seems to hold more weight than the lower."""
OUT, IN, OPEN = range(3)
"""A point is wrong throughout a box, right throughout it, or undecided."""

FRESHLY_STALLED = 2**40
"""This value of IDLE makes a job's first box count as stalled."""
_COUNT, _CAP, _SLAB, _SPLIT = b"xqhs"
"""Tags of the certificate's lines."""


class Descent(NamedTuple):
    """The state of one thread's depth-first search."""

    order: np.ndarray
    """The frame's rows. Those that a box leaves undecided come first, in any order."""
    status: np.ndarray
    """For each row, OUT, IN or OPEN in the last box that looked at it."""
    stack: np.ndarray
    """The boxes yet to visit, which inherit their parent's fields until they are classified."""
    box: np.ndarray
    """The box being visited."""
    sides: np.ndarray
    """The half, 0 or 1, that was taken at each depth."""
    middles: np.ndarray
    """The middle of the box at each depth."""
    solution: np.ndarray
    counters: np.ndarray
    local: LocalQuadrics
    transcript: Transcript
    slabs: np.ndarray
    """A row for each slab: its normal, then the least and greatest value worth trying."""

    @classmethod
    def at(
        cls, f: Quadrics, path: Sequence[int], order: np.ndarray, transcript: Transcript
    ) -> "Descent":
        """Ready to visit the box at the end of the path."""
        levels, d = f.halves.shape
        fields = CAPS + 2 * len(f.needs)
        stack, box, sides = (np.zeros(s, np.int64) for s in ((levels + 2, fields), fields, levels))
        middles, counters = np.zeros((levels, d)), np.zeros(5, np.int64)
        for depth, side in enumerate(path):
            sides[depth] = side
            middles[depth + 1] = middles[depth]
            middles[depth + 1, f.axes[depth]] += (side - 0.5) * f.halves[depth, f.axes[depth]]
        stack[0, :CAPS] = len(path), path[-1] if path else 0, len(order), 0, 2**62, 0
        counters[HEIGHT], counters[BEST] = 1, -1
        status, local = np.zeros(len(f.weights), np.int8), LocalQuadrics.empty(len(order), d)
        solution, slabs = np.zeros(d), np.zeros((0, d + 2))
        return cls(
            order, status, stack, box, sides, middles, solution, counters, local, transcript, slabs
        )


@kernel(_nrt=False)
def descend(f: Quadrics, state: Descent, best: np.ndarray, allowance: int, resume: bool) -> bool:
    """Visit boxes until the work is done or spent. True if it paused at a stalled box instead.

    The caller then resolves that box exactly, or passes `resume` to have it split after all.
    """
    counters, box = state.counters, state.box
    if resume:
        box[IDLE] = 0
        _split(f, state)
    while counters[HEIGHT] and counters[WORK] <= allowance:
        if not has_room(state.transcript, 3 * MOST_ROWS + 8):
            break
        _enter(f, state)
        if not _closes(f, state, best[0]):
            stalled = box[IDLE] >= f.patience and box[DEPTH] >= f.small
            if stalled or box[DEPTH] == len(f.axes):
                return True
            _split(f, state)
    return False


@inner
def _classify(f: Quadrics, state: Descent) -> None:
    """Decide what rows can be decided in the box, and count the points right at its middle."""
    box, order, curvature = state.box, state.order, state.local.curvature
    depth, undecided = box[DEPTH], 0
    base = increase = 0.0
    for j in range(len(curvature)):
        curvature[j] = f.curvature[j] * f.halves[depth, j] ** 2
        base += f.curvature[j] * state.middles[depth, j] ** 2
        increase += curvature[j]
    axis = f.axes[min(depth, len(f.axes) - 1)]
    doubtful = right = preference = 0
    for place in range(box[UNDECIDED]):
        row = order[place]
        value, low, high = f.constant[row] + base, 0.0, increase
        for j in range(len(curvature)):
            value += f.linear[row, j] * state.middles[depth, j]
            slope = _slope(f, state, row, j)
            low += least_on_axis(slope, curvature[j])
            high += abs(slope)
        if value + low > f.guard:
            state.status[row] = OUT
        elif value + high < -f.guard:
            state.status[row] = IN
            box[INSIDE] += f.weights[row]
        else:
            state.status[row] = OPEN
            order[place], order[undecided] = order[undecided], row
            undecided += 1
            doubtful += f.weights[row]
            right += f.weights[row] * (value < -f.guard)
            shift = _slope(f, state, row, axis) / 2
            preference += f.weights[row] * (int(value + shift < 0) - int(value - shift < 0))
    state.counters[WORK] += (box[UNDECIDED] + 8) * (len(curvature) + 2)
    idle = undecided == box[UNDECIDED] or box[IDLE] == FRESHLY_STALLED
    box[IDLE] = box[IDLE] + 1 if idle else 0
    is_feasible = _update_caps(f, state)
    box[UNDECIDED], box[BOUND] = undecided, box[INSIDE] + doubtful if is_feasible else -1
    state.counters[PREFERENCE] = preference
    if box[INSIDE] + right > state.counters[BEST] and _middle_meets_caps(f, state, base):
        state.counters[BEST] = box[INSIDE] + right
        for j in range(len(curvature)):
            state.solution[j] = state.middles[depth, j]


@inner
def _update_caps(f: Quadrics, state: Descent) -> bool:
    """Take in the rows that were just classified. False if a cap is now out of reach."""
    box, missed = state.box, 0
    for k in range(len(f.needs)):
        inside, undecided = box[CAPS + 2 * k], 0
        for place in range(box[UNDECIDED]):
            row = state.order[place]
            inside += f.cap_weights[k, row] * (state.status[row] == IN)
            undecided += f.cap_weights[k, row] * (state.status[row] == OPEN)
        box[CAPS + 2 * k], box[CAPS + 2 * k + 1] = inside, undecided
        missed += inside + undecided < f.needs[k]
        state.counters[WORK] += box[UNDECIDED]
    return missed == 0


@inner
def _middle_meets_caps(f: Quadrics, state: Descent, base: float) -> bool:
    """`base` is the quadratic term of every f at the middle of the box."""
    box = state.box
    for k in range(len(f.needs)):
        held = box[CAPS + 2 * k]
        for place in range(box[UNDECIDED] if held < f.needs[k] else 0):
            row = state.order[place]
            if f.cap_weights[k, row]:
                value = f.constant[row] + base
                for j in range(len(f.curvature)):
                    value += f.linear[row, j] * state.middles[box[DEPTH], j]
                held += f.cap_weights[k, row] * (value < -f.guard)
        if held < f.needs[k]:
            return False
    return True


@inner
def _slope(f: Quadrics, state: Descent, row: int, j: int) -> float:
    """The change of f along an axis, to first order, from the middle of the box to its face."""
    depth = state.box[DEPTH]
    return (f.linear[row, j] + 2 * f.curvature[j] * state.middles[depth, j]) * f.halves[depth, j]


@inner
def _enter(f: Quadrics, state: Descent) -> None:
    """Pop the next box, and find its middle."""
    state.counters[HEIGHT] -= 1
    state.counters[NODES] += 1
    for column in range(len(state.box)):
        state.box[column] = state.stack[state.counters[HEIGHT], column]
    depth, side = state.box[DEPTH], state.box[SIDE]
    if depth:
        state.sides[depth - 1] = side
        for j in range(len(f.curvature)):
            state.middles[depth, j] = state.middles[depth - 1, j]
        axis = f.axes[depth - 1]
        state.middles[depth, axis] += (2 * side - 1) * f.halves[depth, axis]


@inner
def _closes(f: Quadrics, state: Descent, best: int) -> bool:
    """Whether no centre in the box beats the best count. If so, the reason has been written."""
    box, transcript = state.box, state.transcript
    if box[BOUND] > max(best, state.counters[BEST]):
        _classify(f, state)
    gap, u = box[BOUND] - max(best, state.counters[BEST]), box[UNDECIDED]
    if gap <= 0:
        write_byte(transcript, _COUNT)
        write_byte(transcript, NEWLINE)
        return True
    if _outside_a_slab(f, state):
        return True
    if u > MOST_ROWS:
        return False
    weights, doubtful, is_tight = f.weights, box[BOUND] - box[INSIDE], False
    for place in range(u if len(f.needs) else 0):
        is_tight |= _is_needed(f, state, state.order[place])
    for k in range(-1, len(f.needs)):  # The count comes first, and then each cap.
        if k >= 0:
            weights, doubtful = f.cap_weights[k], box[CAPS + 2 * k + 1]
            gap = box[CAPS + 2 * k] + doubtful - f.needs[k] + 1
        # Bounds rarely prove half wrong, unless some point cannot be given up.
        if (2 * gap <= doubtful or is_tight) and _loses(f, state, weights, doubtful, gap):
            if k >= 0:
                write_byte(transcript, _CAP)
                write_number(transcript, k)
                write_byte(transcript, NEWLINE)
            return True
    return False


@inner
def _is_needed(f: Quadrics, state: Descent, row: int) -> bool:
    """Whether some cap would be out of reach in the box without this undecided point."""
    box, missed = state.box, 0
    for k in range(len(f.needs)):
        missed += box[CAPS + 2 * k] + box[CAPS + 2 * k + 1] - f.cap_weights[k, row] < f.needs[k]
    return missed > 0


@inner
def _loses(f: Quadrics, state: Descent, weights: np.ndarray, doubtful: int, gap: int) -> bool:
    """Whether every feasible centre in the box loses `gap` of the `doubtful` weight."""
    if gap > doubtful:
        return False
    u, transcript = _localise(f, state, weights, doubtful), state.transcript
    state.counters[WORK] += 4 * u * (len(f.curvature) + 2)
    if dual_closes(f, state.local, u, gap, transcript):
        return True
    if u > PAIRED_PER_AXIS * len(f.curvature):
        return False
    state.counters[WORK] += u * u
    return pairs_close(f, state.local, u, gap, transcript)


@inner
def _outside_a_slab(f: Quadrics, state: Descent) -> bool:
    depth, d = state.box[DEPTH], len(f.curvature)
    for k in range(len(state.slabs)):
        middle, spread = 0.0, 1e-9  # This far exceeds the rounding error.
        for j in range(d):
            middle += state.slabs[k, j] * state.middles[depth, j]
            spread += abs(state.slabs[k, j]) * f.halves[depth, j]
        if middle + spread < state.slabs[k, d] or middle - spread > state.slabs[k, d + 1]:
            write_byte(state.transcript, _SLAB)
            write_number(state.transcript, k)
            write_byte(state.transcript, NEWLINE)
            return True
    return False


@inner
def _localise(f: Quadrics, state: Descent, weights: np.ndarray, heavy: int) -> int:
    """Write the undecided points that have weight in the coordinates of the box. Counts them.

    No feasible centre loses a point that a cap needs, so such a point may count as `heavy`.
    """
    local, depth, i = state.local, state.box[DEPTH], 0
    for place in range(state.box[UNDECIDED]):
        row = state.order[place]
        weight = heavy if _is_needed(f, state, row) else weights[row]
        if not weight:
            continue
        value, increase = f.constant[row], 2 * f.guard
        for j in range(len(local.curvature)):
            middle = state.middles[depth, j]
            value += (f.linear[row, j] + f.curvature[j] * middle) * middle
            local.slope[i, j] = _slope(f, state, row, j)
            increase += abs(local.slope[i, j]) + local.curvature[j]
        local.value[i], local.maximum[i] = value, max(value + increase, f.guard)
        local.weight[i], local.row[i] = weight, row
        i += 1
    return i


@inner
def _split(f: Quadrics, state: Descent) -> None:
    """Push both halves, with the one that looks better on top."""
    first = int(state.counters[PREFERENCE] > 0)
    write_byte(state.transcript, _SPLIT)
    write_number(state.transcript, f.axes[state.box[DEPTH]])
    write_number(state.transcript, first)
    write_byte(state.transcript, NEWLINE)
    for side in (1 - first, first):
        top = state.counters[HEIGHT]
        for column in range(len(state.box)):
            state.stack[top, column] = state.box[column]
        state.stack[top, DEPTH] += 1
        state.stack[top, SIDE] = side
        state.counters[HEIGHT] += 1

"""The kernel that reads the splits and leaves of a box search.

It decides rows in the same integers as `rounded_boxes`, and sums a leaf's bound in doubles,
allowing for their rounding. It stops at any other line, and at any leaf that it cannot confirm.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from maxagree.numerics.kernels import inner, kernel
from maxagree.proofs.rounded_boxes import (
    FULL_MULTIPLIER,
    MOST_ERRORS,
    MOST_HALVINGS,
    MOST_WEIGHT,
    PRICE_STEPS,
    SURELY_RIGHT,
)

_NUMBER, _VALUE, _SPREAD = range(3)
START, SIZE, STEP, CHILDREN, NEXT_STEP, RIGHT_ABOVE = range(6)
DEPTH, IS_READ, PLACE, LINES, LEAVES = range(5)
DONE, STOPPED, NEEDS_ROOM = range(3)
_SPACE, _NEWLINE, _ZERO, _NINE, _A, _F, _X, _SPLIT, _LEAF = b" \n09afxsb"


class State(NamedTuple):
    """Depth 0 is the cube. All arrays that are marked * have a line for each depth."""

    cursor: np.ndarray
    frames: np.ndarray  # *
    errors: np.ndarray  # *
    halvings: np.ndarray  # * For each of the cube's axes; -1 for that of the face.
    centres: np.ndarray  # *
    tangents: np.ndarray  # *
    rows: np.ndarray
    weights: np.ndarray
    metric: np.ndarray
    lengths: np.ndarray
    image: np.ndarray
    sums: np.ndarray
    """Scratch: a slope for each axis, and then a price and a heaviest weight for each limit."""


@kernel(_nrt=False)
def walk_boxes(
    state: State, undecided: np.ndarray, path: np.ndarray, limits: np.ndarray, text: np.ndarray
) -> int:
    """Read lines until all boxes are closed, or until the next line is not for the kernel."""
    cursor, frames = state.cursor, state.frames
    cursor[PLACE] = cursor[LINES] = cursor[LEAVES] = 0
    while True:
        depth = cursor[DEPTH]
        if cursor[IS_READ]:
            while frames[depth, CHILDREN] == 0:
                if depth == 0:
                    return DONE
                depth -= 1
            if frames[depth, START] + 2 * frames[depth, SIZE] > len(undecided):
                return NEEDS_ROOM
            depth += 1
            _enter(state, undecided, depth)
            if len(state.metric):
                _move_tangent(state, undecided, depth)
            cursor[DEPTH], cursor[IS_READ] = depth, False
        if depth < len(path):
            frames[depth, CHILDREN], frames[depth, NEXT_STEP] = 1, path[depth]
            cursor[IS_READ] = True
            continue
        place = cursor[PLACE]
        if depth == 0 or place == len(text):
            return STOPPED
        if text[place] == _SPLIT:
            step, place = _number(text, place + 1)
            axis = step // 2 + (step // 2 >= frames[1, STEP] // 2)
            if step < 0 or axis >= len(state.image) or state.halvings[depth, axis] == MOST_HALVINGS:
                return STOPPED
        elif text[place] == _LEAF:
            step, place = -1, _leaf(state, undecided, limits, text, place + 1)
        else:
            return STOPPED
        if not 0 <= place < len(text) or text[place] != _NEWLINE:
            return STOPPED
        frames[depth, CHILDREN], frames[depth, NEXT_STEP] = 2 * (step >= 0), step
        cursor[IS_READ], cursor[PLACE] = True, place + 1
        cursor[LINES] += 1
        cursor[LEAVES] += step < 0


@inner
def _number(text: np.ndarray, place: int) -> tuple[int, int]:
    """A space and up to nine digits: their value, or -1, and the place after them."""
    if place + 1 >= len(text) or text[place] != _SPACE:
        return -1, place
    number, end = 0, place + 1
    while end < min(len(text), place + 10) and _ZERO <= text[end] <= _NINE:
        number, end = 10 * number + (text[end] - _ZERO), end + 1
    has_leading_zero = text[place + 1] == _ZERO and end > place + 2
    return -1 if end == place + 1 or has_leading_zero else number, end


@inner
def _enter(state: State, undecided: np.ndarray, depth: int) -> None:
    """As `Boxes.child`, for the next child of the box above."""
    frames, above = state.frames, depth - 1
    step = frames[above, NEXT_STEP]
    axis, sign, shift = step // 2, 1 - 2 * (step % 2), 0
    frames[above, CHILDREN] -= 1
    frames[above, NEXT_STEP] = step ^ 1 if above else step + 1
    for j in range(len(state.image)):
        state.halvings[depth, j] = state.halvings[above, j]
        state.centres[depth, j] = state.centres[above, j]
    if above:
        axis += axis >= frames[1, STEP] // 2
        shift = state.halvings[above, axis] + 1
    state.halvings[depth, axis] = shift if above else -1
    state.centres[depth, axis] += sign << (MOST_HALVINGS - shift)

    # The wrong rows are listed backwards from the end of the room that all the rows could fill.
    first, size = frames[above, START], frames[above, SIZE]
    start = first + size
    kept, wrong = np.uint64(start), np.uint64(start + size - 1)
    tangent, right_above = state.tangents[above, axis], frames[above, RIGHT_ABOVE]
    for i in range(np.uint64(first), np.uint64(start)):
        number = undecided[i, _NUMBER]
        slope = state.rows[np.uint64(number), np.uint64(axis)] - tangent
        value = undecided[i, _VALUE] + (sign * slope >> shift) + 1
        spread = undecided[i, _SPREAD] - (abs(slope) >> shift)
        undecided[kept, _NUMBER] = undecided[wrong, _NUMBER] = number
        undecided[kept, _VALUE], undecided[kept, _SPREAD] = value, spread
        kept += np.uint64((value + spread > 0) & (value - spread <= right_above))
        wrong -= np.uint64(value + spread <= 0)
    for kind in range(state.errors.shape[1]):
        errors = state.errors[above, kind]
        for k in range(np.int64(wrong) + 1, start + size):
            errors = min(errors + state.weights[undecided[k, _NUMBER], kind], MOST_ERRORS)
        state.errors[depth, kind] = errors
    frames[depth, START], frames[depth, SIZE] = start, np.int64(kept) - start
    frames[depth, STEP], frames[depth, CHILDREN] = step, 0
    frames[depth, RIGHT_ABOVE] = right_above


@inner
def _move_tangent(state: State, undecided: np.ndarray, depth: int) -> None:
    """As `Boxes._with_own_tangent`."""
    d, metric, image, tangents = len(state.image), state.metric, state.image, state.tangents
    squared = 0
    for k in range(d):
        entry = 0
        for j in range(d):
            entry += state.centres[depth, j] * metric[j, k]
        image[k] = entry >> MOST_HALVINGS
        squared += image[k] * image[k]
    length = max(int(np.sqrt(squared)) - 1, 1)
    while length * length <= squared:
        length += 1
    change, radius = 0, 0
    for j in range(d):
        entry = 0
        for k in range(d):
            entry += metric[j, k] * image[k]
        tangents[depth, j] = entry // length
        change += (tangents[depth, j] - tangents[depth - 1, j]) * state.centres[depth, j]
        if state.halvings[depth, j] >= 0:
            radius += (state.lengths[j] >> state.halvings[depth, j]) + 1
    error = radius * radius // (2 * (length - radius)) if length > 2 * radius else 2 * radius
    state.frames[depth, RIGHT_ABOVE] = SURELY_RIGHT + error
    start = state.frames[depth, START]
    own = undecided[start : start + state.frames[depth, SIZE]]
    for i in range(len(own)):
        own[i, _VALUE] -= change >> MOST_HALVINGS
        own[i, _SPREAD] = d
    for j in range(d):
        tangent, halvings = tangents[depth, j], state.halvings[depth, j]
        for i in range(len(own) if halvings >= 0 else 0):
            own[i, _SPREAD] += abs(state.rows[np.uint64(own[i, _NUMBER]), j] - tangent) >> halvings


@inner
def _leaf(
    state: State, undecided: np.ndarray, limits: np.ndarray, text: np.ndarray, place: int
) -> int:
    """As `Boxes.is_closed`: the place after the line's numbers if it holds, and otherwise -1."""
    depth, sums, d, kinds = state.cursor[DEPTH], state.sums, len(state.image), len(limits)
    allowed = 0.0
    for kind in range(kinds):
        if state.errors[depth, kind] > limits[kind]:
            return place
    for kind in range(kinds):
        price, slack = PRICE_STEPS, limits[kind] - state.errors[depth, kind]
        if kind:
            price, place = _number(text, place)
        if price < 0:
            return -1
        sums[d + kind], sums[d + kinds + kind] = price, MOST_WEIGHT * (slack + 1)
        allowed += price * float(slack)
    start, size = state.frames[depth, START], state.frames[depth, SIZE]
    digits = place + 4
    end = digits + (size + 1) // 2
    if end >= len(text) or text[place] != _SPACE or text[place + 1] != _ZERO:
        return -1
    if text[place + 2] != _X or text[place + 3] != _ZERO + 1:
        return -1

    at_centre, factors, weights = 0.0, 0.0, 0.0
    for j in range(d):
        sums[j] = 0
    own, packed = undecided[start : start + size], text[digits:end]
    for k in range(size):
        byte = packed[k >> 1]
        if not ((_ZERO <= byte <= _NINE) | (_A <= byte <= _F)):
            return -1
        multiplier = (byte % 16 + 9 * (byte // 64)) >> (2 - 2 * (k & 1)) & 3
        if multiplier == 0:
            continue
        number, weight = np.uint64(own[k, _NUMBER]), 0.0
        value, spread = own[k, _VALUE], own[k, _SPREAD]
        for kind in range(kinds):
            weight += sums[d + kind] * min(state.weights[number, kind], sums[d + kinds + kind])
        quadruple = max(4 * (spread - value), spread + value, 4)
        factor = 4 * multiplier * weight / (FULL_MULTIPLIER * quadruple)
        at_centre, factors, weights = at_centre + factor * value, factors + factor, weights + weight
        for j in range(d):
            sums[j] += factor * state.rows[number, j]
    least, reach = -at_centre, 4 * weights
    for j in range(d):
        if state.halvings[depth, j] >= 0:
            tangent, halves = state.tangents[depth, j], 1 << state.halvings[depth, j]
            least -= abs(sums[j] - factors * tangent) / halves
            reach += 2 * factors * abs(tangent) / halves
    # The magnitudes of all terms sum to at most `reach`, since |z| + W <= 4 D. None of them has
    # been rounded more often than this. The plain checker's own rounding is far smaller still.
    roundings = size + 2 * kinds + d + 16
    return end if least - reach * roundings * 2.0**-50 > allowed else -1

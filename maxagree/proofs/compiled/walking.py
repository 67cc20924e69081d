"""Reading the lines of a subtree, and keeping the values of each cone's undecided rows.

Kernels check no bounds. Every index here is a loop's counter or has been compared with its limit.
"""

from __future__ import annotations

import numpy as np

from maxagree.numerics.kernels import inner, kernel
from maxagree.proofs.compiled.arrays import (
    DEPTH,
    ENTERED,
    FEWEST,
    FREE,
    HALF,
    IS_CLOSED,
    LAST,
    LEAVES,
    LINE,
    MOST_DEPTH,
    MOST_VALUE,
    NEXT,
    A,
    B,
    P,
    Q,
    Rows,
    Walk,
)
from maxagree.proofs.compiled.leaves import breaks_a_cap, has_errors

FINISHED, STOPPED, PAUSED, OPEN, UNDECIDED = range(5)
"""Why a walk returns. After STOPPED, the current cone's line is missing or is not a plain one."""
_SPLIT, _LEAF = 5, 6

_SPACE, NEWLINE, _ZERO = b" \n0"
_F, _S, _O, _X, _B, _C, _M = b"fsoxbcm"
_MOST_DIGITS = 15  # So that every number is exact in a double.
_WORK_PER_CALL = 2**22
"""Rows to visit before a pause, in which Ctrl-C is seen. That takes well under a second."""


@kernel(_nrt=False)
def outline(walk: Walk, d: int) -> int:
    """Follow the shape of the tree, and note the claims, up to the next cone that is left OPEN."""
    while _advance(walk):
        kind = _read_step(walk, d)
        if kind in (STOPPED, OPEN):
            return kind
    return FINISHED


@kernel(_nrt=False)
def verify(walk: Walk, rows: Rows) -> int:
    """Check the leaves up to the next that is UNDECIDED. Its line is the one that was read last."""
    work = 0
    while _advance(walk):
        if work > _WORK_PER_CALL:
            return PAUSED
        depth = walk.state[DEPTH]
        kind = _read_step(walk, rows.norms.shape[1])
        if kind == STOPPED:
            return STOPPED
        if kind != OPEN:
            work += 1 + _enter(walk, rows, depth)
        if kind == _LEAF and not _leaf_holds(walk, rows, depth):
            return UNDECIDED
    return FINISHED


@inner
def _advance(walk: Walk) -> bool:
    """Go to the next cone that needs a line, if there is one."""
    state = walk.state
    if state[IS_CLOSED]:
        while state[DEPTH] and walk.steps[state[DEPTH] - 1, HALF]:
            state[DEPTH] -= 1
        if not state[DEPTH]:
            return False
        walk.steps[state[DEPTH] - 1, HALF] = 1
        walk.steps[state[DEPTH] - 1, ENTERED] = state[LINE]
        state[IS_CLOSED] = 0
    return True


@inner
def _read_step(walk: Walk, d: int) -> int:
    """Take the current cone's line. Of a leaf's numbers, this reads only the claim."""
    text, state = walk.text, walk.state
    start, end, depth = state[NEXT], line_end(text, state[NEXT]), state[DEPTH]
    if end == len(text) or depth + 1 >= MOST_DEPTH:
        return STOPPED
    tag, is_bare, is_free = text[start], end == start + 1, depth < state[FREE]
    if tag == _O and is_bare:
        kind = OPEN
    elif tag == _X and is_bare:
        kind = _LEAF
    elif tag == _F and is_bare and is_free:
        kind = _SPLIT
    elif tag == _S and not is_free:
        step = walk.steps[depth]
        if read_numbers(text, start + 1, end, step[:HALF]) != HALF:
            return STOPPED
        if step[P] == step[Q] or max(step[P], step[Q]) >= d or min(step[A], step[B]) == 0:
            return STOPPED
        kind = _SPLIT
    elif tag == _B or tag == _C or tag == _M:  # noqa: SIM109
        claimed, _ = _read_number(text, start + 1)
        if claimed < 0:
            return STOPPED
        state[FEWEST], kind = min(state[FEWEST], claimed), _LEAF
    else:
        return STOPPED
    state[LAST], state[NEXT], state[LINE] = start, end + 1, state[LINE] + 1
    if kind == _SPLIT:
        walk.steps[depth, HALF], walk.steps[depth, ENTERED] = 0, state[LINE]
        state[DEPTH] += 1
    else:
        state[IS_CLOSED] = 1
        state[LEAVES] += kind == _LEAF
    return kind


@inner
def _read_number(text: np.ndarray, at: int) -> tuple[int, int]:
    """A space and a short decimal number, or else -1; and where it ends.

    The caller has seen the end of the line at or after `at`, and no loop here passes one.
    """
    if text[at] != _SPACE:
        return -1, at
    number, end = 0, at + 1
    while _ZERO <= text[end] <= _ZERO + 9 and end - at <= _MOST_DIGITS:
        number, end = 10 * number + int(text[end]) - _ZERO, end + 1
    is_plain = end == at + 2 or (end > at + 2 and text[at + 1] != _ZERO)
    return (number if is_plain and (text[end] == _SPACE or text[end] == NEWLINE) else -1), end


@inner
def read_numbers(text: np.ndarray, at: int, end: int, numbers: np.ndarray) -> int:
    """How many numbers there are up to the end of the line; -1 if too many, or not all plain."""
    count = 0
    while at < end:
        number, at = _read_number(text, at)
        if number < 0 or count == len(numbers):
            return -1
        numbers[count] = number
        count += 1
    return count


@inner
def read_line(walk: Walk, tag: int, numbers: np.ndarray) -> int:
    """Take the next line if it is whole and has this tag, and count its numbers. Otherwise -1."""
    start, end = walk.state[NEXT], line_end(walk.text, walk.state[NEXT])
    if end == len(walk.text) or walk.text[start] != tag:
        return -1
    walk.state[NEXT], walk.state[LINE] = end + 1, walk.state[LINE] + 1
    return read_numbers(walk.text, start + 1, end, numbers)


@inner
def line_end(text: np.ndarray, at: int) -> int:
    while at < len(text) and text[at] != NEWLINE:
        at += 1
    return at


@inner
def _leaf_holds(walk: Walk, rows: Rows, depth: int) -> bool:
    start, end = walk.state[LAST], walk.state[NEXT] - 1
    tag, count = walk.text[start], read_numbers(walk.text, start + 1, end, rows.words)
    if rows.extents[depth, 1] < 0 or count < 0:
        return False
    if breaks_a_cap(rows, depth):  # Any claim holds if nothing here is feasible.
        return True
    return (tag == _B or tag == _M) and has_errors(rows, depth, rows.words[:count], tag == _M)  # noqa: SIM109


@inner
def _enter(walk: Walk, rows: Rows, depth: int) -> int:
    """Make the block of the cone at this depth, if that is possible. Returns the rows visited."""
    d, free, columns = rows.norms.shape[1], walk.state[FREE], rows.columns
    rows.extents[depth, 1] = -1
    if depth < free or (depth > free and rows.extents[depth - 1, 1] < 0):
        return 0
    if depth == free:  # The steps so far have only fixed signs, from the last free generator down.
        end, size = 0, rows.extents[MOST_DEPTH, 1]
        for j in range(d):
            is_negated = j < free and walk.steps[free - 1 - j, HALF] == 1
            _copy(rows.at_root[d + j if is_negated else j], columns[j], size)
        for i in range(size):
            columns[d, i] = i
    else:
        start, size = rows.extents[depth - 1, 0], rows.extents[depth - 1, 1]
        end = start + (d + 1) * size
        for j in range(d + 1):
            _copy(rows.table[start + j * size :], columns[j], size)
    above = depth - 1 if depth > free else MOST_DEPTH
    _copy(rows.norms[above], rows.norms[depth], d)
    for g in range(rows.errors.shape[1]):
        rows.errors[depth, g] = rows.errors[above, g]
    if depth > free:
        step = walk.steps[above]
        j = step[Q] if step[HALF] else step[P]
        norm = step[A] * rows.norms[above, step[P]] + step[B] * rows.norms[above, step[Q]]
        rows.norms[depth, j] = norm  # Signs agree within an orthant, so the norms add up.
        if not _combine(columns[step[P]], step[A], columns[step[Q]], step[B], columns[j], size):
            return size
    _filter(rows, depth, size, end)
    return size


@inner
def _copy(source: np.ndarray, target: np.ndarray, size: int) -> None:
    for i in range(size):
        target[i] = source[i]


@inner
def _combine(xs: np.ndarray, a: int, ys: np.ndarray, b: int, out: np.ndarray, size: int) -> bool:
    """Whole numbers that are at least ``a x + b y``. False if one of them is too large.

    Whole numbers below 2^53 are exact in doubles. Above that, three roundings lose less than
    2^-51 of the terms' magnitudes, and adding twice as much makes up for its own rounding too.
    """
    too_large = False
    for i in range(size):
        first, second = xs[i] * a, ys[i] * b
        magnitude = abs(first) + abs(second)
        out[i] = first + second + (np.ceil(magnitude * 2.0**-50) if magnitude >= 2.0**53 else 0.0)
        too_large |= magnitude > MOST_VALUE
    return not too_large


@inner
def _filter(rows: Rows, depth: int, size: int, start: int) -> None:
    """Count the rows that are nowhere positive, and keep those with both signs in a new block."""
    d, columns = rows.norms.shape[1], rows.columns
    low, high = columns[d + 1], columns[d + 2]
    for i in range(size):
        low[i] = high[i] = 0.0
    for j in range(d):
        values = columns[j]
        for i in range(size):
            low[i] = values[i] if values[i] < low[i] else low[i]
            high[i] = values[i] if values[i] > high[i] else high[i]
    count = 0
    for i in range(size):
        rows.kept[count] = i
        count += (low[i] < 0) & (high[i] > 0)
        if high[i] <= 0:
            for g in range(rows.errors.shape[1]):
                rows.errors[depth, g] += rows.weights[int(columns[d, i]), g]
    if start + (d + 1) * count <= len(rows.table):
        rows.extents[depth, 0], rows.extents[depth, 1] = start, count
        for j in range(d + 1):
            values, block = columns[j], rows.table[start + j * count :]
            for i in range(count):
                block[i] = values[rows.kept[i]]

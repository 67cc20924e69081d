"""The compiled loop: enter a box, drop the rows that it decides, and close or split it.

Rows are decided in integers, always rounded in the row's favour. So a row that counts as wrong is
wrong, and a checker that repeats the arithmetic finds the same rows undecided.
"""

import numpy as np

from maxagree.numerics.kernels import inner, kernel
from maxagree.numerics.simd import (
    WIDTH,
    count,
    keep_loops_rolled,
    load,
    magnitude,
    pack,
    store,
    zeros,
)
from maxagree.numerics.transcript import NUMBER_BYTES, has_room, write_byte, write_number
from maxagree.solvers.engines.boxes.directions.bound import is_closed, prepare_split
from maxagree.solvers.engines.boxes.directions.stack import (
    FIRST_WEIGHT,
    MOST_HALVINGS,
    MULTIPLIER,
    NUMBER,
    PRICE_STEPS,
    SPREAD,
    VALUE,
    Stack,
)
from maxagree.solvers.engines.boxes.directions.tangent import move_tangent

FINISHED, PAUSED, STALLED = range(3)

_LANES = np.arange(WIDTH, dtype=np.int32)
_HEXADECIMAL = np.frombuffer(b"0123456789abcdef", np.uint8)
_MULTIPLIERS_BEGIN = np.frombuffer(b" 0x1", np.uint8)
_SPLIT, _BOUND, _NEWLINE = b"sb\n"
_MOST_ERRORS = 2**60
"""Errors stop growing here. Required rows are so heavy that their sum could overflow."""
_WORK_PER_NODE = 100


@kernel
def search_depth_first(stack: Stack, budget: int, patience: int) -> int:
    """Search until the work reaches the budget. It can be called again to go on.

    It stalls in a box without undecided rows, in one that is too small to split, and whenever
    `patience` more splits have decided no row. That box is then on top, and ready to be split.
    """
    keep_loops_rolled()  # type: ignore[call-arg]
    state, nodes, transcript = stack.state[0], stack.nodes, stack.transcript
    root, lines = len(stack.path), len(stack.limits)
    columns = FIRST_WEIGHT + lines + stack.dimension
    while True:
        while nodes[state.depth].children == 0:
            if state.depth == 0:
                return FINISHED
            state.depth -= 1
        depth = state.depth + 1
        parent, node = nodes[depth - 1], nodes[depth]
        if depth > root and (
            state.work >= budget
            or parent.start + 2 * columns * parent.stride > len(stack.table)
            or not has_room(transcript, parent.size // NUMBER_BYTES + lines + 3)
        ):
            return PAUSED
        state.depth = depth
        is_broken = _enter(stack, depth)
        if len(stack.metric):
            move_tangent(stack, depth)
        node.idle = parent.idle + 1 if node.size == parent.size and depth > 1 else 0
        if depth < root:
            node.next_step, node.children = stack.path[depth], 1
            continue

        state.nodes += 1
        node.proof_start = state.proof_size + transcript.used[0]
        if is_broken or is_closed(stack, depth):
            if len(transcript.text):
                _write_leaf(stack, depth, is_broken)
            continue
        axis = prepare_split(stack, depth)
        # The half with the best point goes first, since a better solution or a tie lies there.
        node.next_step, node.children = 2 * axis + (node.point[axis] < 0), 2
        write_byte(transcript, _SPLIT)
        write_number(transcript, node.next_step)
        write_byte(transcript, _NEWLINE)
        if node.size == 0 or node.halvings[axis] == MOST_HALVINGS:
            return STALLED
        if node.idle >= patience and node.idle % patience == 0:
            return STALLED


@inner
def _enter(stack: Stack, depth: int) -> bool:
    """Make the parent's next child. Tells whether the rows that it decides break a limit."""
    keep_loops_rolled()  # type: ignore[call-arg]
    parent, node, table = stack.nodes[depth - 1], stack.nodes[depth], stack.table
    lines, step = len(stack.limits), parent.next_step
    axis, is_negative = step >> 1, step & 1
    first_coefficient = FIRST_WEIGHT + lines
    columns = first_coefficient + stack.dimension - 1
    parent.children -= 1
    node.entered_by, node.children, node.right_above = step, 0, parent.right_above
    store(node.halvings, 0, load(parent.halvings, 0))
    store(node.half_widths, 0, load(parent.half_widths, 0))
    store(node.point, 0, load(parent.point, 0))
    store(node.step_sizes, 0, load(parent.step_sizes, 0))
    if depth == 1:  # On a face this axis is fixed, so its column is left out.
        parent.next_step, shift, left_out = step + 1, 0, first_coefficient + axis
    else:
        parent.next_step, shift, left_out = step ^ 1, parent.halvings[axis] + 1, columns
        half = parent.half_widths[axis] * np.float32(0.5)
        offset = parent.point[axis] + (half if is_negative else -half)
        node.halvings[axis], node.half_widths[axis] = shift, half
        node.point[axis] = min(max(offset, -half), half)

    source, old_stride, old_size = parent.start, parent.stride, parent.size
    start, stride = source, old_stride  # The last child may overwrite its parent's rows.
    if parent.children:
        start, stride = source + (columns + 1) * old_stride, (old_size // WIDTH + 2) * WIDTH
    size, wrong, right_above = 0, 0, parent.right_above
    for i in range(0, old_size, WIDTH):
        at = source + i
        slope = load(table, at + (first_coefficient + axis) * old_stride)
        change = (0 - slope if is_negative else slope) >> shift
        value = load(table, at + VALUE * old_stride) + change + 1
        spread = load(table, at + SPREAD * old_stride) - (magnitude(slope) >> shift)
        numbers, exists = load(table, at + NUMBER * old_stride), load(_LANES, 0) < old_size - i
        is_wrong = exists & (value + spread <= 0)
        keep = exists & (value + spread > 0) & (value - spread <= right_above)
        pack(stack.wrong, wrong, numbers, is_wrong)
        pack(table, start + VALUE * stride + size, value, keep)
        pack(table, start + SPREAD * stride + size, spread, keep)
        for j in range(NUMBER, columns):
            column = load(table, at + (j + (j >= left_out)) * old_stride)
            pack(table, start + j * stride + size, column, keep)
        size, wrong = size + count(keep), wrong + count(is_wrong)
    for j in range(MULTIPLIER, first_coefficient):  # Places past the last row have no weight.
        store(table, start + j * stride + size, zeros(table, 0))
    node.start, node.stride, node.size = start, stride, size
    stack.state[0].work += _WORK_PER_NODE + (old_size // WIDTH + 1) * 3 * columns

    is_broken = False
    for line in range(lines):
        errors = stack.errors[depth - 1, line]
        for k in range(wrong):
            errors = min(errors + stack.weights[line, stack.wrong[k]], _MOST_ERRORS)
        stack.errors[depth, line], stack.prices[depth, line] = errors, stack.prices[depth - 1, line]
        is_broken |= errors > stack.limits[line]
    return is_broken


@inner
def _write_leaf(stack: Stack, depth: int, is_broken: bool) -> None:
    """The prices, and then the multipliers as one number, two to a hexadecimal digit."""
    keep_loops_rolled()  # type: ignore[call-arg]
    node, transcript = stack.nodes[depth], stack.transcript
    write_byte(transcript, _BOUND)
    if not is_broken:
        for line in range(1, len(stack.limits)):
            write_number(transcript, int(stack.prices[depth, line] * PRICE_STEPS))
        for byte in _MULTIPLIERS_BEGIN:
            write_byte(transcript, byte)
        multipliers, used = node.start + MULTIPLIER * node.stride, transcript.used[0]
        digits = (node.size + 1) // 2
        for k in range(digits):
            first = np.rint(stack.floats[multipliers + 2 * k])
            second = np.rint(stack.floats[multipliers + 2 * k + 1]) if 2 * k + 1 < node.size else 0
            transcript.text[used + k] = _HEXADECIMAL[int(4 * first + second)]
        transcript.used[0] = used + digits
    write_byte(transcript, _NEWLINE)

"""How the branch and cut splits a node: on a feature, on a row, or on a weight."""

from __future__ import annotations

import math

import numpy as np

from maxagree.numerics.kernels import inner
from maxagree.numerics.transcript import Transcript, write_byte, write_number
from maxagree.solvers.engines.integer import boxes, separation, simplex
from maxagree.solvers.engines.integer.boxes import (
    HIGH,
    LOW,
    NEWLINE,
    WAITING,
    WORK,
)
from maxagree.solvers.engines.integer.covering import Covering
from maxagree.solvers.engines.integer.cut_stack import CutStack
from maxagree.solvers.engines.integer.grid import Grid
from maxagree.solvers.engines.integer.rows import FREE, RIGHT, WRONG, LabelledRows
from maxagree.solvers.engines.integer.separation import THIN

_ROW = ord("r")
_BEST_WRONGNESS = 0.7  # A row that is probably wrong changes the bound on both sides.
_FRACTIONAL = 0.2  # A row that scores less is taken to be decided by the covering solution.
_WIDE = 32  # A wider range is halved, since cutting at the solution could creep along it.


@inner
def branch(
    grid: Grid,
    rows: LabelledRows,
    stack: CutStack,
    top: int,
    aim: np.ndarray,
    transcript: Transcript,
) -> bool:
    """Split the top node. Returns whether it has also left weights that are worth counting."""
    box, states = stack.boxes[top], stack.states[top]
    feature = boxes.undecided_feature(grid, box)
    if feature >= 0:
        boxes.split_support(stack.boxes, top, feature, transcript)
        _push(stack, top)
        return False
    row, fractional = _most_fractional_row(stack.cover, states)
    outcome = simplex.STALLED if fractional else _satisfy(rows, stack, states)
    j = _most_fractional_weight(grid, stack) if outcome == simplex.POINT else -1
    if outcome == simplex.CONFLICT and row < 0:
        for k in range(len(stack.lp.basis)):
            r = stack.lp.basis[k]
            if stack.lp.duals[k] > simplex.SMALL_DUAL and r < len(states) and states[r] == FREE:
                row = r

    if j < 0 <= row:
        boxes.duplicate(stack.boxes, top)
        _push(stack, top)
        stack.states[top + 1, row], stack.states[top, row] = WRONG, RIGHT
        write_byte(transcript, _ROW)
        write_number(transcript, rows.names[row])
        write_byte(transcript, NEWLINE)
    else:
        column = j if j >= 0 else boxes.widest(grid, box)
        near = stack.point[j] if j >= 0 else aim[column]
        low, high = box[LOW, column], box[HIGH, column]
        cut = math.floor(near) if j >= 0 and high - low <= _WIDE else (low + high) >> 1
        boxes.split_range(grid, stack.boxes, top, column, cut, near, transcript)
        _push(stack, top)
    return outcome == simplex.POINT and j < 0


@inner
def split_from_origin(
    grid: Grid, stack: CutStack, top: int, aim: np.ndarray, transcript: Transcript
) -> bool:
    """Where the gap is lost in rounding, w = 0 seems to satisfy every row. So cut it off first."""
    box, best = stack.boxes[top], -1
    if separation.relative_gap(stack.region) > THIN:
        return False
    for j in range(box.shape[1]):
        if box[LOW, j] > 0 or box[HIGH, j] < 0:
            return False
        if not boxes.is_zero(box, j) and (best < 0 or grid.spreads[j] > grid.spreads[best]):
            best = j
    cut = 0 if box[HIGH, best] > 0 else -1
    boxes.split_range(grid, stack.boxes, top, best, cut, aim[best], transcript)
    _push(stack, top)
    return True


@inner
def _push(stack: CutStack, top: int) -> None:
    """Complete the second child of a node whose box has been duplicated."""
    stack.bounds[top + 1] = stack.bounds[top]
    for r in range(stack.states.shape[1]):
        stack.states[top + 1, r] = stack.states[top, r]
    stack.counters[WAITING] += 1


@inner
def _most_fractional_row(cover: Covering, states: np.ndarray) -> tuple[int, bool]:
    """A heavy free row that is partly wrong, or -1; and whether any row is far from decided."""
    row, best, fractional = -1, 0.0, False
    for r in range(len(states)):
        if states[r] == FREE and cover.wrongness[r] > 0.01:
            wrong = min(cover.wrongness[r], 0.999)
            score = min(wrong / _BEST_WRONGNESS, (1 - wrong) / (1 - _BEST_WRONGNESS))
            fractional |= score > _FRACTIONAL
            score *= cover.costs[0, r] + boxes.UNDERFLOW
            if score > best:
                row, best = r, score
    return row, fractional


@inner
def _most_fractional_weight(grid: Grid, stack: CutStack) -> int:
    """Round the point. Returns the weight whose rounding moves the scores most, or -1."""
    best, greatest = -1, -1.0
    for j in range(len(stack.candidate)):
        stack.candidate[j] = np.rint(stack.point[j])
        off = abs(stack.point[j] - stack.candidate[j])
        if off > 1e-6 and off * grid.spreads[j] > greatest:
            best, greatest = j, off * grid.spreads[j]
    return best


@inner
def _satisfy(rows: LabelledRows, stack: CutStack, states: np.ndarray) -> int:
    """Seek a point, if possible an integer one, for the rows that the covering solution keeps."""
    lp, region = stack.lp, stack.region
    n = separation.load(lp, rows, region, stack.scaling)
    for r in range(len(states)):
        dropped = states[r] == WRONG or (states[r] == FREE and stack.cover.wrongness[r] > 0.5)
        lp.penalties[r] = np.inf if dropped else simplex.TOKEN_PENALTY
    separation.widen_gaps(lp, n, rows, region, stack.scaling)
    outcome = simplex.STALLED
    for roundable in (True, False):
        simplex.restart(lp, n)
        outcome, pivots = simplex.optimise(lp, n, separation.limit(region))
        stack.counters[WORK] += simplex.work(lp, n, pivots)
        if outcome == simplex.POINT:
            separation.read_point(lp, n, region, stack.scaling, stack.point)
            for j in range(len(stack.candidate) if roundable else 0):
                stack.point[j] = np.rint(stack.point[j])
            break
        separation.set_gaps(lp, n, rows, region)
    return outcome

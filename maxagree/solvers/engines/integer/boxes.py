"""Boxes of integer weights, and the ways to split them that both searches share.

A box is an array of three rows: the least value of each weight, its greatest value, and 1 where
the weight is known not to be 0.
"""

from __future__ import annotations

import numpy as np

from maxagree.numerics.kernels import inner
from maxagree.numerics.transcript import Transcript, write_byte, write_number
from maxagree.solvers.engines.integer.grid import Grid

LOW, HIGH, NONZERO = range(3)

# Why a kernel returns: its stack is empty, its work is spent, or it has weights to be counted.
FINISHED, PAUSED, CANDIDATE = range(3)

# The first counters of either search: the nodes on its stack, those seen, and the work done.
WAITING, NODES, WORK = range(3)

DEPTH = 256
"""The nodes that a stack holds. When it is full they go back to the driver, as after a slice."""

ROUNDING = 2.0**-50
"""Eight times the relative error of one floating-point operation."""
UNDERFLOW = 2.0**-900
"""More than all the errors of a sum whose terms are too small for floating point."""

NEWLINE, _LEAF = ord("\n"), ord("b")
_SUPPORT, _LOW_FIRST, _HIGH_FIRST = ord("z"), ord("l"), ord("h")


@inner
def propagate(grid: Grid, box: np.ndarray) -> bool:
    """Apply the limit on features to a box. False if it surely holds no feasible weights."""
    d, used = box.shape[1], 0
    for j in range(d):
        if box[NONZERO, j]:
            box[LOW, j] += box[LOW, j] == 0
            box[HIGH, j] -= box[HIGH, j] == 0
        if box[LOW, j] > box[HIGH, j]:
            return False
        used += is_used(box, j)
    if used > grid.max_features:
        return False
    if used == grid.max_features:
        for j in range(d):
            if not is_used(box, j):
                box[LOW, j] = box[HIGH, j] = 0
    for r in range(len(grid.inequalities)):
        greatest, size = 0.0, 0.0
        for j in range(d):
            term = max(
                grid.inequalities[r, j] * box[LOW, j], grid.inequalities[r, j] * box[HIGH, j]
            )
            greatest, size = greatest + term, size + abs(term)
        if greatest + (d + 2) * ROUNDING * size + UNDERFLOW < 0:
            return False
    return True


@inner
def is_used(box: np.ndarray, j: int) -> bool:
    return box[NONZERO, j] != 0 or box[LOW, j] > 0 or box[HIGH, j] < 0


@inner
def is_zero(box: np.ndarray, j: int) -> bool:
    return box[LOW, j] == 0 and box[HIGH, j] == 0


@inner
def measure(grid: Grid, box: np.ndarray) -> tuple[float, float]:
    """A bound on the size of any score in the box, and a number that divides all the scores."""
    size, step = 0.0, 1.0
    for j in range(box.shape[1]):
        if not is_zero(box, j):
            size += grid.sizes[j] * max(-box[LOW, j], box[HIGH, j])
            step = min(step, grid.steps[j])
    return size, step


@inner
def undecided_feature(grid: Grid, box: np.ndarray) -> int:
    """The next feature to take or leave, or -1 if the box cannot break the limit on features."""
    best, possible = -1, 0
    for j in range(box.shape[1]):
        if not is_zero(box, j):
            possible += 1
            if not is_used(box, j) and (best < 0 or grid.merits[j] > grid.merits[best]):
                best = j
    return best if possible > grid.max_features else -1


@inner
def lacks_one_feature(grid: Grid, box: np.ndarray) -> bool:
    """Whether all features but the last are chosen, and there is a choice of that one."""
    used = 0
    for j in range(box.shape[1]):
        used += is_used(box, j)
    return used + 1 == grid.max_features > 1 and undecided_feature(grid, box) >= 0


@inner
def widest(grid: Grid, box: np.ndarray) -> int:
    """The weight whose range moves the scores most, or -1 if the box is a single point."""
    best, greatest = -1, -1.0
    for j in range(box.shape[1]):
        width = box[HIGH, j] - box[LOW, j]
        if width and width * grid.spreads[j] > greatest:
            best, greatest = j, width * grid.spreads[j]
    return best


@inner
def split_support(boxes: np.ndarray, top: int, j: int, transcript: Transcript) -> None:
    """Replace the box at the top of a stack by two: first w_j is not 0, and then it is."""
    duplicate(boxes, top)
    boxes[top + 1, NONZERO, j] = 1
    boxes[top, LOW, j] = boxes[top, HIGH, j] = 0
    write_byte(transcript, _SUPPORT)
    write_number(transcript, j)
    write_byte(transcript, NEWLINE)


@inner
def split_range(
    grid: Grid, boxes: np.ndarray, top: int, j: int, cut: int, aim: float, transcript: Transcript
) -> None:
    """Replace the top box by w_j <= cut and w_j > cut. The part nearer to `aim` comes first."""
    duplicate(boxes, top)
    low_first = aim <= cut + 0.5
    boxes[top + low_first, HIGH, j] = cut
    boxes[top + 1 - low_first, LOW, j] = cut + 1
    write_byte(transcript, _LOW_FIRST if low_first else _HIGH_FIRST)
    write_number(transcript, j)
    write_number(transcript, cut + grid.max_weight)
    write_byte(transcript, NEWLINE)


@inner
def duplicate(boxes: np.ndarray, top: int) -> None:
    for row in range(3):
        for j in range(boxes.shape[2]):
            boxes[top + 1, row, j] = boxes[top, row, j]


@inner
def write_leaf(transcript: Transcript) -> None:
    """Say that the intervals of the scores close this box. The checker works them out itself."""
    write_byte(transcript, _LEAF)
    write_byte(transcript, NEWLINE)

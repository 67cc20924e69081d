"""The first bound, for every subset: no rule beats the majority in each cell.

The subsets come in colexicographic order, so their first column varies fastest. For the other
columns there is a stack of tables, each with one more column than the last. A table holds the net
weight of each of its cells within each value of every earlier column, so it gives the bounds of
all choices of the first column at once. Splitting a table reads only the new column's rare points,
and gets the rest by subtraction. All sums are whole numbers below 2^24, and so exact in singles.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from maxagree.numerics.alignment import aligned
from maxagree.numerics.kernels import inner, kernel
from maxagree.numerics.simd import WIDTH, load, most, store, zeros
from maxagree.solvers.engines.contingency.columns import Columns
from maxagree.solvers.engines.contingency.labellings import Cells, has_labelling

WORK_PER_MILLISECOND = 1_200_000


class Tables(NamedTuple):
    """The stack. The table at level l has the last l columns of the subset."""

    nets: np.ndarray
    """`nets[l, c]` has an entry in each lane."""
    cell_of_point: np.ndarray
    cells: np.ndarray
    gains: np.ndarray
    """In each lane, what the last table's majorities gain over calling all points negative."""
    has_complement: np.ndarray

    @staticmethod
    def of(nets: np.ndarray, has_complement: np.ndarray, size: int, cells: int) -> Tables:
        points, values = nets.shape
        tables = Tables(
            aligned(np.empty, size, cells, values, kind=np.float32),
            np.zeros((size, points), np.uint16),
            np.ones(size, np.int64),
            np.empty(values, np.float32),
            has_complement,
        )
        tables.nets[0, 0] = nets.sum(axis=0)
        return tables


@kernel
def scan(
    columns: Columns,
    nets: np.ndarray,
    costs: np.ndarray,
    limits: np.ndarray,
    tables: Tables,
    cells: Cells,
    subset: np.ndarray,
    varying: int,
    subsets: int,
    most_work: int,
) -> tuple[int, bool, int]:
    """Close at most `subsets` subsets, from this one on. Only its first `varying` columns change.

    Returns how many were closed, whether the next one passed both bounds, and the work done.
    If it passed, it stands in `subset`.
    """
    size, features, lanes = len(subset), len(columns.order), columns.lanes
    needed = -limits[0]
    for i in range(len(costs)):
        needed += costs[i, 0, 0]
    closed, level, work = 0, 0, len(costs)
    while True:
        while level < size - 1:
            at = size - 1 - level
            width = lanes[subset[at] if at < varying else features]
            work += _split(columns, nets, tables, level, subset[at], width, at > 1)
            level += 1
        end = subset[1] if varying > 1 else features
        work += _sum_gains(tables, level, lanes[end]) + 4 * end
        for j in range(subset[0], end):
            gain = np.float32(0)
            for lane in range(np.uint64(lanes[j]), np.uint64(lanes[j + 1])):
                gain += tables.gains[lane]
            if gain >= needed:
                subset[0] = j
                passes, spent = has_labelling(columns, costs, subset, limits, cells)
                work += spent
                if passes:
                    return closed, True, work
            closed += 1
            if closed == subsets or (work >= most_work and (gain >= needed or j + 1 == end)):
                return closed, False, work
        at, subset[0] = 1, 0
        while at + 1 < varying and subset[at] + 1 == subset[at + 1]:
            subset[at] = at
            at += 1
        subset[at] += 1
        level = size - 1 - at


@inner
def _split(
    columns: Columns,
    nets: np.ndarray,
    tables: Tables,
    level: int,
    j: int,
    width: int,
    is_split_again: bool,
) -> int:
    """Make the next table, for the first `width` lanes. Returns the work done."""
    parent, child, stride = tables.nets[level], tables.nets[level + 1], nets.shape[1]
    cells, codes, cell_of = tables.cells[level], columns.codes[j], tables.cell_of_point[level]
    count = cells * (columns.starts[j + 1] - columns.starts[j])
    first, last = columns.rare_starts[j], columns.rare_starts[j + 1]
    # The part of cell c that has the value v is the cell v * cells + c.
    for lane in range(0, width, WIDTH):
        for cell in range(cells, count):
            store(child, cell * stride + lane, zeros(child, 0))
    for at in range(np.uint64(first), np.uint64(last)):
        i = columns.rare[at]
        to = (np.int64(codes[i]) * cells + np.int64(cell_of[i])) * stride
        source, lane = np.int64(i) * stride, 0
        while lane < width:
            store(child, to + lane, load(child, to + lane) + load(nets, source + lane))
            lane += WIDTH
    for lane in range(0, width, WIDTH):
        for cell in range(cells):
            rest, part = load(parent, cell * stride + lane), cell + cells
            while part < count:
                rest = rest - load(child, part * stride + lane)
                part += cells
            store(child, cell * stride + lane, rest)
    tables.cells[level + 1] = count
    if is_split_again:
        for point in range(len(codes)):
            tables.cell_of_point[level + 1, point] = codes[point] * cells + cell_of[point]
    return 20 + 2 * (1 + width // WIDTH) * (last - first + count)


@inner
def _sum_gains(tables: Tables, level: int, width: int) -> int:
    table = tables.nets[level]
    for lane in range(0, width, WIDTH):
        gains, complements = zeros(table, 0), zeros(table, 0)
        for cell in range(tables.cells[level]):
            nets = load(table, cell * table.shape[1] + lane)
            gains += most(nets, 0)
            complements += most(table[cell, 0] - nets, 0)
        store(tables.gains, lane, gains + complements * load(tables.has_complement, lane))
    return 2 * (1 + width // WIDTH) * tables.cells[level]

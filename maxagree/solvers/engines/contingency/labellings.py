"""The second bound, for the few subsets whose majorities pass: are the cells' labels linear?

If a halfspace calls the cell p positive and the cell n negative, then w·(p - n) > 0. So no vector
and its opposite are both such a difference, which is the 2-asummability of threshold logic. A
depth-first search looks for labels with that property that keep to all limits. On up to eight
yes/no columns every such labelling of the full cube is a halfspace, so little else gets through.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from maxagree.numerics.kernels import inner
from maxagree.solvers.engines.contingency.columns import MOST_DIFFERENCES, Columns

_MOST_WORK = 3_000_000
"""After this, the subset is left to a search that can be split into jobs."""


class Cells(NamedTuple):
    """The workspace for one subset. A label is the side that a cell gives up, as in its costs."""

    of_point: np.ndarray
    costs: np.ndarray
    """What giving up each side costs, beyond the cheaper side's cost."""
    room: np.ndarray
    """How much more of each kind of cost the limits allow."""
    order: np.ndarray
    """The cells whose label matters, the weightiest first. The arrays below are in this order."""
    places: np.ndarray
    """Each cell as one number, in a radix so wide that differences of cells stay distinct."""
    labels: np.ndarray
    tries: np.ndarray
    seen: np.ndarray
    """How often each difference has occurred. The zero vector is in the middle."""

    @staticmethod
    def of(costs: np.ndarray, cells: int) -> Cells:
        points, kinds, _ = costs.shape
        return Cells(
            np.empty(points, np.uint16),
            np.empty((cells, kinds, 2), np.int64),
            np.empty(kinds, np.int64),
            order=np.empty(cells, np.int64),
            places=np.empty(cells, np.int64),
            labels=np.empty(cells, np.int64),
            tries=np.empty(cells + 1, np.int64),
            seen=np.empty(MOST_DIFFERENCES, np.int32),
        )


@inner
def has_labelling(
    columns: Columns, costs: np.ndarray, subset: np.ndarray, limits: np.ndarray, cells: Cells
) -> tuple[bool, int]:
    """False if surely no halfspace on these columns keeps to the limits; and the work done."""
    count = _tabulate(columns, costs, subset, cells)
    work = 3 * (len(costs) + 4 * count) * len(limits)
    for kind in range(len(limits)):
        cells.room[kind] = limits[kind]
        for cell in range(count):
            cheaper = min(cells.costs[cell, kind, 0], cells.costs[cell, kind, 1])
            cells.costs[cell, kind, 0] -= cheaper
            cells.costs[cell, kind, 1] -= cheaper
            cells.room[kind] -= cheaper
        if cells.room[kind] < 0:
            return False, work
    count = _sort(cells, count)
    middle = _place(columns, subset, cells, count)
    if middle < 0:
        return True, work

    work += count * (count // 4 + 20 * len(subset))
    depth, cells.tries[0] = 0, 0
    while 0 <= depth < count and work < _MOST_WORK:
        if cells.tries[depth]:
            _label(cells, depth, middle, -1)
        if cells.tries[depth] == 2:
            depth -= 1
            continue
        cell = cells.order[depth]
        cells.labels[depth] = (cells.costs[cell, 0, 0] > 0) ^ cells.tries[depth]
        cells.tries[depth] += 1
        work += 20 + 4 * depth
        if _label(cells, depth, middle, 1):
            depth += 1
            cells.tries[depth] = 0
    return depth >= 0, work


@inner
def _tabulate(columns: Columns, costs: np.ndarray, subset: np.ndarray, cells: Cells) -> int:
    """Sum the points' costs in each cell. Returns the number of cells."""
    count, of_point = 1, cells.of_point
    for i in range(len(costs)):
        of_point[i] = 0
    for j in subset:
        for i in range(len(costs)):
            of_point[i] += count * columns.codes[j, i]
        count *= columns.starts[j + 1] - columns.starts[j]
    for kind in range(costs.shape[1]):
        for cell in range(count):
            cells.costs[cell, kind, 0] = cells.costs[cell, kind, 1] = 0
        for i in range(len(costs)):
            cells.costs[of_point[i], kind, 0] += costs[i, kind, 0]
            cells.costs[of_point[i], kind, 1] += costs[i, kind, 1]
    return count


@inner
def _sort(cells: Cells, count: int) -> int:
    """List the cells whose label matters, by insertion. Returns their number."""
    costs, order, listed = cells.costs, cells.order, 0
    for cell in range(count):
        matters = False
        for kind in range(costs.shape[1]):
            matters |= costs[cell, kind, 0] != costs[cell, kind, 1]
        if matters:
            at, weight = listed, costs[cell, 0, 0] + costs[cell, 0, 1]
            while at and costs[order[at - 1], 0, 0] + costs[order[at - 1], 0, 1] < weight:
                order[at] = order[at - 1]
                at -= 1
            order[at] = cell
            listed += 1
    return listed


@inner
def _place(columns: Columns, subset: np.ndarray, cells: Cells, count: int) -> int:
    """Number the listed cells, and clear `seen`. Returns its middle, or -1 if it is too short."""
    size = 1
    for j in subset:
        size = min(size * (2 * columns.spans[j] + 1), MOST_DIFFERENCES + 1)
    if size > MOST_DIFFERENCES:
        return -1
    for at in range(size):
        cells.seen[at] = 0
    for at in range(count):
        cells.places[at] = 0
    radix, cell_radix = 1, 1
    for j in subset:
        start, values = columns.starts[j], columns.starts[j + 1] - columns.starts[j]
        for at in range(count):
            code = cells.order[at] // cell_radix % values
            cells.places[at] += radix * columns.offsets[start + code]
        if columns.signs[j]:  # A step along a weight's sign cannot lower the score.
            for step in range(1, columns.spans[j] + 1):
                cells.seen[size // 2 + columns.signs[j] * step * radix] = 1
        radix *= 2 * columns.spans[j] + 1
        cell_radix *= values
    return size // 2


@inner
def _label(cells: Cells, depth: int, middle: int, change: int) -> bool:
    """Add a cell's label if `change` is 1, or take it back if -1. Returns whether all is well."""
    label, is_well = cells.labels[depth], True
    for kind in range(len(cells.room)):
        cells.room[kind] -= change * cells.costs[cells.order[depth], kind, label]
        is_well &= cells.room[kind] >= 0
    # A cell that gives up side 1, its negative points, is called positive.
    direction = 2 * label - 1
    for other in range(depth):
        if cells.labels[other] != label:
            difference = direction * (cells.places[depth] - cells.places[other])
            cells.seen[np.uint64(middle + difference)] += change
            is_well &= cells.seen[np.uint64(middle - difference)] == 0
    return is_well

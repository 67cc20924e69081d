"""Dropping the points that no better ball holds, by counting on ever finer grids.

A ball with its centre in one cell meets only the cells of a fixed *stencil* around that cell. If
their weight does not beat the incumbent, or does not meet a cap, the cell is closed. A point that
is in the stencil of no open cell is dropped. Few cells stay open when the ball is small.

The cells are numbered modulo some size, so that far-flung points need no huge grid. That lays
distant cells on top of each other, which can only raise a sum.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import product
from operator import mul
from typing import NamedTuple

import numpy as np

from maxagree.exact.matrix import times
from maxagree.proofs.stream import line
from maxagree.solvers.engines.boxes.centres.cloud import Cloud
from maxagree.solvers.engines.boxes.centres.search import BoxSearch
from maxagree.solvers.runtime import Found
from maxagree.stopping import Poll

_MOST_AXES = 3
"""With more, a stencil is far larger than its ball on any grid that fits in memory."""
_MOST_CELLS, _CHUNK = 2**23, 2**16
"""The sums are made in chunks that stay in the processor's cache."""
_WORK_PER_POINT = 3000
"""A grid is made only if it takes this many additions for each point. Boxes then cost more."""
_MOST_FINENESS = 64**2
_PROMISING = 400
"""The incumbent is sought among about this number of points, around the heaviest cells."""


class Grid(NamedTuple):
    side: Fraction
    fineness: int
    """The squared radius is at most this many squared sides."""
    size: int
    strides: tuple[int, ...]
    """For each axis, what one step adds to a cell's number. An axis with 0 is not divided."""
    overlap: float
    """About the weight that distant cells add to a stencil's sum. It is 0 if none overlap."""

    def cells(self, cloud: Cloud, floats: np.ndarray) -> np.ndarray:
        """Each point's cell. Where floats put it near a face, exact numbers decide."""
        cells = np.zeros(len(cloud), np.int64)
        for axis in np.flatnonzero(self.strides):
            scaled = floats[:, axis] / float(self.side)
            whole = np.floor(scaled)
            error = 2.0**-48 * (max(whole.max(), -whole.min()) + 1)
            near = np.flatnonzero(np.abs(scaled - whole - 0.5) > 0.5 - error)
            above = times(cloud.points.numerators[near, axis], self.side.denominator)
            whole[near] = above // times(cloud.points.denominators[near], self.side.numerator)
            cells += whole.astype(np.int64) * self.strides[axis]
        return cells % self.size

    def stencil(self) -> list[tuple[int, int]]:
        """Its runs along the axis of stride 1: each one's reach and its middle."""
        across, reach = [stride for stride in self.strides if stride > 1], _reach(self.fineness)
        runs = []
        for steps in product(range(-reach, reach + 1), repeat=len(across)):
            if (room := self.fineness - sum(max(abs(step) - 1, 0) ** 2 for step in steps)) > 0:
                runs.append((_reach(room), sum(map(mul, steps, across))))
        return runs

    def offsets(self) -> np.ndarray:
        """The cells of the stencil around cell 0."""
        return np.concatenate([np.arange(-r, r + 1) + middle for r, middle in self.stencil()])

    def sums(self, values: np.ndarray, poll: Poll) -> np.ndarray:
        """For each cell, the sum of the values in its stencil. Truth values are joined by `or`."""
        pad = int(self.offsets().max())
        padded = np.concatenate([values[-pad:], values, values[:pad]])
        runs, sums, stencil = padded.copy(), np.zeros_like(values), self.stencil()
        for reach in range(1, _reach(self.fineness) + 1):
            starts = [pad + middle for own, middle in stencil if own == reach]
            for place in range(0, len(runs), _CHUNK):
                part = runs[reach:-reach][place : place + _CHUNK]
                part += padded[place:][: len(part)]
                part += padded[place + 2 * reach :][: len(part)]
            for place in range(0, self.size, _CHUNK):
                poll()
                part = sums[place : place + _CHUNK]
                for start in starts:
                    part += runs[place + start :][: len(part)]
        return sums

    def bounds(self, cells: np.ndarray, weights: np.ndarray, poll: Poll) -> np.ndarray:
        """For each cell, the weight in its stencil. The time goes with the bytes of the type."""
        total = int(weights.sum())
        in_cells = np.zeros(self.size, _type_for(total))
        np.add.at(in_cells, cells, weights.astype(in_cells.dtype))
        most = min(int(in_cells.max()) * len(self.offsets()), total)
        return self.sums(in_cells.astype(_type_for(most), copy=False), poll)


def thin_by_grids(
    cloud: Cloud, found: Found, few_points: int, poll: Poll
) -> Iterator[tuple[Cloud, Found, bytes]]:
    """After each grid: the points that are left, the incumbent, and a line for the certificate.

    They depend on the cloud alone, so a resumed search is left with the same points.
    """
    floats, grid = cloud.points.rounded, None
    while len(cloud) > few_points and (grid := _next_grid(cloud, floats, found, grid)):
        cells = grid.cells(cloud, floats)
        bounds = grid.bounds(cells, cloud.weights, poll)
        for weights, need in zip(cloud.lines[1:], cloud.needs, strict=True):
            bounds[grid.bounds(cells, weights, poll) < need] = -1
        found = max(found, _ball_near_heaviest(cloud, grid, cells, bounds, found, poll))
        kept = np.flatnonzero(grid.sums(bounds > found.count, poll)[cells])
        cloud, floats = cloud.take(kept), floats.T.take(kept, axis=1).T
        numbers = *grid.side.as_integer_ratio(), grid.fineness, grid.size, *grid.strides
        yield cloud, found, line("grid", [found.count, *numbers])


def _next_grid(cloud: Cloud, floats: np.ndarray, found: Found, last: Grid | None) -> Grid | None:
    """A grid with less overlap than the last, or else of half its side, if it is worth its work."""
    low, high = floats.min(axis=0), floats.max(axis=0)
    largest = max(high.max(), -low.min())
    if not 1e-100 < largest < 1e100 or cloud.squared_radius > 1e200:
        return None
    radius = max(math.sqrt(cloud.squared_radius), largest * 2.0**-30)
    axes = np.flatnonzero(high - low > radius).tolist()
    if not 0 < len(axes) <= _MOST_AXES:
        return None
    widths, total = (high - low)[axes] / radius + 2, int(cloud.weights.sum())
    harmless = max(found.count, 1) / 8

    def grid_of(fineness: int) -> Grid | None:
        span = 2 * _reach(fineness) + 1
        work_per_cell = (30 + span ** (len(axes) - 1)) * len(cloud.lines)
        most = min(_WORK_PER_POINT * max(len(cloud), 1000) / work_per_cell, _MOST_CELLS)
        stencil = span ** len(axes)
        wanted = min(total * stencil / harmless if last else 6 * len(cloud), most)
        shape = np.ceil(widths * math.sqrt(fineness)) + span
        share = min(wanted / shape.prod(), 1)
        shape = np.maximum(shape * share ** (1 / len(axes)), span + 1).astype(np.int64)
        if last and shape.prod() == last.size:  # Other cells should overlap this time.
            shape += 1
        *strides, size = np.cumprod([1, *shape]).tolist()
        overlap = total * stencil / size * (1 - share)
        if fineness > _MOST_FINENESS or size > 1.5 * most or (last and overlap > 6 * harmless):
            return None
        # The factor outweighs the rounding, and takes the faces off the points of a lattice.
        side = Fraction(radius / math.sqrt(fineness) * (1 + 2.0**-20))
        on_axes = dict(zip(axes, strides, strict=True))
        return Grid(
            side, fineness, size, tuple(on_axes.get(j, 0) for j in range(len(low))), overlap
        )

    if last is None:
        # This gives about two cells for each point, if the points fill their bounding box.
        fineness = int((2 * len(cloud) / widths.prod()) ** (2 / len(axes))) + 1
        return grid_of(min(fineness, _MOST_FINENESS // 8 ** (len(axes) - 1)))
    again = grid_of(last.fineness) if last.overlap > 1.5 * harmless else None
    return again if again and again.overlap < 0.7 * last.overlap else grid_of(4 * last.fineness)


def _reach(room: int) -> int:
    """The greatest offset whose gap, which is one cell less, has a square below `room`."""
    return math.isqrt(room - 1) + 1


def _type_for(most: int) -> np.dtype:
    """The narrowest type for the integers from -1 to `most`."""
    return np.min_scalar_type(-1 - most)


def _ball_near_heaviest(
    cloud: Cloud, grid: Grid, cells: np.ndarray, bounds: np.ndarray, found: Found, poll: Poll
) -> Found:
    """One slice of the box search, on the points around the cells with the greatest bounds."""
    if (greatest := int(bounds.max())) <= found.count:
        return found
    heavy = np.flatnonzero(bounds >= max(greatest - 1 - greatest // 4, found.count + 1))
    count = 1 + int(_PROMISING * cloud.weights.mean() / max(greatest, cloud.weights.mean()))
    heavy = heavy[np.argsort(-bounds[heavy], kind="stable")[:count]]
    is_near = np.zeros(grid.size, bool)
    is_near[(heavy[:, None] + grid.offsets()) % grid.size] = True
    if not len(near := np.flatnonzero(is_near[cells])):
        return found
    search = BoxSearch(cloud.take(near), poll)
    effort = 1 + len(near) / 500
    result = search.work(search.roots()[0], np.array([found.count]), effort, proving=False)
    poll()  # A slice that was stopped has found less than it would have.
    return result.found or found

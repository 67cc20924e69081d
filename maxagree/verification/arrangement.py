"""One integer point in every cell or face of a central hyperplane arrangement.

Two normals v on the same sides of all the hyperplanes a·v = 0 get the same points right, so these
points stand for all halfspaces. A flat is an intersection of hyperplanes, and each face is an open
cell of some flat. Every cell has a wall, which is a cell of a flat one dimension lower. So the
cells of a flat are found by stepping off the cells of its walls, to either side.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from maxagree.exact.duplicates import primitive_rows
from maxagree.exact.matrix import magnitude, narrow, size_bound, times

_MOST_PLANAR = 8000  # The arrangements in a plane at which the recursion ends.
_BLOCK = 2**17  # The products that are held at once.
_EXACT_IN_FLOATS, _EXACT_IN_WORDS = 2**53, 2**62


def faces(rows: np.ndarray, most: int) -> np.ndarray | None:
    """A point of each face of these integer rows, or None if there may be over about `most`."""
    planes = _distinct(rows)
    flat = np.eye(rows.shape[1], dtype=np.int64)
    for plane in planes:
        flat = _within(flat, _product(plane[None], flat)[0])
        rank = rows.shape[1] - len(flat)
        if max(len(planes), math.comb(len(planes), rank - 1) * 2**rank) > most:
            return None
    arrangement = _Arrangement(planes)
    half = np.vstack([np.zeros((1, rows.shape[1]), np.int64), *arrangement.found])
    points = primitive_rows(np.vstack([half, -half]))
    return points[_firsts(np.hstack([positive(points, planes), positive(-points, planes)]))]


def halfspace_cells(rows: np.ndarray, axes: int) -> np.ndarray | None:
    """The normal of one halfspace for each way to get points right and to give the weights signs.

    A halfspace with a point on its boundary, or a weight 0, does no better than one of these with
    the same positive weights: move it a little, so that each zero weight becomes negative. None
    says that there are too many.
    """
    planes = _distinct(np.vstack([rows, np.eye(rows.shape[1], dtype=np.int64)[:axes]]))
    if math.perm(len(planes), min(max(rows.shape[1] - 2, 0), len(planes))) > _MOST_PLANAR:
        return None
    half = _Arrangement(planes).cells
    return np.vstack([half, -half])


def positive(points: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For each point and each row, whether their product is positive."""
    blocks = np.array_split(points, 1 + len(points) * len(rows) // _BLOCK)
    return np.vstack([_product(block, rows) > 0 for block in blocks])


class _Arrangement:
    """Of each two opposite cells or faces, only one is kept."""

    def __init__(self, planes: np.ndarray) -> None:
        self._planes = planes
        self._known: dict[bytes, np.ndarray] = {}
        self.found: list[np.ndarray] = []
        """The cells of all flats. A ray may be among them several times."""
        self.cells = self._cells_of(np.eye(planes.shape[1], dtype=np.int64))

    def _cells_of(self, flat: np.ndarray) -> np.ndarray:
        """The rows of `flat` are a basis. A flat is known by the hyperplanes that cut it."""
        cuts = _product(self._planes, flat)
        if (key := (cuts != 0).any(axis=1).tobytes()) not in self._known:
            self._known[key] = self._new_cells(flat, cuts)
            self.found.append(self._known[key])
        return self._known[key]

    def _new_cells(self, flat: np.ndarray, cuts: np.ndarray) -> np.ndarray:
        walls = _distinct(cuts)  # In the coordinates of the flat.
        if not len(walls):
            return np.zeros((1, flat.shape[1]), dtype=np.int64)
        if len(flat) == 2 and len(walls) > 1:
            rays = walls[:, ::-1] * (-1, 1)
            self.found.append(_product(rays, flat.T))
            # Turn a little from each ray, and always the same way round.
            return _product(times(rays, 1 + magnitude(_product(walls, walls))) + walls, flat.T)
        stepped = []
        for wall in walls:
            axis = np.flatnonzero(wall)[0]
            # The point is scaled up until a step along the axis changes no sign that is not 0.
            points = times(self._cells_of(_within(flat, wall)), 1 + magnitude(cuts[:, axis]))
            stepped += [points + flat[axis], points - flat[axis]]
        points = np.vstack(stepped)
        sides = positive(points, self._planes[(cuts != 0).any(axis=1)])
        return points[_firsts(sides ^ sides[:, :1])]


def _within(flat: np.ndarray, wall: np.ndarray) -> np.ndarray:
    """A basis of the part of a flat in which `wall` times the coordinates is 0."""
    if not wall.any():
        return flat
    axis = np.flatnonzero(wall)[0]
    spanning = times(flat, wall[axis : axis + 1]) - times(flat[axis], wall[:, None])
    return narrow(primitive_rows(np.delete(spanning, axis, axis=0)))


def _firsts(flags: np.ndarray) -> np.ndarray:
    """The index of each distinct row's first copy, in rising order."""
    packed = np.packbits(np.column_stack([flags, np.ones(len(flags), bool)]), axis=1)
    return np.sort(np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_index=True)[1])


def _product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left @ right.T` for integers, in the fastest type that is exact for their size."""
    largest = size_bound(left) * size_bound(right) * left.shape[1]
    if largest < _EXACT_IN_FLOATS:
        return (left.astype(float) @ right.astype(float).T).astype(np.int64)
    kind = np.int64 if largest < _EXACT_IN_WORDS else object
    return left.astype(kind) @ right.astype(kind).T


def _distinct(rows: np.ndarray) -> np.ndarray:
    """One row for each hyperplane, in lowest terms and with a positive first entry."""
    if not len(rows := rows[(rows != 0).any(axis=1)]):
        return rows
    leading = rows[np.arange(len(rows)), (rows != 0).argmax(axis=1)]
    rows = rows // (abs(np.gcd.reduce(rows, axis=1)) * np.sign(leading))[:, None]
    distinct: Any = list(dict.fromkeys(map(tuple, rows.tolist())))
    return np.array(distinct, dtype=rows.dtype)

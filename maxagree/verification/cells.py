"""One integer point in every open cell of a central hyperplane arrangement, by array operations.

Every cell has a wall, which is a cell of the arrangement that the other hyperplanes make within one
of them. So the cells are found by stepping off those, to either side. `arrangement.faces` also
gives the lower faces, but is far slower on many hyperplanes.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from maxagree.exact.matrix import magnitude, size_bound, times

_MOST_PLANAR = 8000  # The arrangements in a plane at which the recursion ends.
_BLOCK = 2**17  # The products that are held at once.
_EXACT_IN_FLOATS, _EXACT_IN_WORDS = 2**53, 2**62


def cells(rows: np.ndarray) -> np.ndarray | None:
    """The cells of the hyperplanes a·v = 0 for these integer rows a. None says too many."""
    planes, dimension = _distinct(rows), rows.shape[1]
    if math.perm(len(planes), min(max(dimension - 2, 0), len(planes))) > _MOST_PLANAR:
        return None
    half = _half_of_cells(planes)
    return np.vstack([half, -half])


def positive(points: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For each point and each row, whether their product is positive."""
    blocks = np.array_split(points, 1 + len(points) * len(rows) // _BLOCK)
    return np.vstack([product(block, rows) > 0 for block in blocks])


def product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left @ right.T` for integers, in the fastest type that is exact for their size."""
    largest = size_bound(left) * size_bound(right) * left.shape[1]
    if largest < _EXACT_IN_FLOATS:
        return (left.astype(float) @ right.astype(float).T).astype(np.int64)
    kind = np.int64 if largest < _EXACT_IN_WORDS else object
    return left.astype(kind) @ right.astype(kind).T


def halfspace_cells(rows: np.ndarray, axes: int) -> np.ndarray | None:
    """The normal of one halfspace for each way to get points right and to give the weights signs.

    A halfspace with a point on its boundary, or a weight 0, does no better than one of these with
    the same positive weights: move it a little, so that each zero weight becomes negative.
    """
    return cells(np.vstack([rows, np.eye(rows.shape[1], dtype=np.int64)[:axes]]))


def _half_of_cells(planes: np.ndarray) -> np.ndarray:
    """One of each two opposite cells. The planes are as `_distinct` gives them."""
    if len(planes) <= 1:
        return planes if len(planes) else np.zeros((1, planes.shape[1]), dtype=np.int64)
    if planes.shape[1] == 2:  # Turn a little from each line, and always the same way round.
        far = 1 + magnitude(product(planes, planes))
        return times(planes[:, ::-1] * (-1, 1), far) + planes
    found = []
    for plane in planes:
        axis, unit = np.flatnonzero(plane)[0], np.eye(len(plane), dtype=np.int64)
        spanning = plane[axis] * unit.astype(plane.dtype) - np.outer(plane, unit[axis])
        within = np.delete(spanning, axis, axis=0)
        walls = product(_half_of_cells(_distinct(product(planes, within))), within.T)
        # The point is scaled up until a step along the axis changes no sign that is not 0.
        walls = times(walls, 1 + magnitude(planes[:, axis]))
        found += [walls + unit[axis], walls - unit[axis]]
    points = np.vstack(found)
    sides = positive(points, planes)
    packed = np.packbits(sides ^ sides[:, :1], axis=1)
    return points[np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_index=True)[1]]


def _distinct(rows: np.ndarray) -> np.ndarray:
    """One row for each hyperplane, in lowest terms and with a positive first entry."""
    rows = rows[(rows != 0).any(axis=1)]
    leading = rows[np.arange(len(rows)), (rows != 0).argmax(axis=1)]
    rows = rows // (abs(np.gcd.reduce(rows, axis=1)) * np.sign(leading))[:, None]
    distinct: Any = list(dict.fromkeys(map(tuple, rows.tolist())))
    return np.array(distinct, dtype=rows.dtype).reshape(-1, rows.shape[1])

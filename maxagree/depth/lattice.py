"""Depth in space on a small lattice, where many points share a hyperplane with the query.

This is the method of `vertices` in exact integers. After choosing a hyperplane and a side, a slight
turn can still win some of the rows on it: that is the same problem with one dimension less.
"""

from math import factorial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maxagree.depth.shortcuts import DOUBTFUL, column_sets
from maxagree.numerics.kernels import inner, kernel

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

ROWS, WEIGHT, WON, PLACE = range(4)
"""A subspace counts its rays, their weight, the weight that is already right outside it, and the
place in `chosen` that moves next."""


class Subspaces(NamedTuple):
    """Nested subspaces. Index k of each array describes the one of dimension k."""

    columns: Floats  # These are the rays in the subspace, in k of their coordinates.
    weights: Integers
    values: Floats  # This is each ray's determinant with the chosen ones.
    chosen: Integers  # The current hyperplane goes through these k - 1 rays.
    minors: Floats  # A bit mask of columns indexes their minor, as in `vertices`.
    counters: Integers
    subsets: Integers
    starts: Integers


def exact_spread(d: int) -> int:
    """Integer points no further apart than this have determinants that floats hold exactly."""
    return int((2**52 / factorial(d)) ** (1 / d))


def on_a_lattice(points: Floats, weights: Integers, queries: Floats) -> Integers:
    """The depths; doubtful only if the query and all the data lie in a much smaller subspace."""
    m, d = points.shape
    spaces = Subspaces(
        np.empty((d + 1, d, m)),
        np.empty((d + 1, m), np.int64),
        np.empty((d + 1, m)),
        np.empty((d + 1, d), np.int64),
        np.ones((d + 1, 2**d)),
        np.empty((d + 1, 4), np.int64),
        *column_sets(d),
    )
    points, queries = np.ascontiguousarray(points), np.ascontiguousarray(queries)
    right = np.array([_best_count(points, weights, query, spaces) for query in queries])
    return np.where(right > 0, weights.sum() - right, DOUBTFUL)


@kernel(_nrt=False)
def _best_count(points: Floats, weights: Integers, query: Floats, spaces: Subspaces) -> int:
    """Depth first through the subspaces. One that is entered is spanned by its rays."""
    d = k = len(query)
    _enter(spaces, d, 0)
    for i in range(len(points)):
        length = 0.0
        for j in range(d):
            spaces.columns[d, j, spaces.counters[d, ROWS]] = points[i, j] - query[j]
            length += abs(points[i, j] - query[j])
        if length:
            _keep(spaces, d, weights[i])
    best = 0
    while k <= d:
        won, weight = spaces.counters[k, WON], spaces.counters[k, WEIGHT]
        if won + weight <= best or not _next_hyperplane(spaces, k):
            k += 1
            continue
        above, below, axis = _sides(spaces, k)
        if axis < 0 or won + weight - min(above, below) <= best:
            continue
        if weight - above - below == _chosen_weight(spaces, k):
            best = won + weight - min(above, below)  # Independent rays can all be won.
        else:
            _descend(spaces, k, axis, won + max(above, below))
            k -= 1
    return best


@inner
def _enter(spaces: Subspaces, k: int, won: int) -> None:
    spaces.counters[k, ROWS] = spaces.counters[k, WEIGHT] = spaces.counters[k, PLACE] = 0
    spaces.counters[k, WON], spaces.chosen[k, 0] = won, -1


@inner
def _keep(spaces: Subspaces, k: int, weight: int) -> None:
    spaces.weights[k, spaces.counters[k, ROWS]] = weight
    spaces.counters[k, ROWS] += 1
    spaces.counters[k, WEIGHT] += weight


@inner
def _descend(spaces: Subspaces, k: int, axis: int, won: int) -> None:
    """Enter the hyperplane. On it, the coordinate on this axis follows from the others."""
    _enter(spaces, k - 1, won)
    for i in range(spaces.counters[k, ROWS]):
        if spaces.values[k, i] == 0:
            row = spaces.counters[k - 1, ROWS]
            for j in range(k - 1):
                spaces.columns[k - 1, j, row] = spaces.columns[k, j + (j >= axis), i]
            _keep(spaces, k - 1, spaces.weights[k, i])


@inner
def _next_hyperplane(spaces: Subspaces, k: int) -> bool:
    """Choose the next k - 1 rays, if any are left. A line has one hyperplane: the origin."""
    place, last = spaces.counters[k, PLACE], k - 2
    if k == 1:
        spaces.counters[k, PLACE] += 1
        return place == 0
    while place >= 0:
        spaces.chosen[k, place] += 1
        if spaces.chosen[k, place] >= spaces.counters[k, ROWS] - last + place:
            place -= 1
            continue
        _extend_minors(spaces, k, place)
        if place == last:
            spaces.counters[k, PLACE] = place
            return True
        place += 1
        spaces.chosen[k, place] = spaces.chosen[k, place - 1]
    return False


@inner
def _extend_minors(spaces: Subspaces, k: int, place: int) -> None:
    for position in range(spaces.starts[place + 1], spaces.starts[place + 2]):
        subset, minor, sign = spaces.subsets[position], 0.0, 1.0
        if subset >> k:  # This set, and each later one of its size, has a column too many.
            break
        for j in range(k):
            if subset >> j & 1:
                entry = spaces.columns[k, j, spaces.chosen[k, place]]
                minor += sign * entry * spaces.minors[k, subset ^ 1 << j]
                sign = -sign
        spaces.minors[k, subset] = minor


@inner
def _sides(spaces: Subspaces, k: int) -> tuple[int, int, int]:
    """The weights on either side, and an axis that crosses the hyperplane; -1 if it is none."""
    m, axis = spaces.counters[k, ROWS], -1
    for i in range(m):
        spaces.values[k, i] = 0.0
    for j in range(k):
        cofactor = spaces.minors[k, ((1 << k) - 1) ^ 1 << j] * (1 - 2 * (j & 1))
        axis = j if cofactor else axis
        for i in range(m):
            spaces.values[k, i] += cofactor * spaces.columns[k, j, i]
    above = below = 0
    for i in range(m):
        weight = spaces.weights[k, i]
        above += weight if spaces.values[k, i] > 0 else 0
        below += weight if spaces.values[k, i] < 0 else 0
    return above, below, axis


@inner
def _chosen_weight(spaces: Subspaces, k: int) -> int:
    total = 0
    for place in range(k - 1):
        total += spaces.weights[k, spaces.chosen[k, place]]
    return total

"""Depth for queries outside the data's hull and for small data.

The best open hemisphere can be turned until d - 1 independent rows lie on its boundary. So it is
enough to try the hyperplane through every d - 1 rows, and count those rows as right. The side of
any other row is the sign of a determinant, which is trusted only beyond its error bound.

The hyperplanes through d - 2 rows form a *pencil*, and differ only by an angle. Sorting the rows
into buckets by that angle bounds all of them in one pass, so that few are tried.
"""

from functools import lru_cache
from math import comb, factorial, frexp, ldexp
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maxagree.depth.shortcuts import (
    DOUBTFUL,
    LARGEST,
    LONGEST_NANOSECONDS,
    SEARCH_NANOSECONDS,
    SMALLEST,
    column_sets,
    enumeration_cost,
)
from maxagree.numerics.kernels import inner, kernel
from maxagree.numerics.wolfe import Corral, nearest_point

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

EPSILON = 2.0**-53

PADDING = 16
"""Loops over a multiple of this many rows have no slow remainder. The extra rows weigh nothing."""


class Rays(NamedTuple):
    """The differences x - q that are not zero, scaled to a largest entry of 1, with workspace."""

    rows: Floats
    columns: Floats  # These are the rows transposed, for vector instructions.
    weights: Integers
    values: Floats  # These are two lines of determinants, with an entry for each row.
    buckets: Integers  # This is each row's bucket in the pencil, or -1 if it is near the axis.
    sums: Integers  # These are weights by bucket: two lines for the sides, and one of bounds.
    chosen: Integers  # The hyperplane goes through these rows.
    minors: Floats  # A bit mask of k columns indexes their minor in the first k chosen rows.
    subsets: Integers  # These are the bit masks in order of size.
    starts: Integers  # The masks of size k begin at subsets[starts[k]].


@lru_cache(maxsize=64)
def tries_hyperplanes(m: int, d: int) -> bool:
    """Whether that is likely to be quicker than a search, and is never very slow."""
    is_brief = enumeration_cost(m, d) < LONGEST_NANOSECONDS
    return is_brief and comb(m, d - 2) * (m * (d + 4) + 8 * d * d) < 2 * SEARCH_NANOSECONDS


def by_vertices(points: Floats, weights: Integers, queries: Floats) -> Integers:
    """The depths. Equal floats must stand for equal numbers, and each be rounded at most once."""
    m, d = points.shape
    is_small, depths = tries_hyperplanes(m, d), np.empty(len(queries), np.int64)
    terms = float(factorial(d)) if is_small else 0.0
    _depths(
        _as_input(points),
        weights,
        _as_input(queries),
        terms,
        *column_sets(d if is_small else 0),
        depths,
    )
    return depths


def _as_input(table: Floats) -> Floats:
    """numba would compile the kernel again for an array that cannot be written to."""
    return table if table.flags.carray else table.copy()


@kernel
def _depths(
    points: Floats,
    weights: Integers,
    queries: Floats,
    terms: float,
    subsets: Integers,
    starts: Integers,
    depths: Integers,
) -> None:
    """`terms` is d!, the number of products in a determinant, or 0 to try no hyperplanes.

    All the preparation is done here, where it takes a single query a few microseconds.
    """
    (m, d), total = points.shape, 0
    for weight in weights:
        total += weight
    whole, real = np.empty((6, m + d + PADDING), np.int64), np.empty((4, len(subsets) + d + 2))
    for i in range(m):
        whole[0, i] = i
    real[0, 0] = 1.0
    rays = Rays(
        np.empty((m, d)),
        np.empty((d, m + PADDING)),
        whole[1],
        np.empty((2, m + PADDING)),
        whole[2],
        np.empty((3, 2 * m + 3), np.int64),
        whole[3, : d - 1],
        real[0],
        subsets,
        starts,
    )
    most = min(m, d) + 2
    basis, triangle = np.empty((most, d)), np.empty((most, most))
    corral = Corral(whole[4], whole[5], real[1], real[2, :d], basis, triangle, real[3])
    scales = np.empty((1, d))[0]
    largest = _find_scales(points, scales)
    for k in range(len(queries)):
        size, right = largest, -1
        for j in range(d):
            is_moderate = _is_moderate(queries[k, j])
            size = max(size, abs(queries[k, j]) * scales[j] if is_moderate else np.inf)
        if size < np.inf:
            m, ray_weight, shortest = _fill_rays(queries[k], points, scales, weights, rays)
            # A point, a query and their difference are each rounded once. This bounds the error in
            # one entry of a ray, with its share of all later rounding.
            error = (4 * size / shortest + 2 * d) * EPSILON
            if m == 0 or _in_one_hemisphere(rays, whole[0, :m], error, corral):
                right = ray_weight
            elif terms and m >= d:
                right = _best_hyperplane(rays, m, ray_weight, 2 * terms * d * error)
        depths[k] = DOUBTFUL if right < 0 else total - right


@inner
def _is_moderate(x: float) -> bool:
    return x == 0 or SMALLEST < abs(x) < LARGEST


@inner
def _find_scales(points: Floats, scales: Floats) -> float:
    """Powers of two that make the columns about 1 wide, which round nothing.

    Returns the largest scaled entry, at least 1, or infinity if some entry is not moderate.
    """
    largest = 1.0
    for j in range(len(scales)):
        low = high = points[0, j]
        for i in range(len(points)):
            if not _is_moderate(points[i, j]):
                return np.inf
            low, high = min(low, points[i, j]), max(high, points[i, j])
        scales[j] = ldexp(1.0, -frexp(high - low)[1])
        largest = max(largest, max(high, -low) * scales[j])
    return largest


@inner
def _fill_rays(
    query: Floats, points: Floats, scales: Floats, weights: Integers, rays: Rays
) -> tuple[int, int, float]:
    """Fill in the rays. Returns their number, their weight and the length of the shortest."""
    m, ray_weight, shortest = 0, 0, np.inf
    for i in range(len(points)):
        length = 0.0
        for j in range(len(query)):
            length = max(length, abs(points[i, j] - query[j]) * scales[j])
        if length > 0:
            for j in range(len(query)):
                entry = (points[i, j] - query[j]) * scales[j] / length
                rays.rows[m, j] = rays.columns[j, m] = entry
            rays.weights[m] = weights[i]
            m, ray_weight, shortest = m + 1, ray_weight + weights[i], min(shortest, length)
    for i in range(m, m + PADDING):
        rays.weights[i] = 0
        for j in range(len(query)):
            rays.columns[j, i] = 0.0
    return m, ray_weight, shortest


@kernel(_nrt=False)
def _in_one_hemisphere(rays: Rays, rows: Integers, error: float, corral: Corral) -> bool:
    """Whether the rays' sum, or the nearest point of their hull, is positive on all of them."""
    m = len(rows)
    for j in range(len(corral.point)):
        total = 0.0
        for i in range(m):
            total += rays.columns[j, i]
        corral.point[j] = total
    if _holds_all(rays, m, error, corral.point):
        return True
    corral.size[0] = 0
    nearest_point(rays.rows, rows, corral)
    return _holds_all(rays, m, error, corral.point)


@inner
def _holds_all(rays: Rays, m: int, error: float, w: Floats) -> bool:
    for i in range(m):
        least = 0.0
        for j in range(len(w)):
            least += rays.rows[i, j] * w[j] - 2 * error * abs(w[j])
        if not least > 1e-200:  # Smaller numbers may have underflowed.
            return False
    return True


@inner
def _best_hyperplane(rays: Rays, m: int, ray_weight: int, error: float) -> int:
    """The greatest weight in an open hemisphere, or -1 if rows in doubt could beat it."""
    chosen, last = rays.chosen, len(rays.chosen) - 1
    reached = possible = 0
    level, chosen[0] = 0, -1
    while level >= 0:
        if level == last and chosen[level] == (chosen[level - 1] if level else -1):
            _bound_pencil(rays, m, ray_weight, error)
        chosen[level] += 1
        if chosen[level] >= m - last + level:
            level -= 1
            continue
        # A count below one that is in doubt would not settle that doubt.
        if level == last and rays.sums[2, rays.buckets[chosen[level]]] < max(reached + 1, possible):
            continue
        _extend_minors(rays, level)
        if level < last:
            level += 1
            chosen[level] = chosen[level - 1]
            continue
        above, below = _sides(rays, m, error)
        count, doubtful = ray_weight - min(above, below), ray_weight - above - below
        if above + below == 0:
            return -1
        for i in chosen:
            doubtful -= rays.weights[i]
        possible = max(possible, count)
        reached = max(reached, 0 if doubtful else count)
    return reached if reached == possible else -1


@inner
def _bound_pencil(rays: Rays, m: int, ray_weight: int, error: float) -> None:
    """For each bucket, bound the count of the hyperplanes through its rows and the d - 2 chosen.

    The determinants with two axes in place of the last chosen row are coordinates u and v, in which
    each such hyperplane is a line. It certainly splits the rows two or more buckets from its own.
    """
    d, buckets, sums, u, v = len(rays.columns), 2 * m, rays.sums, rays.values[0], rays.values[1]
    first, second, largest = 0, 1, 0.0
    for p in range(d):
        for q in range(p):
            if abs(_pencil_minor(rays, p, q)) > largest:
                first, second, largest = p, q, abs(_pencil_minor(rays, p, q))
    for i in range(m):
        u[i] = v[i] = 0.0
    for j in range(d):
        for_u, for_v = _pencil_minor(rays, first, j), _pencil_minor(rays, second, j)
        for i in range(m):
            u[i] += for_u * rays.columns[j, i]
            v[i] += for_v * rays.columns[j, i]
    for k in range(buckets + 1):
        sums[0, k] = sums[1, k] = 0
    lead = sided = 0
    for i in range(m):
        length, side, bucket = abs(u[i]) + abs(v[i]), int(v[i] < 0), -1
        if length > 16 * buckets * error:  # Its angle is then right to a quarter of a bucket.
            bucket = min(int((1 + (2 * side - 1) * u[i] / length) * m), buckets - 1)
            sums[side, bucket] += rays.weights[i]
            lead += (1 - 2 * side) * rays.weights[i]
            sided += rays.weights[i]
        rays.buckets[i] = bucket
    # The lead is the weight ahead of the line less that behind it. After a half turn, the first
    # bucket follows the last, with its sides exchanged.
    sums[0, buckets], sums[1, buckets] = sums[1, 0], sums[0, 0]
    ahead, behind = sums[1, buckets - 1], sums[0, buckets - 1]
    for k in range(buckets):
        here, after = sums[0, k] - sums[1, k], sums[0, k + 1] - sums[1, k + 1]
        near = ahead + behind + sums[0, k] + sums[1, k] + sums[0, k + 1] + sums[1, k + 1]
        certain = lead - here - after + ahead - behind
        sums[2, k] = ray_weight - (sided - near - abs(certain)) // 2
        lead, ahead, behind = lead - 2 * here, sums[0, k], sums[1, k]
    sums[2, -1] = ray_weight


@inner
def _pencil_minor(rays: Rays, p: int, q: int) -> float:
    """The determinant of axes p and q with the d - 2 chosen rows, up to one sign for all."""
    if p == q:
        return 0.0
    minor = rays.minors[(len(rays.subsets) - 1) ^ 1 << p ^ 1 << q]
    return -minor if (p + q + (p > q)) & 1 else minor


@inner
def _extend_minors(rays: Rays, level: int) -> None:
    """Take in the row chosen at this level, by Laplace's expansion along it."""
    for k in range(rays.starts[level + 1], rays.starts[level + 2]):
        subset, minor, sign = rays.subsets[k], 0.0, 1.0
        for j in range(len(rays.columns)):
            if subset >> j & 1:
                minor += sign * rays.rows[rays.chosen[level], j] * rays.minors[subset ^ 1 << j]
                sign = -sign
        rays.minors[subset] = minor


@inner
def _sides(rays: Rays, m: int, error: float) -> tuple[int, int]:
    """The weights that are certainly on either side of the hyperplane through the chosen rows."""
    columns, values, weights = rays.columns, rays.values[0], rays.weights
    everything, m = len(rays.subsets) - 1, (m + PADDING - 1) & -PADDING
    for i in range(m):
        values[i] = 0.0
    for j in range(len(columns)):
        cofactor = rays.minors[everything ^ 1 << j] * (1 - 2 * (j & 1))
        for i in range(m):
            values[i] += cofactor * columns[j, i]
    above = below = 0
    for i in range(m):
        weight = weights[i]
        above += weight if values[i] > error else 0
        below += weight if values[i] < -error else 0
    return above, below

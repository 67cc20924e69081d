"""What `lattice` does, for three dimensions only and three times as fast.

The region of best directions has a corner at which two rows a and b, both right, are zero. No other
row's plane cuts the region, so a row that is zero at the corner is right exactly if it lies between
a and b.
"""

import numpy as np
from numpy.typing import NDArray

from maxagree.depth.shortcuts import DOUBTFUL
from maxagree.numerics.kernels import inner, kernel

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Vector = tuple[float, float, float]


def by_corners(points: Floats, weights: Integers, queries: Floats) -> Integers:
    """The depths; doubtful only if the query and all the data lie in one plane."""
    columns = np.ascontiguousarray(points.T)
    right = np.array([_best_corner(columns - query[:, None], weights) for query in queries])
    return np.where(right > 0, weights.sum() - right, DOUBTFUL)


@kernel(_nrt=False)
def _best_corner(rays: Floats, weights: Integers) -> int:
    total = best = 0
    for weight in weights:
        total += weight
    for a in range(len(weights)):
        for b in range(a):
            x, y, z = normal = _cross(rays, a, b)
            above = below = 0
            for i in range(len(weights)):
                value, weight = x * rays[0, i] + y * rays[1, i] + z * rays[2, i], weights[i]
                above += weight if value > 0 else 0
                below += weight if value < 0 else 0
            if above + below > 0 and total - min(above, below) > best:
                best = max(best, max(above, below) + _between(rays, weights, a, b, normal))
    return best


@inner
def _between(rays: Floats, weights: Integers, a: int, b: int, normal: Vector) -> int:
    """The weight of the nonzero rays that are nonnegative combinations of rays a and b."""
    x, y, z = normal
    axis = 0 if x else 1 if y else 2  # Cross products in the plane are multiples of the normal.
    total = 0
    for i in range(len(weights)):
        if x * rays[0, i] + y * rays[1, i] + z * rays[2, i] == 0:
            of_a = _cross(rays, i, b)[axis] * normal[axis]
            of_b = _cross(rays, a, i)[axis] * normal[axis]
            if min(of_a, of_b) >= 0 and of_a + of_b > 0:
                total += weights[i]
    return total


@inner
def _cross(rays: Floats, a: int, b: int) -> Vector:
    return (
        rays[1, a] * rays[2, b] - rays[2, a] * rays[1, b],
        rays[2, a] * rays[0, b] - rays[0, a] * rays[2, b],
        rays[0, a] * rays[1, b] - rays[1, a] * rays[0, b],
    )

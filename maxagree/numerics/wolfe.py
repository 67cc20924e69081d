"""Wolfe's method for nearest points and smallest enclosing balls, in floating point.

The method keeps a *corral*: affinely independent rows whose best affine combination is convex. A
major cycle adds the most violated row, and minor cycles drop rows until the set is a corral again.

The answers are guesses. `exact.convex` runs the same method exactly, and can start from them.
The kernels take C-contiguous float64 points and int64 row numbers, from Python or other kernels.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maxagree.numerics.kernels import inner, kernel

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

NO_ROW = -1

DEPENDENT = 1e-11
"""An edge is dependent if less than this share of its length is outside the span of the others."""

LEAST_VIOLATION = 1e-13
"""A row enters only if it is violated by this share of the objective; less could be rounding."""


class Corral(NamedTuple):
    """The working set of k rows. Edge i leads from the first of them to the one at place i."""

    size: Indices  # Its one entry is k. Set it to 0 to start afresh.
    support: Indices  # The first k entries are the row numbers.
    weights: Floats  # The first k entries are the convex weights.
    point: Floats  # This is their combination: the nearest point, or the centre of the ball.
    basis: Floats  # Rows 1 to k-1 are an orthonormal basis of the span of the edges.
    triangle: Floats  # Row i is edge i in that basis.
    step: Floats  # This is workspace for a change of weights.


def new_corral(dimension: int, rows: int | None = None) -> Corral:
    """An empty corral. One corral serves any number of runs, so that they allocate nothing.

    Given the number of `rows`, it takes less memory on a wide table.
    """
    most = min(dimension, rows or dimension) + 2
    return Corral(
        np.zeros(1, np.int64),
        np.zeros(most, np.int64),
        np.zeros(most),
        np.zeros(dimension),
        np.zeros((most, dimension)),
        np.zeros((most, most)),
        np.zeros(most),
    )


@kernel(_nrt=False)
def nearest_point(points: Floats, rows: Indices, corral: Corral) -> float:
    """The squared distance from the origin to the hull of ``points[rows]``.

    The answer is left in the corral. One that is not empty is a warm start, and its members count
    as rows.
    """
    return extremum(points, rows, corral, False)


@kernel(_nrt=False)
def extremum(points: Floats, rows: Indices, corral: Corral, ball: bool) -> float:
    """`nearest_point`, or if ``ball`` the squared radius of the smallest enclosing ball."""
    if corral.size[0] == 0:
        admit(points, rows[0], corral, ball)
    value = corral_value(points, corral, ball)
    while True:
        worst, entering = LEAST_VIOLATION * value, NO_ROW
        for i in rows:
            excess = violation(points, i, corral.point, ball) + (-value if ball else value)
            if excess > worst:
                worst, entering = excess, i
        if entering < 0:
            return value
        admit(points, entering, corral, ball)
        before, value = value, corral_value(points, corral, ball)
        if not (value > before if ball else value < before):  # Rounding has ended the progress.
            return value


@kernel(_nrt=False, forceinline=True, fastmath={"reassoc", "contract"})
def violation(points: Floats, i: int, z: Floats, ball: bool) -> float:
    """How far row i is from being right: |row - z|^2 for a ball, and otherwise -row.z."""
    total = 0.0
    if ball:
        for c in range(len(z)):
            total += (points[i, c] - z[c]) * (points[i, c] - z[c])
    else:
        for c in range(len(z)):
            total -= points[i, c] * z[c]
    return total


@kernel(_nrt=False)
def corral_value(points: Floats, corral: Corral, ball: bool) -> float:
    """The corral's squared radius if ``ball``, else its squared distance from the origin."""
    if ball:
        return violation(points, corral.support[0], corral.point, ball)
    total = 0.0
    for x in corral.point:
        total += x * x
    return total


@kernel(_nrt=False)
def admit(points: Floats, i: int, corral: Corral, ball: bool) -> None:
    """One major cycle: add the violated row i, and drop the rows whose weights fall to zero."""
    size = corral.size[0]
    corral.support[size] = i
    corral.weights[size] = 0.0 if size else 1.0
    corral.size[0] = size + 1
    factored = max(size, 1)
    while True:
        while factored < corral.size[0] and _factor_edge(points, corral, factored):
            factored += 1
        longest = _find_step(points, corral, factored, ball)
        leaving = _take_step(corral, longest)
        if leaving < 0:
            break
        factored = _remove_edge(corral, leaving, factored)
    for c in range(len(corral.point)):
        corral.point[c] = 0.0
    for k in range(corral.size[0]):
        _add(corral.point, corral.weights[k], points[corral.support[k]])


@inner
def _factor_edge(points: Floats, corral: Corral, k: int) -> bool:
    """Extend the basis by edge k (Gram-Schmidt, done twice); False if the edge adds nothing."""
    basis, triangle, dimension = corral.basis, corral.triangle, points.shape[1]
    length = 0.0
    for c in range(dimension):
        basis[k, c] = points[corral.support[k], c] - points[corral.support[0], c]
        length += basis[k, c] * basis[k, c]
    triangle[k, 0] = length  # Column 0 is otherwise unused.
    for sweep in range(2):
        for j in range(1, k):
            projection = _dot(basis[j], basis[k])
            _add(basis[k], -projection, basis[j])
            triangle[k, j] = projection + (triangle[k, j] if sweep else 0.0)
    rest = _dot(basis[k], basis[k])
    if k > dimension or not rest > DEPENDENT * DEPENDENT * length:
        return False
    triangle[k, k] = np.sqrt(rest)
    for c in range(dimension):
        basis[k, c] /= triangle[k, k]
    return True


@inner
def _find_step(points: Floats, corral: Corral, factored: int, ball: bool) -> float:
    """Point ``corral.step`` at the best affine weights; return the longest useful step."""
    size, step, triangle = corral.size[0], corral.step, corral.triangle
    dependent = factored < size
    for k in range(1, size):  # Find the target point in the orthonormal basis.
        if k >= factored:
            step[k] = 1.0 if k == factored else 0.0
        elif dependent:  # The point stays, and weight moves onto the dependent row.
            step[k] = -triangle[factored, k]
        elif ball:
            step[k] = triangle[k, 0] / 2
            for j in range(1, k):
                step[k] -= triangle[k, j] * step[j]
            step[k] /= triangle[k, k]
        else:
            step[k] = -_dot(corral.basis[k], points[corral.support[0]])
    for k in range(factored - 1, 0, -1):  # Back substitution turns it into weights on the edges.
        step[k] /= triangle[k, k]
        _add(step[1:k], -step[k], triangle[k, 1:k])
    step[0] = 0.0
    for k in range(1, size):
        if not dependent:
            step[k] -= corral.weights[k]
        step[0] -= step[k]
    return np.inf if dependent else 1.0


@inner
def _take_step(corral: Corral, longest: float) -> int:
    """Follow the step. If a weight reaches zero, drop its row and return the place that it had.

    The result is -1 if no row was dropped, which ends the minor cycles.
    """
    size, step, weights = corral.size[0], corral.step, corral.weights
    # An unbounded step means that the last row is dependent. It leaves if no other row does.
    leaving = size - 1 if longest > 1 else -1
    for k in range(size):
        if step[k] < 0 and weights[k] <= -step[k] * longest:
            longest, leaving = weights[k] / -step[k], k
    for k in range(size):
        weights[k] = max(weights[k] + longest * step[k], 0.0)
    if leaving < 0:
        return -1
    for k in range(leaving, size - 1):
        corral.support[k], weights[k] = corral.support[k + 1], weights[k + 1]
    corral.size[0] = size - 1
    return leaving


@inner
def _remove_edge(corral: Corral, place: int, factored: int) -> int:
    """Close the gap in the factors by Givens rotations. Returns the first edge not factored."""
    if not 0 < place < factored:
        return factored if place else 1  # Every edge starts at place 0.
    basis, triangle = corral.basis, corral.triangle
    for k in range(place, factored - 1):
        for j in range(k + 2):
            triangle[k, j] = triangle[k + 1, j]
    for k in range(place, factored - 1):
        length = np.hypot(triangle[k, k], triangle[k, k + 1])
        cos, sin = triangle[k, k] / length, triangle[k, k + 1] / length
        for j in range(k, factored - 1):
            a, b = triangle[j, k], triangle[j, k + 1]
            triangle[j, k], triangle[j, k + 1] = cos * a + sin * b, cos * b - sin * a
        for c in range(basis.shape[1]):
            a, b = basis[k, c], basis[k + 1, c]
            basis[k, c], basis[k + 1, c] = cos * a + sin * b, cos * b - sin * a
    return factored - 1


@kernel(_nrt=False, forceinline=True, fastmath={"reassoc", "contract"})
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for c in range(len(a)):
        total += a[c] * b[c]
    return total


@inner
def _add(target: Floats, factor: float, source: Floats) -> None:
    for c in range(len(target)):
        target[c] += factor * source[c]

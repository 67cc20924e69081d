"""The moved points that a result of version 1 or 2 speaks of, if it has a tie tolerance.

Such a file holds only the tolerance, and its certificate only a fingerprint of the moved points.
So these steps are part of the stored format, and must give the same numbers to the last bit.
"""

import math
from fractions import Fraction

import numpy as np

from maxagree.exact.matrix import Matrix, dot
from maxagree.exact.numbers import over_one_denominator
from maxagree.numerics.independence import independent_rows
from maxagree.solvers.processing.region import simplest
from maxagree.solvers.processing.snapping import lattice_basis


def moved_points(points: Matrix, tolerance: float, affine: bool, keep_axes: bool) -> Matrix:
    X = points.floats()
    if np.abs(X).max() > 1e307:  # No stored result was found on such points.
        return points
    lowest, highest = X.argmin(axis=0), (X if affine else np.abs(X)).argmax(axis=0)
    origin = [points[i][j] * affine for j, i in enumerate(lowest)]
    ranges = [abs(points[i][j] - origin[j]) or Fraction(1) for j, i in enumerate(highest)]
    scales = np.array(ranges, dtype=float)
    unit = (X - np.array(origin, dtype=float)) / scales
    slacks = np.minimum(tolerance + 16 * np.finfo(float).eps * np.abs(X).max(axis=0) / scales, 1)
    finest = 2 ** min(max(math.ceil(math.log2(1000 / slacks.min())), 20), 52)

    def in_own_units(integers: np.ndarray, shift: np.ndarray, basis: np.ndarray) -> Matrix:
        columns = []
        for start, size, *steps in zip(origin, ranges, shift, *basis, strict=True):
            first, *others = (size * Fraction(step) for step in steps)
            (offset, *factors), below = over_one_denominator((start + first, *others))
            above = dot(integers, factors).astype(object) + offset
            columns.append((above, np.full(len(above), below, dtype=object)))
        return Matrix.of_ratios(columns)

    steps = [_grid(column, slack / 4, finest) for column, slack in zip(unit.T, slacks, strict=True)]
    if max(steps) == finest and not keep_axes and (rotated := _rotated(unit, slacks / 4, affine)):
        moved = in_own_units(*rotated)
        if (np.abs(moved.floats() - X) <= slacks * scales).all():
            return moved
    basis = np.diag([Fraction(1, each) for each in steps])
    return in_own_units(np.rint(unit * steps).astype(np.int64), np.zeros(len(steps)), basis)


def _rotated(points: np.ndarray, slacks: np.ndarray, affine: bool) -> tuple[np.ndarray, ...]:
    """The integers, origin and basis of a lattice in general position; empty if there is none."""
    origin = points[0] * affine
    spanning = independent_rows(points - origin, 1e-6)
    edges = points[spanning] - origin
    inverse = np.linalg.pinv(edges)
    coordinates = (points - origin) @ inverse
    steps = np.array([_grid(column, slacks.min(), 2**30) for column in coordinates.T])
    integers = np.rint(coordinates * steps)
    moved = np.abs(origin + (integers / steps) @ edges - points)
    if not spanning or steps.max() == 2**30 or (moved > slacks).any():
        return ()
    integers = integers.astype(np.int64)
    _, change, _ = lattice_basis(integers, spanning)
    return integers @ change, origin, np.linalg.pinv((inverse * steps) @ change.astype(float))


def _grid(values: np.ndarray, slack: float, finest: int) -> int:
    values, best, level = np.unique(values), finest, 1e-15
    while True:
        steps, noise = 1, min(level, slack)
        while steps < best and steps * noise < 0.01:
            scaled = values * steps
            missed = scaled[np.abs(scaled - np.rint(scaled)) > steps * noise]
            if not len(missed):
                best = steps
                break
            value, error = Fraction(missed[0]), Fraction(steps * noise)
            steps *= max(simplest(value - error, value + error).denominator, 2)
        if level >= slack:
            return best
        level *= 16

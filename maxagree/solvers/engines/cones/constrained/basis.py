"""Exact axes for one subset of the columns.

Implied equalities, dependent columns and equal rows all depend on the subset, so presolve comes
after its choice. The axes are such that independent inequalities become the signs of coordinates.
The search then starts from fewer orthants, and no cone crosses those constraints.
"""

from __future__ import annotations

import math
from fractions import Fraction
from itertools import chain
from typing import NamedTuple

import numpy as np
from flint import fmpq_mat

from maxagree.exact.duplicates import primitive_rows
from maxagree.exact.linear_hull import (
    flint_matrix,
    integer_array,
    linear_hull,
    matrix_product,
    null_space,
)
from maxagree.exact.matrix import narrow
from maxagree.proofs.stream import line
from maxagree.solvers.engines.cones.cone import Vector
from maxagree.solvers.engines.cones.constrained.instance import Instance
from maxagree.solvers.engines.cones.hemisphere import off_every_hyperplane
from maxagree.solvers.processing.presolve import (
    MOST_REDUCED_COLUMNS,
    balancing,
    product,
    reduce_columns,
)
from maxagree.stopping import Poll, never

# An axis is centred well enough once its values' sum of squares is within this factor of the least.
_CENTRING_TOLERANCE = 2
# Centring on more axes can take seconds, and no proof is in reach there.
_MOST_CENTRED = 20


class Basis(NamedTuple):
    """Axes that live on some columns. Jobs and solutions carry it, so any process can use them."""

    columns: Vector
    axes: tuple[Vector, ...]
    fixed: int
    """The number of axes, from the last, along which the inequalities allow only one sign."""

    def flat(self) -> Vector:
        sizes = (len(self.columns), len(self.axes), self.fixed)
        return (*sizes, *self.columns, *chain.from_iterable(self.axes))

    @staticmethod
    def split(flat: Vector) -> tuple[Basis, Vector]:
        """The basis with which a flat tuple begins, and the rest of the tuple."""
        width, rank, fixed = flat[:3]
        columns, *axes = (flat[3 + i * width : 3 + (i + 1) * width] for i in range(rank + 1))
        return Basis(columns, tuple(axes), fixed), flat[3 + (rank + 1) * width :]

    @property
    def free(self) -> int:
        """The number of axes, the first ones, along which a coordinate may have either sign."""
        return len(self.axes) - self.fixed

    def coordinates(self, rows: np.ndarray) -> np.ndarray:
        """The values of rows of the instance at the axes."""
        return narrow(product(rows[:, list(self.columns)], self._matrix()))

    def lift(self, instance: Instance, point: Vector) -> list[int]:
        """The weights of all columns at a point, moved off the hyperplanes of cancelled rows."""
        w = np.zeros(instance.rows.shape[1], dtype=object)
        if self.columns and self.axes:
            rows = self.coordinates(np.vstack([instance.rows, instance.inequalities]))
            point = tuple(off_every_hyperplane(rows, point))
            w[list(self.columns)] = np.array(point, dtype=object) @ self._matrix()
        return w.tolist()

    def _matrix(self) -> np.ndarray:
        return np.array(self.axes, dtype=object).reshape(len(self.axes), len(self.columns))


def choose_basis(instance: Instance, columns: Vector, poll: Poll = never) -> tuple[Basis, bytes]:
    """A basis for these columns, and the certificate lines that show that it loses nothing."""
    rows, inequalities = instance.rows[:, list(columns)], instance.inequalities[:, list(columns)]
    touched = np.flatnonzero((inequalities != 0).any(axis=1))
    inequalities = inequalities[touched]
    hull = linear_hull(inequalities, poll)
    free, fixed = _aligned(hull.basis, inequalities)
    if 0 < len(free) <= MOST_REDUCED_COLUMNS:
        reduced, change = reduce_columns(narrow(product(rows, free)), poll)
        free = matrix_product(change[: reduced.shape[1]], free)
        if 0 < len(free) <= _MOST_CENTRED and len(fixed):
            fixed = _centred(rows, free, fixed)
    axes = _rescaled(rows, np.vstack([free, fixed])) if len(fixed) else free
    proof = [
        line("equal", chain.from_iterable(zip(touched[list(support)], weights, strict=True)))
        for support, weights in hull.equalities
    ]
    proof += [line("rank", (len(axes), len(fixed))), *(line("axis", axis) for axis in axes)]
    proof.append(line("interior", linear_hull(matrix_product(inequalities, axes.T), poll).interior))
    return Basis(columns, tuple(map(tuple, axes.tolist())), len(fixed)), b"".join(proof)


def _aligned(hull: np.ndarray, inequalities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A basis of the hull in two parts: axes that no inequality sees, and one for each of some.

    Those inequalities are independent, and each is positive on its own axis and zero on the rest.
    """
    rows = matrix_product(inequalities, hull.T)
    rows = rows[_pivots(rows.T)]
    if not len(rows):
        return hull, hull[:0]
    pivots = _pivots(rows)
    fixed = matrix_product(_inverse(rows[:, pivots])[0].T, hull[pivots])
    return matrix_product(null_space(rows), hull), primitive_rows(fixed)


def _pivots(matrix: np.ndarray) -> list[int]:
    """The first columns that span all the columns."""
    echelon, _, rank = flint_matrix(matrix).rref()
    return [int((row != 0).argmax()) for row in integer_array(echelon)[:rank]]


def _inverse(matrix: np.ndarray) -> tuple[np.ndarray, int]:
    """The inverse as integers over one positive denominator."""
    numerators, denominator = fmpq_mat(flint_matrix(matrix)).inv().numer_denom()
    return integer_array(numerators), int(denominator)


def _centred(rows: np.ndarray, free: np.ndarray, fixed: np.ndarray) -> np.ndarray:
    """Take off each fixed axis what the free ones explain of it, by rounded least squares.

    For a sign this subtracts the feature's mean, in as few binary digits as will do.
    """
    values = flint_matrix(product(rows, np.vstack([free, fixed])))
    gram, r = integer_array(values.transpose() * values), len(free)
    inverse, denominator = _inverse(gram[:r, :r])
    fits = matrix_product(gram[r:, :r], inverse) * Fraction(1, denominator)
    centred = []
    for j, fit in enumerate(fits, r):
        least = gram[j, j] - fit @ gram[:r, j]
        factor = 1 if least else denominator
        while True:
            shares = np.array([round(factor * x) for x in fit], dtype=object)
            miss = shares - factor * fit
            if miss @ gram[:r, :r] @ miss <= (_CENTRING_TOLERANCE - 1) * factor**2 * least:
                break
            factor *= 2
        centred.append(factor * fixed[j - r] - shares @ free)
    return np.array(centred, dtype=object)


def _rescaled(rows: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """Lengths at which the values on all axes have one common factor, and none is dwarfed."""
    values = product(rows, axes)
    divisors = [abs(int(divisor)) or 1 for divisor in np.gcd.reduce(values, axis=0)]
    common = math.lcm(*divisors)
    factors = np.array([common // divisor for divisor in divisors], dtype=object)
    factors *= balancing(values // np.array(divisors, dtype=values.dtype))
    return axes * factors[:, None]

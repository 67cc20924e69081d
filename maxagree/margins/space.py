"""The distinct points that both searches work on: exactly, and in floats with a known error.

Every halfspace problem becomes a hemisphere problem over unit vectors, and so does a ball over
rays. Any other ball is scaled to radius 1.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from statistics import median_low
from typing import NamedTuple

import numpy as np
from flint import fmpz_mat

from maxagree.exact.duplicates import chunks, merge_rays
from maxagree.exact.matrix import Matrix
from maxagree.exact.numbers import over_one_denominator
from maxagree.numerics.kernels import inner
from maxagree.problems import DOB, Ball, DHem, Halfspace
from maxagree.problems.constraint_arrays import ConstraintArrays
from maxagree.solvers.processing.rows import Rows
from maxagree.stopping import Poll, never

DONE, PAUSED, DOUBT = 0, 1, 2
"""A kernel returns one of these. DOUBT asks the caller to take one step in exact arithmetic."""

WORK_PER_CALL = 10_000_000
"""A kernel returns after about this many multiplications, so that the clock can be read."""

MOST_ERROR = 1e-3
"""Floats that are less accurate than this decide nothing."""

_MOST_ENTRIES, _MOST_RANK = 50_000, 64  # An exact rank cannot be interrupted, so it must be quick.
_FAR = 10**100  # Coordinates are clipped here. That brings no two points further apart.


class FloatPoints(NamedTuple):
    """The points as the kernels see them."""

    points: np.ndarray
    weights: np.ndarray
    ball: bool
    rounding: float
    """This is 8(d + 16) units in the last place. It bounds the error of any sum over d coordinates
    or d + 2 points whose terms add up to at most 1, including the error of the points."""


@inner
def tolerance(floats: FloatPoints, z: np.ndarray) -> float:
    """The error of such a sum near z. Points far from the origin have fewer digits to spare."""
    return 8 * floats.rounding * (1 + length(z)) if floats.ball else floats.rounding


@inner
def length(z: np.ndarray) -> float:
    total = 0.0
    for entry in z:
        total += entry * entry
    return np.sqrt(total)


class Space:
    """A DHem, or a DOB of points, with equal points merged and zero rays left out.

    `poll` is called now and then, and may raise to abandon the work.
    """

    problem: DHem | DOB

    def __init__(self, given: DHem | DOB, poll: Poll = never) -> None:
        self.poll = poll
        self.ball = isinstance(given, DOB)
        distinct = Rows.of(given, ConstraintArrays.of(given), poll)
        self.rows, weights = distinct.integers, distinct.weights[0]
        """Coprime integers on the ray of each point p; for a ball, on the ray of (p, 1)."""
        self.firsts = distinct.names
        """For each of them, the first of the given points that it stands for."""
        self.size = len(self.rows)
        self.bound = int(weights.sum())
        """No solution has a greater count."""
        if not self.ball:  # A hemisphere holds at most one of two opposite rays.
            self.bound -= int(merge_rays(self.rows, weights[None], poll).unavoidable[0])
        self.rank = 0
        """No more points than this are independent, and so no support has more."""
        if not self.size:
            return
        self.rank = min(self.rows.shape)
        if self.rows.size <= _MOST_ENTRIES and self.rank <= _MOST_RANK:
            self.rank = fmpz_mat(self.rows.tolist()).rank()
        if isinstance(given, DOB):
            self.problem = DOB(Matrix(self.rows[:, :-1], self.rows[:, -1]), given.radius, weights)
            sample = self.problem.points.take(slice(None, None, 1 + self.size // 32))
            self._origin = [median_low(column) for column in zip(*sample, strict=True)]
            parts = [in_radii(rows, self._origin, given.radius) for rows in chunks(self.rows, poll)]
        else:
            self.problem = DHem(Matrix.of_integers(self.rows), weights)
            parts = [Matrix.of_integers(rows).directions() for rows in chunks(self.rows, poll)]
        points = np.ascontiguousarray(np.concatenate(parts))
        self.floats = FloatPoints(points, weights, self.ball, (given.dimension + 16) * 2.0**-50)

    def solution(self, z: np.ndarray) -> Halfspace | Ball:
        """The exact solution that a vector of floats stands for."""
        exact = [Fraction(entry) for entry in z.tolist()]
        if isinstance(self.problem, DOB):
            radius = self.problem.radius
            return Ball(o + radius * entry for o, entry in zip(self._origin, exact, strict=True))
        return Halfspace(exact)


def in_radii(rows: np.ndarray, origin: Sequence[Fraction], radius: Fraction) -> np.ndarray:
    """(p - origin) / radius for homogeneous rows. It is rounded once, so offsets cost no digits."""
    above, below = over_one_denominator(origin)
    x, x_below = rows[:, :-1].astype(object), rows[:, -1:].astype(object)
    offsets = (x * below - x_below * np.array(above, dtype=object)) * radius.denominator
    scale = x_below * (below * radius.numerator)
    return (np.clip(offsets, -_FAR * scale, _FAR * scale) / scale).astype(np.float64)

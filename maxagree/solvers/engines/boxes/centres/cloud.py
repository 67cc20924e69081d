"""The points of a problem and what a ball must hold of them, in exact numbers.

The objective and the constraints are all *lines* of weights. Line 0 is the objective. `Required`
and each `MaxErrors` are *caps*, which ask the ball to hold some weight of their own line.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Self

import numpy as np

from maxagree.exact.duplicates import chunks, merge_equal
from maxagree.exact.margin import Margin
from maxagree.exact.matrix import Matrix, magnitude
from maxagree.exact.numbers import over_one_denominator
from maxagree.problems import DOB
from maxagree.problems.constraint_arrays import Cap, ConstraintArrays
from maxagree.solvers.runtime import NOTHING, Found
from maxagree.stopping import Poll

_MOST_PAIRED_EXACTLY = 150
"""The table of far pairs takes quadratic work, which pays only for a frame with few points."""


@dataclass(frozen=True)
class Cloud:
    """Weighted points, and the ball that is to hold them."""

    points: Matrix
    lines: np.ndarray
    needs: np.ndarray
    """The weight that each cap asks for. Caps that every ball meets are left out."""
    squared_radius: Fraction
    closed: bool
    """Whether a point at exactly the radius is right, as it is with a margin."""
    first_row: np.ndarray
    """For each point, the number by which a certificate knows it."""

    @classmethod
    def of(cls, problem: DOB, margin: Margin) -> Self:
        weights, arrays = problem.weights, ConstraintArrays.of(problem)
        every = Cap(arrays.required, 0), *arrays.caps
        caps = [cap for cap in every if weights[cap.rows].sum() > cap.most]
        lines = np.array([weights, *(weights * cap.rows for cap in caps)])
        needs = lines[1:].sum(axis=1) - np.array([cap.most for cap in caps], np.int64)
        squared_radius, rows = margin.inner_squared * problem.radius**2, np.arange(len(problem))
        return cls(problem.points, lines, needs, squared_radius, bool(margin), rows)

    def __len__(self) -> int:
        return len(self.first_row)

    @property
    def weights(self) -> np.ndarray:
        return self.lines[0]

    def take(self, rows: np.ndarray) -> Self:
        """These points alone. The caps ask as much as before."""
        lines = self.lines.take(rows, axis=1)
        return replace(
            self, points=self.points.take(rows), lines=lines, first_row=self.first_row[rows]
        )

    def merged(self, poll: Poll) -> Self:
        """With equal points as one."""
        firsts, lines, _ = merge_equal(self.points.homogeneous(), self.lines, poll)
        return replace(self.take(firsts), lines=lines)

    def identity(self) -> Sequence[object]:
        """What a checkpoint knows these points by."""
        ball = *self.squared_radius.as_integer_ratio(), int(self.closed)
        caps = (self.lines[1:], self.needs) if len(self.needs) else ()
        return self.points.homogeneous(), self.weights, ball, *caps

    def meets_caps(self, rows: np.ndarray) -> bool:
        return bool((self.lines[1:, rows].sum(axis=1) >= self.needs).all())

    def heaviest(self) -> Found:
        """The ball around the heaviest point, if that point alone meets the caps."""
        rows = np.array([self.weights.argmax()])
        found = found_at(self.weights.max(), self.points[rows[0]])
        return found if self.meets_caps(rows) else NOTHING

    def fits(self, squared: Fraction) -> bool:
        """Whether the ball holds points whose smallest ball has this squared radius."""
        return squared <= self.squared_radius if self.closed else squared < self.squared_radius

    def conflict_distance(self, unit: int) -> int:
        """The least whole squared distance, in steps of 1 / unit, of two points that do not fit."""
        diameter = 4 * self.squared_radius * unit**2
        return math.floor(diameter) + 1 if self.closed else math.ceil(diameter)

    def lattice(self, rows: np.ndarray) -> tuple[np.ndarray, int]:
        """`Quadrics.lattice` and `Quadrics.conflict_distance` for these rows."""
        above, below = self.points.numerators[rows], self.points.denominators[rows]
        if len(rows) and (below == below[0]).all():
            above = above - above[0]
            conflict_distance = self.conflict_distance(int(below[0]))
            if max(4 * above.shape[1] * magnitude(above) ** 2, conflict_distance) < 2**62:
                return above.astype(np.int64), conflict_distance
        return np.empty((0, above.shape[1]), np.int64), 0

    def far_pairs(self, rows: np.ndarray) -> np.ndarray:
        """`Quadrics.far_pairs` for these rows. Floats pick the pairs that are tested exactly."""
        if not 0 < len(rows) <= _MOST_PAIRED_EXACTLY:
            return np.zeros((0, 0), bool)
        above, below = (
            part[rows].astype(object) for part in (self.points.numerators, self.points.denominators)
        )
        top, bottom = self.squared_radius.as_integer_ratio()
        # These are the points in radii from the first one. The root is taken to 60 extra bits.
        radii = (below * below[0] * max(math.isqrt(top * bottom << 120), 1))[:, None]
        offsets = (above * below[0] - np.outer(below, above[0])) * (bottom << 60)
        x = (np.clip(offsets, -radii << 40, radii << 40) / radii).astype(float)
        i, k = np.nonzero(np.abs(np.square(x[:, None] - x).sum(axis=2) - 4) < 1e-9)
        chords = above[i] * below[k, None] - above[k] * below[i, None]
        excess = (chords * chords).sum(axis=1) * bottom - 4 * top * (below[i] * below[k]) ** 2
        table = np.zeros((len(rows), len(rows)), bool)
        table[i, k] = excess > 0 if self.closed else excess >= 0
        return table

    def compare(
        self, rows: np.ndarray, center: Sequence[Fraction], squared_radius: Fraction, poll: Poll
    ) -> np.ndarray:
        """Integers with the sign of |x - center|^2 - squared_radius."""
        middle, unit = over_one_denominator(center)
        pieces = [
            self.excess(chunk, self.offsets(chunk, middle, unit), unit, squared_radius)
            for chunk in chunks(rows, poll, len(middle))
        ]
        return np.concatenate(pieces)

    def offsets(self, rows: np.ndarray, center: Sequence[int], unit: int) -> np.ndarray:
        """x - center / unit, times the unit and the row's denominator: Python integers."""
        above = self.points.numerators[rows].astype(object)
        below = self.points.denominators[rows].astype(object)
        return above * unit - np.outer(below, np.array(center, dtype=object))

    def excess(
        self, rows: np.ndarray, offsets: np.ndarray, unit: int, squared_radius: Fraction
    ) -> np.ndarray:
        """|x - center|^2 - R^2, times (unit * the row's denominator)^2 and R^2's denominator."""
        below = self.points.denominators[rows].astype(object)
        squares = (offsets * offsets).sum(axis=1)
        return squares * squared_radius.denominator - below * below * (
            squared_radius.numerator * unit**2
        )


def found_at(count: int, center: Sequence[Fraction]) -> Found:
    numerators, unit = over_one_denominator(center)
    return Found(int(count), (unit, *numerators))


def center_of(found: Found) -> tuple[Fraction, ...]:
    unit, *numerators = found.witness
    return tuple(Fraction(x, unit) for x in numerators)

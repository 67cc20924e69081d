"""The densest open ball."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.exact.matrix import Matrix, times
from maxagree.exact.numbers import brief, over_one_denominator, to_fraction
from maxagree.problems.base import GeometricProblem
from maxagree.problems.solutions import Ball

_FEW_POINTS = 200
"""Fewer points are counted in integers as soon as in floats."""


class DOB(GeometricProblem):
    """Densest Open Ball: find the centre z with the most points at distance below `radius`.

    A point's margin is 1 - |x - z| / radius. With `of_rays`, a row p stands for the unit vector
    p/|p| and the radius is 1: that is how the reduction from DHem stays exact.

    >>> DOB([[0], [1], [2]], radius=1).count(Ball([1]))
    1
    """

    name = "dob"
    goal = "Find the open ball of the given radius that holds the most points."
    solution_type = Ball

    radius: Fraction

    def __init__(
        self,
        P: Any,
        radius: Any = 1,
        weights: Any = None,
        *,
        columns: Sequence[str] | None = None,
        of_rays: bool = False,
    ) -> None:
        super().__init__(P, weights, columns=columns)
        radius = to_fraction(radius, "radius")
        if radius <= 0:
            raise InputError(f"radius: {brief(radius)} is not positive")
        if of_rays and radius != 1:
            raise InputError(f"radius: a ball over rays has radius 1, not {brief(radius)}")
        self._set(radius=radius, of_rays=bool(of_rays))

    def exact_margin(self, value: Any) -> Margin:
        return Margin.one_minus_sqrt(Margin.of(value).inner_squared)

    def satisfied(self, solution: Ball, margin: Any = 0) -> np.ndarray:
        self._expect(solution)
        self._expect_dimension(solution.center)
        margin = Margin.of(margin)
        center, squared_radius = solution.center, margin.inner_squared * self.radius**2
        if self.of_rays:
            signs = self._slack_of_rays(center, squared_radius)
        elif len(self) < _FEW_POINTS or not isinstance(self.points.stored, np.ndarray):
            signs = _slack(self.points, center, squared_radius)
        else:
            signs = _certain_signs(self.points, center, squared_radius)
            if len(doubtful := np.flatnonzero(signs == 0)):
                signs[doubtful] = np.sign(
                    _slack(self.points.take(doubtful), center, squared_radius)
                )
        # The ball is open, but a margin of exactly mu counts.
        return signs >= 0 if margin else signs > 0

    def _slack_of_rays(self, center: Sequence[Fraction], squared_radius: Fraction) -> np.ndarray:
        """Integers with the sign of r^2 - |p/|p| - z|^2 = 2 p·z/|p| - (|z|^2 + 1 - r^2)."""
        z, z_below = over_one_denominator(center)
        need = (sum(entry * entry for entry in center) + 1 - squared_radius) * z_below / 2
        along, lengths = self.points.dot(z).astype(object), self.points.squared_norms
        slack = (along * need.denominator) ** 2 - lengths * need.numerator**2
        return np.where(along > 0, slack, -1)

    def margins(self, solution: Ball) -> np.ndarray:
        self._expect(solution)
        self._expect_dimension(solution.center)
        points = self.points.directions() if self.of_rays else self.points.rounded
        if np.isnan(points[0, 0]):
            points = self.points.floats()  # This divides before it rounds, or names the fault.
        center = Matrix.of([solution.center]).floats()
        radius = max(Matrix.of([self.radius]).floats().item(), math.ulp(0))
        with np.errstate(all="ignore"):  # Outside a tiny ball, a margin of -inf is near enough.
            return 1 - np.linalg.norm((points - center) / radius, axis=1)

    @property
    def instance_text(self) -> str:
        items = "rays" if self.of_rays else "points"
        return f"{len(self)} {items} in dimension {self.dimension}, radius {brief(self.radius)}"


def _slack(points: Matrix, center: Sequence[Fraction], squared_radius: Fraction) -> np.ndarray:
    """Integers with the sign of r^2 - |x - z|^2 = (r^2 - |z|^2) + (2 x·z - |x|^2).

    The differences x - z are not built, as the points may be sparse.
    """
    z, z_below = over_one_denominator(center)
    x_below = points.denominators
    room = (squared_radius - Fraction(sum(entry * entry for entry in z), z_below**2)) * z_below
    gain = times(times(x_below, 2), points.dot(z)) - points.squared_norms * z_below
    return times(times(x_below, x_below), room.numerator) + gain * room.denominator


def _certain_signs(
    points: Matrix, center: Sequence[Fraction], squared_radius: Fraction
) -> np.ndarray:
    """The sign of r - |x - z| where floats are sure of it, and otherwise 0."""
    z, radius = Matrix.of([center]).rounded[0], np.sqrt(Matrix.of([squared_radius]).rounded.item())
    with np.errstate(all="ignore"):  # A distance that overflows is far beyond a moderate radius.
        squares = np.square(points.rounded - z).sum(axis=1)
        # Only a point about r from z is in doubt, and its entries are at most r + |z|.
        error = (len(z) + 8) * 2.0**-49 * (radius + np.abs(z).sum()) + 1e-140
        is_inside = squares < np.maximum(radius - error, 0) ** 2
        is_outside = squares > (radius + error) ** 2
    signs = is_inside.astype(np.int8) - is_outside
    return signs if radius + error < 1e140 else np.zeros_like(signs)

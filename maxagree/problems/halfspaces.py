"""The four halfspace problems of Ben-David and Simon. A point on the boundary is wrong."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.exact.matrix import Matrix, times
from maxagree.exact.numbers import brief, over_one_denominator
from maxagree.problems.base import GeometricProblem
from maxagree.problems.labels import signs
from maxagree.problems.solutions import Halfspace

_FEW_ROWS = 200  # On these, exact arithmetic is as quick as floats.


class HalfspaceProblem(GeometricProblem):
    """Each point asks that a·v > 0, for an integer row a and the solution's normal v.

    The point's margin is the cosine of the angle between a and v.
    """

    solution_type = Halfspace
    _is_lifted = False  # Whether a row a has the point's denominator as one more entry.

    def inequalities(self) -> np.ndarray:
        """The integer row a of each point."""
        return self.points.numerators

    def halfspace(self, normal: Sequence[Any]) -> Halfspace:
        """The solution that has this normal v."""
        return Halfspace(normal)

    def normal(self, solution: Halfspace) -> list[int]:
        """The normal v of a solution, scaled to integers."""
        self._expect(solution)
        self._expect_dimension(solution.w)
        if solution.t:
            raise InputError(
                f"{type(self).__name__} is homogeneous: t must be 0, not {brief(solution.t)}"
            )
        return over_one_denominator(solution.w)[0]

    def exact_margin(self, value: Any) -> Margin:
        return Margin.sqrt(Margin.of(value).squared)

    def satisfied(self, solution: Halfspace, margin: Any = 0) -> np.ndarray:
        normal = self.normal(solution)
        return _with_margin(self._values(normal), self.points, self._is_lifted, normal, margin)

    def margins(self, solution: Halfspace) -> np.ndarray:
        normal = self.normal(solution)
        values = self._values(normal).astype(object)
        squares = _squared_norms(self.points, self._is_lifted) * sum(
            entry * entry for entry in normal
        )
        cosines = np.sqrt((values * values / np.maximum(squares, 1)).astype(np.float64))
        return np.where(values < 0, -cosines, cosines)

    def _values(self, normal: Sequence[int]) -> np.ndarray:
        """a·v for each point. The rows a are not built, as the points may be many or sparse."""
        return self.points.dot(normal)


def _squared_norms(points: Matrix, lifted: bool) -> np.ndarray:
    return points.squared_norms + (points.denominators.astype(object) ** 2 if lifted else 0)


def _with_margin(
    values: np.ndarray, points: Matrix, lifted: bool, normal: Sequence[int], margin: Any
) -> np.ndarray:
    """Where value > 0 and value >= mu |row| |normal|; squared, so that no root is taken."""
    right = values > 0
    if not (margin := Margin.of(margin)):
        return right
    above, below = (margin.squared * sum(entry * entry for entry in normal)).as_integer_ratio()
    doubtful: Any = slice(None)
    if len(points) > _FEW_ROWS and isinstance(points.stored, np.ndarray):
        # Products and sums of whole numbers that are not negative can neither underflow nor cancel,
        # so each side is off by under (d + 8) 2^-52 of itself. An overflow leaves a row doubtful.
        with suppress(OverflowError), np.errstate(all="ignore"):
            rows, last = points.stored.astype(float), points.denominators.astype(float) * lifted
            has = values.astype(float) ** 2 * float(below)
            needs = (np.einsum("ij,ij->i", rows, rows) + last**2) * float(above)
            is_sure = np.abs(has - needs) > (len(normal) + 8) * 2.0**-50 * (has + needs)
            right &= ~is_sure | (has > needs)
            doubtful = np.flatnonzero(~is_sure & right)
            points = points.take(doubtful)
    squares = values[doubtful].astype(object) ** 2
    right[doubtful] &= squares * below >= _squared_norms(points, lifted) * above
    return right


class LabelledProblem(HalfspaceProblem):
    """A halfspace problem whose points have labels."""

    _per_item = ("points", "weights", "labels")

    labels: np.ndarray
    """+1 or -1 for each point."""
    positive: Any
    """The user's label that became +1."""
    negative: Any
    """The user's label that became -1, or None if there were several or none."""

    def __init__(
        self,
        X: Any,
        y: Any,
        weights: Any = None,
        *,
        positive: Any = None,
        columns: Sequence[str] | None = None,
    ) -> None:
        super().__init__(X, weights, columns=columns)
        labels, negative, positive = signs(y, len(self), positive)
        self._set(labels=labels, positive=positive, negative=negative)

    def inequalities(self) -> np.ndarray:
        return self.points.numerators * self.labels[:, None]

    def _values(self, normal: Sequence[int]) -> np.ndarray:
        return self.points.dot(normal) * self.labels


class BSH(LabelledProblem):
    """Best Separating Hyperplane: classify the most points by the sign of w·x - t.

    `X` is an array, a list of rows or a data frame. `y` holds any two values; the greater is
    positive unless `positive` names a class, which then stands against all others.

    A margin is measured after lifting x to (x, 1) and (w, t) to (w, -t). Only for that margin does
    the lift prove the paper's Claim 3.7.

    >>> xor = BSH([[0, 0], [1, 1], [0, 1], [1, 0]], [1, 1, -1, -1])
    >>> xor.count(Halfspace([2, 2], 3))
    3
    """

    name = "bsh"
    goal = "Find the hyperplane w·x = t with the most points on the side that their label names."
    _is_lifted = True

    def inequalities(self) -> np.ndarray:
        return self.points.homogeneous() * self.labels[:, None]

    def _values(self, normal: Sequence[int]) -> np.ndarray:
        thresholds = times(self.points.denominators, normal[-1])
        return (self.points.dot(normal[:-1]) + thresholds) * self.labels

    def halfspace(self, normal: Sequence[Any]) -> Halfspace:
        return Halfspace(normal[:-1], -normal[-1])

    def normal(self, solution: Halfspace) -> list[int]:
        self._expect(solution)
        self._expect_dimension(solution.w)
        return over_one_denominator((*solution.w, -solution.t))[0]

    def satisfied(
        self, solution: Halfspace, margin: Any = 0, *, literal: bool = False
    ) -> np.ndarray:
        """Which points are right. `literal` takes Definition 2.1's margin, |w·x - t| / |w||x|."""
        if not literal:
            return super().satisfied(solution, margin)
        normal = self.normal(solution)
        return _with_margin(self._values(normal), self.points, False, normal[:-1], margin)

    def count(self, solution: Halfspace, margin: Any = 0, *, literal: bool = False) -> int:
        """The weight of the points that are right; `literal` is as in `satisfied`."""
        return int(self.weights[self.satisfied(solution, margin, literal=literal)].sum())


class BSHH(LabelledProblem):
    """Best Separating Homogeneous Hyperplane: BSH with t = 0. A zero row is never right."""

    name = "bshh"
    goal = "Find the hyperplane through the origin with the most points on their label's side."


class BSHem(LabelledProblem):
    """Best Separating Hemisphere: BSHH on the unit sphere.

    A row p is a ray that stands for p/|p|, because normalising would need irrational numbers.
    """

    name = "bshem"
    goal = "Find the hemisphere that agrees with the most labelled points on the unit sphere."
    of_rays = True


class DHem(HalfspaceProblem):
    """Densest Hemisphere: find the open hemisphere w·p > 0 that holds the most points.

    A row p is a ray that stands for p/|p|. A zero row counts in the size and is never right.

    >>> DHem([[1, 0], [0, 1], [-1, 0]]).count(Halfspace([0, 1]))
    1
    """

    name = "dhem"
    goal = "Find the open hemisphere w·p > 0 that holds the most points of the unit sphere."
    of_rays = True

"""The easy half of every geometric problem: get *all* of some chosen rows right, exactly.

Rays fit one hemisphere with margin mu when their convex hull stays mu away from the origin, and
the hull's nearest point is then the best normal. Points fit one ball when their smallest enclosing
ball is small enough.

Inequalities g·w >= 0 on the weights add the cone of the rows g to that hull.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from math import inf, isqrt
from typing import Any, NamedTuple

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.convex import Extremum, Poll, enclosing_ball, nearest_point, primitive
from maxagree.exact.duplicates import Merged, merge_equal, primitive_rows
from maxagree.exact.margin import Margin, rational_sqrt
from maxagree.exact.matrix import Matrix
from maxagree.numerics.hull import nearest_weights
from maxagree.problems import BSH, DOB, Ball, GeometricProblem, Halfspace, HalfspaceProblem
from maxagree.problems.constraint_arrays import ConstraintArrays
from maxagree.stopping import never

_FIRST_BITS = 20
_TIE_BITS = 1000

Cone = Sequence[Any]
"""Integer rows g, each of which asks that g·v >= 0 for the normal v."""


class Fit(NamedTuple):
    solution: Any
    """None if the rows conflict. It is right on them all, unless `tie` is set."""
    support: tuple[int, ...]
    """The few rows that decide the answer: a conflict, or the rows nearest to the boundary."""
    tie: bool = False
    """The best margin is mu to the last bit tried, and no rational solution was found there."""


class Fitter:
    """Answers, for any rows of one problem, whether one solution gets them all right.

    Its solutions meet the problem's `Signs` and `Linear`. `fitter_for` serves the other
    constraints on weights. Those on rows are for the caller, who chooses the rows.
    """

    convex = True

    def __init__(self, problem: GeometricProblem, margin: Margin, poll: Poll = None) -> None:
        self.problem, self.margin, self.poll = problem.unconstrained(), margin, poll
        self.arrays = ConstraintArrays.of(problem)
        self.cone: Cone = self.arrays.inequalities.tolist()
        self.width = problem.dimension + isinstance(problem, BSH)
        self.rays: list[list[int]] | None = None
        self._units: dict[tuple[int, int, int], list[Fraction]] = {}
        if isinstance(problem, HalfspaceProblem):
            self.rays, self._mu_squared = problem.inequalities().tolist(), margin.squared
        elif isinstance(problem, DOB) and problem.of_rays:
            # Unit vectors whose hull is at distance v from the origin have radius sqrt(1 - v^2).
            self.rays = problem.points.numerators.tolist()
            self._mu_squared = 1 - margin.inner_squared

    @cached_property
    def directions(self) -> np.ndarray:
        """The rays as unit vectors in floats."""
        return Matrix.of_integers(np.array(self.rays, dtype=object)).directions()

    def merged(self) -> Merged:
        """The rows in groups of equal points or rays, which are right or wrong together."""
        poll: Any = self.poll or never
        rows = self.problem.points.homogeneous() if self.rays is None else self.rays
        rows = primitive_rows(np.array(rows, dtype=object), poll)
        return merge_equal(rows, self.problem.weights, poll)

    def anything(self) -> Any:
        """Some solution, for when no row has to be right."""
        free = self.convex and not self.cone  # Otherwise only w = 0 is sure to be allowed.
        return self._solution([Fraction(free and j == 0) for j in range(self.width)])

    def fit(self, rows: Sequence[int], guess: Iterable[int] = (), cone: Cone = ()) -> Fit:
        """The solution with the best margin on `rows`. `guess` is a likely support.

        `cone` holds more inequalities on the weights, for this fit alone.
        """
        if not len(rows):
            return Fit(self.anything(), ())
        place = {row: k for k, row in enumerate(rows)}
        start = [place[row] for row in guess if row in place]
        if self.rays is None:
            found = self._fit_points(rows, start)
        else:
            found = self._fit_rays(rows, start, [*self.cone, *cone])
        return found._replace(support=tuple(int(rows[k]) for k in found.support))

    def fit_most(
        self, rows: Sequence[int], most_conflicts: float = inf
    ) -> tuple[Any, list[tuple[int, ...]]]:
        """A solution for these rows, and the conflicts for which one of them had to be given up.

        Of a conflict, the row that is last in `rows` goes. Only a few rows shape the solution,
        so the exact work is done on a working set, which the worst rows join.
        """
        place = {row: k for k, row in enumerate(rows)}
        wanted = np.zeros(len(self.problem), dtype=bool)
        wanted[list(rows)] = True
        solution = self.anything()
        conflicts: list[tuple[int, ...]] = []
        working = support = self._likely_support(rows)
        while len(conflicts) < most_conflicts:
            fit = self.fit(working, support)
            support = list(fit.support)
            if fit.solution is None:
                conflicts.append(fit.support)
                wanted[max(support, key=place.__getitem__)] = False
                working = [row for row in support if wanted[row]]
                continue
            solution = fit.solution
            wrong = wanted & ~self.problem.satisfied(solution, self.margin)
            wrong[working] = False
            if not wrong.any():
                break
            working = working + self.worst_first(solution, wrong)[: self.width]
        return solution, conflicts

    def worst_first(self, solution: Any, chosen: np.ndarray) -> list[int]:
        """The rows under a mask by their margins. Floats choose only this order."""
        rows = np.flatnonzero(chosen)
        if isinstance(self.problem, HalfspaceProblem):
            normal = self.problem.normal(solution)
            largest = max(map(abs, normal)) or 1
            return rows[(self.directions[rows] @ [x / largest for x in normal]).argsort()].tolist()
        try:
            with np.errstate(all="ignore"):
                return rows[self.problem.margins(solution)[rows].argsort()].tolist()
        except (InputError, OverflowError):  # The data is beyond floating point.
            return rows.tolist()

    def _likely_support(self, rows: Sequence[int]) -> list[int]:
        """In many dimensions exact steps are dear, so let floats find the nearest point first."""
        if self.rays is None or self.width < 10 or not len(rows):
            return []
        shares, _ = nearest_weights(self.directions[list(rows)])
        return [rows[k] for k in np.flatnonzero(shares).tolist()]

    def _fit_points(self, rows: Sequence[int], start: Sequence[int]) -> Fit:
        assert isinstance(self.problem, DOB)
        ball = enclosing_ball([self.problem.points[i] for i in rows], guess=start, poll=self.poll)
        reach = self.margin.inner_squared * self.problem.radius**2
        fits = ball.squared <= reach if self.margin else ball.squared < reach
        return Fit(Ball(ball.point) if fits else None, ball.support)

    def _fit_rays(self, rows: Sequence[int], start: Sequence[int], cone: Cone) -> Fit:
        """Unit vectors are irrational. Slightly shorter ones bracket the distance of their hull."""
        bits = _FIRST_BITS
        while True:
            hull = self._nearest(rows, start, cone, 1, bits)
            if not hull.squared:
                return Fit(None, hull.support)
            if hull.squared >= self._mu_squared:
                return Fit(self._solution(hull.point), hull.support)
            if hull.squared < self._mu_squared * (1 - Fraction(1, 2**bits)) ** 2:
                return Fit(None, hull.support)
            start, solution = hull.support, self._on_a_tie(rows, hull.support, cone, bits)
            if self.problem.take(rows).satisfied(solution, self.margin).all():
                return Fit(solution, hull.support)
            if bits > _TIE_BITS + 4 * max(self._length(i) for i in rows).bit_length():
                return Fit(self._solution(hull.point), hull.support, tie=True)
            bits *= 4

    def _on_a_tie(self, rows: Sequence[int], support: Sequence[int], cone: Cone, bits: int) -> Any:
        """The only candidate, if the best margin is exactly mu.

        A rational normal makes the same angle with all supporting rays only if their lengths are
        rational multiples of each other. Scaled to the length of one, they are all exact.
        """
        hull = self._nearest(rows, support, cone, self._length(rows[support[0]]), bits)
        scale = root_from_below(self._mu_squared / hull.squared, bits)
        return self._solution([scale * entry for entry in hull.point])

    def _nearest(
        self, rows: Sequence[int], start: Sequence[int], cone: Cone, length: int, bits: int
    ) -> Extremum:
        scaled = [self._scaled(i, length, bits) for i in rows]
        hull = nearest_point(scaled, cone=cone, guess=start, poll=self.poll)
        return hull._replace(support=tuple(k for k in hull.support if k < len(rows)))

    def _scaled(self, row: int, length: int, bits: int) -> list[Fraction]:
        """The ray at this squared length, or a little shorter if that is irrational."""
        assert self.rays is not None
        if (key := (row, length, bits)) not in self._units:
            scale = root_from_below(Fraction(length, self._length(row) or 1), bits)
            self._units[key] = [scale * entry for entry in self.rays[row]]
        return self._units[key]

    def _length(self, row: int) -> int:
        assert self.rays is not None
        return sum(entry * entry for entry in self.rays[row])

    def _solution(self, vector: Sequence[Fraction]) -> Any:
        if isinstance(self.problem, DOB):
            return Ball(vector)
        normal = primitive(vector)
        if isinstance(self.problem, BSH):
            return Halfspace(normal[:-1], -normal[-1])
        return Halfspace(normal)


def root_from_below(square: Fraction, bits: int) -> Fraction:
    """The square root if it is rational; otherwise less, by a relative error below 2^-bits."""
    if (root := rational_sqrt(square)) is not None:
        return root
    above, below = square.as_integer_ratio()
    scale = 2 ** max(0, bits + 2 + (below.bit_length() - above.bit_length()) // 2)
    return Fraction(isqrt(above * scale * scale // below), scale)

"""Balls, and hemispheres with a margin: points conflict when they are spread too widely."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from math import isqrt, lcm
from typing import Any

import numpy as np

from maxagree.exact import convex
from maxagree.exact.duplicates import chunks
from maxagree.exact.matrix import Matrix, squared_norms, times
from maxagree.formulations.fitting import root_from_below
from maxagree.numerics.max_margin import unit_rows
from maxagree.numerics.wolfe import Corral, Floats, Indices, corral_value, extremum, new_corral
from maxagree.problems.balls import DOB
from maxagree.problems.solutions import Ball, Halfspace
from maxagree.solvers.engines.conflicts import cliques
from maxagree.solvers.engines.conflicts.growing import Geometry, cheap_conflicts, greedy_fit
from maxagree.solvers.engines.conflicts.separation import (
    Cut,
    Oracle,
    Penalties,
    Tie,
    batches,
    conflicts_in,
    distinct,
    violated,
)
from maxagree.solvers.engines.conflicts.stepwise import StepwiseFit, cheap_subsets

STEPWISE_MARGIN = 1e-3
"""With less margin, only Wolfe's method is accurate enough."""
STEPS = 40
"""Of the stepwise search, to improve one conflict."""

WITNESS_BITS = 30
"""The bits that a conflict's weights are rounded to, which keeps certificates short."""

TOLERANCE = 1e-10
"""Floats take anything this close to the limit for an exact tie, as it usually is."""

FAR = 10_000
"""In floats, an inequality g is the point FAR g: adding it to a hull is nearly adding its ray."""


class MarginOracle(Oracle):
    """The guesses, which the two geometries share."""

    @property
    @abstractmethod
    def _geometry(self) -> Geometry: ...

    @property
    def _unconstrained(self) -> Geometry:
        """Cliques are sought here, so they hold in any cone."""
        return self._geometry

    @abstractmethod
    def _solution_near(self, point: Floats) -> Any:
        """The rational solution for a corral's point."""

    @abstractmethod
    def _all_apart(self, rows: Indices) -> bool:
        """Exactly: whether every two of these rows conflict."""

    @abstractmethod
    def _rounded_witness(
        self, rows: Indices, members: Indices, coefficients: Floats
    ) -> tuple[int, ...]:
        """For the rows, from the weights of a corral among them. Empty if it proves no conflict."""

    def separate(
        self, x: Floats, free: np.ndarray, rows: Indices, tries: int, wrong: Indices | None = None
    ) -> list[Cut]:
        cuts = cliques.separate(self._unconstrained, x, free, rows, tries, self.rng, self.poll)
        if len(cuts) > tries // 2:
            return distinct(cuts)
        return violated(distinct(cuts + self._conflicts(x, free, rows, tries)), x)

    def _conflicts(self, x: Floats, free: np.ndarray, rows: Indices, tries: int) -> list[Cut]:
        geometry, corral, cuts = self._geometry, new_corral(self._geometry.points.shape[1]), []
        penalties, odds = (
            Penalties(self._padded(x), self._padded(free), self.rng),
            (1 - x[rows]) ** 2,
        )
        # A try grows several conflicts, with a pass over the rows for each point admitted.
        work = 50 * len(corral.support) * (len(rows) * len(corral.point) + len(x))
        for batch in batches(tries, work, self.poll):
            seeds = self.rng.choice(rows, batch, p=odds / odds.sum())
            found = np.full((batch, len(corral.support)), -1)
            costs = penalties.plain, penalties.rise, penalties.noise(batch)
            cheap_conflicts(geometry, self._with_inequalities(rows), seeds, costs, corral, found)
            cuts += conflicts_in(found, x)
        return cuts

    def rounded(self, x: Floats) -> Indices:
        return self._mean_shift(self._greedy_fit(x + 1e-3 * self.rng.random(len(x))))

    def improved(self, start: Indices | None) -> Iterator[Indices]:
        geometry, weights = self._geometry, self.problem.weights
        if not geometry.ball and (start is None or self.rng.random() < 0.2):
            rows = unit_rows(geometry.points)
            w = self._best_direction(rows, None, min(rows.size / 200, 10))
            yield self._mean_shift(self._greedy_fit(self._distances(w)))
        for row in self.rng.choice(len(weights), self._passes(3), p=weights / weights.sum()):
            yield self._mean_shift(self._greedy_fit(self._distances(geometry.points[row])))

    def confirm(self, cut: Cut) -> bool:
        if cut.capacity == 1:
            self.poll()
            if self._all_apart(cut.rows):
                return True
        if cut.capacity < len(cut.rows) - 1:
            return False
        self.poll()
        witness = self._rounded_witness(cut.rows, *_support(self._extremum(cut.rows)))
        if not witness:  # Too close to call with rounded weights.
            answer = self._settle(cut.rows)
            if not isinstance(answer, Cut) or answer.witness is None:
                return False
            size = len(answer.rows)
            weight_of = dict(zip(answer.rows.tolist(), answer.witness[:size], strict=True))
            witness = (*(weight_of.get(i, 0) for i in cut.rows.tolist()), *answer.witness[size:])
        cut.witness = witness
        return True

    def _guess(self, rows: Indices) -> tuple[Any, Indices]:
        corral, geometry = self._extremum(rows), self._geometry
        value = corral_value(geometry.points, corral, geometry.ball)
        too_wide = value > geometry.limit if geometry.ball else value < geometry.limit
        solution = None if too_wide else self._solution_near(corral.point)
        return solution, self._without_inequalities(_support(corral)[0])

    def _extremum(self, rows: Indices) -> Corral:
        """The smallest ball around the points, or the point of the rays' hull nearest to 0."""
        corral = new_corral(self._geometry.points.shape[1])
        extremum(self._geometry.points, self._with_inequalities(rows), corral, self._geometry.ball)
        return corral

    def _distances(self, centre: Floats) -> Floats:
        points = self._geometry.points[: len(self.problem)]
        return ((points - centre) ** 2).sum(axis=1) if self._geometry.ball else -points @ centre

    def _greedy_fit(self, distances: Floats) -> Indices:
        order = self.caps.needed_first(np.argsort(distances, kind="stable"))
        order = np.concatenate([self._inequalities, order])
        return self._without_inequalities(greedy_fit(self._geometry, order, self.poll))

    def _mean_shift(self, rows: Indices) -> Indices:
        """Fit again around the mean, which moves towards dense regions, while that helps."""
        weights = self.problem.weights
        for _ in range(self._passes(50) if len(rows) else 0):
            mean = np.average(self._geometry.points[rows], axis=0, weights=weights[rows])
            better = self._greedy_fit(self._distances(mean))
            if self.worth(better) <= self.worth(rows):
                break
            rows = better
        return rows

    def _passes(self, wanted: int) -> int:
        """`wanted`, or fewer fits if the points are many or Wolfe's supports can be large."""
        n, d = self._geometry.points.shape
        return min(wanted, 1 + 500_000 // (n * d + min(n, d, 100) ** 2 * d // 4))


def _support(corral: Corral) -> tuple[Indices, Floats]:
    return corral.support[: corral.size[0]], corral.weights[: corral.size[0]]


class BallOracle(MarginOracle):
    """A DOB of points. Its ball is open at margin 0, and smaller but closed at any other."""

    problem: DOB

    @cached_property
    def _squared_radius(self) -> Fraction:
        return self.margin.inner_squared * self.problem.radius**2

    @cached_property
    def _origin_and_points(self) -> tuple[list[int], Floats]:
        """In units of the radius, from a whole-numbered origin in the middle of the data."""
        points, radius = self.problem.points, self.problem.radius

        def fractions(rows: Any) -> tuple[np.ndarray, np.ndarray]:
            above = times(points.numerators[rows], radius.denominator)
            return above, times(points.denominators[rows], radius.numerator)[:, None]

        above, below = fractions(slice(None, None, 1 + len(points) // 1000))
        origin, floats = np.sort(above // below, axis=0)[len(above) // 2], np.empty(points.shape)
        for rows in chunks(np.arange(len(points)), self.poll, points.shape[1]):
            above, below = fractions(rows)
            far = times(below, 10**12)
            floats[rows] = np.clip(above - times(below, origin), -far, far) / below
        return origin.tolist(), floats

    @cached_property
    def _geometry(self) -> Geometry:
        limit = float(self.margin.inner_squared) * (1 + (TOLERANCE if self.margin else -TOLERANCE))
        return Geometry(self._origin_and_points[1], True, limit, 4 * limit)

    def _solution_near(self, point: Floats) -> Ball:
        offsets = (Fraction(round(value * 10**12), 10**12) for value in point.tolist())
        pairs = zip(self._origin_and_points[0], offsets, strict=True)
        return Ball((whole + offset) * self.problem.radius for whole, offset in pairs)

    def _all_apart(self, rows: Indices) -> bool:
        x = self.problem.points.numerators[rows].astype(object)
        below = self.problem.points.denominators[rows].astype(object)
        i, j = np.triu_indices(len(rows), 1)
        gram, both = x @ x.T, below[i] * below[j]
        spans = gram[i, i] * below[j] ** 2 + gram[j, j] * below[i] ** 2 - 2 * gram[i, j] * both
        excess = (
            spans * self._squared_radius.denominator - 4 * self._squared_radius.numerator * both**2
        )
        return bool(self._too_big(excess.min()))

    def _rounded_witness(
        self, rows: Indices, members: Indices, coefficients: Floats
    ) -> tuple[int, ...]:
        """The variance of points, under any weights, is at most their squared enclosing radius."""
        weights = np.rint(coefficients * 2**WITNESS_BITS).astype(np.int64).astype(object)
        below = self.problem.points.denominators[members].astype(object)
        common, total = lcm(*below), weights.sum()
        points = self.problem.points.numerators[members] * (common // below)[:, None]
        middle = weights @ points
        spread = total * (weights @ squared_norms(points)) - middle @ middle
        proved = total and self._too_big(spread - self._squared_radius * (total * common) ** 2)
        return self._witness(rows, members, weights) if proved else ()

    def _settle(self, rows: Indices) -> Any:
        points = self.problem.points.take(rows)
        ball = convex.enclosing_ball(points, guess=range(len(rows)), poll=self.poll)
        if self._too_big(ball.squared - self._squared_radius):
            return Cut.conflict(rows[list(ball.support)], convex.primitive(ball.weights))
        return Ball(ball.point)

    def _too_big(self, excess: Fraction | int) -> bool:
        return excess > 0 if self.margin else excess >= 0


class RayOracle(MarginOracle):
    """A DHem with a margin mu > 0, or a DOB made of rays with the matching margin.

    The unit vectors are irrational. Exact work uses the rays, divided by close rational lengths.
    """

    @cached_property
    def _mu_squared(self) -> Fraction:
        if isinstance(self.problem, DOB):
            return 1 - self.margin.inner_squared
        return self.margin.squared

    @cached_property
    def _unconstrained(self) -> Geometry:
        limit = max(float(self._mu_squared) * (1 - TOLERANCE), 1e-24)
        return Geometry(self.problem.points.directions(), False, limit, 4 * (1 - limit))

    @cached_property
    def _geometry(self) -> Geometry:
        """A margin is measured by a ray's whole length, so the projected rays stay shorter."""
        whole, cone = self._unconstrained, self.cone
        if cone.is_whole_space:
            return whole
        points = whole.points[:, cone.columns]
        if len(cone.strict):
            far = FAR * Matrix.of_integers(cone.inequalities[cone.strict]).directions()
            points = np.concatenate([points, far])
        return whole._replace(points=np.ascontiguousarray(cone.projected(points)), apart=np.inf)

    def _conflicts(self, x: Floats, free: np.ndarray, rows: Indices, tries: int) -> list[Cut]:
        geometry = self._geometry
        few = np.count_nonzero(self.cone.columns) < self.parameters.stepwise_dimension
        if few or geometry.limit < STEPWISE_MARGIN**2 or self.floats_unreliable:
            return super()._conflicts(x, free, rows, tries)
        rows, cuts = self._with_inequalities(rows), []
        fit = StepwiseFit.of(geometry.points[rows])
        penalties = Penalties(self._padded(x)[rows], self._padded(free)[rows], self.rng)
        for batch in batches(tries, (len(fit.members) + STEPS) * fit.rays.size, self.poll):
            found = np.full((batch, len(fit.members)), -1)
            costs = penalties.plain, penalties.rise, penalties.noise(batch)
            cheap_subsets(fit, geometry.limit, costs, STEPS, found)
            cuts += conflicts_in(np.where(found < 0, -1, rows[found]), x)
        return cuts

    def _solution_near(self, point: Floats) -> Halfspace | Ball:
        largest = max(np.abs(point).max(), 1e-300)
        w = [round(value * 10**15) for value in (point / largest).tolist()]
        return self._solution(self.cone.nearest_in_hull(w), 64)

    def _all_apart(self, rows: Indices) -> bool:
        """Two rays conflict when the cosine of their angle is below 2 mu^2 - 1."""
        rays = self.problem.points.numerators[rows].astype(object)
        i, j = np.triu_indices(len(rows), 1)
        gram, cosine = rays @ rays.T, 2 * self._mu_squared - 1
        left = gram[i, j] * abs(gram[i, j]) * cosine.denominator**2
        return bool(
            (left < gram[i, i] * gram[j, j] * cosine.numerator * abs(cosine.numerator)).all()
        )

    @cached_property
    def _lengths(self) -> list[int]:
        """Times 2^64, rounded down: of the rays, and of the strict inequalities."""
        tables = self.problem.points.numerators, self.cone.inequalities[self.cone.strict]
        return [isqrt(square << 128) for table in tables for square in squared_norms(table)]

    def _rounded_witness(
        self, rows: Indices, members: Indices, coefficients: Floats
    ) -> tuple[int, ...]:
        lengths = [self._lengths[i] for i in members.tolist()]
        scale = max(lengths) << WITNESS_BITS
        coefficients = coefficients * np.where(members < len(self.problem), 1, FAR)
        pairs = zip(np.rint(coefficients * 2**WITNESS_BITS).tolist(), lengths, strict=True)
        weights = [int(c) * scale // length for c, length in pairs]
        witness = self._witness(rows, members, weights)
        return witness if self._proves(rows, witness) else ()

    def _settle(self, rows: Indices) -> Any:
        """Sharpen the lengths until the nearest point of the hull proves one answer or the other.

        Lengths are taken relative to a ray that the nearest point rests on. At a tie that has a
        rational solution, those of all tied rays are then rational, and the solution comes out.
        """
        part, inequalities = self.problem.take(rows), self.cone.inequalities.tolist()
        rays = part.points.numerators[:, self.cone.columns].tolist()
        squares = squared_norms(part.points.numerators)
        given = max(squares).bit_length() + self._mu_squared.denominator.bit_length()
        support: Any = range(len(rows))
        for bits in (64, 128, 256 + 2 * given, 512 + 4 * given):
            unit = squares[support[0]]
            lengths = [root_from_below(Fraction(square, unit), bits) for square in squares]
            scaled = [[c / size for c in ray] for ray, size in zip(rays, lengths, strict=True)]
            nearest = convex.nearest_point(scaled, cone=inequalities, guess=support, poll=self.poll)
            support, weight_of = nearest.support, dict(zip(*nearest[2:], strict=True))
            own = [k for k in support if k < len(rows)]
            coefficients = [weight_of[k] / lengths[k] for k in own]
            coefficients += [weight_of.get(len(rows) + j, 0) for j in range(len(inequalities))]
            scale = (1 << bits) * max(lengths)
            if self._proves(rows[own], witness := tuple(round(c * scale) for c in coefficients)):
                return Cut.conflict(rows[own], witness)
            if not nearest.squared:
                return Cut.conflict(rows[own], convex.primitive(coefficients))
            solution = self._solution(convex.primitive(nearest.point), bits)
            if part.satisfied(solution, self.margin).all():
                return solution
        return Tie(rows[own], solution)

    def _proves(self, rows: Indices, witness: tuple[int, ...]) -> bool:
        """Whether ``|sum c_i p_i + sum t_j g_j| < mu sum c_i |p_i|``."""
        rays, weights = self.problem.points.numerators[rows], np.array(witness[: len(rows)], object)
        total = self.cone.combination(rays, witness)
        length = sum(map(isqrt, weights**2 * squared_norms(rays)))
        return bool(total @ total < self._mu_squared * length**2)

    def _solution(self, w: Any, bits: int) -> Halfspace | Ball:
        if not isinstance(self.problem, DOB):
            return Halfspace(self.cone.padded(w))
        # The best centre has length mu.
        scale = root_from_below(self._mu_squared / (sum(c * c for c in w) or 1), bits)
        return Ball(scale * c for c in w)

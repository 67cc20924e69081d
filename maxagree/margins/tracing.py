"""Finding the steps of opt_mu against mu, so that each search gains from those before it."""

from __future__ import annotations

import math
from contextlib import suppress
from fractions import Fraction
from typing import Any

from maxagree.exact.convex import primitive
from maxagree.exact.margin import Margin
from maxagree.exact.matrix import Matrix
from maxagree.margins.envelopes import Envelopes, Interval
from maxagree.margins.widening import above, below, is_quick_to_widen, rays_of, widened
from maxagree.problems import DOB, Ball, DHem, GeometricProblem, Halfspace, HalfspaceProblem, Result
from maxagree.problems.progress import Progress
from maxagree.reductions.centring import ball_towards
from maxagree.solvers.budget import Budget
from maxagree.solvers.engines.cones import MOST_SWEPT_DIMENSIONS, sweep_margins
from maxagree.solvers.solving import solve
from maxagree.stopping import Stop

TOLERANCE = Fraction(1, 10**8)
"""A step mostly ends at an irrational margin, which is found to within this."""

_GRID = (0.01, 0.03, 0.06, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
"""These margins are solved first, so that a curve that is stopped is narrow everywhere."""
_SHARE_OF_ONE_SEARCH = 0.25
"""Of the time limit. One hard margin must not keep all the others from their turn."""
_RECOUNTS = 6
"""A search costs about this many exact counts of a solution, which are slow on a large table."""
_SHORT_SEARCH = 0.2
"""Seconds. To stop a search runs the primal heuristic, so a shorter one is left to finish."""


class Tracer:
    """Searches on one problem at many margins, and the `known` envelopes that they all add to."""

    def __init__(self, problem: GeometricProblem, threads: int) -> None:
        self.problem, self._threads = problem, threads
        self.known = Envelopes(problem.size)
        self.interrupted = False
        self._overhead = 0.0  # The seconds that a search takes, however short its limit is.

    def has_time(self, budget: Budget) -> bool:
        self.interrupted |= budget.interrupted
        return not self.interrupted and budget.remaining() > self._overhead

    def solve(self, margin: Margin, seconds: float, target: int | None = None) -> float:
        """Settle opt_mu, or only whether it reaches the target. Returns the seconds spent."""
        low, high = self.known.at(margin)
        seconds -= self._overhead
        if low == high or high < (target or 0) or self.interrupted or seconds <= 0:
            return 0.0

        def stop_once_settled(now: Progress) -> None:
            is_settled = (now.count or 0) >= high or now.bound < (target or 0)
            if is_settled and now.seconds > _SHORT_SEARCH:
                raise Stop

        options: Any = {"start": self.solution(margin), "progress": stop_once_settled}
        result = solve(self.problem, "auto", margin, seconds, self._threads, **options)
        self.learn(result)
        return result.seconds

    def learn(self, result: Result) -> None:
        """Take in a bound and a solution, which mostly has a wider margin than was asked for."""
        problem, known, solution = self.problem, self.known, result.solution
        self.interrupted |= result.interrupted
        known.bound(result.margin, result.bound)
        clock = Budget()
        right = problem.satisfied(solution, result.margin)
        recount = clock.elapsed()
        known.reach(result.margin, int(problem.weights[right].sum()), solution)
        if result.margin:
            known.reach(Margin.of(0), problem.count(solution), solution)
        if right.any() and is_quick_to_widen(problem):
            margin, solution = widened(problem, right, solution)
            known.reach(margin, problem.count(solution, margin), solution)
        self._overhead = _RECOUNTS * recount + clock.elapsed()

    def solution(self, margin: Margin) -> Halfspace | Ball | None:
        """The best that is known at this margin."""
        problem, witness = self.problem, self.known.best_at(margin)[1]
        if witness is None or isinstance(witness, Halfspace | Ball):
            return witness
        if isinstance(problem, HalfspaceProblem):  # The sweep gives bare directions.
            return problem.halfspace(primitive(witness))
        cosine = Margin.sqrt(1 - margin.inner_squared)
        return ball_towards(witness, DHem(problem.points), cosine)[0]

    def legal_margin(self) -> Interval[Margin] | None:
        """The greatest margin with opt_mu = opt. None unless the optimum is proved."""
        low, high = self.known.at(Margin.of(0))
        return self.known.end_of(low) if low == high else None

    def find_legal_margin(self, budget: Budget) -> None:
        if self.legal_margin() is not None:
            self._finish_step(self.known.at(Margin.of(0)).low, budget, math.inf, next_too=False)

    def trace(self, last: Margin, budget: Budget) -> None:
        """Find every step up to this margin, as far as the budget lasts."""
        each = budget.time_limit * _SHARE_OF_ONE_SEARCH
        grid = [mu for mu in map(Margin.of, _GRID) if mu < last] + [last]
        for done, margin in enumerate(grid):
            if self.has_time(budget):  # Each leaves a share of the time to all that follow.
                self.solve(margin, min(each, budget.remaining() / (len(grid) - done + 1)))
        if self.known.reached and self.has_time(budget):
            with suppress(Stop):
                self._sweep(grid, budget)
        tried: set[int] = set()
        while counts := [count for _, count, _ in self.known.reached if count not in tried]:
            for count in counts:
                if not self.has_time(budget):
                    return
                tried.add(count)
                if self.is_open(count, last):
                    self._finish_step(count, budget, each, next_too=True)

    def is_open(self, count: int, last: Margin) -> bool:
        """Whether the step of this count ends before `last`, and opt_mu is not settled past it."""
        low, high = self.known.at(past := _just_past(self.known.end_of(count).low))
        return past < last and low < high

    def _finish_step(self, count: int, budget: Budget, each: float, *, next_too: bool) -> None:
        """Search just past a step's end, until that no longer moves it."""
        end = self.known.end_of(count).low
        while end < 1 and self.has_time(budget):
            margin = _just_past(end)
            if next_too or self.known.at(margin).high >= count:
                self.solve(margin, min(each, budget.remaining()), None if next_too else count)
            end, limit = self.known.end_of(count)
            if end < margin:
                return
            if end < _just_past(margin):  # Floats failed to widen the margin, so bisect.
                self.solve(above(float(end + limit) / 2), min(each, budget.remaining()), count)
                end = self.known.end_of(count).low

    def _sweep(self, grid: list[Margin], budget: Budget) -> None:
        """One tree for each range between two margins of the grid."""
        problem, known, tolerance = self.problem, self.known, float(TOLERANCE) / 2
        rays = rays_of(problem)
        if rays is None or rays.shape[1] > MOST_SWEPT_DIMENSIONS:
            return
        directions = [_direction(problem, witness) for _, _, witness in known.reached]
        # The first step is passed over, since ties make the margins near 0 very slow.
        first = max(_cosine(problem, known.reached[0][0]), tolerance)
        ends = [first, *(max(_cosine(problem, margin), first) for margin in grid)]
        hemisphere = DHem(Matrix.of_integers(rays), problem.weights)
        reached, bounds = sweep_margins(hemisphere, directions, ends, tolerance, budget)
        for cosine, count, direction in reached:
            known.reach(below(_margin_of_cosine(problem, cosine)), count, direction)
        for cosine, count in bounds:
            known.bound(above(_margin_of_cosine(problem, cosine)), count)


def _just_past(margin: Margin) -> Margin:
    start = below(float(margin)) if margin.rational is None else margin
    return Margin.of(min(start + TOLERANCE, 1))


def _cosine(problem: GeometricProblem, margin: Margin) -> float:
    return math.sqrt(1 - margin.inner_squared if isinstance(problem, DOB) else margin.squared)


def _margin_of_cosine(problem: GeometricProblem, cosine: float) -> float:
    """A ball of rays holds those of a hemisphere, at the margin 1 - sqrt(1 - cosine^2)."""
    cosine = min(max(cosine, 0), 1)
    if not isinstance(problem, DOB):
        return cosine
    return cosine**2 / (1 + math.sqrt((1 - cosine) * (1 + cosine)))


def _direction(problem: GeometricProblem, witness: Any) -> tuple[int, ...]:
    if isinstance(witness, Halfspace):
        assert isinstance(problem, HalfspaceProblem)
        return tuple(problem.normal(witness))
    return primitive(witness.center if isinstance(witness, Ball) else witness)

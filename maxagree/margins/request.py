"""From what the user asked for to the problem that is searched, and back."""

from __future__ import annotations

from numbers import Integral
from typing import Any

from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.exact.numbers import quoted
from maxagree.margins.plan import (
    ASTRONOMICAL,
    Plan,
    margin_of_size,
    number_of_subsets,
    papers_size,
    pruned_depth,
    sharp_size,
)
from maxagree.margins.space import Space
from maxagree.problems import (
    BSH,
    DOB,
    Ball,
    DHem,
    GeometricProblem,
    Halfspace,
    Problem,
    known_class,
)
from maxagree.problems.constraints import decline
from maxagree.reductions import CapToBall, Reduced, RelaxMargin, Standardise, chain

METHODS = ("auto", "pruned", "subsets", "paper")


def geometric(problem: Any) -> GeometricProblem:
    decline(problem, "an approximation by margins")
    if isinstance(problem, GeometricProblem):
        known_class(problem, "approximated")
        return problem
    if isinstance(problem, Problem):
        raise InputError(f"{type(problem).__name__} has no margins: reduce it to BSH first")
    raise InputError(f"a problem such as BSH(X, y) is needed, not {quoted(problem)}")


def standardised(problem: Problem) -> Reduced:
    _check_standardisable(problem)
    return Standardise().apply(problem)


def _check_standardisable(problem: Problem) -> None:
    if not isinstance(problem, BSH):
        raise InputError(
            f"standardize: only BSH keeps its counts when columns are shifted and scaled, "
            f"not {type(problem).__name__}"
        )


def trivial_count(problem: GeometricProblem) -> tuple[int, str]:
    """A count that takes no search, and where it comes from."""
    if isinstance(problem, BSH):
        positive = int(problem.weights[problem.labels > 0].sum())
        return max(positive, problem.size - positive), "naming the larger class"
    if isinstance(problem, DOB) and not problem.of_rays:
        return int(problem.weights.max()), "a ball around one point"
    nonzero = int(problem.weights[problem.points.nonzero_rows()].sum())
    return (nonzero + 1) // 2, "a random direction or its opposite"


class Request:
    """The checked arguments of `approximate`."""

    def __init__(self, problem: Any, margin: Any, k: Any, method: str, standardize: bool) -> None:
        self.problem = geometric(problem)
        _check(margin, k, method)
        if standardize:
            _check_standardisable(problem)
        self.method, self.standardize = method, standardize
        self.k = None if k is None else min(int(k), ASTRONOMICAL)
        self.margin = None if margin is None else problem.exact_margin(margin)
        if method == "paper" and k is None and not self.margin:
            raise InputError("method paper: no k is enough for the margin 0")


class Target:
    """The DHem or the DOB of points that a request reduces to, and the way back from it."""

    problem: DHem | DOB

    def __init__(self, request: Request) -> None:
        self._request, problem, standardize = request, request.problem, request.standardize
        self._steps = [standardised(problem)] if standardize else []
        source: Any = self._steps[0].target if standardize else problem
        target, mu = source, request.margin or Margin.of(0)
        if not isinstance(source, DOB):
            target, mu = self._reduce(source, mu)
        self.route = (type(problem).__name__,) + tuple(
            type(step.target).__name__ for reduced in self._steps for step in reduced.steps
        )
        self._k = request.k or (papers_size(mu) if request.method == "paper" else None)
        self._of_rays = isinstance(target, DOB) and target.of_rays
        if self._of_rays:
            # The smallest ball around unit vectors is centred on their maximum-margin normal.
            target = DHem(target.points, target.weights)
            mu = Margin.sqrt(1 - mu.inner_squared)
        self.problem, self.margin = target, mu

    def _reduce(self, source: GeometricProblem, mu: Margin) -> tuple[Any, Margin]:
        if not isinstance(source, BSH) and not source.points.nonzero_rows().any():
            return DHem(source.points, source.weights), mu  # Reductions drop zero rows.
        route = chain(type(source), DHem)
        if self._request.method == "paper":
            route = route >> CapToBall() >> RelaxMargin()
        self._steps.append(route.apply(source, margin=mu))
        return self._steps[-1].target, self._steps[-1].margin

    def plan(self, space: Space) -> Plan:
        k = self._k or min(sharp_size(self.margin, space.ball), max(space.rank, 1))
        depth = None
        if self._k is None and self._request.method != "subsets":
            depth = min(pruned_depth(self.margin, space.ball), space.size)
        subsets = number_of_subsets(space.size, min(k, space.rank))
        return Plan(k, subsets, space.size, depth, exact=k >= space.rank)

    def margin_of_size(self, k: int) -> Margin:
        return self.source_margin(margin_of_size(k, isinstance(self.problem, DOB)))

    def source_margin(self, margin: Margin) -> Margin:
        """The user's margin that means the same as this one on the target."""
        source = self._request.problem
        return CapToBall().margin(margin) if isinstance(source, DOB) and source.of_rays else margin

    def pull_back(self, solution: Any) -> Halfspace | Ball:
        if self._of_rays:
            assert isinstance(self.problem, DHem)
            solution = CapToBall().forward(self.problem, solution, Margin.of(0))
        for reduced in reversed(self._steps):
            solution = reduced.pull_back(solution)
        return solution


def _check(margin: Any, k: Any, method: str) -> None:
    if method not in METHODS:
        raise InputError(f"method {quoted(method)} is unknown; use {', '.join(METHODS)}")
    if (margin is None) == (k is None):
        raise InputError("give either a margin or a subset size k")
    if k is not None and (isinstance(k, bool) or not isinstance(k, Integral) or k < 1):
        raise InputError(f"k: {quoted(k)} is not a positive integer")
    if k is not None and method == "pruned":
        raise InputError("method pruned takes a margin, not k")

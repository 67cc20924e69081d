"""The optimum of one side of a reduction, found without running any reduction."""

from __future__ import annotations

from math import inf
from typing import Any, NamedTuple

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.exact.matrix import Matrix
from maxagree.problems import (
    BSH,
    QUBO,
    BooleanProblem,
    DHem,
    HalfspaceProblem,
    LabelledProblem,
    MaxCut,
    Problem,
    shipped_class,
)
from maxagree.problems.objective import plain_bound, sign
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options
from maxagree.solvers.enumeration import enumerable
from maxagree.solvers.own_models import WrongModel, has_model, solve_own
from maxagree.solvers.race import run_alone
from maxagree.solvers.registry import ENGINES
from maxagree.solvers.solving import solve
from maxagree.verification.watchdog import ProcessorBudget, watched

_TINY = 16  # Up to this many items, or truth values, brute force gets all the time.
_SMALL = 120  # Up to this many items brute force is tried first, to spare compiling an engine.
_FIRST_TRY = 1  # seconds
_ENUMERATED_FIRST = 2048  # Solutions, before a model is used. It takes about as long.
_USUAL_SECONDS = 10  # For each optimum, if the call has no time limit.
_GRACE = 10  # Seconds past its limit, after which a search is stuck in a user's code.


class Bracket(NamedTuple):
    """The optimum lies from `count`, which `solution` reaches, to `bound`.

    Without a solution the count is the worst infinity. If none is feasible, so is the bound.
    """

    solution: Any
    count: Any  # type: ignore[assignment]
    bound: Any
    cause: str = "an exact tie with the margin has no rational solution"
    """Why the two differ."""
    by_model: bool = False
    """Whether the bound is a float solver's word on the problem's PuLP model."""

    @staticmethod
    def of(problem: Problem, margin: Margin, solution: Any, bound: Any) -> Bracket:
        """A bound of None says that no solution is feasible."""
        worst = -sign(problem) * inf
        count = worst if solution is None else problem.count(solution, margin)
        return Bracket(solution, count, worst if bound is None else bound)

    @staticmethod
    def unknown(problem: Problem, cause: str) -> Bracket:
        return Bracket(None, -sign(problem) * inf, plain_bound(problem), cause)

    @property
    def tight(self) -> bool:
        return self.count == self.bound

    def improved(self, problem: Problem, solution: Any, count: int) -> Bracket:
        is_better = sign(problem) * count > sign(problem) * self.count
        return self._replace(solution=solution, count=count) if is_better else self

    def __str__(self) -> str:
        if self.solution is None:
            return "infeasible" if self.tight else "unknown"
        return str(self.count) if self.tight else "{} to {}".format(*sorted(self[1:3]))


class Optima:
    """Solves each problem once, within `seconds`. `engines` allows more than brute force."""

    def __init__(self, seconds: float, *, engines: bool = True) -> None:
        self.seconds, self._engines = seconds, engines
        self._known: dict[tuple[int, Margin], tuple[Problem, Bracket]] = {}
        self.ran_out = False
        """Whether any search has met its time limit."""

    def of(self, problem: Problem, margin: Margin) -> Bracket:
        key = id(problem), margin  # A user's class may not be hashable.
        if key not in self._known:
            self._known[key] = problem, self._find(problem, margin)
        return self._known[key][1]

    def _find(self, problem: Problem, margin: Margin) -> Bracket:
        is_shipped = shipped_class(problem) is not None
        if not is_shipped and not enumerable(problem):
            return Bracket.unknown(problem, f"{type(problem).__name__} has no `solutions` to try")
        few_values = isinstance(problem, BooleanProblem) and problem.n <= _TINY
        needs_reduction = isinstance(problem, MaxCut | QUBO)  # No engine takes these as they are.
        if not is_shipped or needs_reduction or len(problem) <= _TINY or few_values:
            return self._solve(problem, margin, "brute", self.seconds)
        found = Bracket.unknown(problem, "it is too large for brute force")
        if len(problem) <= _SMALL:
            found = self._solve(problem, margin, "brute", min(self.seconds, _FIRST_TRY))
        if found.tight or not self._engines:
            self.ran_out |= len(problem) > _SMALL
            return found
        try:
            other = self._by_engine(problem, margin)
        except InputError as refusal:  # The instance is too large for it, and nothing is wrong.
            return found._replace(cause=f"{problem!r} was not solved: {refusal}")
        other = other.improved(problem, found.solution, found.count)
        return other._replace(bound=min(found.bound, other.bound))

    def _by_engine(self, problem: Problem, margin: Margin) -> Bracket:
        if not isinstance(problem, HalfspaceProblem):
            return self._solve(problem, margin, "auto", self.seconds)
        if problem.constraints:  # Only a reduction would carry them to an engine.
            return self._solve(problem, margin, "brute", self.seconds)
        # The class defines its count by the inequalities a·v > 0. The engine gets those very
        # rows, so a fault in a reduction cannot reach the answer.
        found = self._solve(inequalities_of(problem), margin, "auto", self.seconds)
        solution = problem.halfspace(found.solution.w)
        return found._replace(solution=solution, count=problem.count(solution, margin))

    def _solve(self, problem: Problem, margin: Margin, method: str, limit: float) -> Bracket:
        is_shipped, budget = shipped_class(problem) is not None, ProcessorBudget(limit)
        # The package's own searches heed their limit, but may first have to be compiled.
        seconds = inf if is_shipped else limit + _GRACE
        with watched(seconds, lambda: f"the search for the optimum of {problem!r}"):
            if not is_shipped:
                found = _search_own(problem, margin, budget)
            elif method == "brute":
                # `solve` would tidy the solution and explain infeasibility, at twice the cost.
                options = Options(margin=problem.exact_margin(margin))
                outcome = run_alone(ENGINES[method], problem, options, budget)
                bound = None if outcome.bound is None or outcome.bound < 0 else outcome.bound
                found = Bracket.of(problem, margin, outcome.solution, bound)
            else:
                result = solve(problem, method, margin, min(limit, budget.remaining()))
                if result.interrupted:
                    raise KeyboardInterrupt
                found = Bracket.of(problem, margin, result.solution, result.bound)
                # Only a tie with a margin leaves a search open long before its limit.
                budget.cut_short = not margin or result.seconds > limit / 2
        if found.tight or not budget.cut_short:
            return found
        self.ran_out = True
        advice = "" if is_shipped or has_model(problem) else "; give it a `pulp_model`"
        return found._replace(cause=f"{problem!r} was not solved within {limit:.3g} s{advice}")


def _search_own(problem: Problem, margin: Margin, budget: Budget) -> Bracket:
    try:
        outcome = solve_own(problem, Options(margin=margin), budget, _ENUMERATED_FIRST)
    except WrongModel as error:
        return Bracket.unknown(problem, str(error))
    found = Bracket.of(problem, margin, outcome.solution, outcome.bound)
    if outcome.solver_optimal and not found.tight:
        found = Bracket.of(problem, margin, outcome.solution, outcome.solver_bound)
        found = found._replace(by_model=True)
    return found._replace(cause="; ".join(outcome.notes))


def inequalities_of(problem: HalfspaceProblem) -> DHem:
    """The hemisphere problem on the integer rows a. Sparse points stay sparse."""
    rows = problem.points.lifted() if isinstance(problem, BSH) else problem.points
    rows = rows.scaled(problem.labels) if isinstance(problem, LabelledProblem) else rows
    return DHem(Matrix(rows.stored, np.ones(len(rows), np.int64)), problem.weights)


def seconds_for_each(time_limit: float | None, steps: int) -> float:
    """The time for one optimum. A chain has one more than it has steps, and its maps need time."""
    return _USUAL_SECONDS if time_limit is None else float(time_limit) / (steps + 2)


def cause_of(*brackets: Bracket) -> str:
    """Why the first of these that is not tight is not."""
    return next((bracket.cause for bracket in brackets if not bracket.tight), "")

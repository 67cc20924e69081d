"""Every search for a halfspace has a solution to start from, and keeps to the time limit.

An exact search begins with passes over the whole table that cannot be interrupted. So it is
begun only if those fit in memory and in the time that is left.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

from maxagree.exact.matrix import Matrix
from maxagree.limits import MAX_CELLS
from maxagree.problems.constraints import IntegerWeights, MaxFeatures
from maxagree.solvers.budget import GRACE, Budget
from maxagree.solvers.engine import Outcome
from maxagree.solvers.primal_heuristic import primal_heuristic
from maxagree.solvers.task import Task

HEURISTIC = "heuristic"
"""The method of a result for which no exact search was begun."""

_SMALL_ENTRIES, _SMALL_DIMENSION = 20_000, 64
"""A search on a table within these sizes starts from a guess of its own within milliseconds."""


def with_a_primal_heuristic(
    task: Task, race: Callable[[Budget], Outcome], is_auto: bool, seed: int, budget: Budget
) -> Outcome:
    """What the race finds, or the primal heuristic if that is better."""
    problem = task.problem
    shape = problem.points.shape
    # These two constraints have searches whose own guesses obey them, and are as quick.
    limited = any(isinstance(each, MaxFeatures | IntegerWeights) for each in problem.constraints)
    if not is_small(shape) and (not limited or obstacle(shape, math.inf, long_integers=False)):
        return _on_a_large_table(task, race, is_auto, seed, budget)
    # Most such searches end sooner than the heuristic would, so it runs only if needed.
    outcome = race(budget.child())
    may_gain = task.count < 0 or not limited  # Under those limits it adds only constant answers.
    if may_gain and task.count < outcome.bound and not outcome.solver_optimal:
        primal_heuristic(task, seed, budget.grace(GRACE / 2))  # The postsolve needs the rest.
    return replace(outcome, solution=task.solution)


def is_small(shape: tuple[int, int]) -> bool:
    return math.prod(shape) <= _SMALL_ENTRIES and min(shape) <= _SMALL_DIMENSION


def obstacle(shape: tuple[int, int], seconds: float, *, long_integers: bool) -> str | None:
    """Why exact work on such a table cannot be begun with so much time left, if it cannot."""
    rows, columns = shape
    if max(rows, columns) * columns > MAX_CELLS:  # A simplex tableau is at least square.
        return f"a table of {rows:,} x {columns:,} is too large for an exact search"
    # This is roughly the time that the searches take before they find or prove anything.
    passes = (2.5e-6 if long_integers else 6e-7) * rows * columns
    if seconds < passes + 4e-9 * (rows + columns) * columns * min(shape):
        return "the time limit is too short for an exact search of so large a table"
    return None


def obstacle_for(points: Matrix, budget: Budget) -> str | None:
    return obstacle(points.shape, budget.remaining(), long_integers=points.entries.dtype == object)


def no_search_will_fit(points: Matrix, budget: Budget) -> bool:
    """Whether no exact search is likely to follow, so a heuristic may use all the time."""
    seconds = budget.remaining()
    return seconds < math.inf and obstacle_for(points, budget.child(0.75 * seconds)) is not None


def budget_for_searching(points: Matrix, budget: Budget) -> Budget:
    """A budget that leaves the time to round a solution, pull it back and count it."""
    entry = 4.5e-7 if points.entries.dtype == object else 1.5e-7
    recount = entry * points.entries.size + 6e-7 * len(points) + 6e-6 * points.shape[1]
    return budget.child(max(budget.remaining() - recount, budget.remaining() / 2))


def _on_a_large_table(
    task: Task, race: Callable[[Budget], Outcome], is_auto: bool, seed: int, budget: Budget
) -> Outcome:
    problem, points = task.problem, task.problem.points
    scope = budget_for_searching(points, budget)
    persist = no_search_will_fit(points, scope) and not problem.constraints
    primal_heuristic(task, seed, scope, persist=persist)
    bound = problem.size
    if problem.name != "bsh":  # A zero row is never right.
        bound = int(problem.weights[points.nonzero_rows()].sum())
    budget.report(task.count, bound)
    cause = obstacle_for(points, scope)
    if task.count == bound and (cause or is_auto):
        reason = {"chosen_because": "the primal heuristic gets every row right"}
        return Outcome(task.solution, bound, details=reason, method="separable")
    if cause is None:
        outcome = race(scope)
    else:
        notes = () if budget.interrupted else (f"this is a heuristic's answer: {cause}",)
        outcome = Outcome(task.solution, min(bound, task.bound), notes, method=HEURISTIC)
    if scope.cut_short:
        budget.stop()
        budget.should_stop()  # This marks it as cut short too.
    return outcome

"""Comparing solutions of any problem, whether it counts items or has a `value` of its own."""

import math
from typing import Any

from maxagree.problems.decision import Decision
from maxagree.problems.problem import Problem


def sign(problem: Problem | type[Problem]) -> int:
    """1 if more is better and -1 if less is, so that `sign * value` is always maximised."""
    return 1 if problem.sense == "max" else -1


def is_feasible(problem: Problem, solution: Any, margin: Any = 0) -> bool:
    """A user's own `feasible` need not know of margins."""
    return bool(problem.feasible(solution, margin) if margin else problem.feasible(solution))


def plain_bound(problem: Problem) -> Any:
    """The bound on the optimum that needs no search. It is infinite if there is none."""
    if isinstance(problem, Decision):
        return 1
    counts_up = problem.has_items() and problem.sense == "max"
    return problem.size if counts_up else sign(problem) * math.inf

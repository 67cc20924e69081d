"""Solving a problem of the user's own by its own meaning: try every one of its `solutions`."""

import math
from collections.abc import Iterator
from functools import lru_cache
from random import Random
from typing import Any

from maxagree.problems import Problem, Subsets
from maxagree.problems.meaning import overrides
from maxagree.problems.objective import is_feasible, plain_bound, sign
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Outcome

_REPORT_EVERY = 4096  # solutions
_NO_SOLUTION: Any = None  # The usual bound for that, -1, could be a value of the user's problem.


def enumerate_solutions(
    problem: Problem, options: Options, budget: Budget, most: float = math.inf
) -> Outcome:
    """Try at most `most` solutions. If some were left, `details` has the number that were tried."""
    best: Any = None
    best_value, bound = 0, plain_bound(problem)
    for tried, solution in enumerate(problem.solutions()):
        if tried >= most or (tried and budget.should_stop()):
            return Outcome(best, bound, details={"solutions": tried}, method="brute")
        if is_feasible(problem, solution, options.margin):
            value = problem.count(solution, options.margin)
            if best is None or sign(problem) * (value - best_value) > 0:
                best, best_value = solution, value
            if best_value == bound:
                break
        if best is not None and tried % _REPORT_EVERY == 0 and math.isfinite(bound):
            budget.report(best_value, bound)
    return Outcome(best, _NO_SOLUTION if best is None else best_value, method="brute")


def enumerable(problem: Problem) -> bool:
    return overrides(problem, Problem, "solutions")


@lru_cache(maxsize=256)
def builds_a_list(kind: type[Problem]) -> bool:
    """Whether `solutions` makes them all at once, which a large instance would never survive."""
    for size in (2, 3, 4):
        try:
            return not isinstance(
                kind.random(size, Random(0)).solutions(), Iterator | Subsets | range
            )
        except Exception:  # The class may have no `random`, or no instance of this size.
            continue
    return False

"""Plain exact solvers for small instances, which use no reduction and no compiled code."""

import math

from maxagree.problems import PROBLEMS, MaxE2Sat
from maxagree.problems.constraints import ALL
from maxagree.solvers.engine import Engine
from maxagree.solvers.task import Task

_MOST_ITEMS, _MOST_DIMENSIONS = 16, 7


def cost(task: Task) -> float:
    """Nothing at teaching size, where every other engine would first have to be compiled."""
    problem = task.problem
    if isinstance(problem, MaxE2Sat):
        is_small = problem.n <= _MOST_ITEMS and len(problem) <= _MOST_ITEMS**2
    else:
        is_small = len(problem) <= _MOST_ITEMS and problem.dimension <= _MOST_DIMENSIONS
    return 0 if is_small else math.inf


ENGINE = Engine(
    "brute",
    tuple(PROBLEMS.values()),
    summary="plain enumeration without reductions; for small inputs",
    module=f"{__name__}.search",
    cost=cost,
    margins=True,
    constraints=ALL,
)

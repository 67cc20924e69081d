"""Separable data needs no search: a halfspace that gets every row right is its own proof."""

import math

from maxagree.problems import DHem
from maxagree.problems.constraints import Linear, MaxErrors, Required, Signs
from maxagree.solvers.engine import Engine
from maxagree.solvers.task import Task

_NEARLY_ALL = 0.99
_LARGE = 20_000
"""With this many entries, the primal heuristic has had a long look before the race."""


def cost(task: Task) -> float:
    """One linear program, which is so cheap beside a search that it is always worth a try."""
    problem = task.problem
    is_settled = task.solution is not None and math.prod(problem.points.shape) > _LARGE
    if is_settled and problem.satisfied(task.solution).mean() < _NEARLY_ALL:
        return math.inf
    return 1


ENGINE = Engine(
    "separable",
    DHem,
    summary="one linear program, confirmed exactly",
    module=f"{__name__}.running",
    cost=cost,
    constraints=(Required, MaxErrors, Signs, Linear),
    certificates=True,
)

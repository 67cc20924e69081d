"""When no search can finish a large formula in time, its solution is what the user gets.

This entrant then claims a large share of the work for the part's one long run of annealing.
"""

import math

from maxagree.problems import MaxE2Sat
from maxagree.problems.constraints import ON_ROWS
from maxagree.solvers.engine import Engine
from maxagree.solvers.formulas.task import MANY_CAPS, PartTask

_LARGE = 300
"""On fewer variables, the searches' own slices of annealing soon find the best solution."""
_TIME_LIMITS = 5
"""The race takes a cost of ten time limits for hopeless, and shares by the inverse square. So this
gets four times the work of each hopeless search, and next to none of one that is likely to end."""


def cost(task: PartTask) -> float:
    if len(task.part.variables) < _LARGE and len(task.part.caps) <= MANY_CAPS:
        return math.inf
    return _TIME_LIMITS * 1000 * task.budget.time_limit


ENGINE = Engine(
    "annealing",
    MaxE2Sat,
    summary="one long run of simulated annealing",
    module=f"{__name__}.running",
    cost=cost,
    constraints=ON_ROWS,
    tree=True,
    certificates=True,
    by_parts=True,
)

"""When no search can finish a large formula in time, its solution is what the user gets.

This entrant then claims a large share of the work for the part's one long run of annealing.
"""

import math

from maxagree.problems.constraints import ON_ROWS
from maxagree.solvers.formulas.task import MANY_CAPS, PartTask, part_engine

_LARGE = 300
"""On fewer variables, the searches' own slices of annealing soon find the best solution."""
_TIME_LIMITS = 5
"""The race takes a cost of ten time limits for hopeless, and shares by the inverse square. So this
gets four times the work of each hopeless search, and next to none of one that is likely to end."""


def cost(task: PartTask) -> float:
    if len(task.part.variables) < _LARGE and len(task.part.caps) <= MANY_CAPS:
        return math.inf
    return _TIME_LIMITS * 1000 * task.budget.time_limit


ENGINE = part_engine(__name__, "one long run of simulated annealing", cost, ON_ROWS)

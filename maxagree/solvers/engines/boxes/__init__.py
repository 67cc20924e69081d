"""Branch and bound over boxes: `method="boxes"`.

`centres` splits boxes of centres, for the densest ball.
"""

from maxagree.exact.margin import Margin
from maxagree.problems import DOB, Problem
from maxagree.problems.constraints import ON_ROWS
from maxagree.solvers.engine import Engine
from maxagree.solvers.task import Task

_MOST_DIMENSIONS = 200
"""A frame takes memory that grows with the square of the dimension."""


def cost(task: Task) -> float:
    return len(task.problem) / 100 * 3.5 ** (task.problem.dimension - 2)


def _exceptions(problem: Problem, margin: Margin) -> str | None:
    is_too_wide = getattr(problem, "dimension", 0) > _MOST_DIMENSIONS
    return f"a problem of more than {_MOST_DIMENSIONS} dimensions" if is_too_wide else None


ENGINE = Engine(
    "boxes",
    DOB,
    summary="splits boxes of centres",
    module=f"{__name__}.centres.running",
    cost=cost,
    margins=True,
    constraints=ON_ROWS,
    rays=False,
    exceptions=_exceptions,
    tree=True,
    certificates=True,
)

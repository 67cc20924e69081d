"""Branch and bound over boxes: `method="boxes"`.

`directions` splits boxes of directions, for halfspaces and balls of rays. `centres` splits boxes of
centres, for all other balls.
"""

from dataclasses import replace

from maxagree.exact.margin import Margin
from maxagree.problems import DOB, DHem, Problem
from maxagree.solvers.engine import Engine
from maxagree.solvers.engines import cones
from maxagree.solvers.engines.cones import costs
from maxagree.solvers.task import Task

_MOST_DIMENSIONS = 200
"""For centres, a frame takes memory that grows with the square of the dimension."""


def has_free_centre(problem: Problem) -> bool:
    return isinstance(problem, DOB) and not problem.of_rays


def cost(task: Task) -> float:
    if has_free_centre(task.problem):
        # Of more points, the grids and the first splits decide most at once.
        return min(len(task.problem), 20_000) / 100 * 3.5 ** (task.problem.dimension - 2)
    return costs.of_boxes_at_first(task)


def _exceptions(problem: Problem, margin: Margin) -> str | None:
    if not has_free_centre(problem):
        return cones.exceptions(problem, margin)
    is_too_wide = isinstance(problem, DOB) and problem.dimension > _MOST_DIMENSIONS
    return f"a problem of more than {_MOST_DIMENSIONS} dimensions" if is_too_wide else None


ENGINE = Engine(
    "boxes",
    (DHem, DOB),
    summary="splits boxes of directions or of centres; for few dimensions",
    module=f"{__name__}.running",
    cost=cost,
    margins=True,
    constraints=cones.ENGINE.constraints,
    exceptions=_exceptions,
    tree=True,
    certificates=True,
    rivals=(replace(cones.ENGINE, name="boxes", cost=costs.of_cones_after_boxes),),
)

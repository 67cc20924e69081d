"""The textbook model on a floating-point solver: `method="milp"`."""

from maxagree.problems import PROBLEMS
from maxagree.problems.constraints import ALL
from maxagree.solvers.engine import Engine

ENGINE = Engine(
    "milp",
    tuple(PROBLEMS.values()),
    summary="the textbook model, on a floating-point solver",
    module=f"{__name__}.running",
    margins=True,
    constraints=ALL,
)

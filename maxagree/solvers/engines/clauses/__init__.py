"""Weighted MAX-2-SAT by branch and bound: `method="clauses"`.

`network` holds the formula, `propagation` bounds a node, and `branching` searches. Under caps, the
same loop bounds a node in several objectives, whose networks `state` keeps side by side.
"""

from maxagree.problems import MaxE2Sat
from maxagree.problems.constraints import ON_ROWS
from maxagree.solvers.engine import Engine
from maxagree.solvers.formulas.task import PartTask


def cost(task: PartTask) -> float:
    """An easy formula ends within one turn. Only the gap after that tells what is left to do."""
    return 10


ENGINE = Engine(
    "clauses",
    MaxE2Sat,
    summary="branch and bound on truth values",
    module=f"{__name__}.running",
    cost=cost,
    constraints=ON_ROWS,
    tree=True,
    certificates=True,
    by_parts=True,
)

"""Weighted MAX-2-SAT by branch and bound: `method="clauses"`.

`network` holds the formula, `propagation` bounds a node, `branching` searches, and `annealing`
finds the incumbents. `parts` splits a formula into the parts that share no variable.

Under constraints, `two_sat` satisfies the required clauses and `constrained` makes them heavy.
A part that a cap ties goes to `capped_search`, which has the same loop bound several objectives.
"""

from maxagree.problems import MaxE2Sat
from maxagree.problems.constraints import ON_ROWS
from maxagree.solvers.engine import Engine
from maxagree.solvers.task import PartTask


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

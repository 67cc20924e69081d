"""Weighted MAX-2-SAT by branch and bound: `method="clauses"`.

`network` holds the formula, `propagation` bounds a node, and `branching` searches. Under caps, the
same loop bounds a node in several objectives, whose networks `state` keeps side by side.
"""

from maxagree.problems.constraints import ON_ROWS
from maxagree.solvers.formulas.task import PartTask, part_engine


def cost(task: PartTask) -> float:
    """An easy formula ends within one turn. Only the gap after that tells what is left to do."""
    return 10


ENGINE = part_engine(__name__, "branch and bound on truth values", cost, ON_ROWS)

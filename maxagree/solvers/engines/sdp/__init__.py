"""Weighted MAX-2-SAT by semidefinite bounds: `method="sdp"`.

`relaxation` solves the semidefinite relaxation of the cost's quadratic form in low rank, with
`lagrangian` for the vectors and `inequalities` and `separation` for cutting planes.
`duals` turns the result into a proved bound, `node` decides when to branch, and `search` is the
tree. `low_rank` bounds formulas that are too large for that tree.
"""

import math

from maxagree.solvers.formulas.task import PartTask, part_engine

MOST_VARIABLES = 1000
"""The tree's dense matrices then take a tenth of a second each, and its root several seconds."""


def cost(task: PartTask) -> float:
    """The cost of the root, whose gap then tells the size of the tree."""
    variables = len(task.part.variables)
    if not task.may_block(3e-7):
        return math.inf
    return 20 + (variables**2 / 200 if variables <= MOST_VARIABLES else variables / 2)


ENGINE = part_engine(__name__, "branch and cut with semidefinite bounds", cost)

"""Weighted MAX-CUT and MAX-2-SAT by branch and cut on odd cycles: `method="cycles"`.

`separation` finds the violated cycles, `relaxation` solves the linear program and proves its bound
in integers, and `search` is the tree.
"""

import math

import numpy as np

from maxagree.solvers.formulas.literals import numbered
from maxagree.solvers.formulas.task import PartTask, part_engine

MOST_CLAUSES = 1_000_000
"""A round then takes about a second, in which nothing can stop it."""
_MOST_DEGREE = 8
"""At a greater mean degree, the bound is far weaker than the semidefinite one."""


def cost(task: PartTask) -> float:
    """The cost of the root, whose gap then tells the size of the tree."""
    variables, ends = len(task.part.variables), np.abs(task.part.clauses)
    if len(ends) > min(MOST_CLAUSES, 4 * _MOST_DEGREE * variables) or not task.may_block(1e-6):
        return math.inf
    edges = len(numbered(np.minimum(*ends.T) * variables + np.maximum(*ends.T))[0])
    edges -= len(np.unique(ends[ends[:, 0] == ends[:, 1], 0]))
    return 30 + edges / 20 if 2 * edges <= _MOST_DEGREE * variables else math.inf


ENGINE = part_engine(
    __name__, "branch and cut on odd cycles; for sparse graphs such as grids", cost
)

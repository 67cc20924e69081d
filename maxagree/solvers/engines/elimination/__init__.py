"""Weighted MAX-2-SAT by variable elimination, for a small width: `method="elimination"`.

`ordering` finds an order, `tables` eliminates in it, and `search` does that in slices.
"""

import math

from maxagree.solvers.formulas.task import PartTask, part_engine

_MOST_CLAUSES_PER_VARIABLE = 100
"""Unless clauses repeat, a denser formula has too great a width."""

_FEW_VARIABLES = 64
"""The clause search should have the first turn at such a part, which it usually ends at once."""


def cost(task: PartTask) -> float:
    """The cost of finding an order, which then tells the rest exactly."""
    variables, clauses = len(task.part.variables), len(task.part.clauses)
    if clauses > _MOST_CLAUSES_PER_VARIABLE * variables or not task.may_block(3e-7):
        return math.inf
    return (11 if variables <= _FEW_VARIABLES else 1) + variables / 300 + clauses / 3000


ENGINE = part_engine(__name__, "dynamic programming on formulas and graphs of small width", cost)

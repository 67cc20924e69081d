"""Formulas that encode a heaviest clique or independent set, by clique covers: `method="cliques"`.

`formulas.conflict_graph` recognises such a formula, `branching` bounds and searches, and `ordering`
numbers the vertices for it. `tabu` finds the incumbents, and `search` is the tree.
"""

from maxagree.problems import MaxE2Sat
from maxagree.problems.constraints import Required
from maxagree.solvers.engine import Engine
from maxagree.solvers.formulas.task import PartTask


def cost(task: PartTask) -> float:
    """The cost of the first tabu search. Random paths down the tree then tell its size."""
    return 11 + len(task.part.clauses) / 5000


ENGINE = Engine(
    "cliques",
    MaxE2Sat,
    summary="branch and bound on clique covers; for cliques and independent sets",
    module=f"{__name__}.running",
    cost=cost,
    constraints=(Required,),
    tree=True,
    certificates=True,
    by_parts=True,
)

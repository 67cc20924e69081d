"""Formulas that encode a heaviest clique or independent set, by clique covers: `method="cliques"`.

`formulas.conflict_graph` recognises such a formula, `branching` bounds and searches, and `ordering`
numbers the vertices for it. `tabu` finds the incumbents, and `search` is the tree.
"""

from maxagree.solvers.formulas.task import PartTask, part_engine


def cost(task: PartTask) -> float:
    """The cost of the first tabu search. Random paths down the tree then tell its size."""
    return 11 + len(task.part.clauses) / 5000


ENGINE = part_engine(
    __name__, "branch and bound on clique covers; for cliques and independent sets", cost
)

"""The conflict search: branch and cut, for hemispheres and balls, in any dimension and margin.

A conflict is a set of rows that cannot all be right; a minimal one is known as an irreducible
infeasible subsystem (IIS). The fewest errors are the least weight that meets every conflict, which
is a covering problem with no big-M.

    running          from a problem to the search, and back to an outcome
    parameters       the settings that tests and `method="covering"` vary
    details          the covering model that a result reports
    search           the tree as the driver sees it
    branch_and_cut   the rounds of cuts at one node, and the branching
    relaxation       the node's LP; it uses `dual_simplex` and `basis_inverse`
    greedy           a first bound for big inputs
    proof_log        the exact bounds, and their lines in the certificate
    caps             limits on the errors, and required rows
    cone             inequalities on the weights
    features         a limit on the number of features
    incumbent        the best solution
    separation       what an oracle for a geometry must supply
    gordan_oracle    the oracle at margin 0; it uses `pivoting`, or else `exact_pivoting`
    enclosure        its proof of a conflict in floats
    margin_oracle    the oracles for margins and balls; they use `growing`, `stepwise`, `cliques`
"""

import math
from dataclasses import replace

from maxagree.problems import DOB, DHem
from maxagree.problems.constraints import Linear, MaxErrors, MaxFeatures, Required, Signs
from maxagree.solvers.engine import Engine, only_if_named
from maxagree.solvers.task import Task

_HIGH_RANK = 11
"""Beyond it no other engine competes, so the errors are not worth guessing."""


def cost(task: Task) -> float:
    """The conflicts multiply with the errors, and the faster the larger each conflict is."""
    rows = len(task.problem)
    if isinstance(task.problem, DOB) and not task.problem.of_rays:
        return rows * task.rank * max(1, rows / 200) / 2
    errors = task.errors if task.rank <= _HIGH_RANK else 0
    root = 20 + rows * task.rank / 80
    return task.subsets * root * math.exp(min(task.rank * errors / 60, 100))


ENGINE = Engine(
    "conflicts",
    (DHem, DOB),
    summary="branch and cut; for few errors",
    module=f"{__name__}.running",
    cost=cost,
    margins=True,
    constraints=(Required, MaxErrors, Signs, Linear, MaxFeatures),
    tree=True,
    certificates=True,
    early_bound=(DHem,),
)
COVERING = replace(
    ENGINE.tuned(signed=False),
    name="covering",
    summary="the same, slower, but its plain conflicts alone are a model with the same optimum",
    cost=only_if_named,
)

"""The densest ball where it holds few points, in any dimension: `method="reach"`.

Two points are within *reach* if one ball can hold both. The points of a ball are thus a clique of
the reach graph, and this is a clique search with colouring bounds. Each chosen point confines the
centre further, and so takes edges out of the graph.

`geometry` builds the graphs, `colouring` bounds, and `search` is the tree.
"""

import math

import numpy as np

from maxagree.exact.margin import Margin
from maxagree.problems import DOB, Problem
from maxagree.problems.constraints import MaxErrors, Required
from maxagree.solvers.engine import Engine
from maxagree.solvers.task import Task

_MOST_DIMENSIONS = 2000
"""A smallest ball takes memory that grows with the square of the dimension."""
_MOST_NEIGHBOURS = 2000
"""A node takes time in the square of its candidates, so with more it outlasts any turn."""
_SAMPLE = 100


def cost(task: Task) -> float:
    """One pass over the pairs, and a node for each point that has neighbours, as a sample shows."""
    problem, n = task.problem, len(task.problem)
    if not problem.points.fits_dense:
        return math.inf
    x = problem.points.take(slice(None, None, 1 + n // _SAMPLE)).rounded
    with np.errstate(all="ignore"):
        x = x - x[0]
        products = x @ x.T
        squares = products.diagonal() + products.diagonal()[:, None] - 2 * products
        diameter = float(min(4 * task.margin.inner_squared * problem.radius**2, 1e300))
        neighbours = n * max(int((~(squares > diameter)).sum()) - len(x), 0) / len(x) ** 2
    if neighbours > _MOST_NEIGHBOURS:
        return math.inf
    pairs = n * n * (problem.dimension + 30) / 3e7
    return float(2 + pairs + n * (min(neighbours, 20) / 100 + neighbours**2 / 2e4))


def _exceptions(problem: Problem, margin: Margin) -> str | None:
    is_too_wide = isinstance(problem, DOB) and problem.dimension > _MOST_DIMENSIONS
    return f"a problem of more than {_MOST_DIMENSIONS} dimensions" if is_too_wide else None


ENGINE = Engine(
    "reach",
    DOB,
    summary="a clique search on the points within reach of each other; for balls that hold few",
    module=f"{__name__}.running",
    cost=cost,
    margins=True,
    constraints=(Required, MaxErrors),
    rays=False,
    exceptions=_exceptions,
    tree=True,
    certificates=True,
)

"""The cone search: the densest open hemisphere, exactly, in few dimensions.

It splits the space of directions into cones, drops the rows that a cone decides, and bounds the
errors among the rest. `docs/cone-search.md` gives the method and the reasons why it is exact.

- `running` and `search` face the tree driver, and `slices` does one time slice of work on a `cone`.
- `hemisphere` is what it shares with the box search, which also runs through `running`.
- `values` turns a cone into floats with error bounds, and `stack` lays them out.
- `depth_first`, `branching` and `dual_bound` are the compiled branch and bound.
- `path` reads its state back into integers, and `degeneracy` takes over where floats stall.
- `deepening` makes the bound rise while a long search runs.
- `caps` adds limits on errors to the kernels, and `constrained` handles all constraints.
- `margin` is the search with a margin, and `costs` says when cones or boxes are the quicker.
"""

from collections.abc import Iterable, Sequence

from maxagree.exact.margin import Margin
from maxagree.numerics.compile_clock import load_clock
from maxagree.problems import DOB, DHem, GeometricProblem, Problem
from maxagree.problems.constraints import Linear, MaxErrors, MaxFeatures, Required, Signs
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Engine
from maxagree.solvers.engines.cones import costs
from maxagree.solvers.processing.presolve import MOST_REDUCED_COLUMNS

MOST_SWEPT_DIMENSIONS = 5
"""With more, one box search for each step is quicker than `sweep_margins`."""


def sweep_margins(
    problem: DHem,
    directions: Iterable[Sequence[int]],
    margins: Sequence[float],
    tolerance: float,
    budget: Budget,
) -> tuple[list[tuple[float, int, tuple[int, ...]]], list[tuple[float, int]]]:
    """opt_mu between each two of these rising margins, starting from some good directions.

    The first list has a margin, a count that is reached at it, and a direction that reaches it.
    The second has a margin, and a count that is not passed at any greater one. This raises `Stop`
    if the time runs out before the search begins.
    """
    with load_clock:
        from maxagree.solvers.engines.cones.margin.sweep import sweep

    return sweep(problem, directions, margins, tolerance, budget)


def exceptions(problem: Problem, margin: Margin) -> str | None:
    if isinstance(problem, DOB) and not problem.of_rays:
        return repr(problem)
    if problem.constraints and (margin or isinstance(problem, DOB)):
        return f"{problem!r} with constraints{' and a margin' if margin else ''}"
    is_wide = isinstance(problem, GeometricProblem) and problem.dimension > MOST_REDUCED_COLUMNS
    if is_wide and not problem.constraints:
        return f"a problem of more than {MOST_REDUCED_COLUMNS} dimensions"
    return None


ENGINE = Engine(
    "cones",
    (DHem, DOB),
    summary="splits cones of directions; for few dimensions",
    module=f"{__name__}.running",
    cost=costs.of_cones_at_first,
    margins=True,
    constraints=(Required, MaxErrors, Signs, Linear, MaxFeatures),
    exceptions=exceptions,
    tree=True,
    certificates=True,
)

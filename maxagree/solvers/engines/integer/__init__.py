"""The best halfspace with small integer weights, exactly. `docs/integer-search.md` has the method.

- `table` holds the instance in integers, and `threshold` counts on it exactly. `preparing` turns it
  into the floats of `grid` and `rows`.
- `intervals` is a search on `boxes` of weights, with `interval_stack` and the bounds of `sweep`.
- `cuts` is a branch and cut, with `cut_stack` and `branching`. `simplex` and `separation`
  fill its `pool` of conflicts, `ties` confirms those that floats cannot, and `covering` makes a
  bound of them.
- `regression` and `heuristic` find good weights, and `estimate` says what a search would cost.
- `running`, `search` and `slices` face the race and the tree driver.
"""

from dataclasses import replace

from maxagree.problems import DHem
from maxagree.problems.constraints import ALL, IntegerWeights
from maxagree.solvers.engine import Engine
from maxagree.solvers.task import Task

_EASY_MS = 30
"""An interval search of this length ends before the cut search could be estimated."""


def cost(task: Task) -> float:
    """A first look, and a node or two for each subset of the features. It is seldom less."""
    return 20 + task.problem.points.entries.size / 100 + task.subsets / 50


def _cost_of_cuts(task: Task) -> float:
    return 2 * cost(task) + _EASY_MS


INTERVALS = Engine(
    "integer",
    DHem,
    summary="splits boxes of integer weights, with conflicts; for IntegerWeights",
    module=f"{__name__}.running",
    cost=cost,
    margins=True,
    constraints=ALL,
    needs=IntegerWeights,
    tree=True,
    certificates=True,
)
CUTS = replace(INTERVALS.tuned(by="cuts"), cost=_cost_of_cuts, margins=False)
ENGINE = replace(INTERVALS, rivals=(CUTS,))

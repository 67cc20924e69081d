"""What to do when the optimum at a margin seems to need a solution that is irrational.

Rows can fit at exactly the margin, in a single direction that no rational vector has. A search
takes such a tie for a solution, which keeps its bound true. A second search, which takes it for a
conflict, then finds the best rational solution.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Resumable
from maxagree.solvers.runtime.driver import explore
from maxagree.solvers.runtime.search import Found, Incumbent, TreeSearch

_ENDINGS = {
    (True, False): "this is the best rational one",
    (True, True): "this is the best found",
    (False, False): "no rational one is feasible",
    (False, True): "no rational one was found",
}
"""By whether there is a solution, and whether the search was cut short."""


def best_rational(
    search: TreeSearch,
    first: Found,
    bound: int,
    task: Incumbent,
    options: Options,
    budget: Budget,
    solution_of: Callable[[Found], Any],
    unit: int = 1,
) -> Resumable[tuple[str, ...]]:
    """Run the second search, and give the task its solution. Returns a note if a gap is left."""
    scope = budget.child(translate=lambda count, _: (count, bound))
    alone = replace(options, proof=None, checkpoint=None, saved=None, client=None)
    explored = yield from explore(
        search, first, task, alone, scope, solution_of=solution_of, unit=unit
    )
    task.offer(solution_of(explored.found))
    if task.count == bound:
        return ()
    return (
        f"a count of {bound} seems to be reached only at an exact tie with the margin, by a "
        f"solution that is irrational; {_ENDINGS[task.solution is not None, budget.cut_short]}",
    )

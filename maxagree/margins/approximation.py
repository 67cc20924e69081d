"""`approximate`: the margin algorithm's solution, or a heuristic's where that is better."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from maxagree.exact.margin import Margin
from maxagree.margins.plan import Plan
from maxagree.margins.request import Request, Target
from maxagree.margins.scheme import Scheme
from maxagree.margins.space import Space
from maxagree.problems import HalfspaceProblem, Problem, Result
from maxagree.problems.progress import Progress
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Outcome
from maxagree.solvers.starting import with_a_primal_heuristic
from maxagree.solvers.task import Task


def approximation_plan(
    problem: Problem,
    margin: Any = None,
    *,
    k: int | None = None,
    method: str = "auto",
    standardize: bool = False,
) -> Plan:
    """What `approximate` would do with these arguments: its `k`, `subsets` and `depth`.

    >>> from maxagree.instances import planted_margin
    >>> plan = approximation_plan(planted_margin(200, 10, margin=0.5), margin=0.5)
    >>> plan.k, plan.subsets
    (4, 66018450)
    """
    target = Target(Request(problem, margin, k, method, standardize))
    return target.plan(Space(target.problem))


def approximate(
    problem: Problem,
    margin: Any = None,
    *,
    k: int | None = None,
    method: str = "auto",
    standardize: bool = False,
    time_limit: float | None = None,
    progress: Callable[[Progress], Any] | None = None,
) -> Result:
    """Find a solution whose plain count is at least opt_mu, in time polynomial for a fixed mu.

    opt_mu is the most that any solution gets right with margin mu (Ben-David and Simon 2000,
    Section 3). The result's `bound` is on the plain optimum. Its `details` hold `k`, `subsets`,
    `examined`, `guarantee_reached` and `guaranteed_margin`.

    Args:
        problem: A BSH, BSHH, BSHem, DHem or DOB.
        margin: The mu to guarantee.
        k: In place of a margin: run A_k, which tries every subset of at most k points.
        method: `subsets` (A_k), `pruned`, `auto` (the cheapest of those two and an exact
            search), or `paper` (through the reductions to DOB, with the paper's k).
        standardize: For BSH: measure margins on columns of mean 0 and deviation 1.
        time_limit: In seconds. Like Ctrl-C, it gives the best so far, without the guarantee.
        progress: Called before the search and during it with a `Progress` that also has the
            `plan`. It may raise `Stop`.

    >>> from maxagree import DHem
    >>> axes = DHem([[1, 0, 0], [0, 1, 0], [0, 0, 1]])
    >>> approximate(axes, k=2).count, approximate(axes, margin="sqrt(1/3)").count
    (2, 3)
    """
    budget, is_auto = Budget(time_limit), k is None and method == "auto"
    with budget.catching_ctrl_c():
        scheme = Scheme(Request(problem, margin, k, method, standardize), budget, progress)
        if not isinstance(problem, HalfspaceProblem):
            return scheme.run(shortcuts=is_auto).result()
        task = Task(problem, Margin.of(0), budget)

        def search(_: Budget) -> Outcome:
            scheme.run(shortcuts=is_auto)
            # The heuristic must beat the search, and never replaces a finished one that was named.
            is_final = scheme.finished and not is_auto
            if is_final or task.count <= scheme.count:
                task.solution, task.count = None, scheme.count
            return Outcome(None, scheme.bound, solver_optimal=is_final)

        scheme.bound = with_a_primal_heuristic(task, search, is_auto, 0, budget).bound
        return scheme.result(task.solution)

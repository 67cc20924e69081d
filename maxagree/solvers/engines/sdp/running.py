"""The semidefinite search on one part of a formula, or its plain bound if that is too large."""

from contextlib import suppress

from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Run
from maxagree.solvers.engines.sdp import MOST_VARIABLES, cost
from maxagree.solvers.engines.sdp.low_rank import low_rank_bounds
from maxagree.solvers.engines.sdp.node import MOST_ROUNDS
from maxagree.solvers.engines.sdp.search import SemidefiniteSearch
from maxagree.solvers.formulas.task import PartTask
from maxagree.solvers.runtime.frontier import Frontier
from maxagree.stopping import Stop

_GROWTH = 2.5
"""The tree grows by about this factor for each clause between its bound and the incumbent."""
_BOUND_SHARE = 0.5
"""The low-rank bound may take this share of the time that is left. The rest is for solutions."""


def start(task: PartTask, options: Options, budget: Budget, most_rounds: int = MOST_ROUNDS) -> Run:
    if len(task.part.variables) > MOST_VARIABLES:
        return _bound_only(task, options, budget)

    def forecast(frontier: Frontier) -> float:
        """The root's bound falls steeply for as long as it is being cut, so it says little."""
        if not frontier.nodes:
            return max(frontier.work, cost(task))
        return task.forecast(frontier.work, frontier.bound, _GROWTH)

    search = SemidefiniteSearch(task.part, options.seed, options.heuristics, most_rounds)
    return task.search(search, options, budget, forecast=forecast)


def _bound_only(task: PartTask, options: Options, budget: Budget) -> Run:
    """It leaves the branching to another engine."""
    part = task.part
    scope = budget.child(_BOUND_SHARE * budget.remaining())
    known = max(part.total - task.reported_bound, 0)
    with suppress(Stop):
        for lost, work in low_rank_bounds(part, int(known), options.seed, scope.poll):
            task.bound = min(task.bound, part.total - lost)
            budget.spend(work)
            budget.report(task.count, task.bound)
            if budget.turn_left <= 0:
                yield None
    return (yield from task.give_up(f"has more than {MOST_VARIABLES} variables"))

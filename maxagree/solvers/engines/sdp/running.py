"""The semidefinite search on one part of a formula, or its plain bound if that is too large."""

from contextlib import suppress
from dataclasses import replace

from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Outcome, Run
from maxagree.solvers.engines.clauses import running as clauses
from maxagree.solvers.engines.sdp import MOST_VARIABLES, cost
from maxagree.solvers.engines.sdp.low_rank import low_rank_bounds
from maxagree.solvers.engines.sdp.node import MOST_ROUNDS
from maxagree.solvers.engines.sdp.search import SemidefiniteSearch
from maxagree.solvers.runtime import explore
from maxagree.solvers.runtime.frontier import Frontier
from maxagree.solvers.task import PartTask
from maxagree.stopping import Stop

_GROWTH = 2.5
"""The tree grows by about this factor for each clause between its bound and the incumbent."""
_BOUND_SHARE = 0.5
"""The low-rank bound may take this share of the time that is left. The rest is for solutions."""


def start(task: PartTask, options: Options, budget: Budget, most_rounds: int = MOST_ROUNDS) -> Run:
    if task.is_capped:  # Its required clauses are too heavy for a penalty.
        return clauses.start(task, options, budget)
    if len(task.part.variables) > MOST_VARIABLES:
        return _bound_only(task, options, budget)
    return _branch_and_cut(task, options, budget, most_rounds)


def _branch_and_cut(task: PartTask, options: Options, budget: Budget, most_rounds: int) -> Run:
    def forecast(frontier: Frontier) -> float:
        """The root's bound falls steeply for as long as it is being cut, so it says little."""
        if not frontier.nodes:
            return max(frontier.work, cost(task))
        return task.forecast(frontier.work, frontier.bound, _GROWTH)

    search = SemidefiniteSearch(task.part, options.seed, options.heuristics, most_rounds)
    found, bound, nodes, notes = yield from explore(
        search, task.solution, task, options, budget, forecast=forecast
    )
    return Outcome(found, bound, notes, {"nodes": nodes})


def _bound_only(task: PartTask, options: Options, budget: Budget) -> Run:
    """If no other engine is in the race, the clause search then does the branching."""
    part, bound = task.part, task.part.total
    scope = budget.child(_BOUND_SHARE * budget.remaining())
    known = max(part.total - task.reported_bound, 0)
    with suppress(Stop):
        for lost, work in low_rank_bounds(part, int(known), options.seed, scope.poll):
            bound = min(bound, part.total - lost)
            budget.spend(work)
            budget.report(task.count, bound)
            if budget.turn_left <= 0:
                yield None
    task.bound = min(task.bound, bound)
    fault = f"has more than {MOST_VARIABLES} variables"
    outcome = yield from clauses.in_place_of(fault, task, options, budget)
    return replace(outcome, bound=min(outcome.bound, bound))

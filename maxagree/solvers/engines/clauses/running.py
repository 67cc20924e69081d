"""The clause search on one part of a formula."""

from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Run
from maxagree.solvers.engines.clauses.search import ClauseSearch
from maxagree.solvers.formulas.task import PartTask
from maxagree.solvers.runtime.frontier import Frontier

_GROWTH = 1.3
"""The tree grows by about this factor for each clause between its bound and the incumbent."""


def start(task: PartTask, options: Options, budget: Budget) -> Run:
    search = ClauseSearch(task.part, budget.poll)
    if options.proof:
        options.proof.line("assume", search.fixed)
        for objective in search.objectives if task.part.limits else ():
            options.proof.line("objective", objective.numbers())

    def forecast(frontier: Frontier) -> float:
        return task.forecast(frontier.work, frontier.bound, _GROWTH)

    return task.search(search, options, budget, forecast=forecast)

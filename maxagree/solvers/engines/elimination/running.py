"""Variable elimination on one part of a formula."""

from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Run
from maxagree.solvers.engines.elimination.search import MOST_BYTES, EliminationSearch
from maxagree.solvers.formulas.task import PartTask
from maxagree.solvers.race import SHORTEST_TURN


def start(task: PartTask, options: Options, budget: Budget, most_bytes: int = MOST_BYTES) -> Run:
    search = EliminationSearch.of(task.part, budget.poll, most_bytes)
    if search is None:
        return (yield from task.give_up("is too wide to eliminate"))
    if search.cost > SHORTEST_TURN:
        yield search.cost
    return (yield from task.search(search, options, budget))

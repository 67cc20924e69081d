"""Variable elimination on one part of a formula."""

from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Outcome, Run
from maxagree.solvers.engines.clauses.running import in_place_of
from maxagree.solvers.engines.elimination.search import MOST_BYTES, EliminationSearch
from maxagree.solvers.race import SHORTEST_TURN
from maxagree.solvers.runtime import explore
from maxagree.solvers.task import PartTask
from maxagree.stopping import Stop


def start(task: PartTask, options: Options, budget: Budget, most_bytes: int = MOST_BYTES) -> Run:
    try:
        search = (
            None if task.is_capped else EliminationSearch.of(task.part, budget.poll, most_bytes)
        )
    except Stop:
        return Outcome(None, task.part.total)
    if search is None:
        return (yield from in_place_of("is too wide to eliminate", task, options, budget))
    if search.cost > SHORTEST_TURN:
        yield search.cost
    found, bound, nodes, notes = yield from explore(search, task.solution, task, options, budget)
    return Outcome(found, bound, notes, {"nodes": nodes})

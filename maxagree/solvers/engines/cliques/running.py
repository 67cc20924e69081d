"""The search for an independent set on one part of a formula."""

import functools

from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Outcome, Run
from maxagree.solvers.engines.clauses.running import in_place_of
from maxagree.solvers.engines.cliques import MOST_VARIABLES
from maxagree.solvers.engines.cliques.graph import ConflictGraph
from maxagree.solvers.engines.cliques.search import CliqueSearch
from maxagree.solvers.runtime import explore
from maxagree.solvers.task import PartTask
from maxagree.stopping import Stop


def start(task: PartTask, options: Options, budget: Budget) -> Run:
    fits = not task.is_capped and len(task.part.variables) <= MOST_VARIABLES
    conflicts = ConflictGraph.of(task.part.form) if fits else None
    if conflicts is None:
        fault = f"is not an independent set of at most {MOST_VARIABLES} variables"
        return (yield from in_place_of(fault, task, options, budget))
    try:
        search = CliqueSearch(task.part, conflicts, options.seed, budget.poll)
    except Stop:
        return Outcome(None, task.part.total)
    if options.heuristics:
        task.offer(search.first)
    cost = functools.cache(search.cost)
    found, bound, nodes, notes = yield from explore(
        search, task.solution, task, options, budget, forecast=lambda _: cost(task.count)
    )
    return Outcome(found, bound, notes, {"nodes": nodes})

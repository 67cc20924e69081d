"""The search for an independent set on one part of a formula."""

import functools

from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Outcome, Run
from maxagree.solvers.engines.clauses.running import in_place_of
from maxagree.solvers.engines.cliques import MOST_VARIABLES
from maxagree.solvers.engines.cliques.graph import ConflictGraph
from maxagree.solvers.engines.cliques.search import CliqueSearch
from maxagree.solvers.engines.sdp.quadratic import Quadratic
from maxagree.solvers.runtime import explore
from maxagree.solvers.task import PartTask


def start(task: PartTask, options: Options, budget: Budget) -> Run:
    part, conflicts = task.part, None
    if not task.is_capped and (n := len(part.variables)) <= MOST_VARIABLES:
        conflicts = ConflictGraph.of(Quadratic.of_clauses(n, part.clauses, part.weights))
    if conflicts is None:
        fault = f"is not an independent set of at most {MOST_VARIABLES} variables"
        return (yield from in_place_of(fault, task, options, budget))
    search = CliqueSearch(part, conflicts, options.seed)
    if options.heuristics:
        task.offer(search.first)
    cost = functools.cache(search.cost)
    found, bound, nodes, notes = yield from explore(
        search, task.solution, task, options, budget, forecast=lambda _: cost(task.count)
    )
    return Outcome(found, bound, notes, {"nodes": nodes})

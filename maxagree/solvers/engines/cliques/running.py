"""The search for an independent set on one part of a formula."""

import functools

from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Run
from maxagree.solvers.engines.cliques.search import CliqueSearch
from maxagree.solvers.formulas.conflict_graph import MOST_VARIABLES, ConflictGraph
from maxagree.solvers.formulas.task import PartTask


def start(task: PartTask, options: Options, budget: Budget) -> Run:
    # A larger part is refused before its form is built.
    fits = len(task.part.variables) <= MOST_VARIABLES
    conflicts = ConflictGraph.of(task.part.form) if fits else None
    if conflicts is None:
        obstacle = f"is not an independent set of at most {MOST_VARIABLES} variables"
        return (yield from task.give_up(obstacle))
    search = CliqueSearch(task.part, conflicts, options.seed, budget.poll)
    if options.heuristics:
        task.offer(search.first)
    cost = functools.cache(search.cost)
    return (yield from task.search(search, options, budget, forecast=lambda _: cost(task.count)))

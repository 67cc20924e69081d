"""From a task to an outcome: a first solution, the duals of the caps, and the search."""

from __future__ import annotations

from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Outcome, Run
from maxagree.solvers.engines.contingency import cost
from maxagree.solvers.engines.contingency.search import ContingencySearch
from maxagree.solvers.engines.contingency.subset_searches import IntegerSubsets, RealSubsets
from maxagree.solvers.engines.integer.running import guess_from_sample
from maxagree.solvers.engines.integer.table import Table
from maxagree.solvers.runtime import explore
from maxagree.solvers.runtime.frontier import Frontier
from maxagree.solvers.task import Task

_PRIOR_MS = 10


def start(task: Task, options: Options, budget: Budget) -> Run:
    kind = RealSubsets if task.constraints.max_weight is None else IntegerSubsets
    if options.heuristics and kind is IntegerSubsets:
        guess_from_sample(task)  # On a large table the exchanges below get through few subsets.
    table, subsets = task.once(Table.of), kind(task, options.seed)
    search = ContingencySearch(table, subsets, options.seed, budget.poll)
    first = subsets.found_of(task.solution)
    if options.heuristics and not budget.interrupted:
        effort = min(30, 2 + task.subsets / 20_000)
        guess = search.exchange(first._replace(count=max(first.count, task.count)), 0, effort)
        first = guess if guess.count > task.count else first
        budget.spend(effort)
    if len(table.caps) > 1:
        search.set_duals(first)
    if options.proof:
        options.proof.begin("contingency")
        options.proof.line("duals", search.lagrangian.duals)
    expected = max(cost(task), 1)

    def forecast(frontier: Frontier) -> float:
        """The first slices say little, so the first estimate counts as some work done."""
        rate = (frontier.nodes + task.subsets * _PRIOR_MS / expected) / (frontier.work + _PRIOR_MS)
        return budget.spent + max(task.subsets - frontier.nodes, 0) / max(rate, 1e-3)

    found, bound, nodes, notes = yield from explore(
        search, first, task, options, budget, solution_of=subsets.solution_of, forecast=forecast
    )
    return Outcome(subsets.solution_of(found), bound, notes, {"nodes": nodes})

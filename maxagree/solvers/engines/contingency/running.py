"""From a task to an outcome: a first solution, the prices of the caps, and the search."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction

from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Outcome, Run
from maxagree.solvers.engines.contingency import cost
from maxagree.solvers.engines.contingency.search import ContingencySearch
from maxagree.solvers.engines.contingency.subset_searches import IntegerSubsets, RealSubsets
from maxagree.solvers.engines.integer.table import Table
from maxagree.solvers.runtime import NOTHING, Found, explore
from maxagree.solvers.runtime.frontier import Frontier
from maxagree.solvers.task import Task

_PRIOR_MS = 10
_LARGE = 100_000
"""A table of more entries takes too long to prepare once the time is up."""


def start(task: Task, options: Options, budget: Budget) -> Run:
    problem, arrays = task.problem, task.constraints
    whole = replace(arrays, max_weight=arrays.max_weight or 0)
    table = Table.of(problem.points.numerators, problem.weights, whole, Fraction(0))
    if table.points.size > _LARGE and budget.should_stop():
        return Outcome(None, table.total)
    subsets = (
        RealSubsets(problem, options.seed)
        if arrays.max_weight is None
        else IntegerSubsets(table, options.seed)
    )
    search = ContingencySearch(table, subsets, options.seed)
    first = NOTHING if options.start is None else subsets.found(options.start)
    if options.heuristics and isinstance(subsets, IntegerSubsets) and table.points.size > _LARGE:
        # Here the exchanges below get through too few subsets to beat the constant answer.
        rounded = subsets.search.rounded(budget.should_stop)
        first = rounded if rounded.count > max(first.count, task.count) else first
    if options.heuristics and not budget.interrupted:
        effort = min(30, 2 + task.subsets / 20_000)
        guess = search.exchange(first._replace(count=max(first.count, task.count)), 0, effort)
        first = guess if guess.count > task.count else first
        budget.spend(effort)
    if len(table.caps) > 1:
        search.set_prices(first)
    if options.proof:
        options.proof.begin("contingency")
        options.proof.line("prices", search.priced.prices)

    def solution_of(found: Found) -> object:
        return subsets.solution(found) if found.count >= 0 else None

    expected = max(cost(task), 1)

    def forecast(frontier: Frontier) -> float:
        """The first slices say little, so the first estimate counts as some work done."""
        rate = (frontier.nodes + task.subsets * _PRIOR_MS / expected) / (frontier.work + _PRIOR_MS)
        return budget.spent + max(task.subsets - frontier.nodes, 0) / max(rate, 1e-3)

    found, bound, nodes, notes = yield from explore(
        search, first, task, options, budget, solution_of=solution_of, forecast=forecast
    )
    return Outcome(solution_of(found), bound, notes, {"nodes": nodes})

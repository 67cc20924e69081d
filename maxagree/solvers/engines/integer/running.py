"""From a task to an outcome: a first guess, and then one of the searches.

Either search can be a thousand times the faster, so each estimates its own tree for the race.
"""

from __future__ import annotations

import math
from operator import attrgetter

import numpy as np

from maxagree.problems.constraints import WeightConstraint
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Outcome, Run
from maxagree.solvers.engines.integer.estimate import Estimate
from maxagree.solvers.engines.integer.preparing import Prepared
from maxagree.solvers.engines.integer.regression import one_in
from maxagree.solvers.engines.integer.search import IntegerSearch
from maxagree.solvers.engines.integer.slices import BY_CUTS, BY_INTERVALS
from maxagree.solvers.runtime import Found, explore
from maxagree.solvers.task import Task

_FIRST_ROUNDS = 4
_LEAST_EFFORT = 0.2  # Below this, the whole search is quicker than a round of the heuristic.
_LARGEST_PROGRAM = 1e8  # Operations in one linear program. More would overrun a time limit.
_LARGE, _SAMPLE = 100_000, 2500  # entries, and rows
_KINDS = {"intervals": BY_INTERVALS, "cuts": BY_CUTS}


def start(task: Task, options: Options, budget: Budget, *, by: str = "intervals") -> Run:
    if options.heuristics:
        guess_from_sample(task)
    search = IntegerSearch(task.once(Prepared.of), options.seed, _KINDS[by])
    n, d = search.table.points.shape
    suits_cuts = not task.margin and (n + 4 * d) * d * d <= _LARGEST_PROGRAM
    if search.kind == BY_CUTS and not suits_cuts:
        yield math.inf
        return Outcome(None, task.problem.size)

    first = search.found_of(task.solution)
    if options.heuristics and search.kind == BY_INTERVALS:
        first = _first_guess(search, first, task.count, budget)
    if options.proof:
        options.proof.begin("integer")
    forecast = Estimate(search, options.seed, budget) if suits_cuts else lambda _: None
    found, bound, nodes, notes = yield from explore(
        search, first, task, options, budget, solution_of=search.solution_of, forecast=forecast
    )
    solution = search.solution_of(found) if found.count > task.count else None
    return Outcome(solution, bound, notes, {"nodes": nodes, "search": by})


def guess_from_sample(task: Task) -> None:
    """Give a large table a first solution, since the time may run out while it is prepared."""
    problem = task.problem
    if task.count < 0 and problem.points.entries.size > _LARGE:
        some = problem.unconstrained().take(one_in(1 + len(problem) // _SAMPLE, len(problem)))
        limits = (each for each in problem.constraints if isinstance(each, WeightConstraint))
        search = IntegerSearch(
            Prepared.of(Task(some.subject_to(*limits), task.margin, Budget())), 0
        )
        task.offer(search.solution_of(search.rounded(task.budget.should_stop)))


def _first_guess(search: IntegerSearch, given: Found, cutoff: int, budget: Budget) -> Found:
    table, by_count = search.table, attrgetter("count")
    best = max(given, search.rounded(budget.should_stop), key=by_count)
    # Milliseconds: a small share of what a search on such a table tends to take.
    effort = min(20, table.points.size * 1.5 ** min(table.max_features, 30) / 50_000)
    # The heuristic seldom reaches a cutoff that another search has set.
    if budget.should_stop() or effort < _LEAST_EFFORT or cutoff > best.count:
        return best
    trial = search.work(search.roots()[0], np.array([best.count]), effort, False)
    best = max(best, trial.found, key=by_count)
    for round in range(1, 1 + _FIRST_ROUNDS) if trial.open else ():
        budget.report(best.count, table.total)
        if not budget.should_stop():
            best = max(best, search.improve(-round, best, effort), key=by_count)
    return best

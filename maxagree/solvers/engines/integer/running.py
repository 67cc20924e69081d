"""From a task to an outcome: a first guess, a race of the two searches, and the threshold.

Either search can be a thousand times the faster, so each estimates its own tree before it begins.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from maxagree.problems import Halfspace
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Engine, Options, Outcome, Run
from maxagree.solvers.engines.integer.estimate import estimate
from maxagree.solvers.engines.integer.search import IntegerSearch
from maxagree.solvers.engines.integer.slices import BY_CUTS, BY_INTERVALS
from maxagree.solvers.engines.integer.table import Table
from maxagree.solvers.engines.integer.threshold import best_count, best_threshold
from maxagree.solvers.race import race
from maxagree.solvers.runtime import NOTHING, Found, explore
from maxagree.solvers.task import Task

_FIRST_ROUNDS = 4
_LEAST_EFFORT = 0.2  # Below this, the whole search is quicker than a round of the heuristic.
_LARGEST_PROGRAM = 1e8  # Operations in one linear program. More would overrun a time limit.
_TRIAL_MS = 3
_EASY_MS = 30  # An interval search of this length ends before the other could be estimated.
_NAMES = {BY_INTERVALS: "intervals", BY_CUTS: "cuts"}


def start(
    task: Task,
    options: Options,
    budget: Budget,
    *,
    kinds: tuple[int, ...] = (BY_INTERVALS, BY_CUTS),
    prepared: tuple[IntegerSearch, Found] | None = None,
) -> Run:
    """Each kind of search is entered in the race as this engine, with what is `prepared` here."""
    if prepared:
        return _search(*prepared, task, options, budget, is_alone=len(kinds) == 1)
    table = Table.of(
        task.problem.points.numerators, task.problem.weights, task.constraints, task.margin.squared
    )
    search = IntegerSearch(table, options.seed)
    first = _first_guess(search, task, budget) if options.heuristics else NOTHING
    n, d = table.points.shape
    if table.squared_margin or (n + 4 * d) * d * d > _LARGEST_PROGRAM:
        kinds = (BY_INTERVALS,)  # The conflicts know nothing of margins.
    entrants = [
        Engine(
            "integer",
            (),
            module=__name__,
            cost=partial(_first_cost, kind),
            parameters={"kinds": kinds, "prepared": (search.of_kind(kind), first)},
        )
        for kind in kinds
    ]
    return race(task, entrants, options, budget)


def _first_cost(kind: int, task: Task) -> float:
    return _TRIAL_MS if kind == BY_INTERVALS else _EASY_MS


def _search(
    search: IntegerSearch,
    first: Found,
    task: Task,
    options: Options,
    budget: Budget,
    *,
    is_alone: bool,
) -> Run:
    table = search.table

    def solution_of(found: Found) -> Halfspace | None:
        if found.count < 0 or (t := best_threshold(table, found.witness)) is None:
            return None
        return Halfspace([*found.witness, -t] if table.has_threshold else found.witness)

    if not is_alone and budget.turn_left > 0:
        known = first._replace(count=max(first.count, task.count))
        for cost, found in estimate(search, known, options.seed, budget):
            if found.count > task.count:
                first = found
                task.offer(solution_of(first))
            yield cost
    if options.proof:
        options.proof.begin("integer")
    found, bound, nodes, notes = yield from explore(
        search, first, task, options, budget, solution_of=solution_of
    )
    details = {"nodes": nodes, "search": _NAMES[search.kind]}
    return Outcome(solution_of(found), bound, notes, details)


def _first_guess(search: IntegerSearch, task: Task, budget: Budget) -> Found:
    table, best, start = search.table, search.rounded(budget.should_stop), task.solution
    if start is not None:
        w = tuple(map(int, start.w[: table.dimension]))
        best = max(Found(best_count(table, w), w), best, key=lambda found: found.count)
    if budget.should_stop():
        return best
    # Milliseconds: a small share of what a search on such a table tends to take.
    effort = min(20, table.points.size * 1.5 ** min(table.dimension, 30) / 50_000)
    if effort < _LEAST_EFFORT or (start is None and task.count > best.count):
        return best  # The heuristic seldom reaches a cutoff that another search has set.
    trial = search.work(search.root(BY_INTERVALS), np.array([best.count]), effort, False)
    best = trial.found or best
    for round in range(1, 1 + _FIRST_ROUNDS) if trial.open else ():
        budget.report(best.count, table.total)
        if not budget.should_stop():
            best = max(best, search.guess(best, effort, -round), key=lambda found: found.count)
    return best

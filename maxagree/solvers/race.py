"""The only place where engines meet: they take turns on one task until one of them finishes.

Each engine estimates its own cost. The cheapest gets nearly all the work. The further it overruns
its estimate, the less that estimate is believed, until it shares the work equally with the next.
A paused search keeps its frontier, and prunes with the solutions that the others find. Work is
counted and not timed, so a race on one thread always takes the same path.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from maxagree.numerics.blas import one_blas_thread
from maxagree.solvers.budget import Budget, CompilerInterrupted
from maxagree.solvers.engine import Engine, Options, Outcome, Run, to_the_end
from maxagree.solvers.runtime.draft import Draft
from maxagree.solvers.task import Task
from maxagree.stopping import Stop

SHORTEST_TURN = 10
"""Milliseconds. An engine that expects to end within one turn starts before the others are asked,
since estimating can take as long."""
_SHORTEST_ON_A_CLUSTER = 2000
"""A pause cancels the workers' tasks, which take half a second each."""
_TURN_GROWTH = 0.2
"""A turn is this share of the engine's work so far, so that even a long race has few of them."""
_HORIZON = 10
"""Engines that need this many times the time limit are equally hopeless, and so share the work
for the sake of their bounds."""
_HEAD_START, _PATIENCE = 0.25, 1.5
"""Among those, one with an `early_bound` goes first: for this share of the time limit, and then
until its work is this many times what it was when its bound last fell."""


class _Entrant:
    """One engine's run, with its own budget and its own draft of the certificate."""

    def __init__(self, engine: Engine, cost: float, task: Any, options: Options, budget: Budget):
        self.engine, self.cost, self._task = engine, cost, task
        self.bound = math.inf
        """What it has reported. Only an outcome's bound is relied on."""
        self.last_gain = 0.0
        """Its work when that bound last fell."""
        self.budget = budget.child(translate=self._progress)
        self.draft = options.proof and Draft(options.proof)
        self._options = replace(options, proof=self.draft)
        self.run: Run | None = None
        self.has_forecast = False
        """Whether the cost comes from the run itself, and not from a first look at the task."""

    @property
    def expected(self) -> float:
        """The cost, as far as it is still believed."""
        cost = max(self.cost, 1)
        return cost * max(1, self.budget.spent / cost) ** 3

    def take_turn(self, work: float) -> Outcome | None:
        """The outcome, if the run has ended."""
        self.budget.begin_turn(work)
        try:
            self.run = self.run or self.engine.start(self._task, self._options, self.budget)
            with one_blas_thread():
                forecast = next(self.run)
        except Stop:
            if not self.budget.should_stop():
                raise
            # The time ran out while the run was setting up, so it has proved nothing.
            return Outcome(None, self._task.bound, method=self.engine.name)
        except StopIteration as end:
            self._task.offer(end.value.solution)
            return replace(end.value, method=end.value.method or self.engine.name)
        if forecast is not None:
            self.cost, self.has_forecast = forecast, True
        return None

    def close(self) -> None:
        if self.run is not None:
            self.run.close()
        if self.draft:
            self.draft.discard()
        del self.budget  # It refers back to this, which would keep a large task in memory.

    def _progress(self, count: int, bound: int) -> tuple[int, int]:
        if bound < self.bound:
            self.last_gain = self.budget.spent
        self.bound = bound
        self._task.reported_bound = min(self._task.reported_bound, bound)
        return max(count, self._task.count), min(self._task.reported_bound, self._task.bound)


def race(task: Any, engines: Sequence[Engine], options: Options, budget: Budget) -> Run:
    """The outcome of the engine that finishes first or, if stopped, of that with the best bound.

    Its solution is the best of all, and `options.proof` receives the winner's proof alone.
    """
    entrants: list[_Entrant] = []
    costs = ((each, each.cost(task) if len(engines) > 1 else math.inf) for each in engines)
    waiting = (_Entrant(engine, cost, task, options, budget) for engine, cost in costs)
    try:
        while True:
            _admit(waiting, entrants)
            entrant, turn = _next_turn(entrants, task, options, budget)
            try:
                if outcome := entrant.take_turn(min(turn, budget.turn_left)):
                    break
            except CompilerInterrupted:
                # That run is lost, but a paused one can still answer. A checkpoint has its answer.
                entrant.run, entrant.cost = None, math.inf
                if options.saved or not any(each.run and each.cost < math.inf for each in entrants):
                    raise
                budget.should_stop()  # This marks it as cut short.
            if budget.turn_left <= 0:
                yield None
        if budget.cut_short:
            paused = (other for other in entrants if other.run and other is not entrant)
            outcomes = [outcome, *(_last_word(other) for other in paused)]
            outcome = min(outcomes, key=lambda each: each.bound)
        elif entrant.draft:
            entrant.draft.commit()
    finally:
        for each in entrants:
            each.close()
    task.bound = max(min(task.bound, outcome.bound), task.count)
    details = dict(outcome.details)
    if len({engine.name for engine in engines}) > 1:
        details.setdefault("chosen_because", _reason(entrants, budget))
    return replace(outcome, solution=task.solution, bound=task.bound, details=details)


def run_alone(engine: Engine, problem: Any, options: Options, budget: Budget) -> Outcome:
    """One engine from start to end, for a search within a search."""
    task = Task(problem, options.margin, budget)
    task.offer(options.start)
    return to_the_end(engine.start(task, options, budget))


def _admit(waiting: Iterator[_Entrant], entrants: list[_Entrant]) -> None:
    """Ask further engines for their costs, until one expects to end within its first turn."""
    for entrant in waiting:
        entrants.append(entrant)
        if entrant.cost <= SHORTEST_TURN:
            return


def _next_turn(
    entrants: list[_Entrant], task: Any, options: Options, budget: Budget
) -> tuple[_Entrant, float]:
    """The entrant that is furthest behind its share of the work, and the length of its turn."""
    hopeful = [each for each in entrants if each.cost < math.inf]
    if not hopeful:  # The first that has not given up may as well try.
        return min(entrants, key=lambda each: each.run is not None), math.inf
    for each in hopeful:
        # It needs only to hear of the incumbent, or to return what it has.
        if each.run and (budget.cut_short or (each.bound <= task.count and not options.proof)):
            return each, math.inf
    horizon = _HORIZON * 1000 * max(budget.time_limit, 0.001) * options.threads
    if options.checkpoint or options.client is not None:
        horizon = math.inf  # A checkpoint outlives the time limit, and a cluster can grow.
    # An overrun casts doubt on all first looks, but not on what a run has learned of itself.
    in_doubt = min(horizon, *(each.expected for each in hopeful))
    at_least = min(horizon, *(max(each.cost, each.budget.spent, 1) for each in hopeful))

    def lead(each: _Entrant) -> tuple[float, float]:
        """Its work after one more turn, divided by its share."""
        least = at_least if each.has_forecast else in_doubt
        dearer = max(1, min(each.cost, horizon) / least)
        return (each.budget.spent + SHORTEST_TURN) * dearer * dearer, each.cost

    shortest = SHORTEST_TURN if options.client is None else _SHORTEST_ON_A_CLUSTER
    head_start = _HEAD_START * horizon / _HORIZON if at_least == horizon else 0
    gaining = [
        each
        for each in hopeful
        if head_start and any(isinstance(task.problem, kind) for kind in each.engine.early_bound)
        if each.budget.spent < max(head_start, _PATIENCE * each.last_gain)
    ]
    chosen = min(gaining or hopeful, key=lead)
    return chosen, max(shortest, _TURN_GROWTH * chosen.budget.spent)


def _last_word(entrant: _Entrant) -> Outcome:
    """What a paused run returns, now that the budget has ended."""
    while (outcome := entrant.take_turn(math.inf)) is None:
        pass
    return outcome


def _reason(entrants: list[_Entrant], budget: Budget) -> str:
    names = dict.fromkeys(each.engine.name for each in entrants if each.run)
    if len(names) == 1:
        return "it expected to be the quickest"
    ending = "had the best bound" if budget.cut_short else "finished first"
    return f"it {ending} of {', '.join(names)}"

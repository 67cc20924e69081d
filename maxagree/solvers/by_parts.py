"""Solving a formula part by part.

1. Pure literals are set, and required clauses become heavy ones.
2. Clauses that a cap ties together make the *capped* parts. All other clauses are *free*.
3. The free clauses are presolved and annealed together, and then split into parts.
4. The engines race on each part. Parts take turns, so that a stopped run has a fair bound on each.

The bound is the total weight, less the weight that each part is proved to lose.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain

import numpy as np

from maxagree.problems import Assignment
from maxagree.problems.constraints import MaxErrors
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import (
    Engine,
    Options,
    Outcome,
    Resumable,
    Run,
    only_if_named,
    to_the_end,
)
from maxagree.solvers.formulas.constrained import ConstrainedFormula, Tied
from maxagree.solvers.formulas.literals import Ints, satisfied
from maxagree.solvers.formulas.part import Part
from maxagree.solvers.formulas.presolve import Reduced, presolve
from maxagree.solvers.formulas.splitting import independent_parts, without_pure_literals
from maxagree.solvers.formulas.task import MANY_CAPS, PartTask
from maxagree.solvers.formulas.two_sat import satisfy
from maxagree.solvers.race import race
from maxagree.solvers.registry import ENGINES
from maxagree.solvers.runtime import Found
from maxagree.solvers.runtime.draft import Draft
from maxagree.solvers.task import Task
from maxagree.stopping import Poll, Stop, never

_QUICK = 50_000
"""This number of clauses is prepared in about a tenth of a second."""
_FEW_VARIABLES = 100
"""Eliminating from so small a formula takes more milliseconds than it saves."""
_PRESOLVED_PER_SECOND, _ANNEALED_PER_SECOND = 300_000, 2_000_000
"""Clauses for each second that is left. Presolve must leave most of a time limit to others."""
_FIRST_LOOK = 2.0
"""Milliseconds for bounding all parts together. That is enough to set up and bound the root."""
_WIDEST_RANGE, _HEAD_START = 10**5, 150.0
"""Beyond this ratio of weights, a named engine has about these milliseconds to itself."""
_FIRST_TURN = 50.0
"""Milliseconds for each part. Those that are still open then get twice as many, and so on."""

_GENERAL = next(x for x in ENGINES.values() if x.by_parts and MaxErrors in x.constraints)
"""It takes any part, so it stands by in the race of a named engine that may give up."""
_RELAXED_CAPS = replace(_GENERAL, module="maxagree.solvers.relaxed_caps")
_LAZY_CAPS = replace(_GENERAL, module="maxagree.solvers.lazy_caps")
"""These two hold races of their own, on the part with fewer caps."""


def start(task: Task, options: Options, budget: Budget, *, engines: Sequence[Engine]) -> Run:
    problem, values = task.problem, np.zeros(task.problem.n, bool)
    if options.start is not None:
        values[:] = options.start.as_array(problem.n)
    elif len(problem) > _QUICK:  # If there is no time for more, random values cut half of a graph.
        coins = np.random.default_rng(options.seed).integers(2, size=len(problem), dtype=bool)
        values[np.abs(problem.clauses[:, 0]) - 1] = coins
    if options.proof:
        options.proof.begin("clauses")
    formula = Formula(problem.clauses, problem.weights, values, engines, options, budget)
    return formula.solve(ConstrainedFormula(problem) if problem.constraints else None)


class Formula:
    """The truth values so far, with their count and the weight that is proved to be lost."""

    def __init__(
        self,
        clauses: Ints,
        weights: Ints,
        values: np.ndarray,
        engines: Sequence[Engine],
        options: Options,
        budget: Budget,
    ) -> None:
        self.clauses, self.weights, self.total = clauses, weights, int(weights.sum())
        self.values, self.count = values, 0
        self.engines, self.options, self.budget = engines, options, budget
        self.resumes_old_search = bool(options.saved) and options.saved.first_version < 3
        """A checkpoint knows searches by their clauses and caps, which must then be as before."""
        self.unsolved_parts = 0
        """The number of capped parts that have no feasible values yet."""
        self.lost_capped = self.lost_free = 0
        """In the parts whose races have ended."""
        self.lost_together = 0
        """In all free parts together, which holds even if there is no time to visit each."""
        self.lost_in_presolve = 0
        """What the free clauses lose beyond those that presolve left. It may be negative."""
        self.reduced: Reduced | None = None
        self.outcomes: list[tuple[int, Outcome]] = []
        """Of each part, after the number of its variables."""

    def solve(self, constraints: ConstrainedFormula | None = None) -> Run:
        required = constraints.required if constraints and self.options.start is None else slice(0)
        if variable := satisfy(self.clauses[required], self.values):
            if self.options.proof:
                self.options.proof.line("contradiction", [variable])
            return self._outcome(-1)
        rows = without_pure_literals(self.clauses, self.values)
        self.count = self._satisfied_weight(self.clauses, self.weights)
        try:
            rows, weights, capped = self._split(rows, constraints)
        except Stop:
            return self._outcome(self.total)
        free = self._free_parts(self.clauses.take(rows, axis=0), weights)
        is_feasible = yield from self._take_turns(chain(capped, free))
        return self._outcome(self.bound() if is_feasible else -1)

    def _split(
        self, rows: Ints, constraints: ConstrainedFormula | None
    ) -> tuple[Ints, Ints, list[PartTask]]:
        """The free ones of these rows, their weights, and the capped parts."""
        if constraints is None:
            return rows, self.weights[rows], []
        poll = self._poll(len(self.clauses) * (1 + len(constraints.caps)))
        self.unsolved_parts = int(self.options.start is None)  # The caps are yet to be looked at.
        rows, penalty, tied = constraints.split(rows, poll if constraints.caps else never)
        self.unsolved_parts *= len(tied)
        if self.options.proof:
            self.options.proof.line("penalty", [penalty])
        capped = [self._capped_part(each, constraints.required, poll) for each in tied]
        capped.sort(key=lambda task: len(task.part.variables))
        return rows, self.weights[rows] + penalty * constraints.required[rows], capped

    def bound(self, more_capped: int = 0, more_free: int = 0) -> int:
        """The bound on the count, if an open part of either kind loses this weight as well."""
        free = self.lost_in_presolve + max(self.lost_free + more_free, self.lost_together)
        return self.total - self.lost_capped - more_capped - max(free, 0)

    def _satisfied_weight(self, clauses: Ints, weights: Ints) -> int:
        return int(weights @ satisfied(clauses, self.values))

    def _poll(self, size: int) -> Poll:
        """A small formula is always prepared, to get a fair solution."""
        return self.budget.poll if size > _QUICK else never

    def _annealed(self, part: Part) -> Found:
        """A first solution of the part, which the formula adopts."""
        own = self.values[part.variables - 1]
        if not self.options.heuristics:
            found = part.found(own)
        elif part.limits or self._has_time(len(part.clauses), _ANNEALED_PER_SECOND):
            found = part.first_solution(own)
        else:
            found = part.descend(own)
        self.count += found.count - int(part.weights @ part.satisfied(own))
        if found.count >= 0:
            self.values[part.variables - 1] = part.values(found)
        return found

    def _capped_part(self, tied: Tied, required: np.ndarray, poll: Poll) -> PartTask:
        rows, caps = tied
        arrays = self.clauses[rows], self.weights[rows]
        part = Part(*arrays, self.options.seed, poll, caps, required[rows])
        found = self._annealed(part)
        self.unsolved_parts -= found.count >= 0 and self.options.start is None
        return PartTask(part, found, self.budget)

    def _free_parts(self, clauses: Ints, weights: Ints) -> Iterator[PartTask]:
        """Those that still lose weight, from the smallest to the largest, until the time is up."""
        with suppress(Stop):
            self._poll(len(clauses))()
            if self._should_presolve(clauses):
                clauses, weights = self._presolved(clauses, weights)
            if not len(clauses):
                return
            whole = Part(clauses, weights, self.options.seed, self._poll(len(clauses)))
            found = self._annealed(whole)
            if found.count == whole.total or self.budget.should_stop():
                return
            join_tiny = len(self.engines) > 1 and not self.resumes_old_search
            parts = independent_parts(clauses, join_tiny)
            if self._should_bound_together(len(parts)):
                self._bound_together(whole, found)
            is_right = satisfied(clauses, self.values)
            for rows in parts:
                if is_right[rows].all():
                    continue
                if self.budget.should_stop():
                    return
                part, poll = whole, self._poll(len(rows))
                if len(parts) > 1:
                    part = Part(clauses[rows], weights[rows], self.options.seed, poll)
                yield PartTask(part, part.found(self.values[part.variables - 1]), self.budget)

    def _should_presolve(self, clauses: Ints) -> bool:
        variables = np.count_nonzero(np.bincount(np.abs(clauses).ravel()))
        if variables <= _FEW_VARIABLES or not self.options.heuristics or self.resumes_old_search:
            return False
        # With a checkpoint, every run must do the same.
        return bool(self.options.saved) or self._has_time(len(clauses), _PRESOLVED_PER_SECOND)

    def _has_time(self, clauses: int, per_second: int) -> bool:
        return clauses <= max(_QUICK, per_second * self.budget.remaining())

    def _presolved(self, clauses: Ints, weights: Ints) -> tuple[Ints, Ints]:
        self.reduced = left = presolve(clauses, weights, self._poll(len(clauses)))
        if left is None:
            return clauses, weights
        if self.options.proof:
            self.options.proof.raw(left.proof())
        self.count += left.offset + self._satisfied_weight(left.clauses, left.weights)
        self.count -= self._satisfied_weight(clauses, weights)
        self.lost_in_presolve = int(weights.sum()) - left.offset - int(left.weights.sum())
        return left.clauses, left.weights

    def _should_bound_together(self, parts: int) -> bool:
        saved = self.options.saved
        if saved and saved.is_resumed and not self.resumes_old_search:  # It has kept that bound.
            return False
        return self.options.heuristics and (parts > 1 or not _has_general(self.engines))

    def _bound_together(self, whole: Part, found: Found) -> None:
        """One short turn on all free clauses at once. It goes into no certificate or checkpoint."""
        options = Options(seed=self.options.seed, heuristics=False, slice=_FIRST_LOOK / 2)
        standing = -1 if self.unsolved_parts else self.count, self.bound()
        budget = self.budget.child(work=_FIRST_LOOK, translate=lambda *_: standing)
        budget.begin_turn(math.inf)
        outcome = to_the_end(race(PartTask(whole, found, budget), [_GENERAL], options, budget))
        self.adopt(whole, outcome.solution, found)
        self.lost_together = whole.total - outcome.bound

    def adopt(self, part: Part, new: Found, old: Found) -> Found:
        """Give a part's variables the values of a better solution, and return that."""
        if new.count >= 0:
            self.values[part.variables - 1] = part.values(new)
        self.unsolved_parts -= old.count < 0 <= new.count
        self.count += new.count - old.count
        return new

    def _take_turns(self, tasks: Iterator[PartTask]) -> Resumable[bool]:
        """Whether every part may be feasible. Each is prepared only when its first turn comes."""
        options, budget, turn = self.options, self.budget, _FIRST_TURN
        races: Iterable[_Race] = (_Race(self, task) for task in tasks)
        while True:
            still_open, work = [], min(turn, budget.turn_left)
            for each in races:
                outcome = each.take_turn(work)
                if outcome is None:
                    still_open.append(each)
                elif outcome.bound < 0:
                    return False
                is_proved = self.count == self.bound() and not self.unsolved_parts
                if is_proved and not (options.proof or options.saved):  # These record every part.
                    return True
            if not still_open:
                return True
            if budget.turn_left <= 0:
                yield None
            races, turn = still_open, 2 * turn if len(still_open) > 1 else math.inf

    def _outcome(self, bound: int) -> Outcome:
        """The method is the named one, or else that of the largest part."""
        if self.reduced:
            self.reduced.extend(self.values)
        outcomes = [outcome for _, outcome in sorted(self.outcomes, key=lambda pair: pair[0])]
        details = {"nodes": sum(each.details.get("nodes", 0) for each in outcomes)}
        method = self.engines[0].name
        if len(self.engines) > 1:
            details["parts"] = dict(Counter(each.method for each in outcomes))
            reasons = (each.details.get("chosen_because") for each in reversed(outcomes))
            details["chosen_because"] = next(filter(None, reasons), "no race was begun")
            without_race = self.reduced.method if self.reduced else _GENERAL.name
            method = outcomes[-1].method if outcomes else without_race
        return Outcome(
            None if self.unsolved_parts or bound < 0 else Assignment(self.values),
            bound,
            tuple(dict.fromkeys(note for each in outcomes for note in each.notes)),
            details,
            method=method,
        )


class _Race:
    """The race on one part, which keeps the formula's figures up to date."""

    def __init__(self, formula: Formula, task: PartTask) -> None:
        self._formula, self._task, self._first = formula, task, task.solution
        self._budget = formula.budget.child(translate=self._progress)
        self._draft = formula.options.proof and Draft(formula.options.proof)
        if self._draft:
            self._draft.line("part", task.part.variables)
        options = replace(formula.options, proof=self._draft)
        engines = entrants(task.part, formula.engines, options)
        if len(task.part.caps) > MANY_CAPS and not formula.resumes_old_search:
            searches = [each for each in formula.engines if each.name in ENGINES]
            heuristics = [each for each in formula.engines if each.name not in ENGINES]
            engines = [_LAZY_CAPS.tuned(engines=searches), *heuristics]
        self._run = race(task, engines, options, self._budget)

    def take_turn(self, work: float) -> Outcome | None:
        """The outcome, if the race has ended."""
        self._budget.begin_turn(work)
        try:
            next(self._run)
            return None
        except StopIteration as end:
            outcome: Outcome = end.value
        del self._budget  # It refers back to this race, which would keep the part in memory.
        formula, task = self._formula, self._task
        if self._draft:
            self._draft.commit()
        formula.adopt(task.part, task.solution, self._first)
        if task.part.limits:
            formula.lost_capped += task.part.total - outcome.bound
        else:
            formula.lost_free += task.part.total - outcome.bound
        if len(formula.engines) == 1 and outcome.method == _GENERAL.name != formula.engines[0].name:
            obstacle = task.obstacle or "has weights of very different sizes"
            note = f"a part {obstacle}, so method {_GENERAL.name} branched on it"
            outcome = replace(outcome, notes=(*outcome.notes, note))
        formula.outcomes.append((len(task.part.variables), outcome))
        return outcome

    def _progress(self, count: int, bound: int) -> tuple[int, int]:
        """The whole formula's count and bound, given this part's."""
        formula, first, lost = self._formula, self._first.count, self._task.part.total - bound
        is_feasible = count >= 0 and formula.unsolved_parts == (first < 0)
        whole_count = formula.count + count - first if is_feasible else -1
        whole_bound = formula.bound(lost, 0) if self._task.part.limits else formula.bound(0, lost)
        return whole_count, whole_bound if bound >= 0 else -1


def entrants(part: Part, engines: Sequence[Engine], options: Options) -> list[Engine]:
    """Engines that obey no caps meet a capped part only in its relaxation."""
    able = [each for each in engines if MaxErrors in each.constraints or not part.limits]
    if part.caps and len(engines) > 1:
        able.insert(0, _RELAXED_CAPS.tuned(engines=engines))
    if not _has_general(able):
        able.append(replace(_GENERAL, cost=_standing_by if options.heuristics else only_if_named))
    return able


def _standing_by(task: PartTask) -> float:
    """Floats cannot see light clauses beside far heavier ones, so a named engine may crawl."""
    light, heaviest = np.quantile(task.part.weights, [0.1, 1])
    return _HEAD_START if heaviest > _WIDEST_RANGE * light else math.inf


def _has_general(engines: Sequence[Engine]) -> bool:
    return any(each.module == _GENERAL.module for each in engines)

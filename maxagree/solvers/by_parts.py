"""Solving a formula part by part.

1. Pure literals are set, and required clauses become heavy ones.
2. Clauses that a cap ties together make the *capped* parts. All other clauses are *free*.
3. The free clauses are presolved, annealed and bounded together, and then split into parts.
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
from maxagree.solvers.engine import Engine, Options, Outcome, Resumable, Run
from maxagree.solvers.engines.clauses.capped_search import CappedSearch
from maxagree.solvers.engines.clauses.constrained import ConstrainedFormula, Tied
from maxagree.solvers.engines.clauses.network import Ints
from maxagree.solvers.engines.clauses.parts import independent_parts, without_pure_literals
from maxagree.solvers.engines.clauses.search import ClauseSearch, Part
from maxagree.solvers.engines.clauses.two_sat import satisfy
from maxagree.solvers.engines.elimination.presolve import Reduced, presolve
from maxagree.solvers.race import race
from maxagree.solvers.runtime import Found
from maxagree.solvers.runtime.draft import Draft
from maxagree.solvers.task import PartTask, Task
from maxagree.stopping import Poll, Stop, never

_QUICK = 50_000
"""This number of clauses becomes a network in about a tenth of a second."""
_FEW_VARIABLES = 100
"""Eliminating from so small a formula takes more milliseconds than it saves."""
_PRESOLVED_PER_SECOND = 300_000
"""Clauses for each second that is left, so that presolve leaves most of a time limit to others."""
_CAPS_PER_SLICE = 25
"""Preparing these takes as long as a slice of annealing, which may find a solution first."""
_FIRST_TURN = 50.0
"""Milliseconds for each part. Those that are still open then get twice as many, and so on."""


def start(task: Task, options: Options, budget: Budget, *, engines: Sequence[Engine]) -> Run:
    return _Formula(task, engines, options, budget).solve()


class _Formula:
    """The truth values so far, with their count and the weight that is proved to be lost."""

    def __init__(self, task: Task, engines: Sequence[Engine], options: Options, budget: Budget):
        self.problem, self.engines = task.problem, engines
        self.options, self.budget = options, budget
        self.values = np.zeros(self.problem.n, bool)
        if options.start is not None:
            self.values[:] = options.start.values
        self.count = 0
        self.unsolved_parts = 0
        """The number of capped parts that have no feasible values yet."""
        self.lost_capped = self.lost_free = 0
        """In the parts whose races have ended."""
        self.lost_at_root = 0
        """In all free parts together, which holds even if there is no time to visit each."""
        self.lost_in_presolve = 0
        """What the free clauses lose beyond those that presolve left. It may be negative."""
        self.reduced: Reduced | None = None
        self.outcomes: list[tuple[int, Outcome]] = []
        """Of each part, after the number of its variables."""

    def solve(self) -> Run:
        problem, proof = self.problem, self.options.proof
        if proof:
            proof.begin("clauses")
        formula = ConstrainedFormula(problem) if problem.constraints else None
        if formula and self.options.start is None:
            model, variable = satisfy(problem.n, problem.clauses[formula.required])
            if variable:
                if proof:
                    proof.line("contradiction", [variable])
                return self._outcome(-1)
            self.values[:] = model
        rows = without_pure_literals(problem.clauses, self.values)
        self.count = self._satisfied_weight(problem.clauses, problem.weights)
        weights, capped = problem.weights[rows], []
        if formula:
            rows, penalty, tied = formula.split(rows)
            weights = problem.weights[rows] + penalty * formula.required[rows]
            if proof:
                proof.line("penalty", [penalty])
            self.unsolved_parts = len(tied) if self.options.start is None else 0
            try:
                capped = [self._capped_part(formula, each) for each in tied]
            except Stop:
                return self._outcome(problem.size)
            capped.sort(key=lambda task: len(task.part.variables))
        free = self._free_parts(problem.clauses[rows], weights)
        is_feasible = yield from self._take_turns(chain(capped, free))
        return self._outcome(self.bound() if is_feasible else -1)

    def bound(self, more_capped: int = 0, more_free: int = 0) -> int:
        """The bound on the count, if an open part of either kind loses this weight as well."""
        free = self.lost_in_presolve + max(self.lost_free + more_free, self.lost_at_root)
        return self.problem.size - self.lost_capped - more_capped - max(free, 0)

    def _satisfied(self, clauses: Ints) -> np.ndarray:
        is_true = self.values[np.abs(clauses) - 1] == (clauses > 0)
        return is_true[:, 0] | is_true[:, 1]

    def _satisfied_weight(self, clauses: Ints, weights: Ints) -> int:
        return int(weights @ self._satisfied(clauses))

    def _poll(self, size: int) -> Poll:
        """A small formula is always prepared, to get a fair solution."""
        return self.budget.poll if size > _QUICK else never

    def _capped_part(self, formula: ConstrainedFormula, tied: Tied) -> PartTask:
        rows, caps = tied
        poll = self._poll(len(formula.clauses) * (1 + len(formula.caps)))
        arrays = formula.clauses[rows], formula.weights[rows], formula.required[rows]
        part = CappedSearch(*arrays, caps, self.options.seed, poll)
        own = self.values[part.variables - 1]
        found = part.first_solution(own) if self.options.heuristics else part.found(own)
        for round in range(len(caps) // _CAPS_PER_SLICE):
            if found.count < 0 and self.options.heuristics:
                poll()
                found = part.improve(round, found)
        self.count += found.count - int(part.weights[part.satisfied(own)].sum())
        if found.count >= 0:
            self.values[part.variables - 1] = part.values(found)
            self.unsolved_parts -= self.options.start is None
        part.prepare(poll)
        return PartTask(part, found, self.budget, is_capped=True)

    def _free_parts(self, clauses: Ints, weights: Ints) -> Iterator[PartTask]:
        """Those that still lose weight, from the smallest to the largest, until the time is up."""
        with suppress(Stop):
            if self._should_presolve(clauses):
                clauses, weights = self._presolved(clauses, weights)
            if not len(clauses):
                return
            whole = self._annealed_and_bounded(clauses, weights)
            if self.budget.should_stop():
                return
            satisfied, parts = self._satisfied(clauses), independent_parts(clauses)
            for rows in parts:
                if satisfied[rows].all():
                    continue
                if self.budget.should_stop():
                    return
                part, poll = whole, self._poll(len(rows))
                if len(parts) > 1:
                    part = ClauseSearch(clauses[rows], weights[rows], self.options.seed, poll)
                    part.prepare(poll)
                found = part.found(self.values[part.variables - 1])
                yield PartTask(part, found, self.budget, is_capped=False)

    def _should_presolve(self, clauses: Ints) -> bool:
        variables = np.count_nonzero(np.bincount(np.abs(clauses).ravel()))
        if variables <= _FEW_VARIABLES or not self.options.heuristics:
            return False
        if self.options.saved:  # It knows searches by their clauses, so every run must do the same.
            return bool(self.options.saved.first_version >= 3)
        return len(clauses) <= max(_QUICK, _PRESOLVED_PER_SECOND * self.budget.remaining())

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

    def _annealed_and_bounded(self, clauses: Ints, weights: Ints) -> ClauseSearch:
        """The search of all free clauses. The solution comes first, in case the time runs out."""
        poll = self._poll(len(clauses))
        whole = ClauseSearch(clauses, weights, self.options.seed, poll)
        found = whole.found(self.values[whole.variables - 1])
        if self.options.heuristics:
            found = self.adopt(whole, whole.first_solution(whole.values(found)), found)
        whole.prepare(poll)
        if found.count < whole.total and not self.budget.should_stop():
            root = whole.work(whole.roots()[0], np.array([found.count]), 0, False)
            found = self.adopt(whole, root.found or found, found)
            self.lost_at_root = whole.total - max([found.count, *(job.bound for job in root.open)])
        return whole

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
        """The method is that of the largest part."""
        if self.reduced:
            self.reduced.extend(self.values)
        outcomes = [outcome for _, outcome in sorted(self.outcomes, key=lambda pair: pair[0])]
        details = {"nodes": sum(each.details.get("nodes", 0) for each in outcomes)}
        method = self.engines[0].name
        if len(self.engines) > 1:
            details["parts"] = dict(Counter(each.method for each in outcomes))
            reasons = (each.details.get("chosen_because") for each in reversed(outcomes))
            details["chosen_because"] = next(filter(None, reasons), "no race was begun")
            method = "elimination" if self.reduced else "clauses"
        return Outcome(
            None if self.unsolved_parts or bound < 0 else Assignment(self.values),
            bound,
            tuple(dict.fromkeys(note for each in outcomes for note in each.notes)),
            details,
            method=outcomes[-1].method if outcomes else method,
        )


class _Race:
    """The race on one part, which keeps the formula's figures up to date."""

    def __init__(self, formula: _Formula, task: PartTask) -> None:
        self._formula, self._task, self._first = formula, task, task.solution
        self._budget = formula.budget.child(translate=self._progress)
        self._draft = formula.options.proof and Draft(formula.options.proof)
        if self._draft:
            self._draft.line("part", task.part.variables)
            self._draft.line("assume", task.part.fixed)
            for objective in task.part.objectives if task.is_capped else ():
                self._draft.line("objective", objective.numbers())
        engines = _for_caps(formula.engines) if task.is_capped else formula.engines
        self._run = race(task, engines, replace(formula.options, proof=self._draft), self._budget)

    def take_turn(self, work: float) -> Outcome | None:
        """The outcome, if the race has ended."""
        self._budget.begin_turn(work)
        try:
            next(self._run)
            return None
        except StopIteration as end:
            outcome: Outcome = end.value
        formula, task = self._formula, self._task
        if self._draft:
            self._draft.commit()
        formula.adopt(task.part, task.solution, self._first)
        if task.is_capped:
            formula.lost_capped += task.part.total - outcome.bound
        else:
            formula.lost_free += task.part.total - outcome.bound
        formula.outcomes.append((len(task.part.variables), outcome))
        return outcome

    def _progress(self, count: int, bound: int) -> tuple[int, int]:
        """The whole formula's count and bound, given this part's."""
        formula, first, lost = self._formula, self._first.count, self._task.part.total - bound
        is_feasible = count >= 0 and formula.unsolved_parts == (first < 0)
        whole_count = formula.count + count - first if is_feasible else -1
        whole_bound = formula.bound(lost, 0) if self._task.is_capped else formula.bound(0, lost)
        return whole_count, whole_bound if bound >= 0 else -1


def _for_caps(engines: Sequence[Engine]) -> Sequence[Engine]:
    return [engine for engine in engines if MaxErrors in engine.constraints] or engines

"""Presolve for formulas: easy variables are eliminated, and the engines race on each part left.

Parts take turns, so that a stopped run has a fair bound on each. Their losses add up.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from maxagree.problems import Assignment
from maxagree.problems.constraints import MaxErrors
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Engine, Options, Outcome, Resumable, Run
from maxagree.solvers.engines.clauses.capped_search import CappedSearch
from maxagree.solvers.engines.clauses.constrained import ConstrainedFormula, Tied
from maxagree.solvers.engines.clauses.network import Ints
from maxagree.solvers.engines.clauses.parts import independent_parts, without_pure_literals
from maxagree.solvers.engines.clauses.search import ClauseSearch
from maxagree.solvers.engines.clauses.two_sat import satisfy
from maxagree.solvers.engines.elimination.presolve import Reduced, presolve
from maxagree.solvers.race import race
from maxagree.solvers.runtime.draft import Draft
from maxagree.solvers.task import PartTask, Task
from maxagree.stopping import Poll, Stop, never

_QUICK = 50_000
"""This many clauses become a network in about a tenth of a second."""
_FEW_VARIABLES = 100
"""Eliminating from so small a formula takes more milliseconds than it saves."""
_PRESOLVED_PER_SECOND = 100_000
"""Clauses for each second that is left, so that presolve leaves most of a time limit to others."""
_CAPS_PER_SLICE = 25
"""Preparing this many takes as long as a slice of annealing, which may find a solution first."""
_FIRST_TURN = 50
"""Milliseconds for each part. Those that are still open then get twice as many, and so on."""


def start(task: Task, options: Options, budget: Budget, *, engines: Sequence[Engine]) -> Run:
    if any(engine.parameters.get("heuristics") is False for engine in engines):
        options = replace(options, heuristics=False)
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
        self.lacking = 0
        """The parts under a cap that have no feasible values yet."""
        self.lost = {True: 0, False: 0}
        """In the parts under a cap, and in the others."""
        self.lost_at_root = 0
        """In all those others together, which holds even if there is no time to visit each."""
        self.reduced: Reduced | None = None
        self.lost_in_presolve = 0
        """What those others lose beyond the clauses that presolve left. It may be negative."""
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
        tied: list[Tied] = []
        weights = problem.weights[rows]
        if formula:
            rows, penalty, tied = formula.split(rows)
            weights = problem.weights[rows] + penalty * formula.required[rows]
            if proof:
                proof.line("penalty", [penalty])
        self.count = int(problem.weights[self._satisfied(problem.clauses)].sum())
        self.lacking = len(tied) if self.options.start is None else 0
        try:
            capped = [self._capped_part(formula, each) for each in tied if formula]
        except Stop:
            return self._outcome(problem.size)
        capped.sort(key=lambda task: len(task.part.variables))
        free = self._free_parts(problem.clauses[rows], weights)
        is_feasible = yield from self._take_turns(task for each in (capped, free) for task in each)
        return self._outcome(self._bound if is_feasible else -1)

    @property
    def _bound(self) -> int:
        return self.bound_after(self.lost)

    def bound_after(self, lost: dict[bool, int]) -> int:
        free = self.lost_in_presolve + max(lost[False], self.lost_at_root)
        return self.problem.size - lost[True] - max(free, 0)

    def _satisfied(self, clauses: Ints) -> np.ndarray:
        return (self.values[np.abs(clauses) - 1] == (clauses > 0)).any(axis=1)

    def _poll(self, clauses: Ints) -> Poll:
        """A small formula is always prepared, to get a fair solution."""
        return self.budget.poll if len(clauses) > _QUICK else never

    def _capped_part(self, formula: ConstrainedFormula, tied: Tied) -> PartTask:
        rows, caps = tied
        is_quick = len(formula.clauses) * (1 + len(formula.caps)) <= _QUICK
        poll = never if is_quick else self.budget.poll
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
            self.lacking -= self.options.start is None
        part.prepare(poll)
        return PartTask(part, found, self.budget, is_capped=True)

    def _free_parts(self, clauses: Ints, weights: Ints) -> Iterator[PartTask]:
        """From the smallest to the largest, after a little annealing and the root of the whole."""
        try:
            # A checkpoint's searches are known by their clauses, so those must stay as given.
            if self.options.heuristics and self.options.checkpoint is None:
                clauses, weights = self._presolved(clauses, weights)
            if not len(clauses):
                return
            whole = ClauseSearch(clauses, weights, self.options.seed, self._poll(clauses))
            found = given = whole.found(self.values[whole.variables - 1])
            if self.options.heuristics:
                found = whole.first_solution(whole.values(found))
            if found.count < whole.total and not self.budget.should_stop():
                step = whole.work(whole.roots()[0], np.array([found.count]), 0, False)
                found = step.found or found
                bound = max([found.count, *(job.bound for job in step.open)])
                self.lost_at_root = whole.total - bound
            self.values[whole.variables - 1] = whole.values(found)
            self.count += found.count - given.count
            if self.budget.should_stop():
                return
            satisfied = self._satisfied(clauses)
            parts = independent_parts(clauses)
            for rows in (rows for rows in parts if not satisfied[rows].all()):
                part, own = whole, clauses[rows]
                if len(parts) > 1:
                    part = ClauseSearch(own, weights[rows], self.options.seed, self._poll(own))
                found = part.found(self.values[part.variables - 1])
                yield PartTask(part, found, self.budget, is_capped=False)
        except Stop:
            return

    def _presolved(self, clauses: Ints, weights: Ints) -> tuple[Ints, Ints]:
        if np.count_nonzero(np.bincount(np.abs(clauses).ravel())) <= _FEW_VARIABLES:
            return clauses, weights
        if len(clauses) > max(_QUICK, _PRESOLVED_PER_SECOND * self.budget.remaining()):
            return clauses, weights
        self.reduced = left = presolve(clauses, weights, self._poll(clauses))
        if left is None:
            return clauses, weights
        if self.options.proof:
            self.options.proof.raw(left.proof())
        self.count += left.offset + int(left.weights[self._satisfied(left.clauses)].sum())
        self.count -= int(weights[self._satisfied(clauses)].sum())
        self.lost_in_presolve = int(weights.sum()) - left.offset - int(left.weights.sum())
        return left.clauses, left.weights

    def _take_turns(self, tasks: Iterator[PartTask]) -> Resumable[bool]:
        """Whether every part may be feasible. Each is prepared only when its first turn comes."""
        options, budget, turn = self.options, self.budget, float(_FIRST_TURN)
        waiting: list[_Race] | Iterator[_Race] = (_Race(self, task) for task in tasks)
        while True:
            still_open = []
            for each in waiting:
                outcome = each.take_turn(min(turn, budget.turn_left))
                if outcome is None:
                    still_open.append(each)
                elif outcome.bound < 0:
                    return False
                is_proved = self.count == self._bound and not (self.lacking or options.proof)
                if is_proved and options.checkpoint is None:
                    return True
            if not still_open:
                return True
            if budget.turn_left <= 0:
                yield None
            waiting, turn = still_open, 2 * turn if len(still_open) > 1 else math.inf

    def _outcome(self, bound: int) -> Outcome:
        """The method is that of the largest part."""
        if self.reduced:
            self.reduced.extend(self.values)
        outcomes = [outcome for _, outcome in sorted(self.outcomes, key=lambda pair: pair[0])]
        details = {"nodes": sum(each.details.get("nodes", 0) for each in outcomes)}
        if len(self.engines) > 1:
            details["parts"] = dict(Counter(each.method for each in outcomes))
            reasons = (each.details.get("chosen_because") for each in reversed(outcomes))
            details["chosen_because"] = next(filter(None, reasons), "no part needed a race")
        return Outcome(
            None if self.lacking or bound < 0 else Assignment(self.values),
            bound,
            tuple(dict.fromkeys(note for each in outcomes for note in each.notes)),
            details,
            method=outcomes[-1].method if outcomes else self.engines[0].name,
        )


class _Race:
    """The race on one part, which keeps the formula's figures up to date."""

    def __init__(self, formula: _Formula, task: PartTask) -> None:
        self._formula, self._task = formula, task
        self._count, self._bound = task.count, task.part.total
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
        if task.count >= 0:
            formula.values[task.part.variables - 1] = task.part.values(task.solution)
        formula.lacking -= self._count < 0 <= task.count
        formula.count += task.count - self._count
        formula.lost[task.is_capped] += task.part.total - outcome.bound
        formula.outcomes.append((len(task.part.variables), outcome))
        return outcome

    def _progress(self, count: int, bound: int) -> tuple[int, int]:
        formula, task = self._formula, self._task
        lost = {**formula.lost, task.is_capped: formula.lost[task.is_capped] + self._bound - bound}
        is_feasible = count >= 0 and formula.lacking == (self._count < 0)
        whole_count = formula.count + count - self._count if is_feasible else -1
        return whole_count, formula.bound_after(lost) if bound >= 0 else -1


def _for_caps(engines: Sequence[Engine]) -> Sequence[Engine]:
    return [engine for engine in engines if MaxErrors in engine.constraints] or engines

"""Bounding a capped part by Lagrangian relaxation, which any engine for formulas can solve.

With each cap's wrong weight in the cost, times a multiplier, what is left is a plain formula. If
its best assignment is feasible and uses up each cap that has a multiplier, that is optimal. So a
cap that does not bind gets the multiplier 0, and costs next to nothing. For one that binds, the
bound seldom misses by more than a clause or two.

The multipliers are a multiple of one direction. As in Handler and Zang's method, the next multiple
is that at which the best known assignments within and beyond the limits cost the same. Annealing
tries it first, and the engines solve it only once annealing finds nothing better.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from maxagree.limits import MAX_REDUCED_WEIGHT
from maxagree.solvers.budget import Budget
from maxagree.solvers.by_parts import Formula
from maxagree.solvers.engine import Engine, Options, Outcome, Resumable, Run
from maxagree.solvers.formulas.annealing import FIRST_WORK
from maxagree.solvers.formulas.objectives import Objective, tuned_multipliers
from maxagree.solvers.formulas.part import Part
from maxagree.solvers.formulas.task import PartTask
from maxagree.solvers.runtime.draft import Draft

Line = tuple[int, float]
"""An assignment's cost, and its excess over the limits along the direction."""

_MOST_STEPS = 12
"""Each tries one multiple. The method usually ends after four or five."""
_FINEST = 16
"""The greatest denominator of the multipliers. The engines round their bounds up to whole costs,
which gains less the finer these are."""


def start(task: PartTask, options: Options, budget: Budget, *, engines: Sequence[Engine]) -> Run:
    return _Relaxation(task, engines, options, budget).solve()


class _Relaxation:
    def __init__(self, task: PartTask, engines: Sequence[Engine], options: Options, budget: Budget):
        self._task, self._part = task, task.part
        self._engines, self._options, self._budget = engines, options, budget
        self._best = Outcome(None, task.part.total)
        self._proof: Draft | None = None
        """Of that outcome, which has the least bound so far."""
        self._direction = np.ones(len(self._part.caps))
        self._known = [] if task.count < 0 else [self._part.values(task.solution)]
        """Assignments, of which each is the best known for some multipliers."""

    def solve(self) -> Run:
        objective, solved = Objective.of(self._part, 1, {}), []
        for step in range(_MOST_STEPS):
            weights = objective.weights(self._part)
            if weights.sum() > MAX_REDUCED_WEIGHT or objective in solved:
                break
            values = self._annealed(weights)
            if step == 0 and self._part.found(values).count < 0 and len(self._direction) > 1:
                self._direction = tuned_multipliers(self._part, self._budget.poll)
            if self._next_objective() == objective or step == _MOST_STEPS - 1:
                yield from self._prove(objective, weights, values)
                solved.append(objective)
            if solved and self._best.bound <= self._task.count:
                if self._proof:
                    self._proof.line("relaxed")
                    self._proof.commit()
                return self._best
            objective = self._next_objective()
        yield math.inf
        return self._best

    def _annealed(self, weights: np.ndarray) -> np.ndarray:
        """A good assignment for these weights, which is no worse than any that is known."""
        plain = Part(self._part.clauses, weights, self._options.seed, self._budget.poll)
        known = self._known or [np.zeros(len(plain.variables), bool)]
        best = max(known, key=lambda values: weights @ plain.satisfied(values))
        values = plain.values(plain.first_solution(best))
        self._budget.spend(FIRST_WORK / 1e6)
        self._learn(values)
        return values

    def _learn(self, values: np.ndarray) -> None:
        self._known.append(values)
        self._task.offer(self._part.found(values))

    def _next_objective(self) -> Objective:
        """The one whose bound is greatest, if no assignment is better than those that are known.

        Each gives a line in the multiple: its cost, plus the multiple times its excess.
        """
        part, rising, falling = self._part, list[Line](), list[Line]()
        for values in self._known:
            excesses, caps = part.excess(values), len(part.caps)
            excess = float(self._direction @ excesses[:caps])
            breaks_required = excesses[caps:].any()
            cost = int(part.weights @ ~part.satisfied(values)) + part.total * int(breaks_required)
            (rising if excess > 0 else falling).append((cost, excess))
        if not falling:  # The multiple grows until an assignment keeps within the limits.
            multiple = Fraction(2 ** len(self._known), 2)
        else:
            crossings = (
                min((other - cost) / (excess - slope) for other, slope in falling)
                for cost, excess in rising
            )
            multiple = Fraction(max([0, *crossings])).limit_denominator(_FINEST)
        scale = multiple.denominator if len(part.caps) == 1 else _FINEST
        return Objective.lagrangian(part, float(multiple) * self._direction, scale)

    def _prove(self, objective: Objective, weights: np.ndarray, values: np.ndarray) -> Resumable:
        """Solve the plain formula, starting from these values."""
        part, task = self._part, self._task
        total, offset = int(weights.sum()), objective.offset(part)

        def bound_of(relaxed: int) -> int:
            lost = -((offset - (total - relaxed)) // objective.scale)
            return max(part.total - max(lost, 0), -1)

        scope = self._budget.child(translate=lambda _, bound: (task.count, bound_of(bound)))
        proof = Draft(self._options.proof) if self._options.proof else None
        if proof:
            proof.line("relax", objective.numbers())
        options = replace(self._options, proof=proof, start=None)
        formula = Formula(part.clauses, weights, values.copy(), self._engines, options, scope)
        outcome = yield from formula.solve()
        self._learn(formula.values)
        if (bound := bound_of(outcome.bound)) <= self._best.bound:
            self._best, self._proof = replace(outcome, solution=None, bound=bound), proof
            task.bound = min(task.bound, bound)
            self._budget.report(task.count, bound)

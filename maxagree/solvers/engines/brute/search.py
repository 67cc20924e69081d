"""Brute force, for every problem in its own terms.

Truth assignments are simply all tried. For points, the search fits a solution to a few kept rows
and picks a row that it gets wrong. An optimal solution gets that row right or wrong, so the search
tries both: keep it too, or give it up. The node that has given up least goes next. A node ends
when the rows that it has given up break a constraint.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from maxagree.formulations.discrete_fitting import fitter_for
from maxagree.problems import QUBO, Assignment, GeometricProblem, MaxCut, MaxE2Sat, Problem
from maxagree.problems.constraint_arrays import ConstraintArrays
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Outcome, Run
from maxagree.solvers.task import Task
from maxagree.stopping import Stop

_TABLE_CELLS = 2**21  # A block of the truth table of this size takes some milliseconds.
_TRIAL_MS = 200


def start(task: Task, options: Options, budget: Budget, trial_work: float = _TRIAL_MS) -> Run:
    """A single fit cannot pause, so in a race there is one trial, and then the others take over."""
    if budget.turn_left < math.inf:
        trial = budget.child(work=trial_work)
        outcome = run(task.problem, options, trial)
        if trial.cut_short and not budget.cut_short:
            task.offer(outcome.solution)
            yield math.inf
        if not trial.cut_short or budget.cut_short:
            return outcome
    return run(task.problem, options, budget)


def run(problem: Problem, options: Options, budget: Budget) -> Outcome:
    if isinstance(problem, MaxE2Sat):
        literals = problem.clauses
        return _try_all(problem, abs(literals) - 1, literals < 0, np.logical_or, budget)
    if isinstance(problem, MaxCut):
        return _try_all(problem, problem.edges, problem.literals < 0, np.logical_xor, budget)
    if isinstance(problem, QUBO):
        right_at_zero, negated = problem.gain_signs < 0, np.zeros(problem.terms.shape, dtype=bool)
        return _try_all(
            problem, problem.terms, negated, lambda a, b: (a & b) ^ right_at_zero, budget
        )
    assert isinstance(problem, GeometricProblem)
    return _Search(problem, options, budget).run()


def _try_all(
    problem: MaxE2Sat | MaxCut | QUBO,
    pairs: np.ndarray,
    negated: np.ndarray,
    holds: Callable[[np.ndarray, np.ndarray], np.ndarray],
    budget: Budget,
) -> Outcome:
    """Fill in the truth table over the variables that occur, one block of its rows at a time."""
    used, columns = np.unique(pairs, return_inverse=True)
    first, second = columns.reshape(pairs.shape).T
    low = min(len(used), max(_TABLE_CELLS // len(problem), 2).bit_length() - 1)
    table = np.zeros((2**low, len(used)), dtype=bool)
    table[:, :low] = np.arange(2**low)[:, None] >> np.arange(low) & 1
    best, values, bound = -1, np.zeros(problem.n, dtype=bool), None
    arrays = ConstraintArrays.of(problem)
    for block in range(2 ** (len(used) - low)):
        if best == problem.size or (block and budget.should_stop()):
            bound = problem.size
            break
        table[:, low : low + block.bit_length()] = [
            block >> j & 1 for j in range(block.bit_length())
        ]
        right = holds(table[:, first] ^ negated[:, 0], table[:, second] ^ negated[:, 1])
        counts = np.where(_allowed(arrays, problem.weights, right), right @ problem.weights, -1)
        if counts.max() > best:
            best, values[used] = int(counts.max()), table[counts.argmax()]
            budget.report(best, problem.size)
    solution = Assignment(values) if best >= 0 else None
    return Outcome(solution, best if bound is None else bound)


def _allowed(arrays: ConstraintArrays, weights: np.ndarray, right: np.ndarray) -> Any:
    """Whether the constraints on rows hold. The last axis of `right` is that of the items."""
    allowed = right[..., arrays.required].all(axis=-1)
    for cap in arrays.caps:
        allowed &= ~right[..., cap.rows] @ weights[cap.rows] <= cap.most
    return allowed


class _Node(NamedTuple):
    """The solutions that are right on `kept` and wrong on `dropped`."""

    loss: int
    kept: tuple[int, ...]
    dropped: tuple[int, ...]
    support: tuple[int, ...]
    """The support of the last fit, which is a warm start for the next."""
    untried: np.ndarray
    """The other rows that the last fit got wrong."""


class _Search:
    def __init__(self, problem: GeometricProblem, options: Options, budget: Budget) -> None:
        self.options, self.budget, self.size = options, budget, problem.size
        self.problem, self.weights = problem, problem.weights
        self.fitter = fitter_for(problem, options.margin, budget.poll)
        self.solution: Any = None
        self.count = -1
        self._offer(self.fitter.anything())
        self.tied_count = -1  # The best count of a tie without a rational solution.
        self.queue = [_Node(0, (), (), (), np.empty(0))]
        self.nodes = 0

    def run(self) -> Outcome:
        bound = self.size
        try:
            self._merge_duplicates()
            while self.queue and (bound := self.size - self.queue[0].loss) > self.count:
                self.budget.report(self.count, max(bound, self.tied_count))
                self._explore(heapq.heappop(self.queue))
            bound = self.count
        except Stop:
            pass
        notes = []
        if self.tied_count > self.count:
            notes.append(
                f"a count of {self.tied_count} is reached only at an exact tie with the margin, "
                "where there is no rational solution"
            )
        bound = max(bound, self.count, self.tied_count)
        return Outcome(self.solution, bound, notes=tuple(notes), details={"nodes": self.nodes})

    def _merge_duplicates(self) -> None:
        if self.fitter.arrays.required.any() or self.fitter.arrays.caps:
            return  # Equal rows may then play different parts.
        firsts, self.weights, _ = self.fitter.merged()
        self.problem = self.problem.take(firsts)
        self.fitter = fitter_for(self.problem, self.options.margin, self.budget.poll)

    def _explore(self, node: _Node) -> None:
        self.nodes += 1
        if node.kept:  # The next node gives up the row that this one was made to keep.
            *kept, row = node.kept
            loss = node.loss + int(self.weights[row])
            self._branch(node._replace(loss=loss, kept=tuple(kept), dropped=(*node.dropped, row)))
        fit = self.fitter.fit(node.kept, node.support)
        if fit.solution is None:
            return
        right = self._offer(fit.solution)
        right[list(node.kept)] = True
        right[list(node.dropped)] = False
        if fit.tie and self._allowed(right):  # Some irrational solution is right on these rows.
            self.tied_count = max(self.tied_count, int(self.weights[right].sum()))
        right[list(node.dropped)] = True
        # The worst row comes first, because it leads to a conflict soonest. A required row comes
        # before that, because it has only one branch.
        wrong = np.array(self.fitter.worst_first(fit.solution, ~right), dtype=int)
        wrong = wrong[np.argsort(~self.fitter.arrays.required[wrong], kind="stable")]
        self._branch(node._replace(support=fit.support, untried=wrong))

    def _offer(self, solution: Any) -> np.ndarray:
        """Keep the solution if it is feasible and the best so far. Return its right rows."""
        right = self.problem.satisfied(solution, self.options.margin)
        if (count := int(self.weights[right].sum())) > self.count and self._allowed(right):
            self.solution, self.count = solution, count
        return right

    def _allowed(self, right: np.ndarray) -> bool:
        return bool(_allowed(self.fitter.arrays, self.weights, right))

    def _branch(self, node: _Node) -> None:
        """Keep the first untried row. With none left, a fit already made was as good as any."""
        at_best = np.ones(len(self.weights), dtype=bool)
        at_best[list(node.dropped)] = False
        if len(node.untried) and self.size - node.loss > self.count and self._allowed(at_best):
            kept = (*node.kept, int(node.untried[0]))
            heapq.heappush(self.queue, node._replace(kept=kept, untried=node.untried[1:]))

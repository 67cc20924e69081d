"""What the engines of one race share: the problem, its presolve, and the best solution so far.

Each analysis is made when an engine first asks for it, and only once.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from maxagree.exact.margin import Margin
from maxagree.exact.matrix import Matrix
from maxagree.numerics.compile_clock import load_clock
from maxagree.numerics.max_margin import unit_rows
from maxagree.problems import DOB, Ball, DHem, Halfspace
from maxagree.problems.constraint_arrays import ConstraintArrays
from maxagree.proofs.statement import Statement
from maxagree.reductions.centring import ball_towards
from maxagree.solvers.budget import Budget
from maxagree.solvers.processing.presolve import MOST_REDUCED_COLUMNS, Presolved, presolve
from maxagree.solvers.processing.rows import Rows
from maxagree.stopping import Stop

T = TypeVar("T")

_LOW_RANK, _HIGH_RANK = 6, 16
"""Below the first, the exact rank hardly matters for a cost. Above the second, floats may say."""
_GUESSING_MS = 3


class Task:
    """A problem at a margin. Until a solution is known, `count` is -1 or a given cutoff."""

    def __init__(self, problem: Any, margin: Margin, budget: Budget) -> None:
        self.problem, self.margin, self.budget = problem, margin, budget
        self.solution: Any = None
        self.count = -1
        self.bound = problem.size
        """The least that a race has proved, here or in the run that wrote the checkpoint."""
        self.reported_bound = problem.size
        """The least that a running engine has reported. It guides the race, and proves nothing."""
        self._analyses: dict[Callable[[Task], Any], Any] = {}

    def once(self, analysis: Callable[[Task], T]) -> T:
        """What one engine works out from the task, kept for the others that need it too."""
        if analysis not in self._analyses:
            self._analyses[analysis] = analysis(self)
        return self._analyses[analysis]

    def offer(self, solution: Any) -> None:
        """Keep the solution if it is feasible and the best so far, by an exact recount."""
        if solution is None or solution is self.solution:
            return
        count = self.problem.count(solution, self.margin)
        if count > self.count and (
            not self.problem.constraints or self.problem.feasible(solution, self.margin)
        ):
            self.solution, self.count = solution, count

    def identity(self) -> list[str]:
        """What a checkpoint knows this task by. It is the name that a certificate has, too."""
        return [self._fingerprint, str(self.margin)]

    @cached_property
    def _fingerprint(self) -> str:
        """It takes a pass over all the rows, and the conflict search asks for it too."""
        return Statement.of(self.problem, self.margin).fingerprint

    @cached_property
    def constraints(self) -> ConstraintArrays:
        return ConstraintArrays.of(self.problem)

    @property
    def squared_margin(self) -> Any:
        """The margin that a hemisphere must have to hold the same rays as the task's solution.

        For a ball of rays, that is Lemma 3.8 and its converse.
        """
        is_ball = isinstance(self.problem, DOB)
        return 1 - self.margin.inner_squared if is_ball else self.margin.squared

    def solution_along(self, direction: Sequence[int]) -> Halfspace | Ball:
        """The hemisphere of this direction or, for a ball of rays, one that holds the same rays."""
        if not isinstance(self.problem, DOB):
            return Halfspace(direction)
        hemisphere = DHem(self.problem.points, self.problem.weights)
        return ball_towards(direction, hemisphere, Margin.sqrt(self.squared_margin))[0]

    @cached_property
    def rows(self) -> Rows:
        """This raises `Stop` if the time runs out first."""
        return Rows.of(self.problem, self.constraints, self.budget.poll)

    @cached_property
    def presolved(self) -> Presolved | None:
        """The rays in a reduced basis, for margin 0 without constraints. None if time runs out."""
        try:
            return presolve(self.problem.points.numerators, self.problem.weights, self.budget.poll)
        except Stop:
            return None

    @cached_property
    def features(self) -> tuple[int, int]:
        """How many features there are, and how many of them a solution may use."""
        features, most = int(self.constraints.counted.sum()), self.constraints.max_features
        return features, features if most is None else min(most, features)

    @property
    def subsets(self) -> float:
        """The number of ways to choose the features, up to a number that is out of all reach."""
        return float(min(math.comb(*self.features), 10**30))

    @property
    def dimension(self) -> int:
        """No search for a direction has more dimensions, within one subset."""
        features, most = self.features
        return int(self.problem.dimension) - features + most

    @cached_property
    def rank(self) -> int:
        """About the dimension in which a search for a direction works, within one subset."""
        problem, (features, most) = self.problem, self.features
        if most < features or not _LOW_RANK < problem.dimension <= MOST_REDUCED_COLUMNS:
            return self.dimension
        some = problem.points.take(slice(None, None, 1 + len(problem) // 100)).directions()
        if (rank := int(np.linalg.matrix_rank(unit_rows(some.T)))) > _HIGH_RANK:
            return rank
        is_full = rank == problem.dimension or self.presolved is None
        return problem.dimension if is_full else self.presolved.rows.shape[1]  # type: ignore[union-attr]

    @cached_property
    def errors(self) -> int:
        """About how many distinct rays the best direction gets wrong."""
        if self.solution is not None and (self.margin or self.problem.constraints):
            return int(np.count_nonzero(~self.problem.satisfied(self.solution, self.margin)))
        with load_clock:
            from maxagree.solvers.heuristics import improve
            from maxagree.solvers.heuristics.forward_selection import select_forward

        problem, (features, most) = self.problem, self.features
        if most < features and problem.dimension > MOST_REDUCED_COLUMNS:
            # A guess on all the columns would take long, and would fit far better than any subset.
            rows, weights = unit_rows(problem.points.directions().T).T, problem.weights
            size, appeal = max(self.rank, 1), np.ones((2, problem.dimension))
            chosen = select_forward(rows * math.sqrt(len(rows)), weights, [], size, appeal)
            rows = rows[:, chosen]
        elif (small := self.presolved) is not None and len(small.rows):
            rows, weights = Matrix.of_integers(small.rows).directions(), small.weights
        else:
            return 0
        guess = improve(rows, weights, None, effort=_GUESSING_MS, seed=0)
        return int(np.count_nonzero(rows @ guess <= 0))

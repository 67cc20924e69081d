"""An exact search for opt_mu, which in few dimensions gives the guarantee far sooner than subsets.

In more dimensions it is the slower of the two, so it gets only a share of their counted work.
"""

from __future__ import annotations

from maxagree.exact.margin import Margin
from maxagree.margins.space import Space
from maxagree.problems import Ball, Halfspace
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options
from maxagree.solvers.searching import search


class Shortcut:
    """One attempt to beat the count `known` with the margin. If `done`, `count` reaches opt_mu."""

    examined = 0

    def __init__(self, space: Space, margin: Margin, known: int, budget: Budget) -> None:
        outcome = search(space.problem, "auto", Options(margin), budget, cutoff=known)
        self.name = outcome.method
        self._solution: Halfspace | Ball | None = outcome.solution
        self.count = 0 if self._solution is None else space.problem.count(self._solution)
        self.done = max(self.count, known) >= outcome.bound

    def solution(self) -> Halfspace | Ball | None:
        return self._solution

"""From "does the optimum reach k?" to the optimum itself."""

from functools import cache
from typing import Any

from maxagree.exact.margin import Margin
from maxagree.problems import Problem
from maxagree.problems.decision import DecisionVersion
from maxagree.reductions.base import Reduction
from maxagree.reductions.guarantees import Guarantee, Term


@cache
def optimising(version: type[DecisionVersion]) -> Reduction:
    """The reduction from `Decision.of(kind)` to `kind`."""

    class Optimise(Reduction):
        source, target = version, version.optimisation
        guarantee = Guarantee(threshold=Term("k", lambda question: question.k))
        title = "Find the optimum, and compare it with k"

        def instance(self, problem: DecisionVersion) -> Problem:
            return problem.problem

        def forward(self, problem: DecisionVersion, solution: Any, margin: Margin) -> Any:
            return solution

        def back(self, problem: DecisionVersion, solution: Any) -> Any:
            return solution

    Optimise.__name__ += version.optimisation.__name__  # A file finds it again by this name.
    return Optimise()

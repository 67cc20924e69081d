"""Yes/no problems, and the one that belongs to an optimisation problem."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from itertools import islice
from numbers import Integral
from random import Random
from typing import Any, ClassVar, Self

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted
from maxagree.problems.problem import Problem

_GLANCE = 256  # The solutions from which a random bound is guessed.


class Decision(Problem):
    """A yes/no problem. A subclass keeps its data, and defines `solutions`, `accepts` and `random`.

    The answer is yes if some solution is accepted. Those are the feasible ones, and each has the
    value 1. So `solve` gives an accepted solution, or the status `infeasible` for no.
    """

    def accepts(self, solution: Any) -> bool:
        """Whether this solution shows that the answer is yes."""
        raise self._lacks("`accepts(self, solution)`: define it, to say which solutions prove yes")

    def feasible(self, solution: Any, margin: Any = 0) -> bool:
        return bool(self.accepts(solution))

    def value(self, solution: Any) -> int:
        return 1

    @staticmethod
    def of(kind: type[Problem]) -> Any:
        """The class whose instances `(problem, k)` ask whether the optimum reaches k."""
        if (
            not isinstance(kind, type)
            or not issubclass(kind, Problem)
            or issubclass(kind, Decision)
        ):
            raise InputError(f"Decision.of takes an optimisation class, not {quoted(kind)}")
        return _decision_version(kind)


class DecisionVersion(Decision):
    """Whether `problem` has a feasible solution whose value is k or better."""

    optimisation: ClassVar[type[Problem]]
    problem: Any
    k: int

    def __init__(self, problem: Problem, k: int) -> None:
        if not isinstance(problem, self.optimisation):
            raise InputError(f"{quoted(problem)} is no {self.optimisation.__name__}")
        if not isinstance(k, Integral):
            raise InputError(f"k: {quoted(k)} is not a whole number")
        self._set(problem=problem, k=int(k))

    def solutions(self) -> Iterable[Any]:
        return self.problem.solutions()

    def accepts(self, solution: Any) -> bool:
        if not self.problem.feasible(solution):
            return False
        value = self.problem.count(solution)
        return value >= self.k if self.problem.sense == "max" else value <= self.k

    @classmethod
    def random(cls, size: int, rng: Random) -> Self:
        """The bound is mostly near the optimum of a small instance, where the answer turns."""
        problem, k = cls.optimisation.random(size, rng), rng.randint(0, size)
        with suppress(InputError):  # Halfspaces cannot be listed.
            feasible = filter(problem.feasible, islice(problem.solutions(), _GLANCE))
            if (values := list(map(problem.count, feasible))) and rng.random() < 0.75:
                beyond = rng.randint(0, 1) if min(values) or problem.sense == "max" else 0
                k = max(values) + beyond if problem.sense == "max" else min(values) - beyond
        return cls(problem, k)

    @property
    def instance_text(self) -> str:
        return f"{self.problem!r}, k={self.k}"


def _bounded_model(self: DecisionVersion, model: Any) -> Any:
    read = self.problem.pulp_model(model)
    model += model.objective >= self.k if self.problem.sense == "max" else model.objective <= self.k
    model.setObjective(0 * model.objective)
    return read


@cache
def _decision_version(kind: type[Problem]) -> type[DecisionVersion]:
    relation = "at least" if kind.sense == "max" else "at most"
    question = f"Does this {kind.__name__} have a solution whose value is {relation} k?"
    members = {"optimisation": kind, "name": f"{kind.name}-decision", "__doc__": question}
    if hasattr(kind, "pulp_model"):
        members["pulp_model"] = _bounded_model
    version: Any = type(
        f"{kind.__name__}Decision", (DecisionVersion,), members | {"goal": question}
    )
    return version

"""The answer to a problem, with what is known about it."""

from __future__ import annotations

import copy
import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from fractions import Fraction
from typing import Any, Literal

import numpy as np

from maxagree.exact.margin import Margin
from maxagree.hooks import hook
from maxagree.problems.constraints import Constraint, parts_of
from maxagree.problems.graphs import MaxCut
from maxagree.problems.meaning import behaves_as
from maxagree.problems.objective import is_feasible, sign
from maxagree.problems.predicting import predict
from maxagree.problems.problem import Problem
from maxagree.problems.registry import shipped_class

Status = Literal["optimal", "solver-optimal", "stopped", "solver-infeasible", "infeasible"]


@dataclass(frozen=True, repr=False)
class Result:
    """A solution, its exact count, and a proved upper bound on the optimum.

    The count is always made here, on the user's own problem, and the status follows from it.
    Under constraints there may be no solution: then `solution`, `count`, `profit`, `gap` and
    `wrong` are None.
    """

    problem: Problem
    solution: Any
    """A `Halfspace`, `Ball` or `Assignment` that meets the constraints, or None."""
    bound: Any
    """No feasible solution has a greater count at this margin. None says that there is none.

    If the problem minimises, none has a smaller value. It is infinite if nothing is known."""
    _: KW_ONLY
    method: str
    margin: Margin = Margin.of(0)
    route: tuple[str, ...] = ()
    """The names of the problems passed through, from the user's to the engine's."""
    seconds: float = 0.0
    solver_bound: int | None = None
    """A floating-point solver's bound on its own model. It proves nothing about the problem."""
    solver_optimal: bool = False
    """Whether that solver called its answer optimal."""
    interrupted: bool = False
    """Whether Ctrl-C ended the search."""
    notes: tuple[str, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """What the method has to add, such as the number of nodes searched. Plain JSON values."""
    settings: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """What was asked for: `method`, `seed`, `time_limit`, `threads`, `solver` and so on."""
    count: Any = field(init=False)
    """The weight of the items that the solution gets right, at this margin."""
    _right: np.ndarray | None = field(init=False, compare=False)

    def __post_init__(self) -> None:
        problem = self.problem
        # A count of items is never negative, so that is how a search says infeasible.
        if problem.has_items() and self.bound is not None and -math.inf < self.bound < 0:
            object.__setattr__(self, "bound", None)
        right = count = None
        if self.solution is not None:
            if problem.counted_items:
                right = problem.satisfied(self.solution, self.margin)
            # A pass over a large table is dear, and the package's own classes need only this one.
            is_known = shipped_class(problem) is not None
            if is_known:
                count = int(problem.weights[right].sum())
            else:
                count = problem.count(self.solution, self.margin)
            is_free = is_known and not problem.constraints
            if not is_free and not is_feasible(problem, self.solution, self.margin):
                self._fault("a solution that is not feasible")
            if self.bound is None or sign(problem) * (count - self.bound) > 0:
                self._fault(f"the bound {self.bound} beside a solution that counts {count}")
        object.__setattr__(self, "_right", right)
        object.__setattr__(self, "count", count)

    def _with(self, **changes: Any) -> Result:
        """Like `dataclasses.replace`, for fields that cannot change the count: no recount."""
        result = copy.copy(self)
        vars(result).update(changes)
        return result

    def _fault(self, gave: str) -> None:
        raise ArithmeticError(f"method {self.method} gave {gave}: please report this fault")

    @property
    def status(self) -> Status:
        """`optimal` and `infeasible` are proved. The rest is `stopped`, or a float solver's word.

        That word is `solver-optimal`, or `solver-infeasible` if its model has no solution.
        """
        if self.bound is None:
            return "infeasible"
        if self.count == self.bound:
            return "optimal"
        if self.solver_optimal and self.count == self.solver_bound:
            return "solver-infeasible" if self.count is None else "solver-optimal"
        return "stopped"

    @property
    def value(self) -> Any:
        """The same as `count`, under the name that suits a problem of your own."""
        return self.count

    @property
    def size(self) -> Any:
        """The problem's size, or None if it has none."""
        return self.problem.stated_size

    @property
    def profit(self) -> Any:
        """count / size."""
        return None if self.count is None or not self.size else Fraction(self.count, self.size)

    @property
    def gap(self) -> Any:
        """bound - count: the most that another solution could gain."""
        return None if self.bound is None or self.count is None else abs(self.bound - self.count)

    @property
    def wrong(self) -> Any:
        """The indices, from 0, of the items that the solution gets wrong."""
        return None if self._right is None else np.flatnonzero(~self._right).tolist()

    @property
    def clash(self) -> tuple[Constraint, ...]:
        """If the problem is infeasible: a small part of its constraints that no solution meets."""
        return parts_of(self.problem, self.details.get("clash", ()))

    @property
    def objective(self) -> int | Fraction | None:
        """The number that a paper prints: the count of points, a cut, a cost or x'Qx. Exact."""
        return None if self.count is None else self.problem.objective_at(self.count)

    @property
    def objective_bound(self) -> Any:
        """No feasible solution has a better objective. None says that there is no such solution."""
        return None if self.bound is None else self.problem.objective_at(self.bound)

    @property
    def sense(self) -> str:
        """Whether a greater objective is better, `max`, or a smaller one, `min`."""
        return self.problem.objective_sense

    @property
    def cut(self) -> int | Fraction | None:
        """For a `MaxCut`, the `objective`. Otherwise None."""
        return self.objective if behaves_as(self.problem, MaxCut) else None

    @property
    def cut_bound(self) -> int | Fraction | None:
        """For a `MaxCut`, the `objective_bound`. Otherwise None."""
        return self.objective_bound if behaves_as(self.problem, MaxCut) else None

    @property
    def positive(self) -> Any:
        """The label on the side w·x > t, or None if the problem has no labels."""
        return getattr(self.problem, "positive", None)

    def predict(self, X: Any) -> np.ndarray:
        """Your own label for each new row: the positive one where w·x > t, computed exactly.

        A data frame's columns are matched by name, and its categories are encoded as they were
        by `read(one_hot=True)`. An array, a sparse matrix or a list of rows goes by position.
        For a hemisphere or a ball, the answer is whether each row is inside.
        """
        return predict(self.problem, self.solution, X)

    def __str__(self) -> str:
        return hook("summary")(self)

    def _repr_html_(self) -> str:
        return hook("html")(self)

    def __repr__(self) -> str:
        found = f"count={self.count}, size={self.size}, bound={self.bound}"
        if self.problem.objective_name != "count":
            found = f"objective={self.objective}, objective_bound={self.objective_bound}"
        return f"Result({found}, status={self.status!r}, solution={self.solution!r})"

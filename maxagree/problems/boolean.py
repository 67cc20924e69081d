"""The problems whose solutions are truth assignments."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from itertools import chain, product
from typing import Any, ClassVar, Self

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted, whole_number
from maxagree.limits import MAX_TOTAL_WEIGHT, MAX_VARIABLES
from maxagree.problems.base import CountingProblem, item_weights
from maxagree.problems.solutions import Assignment


class BooleanProblem(CountingProblem):
    """A problem over n truth values, in which each item is a condition on a few literals."""

    solution_type = Assignment
    width: ClassVar[int] = 2
    """How many literals an item has."""

    n: int

    @property
    @abstractmethod
    def literals(self) -> np.ndarray:
        """One row of signed variable numbers for each item."""

    @classmethod
    @abstractmethod
    def of_literals(cls, n: int, literals: Any, weights: Any = None) -> Self:
        """The instance with these rows of literals."""

    @abstractmethod
    def holds(self, *truths: bool) -> bool:
        """Whether an item is right, given the truth value of each of its literals."""

    def satisfied(self, solution: Assignment, margin: Any = 0) -> np.ndarray:
        self._expect(solution)
        self.exact_margin(margin)
        literals = self.literals
        truths = solution.as_array(self.n)[abs(literals) - 1] == (literals > 0)
        table = [bool(self.holds(*row)) for row in product((False, True), repeat=self.width)]
        return np.array(table)[truths @ (1 << np.arange(self.width)[::-1])]

    def solutions(self) -> Iterator[Assignment]:
        return map(Assignment, product((False, True), repeat=self.n))

    @property
    def dimension(self) -> int:
        """The number of variables."""
        return self.n

    @property
    def is_strict(self) -> bool:
        """Whether no item has the same variable twice."""
        return bool(np.diff(np.sort(abs(self.literals))).all())


class Formula(BooleanProblem):
    """Weighted clauses of `width` literals over the variables 1 to n: a base for your own classes.

    A clause is right if one of its literals is true, unless the subclass defines `holds`. A
    shorter clause repeats its last literal.
    """

    goal = "Find the truth assignment that satisfies the most clauses."
    items, verb = "clauses", "true"
    objective_name = "cost"
    _per_item = ("clauses", "weights")

    clauses: np.ndarray
    """One row of `width` literals for each clause."""
    lost_weight: int = 0
    """The weight of the empty clauses. They are no items, but every assignment pays for them."""

    def __init__(
        self,
        n: int,
        clauses: Iterable[Iterable[int]],
        weights: Any = None,
        *,
        lost_weight: int = 0,
    ) -> None:
        if not isinstance(n, int | np.integer) or not 1 <= n <= MAX_VARIABLES:
            raise InputError(
                f"the number of variables must be from 1 to {MAX_VARIABLES}, not {quoted(n)}"
            )
        if not len(rows := _rows(clauses, int(n), self.width)):
            raise InputError("there are no clauses")
        self._set(n=int(n), clauses=rows, weights=item_weights(weights, len(rows)))
        self._set(lost_weight=whole_number(lost_weight, "lost_weight", 0, MAX_TOTAL_WEIGHT))

    def objective_at(self, count: int) -> int:
        """The cost, as in MaxSAT: the weight of the clauses that are not satisfied."""
        return self.size - count + self.lost_weight

    @property
    def objective_sense(self) -> str:
        return "min"

    @property
    def literals(self) -> np.ndarray:
        return self.clauses

    @classmethod
    def of_literals(cls, n: int, literals: Any, weights: Any = None) -> Self:
        return cls(n, literals, weights)

    def holds(self, *truths: bool) -> bool:
        """Whether a clause is right, given the truth value of each of its literals."""
        return any(truths)

    @property
    def instance_text(self) -> str:
        return f"{len(self)} {self.items} over {self.n} variables"


class MaxE2Sat(Formula):
    """MAX-E2-SAT: satisfy the most clauses of two literals over the variables 1 to n.

    A literal is a signed variable number, as in DIMACS. Real benchmarks also have unit clauses,
    so they are accepted; `is_strict` says whether the formula is E2 in the papers' sense.

    >>> MaxE2Sat(2, [(1, 2), (-1, 2), (-2,)]).count(Assignment([True, True]))
    2
    """

    name = "max2sat"


def _rows(clauses: Any, n: int, width: int) -> np.ndarray:
    if not np.iterable(clauses):
        raise InputError(f"the clauses must be a list of lists of literals, not {quoted(clauses)}")
    if type(clauses) is list and set(map(type, clauses)) <= {list, tuple}:
        is_plain = set(map(type, chain.from_iterable(clauses))) == {int}
        if is_plain and set(map(len, clauses)) <= set(range(1, width + 1)):
            table = np.array([c + c[-1:] * (width - len(c)) for c in clauses])
            if _are_literals(table, n, width):
                return table
    if type(clauses) is np.ndarray and _are_literals(clauses, n, width):
        return np.array(clauses, dtype=np.int64, order="C")
    return np.array([_row(c, i, n, width) for i, c in enumerate(clauses)], dtype=np.int64)


def _are_literals(table: np.ndarray, n: int, width: int) -> bool:
    fits = table.dtype.kind == "i" and table.shape[1:] == (width,)
    return fits and bool(((table != 0) & (-n <= table) & (table <= n)).all())


def _row(clause: Any, i: int, n: int, width: int) -> list[int]:
    literals = list(clause) if isinstance(clause, Iterable) else []
    if not 1 <= len(literals) <= width:
        allowed = "one or two" if width == 2 else f"1 to {width}"
        raise InputError(f"clause {i + 1}: {quoted(clause)} is not a list of {allowed} literals")
    for literal in literals:
        if not isinstance(literal, int | np.integer) or not 1 <= abs(int(literal)) <= n:
            raise InputError(
                f"clause {i + 1}: {quoted(literal)} is not a literal of the variables 1 to {n}"
            )
    return literals + literals[-1:] * (width - len(literals))

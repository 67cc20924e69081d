"""Parity equations on three variables, from which the hardness of approximation starts."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted
from maxagree.problems.boolean import Formula
from maxagree.problems.problem import USERS_CLASSES


class Parity(Formula):
    """MAX-E3-LIN-2: satisfy the most equations, each asking that an odd number of three literals
    be true.

    So `(1, 2, 3)` says x1 + x2 + x3 = 1 modulo 2, and `(-1, 2, 3)` says that the sum is 0.

    >>> from maxagree import Assignment
    >>> Parity(3, [(1, 2, 3), (-1, 2, 3)]).count(Assignment([True, True, False]))
    1
    """

    name = "parity"
    goal = "Find the truth assignment that satisfies the most parity equations."
    items, width = "equations", 3

    def __init__(self, n: int, clauses: Iterable[Any], weights: Any = None) -> None:
        if np.iterable(clauses) and not isinstance(clauses, np.ndarray):
            clauses = list(clauses)
        super().__init__(n, clauses, weights)
        # A short clause is filled up with its last literal, which would change its parity.
        for i, equation in enumerate(clauses):
            if np.asarray(equation).size != self.width:
                raise InputError(f"equation {i + 1}: {quoted(equation)} is not three literals")

    def holds(self, *truths: bool) -> bool:
        return sum(truths) % 2 == 1


# No engine or file format is its own, so it is solved and saved as a user's class is.
USERS_CLASSES[Parity.name] = Parity

"""The clauses of a part, and their cost as a quadratic form in signs.

Vertex 0 has the sign of "true", and the variable with the literals 2k and 2k + 1 has vertex k + 1.
With each literal standing for a signed vertex, (x_0 - a)(x_0 - b) is 4 if the clause (a or b) is
falsified, and 0 if not. Negating all signs changes nothing, so any one vertex may be fixed.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from maxagree.proofs.stream import Lines

HEAVIEST = 2**58
"""The greatest total weight of a part. No sum in a checker exceeds 16 times that, so all fit in
64 bits."""


class Clauses(NamedTuple):
    variables: int
    literals: np.ndarray
    """A row for each clause."""
    weights: np.ndarray

    def take(self, rows: np.ndarray) -> "Clauses":
        return Clauses(self.variables, self.literals[rows], self.weights[rows])


class Form:
    """Four times the cost is `constant`, plus q x_i x_j for each of the `edges` i < j."""

    def __init__(self, clauses: Clauses) -> None:
        self.n, weights = clauses.variables + 1, clauses.weights
        (i, j), (s, t) = clauses.literals.T // 2 + 1, 1 - 2 * (clauses.literals.T % 2)
        fields = sums(self.n, np.append(i, j), -np.append(s * weights, t * weights))
        products, is_pair = s * t * weights, i != j
        self.constant = int(weights.sum() + products[~is_pair].sum())
        keys = (np.minimum(i, j) * self.n + np.maximum(i, j))[is_pair]
        keys, edge = np.unique(keys, return_inverse=True)
        couplings = np.append(fields, sums(len(keys), edge, products[is_pair]))
        keys = np.append(np.arange(self.n), keys)[couplings != 0]
        self.edges = np.column_stack(np.divmod(keys, self.n))
        """In increasing order."""
        self.couplings = couplings[couplings != 0]
        """The q of each edge, which is never 0."""

    def row_sums(self, terms: np.ndarray) -> np.ndarray:
        """For each vertex, the sum of these terms over its edges."""
        return sums(self.n, self.edges.ravel(), terms.repeat(2))


def sums(length: int, places: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """The sum of the terms at each place."""
    totals = np.zeros(length, np.int64)
    np.add.at(totals, places, terms)
    return totals


class Loops:
    """How the checkers run their loops over arrays of integers. This way is the plain one."""

    @staticmethod
    def ready(loop: Callable[..., Any]) -> Callable[..., Any]:
        """Through a view, the entries of an array are Python's own integers."""
        return lambda *arrays: loop(*(memoryview(array) for array in arrays))

    @staticmethod
    def take_run(lines: Lines, codes: Mapping[str, int]) -> np.ndarray:
        """The lines that come next and have these tags, with a negative code for each tag."""
        numbers = []
        while lines.tag in codes:
            code, own = codes[lines.tag], lines.take()
            lines.require(all(0 <= a <= HEAVIEST for a in own), "a number is out of range")
            numbers += [code, *own]
        return np.array(numbers, np.int64)

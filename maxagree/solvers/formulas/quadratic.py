"""A formula's cost as a quadratic form in signs.

Vertex 0 has the sign of "true", and variable v is true when x_v = x_0. The clause (a or b) is
then falsified when (x_0 - x_a)(x_0 - x_b) = 4, with each literal standing for its signed variable.
So eight times the falsified weight is x'Qx, for a symmetric matrix Q of integers.

As in the clause search, vertex i has the literals 2i for x_i and 2i + 1 for -x_i.
"""

from __future__ import annotations

from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from maxagree.solvers.formulas.literals import Ints, merged

_LIGHTEST = 1e-4
"""A lighter vertex is treated as having this share of the mean weight, to keep its steps finite."""


class Quadratic:
    """The cost is (trace + x'Qx) / 8, where Q is `couplings` and has a zero diagonal."""

    def __init__(self, n: int, rows: Ints, columns: Ints, entries: Ints, trace: int = 0) -> None:
        """Repeated entries add up, and those on the diagonal go into the trace."""
        off = rows != columns
        self.n = n
        self.trace = trace + int(entries[~off].sum())
        keys, self.entries = merged((rows * n + columns)[off], entries[off])
        self.rows, self.columns = np.divmod(keys, n)
        """Of the entries that are not zero, in order."""
        self.first = np.searchsorted(self.rows, np.arange(n + 1))
        """Row i has the entries ``first[i] : first[i + 1]``."""

    def __sub__(self, other: Quadratic) -> Quadratic:
        rows, columns = np.append(self.rows, other.rows), np.append(self.columns, other.columns)
        entries = np.append(self.entries, -other.entries)
        return Quadratic(self.n, rows, columns, entries, self.trace - other.trace)

    @cached_property
    def couplings(self) -> sparse.csr_array:
        return sparse.csr_array((self.entries, self.columns, self.first), shape=(self.n, self.n))

    @classmethod
    def of_clauses(cls, variables: int, clauses: Ints, weights: Ints) -> Quadratic:
        """The form in which variable v has vertex v."""
        (a, b), (s, t) = np.abs(clauses).T, np.sign(clauses).T
        fields, vertices = np.zeros(variables + 1, np.int64), np.arange(variables + 1)
        np.add.at(fields, np.append(a, b), -np.append(s * weights, t * weights))
        rows, columns = np.append(0 * vertices, a), np.append(vertices, b)
        entries = np.tile(np.append(fields, s * t * weights), 2)
        both = np.append(rows, columns), np.append(columns, rows)
        return cls(variables + 1, *both, entries, 2 * int(weights.sum()))

    def without_symmetry(self) -> tuple[Quadratic, Ints]:
        """The form for the relaxation, and its vertex for "true" and for each variable.

        In a cut, nothing depends on the sign of "true", so it shares the first variable's vertex.
        """
        vertices = np.arange(self.n)
        if self.first[1]:
            return self, vertices
        vertices = np.maximum(vertices - 1, 0)
        return self.substituted(2 * vertices), vertices

    def substituted(self, literals: Ints) -> Quadratic:
        """The form in which each vertex is replaced by its literal of a smaller set of vertices."""
        a, b = literals[self.rows], literals[self.columns]
        entries = self.entries * (1 - 2 * ((a ^ b) & 1))
        return Quadratic(int(literals.max()) // 2 + 1, a >> 1, b >> 1, entries, self.trace)

    @cached_property
    def edges(self) -> tuple[Ints, Ints]:
        """The pairs i < j that have a coupling, in increasing order, and those couplings."""
        is_upper = self.rows < self.columns
        pairs = np.column_stack([self.rows[is_upper], self.columns[is_upper]])
        return pairs, self.entries[is_upper]

    @cached_property
    def norms(self) -> NDArray[np.float64]:
        """The length of each row of Q, which measures how much the vertex matters."""
        return np.sqrt(np.bincount(self.rows, np.square(self.entries, dtype=float), self.n))

    @cached_property
    def scale(self) -> float:
        """The floating-point search divides Q by this, so that its constants suit any weights."""
        return float(self.norms.mean())

    @cached_property
    def weights(self) -> NDArray[np.float64]:
        """The norms, relative to their mean."""
        return np.maximum(self.norms / self.scale, _LIGHTEST)

    @cached_property
    def _lattice(self) -> tuple[int, int]:
        """One value of x'Qx, and a number that divides the difference of any two."""
        sums = self.couplings.sum(axis=1)
        step = np.gcd(4 * np.gcd.reduce(sums), 8 * np.gcd.reduce(self.entries))
        return int(sums.sum()), int(step) or 8

    def cost(self, signs: Ints) -> int:
        return (self.trace + int(signs @ (self.couplings @ signs))) // 8

    @property
    def resolution(self) -> float:
        """The least difference between two values of x'Qx, in units of the scale."""
        return self._lattice[1] / self.scale

    def cost_at_least(self, bound: Any) -> int:
        """The least possible cost, given that x'Qx is never below this rational number."""
        value, step = self._lattice
        return (self.trace + value - (value - Fraction(bound)) // step * step) // 8

    def plain_bound(self) -> int:
        """The cost if every coupling had its better sign."""
        return self.cost_at_least(-int(np.abs(self.entries).sum()))

    def threshold(self, cost: int) -> int:
        """A bound on x'Qx must exceed this to show that nothing is cheaper than `cost`."""
        value, step = self._lattice
        return value + (8 * cost - self.trace - value - 1) // step * step


def merging(n: int, removed: int, literal: int) -> Ints:
    """The substitution that sets one of n vertices equal to a literal of an earlier vertex."""
    return np.insert(2 * np.arange(n - 1), removed, literal)


def signed_components(n: int, pairs: Ints, differ: np.ndarray) -> tuple[Ints, Ints]:
    """A label for each vertex's component, and signs that differ on just the marked pairs.

    If no such signs exist in a component, its signs are all -1.
    """
    tails, heads = 2 * pairs[:, 0], 2 * pairs[:, 1] + differ
    arcs = np.concatenate([tails, tails ^ 1]), np.concatenate([heads, heads ^ 1])
    literals = sparse.csr_array((np.ones(2 * len(pairs)), arcs), shape=(2 * n, 2 * n))
    labels = connected_components(literals, directed=False)[1].reshape(n, 2)
    return labels.min(axis=1), np.where(labels[:, 0] < labels[:, 1], 1, -1)

"""Weights that may be negative or fractional, as graphs and QUBOs have them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.matrix import Matrix, narrow, times
from maxagree.exact.numbers import is_list, quoted, to_fraction
from maxagree.limits import MAX_DIGITS, MAX_VARIABLES

Number = int | Fraction
Triple = tuple[int, int, Any]
"""Two positions and a weight."""

_TOO_LONG = 10**MAX_DIGITS


def exact(numerator: int, denominator: int) -> Number:
    """The quotient, as an `int` if it is whole."""
    return Fraction(numerator, denominator) if numerator % denominator else numerator // denominator


def matrix_place(i: int, j: int) -> str:
    return f"row {i + 1}, column {j + 1}"


class Entries(NamedTuple):
    """The edges of a graph, or the entries of a matrix, with their weights over one denominator."""

    pairs: np.ndarray
    """One row of two positions for each entry."""
    numerators: np.ndarray
    denominator: int

    @staticmethod
    def of_ratios(pairs: np.ndarray, above: np.ndarray, below: np.ndarray) -> Entries:
        common = 1
        for each in set(below.tolist()):
            if (common := math.lcm(common, each)) >= _TOO_LONG:
                raise InputError(f"the weights' common denominator has over {MAX_DIGITS} digits")
        factors = narrow(np.array([common], dtype=object)) // below
        return Entries(pairs, times(above, factors), common)

    @staticmethod
    def of(triples: Sequence[Triple], place: Callable[[int, int], str] = matrix_place) -> Entries:
        """`place` names a pair of positions in an error."""
        values = [w if type(w) is int else to_fraction(w, place(i, j)) for i, j, w in triples]
        return Entries.of_ratios(
            np.array([(i, j) for i, j, _ in triples], dtype=np.int64).reshape(-1, 2),
            np.array([value.numerator for value in values], dtype=object),
            np.array([value.denominator for value in values], dtype=object),
        )

    def take(self, chosen: np.ndarray) -> Entries:
        return Entries(self.pairs[chosen], self.numerators[chosen], self.denominator)

    def pair_numbers(self) -> np.ndarray:
        """A number for each pair, in whichever order it is given. They ascend as the pairs do."""
        first, second = self.pairs.T
        return np.minimum(first, second) * (MAX_VARIABLES + 1) + np.maximum(first, second)

    def whole_weights(self, limit: int) -> tuple[np.ndarray, int]:
        """The weights over their least common denominator, and that denominator.

        Floats have up to 17 digits, so their numerators may add up to more than the limit. Those
        are kept as Python integers, and `solve` rounds them. Whole numbers past it are refused.
        """
        divisor = math.gcd(self.denominator, *self.numerators.tolist())
        whole, denominator = self.numerators.astype(object) // divisor, self.denominator // divisor
        total = np.abs(whole).sum()
        if total > limit and denominator == 1:
            raise InputError(f"the weights add up to more than the limit of {limit}")
        if total >= _TOO_LONG:
            raise InputError(f"scaled to whole numbers, the weights have over {MAX_DIGITS} digits")
        return whole.astype(np.int64 if total <= limit else object), denominator


def matrix_entries(matrix: Any, what: str) -> tuple[int, Entries]:
    """The order of a square matrix, dense or sparse, and its exact entries that are not 0."""
    if not hasattr(matrix, "tocoo") and not is_list(matrix):
        raise InputError(f"{quoted(matrix)} is not {what}")
    table = matrix if hasattr(matrix, "shape") else np.array(matrix, dtype=object)
    if len(table.shape) != 2 or table.shape[0] != table.shape[1]:
        raise InputError(f"the matrix must be square, and this has the shape {table.shape}")
    if table.shape[0] > MAX_VARIABLES:
        raise InputError(f"the matrix has more rows than the limit of {MAX_VARIABLES}")
    if hasattr(table, "tocoo"):
        listed = table.tocoo(copy=True)
        listed.sum_duplicates()
        rows, columns, values = listed.row, listed.col, listed.data
    else:
        rows, columns = np.nonzero(np.asarray(table) != 0)
        values = np.asarray(table)[rows, columns]
    if len(values) and values.dtype.kind in "biuf" and np.isfinite(values).all():
        column = Matrix.of(values[:, None])
        pairs = np.column_stack([rows, columns]).astype(np.int64)
        entries = Entries.of_ratios(pairs, column.numerators[:, 0], column.denominators)
    else:
        entries = Entries.of(list(zip(rows.tolist(), columns.tolist(), values, strict=True)))
    return table.shape[0], entries.take(entries.numerators != 0)

"""Weights that may be negative or fractional, as graphs and QUBOs have them."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.numbers import is_list, quoted, to_fraction
from maxagree.limits import MAX_DIGITS, MAX_VARIABLES

Number = int | Fraction


def exact(numerator: int, denominator: int) -> Number:
    """The quotient, as an `int` if it is whole."""
    value = Fraction(numerator, denominator)
    return value.numerator if value.denominator == 1 else value


def whole_weights(values: list[Number], limit: int) -> tuple[np.ndarray, int]:
    """The values over their common denominator, and that denominator.

    Floats have up to 17 digits, so their numerators may add up to more than the limit. Those are
    kept as Python integers, and `solve` rounds them. Whole numbers past the limit are refused.
    """
    denominator, too_long = 1, 10**MAX_DIGITS
    for below in {value.denominator for value in values}:
        denominator = math.lcm(denominator, below)
        if denominator >= too_long:
            raise InputError(f"the weights' common denominator has over {MAX_DIGITS} digits")
    whole = [value.numerator * (denominator // value.denominator) for value in values]
    total = sum(map(abs, whole))
    if total > limit and denominator == 1:
        raise InputError(f"the weights add up to more than the limit of {limit}")
    if total >= too_long:
        raise InputError(f"scaled to whole numbers, the weights have over {MAX_DIGITS} digits")
    return np.array(whole, dtype=np.int64 if total <= limit else object), denominator


def matrix_entries(matrix: Any, what: str) -> tuple[int, dict[tuple[int, int], Number]]:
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
    if values.dtype.kind in "iu":
        values = values.tolist()
    entries = {}
    for i, j, value in zip(rows.tolist(), columns.tolist(), values, strict=True):
        if type(value) is not int:
            value = to_fraction(value, f"row {i + 1}, column {j + 1}")
        if value:
            entries[i, j] = value
    return table.shape[0], entries

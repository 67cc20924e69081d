"""Confirming a conflict at margin 0 in floats, with a rigorous bound on the rounding errors.

The weights y of k rows solve B y = e: they sum the rows to 0, and sum to 1 themselves. If R is
nearly the inverse of B, with |I - R B| <= a < 1 in the maximum norm, then B is invertible and
y - R e = (I - R B) y. So each weight is within a |R e| / (1 - a) of its entry in R e, which can
prove it positive (Rump's verification). This is many times faster than finding y in integers.
"""

from __future__ import annotations

import math

import numpy as np

from maxagree.numerics.kernels import inner, kernel
from maxagree.numerics.wolfe import Floats, Indices

LARGEST = 2**400
"""Up to this size, scaling the integers cannot underflow."""
EXACT = 2.0**53
"""Smaller floats equal the integers that they came from."""


@kernel(fastmath={"contract"})
def surely_conflict(table: Floats, rows: Indices, positive: int) -> bool:
    """True only if these rows sum to 0, with `positive` positive weights and then negative ones.

    The table holds rounded integers.
    """
    k, system, size = len(rows), np.ones((len(rows), len(rows))), 0
    for j in range(table.shape[1]):
        if not _is_redundant(table, rows, j):
            if size == k - 1:
                return False
            for i in range(k):
                system[size, i] = table[rows[i], j] if i < positive else -table[rows[i], j]
            size += 1
    if size < k - 1:
        return False
    # Powers of two change no digits, and no signs of the weights.
    for i in range(k):
        _scale(system[:size, i])
    for j in range(size):
        _scale(system[j])
    inverse, product, bound = _inverse(system), np.empty(k), 0.0
    for i in range(k):
        magnitude = 0.0  # No entry of B exceeds 1, so k times this bounds a row of |R| |B|.
        for j in range(k):
            product[j] = i == j
        for t in range(k):
            magnitude += abs(inverse[i, t])
            for j in range(k):
                product[j] -= inverse[i, t] * system[t, j]
        # This allows for the rounding of the integers, and of the k terms of each product.
        error = (k + 4) * 2.0**-52 * (1 + k * magnitude)
        for j in range(k):
            error += abs(product[j])
        if not error < 0.25:
            return False
        bound = max(bound, error)
    least, most = np.inf, 0.0
    for i in range(k):
        least, most = min(least, inverse[i, k - 1]), max(most, inverse[i, k - 1])
    return least > 2 * bound * most  # 4/3 would do, if the bound were not rounded itself.


@inner
def _is_redundant(table: Floats, rows: Indices, j: int) -> bool:
    """Whether column j is zero or repeats an earlier one in these rows, as indicators may."""
    for other in range(-1, j):
        for sign in (1.0, -1.0):
            same = True
            for i in rows:
                expected = 0.0 if other < 0 else sign * table[i, other]
                if table[i, j] != expected or abs(expected) >= EXACT:
                    same = False
                    break
            if same:
                return True
    return False


@inner
def _scale(line: Floats) -> None:
    largest = 0.0
    for entry in line:
        largest = max(largest, abs(entry))
    factor = math.ldexp(1.0, -math.frexp(largest)[1])
    for i in range(len(line)):
        line[i] *= factor


@kernel(fastmath={"contract"})
def _inverse(matrix: Floats) -> Floats:
    """By Gauss-Jordan elimination, in the right half of a table. A singular matrix gives NaNs."""
    k = len(matrix)
    table, source = np.zeros((k, 2 * k)), np.empty(2 * k)
    for i in range(k):
        table[i, k + i] = 1
        for j in range(k):
            table[i, j] = matrix[i, j]
    for j in range(k):
        best = j
        for i in range(j, k):
            best = i if abs(table[i, j]) > abs(table[best, j]) else best
        factor = 1 / table[best, j]
        for c in range(2 * k):
            source[c], table[best, c] = factor * table[best, c], table[j, c]
        for i in range(k):
            factor = table[i, j]
            for c in range(2 * k):
                table[i, c] -= factor * source[c]
        for c in range(2 * k):
            table[j, c] = source[c]
    return table[:, k:]

"""The walk of `pivoting` in integers, for rows that are nearly but not exactly degenerate.

Floats see a conflict wherever a few rows sum to almost zero. After noise or rounding has touched a
lattice, nearly all of those are false: a true one needs more rows, with weights too small to see.
"""

from __future__ import annotations

from math import log

import numpy as np
from flint import fmpz, fmpz_mat

from maxagree.exact.convex import primitive
from maxagree.numerics.wolfe import Floats, Indices
from maxagree.stopping import Poll


class ExactTableau:
    """The revised simplex method on ``sum y_i a_i = 0, sum y_i max|a_i| = 1, y >= 0``.

    It starts at the artificial conflict e_1, ..., e_d, -(e_1 + ... + e_d). The inverse of the basis
    is kept as integers over one positive determinant (Edmonds), and no row may be zero.
    """

    def __init__(self, rows: np.ndarray, poll: Poll) -> None:
        n, d = rows.shape
        self._poll, self._sizes = poll, np.abs(rows).max(axis=1).astype(object)
        self._columns = np.column_stack([rows, self._sizes])
        self._matrix = fmpz_mat(self._columns.tolist())
        self._basis = np.arange(n, n + d + 1)
        inverse = (d + 1) * np.eye(d + 1, dtype=np.int64) - 1
        inverse[:, d] = 1  # The last column holds the weights y.
        self._inverse, self._determinant = inverse.astype(object) * fmpz(1), fmpz(d + 1)

    def direction(self, avoided: np.ndarray, penalties: Floats) -> tuple[int, ...] | None:
        """A w that is positive on all rows but the avoided, or None on reaching their conflict.

        Rows with a low penalty are the first to enter.
        """
        own = np.where(avoided, self._sizes, 0)
        cost = np.concatenate([own, np.ones(len(self._basis), dtype=object)])
        while True:
            self._poll()
            dual = cost[self._basis] @ self._inverse
            if not dual[-1]:  # No weight is left on an avoided or artificial row.
                return None
            values = (self._matrix * fmpz_mat(len(dual), 1, dual.tolist())).entries()
            gains = np.array(values, dtype=object) - own * self._determinant
            useful = np.flatnonzero(gains > 0).tolist()
            if not useful:
                return primitive([-int(entry) for entry in dual[:-1]])
            self._enter(
                max(
                    useful,
                    key=lambda j: log(int(gains[j])) - log(self._sizes[j]) - log(penalties[j]),
                )
            )

    def conflict(self) -> tuple[Indices, tuple[int, ...]]:
        """The rows of the conflict that `direction` reached, and their weights."""
        used = self._inverse[:, -1] > 0
        return self._basis[used], primitive([int(y) for y in self._inverse[used, -1]])

    def _enter(self, j: int) -> None:
        column = self._inverse @ self._columns[j]
        i = self._leaving(column)
        pivot, row = column[i], self._inverse[i]
        self._inverse = (self._inverse * pivot - np.outer(column, row)) // self._determinant
        self._inverse[i], self._determinant, self._basis[i] = row, pivot, j

    def _leaving(self, column: np.ndarray) -> int:
        """The lexicographic ratio test, which cannot cycle."""
        tied = np.flatnonzero(column > 0).tolist()
        for entries in self._inverse.T[::-1]:
            least = tied[:1]
            for i in tied[1:]:
                excess = entries[i] * column[least[0]] - entries[least[0]] * column[i]
                least = [i] if excess < 0 else least if excess else [*least, i]
            if len(tied := least) == 1:
                break
        return int(tied[0])

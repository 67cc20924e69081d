"""The data and the queries of one call: as floats at once, and as exact numbers when needed."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any

import numpy as np

from maxagree.depth.shortcuts import LARGEST, SMALLEST
from maxagree.errors import InputError
from maxagree.exact.matrix import Matrix, magnitude, times


class Tables:
    """One table, whose first `m` rows are the data and whose other rows are the queries."""

    def __init__(self, queries: Any, data: Any) -> None:
        names, asked = list(getattr(data, "columns", ())), list(getattr(queries, "columns", ()))
        if names != asked and set(names) == set(asked):
            queries = queries[names]
        self._data = _read(data, "data")
        self.m, self.d = self._data.shape
        self._queries = _read(queries, "queries")
        if self._queries.shape[1] == 1 < self.d and np.ndim(queries) == 1:  # It is one point.
            self._queries = _read(
                queries[None] if type(queries) is np.ndarray else [queries], "queries"
            )
        self.n, width = self._queries.shape
        if width != self.d:
            raise InputError(f"the queries have {width} coordinates, but the data has {self.d}")
        self.is_plain = type(self._data) is np.ndarray and type(self._queries) is np.ndarray

    @cached_property
    def exact(self) -> Matrix:
        parts = _exactly(self._data, "data"), _exactly(self._queries, "queries")
        above = np.concatenate([part.numerators for part in parts])
        below = np.concatenate([part.denominators for part in parts])
        return Matrix.of_ratios([(column, below) for column in above.T])

    def floats(self) -> tuple[np.ndarray, np.ndarray] | None:
        """The data and the queries in some unit, rounded once.

        This is None if two numbers in a column would merge. The floats need not be `moderate`.
        """
        if self.is_plain:
            return self._data, self._queries  # type: ignore[return-value]
        above, below = self.exact.numerators, self.exact.denominators
        if max(magnitude(above), magnitude(below)) > 10**100 or (below != below[0]).any():
            return None
        floats = above.astype(np.float64)
        if magnitude(above) > 2**53:
            for rounded, column in zip(floats.T, above.T, strict=True):
                if len(set(rounded.tolist())) < len(set(column.tolist())):
                    return None
        return floats[: self.m], floats[self.m :]

    def lattice(self, queries: np.ndarray, spread: int) -> np.ndarray | None:
        """The data and these queries as integers from 0 to `spread`, if scaling can do that."""
        steps = self._integers(np.concatenate([np.arange(self.m), self.m + queries]))
        if steps is None:
            return None
        steps = steps - steps.min(axis=0)
        steps //= np.maximum(np.gcd.reduce(steps, axis=0), 1)
        return steps.astype(np.float64) if magnitude(steps) <= spread else None

    def _integers(self, rows: np.ndarray) -> np.ndarray | None:
        """These rows over one denominator, if they have one."""
        if self.is_plain and moderate(floats := np.concatenate([self._data, self._queries])[rows]):
            digits = short_decimals(floats, 10**12)
            if digits is not None:
                return digits.astype(np.int64)
        part = self.exact.take(rows)
        return part.numerators if (part.denominators == part.denominators[0]).all() else None

    def rays(self, query: int) -> Matrix:
        """Integer rows that point from a query to each data point."""
        above, below, k = self.exact.numerators, self.exact.denominators, self.m + query
        if (below == below[0]).all():
            return Matrix.of_integers(above[: self.m] - above[k])
        return Matrix.of_integers(
            times(above[: self.m], int(below[k])) - times(below[: self.m, None], above[k])
        )


def short_decimals(floats: np.ndarray, limit: int) -> np.ndarray | None:
    """The floats times a power of ten, if that makes them integers no larger than the limit."""
    scale = 10 ** math.floor(math.log10(limit / max(np.abs(floats).max(), 1e-9)))
    digits = np.rint(floats * scale)
    return digits if scale >= 1 and (digits / scale == floats).all() else None


def moderate(floats: np.ndarray) -> bool:
    """Whether they are finite, and neither too large nor too small for the shortcuts."""
    sizes = np.abs(floats)
    return bool(sizes.max() < LARGEST and sizes.min(where=sizes > 0, initial=1) > SMALLEST)


def _read(table: Any, what: str) -> np.ndarray | Matrix:
    """A plain table of floats stays as it is: its decimals are slow to spell out."""
    if type(table) is np.ndarray and table.size and table.ndim in (1, 2):
        is_whole = table.dtype.kind in "iu" and magnitude(table) < 10**15
        if is_whole or table.dtype == np.float64:
            return np.ascontiguousarray(table, np.float64).reshape(len(table), -1)
    return _exactly(table, what)


def _exactly(table: Any, what: str) -> Matrix:
    try:
        return Matrix.of(table)
    except InputError as error:
        raise InputError(f"{what}: {error}") from None

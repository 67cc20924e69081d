"""A matrix of rational numbers, kept as integers so that whole columns compute at once."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.floats import decimals
from maxagree.exact.given_tables import columns_of
from maxagree.exact.numbers import to_ratio
from maxagree.exact.sparse import SparseRows
from maxagree.limits import MAX_CELLS

_INT64_SAFE = 2**62  # Two integers below this can be added without overflow.

SPARSE_SHARE, _FEW_CELLS = 0.2, 100_000
"""A table is stored sparse if at most this share of it is nonzero, unless it has few cells."""


def magnitude(integers: np.ndarray) -> int:
    """The largest absolute value."""
    return max(int(integers.max(initial=0)), -int(integers.min(initial=0)))


def size_bound(integers: np.ndarray) -> int:
    """The magnitude (at least 1), for deciding whether a result fits int64.

    If the first entries already overflow, this returns `_INT64_SAFE` without reading the rest.
    """
    if integers.dtype == object and max(map(abs, integers.flat[:16]), default=0) >= _INT64_SAFE:
        return _INT64_SAFE
    return max(magnitude(integers), 1)


def narrow(integers: np.ndarray) -> np.ndarray:
    """The same integers as int64 if they all fit, otherwise as Python integers."""
    return integers.astype(np.int64 if size_bound(integers) < _INT64_SAFE else object, copy=False)


def times(a: np.ndarray, b: np.ndarray | int) -> np.ndarray:
    """The elementwise product of integer arrays, which never overflows."""
    b = np.array([b], dtype=object) if isinstance(b, int) else b
    kind = np.int64 if size_bound(a) * size_bound(b) < _INT64_SAFE else object
    return a.astype(kind, copy=False) * b.astype(kind, copy=False)


def dot(rows: np.ndarray, vector: Sequence[int]) -> np.ndarray:
    """Each integer row times an integer vector, which never overflows."""
    exact = [int(entry) for entry in vector]
    if rows.size > _FEW_CELLS and exact.count(0) > len(exact) / 2:
        rows, exact = rows[:, [bool(entry) for entry in exact]], list(filter(None, exact))
    size = size_bound(rows)
    if size * max(sum(map(abs, exact)), 1) < _INT64_SAFE:
        return rows.astype(np.int64, copy=False) @ np.array(exact, dtype=np.int64)
    factors = np.array(exact, dtype=object)
    # In a base that keeps each sum within int64, only the sums of the digits need long integers.
    bits = (_INT64_SAFE // (size * max(len(exact), 1))).bit_length() - 1
    shifts = range(0, magnitude(factors).bit_length(), max(bits, 1))
    if bits < 1 or 3 * len(shifts) > len(exact):
        return rows.astype(object, copy=False) @ factors
    sizes = np.array(list(map(abs, exact)), dtype=object)
    digits = np.sign(factors) * np.array([sizes >> shift & 2**bits - 1 for shift in shifts])
    sums = rows.astype(np.int64, copy=False) @ digits.T.astype(np.int64)
    return sums.astype(object) @ np.array([1 << shift for shift in shifts], dtype=object)


def squared_norms(rows: np.ndarray) -> np.ndarray:
    """The squared length of each integer row, as Python integers."""
    return dot(times(rows, rows), [1] * rows.shape[1]).astype(object)


@dataclass(frozen=True, eq=False, repr=False)
class Matrix:
    """Row i is `numerators[i] / denominators[i]`.

    Both arrays are int64 where that fits and hold Python integers otherwise. Denominators are
    positive. Decimal data has the same denominator in every row, so its columns stay a lattice.
    A large table that is mostly zeros is stored without them, and every method keeps it so but
    `numerators`, `homogeneous`, `floats`, `rounded` and `directions`.
    """

    stored: np.ndarray | SparseRows
    denominators: np.ndarray

    def __post_init__(self) -> None:
        stored = self.stored
        if isinstance(stored, SparseRows):
            stored = stored.with_values(_frozen(stored.values))
            if not _is_worth_compressing(stored.shape, len(stored.values)):
                stored = stored.dense()
        if not isinstance(stored, SparseRows):
            stored = _frozen(stored)
        object.__setattr__(self, "stored", stored)
        object.__setattr__(self, "denominators", _frozen(self.denominators))

    @staticmethod
    def of(data: Any) -> Matrix:
        """Read an array, sparse matrix, data frame or list of rows. A flat list is one column."""
        if isinstance(data, Matrix):
            return data
        if hasattr(data, "tocoo"):
            return _sparse(data)
        is_large = type(data) is np.ndarray and data.ndim == 2 and data.size > _FEW_CELLS
        if is_large and np.can_cast(data.dtype, np.float64) and np.isfinite(data).all():
            return _large_array(data)
        return Matrix.of_ratios([_ratios(column, j) for j, column in enumerate(columns_of(data))])

    @staticmethod
    def of_ratios(columns: Sequence[tuple[np.ndarray, np.ndarray]]) -> Matrix:
        """Join columns, each given as integer arrays of numerators and positive denominators."""
        above, below = map(np.column_stack, zip(*columns, strict=True))
        if (below == below[0]).all():  # As in decimal data. Then one row speaks for all.
            below = below[:1]
        if shared := _shared_denominator(set(below.ravel().tolist())):
            common = narrow(np.array([shared], dtype=object))
        else:
            common = np.lcm.reduce(below.astype(object), axis=1)
        factors = common[:, None] // below
        scaled = above if (factors == 1).all() else times(above, factors)
        return Matrix(scaled, np.broadcast_to(common, len(above)))

    @staticmethod
    def of_entries(
        shape: tuple[int, int],
        places: tuple[np.ndarray, np.ndarray],
        ratios: tuple[np.ndarray, np.ndarray],
    ) -> Matrix:
        """Zeros, but for these numerators and denominators in these distinct rows and columns."""
        (rows, _), (above, below) = places, ratios
        distinct = set(below.tolist())
        shared = _shared_denominator(distinct | {1})
        common = np.full(shape[0], shared or 1, dtype=object)
        if not shared:
            np.lcm.at(common, rows, below.astype(object))
        scaled = above if len(distinct) == 1 else times(above, narrow(common)[rows] // below)
        return Matrix(SparseRows.of(shape, *places, scaled), common)

    @staticmethod
    def of_integers(rows: np.ndarray) -> Matrix:
        return Matrix(rows, np.ones(len(rows), dtype=np.int64))

    @property
    def shape(self) -> tuple[int, int]:
        return self.stored.shape[0], self.stored.shape[1]

    @property
    def entries(self) -> np.ndarray:
        """The numerators that are stored, in one flat array."""
        return self.stored.values if isinstance(self.stored, SparseRows) else self.stored.ravel()

    @property
    def fits_dense(self) -> bool:
        """Whether `numerators` can be had."""
        return not isinstance(self.stored, SparseRows) or math.prod(self.shape) <= MAX_CELLS

    @cached_property
    def numerators(self) -> np.ndarray:
        """The integer rows, zeros and all."""
        if not isinstance(self.stored, SparseRows):
            return self.stored
        if not self.fits_dense:
            raise InputError(
                f"this needs the sparse table of {len(self):,} x {self.shape[1]:,} with its zeros "
                f"filled in, which is past the limit of {MAX_CELLS:,} cells"
            )
        return _frozen(self.stored.dense())

    def __getstate__(self) -> dict[str, Any]:
        return {"stored": self.stored, "denominators": self.denominators}

    def __len__(self) -> int:
        return len(self.denominators)

    def __getitem__(self, i: int) -> tuple[Fraction, ...]:
        below, stored = int(self.denominators[i]), self.stored
        row = stored.take([i]).dense()[0] if isinstance(stored, SparseRows) else stored[i]
        return tuple(Fraction(above, below) for above in row.tolist())

    def __iter__(self) -> Iterator[tuple[Fraction, ...]]:
        whole = Matrix(self.numerators, self.denominators)  # Every zero is about to be spelt out.
        return (whole[i] for i in range(len(self)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Matrix) or self.shape != other.shape:
            return False
        mine, theirs = self, other
        if not np.array_equal(self.denominators, other.denominators):
            mine, theirs = self.scaled(other.denominators), other.scaled(self.denominators)
        a, b = mine.stored, theirs.stored
        if isinstance(a, SparseRows) or isinstance(b, SparseRows):
            a, b = mine.sparse(), theirs.sparse()
            return all(map(np.array_equal, vars(a).values(), vars(b).values()))
        return np.array_equal(a, b)

    def __repr__(self) -> str:
        return f"Matrix({self.shape[0]} x {self.shape[1]})"

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.array(list(self), dtype=dtype or object)

    def take(self, rows: Any) -> Matrix:
        """The rows with these indices, or under this mask."""
        part = self.stored.take(rows) if isinstance(self.stored, SparseRows) else self.stored[rows]
        return Matrix(part, self.denominators[rows])

    def column(self, j: int) -> np.ndarray:
        """The numerators of one column."""
        if not isinstance(self.stored, SparseRows):
            return self.stored[:, j]
        inside = self.stored.columns == j % self.stored.width
        return self.stored.reduce_rows(np.add, np.where(inside, self.stored.values, 0))

    def first_columns(self, width: int) -> Matrix:
        if not isinstance(stored := self.stored, SparseRows):
            return Matrix(stored[:, :width], self.denominators)
        values = np.where(stored.columns < width, stored.values, 0)
        part = SparseRows.of((len(self), width), stored.rows, stored.columns, values)
        return Matrix(part, self.denominators)

    def sparse(self) -> SparseRows:
        """The numerators that are not 0."""
        if isinstance(self.stored, SparseRows):
            return self.stored
        places = self.stored.nonzero()
        return SparseRows.of(self.shape, places[0], places[1], self.stored[places])

    def lifted(self) -> Matrix:
        """The rows (x, 1)."""
        if isinstance(self.stored, SparseRows):
            return Matrix(self.stored.with_column(self.denominators), self.denominators)
        return Matrix(self.homogeneous(), self.denominators)

    def scaled(self, factors: np.ndarray) -> Matrix:
        """Each row times its own integer, which is not 0."""
        if isinstance(self.stored, SparseRows):
            values = times(self.stored.values, factors[self.stored.rows])
            return Matrix(self.stored.with_values(values), self.denominators)
        return Matrix(times(self.stored, factors[:, None]), self.denominators)

    def dot(self, vector: Sequence[int]) -> np.ndarray:
        """Each row's numerators times an integer vector."""
        if not isinstance(self.stored, SparseRows):
            return dot(self.stored, vector)
        factors = narrow(np.array(vector, dtype=object))[self.stored.columns]
        return _row_sums(self.stored, times(self.stored.values, factors))

    @cached_property
    def squared_norms(self) -> np.ndarray:
        """The squared length of each row's numerators, as Python integers."""
        if isinstance(self.stored, SparseRows):
            norms = _row_sums(self.stored, times(self.entries, self.entries)).astype(object)
        else:
            norms = squared_norms(self.stored)
        norms.flags.writeable = False
        return norms

    def nonzero_rows(self) -> np.ndarray:
        """A mask of the rows that are not all zeros."""
        if isinstance(self.stored, SparseRows):
            return np.diff(self.stored.starts) > 0
        nonzero = self.stored[:, -1] != 0  # This settles every row that was lifted.
        nonzero[~nonzero] = (self.stored[~nonzero] != 0).any(axis=1)
        return nonzero

    def stored_floats(self) -> Any:
        """Floats to guide a search, as a scipy array if the table is sparse.

        If a number is too large for floats, the rows keep only their directions.
        """
        stored = self.stored
        try:
            above, below = self.entries.astype(np.float64), self.denominators.astype(np.float64)
        except OverflowError:
            if not isinstance(stored, SparseRows):
                return self.directions()
            largest = stored.reduce_rows(np.maximum, np.abs(stored.values).astype(object))
            return stored.to_scipy((stored.values / largest[stored.rows]).astype(np.float64))
        if isinstance(stored, SparseRows):
            return stored.to_scipy(above / below[stored.rows])
        return above.reshape(self.shape) / below[:, None]

    @cached_property
    def rounded(self) -> np.ndarray:
        """Floats that are off by under 2^-51 of themselves plus 1e-300, or all NaN on overflow.

        They are stored column by column, which makes arithmetic along one axis far quicker.
        """
        below = self.denominators
        try:
            floats = self.numerators.astype(np.float64, order="F")
            floats /= (below[:1] if (below == below[0]).all() else below).astype(float)[:, None]
        except OverflowError:
            floats = np.full(self.shape, np.nan, order="F")
        floats.flags.writeable = False
        return floats

    def homogeneous(self) -> np.ndarray:
        """Integer rows that point along (x, 1)."""
        return np.column_stack([self.numerators, self.denominators])

    def floats(self) -> np.ndarray:
        """The nearby floats: for pictures and for guiding a search."""
        try:
            return (self.numerators / self.denominators[:, None]).astype(np.float64)
        except OverflowError:
            raise InputError("the data has a number too large for floating point") from None

    def directions(self) -> np.ndarray:
        """The rows as floats of length 1, however large or small they are. Zero rows stay zero."""
        largest = np.maximum(np.abs(self.numerators).max(axis=1, keepdims=True), 1)
        rows = (self.numerators / largest).astype(np.float64)
        return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1)


def _frozen(integers: np.ndarray) -> np.ndarray:
    array = np.ascontiguousarray(narrow(integers))
    array.flags.writeable = False
    return array


def _is_worth_compressing(shape: tuple[int, ...], nonzeros: int) -> bool:
    cells = math.prod(shape)
    return cells > MAX_CELLS or (cells > _FEW_CELLS and nonzeros <= SPARSE_SHARE * cells)


def _row_sums(rows: SparseRows, terms: np.ndarray) -> np.ndarray:
    fits = size_bound(terms) * rows.width < _INT64_SAFE
    return rows.reduce_rows(np.add, terms if fits else terms.astype(object, copy=False))


def _large_array(table: np.ndarray) -> Matrix:
    """Finite numbers of one type, all converted in one go, since there may be many columns."""
    if np.count_nonzero(table) <= SPARSE_SHARE * table.size and table.any():
        rows, columns = np.divmod(np.flatnonzero(table), table.shape[1])
        return Matrix.of_entries(table.shape, (rows, columns), _ratios(table[rows, columns], 0))
    above, below = _ratios(table.flatten(), 0)
    return Matrix(above.reshape(table.shape), below[: len(table)].copy())


def _sparse(data: Any) -> Matrix:
    """One of scipy's sparse matrices."""
    if data.ndim != 2:
        raise InputError("the points must be a table, with one row for each point")
    if 0 in data.shape:
        raise InputError("the points have no coordinates" if data.shape[0] else "there are no rows")
    entries = data.tocoo(copy=True)
    entries.sum_duplicates()
    values = entries.data
    if not (finite := np.isfinite(values)).all():
        k = finite.argmin()
        place = f"row {entries.row[k] + 1}, column {entries.col[k] + 1}"
        raise InputError(f"{place}: {values[k]} is not a finite number")
    ratios = _ratios(values if len(values) else values.astype(np.int64), 0)
    return Matrix.of_entries(data.shape, (entries.row, entries.col), ratios)


def _ratios(column: np.ndarray, j: int) -> tuple[np.ndarray, np.ndarray]:
    """One column's numerators and denominators."""
    if column.dtype.kind in "biu":
        return narrow(column), np.ones(len(column), dtype=np.int64)
    if column.dtype == np.float64 and np.isfinite(column).all():
        return decimals(column)
    if column.dtype in (np.float16, np.float32) and np.isfinite(column).all():
        # A short float's decimal has so few digits that it is also that of the nearest long one.
        with np.printoptions(legacy=False):  # The user's print options could round the text.
            return decimals(column.astype("S32").astype(np.float64))
    ratios: list[tuple[int, int]] = []
    try:
        for value in column:
            ratios.append(to_ratio(value))
    except InputError as error:
        raise InputError(f"row {len(ratios) + 1}, column {j + 1}: {error}") from None
    above, below = np.array(ratios, dtype=object).T
    return narrow(above), narrow(below)


def _shared_denominator(distinct: set[int]) -> int | None:
    """One denominator for the whole table, unless it would dwarf the rows' own."""
    most_bits = 2 * max(distinct).bit_length() + 16
    common = 1
    for denominator in distinct:
        common = math.lcm(common, denominator)
        if common.bit_length() > most_bits:
            return None
    return common

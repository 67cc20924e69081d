"""Finding the lattice that numbers were on before floating point blurred it.

A tolerance of 0 undoes rounding and nothing else. A greater one also lets a value move by that
share of its column's range. Whatever the tolerance, distinct whole numbers stay distinct.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from flint import fmpz_mat

from maxagree.exact.linear_hull import integer_array
from maxagree.numerics.independence import independent_rows
from maxagree.problems.constraints import Constraint, IntegerWeights

ROUNDING = 32
"""The error of a computed value is up to this many epsilons of its size. That covers a few steps
of scaling, and a file that has only 15 digits."""
_SAME_NUMBER = 4
"""Two computed values that are within this many epsilons of their size stand for one number."""
_CANCELLATION = 1e-11
"""Subtracting a large mean leaves a greater error, of up to this share of a column's spread."""

_BY_CHANCE = 0.1
"""A lattice is believed only if arbitrary values would fit it with less than this probability."""
_MOST_MISS = 0.02
"""No value is farther from its grid than this share of a step."""
_DEPENDENT = 1e-6
"""A point this near to the span of the others would make an ill-conditioned basis."""
_MOST_ROTATED = 64
"""No lattice in general position is sought among more columns than this."""
_FINE = 10_000
"""A grid of more steps than this gives way to a lattice in general position."""
_SAMPLE = 1000

Entry = Callable[[int, int], Fraction]
"""The exact value in a row and a column."""


class Lattice(NamedTuple):
    """The values in `columns` belong at exactly `origin + integers @ basis`."""

    columns: list[int]
    integers: np.ndarray
    origin: list[Fraction]
    basis: list[list[Fraction]]


class Column:
    """One column of floats, and how much of each value may be noise."""

    def __init__(self, values: np.ndarray, tolerance: float, affine: bool) -> None:
        self.precision = np.finfo(values.dtype)
        self.tolerance = tolerance
        self._given = np.unique(values)
        self.values, self.distinct = values.astype(np.float64), self._given.astype(np.float64)
        self.origin = self.distinct[0] if affine else 0.0
        with np.errstate(over="ignore"):
            self.range = max(self.distinct[-1] - self.origin, self.origin - self.distinct[0])
        self.typical = np.sort(np.abs(self.distinct))[len(self.distinct) // 2]
        """The size of a value, which a code for missing values does not change."""
        self.is_whole = bool((self.distinct == np.rint(self.distinct)).all())
        some = self._given[:: 1 + len(self._given) // _SAMPLE]
        is_written = not tolerance and all(map(self._is_short, some))
        self.is_exact = self.is_whole or is_written or not 0 < self.range < np.inf
        """Whether the values are to be taken as they are."""

    @cached_property
    def spread(self) -> float:
        """The median distance of the distinct values from their median."""
        middle = len(self.distinct) // 2
        return np.sort(np.abs(self.distinct - self.distinct[middle]))[middle]

    @property
    def noise(self) -> float:
        """The farthest that a value may move."""
        return self.error(np.abs(self.distinct).max())

    def error(self, size: Any) -> Any:
        """How far a value of this size may be from the one that was meant."""
        rounding = ROUNDING * float(self.precision.eps) * np.maximum(size, self.typical)
        return rounding + _CANCELLATION * self.spread + self.tolerance * self.range

    def may_merge(self, values: np.ndarray) -> bool:
        """Whether these distinct values, in ascending order, can all stand for one number."""
        size, width = np.abs(values).max(), values[-1] - values[0]
        short = [value for value in values if self._is_short(self.precision.dtype.type(value))]
        if np.count_nonzero(values == np.rint(values)) > 1:
            return False
        if short and short[-1] - short[0] > 2 * self.tolerance * size:
            return False  # Someone wrote these down as different, however small they are.
        return width <= self.rounding(size) + 2 * self.tolerance * self.range

    def rounding(self, size: float) -> float:
        """How far apart two computations of one number of this size may come out."""
        return _SAME_NUMBER * float(self.precision.eps) * max(size, self.typical)

    def fits(self, step: float) -> bool:
        """Whether moving to this grid merges only what may be merged."""
        places = np.rint((self.distinct - self.origin) / step)
        if np.diff(places).all():
            return True
        groups = np.split(self.distinct, np.flatnonzero(np.diff(places)) + 1)
        merged = [group for group in groups if len(group) > 1]
        if len(merged) == 1 and 2 * len(merged[0]) > len(self.distinct):
            # These are the data, and the few far values are codes that inflate the range.
            return bool(np.ptp(merged[0]) <= self.rounding(0)) and self.may_merge(merged[0])
        return all(map(self.may_merge, merged))

    def _is_short(self, value: np.floating) -> bool:
        """Rounding errors fill every digit of a float, so a value with fewer digits has none."""
        return bool(type(value)(f"{value:.{self.precision.precision - 1}g}") == value)


def find_lattices(
    columns: Sequence[Column], entry: Entry, affine: bool, constraints: Sequence[Constraint]
) -> list[Lattice]:
    """The lattices of the columns that rounding has moved off one. No column is in two."""
    blurred = [j for j, column in enumerate(columns) if not column.is_exact]
    if any(isinstance(each, IntegerWeights) for each in constraints):
        # Integer weights do not survive a change of units, so all columns get the same step.
        return _one_grid(columns, range(len(columns)), entry, affine) if blurred else []
    grids = {j: _one_grid(columns, [j], entry, affine) for j in blurred}
    # A rotated column fits a very fine grid by approximation, so that proves little.
    rest = [j for j in blurred if not grids[j] or np.abs(grids[j][0].integers).max() > _FINE]
    rotated = []
    if 2 <= len(rest) <= _MOST_ROTATED and not constraints:
        # Rotating dependent columns, as PCA does, leaves some that should be 0 and are only noise.
        noise = ROUNDING * max(columns[j].rounding(columns[j].spread) for j in rest)
        empty = [j for j in blurred if np.abs(columns[j].distinct).max() < noise]
        if rotated := _rotated_lattice(columns, sorted({*rest} - {*empty}), affine):
            rotated += [_constant(columns, j, Fraction(0)) for j in empty]
    taken = {j for lattice in rotated for j in lattice.columns}
    return rotated + [lattice for j in blurred if j not in taken for lattice in grids[j]]


def redundant_columns(columns: Sequence[Column], affine: bool) -> list[int]:
    """The columns that are combinations of the others, but for their own rounding."""
    usable = [j for j, column in enumerate(columns) if 0 < column.range < np.inf]
    if not 2 <= len(usable) <= min(_MOST_ROTATED, len(columns[0].values) // 2):
        return []
    unit = {j: (columns[j].values - columns[j].origin) / columns[j].range for j in usable}
    ones = [np.ones(len(columns[0].values))] if affine else []
    sizes = np.linalg.svd(np.column_stack([*unit.values(), *ones]), compute_uv=False)
    redundant = []
    for j in reversed(usable if sizes[-1] < _DEPENDENT * sizes[0] else []):
        column, others = columns[j], [*(unit[k] for k in unit if k != j), *ones]
        if column.is_exact or column.tolerance or not others:
            continue
        basis = np.column_stack(others)
        misses = np.abs(basis @ np.linalg.lstsq(basis, unit[j])[0] - unit[j]) * column.range
        if (misses <= column.error(np.abs(column.values))).all():
            redundant.append(j)
            del unit[j]
    return redundant


def _constant(columns: Sequence[Column], j: int, value: Fraction) -> Lattice:
    zeros = np.zeros((len(columns[j].values), 1), dtype=np.int64)
    return Lattice([j], zeros, [value], [[Fraction(1)]])


def _one_grid(
    columns: Sequence[Column], chosen: Sequence[int], entry: Entry, affine: bool
) -> list[Lattice]:
    """A lattice for each chosen column, all with the same step, if there is such a step."""
    widest = max(chosen, key=lambda j: columns[j].range)
    column = columns[widest]
    if column.range == np.inf:
        return []
    if affine and len(chosen) == 1 and column.range <= column.rounding(column.typical):
        if column.may_merge(column.distinct):
            return [_constant(columns, widest, entry(0, widest))]
        return []
    offsets = [columns[j].distinct - columns[j].origin for j in chosen]
    noise = max(columns[j].noise for j in chosen)
    steps = believable_grid(np.concatenate(offsets) / column.range, noise / column.range)
    if steps is None or not all(columns[j].fits(column.range / steps) for j in chosen):
        return []

    def origin(j: int) -> Fraction:
        return entry(int(columns[j].values.argmin()), j) if affine else Fraction(0)

    farthest = int(np.abs(column.values - column.origin).argmax())
    step = abs(entry(farthest, widest) - origin(widest)) / steps
    lattices = []
    for j in chosen:
        places = np.rint((columns[j].values - columns[j].origin) / column.range * steps)
        lattices.append(Lattice([j], places.astype(np.int64)[:, None], [origin(j)], [[step]]))
    return lattices


def _rotated_lattice(columns: Sequence[Column], numbers: list[int], affine: bool) -> list[Lattice]:
    """A lattice in any position: with some of its points as a basis, the rest are rational."""
    if len(numbers) < 2:
        return []
    columns = [columns[j] for j in numbers]
    ranges = np.array([column.range for column in columns])
    values = np.column_stack([column.values for column in columns])
    slacks = np.array([column.noise for column in columns]) / ranges
    origin = values[0] * affine
    points = (values - origin) / ranges
    spanning = independent_rows(points, _DEPENDENT)
    if not spanning or len(np.unique(points, axis=0)) <= len(spanning) + affine:
        return []
    edges = points[spanning]
    coordinates = points @ np.linalg.pinv(edges)
    steps = []
    for along in coordinates.T:
        if (found := grid(along, slacks.max())) is None:
            return []
        steps.append(found)
    integers = np.rint(coordinates * steps).astype(np.int64)
    basis = edges / np.array(steps)[:, None]
    if (np.abs(integers @ basis - points) > slacks).any():
        return []
    if not _merges_only_twins(columns, integers):
        return []
    reduced, change, below = lattice_basis(integers, spanning)
    basis = (reduced @ basis).astype(np.float64) / below * ranges
    exact = [list(map(Fraction, row)) for row in basis.tolist()]
    return [Lattice(numbers, integers @ change, list(map(Fraction, origin)), exact)]


def lattice_basis(integers: np.ndarray, spanning: list[int]) -> tuple[np.ndarray, np.ndarray, int]:
    """A short basis of the rows' lattice, and its inverse as numerators over one denominator.

    In such a basis the search sees the original columns, with all their ties.
    """
    some = integers[[*spanning, *range(0, len(integers), len(integers) // 100 + 1)]]
    reduced: Any = fmpz_mat(fmpz_mat(some.tolist()).hnf().tolist()[: len(spanning)]).lll()
    above, below = reduced.inv().numer_denom()
    return integer_array(reduced), integer_array(above), int(below)


def _merges_only_twins(columns: list[Column], integers: np.ndarray) -> bool:
    _, first, group = np.unique(integers, axis=0, return_index=True, return_inverse=True)
    for column in columns:
        pairs = np.column_stack([column.values, column.values[first][group.ravel()]])
        different = np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]]), axis=0)
        # Each rotated value is a sum, in which large terms may have cancelled.
        far = different[np.ptp(different, axis=1) > _CANCELLATION * column.spread]
        if not all(map(column.may_merge, far)):
            return False
    return True


def believable_grid(values: np.ndarray, slack: float) -> int | None:
    """As `grid`, but None if the values are so few that they may fit it by chance."""
    steps = grid(values, slack)
    if steps is None:
        return None
    places = np.rint(values * steps)
    miss = float(np.abs(values * steps - places).max())
    # The two ends fit any grid, and each other value fits with a probability of 2 * miss.
    others = max(len(np.unique(places)) - 2, 0)
    return steps if (steps - 1) * (2 * miss) ** others < _BY_CHANCE else None


def grid(values: np.ndarray, slack: float, finest: int = 2**30) -> int | None:
    """A small N such that the values, of size about 1, are within `slack` of multiples of 1/N.

    The noise in them is unknown, and allowing for too much of it finds false patterns, so several
    levels are tried.

    >>> grid(np.array([0, 0.1 + 0.2, 1 / 3]), 1e-9)
    30
    """
    best, noise = finest, 1e-15
    while True:
        best = _coarser_grid(values, min(noise, slack), best)
        if noise >= slack:
            return best if best < finest else None
        noise *= 16


def _coarser_grid(values: np.ndarray, noise: float, known: int) -> int:
    """Refine a grid by the denominator of each value that misses it, until `known` is no worse."""
    steps = 1
    while steps < known and steps * noise < _MOST_MISS:
        scaled = values * steps
        misses = np.abs(scaled - np.rint(scaled))
        worst = float(misses.max())
        if worst <= steps * noise:
            return steps
        steps *= _least_denominator(worst, steps * noise)
    return known


def _least_denominator(value: float, error: float) -> int:
    """That of the first convergent of the value's continued fraction that is within the error."""
    above, below = value.as_integer_ratio()
    p, q, old_p, old_q = 1, 0, 0, 1
    while not q or (below and abs(value * q - p) > error * q):
        term, rest = divmod(above, below)
        p, q, old_p, old_q = term * p + old_p, term * q + old_q, p, q
        above, below = below, rest
    return q

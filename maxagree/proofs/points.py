"""The points of a ball's statement, as the checkers of its proofs see them.

The objective and the constraints are all *lines* of weights. Line 0 is the objective. Each other
one is a cap: the points held must have enough of its weight. The required rows are the first cap,
and caps that nothing can break are not counted.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple, Self

import numpy as np

from maxagree.exact.matrix import narrow, times
from maxagree.problems.constraint_arrays import Cap
from maxagree.proofs.statement import Statement
from maxagree.proofs.stream import Lines


class Rows(NamedTuple):
    """Some rows of the statement."""

    numbers: np.ndarray
    above: np.ndarray
    below: np.ndarray
    """Row i is the point `above[i] / below[i]`."""
    weights: np.ndarray
    """One line for the objective, and one for each cap."""
    needs: np.ndarray
    """The weight that each cap asks for."""

    @classmethod
    def of(cls, statement: Statement) -> Self:
        arrays, weights, rows = statement.constraints, statement.weights, statement.rows
        every = (Cap(arrays.required, 0), *arrays.caps) if arrays else ()
        caps = [cap for cap in every if weights[cap.rows].sum() > cap.most]
        weights = np.array([weights, *(weights * cap.rows for cap in caps)])
        needs = weights[1:].sum(axis=1) - np.array([cap.most for cap in caps], np.int64)
        return cls(np.arange(len(rows)), rows[:, :-1], rows[:, -1], weights, needs)

    def take(self, kept: np.ndarray) -> "Rows":
        points = self.above[kept], self.below[kept]
        return Rows(self.numbers[kept], *points, self.weights[:, kept], self.needs)


class Points:
    """The distinct points among some rows, in a unit that makes them integers."""

    def __init__(self, statement: Statement, rows: Rows, lines: Lines) -> None:
        self.lines, self.closed, self.needs = lines, bool(statement.margin), rows.needs
        self.unit = math.lcm(*set(rows.below.tolist()))
        self.squared_radius = statement.squared * self.unit**2
        diameter = 4 * self.squared_radius
        self.squared_diameter = math.floor(diameter) if self.closed else math.ceil(diameter) - 1
        """The greatest squared distance of two points that fit one ball, which is an integer."""
        integers = times(rows.above, narrow(self.unit // rows.below.astype(object))[:, None])
        seen: dict[tuple[int, ...], int] = {}
        point = [seen.setdefault(row, len(seen)) for row in zip(*integers.T.tolist(), strict=True)]
        self.integers = np.empty((len(seen), integers.shape[1]), integers.dtype)
        self.integers[point] = integers
        self.of_row = np.full(len(statement.rows), -1)
        """For each row of the statement, its point, or -1 if it has been dropped."""
        self.of_row[rows.numbers] = point
        self.weights = np.array([np.bincount(point, line) for line in rows.weights], np.int64)

    def __len__(self) -> int:
        return len(self.integers)

    def named(self, rows: Sequence[int] | np.ndarray) -> np.ndarray:
        """The points of these rows."""
        numbers = np.asarray(rows)
        self.lines.require(((numbers >= 0) & (numbers < len(self.of_row))).all(), "no such row")
        points = self.of_row[numbers.astype(np.int64)]
        self.lines.require(points.min(initial=0) >= 0, "the row has been dropped")
        return points

    def rounded(self, origin: np.ndarray, scale: int, zoom: int = 1) -> "Rounded":
        """The points in the coordinates (zoom * x - origin) / scale, which must lie in [-1, 1]."""
        offsets = times(self.integers, zoom) - narrow(origin)
        floats = (offsets / narrow(np.array([scale], object))).astype(float, order="F")
        most, unit = 4 * self.integers.shape[1], Fraction(zoom, scale) ** 2
        exact = self.squared_radius, self.squared_diameter
        squares = (min(each * unit, 2 * most) for each in exact)
        return Rounded(floats, *map(float, squares))


class Rounded(NamedTuple):
    """Floats with errors below 2^-51. A square is cut off where it exceeds every distance."""

    points: np.ndarray
    squared_radius: float
    squared_diameter: float

"""Boxes of directions, and the integers that bound each row's values in them.

The faces of the cube [-1, 1]^d cover all directions. Each row is scaled, and rounded to integers a.
A box has a centre c and half widths h. For each undecided row it keeps a `value` z and a `spread`
W, at least the sum of |a_j| h_j. Wherever the row is right at c + x, the sum z + a.x is positive.
Every step rounds z and W up, so that this stays true.

With a margin the rows have length 1, and a row is right at w if its value there reaches
``margin * |w|``. That is at least any `tangent` to it, which is taken off a.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from math import isqrt
from typing import NamedTuple

import numpy as np

ROW_BITS = 29
MOST_HALVINGS = 17
MOST_DIMENSIONS = 16
ROUNDING_PER_AXIS = 6
"""Rounding moves a row's value by less than 1 for each axis, and a tangent's by less than 1 more.
It moves ``margin * |w|`` by less than d^1.5, which is at most 4 for each axis."""
SURELY_RIGHT = 1024
"""A row that exceeds this throughout a box is dropped. To drop a row can only weaken a bound."""
FULL_MULTIPLIER, PRICE_STEPS, MOST_WEIGHT = 3, 4096, 2
MOST_ERRORS = 2**60
"""Errors are not counted past this, so that they fit machine integers."""


class Box(NamedTuple):
    """The whole cube, or a box on one of its faces."""

    path: tuple[int, ...]
    """Each step is twice an axis, plus 1 for the negative side. The first picks the face. The
    others halve the box, and number the axes without the face's."""
    errors: np.ndarray
    """The weight of the rows that are wrong throughout: in the objective and in each cap."""
    numbers: np.ndarray
    """The undecided rows."""
    values: np.ndarray
    spreads: np.ndarray
    tangent: np.ndarray
    right_above: int


def rounded_rows(rows: np.ndarray) -> np.ndarray:
    """Each row times a power of two that gives its 1-norm `ROW_BITS` bits, rounded down."""
    rows = rows.astype(object)
    bits = np.array([[norm.bit_length()] for norm in np.abs(rows).sum(axis=1)], dtype=object)
    return np.asarray((rows << ROW_BITS) >> bits, np.int64)


def rounded_with_margin(
    rows: np.ndarray, axes: np.ndarray, squared_margin: Fraction, bits: int
) -> tuple[np.ndarray, np.ndarray]:
    """The unit rows along the axes, and the axes times the margin, both times ``2**bits``."""
    scale = Fraction(4) ** bits

    def fixed(value: int, below: int, above: int) -> int:
        """``value * sqrt(scale * above / below)``, rounded towards zero."""
        squared = value * value * above * scale.numerator // (below * scale.denominator)
        return isqrt(squared) if value > 0 else -isqrt(squared)

    rows, times_root = rows.astype(object), np.frompyfunc(fixed, 3, 1)
    values = times_root(rows @ axes.T, (rows * rows).sum(axis=1, keepdims=True), 1)
    above, below = (np.array(x, dtype=object) for x in squared_margin.as_integer_ratio())
    return values, times_root(axes, below, above)


def shape(path: Sequence[int], d: int) -> tuple[list[int], dict[int, int]]:
    """A box's centre times ``2**MOST_HALVINGS``, and how often each free axis has been halved."""
    face, centre = path[0] // 2, [0] * d
    centre[face] = (-1) ** path[0] << MOST_HALVINGS
    halvings = {j: 0 for j in range(d) if j != face}
    for step in path[1:]:
        j = step // 2 + (step // 2 >= face)
        halvings[j] += 1
        centre[j] += (-1) ** step << (MOST_HALVINGS - halvings[j])
    return centre, halvings


def walls(path: Sequence[int], d: int) -> list[list[int]]:
    """Rows that are positive at every direction through the inside of a box."""
    centre, halvings = shape(path, d)
    face, rows = path[0] // 2, []
    for j, times in halvings.items():
        for side in (1, -1):
            rows.append([side * (k == j) << MOST_HALVINGS for k in range(d)])
            rows[-1][face] = (-1) ** path[0] * ((1 << MOST_HALVINGS - times) - side * centre[j])
    return rows


class Boxes:
    """The arithmetic of boxes on rounded rows, which have a column of `weights` for each limit."""

    def __init__(self, rows: np.ndarray, weights: np.ndarray, metric: np.ndarray | None) -> None:
        self.rows, self.weights = rows, weights
        self.dimension = rows.shape[1]
        self.metric = np.zeros((0, self.dimension), np.int64) if metric is None else metric
        self.lengths = np.array([isqrt(int(axis @ axis)) + 1 for axis in self.metric], np.int64)

    def cube(self) -> Box:
        size, d = self.rows.shape
        return Box(
            (),
            np.zeros(self.weights.shape[1], np.int64),
            np.arange(size),
            np.full(size, ROUNDING_PER_AXIS * d),
            np.abs(self.rows).sum(axis=1),
            np.zeros(d, np.int64),
            SURELY_RIGHT + int(self.lengths.sum()),
        )

    def at(self, path: Sequence[int]) -> tuple[Box, set[int]]:
        """The box at the end of a path, and the rows that are wrong throughout it."""
        box, wrong = self.cube(), set[int]()
        for step in path:
            box, numbers = self.child(box, step)
            wrong.update(numbers.tolist())
        return box, wrong

    def can_halve(self, path: Sequence[int], step: int) -> bool:
        times = sum(earlier // 2 == step // 2 for earlier in path[1:])
        return bool(path) and 0 <= step < 2 * (self.dimension - 1) and times < MOST_HALVINGS

    def child(self, box: Box, step: int) -> tuple[Box, np.ndarray]:
        """A face of the cube or a half of a box, and the rows that it finds wrong."""
        path, axis, shift = (*box.path, step), step // 2, 0
        centre, halvings = shape(path, self.dimension)
        if box.path:
            axis = list(halvings)[axis]
            shift = halvings[axis]
        slopes = self.rows[box.numbers, axis] - box.tangent[axis]
        values = box.values + ((-1) ** step * slopes >> shift) + 1
        spreads = box.spreads - (np.abs(slopes) >> shift)
        is_wrong = values + spreads <= 0
        keep, wrong = ~is_wrong & (values - spreads <= box.right_above), box.numbers[is_wrong]
        errors = box.errors + self.weights[wrong].sum(axis=0, dtype=object)
        errors = np.minimum(errors, MOST_ERRORS).astype(np.int64)
        child = Box(path, errors, box.numbers[keep], values[keep], spreads[keep], *box[-2:])
        return self._with_own_tangent(child, centre, halvings) if len(self.metric) else child, wrong

    def _with_own_tangent(self, box: Box, centre: list[int], halvings: dict[int, int]) -> Box:
        """The tangent along `image / length`, which is no longer than 1."""
        image = centre @ self.metric >> MOST_HALVINGS
        length = isqrt(int(image @ image)) + 1
        tangent = self.metric @ image // length
        axes, shifts = list(halvings), np.array(list(halvings.values()), np.int64)
        slopes = (self.rows[box.numbers] - tangent)[:, axes]
        radius = int(((self.lengths[axes] >> shifts) + 1).sum())
        error = radius**2 // (2 * (length - radius)) if length > 2 * radius else 2 * radius
        return box._replace(
            values=box.values - ((tangent - box.tangent) @ centre >> MOST_HALVINGS),
            spreads=(np.abs(slopes) >> shifts).sum(axis=1) + self.dimension,
            tangent=tangent,
            right_above=SURELY_RIGHT + error,
        )

    def is_closed(
        self, box: Box, slacks: list[int], prices: list[int], multipliers: list[int]
    ) -> bool:
        """Whether the undecided rows that are wrong exceed some slack, everywhere in the box.

        A row's loss ``-(z + a.x) / D`` is at most 1 for any D >= W - z, and negative where the row
        is right. So at any point the losses, times multipliers from 0 to 1 and any weights, sum to
        at most the weight of the wrong rows. The weights are summed with the prices, and so are the
        slacks. To count less than a row's weight is always safe.
        """
        _, halvings = shape(box.path, self.dimension)
        heaviest = np.array([MOST_WEIGHT * (slack + 1) for slack in slacks], dtype=object)
        weights = np.minimum(self.weights[box.numbers], heaviest) @ np.array(prices, dtype=object)
        z, w = box.values, box.spreads
        quadruples = np.maximum(np.maximum(4 * (w - z), w + z), 4).astype(object)  # These are 4 D.
        factors = (weights * multipliers << 66) // (FULL_MULTIPLIER * quadruples)
        slopes = factors @ (self.rows[box.numbers] - box.tangent).astype(object)
        spread = sum(abs(slopes[j]) << (MOST_HALVINGS - times) for j, times in halvings.items())
        least = -(factors @ z.astype(object) << MOST_HALVINGS) - spread
        allowed = sum(price * slack for price, slack in zip(prices, slacks, strict=True))
        return bool(least > allowed << (64 + MOST_HALVINGS))

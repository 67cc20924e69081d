"""The region of weights that get a set of rows right, both exactly and in well-scaled floats."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from maxagree.exact.matrix import dot
from maxagree.exact.numbers import over_one_denominator
from maxagree.numerics.independence import independent_rows
from maxagree.numerics.max_margin import unit_rows

DEPENDENT = 1e-11
"""A column with less than this share of its length outside the span of others adds nothing."""


class Region:
    """The open cone {v : a.v > 0 for every integer row a}.

    Rows are *lifted* if they are y (x, c) for labels y = +-1 of both signs and one constant c.
    Then v = (w, -t), and only w is ever chosen: the threshold follows from it.
    """

    def __init__(self, rows: np.ndarray, *, lifted: bool) -> None:
        self.rows, self.lifted = rows, lifted
        self.positive = rows[:, -1] > 0
        self.centred = rows
        """The rows, after moving the origin to a median if they are lifted."""
        if lifted:
            labels = np.where(self.positive, 1, -1)[:, None]
            every = len(rows) // 32 + 1
            some = np.sort(rows[::every] * labels[::every], axis=0)
            self.centred = rows - labels * np.append(some[len(some) // 2, :-1], 0)
        self.points, self.scales = _standardise(self.centred)
        """`points[:, j] * scales[j]` is `centred[:, j]`, but for rounding."""
        self.free = rows.shape[1] - lifted
        """The length of w."""

    @staticmethod
    def is_lifted(rows: np.ndarray) -> bool:
        low, high = rows[:, -1].min(), rows[:, -1].max()
        return bool(low == -high != 0 and (abs(rows[:, -1]) == high).all())

    def independent_columns(self) -> list[int]:
        """Columns that span the rest. The threshold is preferred, and then the early ones."""
        order = [self.free, *range(self.free)] if self.lifted else list(range(self.free))
        largest = np.maximum(np.abs(self.points).max(axis=1, keepdims=True), 1e-300)
        columns = unit_rows((self.points / largest).T[order])
        return sorted(order[k] for k in independent_rows(columns, DEPENDENT, preferred=len(order)))

    def weights(self, direction: np.ndarray, columns: Sequence[int]) -> list[Fraction]:
        """The w that acts on the rows as `direction` acts on these columns of `points`."""
        w = [Fraction(0)] * len(self.scales)
        for j, entry in zip(columns, direction.tolist(), strict=True):
            w[j] = Fraction(entry) / self.scales[j]
        return w[: self.free]

    def direction(self, w: Sequence[Fraction]) -> np.ndarray:
        """The inverse of `weights`, scaled so that its largest entry is +-1."""
        scaled = [entry * scale for entry, scale in zip(w, self.scales, strict=False)]
        largest = max(map(abs, scaled)) or 1
        return np.array([float(entry / largest) for entry in scaled])

    def slacks(self, w: Sequence[int], among: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Integers that are all positive if w fits: the rows' values, or the gap between labels."""
        values = dot(self.rows[among, : self.free], w)
        if not self.lifted:
            return values
        positive = self.positive[among]
        return np.array([int(values[positive].min()) + int(values[~positive].min())], dtype=object)

    def normal(self, w: Sequence[Fraction]) -> list[Fraction] | None:
        """A vector of the region that begins with w, or None if there is none. This is exact."""
        integers, below = over_one_denominator(w)
        values = dot(self.rows[:, : self.free], integers)
        if not self.lifted:
            return list(w) if values.min() > 0 else None
        low, high = -int(values[~self.positive].min()), int(values[self.positive].min())
        if low >= high:
            return None
        below *= 4 * abs(int(self.rows[0, -1]))
        return [*w, -simplest(Fraction(3 * low + high, below), Fraction(low + 3 * high, below))]


def simplest(low: Fraction, high: Fraction) -> Fraction:
    """The fraction with the least denominator from low to high; of integers, the most central.

    >>> simplest(Fraction(3, 10), Fraction(2, 5))
    Fraction(1, 3)
    """
    if low <= (whole := round((low + high) / 2)) <= high:
        return Fraction(whole)
    # Expand both ends as continued fractions until they part; p/q are the last two convergents.
    (a, b), (c, d) = low.as_integer_ratio(), high.as_integer_ratio()
    p, q, old_p, old_q = 1, 0, 0, 1
    while (term := -(-a // b)) * d > c:
        term -= 1
        p, q, old_p, old_q = term * p + old_p, term * q + old_q, p, q
        a, b, c, d = d, c - term * d, b, a - term * b
    return Fraction(term * p + old_p, term * q + old_q)


def _standardise(rows: np.ndarray) -> tuple[np.ndarray, list[Fraction]]:
    """Floats, with each column divided by the upper quartile of its nonzero sizes."""
    largest = np.maximum(np.abs(rows).max(axis=0), 1)
    points = (rows / largest).astype(np.float64, copy=False)
    sizes = np.sort(np.abs(points.T), axis=1)
    place = len(rows) - 1 - np.count_nonzero(sizes, axis=1) // 4
    typical = np.maximum(sizes[np.arange(len(sizes)), place], 1e-100)  # Squares stay finite.
    scales = [Fraction(t) * top for t, top in zip(typical.tolist(), largest.tolist(), strict=True)]
    return points / typical, scales

"""Whether some rows can share the margin, where floats cannot tell.

Unit vectors are irrational, so each row is divided by a rational number near its length, ever more
finely, until the nearest point of the hull proves one answer or the other. Lengths are taken
relative to a row on which that point rests. At a tie that has a rational solution, those of all
tied rows are then rational, and the solution comes out.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from maxagree.exact import convex
from maxagree.exact.margin import rational_sqrt
from maxagree.exact.matrix import dot, squared_norms
from maxagree.formulations.fitting import root_from_below
from maxagree.solvers.engines.cones.margin.rays import Rays
from maxagree.solvers.engines.cones.margin.tree import GUARD


class Fit(NamedTuple):
    direction: tuple[int, ...]


class Conflict(NamedTuple):
    """With these weights, the rows at length 1 have a mean that is shorter than the margin."""

    rows: list[int]
    shares: list[int]


class Tie(NamedTuple):
    """Rows that seem to fit at exactly the margin, but with no rational solution."""

    rows: list[int]
    direction: tuple[int, ...]
    """It misses by a hair."""


class Goal(NamedTuple):
    """The margin that a hemisphere must have."""

    squared: Fraction
    for_ball: bool
    """Whether the solution is a ball. To hold a tied row, its centre must have length mu."""

    def met(self, rows: np.ndarray, direction: Sequence[int]) -> np.ndarray:
        """Exactly: which integer rows are right for a rational solution in this direction."""
        values, length = dot(rows, direction).astype(object), sum(x * x for x in direction)
        above, below = self.squared.as_integer_ratio()
        excess = values * values * below - squared_norms(rows) * (above * length)
        ties_count = not self.for_ball or rational_sqrt(self.squared * length) is not None
        return (values > 0) & (excess >= 0 if ties_count else excess > 0)


def settle(rays: Rays, rows: np.ndarray, guess: list[int], goal: Goal) -> Fit | Conflict | Tie:
    """Decide the rows, starting from a few of them and adding those that turn out to matter."""
    working, margin = list(guess), float(goal.squared) ** 0.5
    while True:
        answer = _settle_few(rays.integers, working, goal)
        if isinstance(answer, Conflict):
            return answer
        cosines = rays.cosines(answer.direction)
        doubtful = np.setdiff1d(rows[cosines[rows] <= margin + GUARD], working)
        missed = doubtful[~goal.met(rays.integers[doubtful], answer.direction)]
        if not len(missed):
            return answer
        worst = missed[np.argsort(cosines[missed])[: len(working)]]
        working += worst.tolist()


def _settle_few(table: np.ndarray, rows: list[int], goal: Goal) -> Fit | Conflict | Tie:
    integers = table[rows]
    squares = squared_norms(integers)
    given = max(squares).bit_length() + goal.squared.denominator.bit_length()
    support: Sequence[int] = range(len(rows))
    for bits in (64, 128, 256 + 2 * given, 512 + 4 * given):
        unit = squares[support[0]]
        lengths = (root_from_below(Fraction(square, unit), bits) for square in squares)
        scaled = [[x / n for x in row] for row, n in zip(integers.tolist(), lengths, strict=True)]
        nearest = convex.nearest_point(scaled, guess=support)
        support = nearest.support
        members = [rows[k] for k in support]
        # This leaves room for the rounding of the lengths, of the shares, and in the checker.
        limit = root_from_below(goal.squared, bits) - Fraction(16, 2**bits)
        if limit > 0 and nearest.squared < unit * limit**2:
            return Conflict(members, [round(c * 2 ** (bits + 8)) for c in nearest.weights])
        direction = convex.primitive(nearest.point)
        if goal.met(integers, direction).all():
            return Fit(direction)
    return Tie(members, direction)

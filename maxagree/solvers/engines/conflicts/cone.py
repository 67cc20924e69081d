"""The cone of the w that the constraints allow: some columns only, and inequalities g.w >= 0.

By Motzkin's theorem, a conflict may then add any nonnegative multiples of the g to its rows.
Floats cannot tell ``>=`` from ``>``, so they work within the cone's linear hull. There the cone has
an interior, and an inequality that is not an implied equality acts like a row that must be right.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from maxagree.exact import convex
from maxagree.exact.linear_hull import linear_hull, matrix_product
from maxagree.exact.matrix import Matrix, narrow
from maxagree.numerics.wolfe import Floats, Indices
from maxagree.stopping import Poll


class _Hull(NamedTuple):
    strict: Indices  # The inequalities that are positive in the cone's interior,
    equalities: Indices  # and the nonzero ones that vanish on all of it.
    basis: np.ndarray | None  # None if there are no such equalities.


class FeasibleCone:
    """`columns` masks the weights that may be nonzero. Short vectors have only those entries."""

    def __init__(self, inequalities: np.ndarray, columns: np.ndarray, poll: Poll) -> None:
        self.columns, self.inequalities, self._poll = columns, inequalities[:, columns], poll
        self.is_whole_space = bool(columns.all()) and not len(inequalities)

    @cached_property
    def _hull(self) -> _Hull:
        live = np.flatnonzero((self.inequalities != 0).any(axis=1))
        if not len(live):
            return _Hull(live, live, None)
        hull = linear_hull(self.inequalities[live], self._poll)
        strict = self.inequalities[live] @ np.array(hull.interior, dtype=object) > 0
        return _Hull(live[strict], live[~strict], None if strict.all() else hull.basis)

    @property
    def strict(self) -> Indices:
        return self._hull.strict

    def stacked(self, rows: np.ndarray) -> np.ndarray:
        """The rows as short vectors, followed by the strict inequalities."""
        if self.is_whole_space:
            return rows
        return np.concatenate([rows[:, self.columns], self.inequalities[self.strict]])

    def in_hull(self, short: np.ndarray) -> np.ndarray:
        """Integer rows in the coordinates of a basis of the hull."""
        basis = self._hull.basis
        return short if basis is None else narrow(matrix_product(short, basis.T))

    def from_hull(self, coordinates: Sequence[int]) -> list[int]:
        basis = self._hull.basis
        return self.padded(coordinates if basis is None else np.array(coordinates, object) @ basis)

    def projected(self, short: Floats) -> Floats:
        """Rows projected orthogonally onto the hull, which keeps their margins there."""
        if self._hull.basis is None:
            return short
        axes = np.linalg.qr(Matrix.of_integers(self._hull.basis).directions().T)[0]
        return short @ axes @ axes.T

    def nearest_in_hull(self, short: Sequence[int]) -> Sequence[int]:
        """The direction of a vector's exact projection."""
        return short if self._hull.basis is None else convex.primitive(self._cancel(short).point)

    def padded(self, short: Any) -> list[int]:
        w = np.zeros(len(self.columns), object)
        w[self.columns] = short
        return w.tolist()

    def contains(self, w: Sequence[Fraction]) -> bool:
        if self.is_whole_space:
            return True
        vector = np.array(convex.primitive(w), object)
        signs_hold = (self.inequalities @ vector[self.columns] >= 0).all()
        return bool(signs_hold) and not vector[~self.columns].any()

    def witness(self, rays: np.ndarray, weights: Sequence[int], of_strict: Any) -> tuple[int, ...]:
        """The weights of some rays, and then a multiplier for each inequality.

        `of_strict` are the multipliers of the strict ones. Those of the implied equalities are
        chosen to cancel all that the sum has outside the hull.
        """
        multipliers = np.zeros(len(self.inequalities), object)
        multipliers[self.strict] = of_strict
        if self._hull.basis is None:
            return (*weights, *multipliers)
        rest = self._cancel(self.combination(rays, (*weights, *multipliers)))
        multipliers[self._hull.equalities[[k - 1 for k in rest.support[1:]]]] = rest.weights[1:]
        return convex.primitive([*weights, *multipliers])

    def combination(self, rays: np.ndarray, witness: Sequence[int]) -> np.ndarray:
        """The short vector to which a witness sums the rays and the inequalities."""
        weights = np.array(witness, object)
        used = np.flatnonzero(weights)
        return weights[used] @ np.concatenate([rays[:, self.columns], self.inequalities])[used]

    def _cancel(self, short: Any) -> convex.Extremum:
        """Nonnegative multiples of the implied equalities reach all of their span."""
        equalities = self.inequalities[self._hull.equalities].tolist()
        return convex.nearest_point([short], cone=equalities, poll=self._poll)

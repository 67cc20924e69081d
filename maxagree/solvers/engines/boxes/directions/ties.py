"""What replaces a box in which splitting decides no more rows.

Rows that vanish together never leave the boxes around their common zero, and the bound is 0 there.
Their fewest errors anywhere bound their errors in the box, so they are searched alone, in fewer
dimensions. Nothing is lost by that: just beside the common zero they can take any signs that they
take anywhere, while the other rows keep theirs.

Rows that only nearly vanish together get axes in which they are far apart. The box's walls then
join them, as rows that must be right.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from flint import fmpq_mat

from maxagree.exact.convex import primitive
from maxagree.exact.linear_hull import flint_matrix, integer_array, null_space
from maxagree.exact.matrix import narrow
from maxagree.solvers.engines.boxes.directions.axes import whitening_axes
from maxagree.solvers.engines.boxes.directions.regions import Origin, Region, Vector, box_at
from maxagree.solvers.engines.boxes.directions.stack import MOST_DIMENSIONS
from maxagree.solvers.processing.presolve import product

_ROUNDING = 2 * MOST_DIMENSIONS
"""A rounded row's value on the cube is off by less than 1 for each axis. This is twice that."""
_MOST_NESTED_WALLS = 50
"""Regions within regions are searched, and checked, by recursion."""


class Tie:
    """Some rows of a region, on which splitting has stalled."""

    def __init__(self, region: Region, numbers: np.ndarray) -> None:
        self.lemmas: list[tuple[np.ndarray, int]] = []
        """Errors that are too many together with those of these rows, and each proof's number."""
        self._region, self.numbers, self._rows = region, numbers, region.rows[numbers]
        self._unseen = null_space(product(self._rows.T, self._rows.T))

    def at_common_zero(self, near: Sequence[int], errors: np.ndarray) -> Origin | None:
        """The region of the common zero that is nearest to a point, if that has no more errors."""
        region = self._region
        if not len(self._unseen):
            return None
        point = primitive(self._projection @ np.array(near, dtype=object))
        if not (largest := max(map(abs, point))):
            return None
        is_wrong = np.array([x / largest for x in point]) @ region.rounded <= _ROUNDING
        is_wrong[self.numbers] = False
        if (region.weights @ is_wrong.astype(float) > errors).any():
            return None
        return self._origin(self._quotient_axes, errors)._replace(point=point)

    def within_walls(self, path: Vector, errors: np.ndarray) -> Origin | None:
        """The box along new axes. There is none if it would have all the rows of this region."""
        region = self._region
        genuine = len(region.rows) - region.walls
        if (self.numbers < genuine).sum() == genuine or len(region.origins) > _MOST_NESTED_WALLS:
            return None
        centre, half = box_at(path, region.dimension)
        corners = np.diag(half)
        corners[path[0] // 2] = centre
        white = whitening_axes(narrow(product(self._rows, corners)), len(self._unseen))
        return self._origin(product(white, corners.T), errors)._replace(box=path)

    def _origin(self, axes: np.ndarray, errors: np.ndarray) -> Origin:
        return Origin(*(tuple(array.tolist()) for array in (axes.ravel(), self.numbers, errors)))

    @cached_property
    def _projection(self) -> np.ndarray:
        """A positive multiple of the orthogonal projection onto the common zeros."""
        basis = flint_matrix(self._unseen)
        shares, _ = (fmpq_mat(basis * basis.transpose()).inv() * basis).numer_denom()
        return integer_array(basis.transpose() * shares)

    @cached_property
    def _quotient_axes(self) -> np.ndarray:
        """The basis of the common zeros is in echelon form, so the other columns complete it."""
        d = self._region.dimension
        kept = sorted({*range(d)} - {np.flatnonzero(vector)[-1] for vector in self._unseen})
        white = whitening_axes(self._rows[:, kept])
        axes = np.zeros((len(kept), d), white.dtype)
        axes[:, kept] = white
        return axes

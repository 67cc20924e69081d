"""The distinct rows of a problem, as integers and as floats of length 1."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from maxagree.exact.duplicates import merge_equal
from maxagree.exact.matrix import Matrix
from maxagree.solvers.engines.cones.hemisphere import as_floats
from maxagree.solvers.engines.cones.margin.axes import principal_axes
from maxagree.solvers.engines.cones.margin.tree import GUARD
from maxagree.stopping import Poll, never


@dataclass(frozen=True)
class Rays:
    """No row is zero. If two are opposite, the second follows the first."""

    integers: np.ndarray
    axes: list[tuple[int, ...]]
    """They are orthogonal, and span the rows."""
    rotation: np.ndarray
    """The axes at length 1."""
    units: np.ndarray
    """The rows at length 1, along the axes. The compiled search knows only these coordinates."""
    weights: np.ndarray
    """The problem's weights, divided by `unit`."""
    unit: int
    names: np.ndarray
    """The number by which a certificate knows each row."""
    precedes_opposite: np.ndarray

    @staticmethod
    def of(rows: np.ndarray, weights: np.ndarray, names: np.ndarray, poll: Poll = never) -> Rays:
        """From distinct rays, of which there is at least one."""
        leading = rows[np.arange(len(rows)), (rows != 0).argmax(axis=1)]
        lines = merge_equal(np.where(leading[:, None] < 0, -rows, rows), weights, poll)
        order = np.argsort(lines.first_of, kind="stable")
        rows, weights, names = rows[order], weights[order], names[order]
        unit = int(np.gcd.reduce(weights))
        units = Matrix.of_integers(rows).directions()
        axes = principal_axes(rows, units)
        rotation = np.array([_unit_vector(axis) for axis in axes])
        is_paired = np.diff(lines.first_of[order], append=-1) == 0
        return Rays(
            rows, axes, rotation, units @ rotation.T, weights // unit, unit, names, is_paired
        )

    @property
    def total(self) -> int:
        return int(self.weights.sum())

    @property
    def dimension(self) -> int:
        return self.units.shape[1]

    def cosines(self, direction: Sequence[int]) -> np.ndarray:
        """Of the angle between each row and an integer vector, to within `GUARD`."""
        return self.units @ self.along_axes(direction)

    def along_axes(self, direction: Sequence[int]) -> np.ndarray:
        """The coordinates of an integer vector, once it is scaled to length 1."""
        return self.rotation @ _unit_vector(direction)

    def direction_at(self, coordinates: np.ndarray) -> tuple[int, ...]:
        """An integer vector for a unit vector, rounded far more finely than `GUARD` can tell."""
        return tuple(round(x * 2**53) for x in (coordinates @ self.rotation).tolist())

    def surely_right(self, direction: Sequence[int], margin: float) -> int:
        """The weight of the rows that floats show to have the margin. Ties are left out."""
        return int(self.weights[self.cosines(direction) > margin + GUARD].sum())


def _unit_vector(direction: Sequence[int]) -> np.ndarray:
    """Zero stays zero."""
    floats = as_floats(direction)
    return floats / max(float(np.linalg.norm(floats)), 1)

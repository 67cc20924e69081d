"""Slabs around nearly coplanar points. No centre outside such a slab needs to be tried.

Take many points within rounding of a tilted circle of the ball's radius. A step s along its axis
changes their distances by only s^2, so splitting would follow that axis with ever more boxes.
But the best set of points is also held from the centre of its smallest ball, and that centre is in
the convex hull of the set's farthest points. So it is enough to look near their plane.

The *rim* of a box is the set of points that can be among those farthest ones.
"""

import math
from fractions import Fraction
from typing import NamedTuple

import flint
import numpy as np

from maxagree.exact.convex import primitive
from maxagree.exact.matrix import Matrix, dot
from maxagree.numerics.independence import independent_rows
from maxagree.solvers.engines.boxes.centres.cloud import Cloud
from maxagree.solvers.engines.boxes.centres.frames import Box
from maxagree.stopping import Poll

_FLAT = 0.02
"""Points are flat in a direction if their extent along it is this share of their greatest."""
_SAMPLE = 500
"""These points suffice to guess the normals. The ends of a slab come from all points."""


class Slab(NamedTuple):
    """The centres worth trying have ``low <= normal . z <= high``."""

    normal: tuple[int, ...]
    low: Fraction
    high: Fraction

    def excludes(self, box: Box) -> bool:
        *slopes, low, high = self.in_frame(box)
        return max(low, -high) > sum(map(abs, slopes)) + 1e-9

    def in_frame(self, frame: Box) -> list[float]:
        """The normal, low and high in a frame's coordinates, with 1 as the largest coefficient."""
        slopes = [w * half for w, half in zip(self.normal, frame.half, strict=True)]
        middle = sum(w * x for w, x in zip(self.normal, frame.middle, strict=True))
        scale, far = max(map(abs, slopes)) or 1, Fraction(2 * len(slopes))
        ends = (Fraction(end * frame.unit - middle, scale) for end in (self.low, self.high))
        return [*(s / scale for s in slopes), *(float(min(max(x, -far), far)) for x in ends)]


def find_slabs(
    cloud: Cloud, box: Box, undecided: np.ndarray, inside: np.ndarray, poll: Poll
) -> list[Slab]:
    """The slabs that hold in this box: one for each direction in which its rim is flat."""
    if len(undecided) < 2 or not _flat_basis(_chords(cloud.points.take(undecided[:_SAMPLE]))):
        return []
    rim = cloud.points.take(_rim(cloud, box, undecided, inside, poll))
    slabs = []
    for normal in _normals(rim.take(slice(None, None, 1 + len(rim) // _SAMPLE))):
        poll()
        values = list(
            map(Fraction, dot(rim.numerators, normal).tolist(), rim.denominators.tolist())
        )
        slabs.append(Slab(normal, min(values), max(values)))
    return slabs


def _rim(
    cloud: Cloud, box: Box, undecided: np.ndarray, inside: np.ndarray, poll: Poll
) -> np.ndarray:
    """All points but those nearer than every undecided one, to every centre of the box."""
    middle = box.at([0] * len(box.half))
    radius = math.isqrt(math.floor(cloud.squared_radius * box.unit**2))
    diagonal = 2 * math.isqrt(sum(half * half for half in box.half)) + 2

    def beyond(rows: np.ndarray, distance: int) -> np.ndarray:
        return cloud.compare(rows, middle, Fraction(max(distance, 0), box.unit) ** 2, poll) >= 0

    if len(inside) and beyond(undecided, radius - diagonal).all():
        inside = inside[beyond(inside, radius - 2 * diagonal)]
    return np.concatenate([undecided, inside])


def _chords(points: Matrix) -> np.ndarray:
    """Integer rows that lead from the first point to each."""
    above, below = points.numerators.astype(object), points.denominators.astype(object)
    return above * below[0] - np.outer(below, above[0])


def _flat_basis(chords: np.ndarray) -> list[int]:
    """Chords whose span nearly holds all others; none if that takes the whole space."""
    rows = (chords / max(np.abs(chords).max(), 1)).astype(float)
    basis = independent_rows(rows, _FLAT * np.linalg.norm(rows, axis=1).max())
    return basis if len(basis) < chords.shape[1] else []


def _normals(points: Matrix) -> list[tuple[int, ...]]:
    """Directions in which the points are flat. Floats guess them; any guess gives true slabs."""
    if not (basis := _flat_basis(chords := _chords(points))):
        return []
    # The normals are made exactly orthogonal to the basis, so that the slabs are thin.
    guesses = np.linalg.svd(Matrix.of_integers(chords[basis]).directions())[2][len(basis) :]
    span = flint.fmpq_mat(chords[basis].tolist())
    normals = flint.fmpq_mat(np.rint(guesses * 2**20).astype(np.int64).tolist())
    normals -= normals * span.transpose() * (span * span.transpose()).inv() * span
    return [primitive(list(map(int, row))) for row in normals.numer_denom()[0].tolist()]

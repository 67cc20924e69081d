"""Which points may still share a ball, in floats.

The ball is widened by far more than any rounding error. So what does not fit the wide ball does
not fit the true one, and what fits a ball that is narrowed by as much fits the true one too.

Take convex weights on the chosen points, with the mean c and the mean squared distance r^2 from
it. The mean of |x - z|^2 is then |c - z|^2 + r^2. So a ball that holds them all has its centre z
within sqrt(R^2 - r^2) of c. The weights of their smallest ball confine it most.
"""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from maxagree.exact.duplicates import chunks
from maxagree.exact.matrix import narrow, times
from maxagree.numerics.wolfe import Corral, extremum
from maxagree.solvers.engines.boxes.centres.cloud import Cloud
from maxagree.solvers.engines.reach.colouring import as_bits
from maxagree.stopping import Poll

_WIDENING = 1e-7
"""Of the radius. It covers the errors in products of offsets that are at most two radii long."""
_MULTIPLIER = 2**24
"""Convex weights are rounded to multiples of its inverse, so that a certificate can list them."""


class Enclosure(NamedTuple):
    """The smallest ball around some points, nearly."""

    support: np.ndarray
    multipliers: np.ndarray
    center: np.ndarray
    squared: float
    """This is r^2."""


class Geometry:
    """The points in coordinates from -1 to 1 around the first, ordered by distance from the mean.

    The last point of a set in that order is its *anchor*. Outer points have the fewest neighbours.
    """

    def __init__(self, cloud: Cloud, poll: Poll) -> None:
        above, below = cloud.points.numerators, cloud.points.denominators
        (n, d), unit = above.shape, int(below[0])
        common = np.gcd(below, below[:1])
        own, first = (narrow(each // common)[:, None] for each in (below, below[:1]))
        parts = chunks(np.arange(n), poll, d)
        offsets = np.concatenate(
            [times(above[rows], first[rows]) - times(own[rows], above[0]) for rows in parts]
        )
        units = times(below, first[:, 0])
        sizes = map(Fraction, np.abs(offsets).max(axis=1).tolist(), units.tolist())
        self.origin, self.scale = cloud.points[0], max(sizes) or Fraction(1)
        points, (top, bottom) = np.empty((n, d)), self.scale.as_integer_ratio()
        for rows in chunks(np.arange(n), poll, d):
            points[rows] = times(offsets[rows], bottom) / times(units[rows, None], top)
        centred = points - points.mean(axis=0)
        norms = np.square(centred).sum(axis=1)
        self.order = np.argsort(norms, kind="stable")
        self.points, self._centred, self._norms = (x[self.order] for x in (points, centred, norms))

        def scaled(squared: Fraction) -> float:
            return math.sqrt(min(squared / self.scale**2, 64 * d))

        radius, noise = scaled(cloud.squared_radius), math.sqrt(d) * 2.0**-46
        self.wide = radius * (1 + _WIDENING) + noise
        self.narrow = radius * (1 - _WIDENING) - noise
        diameter = 4 * cloud.squared_radius
        if (below == unit).all():  # Squared distances are whole in this unit, which settles ties.
            diameter = Fraction(cloud.conflict_distance(unit) - 1, unit**2)
        self._diameter = (scaled(diameter) * (1 + _WIDENING) + 2 * noise) ** 2

    def exact(self, center: np.ndarray) -> tuple[Fraction, ...]:
        return tuple(x + self.scale * Fraction(t) for x, t in zip(self.origin, center, strict=True))

    def neighbours(self, start: int, end: int) -> tuple[int, np.ndarray]:
        """For these anchors, a mask of the earlier points within reach. It omits the first few."""
        norms, d = self._norms, self.points.shape[1]
        limit = self._diameter + (d + 8) * 2.0**-44 * norms[-1]
        first = int(norms.searchsorted(max(math.sqrt(norms[start]) - math.sqrt(limit), 0) ** 2))
        products = self._centred[start:end] @ self._centred[first:end].T
        products -= norms[first:end] / 2
        near = products >= (norms[start:end, None] - limit) / 2
        near[:, start - first :] &= np.tri(end - start, k=-1, dtype=bool)
        return first, near

    def enclose(self, chosen: np.ndarray, corral: Corral) -> Enclosure:
        points = self.points[chosen] - self.points[chosen[0]]
        corral.size[0] = 0
        extremum(points, np.arange(len(chosen)), corral, True)
        support, weights = corral.support[: corral.size[0]], corral.weights[: corral.size[0]]
        multipliers = np.rint(np.maximum(weights, 0) * _MULTIPLIER)
        weights, points = multipliers / multipliers.sum(), points[support]
        mean = weights @ points
        squared = float(weights @ np.square(points - mean).sum(axis=1))
        return Enclosure(chosen[support], multipliers, self.points[chosen[0]] + mean, squared)

    def squares(self, points: np.ndarray | slice, center: np.ndarray) -> np.ndarray:
        """The squared distances of these points."""
        offsets = self.points[points] - center
        return np.einsum("ij,ij->i", offsets, offsets)  # type: ignore[no-any-return]

    def farthest(self, ball: Enclosure) -> float:
        """The greatest squared distance from its centre at which one more point may fit."""
        return (self.wide + math.sqrt(self.wide**2 - ball.squared)) ** 2

    def apart(self, ball: Enclosure, candidates: np.ndarray, poll: Poll) -> list[int]:
        """For each candidate x, the set of those y that cannot join the chosen points with it.

        Around c, add x and y with the convex weights a and b. With e = |x|^2 - r^2, the mean
        squared distance grows by a e_x + b e_y - |ax + by|^2. That is greatest where its gradient
        vanishes, and is then (a e_x + b e_y) / 2.
        """
        x = (self.points[candidates] - ball.center) / self.wide
        norms, room = np.einsum("ij,ij->i", x, x), 1 - ball.squared / self.wide**2
        excess, sets = norms - (1 - room), []
        for rows in chunks(np.arange(len(x)), poll, len(x) + 1):
            products, own_norms, own_excess = x[rows] @ x.T, norms[rows, None], excess[rows, None]
            # By Cramer's rule, these are a and b times twice the determinant.
            a, b = (
                own_excess * norms - excess * products,
                excess * own_norms - own_excess * products,
            )
            determinant = own_norms * norms - products * products
            apart = a * own_excess + b * excess > 4 * room * determinant
            apart &= (np.minimum(a, b) > 0) & (a + b < 2 * determinant) & (determinant > 1e-3)
            apart |= own_norms + norms - 2 * products > self._diameter / self.wide**2 + _WIDENING
            sets += as_bits(apart)
        return sets

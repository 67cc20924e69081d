"""Local coordinates in which floats are accurate where the search is looking.

Point x is right for the centre z when f(z) = |x - z|^2 - R^2 is negative (or zero, with a margin).
A *frame* is an exact box of centres. Each undecided f is rewritten exactly in the box's own
coordinates t in [-1, 1]^d, scaled to about 1, and only then rounded. The search zooms in by `ZOOM`
within a frame and then takes a new one, so no offset, scale or near tie is too fine for it.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from maxagree.exact.duplicates import chunks, merge_equal
from maxagree.exact.matrix import Matrix, magnitude, times
from maxagree.exact.numbers import over_one_denominator
from maxagree.problems import DOB
from maxagree.solvers.engines.boxes.centres.caps import Caps
from maxagree.stopping import Poll

ZOOM = 2**16
"""Squared distances shrink by 2^32 within a frame, which leaves them well above the guard."""
_MOST_PAIRED_EXACTLY = 150
"""The table of far pairs takes quadratic work, which pays only for a frame with few points."""


@dataclass(frozen=True)
class Cloud:
    """The distinct points of a problem, and the ball that is to hold them."""

    points: Matrix
    weights: np.ndarray
    first_row: np.ndarray
    """For each point, its first row in the problem."""
    squared_radius: Fraction
    closed: bool
    """Whether a point at exactly the radius is right, as it is with a margin."""
    caps: Caps

    @classmethod
    def of(cls, problem: DOB, squared_radius: Fraction, closed: bool, poll: Poll) -> Cloud:
        firsts, weights, first_of = merge_equal(problem.points.homogeneous(), problem.weights, poll)
        number = np.empty(len(problem), np.int64)
        number[firsts] = np.arange(len(firsts))
        caps = Caps.of(problem, number[first_of], len(firsts))
        return cls(problem.points.take(firsts), weights, firsts, squared_radius, closed, caps)

    def lattice(self, rows: np.ndarray) -> tuple[np.ndarray, int]:
        """`Quadrics.lattice` and `Quadrics.conflict_distance` for these rows."""
        above, below = self.points.numerators[rows], self.points.denominators[rows]
        if len(rows) and (below == below[0]).all():
            above = above - above[0]
            diameter = 4 * self.squared_radius * int(below[0]) ** 2
            conflict_distance = math.floor(diameter) + 1 if self.closed else math.ceil(diameter)
            if max(4 * above.shape[1] * magnitude(above) ** 2, conflict_distance) < 2**62:
                return above.astype(np.int64), conflict_distance
        return np.empty((0, above.shape[1]), np.int64), 0

    def far_pairs(self, rows: np.ndarray) -> np.ndarray:
        """`Quadrics.far_pairs` for these rows. Floats pick the pairs that are tested exactly."""
        if not 0 < len(rows) <= _MOST_PAIRED_EXACTLY:
            return np.zeros((0, 0), bool)
        above, below = (
            part[rows].astype(object) for part in (self.points.numerators, self.points.denominators)
        )
        top, bottom = self.squared_radius.as_integer_ratio()
        # These are the points in radii from the first one. The root is taken to 60 extra bits.
        radii = (below * below[0] * max(math.isqrt(top * bottom << 120), 1))[:, None]
        offsets = (above * below[0] - np.outer(below, above[0])) * (bottom << 60)
        x = (np.clip(offsets, -radii << 40, radii << 40) / radii).astype(float)
        i, k = np.nonzero(np.abs(np.square(x[:, None] - x).sum(axis=2) - 4) < 1e-9)
        chords = above[i] * below[k, None] - above[k] * below[i, None]
        excess = (chords * chords).sum(axis=1) * bottom - 4 * top * (below[i] * below[k]) ** 2
        table = np.zeros((len(rows), len(rows)), bool)
        table[i, k] = excess > 0 if self.closed else excess >= 0
        return table

    def compare(
        self, rows: np.ndarray, center: Sequence[Fraction], squared_radius: Fraction, poll: Poll
    ) -> np.ndarray:
        """Integers with the sign of |x - center|^2 - squared_radius."""
        middle, unit = over_one_denominator(center)
        pieces = [
            self.excess(chunk, self.offsets(chunk, middle, unit), unit, squared_radius)
            for chunk in chunks(rows, poll, len(middle))
        ]
        return np.concatenate(pieces)

    def offsets(self, rows: np.ndarray, center: Sequence[int], unit: int) -> np.ndarray:
        """x - center / unit, times the unit and the row's denominator: Python integers."""
        above = self.points.numerators[rows].astype(object)
        below = self.points.denominators[rows].astype(object)
        return above * unit - np.outer(below, np.array(center, dtype=object))

    def excess(
        self, rows: np.ndarray, offsets: np.ndarray, unit: int, squared_radius: Fraction
    ) -> np.ndarray:
        """|x - center|^2 - R^2, times (unit * the row's denominator)^2 and R^2's denominator."""
        below = self.points.denominators[rows].astype(object)
        squares = (offsets * offsets).sum(axis=1)
        return squares * squared_radius.denominator - below * below * (
            squared_radius.numerator * unit**2
        )


class Box(NamedTuple):
    """The centres within ``half / unit`` of ``middle / unit`` on every axis."""

    middle: tuple[int, ...]
    half: tuple[int, ...]
    unit: int

    @classmethod
    def around(cls, points: Matrix) -> Box:
        """The bounding box. It holds a best centre: projecting onto it nears every point."""
        unit = int(points.denominators.max())
        scaled, below = times(points.numerators, unit), points.denominators[:, None]
        low = (scaled // below).min(axis=0).tolist()
        high = (-(-scaled // below)).max(axis=0).tolist()
        middle = tuple(a + b for a, b in zip(low, high, strict=True))
        half = [b - a for a, b in zip(low, high, strict=True)]
        return cls(middle, tuple(half) if any(half) else (1,) * len(half), 2 * unit)

    def halved(self, axis: int, side: int) -> Box:
        middle, half = [2 * x for x in self.middle], [2 * x for x in self.half]
        half[axis] //= 2
        middle[axis] += half[axis] if side else -half[axis]
        return Box(tuple(middle), tuple(half), 2 * self.unit)

    def at(self, t: Iterable[float]) -> tuple[Fraction, ...]:
        """The exact centre that has these coordinates in the box."""
        return tuple(
            (middle + half * Fraction(x)) / self.unit
            for middle, half, x in zip(self.middle, self.half, t, strict=True)
        )


class Quadrics(NamedTuple):
    """Row i has f(t) = constant[i] + linear[i].t + curvature.t^2, times a positive scale."""

    constant: np.ndarray
    linear: np.ndarray
    curvature: np.ndarray
    weights: np.ndarray
    first_row: np.ndarray
    guard: float
    """This far exceeds the rounding error of any value of f that a kernel computes."""
    axes: np.ndarray
    """The axis that is halved at each depth: always the widest."""
    halves: np.ndarray
    """The half widths of a box at each depth, in t."""
    small: int
    """From this depth on, a box is small compared with the ball."""
    patience: int
    """A small box has stalled after this many splits that decide no point."""
    lattice: np.ndarray
    """The points as small integers, or no rows if they have no such form."""
    conflict_distance: int
    """No ball holds two rows of the lattice that are at this squared distance or more."""
    far_pairs: np.ndarray
    """Without a lattice, this marks the pairs that just fail to fit one ball, if rows are few."""
    cap_weights: np.ndarray
    needs: np.ndarray
    """These two are the `Caps`, with the cap_weights of the frame's rows only."""


@dataclass(frozen=True)
class Frame:
    box: Box
    rows: np.ndarray
    """The points that may be right for some centres of the box and wrong for others."""
    inside: np.ndarray
    """The points that are right for all of them."""
    quadrics: Quadrics

    @classmethod
    def of(cls, cloud: Cloud, box: Box, rows: np.ndarray, inside: np.ndarray, poll: Poll) -> Frame:
        d, widest = len(box.half), max(box.half)
        radius = math.isqrt(math.floor(cloud.squared_radius * box.unit**2))
        scale = widest * max(widest, radius)
        constant, linear = np.empty(len(rows)), np.empty((len(rows), d))
        for chunk in chunks(np.arange(len(rows)), poll, d):
            offsets = cloud.offsets(rows[chunk], box.middle, box.unit)
            below = cloud.points.denominators[rows[chunk]].astype(object)
            divisor = below * below * (scale * cloud.squared_radius.denominator)
            excess = cloud.excess(rows[chunk], offsets, box.unit, cloud.squared_radius)
            # A huge ball would overflow a float. Clipped here, f stays negative on the box.
            excess = np.maximum(excess, -16 * d * divisor)
            constant[chunk] = excess / divisor  # Python divides integers with one rounding.
            slopes = offsets * np.array([-2 * half for half in box.half], dtype=object)
            linear[chunk] = slopes / (below * scale)[:, None]
        curvature = np.array([max(half * half / scale, 2.0**-200) for half in box.half])
        size = (np.abs(constant) + np.abs(linear).sum(axis=1)).max(initial=1) + 3 * curvature.sum()
        guard = float(size) * (d + 4) * 2.0**-46
        weights, first_row = cloud.weights[rows], cloud.first_row[rows]
        # No box is small beside a ball of radius 0, yet only exact reasoning finds such a ball.
        relative = min(cloud.squared_radius * box.unit**2 / widest**2, Fraction(64)) or 64
        plan = _splitting_order(box.half, math.sqrt(relative))
        # Exact reasoning looks at every point, so a large cloud waits longer for it.
        patience = 3 * d + ((len(rows) + len(inside)) // 1000).bit_length()
        lattice, conflict_distance = cloud.lattice(rows)
        far_pairs = cloud.far_pairs(rows[:0] if len(lattice) else rows)
        quadrics = Quadrics(
            constant,
            linear,
            curvature,
            weights,
            first_row,
            guard,
            *plan,
            patience,
            lattice,
            conflict_distance,
            far_pairs,
            np.ascontiguousarray(cloud.caps.cap_weights[:, rows]),
            cloud.caps.needs,
        )
        return cls(box, rows, inside, quadrics)

    def box_at(self, path: Sequence[int]) -> Box:
        """The box that is reached by taking these halves."""
        box = self.box
        for axis, side in zip(self.quadrics.axes.tolist(), path, strict=False):
            box = box.halved(axis, side)
        return box


def _splitting_order(half: Sequence[int], radius: float) -> tuple[np.ndarray, np.ndarray, int]:
    """`Quadrics.axes`, `halves` and `small`. The radius is in units of the widest half width."""
    widths = np.array([h / max(half) for h in half])
    limit = radius / 8
    axes, halves, small = [], [np.ones(len(half))], 0
    while (widest := (widths * halves[-1]).max()) * ZOOM > 1:
        small += widest > limit
        axes.append(int((widths * halves[-1]).argmax()))
        halves.append(halves[-1].copy())
        halves[-1][axes[-1]] /= 2
    return np.array(axes, np.int64), np.array(halves), int(small + (widest > limit))

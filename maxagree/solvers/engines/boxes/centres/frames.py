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

from maxagree.exact.duplicates import chunks
from maxagree.exact.matrix import Matrix, times
from maxagree.solvers.engines.boxes.centres.bounds import Quadrics
from maxagree.solvers.engines.boxes.centres.cloud import Cloud
from maxagree.stopping import Poll

ZOOM = 2**16
"""Squared distances shrink by 2^32 within a frame, which leaves them well above the guard."""


class Box(NamedTuple):
    """The centres within ``half / unit`` of ``middle / unit`` on every axis."""

    middle: tuple[int, ...]
    half: tuple[int, ...]
    unit: int

    @classmethod
    def around(cls, points: Matrix) -> Box:
        """The bounding box. It holds a best centre: projecting onto it nears every point."""
        unit = int(points.denominators.max())
        above, below = points.numerators, points.denominators[:, None]
        if (below == unit).all():  # Two rows then stand for all, which saves most of the time.
            above, below = np.array([above.min(axis=0), above.max(axis=0)]), below[:1]
        scaled = times(above, unit)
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
            np.ascontiguousarray(cloud.lines[1:, rows]),
            cloud.needs,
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

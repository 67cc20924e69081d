"""Postsolve: turn a search's halfspace into one that a person can use.

The rows that are right stay right, which confines the weights to an open cone. Find the direction
of maximum margin in that cone or, with many features, the one of least logistic loss. Then take its
first small multiple that rounds to integers without losing much of its margin.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import chain

import numpy as np

from maxagree.exact.convex import nearest_point, primitive
from maxagree.exact.matrix import dot
from maxagree.numerics.max_margin import max_margin, unit_rows
from maxagree.problems import BSH, Halfspace, HalfspaceProblem
from maxagree.solvers.budget import GRACE, Budget
from maxagree.solvers.processing.region import Region
from maxagree.solvers.processing.shortening import roundings, scaled_to, shorten
from maxagree.stopping import Poll, Stop

WELL_INSIDE = 3
"""Rounding may divide the margin by at most this."""

THIN = 1e-11
"""Floats cannot judge a margin below this."""

MOST_EXACT_COLUMNS = 24
"""With more columns, the middle of a thin region takes too long to find exactly."""

CENTRING_WORK = 2000
"""The milliseconds of counted work that floats may spend on finding the middle."""

FEW_FEATURES = 7
"""With no more, the directions that keep the right rows are too alike for the choice to matter."""

_ROOM_TO_CHOOSE, _MOST_NEWTON_WORK = 1e-5, 10**7
"""The least margin, and the most multiplications in one step, for the logistic centre."""
_BARRIER, _NEWTON_STEPS, _LEAST_GAIN = 0.05, 30, 1e-3

_MULTIPLES = np.concatenate([np.arange(1, 100), np.rint(100 * 1.02 ** np.arange(1200))])
"""The sizes tried for the largest weight: all to 100, then steps of 2% while floats suffice."""

_PLAIN_SCALES = (1, 2, 3, 5, *(10**digits for digits in range(1, 13)))
"""The sizes tried under constraints. They are few, because each costs an exact count."""


def postsolve(problem: HalfspaceProblem, solution: Halfspace, budget: Budget) -> Halfspace:
    """A feasible halfspace with short weights that gets right every row that `solution` does.

    If none is found that meets the problem's constraints, the answer is `solution` itself.
    """
    candidates = _short_halfspaces(problem, solution, budget)
    if not problem.constraints:
        return shorten(solution, candidates, lambda _: True)  # Each has been tested exactly.
    # The middle of the cone may be infeasible. Plain rounding at least keeps zeros and signs.
    candidates = chain(candidates, roundings(solution, _PLAIN_SCALES))
    right, grace = problem.satisfied(solution), budget.grace()

    def acceptable(candidate: Halfspace) -> bool:
        grace.poll()
        return bool(problem.satisfied(candidate)[right].all()) and problem.feasible(candidate)

    return shorten(solution, candidates, acceptable)


def _short_halfspaces(
    problem: HalfspaceProblem, solution: Halfspace, budget: Budget
) -> Iterator[Halfspace]:
    """Halfspaces that keep the right rows: the shortest rounding of each guess at the middle."""
    centring, rounding = budget.grace(GRACE / 2), budget.grace()
    rows, given = problem.inequalities(), problem.normal(solution)
    rows = rows[dot(rows, given) > 0]
    affine = isinstance(problem, BSH)
    if not len(rows):
        yield Halfspace([0] * problem.dimension)
    elif affine and (rows[:, -1].min() > 0 or rows[:, -1].max() < 0):  # One class alone is right.
        yield Halfspace([0] * problem.dimension, -1 if rows[0, -1] > 0 else 1)
    else:
        region = Region(rows, lifted=affine and Region.is_lifted(rows))
        rounding.poll()
        for middle in _middles(region, list(map(Fraction, given[: region.free])), centring):
            if normal := _Rounding(region, middle).first(rounding.poll):
                yield Halfspace(normal[:-1], -normal[-1]) if affine else Halfspace(normal)


def _middles(region: Region, given: list[Fraction], budget: Budget) -> Iterator[list[Fraction]]:
    """Guesses at the middle of the region, the best first. The last is certain to be inside."""
    varying = np.flatnonzero((region.centred != 0).any(axis=0)).tolist()
    given = [entry * (j in varying) for j, entry in enumerate(given)]
    kept = region.independent_columns()
    for columns in [kept] if kept == varying else [kept, varying]:
        points = unit_rows(region.points[:, columns])
        direction, _ = max_margin(points, CENTRING_WORK + len(points) / 1000, budget.should_stop)
        if direction is not None:
            is_wide = region.lifted and len(columns) > FEW_FEATURES + 1
            is_cheap = points.size * len(columns) <= _MOST_NEWTON_WORK
            if is_wide and is_cheap and (points @ direction).min() > _ROOM_TO_CHOOSE:
                direction = _logistic_centre(region.points[:, columns], direction, budget)
            yield region.weights(direction, columns)
        if budget.should_stop():
            break
        if len(columns) <= MOST_EXACT_COLUMNS:
            try:
                yield from _exact_middle(region, columns, budget.poll)
            except Stop:
                break
        elif columns != varying:  # The given weights, moved onto the columns that are kept.
            values = region.points[:, : region.free] @ region.direction(given)
            yield region.weights(np.linalg.lstsq(region.points[:, columns], values)[0], columns)
    yield given


def _logistic_centre(rows: np.ndarray, inside: np.ndarray, budget: Budget) -> np.ndarray:
    """The direction with the least ridge logistic loss among those that keep these rows right.

    The widest margin rests on a few rows, while this listens to all, and so predicts better. It is
    Newton's method with a logarithmic barrier, so every step stays inside. The last column is the
    threshold's, which has no penalty.
    """
    ridge = np.append(np.ones(len(inside) - 1), 0)

    def loss(v: np.ndarray) -> float:
        z = rows @ v
        if z.min() <= 0:
            return math.inf
        return float((np.log1p(np.exp(-z)) - _BARRIER * np.log(z)).sum() + ridge @ v**2 / 2)

    v, lowest = inside, loss(inside)
    for _ in range(_NEWTON_STEPS):
        if lowest == math.inf or budget.should_stop():
            break
        z = rows @ v
        miss = np.exp(-np.logaddexp(0, z))
        gradient = ridge * v - (miss + _BARRIER / z) @ rows
        curvature = miss * (1 - miss) + _BARRIER / z**2
        step = np.linalg.solve((rows.T * curvature) @ rows + np.diag(ridge), -gradient)
        trials = (v + step / 2**halvings for halvings in range(20))
        better = next((trial for trial in trials if loss(trial) < lowest - _LEAST_GAIN), None)
        if better is None:
            break
        v, lowest = better, loss(better)
    return v


def _exact_middle(region: Region, columns: list[int], poll: Poll) -> Iterator[list[Fraction]]:
    """The maximum-margin direction on these columns, if any, by exact constraint generation."""
    bits = [_bits(region.scales[j]) for j in columns]
    stretch = np.array([2 ** (max(bits) - b) for b in bits], dtype=object)
    rows = region.centred[:, columns].astype(object) * stretch
    sizes = np.array([length.bit_length() for length in np.abs(rows).max(axis=1)], dtype=object)
    rows = rows << (sizes.max() - sizes)[:, None]  # Now all have about the same length.
    working, known = [0], 0
    while True:
        nearest = nearest_point(rows[working], guess=range(known), poll=poll)
        if not nearest.squared:
            return
        working, known = [working[k] for k in nearest.support], len(nearest.support)
        normal = np.array(primitive(nearest.point), dtype=object)
        values = rows @ normal
        if 2 * values.min() >= values[working[0]]:
            w = dict(zip(columns, stretch * normal, strict=True))
            yield [Fraction(w.get(j, 0)) for j in range(region.free)]
            return
        working += np.argsort(values)[: 2 * len(columns)].tolist()


class _Rounding:
    """Rounds multiples of one point of a region. Weight j is a whole number of `units[j]`."""

    def __init__(self, region: Region, middle: list[Fraction]) -> None:
        self.region = region
        self.units = _units(region.scales[: region.free], middle)
        self.middle = primitive([w / unit for w, unit in zip(middle, self.units, strict=True)])
        self.size = max(map(abs, self.middle)) or 1
        self.ray = np.array([entry / self.size for entry in self.middle])
        used = [unit * (w != 0) for unit, w in zip(self.units, self.middle, strict=True)]
        self.steps = region.direction(used)  # Each is one unit of a weight, in float coordinates.
        self.points = region.points[:, : region.free]
        if not region.lifted:
            self.points = unit_rows(self.points)
        values = self.points @ (self.ray * self.steps)
        sides = [region.positive, ~region.positive] if region.lifted else [np.isfinite(values)]
        self.sides = [np.flatnonzero(side) for side in sides]
        # Most candidates fail on the rows nearest to the boundary, so those are tested first.
        most = 24 + 2 * region.free
        self.near = [
            side[np.argpartition(values[side], most)[:most]] if len(side) > most else side
            for side in self.sides
        ]
        self.margin = self._margins(self.ray[None], self.near)[0]

    def first(self, poll: Poll) -> list[Fraction] | None:
        """The normal from the smallest multiple that is well inside; None if the point is not."""
        if not self.margin > -THIN:
            return None
        thin = self.margin < THIN
        if thin and self.region.normal(self._weights(self.middle)) is None:
            return None
        for steps in self._candidates():
            poll()
            if thin and not self._keeps_slack(steps):
                continue
            if normal := self.region.normal(self._weights(steps)):
                return normal
        return None

    def _candidates(self) -> Iterator[Sequence[int]]:
        """Rounded multiples, without those that floats show to be too near the boundary."""
        enough = self.margin / WELL_INSIDE - THIN / 100
        for first in range(0, len(_MULTIPLES), 200):
            batch = np.rint(np.outer(_MULTIPLES[first : first + 200], self.ray))
            for steps in batch[self._margins(batch, self.near) >= enough]:
                if self._margins(steps[None], self.sides)[0] >= enough:
                    yield primitive(steps.astype(np.int64).tolist())
        multiple = int(_MULTIPLES[-1])
        while multiple < self.size:
            yield scaled_to(np.array(self.middle, dtype=object), Fraction(multiple)).tolist()
            multiple <<= 1 + multiple.bit_length() // 32
        yield self.middle

    def _margins(self, batch: np.ndarray, sides: list[np.ndarray]) -> np.ndarray:
        """For each candidate, its least value on these rows, or the gap between the labels."""
        directions = unit_rows(batch * self.steps).T
        return np.sum([(self.points[side] @ directions).min(axis=0) for side in sides], axis=0)

    def _keeps_slack(self, steps: Sequence[int]) -> bool:
        """The test of being well inside for a thin region, in exact arithmetic."""
        near = np.concatenate(self.near)
        least = min(self.units)
        slack, full = (
            self.region.slacks([int(w / least) for w in self._weights(vector)], near).astype(object)
            for vector in (steps, self.middle)
        )
        return bool((WELL_INSIDE * self.size * slack >= max(map(abs, steps)) * full).all())

    def _weights(self, steps: Sequence[int]) -> list[Fraction]:
        return [step * unit for step, unit in zip(steps, self.units, strict=True)]


def _units(scales: list[Fraction], w: list[Fraction]) -> list[Fraction]:
    """Powers of ten, so that a column of tiny numbers gets a large weight with few digits."""
    digits = [_bits(scale) * math.log10(2) for scale in scales]
    used = sorted(d for d, entry in zip(digits, w, strict=True) if entry) or [0.0]
    # The columns of largest numbers get the unit 1, unless that would make the other weights huge.
    middle = used[len(used) // 2]
    shift = int(used[-1] - middle - 1) if used[-1] - middle > 7 else 0
    return [
        Fraction(10) ** (max(int(used[-1] - d) - 1, 0) - shift) if entry else Fraction(1)
        for d, entry in zip(digits, w, strict=True)
    ]


def _bits(number: Fraction) -> int:
    return number.numerator.bit_length() - number.denominator.bit_length()

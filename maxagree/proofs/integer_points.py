"""For the checker of integer weights: the distinct points, and the best count in a box."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from maxagree.exact.matrix import magnitude, narrow
from maxagree.problems.constraint_arrays import ConstraintArrays
from maxagree.proofs.statement import Statement


class Box(NamedTuple):
    """The integer weights from `low` to `high`, of which those in `nonzero` are not 0."""

    low: tuple[int, ...]
    high: tuple[int, ...]
    nonzero: frozenset[int] = frozenset()

    def within(self, j: int, least: int, greatest: int) -> Box:
        low = (*self.low[:j], max(self.low[j], least), *self.low[j + 1 :])
        high = (*self.high[:j], min(self.high[j], greatest), *self.high[j + 1 :])
        return Box(low, high, self.nonzero)

    def features(self) -> tuple[int, ...]:
        """The weights that can differ from 0."""
        return tuple(j for j, ends in enumerate(zip(self.low, self.high, strict=True)) if any(ends))


class Points:
    """Integer points x, numbered by first appearance. A positive one is right if x·w > t.

    `costs[i, k]` has the weights of point i as a positive and as a negative one, in sum k.
    Sum 0 is all rows; then come the caps, and last the required rows if there are any.
    """

    def __init__(self, statement: Statement, arrays: ConstraintArrays) -> None:
        assert arrays.max_weight is not None
        d, self.max_weight = int(arrays.counted.sum()), arrays.max_weight
        self.max_features = d if arrays.max_features is None else arrays.max_features
        self.has_threshold = not arrays.counted.all()
        self.squared, self.total = statement.squared, int(statement.weights.sum())
        sums = [(np.ones(len(statement.rows), dtype=bool), self.total), *arrays.caps]
        if arrays.required.any():
            sums.append((arrays.required, 0))
        self.caps = [int(most) for _, most in sums]
        weights = np.column_stack([statement.weights * mask for mask, _ in sums])

        rows = statement.rows.tolist()
        self.denominator = math.lcm(*(row[-1] for row in rows)) if self.has_threshold else 1
        self.lost = np.zeros(len(sums), dtype=np.int64)
        costs: dict[tuple[int, ...], np.ndarray] = {}
        for row, weight in zip(rows, weights, strict=True):
            leading = row[-1] if self.has_threshold else next(filter(None, row), 0)
            if not leading:
                self.lost += weight
                continue
            factor = self.denominator // leading if self.has_threshold else leading // abs(leading)
            point = tuple(factor * entry for entry in row[:d])
            costs.setdefault(point, np.zeros((len(sums), 2), np.int64))[:, int(leading < 0)] += (
                weight
            )
        self.x = narrow(np.array(list(costs), dtype=object).reshape(len(costs), d))
        self.costs = np.array(list(costs.values()), dtype=np.int64).reshape(-1, len(sums), 2)

        self.inequalities = arrays.inequalities[:, :d]
        box, self._sums = Box((-self.max_weight,) * d, (self.max_weight,) * d), []
        for row in self.inequalities.tolist():
            (j, a), *others = [(j, a) for j, a in enumerate(row) if a]
            if others:
                self._sums.append(row)
            else:
                box = box.within(j, *sorted((0, self.max_weight * a // abs(a))))
        self.whole_box = box
        self._centre: list[int] | None = None

    def centre_on(self, centre: list[int]) -> None:
        """Shift the points, if there is a threshold to make up for it."""
        if centre != self._centre:
            self._centre = centre
            shift = np.array(centre, dtype=object) * self.has_threshold
            self.centred = narrow(self.x.astype(object) - shift)
            self._sizes = np.abs(self.centred).max(axis=0, initial=0).tolist()
            self._divisors = np.gcd.reduce(self.centred, axis=0, initial=0).tolist()
            self._merged = lru_cache(maxsize=16)(self._merge)

    def step_and_size(self, box: Box) -> tuple[int, int]:
        """A positive number that divides every score in the box, and a bound on their size."""
        step = math.gcd(*(self._divisors[j] for j in box.features()))
        ranges = zip(self._sizes, box.low, box.high, strict=True)
        size = sum(largest * max(-low, high) for largest, low, high in ranges)
        return step or max([1, *map(abs, self._divisors)]), size

    def narrowed(self, box: Box) -> Box | None:
        """A box with the same feasible weights, or None if there plainly are none."""
        low, high = list(box.low), list(box.high)
        for j in box.nonzero:
            low[j], high[j] = low[j] or 1, high[j] or -1
        if any(map(int.__gt__, low, high)):
            return None
        if self.max_features < len(low):
            used = box.nonzero | {j for j in range(len(low)) if low[j] > 0 or high[j] < 0}
            if len(used) > self.max_features:
                return None
            if len(used) == self.max_features:
                low, high = ([x * (j in used) for j, x in enumerate(end)] for end in (low, high))
        for row in self._sums:
            if sum(a * (high[j] if a > 0 else low[j]) for j, a in enumerate(row)) < 0:
                return None
        return Box(tuple(low), tuple(high), box.nonzero)

    def greatest_count(self, whole: Box) -> int:
        """No feasible solution in the box counts more. For a single w, one counts exactly this."""
        box = self.narrowed(whole)
        if box is None:
            return -1
        features = box.features()
        x, costs = self._merged(features)
        low, high = ([end[j] for j in features] for end in (box.low, box.high))
        least, greatest = _score_ranges(x, low, high, self.step_and_size(box)[1])
        if self.has_threshold:
            count = self._sweep(least, greatest, costs)
        else:
            count = self._best(self.lost + _errors(costs, greatest > 0, least < 0)[None])
        return min(count, self._with_margin(box)) if self.squared else count

    def _merge(self, features: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
        """The points that differ in these features, and their costs."""
        x = self.centred[:, list(features)]
        if len(features) == self.x.shape[1] or not len(x):
            return x, self.costs
        order = np.lexsort([np.zeros(len(x)), *x.T])
        x = x[order]
        firsts = np.flatnonzero(np.append(True, (x[1:] != x[:-1]).any(axis=1)))
        return x[firsts], np.add.reduceat(self.costs[order], firsts)

    def _sweep(self, least: np.ndarray, greatest: np.ndarray, costs: np.ndarray) -> int:
        """As the threshold rises, each point can first be positive, then either, then negative."""
        positive, negative = costs[:, :, 0], costs[:, :, 1]
        lighter = np.minimum(positive, negative)
        places = np.concatenate([least, greatest])
        order = np.argsort(places)
        places = places[order]
        changes = np.concatenate([lighter - negative, positive - lighter])[order].cumsum(axis=0)
        after = changes[np.append(places[1:] != places[:-1], True)]
        return self._best(self.lost + negative.sum(axis=0) + np.vstack([0 * self.lost, after]))

    def _best(self, errors: np.ndarray) -> int:
        """The greatest count among the rows of errors that keep to the caps."""
        return int((self.total - errors[(errors <= self.caps).all(axis=1), 0]).max(initial=-1))

    def _with_margin(self, box: Box) -> int:
        """Give each point its best score in the box, and w its least length in the box."""
        above, below = self.squared.as_integer_ratio()
        x, q = self.x.astype(object), self.denominator * self.has_threshold
        least, greatest = _score_ranges(x, box.low, box.high, 2**64)
        length = sum(max(low, -high, 0) ** 2 for low, high in zip(box.low, box.high, strict=True))
        needs = above * ((x * x).sum(axis=1) + q * q)
        if not self.has_threshold:
            clear = [(s > 0) & (below * s * s >= needs * length) for s in (greatest, -least)]
            return self._best(self.lost + _errors(self.costs, *clear)[None])
        if not length:
            if box.features():
                return self.total
            # For w = 0 only the threshold's sign matters.
            clear, never = needs <= below * q * q, np.zeros(len(x), dtype=bool)
            sides = [_errors(self.costs, clear, never), _errors(self.costs, never, clear)]
            return self._best(self.lost + np.array(sides))

        # A point of label y is right where y (s - q t) > 0 and a t^2 - 2 b t + c >= 0.
        scores = np.column_stack([greatest, least])
        a, b = below * q * q - needs, below * q * scores
        c = below * scores * scores - (needs * length)[:, None]
        # The resultant keeps different roots so far apart that these bits put them in order.
        bits = 5 * max(map(magnitude, (a, b, c))).bit_length() + 32
        events = []
        for i, (positive, negative) in enumerate(self.costs.transpose(0, 2, 1)):
            up = _thresholds(a[i], b[i, 0], c[i, 0], 1, bits) if positive[0] else None
            down = _thresholds(a[i], b[i, 1], c[i, 1], -1, bits) if negative[0] else None
            both = (max(up[0], down[0]), min(up[1], down[1])) if up and down else None
            for span, gain in (
                (up, positive),
                (down, negative),
                (both, -self.costs[i].min(axis=1)),
            ):
                if span and span[0] <= span[1]:
                    events += [(2 * span[0], -gain), (2 * span[1] + 1, gain)]
        events.sort(key=lambda event: event[0])
        changes = [self.lost + self.costs.sum(axis=(0, 2)), *(change for _, change in events)]
        places = [None, *(place for place, _ in events), 0.5]
        settled = [places[k] != places[k + 1] for k in range(len(changes))]
        return self._best(np.cumsum(changes, axis=0)[settled])


def _score_ranges(
    x: np.ndarray, low: Sequence[int], high: Sequence[int], size: int
) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest x·w of each point; in machine integers if `size` permits."""
    kind = np.int64 if size < 2**61 else object
    x, low_end, high_end = x.astype(kind, copy=False), np.array(low, kind), np.array(high, kind)
    middles, widths = x @ (low_end + high_end), np.abs(x) @ (high_end - low_end)
    return (middles - widths) // 2, (middles + widths) // 2


def _errors(
    costs: np.ndarray, can_be_positive: np.ndarray, can_be_negative: np.ndarray
) -> np.ndarray:
    """For each sum, all weight but that of each point's heaviest possible label."""
    gains = costs * np.column_stack([can_be_positive, can_be_negative]).astype(bool)[:, None]
    return costs.sum(axis=(0, 2)) - gains.max(axis=2).sum(axis=0)


def _thresholds(a: int, b: int, c: int, label: int, bits: int) -> tuple[int, int] | None:
    """The ends of the interval on which a point is right, times 2^bits and rounded down."""
    square, endless = b * b - a * c, -label << 2 * bits
    if a <= 0 and (label * b <= 0 or square < 0):
        return None
    if a == 0:
        ends = [endless, (c << bits) // (2 * b)]
    else:
        # With a > 0 the quadratic also holds beyond its other root, but there the sign is wrong.
        root = math.isqrt(square << 2 * bits)
        up = root + (root * root != square << 2 * bits)
        middle = (b if a > 0 else -b) << bits
        lower, upper = (middle - up) // abs(a), (middle + root) // abs(a)
        ends = [lower, upper] if a < 0 else [endless, lower if label > 0 else upper]
    return min(ends), max(ends)

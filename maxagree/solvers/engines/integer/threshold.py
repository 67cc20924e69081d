"""The best threshold for given weights, in exact arithmetic. Every count comes from here."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from maxagree.exact.matrix import dot, magnitude, squared_norms
from maxagree.solvers.engines.integer.grid import NEGATIVE, POSITIVE
from maxagree.solvers.engines.integer.table import Table

_BLUR = 1e-9
"""Far more than rounding can change a point's margin, on any table that fits in memory."""


class _Choices(NamedTuple):
    """Thresholds that together reach every count that any threshold reaches."""

    gains: np.ndarray
    """For each of them and each sum, the weight that is right."""
    threshold: Callable[[int], Fraction | None]
    """Threshold number k, or None if it is irrational."""


def best_count(table: Table, w: Sequence[int]) -> int:
    """The greatest count of these weights within the constraints, or -1 if they break them."""
    if (
        max(map(abs, w), default=0) > table.max_weight
        or np.count_nonzero(w) > table.max_features
        or (dot(table.inequalities, w) < 0).any()
    ):
        return -1
    return int(_counts(table, _choices(table, w).gains).max(initial=-1))


def counting_effort(table: Table) -> float:
    """About the milliseconds that `best_count` takes."""
    for_entry = 1e-4 if table.points.dtype == object else 3e-6
    for_margin = 0.3 + 5e-4 * len(table.points) if table.squared_margin else 0
    return 0.1 + table.points.size * for_entry + for_margin


def best_threshold(table: Table, w: Sequence[int]) -> Fraction | None:
    """The best rational threshold that meets the caps, if there is one.

    It reaches `best_count`, unless a margin leaves only an irrational threshold that does.
    """
    choices = _choices(table, w)
    counts = _counts(table, choices.gains)
    for k in np.argsort(-counts, kind="stable").tolist():
        if counts[k] >= 0 and (threshold := choices.threshold(k)) is not None:
            return threshold
    return None


def _counts(table: Table, gains: np.ndarray) -> np.ndarray:
    """The count for each line of gains, or -1 where a cap is broken."""
    errors = table.lost + table.costs.sum(axis=(0, 2)) - gains
    return np.where((errors <= table.caps).all(axis=1), table.total - errors[:, 0], -1)


def _choices(table: Table, w: Sequence[int]) -> _Choices:
    squared_length = sum(int(x) ** 2 for x in w)
    if not table.has_threshold:
        return _through_the_origin(table, dot(table.points, w), squared_length)
    if not table.squared_margin:
        return _between_scores(table, dot(table.points, w))
    return _with_margin(table, w, squared_length) if squared_length else _constant(table)


def _through_the_origin(table: Table, scores: np.ndarray, squared_length: int) -> _Choices:
    above, below = table.squared_margin.as_integer_ratio()
    clear = np.ones(len(scores), dtype=bool)
    if above:
        needed = squared_norms(table.points) * (above * squared_length)
        clear = scores.astype(object) ** 2 * below >= needed
    gains = table.costs[clear & (scores > 0), :, POSITIVE].sum(axis=0)
    gains += table.costs[clear & (scores < 0), :, NEGATIVE].sum(axis=0)
    return _Choices(gains[None], lambda _: Fraction(0))


def _between_scores(table: Table, scores: np.ndarray) -> _Choices:
    """A threshold below all scores, between each two neighbours, and above all."""
    order = np.argsort(scores)
    scores, costs = scores[order], table.costs[order]
    last = np.flatnonzero(np.append(scores[1:] != scores[:-1], True))
    changes = np.cumsum(costs[:, :, NEGATIVE] - costs[:, :, POSITIVE], axis=0)[last]
    gains = costs[:, :, POSITIVE].sum(axis=0) + np.vstack([0 * changes[0], changes])

    def threshold(k: int) -> Fraction:
        q = table.denominator
        lower = int(scores[last[k - 1]]) if k else int(scores[0]) - q
        upper = int(scores[last[k]]) if k < len(last) else lower + q
        return _short_between(Fraction(lower, q), Fraction(upper, q))

    return _Choices(gains, threshold)


def _constant(table: Table) -> _Choices:
    """With w = 0, a point's margin is 1 / |(x, 1)| at every threshold of the right sign."""
    above, below = table.squared_margin.as_integer_ratio()
    q = table.denominator
    clear = (squared_norms(table.points) + q * q) * above <= q * q * below
    return _Choices(table.costs[clear].sum(axis=0).T, lambda label: Fraction(2 * label - 1))


def _with_margin(table: Table, w: Sequence[int], squared_length: int) -> _Choices:
    """Each point is right on a closed interval of thresholds. Take their ends, and the gaps.

    With the denominator q, a positive point needs s - q t >= mu sqrt(|x|^2 + q^2) |(w, t)|.
    Squared, and with the margin's denominator cleared, that is a t^2 - 2 b t + c >= 0.
    """
    above, below = table.squared_margin.as_integer_ratio()
    angles, points, labels, settled = _window(table, w, math.sqrt(squared_length))
    q, x = table.denominator, table.points[points]
    needs = above * (squared_norms(x) + q * q)
    scores = dot(x, w).astype(object)
    quadratics = np.column_stack(
        [below * q * q - needs, below * q * scores, below * scores**2 - needs * squared_length]
    )
    # By their resultant, different roots of such quadratics differ within this number of bits.
    bits = 5 * magnitude(quadratics).bit_length() + 128
    far, length = 1 << 2 * bits, math.isqrt(squared_length << 2 * bits)
    infinite = {-math.pi / 2: -far, math.pi / 2: far}
    low, high = (infinite.get(angle, int(Fraction(math.tan(angle)) * length)) for angle in angles)
    starts, stops, costs, rational = [low], [high], [settled], {}
    for i, label, (a, b, c) in zip(points, labels, quadratics.tolist(), strict=True):
        sign = 1 if label == POSITIVE else -1  # A negative point is a positive one with -s and -t.
        ends = []
        for whole, side, square, divisor in _ends(a, sign * b, c):
            place, value = _located(sign * whole, sign * side, square, divisor, bits)
            rational[place] = value
            ends.append(place)
        if ends:
            start, stop = sorted(ends if len(ends) == 2 else [*ends, -sign * far])
            if start < high and stop > low:
                starts.append(max(start, low))
                stops.append(min(stop, high))
                costs.append(table.costs[i, :, label])

    # Choice 2 k is the gap below end k, and choice 2 k + 1 is that end.
    places = sorted({*starts, *stops})
    number = {place: 2 * k + 1 for k, place in enumerate(places)}
    changes = np.zeros((2 * len(places) + 1, len(table.caps)), dtype=np.int64)
    np.add.at(changes, [number[place] for place in starts], costs)
    np.subtract.at(changes, [number[place] + 1 for place in stops], costs)
    # The gaps come first, so that a tie goes to a threshold that can be short.
    order = [*range(2, len(changes) - 1, 2), *range(3, len(changes) - 2, 2)]

    def threshold(k: int) -> Fraction | None:
        end, is_end = divmod(order[k], 2)
        if is_end:
            return rational[places[end]]
        lower, upper = places[end - 1] + 1, places[end]
        if upper == far:
            lower, upper = max(lower, 0), max(lower, 0) + (2 << bits)
        elif lower == 1 - far:
            lower = upper - (2 << bits)
        return _short_between(Fraction(lower, 1 << bits), Fraction(upper, 1 << bits))

    return _Choices(np.cumsum(changes, axis=0)[order], threshold)


def _window(
    table: Table, w: Sequence[int], length: float
) -> tuple[Sequence[float], np.ndarray, np.ndarray, np.ndarray]:
    """Where the best thresholds t = |w| tan(angle) lie, by floats with room for their errors.

    Returns the least and the greatest such angle, the points and labels that may be right on only
    a part of that window, and the gains of those that are right throughout. A point is right on an
    arc of angles, which lies between its arcs for a slightly greater and a slightly smaller margin.
    """
    points, labels = np.nonzero(table.costs[:, 0])
    signs, costs = 1 - 2 * labels, table.costs[points, :, labels]
    along = signs * (table.rays[:, :-1] @ (np.array(w, float) / length))[points]
    across, margin = table.rays[points, -1], math.sqrt(table.squared_margin)
    middles, reaches = -signs * np.arctan2(across, along), np.hypot(along, across) + 1e-300

    def arcs(blur: float) -> np.ndarray:
        """The start and the stop of each. An empty one starts after it stops."""
        cosines = (margin + blur) / reaches
        # An arc beyond a half circle could wrap around, so it is taken to be the whole circle.
        halves = np.select([cosines > 1, cosines < 0], [-9, 9], np.arccos(cosines.clip(0, 1)))
        starts, stops = middles - halves, middles + halves
        return np.array([np.maximum(starts, -math.pi / 2), np.minimum(stops, math.pi / 2)])

    def sweep(ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Angles in rising order, and the count from each to the next."""
        real = ends[0] <= ends[1]
        places = np.concatenate([[-math.pi / 2], *ends[:, real], [math.pi / 2]])
        order = np.argsort(places, kind="stable")
        changes = np.concatenate([0 * costs[:1], costs[real], -costs[real]])[order[:-1]]
        return places[order], _counts(table, changes.cumsum(axis=0))

    inner, outer = arcs(_BLUR), arcs(-_BLUR)
    places, counts = sweep(outer)
    hopeful = np.flatnonzero(counts >= sweep(inner)[1].max(initial=0))
    low, high = (places[hopeful[0]], places[hopeful[-1] + 1]) if len(hopeful) else (0.0, 0.0)
    is_right = (inner[0] <= low) & (high <= inner[1])
    in_doubt = ~is_right & (outer[0] <= high) & (low <= outer[1])
    return (low, high), points[in_doubt], labels[in_doubt], costs[is_right].sum(axis=0)


def _ends(a: int, b: int, c: int) -> list[tuple[int, int, int, int]]:
    """The ends of a positive point's interval, each as (p + side sqrt(square)) / divisor.

    One end means that the interval reaches down without limit, and none that it is empty.
    """
    square = b * b - a * c
    if a > 0:
        return [(b, -1, square, a)]
    if b <= 0 or square < 0:
        return []
    return [(-b, side, square, -a) for side in (-1, 1)] if a else [(c, 1, 0, 2 * b)]


def _located(
    p: int, side: int, square: int, divisor: int, bits: int
) -> tuple[int, Fraction | None]:
    """The floor of 2^bits (p + side sqrt(square)) / divisor, and that number if it is rational."""
    root = math.isqrt(square << 2 * bits)
    if root * root == square << 2 * bits:
        scaled = (p << bits) + side * root
        return scaled // divisor, Fraction(scaled >> bits, divisor)
    return ((p << bits) + side * root - (side < 0)) // divisor, None


def _short_between(lower: Fraction, upper: Fraction) -> Fraction:
    """A decimal of few digits strictly between two numbers, near their middle."""
    places = 0
    while not lower < (t := round((lower + upper) / 2, places)) < upper:
        places += 1 + places // 20
    return t

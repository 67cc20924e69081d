"""Halving a cone along an edge, and dropping the rows that a half decides.

The table holds upper bounds on the values. So a row that is dropped as wrong is wrong. A row that
is dropped as right may not be, which can only lower the count of errors: the bound stays true.
"""

from __future__ import annotations

import numpy as np

from maxagree.numerics.kernels import inner
from maxagree.numerics.simd import (
    WIDTH,
    count,
    fused,
    least,
    load,
    magnitude,
    most,
    pack,
    store,
    total,
    where,
    zeros,
)
from maxagree.solvers.engines.cones.stack import (
    EXTRA_VECTORS,
    INVERSE_NORM,
    MOST_RATIO,
    MULTIPLIER,
    UNSEEN,
    WEIGHT,
    Stack,
)

# A split may miss the ideal ratio by such a factor, which keeps the generators' integers small.
# Where rows are tied the factor is larger, since they tend to meet at the simplest fractions.
_RATIO_TOLERANCE, _TOLERANCE_AMONG_TIES = 1.1, 1.45
# After this number of splits that decide no row, the next one is put exactly on a row's hyperplane.
_MOST_IDLE_SPLITS = 3
# The choice of a split favours the rows and generators that the bound uses. These small terms
# give the others a say too. They were tuned by counting cones.
_BASE_MULTIPLIER, _BASE_SHARE, _BASE_USE = 0.075, 0.3, 0.1
# A row's multiplier counts up to this size, relative to the row, when the crossings are averaged.
_MOST_USE = 0.6


@inner
def enter_child(stack: Stack, depth: int) -> None:
    """Begin a frame's next child, whose bound starts from the same lengths and mix."""
    frame, child = stack.frames[depth], stack.frames[depth + 1]
    frame.visits += 1
    child.free, child.visits = max(frame.free - 1, 0), UNSEEN
    for j in range(stack.lengths.shape[1]):
        stack.lengths[depth + 1, j] = stack.lengths[depth, j]
        stack.mixes[depth + 1, j] = stack.mixes[depth, j]


@inner
def length_on_edge(stack: Stack, depth: int) -> float:
    """At this length the split point lies on the old edge, so the multipliers still fit."""
    frame, lengths = stack.frames[depth], stack.lengths[depth]
    return 1 / (frame.a / lengths[frame.p] + frame.b / lengths[frame.q])


@inner
def filter_rows(stack: Stack, depth: int) -> None:
    """Copy the rows that are undecided in the cone, from the parent's columns to its own."""
    parent, frame = stack.frames[depth - 1], stack.frames[depth]
    d, table, sources = stack.lengths.shape[1], stack.table, stack.sources
    frame.stride = (parent.size + 2 * WIDTH - 1) // WIDTH * WIDTH
    size = 0
    wrong = undecided = zeros(table, 0)
    for i in range(0, parent.size, WIDTH):
        low = high = load(table, sources[0] + i)
        for j in range(1, d):
            value = load(table, sources[j] + i)
            low, high = least(low, value), most(high, value)
        weight = load(table, sources[d + WEIGHT] + i)
        keep = (low < 0) & (high > 0)
        wrong += where(high <= 0, weight, 0)
        undecided += where(keep, weight, 0)
        for j in range(len(sources)):
            pack(table, frame.start + j * frame.stride + size, load(table, sources[j] + i), keep)
        size += count(keep)
    for j in range(len(sources)):
        store(table, frame.start + j * frame.stride + size, zeros(table, 0))
    frame.size, frame.weight = size, max(total(undecided), 1.0)  # The ascent divides by it.
    frame.errors = parent.errors + int(total(wrong))  # Sums of weights are exact in doubles.
    frame.idle = parent.idle + 1 if size == parent.size else 0
    stack.state[0].work += parent.size // 8 + 8


@inner
def choose_split(stack: Stack, depth: int, idle: int) -> bool:
    """Pick an edge and a point on it, and work out the values there. False if there is none."""
    frame = stack.frames[depth]
    if not (idle >= _MOST_IDLE_SPLITS and _split_on_first_row(stack, depth)):
        if not _choose_edge(stack, depth, False):
            return False
        row, together, crossing = _common_crossing(stack, depth)
        # Fewer rows do not justify a badly placed split.
        if not (together >= 4 + crossing // 4 and _split_on_row(stack, depth, row)):
            ratio = min(max(_mean_crossing(stack, depth), 1 / MOST_RATIO), MOST_RATIO)
            tolerance = _TOLERANCE_AMONG_TIES if together > 1 else _RATIO_TOLERANCE
            frame.a, frame.b = _simplest_fraction(ratio / tolerance, ratio * tolerance)
    _evaluate_split_point(stack, depth)
    return True


@inner
def _evaluate_split_point(stack: Stack, depth: int) -> None:
    """The values at the split: exact where nothing was rounded, and raised where anything was."""
    frame, table = stack.frames[depth], stack.table
    new = frame.start + len(stack.sources) * frame.stride
    sizes = zeros(table, 0)
    for i in range(0, frame.size, WIDTH):
        x = load(table, frame.start + frame.p * frame.stride + i)
        y = load(table, frame.start + frame.q * frame.stride + i)
        first, second = x * frame.a, y * frame.b
        value = first + second
        # Each term is the error of one operation. Of the last two, one is computed exactly.
        rounded = magnitude(fused(x, frame.a, 0 - first)) + magnitude(fused(y, frame.b, 0 - second))
        rounded += magnitude(value - first - second) + magnitude(value - second - first)
        size = magnitude(first) + magnitude(second)
        store(table, new + i, value + where(rounded > 0, size * 2.0**-51, 0))
        sizes += size
    frame.largest = total(sizes)


@inner
def _choose_edge(stack: Stack, depth: int, on_first_row: bool) -> bool:
    """The edge along which the crossing rows' terms in the bound change most."""
    frame, singles = stack.frames[depth], stack.singles
    d = stack.lengths.shape[1]
    best = 0.0
    for p in range(d):
        for q in range(p):
            if on_first_row and not np.float64(singles[p * WIDTH]) * singles[q * WIDTH] < 0:
                continue
            change = zeros(singles, 0)
            for i in range(0, frame.size, WIDTH):
                at = i * (d + EXTRA_VECTORS)
                x, y = load(singles, at + p * WIDTH), load(singles, at + q * WIDTH)
                t = load(singles, at + (d + MULTIPLIER) * WIDTH)
                t += load(singles, at + (d + INVERSE_NORM) * WIDTH) * _BASE_MULTIPLIER
                weight = load(singles, at + (d + WEIGHT) * WIDTH)
                change += where((x * t) * (y * t) < 0, weight * magnitude(x - y) * t, 0)
            score = (
                total(change)
                * (stack.mixes[depth, p] + _BASE_SHARE)
                * (stack.mixes[depth, q] + _BASE_SHARE)
            )
            if score > best:
                best, frame.p, frame.q = score, p, q
    stack.state[0].work += (frame.size // 32 + 1) * d // 2
    return best > 0


@inner
def _mean_crossing(stack: Stack, depth: int) -> float:
    """The mean a / b at which rows cross the chosen edge.

    A row counts by how much its value changes along the edge, and by how much the bound uses it.
    """
    frame, singles = stack.frames[depth], stack.singles
    d = stack.lengths.shape[1]
    near_p = near_q = zeros(singles, 0)
    for i in range(0, frame.size, WIDTH):
        at = i * (d + EXTRA_VECTORS)
        x, y = load(singles, at + frame.p * WIDTH), load(singles, at + frame.q * WIDTH)
        crosses = (least(x, y) < 0) & (most(x, y) > 0)
        t = load(singles, at + (d + MULTIPLIER) * WIDTH)
        inverse_norm = load(singles, at + (d + INVERSE_NORM) * WIDTH)
        use = least(t, inverse_norm * _MOST_USE) + inverse_norm * _BASE_USE
        weight = load(singles, at + (d + WEIGHT) * WIDTH)
        near_p += where(crosses, weight * (magnitude(y) * use), 0)
        near_q += where(crosses, weight * (magnitude(x) * use), 0)
    lengths = stack.lengths[depth, frame.p] / stack.lengths[depth, frame.q]
    ratio = lengths * total(near_p) / total(near_q)
    return ratio if ratio >= 0 else 1.0


@inner
def _split_on_first_row(stack: Stack, depth: int) -> bool:
    """Split exactly on the first row's hyperplane, if the numbers allow."""
    return _choose_edge(stack, depth, True) and _split_on_row(stack, depth, 0)


@inner
def _common_crossing(stack: Stack, depth: int) -> tuple[int, int, int]:
    """A row, how many cross the chosen edge at the same point as it, and how many cross it at all.

    Two rows are tried, as a sample.
    """
    frame, table = stack.frames[depth], stack.table
    at_p, at_q = frame.start + frame.p * frame.stride, frame.start + frame.q * frame.stride
    tries = best_row = most_together = crossing = 0
    for row in range(frame.size):
        x, y = table[at_p + row], table[at_q + row]
        if x * y < 0:
            together = crossing = 0
            for i in range(0, frame.size, WIDTH):
                xs, ys = load(table, at_p + i), load(table, at_q + i)
                crosses = xs * ys < 0
                crossing += count(crosses)
                together += count(crosses & (magnitude(xs * y - ys * x) <= 0))
            if together > most_together:
                best_row, most_together = row, together
            tries += 1
            if tries == 2:
                break
    return best_row, most_together, crossing


@inner
def _split_on_row(stack: Stack, depth: int, row: int) -> bool:
    """Put the split where a row crosses the edge, so that the rows tied with it vanish there."""
    frame = stack.frames[depth]
    a = abs(stack.table[frame.start + frame.q * frame.stride + row])
    b = abs(stack.table[frame.start + frame.p * frame.stride + row])
    divisor, rest = max(a, b), min(a, b)
    least_divisor = max(np.sqrt(a) * np.sqrt(b) * 2.0**-23, divisor * 2.0**-52)
    while rest >= least_divisor:  # Euclid's algorithm, which is exact on floats.
        divisor, rest = rest, divisor % rest
    if rest:  # The terms would be so large that the new values could not be exact.
        return False
    frame.a, frame.b = a / divisor, b / divisor
    return True


@inner
def _simplest_fraction(low: float, high: float) -> tuple[float, float]:
    """The fraction with the least terms in a wide interval of positive numbers."""
    a, b, last_a, last_b = 1.0, 0.0, 0.0, 1.0
    while np.ceil(low) > high:  # Both ends share one more term of their continued fractions.
        whole = np.floor(low)
        a, b, last_a, last_b = whole * a + last_a, whole * b + last_b, a, b
        low, high = 1 / (high - whole), 1 / (low - whole)
    return np.ceil(low) * a + last_a, np.ceil(low) * b + last_b

"""Lower bounds on the weight of undecided points that every centre in a box gets wrong.

Both rest on one fact. A sum of the f_i with positive multipliers is a separable quadratic,
so its least value on the box is known, and where it is positive some f_i is positive.
"""

from typing import NamedTuple

import numpy as np

from maxagree.numerics.kernels import inner
from maxagree.numerics.transcript import Transcript, write_byte, write_number

MOST_ROWS = 4096
"""With more undecided points than this, splitting is cheaper than bounding."""
PAIRED_PER_AXIS = 20
"""Pairing takes quadratic time, which pays with up to this many points for each dimension."""
_PRIMAL_DUAL_STEPS = 8
"""The dual bound gives up after this many steps, since splitting is cheap."""
_LARGEST_MULTIPLIER = 99_999
"""Multipliers are rounded to five digits, which keeps certificates short."""
_DUAL, _MATCHING, NEWLINE = b"dm\n"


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
    """A ball meets cap k if the `cap_weights[k]` of its points add up to at least `needs[k]`."""


class LocalQuadrics(NamedTuple):
    """The undecided points in the box's coordinates: f_i(s) = value + slope.s + curvature.s^2."""

    value: np.ndarray
    slope: np.ndarray
    curvature: np.ndarray
    weight: np.ndarray
    row: np.ndarray
    maximum: np.ndarray
    """No less than the greatest value of f_i on the box."""
    dual: np.ndarray
    """The dual variables, from 0 to 1."""
    multiplier: np.ndarray
    point: np.ndarray
    """The primal variable: a centre in the box."""
    total: np.ndarray
    """The slope of a sum of the f_i."""
    pairs: np.ndarray

    @classmethod
    def empty(cls, rows: int, d: int) -> "LocalQuadrics":
        u = min(rows, MOST_ROWS)
        value, maximum, dual, multiplier = np.empty((4, u))
        weight, row = np.empty((2, u), np.int64)
        curvature, point, total = np.empty((3, d))
        slope, pairs = np.empty((u, d)), np.empty((u, 3), np.int64)
        return cls(
            value, slope, curvature, weight, row, maximum, dual, multiplier, point, total, pairs
        )


@inner
def least_on_axis(slope: float, curvature: float) -> float:
    """The least of slope * s + curvature * s^2 for s in [-1, 1]."""
    s = min(abs(slope) / (2 * curvature), 1.0)
    return (curvature * s - abs(slope)) * s


@inner
def dual_closes(
    f: Quadrics, local: LocalQuadrics, u: int, gap: int, transcript: Transcript
) -> bool:
    """Whether a dual solution shows that every centre in the box loses at least `gap`.

    There are u undecided points. A wrong one has f_i / max f_i <= 1, and a right one f_i <= 0.
    So for any duals y_i in [0, 1], the weight lost is at least the sum of y_i weight_i f_i /
    max f_i. The duals come from a few primal-dual steps on that saddle function.
    """
    for j in range(len(local.point)):
        local.point[j] = 0.0
    for i in range(u):
        local.dual[i] = 0.0
    for _ in range(_PRIMAL_DUAL_STEPS):
        if _ascend(local, u) <= gap - 1:
            return False  # By weak duality, no bound exceeds the hinge loss at one centre.
        if _least_sum(local, u, 0.0) > gap - 1:
            return _confirm(f, local, u, gap, transcript)
        _descend(local, u)
    return False


@inner
def _ascend(local: LocalQuadrics, u: int) -> float:
    """Raise the duals of the points that are wrong at ``local.point``; return its hinge loss."""
    quadratic = hinge = 0.0
    for j in range(len(local.point)):
        quadratic += local.curvature[j] * local.point[j] ** 2
    for i in range(u):
        f = local.value[i] + quadratic
        for j in range(len(local.point)):
            f += local.slope[i, j] * local.point[j]
        scaled_weight = local.weight[i] / local.maximum[i]
        hinge += max(f, 0.0) * scaled_weight
        dual = local.dual[i] + 2 * f / (local.maximum[i] - local.value[i])
        local.dual[i] = min(max(dual, 0.0), 1.0)
        local.multiplier[i] = local.dual[i] * scaled_weight
    return hinge


@inner
def _descend(local: LocalQuadrics, u: int) -> None:
    """Take a projected gradient step on the last sum, with a step size for each axis."""
    mass = 0.0
    for i in range(u):
        mass += local.multiplier[i]
    for j in range(len(local.point)):
        spread = 1e-300
        for i in range(u):
            spread += local.multiplier[i] * abs(local.slope[i, j])
        curve = 2 * mass * local.curvature[j]
        moved = local.point[j] - (local.total[j] + curve * local.point[j]) / (spread + curve)
        local.point[j] = min(max(moved, -1.0), 1.0)


@inner
def _least_sum(local: LocalQuadrics, u: int, guard: float) -> float:
    """The least value on the box of the sum of multiplier_i (f_i - guard)."""
    for j in range(len(local.total)):
        local.total[j] = 0.0
    least = mass = 0.0
    for i in range(u):
        if local.multiplier[i] > 0:
            mass += local.multiplier[i]
            least += local.multiplier[i] * (local.value[i] - guard)
            for j in range(len(local.total)):
                local.total[j] += local.multiplier[i] * local.slope[i, j]
    for j in range(len(local.total) if mass > 0 else 0):
        least += least_on_axis(local.total[j], mass * local.curvature[j])
    return least


@inner
def _confirm(f: Quadrics, local: LocalQuadrics, u: int, gap: int, transcript: Transcript) -> bool:
    """Round the multipliers down to integers, and allow for every rounding error in the sum."""
    largest = 0.0
    for i in range(u):
        largest = max(largest, local.multiplier[i])
    scale = _LARGEST_MULTIPLIER / largest
    for i in range(u):
        local.multiplier[i] = np.floor(local.multiplier[i] * scale)
    if not _least_sum(local, u, f.guard * (1 + u / 64)) > (gap - 1) * scale * (1 + 1e-12):
        return False
    write_byte(transcript, _DUAL)
    for i in range(u):
        if local.multiplier[i] > 0:
            write_number(transcript, f.first_row[local.row[i]])
            write_number(transcript, int(local.multiplier[i]))
    write_byte(transcript, NEWLINE)
    return True


@inner
def pairs_close(
    f: Quadrics, local: LocalQuadrics, u: int, gap: int, transcript: Transcript
) -> bool:
    """Whether pairs that exclude each other in the box lose at least `gap` between them.

    This is a greedy weighted matching. Without it, two balls that nearly touch would force all
    the boxes between them to be split until they are thinner than the space between the balls.
    """
    matched = lost = 0
    for i in range(u):
        for k in range(i):
            amount = min(local.weight[i], local.weight[k])
            if amount and _exclusive(f, local, i, k):
                local.weight[i] -= amount  # One of the two runs out, so there are under u pairs.
                local.weight[k] -= amount
                local.pairs[matched, 0] = f.first_row[local.row[i]]
                local.pairs[matched, 1] = f.first_row[local.row[k]]
                local.pairs[matched, 2] = amount
                matched, lost = matched + 1, lost + amount
    if lost < gap:
        return False
    write_byte(transcript, _MATCHING)
    for pair in range(matched):
        for column in range(3):
            write_number(transcript, local.pairs[pair, column])
    write_byte(transcript, NEWLINE)
    return True


@inner
def _exclusive(f: Quadrics, local: LocalQuadrics, i: int, k: int) -> bool:
    least = local.value[i] + local.value[k]
    for j in range(len(local.curvature)):
        if least < -2 * f.guard:
            return False
        least += least_on_axis(local.slope[i, j] + local.slope[k, j], 2 * local.curvature[j])
    if least > 2 * f.guard:
        return True
    # Floats cannot decide this, because the balls may touch exactly.
    if len(f.lattice) == 0:
        return len(f.far_pairs) > 0 and f.far_pairs[local.row[i], local.row[k]]
    distance = 0
    for j in range(len(local.curvature)):
        distance += (f.lattice[local.row[i], j] - f.lattice[local.row[k], j]) ** 2
    return distance >= f.conflict_distance

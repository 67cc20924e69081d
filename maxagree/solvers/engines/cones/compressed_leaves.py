"""A leaf of a certificate in two numbers for each generator, however many rows it has.

Multipliers take a number for each row, and would be nearly all of a certificate. But given a dual
variable m_j > 0 for each generator, a row has one best multiplier: with u_j its losses
``-s_j v_ij`` over the largest of their magnitudes, it is the t >= 0 that maximises

    sum_j m_j min(1, t u_j) - t^2 / 2.

The checker works that out, so a leaf need only state the lengths and the m_j. The weighted sum
of these maxima is convex in m, and its gradient is the vector of the bound's sums F_j. So Newton's
method finds an m at which every F_j is high enough. If it fails, the multipliers are written.

The checker starts from exact values and this module from rounded ones. The best t is continuous in
the values, so a small allowance covers the difference. Nothing here can make a false proof pass.
"""

from __future__ import annotations

import math

import numpy as np

from maxagree.numerics.kernels import inner
from maxagree.numerics.simd import (
    WIDTH,
    count,
    least,
    load,
    magnitude,
    most,
    single,
    store,
    total,
    where,
    zeros,
)
from maxagree.solvers.engines.cones.caps import cancel_pairs, weigh_rows
from maxagree.solvers.engines.cones.stack import EXTRA_VECTORS, WEIGHT, Stack

# `Stack.newton` has these five numbers for each generator, followed by the Hessian.
LENGTH_CODE, DUAL, _SUM, _STEP, _REACH, _HESSIAN = range(6)

# Most leaves need about six iterations, and few of those that need more than this ever succeed.
_ITERATIONS = 20
# Each step aims this many average rows above the goal, so that rounding the m_j does no harm.
_AIM = 0.22
# A step solves its linear system, within bounds, by these sweeps of the Gauss-Seidel method.
_SWEEPS = 6
# Few rows add to the Hessian, so it is damped, and an m_j falls or grows by a bounded part.
_DAMPING, _MOST_FALL, _MOST_GROWTH = 0.02, 0.9, 0.3
# A step is partly taken back if the slope along it has turned, to this part of its first size.
_OVERSHOOT = 0.5
# Lengths further apart than this, in half octaves, are left to the unlimited multipliers.
_MOST_LENGTH_CODE = 400

# The checker ignores a row whose losses are all below 2^-28 of their reach, which is the size that
# they would have without cancellation. The search's errors are below 2^-42 of the reach. So if no
# m_j is below this part of their sum, a row that the search took for right gets t = 0.
_LEAST_DUAL = 2.0**-12
# The rows that the search does count must stay clear of being ignored.
_MOST_CANCELLATION = 2.0**27


@inner
def dual_bits(size: int) -> int:
    """The binary places of the m_j. A unit of the last moves F_j in proportion to the rows."""
    return max(math.frexp(float(size))[1] - 1, 6)


@inner
def find_duals(stack: Stack, depth: int) -> bool:
    """Whether `Stack.newton` now has m_j that prove the bound of the frame just closed."""
    frame, newton, d = stack.frames[depth], stack.newton, stack.lengths.shape[1]
    # On so few rows the multipliers are as short.
    if frame.size <= 2 * d or not _round_lengths(stack, depth):
        return False
    goal, capped = frame.lower_bound - frame.errors - 1.0, False
    for g in range(stack.caps.shape[1]):
        capped |= stack.caps[depth, g].can_bind
    if capped:
        goal += weigh_rows(stack, depth, 0.0)
        goal -= cancel_pairs(stack, depth)
    cancellation = _normalise(stack, depth)
    if not cancellation < _MOST_CANCELLATION:
        return False
    # This bounds the error of a normalised loss. A term moves by at most 4 (1 + sum m) times that.
    error = (3 * depth + 2 * d + 8) * 2.0**-52 * cancellation + (d + 4) * 2.0**-24
    rounding = (frame.size // WIDTH + 17) * 2.0**-22  # Of the sums, as in `dual_bound`.
    steps = float(1 << dual_bits(frame.size))
    for j in range(d):
        newton[DUAL, j], newton[_STEP, j] = 1 + d * stack.mixes[depth, j], 0
    first_slope = 0.0
    for _ in range(_ITERATIONS):
        mass = 0.0
        for j in range(d):
            mass += newton[DUAL, j]
        for j in range(d):
            newton[DUAL, j] = np.ceil(max(newton[DUAL, j], 2 * _LEAST_DUAL * mass) * steps)
            newton[DUAL, j] /= steps
        needed = goal + frame.weight * (rounding + 4 * (2 + mass) * error)
        if _respond(stack, frame.size) > needed:
            return True
        aim = needed + _AIM * frame.weight / frame.size
        slope = _slope(stack, aim)
        if first_slope > 0 and slope < -_OVERSHOOT * first_slope:
            kept = first_slope / (first_slope - slope)  # A linear slope would vanish here.
            for j in range(d):
                newton[DUAL, j] -= (1 - kept) * newton[_STEP, j]
                newton[_STEP, j] *= kept
            first_slope *= kept
        else:
            _newton_step(stack, aim, frame.weight, mass)
            first_slope = _slope(stack, aim)
    return False


@inner
def _slope(stack: Stack, aim: float) -> float:
    """How fast the last step leads towards the aim, by the latest F_j."""
    slope = 0.0
    for j in range(stack.lengths.shape[1]):
        slope += (aim - stack.newton[_SUM, j]) * stack.newton[_STEP, j]
    return slope


@inner
def _round_lengths(stack: Stack, depth: int) -> bool:
    """Round the lengths to 2, 3, 4, 6, 8, ... times a common factor. False if one is left out.

    The best multipliers make up for so coarse a rounding, and most codes then have one digit.
    """
    d, codes = stack.lengths.shape[1], stack.newton[LENGTH_CODE]
    lowest, highest = np.inf, -np.inf
    for j in range(d):
        if not 0 < stack.lengths[depth, j] < np.inf:
            return False
        fraction, exponent = math.frexp(stack.lengths[depth, j])
        codes[j] = 2 * exponent + (fraction > 0.61) + (fraction > 0.87)
        lowest, highest = min(lowest, codes[j]), max(highest, codes[j])
    for j in range(d):
        codes[j] -= 2 * (lowest // 2)
    return highest - lowest < _MOST_LENGTH_CODE


@inner
def _length(stack: Stack, j: int) -> float:
    code = int(stack.newton[LENGTH_CODE, j])
    return math.ldexp(2.0 + code % 2, code // 2)


@inner
def _normalise(stack: Stack, depth: int) -> float:
    """Scale each row's losses to at most 1, and return the greatest ratio of reach to loss."""
    frame, singles, d = stack.frames[depth], stack.singles, stack.lengths.shape[1]
    reach = _reach(stack, depth)
    if reach == np.inf:
        return reach
    for j in range(d):
        stack.newton[_SUM, j] = -_length(stack, j) / reach  # The sums have not begun yet.
    ratio = zeros(singles, 0)
    for i in range(0, frame.size, WIDTH):
        at = i * (d + EXTRA_VECTORS)
        size = zeros(singles, 0) + 2.0**-60
        for j in range(d):
            value = load(stack.table, frame.start + j * frame.stride + i)
            loss = single(value * stack.newton[_SUM, j])
            store(singles, at + j * WIDTH, loss)
            size = most(magnitude(loss), size)
        inverse = 1 / size
        for j in range(d):
            store(singles, at + j * WIDTH, load(singles, at + j * WIDTH) * inverse)
        ratio = most(where(load(singles, at + (d + WEIGHT) * WIDTH) > 0, inverse, 0), ratio)
    store(stack.sums, 0, ratio)
    greatest = 1.0
    for lane in range(WIDTH):
        greatest = max(greatest, stack.sums[lane])
    return greatest


@inner
def _reach(stack: Stack, depth: int) -> float:
    """A bound on any loss if nothing cancelled."""
    d, newton = stack.lengths.shape[1], stack.newton
    for j in range(d):
        newton[_REACH, j] = stack.reach[j]
    for above in range(1, depth):
        frame = stack.frames[above]
        if not frame.free:
            at_split = frame.a * newton[_REACH, frame.p] + frame.b * newton[_REACH, frame.q]
            newton[_REACH, frame.p if frame.visits == 1 else frame.q] = at_split
    reach = 0.0
    for j in range(d):
        reach = max(reach, _length(stack, j) * newton[_REACH, j])
    return reach


@inner
def _respond(stack: Stack, size: int) -> float:
    """Give each row its best multiplier, sum the F_j and the Hessian, and return the least F_j."""
    d, singles, sums, newton = stack.lengths.shape[1], stack.singles, stack.sums, stack.newton
    # `sums` holds a vector of each m_j, of each loss that is not clipped, and of each sum.
    unclipped, terms, products = d * WIDTH, 2 * d * WIDTH, 3 * d * WIDTH
    for j in range(d):
        store(sums, j * WIDTH, zeros(sums, 0) + newton[DUAL, j])
    for j in range(d * (d + 3) // 2):
        store(sums, terms + j * WIDTH, zeros(sums, 0))
    for i in range(0, size, WIDTH):
        at = i * (d + EXTRA_VECTORS)
        # The objective has a kink at each t = 1 / u_k. Just before it, the slope is `slope - t`.
        t = inside = zeros(singles, 0)
        for k in range(d):
            clipped, slope = load(singles, at + k * WIDTH), zeros(singles, 0)
            for j in range(d):
                loss = load(singles, at + j * WIDTH)
                slope += where(loss <= clipped, loss * load(sums, j * WIDTH), 0)
            best = least(slope, 1 / most(clipped, 2.0**-60))
            inside = where(best > t, where(slope <= best, best, 0), inside)
            t = most(best, t)
        weight, place = load(singles, at + (d + WEIGHT) * WIDTH), products
        for j in range(d):
            loss = load(singles, at + j * WIDTH)
            store(
                sums, terms + j * WIDTH, load(sums, terms + j * WIDTH) + weight * least(1, t * loss)
            )
            store(sums, unclipped + j * WIDTH, where(t * loss < 1, loss, 0))
        if count(inside > 0):  # A multiplier that is 0 or at a kink does not move with the m_j.
            for j in range(d):
                weighted = where(inside > 0, weight * load(sums, unclipped + j * WIDTH), 0)
                for k in range(j + 1):
                    product = weighted * load(sums, unclipped + k * WIDTH)
                    store(sums, place, load(sums, place) + product)
                    place += WIDTH
    lowest, place = np.inf, products
    for j in range(d):
        newton[_SUM, j] = total(load(sums, terms + j * WIDTH))
        lowest = min(lowest, newton[_SUM, j]) if newton[_SUM, j] > -np.inf else -np.inf
        for k in range(j + 1):
            newton[_HESSIAN + j, k] = newton[_HESSIAN + k, j] = total(load(sums, place))
            place += WIDTH
    return lowest


@inner
def _newton_step(stack: Stack, aim: float, weight: float, mass: float) -> None:
    """Move the m_j to where every F_j would equal the aim, if it were linear in them."""
    d, newton = stack.lengths.shape[1], stack.newton
    for j in range(d):
        newton[_HESSIAN + j, j] += _DAMPING * weight / mass
        newton[_STEP, j] = 0
    for _ in range(_SWEEPS):
        for j in range(d):
            shortfall = aim - newton[_SUM, j]
            for k in range(d):
                shortfall -= newton[_HESSIAN + j, k] * newton[_STEP, k]
            step = newton[_STEP, j] + shortfall / newton[_HESSIAN + j, j]
            newton[_STEP, j] = min(max(step, -_MOST_FALL * newton[DUAL, j]), _MOST_GROWTH * mass)
    for j in range(d):
        newton[DUAL, j] += newton[_STEP, j]

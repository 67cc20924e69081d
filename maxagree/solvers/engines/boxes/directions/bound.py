"""The lower bound on the errors among a box's undecided rows, and the choice of a split.

A row with the value z at the centre and the spread W has the loss ``-(z + a.x) / D`` at the offset
x from the centre, where ``D = max(W - z, (W + z) / 4, 1)``. The loss is at most 1 in the box, and
negative where the row is right. So any sum of losses, each times the row's weight and a multiplier
from 0 to 1, is at most the errors. It is linear, so its least value in the box is at a corner.

The best multipliers are the dual solution for the hinge loss. A few primal-dual steps, from the
parent's point and multipliers, come near enough. Caps enter as Lagrange multipliers, their prices.
"""

import numpy as np

from maxagree.numerics.kernels import inner
from maxagree.numerics.simd import (
    WIDTH,
    fused,
    keep_loops_rolled,
    least,
    load,
    magnitude,
    most,
    single,
    store,
    total,
    zeros,
)
from maxagree.solvers.engines.boxes.directions.stack import (
    FIRST_WEIGHT,
    FULL_MULTIPLIER,
    MULTIPLIER,
    PRICE_STEPS,
    SPREAD,
    VALUE,
    Stack,
)

MOST_WEIGHT = 2
"""A row that alone would break a limit counts as at most this many times the errors that do."""

_MOST_ROUNDS = 6
# Longer steps make the multipliers oscillate, which spoils the choice of a split.
_DUAL_STEP, _PRIMAL_STEP, _EXTRAPOLATION = 4.5 * FULL_MULTIPLIER, 1.5, 0.5
# A row without a multiplier counts this much in the choice of a split.
_BASE_MULTIPLIER = 0.12 * FULL_MULTIPLIER
# A price plus the offset changes by at most this share in one box, so that it can leave 0.
_PRICE_STEP, _PRICE_OFFSET, _MOST_PRICE = 0.7, 0.1, 4000.0
ROUNDER = 2.0**23
"""Adding this and taking it off again rounds a single to a whole number."""

# The scratch begins with two numbers for each axis. Then come these vectors for every WIDTH rows:
# 1 / D, the priced weight over D for a unit of multiplier, that times the multiplier, and -loss.
_AHEAD, _SUMS, _ROWS = 0, WIDTH, 2 * WIDTH
_INVERSE, _UNIT, _FACTOR, _LOSS = (_ROWS + k * WIDTH for k in range(4))
_PER_ROW = 4


def new_scratch(rows: int) -> np.ndarray:
    return np.zeros(_ROWS + _PER_ROW * (rows + WIDTH), np.float32)


@inner
def is_closed(stack: Stack, depth: int) -> bool:
    """Whether the multipliers that are left in the table show that the box breaks a limit."""
    keep_loops_rolled()  # type: ignore[call-arg]
    node, table, floats, scratch = stack.nodes[depth], stack.table, stack.floats, stack.scratch
    start, stride, size, lines = node.start, node.stride, node.size, len(stack.limits)
    values, multipliers = start + VALUE * stride, start + MULTIPLIER * stride
    coefficients, axes = start + (FIRST_WEIGHT + lines) * stride, stack.dimension - 1
    zero = zeros(floats, 0)

    allowed, weight = 0.0, zero
    for line in range(lines):
        slack, price = stack.limits[line] - stack.errors[depth, line], stack.prices[depth, line]
        allowed += price * slack
        heaviest, column = MOST_WEIGHT * (slack + 1.0), start + (FIRST_WEIGHT + line) * stride
        for i in range(0, size, WIDTH):
            at = _PER_ROW * i
            priced = least(load(floats, column + i), heaviest) * price
            weight += priced
            if line:
                inverse, unit = load(scratch, at + _INVERSE), load(scratch, at + _UNIT)
            else:
                value = single(load(table, values + i))
                spread = single(load(table, start + SPREAD * stride + i))
                inverse, unit = 1 / most(most(spread - value, (spread + value) * 0.25), 1), zero
                store(scratch, at + _INVERSE, inverse)
            store(scratch, at + _UNIT, fused(priced * (1 / FULL_MULTIPLIER), inverse, unit))
    # The terms of a loss have magnitudes that sum to at most 4. Each is rounded fewer than
    # `roundings` times on its way into the bound, by 2^-24 at most. This allows for twice that.
    roundings = size // WIDTH + lines + 32
    allowed += total(weight) * roundings * 2.0**-21

    half, point = load(node.half_widths, 0), load(node.point, 0)
    steps = load(node.step_sizes, 0) * half
    store(scratch, _AHEAD, point)
    for round in range(_MOST_ROUNDS):
        stack.state[0].work += (size // WIDTH + 2) * (2 * axes + 4)
        at_centre, hinge = zero, zero
        for i in range(0, size, WIDTH):
            at = _PER_ROW * i
            value = there = single(load(table, values + i))
            for j in range(axes):
                coefficient = single(load(table, coefficients + j * stride + i))
                there = fused(coefficient, scratch[_AHEAD + j], there)
            gain, unit = there * load(scratch, at + _INVERSE), load(scratch, at + _UNIT)
            multiplier = fused(gain, -_DUAL_STEP, load(floats, multipliers + i))
            multiplier = least(most(multiplier, 0), FULL_MULTIPLIER)
            factor = (multiplier + ROUNDER - ROUNDER) * unit
            store(floats, multipliers + i, multiplier)
            store(scratch, at + _FACTOR, factor)
            store(scratch, at + _LOSS, gain)
            at_centre, hinge = fused(factor, value, at_centre), fused(least(there, 0), unit, hinge)
        if round and -FULL_MULTIPLIER * total(hinge) < allowed:
            break  # The loss at this point is so low that no multipliers can close the box.
        for j in range(axes):
            slope, column = zero, coefficients + j * stride
            for i in range(0, size, WIDTH):
                coefficient = single(load(table, column + i))
                slope = fused(coefficient, load(scratch, _PER_ROW * i + _FACTOR), slope)
            scratch[_SUMS + j] = total(slope)
        slopes = load(scratch, _SUMS)
        if -total(fused(magnitude(slopes), half, at_centre)) > allowed:
            return True
        moved = least(most(fused(slopes, steps, point), 0 - half), half)
        ahead = fused(moved - point, _EXTRAPOLATION, moved)
        store(scratch, _AHEAD, least(most(ahead, 0 - half), half))
        point = moved
    store(node.point, 0, point)
    return False


@inner
def prepare_split(stack: Stack, depth: int) -> int:
    """The axis along which the bound's terms change most. Also sets the children's step sizes."""
    keep_loops_rolled()  # type: ignore[call-arg]
    node, table, floats, scratch = stack.nodes[depth], stack.table, stack.floats, stack.scratch
    start, stride, size, lines = node.start, node.stride, node.size, len(stack.limits)
    zero = zeros(floats, 0)
    for line in range(1, lines):  # A price rises if the point's loss exceeds the cap's slack.
        slack, gain = stack.limits[line] - stack.errors[depth, line], zero
        for i in range(0, size, WIDTH):
            weights = load(floats, start + (FIRST_WEIGHT + line) * stride + i)
            gain = fused(least(load(scratch, _PER_ROW * i + _LOSS), 0), weights, gain)
        loss = -total(gain)
        change = 1 + _PRICE_STEP * (loss - slack) / (loss + slack + 0.01)
        price = (stack.prices[depth, line] + _PRICE_OFFSET) * change - _PRICE_OFFSET
        stack.prices[depth, line] = (
            int(min(max(price, 0.0), _MOST_PRICE) * PRICE_STEPS) / PRICE_STEPS
        )

    factors = zero
    for i in range(0, size, WIDTH):
        multiplier = load(floats, start + MULTIPLIER * stride + i) + _BASE_MULTIPLIER
        factor = multiplier * load(scratch, _PER_ROW * i + _UNIT)
        store(scratch, _PER_ROW * i + _FACTOR, factor)
        factors += factor
    axis, greatest = 0, 0.0
    for j in range(stack.dimension - 1):
        changes, column = zero, start + (FIRST_WEIGHT + lines + j) * stride
        for i in range(0, size, WIDTH):
            coefficient = magnitude(single(load(table, column + i)))
            changes = fused(coefficient, load(scratch, _PER_ROW * i + _FACTOR), changes)
        if len(stack.metric):  # The tangent's error is a change too, even if no row sees the axis.
            length = stack.metric[j + (j >= stack.nodes[1].entered_by // 2), -1]
            changes = fused(factors, node.curvature * length, changes)
        change = total(changes)
        scratch[_SUMS + j] = change
        if change * node.half_widths[j] > greatest:
            axis, greatest = j, change * node.half_widths[j]
    store(node.step_sizes, 0, _PRIMAL_STEP / (load(scratch, _SUMS) + 1e-9))
    return axis

"""A lower bound on the weight of the undecided rows that are wrong, anywhere in a cone.

Give generator j any length s_j > 0 and row i any multiplier t_i >= 0. With v_ij the row's value
at the generator, ``min(1, -t_i s_j v_ij)`` is at most 1, is at most 0 where the row is right, and
is concave. So the errors at any point of the cone are at least the least of

    F_j = sum_i weight_i min(1, -t_i s_j v_ij).

Finding the best t and s is a max-min problem, which is solved as a zero-sum game. The opponent
plays a mixed strategy, the "mix": convex weights on the generators. The multipliers and the lengths
follow the gradient of the mixed F_j upwards, and the mix moves towards the lowest F_j. A child
starts where its parent stopped, so a few rounds suffice. The step sizes were tuned by counting
cones; they affect the strength of the bound, never its truth.

Under constraints the weights also hold the caps' dual variables, as `caps` explains.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from maxagree.numerics.kernels import inner
from maxagree.numerics.simd import (
    WIDTH,
    count,
    double,
    fused,
    least,
    load,
    most,
    single,
    store,
    total,
    where,
    zeros,
)
from maxagree.solvers.engines.cones.caps import cancel_pairs, move_duals, weigh_rows
from maxagree.solvers.engines.cones.stack import (
    EXTRA_VECTORS,
    INVERSE_NORM,
    MULTIPLIER,
    WEIGHT,
    Stack,
)

# More rounds close more cones, but past this number a split is the cheaper way to a better bound.
_ROUNDS = 20
# The step of the multipliers starts long, to leave the parent's values, and shrinks in each round.
_STEP, _STEP_DECAY = 1.5, 0.87
# That step is in proportion to the multiplier, plus this much relative to the row, so that 0 moves.
_BASE_MULTIPLIER = 3.0
_MIX_STEP = 3.75
_LENGTH_STEP, _MOST_LENGTH_CHANGE = 1.3, 0.3
# A child's mix is partly uniform, so that a generator that the parent ignored can come back.
_UNIFORM_SHARE = 0.25
# No generator's share of the mix falls much below this, for the same reason.
_LEAST_SHARE = 1e-3
# A row whose relative value at the mix is below this may be zero there, so it counts as wrong.
_CLEARLY_RIGHT = 1e-4

# `Stack.ascent` has five numbers for each generator: the factor by which its length should change,
# its inverse, the factor once the new length is rounded, that times the mix, and F_j.
_FACTOR, _INVERSE_FACTOR, _ROUNDED_FACTOR, _MIXED_FACTOR, _SUM = range(5)

SIGNIFICANT_BITS = 7
"""Multipliers and lengths have only these, so that a certificate can write them briefly."""


@inner
def dual_bound(stack: Stack, depth: int, need: int, capped: bool) -> int:
    """A weight of undecided rows that is surely wrong. It tries to reach `need`, and no more.

    `capped` says whether any cap can bind. The bound then holds for the feasible directions.
    """
    frame = stack.frames[depth]
    vectors = (frame.size + WIDTH - 1) // WIDTH
    # A term is rounded at most six times, and a sum once for each vector and four times more.
    # In a positive bound the terms' magnitudes add up to less than twice the weight, which is
    # taken before opposite rows are cancelled.
    rounding = (vectors + 16) * 2.0**-22
    _prepare(stack, depth)
    step, best = _STEP, 0.0
    for round in range(_ROUNDS):
        stack.state[0].work += vectors + 2
        constant = 0.0
        if capped:
            constant -= weigh_rows(stack, depth, 0.0)
            constant += cancel_pairs(stack, depth)
        _round_lengths(stack, depth)
        _update_multipliers(stack, vectors, step)
        lowest, mixed = _least_and_mixed(stack, depth, vectors)
        proved = lowest - rounding * frame.weight + constant
        if proved > best:
            best = proved
        # The mixed F_j is above the least, and after the first rounds it seldom rises much.
        hopeless = round > 1 and mixed + constant < need - 1
        if best > need - 1 or hopeless or round == _ROUNDS - 1:
            break
        if capped:
            _mix_terms(stack, depth)
            move_duals(stack, depth, need)
        _update_mix_and_lengths(stack, depth, lowest)
        step *= _STEP_DECAY
    _finish(stack, depth, vectors)
    return int(np.ceil(min(best, need)))


@inner
def errors_at_mix(stack: Stack, depth: int, column: int) -> float:
    """The undecided rows that are not clearly right at the mix, by the weights in this column."""
    frame, d, singles = stack.frames[depth], stack.lengths.shape[1], stack.singles
    weights = frame.start + (d + column) * frame.stride
    wrong = zeros(stack.table, 0)
    for i in range(0, frame.size, WIDTH):
        at = i * (d + EXTRA_VECTORS)
        value = zeros(singles, 0)
        for j in range(d):
            value += load(singles, at + j * WIDTH) * stack.mixes[depth, j]
        unclear = value * load(singles, at + (d + INVERSE_NORM) * WIDTH) > -_CLEARLY_RIGHT
        wrong += where(unclear, load(stack.table, weights + i), 0)
    return total(wrong)


@inner
def _prepare(stack: Stack, depth: int) -> None:
    """Copy the rows to single precision, and set aside the generators that help no row."""
    frame, table, singles = stack.frames[depth], stack.table, stack.singles
    d = stack.lengths.shape[1]
    for j in range(d):
        # A length of 0 leaves a generator out of the bound, so it must never come by underflow.
        if not 2.0**-900 < stack.lengths[depth, j] < 2.0**900:
            stack.lengths[depth, j] = 2.0**-900
        column, helped = frame.start + j * frame.stride, 0
        for i in range(0, frame.size, WIDTH):
            value = load(table, column + i)
            helped += count(value > 0)
            # Lowering a loss keeps the bound true, and it prevents an overflow to infinity.
            loss = least(value * -stack.lengths[depth, j], 2.0**60)
            store(singles, i * (d + EXTRA_VECTORS) + j * WIDTH, single(loss))
        if not helped:
            # No row is positive here, so the best directions lie next to the opposite face.
            stack.lengths[depth, j] = 0
            for i in range(0, frame.size, WIDTH):
                store(table, column + i, zeros(table, 0))
                store(singles, i * (d + EXTRA_VECTORS) + j * WIDTH, zeros(singles, 0))
        share = (1 - _UNIFORM_SHARE) * stack.mixes[depth, j] + _UNIFORM_SHARE / d
        stack.mixes[depth, j] = share if helped else 0
        stack.ascent[_FACTOR, j] = 1
    for i in range(0, frame.size, WIDTH):
        at = i * (d + EXTRA_VECTORS)
        size = zeros(singles, 0) + 2.0**-80
        for j in range(d):
            loss = load(singles, at + j * WIDTH)
            size = most(most(loss, 0 - loss), size)
        for k in (WEIGHT, MULTIPLIER):
            column = frame.start + (d + k) * frame.stride
            store(singles, at + (d + k) * WIDTH, single(load(table, column + i)))
        store(singles, at + (d + INVERSE_NORM) * WIDTH, 1 / size)


@inner
def _rounded_length(length: float) -> float:
    """Round a double to SIGNIFICANT_BITS, by Veltkamp's splitting."""
    wide = length * (2.0 ** (53 - SIGNIFICANT_BITS) + 1)
    return wide - (wide - length)


@inner
def _round_lengths(stack: Stack, depth: int) -> None:
    """Round each generator's new length, so that the bound uses what a certificate can say."""
    for j in range(stack.lengths.shape[1]):
        length = stack.lengths[depth, j]
        factor = _rounded_length(length * stack.ascent[_FACTOR, j]) / length if length else 0.0
        stack.ascent[_ROUNDED_FACTOR, j] = factor
        stack.ascent[_INVERSE_FACTOR, j] = np.float32(1) / stack.ascent[_FACTOR, j]
        stack.ascent[_MIXED_FACTOR, j] = factor * stack.mixes[depth, j]


@inner
def _update_multipliers(stack: Stack, vectors: int, step: float) -> None:
    """Move each multiplier up the slope of its row's mixed terms."""
    d, singles = stack.lengths.shape[1], stack.singles
    for vector in range(vectors):
        at = vector * (d + EXTRA_VECTORS) * WIDTH
        t = load(singles, at + (d + MULTIPLIER) * WIDTH)
        inverse_norm = load(singles, at + (d + INVERSE_NORM) * WIDTH)
        slope = zeros(singles, 0)
        for j in range(d):
            loss = load(singles, at + j * WIDTH)
            below_one = t * loss < stack.ascent[_INVERSE_FACTOR, j]
            slope = where(below_one, fused(loss, stack.ascent[_MIXED_FACTOR, j], slope), slope)
        length = inverse_norm * (inverse_norm * _BASE_MULTIPLIER + t) * step
        t = least(most(fused(slope, length, t), 0), 2.0**100)
        wide = t * (2.0 ** (24 - SIGNIFICANT_BITS) + 1)
        store(singles, at + (d + MULTIPLIER) * WIDTH, wide - (wide - t))


@inner
def _least_and_mixed(stack: Stack, depth: int, vectors: int) -> tuple[Any, Any]:
    """The least F_j, and the mix of them. For each j, the terms below 1 are also summed apart."""
    d, singles = stack.lengths.shape[1], stack.singles
    lowest, mixed = np.float32(stack.frames[depth].weight), np.float32(0)
    for j in range(d):
        if stack.lengths[depth, j]:
            terms = below_one = zeros(singles, 0)
            factor = stack.ascent[_ROUNDED_FACTOR, j]
            for vector in range(vectors):
                at = vector * (d + EXTRA_VECTORS) * WIDTH
                weight = load(singles, at + (d + WEIGHT) * WIDTH)
                t = load(singles, at + (d + MULTIPLIER) * WIDTH)
                term = t * load(singles, at + j * WIDTH) * factor
                terms = fused(weight, least(1, term), terms)  # In this order, a NaN is kept.
                below_one = where(term < 1, fused(weight, term, below_one), below_one)
            store(stack.sums, j * WIDTH, below_one)
            value = total(terms)
            value = value if value > -1e30 else np.float32(-1e30)  # This also replaces a NaN.
            stack.ascent[_SUM, j] = value
            lowest = min(lowest, value)
            mixed += stack.mixes[depth, j] * value
    return lowest, mixed


@inner
def _update_mix_and_lengths(stack: Stack, depth: int, lowest: float) -> None:
    """Move the mix towards the lowest F_j, and each length up the slope of its own F_j."""
    d, one = stack.lengths.shape[1], np.float32(1)
    per_weight = np.float32(1 / stack.frames[depth].weight)
    mass = np.float32(0)
    for j in range(d):
        if stack.lengths[depth, j]:
            excess = (stack.ascent[_SUM, j] - lowest) * per_weight
            # This is a multiplicative weights update. A fourth power stands in for the exponential.
            root = one + np.float32(_MIX_STEP) * excess
            share = stack.mixes[depth, j] / (root * root * root * root) + np.float32(_LEAST_SHARE)
            stack.mixes[depth, j] = share
            mass += share
            slope = total(load(stack.sums, j * WIDTH)) * per_weight * _LENGTH_STEP
            stack.ascent[_FACTOR, j] *= 1 + (
                min(slope, _MOST_LENGTH_CHANGE)
                if slope > -_MOST_LENGTH_CHANGE
                else -_MOST_LENGTH_CHANGE
            )
    for j in range(d):
        stack.mixes[depth, j] /= mass


@inner
def _mix_terms(stack: Stack, depth: int) -> None:
    """Average each row's terms over the generators, by the mix."""
    frame, d, singles = stack.frames[depth], stack.lengths.shape[1], stack.singles
    for i in range(0, frame.size, WIDTH):
        at = i * (d + EXTRA_VECTORS)
        t = load(singles, at + (d + MULTIPLIER) * WIDTH)
        mixed = zeros(singles, 0)
        for j in range(d):
            term = t * load(singles, at + j * WIDTH) * stack.ascent[_ROUNDED_FACTOR, j]
            mixed += least(1, term) * stack.mixes[depth, j]
        store(stack.mixed_terms, i, mixed)
    stack.state[0].work += frame.size // WIDTH + 1


@inner
def _finish(stack: Stack, depth: int, vectors: int) -> None:
    """Keep the lengths and multipliers of the last round, for the children or the certificate."""
    frame, singles = stack.frames[depth], stack.singles
    d = stack.lengths.shape[1]
    for j in range(d):
        stack.lengths[depth, j] = _rounded_length(
            stack.lengths[depth, j] * stack.ascent[_FACTOR, j]
        )
    for vector in range(vectors):
        at = vector * (d + EXTRA_VECTORS) * WIDTH
        t = double(load(singles, at + (d + MULTIPLIER) * WIDTH))
        store(stack.table, frame.start + (d + MULTIPLIER) * frame.stride + vector * WIDTH, t)
        for j in range(d):
            loss = load(singles, at + j * WIDTH)
            store(singles, at + j * WIDTH, loss * stack.ascent[_ROUNDED_FACTOR, j])

"""Caps on errors in the compiled search: their slack in a cone, and their dual variables.

A cap has weights u_i of its own on the rows, and a limit on the errors in those weights. Its slack
is the limit minus the rows that are wrong throughout the cone. At a feasible direction the
undecided rows have at most the slack as errors in u. So for any dual variable p >= 0,

    errors in c  >=  errors in (c + p u)  -  p * slack,

and `dual_bound` bounds the first term on the right. Required rows form a cap with the limit 0.

Presolve cannot cancel two opposite rows if one is the heavier in c and the other in u. For a given
p it is known which is the heavier, so they are cancelled here.
"""

from __future__ import annotations

import numpy as np

from maxagree.numerics.kernels import inner
from maxagree.numerics.simd import WIDTH, load, most, single, store, total, where, zeros
from maxagree.solvers.engines.cones.stack import EXTRA_VECTORS, FIRST_CAP, PLACE, WEIGHT, Stack

DUAL_STEPS = 2**12
"""A dual variable is a whole number divided by this, so that a certificate can state it exactly."""

# It changes by at most this share of itself in one round, which was tuned by counting cones.
_DUAL_STEP = 0.5
# This share of its usual value is added for that purpose, so that it can rise from 0.
_REVIVAL = 0.25
# At this many times the errors that are needed, it already drowns the objective. A higher one
# would only add to the rounding error. The second limit keeps its numerator within 53 bits.
_MOST_DUAL_PER_ERROR, _MOST_DUAL = 4.0, 2.0**40

BROKEN, SLACK, BINDING = range(3)
"""In a cone, some cap is broken everywhere; or none can be broken; or neither is known."""


@inner
def charge_caps(stack: Stack, depth: int) -> int:
    """Take the rows that a cone has just made wrong off each cap's slack."""
    parent, frame = stack.frames[depth - 1], stack.frames[depth]
    d, table, sources = stack.lengths.shape[1], stack.table, stack.sources
    state = SLACK
    for g in range(stack.caps.shape[1]):
        cap = stack.caps[depth, g]
        wrong = undecided = zeros(table, 0)
        for i in range(0, parent.size, WIDTH):
            high = load(table, sources[0] + i)
            for j in range(1, d):
                high = most(high, load(table, sources[j] + i))
            wrong += where(high <= 0, load(table, sources[d + FIRST_CAP + g] + i), 0)
        cap.slack = stack.caps[depth - 1, g].slack - total(wrong)
        if cap.slack < 0:
            return BROKEN
        for i in range(0, frame.size, WIDTH):
            undecided += load(table, frame.start + (d + FIRST_CAP + g) * frame.stride + i)
        cap.can_bind = total(undecided) > cap.slack
        cap.dual = _stated(stack.caps[depth - 1, g].dual) if cap.can_bind else 0.0
        state = BINDING if cap.can_bind else state
    if state == BINDING:
        _list_pairs(stack, depth)
    return state


@inner
def _list_pairs(stack: Stack, depth: int) -> None:
    frame, table = stack.frames[depth], stack.table
    places = frame.start + (stack.lengths.shape[1] + PLACE) * frame.stride
    frame.pairs = 0
    for i in range(frame.size - 1):
        place = table[places + i]
        if stack.precedes_opposite[int(place)] and table[places + i + 1] == place + 1:
            stack.pairs[frame.pairs] = i
            frame.pairs += 1


@inner
def weigh_rows(stack: Stack, depth: int, markup: float) -> float:
    """Put c + p u in the single-precision weights, and return p times the slack, over all caps.

    Each p is raised by `markup` times its usual value. These sums are made in double precision,
    so their rounding is far within what the bound allows for its own.
    """
    frame, d, table = stack.frames[depth], stack.lengths.shape[1], stack.table
    everything = zeros(table, 0)
    for i in range(0, frame.size, WIDTH):
        weight = load(table, frame.start + (d + WEIGHT) * frame.stride + i)
        for g in range(stack.caps.shape[1]):
            cap = stack.caps[depth, g]
            if cap.can_bind:
                own = load(table, frame.start + (d + FIRST_CAP + g) * frame.stride + i)
                weight += own * (cap.dual + markup * cap.usual_dual)
        store(stack.singles, i * (d + EXTRA_VECTORS) + (d + WEIGHT) * WIDTH, single(weight))
        everything += weight
    frame.weight = max(total(everything), 1.0)  # The ascent divides by it.
    constant = 0.0
    for g in range(stack.caps.shape[1]):
        constant += stack.caps[depth, g].dual * stack.caps[depth, g].slack
    return constant


@inner
def cancel_pairs(stack: Stack, depth: int) -> float:
    """Take the lighter weight off both rows of each opposite pair, and return the sum of those."""
    cancelled = 0.0
    for k in range(stack.frames[depth].pairs):
        i = stack.pairs[k]
        first, second = _combined_weight(stack, depth, i), _combined_weight(stack, depth, i + 1)
        lighter = min(first, second)
        stack.singles[_weight_place(stack, i)] = first - lighter
        stack.singles[_weight_place(stack, i + 1)] = second - lighter
        cancelled += lighter
    return cancelled


@inner
def _combined_weight(stack: Stack, depth: int, i: int) -> float:
    frame, d = stack.frames[depth], stack.lengths.shape[1]
    weight = stack.table[frame.start + (d + WEIGHT) * frame.stride + i]
    for g in range(stack.caps.shape[1]):
        own = stack.table[frame.start + (d + FIRST_CAP + g) * frame.stride + i]
        weight += own * stack.caps[depth, g].dual
    return weight


@inner
def _weight_place(stack: Stack, i: int) -> int:
    d = stack.lengths.shape[1]
    return (i // WIDTH * (d + EXTRA_VECTORS) + d + WEIGHT) * WIDTH + i % WIDTH


@inner
def move_duals(stack: Stack, depth: int, need: int) -> None:
    """A subgradient step, in which `Stack.mixed_terms` stand for the rows' chances to be wrong."""
    frame, terms = stack.frames[depth], stack.mixed_terms
    for k in range(frame.pairs):  # The lighter row of a pair is wrong when the other is right.
        i = stack.pairs[k]
        if stack.singles[_weight_place(stack, i)] > 0:
            terms[i + 1] = 1 - terms[i]
        else:
            terms[i] = 1 - terms[i + 1]
    for g in range(stack.caps.shape[1]):
        if stack.caps[depth, g].can_bind:
            weights = frame.start + (stack.lengths.shape[1] + FIRST_CAP + g) * frame.stride
            errors = zeros(terms, 0)
            for i in range(0, frame.size, WIDTH):
                errors += single(load(stack.table, weights + i)) * load(terms, i)
            _move_dual(stack, depth, g, total(errors), need)


@inner
def _move_dual(stack: Stack, depth: int, g: int, errors: float, need: int) -> None:
    """The dual variable rises if the cap's errors seem to exceed its slack."""
    cap = stack.caps[depth, g]
    excess = (errors - cap.slack) / (abs(errors) + cap.slack + 1)
    dual = cap.dual + _DUAL_STEP * (cap.dual + _REVIVAL * cap.usual_dual) * excess
    cap.dual = _stated(min(dual, _MOST_DUAL_PER_ERROR * need)) if dual > 0 else 0.0


@inner
def _stated(dual: float) -> float:
    return np.floor(min(dual, _MOST_DUAL) * DUAL_STEPS) / DUAL_STEPS

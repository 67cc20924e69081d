"""The compiled depth-first search, and the certificate lines that it writes."""

from __future__ import annotations

import math

from maxagree.numerics.kernels import inner, kernel
from maxagree.numerics.simd import WIDTH
from maxagree.numerics.transcript import has_room, write_byte, write_number
from maxagree.solvers.engines.cones.branching import choose_split, filter_rows
from maxagree.solvers.engines.cones.caps import (
    BINDING,
    BROKEN,
    PRICE_STEPS,
    charge_caps,
    weigh_rows,
)
from maxagree.solvers.engines.cones.compressed_leaves import (
    LENGTH_CODE,
    SHARE,
    find_shares,
    share_bits,
)
from maxagree.solvers.engines.cones.dual_bound import SIGNIFICANT_BITS, dual_bound, errors_at_mix
from maxagree.solvers.engines.cones.stack import (
    FIRST_CAP,
    MULTIPLIER,
    PLACE,
    UNSEEN,
    WEIGHT,
    Stack,
)

# These are the reasons for which the search returns. Unless it has finished, the top frame is
# UNSEEN, and has no certificate line yet.
FINISHED, PAUSED, PROMISING, STALLED, NEEDS_ONE_CONFLICT = range(5)
_CLOSED, _INFEASIBLE, _BRANCHED = 5, 6, 7

_CONES_PER_EXACT_STEP = 400
"""An exact step costs about as much as this many cones, so it is not asked for any sooner."""

FEW_ROWS = 200
"""An exact feasibility test on more rows than this costs more than further splitting."""

_SPLIT_MARKUP = 0.25
"""A split is chosen at higher prices, so that it also decides the rows of a cap priced at 0."""

_NEW_LENGTH = 1.3
"""A new generator starts this much longer than would put it on the old edge. The rows' values
partly cancel there, so the ascent would lengthen it anyway."""

_HALF = 2 ** (SIGNIFICANT_BITS - 1)
NEWLINE = 10


@kernel(_nrt=False)
def search_depth_first(stack: Stack, target: int, budget: int) -> int:
    """Go on proving that every feasible direction has `target` errors or more, within `budget`.

    PROMISING: the top frame's mix seems to have fewer. STALLED: splitting gets nowhere with it.
    NEEDS_ONE_CONFLICT: many cones have been spent on an ancestor that one conflict would close.
    """
    state = stack.state[0]
    while state.depth:
        frame = stack.frames[state.depth]
        if frame.visits == 2:
            state.depth -= 1
        elif frame.visits != UNSEEN:
            _enter_half(stack, state.depth)
            state.depth += 1
        elif state.work >= budget or not _has_space(stack, state.depth):
            return PAUSED
        else:
            state.nodes += 1
            frame.number, frame.proof_start = state.nodes, stack.transcript.used[0]
            outcome = _examine(stack, state.depth, target)
            if outcome < _CLOSED:
                return outcome
            frame.visits = 0 if outcome == _BRANCHED else 2
            if len(stack.transcript.text):
                _write_line(stack, state.depth, outcome)
    return FINISHED


@inner
def _has_space(stack: Stack, depth: int) -> bool:
    """Whether one more frame fits. Kernels do not check the bounds of arrays."""
    size, columns = stack.frames[depth - 1].size, len(stack.sources) + 1
    end = stack.frames[depth].start + columns * (size + 2 * WIDTH)
    return (
        depth + 1 < len(stack.frames)
        and stack.frames[depth - 1].largest < 2.0**800  # No value may overflow.
        and end <= len(stack.table)
        and has_room(stack.transcript, 2 * size + 2 * columns + 4)
    )


@inner
def _examine(stack: Stack, depth: int, target: int) -> int:
    """Bound the top frame's cone, and choose its split if the bound does not close it."""
    parent, frame = stack.frames[depth - 1], stack.frames[depth]
    d = stack.lengths.shape[1]
    if frame.free:
        # No row is decided while a generator can take either sign, so the parent's rows serve.
        frame.size, frame.errors, frame.lower_bound = parent.size, parent.errors, parent.lower_bound
        frame.stride, frame.idle = 0, 0
        for g in range(stack.caps.shape[1]):
            stack.caps[depth, g].slack = stack.caps[depth - 1, g].slack
            stack.caps[depth, g].price = stack.caps[depth - 1, g].price
        return _BRANCHED
    filter_rows(stack, depth)
    caps = charge_caps(stack, depth)
    if caps == BROKEN:
        return _INFEASIBLE
    frame.lower_bound = frame.errors
    if frame.size and frame.errors < target:
        frame.lower_bound += dual_bound(stack, depth, target - frame.errors, caps == BINDING)
    if frame.lower_bound >= target:
        return _CLOSED
    frame.lower_bound = max(frame.lower_bound, parent.lower_bound)
    if _is_promising(stack, depth, target):
        return PROMISING
    same = depth > 1 and not parent.free and parent.errors == frame.errors
    frame.same_errors_from = parent.same_errors_from if same else depth
    spent = stack.state[0].nodes - stack.frames[frame.same_errors_from].number
    if (
        frame.idle
        and spent > _CONES_PER_EXACT_STEP
        and _needs_one_conflict(stack, frame.same_errors_from, target)
    ):
        return NEEDS_ONE_CONFLICT
    if caps == BINDING:
        weigh_rows(stack, depth, _SPLIT_MARKUP)
    # Two idle splits for each generator have shrunk every edge, so more would not help.
    return _BRANCHED if frame.idle <= 2 * d + 2 and choose_split(stack, depth) else STALLED


@inner
def _is_promising(stack: Stack, depth: int, target: int) -> bool:
    """Whether the frame's mix seems to be feasible, and to have fewer errors than the target."""
    for g in range(stack.caps.shape[1]):
        cap = stack.caps[depth, g]
        if cap.can_bind and errors_at_mix(stack, depth, FIRST_CAP + g) > cap.slack:
            return False
    return stack.frames[depth].errors + errors_at_mix(stack, depth, WEIGHT) < target


@inner
def _needs_one_conflict(stack: Stack, depth: int, target: int) -> bool:
    """Whether any one of the frame's undecided rows would reach the target or break a cap."""
    frame, d = stack.frames[depth], stack.lengths.shape[1]
    for i in range(frame.size):
        closes = frame.errors + stack.table[frame.start + (d + WEIGHT) * frame.stride + i] >= target
        for g in range(stack.caps.shape[1]):
            weight = stack.table[frame.start + (d + FIRST_CAP + g) * frame.stride + i]
            closes |= weight > stack.caps[depth, g].slack
        if not closes:
            return False
    return frame.size <= FEW_ROWS


@inner
def _enter_half(stack: Stack, depth: int) -> None:
    """Set up the next half of a frame: first the one that replaces p, then q; first +, then -."""
    frame, half = stack.frames[depth], stack.frames[depth + 1]
    d, inherited = stack.lengths.shape[1], len(stack.sources)
    frame.visits += 1
    half.start = frame.start + (inherited + 1) * frame.stride
    half.free, half.visits = max(frame.free - 1, 0), UNSEEN
    for j in range(d):
        stack.lengths[depth + 1, j] = stack.lengths[depth, j]
        stack.mixes[depth + 1, j] = stack.mixes[depth, j]
    if frame.free:
        stride = stack.frames[0].stride
        for j in range(inherited):
            stack.sources[j] = j * stride
        for above in range(1, depth + 1):
            if stack.frames[above].visits == 2:
                stack.sources[stack.frames[above].free - 1] += (inherited + 1) * stride
    else:
        for j in range(inherited):
            stack.sources[j] = frame.start + j * frame.stride
        j = frame.p if frame.visits == 1 else frame.q
        stack.sources[j] = frame.start + inherited * frame.stride
        lengths = stack.lengths[depth]
        on_the_edge = 1 / (frame.a / lengths[frame.p] + frame.b / lengths[frame.q])
        stack.lengths[depth + 1, j] = _NEW_LENGTH * on_the_edge


@inner
def _write_line(stack: Stack, depth: int, outcome: int) -> None:
    frame, transcript = stack.frames[depth], stack.transcript
    if frame.free:
        write_byte(transcript, ord("f"))
    elif outcome == _BRANCHED:
        write_byte(transcript, ord("s"))
        for number in (frame.p, int(frame.a), frame.q, int(frame.b)):
            write_number(transcript, number)
    elif outcome == _INFEASIBLE:
        write_byte(transcript, ord("x"))
    else:
        has_multipliers = frame.lower_bound > frame.errors
        is_compressed = has_multipliers and find_shares(stack, depth)
        write_byte(transcript, ord("m") if is_compressed else ord("b"))
        write_number(transcript, frame.lower_bound)
        if has_multipliers:
            for g in range(stack.caps.shape[1]):
                write_number(transcript, int(stack.caps[depth, g].price * PRICE_STEPS))
            if is_compressed:
                _write_shares(stack, depth)
            else:
                _write_multipliers(stack, depth)
    write_byte(transcript, NEWLINE)


@inner
def _code(number: float) -> int:
    """The c, of any sign, with ``number = (64 + c % 64) * 2**(c // 64)``."""
    fraction, exponent = math.frexp(number)
    return (exponent - SIGNIFICANT_BITS) * _HALF + int(fraction * 2 * _HALF) - _HALF


@inner
def _write_shares(stack: Stack, depth: int) -> None:
    """Write the shares' binary places, the lengths' codes, and the shares."""
    d, bits = stack.lengths.shape[1], share_bits(stack.frames[depth].size)
    write_number(stack.transcript, bits)
    for j in range(d):
        write_number(stack.transcript, int(stack.newton[LENGTH_CODE, j]))
    for j in range(d):
        write_number(stack.transcript, int(stack.newton[SHARE, j] * (1 << bits)))


@inner
def _write_multipliers(stack: Stack, depth: int) -> None:
    """Write a shift, the lengths, and the rows' multipliers, as codes from 1 up."""
    frame, table, transcript = stack.frames[depth], stack.table, stack.transcript
    d = stack.lengths.shape[1]
    multipliers = frame.start + (d + MULTIPLIER) * frame.stride
    places = frame.start + (d + PLACE) * frame.stride
    least_length = least_multiplier = 2**40
    for j in range(d):
        if stack.lengths[depth, j]:
            least_length = min(least_length, (_code(stack.lengths[depth, j]) - 1) // _HALF)
    for i in range(frame.size):
        if table[multipliers + i]:
            exponent = (_code(table[multipliers + i]) - 1) // _HALF
            least_multiplier = min(
                least_multiplier, exponent - stack.shifts[int(table[places + i])]
            )
    least_multiplier = min(least_multiplier, -least_length)
    write_number(transcript, -least_length - least_multiplier)
    for j in range(d):
        length = stack.lengths[depth, j]
        write_number(transcript, _code(length) - least_length * _HALF if length else 0)
    last = -1
    for i in range(frame.size):
        if table[multipliers + i]:
            place = int(table[places + i])
            exponent = least_multiplier + stack.shifts[place]
            write_number(transcript, stack.rows[place] - last)
            write_number(transcript, _code(table[multipliers + i]) - exponent * _HALF)
            last = stack.rows[place]

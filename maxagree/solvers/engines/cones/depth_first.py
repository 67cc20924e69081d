"""The compiled depth-first search."""

from __future__ import annotations

from maxagree.numerics.kernels import inner, kernel
from maxagree.numerics.simd import WIDTH
from maxagree.numerics.transcript import has_room
from maxagree.solvers.engines.cones.branching import (
    choose_split,
    enter_child,
    filter_rows,
    length_on_edge,
)
from maxagree.solvers.engines.cones.caps import BINDING, BROKEN, charge_caps, weigh_rows
from maxagree.solvers.engines.cones.dual_bound import dual_bound, errors_at_mix
from maxagree.solvers.engines.cones.encoding import write_branching, write_leaf
from maxagree.solvers.engines.cones.stack import (
    BRANCHED,
    CLOSED,
    FINISHED,
    FIRST_CAP,
    INFEASIBLE,
    NEEDS_ONE_CONFLICT,
    PAUSED,
    PROMISING,
    STALLED,
    UNSEEN,
    WEIGHT,
    Stack,
)

_CONES_PER_EXACT_STEP = 400
"""An exact step costs about as much as this many cones, so it is not asked for any sooner."""

FEW_ROWS = 200
"""An exact feasibility test on more rows than this costs more than further splitting."""

_SPLIT_MARKUP = 0.25
"""A split is chosen at higher dual variables, so that it also decides the rows of a cap at 0."""

_NEW_LENGTH = 1.3
"""A new generator starts this much longer than would put it on the old edge. The rows' values
partly cancel there, so the ascent would lengthen it anyway."""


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
            if outcome < CLOSED:
                return outcome
            frame.visits = 0 if outcome == BRANCHED else 2
            if outcome == BRANCHED:
                write_branching(stack, state.depth)
            elif len(stack.transcript.text):
                write_leaf(stack, state.depth, outcome == INFEASIBLE)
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
            stack.caps[depth, g].dual = stack.caps[depth - 1, g].dual
        return BRANCHED
    filter_rows(stack, depth)
    caps = charge_caps(stack, depth)
    if caps == BROKEN:
        return INFEASIBLE
    frame.lower_bound = frame.errors
    if frame.size and frame.errors < target:
        frame.lower_bound += dual_bound(stack, depth, target - frame.errors, caps == BINDING)
    if frame.lower_bound >= target:
        return CLOSED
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
    can_split = frame.idle <= 2 * d + 2 and choose_split(stack, depth, frame.idle)
    return BRANCHED if can_split else STALLED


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
    frame, inherited = stack.frames[depth], len(stack.sources)
    enter_child(stack, depth)
    stack.frames[depth + 1].start = frame.start + (inherited + 1) * frame.stride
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
        stack.lengths[depth + 1, j] = _NEW_LENGTH * length_on_edge(stack, depth)

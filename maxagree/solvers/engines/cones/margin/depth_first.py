"""The compiled depth-first search with a margin, and the certificate lines that it writes."""

from __future__ import annotations

import numpy as np

from maxagree.numerics.kernels import inner, kernel
from maxagree.numerics.simd import WIDTH
from maxagree.numerics.transcript import has_room, write_byte, write_number
from maxagree.solvers.engines.cones.branching import choose_split, enter_child, length_on_edge
from maxagree.solvers.engines.cones.dual_bound import dual_bound
from maxagree.solvers.engines.cones.encoding import (
    NEWLINE,
    TAG_B,
    TAG_C,
    number_code,
    write_branching,
)
from maxagree.solvers.engines.cones.margin.filtering import (
    cancel_opposites,
    filter_rows,
    follows_opposite,
    row_at,
)
from maxagree.solvers.engines.cones.margin.fitting import (
    CONFLICTS,
    FITS,
    TIED,
    fit_rows_not_wrong,
    improve_at_mix,
    mix_is_promising,
)
from maxagree.solvers.engines.cones.margin.staircase import step_above
from maxagree.solvers.engines.cones.margin.tree import (
    CONFLICT,
    EDGE,
    GUARD,
    MARGINS,
    NORMS,
    SIGN,
    Tree,
)
from maxagree.solvers.engines.cones.stack import (
    AGAIN,
    BRANCHED,
    CLOSED,
    FINISHED,
    FULL,
    MOST_RATIO,
    MULTIPLIER,
    PAUSED,
    STALLED,
    UNSEEN,
)

# These ratios to the spread of the rows' values were tuned by counting cones. Past the first, the
# cone's width weakens the bound more than the rows do, so its longest edge is split. Past the
# second, the range of margins is split instead of the cone.
_WIDE_CONE, _WIDE_RANGE = 0.3, 0.3

_FEW_ROWS_PER_DIMENSION = 3
"""With so few undecided rows, branching on conflicts makes a small tree whatever they weigh."""

# Splitting ends when values vary by little more than their rounding, or generators grow too long.
_LEAST_SPREAD, _LONGEST_GENERATOR = 32 * GUARD, 2.0**200

_CODE_BIAS = 1100
"""This is added to the exponents in a certificate, so that none is negative."""


@kernel(_nrt=False)
def search_depth_first(tree: Tree, budget: int) -> int:
    """Go on proving that no direction beats `tree.known`, which gains those that do.

    PAUSED: the budget is spent. FULL: an array is. STALLED: floats cannot tell whether the rows
    that are not wrong in the top frame can all be right.
    """
    state = tree.stack.state[0]
    while state.depth:
        frame = tree.stack.frames[state.depth]
        if frame.visits == frame.children:
            state.depth -= 1
        elif frame.visits != UNSEEN:
            _enter_child(tree, state.depth)
            state.depth += 1
        elif state.work >= budget:
            return PAUSED
        elif not _has_space(tree, state.depth):
            return FULL
        else:
            state.nodes += 1
            outcome = _examine(tree, state.depth)
            if outcome != CLOSED and not frame.free:
                _restore_lengths(tree, state.depth)
            if outcome == STALLED:
                return STALLED
            if outcome != AGAIN:
                frame.visits = 0
                frame.children *= outcome == BRANCHED
                if outcome == BRANCHED and frame.branching != CONFLICT:
                    write_branching(tree.stack, state.depth)
                elif len(tree.stack.transcript.text):
                    _write_line(tree, state.depth, outcome)
    return FINISHED


@inner
def _has_space(tree: Tree, depth: int) -> bool:
    """Whether one more frame fits. Kernels do not check the bounds of arrays."""
    stack, d = tree.stack, tree.units.shape[1]
    size, columns = stack.frames[depth - 1].size, len(stack.sources) + 2 + d
    return (
        depth + 1 < len(stack.frames)
        and stack.frames[depth - 1].end + columns * (size + 2 * WIDTH) <= len(stack.table)
        and tree.known.size[0] + 3 <= len(tree.known.reach)
        and has_room(stack.transcript, 2 * size + 2 * d + 8)
    )


@inner
def _examine(tree: Tree, depth: int) -> int:
    """Bound the top frame, and choose how it branches if the bound does not close it."""
    stack, known, d = tree.stack, tree.known, tree.units.shape[1]
    parent, frame = stack.frames[depth - 1], stack.frames[depth]
    frame.branching, frame.children = SIGN, 2
    if frame.free:
        # No row is decided while a generator can take either sign, so the parent's block serves.
        frame.start, frame.stride, frame.size = parent.start, parent.stride, parent.size
        frame.end, frame.wrong, frame.idle = parent.end, parent.wrong, 0
        frame.errors, frame.lower_bound = parent.errors, parent.lower_bound
        return BRANCHED
    filter_rows(tree, depth)
    first = step_above(known, frame.low)
    last = step_above(known, frame.high)
    while last > first and known.reach[last - 1] >= frame.high:
        last -= 1
    frame.lower_bound = frame.errors + cancel_opposites(tree, depth)
    frame.has_multipliers = frame.size > 0 and frame.lower_bound < known.errors[last]
    if frame.has_multipliers:
        need = known.errors[last] - frame.lower_bound
        frame.lower_bound += dual_bound(stack, depth, need, False)
    if frame.lower_bound >= known.errors[last]:
        return CLOSED
    while frame.lower_bound >= known.errors[first]:  # The frame is closed for these margins.
        frame.low, first = known.reach[first], first + 1
    target = known.errors[first]
    if mix_is_promising(tree, depth, target) and improve_at_mix(tree, depth):
        return AGAIN
    frame.lower_bound = max(frame.lower_bound, parent.lower_bound)

    longest = 0.0
    for j in range(d):
        longest = max(longest, tree.scratch[NORMS, j])
    can_split = (
        d > 1
        and parent.branching != CONFLICT
        and max(frame.spread, frame.gap) > _LEAST_SPREAD
        and frame.size > 0
        and longest < _LONGEST_GENERATOR
    )
    is_wide = frame.high - frame.low > _WIDE_RANGE * frame.spread
    if last > first and (is_wide or frame.idle > 2 * d or not can_split):
        middle = step_above(known, (frame.low + frame.high) / 2)
        frame.branching, frame.middle = MARGINS, known.reach[min(max(middle - 1, first), last - 1)]
        return BRANCHED
    # Once splits decide no row, a conflict is tried if its branches will soon close. Otherwise
    # it is tried only once, to find a solution that lies in too small a set for the mix to hit.
    is_small = frame.size <= _FEW_ROWS_PER_DIMENSION * d
    is_due = frame.idle > 0 and frame.errors + frame.lightest >= target
    is_due |= frame.idle > d and is_small
    if not can_split or (last == first and (is_due or frame.idle == 2 * d)):
        verdict = fit_rows_not_wrong(tree, depth)
        if verdict == FITS or (verdict == CONFLICTS and (is_due or not can_split)):
            frame.branching = CONFLICT
            return AGAIN if verdict == FITS else BRANCHED
        if verdict == TIED or not can_split:
            return STALLED
    frame.branching, frame.children = EDGE, 2
    if frame.gap > _WIDE_CONE * frame.spread or not choose_split(stack, depth, 0):
        _halve_longest_edge(tree, depth)
    return BRANCHED


@inner
def _restore_lengths(tree: Tree, depth: int) -> None:
    """Give a length to each generator that the bound left out, since a child may need it."""
    lengths, norms, shortest = tree.stack.lengths[depth], tree.scratch[NORMS], np.inf
    for j in range(len(norms)):
        if lengths[j]:
            shortest = min(shortest, lengths[j] * norms[j])
    for j in range(len(norms)):
        if not lengths[j]:
            lengths[j] = (shortest if shortest < np.inf else 1.0) / norms[j]


@inner
def _halve_longest_edge(tree: Tree, depth: int) -> None:
    frame, units, norms = tree.stack.frames[depth], tree.unit_generators, tree.scratch[NORMS]
    longest = -1.0
    for p in range(len(norms)):
        for q in range(p):
            squared = 0.0
            for c in range(len(norms)):
                squared += (units[p, c] - units[q, c]) ** 2
            if squared > longest:
                longest, frame.p, frame.q = squared, p, q
    ratio = norms[frame.q] / norms[frame.p]
    frame.a = np.rint(min(max(ratio, 1.0), MOST_RATIO))
    frame.b = np.rint(min(max(1 / ratio, 1.0), MOST_RATIO))


@inner
def _enter_child(tree: Tree, depth: int) -> None:
    """Set up a frame's next child. `Subproblem.child` does the same in integers."""
    stack, given, generators = tree.stack, tree.generators[depth], tree.generators[depth + 1]
    frame, child = stack.frames[depth], stack.frames[depth + 1]
    d, is_first = len(given), frame.visits == 0
    enter_child(stack, depth)
    child.low, child.high, child.children = frame.low, frame.high, 0
    for j in range(d):
        for c in range(d):
            generators[j, c] = given[j, c]
    if frame.branching == SIGN and not is_first:
        for c in range(d):
            generators[child.free, c] = -given[child.free, c]
    elif frame.branching == EDGE:
        j = frame.p if is_first else frame.q
        for c in range(d):
            generators[j, c] = frame.a * given[frame.p, c] + frame.b * given[frame.q, c]
        stack.lengths[depth + 1, j] = length_on_edge(stack, depth)
    elif frame.branching == MARGINS and is_first:
        child.low = frame.middle
    elif frame.branching == MARGINS:
        child.high = frame.middle


@inner
def _write_line(tree: Tree, depth: int, outcome: int) -> None:
    """The line of a leaf, or of a branching on a conflict."""
    stack, corral = tree.stack, tree.corral
    frame, transcript, d = stack.frames[depth], stack.transcript, tree.units.shape[1]
    if outcome == CLOSED:
        write_byte(transcript, TAG_B)
        write_number(transcript, frame.lower_bound)
        if frame.lower_bound > frame.errors:
            for j in range(d):
                write_number(transcript, _code(stack.lengths[depth, j]))
            multipliers = frame.start + (d + MULTIPLIER) * frame.stride
            for i in range(frame.size):
                t = stack.table[multipliers + i] if frame.has_multipliers else 0.0
                is_paired = i + 1 < frame.size and follows_opposite(tree, depth, i + 1)
                if t or is_paired or follows_opposite(tree, depth, i):
                    write_number(transcript, stack.rows[row_at(tree, depth, i)])
                    write_number(transcript, _code(t))
    else:
        write_byte(transcript, TAG_C)
        write_number(transcript, frame.children)
        for n in range(frame.children):
            write_number(transcript, stack.rows[tree.conflicts[depth, n]])
        for k in range(corral.size[0]):
            write_number(transcript, stack.rows[corral.support[k]])
            write_number(transcript, int(corral.weights[k]))
    write_byte(transcript, NEWLINE)


@inner
def _code(number: float) -> int:
    """0 for 0, and otherwise the c with ``number = (64 + c % 64) * 2**(c // 64 - _CODE_BIAS)``."""
    return number_code(number) + 64 * _CODE_BIAS if number else 0

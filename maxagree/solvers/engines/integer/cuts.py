"""Branch and cut on conflicts, for few errors or many features.

A node is a box of weights in which some rows are required and some are given up. Its bound is the
covering bound of the conflicts that hold in the box. The search branches on a row while the
covering solution is fractional, and on a weight when the rows that it keeps can be satisfied, but
not yet by integers.
"""

from __future__ import annotations

import math

import numpy as np

from maxagree.numerics.kernels import inner, kernel
from maxagree.numerics.transcript import Transcript, has_room, write_byte, write_number
from maxagree.solvers.engines.integer import boxes, branching, covering, separation, simplex
from maxagree.solvers.engines.integer.boxes import (
    CANDIDATE,
    FINISHED,
    LOW,
    NEWLINE,
    NODES,
    PAUSED,
    WAITING,
    WORK,
)
from maxagree.solvers.engines.integer.covering import DUAL_BITS
from maxagree.solvers.engines.integer.cut_stack import CLOCK, CONFLICTS, TIED_SLOT, TIES, CutStack
from maxagree.solvers.engines.integer.grid import Grid
from maxagree.solvers.engines.integer.pool import holds, stalest, write_conflict
from maxagree.solvers.engines.integer.rows import FREE, RIGHT, WRONG, LabelledRows

TIE = CANDIDATE + 1
"""The kernel returns this when it has rows that seem to conflict, but only by a tie."""

WORK_PER_MILLISECOND = 4_000_000

_CLOSED = 2.0  # Any bound of 1 or more closes a node.
_UNSURE = -math.inf  # No bound yet, as a tie must be settled first.
_NO_FREE_ROW, _TIED = -1, -2
_CLOSING, _FIXING = ord("p"), ord("f")

# These were tuned by counting work on real tables. Halving or doubling one changes little.
_ROUNDS, _PASSES, _CONFLICTS_PER_ROUND = 8, 10, 10
_PATIENCE = 10  # Rounds go on while this many more like the last would close the node.
_MOST_MISSES = 2  # Conflicts that are covered already, after which a round ends.
_NEARLY_COVERED = 0.95
_LEAST_PENALTY = 0.02  # Every free row has some penalty, so that small conflicts are preferred.


@kernel
def most_numbers(conflicts: int, weights: int, sums: int) -> int:
    """The most that one node adds to a certificate."""
    return conflicts * (2 * weights + 9) + sums + 16


@kernel(_nrt=False)
def descend(
    grid: Grid,
    rows: LabelledRows,
    stack: CutStack,
    limits: np.ndarray,
    aim: np.ndarray,
    work: int,
    transcript: Transcript,
) -> int:
    """Search depth first until the work counter reaches `work`."""
    counters, d = stack.counters, stack.boxes.shape[2]
    longest = most_numbers(len(stack.pool.slots), d, len(limits))
    while counters[WAITING]:
        top = counters[WAITING] - 1
        box = stack.boxes[top]
        out_of_work = counters[WORK] >= work and not counters[TIES]
        if out_of_work or top + 1 == len(stack.boxes) or not has_room(transcript, longest):
            return PAUSED
        counters[NODES] += 1
        counters[CLOCK] += 1
        counters[WORK] += 20 * stack.states.shape[1] + 1000
        feasible = boxes.propagate(grid, box)
        if not feasible or boxes.widest(grid, box) < 0:
            boxes.write_leaf(transcript)
            counters[WAITING] -= 1
            if not feasible:
                continue
            for j in range(d):
                stack.candidate[j] = box[LOW, j]
            return CANDIDATE
        separation.set_region(grid, rows, box, stack.region)
        if branching.split_from_origin(grid, stack, top, aim, transcript):
            continue
        bound = _bound(rows, stack, top, limits)
        if bound == _UNSURE:
            return TIE
        counters[TIES] = 0
        if _conclude(rows, stack, top, limits, bound, transcript):
            counters[WAITING] -= 1
        elif branching.branch(grid, rows, stack, top, aim, transcript):
            return CANDIDATE
    return FINISHED


@inner
def _bound(rows: LabelledRows, stack: CutStack, top: int, limits: np.ndarray) -> float:
    """The covering bound, where 1 is the weight that closes the node; or `_UNSURE`."""
    states, cover, pool, room = stack.states[top], stack.cover, stack.pool, stack.room
    counters = stack.counters
    counters[CONFLICTS] = 0
    for k in range(len(room)):
        room[k] = limits[k] - rows.lost[k]
        for r in range(rows.strict):
            room[k] -= rows.costs[k, r] * (states[r] == WRONG)
    for k in range(len(room)):
        if room[k] < 0:
            return _CLOSED
        for r in range(rows.strict):
            if states[r] == FREE and rows.costs[k, r] > room[k]:
                states[r] = RIGHT
    covering.begin(cover, rows, states, room)
    for c in range(len(pool.slots)):
        covered = pool.slots[c].size == 0
        for at in range(pool.slots[c].size):
            covered |= states[pool.members[c, at]] == WRONG
        dual = pool.slots[c].dual / (room[0] + 1.0)
        if not covered and holds(pool, c, stack.region) and not _use(stack, states, c, dual):
            return _CLOSED
    counters[WORK] += 20 * len(pool.slots) * len(stack.point)

    n, bound = -1, 0.0
    for round in range(_ROUNDS + 1):
        before, count = bound, counters[CONFLICTS]
        covering.ascend(cover, count, _PASSES)
        counters[WORK] += _PASSES * (6 * cover.starts[count] + 4 * len(states))
        bound = covering.make_feasible(cover, count)
        for c in range(count):
            slot = pool.slots[cover.slots[c]]
            slot.dual = cover.duals[c] * (room[0] + 1.0)
            if slot.dual:
                slot.used = counters[CLOCK]
        closing = room[0] / (room[0] + 1.0)
        if _closes(bound, room[0]) or round == _ROUNDS:
            break
        if round and (bound - before) * _PATIENCE < closing - bound:
            break
        if n < 0:
            n = separation.load(stack.lp, rows, stack.region, stack.scaling)
        added = _separate(rows, stack, states, n)
        if added < 0:
            return _CLOSED if added == _NO_FREE_ROW else _UNSURE
        if added == 0 and round:
            break
    return bound


@inner
def _closes(bound: float, room: int) -> bool:
    """Whether bound times (room + 1) exceeds the room, with the rounding to spare."""
    return bound * (room + 1.0) * (1 - 2.0**-48) > room


@kernel(_nrt=False)
def _use(stack: CutStack, states: np.ndarray, slot: int, dual: float) -> bool:
    """Add a conflict to the covering problem. If it has no free row, it alone closes the node."""
    cover, count = stack.cover, stack.counters[CONFLICTS]
    if covering.add(cover, count, stack.pool, slot, states, dual):
        stack.counters[CONFLICTS] += 1
        return True
    stack.pool.slots[slot].used = stack.counters[CLOCK]
    cover.slots[0], cover.feasible_duals[0], stack.counters[CONFLICTS] = slot, _CLOSED, 1
    for k in range(len(cover.cap_duals)):
        cover.cap_duals[k] = 0
    return False


@inner
def _separate(rows: LabelledRows, stack: CutStack, states: np.ndarray, n: int) -> int:
    """Add conflicts that are not yet covered. Returns their number, or why it broke off."""
    lp, cover, pool, counters = stack.lp, stack.cover, stack.pool, stack.counters
    simplex.restart(lp, n)
    added, misses = 0, 0
    for attempt in range(_CONFLICTS_PER_ROUND):
        for r in range(len(states)):
            # A pseudo-random fraction varies the penalties, so each attempt finds another conflict.
            noise = ((r * 0.618 + attempt * 0.37 + counters[CLOCK] * 0.13) * (r + 1)) % 1
            if states[r] == WRONG:
                lp.penalties[r] = np.inf
            elif states[r] == RIGHT:
                lp.penalties[r] = simplex.TOKEN_PENALTY * (1 + noise)
            else:
                wrong = min(max(cover.levels[r], 0.0), 1.0)
                lp.penalties[r] = wrong / (1.05 - wrong) + _LEAST_PENALTY * (0.5 + noise)
        outcome, pivots = simplex.optimise(lp, n, separation.limit(stack.region))
        counters[WORK] += simplex.work(lp, n, pivots)
        if outcome != simplex.CONFLICT:
            break
        covered = 0.0
        for k in range(n + 1):
            r = lp.basis[k]
            if r < len(states) and states[r] == FREE and lp.duals[k] > simplex.SMALL_DUAL:
                covered += max(cover.levels[r], 0.0)
        if covered > _NEARLY_COVERED:
            misses += 1
            if misses == _MOST_MISSES:
                break
            continue
        slot = _vacate(stack)
        if slot < 0:
            break
        if not separation.store_conflict(lp, n, rows, stack.region, pool, slot):
            if counters[TIES] >= 0:
                counters[TIED_SLOT] = slot
                return _TIED
            pool.slots[slot].size = 0
            break
        pool.slots[slot].used = counters[CLOCK]
        if not _use(stack, states, slot, 0.0):
            return _NO_FREE_ROW
        for _ in range(3):  # Its rows get dearer, which sends the next attempt elsewhere.
            covering.raise_dual(cover, counters[CONFLICTS] - 1)
        added += 1
    return added


@inner
def _vacate(stack: CutStack) -> int:
    """A slot for a new conflict, or -1. The covering problem forgets what the slot held."""
    cover, count = stack.cover, stack.counters[CONFLICTS]
    slot = stalest(stack.pool, stack.counters[CLOCK])
    if slot < 0 or count == len(cover.duals):
        return -1
    for c in range(count):
        if cover.slots[c] == slot:
            cover.strides[c] = 0
    return slot


@inner
def _conclude(
    rows: LabelledRows,
    stack: CutStack,
    top: int,
    limits: np.ndarray,
    bound: float,
    transcript: Transcript,
) -> bool:
    """Close the node, or require the rows whose loss would close it. Returns whether it closed."""
    cover, states, room = stack.cover, stack.states[top], stack.room
    closed, required = _closes(bound, max(room[0], 0)), 0
    if not closed:
        errors = limits[0] - room[0] + math.ceil(bound * (room[0] + 1.0) * (1 - 2.0**-48))
        stack.bounds[top] = max(stack.bounds[top], errors)
        for r in range(rows.strict):
            if states[r] == FREE and _closes(bound + cover.spare[r], room[0]):
                states[r] = RIGHT
                required += 1
    count = stack.counters[CONFLICTS] if closed or required else 0
    for c in range(count):
        if cover.feasible_duals[c]:
            write_conflict(stack.pool, rows, cover.slots[c], transcript)
    write_byte(transcript, _CLOSING if closed else _FIXING)
    write_number(transcript, limits[0] + 1)
    for k in range(1, len(room)):
        write_number(transcript, int(covering.feasible_cap_dual(cover, k) * 2.0**DUAL_BITS))
    for c in range(count):
        if cover.feasible_duals[c]:
            write_number(transcript, cover.slots[c])
            write_number(transcript, int(cover.feasible_duals[c] * 2.0**DUAL_BITS))
    write_byte(transcript, NEWLINE)
    return closed

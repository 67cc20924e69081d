"""The covering bound: every conflict needs a wrong row.

With e_r for how wrong row r is, the linear program is

    minimise sum of cost_r e_r  subject to  sum of e_r over each conflict >= 1,  and the caps.

Its dual has a variable for each conflict and each cap. If those of the conflicts around each row
add up to no more than the row's cost plus what the caps charge it, then the errors are at least
the sum of the conflicts' variables, less the caps' charge on what they still allow. The dual is
solved roughly, by coordinate ascent on an augmented Lagrangian (Hildreth's method), and then made
feasible.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from maxagree.numerics.kernels import inner
from maxagree.solvers.engines.integer.pool import Pool
from maxagree.solvers.engines.integer.rows import FREE, LabelledRows

_SOFTNESS = 0.5  # How far e_r moves when the duals around a row exceed its cost by as much again.

DUAL_BITS = 24
"""A certificate gets the dual variables as whole multiples of 2 to the minus this."""
_GRAIN = 2.0**-DUAL_BITS
_MOST_CAP_DUAL = 2.0**10  # It keeps the sums of duals exact.


class Covering(NamedTuple):
    """The covering problem of one node. Costs are in units of the errors that would close it."""

    slots: np.ndarray
    """The slot in the pool of each conflict that is in use."""
    starts: np.ndarray
    """Conflict c has the free rows `members[starts[c] : starts[c + 1]]`."""
    members: np.ndarray
    duals: np.ndarray
    strides: np.ndarray
    """For each conflict, the change of its dual that would add 1 to the sum of its e_r."""
    costs: np.ndarray
    """Row 0 has the rows' costs. Each other row has a cap's, where 1 is all that it allows."""
    cap_duals: np.ndarray
    softness: np.ndarray
    """How far e_r moves for a unit of excess dual."""
    levels: np.ndarray
    """Each e_r before it is clipped at 0."""
    wrongness: np.ndarray
    """Each e_r as it was after the last pass."""
    spare: np.ndarray
    """What the feasible duals leave of each row's cost and charges."""
    feasible_duals: np.ndarray

    @staticmethod
    def of(rows: LabelledRows, capacity: int) -> Covering:
        (sums, m), width = rows.costs.shape, len(rows.columns) + 1
        slots, starts = np.zeros((2, capacity + 1), np.int64)
        duals, strides, feasible_duals = np.zeros((3, capacity))
        softness, levels, wrongness, spare = np.zeros((4, m))
        return Covering(
            slots,
            starts,
            np.zeros(capacity * width, np.uint32),
            duals,
            strides,
            np.zeros((sums, m)),
            np.zeros(sums),
            softness,
            levels,
            wrongness,
            spare,
            feasible_duals,
        )


@inner
def begin(cover: Covering, rows: LabelledRows, states: np.ndarray, room: np.ndarray) -> None:
    """Set the costs. `room[k]` is the weight of free rows that sum k may still lose."""
    for k in range(len(room)):
        unit = 1 / (room[k] + 1.0) if k == 0 else 1 / max(room[k], 1.0)
        for r in range(len(states)):
            cover.costs[k, r] = rows.costs[k, r] * unit if states[r] == FREE else 0.0
    least = 1 / (room[0] + 1.0)
    for r in range(len(states)):
        cost, charged = cover.costs[0, r], 0.0
        for k in range(1, len(room)):
            charged += cover.cap_duals[k] * cover.costs[k, r]
        cover.softness[r] = _SOFTNESS / max(cost + charged, least)
        cover.wrongness[r] *= states[r] == FREE
        cover.levels[r] = cover.wrongness[r] - (cost + charged) * cover.softness[r]


@inner
def add(cover: Covering, count: int, pool: Pool, slot: int, states: np.ndarray, dual: float) -> int:
    """Make a slot of the pool conflict number `count`. Returns how many free rows it has."""
    end, softness = cover.starts[count], 0.0
    for at in range(pool.slots[slot].size):
        r = pool.members[slot, at]
        if states[r] == FREE:
            cover.members[end] = r
            cover.levels[r] += dual * cover.softness[r]
            end, softness = end + 1, softness + cover.softness[r]
    cover.slots[count], cover.starts[count + 1] = slot, end
    cover.duals[count], cover.strides[count] = dual, 1 / softness
    return end - cover.starts[count]


@inner
def raise_dual(cover: Covering, c: int) -> None:
    """One step of coordinate ascent, towards the dual at which the conflict is just covered."""
    levels, covered = cover.levels, 0.0
    start, stop = np.uint64(cover.starts[c]), np.uint64(cover.starts[c + 1])
    for at in range(start, stop):
        covered += max(levels[cover.members[at]], 0.0)
    change = max((1 - covered) * cover.strides[c], -cover.duals[c])
    if change:
        cover.duals[c] += change
        for at in range(start, stop):
            r = cover.members[at]
            levels[r] += change * cover.softness[r]


@inner
def ascend(cover: Covering, count: int, passes: int) -> None:
    levels, wrongness = cover.levels, cover.wrongness
    for sweep in range(passes):
        for c in range(count):
            # Most conflicts are slack and stay so, and an occasional look at them is enough.
            if cover.duals[c] or sweep % 4 == 0:
                raise_dual(cover, c)
        for k in range(1, len(cover.cap_duals)):
            _raise_cap_dual(cover, k)
        for r in range(len(levels)):
            wrong = max(levels[r], 0.0)
            levels[r] += wrong - wrongness[r]
            wrongness[r] = wrong


@inner
def _raise_cap_dual(cover: Covering, k: int) -> None:
    costs, levels, used, softness = cover.costs, cover.levels, 0.0, 0.0
    for r in range(len(levels)):
        used += costs[k, r] * max(levels[r], 0.0)
        softness += costs[k, r] ** 2 * cover.softness[r] * (1.0 if levels[r] > 0 else 0.1)
    change = max((used - 1) / softness if softness else -np.inf, -cover.cap_duals[k])
    cover.cap_duals[k] += change
    for r in range(len(levels)):
        levels[r] -= change * costs[k, r] * cover.softness[r]


@inner
def make_feasible(cover: Covering, count: int) -> float:
    """Shrink the duals to fit the rows' costs, then grow them greedily. Returns the bound.

    The dual variables are multiples of the grain, and costs are rounded down to such multiples.
    So every sum here is exact.
    """
    spare, duals, members = cover.spare, cover.feasible_duals, cover.members
    bound = 0.0
    for r in range(len(spare)):
        spare[r] = 0
    for c in range(count):
        if cover.duals[c]:
            for at in range(cover.starts[c], cover.starts[c + 1]):
                spare[members[at]] += cover.duals[c]
    for c in range(count):
        factor = 1.0
        if cover.duals[c]:
            for at in range(cover.starts[c], cover.starts[c + 1]):
                factor = min(factor, _capacity(cover, members[at]) / spare[members[at]])
        duals[c] = _rounded_down(cover.duals[c] * factor)
    for r in range(len(spare)):
        spare[r] = _capacity(cover, r)
    for c in range(count):
        if duals[c]:
            for at in range(cover.starts[c], cover.starts[c + 1]):
                duals[c] = min(duals[c], spare[members[at]])
            for at in range(cover.starts[c], cover.starts[c + 1]):
                spare[members[at]] -= duals[c]
    for c in range(count):
        if cover.duals[c]:
            more = np.inf
            for at in range(cover.starts[c], cover.starts[c + 1]):
                more = min(more, spare[members[at]])
            for at in range(cover.starts[c], cover.starts[c + 1]):
                spare[members[at]] -= more
            duals[c] += more
            bound += duals[c]
    for k in range(1, len(cover.cap_duals)):
        bound -= feasible_cap_dual(cover, k)
    return bound


@inner
def feasible_cap_dual(cover: Covering, k: int) -> float:
    return _rounded_down(min(cover.cap_duals[k], _MOST_CAP_DUAL))


@inner
def _capacity(cover: Covering, r: int) -> float:
    capacity = cover.costs[0, r]
    for k in range(1, len(cover.cap_duals)):
        capacity += feasible_cap_dual(cover, k) * cover.costs[k, r]
    return _rounded_down(capacity * (1 - 2.0**-40))


@inner
def _rounded_down(x: float) -> float:
    return np.floor(x / _GRAIN) * _GRAIN if x > 0 else 0.0

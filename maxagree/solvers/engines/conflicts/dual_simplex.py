"""The dual simplex method for covering: minimise c.x subject to A x >= b and bounds on x.

Of the many constraints only some k are tight, and k variables are basic. So the basis matrix is
stored as the dense inverse of that k by k part, and a pivot takes microseconds. The leaving
variable is chosen by dual steepest edge (Forrest and Goldfarb), and the entering one by Harris's
ratio test. Variables are numbered: first the n entries of x, then the surplus of each constraint.
Nothing here is trusted, since the bound is worked out again in integers.
"""

from __future__ import annotations

import numpy as np

from maxagree.numerics.kernels import kernel
from maxagree.solvers.engines.conflicts.basis_inverse import (
    Basis,
    Program,
    Work,
    add,
    dot,
    find_rates,
    find_row,
    relabel,
    step,
    times,
    update_inverse,
    workspace,
)

OPTIMAL, CUT_OFF, UNFINISHED = range(3)

FEASIBLE, DUAL_FEASIBLE, SMALLEST_PIVOT = 1e-7, 1e-10, 1e-7
"""The entries of A, x and the costs that matter are at most 1, so these are absolute."""
MANY_PIVOTS = 10
"""From this pivot on, small violations are let pass. The last pivots hardly raise the cost."""


@kernel
def install(lp: Program, basis: Basis, tight: np.ndarray, wanted: np.ndarray) -> None:
    """Make these surpluses tight, each in exchange for one of the `wanted` columns."""
    work = workspace(lp, basis, wanted)
    for leaving in tight:
        find_rates(lp, basis, work, leaving)
        entering, largest = -1, SMALLEST_PIVOT
        for j in work.nonbasic[: work.waiting[0]]:
            if abs(work.rates[j]) > largest:
                entering, largest = j, abs(work.rates[j])
        if entering >= 0:
            update_inverse(lp, basis, work, entering)
            relabel(lp, basis, work, leaving, entering)


@kernel
def optimise(
    lp: Program,
    basis: Basis,
    cutoff: float,
    tolerance: float,
    most_work: int,
    values: np.ndarray,
    reduced: np.ndarray,
) -> tuple[int, int, int, float]:
    """Pivot until the optimum, or until the cost above that of `lower` is known to pass `cutoff`.

    It also stops after `most_work` multiplications, or when the basis is full. Returns the outcome,
    the pivots, the multiplications and that cost. The reduced cost of a surplus is its dual value.
    """
    movable, norms = np.empty(len(lp.costs), np.bool_), np.ones(len(values))
    for j in range(len(movable)):
        movable[j] = lp.lower[j] < lp.upper[j]
    while True:
        work = workspace(lp, basis, movable)
        if _price(lp, basis, work, reduced):
            break
        basis.size[0] = 0  # Rounding has spoilt the basis.
    cost, pivots, spent = _evaluate(lp, basis, work, reduced, values, norms), 0, 0
    while not cost > cutoff:
        least = tolerance if pivots >= MANY_PIVOTS else FEASIBLE
        leaving, shortfall = _most_infeasible(lp, basis, values, norms, least)
        if leaving < 0:
            return OPTIMAL, pivots, spent, cost
        if spent > most_work or basis.size[0] + 1 >= len(basis.basic):
            return UNFINISHED, pivots, spent, cost
        find_rates(lp, basis, work, leaving)
        sign = 1.0 if shortfall > 0 else -1.0
        entering, length = _ratio_test(lp, basis, work, values, reduced, sign)
        if entering < 0:  # The dual is unbounded, so a step along its ray passes any cutoff.
            length = (2 * (cutoff - cost) + 1) / abs(shortfall)
        for j in work.nonbasic[: work.waiting[0]]:
            reduced[j] -= length * sign * work.rates[j]
        for t in range(basis.size[0]):
            reduced[basis.tight[t]] -= length * sign * work.row[t]
        reduced[leaving], cost = length * sign, cost + length * abs(shortfall)
        if entering < 0:
            break
        spent += update_inverse(lp, basis, work, entering) + 10 * len(lp.columns)
        _move(lp, basis, work, leaving, entering, shortfall, values, norms)
        relabel(lp, basis, work, leaving, entering)
        reduced[entering], pivots = 0, pivots + 1
    return CUT_OFF, pivots, spent, cost


@step
def _price(lp: Program, basis: Basis, work: Work, reduced: np.ndarray) -> bool:
    """Compute the reduced costs afresh. False if a dual value is negative."""
    n, k, duals = len(lp.costs), basis.size[0], work.row
    for v in range(len(reduced)):
        reduced[v] = lp.costs[v] if v < n else 0.0
    for i in range(k):
        add(duals, lp.costs[basis.basic[i]], basis.inverse[i], k)
    for t in range(k):
        if not duals[t] > -1e-6:
            return False
        reduced[basis.tight[t]], r = duals[t], basis.tight[t] - n
        for e in range(lp.starts[r], lp.starts[r + 1]):
            reduced[lp.columns[e]] -= duals[t] * lp.entries[e]
    return True


@step
def _evaluate(
    lp: Program,
    basis: Basis,
    work: Work,
    reduced: np.ndarray,
    values: np.ndarray,
    norms: np.ndarray,
) -> float:
    """Compute the basic solution and the steepest-edge norms afresh. Returns the cost."""
    n, k, cost = len(lp.costs), basis.size[0], 0.0
    for j in range(n):
        at_bound = lp.upper[j] if reduced[j] < -100 * DUAL_FEASIBLE else lp.lower[j]
        values[j] = at_bound if work.place[j] < 0 else 0.0
    for t in range(k):
        r = basis.tight[t] - n
        work.row[t] = lp.needs[r] - times(lp, r, values, values)[0]
    for i in range(k):
        values[basis.basic[i]] = dot(basis.inverse[i], work.row, k)
        norms[basis.basic[i]] = dot(basis.inverse[i], basis.inverse[i], k)
    for r in range(len(lp.needs)):
        values[n + r] = 0
        if work.place[n + r] < 0:
            values[n + r] = times(lp, r, values, values)[0] - lp.needs[r]
            find_row(lp, basis, work, n + r)
            norms[n + r] = 1 + dot(work.row, work.row, k)
    for j in range(n):
        cost += lp.costs[j] * (values[j] - lp.lower[j])
    return cost


@step
def _most_infeasible(
    lp: Program, basis: Basis, values: np.ndarray, norms: np.ndarray, least: float
) -> tuple[int, float]:
    """A basic variable, or -1, and what it must gain to reach its bound."""
    leaving, shortfall, best = -1, 0.0, 0.0
    for i in range(basis.size[0]):
        j = basis.basic[i]
        lack = min(max(values[j], lp.lower[j]), lp.upper[j]) - values[j]
        if (abs(lack) > least) & (lack * lack > best * norms[j]):
            leaving, shortfall, best = j, lack, lack * lack / norms[j]
    for v in range(len(lp.costs), len(values)):
        if (values[v] < -least) & (values[v] * values[v] > best * norms[v]):
            leaving, shortfall, best = v, -values[v], values[v] * values[v] / norms[v]
    return leaving, shortfall


@step
def _ratio_test(
    lp: Program, basis: Basis, work: Work, values: np.ndarray, reduced: np.ndarray, sign: float
) -> tuple[int, float]:
    """Of the variables whose reduced costs reach 0 almost first, the one with the largest rate."""
    count, rates, candidates = 0, work.rates, work.candidates
    for j in work.nonbasic[: work.waiting[0]]:
        candidates[count] = j
        count += (sign if values[j] < lp.upper[j] else -sign) * rates[j] > SMALLEST_PIVOT
    for t in range(basis.size[0]):
        candidates[count] = basis.tight[t]
        count += sign * work.row[t] > SMALLEST_PIVOT
    longest = np.inf
    for v in candidates[:count]:
        room = max(reduced[v] if sign * rates[v] > 0 else -reduced[v], 0.0)
        longest = min(longest, (room + DUAL_FEASIBLE) / abs(rates[v]))
    entering, largest, length = -1, 0.0, 0.0
    for v in candidates[:count]:
        room = max(reduced[v] if sign * rates[v] > 0 else -reduced[v], 0.0)
        if room <= longest * abs(rates[v]) and abs(rates[v]) > largest:
            entering, largest, length = v, abs(rates[v]), room / abs(rates[v])
    return entering, length


@step
def _move(
    lp: Program,
    basis: Basis,
    work: Work,
    leaving: int,
    entering: int,
    shortfall: float,
    values: np.ndarray,
    norms: np.ndarray,
) -> None:
    """Bring the leaving variable to its bound, and update the norms."""
    n, scale = len(lp.costs), 1 / work.rates[entering]
    norm = dot(work.row, work.row, basis.size[0]) + (leaving >= n)
    target = 0.0 if leaving >= n else lp.lower[leaving] if shortfall > 0 else lp.upper[leaving]
    for i in range(basis.size[0]):
        j = basis.basic[i]
        ratio = work.column[j] * scale
        values[j] += ratio * shortfall
        norms[j] = max(norms[j] + ratio * (ratio * norm - 2 * work.overlap[j]), 1e-4)
    for r in range(len(lp.needs)):
        if work.place[n + r] < 0:
            rate, overlap = times(lp, r, work.column, work.overlap)
            ratio = rate * scale
            values[n + r] += ratio * shortfall
            norms[n + r] = max(norms[n + r] + ratio * (ratio * norm - 2 * overlap), 1.0)
    values[leaving] = target
    values[entering] += scale * shortfall
    norms[entering] = norm * scale * scale

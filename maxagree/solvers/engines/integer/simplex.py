"""A dual simplex method that finds a cheap conflict among rows, or a point that satisfies them.

With a penalty c_r >= 0 for each row and the box B, it solves

    maximise s  subject to  a_r·z + c_r >= s gap_r  and  z in s B.

If s is unbounded, z / s satisfies every row. If not, the dual solution is a combination of rows
that fails everywhere in the box, and the sum of its multipliers times their penalties is least.
Penalties stand only on the right-hand side, so a basis stays dual feasible when they change.
Nothing here is trusted: the caller checks each conflict.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from maxagree.numerics.kernels import kernel

CONFLICT, POINT, STALLED = range(3)

TOKEN_PENALTY = 1e-4
"""The penalty of a row that must hold. It is not 0, so that the clearest conflict is preferred."""
SMALL_DUAL = 1e-5
"""A dual value below this is probably due to the tilt alone."""

_TILT = 1e-7  # A slight slope in the objective keeps the ratio test from ties.
_LEAST_PIVOT = 1e-9  # as a share of the largest candidate
_FEASIBLE = 1e-13  # A row may be violated by this share of s, which is the size of the numbers.

# As nothing here is trusted, the compiler may reorder sums.
_unchecked = kernel(fastmath={"contract", "reassoc"}, _nrt=False)


class Simplex(NamedTuple):
    """Variables are scaled so that scores lie between -1 and 1. The last variable is s.

    Constraints are numbered: the rows, then each variable's two sides of the box, then s's limit.
    """

    matrix: np.ndarray
    """`matrix[j, r]` is the coefficient of variable j in row r."""
    penalties: np.ndarray
    """Infinite for a row that is left out."""
    low: np.ndarray
    high: np.ndarray
    basis: np.ndarray
    """The constraints that are tight."""
    edges: np.ndarray
    """`edges[k]` is the direction that loosens only the k-th tight constraint, by one unit."""
    duals: np.ndarray
    point: np.ndarray
    slacks: np.ndarray
    rates: np.ndarray

    @staticmethod
    def of(variables: int, rows: int) -> Simplex:
        n = variables + 1
        low, high, duals, point, rates = np.zeros((5, n))
        penalties, slacks = np.zeros((2, rows))
        basis, edges = np.zeros(n, np.int64), np.zeros((n, n))
        return Simplex(
            np.zeros((n, rows)), penalties, low, high, basis, edges, duals, point, slacks, rates
        )


@_unchecked
def restart(lp: Simplex, n: int) -> None:
    """Start at a corner of the box, with s at its limit. There are n variables besides s."""
    rows = len(lp.penalties)
    for k in range(len(lp.duals)):
        lp.duals[k] = 0
        for j in range(n + 1):
            lp.edges[k, j] = 0
    for j in range(n):
        lp.basis[j], lp.duals[j] = rows + 2 * j, _TILT * (1 + (j * 0.618) % 1)
        lp.edges[j, j], lp.edges[n, j] = 1, -lp.low[j]
    lp.basis[n], lp.duals[n], lp.edges[n, n] = rows + 2 * n, 1, -1


@_unchecked
def optimise(lp: Simplex, n: int, limit: float) -> tuple[int, int]:
    """Pivot until no constraint is violated. Returns the outcome and the number of pivots."""
    rows, most_pivots = len(lp.penalties), 50 + 20 * n
    edges, point, rates, duals = lp.edges, lp.point, lp.rates, lp.duals
    for pivots in range(most_pivots):
        for j in range(n + 1):
            point[j] = 0
        unbounded = False
        for k in range(n + 1):
            tight = lp.basis[k]
            unbounded |= tight == rows + 2 * n
            constant = lp.penalties[tight] if tight < rows else limit * (tight == rows + 2 * n)
            for j in range(n + 1):
                point[j] -= constant * edges[k, j]
        entering = _most_violated(lp, n, limit)
        if entering < 0:
            return (POINT if unbounded else CONFLICT), pivots

        largest = 0.0
        for k in range(n + 1):
            rates[k] = _rate(lp, n, entering, k)
            largest = max(largest, rates[k])
        leaving, ratio = -1, np.inf
        for k in range(n + 1):
            if rates[k] > _LEAST_PIVOT * largest and duals[k] < ratio * rates[k]:
                leaving, ratio = k, duals[k] / rates[k]
        if leaving < 0:
            break
        inverse = 1 / rates[leaving]
        for j in range(n + 1):
            point[j] = edges[leaving, j] * inverse
        for k in range(n + 1):
            rate = rates[k]
            duals[k] = max(duals[k] - ratio * rate, 0.0)
            for j in range(n + 1):
                edges[k, j] -= rate * point[j]
        for j in range(n + 1):
            edges[leaving, j] = point[j]
        lp.basis[leaving], duals[leaving] = entering, ratio
    return STALLED, most_pivots


@_unchecked
def work(lp: Simplex, n: int, pivots: int) -> int:
    """About the arithmetic operations of this number of pivots."""
    return (pivots + 2) * (n + 8) * (len(lp.penalties) + 4 * n + 40)


@_unchecked
def _most_violated(lp: Simplex, n: int, limit: float) -> int:
    rows, slacks, point = len(lp.penalties), lp.slacks, lp.point
    s = point[n]
    for r in range(rows):
        slacks[r] = lp.penalties[r]
    for j in range(n + 1):
        x = point[j]
        for r in range(rows):
            slacks[r] += lp.matrix[j, r] * x
    for k in range(n + 1):
        if lp.basis[k] < rows:
            slacks[lp.basis[k]] = 0
    entering, worst = -1, -_FEASIBLE * (abs(s) + 1e3)
    for r in range(rows):
        if slacks[r] < worst:
            entering, worst = r, slacks[r]
    for j in range(n):
        for side in range(2):
            slack = lp.high[j] * s - point[j] if side else point[j] - lp.low[j] * s
            if slack < worst:
                entering, worst = rows + 2 * j + side, slack
    return rows + 2 * n if limit - s < worst else entering


@_unchecked
def _rate(lp: Simplex, n: int, constraint: int, k: int) -> float:
    """How fast a constraint loosens along edge k."""
    rows, edges = len(lp.penalties), lp.edges
    if constraint < rows:
        rate = 0.0
        for j in range(n + 1):
            rate += lp.matrix[j, constraint] * edges[k, j]
        return rate
    j, side = (constraint - rows) // 2, (constraint - rows) % 2
    if j == n:
        return -edges[k, n]
    return lp.high[j] * edges[k, n] - edges[k, j] if side else edges[k, j] - lp.low[j] * edges[k, n]

"""Cheap conflicts at margin 0, by walking the vertices of the alternative polytope.

The convex weights y with ``sum y_i a_i = 0`` form a polytope, and its vertices are the minimal
conflicts (Gleeson and Ryan). It has d + 1 equations, so a dense tableau is small and a pivot takes
microseconds. Everything here is a floating-point guess.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from maxagree.numerics import simd
from maxagree.numerics.alignment import aligned
from maxagree.numerics.kernels import inner, kernel
from maxagree.numerics.simd import WIDTH
from maxagree.numerics.wolfe import Floats, Indices
from maxagree.stopping import Poll

ZERO = 1e-9
"""The rows are whitened and the weights sum to 1, so anything smaller is rounding error."""
SMALLEST_PIVOT = 1e-7
"""Dividing by less would blow up the rounding errors."""
TABU_STEPS = 4
"""The pivots for which a column that left the basis stays out, so that no search cycles."""
SLOPE = 0.3
"""In the tabu search, the weight of ``cost . y`` for each row of a conflict."""
DESCENT = 0
"""The step of any pivot outside the tabu search."""
KERNEL_WORK = 30_000_000
"""Multiplications between two looks at the clock, roughly."""


class Tableau(NamedTuple):
    """Columns: the n rows a_i, d + 1 artificial rows around the origin, and zeros to fill up."""

    table: Floats
    """Entry (i, j) is ``table[j // 16, i, j % 16]``, so that a pass reads memory in order."""
    weights: Floats
    basis: Indices
    n: int
    # These describe each column as a candidate to enter:
    cost: Floats  # its cost,
    reduced: Floats  # its reduced cost,
    change: Floats  # the change of the objective, if it may enter,
    barred_until: Floats  # and the last step of the tabu search at which it may not.
    lines: Floats  # Workspace, with three numbers for each line of the table.

    @staticmethod
    def of(rows: Floats) -> Tableau:
        """Start at the artificial conflict e_1, ..., e_d, -(e_1 + ... + e_d)."""
        n, d = rows.shape
        blocks = -(-(n + d + 1) // WIDTH)
        memory = aligned(np.zeros, d + 5, blocks * WIDTH)
        table, basis = memory[4:].reshape(blocks, d + 1, WIDTH), np.arange(n, n + d + 1)
        cost, reduced, change, barred_until = memory[:4]
        weights, lines = np.empty(d + 1), np.empty((d + 1, 3))
        tableau = Tableau(table, weights, basis, n, cost, reduced, change, barred_until, lines)
        _fill(tableau, np.ascontiguousarray(rows))
        return tableau

    def support(self) -> tuple[Indices, Floats]:
        """The rows a_i with positive weight, and their weights."""
        chosen = (self.weights > ZERO) & (self.basis < self.n)
        return self.basis[chosen], self.weights[chosen]

    def direction(self, avoided: np.ndarray | int, poll: Poll) -> Floats | None:
        """Put as little weight as possible on the avoided columns (1s) and the artificial ones.

        If some must stay there, the dual solution is a w that is positive on all other rows, and
        is returned. Otherwise the tableau stands at a conflict among the other rows.
        """
        self.cost[: self.n], self.cost[self.n :], d = avoided, 1, len(self.basis) - 1
        pivots = 1 + KERNEL_WORK // self.table.size
        for _ in range(0, 50 * len(self.basis), pivots):
            poll()
            if descend(self, min(pivots, 50 * len(self.basis))):
                break
        remaining = self.cost[self.basis] @ self.weights
        return self.reduced[self.n : self.n + d] - 1 + remaining if remaining > ZERO else None

    def without_artificials(self) -> Tableau:
        """At a conflict, replace the artificial rows of weight zero where the rank allows it."""
        for i in (self.basis >= self.n).nonzero()[0].tolist():
            sizes = np.abs(self.table[:, i].ravel()[: self.n])
            if sizes.max() > SMALLEST_PIVOT:
                pivot(self, i, int(sizes.argmax()), 0)
        last, used = divmod(self.n, WIDTH)
        self.table[last, :, used:] = self.cost[self.n :] = 0  # A zero column can never enter.
        return Tableau(self.table[: last + (used > 0)], *self[1:])


@kernel(_nrt=False)
def _fill(tableau: Tableau, rows: Floats) -> None:
    n, d = rows.shape
    for j in range(n):
        last = 1.0
        for i in range(d):
            last -= rows[j, i]
        for i in range(d + 1):
            entry = rows[j, i] if i < d else 0.0
            tableau.table[j // WIDTH, i, j % WIDTH] = last / (d + 1) + entry
    for i in range(d + 1):
        tableau.table[(n + i) // WIDTH, i, (n + i) % WIDTH], tableau.weights[i] = 1, 1 / (d + 1)


@kernel(_nrt=False, fastmath={"contract"})
def pivot(tableau: Tableau, i: int, j: int, step: int) -> int:
    """Column j enters the basis at place i, unless it is -1. Returns the next to enter, or -1.

    At step 0 that is the one which lowers ``cost . y`` most, and otherwise the tabu search's. The
    update, the reduced costs and all the ratio tests share one pass over the table.
    """
    table, weights, lines, cost = tableau.table, tableau.weights, tableau.lines, tableau.cost
    height, column = table.shape[1], table[j // WIDTH, :, j % WIDTH]
    scale = 1 / column[i] if j >= 0 else 0.0
    entering_weight, i = weights[i] * scale, max(i, 0)
    if j >= 0:
        tableau.basis[i] = j
    for k in range(height):
        factor = column[k] - (k == i) if j >= 0 else 0.0
        weights[k] -= factor * entering_weight
        lines[k, 0], lines[k, 1] = factor, cost[tableau.basis[k]]
        lines[k, 2] = 1 / (max(weights[k], 0.0) + ZERO)
        tableau.barred_until[tableau.basis[k]] = step + TABU_STEPS
    best, block = np.inf, -1
    for c in range(0, len(table) * WIDTH, WIDTH):
        source, own = simd.load(table, c * height + i * WIDTH) * scale, simd.load(cost, c)
        # The steepness is 1 / the weight that a column would get. It displaces a row of that cost.
        reduced, steepness, displaced = own, simd.zeros(cost, 0) + ZERO, simd.zeros(cost, 0)
        for k in range(height):
            entry = simd.load(table, c * height + k * WIDTH) - source * lines[k, 0]
            simd.store(table, c * height + k * WIDTH, entry)
            reduced, ratio = reduced - entry * lines[k, 1], entry * lines[k, 2]
            displaced = simd.where(ratio > steepness, lines[k, 1], displaced)
            steepness = simd.most(ratio, steepness)
        if step:
            change = own - displaced + reduced / steepness * (SLOPE * height)
            change = simd.where(simd.load(tableau.barred_until, c) < step, change, np.inf)
        else:
            change = simd.where(reduced < -ZERO, reduced / steepness, np.inf)
        simd.store(tableau.reduced, c, reduced)
        if simd.count(change < best):
            simd.store(tableau.change, c, change)
            block = c
            for k in range(c, c + WIDTH):
                best = tableau.change[k] if tableau.change[k] < best else best
    while block >= 0 and tableau.change[block] != best:
        block += 1
    return block


@kernel(_nrt=False)
def descend(tableau: Tableau, most_pivots: int) -> bool:
    """Lower ``cost . y`` by the pivots that improve it most. True on reaching the minimum."""
    entering = pivot(tableau, -1, -1, DESCENT)
    for _ in range(most_pivots):
        if entering < 0:
            break
        entering = _enter(tableau, entering, DESCENT)
    return entering < 0


@kernel(_nrt=False)
def cheap_vertices(
    tableau: Tableau,
    penalties: Floats,
    rise: Floats,
    noise: Floats,
    most_pivots: tuple[int, int],
    found: Indices,
) -> None:
    """For each line of `found`: descend at perturbed penalties, then search at the plain ones.

    The vertex's rows go to that line, padded by -1, and their penalties rise.
    """
    for k in range(len(found)):
        for j in range(tableau.n):
            tableau.cost[j] = penalties[j] * noise[k + j]
        descend(tableau, most_pivots[0])
        for j in range(tableau.n):
            tableau.cost[j] = penalties[j]
        _tabu_search(tableau, most_pivots[1], found[k])
        for j in found[k]:
            if j >= 0:
                penalties[j] += rise[j]


@inner
def _tabu_search(tableau: Tableau, steps: int, found: Indices) -> None:
    """Seek the vertex whose support costs least.

    The support's cost is flat over most pivots, so ``cost . y`` gives the search a slope.
    """
    weights, basis, cheapest = tableau.weights, tableau.basis, np.inf
    for j in range(len(tableau.cost)):
        tableau.barred_until[j] = 0.0 if j < tableau.n else np.inf
    entering = pivot(tableau, -1, -1, DESCENT + 1)
    for step in range(1, steps + 2):
        total = 0.0
        for i in range(len(basis)):
            total += tableau.cost[basis[i]] if weights[i] > ZERO else 0.0
        if total < cheapest:
            cheapest = total
            for i in range(len(basis)):
                found[i] = basis[i] if weights[i] > ZERO and basis[i] < tableau.n else -1
        if entering < 0 or step > steps:
            return
        entering = _enter(tableau, entering, step + 1)


@inner
def _enter(tableau: Tableau, j: int, step: int) -> int:
    """`pivot` on column j. The result is -1 if rounding has left it no usable entry."""
    column, most, leaving = tableau.table[j // WIDTH, :, j % WIDTH], 0.0, -1
    for i in range(len(column)):
        ratio = column[i] / (max(tableau.weights[i], 0.0) + 1e-12)  # Ties: the larger pivot.
        if (ratio > most) & (column[i] > SMALLEST_PIVOT):
            most, leaving = ratio, i
    return pivot(tableau, leaving, j, step) if leaving >= 0 else -1

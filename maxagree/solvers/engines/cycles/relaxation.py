"""The linear program over odd cycles: minimise c.z subject to A z >= b and bounds on z.

A first-order method (Chambolle and Pock) gathers the cycles. Its steps are cheap at any size, and
its points lie inside the optimal face, so they need far fewer rounds than the simplex method's
corners do. HiGHS then gives the last digits. Neither is trusted: any multipliers y >= 0 give the
bound b.y + min (c - A'y).z, which is worked out in integers.
"""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any, NamedTuple

import highspy
import numpy as np
from scipy import sparse

from maxagree.proofs.stream import line
from maxagree.solvers.engines.cycles.separation import Floats, Graph, Ints, short_cycles

_FIRST_REACH, _REACH_GROWTH, _FARTHEST = 100, 1.35, 1_000_000
"""The arcs of one search. Short cycles come first, since they are cheap to find and to keep."""
_PADDING, _LAST_PADDING = 0.015, 1e-4
"""The length that is added to each edge: at first, and once the simplex method has taken over."""
_LITERALS_PER_SOURCE = 64
_FIRST_ORDER_STEPS, _MOST_ENTRIES = 150, 20_000_000
"""The steps of a round, and the entries of A and z that they may visit in all."""
_MOST_PIVOTS = 1000
_SIMPLEX_SCALE = 2.0**20
"""The greatest cost that HiGHS sees. Its tolerances are absolute, so this decides its precision."""
_SLACK = 1e-3
_MOST_SHIFT, _SAFE_BITS = 30, 60
"""The binary places of a multiplier, and the bits that the sums of the bound may take."""
_ARCS_PER_MILLISECOND, _ENTRIES_PER_MILLISECOND, _ROWS_PER_MILLISECOND = 30_000, 400_000, 15_000


class Dual(NamedTuple):
    """Multipliers in units of 2^-shift, and the bound on c.z that they prove."""

    cycles: sparse.csr_array
    multipliers: Ints
    shift: int
    bound: Fraction

    def lines(self) -> bytes:
        literals, first = 2 * self.cycles.indices + (self.cycles.data < 0), self.cycles.indptr
        return line("y", [self.shift]) + b"".join(
            line("c", [self.multipliers[row], *literals[first[row] : first[row + 1]].tolist()])
            for row in np.flatnonzero(self.multipliers)
        )


class Relaxation:
    """A row of `cycles` has 1 for each plain literal, and -1 for each negated one."""

    def __init__(self, costs: Ints, lower: Ints, upper: Ints, parent: Relaxation | None) -> None:
        self.costs, self.lower, self.upper = costs, lower, upper
        no_cycles = sparse.csr_array((0, len(costs)), dtype=np.int64)
        self.cycles: sparse.csr_array = parent.cycles if parent else no_cycles
        self.y: Floats = parent.y if parent else np.zeros(0)
        # A cycle whose edges are all decided holds anyway, so its multiplier only lowers the bound.
        self.y = self.y * (abs(self.cycles) @ (upper - lower) > 0)
        self.z: Floats = np.clip(parent.z if parent else 1.0 * (costs < 0), lower, upper)
        self.reach: float = parent.reach if parent else _FIRST_REACH
        self.uses_simplex = False
        self.is_solved = True
        """False while the simplex method is on its way, when `z` means little."""
        self.highs: highspy.Highs | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "highs": None}

    @property
    def nbytes(self) -> int:
        return 32 * len(self.costs) + 16 * self.cycles.nnz

    def separate(self, graph: Graph, random: np.random.Generator) -> tuple[int, float]:
        """Exchange idle cycles for violated ones. Returns their number, and the milliseconds."""
        sources = random.permutation(len(graph.first) - 1)
        self.reach = min(self.reach * _REACH_GROWTH, _FARTHEST)
        reach = _FARTHEST if self.uses_simplex else int(self.reach)
        starts = np.zeros(len(sources) + 1, np.int64)
        literals = np.empty(_LITERALS_PER_SOURCE * len(sources), np.int64)
        padding = _LAST_PADDING if self.uses_simplex else _PADDING
        count, arcs = short_cycles(graph, self.z, sources, padding, reach, (starts, literals))
        literals = literals[: starts[count]]
        entries = 1 - 2 * (literals & 1), literals >> 1, starts[: count + 1]
        new = sparse.csr_array(entries, shape=(count, len(self.z)))

        is_kept = self.y > 0
        if self.uses_simplex:  # Dropping a tight row would spoil the basis.
            is_kept = self.cycles @ self.z < _needs(self.cycles) + _SLACK
        kept, keys = self.cycles[is_kept], random.integers(2**40, size=len(self.z))
        hashes, first = np.unique(new @ keys, return_index=True)
        new = new[first[~np.isin(hashes, kept @ keys)]]
        self.cycles = sparse.vstack([kept, new], format="csr")
        self.y = np.append(self.y[is_kept], np.zeros(new.shape[0]))
        if self.highs is not None:
            self.highs.deleteRows(int((~is_kept).sum()), np.flatnonzero(~is_kept))
            _add_rows(self.highs, new)
        return new.shape[0], arcs / _ARCS_PER_MILLISECOND

    def optimise(self, gap: int) -> float:
        """Improve z and y, and return the milliseconds.

        A cost above the gap is cut down to it. That loses nothing, and keeps the weight of a
        required clause from drowning all others.
        """
        costs = np.where(self.lower < self.upper, np.clip(self.costs, -gap, gap), 0).astype(float)
        return self._simplex(costs) if self.uses_simplex else self._first_order(costs)

    def dual(self) -> Dual:
        y = np.where(np.isfinite(self.y), np.maximum(self.y, 0), 0)
        size = float(np.abs(self.costs).sum()) + 2 * float(y @ np.diff(self.cycles.indptr))
        shift = min(_SAFE_BITS - math.frexp(size)[1], _MOST_SHIFT)
        if shift < 0:  # Such multipliers are far too large to be of use.
            y, shift = np.zeros(len(y)), 0
        multipliers = np.rint(y * 2.0**shift).astype(np.int64)
        reduced = (self.costs << shift) - multipliers @ self.cycles
        least = reduced @ np.where(reduced < 0, self.upper, self.lower)
        bound = Fraction(int(multipliers @ _needs(self.cycles) + least), 1 << shift)
        return Dual(self.cycles, multipliers, shift, bound)

    def _first_order(self, costs: Floats) -> float:
        """Primal-dual steps, whose lengths are the diagonal preconditioner's."""
        scale = float(np.abs(costs).mean()) or 1.0
        rows, needs = self.cycles.astype(float), _needs(self.cycles)
        columns = rows.T.tocsr()
        primal = 1 / (scale * np.maximum(np.diff(columns.indptr), 1))
        dual = scale / np.diff(rows.indptr)
        z, y, entries = self.z, self.y, rows.nnz + len(costs)
        lower, upper = self.lower.astype(float), self.upper.astype(float)
        steps = min(_FIRST_ORDER_STEPS, 10 + _MOST_ENTRIES // entries)
        for _ in range(steps):
            moved = np.minimum(np.maximum(z - primal * (costs - columns @ y), lower), upper)
            y, z = np.maximum(y + dual * (needs - rows @ (2 * moved - z)), 0), moved
        self.z, self.y = z, y
        return steps * (0.015 + entries / _ENTRIES_PER_MILLISECOND)

    def _simplex(self, costs: Floats) -> float:
        if self.highs is None:
            self.highs = highspy.Highs()
            self._scale = (float(np.abs(costs).max()) or 1.0) / _SIMPLEX_SCALE
            for option, value in (
                ("output_flag", False),
                ("presolve", "off"),
                ("simplex_dual_edge_weight_strategy", 1),  # Devex is the cheapest to restart.
                ("simplex_iteration_limit", _MOST_PIVOTS),
            ):
                self.highs.setOptionValue(option, value)
            bounds = self.lower.astype(float), self.upper.astype(float)
            self.highs.addCols(len(costs), costs / self._scale, *bounds, 0, [], [], [])
            _add_rows(self.highs, self.cycles)
        self.highs.run()
        self.is_solved = self.highs.getModelStatus() != highspy.HighsModelStatus.kIterationLimit
        if self.is_solved and (solution := self.highs.getSolution()).dual_valid:
            self.z = np.clip(np.nan_to_num(solution.col_value), self.lower, self.upper)
            self.y = np.array(solution.row_dual) * self._scale
        pivots = max(self.highs.getInfo().simplex_iteration_count, 0)
        return (20 + pivots) * len(self.y) / _ROWS_PER_MILLISECOND


def _needs(cycles: sparse.csr_array) -> Ints:
    """The right-hand sides: 1, less the number of negated literals."""
    return 1 - (np.diff(cycles.indptr) - cycles @ np.ones(cycles.shape[1], np.int64)) // 2


def _add_rows(highs: highspy.Highs, cycles: sparse.csr_array) -> None:
    count, entries = cycles.shape[0], cycles.data.astype(float)
    bounds = _needs(cycles).astype(float), np.full(count, np.inf)
    highs.addRows(count, *bounds, cycles.nnz, cycles.indptr, cycles.indices, entries)

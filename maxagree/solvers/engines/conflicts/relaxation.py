"""The covering LP of one node: give up the least weight that satisfies every cut and cap."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from maxagree.numerics.wolfe import Floats, Indices
from maxagree.solvers.engines.conflicts import dual_simplex
from maxagree.solvers.engines.conflicts.basis_inverse import Basis, Program
from maxagree.solvers.engines.conflicts.caps import Caps
from maxagree.solvers.engines.conflicts.pivoting import KERNEL_WORK
from maxagree.solvers.engines.conflicts.separation import (
    DROPPED,
    FREE,
    KEPT,
    Cut,
    flatten,
)
from maxagree.stopping import Poll

NEARLY_TIGHT = 0.1
"""A cut with less slack than this is likely to bind again, so a warm start keeps it."""
WORK_PER_ROUND = 30_000_000
"""Multiplications that take as long as a whole round of cuts on a small problem."""
PERTURBATION, MOST_LOSS = 1e-6, 1e-3
"""Costs are lowered by up to this share to break ties, but by no more than this weight in all."""
CLEARANCE = 1e-3
"""The LP stops once it is so far above the goal, and a millionth more. Rounding loses less."""
TOLERANCE = 0.02
"""After many pivots a cut may stay violated by so much. The next solve takes it up again."""
MOST_TIGHT = 4096
"""Constraints in a basis. Its inverse then takes 130 MB, and the LP ends short of its optimum."""

_NONE = np.zeros(0, np.int64)


class WarmStart(NamedTuple):
    """The cuts that a node inherits, and the basis at which its parent ended."""

    cuts: Sequence[Cut] = ()
    tight: Indices = _NONE  # The caps are numbered first, and then the cuts.
    basic: Indices = _NONE

    def plus(self, cuts: Sequence[Cut]) -> WarmStart:
        """With further cuts. Their slacks join the basis, which stays dual feasible."""
        return self._replace(cuts=[*self.cuts, *cuts])


class Optimum(NamedTuple):
    """An optimum: what it gives up of each row, its weight in all, and the dual solution."""

    x: Floats
    value: float
    packing: Floats
    cap_duals: Floats


class Relaxation:
    """The node may go on to fix rows in `state`."""

    def __init__(
        self,
        weights: Indices,
        caps: Caps,
        state: np.ndarray,
        start: WarmStart,
        poll: Poll,
        tolerance: float = TOLERANCE,
    ) -> None:
        self._tolerance = tolerance
        self._weights, self._state, self._poll = weights, state, poll
        self.cuts: list[Cut] = []
        self.effort = 0
        """The work of the last solve, in units of a round of cuts on a small problem."""
        self._unit = float(weights[state == FREE].max(initial=1))
        self._first, self._cap_units = len(caps.limits), np.ones(0)
        share = min(PERTURBATION, MOST_LOSS / float(weights.sum()))
        # Multiples of the golden ratio are spread evenly, and so have no ties.
        costs = weights / self._unit * (1 - share * np.modf(np.arange(len(weights)) * 0.618034)[0])
        nothing = np.zeros(0)
        starts, columns = np.zeros(1, np.uint32), np.zeros(0, np.uint32)
        self._program = Program(starts, columns, nothing, nothing, costs, nothing, nothing)
        self._surpluses = nothing
        self._basis = Basis.empty(min(len(start.tight) * 5 // 4 + 32, MOST_TIGHT))
        self._start: WarmStart | None = start
        if self._first:
            self._cap_units = (caps.weights * (state == FREE)).max(axis=1, initial=1)
            lines, rows = np.nonzero(caps.weights)
            ends = np.searchsorted(lines, 1 + np.arange(self._first))
            entries = -caps.weights[lines, rows] / self._cap_units[lines]
            self._append(ends, rows, entries, -caps.limits / self._cap_units)
        self.add(start.cuts)

    def add(self, cuts: Sequence[Cut]) -> None:
        if cuts:
            rows, starts = flatten(cuts)
            needs = [len(cut.rows) - cut.capacity if cut.true is not False else -1 for cut in cuts]
            self._append(np.concatenate([starts[1:], [len(rows)]]), rows, np.ones(len(rows)), needs)
            self.cuts += cuts

    def _append(self, ends: Indices, columns: Indices, entries: Floats, needs: Any) -> None:
        old = self._program
        self._program = Program(
            np.concatenate([old.starts, (len(old.columns) + ends).astype(np.uint32)]),
            np.concatenate([old.columns, columns.astype(np.uint32)]),
            np.concatenate([old.entries, entries]),
            np.concatenate([old.needs, needs]),
            *old[4:],
        )

    def withdraw(self, k: int) -> None:
        """Cut k has turned out to be false."""
        self._program.needs[self._first + k] = -1

    def solve(self, goal: int) -> Optimum:
        """If the value exceeds `goal`, only the dual solution means anything."""
        lower, upper = (self._state == DROPPED).astype(float), (self._state != KEPT).astype(float)
        self._program = Program(*self._program[:5], lower, upper)
        lost, n = int(self._weights @ (self._state == DROPPED)), len(self._state)
        self._values, self._reduced = np.zeros((2, n + len(self._program.needs)))
        self._cutoff = ((goal - lost) * (1 + 1e-6) + CLEARANCE) / self._unit
        self._cost, self.effort = 0.0, 1
        if self._run():
            x = np.minimum(np.maximum(self._values[:n], lower), upper)
            self._surpluses = self._values[n + self._first :]
        else:
            x = (lower + upper) / 2  # So that the search can branch.
        duals, value = np.maximum(self._reduced[n:], 0) * self._unit, self._cost * self._unit
        if not math.isfinite(value + duals.sum()):
            duals, value = np.zeros(len(duals)), 0
        return Optimum(
            x, lost + value, duals[self._first :], duals[: self._first] / self._cap_units
        )

    def warm_start(self) -> WarmStart:
        """The last basis, without the cuts that have much slack."""
        if self._start is not None:
            return self._start._replace(cuts=self.cuts)
        k, first = self._basis.size[0], self._first
        tight = self._basis.tight[:k] - len(self._state)
        useful = np.ones(first + len(self.cuts), bool)
        useful[first : first + len(self._surpluses)] = self._surpluses < NEARLY_TIGHT
        useful[tight] = True
        cuts = [self.cuts[k] for k in np.flatnonzero(useful[first:]).tolist()]
        return WarmStart(cuts, (useful.cumsum() - 1)[tight], self._basis.basic[:k].copy())

    def _run(self) -> bool:
        """Whether an optimum was reached. It works in slices, so that a stop is heard."""
        program = self._program
        if self._start is not None:
            wanted = np.zeros(len(self._state), bool)
            wanted[self._start.basic] = True
            tight = len(wanted) + self._start.tight
            pivots = 10 + 5 * KERNEL_WORK // (1 + len(tight) ** 2)
            self._basis.size[0] = 0
            for done in range(0, len(tight), pivots):
                self._poll()
                dual_simplex.install(program, self._basis, tight[done : done + pivots], wanted)
            self._start = None
        pivots = 100 + 50 * len(program.needs)  # Far more than any LP needs, unless it cycles.
        while True:
            self._poll()
            limits = self._cutoff, self._tolerance, 5 * KERNEL_WORK
            outcome, done, spent, self._cost = dual_simplex.optimise(
                program, self._basis, *limits, self._values, self._reduced
            )
            self.effort, pivots = self.effort + spent // WORK_PER_ROUND, pivots - done
            if outcome != dual_simplex.UNFINISHED or pivots <= 0:
                return outcome == dual_simplex.OPTIMAL and math.isfinite(self._values.sum())
            if self._basis.size[0] + 1 >= (room := len(self._basis.basic)):
                if room >= MOST_TIGHT:
                    return False
                self._basis = self._basis.enlarged(min(room * 3 // 2, MOST_TIGHT))

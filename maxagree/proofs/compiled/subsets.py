"""The plain checker of subsets, with those that have a `u` line left to kernels.

A search closes such a subset in microseconds, far sooner than Python could merge its rows.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from maxagree.exact.matrix import magnitude, times
from maxagree.proofs.compiled.arrays import FEWEST, LEAVES, LINE, MOST_VALUE, NEXT, Rows, Walk
from maxagree.proofs.compiled.subset_rows import SubsetArrays, load_subset
from maxagree.proofs.compiled.text import BlockLines
from maxagree.proofs.compiled.walking import FINISHED, PAUSED, verify
from maxagree.proofs.merging import groups
from maxagree.proofs.subspaces import Checker, Subsets


class CompiledChecker(Checker):
    lines: BlockLines

    def check_many(self, subsets: Subsets) -> tuple[int, int]:
        if self.lines.tag != "u" or self._arrays is None:
            return 0, -1
        (columns, rows), walk = self._arrays, Walk.at_start(self.lines.ahead(), 0)
        columns.subset[:] = sorted(self.positions(subsets.first))
        closed, bound, done = 0, -1, [0, 0]
        while closed < subsets.end - subsets.first:
            outcome, perfect, total = load_subset(walk, rows, columns, self.size)
            while outcome == PAUSED:
                outcome = verify(walk, rows)
            state = walk.state.tolist()
            # A subset has two lines for each leaf, unless it leaves a cone open.
            if outcome != FINISHED or state[LINE] != 2 * state[LEAVES]:
                break
            if state[FEWEST] <= total:
                bound = max(bound, self.unit * (perfect - state[FEWEST]))
            closed, done = closed + 1, [state[LINE], state[NEXT]]
        if closed:
            self.lines.skip(*done)
        return closed, bound

    @cached_property
    def _arrays(self) -> tuple[SubsetArrays, Rows] | None:
        """None if the kernels cannot take the rows."""
        size, kinds = self.weights.shape
        d, threshold = self.size + self.width - self.features, self.rows[:, self.features :]
        if not self.axes or not d or not (threshold != 0).all():
            return None
        values = self._along_every_axis(self.rows)
        if magnitude(values) >= MOST_VALUE:
            return None
        floats = values.astype(np.float64)
        errors = np.where(abs(floats) < 2.0**53, 0, np.ceil(abs(floats) * 2.0**-51))
        codes = np.empty(values.shape, np.int64)
        for code, j in zip(codes, self.order, strict=True):
            pairs = np.column_stack([threshold, self.rows[:, j]])
            firsts, signs = groups(pairs, by_line=self.features < self.width)
            code[:] = signs * (firsts + 1)
        columns = SubsetArrays(
            upper=floats + errors,
            lower=floats - errors,
            codes=codes,
            inequalities=np.sign(self._along_every_axis(self.inequalities)).astype(np.int64),
            weights=np.ascontiguousarray(self.weights, np.int64),
            limits=self.limits,
            subset=np.empty(d, np.int64),
            slots=np.empty(2 << size.bit_length(), np.int64),
            groups=np.empty((size, 1 + 2 * kinds), np.int64),
        )
        rows = Rows.empty(size, d, kinds, size)
        rows.numbers[:], rows.norms[-1], rows.errors[-1] = np.arange(size), 1, 0
        rows.totals[:] = 2 * self.weights.sum(axis=0, dtype=float) + abs(np.append(0, self.limits))
        return columns, rows

    def _along_every_axis(self, rows: np.ndarray) -> np.ndarray:
        """A line of values for each position."""
        scales, shifts = np.array(self.axes, dtype=object).T[:, :, None]
        values = times(rows.T[self.order], scales) + times(rows.T[-1:], shifts)
        return np.ascontiguousarray(values)

"""From the exact table to the floats that the kernels read."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from maxagree.exact.duplicates import chunks
from maxagree.exact.matrix import Matrix, magnitude, narrow
from maxagree.solvers.engines.integer.grid import Grid
from maxagree.solvers.engines.integer.regression import LogisticFit
from maxagree.solvers.engines.integer.rows import LabelledRows
from maxagree.solvers.engines.integer.table import Table
from maxagree.solvers.task import Task


class Prepared(NamedTuple):
    """All that the two searches know of a task before they begin."""

    table: Table
    fit: LogisticFit
    centred: np.ndarray
    """The points less the fit's centre. That only shifts the threshold, but it narrows the scores
    of a box."""
    scale: int
    """The grid holds the centred points divided by this."""
    grid: Grid

    @staticmethod
    def of(task: Task) -> Prepared:
        """This raises `Stop` if the time for a large table runs out."""
        table = task.once(Table.of)
        fit = LogisticFit(table)
        centred = narrow(table.points - narrow(np.array(fit.centre, dtype=object)))
        sizes = np.maximum(centred.max(axis=0, initial=0), -centred.min(axis=0, initial=0))
        scale = 1 << max(magnitude(sizes), magnitude(table.inequalities), 1).bit_length()
        columns = np.empty(centred.shape[::-1])
        for part in chunks(np.arange(len(centred)), task.budget.poll, table.dimension or 1):
            columns[:, part[0] : part[-1] + 1] = _floats(centred[part].T, scale)
        inequalities = np.zeros(table.inequalities.shape)
        if inequalities.size:
            inequalities = Matrix.of_integers(table.inequalities).directions()
        grid = Grid(
            columns,
            _floats(sizes, scale),
            _floats(_steps(centred), scale),
            np.abs(columns[:, fit.sample]) @ fit.focus,
            fit.merits,
            _codes(centred if table.max_features < table.dimension else centred[:0]),
            table.costs,
            table.lost,
            np.ascontiguousarray(inequalities),
            table.rays if table.squared_margin else np.zeros((0, table.dimension + 1)),
            math.sqrt(table.squared_margin),
            table.has_threshold,
            table.max_weight,
            table.max_features,
        )
        return Prepared(table, fit, centred, scale, grid)

    def labelled_rows(self) -> LabelledRows:
        table = self.table
        costs, lost = table.costs, table.lost
        if table.has_threshold:
            # A best threshold equals no score, so exactly one label of each point is wrong.
            lighter = costs.min(axis=2, keepdims=True)
            costs, lost = costs - lighter, lost + lighter.sum(axis=(0, 2))
        by_name = costs.transpose(1, 0, 2).reshape(len(lost), -1)
        names = np.flatnonzero(by_name.any(axis=0))
        lifted = np.vstack([self.grid.columns, np.full(len(costs), -1.0 * table.has_threshold)])
        # The box holds the signs, which are the inequalities of one term.
        kept = np.flatnonzero((table.inequalities != 0).sum(axis=1) > 1)
        others = np.vstack([_floats(table.inequalities[kept].T, self.scale), np.zeros(len(kept))])
        columns = np.hstack([lifted[:, names // 2] * (1 - 2 * (names % 2)), others])
        return LabelledRows(
            np.ascontiguousarray(columns),
            np.abs(columns).max(axis=1, initial=0),
            np.ascontiguousarray(np.pad(by_name[:, names], ((0, 0), (0, len(kept))))),
            lost,
            np.concatenate([names, 2 * len(costs) + kept]),
            len(names),
        )


def _floats(integers: np.ndarray, scale: int) -> np.ndarray:
    """Integers divided by a power of two, each rounded once."""
    exact = integers.astype(object) if scale > 2**62 else integers
    return np.ascontiguousarray(exact / scale, dtype=np.float64)


def _steps(points: np.ndarray) -> np.ndarray:
    """A divisor of each column, such that each divides all the greater ones."""
    divisors = [abs(int(divisor)) for divisor in np.gcd.reduce(points, axis=0)]
    steps, step = [0] * len(divisors), 0
    for j in sorted(range(len(divisors)), key=lambda j: -divisors[j]):
        steps[j] = step = math.gcd(step, divisors[j])
    return np.array([step or max(*steps, 1) for step in steps], dtype=object)


def _codes(points: np.ndarray) -> np.ndarray:
    if points.dtype == object:
        points = np.transpose([np.unique(column, return_inverse=True)[1] for column in points.T])
    return np.ascontiguousarray(points.T, dtype=np.int64)

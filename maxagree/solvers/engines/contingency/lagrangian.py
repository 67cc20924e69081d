"""The Lagrangian relaxation of the caps, which lets one weighted majority speak for all limits.

A solution that keeps to the limit on errors and to every cap also keeps to any sum of these
inequalities with nonnegative dual variables. Under a cap that binds, only such a sum closes any
subset.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from maxagree.numerics.alignment import aligned
from maxagree.numerics.simd import WIDTH
from maxagree.solvers.engines.contingency.columns import Columns
from maxagree.solvers.engines.integer.grid import NEGATIVE, POSITIVE
from maxagree.solvers.engines.integer.table import Table

_EXACT_IN_SINGLES = 2**24
_OBJECTIVE_DUAL = 32
_SAMPLE = 32
_STEPS = (2, 2, 2, 1, 1, 0.5, 0.5, 0.25, 0.25, 0.12, 0.12, 0.06)
"""Each step multiplies or divides a cap's dual variable by this power of two."""


class Lagrangian(NamedTuple):
    """The combined costs are divided by `scale` and rounded down, so that their sums are exact."""

    duals: list[int]
    scale: int
    costs: np.ndarray
    """Like the table's costs, but with the combined cost before the others."""
    nets: np.ndarray
    """For each point, in the lanes of its values: its combined cost as a positive less that as a
    negative. The rows are padded to whole vectors."""
    has_complement: np.ndarray
    """1 in the lane of each yes/no column, and otherwise 0."""

    @staticmethod
    def of(table: Table, columns: Columns, duals: list[int]) -> Lagrangian:
        exact = table.costs.transpose(0, 2, 1).astype(object) @ np.array(duals, dtype=object)
        scale = 1 + int(exact.sum()) // _EXACT_IN_SINGLES
        combined = (exact // scale).astype(np.int64)
        padded = -(-int(columns.lanes[-1]) // WIDTH) * WIDTH
        nets = aligned(np.zeros, len(combined), padded, kind=np.float32)
        nets[:, 0] = combined[:, POSITIVE] - combined[:, NEGATIVE]
        # The column and the value of each lane but the first.
        owners = np.repeat(np.arange(len(columns.order)), np.diff(columns.lanes))
        is_yes_no = np.diff(columns.starts)[owners] == 2
        values = np.arange(1, columns.lanes[-1]) - columns.lanes[owners] + is_yes_no
        has_value = columns.codes[owners] == values.astype(np.uint8)[:, None]
        np.multiply(has_value.T, nets[:, :1], out=nets[:, 1 : columns.lanes[-1]])
        has_complement = np.zeros(padded, np.float32)
        has_complement[1 : columns.lanes[-1]] = is_yes_no
        costs = np.hstack([combined[:, None], table.costs])
        return Lagrangian(duals, scale, costs, nets, has_complement)

    def limits(self, table: Table, count: int) -> np.ndarray:
        """The most that each kind of cost may reach in a solution that beats this count."""
        limits = (table.limits(count) - table.lost).tolist()
        combined = sum(dual * limit for dual, limit in zip(self.duals, limits, strict=True))
        return np.array([min(max(combined // self.scale, -1), _EXACT_IN_SINGLES), *limits])


def choose_duals(table: Table, columns: Columns, good: Sequence[int]) -> list[int]:
    """Duals that give strong bounds on subsets like the `good` one, which are hardest to close."""
    rng, caps = np.random.default_rng(0), (table.caps - table.lost)[1:]
    tables = []
    for _ in range(_SAMPLE):
        others = rng.integers(len(columns.order), size=len(good))
        subset = np.where(rng.random(len(good)) < 0.5, good, others)
        tables.append(_contingency_table(table, columns, subset))
    duals = np.ones(len(caps))
    for step in _STEPS:
        errors = np.array([_least_errors(costs, np.append(1, duals)) for costs in tables])
        weakest = np.argsort(errors @ np.append(1, duals))[: _SAMPLE // 4]
        duals *= 2.0 ** np.where(errors[weakest, 1:].mean(axis=0) > caps, step, -step)
    return [_OBJECTIVE_DUAL, *np.rint(_OBJECTIVE_DUAL * duals).astype(int).tolist()]


def _contingency_table(table: Table, columns: Columns, subset: np.ndarray) -> np.ndarray:
    cells = np.ravel_multi_index(tuple(columns.codes[subset]), np.diff(columns.starts)[subset])
    costs = np.zeros((cells.max() + 1, *table.costs.shape[1:]), np.int64)
    np.add.at(costs, cells, table.costs)
    return costs


def _least_errors(costs: np.ndarray, duals: np.ndarray) -> np.ndarray:
    """The errors of each kind if every cell gives up its cheaper label."""
    cheaper = (duals @ costs).argmin(axis=1)
    return costs[np.arange(len(costs)), :, cheaper].sum(axis=0)

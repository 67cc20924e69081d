"""The memory of the branch and cut."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from maxagree.solvers.engines.integer.boxes import (
    DEPTH,
    NODES,
    WAITING,
    WORK,
)
from maxagree.solvers.engines.integer.covering import Covering
from maxagree.solvers.engines.integer.pool import FloatBox, Pool
from maxagree.solvers.engines.integer.rows import LabelledRows
from maxagree.solvers.engines.integer.separation import Scaling
from maxagree.solvers.engines.integer.simplex import Simplex

# Its further counters: nodes since it was made, conflicts in the covering problem, the slot that
# holds a tie, and how many ties the node has had confirmed, or -1 once it ignores them.
CLOCK, CONFLICTS, TIED_SLOT, TIES = range(3, 7)

_POOL_SIZE = 600  # Every node scans the pool, so a larger one costs more than it saves.


class CutStack(NamedTuple):
    """The nodes that wait, and the workspace of the one in hand."""

    boxes: np.ndarray
    bounds: np.ndarray
    counters: np.ndarray
    candidate: np.ndarray
    states: np.ndarray
    room: np.ndarray
    """The weight of free rows that each sum may still lose."""
    point: np.ndarray
    pool: Pool
    region: FloatBox
    cover: Covering
    lp: Simplex
    scaling: Scaling

    @staticmethod
    def of(rows: LabelledRows) -> CutStack:
        variables, m = rows.columns.shape
        return CutStack(
            np.zeros((DEPTH, 3, variables - 1), np.int64),
            np.zeros(DEPTH, np.int64),
            np.zeros(7, np.int64),
            np.zeros(variables - 1, np.int64),
            np.zeros((DEPTH, m), np.int8),
            np.zeros(len(rows.lost), np.int64),
            np.zeros(variables),
            Pool.of(_POOL_SIZE, variables),
            FloatBox(np.zeros(variables), np.zeros(variables), np.zeros(2)),
            Covering.of(rows, _POOL_SIZE),
            Simplex.of(variables, m),
            Scaling(np.zeros(variables, np.int64), np.zeros(variables)),
        )

    def begin(self, box: np.ndarray, states: np.ndarray, bound: int) -> None:
        self.boxes[0], self.states[0], self.bounds[0] = box, states, bound
        self.counters[[WAITING, NODES, WORK, TIES]] = 1, 0, 0, 0
        slots = self.pool.slots
        slots["size"][slots["exact"]] = 0  # Their multipliers are not kept, so cannot be written.
        slots["written"] = False

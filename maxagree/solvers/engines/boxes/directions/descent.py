"""One run of the compiled search in a region: its arrays, and its state read back."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from maxagree.numerics.alignment import aligned
from maxagree.numerics.transcript import Transcript
from maxagree.solvers.engines.boxes.directions.bound import new_scratch
from maxagree.solvers.engines.boxes.directions.depth_first import search_depth_first
from maxagree.solvers.engines.boxes.directions.regions import Region, Vector, box_at
from maxagree.solvers.engines.boxes.directions.stack import (
    MOST_HALVINGS,
    NODE,
    NUMBER,
    STATE,
    SURELY_RIGHT,
    Stack,
)


class Descent:
    """A depth-first search of the box at the end of a path, or of the whole cube."""

    def __init__(self, region: Region, path: Vector, transcript: Transcript) -> None:
        (d, size), lines = region.rounded.shape, len(region.weights)
        columns, stride = (first := region.block).shape
        depths = MOST_HALVINGS * (d - 1) + 3
        # The rows thin out with depth. If they do not, the search pauses for lack of room.
        blocks = min(depths, 3 * d + 2**16 // stride) + 1
        table = aligned(np.empty, blocks * columns * stride, kind=np.int32)
        table[: first.size] = first.ravel()

        nodes = np.zeros(depths, NODE)
        cube = nodes[0]
        cube["halvings"][d - 1 :], cube["half_widths"][: d - 1] = MOST_HALVINGS, 1
        cube["stride"], cube["size"] = stride, size
        cube["next_step"], cube["children"] = (path[0], 1) if path else (0, 2 * d)
        cube["right_above"] = SURELY_RIGHT + region.metric[:, -1:].sum()
        self._region, self._state, self._nodes = region, np.zeros(1, STATE), nodes
        self._root = max(len(path), 1)
        self._stack = Stack(
            state=self._state,
            nodes=nodes,
            path=np.array(path, np.int64),
            dimension=d,
            table=table,
            floats=table.view(np.float32),
            weights=region.weights,
            limits=np.append(0, region.limits),
            errors=np.zeros((depths, lines), np.int64),
            prices=np.ones((depths, lines), np.float32),
            metric=region.metric,
            wrong=np.empty(stride, np.int32),
            scratch=new_scratch(size),
            transcript=transcript,
        )

    def resume(self, target: int, budget: int, patience: int, proof_size: int) -> tuple[int, ...]:
        """Look for fewer errors than `target`: the outcome, the nodes and the work of this call."""
        self._stack.limits[0] = target - 1 - self._region.errors
        self._state[0] = (self.depth, 0, 0, proof_size)
        outcome = search_depth_first(self._stack, budget, patience)
        return outcome, *self._state[0].item()[1:3]

    @property
    def depth(self) -> int:
        return int(self._state[0]["depth"])

    @property
    def idle(self) -> int:
        """The number of splits in a row that have decided no row."""
        return int(self._nodes[self.depth]["idle"])

    @property
    def can_split(self) -> bool:
        node = self._nodes[self.depth]
        return bool(node["size"] and node["halvings"][node["next_step"] // 2] < MOST_HALVINGS)

    def path(self, depth: int) -> Vector:
        return tuple(self._nodes["entered_by"][1 : depth + 1].tolist())

    def centre(self) -> list[int]:
        return box_at(self.path(self.depth), self._region.dimension)[0]

    def undecided(self) -> np.ndarray:
        node = self._nodes[self.depth]
        start = node["start"] + NUMBER * node["stride"]
        return self._stack.table[start : start + node["size"]].copy()

    def errors(self) -> np.ndarray:
        return self._stack.errors[self.depth].copy()

    def oldest_with_errors(self, errors: np.ndarray) -> int:
        """The depth of the job's largest box around the top one that has at least these errors."""
        enough = self._stack.errors[self._root : self.depth + 1] >= errors
        return self._root + int(enough.all(axis=1).argmax())

    def oldest_with_same_rows(self) -> int:
        return max(self.depth - self.idle, self._root)

    def leave(self, depth: int) -> int:
        """Give up the box at this depth. Tells where in the proof its lines begin."""
        self._state[0]["depth"], self._nodes[depth]["children"] = depth, 0
        return int(self._nodes[depth]["proof_start"])

    def unexplored(self) -> Iterator[tuple[Vector, int]]:
        """The boxes that are left, in the order of the search, each with its certain errors."""
        path = self.path(self.depth)
        for depth in range(self.depth, -1, -1):
            first, errors = int(self._nodes[depth]["next_step"]), int(self._stack.errors[depth, 0])
            for k in range(self._nodes[depth]["children"]):
                yield (*path[:depth], first ^ k if depth else first + k), errors

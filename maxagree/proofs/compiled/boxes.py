"""The plain checker's `Walk` over boxes, with its common lines left to a kernel.

Whatever the kernel stops at goes to the plain checker, which alone refuses a proof.
"""

from __future__ import annotations

import numpy as np

from maxagree.proofs.compiled.box_walking import (
    CHILDREN,
    DEPTH,
    DONE,
    IS_READ,
    NEEDS_ROOM,
    PLACE,
    RIGHT_ABOVE,
    SIZE,
    START,
    STEP,
    State,
    walk_boxes,
)
from maxagree.proofs.compiled.text import BlockLines
from maxagree.proofs.directions import Walk
from maxagree.proofs.rounded_boxes import MOST_HALVINGS, Box


class CompiledWalk(Walk):
    def check_box(self, path: tuple[int, ...]) -> None:
        lines, boxes = self.lines, self.region.boxes
        assert isinstance(lines, BlockLines)
        d, cube = boxes.dimension, boxes.cube()
        depths, kinds = MOST_HALVINGS * (d - 1) + 2, len(cube.errors)
        state = State(
            cursor=np.zeros(5, np.int64),
            frames=np.zeros((depths, 6), np.int64),
            errors=np.zeros((depths, kinds), np.int64),
            halvings=np.zeros((depths, d), np.int64),
            centres=np.zeros((depths, d), np.int64),
            tangents=np.zeros((depths, d), np.int64),
            rows=np.ascontiguousarray(boxes.rows),
            weights=np.ascontiguousarray(boxes.weights),
            metric=np.ascontiguousarray(boxes.metric),
            lengths=boxes.lengths,
            image=np.zeros(d, np.int64),
            sums=np.zeros(d + 2 * kinds),
        )
        cursor, frames, steps = state.cursor, state.frames, np.array(path, np.int64)
        undecided = np.empty((8 * len(boxes.rows), 3), np.int64)
        undecided[: len(boxes.rows)] = np.column_stack([cube.numbers, cube.values, cube.spreads])
        frames[0, SIZE], frames[0, RIGHT_ABOVE] = len(boxes.rows), cube.right_above
        while True:
            limits = np.array([max(limit, -1) for limit in self.limits()], np.int64)
            outcome = walk_boxes(state, undecided, steps, limits, lines.ahead())
            place, count, leaves = cursor[PLACE:].tolist()
            if count:
                lines.skip(count, place)
            if leaves:
                self.accept_leaves()
            if outcome == DONE:
                return
            if outcome == NEEDS_ROOM:
                undecided = np.vstack([undecided, undecided])
            elif not count or lines.tag not in ("s", "b"):  # Otherwise a block of text has ended.
                self._check_other_line(state, undecided)

    def _check_other_line(self, state: State, undecided: np.ndarray) -> None:
        lines, depth = self.lines, state.cursor[DEPTH]
        if lines.tag == "e":
            self.read_claim()
            return
        frame, path = state.frames[depth], tuple(state.frames[1 : depth + 1, STEP].tolist())
        state.cursor[IS_READ] = True
        if lines.tag == "o":
            self.leave_open(path)
        elif lines.tag == "f" and not path:
            lines.take("f", 0)
            frame[CHILDREN] = 2 * self.region.boxes.dimension
        else:
            numbers, values, spreads = undecided[frame[START] :][: frame[SIZE]].T
            errors, tangent = state.errors[depth], state.tangents[depth]
            self.check_all(Box(path, errors, numbers, values, spreads, tangent, frame[RIGHT_ABOVE]))

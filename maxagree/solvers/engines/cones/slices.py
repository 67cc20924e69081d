"""One slice of work on a job: the compiled search, and exact steps where it stalls."""

from __future__ import annotations

from itertools import chain
from typing import NamedTuple

import numpy as np

from maxagree.exact.convex import Direction, strict_feasibility
from maxagree.exact.matrix import magnitude
from maxagree.proofs.stream import line
from maxagree.solvers.engines.cones.cone import OpenCone, Plan, Vector
from maxagree.solvers.engines.cones.deepening import next_goal
from maxagree.solvers.engines.cones.degeneracy import split_at_common_zero, split_exactly
from maxagree.solvers.engines.cones.depth_first import FEW_ROWS, search_depth_first
from maxagree.solvers.engines.cones.path import Path
from maxagree.solvers.engines.cones.stack import (
    FINISHED,
    NEEDS_ONE_CONFLICT,
    PAUSED,
    PROMISING,
    Room,
    Stack,
)
from maxagree.solvers.engines.cones.values import Rows, new_stack

# Work is counted and not timed, so that a run can be repeated. In one millisecond the kernels
# make about this many passes over a vector of rows, divided by the dimension plus 2.
_WORK_PER_MS = 300_000
# A return to Python and an exact step cost about this much, apart from their passes over the rows.
_VISIT_MS, _EXACT_STEP_MS = 0.2, 1.0
# That is an exact step in up to these dimensions, on values that are well short of these bits.
_STEP_DIMENSION, _STEP_BITS = 4, 400
# An exact value costs about as much as this many units of compiled work.
_EXACT_VALUE_WORK = 20
# Taking up a job costs a pass over all the rows. To repay it, a slice is extended by the work of
# several passes, but never by so long that a request to stop has to wait.
_EXTRA_PASSES, _MOST_EXTRA_MS = 8, 400
# After a second stall, the search backtracks to a cone with up to this many times as many rows.
_BACKTRACK_GROWTH = 4


def work_per_ms(dimension: int) -> int:
    """The units of `Stack.state.work` that the kernels do in about one millisecond."""
    return _WORK_PER_MS // (dimension + 2)


class _Takeover(NamedTuple):
    """A frame that Python took over from the compiled search, with the plan that replaces it."""

    number: int
    proof_start: int
    plan: Plan


class Slice:
    """Proves that cones have `target` errors or more, lowering it for each better `witness`.

    A job is first probed with goals up to `probe_share` of the target.
    """

    def __init__(
        self, rows: Rows, target: int, effort: float, proving: bool, probe_share: float, room: Room
    ) -> None:
        self.target = target
        self.witness: Vector | None = None
        self.nodes = 0
        self.probed = False
        self._rows, self._proving, self._room = rows, proving, room
        self._highest_goal = probe_share * target
        self._per_ms = work_per_ms(rows.dimension)
        extra = min(_EXTRA_PASSES * rows.floats.size, _MOST_EXTRA_MS * self._per_ms)
        self._budget = int(effort * self._per_ms) + extra
        self._granted = self._budget

    @property
    def spent(self) -> float:
        """Milliseconds so far, by the work counter."""
        return (self._granted - self._budget) / self._per_ms

    def run(self, piece: OpenCone) -> Plan:
        """Search until the budget is spent. The cones in the answer are left open."""
        if plan := self._probe(piece):
            self.probed = True
            return plan
        done: Plan = []
        to_do: Plan = [piece]
        while to_do and (self._budget > 0 or not done):
            item = to_do.pop()
            if isinstance(item, bytes):
                done.append(item)
            else:
                to_do += reversed(
                    self._exact_step(item) if item.cone.stalled else self._search(item)
                )
        return done + to_do[::-1]

    def _search(self, piece: OpenCone) -> Plan:
        """Search in compiled code. The cones in which it stalls come back as open cones."""
        self._charge(_VISIT_MS)
        values = self._rows.values(piece.cone)
        self._budget -= _EXACT_VALUE_WORK * values.computed_exactly
        stack = new_stack(piece.cone, values, self._rows, self._proving, self._room)
        path = Path(piece.cone, stack)
        takeovers: list[_Takeover] = []
        while (outcome := self._resume(stack, self.target)) not in (FINISHED, PAUSED):
            self._charge(_VISIT_MS)
            if outcome == PROMISING and self._offer(path.best_point()):
                continue
            if outcome == NEEDS_ONE_CONFLICT:
                depth = int(stack.frames["same_errors_from"][path.depth])
                plan = path.stalled(depth, piece)
            else:
                depth, plan = self._take_over(path, piece, takeovers)
            frame = stack.frames[depth]
            # The frames that were taken over since this one was entered lie within it.
            while takeovers and takeovers[-1].number > frame["number"]:
                takeovers.pop()
            takeovers.append(_Takeover(frame["number"], frame["proof_start"], plan))
            stack.state["depth"], stack.transcript.used[0] = depth - 1, frame["proof_start"]
        plan, text, start = [], stack.transcript.take(), 0
        for takeover in takeovers:
            plan += [text[start : takeover.proof_start], *takeover.plan]
            start = takeover.proof_start
        return [*plan, text[start:], *path.unexplored(piece)]

    def _take_over(self, path: Path, job: OpenCone, takeovers: list[_Takeover]) -> tuple[int, Plan]:
        """A frame to take away from a stalled search, and what to do with its cone instead.

        Rows that vanish on a whole face stall one small cone after another. So at a second stall
        nearby, go back to a large cone and make the face one of its own.
        """
        depth, above = path.oldest_similar(1), path.oldest_similar(_BACKTRACK_GROWTH)
        if takeovers and takeovers[-1].number > path.number(above):
            piece = OpenCone(path.cone(above), path.lower_bound(above, job))
            rows, _, values = self._rows.exact_values(piece.cone)
            self._charge_exact_step(values)
            if plan := split_at_common_zero(piece, values, np.isin(rows, path.rows(depth))):
                return above, plan
        return depth, path.stalled(depth, job)

    def _probe(self, piece: OpenCone) -> Plan:
        """Raise a job's lower bound, and split the job if it is too large for that."""
        cone, lower_bound = piece
        if cone.stalled or next_goal(lower_bound) > self._highest_goal:
            return []
        values, enough = self._rows.values(cone), self._budget * 7 // 8
        while self._budget > enough and (goal := next_goal(lower_bound)) <= self._highest_goal:
            self._charge(_VISIT_MS)
            stack = new_stack(cone, values, self._rows, proving=False, room=self._room)
            outcome = self._resume(stack, goal)
            if outcome == PAUSED:
                return Path(cone, stack).split_top(OpenCone(cone, lower_bound), goal)
            if outcome != FINISHED:  # A tie or a better solution: the full search deals with both.
                return []
            lower_bound = goal
        return [OpenCone(cone, lower_bound)]

    def _exact_step(self, piece: OpenCone) -> Plan:
        self.nodes += 1
        rows, errors, values = self._rows.exact_values(piece.cone)
        self._charge_exact_step(values)
        self._budget -= _EXACT_VALUE_WORK * values.size
        slacks = self._rows.limits - errors[1:]
        if (slacks < 0).any():
            return [line("x")]
        if errors[0] >= self.target:
            return [line("b", errors[:1])]
        # In a direction that beats the target, each row that weighs more than a slack is right.
        slacks = np.append(self.target - 1 - errors[0], slacks)
        forced = (self._rows.all_weights[:, rows] > slacks[:, None]).any(axis=0)
        if forced.sum() <= FEW_ROWS and (forced.all() or (len(slacks) > 1 and forced.any())):
            self._charge_exact_step(values)
            facets = np.eye(self._rows.dimension, dtype=int).tolist()
            answer = strict_feasibility(values[forced].tolist() + facets)
            if not isinstance(answer, Direction):
                rows = rows[forced]
                conflict = ((rows[i], t) for i, t in zip(*answer, strict=True) if i < len(rows))
                return [line("c", [self.target, *chain.from_iterable(conflict)])]
            if forced.all():
                self._offer(piece.cone.point(dict(enumerate(answer.w))))
                return [line("b", errors[:1])]
        return split_exactly(OpenCone(piece.cone, max(piece.lower_bound, int(errors[0]))), values)

    def _resume(self, stack: Stack, target: int) -> int:
        state = stack.state[0]
        nodes, state["work"] = int(state["nodes"]), 0
        outcome = search_depth_first(stack, target, self._budget if nodes else max(self._budget, 1))
        self.nodes += int(state["nodes"]) - nodes
        self._budget -= int(state["work"])
        return outcome

    def _offer(self, direction: Vector) -> bool:
        """Recount a direction exactly, and keep it if it is better."""
        errors = self._rows.errors(direction)
        if errors >= self.target:
            return False
        self.target, self.witness = errors, direction
        return True

    def _charge_exact_step(self, values: np.ndarray) -> None:
        """It solves linear systems in fractions, whose digits grow with the dimension."""
        size = max(1, self._rows.dimension / _STEP_DIMENSION)
        length = 1 + size * magnitude(values[:1]).bit_length() / _STEP_BITS
        self._charge(_EXACT_STEP_MS * size**2 * length)

    def _charge(self, milliseconds: float) -> None:
        self._budget -= int(milliseconds * self._per_ms) + self._rows.floats.size // 16

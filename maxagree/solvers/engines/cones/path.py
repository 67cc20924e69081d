"""Reading the stack of the compiled search back into exact integers."""

from __future__ import annotations

import math

import numpy as np

from maxagree.proofs.stream import line
from maxagree.solvers.engines.cones.cone import Cone, OpenCone, Plan, Vector
from maxagree.solvers.engines.cones.stack import Stack, undecided_places

_MOST_SPLIT_DEPTH = 6
"""An unfinished probe becomes jobs down to this depth. Deeper ones would be too small to pay."""


class Path:
    """The frames of a search as exact cones, which the splits on the way to them define."""

    def __init__(self, cone: Cone, stack: Stack) -> None:
        self._stack, self._frames = stack, stack.frames
        # For each frame from 1 on, this caches the number of its node and its cone.
        self._known = [(0, cone)]

    @property
    def depth(self) -> int:
        return int(self._stack.state["depth"][0])

    def cone(self, depth: int) -> Cone:
        """The cone of a frame that has been examined."""
        numbers, known = self._frames["number"], self._known
        while len(known) > 1 and (len(known) > depth or known[-1][0] != numbers[len(known)]):
            known.pop()
        while len(known) < depth:
            half = self._halves(known[-1][1], len(known))[self._frames["visits"][len(known)] - 1]
            known.append((numbers[len(known) + 1], half))
        return known[-1][1]

    def lower_bound(self, depth: int, job: OpenCone) -> int:
        return max(job.lower_bound, int(self._frames["lower_bound"][depth]))

    def stalled(self, depth: int, job: OpenCone) -> Plan:
        """A plan that leaves a frame's cone to an exact step."""
        return [OpenCone(self.cone(depth)._replace(stalled=True), self.lower_bound(depth, job))]

    def number(self, depth: int) -> int:
        return int(self._frames["number"][depth])

    def rows(self, depth: int) -> np.ndarray:
        """The numbers of a frame's undecided rows."""
        return self._stack.rows[undecided_places(self._stack, depth)]

    def oldest_similar(self, growth: float) -> int:
        """The oldest frame with at most this multiple of the undecided rows of the top one."""
        depth, sizes = self.depth, self._frames["size"]
        most = growth * sizes[depth]
        while depth > 1 and sizes[depth - 1] <= most and not self._frames["free"][depth - 1]:
            depth -= 1
        return depth

    def best_point(self) -> Vector:
        """The top frame's mix, moved off the boundary if it has left out a generator."""
        cone, stack = self.cone(self.depth), self._stack
        shares = (stack.mixes[self.depth] * stack.lengths[self.depth]).tolist()
        parts = [math.frexp(share if 0 < share < math.inf else 0) for share in shares]
        least = min((exponent for fraction, exponent in parts if fraction), default=0)
        if not all(shares):
            least -= 64 + max(abs(x) for g in cone.generators for x in g).bit_length()
        whole = (int(f * 2**24) << (exponent - least) if f else 1 for f, exponent in parts)
        return cone.point(dict(enumerate(whole)))

    def unexplored(self, job: OpenCone) -> list[OpenCone]:
        """The cones that a paused search has still to visit, in its order."""
        if self.depth == 1:
            return [job]
        pieces: list[OpenCone] = []
        for depth in range(self.depth - 1, 0, -1):
            entered = self._frames["visits"][depth]
            first = entered - 1 if depth == self.depth - 1 else entered
            halves = self._halves(self.cone(depth), depth)[first:]
            pieces += [OpenCone(half, self.lower_bound(depth, job)) for half in halves]
        return pieces

    def split_top(self, job: OpenCone, goal: int) -> Plan:
        """The top levels of a paused probe as open cones. Those that it finished have the goal."""
        before: Plan = []
        after: Plan = []
        for depth in range(1, min(self.depth, _MOST_SPLIT_DEPTH + 1)):
            frame, lower_bound = self._frames[depth], self.lower_bound(depth, job)
            first, second = self._halves(job.cone, depth)
            split = [frame[name] for name in ("p", "a", "q", "b")]
            before.append(line("f") if frame["free"] else line("s", split))
            if frame["visits"] == 2:
                before.append(OpenCone(first, goal))
            else:
                after.append(OpenCone(second, lower_bound))
            job = OpenCone(second if frame["visits"] == 2 else first, lower_bound)
        return [*before, job, *after[::-1]]

    def _halves(self, cone: Cone, depth: int) -> list[Cone]:
        frame = self._frames[depth]
        return (cone if cone.free else cone._replace(idle=int(frame["idle"]))).children(frame)

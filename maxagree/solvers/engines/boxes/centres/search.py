"""The box search, as a tree for the driver to explore."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from maxagree.exact.convex import primitive
from maxagree.numerics.transcript import Transcript
from maxagree.proofs.stream import line
from maxagree.solvers.engines.boxes.centres import depth_first
from maxagree.solvers.engines.boxes.centres.cloud import Cloud, found_at
from maxagree.solvers.engines.boxes.centres.cospherical import Sphere, solve_sphere
from maxagree.solvers.engines.boxes.centres.depth_first import BOUND, DEPTH, HEIGHT, SIDE, Descent
from maxagree.solvers.engines.boxes.centres.frames import Box, Frame
from maxagree.solvers.engines.boxes.centres.slabs import Slab, find_slabs
from maxagree.solvers.engines.boxes.centres.smallest_ball import smallest_ball
from maxagree.solvers.runtime import NOTHING, Found, Job, SliceResult
from maxagree.stopping import Poll, Stop, never

WORK_PER_MILLISECOND = 600_000
"""The kernel counts work in numbers handled, and handles about this many in a millisecond."""
_FRAMES_KEPT = 256
"""A frame can be computed again, so this limit on memory costs only time."""
_SETS_KEPT = 256
"""Every stalled box scans the remembered conflicts, so there must be few."""
_FLAT = 2
"""This entry in a node means that its points are nearly coplanar, so slabs are worth finding."""

Path = tuple[int, ...]


class BoxSearch:
    """A node is a tuple of steps: a half (0 or 1), `_FLAT`, or ``~i`` to give up point i."""

    checkpoint_key = "BoxSearch"

    def __init__(self, cloud: Cloud, poll: Poll = never) -> None:
        self.unmerged, self.poll = cloud, poll
        self.cloud = cloud = cloud.merged(poll)
        rows = np.arange(len(cloud))
        self.root = Frame.of(cloud, Box.around(cloud.points), rows, rows[:0], poll)
        self.spheres: dict[tuple[Fraction, ...], Sphere] = {}
        self.conflicts: list[frozenset[int]] = []
        """Recent sets of points whose smallest ball is larger than the radius."""
        self._frames: dict[bytes, Frame] = {}

    def __getstate__(self) -> dict[str, Any]:
        # A cluster worker is cancelled rather than told to stop.
        return {**vars(self), "poll": never, "spheres": {}, "_frames": {}}

    def identity(self) -> Sequence[Any]:
        return self.cloud.identity()

    def roots(self) -> list[Job]:
        return [Job((), int(self.cloud.weights.sum()))]

    def work(self, job: Job, best: np.ndarray, effort: float, proving: bool) -> SliceResult:
        try:
            return _Slice(self, job, proving).run(best, int(effort * WORK_PER_MILLISECOND))
        except Stop:
            return SliceResult([job], NOTHING, 0)

    def improve(self, round: int, incumbent: Found) -> Found:
        """The middles of the boxes are incumbents as good as those of a local search."""
        return NOTHING

    def locate(self, path: Path) -> tuple[Frame, int]:
        """The frame that a box belongs to, and the length of that frame's own path."""
        frame, depth = self.root, 0
        on_the_way: dict[bytes, Frame] = {}
        key = bytes(path)  # A path can have thousands of steps, and bytes hash far sooner.
        while len(path) >= (end := depth + len(frame.quadrics.axes)):
            frame = self._frames.get(key[:end]) or self._zoom(frame, path[depth:end])
            on_the_way[key[:end]], depth = frame, end
        # The frames on the way stay, however many they are, as the next box is mostly near.
        is_full = len(self._frames) > _FRAMES_KEPT + len(on_the_way)
        self._frames = on_the_way if is_full else self._frames | on_the_way
        return frame, depth

    def _zoom(self, frame: Frame, path: Path) -> Frame:
        self.poll()
        return Frame.of(self.cloud, frame.box_at(path), *possible_rows(frame, path), self.poll)


def possible_rows(frame: Frame, path: Path) -> tuple[np.ndarray, np.ndarray]:
    """The points that a box of the frame leaves undecided, and those that it holds throughout."""
    state = Descent.at(frame.quadrics, path, np.arange(len(frame.rows)), Transcript.of_size(0))
    # Against an unbeatable count, the kernel classifies the points in this one box and closes it.
    depth_first.descend(frame.quadrics, state, np.array([2**61]), 0, False)
    inside = np.concatenate([frame.inside, frame.rows[state.status == depth_first.IN]])
    return frame.rows[state.status == depth_first.OPEN], inside


class _Slice:
    """One call of `work`: the kernel's descent, and exact reasoning wherever that stalls."""

    def __init__(self, search: BoxSearch, job: Job, proving: bool) -> None:
        self.search, self.cloud, self.proving = search, search.cloud, proving
        path = tuple(entry for entry in job.node if entry in (0, 1))
        self.given_up = [~entry for entry in job.node if entry < 0]
        self.frame, self.depth = search.locate(path)
        self.job, self.below = job, len(path) - self.depth
        order = np.flatnonzero(~np.isin(self.frame.rows, self.given_up))
        transcript = Transcript.of_size(2**21 if proving else 0)
        self.state = Descent.at(self.frame.quadrics, path[self.depth :], order, transcript)
        inside = np.setdiff1d(self.frame.inside, self.given_up, assume_unique=True)
        held = self.cloud.lines[:, inside].sum(axis=1)
        self.state.stack[0, depth_first.INSIDE] = held[0]
        self.state.stack[0, depth_first.CAPS :: 2] = held[1:]
        if job.node and job.node[-1] < 0:  # The parent had stalled in this very box.
            self.state.stack[0, depth_first.IDLE] = depth_first.FRESHLY_STALLED
        self.open: list[Job] = []
        self.found = NOTHING
        self.lines: list[bytes] = []
        self.spheres: dict[tuple[Fraction, ...], Sphere] = {}
        own = path[self.depth :]
        slabs = self._slabs(own, self._possible(own)) if _FLAT in job.node else []
        self.lines += [line("w", slab.normal) for slab in slabs]
        self.slabs_written = len(slabs)
        if slabs:
            table = np.array([slab.in_frame(self.frame.box) for slab in slabs])
            self.state = self.state._replace(slabs=table)

    def run(self, best: np.ndarray, allowance: int) -> SliceResult:
        f, state = self.frame.quadrics, self.state
        # Every job looks at all rows of its frame first, which must not use up the slice.
        allowance += 20 * f.linear.size if allowance else 0
        resume = False
        while True:
            record = state.counters[depth_first.BEST]
            stalled = depth_first.descend(f, state, best, allowance, resume)
            if state.counters[depth_first.BEST] > record:
                self._offer(state.counters[depth_first.BEST], self.frame.box.at(state.solution))
            self.lines.append(state.transcript.take())
            if not stalled:
                break
            state.counters[depth_first.WORK] += WORK_PER_MILLISECOND + 100 * f.linear.size
            resume = not self._resolve()
            if not resume and state.box[depth_first.IDLE] >= f.patience:
                # The same points would stall the boxes on the stack, so resolve those unsplit.
                waiting = state.stack[: state.counters[HEIGHT]]
                alike = waiting[:, depth_first.UNDECIDED] == state.box[depth_first.UNDECIDED]
                waiting[alike, depth_first.IDLE] = f.patience
        for box in state.stack[: state.counters[HEIGHT]].tolist():
            self.open.append(Job(self._node(box[DEPTH] - 1) + (box[SIDE],), box[BOUND]))
        self.search.spheres.update(self.spheres)
        nodes = int(state.counters[depth_first.NODES])
        return SliceResult(
            self.open, self.found, nodes, b"".join(self.lines) if self.proving else b""
        )

    def _resolve(self) -> bool:
        """Close a stalled box or hand it on as new jobs. False if it should be split further."""
        f, (depth, bound) = self.frame.quadrics, self.state.box[[DEPTH, BOUND]].tolist()
        path, flatter = tuple(self.state.sides[:depth].tolist()), False
        if depth >= f.small:
            slabs = self._slabs(path, possible := self._possible(path))
            for slab in slabs:
                if slab.excludes(self.frame.box_at(path)):
                    self.lines += [line("w", slab.normal), line("h", [self.slabs_written])]
                    self.slabs_written += 1
                    return True
            if self._resolve_exactly(*possible):
                return True
            flatter = len(slabs) > len(self.state.slabs)
        if depth < len(f.axes) and not flatter:
            return False
        self.lines.append(line("o"))
        self.open.append(Job(self._node(depth) + (_FLAT,) * flatter, bound))
        return True

    def _possible(self, path: Path) -> tuple[np.ndarray, np.ndarray]:
        undecided, inside = possible_rows(self.frame, path)
        for row in self.given_up:
            undecided, inside = undecided[undecided != row], inside[inside != row]
        return undecided, inside

    def _slabs(self, path: Path, possible: tuple[np.ndarray, np.ndarray]) -> list[Slab]:
        return find_slabs(self.cloud, self.frame.box_at(path), *possible, self.search.poll)

    def _resolve_exactly(self, undecided: np.ndarray, inside: np.ndarray) -> bool:
        """Ask whether all the points that are still possible fit one ball, wherever it may be."""
        cloud, rows = self.cloud, np.concatenate([undecided, inside])
        if not cloud.meets_caps(rows):
            self.lines.append(line("x"))
            return True
        few = len(undecided) <= 2 * cloud.points.shape[1] + 2
        if not few and any(map(set(rows.tolist()).issuperset, self.search.conflicts)):
            return False
        ball, bound = smallest_ball(cloud, rows, self.search.poll), int(cloud.weights[rows].sum())
        if cloud.fits(ball.squared):
            self._offer(bound, ball.point)
            self.lines.append(line("x"))
        elif few:
            self._branch_on_conflict(ball.support, ball.weights, inside, bound)
        elif ball.squared == cloud.squared_radius:
            self._close_on_sphere(ball.point)
        else:
            self.search.conflicts = [frozenset(ball.support), *self.search.conflicts[:_SETS_KEPT]]
            return False
        return True

    def _branch_on_conflict(
        self, rows: Sequence[int], coefficients: Sequence[Fraction], inside: np.ndarray, bound: int
    ) -> None:
        """No ball holds all these rows, so give up each in turn, unless the box holds it."""
        node = self._node(int(self.state.box[DEPTH]))
        doubtful = [row not in inside for row in rows]
        terms = zip(
            self.cloud.first_row[list(rows)], primitive(coefficients), doubtful, strict=True
        )
        self.lines.append(line("k", (number for term in terms for number in term)))
        for row in np.compress(doubtful, rows).tolist():
            self.open.append(Job((*node, ~row), bound - int(self.cloud.weights[row])))

    def _close_on_sphere(self, center: tuple[Fraction, ...]) -> None:
        sphere = self.spheres.get(center) or self.search.spheres.get(center)
        if sphere is None:
            sphere = solve_sphere(self.search.unmerged, center, self.proving, self.search.poll)
            self.lines.append(sphere.proof)
            self.spheres[center] = sphere._replace(proof=b"")
        self._offer(sphere.weight, sphere.center)
        self.lines.append(line("t", found_at(0, center).witness))

    def _offer(self, count: Any, center: Sequence[Fraction]) -> None:
        if count > self.found.count:
            self.found = found_at(count, center)
            self.state.counters[depth_first.BEST] = count

    def _node(self, depth: int) -> Path:
        return self.job.node + tuple(self.state.sides[self.below : depth].tolist())

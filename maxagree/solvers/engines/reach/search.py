"""The clique search on the reach graph, as a tree for the driver to explore."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from maxagree.exact.convex import primitive
from maxagree.numerics.wolfe import new_corral
from maxagree.proofs.stream import line
from maxagree.solvers.engines.boxes.centres.cloud import Cloud, found_at
from maxagree.solvers.engines.boxes.centres.smallest_ball import smallest_ball
from maxagree.solvers.engines.reach.colouring import as_bits, as_mask, colour
from maxagree.solvers.engines.reach.geometry import Enclosure, Geometry
from maxagree.solvers.runtime import NOTHING, Found, Job, SliceResult
from maxagree.stopping import Poll, Stop, never

_MOST_COLOURED_CAPS = 3
"""Each costs a colouring at every node, so only those with the least to spare get one."""


class ReachSearch:
    """A job's node is a set of candidates as bits, and then the chosen points.

    At the roots nothing is chosen, and the number is the first of a block of anchors.
    """

    checkpoint_key = "ReachSearch"

    def __init__(self, cloud: Cloud, seed: int, poll: Poll) -> None:
        cloud = cloud.merged(poll)
        self.geometry, self.seed, self.poll = Geometry(cloud, poll), seed, poll
        self.cloud = cloud.take(self.geometry.order)
        n, d = self.geometry.points.shape
        self.block = min(max(10**8 // (n * (d + 30)), 16), 256)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "poll": never}  # A cluster worker is cancelled, not told to stop.

    def identity(self) -> Sequence[Any]:
        return self.cloud.identity()

    def roots(self) -> list[Job]:
        totals, n = self.cloud.weights.cumsum().tolist(), len(self.cloud)
        return [Job((k,), totals[min(k + self.block, n) - 1]) for k in range(0, n, self.block)]

    def work(self, job: Job, best: np.ndarray, effort: float, proving: bool) -> SliceResult:
        piece = _Slice(self, int(best[0]), proving)
        try:
            jobs = piece.search(job, effort) if job.node[1:] else piece.open_anchors(job.node[0])
        except Stop:
            return SliceResult([job], piece.found, 0)
        return SliceResult(jobs, piece.found, piece.nodes, b"".join(piece.lines), piece.spent)

    def improve(self, round: int, incumbent: Found, work: float = 30) -> Found:
        """Grow balls from random points, mostly inner ones."""
        random = np.random.default_rng([self.seed, round])
        piece = _Slice(self, incumbent.count, False)
        while piece.spent < work:
            piece.grow(int(len(self.cloud) * random.random() ** 3), 3 * work)
        return piece.found


class _Graph(NamedTuple):
    """The reach graph of one node's candidates. A vertex is a place in `points`."""

    points: np.ndarray
    apart: list[int]
    weights: list[list[int]]
    weighty: list[int]
    """For each line, the vertices that have some weight on it."""


class _Level:
    """A node: the sets that have the chosen points, and otherwise only these vertices."""

    def __init__(self, graph: _Graph, chosen: tuple[int, ...], held: list[int], vertices: int):
        self.graph, self.chosen, self.held, self.vertices = graph, chosen, held, vertices
        self.branches: int | None = None
        """The vertices that still need a branch. After that, the line `closing` closes the rest."""
        self.closing = b""

    def candidates(self) -> np.ndarray:
        return self.graph.points[as_mask(self.vertices, len(self.graph.points))]


class _Slice:
    """One call of `work`."""

    def __init__(self, search: ReachSearch, best: int, proving: bool) -> None:
        self.cloud, self.geometry, self.poll = search.cloud, search.geometry, search.poll
        self.block, self.proving = search.block, proving
        self.corral = new_corral(self.geometry.points.shape[1])
        self.needs = [best + 1, *self.cloud.needs.tolist()]
        """What a better set needs of each line."""
        self.found, self.nodes, self.spent = NOTHING, 0, 0.0
        self.lines: list[bytes] = []

    def grow(self, seed: int, work: float) -> None:
        """Keep taking in the point that is nearest to the centre."""
        geometry, chosen = self.geometry, np.array([seed])
        squares = geometry.squares(slice(None), geometry.points[seed])
        near = np.flatnonzero(squares <= 4 * geometry.wide**2)
        self.spent += 0.1 + geometry.points.size / 3e5
        while (ball := geometry.enclose(chosen, self.corral)).squared < geometry.wide**2:
            squares = geometry.squares(near, ball.center)
            self.offer(near, squares, ball)
            self.spent += 0.1 + len(near) * len(ball.center) / 3e5
            # Where many points fit, they are taken in batches.
            held = int((squares <= geometry.wide**2).sum())
            wanted = max(len(chosen) + 1, (len(chosen) + held + 1) // 2)
            if wanted > len(near) or self.spent > work:
                break
            squares[near.searchsorted(chosen)] = 0
            chosen = near[np.argpartition(squares, wanted - 1)[:wanted]]

    def open_anchors(self, start: int) -> list[Job]:
        """A job for each anchor of the block whose earlier neighbours weigh enough."""
        weights, end = self.cloud.lines, min(start + self.block, len(self.cloud))
        first, near = self.geometry.neighbours(start, end)
        bounds = weights[:, start:end].copy()
        anchors, others = np.divmod(np.flatnonzero(near), end - first)
        for bound, each in zip(bounds, weights, strict=True):
            bound += np.bincount(anchors, each[first + others], end - start).astype(np.int64)
        kept = np.flatnonzero((self.needs <= bounds.T).all(axis=1))
        self.nodes += 1
        self.spent += 0.1 + near.size * (self.geometry.points.shape[1] + 30) / 2e7
        self._write("a", (start + kept).tolist())
        sets = zip(kept.tolist(), as_bits(near[kept]), strict=True)
        return [Job((bits << first, start + k), int(bounds[0, k])) for k, bits in sets]

    def search(self, job: Job, effort: float) -> list[Job]:
        """Depth first. A child first tries the graph of its parent, and then builds its own."""
        candidates = np.flatnonzero(as_mask(job.node[0], len(self.cloud)))
        if self.cloud.weights[np.append(candidates, job.node[1:])].sum() < self.needs[0]:
            self._write("c", [0])  # The incumbent has risen since the job was opened.
            return []
        root = self.enter(job.node[1:], candidates)
        stack, has_stepped = [root] if root else [], False
        while stack and (self.spent < effort or not has_stepped):
            has_stepped = True
            if not self.branches(stack[-1]):
                self.lines.append(stack.pop().closing)
            elif not self.branches(child := self.next_child(stack[-1])):
                self.lines.append(child.closing)
            elif level := self.enter(child.chosen, child.candidates()):
                stack.append(level)
        jobs = []
        for level in stack:
            mask = np.zeros((1, len(self.cloud)), bool)
            mask[0, level.candidates()] = True
            bound = level.held[0] + int(self.cloud.weights[mask[0]].sum())
            jobs.append(Job((*as_bits(mask), *level.chosen), bound))
        return jobs

    def enter(self, chosen: tuple[int, ...], candidates: np.ndarray) -> _Level | None:
        """The node with a graph of its own, or None if the chosen points do not fit."""
        cloud, geometry, own = self.cloud, self.geometry, np.array(chosen)
        ball, held = geometry.enclose(own, self.corral), cloud.lines[:, own].sum(axis=1).tolist()
        self.nodes += 1
        self.spent += 0.1
        if ball.squared >= geometry.wide**2:
            self._write("k", chain(*zip(ball.support, ball.multipliers, strict=True)))
            return None
        every = np.concatenate([own, candidates])
        squares = geometry.squares(every, ball.center)
        self.offer(every, squares, ball)
        if all(map(int.__ge__, held, self.needs)):  # Floats cannot tell whether they fit.
            smallest, self.spent = smallest_ball(cloud, own, self.poll), self.spent + 1
            if not cloud.fits(smallest.squared):
                terms = zip(smallest.support, primitive(smallest.weights), strict=True)
                self._write("k", chain(*terms))
                return None
            self.found, self.needs[0] = found_at(held[0], smallest.point), held[0] + 1
        self._write("g", chain(*zip(ball.support, ball.multipliers, strict=True)))
        # The nearest are coloured first, so the branches go to those with the fewest neighbours.
        order = np.argsort(squares := squares[len(own) :])
        points = candidates[order[squares[order] <= geometry.farthest(ball)]]
        weights, apart = cloud.lines[:, points], geometry.apart(ball, points, self.poll)
        self.spent += 0.1 + len(points) ** 2 * (len(ball.center) + 300) / 1.5e7
        graph = _Graph(points, apart, weights.tolist(), as_bits(weights > 0))
        return _Level(graph, chosen, held, (1 << len(points)) - 1)

    def offer(self, points: np.ndarray, squares: np.ndarray, ball: Enclosure) -> None:
        """Count those of the points that are certainly in the ball with this centre."""
        held = self.cloud.lines[:, points[np.sqrt(squares) < self.geometry.narrow]].sum(axis=1)
        if held[0] and (held >= self.needs).all():
            self.found = found_at(held[0], self.geometry.exact(ball.center))
            self.needs[0] = self.found.count + 1

    def branches(self, level: _Level) -> int:
        """Colour the level once, for the line of weights that leaves the fewest branches."""
        if level.branches is None:
            graph, vertices = level.graph, level.vertices
            lacking = [need - held for need, held in zip(self.needs, level.held, strict=True)]
            lines = [k for k in range(len(lacking)) if lacking[k] > 0]
            if len(lines) > 1 + _MOST_COLOURED_CAPS:
                possible = self.cloud.lines[:, level.candidates()].sum(axis=1)
                lines = sorted(lines, key=lambda k: possible[k] / lacking[k])[:_MOST_COLOURED_CAPS]
            colourings = {
                k: colour(
                    vertices & graph.weighty[k], graph.apart, graph.weights[k], lacking[k] - 1
                )
                for k in lines
            }
            self.spent += len(lines) * (0.005 + vertices.bit_count() / 2000)
            if not lines:  # The chosen points may be better already, which only `enter` settles.
                return -1
            k = min(lines, key=lambda k: colourings[k].uncovered.bit_count())
            classes, level.branches = colourings[k]
            if self.proving:
                names = graph.points.tolist()
                parts = ((w, len(part), *map(names.__getitem__, part)) for w, part in classes)
                level.closing = line("c", chain([k], *parts))
        return level.branches

    def next_child(self, level: _Level) -> _Level:
        """Choose the last vertex that needs a branch. It is no candidate for the later ones."""
        graph, vertex = level.graph, self.branches(level).bit_length() - 1
        level.branches = self.branches(level) ^ 1 << vertex
        level.vertices ^= 1 << vertex
        chosen = *level.chosen, int(graph.points[vertex])
        self._write("b", chosen[-1:])
        held = [
            each + weights[vertex] for each, weights in zip(level.held, graph.weights, strict=True)
        ]
        return _Level(graph, chosen, held, level.vertices & ~graph.apart[vertex])

    def _write(self, tag: str, numbers: Any) -> None:
        if self.proving:
            self.lines.append(line(tag, numbers))

"""Checking the clique search for balls.

A node stands for the sets that have its *chosen* points, and otherwise only its candidates. Its
graph joins two candidates unless no ball holds both and the chosen points. A leaf whose sets all
break a cap, or fit no ball, has the bound -1. `proofs.points` reads the constraints as caps.

    order b row ...    One row for each distinct point. The other lines name a point by its place
                       here. The roots are the blocks of b points.
    job n              The nodes below open node `n` follow, depth first.
    a x ...            At a root: each of these opens the node that chooses it, with the earlier
                       points within reach as candidates. Their weight bounds any other x.
    g x m ...          A new graph. With these multipliers on chosen points, let c be their mean
                       and r^2 their mean squared distance from it. A centre z has |z - c|^2 + r^2
                       <= R^2. That rules out candidates, and pairs of them.
    k x m ...          A leaf in which that r^2 shows that the chosen points fit no ball.
    b x                Branch. The node that chooses x follows, and then the one without x.
    c l w n x... ...   A leaf with a colouring. Each class has a weight, and n points that are not
                       adjacent. The classes, and what they leave of each candidate's weight, bound
                       line l: the objective if that is 0, and otherwise a cap that is not met.

Nodes that a job does not reach stay open. They are numbered from the bottom of its stack.

The reference computes the graphs in integers. Floats are far quicker, and are used for a ball that
is widened by more than their rounding errors.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from maxagree.exact.duplicates import chunks
from maxagree.exact.matrix import magnitude, squared_norms
from maxagree.proofs.jobs import check_jobs
from maxagree.proofs.points import Points, Rows
from maxagree.proofs.statement import Statement
from maxagree.proofs.stream import Lines
from maxagree.stopping import never

_WIDENING = 1e-9
"""Of the radius. It covers the errors in products of offsets that are at most two radii long."""


class _Sets(NamedTuple):
    chosen: tuple[int, ...]
    candidates: int
    """The bits of their places in `points`."""
    points: np.ndarray
    graph: dict[int, tuple[int, int]]
    """For each of these points, its own bit and those of its neighbours."""


def check(statement: Statement, lines: Lines, screened: bool = True) -> int:
    """Unless `screened`, no float is used."""
    points = Points(statement, Rows.of(statement), lines)
    block, *rows = lines.take("order", 1 + len(points))
    order = points.named(rows)
    lines.require(block > 0 and len(set(order.tolist())) == len(points), "expected each point once")
    roots = [range(k, min(k + block, len(points))) for k in range(0, len(points), block)]
    return check_jobs(lines, roots, _Checker(points, order, lines, screened).check_job)


class _Around(NamedTuple):
    """Lengths in any one unit, with c as the origin."""

    candidates: np.ndarray
    squared: Any
    """This is r^2."""
    squared_radius: Any
    squared_diameter: Any


class _InIntegers:
    underflow = 0

    def __init__(self, points: Points, order: np.ndarray) -> None:
        self.points, self.squared_radius = points.integers[order], points.squared_radius
        self.squared_diameter = points.squared_diameter

    def within_reach(self, block: range) -> Iterator[np.ndarray]:
        """For each point of the block, the earlier ones that may share a ball with it."""
        for x in block:
            squares = squared_norms(self.points[:x] - self.points[x])
            yield np.flatnonzero(squares <= self.squared_diameter)

    def around(self, candidates: np.ndarray, support: list[int], m: np.ndarray) -> _Around:
        x, chosen = (self.points[each].astype(object) for each in (candidates, support))
        (top, bottom), mass, moment = self.squared_radius.as_integer_ratio(), m.sum(), m @ chosen
        spread = mass * (m @ (chosen * chosen).sum(axis=1)) - moment @ moment
        squares = top * bottom * mass**2, self.squared_diameter * (bottom * mass) ** 2
        return _Around((mass * x - moment) * bottom, spread * bottom**2, *squares)


class _InFloats:
    underflow = 1e-200
    """A smaller product may have lost all its digits."""

    def __init__(self, points: Points, order: np.ndarray) -> None:
        origin = points.integers[0]
        scale = max(magnitude(points.integers - origin), 1)
        floats, squared_radius, squared_diameter = points.rounded(origin, scale)
        self.points = np.ascontiguousarray(floats[order])
        self.centred = self.points - self.points.mean(axis=0)
        self.norms = np.square(self.centred).sum(axis=1)
        noise = math.sqrt(floats.shape[1]) * 2.0**-48
        self.radius = math.sqrt(squared_radius) * (1 + _WIDENING) + noise
        self.diameter = math.sqrt(squared_diameter) * (1 + _WIDENING) + 2 * noise

    def within_reach(self, block: range) -> Iterator[np.ndarray]:
        norms = self.norms[: block.stop]
        limit = self.diameter**2 + (self.points.shape[1] + 8) * 2.0**-48 * self.norms.max()
        for anchors in chunks(np.array(block), never, 1 + len(norms) // 100):
            # By the triangle inequality, points much nearer to the mean are out of reach.
            nearest = max(math.sqrt(norms[anchors].min()) - math.sqrt(limit), 0) ** 2
            first = int((norms >= nearest).argmax())
            products = self.centred[anchors] @ self.centred[first : block.stop].T
            products -= norms[first:] / 2
            are_near = products >= (norms[anchors, None] - limit) / 2
            for x, near in zip(anchors, are_near, strict=True):
                yield first + np.flatnonzero(near[: x - first])

    def around(self, candidates: np.ndarray, support: list[int], m: np.ndarray) -> _Around:
        """The unit is the radius."""
        shares, first = (m / m.sum()).astype(float), self.points[support[0]]
        x, chosen = ((self.points[each] - first) / self.radius for each in (candidates, support))
        mean = shares @ chosen
        squared = shares @ np.square(chosen - mean).sum(axis=1)
        return _Around(x - mean, squared, 1, (self.diameter / self.radius) ** 2 + _WIDENING)


class _Checker:
    def __init__(self, points: Points, order: np.ndarray, lines: Lines, screened: bool) -> None:
        self.points, self.order, self.lines = points, order, lines
        self.weights, self.needs = points.weights[:, order], points.needs
        self.listed: list[list[int]] = self.weights.tolist()
        self.exact = _InIntegers(points, order)
        self.geometry = _InFloats(points, order) if screened else self.exact

    def check_job(self, root: range | _Sets) -> tuple[int, list[Any]]:
        if isinstance(root, range):
            return self._anchors(root)
        lines, stack, bound = self.lines, [root], -1
        while stack and lines.tag not in ("job", "end"):
            node = stack.pop()
            if lines.tag == "g":
                stack.append(self._with_new_graph(node, *self._terms(node, "g")))
            elif lines.tag == "k":
                self._conflict(*self._terms(node, "k"))
            elif lines.tag == "b":
                (x,) = lines.take("b", 1)
                lines.require(0 <= x < len(self.points), "no such point")
                lines.require(node.graph or not node.candidates, "expected a graph")
                # The search may not know that x is ruled out. No set of the node has it then.
                bit, neighbours = node.graph.get(x, (0, 0))
                rest = node.candidates & ~bit
                stack.append(_Sets(node.chosen, rest, node.points, node.graph))
                stack.append(_Sets((*node.chosen, x), rest & neighbours, node.points, node.graph))
            else:
                bound = max(bound, self._colouring(node, lines.take("c")))
        return bound, [_without_graph(node.chosen, _candidates(node)) for node in stack]

    def _anchors(self, block: range) -> tuple[int, list[_Sets]]:
        opened, nodes, bound = self.lines.take("a"), {}, -1
        self.lines.require(all(x in block for x in opened), "a point is not in the block")
        for x, earlier in zip(block, self.geometry.within_reach(block), strict=True):
            possible = self.weights[:, x] + self.weights[:, earlier].sum(axis=1)
            if x in opened:
                nodes[x] = _without_graph((x,), earlier)
            elif (possible[1:] >= self.needs).all():
                bound = max(bound, int(possible[0]))
        return bound, [nodes[x] for x in opened]

    def _terms(self, node: _Sets, tag: str) -> tuple[list[int], np.ndarray]:
        numbers = self.lines.take(tag)
        points, multipliers = numbers[::2], numbers[1::2]
        self.lines.require(len(points) == len(multipliers), "a group is cut short")
        self.lines.require(set(points) <= set(node.chosen), "a point is not chosen")
        self.lines.require(sum(multipliers) > 0 <= min(multipliers), "these are no multipliers")
        return points, np.array(multipliers, object)

    def _conflict(self, points: list[int], m: np.ndarray) -> None:
        ball = self.exact.around(np.zeros(0, np.int64), points, m)
        excess = ball.squared - ball.squared_radius
        self.lines.require(excess > 0 if self.points.closed else excess >= 0, "these points fit")

    def _with_new_graph(self, node: _Sets, support: list[int], m: np.ndarray) -> _Sets:
        """The test of a pair is sound for any convex weights, so their rounding does no harm."""
        points = _candidates(node)
        x, squared, squared_radius, squared_diameter = self.geometry.around(points, support, m)
        norms, room = (x * x).sum(axis=1), squared_radius - squared
        # A candidate that fits has |x| <= R + sqrt(room), which is squared twice here.
        beyond = np.maximum(norms - squared_radius - room, 0)
        kept = beyond * beyond <= 4 * squared_radius * room
        points, x, norms, sets = points[kept], x[kept], norms[kept], []
        excess = norms - squared
        for rows in chunks(np.arange(len(x)), never, len(x) + 1):
            products, own_norms, own_excess = x[rows] @ x.T, norms[rows, None], excess[rows, None]
            # Two candidates get the weights a / total and b / total, and the chosen ones the rest.
            a = np.maximum(own_excess * norms - excess * products, 0)
            b = np.maximum(excess * own_norms - own_excess * products, 0)
            total = np.maximum(2 * (own_norms * norms - products * products), a + b)
            growth = a * (total * own_excess - a * own_norms - 2 * b * products)
            growth += b * (total * excess - b * norms)
            adjacent = growth <= room * total * total + self.geometry.underflow
            adjacent &= own_norms + norms - 2 * products <= squared_diameter
            sets += [int.from_bytes(row, "little") for row in np.packbits(adjacent, 1, "little")]
        graph = {point: (1 << k, sets[k]) for k, point in enumerate(points.tolist())}
        return _without_graph(node.chosen, points)._replace(graph=graph)

    def _colouring(self, node: _Sets, numbers: list[int]) -> int:
        lines, graph = self.lines, node.graph
        lines.require(numbers and 0 <= numbers[0] < len(self.listed), "no such line of weights")
        weights, start, covered = self.listed[numbers[0]], 1, dict.fromkeys(numbers, 0)
        bound = sum(map(weights.__getitem__, node.chosen))
        while start < len(numbers):
            lines.require(start + 1 < len(numbers), "a class is cut short")
            weight, size, reached = numbers[start], numbers[start + 1], 0
            lines.require(weight >= 0 and size >= 0, "a number is negative")
            for x in numbers[start + 2 : start + 2 + size]:
                if x in graph:
                    bit, neighbours = graph[x]
                    if bit & reached:
                        lines.fail("two points of a class are adjacent")
                    reached |= neighbours | bit
                    covered[x] += weight
            bound, start = bound + weight, start + 2 + size
        bound += sum(max(weights[x] - covered.get(x, 0), 0) for x in _candidates(node).tolist())
        if numbers[0]:
            lines.require(bound < int(self.needs[numbers[0] - 1]), "the cap may be met")
        return -1 if numbers[0] else bound


def _without_graph(chosen: tuple[int, ...], candidates: np.ndarray) -> _Sets:
    return _Sets(chosen, (1 << len(candidates)) - 1, candidates, {})


def _candidates(node: _Sets) -> np.ndarray:
    packed = np.frombuffer(node.candidates.to_bytes(len(node.points) // 8 + 1, "little"), np.uint8)
    return node.points[np.unpackbits(packed, count=len(node.points), bitorder="little").view(bool)]

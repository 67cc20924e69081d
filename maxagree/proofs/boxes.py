"""Checking the box search for balls.

Point x is right for the centre z when f(z) = |x - z|^2 - R^2 is negative, or zero with a margin.
A node stands for the centres in a box at which certain points, given up earlier, are wrong. The
checker works out by itself which points each box decides. A leaf's bound has to hold at one centre
only, if the leaf has it: that of the smallest ball around a best set of points.

Under constraints that set is the best feasible one, and a leaf without any has the bound -1.
`proofs.points` reads the constraints as caps.

Rows count from 0, and equal rows are one point. The lines of `proofs.grid` may come first, and end
the proof if they leave no row. After `box`, each line but `job`, `q`, `w`, `sphere` and `done`
deals with the next node, depth first.

    box u c... h...       The root has the middle c/u and half widths h/u, and holds all points.
    job n                 The nodes below open node `n` follow.
    s axis side           Halve the box; the lower (0) or upper (1) half comes first.
    x                     A leaf with the count bound of docs/box-search.md, or with the bound -1 if
                          its possible points break a cap.
    d row m ...           A leaf with the dual bound. The checker scales the multipliers.
    m row row w ...       A leaf with the matching bound; each pair loses the weight `w`.
    q k                   After `d` or `m`: that bound is on the weights of cap `k`, and shows that
                          the box cannot meet it.
    k row m branch ...    sum m_i f_i shows that these rows are never all right in the box. Each row
                          with `branch` 1 opens a node that gives it up; the box must hold the
                          others throughout.
    w a...                The normal of the job's next slab, counted from 0.
    h k                   A leaf that a plane with normal `k` parts from its rim. Its bound is the
                          weight that it holds throughout.
    t u c...              A leaf whose possible points all lie within R of c/u. That sphere's bound
                          applies.
    sphere u c..., done   Between them, a cone proof for the rays from c/u to the points at distance
                          R. If a cap has some of them, it is one of `proofs.subspaces`.
    o                     The node stays open.

Nodes that a job does not reach stay open too. They are numbered last, from the bottom of its stack.
"""

from dataclasses import replace
from itertools import chain
from math import gcd, lcm
from typing import Any, NamedTuple

import numpy as np

from maxagree.exact.matrix import narrow
from maxagree.problems.constraint_arrays import Cap
from maxagree.proofs import cones, subspaces
from maxagree.proofs.box_screen import Leaves, Piece, Screen, distances, error_of
from maxagree.proofs.grid import drop_rows
from maxagree.proofs.jobs import check_jobs
from maxagree.proofs.points import Points, Rows
from maxagree.proofs.statement import Statement
from maxagree.proofs.stream import Lines

_GROUP = {"d": 2, "m": 3, "k": 3}
"""The numbers of these lines come in groups of this size."""


class _Box(NamedTuple):
    low: np.ndarray
    high: np.ndarray
    zoom: int
    """The corners are in units of 1 / (the checker's unit * zoom)."""
    undecided: np.ndarray
    inside: tuple[np.ndarray, ...]
    """The points that are right everywhere in the box, in batches."""
    held: np.ndarray
    """Their weight on each line."""


class _LeafLine(NamedTuple):
    """A line that closes a node or leaves it open."""

    node: int
    tag: str
    numbers: list[int]
    line: int
    """Of weights: 0, or one more than the number of the cap in a `q` line."""
    place: int
    """The line's number in the certificate."""


def check(statement: Statement, lines: Lines, screened: bool = True) -> int:
    """Unless `screened`, no float is used."""
    rows, dropped = drop_rows(statement, lines)
    if not len(rows.numbers):
        return dropped
    checker = _Checker(statement, rows, lines, screened)
    bound = check_jobs(lines, [checker.root], checker.check_job)
    lines.require(checker.spheres_used <= checker.spheres.keys(), "a sphere was never solved")
    return max([dropped, bound, *checker.spheres.values()])


class _Checker:
    def __init__(self, statement: Statement, rows: Rows, lines: Lines, screened: bool) -> None:
        self.statement, self.rows, self.lines, self.screened = statement, rows, lines, screened
        self.points = points = Points(statement, rows, lines)
        self.weights, self.needs = points.weights, points.needs
        unit, *box = lines.take("box", 1 + 2 * rows.above.shape[1])
        lines.require(unit > 0, "the unit is not positive")
        # In this unit the points, the box and the squared radius are integers.
        self.unit = lcm(unit, statement.squared.denominator, points.unit)
        self.integers = points.integers.astype(object) * (self.unit // points.unit)
        self.squared_radius = int(statement.squared * self.unit**2)
        middle, half = np.array(box, dtype=object).reshape(2, -1) * (self.unit // unit)
        low, high = middle - half, middle + half
        # Moving a centre onto a box that holds all points brings it nearer to each of them.
        holds = (low <= self.integers.min(axis=0)) & (self.integers.max(axis=0) <= high)
        lines.require(holds.all(), "the box misses a point")
        self.root = _Box(low, high, 1, np.arange(len(points)), (), 0 * self.weights[:, 0])
        self.origin, self.scale = middle, max(*half, 1)
        self.rounded = points.rounded(middle, self.scale, self.unit // points.unit)
        self.total, self.bound = int(self.weights[0].sum()), -1
        self.normals: list[np.ndarray] = []
        self.spheres: dict[tuple[int, ...], int] = {}
        self.spheres_used: set[tuple[int, ...]] = set()

    def check_job(self, root: _Box) -> tuple[int, list[_Box]]:
        piece, parents, steps = self._read_piece()
        nodes, last_read = {0: self._decide(root)}, self.lines.number

        def exact(number: int) -> _Box:
            path = [number]
            while path[-1] not in nodes:
                path.append(parents[path[-1]])
            for child in reversed(path[:-1]):
                parent = parents[child]
                half = _halved(nodes[parent], piece.axes[parent], child - piece.lower[parent])
                nodes[child] = self._decide(half)
            return nodes[number]

        leaves = [step for step in steps if step.tag not in ("k", "o")]
        bounds = self._screen(nodes[0], piece, leaves)
        for step in sorted(leaves, key=lambda step: -bounds[step.node]):
            if bounds[step.node] > self.bound:
                self.lines.number = step.place
                self.bound = max(self.bound, self._leaf(exact(step.node), step))
        left_open = []
        for step in steps:
            if step.tag in ("k", "o"):
                node, self.lines.number = exact(step.node), step.place
                left_open += self._conflict(node, step.numbers) if step.tag == "k" else [node]
        self.lines.number = last_read
        return self.bound, left_open

    def _read_piece(self) -> tuple[Piece, list[int], list[_LeafLine]]:
        """Also each node's parent, and the steps. A node that is not reached has the step `o`."""
        lines, d, self.normals = self.lines, len(self.origin), []
        axes, lower, parents, depths, stack, steps = [-1], [0], [0], [0], [0], []
        while stack and (tag := lines.tag) not in ("job", "end"):
            if tag == "sphere":
                self._solve_sphere()
            elif tag == "w":
                self.normals.append(np.array(lines.take("w", d), dtype=object))
            elif tag == "s":
                node, half, (axis, first) = stack.pop(), len(axes), lines.take("s", 2)
                lines.require(0 <= axis < d, "no such axis")
                axes[node], lower[node] = axis, half
                axes += -1, -1
                lower += 0, 0
                parents += node, node
                depths += depths[node] + 1, depths[node] + 1
                stack += (half, half + 1) if first else (half + 1, half)
            else:
                numbers = lines.take() if tag in ("x", "t", "h", *_GROUP) else lines.take("o", 0)
                lines.require(len(numbers) % _GROUP.get(tag, 1) == 0, "a group is cut short")
                place, line = lines.number, 0
                if lines.tag == "q" and tag in ("d", "m"):
                    line = 1 + lines.take("q", 1)[0]
                    lines.require(0 < line < len(self.weights), "no such cap")
                steps.append(_LeafLine(stack.pop(), tag, numbers, line, place))
        steps += [_LeafLine(node, "o", [], 0, lines.number) for node in stack]
        return Piece(axes, lower, max(depths)), parents, steps

    def _screen(self, root: _Box, piece: Piece, leaves: list[_LeafLine]) -> list[float]:
        """For each node, a bound that floats prove."""
        if not self.screened or len(leaves) < 4:
            return [np.inf] * len(piece.axes)
        box = self._rounded_box(root)
        screen = Screen(self.points, self.rounded, piece, box, root.undecided, root.held)
        for tag, apply in (("d", screen.apply_duals), ("m", screen.apply_matchings)):
            if steps := [step for step in leaves if step.tag == tag and step.numbers]:
                nodes, _, numbers, lines, _ = zip(*steps, strict=True)
                try:
                    groups = np.fromiter(chain(*numbers), np.int64).reshape(-1, _GROUP[tag])
                except OverflowError:
                    continue
                self.lines.require(groups.min() >= 0, "a number is negative")
                groups[:, :-1] = self.points.named(groups[:, :-1])
                sizes = [len(each) // _GROUP[tag] for each in numbers]
                owners = np.repeat(np.arange(len(steps)), sizes)
                apply(Leaves(np.array(nodes), np.array(lines), owners, groups))
        return screen.bounds.tolist()  # type: ignore[no-any-return]

    def _rounded_box(self, node: _Box) -> tuple[np.ndarray, np.ndarray]:
        """Its middle and half widths, in the coordinates of the rounded points."""
        doubled = node.low + node.high - 2 * node.zoom * self.origin, node.high - node.low
        middle, half = (np.array(doubled) / (2 * node.zoom * self.scale)).astype(float)
        return middle, half

    def _decide(self, node: _Box) -> _Box:
        ever, always = np.ones((2, len(node.undecided)), bool)
        doubtful: Any = slice(None)
        if self.screened and len(node.undecided) > 8:
            middle, half = self._rounded_box(node)
            squares = distances(self.rounded.points[node.undecided] - middle, half)
            f = np.sum(squares, axis=2) - self.rounded.squared_radius
            ever, always = f < 0
            doubtful = (np.abs(f) <= error_of(len(half), 0)).any(axis=0)
        if len(points := node.undecided[doubtful]):
            ever[doubtful], always[doubtful] = map(self._right, self._range(node, points))
        return node._replace(
            undecided=node.undecided[ever & ~always],
            inside=(*node.inside, node.undecided[always]),
            held=node.held + self.weights[:, node.undecided[always]].sum(axis=1),
        )

    def _range(self, node: _Box, points: Any) -> tuple[np.ndarray, np.ndarray]:
        """The least and the greatest value on the box of each point's f."""
        x, squared_radius = self.integers[points] * node.zoom, self.squared_radius * node.zoom**2
        below, above = node.low - x, x - node.high
        nearest = (np.maximum(np.maximum(below, above), 0) ** 2).sum(axis=1)
        return nearest - squared_radius, (np.minimum(below, above) ** 2).sum(
            axis=1
        ) - squared_radius

    def _right(self, f: Any) -> Any:
        return f <= 0 if self.points.closed else f < 0

    def _leaf(self, node: _Box, step: _LeafLine) -> int:
        if step.tag in ("t", "h"):
            return (self._tie if step.tag == "t" else self._hull)(node, step.numbers)
        undecided = self.weights[:, node.undecided]
        possible = node.held + undecided.sum(axis=1)
        spare = possible[1:] - self.needs
        if (spare < 0).any():
            return -1
        if step.tag == "x":
            return int(possible[0])
        # No feasible centre loses a point that a cap needs, so it may weigh as much as all.
        is_needed = (undecided[1:] > spare[:, None]).any(axis=0)
        raised = np.where(is_needed, self.total, undecided[step.line])
        weights = dict(zip(node.undecided.tolist(), raised.tolist(), strict=True))
        lost = (self._dual if step.tag == "d" else self._matching)(node, step.numbers, weights)
        if step.line:
            return -1 if lost > int(spare[step.line - 1]) else int(possible[0])
        return int(possible[0]) - lost

    def _dual(self, node: _Box, numbers: list[int], weights: dict[int, int]) -> int:
        """If the sum of m_i f_i is positive throughout the box, only wrong points can make it so.

        Let top_i be the maximum of f_i on the box. Point i adds at most m_i top_i to the sum, so
        each unit of wrong weight adds at most max(m_i top_i / weight_i).
        """
        terms = {i: m for i, m in self._groups(numbers, 2) if m and i in weights}
        least, mass = self._least(node, terms)
        if least <= 0:
            return 0
        _, tops = self._range(node, list(terms))
        rates = zip(terms.values(), tops, map(weights.__getitem__, terms), strict=True)
        return min(-(-least * weight // (mass * m * top)) for m, top, weight in rates if top > 0)

    def _matching(self, node: _Box, numbers: list[int], weights: dict[int, int]) -> int:
        """Pairs that are never both right in the box, each charged to the weights of both."""
        spare = weights.copy()
        lost, seconds = 0, self.points.named(numbers[1::3]).tolist()
        for (i, _, amount), k in zip(self._groups(numbers, 3), seconds, strict=True):
            if i in spare and k in spare:
                self.lines.require(
                    not self._right(self._least(node, {i: 1, k: 1})[0]), "a pair fits"
                )
                spare[i] -= amount
                spare[k] -= amount
                lost += amount
        self.lines.require(min(spare.values(), default=0) >= 0, "a weight is overspent")
        return lost

    def _conflict(self, node: _Box, numbers: list[int]) -> list[_Box]:
        """One of these points is wrong. A child gives up each that the box does not hold."""
        groups = self._groups(numbers, 3)
        least, mass = self._least(node, {i: m for i, m, _ in groups})
        self.lines.require(mass and not self._right(least), "these points are no conflict")
        inside = np.concatenate(node.inside)
        held = all(i in inside for i, _, branch in groups if not branch)
        self.lines.require(held, "a point of the conflict needs a branch")
        # No centre of the box is wrong on a point that the box holds, so such a child is empty.
        empty = node._replace(undecided=node.undecided[:0], inside=(), held=self.root.held)
        return [
            empty if i in inside else node._replace(undecided=node.undecided[node.undecided != i])
            for i, _, branch in groups
            if branch
        ]

    def _hull(self, node: _Box, numbers: list[int]) -> int:
        """The centre of a set's smallest ball is in the convex hull of its farthest points.

        The *rim* is the points that can be as far from a centre as some undecided point. If the set
        has an undecided point, its farthest points are on the rim. So in a box that misses the
        rim's hull, the set has no undecided point.
        """
        self.lines.require(
            len(numbers) == 1 and 0 <= numbers[0] < len(self.normals), "no such slab"
        )
        if len(node.undecided):
            w, live = self.normals[numbers[0]], np.concatenate([node.undecided, *node.inside])
            least, most = self._range(node, live)
            rim = self.integers[live[most >= least[: len(node.undecided)].min()]] @ w * node.zoom
            ends = w * node.low, w * node.high
            apart = rim.max() < np.minimum(*ends).sum() or rim.min() > np.maximum(*ends).sum()
            self.lines.require(apart, "the slab does not separate the box from the rim")
        return -1 if (node.held[1:] < self.needs).any() else int(node.held[0])

    def _tie(self, node: _Box, center: list[int]) -> int:
        """All points still possible lie in the closed ball of a sphere, whose bound then holds."""
        _, f = self._around(center, np.concatenate([node.undecided, *node.inside]))
        self.lines.require((f <= 0).all(), "a point lies outside the sphere")
        self.spheres_used.add(tuple(center))
        return -1

    def _solve_sphere(self) -> None:
        """If |x - c| is the radius, an open ball at z holds x only when (x - c).(z - c) > 0."""
        center = self.lines.take("sphere")
        offsets, f = self._around(center, np.arange(len(self.points)))
        is_tie = not self.points.closed and (f == 0).any()
        self.lines.require(is_tie, "there is no tie on this sphere")
        statement, of_row = self.statement, self.points.of_row[self.rows.numbers]
        tied = self.rows.weights[:, (f == 0)[of_row]]
        spare = self.weights[1:, f <= 0].sum(axis=1) - self.needs
        masks = zip(tied[1:] > 0, spare.tolist(), strict=True)
        caps = tuple(Cap(rows, most) for rows, most in masks if rows.any())
        self.lines.require(all(cap.most >= 0 for cap in caps), "the sphere passes a cap")
        # A cap may have only some of the rows at one point, so under caps the rows stay apart.
        points = of_row[(f == 0)[of_row]] if caps else f == 0
        rays = narrow(np.array([ray // gcd(*ray) for ray in offsets[points]], dtype=object))
        if caps and (arrays := statement.constraints):
            d, none = rays.shape[1], np.zeros(len(rays), bool)
            arrays = replace(arrays, required=none, caps=caps, counted=np.ones(d, bool))
            arrays = replace(arrays, inequalities=np.zeros((0, d), np.int64))
            hemisphere = Statement("rays", rays, tied[0], statement.margin)
            bound = subspaces.check(replace(hemisphere, constraints=arrays), self.lines)
        else:
            hemisphere = Statement("rays", rays, self.weights[0, points], statement.margin)
            bound = cones.check(hemisphere, self.lines)
        self.lines.take("done", 0)
        self.spheres[tuple(center)] = -1 if bound < 0 else int(self.weights[0, f < 0].sum()) + bound

    def _around(self, center: list[int], points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Positive multiples of x - c and of f(c), for c given as a unit and its coordinates."""
        self.lines.require(len(center) == len(self.origin) + 1 and center[0] > 0, "no centre")
        offsets = self.integers[points] * center[0] - np.array(center[1:], dtype=object) * self.unit
        return offsets, (offsets**2).sum(axis=1) - self.squared_radius * center[0] ** 2

    def _least(self, node: _Box, terms: dict[int, int]) -> tuple[int, int]:
        """The least sum of m_i f_i on the box, as a numerator over the sum of the m_i.

        The sum is least at the place in the box nearest to the weighted mean of the points.
        """
        if not terms:
            return 0, 0
        m, x = np.array(list(terms.values()), dtype=object), self.integers[list(terms)] * node.zoom
        mass, moment = sum(m), m @ x
        gap = np.maximum(np.maximum(mass * node.low - moment, moment - mass * node.high), 0)
        spread = mass * (m @ (x**2).sum(axis=1)) - moment @ moment
        return gap @ gap + spread - mass**2 * self.squared_radius * node.zoom**2, mass

    def _groups(self, numbers: list[int], size: int) -> list[tuple[int, ...]]:
        """Groups of numbers, none negative, that each begin with a row."""
        self.lines.require(min(numbers, default=0) >= 0, "a number is negative")
        points = self.points.named(numbers[::size]).tolist()
        return list(zip(points, *(numbers[k::size] for k in range(1, size)), strict=True))


def _halved(node: _Box, axis: int, side: int) -> _Box:
    if (node.low[axis] + node.high[axis]) % 2:
        node = node._replace(low=2 * node.low, high=2 * node.high, zoom=2 * node.zoom)
    corner = (node.low if side else node.high).copy()
    corner[axis] = (node.low[axis] + node.high[axis]) // 2
    return node._replace(low=corner) if side else node._replace(high=corner)

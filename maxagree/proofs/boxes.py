"""Checking the box search for balls.

Point x is right for the centre z when f(z) = |x - z|^2 - R^2 is negative, or zero with a margin.
A node stands for the centres in a box at which certain points, given up earlier, are wrong. The
checker works out by itself which points each box decides. A leaf's bound has to hold at one centre
only, if the leaf has it: that of the smallest ball around a best set of points.

Under constraints that set is the best feasible one, and a leaf without any has the bound -1.
Each constraint is read as a cap: the points held must have enough of its weight.

Rows count from 0, and equal rows are one point. After `box`, each line but `job`, `q`, `w`,
`sphere` and `done` deals with the next node, depth first.

    box u c... h...       The root has the middle c/u and half widths h/u, and holds all points.
    job n                 The nodes below open node `n` follow.
    s axis side           Halve the box; the lower (0) or upper (1) half comes first.
    x                     A leaf with the count bound of docs/box-search.md, or with the bound -1 if
                          its possible points break a cap.
    d row m ...           A leaf with the dual bound. The checker scales the multipliers.
    m row row w ...       A leaf with the matching bound; each pair loses the weight `w`.
    q k                   After `d` or `m`: that bound is on the weights of cap `k`, and shows that
                          the box cannot meet it. The required rows come first, and caps that
                          nothing can break are not counted.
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

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import gcd, lcm
from typing import Any, NamedTuple

import numpy as np

from maxagree.exact.matrix import narrow
from maxagree.problems.constraint_arrays import Cap
from maxagree.proofs import cones, subspaces
from maxagree.proofs.jobs import check_jobs
from maxagree.proofs.statement import Statement
from maxagree.proofs.stream import Lines


class _Node(NamedTuple):
    low: np.ndarray
    high: np.ndarray
    zoom: int
    """The corners are in units of 1 / (the checker's unit * zoom)."""
    undecided: np.ndarray
    inside: tuple[np.ndarray, ...]
    """The points that are right everywhere in the box, in batches."""
    secured: int
    """Their weight."""
    needs: np.ndarray
    """For each cap, what these points leave to be met."""


def check(statement: Statement, lines: Lines) -> int:
    d = statement.rows.shape[1] - 1
    box = lines.take("box", 1 + 2 * d)
    lines.require(box[0] > 0, "the unit is not positive")
    checker = _Checker(statement, lines, box[0])
    middle, half = np.array(box[1:], dtype=object).reshape(2, d) * (checker.unit // box[0])
    # Moving a centre onto a box that holds all points brings it nearer to each of them.
    lines.require((abs(checker.points - middle) <= half).all(), "the box misses a point")
    root = _Node(
        middle - half, middle + half, 1, np.arange(len(checker.points)), (), 0, checker.needs
    )
    bound = check_jobs(lines, [root], checker.check_job)
    lines.require(checker.spheres_used <= checker.spheres.keys(), "a sphere was never solved")
    return max([bound, *checker.spheres.values()])


class _Checker:
    def __init__(self, statement: Statement, lines: Lines, unit: int) -> None:
        self.statement, self.lines, self.closed = statement, lines, bool(statement.margin)
        # Equal rows are one point. `self.point` gives its number for each row.
        numbers: dict[tuple[int, ...], int] = {}
        self.point = [numbers.setdefault(tuple(r), len(numbers)) for r in statement.rows.tolist()]
        self.weights = np.zeros(len(numbers), np.int64)
        np.add.at(self.weights, self.point, statement.weights)
        self.total = int(self.weights.sum())
        arrays = statement.constraints
        every = (Cap(arrays.required, 0), *arrays.caps) if arrays else ()
        self.caps = [cap for cap in every if statement.weights[cap.rows].sum() > cap.most]
        self.shares = np.zeros((len(self.caps), len(numbers)), np.int64)
        for share, cap in zip(self.shares, self.caps, strict=True):
            np.add.at(share, self.point, statement.weights * cap.rows)
        self.needs = self.shares.sum(axis=1) - np.array([cap.most for cap in self.caps], np.int64)
        rows = np.array(list(numbers), dtype=object)
        # In this unit the points and the squared radius are integers.
        self.unit = lcm(unit, statement.squared.denominator, *set(rows[:, -1]))
        self.points = rows[:, :-1] * (self.unit // rows[:, -1:])
        self.squared_radius = int(statement.squared * self.unit**2)
        self.normals: list[np.ndarray] = []
        self.spheres: dict[tuple[int, ...], int] = {}
        self.spheres_used: set[tuple[int, ...]] = set()

    def check_job(self, root: _Node) -> tuple[int, list[_Node]]:
        lines, stack, left_open, bound = self.lines, [root], [], -1
        leaves = {"x": self._count, "t": self._tie}
        leaves["h"], self.normals = self._hull, []
        while stack and lines.tag not in ("job", "end"):
            if lines.tag == "sphere":
                self._solve_sphere()
                continue
            if lines.tag == "w":
                self.normals.append(np.array(lines.take("w", len(root.low)), dtype=object))
                continue
            node = self._decide(stack.pop())
            if lines.tag in leaves:
                bound = max(bound, leaves[lines.tag](node, lines.take()))
            elif lines.tag in ("d", "m"):
                loss = self._dual if lines.tag == "d" else self._matching
                bound = max(bound, self._after_loss(node, loss, lines.take()))
            elif lines.tag == "s":
                stack += self._split(node, *lines.take("s", 2))
            elif lines.tag == "k":
                left_open += self._conflict(node, lines.take())
            else:
                lines.take("o", 0)
                left_open.append(node)
        return bound, left_open + stack

    def _decide(self, node: _Node) -> _Node:
        ever, always = map(self._right, self._range(node, node.undecided))
        return node._replace(
            undecided=node.undecided[ever & ~always],
            inside=(*node.inside, node.undecided[always]),
            secured=node.secured + int(self.weights[node.undecided[always]].sum()),
            needs=node.needs - self.shares[:, node.undecided[always]].sum(axis=1),
        )

    def _range(self, node: _Node, points: Any) -> tuple[np.ndarray, np.ndarray]:
        """The least and the greatest value on the box of each point's f."""
        x, squared_radius = self.points[points] * node.zoom, self.squared_radius * node.zoom**2
        below, above = node.low - x, x - node.high
        nearest = (np.maximum(np.maximum(below, above), 0) ** 2).sum(axis=1)
        return nearest - squared_radius, (np.minimum(below, above) ** 2).sum(
            axis=1
        ) - squared_radius

    def _right(self, f: Any) -> Any:
        return f <= 0 if self.closed else f < 0

    def _split(self, node: _Node, axis: int, first: int) -> list[_Node]:
        self.lines.require(0 <= axis < len(node.low), "no such axis")
        if (node.low[axis] + node.high[axis]) % 2:
            node = node._replace(low=2 * node.low, high=2 * node.high, zoom=2 * node.zoom)
        low, high = node.low.copy(), node.high.copy()
        low[axis] = high[axis] = (node.low[axis] + node.high[axis]) // 2
        halves = [node._replace(high=high), node._replace(low=low)]
        return halves if first else halves[::-1]

    def _count(self, node: _Node, numbers: Sequence[int] = ()) -> int:
        if self.caps and (self.shares[:, node.undecided].sum(axis=1) < node.needs).any():
            return -1
        return node.secured + int(self.weights[node.undecided].sum())

    def _after_loss(self, node: _Node, loss: Callable[..., int], numbers: list[int]) -> int:
        """The bound, given a least loss among the undecided points: of weight, or of a cap."""
        if self.lines.tag != "q":
            return self._count(node) - loss(node, numbers, self._raised(node, self.weights))
        (k,) = self.lines.take("q", 1)
        self.lines.require(0 <= k < len(self.caps), "no such cap")
        lost = loss(node, numbers, self._raised(node, self.shares[k]))
        most = int(self.shares[k, node.undecided].sum()) - lost
        return -1 if most < int(node.needs[k]) else self._count(node)

    def _raised(self, node: _Node, weights: np.ndarray) -> np.ndarray:
        """No feasible centre loses a point that a cap needs, so it may weigh as much as all."""
        if not self.caps:
            return weights
        shares, raised = self.shares[:, node.undecided], weights.copy()
        spare = shares.sum(axis=1) - node.needs
        raised[node.undecided[(shares > spare[:, None]).any(axis=0)]] = self.total
        return raised

    def _dual(self, node: _Node, numbers: list[int], weights: np.ndarray) -> int:
        """If the sum of m_i f_i is positive throughout the box, only wrong points can make it so.

        Let top_i be the maximum of f_i on the box. Point i adds at most m_i top_i to the sum, so
        each unit of wrong weight adds at most max(m_i top_i / weight_i).
        """
        undecided = set(node.undecided.tolist())
        terms = {i: m for i, m in self._groups(numbers, 2) if m and i in undecided}
        least, mass = self._least(node, terms)
        if least <= 0:
            return 0
        _, tops = self._range(node, list(terms))
        rates = zip(terms.values(), tops, weights[list(terms)].tolist(), strict=True)
        return min(-(-least * weight // (mass * m * top)) for m, top, weight in rates if top > 0)

    def _matching(self, node: _Node, numbers: list[int], weights: np.ndarray) -> int:
        """Pairs that are never both right in the box, each charged to the weights of both."""
        spare = {i: int(weights[i]) for i in node.undecided.tolist()}
        lost = 0
        for i, row, amount in self._groups(numbers, 3):
            k = self._point(row)
            if i in spare and k in spare:
                self.lines.require(
                    not self._right(self._least(node, {i: 1, k: 1})[0]), "a pair fits"
                )
                spare[i] -= amount
                spare[k] -= amount
                lost += amount
        self.lines.require(min(spare.values(), default=0) >= 0, "a weight is overspent")
        return lost

    def _conflict(self, node: _Node, numbers: list[int]) -> list[_Node]:
        """One of these points is wrong. A child gives up each that the box does not hold."""
        groups = self._groups(numbers, 3)
        least, mass = self._least(node, {i: m for i, m, _ in groups})
        self.lines.require(mass and not self._right(least), "these points are no conflict")
        inside = np.concatenate(node.inside)
        held = all(i in inside for i, _, branch in groups if not branch)
        self.lines.require(held, "a point of the conflict needs a branch")
        # No centre of the box is wrong on a point that the box holds, so such a child is empty.
        empty = node._replace(undecided=node.undecided[:0], inside=(), secured=0, needs=self.needs)
        return [
            empty if i in inside else node._replace(undecided=node.undecided[node.undecided != i])
            for i, _, branch in groups
            if branch
        ]

    def _hull(self, node: _Node, numbers: list[int]) -> int:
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
            rim = self.points[live[most >= least[: len(node.undecided)].min()]] @ w * node.zoom
            ends = w * node.low, w * node.high
            apart = rim.max() < np.minimum(*ends).sum() or rim.min() > np.maximum(*ends).sum()
            self.lines.require(apart, "the slab does not separate the box from the rim")
        return -1 if (node.needs > 0).any() else node.secured

    def _tie(self, node: _Node, center: list[int]) -> int:
        """All points still possible lie in the closed ball of a sphere, whose bound then holds."""
        _, f = self._around(center, np.concatenate([node.undecided, *node.inside]))
        self.lines.require((f <= 0).all(), "a point lies outside the sphere")
        self.spheres_used.add(tuple(center))
        return -1

    def _solve_sphere(self) -> None:
        """If |x - c| is the radius, an open ball at z holds x only when (x - c).(z - c) > 0."""
        center = self.lines.take("sphere")
        offsets, f = self._around(center, np.arange(len(self.points)))
        self.lines.require(not self.closed and (f == 0).any(), "there is no tie on this sphere")
        statement, tied, outside = self.statement, (f == 0)[self.point], (f > 0)[self.point]
        caps = tuple(
            Cap(rows[tied], most - int(statement.weights[rows & outside].sum()))
            for rows, most in self.caps
            if rows[tied].any()
        )
        self.lines.require(all(cap.most >= 0 for cap in caps), "the sphere passes a cap")
        # A cap may have only some of the rows at one point, so under caps the rows stay apart.
        points = np.array(self.point)[tied] if caps else f == 0
        rays = narrow(np.array([ray // gcd(*ray) for ray in offsets[points]], dtype=object))
        if caps and (arrays := statement.constraints):
            d, none = rays.shape[1], np.zeros(len(rays), bool)
            arrays = replace(arrays, required=none, caps=caps, counted=np.ones(d, bool))
            arrays = replace(arrays, inequalities=np.zeros((0, d), np.int64))
            hemisphere = Statement("rays", rays, statement.weights[tied], statement.margin)
            bound = subspaces.check(replace(hemisphere, constraints=arrays), self.lines)
        else:
            hemisphere = Statement("rays", rays, self.weights[points], statement.margin)
            bound = cones.check(hemisphere, self.lines)
        self.lines.take("done", 0)
        self.spheres[tuple(center)] = -1 if bound < 0 else int(self.weights[f < 0].sum()) + bound

    def _around(self, center: list[int], points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Positive multiples of x - c and of f(c), for c given as a unit and its coordinates."""
        self.lines.require(len(center) == self.points.shape[1] + 1 and center[0] > 0, "no centre")
        offsets = self.points[points] * center[0] - np.array(center[1:], dtype=object) * self.unit
        return offsets, (offsets**2).sum(axis=1) - self.squared_radius * center[0] ** 2

    def _least(self, node: _Node, terms: dict[int, int]) -> tuple[int, int]:
        """The least sum of m_i f_i on the box, as a numerator over the sum of the m_i.

        The sum is least at the place in the box nearest to the weighted mean of the points.
        """
        if not terms:
            return 0, 0
        m, x = np.array(list(terms.values()), dtype=object), self.points[list(terms)] * node.zoom
        mass, moment = sum(m), m @ x
        gap = np.maximum(np.maximum(mass * node.low - moment, moment - mass * node.high), 0)
        spread = mass * (m @ (x**2).sum(axis=1)) - moment @ moment
        return gap @ gap + spread - mass**2 * self.squared_radius * node.zoom**2, mass

    def _groups(self, numbers: list[int], size: int) -> list[tuple[int, ...]]:
        """Groups of numbers, none negative, that each begin with a row."""
        self.lines.require(len(numbers) % size == 0, f"expected groups of {size} numbers")
        self.lines.require(min(numbers, default=0) >= 0, "a number is negative")
        starts = range(0, len(numbers), size)
        return [(self._point(numbers[k]), *numbers[k + 1 : k + size]) for k in starts]

    def _point(self, row: int) -> int:
        self.lines.require(row < len(self.point), "no such row")
        return self.point[row]

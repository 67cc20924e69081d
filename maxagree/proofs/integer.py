"""Checks the certificate of a search for integer weights.

A node is a box of integer weights. It may also require some labelled points, and give others up.
Each line splits a node in two, or bounds the count in it.

Points are the statement's distinct rows, in order of first appearance, as integers over one
denominator. Without a threshold, a row and its opposite are one point, whose first nonzero entry is
positive. Row 2i is point i with the positive label, and row 2i + 1 with the negative. The
constraints' inequalities take the next numbers. Each piece starts with `centre`, a vector that is
subtracted from the points if there is a threshold, and then lists its nodes depth first:

    l j v, h j v       Split into w_j <= v - L and the rest; `h` takes the higher part first.
    z j                Split into w_j != 0 and w_j = 0.
    r i                Split into row i wrong and row i right.
    b                  A leaf, which the checker bounds by a sweep over the threshold.
    c n i m ...        Conflict n is the rows i with the multipliers m. It is checked against each
                       box that uses it.
    p E t... n s ...   A leaf with at least E errors, by the dual variables t of the caps and s of
                       the conflicts n.
    f E t... n s ...   The node goes on, but requires each row whose loss would bring it to E errors
                       or break a cap.
    o                  The node is left open for a later piece.

The value s = 2^24 stands for all the errors that the node still lacks to reach E, and t = 2^24
charges as much for all the room that its cap has left. The required rows count as a last cap of 0.
"""

from __future__ import annotations

import math
from collections.abc import Container
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from maxagree.proofs.integer_points import Box, Points
from maxagree.proofs.jobs import check_jobs
from maxagree.proofs.statement import Statement
from maxagree.proofs.stream import Lines

_ONE = 2**24  # Dual variables are written as multiples of its inverse.
_MOST_CONFLICTS = 2**20
_FREE, _RIGHT, _WRONG = range(3)
_SPLITS = {"z": 1, "l": 2, "h": 2}  # The length of each such line.


class Subproblem(NamedTuple):
    box: Box
    states: np.ndarray
    """For point i, entry 2 i is about its positive label and entry 2 i + 1 about the negative."""


class _Conflict(NamedTuple):
    """A positive combination of rows (x, -1) y and of the constraints' inequalities."""

    rows: list[int]
    strict: int
    """The sum of the rows' multipliers."""
    combination: list[int]
    threshold: int
    """Its last entry."""


class Tree:
    def __init__(self, points: Points, lines: Lines) -> None:
        self.points, self.lines = points, lines
        self.conflicts: dict[int, _Conflict] = {}
        self.bound = -1
        """The greatest count in any leaf so far."""
        self.left_open: list[Subproblem] = []
        # Of a point's two labels at most one is right, and that is all that the bound uses: in
        # each sum the lighter label is charged in any case, and the heavier for its excess.
        lighter = points.costs.min(axis=2, keepdims=True) * points.has_threshold
        self.costs = (points.costs - lighter).transpose(1, 0, 2).reshape(len(points.caps), -1)
        self.lost = points.lost + lighter.sum(axis=(0, 2))

    def root_on(self, features: Container[int]) -> Subproblem:
        """The node of all weights that are 0 outside these features."""
        whole = self.points.whole_box
        low, high = (tuple(x * (j in features) for j, x in enumerate(end)) for end in whole[:2])
        return Subproblem(Box(low, high), np.zeros(2 * len(self.points.x), dtype=np.int8))

    def check_job(self, root: Subproblem) -> tuple[int, list[Subproblem]]:
        """Read one piece, depth first: the bound so far, and the nodes that it leaves open."""
        self.points.centre_on(self.lines.take("centre", self.points.x.shape[1]))
        self.conflicts.clear()
        self.left_open, stack = [], [root]
        while stack:
            stack += self.step(stack.pop())
        return self.bound, self.left_open

    def step(self, node: Subproblem) -> list[Subproblem]:
        """Read the line about a node. Returns the nodes of the next lines, from last to first."""
        points, require, tag, box = self.points, self.lines.require, self.lines.tag, node.box
        numbers = self.lines.take()
        if tag == "b" and not numbers:
            self.bound = max(self.bound, points.greatest_count(box))
            return []
        if tag == "o" and not numbers:
            self.left_open.append(node)
            return []
        if tag == "c" and len(numbers) % 2:
            self._define(numbers[0], numbers[1::2], numbers[2::2])
            return [node]
        if tag in ("p", "f") and numbers:
            self.bound = max(self.bound, points.total - numbers[0])
            rest = self._cover(node, numbers[0], numbers[1:])
            require(tag == "f" or rest is None, "the conflicts do not close this node")
            # If nothing is left, the lines that follow an `f` are about an empty box.
            return [] if tag == "p" else [rest or node._replace(box=box.within(0, 1, 0))]
        if tag == "r" and len(numbers) == 1:
            require(0 <= numbers[0] < len(node.states), "there is no such row")
            right, wrong = node.states.copy(), node.states.copy()
            right[numbers[0]], wrong[numbers[0]] = _RIGHT, _WRONG
            return [Subproblem(box, right), Subproblem(box, wrong)]
        (j, cut), limit = self.weight_and_cut(tag, numbers), points.max_weight
        if tag == "z":
            parts = [box.within(j, 0, 0), box._replace(nonzero=box.nonzero | {j})]
        else:
            parts = [box.within(j, -limit, cut), box.within(j, cut + 1, limit)]
        return [Subproblem(part, node.states) for part in (parts[::-1] if tag == "l" else parts)]

    def weight_and_cut(self, tag: str, numbers: list[int]) -> tuple[int, int]:
        """Of a line that splits a box."""
        require, limit = self.lines.require, self.points.max_weight
        require(len(numbers) == _SPLITS.get(tag), "no such step")
        require(0 <= numbers[0] < self.points.x.shape[1], "there is no such weight")
        if tag == "z":
            return numbers[0], 0
        require(0 <= numbers[1] < 2 * limit, "the cut is outside the range of the weights")
        return numbers[0], numbers[1] - limit

    def _define(self, slot: int, names: list[int], multipliers: list[int]) -> None:
        points, labelled = self.points, self.costs.shape[1]
        self.lines.require(
            0 <= slot < _MOST_CONFLICTS
            and len(set(names)) == len(names) > 0
            and all(0 <= name < labelled + len(points.inequalities) for name in names)
            and min(multipliers) >= 0,
            "expected distinct rows with multipliers that are not negative",
        )
        combination, strict, threshold = np.zeros(points.x.shape[1], dtype=object), 0, 0
        for name, multiplier in zip(names, multipliers, strict=True):
            if name >= labelled:
                combination += points.inequalities[name - labelled].astype(object) * multiplier
            else:
                signed = -multiplier if name % 2 else multiplier
                combination += points.centred[name // 2].astype(object) * signed
                strict, threshold = strict + multiplier, threshold - signed
        rows = [name for name in names if name < labelled]
        self.conflicts[slot] = _Conflict(rows, strict, combination.tolist(), threshold)

    def _holds(self, conflict: _Conflict, box: Box, step: int, far: int) -> bool:
        """Whether the rows cannot all be right in the box.

        Scores are multiples of `step`, at most `far` in size. A threshold can be moved to halfway
        between two multiples, within `far` + `step` / 2, and no right row becomes wrong.
        """
        ranges = zip(conflict.combination, box.low, box.high, strict=True)
        greatest = sum(g * (high if g > 0 else low) for g, low, high in ranges)
        if not self.points.has_threshold:
            return greatest < conflict.strict * step
        return 2 * greatest + abs(conflict.threshold) * (2 * far + step) < conflict.strict * step

    def _cover(self, node: Subproblem, errors: int, numbers: list[int]) -> Subproblem | None:
        """The part of the node that may have fewer errors than these, or None if there is none."""
        points, require = self.points, self.lines.require
        caps = points.caps[1:]
        cap_duals, pairs = numbers[: len(caps)], numbers[len(caps) :]
        require(len(cap_duals) == len(caps) and len(pairs) % 2 == 0, "a dual variable is missing")
        require(min([errors, *numbers]) >= 0, "a number is negative")
        wrong = (self.lost + self.costs @ (node.states == _WRONG)).tolist()
        rooms = [most - lost for most, lost in zip([errors - 1, *caps], wrong, strict=True)]
        box = points.narrowed(node.box)
        if box is None or min(rooms) < 0:
            return None
        states = node.states.copy()
        affordable = (self.costs <= np.array([min(r, 2**62) for r in rooms])[:, None]).all(axis=0)
        states[(states == _FREE) & ~affordable] = _RIGHT

        # In units of (room + 1) / _ONE: each conflict needs a wrong row, which pays its dual.
        step, far = points.step_and_size(box)
        loads, total = np.zeros(len(states), dtype=object), 0
        for slot, dual in zip(pairs[::2], pairs[1::2], strict=True):
            conflict = self.conflicts.get(slot)
            if conflict is None or not self._holds(conflict, box, step, far):
                self.lines.fail(f"the rows of conflict {slot} are not shown to conflict here")
            require(
                (states[conflict.rows] != _WRONG).all(), "a conflict has a row that is given up"
            )
            loads[conflict.rows] += dual
            total += dual
        # A wrong row can pay its cost and what the caps charge it. Their room is paid back.
        rates = [Fraction(_ONE, rooms[0] + 1)]
        rates += [
            Fraction(cap_dual, max(room, 1))
            for cap_dual, room in zip(cap_duals, rooms[1:], strict=True)
        ]
        scale = math.lcm(*(rate.denominator for rate in rates))
        whole = np.array([int(rate * scale) for rate in rates], dtype=object)
        free = np.flatnonzero(states == _FREE)
        spare = whole @ self.costs[:, free] - loads[free] * scale
        require((spare >= 0).all(), "the dual variables of a row's conflicts exceed its cost")
        slack = whole @ np.array(rooms, dtype=object) - total * scale
        if slack < 0:
            return None
        states[free[spare > slack]] = _RIGHT
        return Subproblem(node.box, states)


def check(statement: Statement, lines: Lines, checker: type[Tree] = Tree) -> int:
    """The upper bound on the count that the lines prove, or -1 if nothing is feasible."""
    arrays = statement.constraints
    if arrays is None or arrays.max_weight is None:
        lines.fail("this kind of proof is for integer weights")
    tree = checker(Points(statement, arrays), lines)
    return check_jobs(lines, [tree.root_on(range(tree.points.x.shape[1]))], tree.check_job)

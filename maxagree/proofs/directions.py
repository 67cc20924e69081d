"""Checks the certificate of a box search for directions.

At margin 0 the rows are prepared as for cones, and some best direction lies on no hyperplane. So it
is enough to bound the errors inside the boxes. With a margin the boxes are closed, and cover all.

The proof begins as one of `cones` does or, under constraints, as one of `subspaces`. With a margin
it begins with the line `margin`, and its rows are the distinct ones that are not zero. In place of
a tree of cones comes `axes x...`, with the entries of the cube's axes and, with a margin, the
binary places that rows are rounded to. A line for each box follows, depth first. `rounded_boxes`
says which rows are undecided in a box.

    e E                  The leaves that follow show E errors, or that a cap is broken.
    f                    The 2d faces of the cube follow.
    s k                  Halve the face's axis k // 2. The negative half is first if k is odd.
    o                    The box is left open, and becomes the next job.
    b                    A leaf: the wrong rows suffice.
    b p... 0x1m...       A leaf by the bound. Each cap has a price p / 4096, and each undecided row
                         two bits m for its multiplier m / 3.
    r k                  Lemma k closes the box: the wrong rows that are not among its own weigh at
                         least its errors.
    w x...               The undecided rows and the box's walls along new axes. Their cube follows.
    c i t k u ...        These rows cannot all be right, as the sum t a_i + u a_k + ... is zero, or
                         too short for the margin. For each that is not yet taken to be right a
                         case follows, in which it is the first that is wrong: `b`, `c` or `o`.

A job or a cube may begin with lemmas, which are numbered from 0:

    t E... n i... x...   Errors in the objective and in each cap, n rows, and new axes. The cube of
                         those rows alone follows, with those errors on top.
"""

from __future__ import annotations

import math
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from maxagree.exact.matrix import magnitude
from maxagree.proofs import cones, rounded_boxes, subspaces
from maxagree.proofs.cone_walk import combination
from maxagree.proofs.cones import rank_of, values_at
from maxagree.proofs.jobs import check_jobs
from maxagree.proofs.margin_cones import is_conflict
from maxagree.proofs.rounded_boxes import MOST_DIMENSIONS, MOST_ERRORS, PRICE_STEPS, Box, Boxes
from maxagree.proofs.statement import Statement
from maxagree.proofs.stream import Lines

# These limits keep a damaged file from exhausting time or memory.
_MOST_BITS = 2**20
_MOST_NESTED = 100
_MOST_ASSUMED = 500
"""Cases multiply with each row that is assumed wrong, so a search hardly ever ends this deep."""
_MOST_GROWTH = 2**27
"""The bits that new axes may add to all the rows together, beyond what usual ones do."""
_USUAL_BITS = 64
_MOST_PENDING = 2**16


class Case(NamedTuple):
    """The weights of the `wrong` rows of a box and of rows that are `assumed` to be wrong."""

    errors: np.ndarray
    wrong: frozenset[int]
    assumed: frozenset[int]
    right: frozenset[int]


class Goal(NamedTuple):
    """A direction with e errors has the count ``perfect - unit * e``, unless e exceeds `total`."""

    perfect: int
    unit: int
    total: int
    squared_margin: Fraction = Fraction(0)
    most_bits: int = 0
    """A few times the length of a determinant of the rows. No tie needs longer numbers."""


class Region(NamedTuple):
    """Exact rows, and `errors` that come on top of theirs. `limits` is the rest of each cap."""

    rows: np.ndarray
    boxes: Boxes
    errors: int
    limits: list[int]
    goal: Goal
    depth: int = 0


class OpenPart(NamedTuple):
    region: Region
    part: tuple[int, ...] | Case
    """The path to a box, or a case."""


class Walk:
    """Reads the lines of one node and of all below it, depth first."""

    def __init__(self, region: Region, lines: Lines, left_open: list[OpenPart]) -> None:
        self.region, self.lines, self.left_open = region, lines, left_open
        self.claim, self.bound = 0, -1
        self._lemmas: list[tuple[np.ndarray, list[int]]] = []

    def check(self, part: tuple[int, ...] | Case) -> int:
        """The greatest count that any leaf allows."""
        while self.lines.tag == "t":
            self._prove_lemma(self.lines.take())
        if isinstance(part, Case):
            self.check_all(part)
        else:
            self.check_box(part)
        return self.bound

    def check_box(self, path: tuple[int, ...]) -> None:
        self.check_all(self.region.boxes.at(path)[0])

    def check_all(self, root: Box | Case) -> None:
        stack = [root]
        while stack:
            stack += reversed(self.check_line(stack.pop()))
            self.lines.require(len(stack) <= _MOST_PENDING, "there are too many unfinished nodes")

    def check_line(self, node: Box | Case) -> list[Box | Case]:
        """The nodes that take this one's place."""
        lines, boxes = self.lines, self.region.boxes
        if (tag := lines.tag) == "e":
            self.read_claim()
            return [node]
        if tag == "o":
            self.leave_open(node if isinstance(node, Case) else node.path)
            return []
        numbers = lines.take()
        if tag == "b":
            self._check_leaf(node, numbers)
        elif tag == "c":
            return self._branch(node, numbers)
        elif isinstance(node, Case):
            lines.fail("a misplaced line")
        elif tag == "f" and not numbers and not node.path:
            return [boxes.child(node, step)[0] for step in range(2 * boxes.dimension)]
        elif tag == "s" and len(numbers) == 1 and boxes.can_halve(node.path, numbers[0]):
            return [boxes.child(node, numbers[0] ^ side)[0] for side in (0, 1)]
        elif tag == "r" and len(numbers) == 1 and 0 <= numbers[0] < len(self._lemmas):
            errors, rows = self._lemmas[numbers[0]]
            if decided := set(rows).difference(node.numbers.tolist()):
                counted = list(decided & boxes.at(node.path)[1])
                errors = errors + boxes.weights[counted].sum(axis=0, dtype=object)
            lines.require((errors <= node.errors).all(), "the lemma does not apply to this box")
        elif tag == "w" and node.path:
            walls = rounded_boxes.walls(node.path, boxes.dimension)
            self._search_alone(node.numbers.tolist(), node.errors, walls, numbers)
        else:
            lines.fail("this is no step of a box search")
        return []

    def read_claim(self) -> None:
        """Each leaf from here on shows these errors, or that it breaks a cap."""
        (self.claim,), goal = self.lines.take("e", 1), self.region.goal
        self.lines.require(0 <= self.claim <= goal.total + 1, "the errors are out of range")

    def accept_leaves(self) -> None:
        goal = self.region.goal
        if self.claim <= goal.total:
            self.bound = max(self.bound, goal.perfect - goal.unit * self.claim)

    def leave_open(self, part: tuple[int, ...] | Case) -> None:
        self.lines.take("o", 0)
        self.left_open.append(OpenPart(self.region, part))
        self.lines.require(len(self.left_open) <= _MOST_PENDING, "there are too many open nodes")

    def limits(self) -> list[int]:
        """The most errors in each line of weights that would refute the claim."""
        return [self.claim - 1 - self.region.errors, *self.region.limits]

    def _check_leaf(self, node: Box | Case, numbers: list[int]) -> None:
        self.accept_leaves()
        slacks = [limit - e for limit, e in zip(self.limits(), node.errors.tolist(), strict=True)]
        if min(slacks) < 0:
            return
        lines = self.lines
        if isinstance(node, Case) or not node.path or len(numbers) != len(slacks):
            lines.fail("the wrong rows do not give the errors that are claimed")
        *prices, packed = numbers
        lines.require(min(numbers) >= 0 and max([0, *prices]) < 2**32, "a number is out of range")
        digits, size = f"{packed:x}"[1:], len(node.numbers)
        lines.require(len(digits) == (size + 1) // 2 and size, "expected a multiplier for each row")
        multipliers = [half for digit in digits for half in divmod(int(digit, 16), 4)][:size]
        is_closed = self.region.boxes.is_closed(node, slacks, [PRICE_STEPS, *prices], multipliers)
        lines.require(is_closed, "the bound does not give the errors that are claimed")

    def _prove_lemma(self, numbers: list[int]) -> None:
        """Some rows alone, with given errors on top. It closes each box that has both."""
        kinds, require = 1 + len(self.region.limits), self.lines.require
        require(len(numbers) > kinds and numbers[kinds] > 0, "expected errors and some rows")
        errors, end = numbers[:kinds], kinds + 1 + numbers[kinds]
        rows = numbers[kinds + 1 : end]
        require(all(0 <= e <= MOST_ERRORS for e in errors), "the errors are out of range")
        require(len(set(rows)) == numbers[kinds], "expected distinct rows")
        require(min(rows) >= 0 and max(rows) < len(self.region.rows), "there is no such row")
        self._search_alone(rows, np.array(errors), [], numbers[end:])
        self._lemmas.append((np.array(errors), rows))

    def _search_alone(
        self, numbers: list[int], errors: np.ndarray, walls: list[list[int]], entries: list[int]
    ) -> None:
        """Some rows, and walls that must be right, in all directions and along new axes."""
        old, require = self.region, self.lines.require
        require(not old.goal.squared_margin and numbers, "a misplaced line")
        require(old.depth < _MOST_NESTED, "the regions are nested too deeply")
        required = np.zeros((len(walls), len(errors)), np.int64)
        required[:, 0] = old.goal.total + 1
        weights = np.vstack([old.boxes.weights[numbers], required])
        rows = _along(
            np.array(old.rows[numbers].tolist() + walls, dtype=object), entries, self.lines
        )
        growth = magnitude(rows).bit_length() - _USUAL_BITS * (old.depth + 2) - old.goal.most_bits
        require(rows.size * growth <= _MOST_GROWTH, "the nested axes are too long")
        limits = [limit - e for limit, e in zip(old.limits, errors[1:].tolist(), strict=True)]
        boxes = Boxes(rounded_boxes.rounded_rows(rows), weights, None)
        region = Region(rows, boxes, old.errors + int(errors[0]), limits, old.goal, old.depth + 1)
        self.bound = max(self.bound, type(self)(region, self.lines, self.left_open).check(()))

    def _branch(self, node: Box | Case, numbers: list[int]) -> list[Box | Case]:
        """Some rows cannot all be right. Each case has another as the first that is wrong."""
        region, require = self.region, self.lines.require
        if isinstance(node, Box):
            node = Case(
                node.errors, frozenset(region.boxes.at(node.path)[1]), frozenset(), frozenset()
            )
        shares = combination(self.lines, numbers, range(len(region.rows)))
        require(len(shares) <= region.rows.shape[1] + 1, "the conflict has too many rows")
        is_new = node.wrong.isdisjoint(shares) and node.assumed.isdisjoint(shares)
        require(is_new, "a row of the conflict is counted already")
        require(len(node.assumed) < _MOST_ASSUMED, "the cases are nested too deeply")
        require(sum(shares.values()).bit_length() <= _MOST_BITS, "a share is too large")
        rows = region.rows[list(shares)].astype(object)
        if squared := region.goal.squared_margin:
            conflicts = is_conflict(rows.tolist(), list(shares.values()), squared)
        else:
            conflicts = not (np.array(list(shares.values()), dtype=object) @ rows).any()
        require(conflicts, "these rows are not in conflict")
        free = [row for row in shares if row not in node.right]
        errors = np.minimum(node.errors + region.boxes.weights[free], MOST_ERRORS)
        return [
            Case(errors[k], node.wrong, node.assumed | {row}, node.right.union(free[:k]))
            for k, row in enumerate(free)
        ]


def _axes(entries: list[int], d: int, lines: Lines) -> np.ndarray:
    lines.require(0 < d <= MOST_DIMENSIONS, "the dimension is out of range")
    lines.require(0 < len(entries) <= d * d and not len(entries) % d, "expected whole axes")
    lines.require(max(map(abs, entries)).bit_length() <= _MOST_BITS, "an axis is too long")
    return np.array(entries, dtype=object).reshape(-1, d)


def _along(rows: np.ndarray, entries: list[int], lines: Lines) -> np.ndarray:
    """The rows along new axes, which must give them all the values that the old ones do."""
    axes, largest = _axes(entries, rows.shape[1], lines), magnitude(rows)
    growth = magnitude(axes).bit_length() - _USUAL_BITS - rows.shape[1] * largest.bit_length()
    lines.require(rows.size * growth <= _MOST_GROWTH, "an axis is too long")
    if len(axes) < rows.shape[1] or rank_of(axes.tolist()) < len(axes):
        gram = values_at(rows.T, largest, rows.T.tolist()).astype(object)
        spans = rank_of((gram @ axes.T).tolist()) == rank_of(gram.tolist())
        lines.require(spans, "the axes do not span the rows")
    return values_at(rows, largest, axes.tolist())


def _check_job(walk: type[Walk], lines: Lines, node: OpenPart) -> tuple[int, list[OpenPart]]:
    left_open: list[OpenPart] = []
    return walk(node.region, lines, left_open).check(node.part), left_open


class _BoxTree:
    """Takes the place of a tree of cones. An `axes` line hands a whole root over to boxes."""

    def __init__(self, walk: type[Walk], make_cones: cones.MakeTree, *arguments: Any) -> None:
        self._walk, self._cones = walk, make_cones(*arguments)
        self.root = self._cones.root

    def check_job(self, node: cones.FilteredCone | OpenPart) -> tuple[int, list[Any]]:
        tree = self._cones
        if isinstance(node, cones.FilteredCone):
            if tree.lines.tag != "axes":
                return tree.check_job(node)
            node = OpenPart(self._first_region(tree.lines.take()), ())
        return _check_job(self._walk, tree.lines, node)

    def _first_region(self, entries: list[int]) -> Region:
        """A row that alone breaks a cap weighs more than all, and idle caps are left out."""
        tree = self._cones
        tree.lines.require(len(tree.rows), "there are no rows to search")
        rows, caps = _along(tree.rows, entries, tree.lines), tree.weights[:, 1:]
        is_required = (caps > tree.limits).any(axis=1)
        can_bind = caps[~is_required].sum(axis=0) > tree.limits
        own = np.where(is_required, tree.total + 1, tree.weights[:, 0])
        weights = np.column_stack([own, caps[:, can_bind]])
        boxes = Boxes(rounded_boxes.rounded_rows(rows), weights, None)
        most_bits = 4 * rows.shape[1] * magnitude(tree.rows).bit_length()
        goal = Goal(tree.perfect, tree.unit, tree.total, most_bits=most_bits)
        return Region(rows, boxes, 0, tree.limits[can_bind].tolist(), goal)


def check(
    statement: Statement,
    lines: Lines,
    make_cones: cones.MakeTree = cones.ConeTree,
    walk: type[Walk] = Walk,
    checker: type[subspaces.Checker] | None = None,
) -> int:
    """The upper bound on the count of a feasible solution that the lines prove; -1 for none."""
    if lines.tag == "margin":
        return _check_with_margin(statement, lines, walk)
    make_tree: Any = partial(_BoxTree, walk, make_cones)
    if lines.tag == "rank":
        return cones.check(statement, lines, make_tree)
    return subspaces.check(statement, lines, make_tree, checker)


def _check_with_margin(statement: Statement, lines: Lines, walk: type[Walk]) -> int:
    lines.take("margin", 0)
    lines.require(statement.squared > 0, "this kind of proof needs a margin")
    merged: dict[tuple[int, ...], int] = {}
    for row, weight in zip(statement.rows.tolist(), statement.weights.tolist(), strict=True):
        if any(row):
            merged[tuple(row)] = merged.get(tuple(row), 0) + weight
    lines.require(merged, "every row is zero")
    rows, unit = np.array(list(merged), dtype=object), math.gcd(*merged.values())
    weights = np.array(list(merged.values()), np.int64)[:, None] // unit
    goal = Goal(sum(merged.values()), unit, int(weights.sum()), statement.squared)

    def check_job(node: OpenPart | None) -> tuple[int, list[Any]]:
        if node is None and lines.tag == "o":
            lines.take("o", 0)
            return -1, [None]
        if node is None:
            *entries, bits = lines.take("axes", rows.shape[1] ** 2 + 1)
            axes = _axes(entries, rows.shape[1], lines)
            lines.require(rank_of(axes.tolist()) == rows.shape[1], "the axes are not a basis")
            is_short = max(abs(bits), magnitude(axes).bit_length()) <= _USUAL_BITS
            lines.require(is_short, "an axis or the scale is out of range")
            values, metric = rounded_boxes.rounded_with_margin(rows, axes, statement.squared, bits)
            largest = max(np.abs(values).sum(axis=1).max(), np.abs(metric).sum())
            lines.require(2 * largest <= 2**rounded_boxes.ROW_BITS, "the scale is too large")
            boxes = Boxes(values.astype(np.int64), weights, metric.astype(np.int64))
            node = OpenPart(Region(rows, boxes, 0, [], goal), ())
        return _check_job(walk, lines, node)

    return check_jobs(lines, [None], check_job)

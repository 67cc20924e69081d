"""Checks the certificate of a cone search with a margin.

A node is a closed cone of directions, with rows that are known or assumed to be right in it, and
rows that are wrong. Unit vectors are irrational, so they are held in fixed point: times a power of
two and rounded towards zero. Each entry is then off by less than 2, and every test allows for that.

The first of several equal rows takes the weight of them all, and the weights are divided by their
greatest common divisor. First come lines `axis x...`: orthogonal vectors that span the rows. At
length 1 they are the generators g of job 0, each with a free sign. A job has one line for each
node, depth first, in which u_i is row i at length 1:

    f                      Fix the sign of the last free generator. The half with + follows, then
                           the half with -.
    s j A k B              Split at A g_j + B g_k. The halves follow, in which that point replaces
                           g_j and g_k.
    c n r... i A k B ...   The sum A u_i + B u_k + ... is shorter than mu (A + B + ...), so these
                           rows conflict. Each of the n rows r gets a child in which it is wrong and
                           those before it are right. The others must be right already.
    o                      The node is left open, and becomes the next job.
    b E                    The wrong rows give E errors.
    b E s... i t k u ...   With the bound of docs/margin-cones.md, for these lengths and these rows'
                           multipliers, there are E errors. Two opposite rows are cancelled if both
                           are listed.

The cone's centre lies along the sum of the unit generators. In a `b` line, 0 is zero and any other
code n is (64 + n % 64) 2^(n // 64 - 1100).
"""

from __future__ import annotations

from fractions import Fraction
from math import gcd, isqrt
from typing import NamedTuple

import numpy as np

from maxagree.proofs.jobs import check_jobs
from maxagree.proofs.statement import Statement
from maxagree.proofs.stream import Lines

_BITS = 64
_CODE_BIAS = 1100

# These limits keep a damaged file from exhausting time or memory.
_MOST_DIMENSIONS = 64
_MOST_GENERATOR_BITS, _MOST_NUMBER_BITS, _MOST_CODE = 2**12, 2**20, 64 * 2 * _CODE_BIAS
_MOST_OPEN_BYTES = 2**31

RIGHT, WRONG = 1, 2
"""A row with both marks shows that the node is empty, and any claim then holds."""


class Node(NamedTuple):
    generators: list[list[int]]
    free: int
    """The number of generators, from the first, that take either sign."""
    marks: np.ndarray


def check(statement: Statement, lines: Lines) -> int:
    """The upper bound on the count that the lines prove."""
    lines.require(statement.squared > 0, "this kind of proof needs a margin")
    axes = _read_axes(statement.rows.shape[1], lines)
    tree, d = _Tree(statement, axes, lines), len(axes)
    marks = np.where(tree.weights > 0, 0, WRONG).astype(np.int8)
    root = Node(np.eye(d, dtype=int).tolist(), d, marks)
    return tree.unit * check_jobs(lines, [root], tree.check_job)


def _read_axes(d: int, lines: Lines) -> np.ndarray:
    """Orthogonal vectors. Scaled to length 1, they give the coordinates of the generators."""
    lines.require(d <= _MOST_DIMENSIONS, "there are too many dimensions")
    given = [lines.take("axis", d)]
    while lines.tag == "axis" and len(given) < d:
        given.append(lines.take("axis", d))
    axes = np.array(given, dtype=object)
    lines.require(np.abs(axes).max().bit_length() <= _MOST_NUMBER_BITS, "an axis is too long")
    is_orthogonal = ((axes @ axes.T != 0) == np.eye(len(axes), dtype=bool)).all()
    lines.require(is_orthogonal, "the axes are not orthogonal")
    return axes


def _fixed_root(value: int, squared: int, bits: int) -> int:
    """2^bits times value / sqrt(squared), rounded towards zero."""
    return isqrt((value * value << 2 * bits) // squared) * (1 if value > 0 else -1)


def _fixed_unit(vector: list[int], bits: int) -> list[int]:
    """2^bits times the unit vector, rounded towards zero. So its length is at most 2^bits."""
    squared = sum(x * x for x in vector) or 1
    return [_fixed_root(x, squared, bits) for x in vector]


def _fixed_margin(squared: Fraction, bits: int) -> int:
    return isqrt((squared.numerator << 2 * bits) // squared.denominator)


def is_conflict(rows: list[list[int]], shares: list[int], squared_margin: Fraction) -> bool:
    """Whether the mean of the unit rows, with these shares, is shorter than the margin.

    A unit vector that is right on them all would have a product of at least the margin with it.
    """
    mass = sum(shares)
    bits = _BITS + mass.bit_length()
    units = np.array([_fixed_unit(row, bits) for row in rows], dtype=object)
    total = np.array(shares, dtype=object) @ units
    limit = mass * (_fixed_margin(squared_margin, bits) - 2 * len(rows[0]))
    return bool(limit > 0 and total @ total < limit**2)


class _Tree:
    def __init__(self, statement: Statement, axes: np.ndarray, lines: Lines) -> None:
        self.lines, self.rows, self.squared = lines, statement.rows.tolist(), statement.squared
        # Equal rows are right together, so the first takes all their weight. Zero rows get none.
        weights, first = [0] * len(self.rows), dict[tuple[int, ...], int]()
        for i, (row, weight) in enumerate(zip(self.rows, statement.weights.tolist(), strict=True)):
            weights[first.setdefault(tuple(row), i)] += weight * any(row)
        self.unit = gcd(*weights) or 1  # Errors are counted in these units.
        self.weights = np.array(weights, np.int64) // self.unit
        self.total = int(self.weights.sum())
        self.opposite = {i: first.get(tuple(-x for x in row), -1) for row, i in first.items()}
        self.units, norms = np.zeros((len(self.rows), len(axes)), object), (axes**2).sum(axis=1)
        for row, i in first.items():
            parts = list(zip(axes @ np.array(row, dtype=object), norms, strict=True))
            squared = sum(x * x for x in row)
            self.units[i] = [_fixed_root(x, norm * (squared or 1), _BITS) for x, norm in parts]
            if len(axes) < len(
                row
            ):  # A direction loses no margin by projection onto the rows' span.
                spanned = sum(Fraction(x * x, norm) for x, norm in parts) == squared
                lines.require(spanned, "the axes do not span the rows")
        self.margin = _fixed_margin(self.squared, _BITS)
        self.unclosed = 1

    def check_job(self, root: Node) -> tuple[int, list[Node]]:
        """Read one line for each node, depth first: the greatest bound, and the open nodes."""
        bound, left_open, stack, require = -1, [], [root], self.lines.require
        while stack:
            node, tag = stack.pop(), self.lines.tag
            numbers, children = self.lines.take(), []
            require(min(numbers, default=0) >= 0, "a number is negative")
            require(tag == "o" or (tag == "f") == bool(node.free), "a misplaced line")
            if tag == "o" and not numbers:
                left_open.append(node)
                continue
            if tag == "f" and not numbers:
                half, j = node._replace(free=node.free - 1), node.free - 1
                children = [half, _replacing(half, j, [-x for x in node.generators[j]])]
            elif tag == "s" and len(numbers) == 4:
                children = self._split(self._decide(node), *numbers)
            elif tag == "c" and numbers:
                children = self._branch(self._decide(node), numbers[0], numbers[1:])
            elif tag == "b" and numbers:
                errors = self._errors(self._decide(node), numbers[1:])
                require(
                    errors >= numbers[0], "more errors are claimed than the node is shown to have"
                )
                bound = max(bound, self.total - numbers[0])
            else:
                self.lines.fail("this is no step of a cone search with a margin")
            stack += reversed(children)
            self.unclosed += len(children) - 1
            fits = self.unclosed * (len(self.rows) + 4096) < _MOST_OPEN_BYTES
            require(fits, f"the open nodes exceed the limit of {_MOST_OPEN_BYTES} bytes")
        return bound, left_open

    def _thresholds(self, node: Node) -> tuple[np.ndarray, np.ndarray]:
        """Two numbers for each generator g, to compare with the product of g and a fixed unit row.

        A row is right at g if the product reaches the second. A row that is right at a
        combination of generators has a product above that combination of the first numbers. The
        reason is that |w| >= p.w for the cone's centre p, whose length is at most 1.
        """
        generators = np.array(node.generators, dtype=object)
        total = np.array([_fixed_unit(g, _BITS) for g in node.generators], dtype=object).sum(axis=0)
        centre = np.array(_fixed_unit(total.tolist(), _BITS), dtype=object)
        slack = 4 * np.abs(generators).sum(axis=1)
        lengths = [isqrt(square << 2 * _BITS) + 1 for square in (generators**2).sum(axis=1)]
        needed = (generators @ centre * self.margin >> _BITS) - slack
        enough = (np.array(lengths, dtype=object) * (self.margin + 1) >> _BITS) + slack
        return needed, enough

    def _decide(self, node: Node) -> Node:
        """Mark the rows that are wrong throughout the cone, and those that are right throughout."""
        rows = np.flatnonzero(node.marks == 0)
        self.needed, enough = self._thresholds(node)
        products = self.units[rows] @ np.array(node.generators, dtype=object).T
        marks = node.marks.copy()
        marks[rows[(products <= self.needed).all(axis=1)]] = WRONG
        marks[rows[(products >= enough).all(axis=1)]] = RIGHT
        return node._replace(marks=marks)

    def _split(self, node: Node, p: int, a: int, q: int, b: int) -> list[Node]:
        given = node.generators
        self.lines.require(p != q and max(p, q) < len(given), "there is no such edge")
        self.lines.require(a and b, "the shares must be positive")
        point = [a * x + b * y for x, y in zip(given[p], given[q], strict=True)]
        is_short = max(map(abs, point)).bit_length() <= _MOST_GENERATOR_BITS
        self.lines.require(is_short, "a generator is too long")
        return [_replacing(node, p, point), _replacing(node, q, point)]

    def _listed(self, numbers: list[int]) -> dict[int, int]:
        listed = dict(zip(numbers[::2], numbers[1::2], strict=False))
        self.lines.require(2 * len(listed) == len(numbers), "expected distinct rows with numbers")
        exist = all(i < len(self.rows) and self.weights[i] for i in listed)
        self.lines.require(exist, "there is no such row")
        return listed

    def _branch(self, node: Node, count: int, numbers: list[int]) -> list[Node]:
        """One row of a conflict is wrong. Each child has another as the first that is wrong."""
        branched, shares, require = (
            numbers[:count],
            self._listed(numbers[count:]),
            self.lines.require,
        )
        require(len(set(branched) & set(shares)) == count, "a branch is not a row of the conflict")
        others = [i for i in shares if i not in branched]
        require((node.marks[others] & RIGHT).all(), "a row of the conflict has no branch")
        require(sum(shares.values()).bit_length() <= _MOST_NUMBER_BITS, "a share is too large")
        rows = [self.rows[i] for i in shares]
        conflicts = rows and is_conflict(rows, list(shares.values()), self.squared)
        require(conflicts, "these rows are not in conflict")
        children = []
        for k, row in enumerate(branched):
            marks = node.marks.copy()
            marks[branched[:k]] |= RIGHT
            marks[row] |= WRONG
            children.append(node._replace(marks=marks))
        return children

    def _errors(self, node: Node, numbers: list[int]) -> int:
        """The wrong weight, plus the least over j of ``sum_i weight_i min(1, -t_i s_j v_ij)``.

        Here v_ij is the row's product with generator j, less the first threshold. A term is concave
        in the direction, at most 1, and not positive where its row is right. A generator with
        s_j = 0 is left out: no listed row may gain from moving towards it. Of two opposite rows
        one is wrong, so if both are listed the lighter weight is sure, and comes off both.
        """
        is_wrong, d, require = node.marks & WRONG != 0, len(node.generators), self.lines.require
        errors = int(self.weights[is_wrong].sum())
        if not numbers:
            return errors
        lengths, listed = numbers[:d], self._listed(numbers[d:])
        require(len(lengths) == d and any(lengths), "a length is missing")
        require(max([*lengths, *listed.values()]) <= _MOST_CODE, "a multiplier is too large")
        weights = {}
        for i in listed:
            other, weight = self.opposite[i], int(self.weights[i])
            lighter = min(weight, int(self.weights[other])) if other in listed else 0
            # A row that is marked wrong has been counted in full already.
            if lighter and i < other and not (is_wrong[i] or is_wrong[other]):
                errors += lighter
            if listed[i] and not is_wrong[i]:
                weights[i] = weight - lighter
        if not weights:
            return errors
        rows, live = list(weights), np.array(lengths) != 0
        values = self.units[rows] @ np.array(node.generators, dtype=object).T - self.needed
        require(not (values[:, ~live] > 0).any(), "a generator is left out unfairly")
        s, s_exponent = _decoded([code for code in lengths if code])
        t, t_exponent = _decoded([listed[i] for i in rows])
        shift = _BITS - s_exponent - t_exponent
        terms = values[:, live] * t[:, None] * -(s << max(-shift, 0))
        shift = max(shift, 0)
        least = min(np.array(list(weights.values()), dtype=object) @ np.minimum(terms, 1 << shift))
        return errors + max(-(-least >> shift), 0)  # Errors are whole, so round up.


def _decoded(codes: list[int]) -> tuple[np.ndarray, int]:
    """Integers, and the exponent of a power of two that multiplies them all."""
    least = min(codes) // 64
    integers = [(64 + code % 64) << (code // 64 - least) for code in codes]
    return np.array(integers, dtype=object), least - _CODE_BIAS


def _replacing(node: Node, j: int, generator: list[int]) -> Node:
    return node._replace(generators=[*node.generators[:j], generator, *node.generators[j + 1 :]])

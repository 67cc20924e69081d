"""Checks the certificate of a cone search with a margin.

A cone is closed, and has marks on the rows that are known or assumed to be right in it, and on
those that are wrong. Unit vectors are irrational, so they are held in fixed point: times a power of
two and rounded towards zero. Each entry is then off by less than 2, and every test allows for that.

The first of several equal rows takes the weight of them all, and the weights are divided by their
greatest common divisor. First come lines `axis x...`: orthogonal vectors that span the rows. At
length 1 they are the generators of job 0, each with a free sign. A job has the lines of
`cone_walk`, and these, in which u_i is row i at length 1:

    c n r... i A k B ...   The sum A u_i + B u_k + ... is shorter than mu (A + B + ...), so these
                           rows conflict. Each of the n rows r gets a child in which it is wrong and
                           those before it are right. The others must be right already.
    b E                    The wrong rows give E errors.
    b E s... i t k u ...   With the bound of docs/margin-cones.md, for these lengths and these rows'
                           multipliers, there are E errors. Two opposite rows are cancelled if both
                           are listed.

The cone's centre lies along the sum of the unit generators. In a `b` line, 0 is zero and any other
code n is (64 + n % 64) 2^(n // 64 - 1100).
"""

from __future__ import annotations

from fractions import Fraction
from math import gcd, isqrt, lcm
from typing import NamedTuple

import numpy as np

from maxagree.proofs.cone_walk import MOST_BITS, MOST_DIMENSIONS, ConeWalk
from maxagree.proofs.jobs import check_jobs
from maxagree.proofs.statement import Statement
from maxagree.proofs.stream import Lines

BITS = 64
CODE_BIAS = 1100

# These limits keep a damaged file from exhausting time or memory.
_MOST_CODE = 64 * 2 * CODE_BIAS
_MOST_OPEN_BYTES = 2**31

RIGHT, WRONG = 1, 2
"""A row with both marks shows that the cone is empty, and any claim then holds."""


class MarkedCone(NamedTuple):
    generators: list[list[int]]
    free: int
    """The number of generators, from the first, that take either sign."""
    marks: np.ndarray


def check(statement: Statement, lines: Lines, kind: type[MarginTree] | None = None) -> int:
    """The upper bound on the count that the lines prove. The compiled checker passes a `kind`."""
    lines.require(statement.squared > 0, "this kind of proof needs a margin")
    axes = _read_axes(statement.rows.shape[1], lines)
    tree, d = (kind or MarginTree)(statement, axes, lines), len(axes)
    marks = np.where(tree.weights > 0, 0, WRONG).astype(np.int8)
    root = MarkedCone(np.eye(d, dtype=int).tolist(), d, marks)
    return tree.unit * check_jobs(lines, [root], tree.check_job)


def _read_axes(d: int, lines: Lines) -> np.ndarray:
    """Orthogonal vectors. Scaled to length 1, they give the coordinates of the generators."""
    lines.require(d <= MOST_DIMENSIONS, "there are too many dimensions")
    given = [lines.take("axis", d)]
    while lines.tag == "axis" and len(given) < d:
        given.append(lines.take("axis", d))
    axes = np.array(given, dtype=object)
    lines.require(np.abs(axes).max().bit_length() <= MOST_BITS, "an axis is too long")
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
    bits = BITS + mass.bit_length()
    units = np.array([_fixed_unit(row, bits) for row in rows], dtype=object)
    total = np.array(shares, dtype=object) @ units
    limit = mass * (_fixed_margin(squared_margin, bits) - 2 * len(rows[0]))
    return bool(limit > 0 and total @ total < limit**2)


class MarginTree(ConeWalk[MarkedCone]):
    most_generator_bits = 2**12

    def __init__(self, statement: Statement, axes: np.ndarray, lines: Lines) -> None:
        self.lines, self.rows, self.squared = lines, statement.rows.tolist(), statement.squared
        # Equal rows are right together, so the first takes all their weight. Zero rows get none.
        weights, first = [0] * len(self.rows), dict[tuple[int, ...], int]()
        for i, (row, weight) in enumerate(zip(self.rows, statement.weights.tolist(), strict=True)):
            weights[first.setdefault(tuple(row), i)] += weight * any(row)
        self.unit = gcd(*weights) or 1  # Errors are counted in these units.
        self.weights = np.array(weights, np.int64) // self.unit
        self.total = int(self.weights.sum())
        self.opposite = np.array([first.get(tuple(-x for x in row), -1) for row in self.rows])
        self.units = self._unit_rows(statement.rows.astype(object), axes)
        self.margin = _fixed_margin(self.squared, BITS)
        self._waiting = 1  # The jobs that are open.

    def _unit_rows(self, rows: np.ndarray, axes: np.ndarray) -> np.ndarray:
        """The rows at length 1, along the axes at length 1."""
        values, norms, squares = rows @ axes.T, (axes**2).sum(axis=1), (rows**2).sum(axis=1)
        if len(axes) < rows.shape[1]:  # A direction loses no margin by projection onto their span.
            common = lcm(*norms)
            spanned = values**2 @ (common // norms) == squares * common
            self.lines.require(spanned.all(), "the axes do not span the rows")
        return np.frompyfunc(_fixed_root, 3, 1)(values, np.outer(squares.clip(1), norms), BITS)

    def check_job(self, root: MarkedCone) -> tuple[int, list[MarkedCone]]:
        bound, left_open = super().check_job(root)
        self._waiting += len(left_open) - 1
        return bound, left_open

    def limit_pending(self, cones: int) -> None:
        """Each cone has a mark for every row."""
        if (self._waiting + cones) * (len(self.rows) + 4096) >= _MOST_OPEN_BYTES:
            self.lines.fail(f"the open cones exceed the limit of {_MOST_OPEN_BYTES} bytes")

    def check_step(
        self, cone: MarkedCone, tag: str, numbers: list[int], stack: list[MarkedCone]
    ) -> int:
        require = self.lines.require
        require(tag in ("b", "c") and numbers, "this is no step of a cone search with a margin")
        require(not cone.free, "a misplaced line")
        require(min(numbers) >= 0, "a number is negative")
        if tag == "c":
            stack += reversed(self._branch(self.filter_rows(cone), numbers[0], numbers[1:]))
            return -1
        errors = self._errors(self.filter_rows(cone), numbers[1:])
        require(errors >= numbers[0], "more errors are claimed than the cone is shown to have")
        return self.total - numbers[0]

    def _thresholds(self, cone: MarkedCone) -> tuple[np.ndarray, np.ndarray]:
        """Two numbers for each generator g, to compare with the product of g and a fixed unit row.

        A row is right at g if the product reaches the second. A row that is right at a
        combination of generators has a product above that combination of the first numbers. The
        reason is that |w| >= p.w for the cone's centre p, whose length is at most 1.
        """
        generators = np.array(cone.generators, dtype=object)
        total = np.array([_fixed_unit(g, BITS) for g in cone.generators], dtype=object).sum(axis=0)
        centre = np.array(_fixed_unit(total.tolist(), BITS), dtype=object)
        slack = 4 * np.abs(generators).sum(axis=1)
        lengths = [isqrt(square << 2 * BITS) + 1 for square in (generators**2).sum(axis=1)]
        needed = (generators @ centre * self.margin >> BITS) - slack
        enough = (np.array(lengths, dtype=object) * (self.margin + 1) >> BITS) + slack
        return needed, enough

    def filter_rows(self, cone: MarkedCone) -> MarkedCone:
        """Mark the rows that are wrong throughout the cone, and those that are right throughout."""
        rows = np.flatnonzero(cone.marks == 0)
        needed, enough = self._thresholds(cone)
        products = self.units[rows] @ np.array(cone.generators, dtype=object).T
        marks = cone.marks.copy()
        marks[rows[(products <= needed).all(axis=1)]] = WRONG
        marks[rows[(products >= enough).all(axis=1)]] = RIGHT
        return cone._replace(marks=marks)

    def _listed(self, numbers: list[int]) -> dict[int, int]:
        listed = dict(zip(numbers[::2], numbers[1::2], strict=False))
        self.lines.require(2 * len(listed) == len(numbers), "expected distinct rows with numbers")
        exist = all(i < len(self.rows) and self.weights[i] for i in listed)
        self.lines.require(exist, "there is no such row")
        return listed

    def _branch(self, cone: MarkedCone, count: int, numbers: list[int]) -> list[MarkedCone]:
        """One row of a conflict is wrong. Each child has another as the first that is wrong."""
        branched, shares = numbers[:count], self._listed(numbers[count:])
        require = self.lines.require
        require(len(set(branched) & set(shares)) == count, "a branch is not a row of the conflict")
        others = [i for i in shares if i not in branched]
        require((cone.marks[others] & RIGHT).all(), "a row of the conflict has no branch")
        require(sum(shares.values()).bit_length() <= MOST_BITS, "a share is too large")
        rows = [self.rows[i] for i in shares]
        conflicts = rows and is_conflict(rows, list(shares.values()), self.squared)
        require(conflicts, "these rows are not in conflict")
        children = []
        for k, row in enumerate(branched):
            marks = cone.marks.copy()
            marks[branched[:k]] |= RIGHT
            marks[row] |= WRONG
            children.append(cone._replace(marks=marks))
        return children

    def _errors(self, cone: MarkedCone, numbers: list[int]) -> int:
        """The wrong weight, plus the least over j of ``sum_i weight_i min(1, -t_i s_j v_ij)``.

        Here v_ij is the row's product with generator j, less the first threshold. A term is concave
        in the direction, at most 1, and not positive where its row is right. A generator with
        s_j = 0 is left out: no listed row may gain from moving towards it. Of two opposite rows
        one is wrong, so if both are listed the lighter weight is sure, and comes off both.
        """
        is_wrong, d, require = cone.marks & WRONG != 0, len(cone.generators), self.lines.require
        errors = int(self.weights[is_wrong].sum())
        if not numbers:
            return errors
        lengths, listed = numbers[:d], self._listed(numbers[d:])
        require(len(lengths) == d and any(lengths), "a length is missing")
        require(max([*lengths, *listed.values()]) <= _MOST_CODE, "a multiplier is too large")
        weights = {}
        for i in listed:
            other, weight = int(self.opposite[i]), int(self.weights[i])
            lighter = min(weight, int(self.weights[other])) if other in listed else 0
            # A row that is marked wrong has been counted in full already.
            if lighter and i < other and not (is_wrong[i] or is_wrong[other]):
                errors += lighter
            if listed[i] and not is_wrong[i]:
                weights[i] = weight - lighter
        if not weights:
            return errors
        rows, live = list(weights), np.array(lengths) != 0
        needed, _ = self._thresholds(cone)
        values = self.units[rows] @ np.array(cone.generators, dtype=object).T - needed
        require(not (values[:, ~live] > 0).any(), "a generator is left out unfairly")
        s, s_exponent = _decoded([code for code in lengths if code])
        t, t_exponent = _decoded([listed[i] for i in rows])
        shift = BITS - s_exponent - t_exponent
        terms = values[:, live] * t[:, None] * -(s << max(-shift, 0))
        shift = max(shift, 0)
        least = min(np.array(list(weights.values()), dtype=object) @ np.minimum(terms, 1 << shift))
        return errors + max(-(-least >> shift), 0)  # Errors are whole, so round up.


def _decoded(codes: list[int]) -> tuple[np.ndarray, int]:
    """Integers, and the exponent of a power of two that multiplies them all."""
    least = min(codes) // 64
    integers = [(64 + code % 64) << (code // 64 - least) for code in codes]
    return np.array(integers, dtype=object), least - CODE_BIAS

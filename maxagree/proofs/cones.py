"""Checks the certificate of a cone search.

The rows that are right for a direction stay right near it, so some best direction lies on no
hyperplane at all. It is enough, then, to bound the count inside open cones that cover all but
some hyperplanes, and to take exactly one of two opposite rows as right.

Rows and generators are numbered from 0. The proof begins with a basis:

    rank r      The number of axes that remain.
    axis x...   One line for each of the d new axes. They must be independent, and every row must be
                zero on those past the rank.

The checker then merges and cancels the rows, and divides the weights, as presolve does. What
remains is numbered in the order in which each line through the origin first appears. Job 0 is the
whole space: its generators g are the first r axes, and the sign of each is free. A job has the
lines of `cone_walk`, and these:

    r j A B                Multiply g_j by A / B. The same cone follows.
    o                      The cone is left open, and becomes the next job.
    b E                    The decided rows give E errors.
    b E h s... gap t ...   With the bound of docs/cone-search.md, for the lengths s and the
                           multipliers t, there are E errors.
    m E h s... m...        The same, with multipliers that the checker derives from a dual variable
                           m_j / 2^h for each generator.
    c E i t k u ...        The sum t a_i + u a_k + ... of undecided rows is nowhere positive in the
                           cone. With the lightest of them, there are E errors.

In a `b` line, a length or multiplier is a code n for (64 + n % 64) 2^(n // 64), and each product
t_i s_j is divided by 2^h. A length of 0 leaves its generator out. A gap is the distance from the
row listed before, starting from row -1. Rows that are not listed have t_i = 0.

In an `m` line, the code n is the length (2 + n % 2) 2^(n // 2). For an undecided row with the
values v_ij, let N = max_j |s_j v_ij| and u_j = -s_j v_ij / N. Its multiplier is t_i = tau / N, for
the tau >= 0 that maximises

    sum_j 2^-h m_j min(1, tau u_j) - tau^2 / 2.

But t_i = 0 if N < 2^-28 R max_j s_j |g_j|_1, where R is the least power of two above the magnitudes
of the row's entries: the search's floats cannot see such a row. The bound is true for any
multipliers, so a checker may round tau. The search finds the m_j by Newton's method. It writes a
`b` line where that fails, where a generator is left out, and where there are few rows. So a leaf
takes about 25 bytes, however many rows it has.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property
from itertools import accumulate
from operator import mul
from typing import NamedTuple

import numpy as np

from maxagree.exact.matrix import magnitude, narrow
from maxagree.proofs.cone_walk import MOST_BITS, MOST_DIMENSIONS, ConeWalk, combination, replacing
from maxagree.proofs.jobs import check_jobs
from maxagree.proofs.merging import coprime, merge_rows
from maxagree.proofs.statement import Statement
from maxagree.proofs.stream import Lines

_MOST_LENGTH_BITS = 2**12
"""Longer lengths in a damaged file could exhaust time or memory."""

DUAL_STEPS = 2**12
"""A cap's dual variable is written as a whole number, which is divided by this."""
CANCELLED_BITS = 28
"""No multiplier is derived for a row whose values have lost more bits than this by cancellation."""


class FilteredCone(NamedTuple):
    """The positive combinations of the generators, of which the first `free` take either sign."""

    generators: list[list[int]]
    free: int
    rows: np.ndarray
    """The numbers of the rows that no larger cone has decided."""
    errors: np.ndarray
    """The weight of the other rows that are wrong throughout: in the objective and in each cap."""


MakeTree = Callable[..., "ConeTree"]
"""What stands in for the class `ConeTree`. The compiled checker passes a subclass."""


def check(statement: Statement, lines: Lines, make_tree: MakeTree | None = None) -> int:
    """The upper bound on the count that the lines prove."""
    rows = _change_basis(statement.rows, lines)
    rays, net, unavoidable = merge_rows(rows, statement.weights[:, None], by_line=True)
    perfect = int(statement.weights.sum() - unavoidable[0])
    if not len(rays):
        return perfect
    unit = int(np.gcd.reduce(net[:, 0]))
    tree = (make_tree or ConeTree)(coprime(rays), net // unit, np.zeros(0), perfect, unit, lines)
    return check_jobs(lines, [tree.root(rows.shape[1])], tree.check_job)


def _change_basis(rows: np.ndarray, lines: Lines) -> np.ndarray:
    """The rows along new axes. Those past the rank must be seen by no row, and are dropped."""
    d = rows.shape[1]
    (rank,) = lines.take("rank", 1)
    lines.require(0 <= rank <= d, "the rank is out of range")
    axes = read_axes(lines, d, d)
    lines.require(rank_of(axes) == d, "the axes are not a basis")
    rows = values_at(rows, magnitude(rows), axes)
    lines.require(not (rows[:, rank:] != 0).any(), "a row is not zero on an axis past the rank")
    return rows[:, :rank]


def read_axes(lines: Lines, count: int, length: int) -> list[list[int]]:
    lines.require(length <= MOST_DIMENSIONS, "there are too many dimensions")
    axes = [lines.take("axis", length) for _ in range(count)]
    lines.require(_size(axes).bit_length() <= MOST_BITS, "an axis is too long")
    return axes


def rank_of(vectors: list[list[int]]) -> int:
    """Gaussian elimination in integers (Bareiss), in which every division is exact."""
    rank, last = 0, 1
    while vectors and vectors[0]:
        k = next((k for k, vector in enumerate(vectors) if vector[0]), None)
        if k is None:
            vectors = [vector[1:] for vector in vectors]
            continue
        pivot = vectors[k]
        vectors = [
            [(x * pivot[0] - vector[0] * y) // last for x, y in zip(vector, pivot, strict=True)][1:]
            for vector in vectors[:k] + vectors[k + 1 :]
        ]
        rank, last = rank + 1, pivot[0]
    return rank


def _size(vectors: list[list[int]]) -> int:
    return max((sum(map(abs, vector)) for vector in vectors), default=0)


def values_at(rows: np.ndarray, largest: int, vectors: list[list[int]]) -> np.ndarray:
    """Each row at each vector; in machine integers only where these cannot overflow."""
    kind = np.int64 if max(largest, 1) * max(_size(vectors), 1) < 2**62 else object
    return rows.astype(kind, copy=False) @ np.array(vectors, dtype=kind).T


class ConeTree(ConeWalk[FilteredCone]):
    """Rows, and the steps that bound the errors among them.

    `weights` has a column for the objective, and one for each cap on errors, whose limits are
    `limits`. A direction with e errors has the count ``perfect - unit * e``.
    """

    def __init__(
        self,
        rows: np.ndarray,
        weights: np.ndarray,
        limits: np.ndarray,
        perfect: int,
        unit: int,
        lines: Lines,
    ) -> None:
        self.rows = narrow(rows)
        self.largest = magnitude(self.rows)
        self.weights, self.limits = weights, limits
        self.total, self.perfect, self.unit = int(weights[:, 0].sum()), perfect, unit
        self.lines = lines
        # These rows are followed by their opposites. No row is in two such pairs.
        opposite = (self.rows[:-1] == -self.rows[1:]).all(axis=1)
        self.pairs = set(np.flatnonzero(opposite & ~np.append(False, opposite[:-1])).tolist())

    def root(self, free: int) -> FilteredCone:
        """The cone of the coordinate axes, of which the first `free` take either sign."""
        size, d = self.rows.shape
        errors = np.zeros(self.weights.shape[1], np.int64)
        return FilteredCone(np.eye(d, dtype=int).tolist(), free, np.arange(size), errors)

    def check_step(
        self, cone: FilteredCone, tag: str, numbers: list[int], stack: list[FilteredCone]
    ) -> int:
        if tag == "r" and len(numbers) == 3:
            stack.append(self._rescale(cone, *numbers))
        elif tag == "x" and not numbers:
            is_broken = (self.filter_rows(cone).errors[1:] > self.limits).any()
            self.lines.require(is_broken, "the cone is not shown to break a constraint")
        elif tag in ("b", "c", "m") and numbers:
            self._check_errors(self.filter_rows(cone), tag, numbers[0], numbers[1:])
            return self.count(numbers[0])
        else:
            self.lines.fail("this is no step of a cone search")
        return -1

    def count(self, errors: int) -> int:
        """No direction has more errors than all, so such a claim says that none is feasible."""
        return self.perfect - self.unit * errors if errors <= self.total else -1

    def _values(self, cone: FilteredCone, rows: np.ndarray | list[int]) -> np.ndarray:
        """The rows at the generators, and at the opposites of those that take either sign."""
        values = values_at(self.rows[rows], self.largest, cone.generators)
        return np.hstack([values, -values[:, : cone.free]]) if cone.free else values

    def filter_rows(self, cone: FilteredCone) -> FilteredCone:
        """Count the rows that are nowhere positive, and forget those that are nowhere negative."""
        if not len(cone.rows):
            return cone
        values = self._values(cone, cone.rows)
        can_be_right = (values > 0).any(axis=1)
        errors = cone.errors + self.weights[cone.rows[~can_be_right]].sum(axis=0)
        undecided = cone.rows[can_be_right & (values < 0).any(axis=1)]
        if len(undecided) == len(cone.rows):  # Sharing the array keeps a deep stack small.
            return cone
        return FilteredCone(cone.generators, cone.free, undecided, errors)

    def _rescale(self, cone: FilteredCone, j: int, factor: int, divisor: int) -> FilteredCone:
        self.lines.require(not cone.free, "a misplaced line")
        self.lines.require(0 <= j < len(cone.generators), "there is no such generator")
        self.lines.require(factor > 0 and divisor > 0, "a generator's factor must be positive")
        self.lines.require(math.gcd(*cone.generators[j]) % divisor == 0, "it does not divide")
        generator = [x // divisor * factor for x in cone.generators[j]]
        self.limit_length(generator)
        return replacing(cone, j, generator)

    def _check_errors(self, cone: FilteredCone, tag: str, claimed: int, numbers: list[int]) -> None:
        if (cone.errors[1:] > self.limits).any():  # Any claim holds if nothing here is feasible.
            return
        errors = int(cone.errors[0])
        if numbers and tag == "c":
            errors += self._conflict(cone, numbers)
        elif numbers:
            errors += self._dual_bound(cone, tag, numbers)
        if errors < claimed:
            self.lines.fail(
                f"the cone is shown to have {max(errors, 0)} errors, but more are claimed"
            )

    def _conflict(self, cone: FilteredCone, numbers: list[int]) -> int:
        """A positive combination of rows is nowhere positive, so at least the lightest is wrong.

        A row that would break a cap is not the wrong one. If all would, nothing is feasible.
        """
        shares = combination(self.lines, numbers, cone.rows.tolist())
        values = self._values(cone, list(shares)).astype(object)
        combined = np.array(list(shares.values()), dtype=object) @ values
        self.lines.require(max(combined) <= 0, "these rows are not in conflict")
        weights = self.weights[list(shares)]
        allowed = (cone.errors[1:] + weights[:, 1:] <= self.limits).all(axis=1)
        return int(weights[allowed, 0].min(initial=self.total + 1))

    def _dual_bound(self, cone: FilteredCone, tag: str, numbers: list[int]) -> int:
        """The least over the generators j of ``sum_i weight_i min(1, -t_i s_j v_ij)``.

        A term is concave in the direction, at most 1, and negative where its row is right. That
        holds for any multipliers t_i >= 0, whether the line lists them or has them derived.

        Each cap adds its dual variable p times its own weights to the rows' weights. At a feasible
        direction that adds at most p times the cap's slack, which is taken off again. Of two
        opposite rows one is wrong, so the lighter weight is sure, and comes off both.
        """
        d, caps, require = len(cone.generators), len(self.limits), self.lines.require
        require(d and not cone.free, "a misplaced line")
        require(min(numbers) >= 0, "a number is negative")
        duals, numbers = np.array([DUAL_STEPS, *numbers[:caps]], dtype=object), numbers[caps:]
        read = self._derived_terms if tag == "m" else self._listed_terms
        rows, terms, shift = read(cone, numbers)
        clipped = np.minimum(terms, 1 << shift)
        weights = dict(zip(rows, self.weights[rows].astype(object) @ duals, strict=True))
        constant = -sum(map(mul, duals[1:], (self.limits - cone.errors[1:]).tolist()))
        for i in self.pairs.intersection(cone.rows.tolist()):  # Its opposite is undecided too.
            lighter = min(self.weights[i : i + 2].astype(object) @ duals)
            constant += lighter
            for row in weights.keys() & {i, i + 1}:
                weights[row] -= lighter
        least = min(np.array(list(weights.values()), dtype=object) @ clipped) + (constant << shift)
        return -(-least // (DUAL_STEPS << shift))  # Errors are whole, so round up.

    def _listed_terms(
        self, cone: FilteredCone, numbers: list[int]
    ) -> tuple[list[int], np.ndarray, int]:
        """The rows with multipliers, their ``-t_i s_j v_ij`` times ``2**shift``, and the shift.

        A generator with s_j = 0 is left out: no listed row may gain from moving towards it.
        """
        d, require = len(cone.generators), self.lines.require
        require(len(numbers) > d and (len(numbers) - d) % 2, "a multiplier is missing")
        shift, lengths, gaps = numbers[0], numbers[1 : d + 1], numbers[d + 1 :: 2]
        codes = numbers[d + 2 :: 2]
        require(max(shift, max(lengths + codes) // 64) <= MOST_BITS, "a multiplier is too large")
        listed = dict(zip(accumulate(gaps), codes, strict=True))  # The gaps count from row -1.
        rows = [i for i in cone.rows.tolist() if i + 1 in listed]  # No row may count twice.
        values = self._values(cone, rows)
        live = np.array(lengths) != 0
        require(live.any() and not (values[:, ~live] > 0).any(), "a generator is left out unfairly")
        terms = values[:, live].astype(object) * _decoded([listed[i + 1] for i in rows])[:, None]
        return rows, terms * -_decoded(lengths)[live], shift

    def _derived_terms(
        self, cone: FilteredCone, numbers: list[int]
    ) -> tuple[list[int], np.ndarray, int]:
        """The same for a line that gives each generator a share, from which the t_i follow."""
        d, require = len(cone.generators), self.lines.require
        require(len(numbers) == 2 * d + 1, "expected a length and a share for each generator")
        places, codes, shares = numbers[0], numbers[1 : d + 1], numbers[d + 1 :]
        require(places <= 64 and max(shares) < 2**64, "a share is too large")
        require(max(codes) // 2 <= _MOST_LENGTH_BITS, "a length is too large")
        lengths = _decoded([32 * code for code in codes])  # In proportion 2, 3, 4, 6, 8, ...
        losses = self._values(cone, cone.rows).astype(object) * -lengths
        sizes = np.abs(losses).max(axis=1)  # None is 0, since the rows are undecided.
        relative = (losses / sizes[:, None]).astype(float)
        best = _best_multipliers(relative, np.array(shares, float) / 2.0**places)
        reach = max(s * sum(map(abs, g)) for s, g in zip(lengths, cone.generators, strict=True))
        used = (best > 0) & (sizes << CANCELLED_BITS >= self.scales[cone.rows] * reach)
        # Floats have proposed t_i = best / size. From here on all is exact again.
        shift = sizes.max(initial=0).bit_length() + 64
        whole = np.array([int(t * 2.0**64) for t in best[used].tolist()], dtype=object)
        multipliers = (whole << (shift - 64)) // sizes[used]
        return cone.rows[used].tolist(), losses[used] * multipliers[:, None], shift

    @cached_property
    def scales(self) -> np.ndarray:
        """For each row, the least power of two that exceeds the magnitudes of its entries."""
        tops = np.abs(self.rows).max(axis=1, initial=0).tolist()
        return np.array([1 << top.bit_length() for top in tops], dtype=object)


def _best_multipliers(losses: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """For each row u, the t >= 0 that maximises ``sum_j shares_j min(1, t u_j) - t^2 / 2``.

    The function is concave. Before its kink at t = 1 / u_k, it rises while t is below `slopes`.
    """
    slopes = (losses[:, None, :] <= losses[:, :, None]) @ (losses * shares)[:, :, None]
    kinks = 1 / np.maximum(losses, 2.0**-200)
    return np.minimum(slopes[:, :, 0], kinks).max(axis=1, initial=0)


def _decoded(codes: list[int]) -> np.ndarray:
    return np.array([(64 + code % 64) << (code // 64) for code in codes], dtype=object)

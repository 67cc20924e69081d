"""Checks the certificate of a search over contingency tables.

The certificate names the few subsets of the columns that needed a search, each with that search's
own proof, and claims a count that no other subset beats. The checker goes through all the others.

- `duals y...` comes first: a dual variable for the errors, each cap and the required rows. They
  affect only the checker's speed.
- `subset j...` names columns whose proof follows, in the lines of `integer` or `subspaces`.
- `scanned C n` ends a piece. No subset without a proof counts more than C, and n more jobs scan on.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from maxagree.proofs import integer, subspaces, tables
from maxagree.proofs.integer_points import Points
from maxagree.proofs.jobs import check_jobs
from maxagree.proofs.statement import Statement
from maxagree.proofs.stream import Lines

_MOST_VALUES, _MOST_CELLS = 16, 2**14
_RANGE = object()
"""A job that scans subsets. Which ones does not matter, since all are scanned again here."""


def check(
    statement: Statement,
    lines: Lines,
    checker: type[integer.Tree] = integer.Tree,
    passing_pairs: Callable[..., int] = tables.passing_pairs,
) -> int:
    """The upper bound on the count that the lines prove, or -1 if nothing is feasible."""
    arrays = statement.constraints
    if arrays is None or arrays.max_features is None:
        lines.fail("this kind of proof is for a limit on the features")
    points = Points(statement, replace(arrays, max_weight=arrays.max_weight or 0))
    duals = lines.take("duals", len(points.caps))
    lines.require(min(duals) >= 0, "a dual variable is negative")
    is_real = arrays.max_weight is None
    within = subspaces.Checker(statement, lines) if is_real else checker(points, lines)
    jobs = _Jobs(within, points, lines)
    bound = check_jobs(lines, [_RANGE], jobs.check_job)
    limits = [points.total - bound - 1, *points.caps[1:]]
    scan = _Scan(points, duals, (np.array(limits, dtype=object) - points.lost).tolist(), lines)
    for subset in scan.passing(jobs.size, passing_pairs):
        if subset not in jobs.searched and scan.has_labelling(subset):
            lines.fail(f"the columns {list(subset)} are not shown to count at most {bound}")
    return bound


class _Jobs:
    def __init__(self, within: Any, points: Points, lines: Lines) -> None:
        self._within, self._lines, self._features = within, lines, points.x.shape[1]
        self.size = min(points.max_features, self._features)
        self.searched: set[tuple[int, ...]] = set()

    def check_job(self, node: Any) -> tuple[int, list[Any]]:
        """Read one piece: the greatest bound in it, and the nodes that it leaves open."""
        if node is not _RANGE:
            return self._within.check_job(node)
        lines, bound = self._lines, -1
        left_open: list[Any] = []
        while lines.tag == "subset":
            subset = tuple(lines.take("subset", self.size))
            is_subset = list(subset) == sorted(set(subset) & set(range(self._features)))
            lines.require(is_subset, "expected columns in increasing order")
            self.searched.add(subset)
            own, nodes = self._within.check_job(self._within.root_on(subset))
            bound, left_open = max(bound, own), left_open + nodes
        claim, ranges = lines.take("scanned", 2)
        lines.require(0 <= ranges <= 2, "a range is split into at most two")
        return max(bound, claim), left_open + [_RANGE] * ranges


class _Scan:
    """A better solution would keep each kind of error within its limit, and so any sum of them."""

    def __init__(self, points: Points, duals: list[int], limits: list[int], lines: Lines) -> None:
        self._points, self._duals, self._lines = points, np.array(duals, dtype=object), lines
        self._limits = np.array([self._duals @ limits, *limits], dtype=object)
        alone = points.inequalities[np.count_nonzero(points.inequalities, axis=1) == 1]
        self._signs = np.where((alone > 0).any(axis=0), 1, -1 * (alone < 0).any(axis=0)).tolist()
        self._values, self._codes = [], np.zeros(points.x.T.shape, np.int64)
        for j, column in enumerate(points.x.T):
            values, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
            order = np.argsort(-counts)
            self._values.append(values[order].tolist())
            self._codes[j] = np.argsort(order)[codes]

    def passing(self, size: int, passing_pairs: Callable[..., int]) -> Iterator[tuple[int, ...]]:
        """At least those subsets in which the cells' majorities keep to the combined limit."""
        costs, features = self._points.costs, len(self._codes)
        if (costs.min(axis=2).sum(axis=0) > self._limits[1:]).any():
            return  # Even all the columns together leave too many errors.
        sizes = sorted(map(len, self._values), reverse=True)
        is_small = sizes[0] <= _MOST_VALUES and math.prod(sizes[:size]) <= _MOST_CELLS
        self._lines.require(is_small and len(costs), "the columns have too many values")
        if size < 2:
            yield from combinations(range(features), size)
            return
        # Costs that are rounded down let more subsets pass, and never fewer.
        combined = costs.transpose(0, 2, 1).astype(object) @ self._duals
        scale = 1 + combined.sum() // 2**30
        positive, negative = (combined // scale).astype(np.int64).T
        needed = max(int(positive.sum()) - self._limits[0] // scale, 0)

        order = np.argsort(np.count_nonzero(self._codes, axis=1))  # This only saves time.
        codes = self._codes[order].astype(np.uint8)
        starts = np.cumsum([0, *(len(self._values[j]) for j in order)])
        nets = np.zeros((len(costs), starts[-1]), np.int32)
        nets[np.arange(len(costs)), starts[:-1, None] + codes] = positive - negative
        rare = np.ascontiguousarray(np.nonzero(codes)[1])
        rare_starts = np.cumsum([0, *np.count_nonzero(codes, axis=1)])
        pairs = np.empty((math.comb(features, 2), 2), np.int64)
        for others in combinations(range(2, features), size - 2):
            later = np.array([*others, features])
            count = passing_pairs(codes, starts, nets, rare, rare_starts, later, needed, pairs)
            for pair in pairs[:count].tolist():
                yield tuple(sorted(order[[*pair, *others]].tolist()))

    def has_labelling(self, subset: Sequence[int]) -> bool:
        """Whether the cells have labels that keep to the limits and pass a test of linearity.

        A positive cell p and a negative cell n need w·(p - n) > 0, so n - p is no other such
        difference, and no step along a column in the direction of its weight's sign.
        """
        places, costs, rising = self._table(subset)
        cheaper = costs.min(axis=2)
        excess = (costs - cheaper[:, :, None]).transpose(0, 2, 1).tolist()
        cells = [
            (place, own) for place, own in zip(places, excess, strict=True) if own[0] != own[1]
        ]
        cells.sort(key=lambda cell: -cell[1][0][0] - cell[1][1][0])
        room = (self._limits - cheaper.sum(axis=0)).tolist()
        stack: list[Any] = [(room, (), (), rising)] if min(room) >= 0 else []
        while stack:
            room, positives, negatives, rising = stack.pop()
            if len(positives) + len(negatives) == len(cells):
                return True
            place, (if_negative, if_positive) = cells[len(positives) + len(negatives)]
            for is_positive, cost in ((False, if_negative), (True, if_positive)):
                left = [most - spent for most, spent in zip(room, cost, strict=True)]
                if min(left) < 0:
                    continue
                if is_positive:
                    new = [place - other for other in negatives]
                    labelled = (*positives, place), negatives
                else:
                    new = [other - place for other in positives]
                    labelled = positives, (*negatives, place)
                known = rising.union(new)
                if known.isdisjoint([-difference for difference in new]):
                    stack.append((left, *labelled, known))
        return False

    def _table(self, subset: Sequence[int]) -> tuple[list[int], np.ndarray, frozenset[int]]:
        """Each cell as one number, its costs with the combined one first, and the signs' steps."""
        costs = self._points.costs
        places, rising, radix = [0], set(), 1
        cell_of = np.zeros(len(costs), np.int64)
        for j in subset:
            values = self._values[j]
            cell_of += len(places) * self._codes[j]
            places = [place + radix * value for value in values for place in places]
            if sign := self._signs[j]:
                rising |= {sign * radix * abs(a - b) for a, b in combinations(values, 2)}
            radix *= 2 * (max(values) - min(values)) + 1
        # Floats add exactly here, since all weights together are below 2^53.
        sums = [np.bincount(cell_of, kind, len(places)) for kind in costs.reshape(len(costs), -1).T]
        own = np.array(sums, np.int64).T.reshape(len(places), -1, 2).astype(object)
        return places, np.hstack([(self._duals @ own)[:, None], own]), frozenset(rising)

"""The checker of integer weights, with a kernel for its boxes and floats for its margins.

Both only show that a leaf cannot raise the bound so far. The plain checker counts all other leaves.
"""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from maxagree.exact.matrix import Matrix, magnitude
from maxagree.proofs.compiled import weight_boxes as walking
from maxagree.proofs.compiled.weight_boxes import COSTS, ERRORS, LEAF, MOST_WAITING, OPEN
from maxagree.proofs.integer import Subproblem, Tree
from maxagree.proofs.integer_points import Box

_KINDS = dict(zip("bozlh", range(5), strict=True))
_MOST_STEPS = 2**16
_LISTS = 56  # There is room for this many copies of all points.
_ANGLE_ERROR = 1e-12  # Far more than the errors of arccos, arctan2 and hypot.


class CompiledTree(Tree):
    _centred: np.ndarray | None = None

    def step(self, node: Subproblem) -> list[Subproblem]:
        """Read as many lines about boxes as follow each other."""
        if self.lines.tag not in _KINDS:
            return super().step(node)
        steps, at, top = self._read_ahead(), 0, 0
        columns, stack = self._columns(), self._stack
        stack.boxes[0, :3] = (
            *node.box[:2],
            [j in node.box.nonzero for j in range(len(node.box.low))],
        )
        far = 2 ** (walking.SCORE_BITS + 1) * columns.has_threshold
        stack.frames[0] = 0, len(self.points.x), -far, far, 1 + len(node.box.low), *self.points.lost
        while True:
            limits = np.array([self.points.total - self.bound - 1, *self.points.caps[1:]])
            at, top = walking.walk(columns, stack, steps, at, top, limits)
            if at == len(steps):
                return [node._replace(box=self._box(k)) for k in range(top + 1)]
            if steps[at, 0] == OPEN:
                self.left_open.append(node._replace(box=self._box(top)))
            elif not (self.points.squared and self._misses_margin(stack.boxes[top], limits)):
                self.bound = max(self.bound, self.points.greatest_count(self._box(top)))
            at, top = at + 1, top - 1

    def _read_ahead(self) -> np.ndarray:
        lines, waiting = self.lines, 1
        steps: list[tuple[int, int, int]] = []
        while lines.tag in _KINDS and 0 < waiting < MOST_WAITING and len(steps) < _MOST_STEPS:
            tag, numbers = lines.tag, lines.take()
            if (kind := _KINDS[tag]) in (LEAF, OPEN) and not numbers:
                steps.append((kind, 0, 0))
                waiting -= 1
            else:
                steps.append((kind, *self.weight_and_cut(tag, numbers)))
                waiting += 1
        return np.array(steps, np.int64)

    def _box(self, at: int) -> Box:
        low, high, nonzero = self._stack.boxes[at, :3].tolist()
        return Box(tuple(low), tuple(high), frozenset(j for j, x in enumerate(nonzero) if x))

    def _columns(self) -> walking.Columns:
        points = self.points
        if self._centred is not points.centred:
            x = self._centred = points.centred
            greatest = (magnitude(x) + 2) * (points.max_weight + 1) * (x.shape[1] + 1)
            shift = max(greatest.bit_length() - walking.SCORE_BITS, 0)
            entries = np.ascontiguousarray((x >> shift).T, np.int64)
            codes = [np.unique(column, return_inverse=True)[1] for column in x.T]
            self._rounded = walking.Columns(
                entries,
                np.array(codes, np.int64).reshape(entries.shape),
                (x >> shift << shift != x).any(axis=0).astype(np.int64),
                np.abs(entries).max(axis=1, initial=0),
                np.gcd.reduce(entries, axis=1, initial=0),
                min(points.max_features, len(entries)),
                points.has_threshold,
            )
        return self._rounded

    @cached_property
    def _stack(self) -> walking.Stack:
        (n, d), sums = self.points.x.shape, len(self.points.caps)
        listed = np.zeros((_LISTS * n + 8192, COSTS + 2 * sums), np.int64)
        listed[:n, 0], listed[:n, COSTS:] = np.arange(n), self.points.costs.reshape(n, 2 * sums)
        return walking.Stack(
            np.zeros((MOST_WAITING, 5, d), np.int64),
            np.zeros((MOST_WAITING, ERRORS + sums), np.int64),
            listed,
            np.zeros((sums, walking.MOST_BINS + 1), np.int64),
            np.zeros(d, np.int64),
            np.zeros(4 * n + 4, np.int64),
        )

    @cached_property
    def _rays(self) -> np.ndarray:
        points = self.points
        last = np.full(len(points.x), points.denominator * points.has_threshold, object)
        return Matrix.of_integers(np.column_stack([points.x, last])).directions()

    @cached_property
    def _gains(self) -> np.ndarray:
        """Of each point as positive and as negative, and the correction if it can be either."""
        costs = self.points.costs
        return np.concatenate([costs[:, :, 0], costs[:, :, 1], -costs.min(axis=2)])

    def _misses_margin(self, box: np.ndarray, limits: np.ndarray) -> bool:
        """Whether surely no solution in the box is within the limits, at the margin mu.

        Let (x, h) be a point's unit ray, y its label, S the greatest y x·w and N the least |w|.
        With t = N tan(angle), it needs (S / N) cos(angle) - y h sin(angle) >= mu. That is an arc.
        """
        points, (low, high), x = self.points, box[:2].astype(float), self._rays[:, :-1]
        length = math.hypot(*np.maximum(np.maximum(low, -high), 0))
        if not length:
            return False
        error = (len(low) + 8) * 2.0**-50 * np.maximum(-low, high).sum()
        signs, across = np.array([[1], [-1]]), self._rays[:, -1]
        along = (signs * (x @ (low + high)) + np.abs(x) @ (high - low) + 2 * error) / (2 * length)
        cosines = (
            math.sqrt(points.squared) / (np.hypot(along, across) + _ANGLE_ERROR) - _ANGLE_ERROR
        )
        halves = np.where(cosines > 1, -9, np.arccos(np.minimum(cosines, 1)) + _ANGLE_ERROR)
        middles = -signs * np.arctan2(across, along)
        widest = math.pi / 2 + _ANGLE_ERROR if points.has_threshold else 0
        starts, stops = np.maximum(middles - halves, -widest), np.minimum(middles + halves, widest)
        starts, stops = np.append(starts, starts.max(axis=0)), np.append(stops, stops.min(axis=0))
        real = np.flatnonzero((starts <= stops) & (self._gains[:, 0] != 0))
        order = np.argsort(np.concatenate([[-9], starts[real], stops[real]]), kind="stable")
        everything = points.lost + points.costs.sum(axis=(0, 2))
        changes = np.concatenate([[everything], -self._gains[real], self._gains[real]])
        return not (changes[order].cumsum(axis=0) <= limits).all(axis=1).any()

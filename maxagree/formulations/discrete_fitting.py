"""Fitting chosen rows with few features or with integer weights, exactly.

The allowed weights no longer form a convex set, so a fit is a small branch and bound over convex
fits. It is meant for checking and decoding: the compiled searches are far faster.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from maxagree.exact.convex import Poll, nearest_point
from maxagree.exact.margin import Margin
from maxagree.formulations.fitting import Cone, Fit, Fitter
from maxagree.problems import GeometricProblem, HalfspaceProblem
from maxagree.problems.constraints import FeatureConstraint


def fitter_for(problem: GeometricProblem, margin: Margin, poll: Poll = None) -> Fitter:
    """The fitter whose solutions meet all of the problem's constraints on weights."""
    discrete = any(isinstance(each, FeatureConstraint) for each in problem.constraints)
    return (DiscreteFitter if discrete else Fitter)(problem, margin, poll)


class _Box(NamedTuple):
    """A range for each feature's weight, and the features that are counted as used.

    For real weights only the signs of the ends matter, so a range is (-1, 1) or (0, 0).
    """

    ranges: tuple[tuple[int, int], ...]
    used: frozenset[int] = frozenset()

    def narrowed(self, j: int, low: int, high: int) -> _Box:
        return self._replace(ranges=(*self.ranges[:j], (low, high), *self.ranges[j + 1 :]))


class DiscreteFitter(Fitter):
    """Its solutions are right on the rows, but need not have the best margin."""

    convex = False
    problem: HalfspaceProblem

    def fit(self, rows: Sequence[int], guess: Iterable[int] = (), cone: Cone = ()) -> Fit:
        """A conflict is the union of the conflicts that closed the branches."""
        if not len(rows):
            return Fit(self.anything(), ())
        limit = self.arrays.max_weight
        side = 1 if limit is None else limit
        boxes = [_Box(((-side, side),) * int(self.arrays.counted.sum()))]
        support, tie = tuple(guess), None
        conflict: set[int] = set()
        while boxes:
            box = self._within_feature_limit(boxes.pop())
            fit = super().fit(rows, support, [*cone, *self._signs(box)])
            support, w = fit.support, self._weights(fit.solution)
            if limit is not None and w is not None:
                support, w = self._inside(box, rows, cone)
            if w is None:
                conflict.update(support)
            elif branches := self._branches(box, w):
                boxes += branches
            else:
                fit = fit if limit is None else self.fit_threshold(rows, list(map(int, w)))
                if fit.solution is not None and not fit.tie:
                    return fit
                if fit.tie:
                    tie = fit
                conflict.update(fit.support)
                boxes += [] if limit is None else _others(box, list(map(int, w)))
        return tie or Fit(None, tuple(sorted(conflict)))

    def fit_threshold(self, rows: Sequence[int], w: Sequence[int]) -> Fit:
        """The solution with exactly these weights of the features, if it can fit the rows."""
        # The multiples of w, with any threshold, form a cone. So this is a convex fit.
        lead = next((j for j, x in enumerate(w) if x), None)
        if lead is None:
            return super().fit(rows, (), self._signs(_Box(((0, 0),) * len(w))))
        axes = np.eye(self.width, dtype=int).astype(object)
        parallel = [w[lead] * axes[j] - x * axes[lead] for j, x in enumerate(w) if j != lead]
        fit = super().fit(rows, (), [w[lead] * axes[lead], *parallel, *(-a for a in parallel)])
        if fit.solution is None:
            return fit
        normal = self.problem.normal(fit.solution)
        if normal[lead]:
            scale = Fraction(w[lead], normal[lead])
            return fit._replace(solution=self.problem.halfspace([scale * x for x in normal]))
        return self._far_threshold(rows, w, normal[-1])

    def _far_threshold(self, rows: Sequence[int], w: Sequence[int], last: int) -> Fit:
        """The constant classifier fits, and w comes near it as the threshold moves away."""
        assert self.rays is not None
        for i in rows:
            *features, constant = self.rays[i]
            spare = constant**2 - self._mu_squared * self._length(i)
            if spare <= 0 and sum(a * x for a, x in zip(features, w, strict=True)) <= 0:
                return Fit(None, tuple(rows))  # The row is exactly at the margin, and w harms it.
        while True:
            solution = self.problem.halfspace([*w, last])
            if self.problem.satisfied(solution, self.margin)[list(rows)].all():
                return Fit(solution, ())
            last *= 16

    def _weights(self, solution: Any) -> Sequence[Fraction] | None:
        return None if solution is None else solution.w[: self.arrays.counted.sum()]

    def _within_feature_limit(self, box: _Box) -> _Box:
        """Once enough features are in use, the others are 0. That may empty their ranges."""
        if len(box.used) == self.arrays.max_features:
            for j, (low, high) in enumerate(box.ranges):
                box = box if j in box.used else box.narrowed(j, max(low, 0), min(high, 0))
        return box

    def _signs(self, box: _Box) -> Cone:
        axes = np.eye(self.width, dtype=int)
        return [axes[j] for j, (low, _) in enumerate(box.ranges) if low >= 0] + [
            -axes[j] for j, (_, high) in enumerate(box.ranges) if high <= 0
        ]

    def _inside(
        self, box: _Box, rows: Sequence[int], cone: Cone
    ) -> tuple[tuple[int, ...], Sequence[Fraction] | None]:
        """Real weights in the box that fit the rows without a margin, or None and a conflict.

        With one more variable s > 0, the box becomes the cone low s <= w <= high s.
        """
        assert self.rays is not None
        axes = np.eye(self.width + 1, dtype=int)
        walls = [[*a, 0] for a in (*self.cone, *cone)]
        for j, (low, high) in enumerate(box.ranges):
            walls += [axes[j] - low * axes[-1], high * axes[-1] - axes[j]]
        strict = [*([*self.rays[i], 0] for i in rows), axes[-1]]
        nearest = nearest_point(strict, cone=walls, poll=self.poll)
        support = tuple(int(rows[k]) for k in nearest.support if k < len(rows))
        *w, s = nearest.point
        return support, [x / s for x in w[: len(box.ranges)]] if s else None

    def _branches(self, box: _Box, w: Sequence[Fraction]) -> list[_Box]:
        """Boxes that cut off these weights, the likeliest last. None if the weights are allowed."""
        most, nonzero = self.arrays.max_features, {j for j, x in enumerate(w) if x}
        if most is not None and len(nonzero) > most:
            j = max(nonzero - box.used, key=lambda j: abs(w[j]))
            low, high = box.ranges[j]
            return [box.narrowed(j, 0, 0)] * (low <= 0 <= high) + [_Box(box.ranges, box.used | {j})]
        fractional = [j for j, x in enumerate(w) if x.denominator > 1]
        if self.arrays.max_weight is None or not fractional:
            return []
        j = max(fractional, key=lambda j: abs(w[j]))
        (low, high), below = box.ranges[j], math.floor(w[j])
        halves = [box.narrowed(j, low, below), box.narrowed(j, below + 1, high)]
        return halves if w[j] > 0 else halves[::-1]


def _others(box: _Box, w: Sequence[int]) -> list[_Box]:
    """Boxes that hold every integer point of this one but w."""
    boxes = []
    for j, (x, (low, high)) in enumerate(zip(w, box.ranges, strict=True)):
        boxes += [box.narrowed(j, a, b) for a, b in ((low, x - 1), (x + 1, high)) if a <= b]
        box = box.narrowed(j, x, x)
    return boxes

"""The simplest of the best: the fewest features, and then the smallest points.

Each step is the same search under a tighter limit, which need only reach the count that is known.
To prove that it cannot may be far harder than the problem was, so the steps have limited work.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np

from maxagree.exact.duplicates import merge_equal
from maxagree.exact.matrix import Matrix, magnitude
from maxagree.problems import BSH, Halfspace, HalfspaceProblem
from maxagree.problems.constraint_arrays import ConstraintArrays
from maxagree.problems.constraints import IntegerWeights, MaxFeatures
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options
from maxagree.solvers.processing import region
from maxagree.solvers.processing.postsolve import postsolve
from maxagree.solvers.routing import route
from maxagree.solvers.searching import search
from maxagree.stopping import Stop

_MOST_CANDIDATES, _MOST_SCORES = 20_000, 5_000_000
"""The limits on one enumeration of small points."""
_BLOCK = 24


def simplest(
    problem: HalfspaceProblem, solution: Halfspace, bound: int, options: Options, budget: Budget
) -> tuple[Halfspace, tuple[str, ...]]:
    """A solution that counts no less, and a note if it is optimal but may not be the simplest.

    This is the postsolve under `MaxFeatures` and `IntegerWeights`. The `budget` is that of the
    search, which has ended with this `bound`.
    """
    steps = _Steps(problem, solution, options, budget)
    work = _work_for_each_aim(budget)
    fewer, smaller = (
        budget.child(work=work, translate=lambda *_: (steps.count, bound)) for _ in range(2)
    )
    unproved = [] if steps.use_fewer_features(fewer) else ["fewer features"]
    if steps.is_integer and not steps.use_smaller_points(smaller):
        unproved.append("smaller points")
    best = steps.best
    if steps.is_integer and not options.margin and _has_whole_totals(problem, best):
        # A total equal to the threshold would belong to neither class.
        best = Halfspace(best.w, math.floor(best.t) + Fraction(1, 2))
    if unproved and steps.count == bound:
        aims = " or ".join(unproved)
        return best, (f"{aims} may reach this count too; a long time limit searches on",)
    return best, ()


def _work_for_each_aim(budget: Budget) -> float:
    """In counted milliseconds. A quick solve stays quick, unless a time limit allows more."""
    allowed = 100 * budget.time_limit if budget.time_limit < math.inf else 0
    return max(min(max(20 * budget.spent, 600), 2000), 3 * budget.spent, allowed)


def _has_whole_totals(problem: HalfspaceProblem, solution: Halfspace) -> bool:
    points = problem.points
    used = (points.column(j) for j, w in enumerate(solution.w) if w)
    return isinstance(problem, BSH) and not any((x % points.denominators).any() for x in used)


class _Steps:
    def __init__(
        self, problem: HalfspaceProblem, solution: Halfspace, options: Options, budget: Budget
    ) -> None:
        self._problem, self._budget, self._margin = problem, budget, options.margin
        self._options = replace(options, start=None, proof=None, checkpoint=None, client=None)
        arrays = ConstraintArrays.of(problem)
        self._features, self.is_integer = int(arrays.counted.sum()), arrays.max_weight is not None
        self._keep(solution)

    def use_fewer_features(self, budget: Budget) -> bool:
        while used := self._size(self.best)[0]:
            if (is_possible := self._try(used - 1, None, budget)) is not True:
                return is_possible is False
        return True

    def use_smaller_points(self, budget: Budget) -> bool:
        least = 1
        while (largest := int(self._size(self.best)[1])) > least:
            # A failure costs a whole search, so only a long way down is worth bisecting.
            limit = largest - 1 if largest - least < 10 else (least + largest) // 2
            is_possible = self._try(self._size(self.best)[0], limit, budget)
            if is_possible is None:
                return False
            least = least if is_possible else limit + 1
        return True

    def _size(self, solution: Halfspace) -> tuple[int, Fraction, Fraction]:
        sizes = [abs(w) for w in solution.w[: self._features] if w]
        return len(sizes), max(sizes, default=Fraction(0)), sum(sizes, Fraction(0))

    def _limited(self, features: int, largest: int | None) -> HalfspaceProblem:
        lifted = self._features < self._problem.dimension
        few = self._problem.subject_to(MaxFeatures(features, lifted=lifted))
        return few if largest is None else few.subject_to(IntegerWeights(largest, lifted=lifted))

    def _try(self, features: int, largest: int | None, budget: Budget) -> bool | None:
        """Whether the count is reached within these limits; None if the work runs out first."""
        if budget.should_stop():
            return None
        tight, count = self._limited(features, largest), self.count
        reduced = route(tight, "auto", self._margin, ()).apply(tight, self._margin)

        def stop_at_the_count(reached: int, bound: int) -> tuple[int, int]:
            if reached >= count:
                scope.stop()
            return reached, bound

        scope = budget.child(translate=stop_at_the_count)
        options = replace(self._options, margin=reduced.margin)
        outcome = search(reduced.target, "auto", options, scope, cutoff=count - 1)
        if outcome.solution is None:
            return False if outcome.bound < count else None
        self._keep(reduced.pull_back(outcome.solution))
        return True

    def _keep(self, solution: Halfspace) -> None:
        """After an inexact search a step may raise the count, and no later one may lower it."""
        self.count = self._problem.count(solution, self._margin)
        self.best = self._shortened(solution)
        self.count = self._problem.count(self.best, self._margin)

    def _shortened(self, solution: Halfspace) -> Halfspace:
        """Smaller weights on the same features, with which the right rows stay right."""
        problem, budget = self._problem, self._budget
        used = [j for j, w in enumerate(solution.w) if w or j >= self._features]
        if self._margin or not used:
            return solution
        part = problem.unconstrained()
        entries = np.column_stack([problem.points.column(j) for j in used])
        part._set(points=Matrix(entries, problem.points.denominators))

        def widened(short: Halfspace) -> Halfspace:
            w = dict(zip(used, short.w, strict=True))
            return Halfspace([w.get(j, 0) for j in range(problem.dimension)], short.t)

        def is_acceptable(candidate: Halfspace) -> bool:
            return problem.feasible(candidate) and problem.count(candidate) >= self.count

        own = Halfspace([solution.w[j] for j in used], solution.t)
        short = widened(postsolve(part, own, budget))
        if not is_acceptable(short):
            tight = self._limited(self._size(solution)[0], None)
            short = solution if self.is_integer else postsolve(tight, solution, budget)
        best = min(short, solution, key=self._size) if self.is_integer else short
        grace = budget.grace()
        with suppress(Stop):
            for candidate in map(widened, _small_points(part, own, int(self._size(best)[1]))):
                grace.poll()
                if self._size(candidate) > self._size(best):
                    break
                if is_acceptable(candidate):
                    return candidate
        return best


def _small_points(part: HalfspaceProblem, solution: Halfspace, largest: int) -> Iterator[Halfspace]:
    """Whole weights of the same signs that keep the right rows, the simplest first.

    They are at most `largest` in size, or less if that would be too many to enumerate.
    """
    rows = part.inequalities()[part.satisfied(solution)]
    size, has_threshold = len(solution.w), isinstance(part, BSH)
    rows = rows[merge_equal(rows, np.ones(len(rows), np.int64)).firsts]
    most = min(_MOST_CANDIDATES, _MOST_SCORES // (1 + len(rows)))
    largest = min(largest, int(most ** (1 / size)) - 1)
    if largest < 1 or not 0 < magnitude(rows) < 2**30:
        return
    signs = np.array([[(w > 0) - (w < 0)] for w in solution.w])
    weights = signs * np.indices([largest + 1] * size).reshape(size, -1)
    # These floats only choose candidates, which the caller counts exactly. Each has a range of
    # thresholds, and a few rows at random already leave most of these ranges empty.
    low = np.full(weights.shape[1], -np.inf if has_threshold else 0)
    high = np.full(weights.shape[1], np.inf)
    shuffled = np.random.default_rng(0).permutation(rows).astype(float)
    for block in np.array_split(shuffled, 1 + len(rows) // _BLOCK):
        scores = block[:, :size] @ weights
        if has_threshold:
            scores /= block[:, -1:]
            low = np.maximum(low, scores[block[:, -1] < 0].max(axis=0, initial=-np.inf))
            scores = scores[block[:, -1] > 0]
        high = np.minimum(high, scores.min(axis=0, initial=np.inf))
        weights, low, high = (each[..., low < high] for each in (weights, low, high))
    sizes, fits = np.abs(weights), np.flatnonzero(np.isfinite(high - low))
    keys = sizes.sum(axis=0), sizes.max(axis=0), np.count_nonzero(sizes, axis=0)
    for at in fits[np.lexsort([key[fits] for key in keys])]:
        t = Fraction(0)
        if has_threshold:
            below, above = Fraction(low[at]), Fraction(high[at])
            t = region.simplest((3 * below + above) / 4, (below + 3 * above) / 4)
        yield Halfspace(weights[:, at].tolist(), t)

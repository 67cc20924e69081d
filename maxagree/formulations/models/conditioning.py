"""A compact model that keeps a given solution, however thin the gap that it needs.

A point must clear the boundary by a share of the most that its score can be within the box. That
most is small for the points near the origin, and if the box is no larger than the solution. So
moving the origin to the narrowest place and fitting the box to the solution widens the gap.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from maxagree.exact.numbers import over_one_denominator
from maxagree.formulations import Formulation
from maxagree.formulations.decimals import from_solver
from maxagree.formulations.models.frame import Focus, Frame
from maxagree.formulations.models.halfspaces import EPSILON, compact
from maxagree.formulations.program import Number, Program
from maxagree.problems import BSH, Halfspace, HalfspaceProblem

_MOST_ROUNDS = 6
_ROWS_PER_ROUND = 20  # For each variable of the linear program.
_NEEDED = 2 * EPSILON
"""A model rounds each row's clearance up to one digit, which at most doubles it."""
_LEAST_SAY = 10
"""No variable's box is so small that it adds less than one part in this many to a score."""


def keeping(problem: HalfspaceProblem, solution: Halfspace) -> Formulation | None:
    """A compact model that admits all the points which this solution gets right, if one is found.

    The usual coordinates are tried first. The model's `start` then holds the proof.
    """
    right, focus = problem.satisfied(solution), None
    vector = [*solution.w, solution.t] if isinstance(problem, BSH) else list(solution.w)
    for _ in range(_MOST_ROUNDS):
        fit = _Fit(Frame(problem, Program(""), adjust_columns=True, focus=focus), right)
        if focus is None and fit.frame.affine and not isinstance(problem, BSH):
            vector[-1] *= -1  # The model's t is minus a lifted last weight.
        tried = []
        for values in fit.candidates(fit.frame.in_model_units(vector)):
            if fit.admits(values):
                return _with_start(compact(problem, None, focus), values, right)
            tried.append(values)
        values = max(tried, key=lambda each: fit.clearances(each).min())
        vector, focus = fit.frame.in_own_units(values), fit.focus_on(values)
    return None


def _with_start(model: Formulation, values: Sequence[Fraction], right: np.ndarray) -> Formulation:
    program = model._program
    variables = [*program.blocks["w"], *program.blocks.get("t", ())]
    program.start = {each.name: value for each, value in zip(variables, values, strict=True)}
    for name, flags in (("z", right), ("u", values)):
        for variable, flag in zip(program.blocks.get(name, ()), flags, strict=False):
            program.start[variable.name] = int(bool(flag))
    return model


class _Fit:
    """The rows that are to be right, in one frame."""

    def __init__(self, frame: Frame, right: np.ndarray) -> None:
        self.frame, self._right = frame, np.flatnonzero(right)
        self._box, gaps = frame.box()
        self._above, self._below = frame.above[right], frame.below[right]
        self._gaps = [gaps[i] for i in self._right.tolist()]
        sides, self._common = over_one_denominator(self._box)
        self._in_box = self._above * np.array(sides, dtype=object)
        self._reaches = np.maximum(np.abs(self._in_box).sum(axis=1), 1)

    def candidates(self, values: list[Fraction]) -> Iterator[list[Fraction]]:
        """These values as far out as the box allows, and then those with the most clearance."""
        if self.frame.integer:
            yield self._with_central_threshold(values)
            return
        yield self._stretched(values)
        if (widest := self._widest(values)) is not None:
            yield self._stretched(widest)

    def clearances(self, values: Sequence[Number]) -> np.ndarray:
        """Each row's score, as an exact share of the most that it can be."""
        return np.frompyfunc(Fraction, 2, 1)(*self._scores_and_reaches(values))

    def _scores_and_reaches(self, values: Sequence[Number]) -> tuple[np.ndarray, np.ndarray]:
        above, below = over_one_denominator(values)
        return self._above @ np.array(above, dtype=object) * self._common, self._reaches * below

    def admits(self, values: Sequence[Fraction]) -> bool:
        own = self.frame.in_own_units(values)
        if self.frame.affine:
            own[-1] *= -1
        if (self.frame.arrays.inequalities @ np.array(own, dtype=object) < 0).any():
            return False
        if not self.frame.integer:
            scores, reaches = self._scores_and_reaches(values)
            return bool((scores * _NEEDED.denominator >= reaches * _NEEDED.numerator).all())
        # Where the scores move in steps, a row needs half a step, unless that is too little.
        reaches = np.frompyfunc(Fraction, 2, 1)(self._reaches, self._below * self._common)
        needed = np.maximum(np.array(self._gaps, dtype=object), reaches * _NEEDED)
        return bool((self.clearances(values) * reaches >= needed).all())

    def focus_on(self, values: Sequence[Fraction]) -> Focus:
        """An origin among the rows with the least clearance, and a box that fits these values."""
        problem, own = self.frame.problem, self.frame.in_own_units(values)
        order = np.argsort(self.clearances(values).astype(float), kind="stable")
        tight = np.array(problem.points.take(self._right[order[: len(own) + 1]]))
        origin = np.zeros(self.frame.features, dtype=object)
        if isinstance(problem, BSH):
            origin = np.sort(tight, axis=0)[len(tight) // 2]
            own[-1] -= origin @ own[:-1]
            tight = np.column_stack([tight - origin, np.full(len(tight), Fraction(1))])
        sizes, weights = np.abs(tight).max(axis=0), np.abs(np.array(own, dtype=object))
        say = (sizes @ weights or 1) / Fraction(_LEAST_SAY * len(own))
        usual = np.array(self._box, dtype=object) / self.frame.units
        floors = [say / size if size else side for size, side in zip(sizes, usual, strict=True)]
        return Focus(list(map(Fraction, origin)), np.maximum(weights, floors).tolist())

    def _stretched(self, values: Sequence[Fraction]) -> list[Fraction]:
        most = max(abs(value) / side for value, side in zip(values, self._box, strict=True))
        return [value / (most or 1) for value in values]

    def _with_central_threshold(self, values: list[Fraction]) -> list[Fraction]:
        if not self.frame.affine:
            return values
        *w, _ = values
        low, high = -self._box[-1], self._box[-1]
        for row, below, gap in zip(self._above.tolist(), self._below, self._gaps, strict=True):
            end = (gap * below - sum(a * x for a, x in zip(row, w, strict=False))) / row[-1]
            low, high = (max(low, end), high) if row[-1] > 0 else (low, min(high, end))
        return [*w, Fraction(max(-self._box[-1], min(Fraction(low + high) / 2, self._box[-1])))]

    def _widest(self, values: Sequence[Fraction]) -> list[Fraction] | None:
        """Maximise the least clearance, by a linear program in floats over the unit cube."""
        from scipy.optimize import linprog  # It is slow to import.

        frame, width = self.frame, len(values)
        rows = (self._in_box / self._reaches[:, None]).astype(float)
        walls = frame.arrays.inequalities.astype(object) * self._box / frame.units
        walls = (walls / np.abs(walls).sum(axis=1, keepdims=True)).astype(float)
        is_sparse = frame.arrays.max_features is not None
        fixed = [is_sparse and not value and j < frame.features for j, value in enumerate(values)]
        system = np.block([[-rows, np.ones((len(rows), 1))], [-walls, np.zeros((len(walls), 1))]])
        bounds = [*((0, 0) if each else (-1, 1) for each in fixed), (0, 1)]
        # Only rows near the boundary matter, so the tightest are added until none is left broken.
        start = [
            float(x / side) for x, side in zip(self._stretched(values), self._box, strict=True)
        ]
        excess, taken = system @ [*start, 0], np.zeros(len(system), dtype=bool)
        while not taken.any() or (excess[~taken] > 0).any():
            taken[np.argsort(np.where(taken, np.inf, -excess))[: _ROWS_PER_ROUND * width]] = True
            solved = linprog(
                [0] * width + [-1], system[taken], np.zeros(taken.sum()), bounds=bounds
            )
            if not solved.success or not solved.x[-1]:
                return None
            excess = system @ solved.x
        shares = from_solver(solved.x[:-1].tolist(), 9)
        return [share * side for share, side in zip(shares, self._box, strict=True)]

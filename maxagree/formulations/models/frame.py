"""The coordinates in which a model of a halfspace problem is written, and the way back."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from maxagree.exact.margin import Margin
from maxagree.exact.matrix import Matrix
from maxagree.exact.numbers import over_one_denominator
from maxagree.formulations.decimals import (
    exponent,
    from_solver,
    measured,
    rounded,
    ten_to,
)
from maxagree.formulations.models.counting import label_columns, repaired
from maxagree.formulations.models.idle_columns import column_numbers
from maxagree.formulations.program import Affine, Number, Program, Row, SecondOrderCone
from maxagree.problems import BSH, Halfspace, HalfspaceProblem, LabelledProblem
from maxagree.problems.constraint_arrays import ConstraintArrays


class Focus(NamedTuple):
    """Where a compact model is to resolve thin gaps, in the data's own units."""

    origin: Sequence[Fraction]
    box: Sequence[Fraction]
    """The size of each weight, and last that of the threshold if there is one."""


class Frame:
    """The rows in the model's coordinates. These are the user's own, unless the data is extreme.

    A row may always be rescaled. Columns may be too, but only where no margin is measured.
    """

    def __init__(
        self,
        problem: HalfspaceProblem,
        program: Program,
        *,
        adjust_columns: bool = False,
        focus: Focus | None = None,
    ) -> None:
        self.problem, self.program, self._focus = problem, program, focus
        self.arrays = ConstraintArrays.of(problem)
        self.integer = self.arrays.max_weight is not None
        self.features = int(self.arrays.counted.sum())
        self.numbers = column_numbers(problem)[: self.features]
        self.affine = not self.arrays.counted.all()
        """Whether there is a threshold t: that of a BSH, or minus a lifted last weight."""
        points = problem.points.lifted() if isinstance(problem, BSH) else problem.points
        above, below = points.numerators.astype(object), points.denominators.astype(object)
        self.origin = [Fraction(0)] * self.features
        if isinstance(problem, BSH) and adjust_columns:
            self.origin = list(
                focus.origin if focus else map(_origin, *_ranges(above[:, :-1], below))
            )
            if any(self.origin):
                shift, common = over_one_denominator([*self.origin, 0])
                above = above * common - np.outer(below, np.array(shift, dtype=object))
                below = below * common
        if self.affine:
            above[:, -1] *= -1
        if isinstance(problem, LabelledProblem):
            above[problem.labels < 0] *= -1
        if not (self.affine and adjust_columns):
            for i, largest in enumerate(np.abs(above).max(axis=1).tolist()):
                if power := _moderation(Fraction(largest, below[i])):
                    above[i] *= ten_to(power).denominator
                    below[i] *= ten_to(power).numerator
        powers = [0] * above.shape[1]
        if self.integer and self.affine:  # The weights must stay whole, so only t can be scaled.
            *sizes, last = _sizes(above, below)
            powers[-1] = -exponent(max(sizes, default=0) / last, Fraction(1, 1000), 1000)
            if powers[-1]:
                program.notes.append(f"t is {measured(0, -powers[-1])}.")
        elif adjust_columns and not self.integer:
            sizes = [1 / side for side in focus.box] if focus else _sizes(above, below)
            powers = [exponent(size, Fraction(1, 1000), 1000) for size in sizes]
        self.units = list(map(ten_to, powers))
        if any(powers):
            factors, common = over_one_denominator(1 / unit for unit in self.units)
            above, below = above * np.array(factors, dtype=object), below * common
        self.above, self.below = above, below
        """Row i is `above[i] / below[i]`, in Python integers."""
        if focus and self.affine and not self.integer and powers[-1]:
            program.notes.append(f"t is {measured(0, -powers[-1])}.")
        for j, origin, power in zip(self.numbers, self.origin, powers, strict=False):
            if origin or power:
                program.notes.append(f"w{j} weighs column {j} {measured(origin, power)}.")

    @cached_property
    def rows(self) -> list[tuple[Fraction, ...]]:
        return list(Matrix(self.above, self.below))

    def box(self) -> tuple[Sequence[Number], Sequence[Number]]:
        """The limits of the variables, and by how much each row can clear the boundary at no loss.

        Only the direction of the weights matters, so any box around 0 will do. Without a focus,
        it gives every column the same say.
        """
        if self.integer:
            return self._integer_box()
        if self._focus:
            sides = [side * unit for side, unit in zip(self._focus.box, self.units, strict=True)]
            box = [rounded(side, 2, up=True) for side in sides]
        else:
            box = [rounded(1 / (size or Fraction(1)), 1) for size in _sizes(self.above, self.below)]
        return box, [0] * len(self.problem)

    def _integer_box(self) -> tuple[Sequence[Number], Sequence[Number]]:
        """Integer weights give scores that are multiples of one step.

        A best threshold lies halfway between two multiples, and at most half a step beyond the
        farthest score.
        """
        limit, d = self.arrays.max_weight or 0, self.features
        if not self.affine:
            return [limit] * d, [_step(row) for row in self.rows]
        points = [[a / abs(row[-1]) for a in row[:-1]] for row in self.rows]
        half = _step([x for point in points for x in point]) / 2
        farthest = limit * max(sum(map(abs, point)) for point in points)
        return [*[limit] * d, farthest + half], [half * abs(row[-1]) for row in self.rows]

    def add_variables(self, box: Sequence[Number | None]) -> None:
        ranges = [(None, None) if side is None else (-side, side) for side in box]
        self.names = self.program.add_vector(
            "w", ranges[: self.features], integer=self.integer, numbers=self.numbers
        )
        pairs = zip(self.names, self.units, strict=False)
        label_columns(self.program, self.problem, [Affine({w: 1 / unit}) for w, unit in pairs])
        if self.affine:
            self.names.append(self.program.add_scalar("t", *ranges[-1]))
            shares = zip(self.names, [*self.origin, Fraction(1)], self.units, strict=True)
            self.program.meanings["t"] = Affine({v: x / unit for v, x, unit in shares if x})
        if not self.integer:
            self.program.direction = tuple(self.names)
        for k, inequality in enumerate(self.arrays.inequalities.tolist(), 1):
            row = _moderate([a / unit for a, unit in zip(inequality, self.units, strict=True)])
            self.program.rows.append(Row(f"weights{k}", self.terms(row), ">=", 0))
        if self.arrays.max_features is not None:
            self._limit_features(box, self.arrays.max_features)

    def _limit_features(self, box: Sequence[Number | None], most: int) -> None:
        """-b u <= w <= b u, where b is the side of the box, and at most `most` of the u are 1."""
        used = self.program.add_vector(
            "u", [(0, 1)] * self.features, integer=True, numbers=self.numbers
        )
        self.program.notes.append("uj = 0 makes the weight wj zero.")
        for name, sign in (("above", 1), ("below", -1)):
            for j, w, u, side in zip(self.numbers, self.names, used, box, strict=False):
                self.program.rows.append(Row(f"{name}{j}", {w: sign, u: -(side or 0)}, "<=", 0))
        self.program.rows.append(Row("features", dict.fromkeys(used, 1), "<=", most))

    def add_unit_vector(self) -> None:
        self.add_variables([1] * len(self.units))
        entries = [Affine({name: 1}) for name in self.names]
        self.program.cones.append(SecondOrderCone("length", entries, Affine({}, 1)))

    def terms(self, row: Sequence[Fraction]) -> dict[str, Fraction]:
        return {name: a for name, a in zip(self.names, row, strict=True) if a}

    def decode(self, values: Mapping[str, float]) -> Halfspace:
        vector = self._vector(values, digits=14)
        if not self.problem.constraints:
            return self._halfspace(vector)
        # Rounding can bend an inequality. These models have no z, as they keep every row.
        every = {f"z{i + 1}": 1.0 for i in range(len(self.problem))}
        return repaired(self.problem, Margin.of(0), every, vector, self._halfspace)

    def decode_counted(self, margin: Margin, values: Mapping[str, float]) -> Halfspace:
        vector = self._vector(values, digits=9)
        return repaired(self.problem, margin, values, vector, self._halfspace)

    def _vector(self, values: Mapping[str, float], digits: int) -> list[Fraction]:
        found = from_solver([values[name] for name in self.names], digits)
        for j in range(self.features):
            if self.integer:
                found[j] = Fraction(round(values[self.names[j]]))
            if values.get(f"u{self.numbers[j]}", 1) < 0.5:
                found[j] = Fraction(0)
        return self.in_own_units(found)

    def in_own_units(self, values: Sequence[Fraction]) -> list[Fraction]:
        """The weights and the threshold that these values of the variables stand for."""
        vector = [v / unit for v, unit in zip(values, self.units, strict=True)]
        if self.affine:
            vector[-1] += sum(w * origin for w, origin in zip(vector, self.origin, strict=False))
        return vector

    def in_model_units(self, vector: Sequence[Fraction]) -> list[Fraction]:
        """The inverse of `in_own_units`."""
        values = list(vector)
        if self.affine:
            values[-1] -= sum(w * origin for w, origin in zip(vector, self.origin, strict=False))
        return [v * unit for v, unit in zip(values, self.units, strict=True)]

    def _halfspace(self, vector: Sequence[Fraction]) -> Halfspace:
        return self.problem.halfspace([*vector[:-1], -vector[-1]] if self.affine else vector)


def _ranges(above: np.ndarray, below: np.ndarray) -> tuple[list[Fraction], list[Fraction]]:
    """The least and the greatest entry of each column."""
    if (below == below[0]).all():  # Integers compare far sooner than fractions.
        above, below = np.array([above.min(axis=0), above.max(axis=0)]), below[[0, 0]]
    entries = np.frompyfunc(Fraction, 2, 1)(above, below[:, None])
    return entries.min(axis=0).tolist(), entries.max(axis=0).tolist()


def _sizes(above: np.ndarray, below: np.ndarray) -> list[Fraction]:
    return [max(-low, high) for low, high in zip(*_ranges(above, below), strict=True)]


def _origin(low: Fraction, high: Fraction) -> Fraction:
    """A column far from 0, such as a year, is nearly parallel to the threshold's: move it."""
    return low if low < high and abs(low) > 4 * (high - low) else Fraction(0)


def _moderation(largest: Fraction) -> int:
    return exponent(largest, Fraction(1, 10), 1000)


def _moderate(row: Sequence[Fraction]) -> Sequence[Fraction]:
    power = _moderation(max(map(abs, row)))
    return [a / ten_to(power) for a in row] if power else row


def _step(values: Sequence[Fraction]) -> Fraction:
    """The greatest number of which all the values are whole multiples; 1 if they are all 0."""
    numerators, common = over_one_denominator(values)
    return Fraction(math.gcd(*numerators) or 1, common)

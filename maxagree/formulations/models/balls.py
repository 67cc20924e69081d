"""Models of the densest ball, in the coordinates c of its centre. A ball is a cone."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.formulations import Formulation
from maxagree.formulations.decimals import (
    exponent,
    from_solver,
    measured,
    root,
    rounded,
    ten_to,
)
from maxagree.formulations.models.counting import count_items, label_columns, repaired, title
from maxagree.formulations.models.idle_columns import column_numbers
from maxagree.formulations.printing import number
from maxagree.formulations.program import Affine, Program, Row, SecondOrderCone, Switch
from maxagree.problems import DOB, Ball

EPSILON = Fraction(1, 10**4)
MOST_RADII = 10**9  # Across the data. Floats cannot place a centre in anything much wider.


def compact(problem: DOB, margin: Margin, epsilon: Fraction | None, spill: int = 0) -> Formulation:
    """|c - x| <= r' + M (1 - z), where r' + M reaches the farthest corner of the data's box.

    Some best centre lies in that box. With a margin, r' is (1 - mu) r. Without one the ball is
    open, which a solver cannot express, and r' is (1 - epsilon) r. The box reaches `spill` radii
    beyond the data.
    """
    program = Program(title(problem, "compact model", margin))
    program.widen = partial(_widen, problem, margin, epsilon)
    frame = _Frame(problem, program, spill)
    z = count_items(program, problem, margin)
    share = root(margin.inner_squared, up=True)
    if epsilon := epsilon or (None if margin else EPSILON):
        share = max(share - epsilon, Fraction(0))
        program.notes.append(f"A point must clear the boundary by {number(epsilon)} of the radius.")
    reach = share * frame.radius
    for i, point in enumerate(frame.points):
        if problem.of_rays and not any(point):
            program.rows.append(Row(f"zero{i + 1}", {z[i]: 1}, "<=", 0))
            continue
        sides = (max(x - low, high - x) for x, (low, high) in zip(point, frame.box, strict=True))
        spare = root(sum(side * side for side in sides), up=True) - reach
        switch = Switch(z[i], rounded(spare, 4, up=True)) if spare > 0 else None
        program.cones.append(
            SecondOrderCone(f"point{i + 1}", frame.offset(point), Affine({}, reach), switch)
        )
    return Formulation(program, partial(frame.decode_counted, margin))


def keeping(problem: DOB, solution: Ball) -> Formulation | None:
    """The compact model, if it admits all the points in this ball. Its `start` then shows that."""
    from maxagree.formulations.fitting import Fitter  # It is slow to import.

    model, right = compact(problem, Margin.of(0), None), problem.satisfied(solution)
    fitter = Fitter(problem, Margin.of(2 * EPSILON))  # The model's roots and rays are rounded.
    ball, conflicts = fitter.fit_most(np.flatnonzero(right).tolist(), most_conflicts=1)
    if conflicts:
        return None
    program: Any = model._program
    for (name, lower, upper, _), x in zip(program.blocks["c"], ball.center, strict=True):
        terms, origin = program.meanings[name]
        # A step into the data's box takes the centre no further from any point.
        program.start[name] = min(max((x - origin) / terms[name], lower), upper)
    program.start |= {f"z{i}": int(flag) for i, flag in enumerate(right, 1)}
    return model


def _widen(problem: DOB, margin: Margin, epsilon: Fraction | None, program: Program) -> None:
    """A constraint can push the best centre out of the data's box, but not out of reach."""
    wider = compact(problem, margin, epsilon, spill=1)._program
    program.blocks["c"], program.cones, program.widen = wider.blocks["c"], wider.cones, None


def max_margin(problem: DOB) -> Formulation:
    """Maximise mu subject to |c - x| <= (1 - mu) r: the smallest enclosing ball."""
    program = Program(title(problem, "maximum-margin program"), objective={"mu": 1})
    program.notes.append("mu is the least margin. It is positive if one ball holds every point.")
    frame = _Frame(problem, program)
    program.add_vector("c", [(None, None)] * problem.dimension, numbers=column_numbers(problem))
    program.add_scalar("mu", None, None)
    reach = Affine({"mu": -frame.radius}, frame.radius)
    for i, point in enumerate(frame.points):
        if problem.of_rays and not any(point):
            program.rows.append(Row(f"zero{i + 1}", {"mu": 1}, "<=", 0))
        program.cones.append(SecondOrderCone(f"point{i + 1}", frame.offset(point), reach))
    return Formulation(program, frame.decode)


def model_points(problem: DOB) -> list[Sequence[Fraction]]:
    """The points; rays become unit vectors, rounded."""
    return list(map(unit_vector, problem.points) if problem.of_rays else problem.points)


def unit_vector(ray: Sequence[Fraction]) -> list[Fraction]:
    length = sum(x * x for x in ray) or 1
    return [root(x * x / length) * (1 if x > 0 else -1) for x in ray]


def is_too_wide(problem: DOB) -> bool:
    columns = zip(*model_points(problem), strict=True)
    return any(max(column) - min(column) > MOST_RADII * problem.radius for column in columns)


class _Frame:
    """The points in the model's coordinates: the user's own, unless the data is extreme."""

    def __init__(self, problem: DOB, program: Program, spill: int = 0) -> None:
        if is_too_wide(problem):
            raise InputError(
                f"the data is over {MOST_RADII} radii wide, which is too much for a model in "
                "floating point: take the covering model"
            )
        self.problem, points = problem, model_points(problem)
        power = exponent(problem.radius, Fraction(1, 2), 100)
        self.unit = ten_to(power)
        self.radius = problem.radius / self.unit
        self.origin = [
            min(column) if min(map(abs, column)) > 100 * problem.radius else Fraction(0)
            for column in zip(*points, strict=True)
        ]
        self.points = [
            [(x - origin) / self.unit for x, origin in zip(point, self.origin, strict=True)]
            for point in points
        ]
        beyond, columns = spill * self.radius, zip(*self.points, strict=True)
        self.box = [(min(column) - beyond, max(column) + beyond) for column in columns]
        self.names = program.add_vector("c", self.box, numbers=column_numbers(problem))
        pairs = zip(self.names, self.origin, strict=True)
        label_columns(program, problem, [Affine({c: self.unit}, origin) for c, origin in pairs])
        program.notes.append("c is the centre.")
        for name, origin in zip(self.names, self.origin, strict=True):
            if origin or power:
                program.notes.append(f"{name} is {measured(origin, power)}.")

    def offset(self, point: Sequence[Fraction]) -> list[Affine]:
        return [Affine({name: 1}, -x) for name, x in zip(self.names, point, strict=True)]

    def decode(self, values: Mapping[str, float]) -> Ball:
        found = from_solver([values[name] for name in self.names])
        return Ball(origin + c * self.unit for origin, c in zip(self.origin, found, strict=True))

    def decode_counted(self, margin: Margin, values: Mapping[str, float]) -> Ball:
        return repaired(self.problem, margin, values, self.decode(values).center, Ball)

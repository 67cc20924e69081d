"""Constraints on weights of which the model keeps only the direction.

The model's v stands for v / scale, for a new variable scale >= 0. So g·v >= b becomes
g·v >= b scale, which holds or fails with any multiple of (v, scale), and the model's limit on the
length of v loses nothing. This is Charnes and Cooper's transformation.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction

import numpy as np

from maxagree.errors import InputError
from maxagree.formulations.decimals import exponent, ten_to
from maxagree.formulations.program import Program, Row

SCALE = "scale"
_NUDGE = Fraction(1, 10**6)
"""Adding this share of the box to v takes less than the clearance of any row that is counted."""


def add_row(program: Program, row: Row) -> Row:
    if others := set(row.terms) - set(program.direction):
        raise InputError(
            f"this model keeps only the direction of the weights, so no constraint can compare "
            f"them with {min(others)}; under IntegerWeights one can"
        )
    if row.bound and "u" in program.blocks:
        raise InputError(
            "under MaxFeatures the bound of a constraint on the weights must be 0: "
            "compare a weight with another, or with 0"
        )
    # A solver's tolerance is absolute, so the row is brought to the size of the model's own.
    sides = _sides(program)
    reach = sum(abs(Fraction(value)) * sides[name] for name, value in row.terms.items())
    divisor = ten_to(exponent(reach, Fraction(1, 10), 1000))
    terms = {name: Fraction(value) / divisor for name, value in row.terms.items()}
    unit = program.scale_unit or (abs(Fraction(reach) / row.bound) if row.bound else 0)
    if row.bound:
        terms[SCALE] = -row.bound * unit / divisor
    row = row._replace(terms=terms, bound=0)
    if unit and _feasible_point(program, [*_cone(program), row]) is None:
        raise InputError("no weights meet this constraint together with the others")
    if unit and not program.scale_unit:
        program.scale_unit = unit
        program.add_scalar(SCALE, 0, None)
        program.notes.append("The weights are the model's, divided by a multiple of scale.")
    program.rows.append(row)
    return row


def exact_values(program: Program, values: Mapping[str, float]) -> dict[str, Fraction]:
    """The weights in their true length, moved by a solver's tolerance to meet each row exactly."""
    sides, rows = _sides(program), _cone(program)
    unused = [f"w{u.name[1:]}" for u in program.blocks.get("u", ()) if values[u.name] < 0.5]
    rows += [Row(name, {name: 1}, "=", 0) for name in unused]
    shares = [Fraction(f"{values.get(name, 0.0) / side:.9f}") for name, side in sides.items()]
    point = _projected(np.array(shares), _walls(rows, sides))
    if program.scale_unit:
        # A scale of 0 stands for weights without end. A step towards finite ones loses no row.
        inside = _feasible_point(program, rows)
        assert inside is not None, "add_row refuses a row that no weights meet"
        inside = _projected(inside, _walls(rows, sides))
        step = _NUDGE / max(np.abs(inside))
        if point[-1] < step * inside[-1]:
            point = point + step * inside
        point = point / (point[-1] * program.scale_unit)
    return {name: x * sides[name] for name, x in zip(program.direction, point, strict=False)}


def _sides(program: Program) -> dict[str, Fraction]:
    """How large each variable can be. The scale comes last."""
    limits = {variable.name: variable.upper for variable in program.blocks["w"]}
    limits |= {variable.name: variable.upper for variable in program.blocks.get("t", ())}
    return {name: Fraction(limits.get(name) or 1) for name in (*program.direction, SCALE)}


def _cone(program: Program) -> list[Row]:
    """The rows that limit only the direction."""
    names = {*program.direction, SCALE}
    rows = (row for row in program.rows if not row.switch and not row.bound)
    return [row for row in rows if names.issuperset(row.terms)]


def _walls(rows: Sequence[Row], sides: Mapping[str, Fraction]) -> list[np.ndarray]:
    """Vectors g for which these rows say g·x >= 0, where x is each variable's share of its side."""
    walls = []
    for row in [*rows, Row(SCALE, {SCALE: 1}, ">=", 0)]:
        wall = np.array([row.terms.get(name, 0) * side for name, side in sides.items()])
        walls += {">=": [wall], "<=": [-wall], "=": [wall, -wall]}[row.sense]
    return [wall / max(np.abs(wall)) for wall in walls if wall.any()]


def _feasible_point(program: Program, rows: Sequence[Row]) -> np.ndarray | None:
    """Shares that meet the rows as far as floats can tell, with a scale of 1."""
    from scipy.optimize import linprog  # It is slow to import.

    walls = np.array(_walls(rows, _sides(program)), dtype=float)
    width = len(program.direction)
    bounds = [*[(None, None)] * width, (1, 1)]
    solved = linprog(np.zeros(width + 1), -walls, np.zeros(len(walls)), bounds=bounds)
    return np.array([Fraction(f"{x:.12g}") for x in solved.x]) if solved.success else None


def _projected(point: np.ndarray, walls: Sequence[np.ndarray]) -> np.ndarray:
    """The point moved onto each wall that it is behind, without leaving the earlier ones."""
    basis: list[np.ndarray] = []
    while (wall := next((each for each in walls if each @ point < 0), None)) is not None:
        for axis in basis:
            wall = wall - axis * (axis @ wall / (axis @ axis))
        point = point - wall * (wall @ point / (wall @ wall))
        basis.append(wall)
    return point

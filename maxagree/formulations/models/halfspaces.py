"""Models of the four halfspace problems, in the weights w and, for BSH, the threshold t.

Point i asks that a·v > 0. Here v is w, or (w, t) for BSH, and the row a is y x, or y (x, -1).
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from operator import itemgetter

import numpy as np

from maxagree.exact.margin import Margin
from maxagree.exact.numbers import over_one_denominator
from maxagree.formulations import Formulation
from maxagree.formulations.decimals import (
    exponent,
    quotient,
    root,
    rounded,
    ten_to,
)
from maxagree.formulations.models.counting import count_items, title
from maxagree.formulations.models.frame import Focus, Frame
from maxagree.formulations.printing import number
from maxagree.formulations.program import Program, Quotients, Row, Switch
from maxagree.problems import HalfspaceProblem

# Ten times the tolerance within which HiGHS, SCIP and CBC call a variable integral. Below that, a
# z of 0.999999 would switch its row off and still be counted.
EPSILON = Fraction(1, 10**5)


def compact(
    problem: HalfspaceProblem, epsilon: Fraction | None, focus: Focus | None = None
) -> Formulation:
    """a·v >= e - (R + e)(1 - z), where R is the most that |a·v| can be and e = epsilon R.

    The row is then off by exactly as much as it must be when z = 0.
    """
    program, epsilon = Program(title(problem, "compact model")), epsilon or EPSILON
    frame = Frame(problem, program, adjust_columns=True, focus=focus)
    box, gaps = frame.box()
    frame.add_variables(box)
    z = count_items(program, problem)
    loses_gaps, first = False, len(program.rows)
    sides, common = over_one_denominator(box)
    reaches = (np.abs(frame.above) @ np.array(sides, dtype=object)).tolist()
    rows = zip(frame.above.tolist(), frame.below.tolist(), reaches, gaps, strict=True)
    for i, (row, below, above, gap) in enumerate(rows):
        under = below * common  # The reach is above / under. Fractions would take twice as long.
        above = above or under
        if not under <= 2 * above <= 2000 * under:  # So that e dwarfs a row's tolerance.
            unit = ten_to(exponent(Fraction(above, under), Fraction(1, 2), 1000))
            row, below = [a * unit.denominator for a in row], below * unit.numerator
            above, under, gap = above * unit.denominator, under * unit.numerator, gap / unit
        least = quotient(epsilon.numerator * above, epsilon.denominator * under, 1, up=True)
        if not gap or least > gap:
            loses_gaps = True
        else:
            least = Fraction(gap)
        a, b = least.as_integer_ratio()
        switch = Switch(z[i], Fraction(above * b + a * under, under * b))
        pairs = zip(frame.names, row, strict=True)
        terms = Quotients(dict(pairs if all(row) else filter(itemgetter(1), pairs)), below)
        program.rows.append(Row(f"point{i + 1}", terms, ">=", least, switch))
    program.notes.append(
        f"A point must clear the boundary by {number(epsilon)} of its range."
        if loses_gaps
        else "The scores move in steps, so a point that is right clears the boundary as asked."
    )
    program.converse = partial(_converse, program.rows[first:])
    return Formulation(program, partial(frame.decode_counted, Margin.of(0)))


def _converse(points: Sequence[Row], items: Sequence[int]) -> list[Row]:
    """a·v <= -e + (R + e) z: a point that is not counted clears the boundary on the wrong side."""
    rows = []
    for i in items:
        _, terms, _, least, switch = points[i]
        if terms and switch:  # A zero row is never right.
            rows.append(
                Row(f"wrong{i + 1}", {**terms, switch.variable: -switch.big_m}, "<=", -least)
            )
    return rows


def with_margin(problem: HalfspaceProblem, margin: Margin, epsilon: Fraction | None) -> Formulation:
    """a·v >= mu |a| - (1 + mu)|a|(1 - z) and |v| <= 1. Roots are rounded to the loose side."""
    program = Program(title(problem, "compact model", margin))
    frame = Frame(problem, program)
    frame.add_unit_vector()
    z = count_items(program, problem, margin)
    mu_squared = margin.squared if epsilon is None else (root(margin.squared) + epsilon) ** 2
    if mu_squared < EPSILON**2 and epsilon is None:  # A solver could not tell this margin from 0.
        mu_squared = EPSILON**2
    if mu_squared != margin.squared:
        program.notes.append(
            f"The margin asked of a point is raised to {number(root(mu_squared))}."
        )
    for i, row in enumerate(frame.rows):
        length = sum(a * a for a in row) or 1
        least = root(mu_squared * length)
        switch = Switch(z[i], rounded(least + root(length, up=True), 4, up=True))
        program.rows.append(Row(f"point{i + 1}", frame.terms(row), ">=", least, switch))
    return Formulation(program, partial(frame.decode_counted, margin))


def separability(problem: HalfspaceProblem) -> Formulation:
    """a·v >= 1 for every row. As v is free, this is the same as a·v > 0."""
    program = Program(title(problem, "separability LP"))
    program.notes.append("It is feasible exactly when one solution gets every point right.")
    frame = Frame(problem, program, adjust_columns=True)
    frame.add_variables([None] * len(frame.units))
    for i, row in enumerate(frame.rows):
        program.rows.append(Row(f"point{i + 1}", frame.terms(row), ">=", 1))
    return Formulation(program, frame.decode)


def max_margin(problem: HalfspaceProblem) -> Formulation:
    """Maximise mu subject to a·v >= mu |a| and |v| <= 1."""
    program = Program(title(problem, "maximum-margin program"), objective={"mu": 1})
    program.notes.append("mu is the least margin. It is 0 if no solution gets every point right.")
    frame = Frame(problem, program)
    frame.add_unit_vector()
    program.add_scalar("mu", 0, 1)
    for i, row in enumerate(frame.rows):
        terms = {**frame.terms(row), "mu": -root(sum(a * a for a in row) or 1)}
        program.rows.append(Row(f"point{i + 1}", terms, ">=", 0))
    return Formulation(program, frame.decode)

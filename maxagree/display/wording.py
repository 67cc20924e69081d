"""Solutions and results in words, in the input's own names."""

from __future__ import annotations

import math
from collections.abc import Sequence
from decimal import Context
from fractions import Fraction
from functools import singledispatch
from itertools import groupby
from typing import Any

import numpy as np

from maxagree.exact.numbers import fraction_text
from maxagree.formulations.program import variables_of
from maxagree.problems import (
    DOB,
    QUBO,
    Assignment,
    Ball,
    Halfspace,
    HalfspaceProblem,
    LabelledProblem,
    MaxCut,
    Problem,
    Result,
)
from maxagree.problems.boolean import BooleanProblem
from maxagree.problems.constraints import (
    Constraint,
    IntegerWeights,
    Linear,
    MaxErrors,
    MaxFeatures,
    Required,
    Signs,
)

_MOST_DIGITS = 60  # A sum of floats of unlike sizes has many more than one float's 17.
_MOST_LISTED = 20
_MOST_ROWS = 60  # In a constraint. A clash means little unless it is shown whole.


@singledispatch
def describe(problem: Problem, solution: Any) -> str:
    """A solution as one readable line: what `Problem.solution_text` gives by default."""
    if isinstance(solution, set | frozenset):
        return f"{{{', '.join(sorted(map(printable, solution), key=lambda x: (len(x), x)))}}}"
    return printable(solution)


@describe.register
def _describe_halfspace(problem: HalfspaceProblem, solution: Halfspace) -> str:
    return f"{linear_form(solution.w, problem.columns)} > {fraction_text(solution.t)}"


@describe.register
def _describe_classifier(problem: LabelledProblem, solution: Halfspace) -> str:
    return f"class {printable(problem.positive)} where {_describe_halfspace(problem, solution)}"


@describe.register
def _describe_ball(problem: DOB, solution: Ball) -> str:
    pairs = zip(problem.columns, solution.center, strict=True)
    center = ", ".join(f"{printable(name)} = {number_text(value)}" for name, value in pairs)
    return f"the ball of radius {number_text(problem.radius)} around {center}"


@describe.register
def _describe_assignment(problem: BooleanProblem, solution: Assignment) -> str:
    values, shown = solution.as_array(problem.n), variables_of(problem.n, abs(problem.literals))
    text = " ".join(str(v if values[v - 1] else -v) for v in shown)
    return text if len(shown) == problem.n else f"{text} (the other variables occur nowhere)"


@describe.register
def _describe_vector(problem: QUBO, solution: Assignment) -> str:
    values, shown = solution.as_array(problem.n), variables_of(problem.n, problem.terms + 1)
    if len(shown) == problem.n:
        return f"x = {' '.join(map(str, values.astype(int).tolist()))}"
    entries = ", ".join(f"x{v} = {int(values[v - 1])}" for v in shown)
    return f"{entries} (the other variables occur nowhere)"


@describe.register
def _describe_cut(problem: MaxCut, solution: Assignment) -> str:
    side = [problem.nodes[i] for i in np.flatnonzero(solution.as_array(problem.n)).tolist()]
    return f"one side is {{{', '.join(map(printable, side))}}}"


def number_text(value: int | Fraction | float | None) -> str:
    """Exactly: as a decimal if one will do, and as a dash if there is no number.

    >>> number_text(Fraction(5, 4)), number_text(Fraction(1, 3)), number_text(None)
    ('1.25', '1/3', '-')
    """
    if value is None or value in (math.inf, -math.inf):
        return "-"
    exact = Fraction(value)
    decimal = Context(prec=_MOST_DIGITS).divide(exact.numerator, exact.denominator)
    return f"{decimal:g}" if exact.denominator > 1 and decimal == exact else fraction_text(exact)


def linear_form(coefficients: Sequence[Fraction], names: Sequence[str]) -> str:
    """Such as `3*age - nodes`."""
    text = ""
    for coefficient, name in zip(coefficients, names, strict=True):
        if coefficient:
            sign = (" - " if text else "-") if coefficient < 0 else (" + " if text else "")
            factor = "" if abs(coefficient) == 1 else f"{fraction_text(abs(coefficient))}*"
            text += sign + factor + (name if name.isidentifier() else repr(name))
    return text or "0"


def verb_of(problem: Problem) -> str:
    """What a satisfied item is. A negative edge is right when it is not cut."""
    return "right" if isinstance(problem, MaxCut) and problem.edge_signs.min() < 0 else problem.verb


def printable(value: Any) -> str:
    """A user's name or label, with any control characters spelled out."""
    text = str(value)
    return text if text.isprintable() else repr(text)


Numbers = Sequence[int] | None
"""The items' row numbers, if they are not 1, 2, 3, ..."""


@singledispatch
def constraint_text(constraint: Constraint, problem: Any, numbers: Numbers = None) -> str:
    """What a constraint asks, as a clause of a sentence. Rows count from 1."""
    return repr(constraint)


@constraint_text.register
def _required_text(constraint: Required, problem: Any, numbers: Numbers = None) -> str:
    verb = "is" if len(_numbered(constraint.rows, numbers)) == 1 else "are"
    return f"{rows_text(constraint.rows, numbers)} {verb} {verb_of(problem)}"


@constraint_text.register
def _cap_text(constraint: MaxErrors, problem: Any, numbers: Numbers = None) -> str:
    k, unit = constraint.k, " in weight" if problem.size != len(problem) else ""
    if isinstance(problem, LabelledProblem):
        for side, error in (-1, "false positive"), (1, "false negative"):
            if np.array_equal(constraint.rows, np.flatnonzero(problem.labels == side)):
                return f"at most {k} {_plural(error, k)}{unit}"
    return f"at most {k} {_plural('error', k)}{unit} in {rows_text(constraint.rows, numbers)}"


@constraint_text.register
def _signs_text(constraint: Signs, problem: Any, numbers: Numbers = None) -> str:
    sides = (constraint.nonnegative, ">="), (constraint.nonpositive, "<=")
    texts = [
        f"{_plural('weight', len(names))} of {listed(list(map(printable, names)))} {sense} 0"
        for names, sense in sides
        if names
    ]
    return "; ".join(texts) or "no signs"


@constraint_text.register
def _linear_text(constraint: Linear, problem: Any, numbers: Numbers = None) -> str:
    terms = dict(constraint.terms)
    return f"weights with {linear_form(list(terms.values()), list(terms))} {constraint.sense} 0"


@constraint_text.register
def _features_text(constraint: MaxFeatures, problem: Any, numbers: Numbers = None) -> str:
    return f"at most {constraint.k} {_plural('feature', constraint.k)}"


@constraint_text.register
def _integer_text(constraint: IntegerWeights, problem: Any, numbers: Numbers = None) -> str:
    return f"integer weights from {-constraint.L} to {constraint.L}"


def constraints_text(problem: Problem, numbers: Numbers = None) -> str:
    return "; ".join(constraint_text(each, problem, numbers) for each in problem.constraints)


def clash_text(result: Result, numbers: Numbers = None) -> str:
    """Why an infeasible result has no solution."""
    texts = [constraint_text(part, result.problem, numbers) for part in result.clash]
    return f"no solution meets {'all of these' if texts[1:] else 'this'}: {'; '.join(texts)}"


def _numbered(rows: Sequence[int], numbers: Numbers) -> list[int]:
    """The row numbers of these items, each once: an empty hard clause is read as two items."""
    return list(dict.fromkeys(i + 1 if numbers is None else numbers[i] for i in rows))


def rows_text(rows: Sequence[int], numbers: Numbers) -> str:
    """Such as `rows 3, 7-9`."""
    shown = _numbered(rows, numbers)
    texts = []
    for _, pairs in groupby(enumerate(shown), lambda pair: pair[1] - pair[0]):
        run = [str(number) for _, number in pairs]
        texts += [f"{run[0]}-{run[-1]}"] if len(run) > 2 else run
    return f"{_plural('row', len(shown))} {listed(texts, _MOST_ROWS)}" if rows else "no rows"


def _plural(noun: str, count: int) -> str:
    return noun if count == 1 else f"{noun}s"


def listed(texts: Sequence[str], most: int = _MOST_LISTED) -> str:
    more = len(texts) - most
    return ", ".join(texts[:most]) + (f" and {more} more" if more > 0 else "")

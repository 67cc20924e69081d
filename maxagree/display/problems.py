"""Problems and solutions at a glance: short texts, and what a notebook shows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from decimal import Context
from fractions import Fraction
from functools import singledispatch
from itertools import islice, product
from typing import Any

import numpy as np

from maxagree.display.boolean import clause_text, literal_text
from maxagree.display.canvas import label
from maxagree.display.document import Document, Part, Sentences, Table
from maxagree.display.wording import constraints_text, verb_of
from maxagree.exact.margin import Margin
from maxagree.problems import (
    BSH,
    DOB,
    QUBO,
    Assignment,
    Ball,
    BooleanProblem,
    Decision,
    Formula,
    GeometricProblem,
    Halfspace,
    HalfspaceProblem,
    LabelledProblem,
    MaxCut,
    Problem,
)
from maxagree.problems.meaning import overrides

_MOST_SHOWN = 8  # rows and columns of a table, and entries of a list
_SHORT = 10**5
# How a clause is written if its `holds` is one of these: a pattern, and what joins the literals.
_CONDITIONS: list[tuple[Callable[[Sequence[bool]], bool], str, str]] = [
    (all, "{}", " ∧ "),
    (lambda truths: sum(truths) % 2 == 1, "{}", " ⊕ "),
    (lambda truths: sum(truths) == 1, "exactly one of ({})", ", "),
    (lambda truths: len(set(truths)) > 1, "not all equal ({})", ", "),
    (lambda truths: len(set(truths)) == 1, "all equal ({})", ", "),
    (lambda truths: 2 * sum(truths) > len(truths), "most of ({})", ", "),
]


def number(value: Fraction) -> str:
    """Exact if that is short. A rounded number starts with `≈`."""
    decimal = Context(prec=9).divide(value.numerator, value.denominator)
    if decimal == value:
        return f"{decimal:f}" if abs(decimal.adjusted()) < 9 else f"{decimal.normalize():g}"
    if max(abs(value.numerator), value.denominator) < _SHORT:
        return str(value)
    return f"≈{Context(prec=5).plus(decimal):g}"


def listing(texts: Iterable[str], total: int) -> str:
    rest = f", … {total - _MOST_SHOWN} more" if total > _MOST_SHOWN else ""
    return ", ".join(islice(texts, _MOST_SHOWN)) + rest


def vector(values: Sequence[Fraction], width: int = 48) -> str:
    """The entries that fit. The last is always among them, because a lift puts its 1 there."""
    first, last = [number(value) for value in values[:-1][: width // 3]], number(values[-1])
    while len(first) > 2 and len(", ".join([*first, last])) > width:
        first.pop()
    gap = ["…"] if len(first) < len(values) - 1 else []
    return f"({', '.join([*first, *gap, last])})"


def tally(problem: Problem, count: int, margin: Margin) -> str:
    """Such as `7 of 9 points right`."""
    if not problem.counted_items:
        return "accepted" if isinstance(problem, Decision) else f"the value {count}"
    by_weight = ", by weight" if problem.size != len(problem) else ""
    at = f" with margin {label(str(margin), 24)}" if margin else ""
    return f"{count} of {problem.size} {problem.items} {verb_of(problem)}{at}{by_weight}"


@singledispatch
def solution_text(problem: Problem, solution: Any) -> str:
    """A solution in the papers' letters, cut short if it is long."""
    return label(problem.solution_text(solution), 120)


@solution_text.register
def _halfspace_text(problem: HalfspaceProblem, solution: Halfspace) -> str:
    return f"w = {vector(solution.w)}"


@solution_text.register
def _hyperplane_text(problem: BSH, solution: Halfspace) -> str:
    return f"w = {vector(solution.w)}, t = {number(solution.t)}"


@solution_text.register
def _ball_text(problem: DOB, solution: Ball) -> str:
    return f"z = {vector(solution.center)}"


@solution_text.register
def _cut_text(problem: MaxCut, solution: Assignment) -> str:
    side = np.flatnonzero(solution.as_array(problem.n)).tolist()
    return f"one side is {{{listing((label(str(problem.nodes[i])) for i in side), len(side))}}}"


@solution_text.register
def assignment_text(problem: Formula, solution: Assignment, names: Sequence[str] = ()) -> str:
    values = enumerate(solution.values, start=1)
    texts = (f"{literal_text(v, names)} = {str(value).lower()}" for v, value in values)
    return listing(texts, len(solution.values))


def truth_table(problem: BooleanProblem) -> dict[tuple[bool, ...], bool]:
    """Whether an item is right, for each list of its literals' truth values."""
    rows = product((False, True), repeat=problem.width)
    return {truths: bool(problem.holds(*truths)) for truths in rows}


def literals_text(
    problem: BooleanProblem, literals: Sequence[int], names: Sequence[str] = ()
) -> str:
    """An item with these literals, in a notation that says what the problem's `holds` asks."""
    if isinstance(problem, MaxCut):
        ends = " – ".join(literal_text(abs(literal), names) for literal in literals)
        return f"{ends} (negative)" if literals[0] * literals[1] < 0 else ends
    table = truth_table(problem).items() if overrides(problem, Formula, "holds") else ()
    if all(holds == any(truths) for truths, holds in table):
        return clause_text(literals, names)
    fitting = (form for test, *form in _CONDITIONS if all(test(x) == holds for x, holds in table))
    pattern, between = next(fitting, ("holds({})", ", "))
    return pattern.format(between.join(literal_text(literal, names) for literal in literals))


def item_text(problem: Any, i: int, names: Sequence[str] = ()) -> str:
    """One point, clause or edge, with its weight. `names` are those of Boolean variables."""
    text = (
        literals_text(problem, problem.literals[i].tolist(), names) if names else _item(problem, i)
    )
    return text + (f" ×{problem.weights[i]}" if problem.weights[i] > 1 else "")


@singledispatch
def _item(problem: Problem, i: int) -> str:
    return f"number {i + 1}"


@_item.register
def _clause(problem: Formula, i: int) -> str:
    return literals_text(problem, problem.clauses[i].tolist())


@_item.register
def _edge(problem: MaxCut, i: int) -> str:
    ends = " – ".join(label(str(problem.nodes[end])) for end in problem.edges[i])
    return f"{ends} (negative)" if problem.edge_signs[i] < 0 else ends


@_item.register
def _term(problem: QUBO, i: int) -> str:
    return "·".join(f"x{position + 1}" for position in dict.fromkeys(problem.terms[i].tolist()))


@_item.register
def _point(problem: GeometricProblem, i: int) -> str:
    point = problem.points[i]
    used = [(name, value) for name, value in zip(problem.columns, point, strict=True) if value]
    text = vector(point, 24)
    if len(point) > _MOST_SHOWN and 0 < len(used) <= 3:
        text = f"({', '.join(f'{label(name)} = {number(value)}' for name, value in used)}, else 0)"
    return f"ray {text}" if problem.of_rays else text


@_item.register
def _labelled_point(problem: LabelledProblem, i: int) -> str:
    return _point(problem, i) + (" +" if problem.labels[i] > 0 else " −")


def problem_document(problem: Problem) -> Document:
    """What is asked, and the first few items."""
    parts: list[Part] = [Sentences(problem.goal)]
    if problem.counted_items:
        header, rows = _first_items(problem)
        rest = f"… and {len(problem) - len(rows)} more" if len(problem) > len(rows) else ""
        parts.append(Table([["row", *header], *([i + 1, *x] for i, x in enumerate(rows))], rest))
    if problem.constraints:
        parts.append(Sentences(f"Subject to: {label(constraints_text(problem), 600)}."))
    return Document(repr(problem), parts)


@singledispatch
def _first_items(problem: Problem) -> tuple[list[str], list[list[str]]]:
    """The header and the rows of a short table."""
    shown = range(min(len(problem), _MOST_SHOWN))
    return [problem.items[:-1]], [[item_text(problem, i)] for i in shown]


@_first_items.register
def _first_points(problem: GeometricProblem) -> tuple[list[str], list[list[str]]]:
    more = ["…"] if problem.dimension > _MOST_SHOWN else []
    header = [*map(label, problem.columns[:_MOST_SHOWN]), *more]
    shown = range(min(len(problem), _MOST_SHOWN))
    rows = [[*map(number, problem.points[i][:_MOST_SHOWN]), *more] for i in shown]
    if isinstance(problem, LabelledProblem):
        names = {1: problem.positive, -1: problem.negative}
        header.append("label")
        for row, sign in zip(rows, problem.labels.tolist(), strict=False):
            name = "" if names[sign] in (sign, None) else f" {label(str(names[sign]))}"
            row.append(("+" if sign > 0 else "−") + name)
    if problem.size > len(problem):
        header.append("weight")
        rows = [[*row, str(problem.weights[i])] for i, row in enumerate(rows)]
    return header, rows

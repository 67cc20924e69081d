"""A program as mathematics: plain text for a terminal, LaTeX for a notebook."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from decimal import Context, Inexact
from itertools import groupby, islice

from maxagree.exact.numbers import fraction_text
from maxagree.formulations.program import (
    Affine,
    Number,
    Program,
    Row,
    SecondOrderCone,
    Terms,
    Variable,
)

_MOST_LINES = 30
_MOST_TERMS = 14


def as_text(program: Program) -> str:
    legend = [f"{name} belongs to {label!r}." for name, label in program.labels.items()]
    lines = [f"{program.title} ({sizes(program)})", *program.notes, *_shortened(legend), ""]
    table = list(_table(program))
    width = max(len(name) for name, _ in table)
    return "\n".join(lines + [f"{name:<{width}}  {formula}" for name, formula in table])


def as_latex(program: Program) -> str:
    """The user's column names are left out: nothing of theirs is ever read as LaTeX."""
    lines = [rf"& \textbf{{{program.title}}}", *(rf"& \text{{{note}}}" for note in program.notes)]
    lines += [rf"\text{{{name.strip()}}} & {_latex(formula)}" for name, formula in _table(program)]
    return "$$\\begin{array}{rl}\n" + " \\\\\n".join(lines) + "\n\\end{array}$$"


def sizes(program: Program) -> str:
    variables = list(program.variables())
    binary = sum(variable.binary for variable in variables)
    whole = sum(variable.integer for variable in variables) - binary
    kinds = f"binary: {binary}" + (f", integer: {whole}" if whole else "")
    cones = f", cones: {len(program.cones)}" if program.cones else ""
    cones += f", semidefinite order: {program.order}" if program.order else ""
    return f"variables: {len(variables)}, {kinds}, rows: {len(program.rows)}{cones}"


def span(variables: Sequence[Variable]) -> str:
    names = [variable.name for variable in variables]
    return ", ".join(names if len(names) < 4 else [names[0], "...", names[-1]])


def number(value: Number) -> str:
    """Exactly: as a decimal if it is one, else as a fraction."""
    context = Context(prec=40)
    decimal = context.divide(value.numerator, value.denominator)
    if context.flags[Inexact]:
        return fraction_text(value)
    return format(decimal, "f" if abs(decimal.adjusted()) < 16 else "e")


def _table(program: Program) -> Iterator[tuple[str, str]]:
    yield "maximise", _sum(program.objective)
    constraints: list[Row | SecondOrderCone] = [*program.rows, *program.cones]
    # Shorten each family by itself, so that the user's own rows always show.
    for _, family in groupby(constraints, lambda each: each.name.rstrip("0123456789")):
        yield from ((f"  {each.name}", _constraint(each)) for each in islice(family, _MOST_LINES))
        if more := sum(1 for _ in family):
            yield "", f"... ({more} more)"
    for name, block in program.blocks.items():
        if name == "Y":
            yield "", "Y positive semidefinite, diag Y = 1"
            continue
        runs = groupby(block, lambda variable: variable[1:])
        yield from (("", line) for line in _shortened([_domain(list(run)) for _, run in runs]))


def _shortened(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_LINES
    return lines if more <= 0 else [*lines[:_MOST_LINES], f"... ({more} more)"]


def _constraint(constraint: Row | SecondOrderCone) -> str:
    if isinstance(constraint, Row):
        sense, right = constraint.sense, number(constraint.bound)
        left = _sum(constraint.terms)
    else:
        sense, right = "<=", _affine(constraint.radius)
        left = f"|({', '.join(map(_affine, constraint.entries))})|"
    if switch := constraint.switch:
        right += f" {'+' if sense == '<=' else '-'} {number(switch.big_m)} (1 - {switch.variable})"
    return f"{left} {sense} {right}"


def _domain(variables: Sequence[Variable]) -> str:
    _, lower, upper, integer = variables[0]
    if variables[0].binary:
        return f"{span(variables)} in {{0, 1}}"
    if lower is None and upper is None:
        return f"{span(variables)} free"
    above = "" if lower is None else f"{number(lower)} <= "
    below = "" if upper is None else f" <= {number(upper)}"
    return above + span(variables) + below + (", integer" if integer else "")


def _affine(form: Affine) -> str:
    return _sum({**form.terms, "": form.constant})


def _sum(terms: Terms) -> str:
    parts = []
    for name, value in terms.items():
        if value:
            factor = "" if name and abs(value) == 1 else number(value).lstrip("-")
            parts.append(("- " if value < 0 else "+ ") + f"{factor} {name}".strip())
    if len(parts) > _MOST_TERMS:
        parts[_MOST_TERMS - 2 : -1] = ["+ ..."]
    return re.sub("^- ", "-", " ".join(parts).removeprefix("+ ")) or "0"


_TO_LATEX = (
    (r"([{}])", r"\\\1"),
    (r"(\d)e\+?(-?\d+)", r"\1 \\cdot 10^{\2}"),
    (r"(\d+)/(\d+)", r"\\tfrac{\1}{\2}"),
    (r"\by(\d+)_(\d+)", r"Y_{\1,\2}"),
    (" positive semidefinite, diag", r" \\succeq 0, \\quad \\operatorname{diag}"),
    (r"\b([a-z])(\d+)", r"\1_{\2}"),
    (r"\b(mu|in)\b", r"\\\1"),
    (r"( free| more| integer)", r"\\text{\1}"),
    (r"\.\.\.", r"\\dots"),
    (r"\|", r"\\|"),
    ("<=", r"\\le"),
    (">=", r"\\ge"),
)


def _latex(formula: str) -> str:
    for pattern, replacement in _TO_LATEX:
        formula = re.sub(pattern, replacement, formula)
    return formula

"""DIMACS CNF, and WCNF both with a `p wcnf` header and in the headerless form of 2022."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from maxagree import limits
from maxagree.errors import InputError
from maxagree.exact.numbers import quoted
from maxagree.formats.options import Reading
from maxagree.formats.source import split_lines
from maxagree.problems import MaxE2Sat
from maxagree.problems.base import Provenance
from maxagree.problems.constraint_arrays import ConstraintArrays
from maxagree.problems.constraints import Required, decline

_INTEGER = re.compile(r"[+-]?[0-9]{1,40}")

Line = tuple[int, list[str]]


class _Header(NamedTuple):
    line: int
    weighted: bool
    variables: int
    clauses: int
    top: int | None
    """The weight from which a clause is hard. Without it, all clauses are soft."""


class _Clause(NamedTuple):
    line: int
    weight: int | None
    """None for a hard clause."""
    literals: tuple[int, ...]


def read_dimacs(text: str, *, headerless: bool = False, soften: bool = False) -> Reading:
    """Read a formula. `headerless` allows the 2022 form, which looks like a CNF without header."""
    lines = _lines(text)
    first = next(lines, None)
    if first is None:
        raise InputError("there are no clauses")
    header = None
    if first[1][0] == "p":
        header = _header(*first)
    elif headerless or first[1][0] == "h":
        lines = _lines(text)
    else:
        raise InputError(
            f"line {first[0]}: expected 'p cnf VARIABLES CLAUSES', not {quoted(' '.join(first[1]))}"
            "; for WCNF without a header, give --input-format wcnf"
        )
    clauses = list(_clauses(lines, header))
    if header and len(clauses) < header.clauses:
        raise InputError(
            f"line {header.line}: the header announces {header.clauses} clauses, "
            f"but there are {len(clauses)}"
        )
    if not any(clause.literals or clause.weight is None for clause in clauses):
        raise InputError(
            "there are no clauses but empty ones" if clauses else "there are no clauses"
        )
    used = (abs(literal) for clause in clauses for literal in clause.literals)
    n = header.variables if header else max(used, default=1)
    return _formula(n, clauses, soften)


def _lines(text: str) -> Iterator[Line]:
    """The tokens of each line that is no comment, up to SATLIB's closing `%` and `0`."""
    ended = False
    for line, content in enumerate(split_lines(text), start=1):
        tokens = content.split()
        if not tokens or tokens[0][0] == "c":
            continue
        if tokens == ["%"]:
            ended = True
        elif not ended:
            yield line, tokens
        elif tokens != ["0"]:
            raise InputError(f"line {line}: the formula goes on after the closing '%'")


def _header(line: int, tokens: list[str]) -> _Header:
    if (*tokens[1:2], len(tokens)) not in (("cnf", 4), ("wcnf", 4), ("wcnf", 5)):
        raise InputError(
            f"line {line}: expected 'p cnf VARIABLES CLAUSES' or 'p wcnf VARIABLES CLAUSES [TOP]', "
            f"not {quoted(' '.join(tokens))}"
        )
    variables, clauses, *top = (_integer(token, line) for token in tokens[2:])
    for count, limit, what in (
        (variables, limits.MAX_VARIABLES, "variables"),
        (clauses, limits.MAX_ROWS, "clauses"),
    ):
        if not 1 <= count <= limit:
            raise InputError(
                f"line {line}: the number of {what} must be from 1 to the limit of {limit}, "
                f"not {count}"
            )
    if top and top[0] < 1:
        raise InputError(f"line {line}: the top weight {top[0]} is not positive")
    return _Header(line, tokens[1] == "wcnf", variables, clauses, top[0] if top else None)


def _integer(token: str, line: int) -> int:
    if not _INTEGER.fullmatch(token):
        raise InputError(f"line {line}: {quoted(token)} is not an integer of at most 40 digits")
    return int(token)


def _clauses(lines: Iterator[Line], header: _Header | None) -> Iterator[_Clause]:
    """A clause ends at its 0, wherever the lines break."""
    tokens = ((line, token) for line, content in lines for token in content)
    most = header.clauses if header else limits.MAX_ROWS
    variables = header.variables if header else limits.MAX_VARIABLES
    source = "the header's" if header else "the limit of"
    for count, (start, token) in enumerate(tokens, start=1):
        if token == "p":
            raise InputError(f"line {start}: a header must come once, before the clauses")
        if count > most:
            raise InputError(f"line {start}: there are more clauses than {source} {most}")
        line = start
        weight: int | None = 1
        if header is None or header.weighted:
            weight = _weight(token, start, header)
            line, token = next(tokens, (start, ""))
        literals: list[int] = []
        while token and (literal := _integer(token, line)):
            if abs(literal) > variables:
                raise InputError(
                    f"line {line}: variable {abs(literal)} is past {source} {variables} variables"
                )
            if literal not in literals:
                literals.append(literal)
            if len(literals) > 2:
                raise InputError(
                    f"line {start}: the clause has more than two literals, or lacks its closing 0"
                )
            line, token = next(tokens, (line, ""))
        if not token:
            raise InputError(f"line {start}: the file ends before the clause's closing 0")
        yield _Clause(start, weight, tuple(literals))


def _weight(token: str, line: int, header: _Header | None) -> int | None:
    if token == "h":
        return None
    weight = _integer(token, line)
    if weight < 0:
        raise InputError(f"line {line}: the weight {weight} is negative")
    return None if header and header.top and weight >= header.top else weight


def _formula(n: int, clauses: list[_Clause], soften: bool) -> Reading:
    """A hard clause is a required one of weight 1, unless it is softened or always holds."""
    numbers, kept = [], []
    for number, clause in enumerate(clauses, start=1):
        for item in _items(clause):
            numbers.append(number)
            kept.append(item)
    notes = []
    if false := [clause for clause in clauses if not clause.literals and clause.weight is None]:
        notes.append(
            f"line {false[0].line}: an empty hard clause is never true, so it is read as the two "
            "hard clauses 1 and -1"
        )
    empty = [c.weight for c in clauses if not c.literals and c.weight is not None]
    if idle := len(clauses) - len(set(numbers)) - len(empty):
        notes.append(f"clauses skipped for having weight 0, or being hard and always true: {idle}")
    hard = [i for i, clause in enumerate(kept) if clause.weight is None]
    top = 1 + sum(clause.weight or 0 for clause in kept) if soften else 1
    if hard and soften:
        notes.append(
            f"each hard clause has weight {top}: all {len(hard)} hold exactly when the count is at "
            f"least {top * len(hard)}, and the rest of the count is the satisfied soft weight"
        )
    total = 0
    for clause in kept:
        total += clause.weight or top
        if total > limits.MAX_TOTAL_WEIGHT:
            raise InputError(
                f"line {clause.line}: the weights add up to more than the limit of "
                f"{limits.MAX_TOTAL_WEIGHT}"
            )
    weights = [clause.weight or top for clause in kept]
    problem = MaxE2Sat(n, [clause.literals for clause in kept], weights, lost_weight=sum(empty))
    if hard and not soften:
        problem = problem.subject_to(Required(tuple(hard)))
    elif hard:
        problem._set(_provenance=Provenance(hard_weight=top))
    return Reading(problem, numbers if false or len(kept) < len(clauses) else None, notes)


def _items(clause: _Clause) -> list[_Clause]:
    """What stands for a clause in the formula, whose own clauses are never empty."""
    if clause.weight is not None:
        return [clause] if clause.weight and clause.literals else []
    if not clause.literals:  # Every assignment breaks exactly one of these.
        return [clause._replace(literals=(1,)), clause._replace(literals=(-1,))]
    return [clause] if sum(clause.literals) else []


def dimacs_text(problem: MaxE2Sat, form: str) -> str:
    """The formula as `cnf`, `wcnf` or `wcnf2022`. A required clause is written as a hard one."""
    decline(problem, "CNF" if form == "cnf" else "WCNF", () if form == "cnf" else (Required,))
    hard = ConstraintArrays.of(problem).required
    if (problem.weights[hard] != 1).any():
        raise InputError("a hard clause of WCNF has no weight, but a Required one has; write .json")
    clauses = [f"{a} 0" if a == b else f"{a} {b} 0" for a, b in problem.clauses.tolist()]
    if form == "cnf":
        if problem.size != len(problem) or problem.lost_weight > 1:
            raise InputError("CNF has no weights; write .wcnf or .json")
        if problem.lost_weight:
            clauses.append("0")
        return "\n".join([f"p cnf {problem.n} {len(clauses)}", *clauses, ""])
    top = problem.size + problem.lost_weight + 1 if form == "wcnf" else "h"
    rows = zip(hard.tolist(), problem.weights.tolist(), clauses, strict=True)
    lines = [f"{top if is_hard else weight} {clause}" for is_hard, weight, clause in rows]
    if problem.lost_weight:
        lines.append(f"{problem.lost_weight} 0")
    if form == "wcnf":
        lines.insert(0, f"p wcnf {problem.n} {len(lines)} {top}")
    elif abs(problem.clauses).max() < problem.n:
        # Without a header, only a clause can say that variable n exists. This one counts nothing.
        lines.append(f"h {problem.n} {-problem.n} 0")
    return "\n".join([*lines, ""])

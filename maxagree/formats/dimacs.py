"""DIMACS CNF, and WCNF both with a `p wcnf` header and in the headerless form of 2022."""

import re
from typing import NamedTuple

import numpy as np

from maxagree import limits
from maxagree.errors import InputError
from maxagree.exact.numbers import quoted
from maxagree.formats.cells import leading_integers
from maxagree.formats.options import Reading
from maxagree.formats.source import first_words, words_by_line
from maxagree.problems import MaxE2Sat, Provenance
from maxagree.problems.constraint_arrays import ConstraintArrays
from maxagree.problems.constraints import Required, decline

_COMMENT = re.compile(r"^[^\S\n]*+c.*", re.M)
_CLOSING = re.compile(r"^[^\S\n]*+%[^\S\n]*+$", re.M)
_BEYOND_CLOSING = re.compile(r"^[^\S\n]*+(?![0%][^\S\n]*+$)\S", re.M)


class _Header(NamedTuple):
    line: int
    weighted: bool
    variables: int
    clauses: int
    top: int | None
    """The weight from which a clause is hard. Without it, all clauses are soft."""


class _Clauses(NamedTuple):
    """Each array has one entry for each clause."""

    lines: np.ndarray
    hard: np.ndarray
    weights: np.ndarray
    """0 for a hard clause."""
    literals: np.ndarray
    """Rows of two. A unit clause repeats its literal, and an empty one has zeros."""


def read_dimacs(text: str, *, headerless: bool = False, soften: bool = False) -> Reading:
    """Read a formula. `headerless` allows the 2022 form, which looks like a CNF without header."""
    text = _up_to_closing(_COMMENT.sub("", text))
    line, first = first_words(text)
    if not first:
        raise InputError("there are no clauses")
    header = _header(line, first) if first[0] == "p" else None
    if not header and not headerless and first[0] != "h":
        raise InputError(
            f"line {line}: expected 'p cnf VARIABLES CLAUSES', not {quoted(' '.join(first))}"
            "; for WCNF without a header, give --input-format wcnf"
        )
    if text.count(" 0\n") > limits.MAX_ROWS:  # This is far quicker than to read them.
        raise InputError(f"there are more clauses than the limit of {limits.MAX_ROWS}")
    words, lines, widths = words_by_line(text)
    skipped = len(first) if header else 0
    clauses = _clauses(words[skipped:], lines.repeat(widths)[skipped:], header)
    if header and len(clauses.lines) < header.clauses:
        raise InputError(
            f"line {header.line}: the header announces {header.clauses} clauses, "
            f"but there are {len(clauses.lines)}"
        )
    if not clauses.literals.any() and not clauses.hard.any():
        raise InputError("there are no clauses but empty ones")
    n = header.variables if header else max(int(abs(clauses.literals).max()), 1)
    return _formula(n, clauses, soften)


def _up_to_closing(text: str) -> str:
    """SATLIB's files end in the lines `%` and `0`."""
    if "%" not in text or not (closing := _CLOSING.search(text)):
        return text
    if more := _BEYOND_CLOSING.search(text, closing.end()):
        line = text.count("\n", 0, more.start()) + 1
        raise InputError(f"line {line}: the formula goes on after the closing '%'")
    return text[: closing.start()]


def _header(line: int, tokens: list[str]) -> _Header:
    if (*tokens[1:2], len(tokens)) not in (("cnf", 4), ("wcnf", 4), ("wcnf", 5)):
        raise InputError(
            f"line {line}: expected 'p cnf VARIABLES CLAUSES' or 'p wcnf VARIABLES CLAUSES [TOP]', "
            f"not {quoted(' '.join(tokens))}"
        )
    if len(numbers := leading_integers(tokens[2:]).tolist()) < len(tokens) - 2:
        raise InputError(f"line {line}: {_no_integer(tokens[2 + len(numbers)])}")
    variables, clauses, *top = numbers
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


def _no_integer(word: str) -> str:
    return f"{quoted(word)} is not an integer of at most 40 digits"


def _clauses(words: np.ndarray, lines: np.ndarray, header: _Header | None) -> _Clauses:
    """A clause ends at its 0, wherever the lines break. `lines` has the line of each word."""
    weighted = header is None or header.weighted
    is_h = words == "h"
    values = leading_integers(np.where(is_h, "1", words).tolist())
    is_start, is_end = _starts_and_ends(values == 0, weighted)
    starts, owners = np.flatnonzero(is_start), np.cumsum(is_start) - 1
    is_weight = is_start & weighted
    is_literal = ~is_end & ~is_weight

    # The first literal of each clause, and the first that differs from it.
    literals = np.zeros((len(starts), 2), dtype=values.dtype)
    unseen = is_literal.copy()
    for column in literals.T:
        clauses, firsts = np.unique(owners[unseen], return_index=True)
        column[clauses] = values[unseen][firsts]
        unseen &= values != column[owners]
    literals[:, 1] = np.where(literals[:, 1], literals[:, 1], literals[:, 0])

    most = header.clauses if header else limits.MAX_ROWS
    variables = header.variables if header else limits.MAX_VARIABLES
    source = "the header's" if header else "the limit of"
    surplus, past = owners >= most, is_literal & (abs(values) > variables)
    misplaced, negative = is_h[: len(values)] & ~is_weight, is_weight & (values < 0)
    # Of all faults, the first in the file is named, as it may have caused the others.
    k = np.append(surplus | past | misplaced | negative | unseen, True).argmax()
    if k < len(words):
        line = lines[k]
        if words[k] == "p":
            cause = "a header must come once, before the clauses"
        elif k == len(values) or misplaced[k]:
            cause = _no_integer(words[k])
        elif surplus[k]:
            cause = f"there are more clauses than {source} {most}"
        elif negative[k]:
            cause = f"the weight {values[k]} is negative"
        elif past[k]:
            cause = f"variable {abs(values[k])} is past {source} {variables} variables"
        else:
            line = lines[starts[owners[k]]]
            cause = "the clause has more than two literals, or lacks its closing 0"
        raise InputError(f"line {line}: {cause}")
    if len(starts) and not is_end[-1]:
        raise InputError(f"line {lines[starts[-1]]}: the file ends before the clause's closing 0")

    weights = values[starts] if weighted else np.ones(len(starts), dtype=np.int64)
    hard = is_h[starts] | (weights >= header.top if header and header.top else False)
    return _Clauses(lines[starts], hard, np.where(hard, 0, weights), literals.astype(np.int64))


def _starts_and_ends(is_zero: np.ndarray, weighted: bool) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the first and the last number of each clause."""
    is_end = is_zero
    if weighted:  # A weight may be 0 too, so in a run of zeros only every other one ends a clause.
        places = np.arange(len(is_zero))
        last_nonzero = np.maximum.accumulate(np.where(is_zero, -2, places))
        is_end = (places - last_nonzero) % 2 == 1
    return np.append(True, is_end)[:-1], is_end


def _formula(n: int, clauses: _Clauses, soften: bool) -> Reading:
    """A hard clause is a required one of weight 1, unless it is softened or always holds."""
    lines, hard, weights, literals = clauses
    empty = literals[:, 0] == 0
    false, lost = empty & hard, empty & ~hard
    counts = np.where(hard, literals.sum(axis=1) != 0, (weights > 0) & ~empty)
    # A formula's own clauses are never empty. Every assignment breaks exactly one of 1 and -1.
    kept = np.arange(len(lines)).repeat(counts + 2 * false)
    rows = literals[kept]
    rows[false[kept]] = np.tile([[1], [-1]], (false.sum(), 1))
    notes = []
    if false.any():
        notes.append(
            f"line {lines[false][0]}: an empty hard clause is never true, so it is read as the two "
            "hard clauses 1 and -1"
        )
    if idle := (~counts & ~empty).sum():
        notes.append(f"clauses skipped for having weight 0, or being hard and always true: {idle}")
    required, kept_weights = np.flatnonzero(hard[kept]), weights[kept].astype(object)
    kept_weights[required] = top = 1 + kept_weights.sum() if soften else 1
    if len(required) and soften:
        notes.append(
            f"each hard clause has weight {top}: all {len(required)} hold exactly when the count "
            f"is at least {top * len(required)}, and the rest of the count is the satisfied soft "
            "weight"
        )
    if (too_heavy := kept_weights.cumsum() > limits.MAX_TOTAL_WEIGHT).any():
        raise InputError(
            f"line {lines[kept[too_heavy][0]]}: the weights add up to more than the limit of "
            f"{limits.MAX_TOTAL_WEIGHT}"
        )
    lost_weight = sum(weights[lost].tolist())
    problem = MaxE2Sat(n, rows, kept_weights.astype(np.int64), lost_weight=lost_weight)
    if len(required) and not soften:
        problem = problem.subject_to(Required(required.tolist()))
    elif len(required):
        problem._set(_provenance=Provenance(hard_weight=top))
    return Reading(problem, None if counts.all() else (kept + 1).tolist(), notes)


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

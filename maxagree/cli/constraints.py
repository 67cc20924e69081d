"""The flags that put constraints on an input. Rows count from 1, as the file has them."""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

from maxagree.errors import InputError

if TYPE_CHECKING:
    from maxagree.problems import Problem

_RANGE = re.compile(r"\s*([0-9]{1,18})\s*(?:-\s*([0-9]{1,18})\s*)?")


def add_constraint_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("constraints")
    for flag, kind, metavar, text, _ in _FLAGS:
        group.add_argument(flag, type=kind, metavar=metavar, help=text, action="append")


def constrained(
    problem: Problem, numbers: Sequence[int] | None, args: argparse.Namespace
) -> Problem:
    """The problem with a constraint for each flag. `numbers` are its rows', if not 1, 2, 3, ..."""
    for flag, *_, make in _FLAGS:
        for value in _values(args, flag):
            try:
                problem = problem.subject_to(make(problem, numbers, value))
            except InputError as error:
                cause = re.sub(r"^[A-Z]\w+(: (k: |L: )?| (?=constrains))", "", str(error))
                raise InputError(f"{flag}: {cause}") from None
    return problem


def any_given(args: argparse.Namespace) -> bool:
    return any(_values(args, flag) for flag, *_ in _FLAGS)


def _values(args: argparse.Namespace, flag: str) -> list[Any]:
    return getattr(args, flag[2:].replace("-", "_"), None) or []


def ranges(text: str) -> list[range]:
    """The whole numbers of a list such as `3,7-9`."""
    found = []
    for part in text.split(","):
        match = _RANGE.fullmatch(part)
        if match is None or int(match[1]) > int(match[2] or match[1]):
            raise InputError(f"{part[:40]!r} is not a number or a range, as in 3,7-9")
        found.append(range(int(match[1]), int(match[2] or match[1]) + 1))
    return found


def _required(problem: Problem, numbers: Sequence[int] | None, text: str) -> Any:
    from maxagree.constraints import Required

    index = {
        number: i
        for i, number in enumerate(range(1, len(problem) + 1) if numbers is None else numbers)
    }
    rows = []
    for number in (number for span in ranges(text) for number in span):
        if number not in index:
            cause = "was skipped" if 0 < number < max(index) else "is out of range"
            raise InputError(f"row {number} {cause}: the rows are 1 to {max(index)}")
        rows.append(index[number])
    return Required(rows)


def _cap(side: int) -> Any:
    def make(problem: Problem, numbers: Any, k: int) -> Any:
        from maxagree.problems.constraints import class_cap

        encoding = problem._provenance.encoding
        if encoding is not None and encoding.class_weights and k > 0:
            k *= encoding.class_weights[side > 0]  # K counts rows as the file has them.
        return class_cap(problem, side, k)

    return make


def _signs(side: str) -> Any:
    def make(problem: Problem, numbers: Any, text: str) -> Any:
        from maxagree.constraints import Signs

        columns = getattr(problem, "columns", ())
        names = [text] if text in columns else text.split(",")
        return Signs(**{side: tuple(name if name in columns else name.strip() for name in names)})

    return make


def _limit(name: str) -> Any:
    return lambda problem, numbers, k: getattr(import_module("maxagree.constraints"), name)(k)


_FLAGS: tuple[tuple[str, type, str, str, Any], ...] = (
    ("--require", str, "ROWS", "these rows must be right, such as 3,7-9", _required),
    ("--max-false-positives", int, "K", "at most K negative points are wrong", _cap(-1)),
    ("--max-false-negatives", int, "K", "at most K positive points are wrong", _cap(1)),
    ("--nonnegative", str, "A,B", "these columns' weights are at least 0", _signs("nonnegative")),
    ("--nonpositive", str, "A,B", "these columns' weights are at most 0", _signs("nonpositive")),
    ("--max-features", int, "K", "at most K weights are not 0", _limit("MaxFeatures")),
    ("--max-weight", int, "L", "the weights are integers from -L to L", _limit("IntegerWeights")),
)

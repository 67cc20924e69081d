"""The INPUT argument that the commands share: a file, `-` or the name of a bundled instance."""

from __future__ import annotations

import argparse
import os
import sys
import time
from collections.abc import Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any, NamedTuple

from maxagree.cli.constraints import add_constraint_options, constrained
from maxagree.errors import InputError, escaped
from maxagree.formats.options import POINT_PROBLEMS, Options
from maxagree.formats.options import PROBLEM_NAMES as PROBLEM_NAMES

if TYPE_CHECKING:
    from pathlib import Path

    from maxagree.problems import Problem

# By their flags' names. A command may have a --format of its own, for what it writes.
_OPTIONS = {
    "input_format" if field.name == "format" else field.name: field
    for field in fields(Options)
    if field.metadata
}
_LAYOUT = ("missing", "header", "delimiter", "decimal", "encoding", "input_format")
_NOTICED_SECONDS = 0.1


class Input(NamedTuple):
    name: str
    problem: Problem
    row_numbers: Sequence[int] | None
    """Each item's number among the data rows, from 1, if rows were dropped."""


def add_input_options(
    parser: argparse.ArgumentParser, *, constraints: bool = True, formulas: bool = True
) -> None:
    """A command that takes only points has no use for the flags of `formulas`."""
    if constraints:
        add_constraint_options(parser)
    group = parser.add_argument_group("reading the input")
    if not formulas:
        text = f"{', '.join(POINT_PROBLEMS)} (default: bsh for a table, otherwise the input's own)"
        only_points = {"help": text, "choices": POINT_PROBLEMS}
        group.add_argument("--problem", **{**_OPTIONS["problem"].metadata, **only_points})
    left_out = _LAYOUT if formulas else (*_LAYOUT, "problem", "maximize", "soften")
    _add_flags(group, [name for name in _OPTIONS if name not in left_out])
    add_ambiguity_options(parser)


def add_ambiguity_options(parser: argparse.ArgumentParser) -> None:
    _add_flags(parser.add_argument_group("if the file is ambiguous"), _LAYOUT)


def _add_flags(group: Any, names: Sequence[str]) -> None:
    for name in names:
        negatable = {"action": argparse.BooleanOptionalAction} if name == "header" else {}
        group.add_argument(f"--{name.replace('_', '-')}", **_OPTIONS[name].metadata, **negatable)


def read_options(args: argparse.Namespace) -> Options:
    given: dict[str, Any] = {
        field.name: getattr(args, flag, field.default) for flag, field in _OPTIONS.items()
    }
    return Options(**given, trained=getattr(args, "trained", None))


def bundled_file(name: str) -> Path | None:
    """The file of the bundled instance with this name; None if the user has such a file."""
    from maxagree.formats.source import display_name
    from maxagree.instances import bundled

    entry = bundled.find(name)
    if name == "-" or (os.path.exists(name) and not (entry and os.path.isdir(name))):
        return None
    if entry is None:
        raise InputError(
            f"{display_name(name)}: there is no such file or bundled instance; "
            f"{bundled.suggestion(name) or 'see `maxagree list`'}"
        )
    return entry.path


def print_notes(name: str, notes: Sequence[str]) -> None:
    from maxagree.formats.source import display_name

    for note in notes:
        print(f"note: {display_name(name)}: {escaped(note)}", file=sys.stderr)


def load(name: str, args: argparse.Namespace) -> Input:
    """Read one input; a file comes before a bundled instance of the same name."""
    from maxagree.formats.reading import read_instance
    from maxagree.formats.source import naming
    from maxagree.instances.bundled import read_bundled

    began = time.monotonic()
    read = read_instance if bundled_file(name) is None else read_bundled
    reading = read(name, read_options(args))
    print_notes(name, reading.notes)
    with naming(name):
        problem = constrained(reading.problem, reading.row_numbers, args)
    _charge_reading(args, time.monotonic() - began)
    return Input(name, problem, reading.row_numbers)


def _charge_reading(args: argparse.Namespace, seconds: float) -> None:
    """The time limit is for the whole command. Of several inputs, each has the whole limit."""
    limit, is_alone = getattr(args, "time_limit", None) or 0, len(getattr(args, "inputs", ())) < 2
    if limit > 0 and seconds > _NOTICED_SECONDS and is_alone:
        args.time_limit = max(round(limit - seconds, 2), limit / 10)

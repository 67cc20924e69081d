"""`maxagree explain` and `maxagree explain-margins`."""

from __future__ import annotations

import argparse
import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import maxagree as ma
from maxagree.cli import inputs, options
from maxagree.cli.reduce import named_chain
from maxagree.errors import InputError, require
from maxagree.files import check_writable

if TYPE_CHECKING:
    from maxagree.reductions import Reduction


def add_commands(commands: Any) -> None:
    parser = options.add_command(
        commands,
        "explain",
        run,
        "teach a chain of reductions on a worked instance",
        "maxagree explain max2sat dob",
        "maxagree explain bsh dhem haberman --html lesson.html",
        "maxagree explain FourPoints --html gap.html",
    )
    add = parser.add_argument
    names = ", ".join(inputs.PROBLEM_NAMES)
    add(
        "source",
        metavar="FROM",
        help=f"{names}; or in place of FROM and TO, FILE.py[:Class] or reductions by name: A,B",
    )
    add("target", nargs="?", metavar="TO", help="the same; if it is FROM, the shortest way round")
    add(
        "input",
        nargs="?",
        metavar="INPUT",
        help="a file, - or a bundled name (default: a small instance that can be drawn)",
    )
    add("--margin", metavar="MU", help="the source's margin, such as 0.1, 1/3 or 'sqrt(1/2)'")
    options.add_time_limit(parser)
    options.add_load(parser)
    _add_shared(parser, formulas=True)

    parser = options.add_command(
        commands,
        "explain-margins",
        run_margins,
        "teach the margin algorithm A_k on points in the plane",
        "maxagree explain-margins --html margins.html",
        "maxagree explain-margins tiny_dob",
    )
    parser.add_argument(
        "input", nargs="?", metavar="INPUT", help="a file, - or a bundled name, with two columns"
    )
    _add_shared(parser, formulas=False)


def _add_shared(parser: argparse.ArgumentParser, formulas: bool) -> None:
    parser.add_argument("--html", metavar="FILE", help="also write one page, whose pictures move")
    parser.add_argument(
        "--standardize",
        action=argparse.BooleanOptionalAction,
        help="for bsh: first give each column mean 0 and deviation 1 (default: if in raw units)",
    )
    options.add_json(parser)
    inputs.add_input_options(parser, constraints=False, formulas=formulas)


def run(args: argparse.Namespace) -> int:
    from maxagree.reductions.loading import is_source_file, split

    extra = options.loaded_reductions(args)
    if is_source_file(args.source) or _names_reductions(args.source, extra):
        if args.input is not None:
            raise InputError(f"{args.source} names both problems: give at most an INPUT after it")
        is_one_file = is_source_file(args.source) and Path(split(args.source)[0]).exists()
        chain = _only_reduction(args.source) if is_one_file else named_chain(args.source, extra)
        args.input = args.target
    elif args.target is None:
        raise InputError("explain needs FROM and TO, a reduction's name, or a FILE.py that has one")
    else:
        chain = _chain(args.source, args.target, extra)
    if args.problem not in (None, chain.source.name):
        raise InputError(
            f"--problem {args.problem}: the input is read as FROM, {chain.source.name}"
        )
    args.problem = chain.source.name
    problem = _prepare(args)
    lesson = ma.explain(
        chain, problem, args.margin, time_limit=args.time_limit, standardize=args.standardize
    )
    _show(lesson, args)
    return 1 if lesson.faults else 0


def run_margins(args: argparse.Namespace) -> int:
    problem = _prepare(args)
    _show(ma.explain_margins(problem, standardize=args.standardize), args)
    return 0


def _prepare(args: argparse.Namespace) -> Any:
    """Refuse a page that could not be written before any work is done, then read the input."""
    if args.html is not None:
        if not args.html.lower().endswith((".html", ".htm")):
            raise InputError(f"{args.html}: the name of a page must end in .html")
        check_writable(args.html)
        require("matplotlib", "plot")
    return None if args.input is None else inputs.load(args.input, args).problem


def _show(lesson: Any, args: argparse.Namespace) -> None:
    print(json.dumps(lesson.to_dict()) if args.json else lesson, flush=True)
    if args.html is not None:
        lesson.save(args.html)
        options.note(f"wrote {args.html}")


def _names_reductions(text: str, extra: list[Reduction]) -> bool:
    from maxagree.reductions.routes import named

    with suppress(InputError):
        return "," in text or named(text, extra=extra) is not None
    return False


def _only_reduction(file: str) -> Reduction:
    from maxagree.reductions.loading import load

    if len(found := load(file)) != 1:
        names = ", ".join(reduction.name for reduction in found) or "no reduction"
        raise InputError(f"{file}: it defines {names}; name one, as FILE.py:Class")
    return found[0]


def _chain(source: str, target: str, extra: list[Reduction]) -> Reduction:
    """The shortest chain that has a step, if there is one."""
    from maxagree.reductions import chain, paths

    shortest = chain(source, target, extra=extra)
    return shortest or next(filter(None, paths(source, target, extra=extra)), shortest)

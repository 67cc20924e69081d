"""`maxagree verify`."""

from __future__ import annotations

import argparse
import json
import os
from typing import TYPE_CHECKING, Any

from maxagree.cli import inputs, options
from maxagree.cli.reduce import add_chain_options, chosen_chain, own_reductions
from maxagree.errors import InputError
from maxagree.files import check_writable

if TYPE_CHECKING:
    from maxagree.verification import Report

_LONGEST_REASON = 160  # characters in the table


def add_commands(commands: Any) -> None:
    parser = options.add_command(
        commands,
        "verify",
        run,
        "test every step of a chain of reductions, or the reductions in your own files",
        "maxagree verify haberman --to dhem",
        "maxagree verify --problem maxcut --to max2sat",
    )
    add = parser.add_argument
    add(
        "input",
        nargs="*",
        metavar="INPUT",
        help="FILE.py[:Class]... or folders of them, whose code is RUN; or, with --to or --steps, "
        "one instance: a file, - or a bundled name. Without any, instances are generated",
    )
    group = add_chain_options(parser, required=False)
    group.add_argument("--replay", metavar="FILE", help="test a saved counterexample again")
    options.add_margin(parser)
    add("--literal", action="store_true", help="use Definition 2.1's margin for bsh")
    add("--samples", type=int, metavar="N", help="small instances for each step")
    add(
        "--sizes",
        type=options.whole_numbers,
        metavar="N,N-N",
        help="of the generated instances, such as 1-7,50",
    )
    add("--optimum-size", type=int, default=7, metavar="N", help="compare optima up to (default 7)")
    add("--seed", type=int, default=0, metavar="N", help="for the samples and the solutions")
    options.add_time_limit(parser)
    add("--file-time-limit", type=float, default=120, metavar="S", help="for each FILE.py (120)")
    add("--assignment", metavar="FILE.py:Task", help="the classes and the guarantee to be met")
    add("--feedback", metavar="FOLDER", help="write a report for each FILE.py into this folder")
    add(
        "--strict",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="exit with 1 if anything is undecided (the default)",
    )
    add("--save", metavar="FILE", help="write the counterexample, if a step fails")
    options.add_json(parser)
    inputs.add_input_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.save:
        check_writable(args.save, "counterexample")
    if args.to is args.steps is args.replay is None:
        statuses = _grade(args)
    elif args.assignment or args.feedback:
        raise InputError("--assignment and --feedback go with FILE.py or a folder, and no --to")
    else:
        report = _report(args)
        print(json.dumps(report.to_dict()) if args.json else report, flush=True)
        _save(args, args.save and report.counterexample and report.counterexample.to_dict())
        statuses = {report.status}
    tolerated = {"passed"} if args.strict else {"passed", "undecided"}
    return 0 if statuses <= tolerated else options.FAILED_CHECK


def _settings(args: argparse.Namespace) -> dict[str, Any]:
    names = ("margin", "samples", "sizes", "optimum_size", "seed", "time_limit", "literal")
    return {name: getattr(args, name) for name in names}


def _save(args: argparse.Namespace, counterexample: dict[str, Any] | None) -> None:
    from maxagree.formats.writing import save

    if args.save and counterexample:
        save(args.save, json.dumps(counterexample) + "\n")
        options.note(f"wrote the counterexample to {args.save}")


def _report(args: argparse.Namespace) -> Report:
    from maxagree.verification import Counterexample, verify

    extra = own_reductions(args)
    if args.replay is not None:
        if args.input:
            raise InputError("--replay takes its instance from the counterexample, not from INPUT")
        return Counterexample.load(args.replay, extra=extra).replay(time_limit=args.time_limit)
    if len(args.input) > 1 or any(name.endswith(".py") for name in args.input):
        raise InputError("with --to or --steps, give one instance; name a FILE.py with --load")
    problem = inputs.load(args.input[0], args).problem if args.input else None
    chain = chosen_chain(args, args.problem if problem is None else type(problem))
    if not len(chain):
        raise InputError(
            f"the source is a {args.to} already, so there is no step to verify; "
            "choose another --to, or name the --steps"
        )
    return verify(chain, problem, **_settings(args))


def _grade(args: argparse.Namespace) -> set[str]:
    from maxagree.display.canvas import label
    from maxagree.display.document import Table
    from maxagree.display.wording import printable
    from maxagree.reductions.loading import is_source_file
    from maxagree.verification.feedback import Feedback
    from maxagree.verification.grading import grade, load_task, submissions

    if not any(is_source_file(name) or os.path.isdir(name) for name in args.input):
        raise InputError("give FILE.py or a folder, or one of --to, --steps and --replay")
    files = submissions(args.input, [*args.load, *filter(None, [args.assignment])])
    if args.assignment:
        load_task(args.assignment)  # A fault in the handout is not to be blamed on each student.
    feedback = Feedback(args.feedback, files) if args.feedback else None
    rows, texts = [], []
    for submission in files:
        for row in grade(
            submission, args.file_time_limit, args.load, args.assignment, _settings(args)
        ):
            texts.append(row.pop("text", ""))
            rows.append(row)
            if feedback:
                feedback.add(row, texts[-1])
            if args.json:
                print(json.dumps(row), flush=True)
    if not args.json:
        if len(rows) == 1 and texts[0]:  # One reduction is worth its whole report.
            print("\n".join(map(printable, texts[0].splitlines())), end="\n\n")
        table: list[Any] = [("file", "reduction", "status", "proved", "route", "reason")]
        for row in rows:
            proved, reason = "yes" if row["proved"] else "no", label(row["reason"], _LONGEST_REASON)
            name, route = row["reduction"] or "-", row.get("route", "-")
            cells = (row["file"], name, row["status"], proved, route, reason)
            table.append(tuple(map(printable, cells)))
        print(Table(table).text())
    found = (step["counterexample"] for row in rows for step in row["steps"])
    _save(args, next(filter(None, found), None))
    return {row["status"] for row in rows}

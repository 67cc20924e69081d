"""`maxagree approximate`."""

import argparse
import json
import sys
from functools import cache
from typing import Any

from maxagree.cli import inputs, options
from maxagree.cli.progress import share_line
from maxagree.errors import InputError


def add_commands(commands: Any) -> None:
    parser = options.add_command(
        commands,
        "approximate",
        run,
        "find a solution that counts at least opt_mu, from small subsets",
        "maxagree approximate haberman --margin 0.3 --standardize",
        "maxagree approximate iris --k 2 --json",
    )
    add = parser.add_argument
    add(
        "inputs", nargs="+", metavar="INPUT", help="a file, - for standard input, or a bundled name"
    )
    goal = parser.add_mutually_exclusive_group(required=True).add_argument
    goal("--margin", metavar="MU", help="the margin to guarantee, such as 0.3 or 'sqrt(1/2)'")
    goal("--k", type=int, metavar="K", help="run A_k: try every subset of at most K points")
    add(
        "--method",
        default="auto",
        metavar="M",
        help="subsets, pruned, auto (the cheaper), or paper (through DOB, with the paper's k)",
    )
    add_standardize(parser)
    add("--dry-run", action="store_true", help="print the cost, and do not search")
    options.add_time_limit(parser)
    options.add_json(parser)
    inputs.add_input_options(parser, constraints=False, formulas=False)


def add_standardize(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--standardize",
        action="store_true",
        help="for bsh: measure margins on columns of mean 0 and deviation 1",
    )


def run(args: argparse.Namespace) -> int:
    code = 0
    for name in args.inputs:
        try:
            if _report(inputs.load(name, args), args) == options.INTERRUPTED:
                return options.INTERRUPTED
        except InputError as error:  # One bad file does not cost the others their answers.
            options.complain(str(error))
            code = options.BAD_INPUT
    return code


def _report(given: inputs.Input, args: argparse.Namespace) -> int:
    from dataclasses import asdict

    from maxagree.display.summary import summary
    from maxagree.display.wording import printable
    from maxagree.formats.documents import result_to_dict
    from maxagree.margins import approximate, approximation_plan

    settings = {name: getattr(args, name) for name in ("margin", "k", "method", "standardize")}
    if len(args.inputs) > 1:
        print(f"{printable(given.name)}:", file=sys.stderr if args.json else None, flush=True)
    if args.dry_run:
        plan = approximation_plan(given.problem, **settings)
        print(json.dumps(asdict(plan) | {"input": given.name}) if args.json else plan)
        return 0
    note_once = cache(options.note)
    with share_line("searching (Ctrl-C stops)") as show:

        def progress(now: Any) -> None:
            note_once(str(now.plan))
            if show:
                show(now)

        result = approximate(
            given.problem, time_limit=args.time_limit, progress=progress, **settings
        )
    if args.json:
        for note in result.notes[len(given.problem._provenance.notes) :]:
            options.note(note)
        line = result_to_dict(result, given.row_numbers) | {"input": given.name}
        print(json.dumps(line), flush=True)
    else:
        print(summary(result, given.row_numbers), flush=True)
    return options.INTERRUPTED if result.interrupted else 0

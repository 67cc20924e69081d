"""`maxagree solve`."""

from __future__ import annotations

import argparse
import json
from typing import TYPE_CHECKING, Any

from maxagree.cli import inputs, options
from maxagree.cli.progress import erase_line, live_line
from maxagree.errors import InputError
from maxagree.files import check_writable

if TYPE_CHECKING:
    from maxagree.problems import Result

_PASSED_ON = (
    "method",
    "margin",
    "time_limit",
    "threads",
    "seed",
    "solver",
    "certificate",
    "checkpoint",
    "target",
    "gap",
    "tie_tolerance",
)

_COLUMNS = (
    "input",
    "problem",
    "size",
    "sense",
    "objective",
    "bound",
    "status",
    "method",
    "seconds",
)


def add_commands(commands: Any) -> None:
    parser = options.add_command(
        commands,
        "solve",
        run,
        "find a best solution and prove it; several inputs give a table",
        "maxagree solve haberman",
        "maxagree solve iris --problem dob --radius 1 --json",
    )
    add = parser.add_argument
    add(
        "inputs", nargs="+", metavar="INPUT", help="a file, - for standard input, or a bundled name"
    )
    add("--method", default="auto", metavar="M", help="auto, or one that `maxagree list` names")
    options.add_margin(parser)
    options.add_time_limit(parser)
    add("--threads", type=int, default=1, metavar="N", help="search on N threads (default 1)")
    add("--seed", type=int, default=0, metavar="N", help="for the heuristics")
    add("--start", metavar="FILE", help="a result or a solution, in JSON, to begin from")
    add("--target", type=int, metavar="N", help="stop once the count is N, or none can be")
    add("--gap", type=int, metavar="N", help="stop once the bound is within N of the count")
    add(
        "--tie-tolerance",
        type=float,
        default=0,
        metavar="T",
        help="restore ties that rounding has broken, moving values by up to T of their range",
    )
    add("--solver", metavar="NAME", help="for --method milp: HiGHS, SCIP, or another")
    add("--scheduler", metavar="ADDRESS", help="share the work with a Dask cluster")
    several = "with several inputs, a folder"
    add("--certificate", metavar="FILE", help=f"write the proof of the bound; {several}")
    add(
        "--checkpoint",
        metavar="FILE",
        help=f"save the search as it runs, and resume from there; {several} that keeps results too",
    )
    add("--plot", metavar="FILE", help="draw the solution, as PNG, SVG or PDF")
    options.add_json(parser)
    options.add_load(parser)
    inputs.add_input_options(parser)


def run(args: argparse.Namespace) -> int:
    for flag in ("plot", "start"):
        if getattr(args, flag) is not None and len(args.inputs) > 1:
            raise InputError(f"--{flag} is for one input, not several")
    for kind, path in (("certificate", args.certificate), ("checkpoint", args.checkpoint)):
        if path is not None and len(args.inputs) == 1:  # A large input takes long to read.
            check_writable(path, kind)
    with options.cluster(args.scheduler) as client:
        settings = {name: getattr(args, name) for name in _PASSED_ON} | {"client": client}
        if args.load:
            settings["extra"] = options.loaded_reductions(args)
        return (_solve_one if len(args.inputs) == 1 else _solve_several)(args, settings)


def _solve_one(args: argparse.Namespace, settings: dict[str, Any]) -> int:
    from maxagree.display.summary import summary

    given = inputs.load(args.inputs[0], args)
    from maxagree.formats.documents import read_solution
    from maxagree.solvers.solving import solve

    if args.start is not None:
        settings["start"] = read_solution(args.start, given.problem)
    settings["time_limit"] = args.time_limit  # Reading has used some of it.
    with live_line([given.problem]) as progress:
        result = solve(given.problem, progress=progress, **settings)
    if args.json:
        _print_json(given, result)
    else:
        print(summary(result, given.row_numbers), flush=True)
        if unsaved := result.details.get("unsaved"):
            options.complain("; ".join(result.notes[-len(unsaved) :]))
    if args.plot is not None:
        from maxagree.display.plotting import plot

        plot(result, args.plot)
    return _exit_code(result)


def _exit_code(result: Result) -> int:
    """A script must learn that a file it asked for is missing, although the answer was printed."""
    if result.interrupted:
        return options.INTERRUPTED
    return options.BAD_INPUT if "unsaved" in result.details else 0


def _solve_several(args: argparse.Namespace, settings: dict[str, Any]) -> int:
    from maxagree.display.wording import number_text, printable
    from maxagree.experiments.batch import solve_many

    code = 0
    given = []
    for name in args.inputs:
        try:
            given.append(inputs.load(name, args))
        except InputError as error:  # One bad file does not cost the others their answers.
            options.complain(str(error))
            code = options.BAD_INPUT
    width = max(len(printable(name)) for name in ("input", *args.inputs))
    row = (
        f"{{:<{width}}}  {{:<7}} {{:>8}}  {{:<5}} {{:>9}} {{:>9}}  {{:<14}} {{:<11}} {{:>7}}".format
    )
    if given and not args.json:
        print(row(*_COLUMNS))
    waiting = [item.problem for item in given]
    with live_line(waiting) as progress:
        named = [(item.name, item.problem) for item in given]
        results = solve_many(named, progress=progress, **settings)
        for item, (name, result) in zip(given, results, strict=False):
            del waiting[0]
            erase_line()
            if args.json:
                _print_json(item, result)
            else:
                size = result.problem.counted_items or result.size
                instance = (printable(name), result.problem.name, number_text(size), result.sense)
                values = map(number_text, (result.objective, result.objective_bound))
                search = (result.status, result.method, f"{result.seconds:.3f}")
                print(row(*instance, *values, *search), flush=True)
                _print_notes(name, result)
            code = max(code, _exit_code(result))
    return code


def _print_json(given: inputs.Input, result: Result) -> None:
    from maxagree.formats.documents import result_to_dict

    _print_notes(given.name, result)
    print(json.dumps(result_to_dict(result, given.row_numbers) | {"input": given.name}), flush=True)


def _print_notes(name: str, result: Result) -> None:
    for note in result.notes:
        if note not in result.problem._provenance.notes:  # Reading has printed those.
            options.note(f"{name}: {note}")

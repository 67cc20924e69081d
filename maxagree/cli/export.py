"""`maxagree export`: write a problem's model as an LP or MPS file."""

from __future__ import annotations

import argparse
import json
import warnings
from typing import Any

from maxagree.cli import inputs, options
from maxagree.cli.progress import live_line, stages
from maxagree.errors import InputError, escaped
from maxagree.files import check_writable


def add_commands(commands: Any) -> None:
    parser = options.add_command(
        commands,
        "export",
        run,
        "write the model as an LP or MPS file, for any MILP solver",
        "maxagree export haberman -o haberman.lp",
        "maxagree export xor --model covering -o xor.mps",
    )
    parser.add_argument("input", metavar="INPUT", help="a file, - or a bundled instance")
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="a .lp or .mps file")
    parser.add_argument(
        "--model",
        choices=("compact", "covering", "separability"),
        help="default: compact, fitted to the best solution of a short search; covering where "
        "that cannot be kept, and for a ball or a margin",
    )
    parser.add_argument("--relaxed", action="store_true", help="write the LP relaxation")
    parser.add_argument(
        "--epsilon", metavar="E", help="a compact model with this gap, and no search"
    )
    options.add_margin(parser)
    options.add_time_limit(parser)
    options.add_json(parser)
    inputs.add_input_options(parser)


def run(args: argparse.Namespace) -> int:
    from maxagree.formulations.model_files import writer_for
    from maxagree.formulations.models import Searches, covering, formulate
    from maxagree.formulations.models.idle_columns import without_idle_columns
    from maxagree.formulations.printing import sizes
    from maxagree.problems import DOB, GeometricProblem

    writer_for(args.output)  # Refuse a wrong name before any search.
    check_writable(args.output)
    problem = without_idle_columns(inputs.load(args.input, args).problem)
    margin = problem.exact_margin(args.margin)
    conic = isinstance(problem, DOB) or bool(margin)
    model = args.model or ("covering" if conic else None)
    if conic and model == "compact":
        raise InputError(
            "the compact model of a ball or a margin is not linear: use --model covering"
        )
    covers = model == "covering" and isinstance(problem, GeometricProblem) and args.epsilon is None
    # What a warning would say of a stopped search is in the note below.
    with live_line([problem]) as progress, warnings.catch_warnings(action="ignore"):
        searches, conflicts = Searches(args.time_limit, progress), None
        if covers and covering.can_search(problem):
            options.note("searching for the conflicts that matter; --time-limit ends this early")
            conflicts = searches.run(problem, "covering", margin)
        formulation = formulate(problem, margin, model, conflicts, args.epsilon, searches)
    report: dict[str, Any] = {"problem": problem.name, "model": model or "compact"}
    if "covering model" in formulation._program.title:
        report["model"] = "covering"
    for result in searches.results[-1:]:
        report.update(count=result.count, bound=result.bound, status=result.status)
    if args.relaxed:
        formulation = formulation.relaxed()
    program = formulation._program
    with stages(1) as begin:
        begin(f"writing {len(program.rows):,} rows")
        formulation.write(args.output)

    if report.get("status") == "stopped":
        promise = "may be above the problem's"
        if report["model"] == "compact":
            promise = "is at least the first of these"
        options.note(
            f"the search ended between {report['count']} and {report['bound']}, "
            f"so this model's optimum {promise}"
        )
    report |= {"relaxed": args.relaxed, "file": args.output}
    report |= {"variables": len(formulation.variables), "rows": len(program.rows)}
    text = f"{escaped(args.output)}: {program.title} ({sizes(program)})"
    print(json.dumps(report) if args.json else text)
    return 0

"""`maxagree bench`."""

from __future__ import annotations

import argparse
from typing import Any

from maxagree.cli import inputs, options
from maxagree.cli.approximate import add_standardize
from maxagree.errors import InputError

_PASSED_ON = ("time_limit", "output", "margin", "standardize", "threads", "jobs")
_FOUND = ("objective", "objective_bound")


def add_commands(commands: Any) -> None:
    parser = options.add_command(
        commands,
        "bench",
        run,
        "run methods and seeds on many inputs, and write a paper's table and pictures",
        "maxagree bench xor tiny_bsh --methods auto,brute --seeds 0,1 --time-limit 10 -o results",
    )
    add = parser.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="a file, a folder of them, or a bundled name")
    add(
        "--methods",
        default="auto",
        metavar="A,B,...",
        help="auto (the default), engines, milp:SOLVER and approximate:MARGIN",
    )
    add(
        "--seeds",
        type=options.whole_numbers,
        default=[0],
        metavar="0,1,...",
        help="or a range, such as 0-4",
    )
    add("--time-limit", type=float, default=60, metavar="S", help="for each run (default 60)")
    add("-o", "--output", metavar="FOLDER", help="for the table and pictures; a rerun resumes")
    options.add_margin(parser)
    add_standardize(parser)
    add("--threads", type=int, default=1, metavar="N", help="for each run (default 1)")
    add("--jobs", type=int, default=1, metavar="N", help="make N runs at once (default 1)")
    add("--scheduler", metavar="ADDRESS", help="send the runs to a Dask cluster")
    inputs.add_input_options(parser)


def run(args: argparse.Namespace) -> int:
    from maxagree.display.wording import printable
    from maxagree.experiments.benchmarking import bench
    from maxagree.experiments.collecting import collect

    def show(row: dict[str, Any]) -> None:
        found = row["notes"]
        if row["seconds"] is not None:
            value, bound = ("-" if row[key] is None else row[key] for key in _FOUND)
            found = f"{row['objective_name']} {value}, bound {bound}, {row['seconds']:.3f} s"
        name = f"{row['instance']}, {row['method']}, seed {row['seed']}"
        status = "finished" if row["finished"] and row["status"] == "stopped" else row["status"]
        options.note(printable(f"{name}: {status}: {found}"))

    settings = {key: vars(args)[key] for key in _PASSED_ON}  # Reading is not charged to a run.
    problems = collect(
        args.inputs, lambda name: inputs.load(name, args).problem, options.note, args.output
    )
    with options.cluster(args.scheduler) as client:
        benchmark = bench(
            problems, args.methods, args.seeds, client=client, on_run=show, **settings
        )
    print(benchmark)
    if benchmark.unsaved:
        raise InputError(benchmark.unsaved)
    if benchmark.interrupted:
        return options.INTERRUPTED
    return options.FAILED_CHECK if any(row["status"] == "failed" for row in benchmark.rows) else 0

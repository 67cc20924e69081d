"""`maxagree tradeoff`."""

import argparse
import json
from typing import Any

from maxagree.cli import constraints, inputs, options
from maxagree.cli.progress import live_line
from maxagree.errors import InputError

_MOST_VALUES = 10_000


def add_commands(commands: Any) -> None:
    parser = options.add_command(
        commands,
        "tradeoff",
        run,
        "tabulate the optimum against a limit on features, or on the errors of one class",
        "maxagree tradeoff haberman --against features",
        "maxagree tradeoff tiny_bsh --against false-positives --values 0-3 --plot curve.svg",
    )
    add = parser.add_argument
    add("input", metavar="INPUT", help="a file, - for standard input, or a bundled name")
    add(
        "--against",
        default="features",
        choices=("features", "false-positives", "false-negatives"),
        help="what is limited (default: features)",
    )
    add("--values", metavar="K,...", help="such as 0-4,10 (default: 0 to where it costs nothing)")
    add("--method", default="auto", metavar="M", help="auto, or one that `maxagree list` names")
    options.add_margin(parser)
    add("--time-limit", type=float, metavar="S", help="stop the whole curve after S seconds")
    add("--threads", type=int, default=1, metavar="N", help="search on N threads (default 1)")
    add("--seed", type=int, default=0, metavar="N", help="for the heuristics")
    add("--plot", metavar="FILE", help="draw the curve, as PNG, SVG or PDF")
    options.add_json(parser)
    inputs.add_input_options(parser)


def run(args: argparse.Namespace) -> int:
    values = None if args.values is None else _values(args.values)
    given = inputs.load(args.input, args)
    from maxagree.experiments.tradeoffs import tradeoff
    from maxagree.formats.documents import result_to_dict

    settings = {k: getattr(args, k) for k in ("method", "margin", "time_limit", "threads", "seed")}
    with live_line() as progress:
        curve = tradeoff(given.problem, args.against, values, progress=progress, **settings)
    if args.json:
        for k, result in curve.results.items():
            where = {"input": given.name, "against": args.against, "limit": k}
            print(json.dumps(result_to_dict(result, given.row_numbers) | where))
    else:
        print(curve, flush=True)
    if args.plot is not None:
        curve.plot(args.plot)
    return options.INTERRUPTED if curve.interrupted else 0


def _values(text: str) -> list[int]:
    try:
        spans = constraints.ranges(text)
    except InputError as error:
        raise InputError(f"--values: {error}") from None
    if sum(map(len, spans)) > _MOST_VALUES:
        raise InputError(f"--values: there are more than the limit of {_MOST_VALUES}")
    return [k for span in spans for k in span]

"""`maxagree compare`."""

import argparse
import json
from typing import Any

from maxagree.cli import inputs, options
from maxagree.cli.approximate import add_standardize
from maxagree.cli.progress import share_line
from maxagree.files import check_writable, write_text


def add_commands(commands: Any) -> None:
    parser = options.add_command(
        commands,
        "compare",
        run,
        "put the margin algorithm beside opt_mu and the optimum",
        "maxagree compare tiny_bsh --margins 0.1,0.3,0.5 --standardize",
        "maxagree compare tiny_dob --margins 1/4,1/2 --csv table.csv --plot table.svg",
    )
    add = parser.add_argument
    add("input", metavar="INPUT", help="a file, - for standard input, or a bundled name")
    add(
        "--margins",
        metavar="MU,...",
        help="such as 0.1,0.3,1/2 (default: ten that suit the data)",
    )
    add_standardize(parser)
    add(
        "--time-limit",
        type=float,
        default=30,
        metavar="S",
        help="for everything (default 30; inf for none); an unproved value shows as an interval",
    )
    add("--threads", type=int, default=1, metavar="N", help="for the exact searches (default 1)")
    options.add_json(parser)
    add(
        "--csv",
        nargs="?",
        const="-",
        metavar="FILE",
        help="write the table as CSV; without a FILE, print it so",
    )
    add(
        "--plot",
        metavar="FILE",
        help="draw every step of opt_mu, and the counts, as PNG, SVG or PDF",
    )
    inputs.add_input_options(parser, constraints=False, formulas=False)


def run(args: argparse.Namespace) -> int:
    if args.csv not in (None, "-"):
        check_writable(args.csv, "comparison table")
    given = inputs.load(args.input, args)
    from maxagree.margins.compare import compare

    margins = None if args.margins is None else [text.strip() for text in args.margins.split(",")]
    # A plot needs the steps between the margins, which may take as long again.
    time_limit = args.time_limit / 2 if args.plot and args.time_limit > 0 else args.time_limit
    settings = {"standardize": args.standardize, "time_limit": time_limit, "threads": args.threads}
    with share_line("comparing") as progress:
        comparison = compare(given.problem, margins, progress=progress, **settings)
    if args.json:
        print(json.dumps(comparison.to_dict() | {"input": given.name}))
    elif args.csv == "-":
        print(comparison.to_csv(), end="")
    else:
        print(comparison)
    if args.json or args.csv == "-":
        for note in comparison.notes:
            options.note(note)
    if args.csv not in (None, "-"):
        write_text(args.csv, comparison.to_csv())
    if args.plot:
        comparison.plot(args.plot)
    return options.INTERRUPTED if comparison.interrupted else 0

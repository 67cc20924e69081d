"""`maxagree predict`."""

from __future__ import annotations

import argparse
import re
import sys
from typing import Any

from maxagree.cli import inputs, options


def add_commands(commands: Any) -> None:
    parser = options.add_command(
        commands,
        "predict",
        run,
        "apply a saved answer to new rows, one label a line",
        "maxagree solve haberman --json > haberman.json",
        "maxagree predict haberman.json haberman",
    )
    add = parser.add_argument
    add("result", metavar="RESULT.json", help="what `solve --json` prints")
    add("data", metavar="DATA", help="a file, - for standard input, or a bundled name")
    add("--label", metavar="COLUMN", help="true labels, for the accuracy (default: the result's)")
    add("--skip", metavar="A,B,...", help="columns to leave out, where there are no names")
    add("--drop-missing", action="store_true", help="print NA for a row with a missing value")
    inputs.add_ambiguity_options(parser)


def run(args: argparse.Namespace) -> int:
    from maxagree.formats.predictions import predict_file

    path = inputs.bundled_file(args.data) or args.data
    labels, right, judged, notes = predict_file(args.result, path, inputs.read_options(args))
    inputs.print_notes(args.data, notes)
    print("\n".join(map(_line, labels)), flush=True)
    if judged:
        print(f"accuracy {right} of {judged} ({right / judged:.1%})", file=sys.stderr)
    return 0


def _line(label: Any) -> str:
    """A spreadsheet would run text that starts like a formula, and split text at its commas."""
    from maxagree.display.wording import printable
    from maxagree.formats.cells import looks_numeric

    if label is None:
        return "NA"
    text = printable(label)
    if looks_numeric(text):
        return text
    return re.sub(r'(^|[,;])(?=[ "]*[-=+@])', r"\1'", text)

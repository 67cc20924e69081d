"""`maxagree chow swings`: who has how much power in a weighted vote."""

from __future__ import annotations

import argparse
import json
import re
from dataclasses import asdict
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import maxagree as ma
from maxagree.cli.options import note
from maxagree.errors import InputError

if TYPE_CHECKING:
    from maxagree.formats.voters import Voters

SUMMARY = "Banzhaf swings and power in a weighted vote"
EXAMPLES = (
    "maxagree chow swings 12:4,4,4,2,2,1",
    "maxagree chow swings 49,49,2 --quota '>50%'",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "vote",
        metavar="VOTE",
        help="QUOTA:WEIGHTS, as 3:2,1,1 (or @FILE, or -); with --quota, a CSV file of names and "
        "weights, or a list of weights",
    )
    add(
        "--quota",
        metavar="Q",
        help="the weight that wins, or its share of the total, as 60%% or 2/3; "
        "'>50%%' is more than half",
    )
    add("--name", metavar="COLUMN", help="the file's column of names, by name or number")
    add("--weight", metavar="COLUMN", help="the file's column of weights, by name or number")
    add("--header", action=argparse.BooleanOptionalAction, help="whether row 1 names the columns")
    add("--decimal", choices=("point", "comma"), help="the file's decimal mark")
    add("--encoding", help="the file's encoding (UTF-8)")
    add("--plot", metavar="FILE", help="draw a bar chart as PNG, SVG or PDF")


def run(args: argparse.Namespace) -> int:
    from maxagree.chow.plots import plot_power
    from maxagree.display.canvas import save

    (names, weights, notes), quota = _vote(args)
    for text in notes:
        note(text)
    report = _exact(weights, quota) if args.samples is None else _sampled(weights, quota, args)
    total = sum(report["absolute"])
    shares = [chance / total for chance in report["absolute"]] if total else None
    if args.json:
        given = {"names": names, "weights": weights, "quota": quota, "shares": shares}
        print(json.dumps(report | given, default=str))
    else:
        print(_table(names, weights, quota, shares, report))
    if args.plot:
        save(plot_power(names, weights, shares or [0] * len(names)), args.plot)
    return 0


def _vote(args: argparse.Namespace) -> tuple[Voters, Fraction]:
    from maxagree.chow import notation
    from maxagree.formats.options import Options
    from maxagree.formats.voters import Voters, read_voters

    if args.quota is None:
        if re.fullmatch(r"[^@].*\.[a-z]{2,}", args.vote, re.I):
            raise InputError(f"{args.vote}: a table needs --quota (for QUOTA:WEIGHTS write @FILE)")
        game = notation.read_perceptron(args.vote)
        weights, quota = list(map(Fraction, game.weights)), Fraction(game.threshold)
    elif re.fullmatch(r"[-\d\s.,]+[:;].*", args.vote):
        raise InputError(f"{args.vote} has a quota already: leave out --quota")
    elif re.fullmatch(r"@.*|[-\d\s.,/]*\d[\d\s,]*", args.vote):
        weights = list(notation.read_numbers(args.vote))
        quota = notation.read_quota(args.quota, weights)
    else:
        layout = {name: getattr(args, name) for name in ("weight", "header", "decimal", "encoding")}
        voters = read_voters(args.vote, Options(label=args.name, **layout))
        return voters, notation.read_quota(args.quota, voters.weights)
    return Voters([f"voter {i + 1}" for i in range(len(weights))], weights, []), quota


def _exact(weights: list[Fraction], quota: Fraction) -> dict[str, Any]:
    # JSON gets fractions as strings, because many readers would round a long integer.
    swings = list(map(Fraction, ma.chow.swings(weights, quota)))
    return {"swings": swings, "absolute": [count / 2 ** (len(swings) - 1) for count in swings]}


def _sampled(weights: list[Fraction], quota: Fraction, args: argparse.Namespace) -> dict[str, Any]:
    sampling = {name: getattr(args, name) for name in ("samples", "confidence", "seed")}
    report = asdict(ma.chow.estimate_banzhaf(weights, quota, **sampling))
    return {"absolute": report.pop("values")} | report


def _table(
    names: list[str],
    weights: list[Fraction],
    quota: Fraction,
    shares: list[Any] | None,
    report: dict[str, Any],
) -> str:
    from maxagree.display.document import Table
    from maxagree.display.wording import printable
    from maxagree.formats.cells import spell

    def exact(number: Fraction) -> str:
        return spell(number.numerator, number.denominator)

    names = ["name", *map(printable, names)]
    width = max(map(len, names))
    columns = [[name.ljust(width) for name in names], ["weight", *map(exact, weights)]]
    if "swings" in report:
        columns.append(["swings", *map(str, report["swings"])])
    if shares:
        columns.append(["share", *(f"{float(share):.2%}" for share in shares)])
    columns.append(["absolute", *(f"{float(chance):.4f}" for chance in report["absolute"])])
    lines = [
        Table(list(zip(*columns, strict=True)), right=True).text(),
        "",
        f"A coalition wins with at least {exact(quota)} of {exact(Fraction(sum(weights)))}.",
    ]
    if "error" in report:
        lines.append(
            f"From {report['samples']} samples: with confidence {report['confidence']}, "
            f"each absolute index is within {report['error']:.4f}."
        )
    elif not shares:
        lines.append("Every vote has the same outcome at this quota, so nobody has a share.")
    return "\n".join(lines)

"""`maxagree gadget` and `maxagree hardness`."""

from __future__ import annotations

import argparse
import json
from typing import Any

from maxagree.cli import options
from maxagree.cli.reduce import named_chain


def add_commands(commands: Any) -> None:
    parser = options.add_command(
        commands,
        "gadget",
        run_gadget,
        "find the gadget with the least offset for its scale, prove it, and print it as Python",
        "maxagree gadget max2sat bsh",
        "maxagree gadget maxcut bsh --grid 4",
    )
    add = parser.add_argument
    add("source", metavar="SOURCE", help="max2sat, maxcut, parity, or a Formula of your own")
    add("target", metavar="TARGET", help="one of those, bsh or dhem")
    add("--auxiliaries", type=int, metavar="N", help="new variables for each item")
    add("--reference", action=argparse.BooleanOptionalAction, help="one variable for all gadgets")
    add("--grid", type=int, metavar="N", help="the points' largest coordinate (3, or 1 in space)")
    add("--threshold", default="-1/2", metavar="T", help="as in --threshold=-3/2 (default -1/2)")
    options.add_load(parser)
    options.add_json(parser)

    parser = options.add_command(
        commands,
        "hardness",
        run_hardness,
        "state the hardness of approximation that a chain of reductions proves",
        "maxagree hardness ParityClauses,FourPoints",
        "maxagree hardness SevenPoints --gap 11/12,7/8",
    )
    add = parser.add_argument
    add("steps", metavar="A,B,...", help="the names of the steps, or FILE.py[:Class]")
    add("--variables", type=int, metavar="N", help="also print the margin at which this holds")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--premise", metavar="DELTA", help="the source is hard to approximate below this")
    add("--gap", metavar="C,S", help="optima from C*m up and from S*m down are hard to tell apart")
    add("--after", metavar="A,B,...", help="the premise is the DELTA that these steps prove")
    options.add_load(parser)
    options.add_json(parser)


def run_gadget(args: argparse.Namespace) -> int:
    from maxagree.formats.documents import solution_to_dict
    from maxagree.formats.instance_documents import problem_to_dict
    from maxagree.reductions import find_gadget

    options.loaded_reductions(args)
    names = ("auxiliaries", "reference", "grid", "threshold")
    gadget = find_gadget(args.source, args.target, **{name: getattr(args, name) for name in names})
    if not args.json:
        print(gadget.code, end="")
        return 0
    dual = [
        {
            "images": list(map(solution_to_dict, images)),
            "multipliers": [[solution_to_dict(s), str(y)] for s, y in multipliers.items()],
        }
        for images, multipliers in gadget.dual
    ]
    document = {name: getattr(gadget.guarantee, name) for name in ("scale", "offset", "size")}
    document |= {"proved": True, "code": gadget.code}
    print(json.dumps(document | {"candidates": problem_to_dict(gadget.candidates), "dual": dual}))
    return 0


def run_hardness(args: argparse.Namespace) -> int:
    from maxagree.exact.numbers import whole_number
    from maxagree.limits import MAX_VARIABLES
    from maxagree.reductions import hardness

    extra = options.loaded_reductions(args)
    premise = hardness(named_chain(args.after, extra)) if args.after else args.premise
    gap = None if args.gap is None else args.gap.split(",")
    theorem = hardness(named_chain(args.steps, extra), premise=premise, gap=gap)
    ends = theorem.gap and list(map(str, theorem.gap))
    document: dict[str, Any] = {"delta": str(theorem.delta), "gap": ends, "theorem": str(theorem)}
    if args.variables is not None:
        margin = theorem.margin(whole_number(args.variables, "--variables", 1, MAX_VARIABLES))
        document["margin"] = str(margin)
        legal = f"the images are legal at the margin {margin}" if margin else "no margin is known"
        document["theorem"] += f" For {args.variables} variables, {legal}."
    print(json.dumps(document) if args.json else document["theorem"])
    return 0

"""`maxagree depth`."""

from __future__ import annotations

import argparse
import json
import math
from typing import TYPE_CHECKING, Any

from maxagree.cli import inputs, options
from maxagree.errors import InputError

if TYPE_CHECKING:
    from maxagree.exact.matrix import Matrix
    from maxagree.problems import GeometricProblem, Halfspace


def add_commands(commands: Any) -> None:
    parser = options.add_command(
        commands,
        "depth",
        run,
        "exact Tukey depth: the fewest data points in a closed halfspace that holds a query",
        "maxagree depth haberman --query 52,63,1 --witness",
        "maxagree depth haberman --columns age,year --query 65,66 --plot depth.png",
    )
    add = parser.add_argument
    add("input", metavar="INPUT", help="the data: a file, - for standard input, or a bundled name")
    add("queries", metavar="QUERIES", nargs="?", help="a table of queries (default: the data)")
    add(
        "--query",
        action="append",
        metavar="X,Y,...",
        help="one query; may be repeated; write --query=-1,2 if it starts with a minus",
    )
    add("--witness", action="store_true", help="also give a halfspace that holds that many points")
    add("--threads", type=int, default=1, metavar="N", help="work on N queries at once")
    add("--plot", metavar="FILE", help="draw the depths of 2-D data, as PNG, SVG or PDF")
    options.add_time_limit(parser)
    options.add_json(parser)
    inputs.add_input_options(parser, constraints=False, formulas=False)


def run(args: argparse.Namespace) -> int:
    from maxagree.depth import tukey_depth
    from maxagree.display.wording import linear_form

    data, numbers = _table(args.input, args)
    if args.plot is not None and data.dimension != 2:
        raise InputError(f"--plot needs 2 columns, not {data.dimension}: choose with --columns")
    queries = data.points
    if args.queries is not None or args.query:
        queries, numbers = _queries(args, data)
    limit = math.inf if args.time_limit is None else args.time_limit
    settings = {"weights": data.weights, "threads": args.threads, "witness": args.witness}
    found = tukey_depth(queries, data.points, time_limit=limit, **settings)
    rows = zip(numbers, found.lower.tolist(), found.upper.tolist(), found.halfspaces, strict=True)
    size = data.size

    if not args.json:
        print(f"{'query':>7} {'depth':>8} {'share':>7}" + ("  halfspace" if args.witness else ""))
    for k, (number, lower, upper, side) in enumerate(rows):
        if args.json:
            line = {"query": number, "point": list(map(str, queries[k])), "depth": upper}
            if lower < upper:
                line |= {"depth": None, "lower": lower, "upper": upper}
            line["size"] = size
            if side:
                line["halfspace"] = {"w": list(map(str, side.w)), "t": str(side.t)}
            print(json.dumps(line))
        else:
            depth, share = str(upper), f"{upper / size:.4f}"
            if lower < upper:
                depth, share = f"{lower}..{upper}", f"{lower / size:.4f}..{share}"
            shown = f"  {linear_form(side.w, data.columns)} >= {side.t}" if side else ""
            print(f"{number:>7} {depth:>8} {share:>7}{shown}")
    if unproved := int((found.lower < found.upper).sum()):
        undrawn = "" if args.plot is None else ", so nothing was drawn"
        options.note(f"the time ran out with only bounds on {unproved} of the depths{undrawn}")
    elif args.plot is not None:
        _plot(args, data, queries, found.upper.tolist(), list(filter(None, found.halfspaces)))
    return 0


def _table(name: str, args: argparse.Namespace, **changes: Any) -> tuple[GeometricProblem, Any]:
    """The points of an input, and their numbers among its rows. A table needs no labels."""
    from maxagree.problems import GeometricProblem
    from maxagree.problems.constraints import decline

    settings = vars(args) | {"problem": args.problem or "dhem"} | changes
    _, problem, numbers = inputs.load(name, argparse.Namespace(**settings))
    decline(problem, "depth")
    if not isinstance(problem, GeometricProblem):
        raise InputError(f"{name}: depth needs points, not {problem.items}")
    return problem, range(1, len(problem) + 1) if numbers is None else list(map(int, numbers))


def _queries(args: argparse.Namespace, data: GeometricProblem) -> tuple[Matrix, Any]:
    from maxagree.exact.matrix import Matrix
    from maxagree.exact.numbers import quoted, to_fraction
    from maxagree.problems.predicting import encoding_of

    if args.queries is None:
        rows = [[to_fraction(x.strip(), "--query") for x in text.split(",")] for text in args.query]
        for text, row in zip(args.query, rows, strict=True):
            if len(row) != data.dimension:
                raise InputError(
                    f"--query {quoted(text)} has {len(row)} coordinates, "
                    f"but the data has {data.dimension}"
                )
        return Matrix.of(rows), range(1, len(rows) + 1)
    if args.query:
        raise InputError("give either a table of queries or --query, not both")
    table, numbers = _table(args.queries, args, problem="dhem", label=None, weight=None)
    points = table.points
    lacking = [name for name in data.columns if name not in table.columns]
    is_named = encoding_of(data).named and encoding_of(table).named
    if is_named and 0 < len(lacking) < data.dimension:
        raise InputError(f"{args.queries}: there is no column {quoted(lacking[0])}")
    if len(set(data.columns) & set(table.columns)) == data.dimension:
        named = [table.columns.index(name) for name in data.columns]
        points = Matrix(points.numerators[:, named], points.denominators)
    return points, numbers


def _plot(
    args: argparse.Namespace,
    data: GeometricProblem,
    queries: Matrix,
    depths: list[int],
    witnesses: list[Halfspace],
) -> None:
    from functools import partial

    from maxagree.depth import tukey_depth
    from maxagree.display.canvas import save
    from maxagree.display.depth import Queries, depth_figure
    from maxagree.exact.matrix import Matrix

    points = data.points.floats()
    normals = Matrix.of([each.w for each in witnesses]).directions() if witnesses else None
    marked = None if queries is data.points else Queries(queries.floats(), depths, normals)
    depth = partial(tukey_depth, data=points, weights=data.weights, threads=args.threads)
    save(depth_figure(points, data.columns, depth, marked), args.plot)

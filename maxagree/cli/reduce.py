"""`maxagree reduce` and `maxagree pull-back`."""

from __future__ import annotations

import argparse
import json
import shlex
from typing import TYPE_CHECKING, Any

from maxagree.cli import inputs, options
from maxagree.cli.progress import stages
from maxagree.errors import InputError, escaped

if TYPE_CHECKING:
    from maxagree.problems import Problem
    from maxagree.reductions import Chain, Reduction

_REDUCE = "maxagree reduce haberman --to dhem -o reduced.json"


def add_commands(commands: Any) -> None:
    summary = "map an instance to another problem, in a file for any solver"
    parser = options.add_command(commands, "reduce", run_reduce, summary, _REDUCE)
    parser.add_argument(
        "input", metavar="INPUT", help="a file, - for standard input, or a bundled name"
    )
    add_chain_options(parser)
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="the JSON to write")
    options.add_margin(parser)
    options.add_json(parser)
    inputs.add_input_options(parser)

    parser = options.add_command(
        commands,
        "pull-back",
        run_pull_back,
        "map anyone's solution of a reduced instance back, and recount it",
        _REDUCE,
        "maxagree solve reduced.json --json > answer.json",
        "maxagree pull-back reduced.json answer.json",
    )
    parser.add_argument("file", metavar="FILE", help="what `maxagree reduce` wrote")
    parser.add_argument(
        "solution",
        metavar="SOLUTION",
        help="what `solve --json` printed, or the bare solution object; - for standard input",
    )
    options.add_load(parser)
    options.add_json(parser)


def add_chain_options(parser: argparse.ArgumentParser, required: bool = True) -> Any:
    """`--to` or `--steps`. Returns their group, of which only one can be given."""
    options.add_load(parser)
    group = parser.add_mutually_exclusive_group(required=required)
    names = ", ".join(inputs.PROBLEM_NAMES)
    group.add_argument("--to", metavar="P", help=f"take the shortest chain to P: {names}")
    group.add_argument(
        "--steps", metavar="A,B,...", help="name each step: Standardise,Lift or FILE.py[:Class]"
    )
    return group


def own_reductions(args: argparse.Namespace) -> list[Reduction]:
    """Run the user's files. That comes before reading an instance, whose class they may define."""
    from maxagree.reductions.loading import is_source_file, load

    files = filter(is_source_file, (args.steps or "").split(","))
    return [*options.loaded_reductions(args), *(step for file in files for step in load(file))]


def chosen_chain(args: argparse.Namespace, source: type[Problem] | str | None) -> Chain:
    from maxagree.reductions import chain

    extra = options.loaded_reductions(args)
    if args.steps is None:
        return chain(source or (extra[0].source if extra else "bsh"), args.to, extra=extra)
    return named_chain(args.steps, extra, source)


def named_chain(names: str, extra: list[Reduction], source: Any = None) -> Chain:
    """From a list such as `Standardise,Lift,FILE.py:Class`."""
    from maxagree.problems import problem_class
    from maxagree.reductions import Chain
    from maxagree.reductions.loading import is_source_file, load
    from maxagree.reductions.routes import named

    steps: list[Reduction] = []
    for name in map(str.strip, names.split(",")):
        steps += load(name) if is_source_file(name) else [named(name, extra=extra)]
    return Chain(*steps, source=problem_class(source) if source else None)


def run_reduce(args: argparse.Namespace) -> int:
    from maxagree.display.wording import constraints_text
    from maxagree.formats.reduced import check_reduced_path, write_reduced
    from maxagree.reductions.loading import is_source_file

    check_reduced_path(args.output)
    own_reductions(args)
    with stages(3) as begin:
        begin("reading")
        source = inputs.load(args.input, args).problem
        begin(f"reducing {source!r}")
        reduced = chosen_chain(args, type(source)).apply(source, margin=args.margin)
        begin(f"writing {reduced.target!r}")
        write_reduced(reduced, args.output)
    if args.json:
        document = {
            "output": args.output,
            "source": source.name,
            "problem": reduced.target.name,
            "size": reduced.target.stated_size,
            "margin": str(reduced.margin),
            "steps": [step.reduction.name for step in reduced.steps],
            "guarantee": str(reduced.guarantee),
        }
        print(json.dumps(document))
        return 0
    path = shlex.quote(args.output)
    files = dict.fromkeys([*args.load, *filter(is_source_file, (args.steps or "").split(","))])
    loads = "".join(f" --load {shlex.quote(file)}" for file in files)
    margin = f" --margin {shlex.quote(str(reduced.margin))}" if reduced.margin else ""
    _print_lines(
        ("source", repr(source)),
        *([("keeps", constraints_text(source))] if source.constraints else []),
        ("steps", reduced.reduction.name),
        ("target", f"{reduced.target!r}{f', margin {reduced.margin}' if reduced.margin else ''}"),
        ("promise", reduced.guarantee),
        ("next", f"maxagree solve {path}{margin} --json | maxagree pull-back {path} -{loads}"),
    )
    return 0


def run_pull_back(args: argparse.Namespace) -> int:
    from maxagree.display.wording import printable
    from maxagree.exact.margin import Margin
    from maxagree.formats import documents
    from maxagree.formats.json_objects import member, read_json
    from maxagree.formats.reduced import read_reduced
    from maxagree.formats.source import naming
    from maxagree.problems import Result
    from maxagree.problems.objective import is_feasible, plain_bound

    if args.file == args.solution == "-":
        raise InputError("only one of FILE and SOLUTION can come from standard input")
    reduced = read_reduced(args.file, extra=options.loaded_reductions(args))
    answer = read_json(args.solution)
    with naming(args.solution):
        found = documents.solution_from_dict(answer)
        if (solution := reduced.pull_back(found)) is None:
            raise InputError("this solution does not show that the answer is yes")
        claimed_margin = Margin.of(member(answer, "margin", object, 0))
    # An answer at the target's margin is counted at the source's, if the chain keeps margins.
    with_margin = claimed_margin == reduced.margin and reduced.guarantee.margins == "kept"
    margin = reduced.source_margin if with_margin else Margin.of(0)
    source = reduced.source
    target_count = reduced.target.count(found, reduced.margin if with_margin else 0)
    if not is_feasible(source, solution, margin):
        raise InputError(f"{args.solution}: pulled back, this solution breaks a constraint")
    notes = []
    if answer.get("bound") == target_count and (with_margin or not claimed_margin):
        notes.append(
            "the solver's bound is not checked here; if it holds, this solution is optimal"
        )
    result = Result(
        source, solution, plain_bound(source), method="pull-back", margin=margin, notes=tuple(notes)
    )
    if args.json:
        print(json.dumps(documents.result_to_dict(result) | {"target_count": target_count}))
        return 0
    at_margin = f" with margin {margin}, and {source.count(solution)} without" if margin else ""
    _print_lines(
        ("count", f"{_score(source, result.count)}{at_margin}"),
        ("solution", printable(source.solution_text(solution))),
        ("target", f"{_score(reduced.target, target_count)} in {reduced.target!r}"),
        *(("note", note) for note in notes),
    )
    return 0


def _score(problem: Problem, count: int) -> str:
    return f"{count} of {problem.size} right" if problem.counted_items else f"the value {count}"


def _print_lines(*lines: tuple[str, object]) -> None:
    for key, value in lines:
        print(escaped(f"{key:<9} {value}"))

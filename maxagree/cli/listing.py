"""`maxagree list`."""

import argparse
import json
import textwrap
from typing import Any

from maxagree.cli import options

_TOPICS = ("instances", "problems", "methods", "reductions")


def add_commands(commands: Any) -> None:
    parser = options.add_command(
        commands,
        "list",
        run,
        "show the bundled instances, the problems, the methods and the reductions",
        "maxagree list",
        "maxagree list instances --json",
    )
    parser.add_argument("topic", nargs="?", choices=_TOPICS, help="show only these")
    options.add_json(parser)


def run(args: argparse.Namespace) -> int:
    topics = [args.topic] if args.topic else _TOPICS
    makers = dict(zip(_TOPICS, (_instances, _problems, _methods, _reductions), strict=True))
    listed = {topic: makers[topic]() for topic in topics}
    if args.json:
        print(json.dumps(listed))
        return 0
    tables = [f"{topic}\n{_table(rows)}" for topic, rows in listed.items()]
    if "instances" in listed:
        credits = dict.fromkeys((row["credit"], row["source"]) for row in listed["instances"])
        tables.append("credits\n" + "\n".join(f"  {who} ({source})" for who, source in credits))
    print("\n\n".join(tables))
    return 0


def _table(rows: list[dict[str, Any]]) -> str:
    from maxagree.display.document import Table

    keys = [key for key in rows[0] if key not in ("source", "credit")]
    cells = [keys, *(["-" if row[key] is None else str(row[key]) for key in keys] for row in rows)]
    return textwrap.indent(Table(cells).text(), "  ")


def _instances() -> list[dict[str, Any]]:
    from maxagree.instances import catalogue

    keys = ("name", "problem", "rows", "dimension", "optimum", "description", "source", "credit")
    return [{key: getattr(entry, key) for key in keys} for entry in catalogue()]


def _problems() -> list[dict[str, Any]]:
    from maxagree.problems import PROBLEMS

    return [
        {"name": name, "description": (kind.__doc__ or "").partition("\n")[0]}
        for name, kind in PROBLEMS.items()
    ]


def _methods() -> list[dict[str, Any]]:
    from maxagree.solvers.registry import ENGINES

    auto = {"name": "auto", "description": "chooses among the others; the default"}
    return [auto, *({"name": name, "description": e.summary} for name, e in ENGINES.items())]


def _reductions() -> list[dict[str, Any]]:
    from maxagree.reductions import REDUCTIONS

    return [
        {"from": step.source.name, "to": step.target.name, "title": step.title, "in": step.citation}
        for step in REDUCTIONS
    ]

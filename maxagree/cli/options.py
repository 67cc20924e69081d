"""What the commands share: exit codes, messages and common options."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from maxagree.cli.constraints import ranges
from maxagree.cli.progress import erase_line
from maxagree.errors import InputError, escaped, require

FAILED_CHECK, BAD_INPUT, INTERRUPTED = 1, 2, 130
_MOST_LISTED = 10_000


def complain(message: str) -> None:
    erase_line()
    print(f"maxagree: error: {escaped(message)}", file=sys.stderr)


def note(message: str) -> None:
    erase_line()
    print(f"maxagree: {escaped(message)}", file=sys.stderr)


class Parser(argparse.ArgumentParser):
    """Reports a mistake in one line. Takes no abbreviations, which a new option could break."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(
            allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter, **settings
        )

    def error(self, message: str) -> NoReturn:
        complain(f"{message} (see {self.prog} --help)")
        self.exit(BAD_INPUT)


def add_command(
    commands: Any, name: str, run: Callable[[argparse.Namespace], int], summary: str, *examples: str
) -> argparse.ArgumentParser:
    """Add a command. The tests run its examples in order, in an empty folder."""
    shown = "".join(f"\n  {example}" for example in examples)
    parser = commands.add_parser(name, help=summary, description=summary, epilog=f"example:{shown}")
    parser.set_defaults(run=run)
    return parser


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, one object a line")


def add_margin(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--margin", default="0", metavar="MU", help="a margin such as 0.1, 1/3 or 'sqrt(1/2)'"
    )


def add_time_limit(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--time-limit", type=float, metavar="S", help="stop after S seconds")


def whole_numbers(text: str) -> list[int]:
    """The type of an option such as `3,7-9`."""
    try:
        spans = ranges(text)
    except InputError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    if sum(map(len, spans)) > _MOST_LISTED:
        raise argparse.ArgumentTypeError(f"{text[:40]!r} holds over {_MOST_LISTED:,} numbers")
    return [number for span in spans for number in span]


@contextmanager
def cluster(address: str | None) -> Iterator[Any]:
    if address is None:
        yield None
        return
    try:
        client = require("distributed", "cluster").Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {address}: {error}") from None
    with client:
        yield client


def add_load(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--load",
        action="append",
        default=[],
        metavar="FILE.py",
        help="run this file of yours, to use the problems and reductions that it defines",
    )


def loaded_reductions(args: argparse.Namespace) -> list[Any]:
    """Run the files of `--load`, which makes their problem classes known too."""
    if not args.load:
        return []
    from maxagree.reductions.loading import load

    return [reduction for file in args.load for reduction in load(file)]

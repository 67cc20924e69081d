"""The `maxagree` command.

Each module named in `_COMMANDS` has `add_commands(commands)`. It adds its parsers with
`options.add_command`, and its `run(args)` returns the exit code. Such a module imports only the
standard library at the top, so that `--help` is instant.
"""

import argparse
import atexit
import errno
import gc
import io
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import shtab

from maxagree import __version__
from maxagree.cli.options import BAD_INPUT, INTERRUPTED, Parser, complain
from maxagree.errors import InputError, MissingExtra
from maxagree.files import protecting

_COMMANDS: tuple[str, ...] = (
    "solve",
    "tradeoff",
    "export",
    "reduce",
    "verify",
    "gadget",
    "explain",
    "approximate",
    "compare",
    "check",
    "predict",
    "bench",
    "listing",
    "compile",
    "depth",
    "chow",
)

_INPUT_ARGUMENTS = ("input", "inputs", "queries", "vote", "start", "replay")
"""The arguments that name what a command reads, in the commands that also write."""

_ENDINGS = ("SIGTERM", "SIGHUP", "SIGBREAK")
"""What a scheduler, a closing terminal and Ctrl-Break send. No system has all of them."""
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_SAME_REQUEST = 1.0
"""Seconds. `timeout` signals a process and then its group, and that is one request, not two."""


def build_parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="maxagree",
        description="Which hyperplane, hemisphere, ball or truth assignment agrees with the "
        "most data? Exact answers, with proofs.",
        epilog="example:\n  maxagree solve haberman",
    )
    parser.add_argument("--version", action="version", version=f"maxagree {__version__}")
    shtab.add_argument_to(parser, "--completion", help="print a completion script for a shell")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in _COMMANDS:
        import_module(f"maxagree.cli.{name}").add_commands(commands)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:  # This is the program, and not a call from another one.
        _collect_garbage_rarely()
    if isinstance(sys.stdout, io.TextIOWrapper):  # A sign that it lacks must not cost the answer.
        sys.stdout.reconfigure(errors="namereplace")
    try:
        args = build_parser().parse_args(arguments)
        with _ending_like_ctrl_c(), protecting(_input_files(args)):
            if getattr(args, "plot", None) is not None:  # Before the work, and not after it.
                from maxagree.display.canvas import check_picture_path

                check_picture_path(args.plot)
            code = args.run(args)
        sys.stdout.flush()
    except (InputError, MissingExtra) as error:
        complain(str(error))
        return BAD_INPUT
    except MemoryError:
        complain("there is not enough memory for this input")
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        if _is_closed_pipe(error):  # The reader left, as `head` does. Keep the last flush quiet.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 0
        complain(str(error))
        return BAD_INPUT
    return code


def _input_files(args: argparse.Namespace) -> Iterator[str | Path]:
    for argument in _INPUT_ARGUMENTS:
        given = getattr(args, argument, None) or []
        for name in [given] if isinstance(given, str) else given:
            yield name
            if os.path.isdir(name):
                yield from Path(name).iterdir()


def _collect_garbage_rarely() -> None:
    """Importing numba makes many objects that all stay alive, and so does reading a table.

    Searching them for cycles, then and again on the way out, takes a fifth of a short run.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def _is_closed_pipe(error: OSError) -> bool:
    on_windows = sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename
    return on_windows or isinstance(error, BrokenPipeError)


@contextmanager
def _ending_like_ctrl_c() -> Iterator[None]:
    """Make a request to terminate do whatever Ctrl-C would do at that moment."""
    last = -float("inf")

    def end(number: int, frame: Any) -> None:
        nonlocal last
        if time.monotonic() - last > _SAME_REQUEST:
            last = time.monotonic()
            handler = signal.getsignal(signal.SIGINT)  # A background job ignores Ctrl-C.
            (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, frame)

    in_main = threading.current_thread() is threading.main_thread()
    known = [getattr(signal, name) for name in _ENDINGS if in_main and hasattr(signal, name)]
    taken = [number for number in known if signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, end)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)

"""Checking a certificate against a problem."""

import gzip
import os
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import IO, Any, Literal, NamedTuple

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted, whole_number
from maxagree.files import FilePath
from maxagree.limits import MAX_THREADS
from maxagree.problems import Problem
from maxagree.problems.progress import Progress
from maxagree.proofs.compiled.text import BlockLines
from maxagree.proofs.statement import Statement
from maxagree.proofs.stream import Lines, ProofError
from maxagree.stopping import Stop


class _Kind(NamedTuple):
    """A kind of proof. Its plain checker is `check` in the module of its name."""

    shapes: tuple[str, ...]
    """The shapes of statement to which it applies."""
    compiled: Literal["never", "if large", "always"] = "never"
    """When kernels take over. It is "always" where even a short file may take long."""
    as_reference: tuple[Any, ...] = ()
    """Further arguments with which the plain checker uses no floats."""


_KINDS = {
    "cones": _Kind(("rays",), "if large"),
    "directions": _Kind(("rays",), "if large"),
    "margin_cones": _Kind(("rays",), "if large"),
    "subspaces": _Kind(("rays",), "if large"),
    "conflicts": _Kind(("rays", "points")),
    "integer": _Kind(("rays",), "always"),
    "contingency": _Kind(("rays",), "always"),
    "boxes": _Kind(("points",), as_reference=(False,)),
    "reach": _Kind(("points",), as_reference=(False,)),
    "clauses": _Kind(("clauses",), "if large"),
}

_LEAST_COMPILED_BYTES = 2**14
"""The plain checker needs up to half a second for a file of this size, as loading numba does."""
_ROWS_PER_LEAF_COST = 500
"""This number of rows doubles the cost of a leaf, though they make no line longer."""
_SUBSET_COST = 8
"""A byte of a proof about subsets takes this many times as long, as their lines are so alike."""
_PROGRESS_SECONDS = 0.1


def check_certificate(
    problem: Problem,
    certificate: FilePath,
    *,
    margin: Any = 0,
    threads: int = 1,
    reference: bool = False,
    progress: Callable[[Progress], Any] | None = None,
) -> int | None:
    """The upper bound on the optimum that a certificate file proves.

    None means that it proves the constraints infeasible.

    Args:
        problem: The instance, with its constraints.
        certificate: The file that `solve` wrote.
        margin: The margin at which it was solved.
        threads: For the compiled checker, which takes the large proofs of the cone search.
        reference: Use only the plain checker, in exact integers, however large the proof.
        progress: Called now and then with a `Progress`, whose `share` is that of the file read.

    Raises:
        ProofError: If any step of the proof fails. It names the line.
    """
    threads = whole_number(threads, "threads", 1, MAX_THREADS)
    if progress is not None and not callable(progress):
        raise InputError(f"progress must be a function, not {quoted(progress)}")
    statement = Statement.of(problem, problem.exact_margin(margin))
    began, bound = time.monotonic(), statement.plain_bound

    def tell(share: float | None) -> None:
        if progress is not None:
            try:
                progress(Progress(None, bound, time.monotonic() - began, share))
            except Exception as error:
                raise _ProgressFailed(error) from None

    try:
        with open(certificate, "rb") as file:
            watched = _Watched(file, tell)
            with gzip.open(watched) as stream:  # type: ignore[call-overload]
                cost = 1 + len(statement.rows) / _ROWS_PER_LEAF_COST
                if statement.constraints and statement.constraints.max_features is not None:
                    cost *= _SUBSET_COST
                is_small = watched.size is not None and watched.size * cost < _LEAST_COMPILED_BYTES
                lines = Lines(stream) if reference or is_small else BlockLines(stream)
                bound = proved_bound(statement, lines, threads, reference=reference)
    except OSError as error:
        raise InputError(f"{certificate}: {error.strerror}") from None
    except ProofError as error:
        raise ProofError(f"{certificate}: {error}") from None
    except _ProgressFailed as failure:
        raise failure.error from None
    if progress is not None:
        with suppress(Stop, KeyboardInterrupt):  # There is nothing left to stop.
            progress(Progress(None, bound, time.monotonic() - began, 1.0))
    return None if bound < 0 else bound


class _ProgressFailed(Exception):
    """Carries a progress function's own error past the code that blames the file for errors."""

    def __init__(self, error: Exception) -> None:
        self.error = error


class _Watched:
    """A file that tells how much of it has been read. A pipe has no size."""

    def __init__(self, file: IO[bytes], tell: Callable[[float | None], None]) -> None:
        self.size = os.fstat(file.fileno()).st_size if file.seekable() else None
        self._file, self._tell, self._due = file, tell, 0.0

    def read(self, size: int) -> bytes:
        if time.monotonic() >= self._due:
            self._tell(min(self._file.tell() / self.size, 1.0) if self.size else None)
            self._due = time.monotonic() + _PROGRESS_SECONDS
        return self._file.read(size)


def proved_bound(
    statement: Statement, lines: Lines, threads: int = 1, *, reference: bool = False
) -> int:
    """The bound that the lines prove. A proof counts as large if they come in blocks."""
    header, kind = lines.header, str(lines.header.get("kind"))
    lines.require(header.get("margin") == str(statement.margin), "it is for another margin")
    lines.require(header.get("instance") == statement.fingerprint, "it is for another instance")
    proved = statement.plain_bound
    if kind != "plain":
        applies = kind in _KINDS and statement.shape in _KINDS[kind].shapes
        lines.require(applies, "no such kind of proof applies")
        steps = _check_steps(kind, statement, lines, threads, reference)
        proved = min(proved, steps - statement.shift)
    proved = max(proved, -1)  # Every solution counts at least 0, so -1 says that there is none.
    (claimed,) = lines.take("end", 1)
    lines.require(not lines.tag, "there is more after the end")
    lines.require(proved <= claimed, f"the steps prove the bound {proved}, but less is claimed")
    return proved


def _check_steps(
    kind: str, statement: Statement, lines: Lines, threads: int, reference: bool
) -> int:
    check: Callable[..., int] = import_module(f"maxagree.proofs.{kind}").check
    _, compiled, as_reference = _KINDS[kind]
    if reference:
        return check(statement, lines, *as_reference)
    if compiled == "never" or (compiled == "if large" and not isinstance(lines, BlockLines)):
        return check(statement, lines)
    from maxagree.proofs.compiled.stand_ins import stand_ins  # Only this import needs numba.

    with stand_ins(kind, threads) as arguments:
        return check(statement, lines, *arguments)

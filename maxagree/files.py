"""Writing a file whole or not at all, and never in place of one that the user still needs."""

import os
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import IO

from maxagree.errors import InputError
from maxagree.file_kinds import ONLY_KIND_OF_SUFFIX, kind_of

if sys.platform != "win32":
    import fcntl

FilePath = str | os.PathLike[str]

_PAUSES = (0.01, 0.05, 0.2, 0.5, 1.0) if sys.platform == "win32" else ()
"""Seconds to wait before each further try to replace a file. Windows refuses while any program,
such as a virus scanner or an indexer, has the old or the new file open."""

_SCRATCH_PREFIX = ".maxagree-scratch-"
_INPUTS: ContextVar[tuple[FilePath, ...]] = ContextVar("inputs", default=())


class WriteError(InputError):
    """A file cannot be written: its folder is missing, say, or the disk is full."""

    @classmethod
    def of(cls, path: FilePath, error: OSError) -> "WriteError":
        return cls(f"{path}: cannot write here: {error.strerror or error}")


@contextmanager
def protecting(inputs: Iterable[FilePath]) -> Iterator[None]:
    """Within the block, refuse to replace these files, under any name. `-` is standard input."""
    token = _INPUTS.set((*_INPUTS.get(), *inputs))
    try:
        yield
    finally:
        _INPUTS.reset(token)


def check_writable(path: FilePath, kind: str | None = None) -> None:
    """Refuse, before any work is done, a place where a file of this kind must not be written.

    The kinds are those of `kind_of`. The suffix is enough to tell a picture, a page or a model.
    """
    with _scratch_for(path, kind):
        pass


@contextmanager
def atomic(path: FilePath, kind: str | None = None) -> Iterator[Path]:
    """Yield a scratch path with the same suffix; it replaces `path` if the block succeeds.

    What is written there replaces no input, and no file of another kind. If `kind` is given,
    such a file is refused before the block too.
    """
    target = Path(os.path.realpath(path))
    with _scratch_for(path, kind) as held:
        scratch = Path(held.name)
        yield scratch
        os.fsync(held.fileno())
        if target.exists():
            _check_kind(target, kind or kind_of(scratch))
            shutil.copymode(target, scratch)  # A private file stays private.
        if sys.platform == "win32":
            held.close()  # Windows renames no file that is open.
        _replace(scratch, target)


def write_text(path: FilePath, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


@contextmanager
def _scratch_for(path: FilePath, kind: str | None) -> Iterator[IO[bytes]]:
    """A new hidden file beside `path`, which is held open, and locked, while it is in use."""
    target = Path(os.path.realpath(path))
    try:
        _check_target(target, kind)
        _remove_abandoned_scratch(target.parent)
        held = _new_scratch(target)
        try:
            with held:
                yield held
        finally:
            with suppress(OSError):
                os.unlink(held.name)
    except OSError as error:
        raise WriteError.of(path, error) from error


def _check_target(target: Path, kind: str | None) -> None:
    if not target.parent.is_dir():
        raise OSError("there is no such folder")
    if not target.exists():
        return
    if not target.is_file():
        raise OSError("it is a folder" if target.is_dir() else "it is not a regular file")
    if any(_is_same_file(target, each) for each in _INPUTS.get()):
        raise OSError("it is an input too; name another file")
    if not os.access(target, os.W_OK):
        raise OSError("the file is read-only")
    _check_kind(target, kind or ONLY_KIND_OF_SUFFIX.get(target.suffix.lower()))


def _is_same_file(target: Path, source: FilePath) -> bool:
    try:
        return os.path.samestat(target.stat(), os.stat(0 if source == "-" else source))
    except (OSError, ValueError):  # An input may be the name of a bundled instance.
        return False


def _check_kind(target: Path, kind: str | None) -> None:
    present = kind_of(target)
    if kind and present and present != kind:
        raise OSError(
            f"that would replace {_with_article(present)} by {_with_article(kind)}; "
            "name another file, or delete this one"
        )


def _with_article(noun: str) -> str:
    return f"an {noun}" if noun[0] in "aeiou" else f"a {noun}"


def _new_scratch(target: Path) -> IO[bytes]:
    while True:
        name = f"{_SCRATCH_PREFIX}{os.urandom(4).hex()}-{target.name[-50:]}"
        held = target.with_name(name).open("xb")
        if sys.platform != "win32":
            with suppress(OSError):  # Where there are no locks, no run removes another's file.
                fcntl.flock(held, fcntl.LOCK_EX)
        if os.path.exists(held.name):
            return held
        held.close()  # Another run took it for abandoned in the moment before the lock.


def _remove_abandoned_scratch(folder: Path) -> None:
    """A killed run leaves its scratch file behind, but the system releases its lock."""
    for path in folder.glob(f"{_SCRATCH_PREFIX}*"):
        with suppress(OSError):
            if sys.platform == "win32":
                path.unlink()  # This fails while the file is open.
            else:
                with path.open("rb+") as file:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    path.unlink()


def _replace(scratch: Path, target: Path) -> None:
    for pause in _PAUSES:
        try:
            return os.replace(scratch, target)
        except PermissionError:
            time.sleep(pause)
    return os.replace(scratch, target)

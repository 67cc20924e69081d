"""The container of a certificate: gzip, a JSON header, lines `tag int int ...`, and `end BOUND`."""

from __future__ import annotations

import gzip
import json
import zlib
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from typing import IO, Any, NoReturn, Self

from maxagree.errors import InputError
from maxagree.files import FilePath, WriteError, atomic
from maxagree.limits import MAX_CERTIFICATE_BYTES, MAX_CERTIFICATE_LINE
from maxagree.proofs.statement import Statement

FORMAT, VERSION = "maxagree-certificate", 3
"""Each version only added kinds of proof and of step, so one checker reads them all."""

_LONGEST_HEADER = 2**20
"""Bytes. JSON takes many times its length in memory, so a longer first line is not parsed."""


class ProofError(Exception):
    """A certificate does not prove what it claims. The message names the line and the cause."""


def line(tag: str, numbers: Iterable[Any] = ()) -> bytes:
    """One line of a proof. Huge numbers go in hexadecimal, which converts in linear time."""
    words = (hex(n) if n.bit_length() > 10_000 else str(n) for n in map(int, numbers))
    return " ".join((tag, *words)).encode() + b"\n"


class _Unfinished(Exception):
    """Makes `atomic` discard its scratch file."""


class ProofWriter:
    """Streams a certificate to disk. The file appears only if `finish` is called.

    A full disk ends the certificate, and not the search: `failure` then says what happened.
    """

    def __init__(self, path: FilePath, statement: Statement) -> None:
        self.statement = statement
        self.kind: str | None = None
        self.failure: str | None = None
        self.path = path
        self._stream: gzip.GzipFile | None = None

    def __enter__(self) -> Self:
        self._file = ExitStack()
        self._scratch = self._file.enter_context(atomic(self.path, "certificate"))
        return self

    def __exit__(self, *raised: Any) -> None:
        self._discard()

    def begin(self, kind: str) -> None:
        """Start a proof of this kind, in place of whatever has been written."""
        self._close()
        self.kind = kind
        self._open("wb")
        header = {
            "format": FORMAT,
            "version": VERSION,
            "instance": self.statement.fingerprint,
            "margin": str(self.statement.margin),
            "kind": kind,
        }
        self.raw(json.dumps(header).encode() + b"\n")

    def line(self, tag: str, numbers: Iterable[Any] = ()) -> None:
        self.raw(line(tag, numbers))

    def raw(self, lines: bytes) -> None:
        if self.failure is None:
            assert self._stream is not None, "begin() comes first"
            try:
                self._stream.write(lines)
            except OSError as error:
                self._fail(error)

    def splice(self, members: Iterable[bytes]) -> None:
        """Add lines that are compressed already. A gzip file may have any number of members."""
        if self.failure is None:
            assert self._stream is not None, "begin() comes first"
            try:
                self._stream.close()
                with self._scratch.open("ab") as file:
                    file.writelines(members)
            except (OSError, InputError) as error:
                self._fail(error)
            self._open("ab")

    def finish(self, bound: int | None) -> None:
        """End with the bound that was proved, or None for infeasibility."""
        self.line("end", [-1 if bound is None else bound])
        if self._stream is not None:
            try:
                self._stream.close()
                self._file.close()
            except (OSError, InputError) as error:
                self._fail(error)

    def _open(self, mode: str) -> None:
        if self.failure is None:
            try:
                self._stream = gzip.GzipFile(self._scratch, mode, compresslevel=1, mtime=0)
            except OSError as error:
                self._fail(error)

    def _close(self) -> None:
        stream, self._stream = self._stream, None
        if stream is not None:
            with suppress(OSError):  # What it still holds is not wanted.
                stream.close()

    def _fail(self, error: Exception) -> None:
        """The scratch file goes at once, since a checkpoint may need its room."""
        self.failure = str(WriteError.of(self.path, error) if isinstance(error, OSError) else error)
        self._discard()

    def _discard(self) -> None:
        self._close()
        with suppress(_Unfinished), self._file:
            raise _Unfinished


class Lines:
    """Reads a certificate one line at a time, in bounded memory.

    `tag` is the tag of the line that `take` will return next; it is empty past the last line.
    """

    def __init__(self, stream: IO[bytes] | gzip.GzipFile) -> None:
        self._stream = stream
        self._bytes = 0
        self.number = 1  # Of the line taken last.
        try:
            self.header = json.loads(self._read()[:_LONGEST_HEADER])
        except (ValueError, RecursionError):
            self.header = None
        if not isinstance(self.header, dict) or self.header.get("format") != FORMAT:
            self.fail("this is not a maxagree certificate")
        if self.header.get("version") not in range(1, VERSION + 1):
            self.fail(f"this release reads up to version {VERSION}: upgrade maxagree")
        self._look_ahead()

    def fail(self, cause: str) -> NoReturn:
        raise ProofError(f"line {self.number}: {cause}")

    def require(self, holds: Any, cause: str) -> None:
        if not holds:
            self.fail(cause)

    def take(self, tag: str | None = None, length: int | None = None) -> list[int]:
        """The numbers of the next line, which must have this tag and this length, if given."""
        self.number += 1
        self.require(self.tag, "the certificate ends too early")
        if tag not in (None, self.tag):
            self.fail(f"expected {tag!r}, found {self.tag[:20]!r}")
        try:
            numbers = [int(word, 0) for word in self._rest.split()]
        except ValueError:
            self.fail("expected integers")
        if length not in (None, len(numbers)):
            self.fail(f"expected {length} numbers, found {len(numbers)}")
        self._look_ahead()
        return numbers

    def _look_ahead(self) -> None:
        text = self._read()
        tag, _, self._rest = text.rstrip().partition(b" ")
        self.require(tag or not text, "the next line has no tag")
        self.tag = tag.decode("latin-1")

    def _read(self) -> bytes:
        try:
            text = self._stream.readline(MAX_CERTIFICATE_LINE + 1)
        except (OSError, EOFError, zlib.error) as error:
            self.fail(f"the file is damaged or cut short ({error})")
        self._bytes += len(text)
        if len(text) > MAX_CERTIFICATE_LINE:
            self.fail(f"the next line is longer than the limit of {MAX_CERTIFICATE_LINE} bytes")
        if self._bytes > MAX_CERTIFICATE_BYTES:
            self.fail(f"the certificate is larger than the limit of {MAX_CERTIFICATE_BYTES} bytes")
        return text

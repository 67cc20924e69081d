"""One engine's proof, kept aside until it is known which engine finishes first."""

import gzip
import os
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, Any

from maxagree.errors import InputError
from maxagree.proofs.stream import line
from maxagree.solvers.engine import ProofLines

_CHUNK = 2**20
"""Bytes to compress or copy at once. A proof that is shorter never touches the disk."""


class Excerpt:
    """Collects the lines of a proof in memory, without its header, to stand inside another."""

    path: Any = None

    def __init__(self) -> None:
        self.kind: str | None = None
        self.lines = bytearray()

    def begin(self, kind: str) -> None:
        self.kind, self.lines = kind, bytearray()

    def line(self, tag: str, numbers: Iterable[Any] = ()) -> None:
        self.raw(line(tag, numbers))

    def raw(self, lines: bytes) -> None:
        self.lines += lines

    def splice(self, members: Iterable[bytes]) -> None:
        self.lines += gzip.decompress(b"".join(members))


class Draft(Excerpt):
    """It takes the lines of a certificate, and `commit` passes them on to `final`.

    A full disk ends the draft, and not the search. The error is then passed on in its place.
    """

    def __init__(self, final: ProofLines) -> None:
        super().__init__()
        self.path, self._final = final.path, final
        self._file: IO[bytes] | None = None
        self._failure: Exception | None = None

    def begin(self, kind: str) -> None:
        self.discard()
        self.kind = kind

    def raw(self, lines: bytes) -> None:
        self.lines += lines
        if len(self.lines) > _CHUNK:
            self.splice(())

    def splice(self, members: Iterable[bytes]) -> None:
        """Add lines that are compressed already."""
        lines, self.lines = self.lines, bytearray()
        if self._failure is not None:
            return
        try:
            if self._file is None:
                # The usual folder for temporary files may be in memory, and a proof can be huge.
                folder = self.path and os.path.dirname(os.path.realpath(self.path))
                self._file = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
            for member in chain([gzip.compress(lines, compresslevel=1, mtime=0)], members):
                while member:
                    member = member[self._file.write(member) :]
        except (OSError, InputError) as error:
            self.discard()
            self._failure = error

    def commit(self) -> None:
        if self.kind is not None:
            self._final.begin(self.kind)
        if self._file is not None or self._failure is not None:
            self._final.splice(self._members())
        if self.lines:
            self._final.raw(bytes(self.lines))
        self.discard()

    def discard(self) -> None:
        if self._file is not None:
            self._file.close()
        self._file, self.lines = None, bytearray()

    def _members(self) -> Iterator[bytes]:
        if self._failure is not None:
            raise self._failure
        assert self._file is not None
        self._file.seek(0)
        while chunk := self._file.read(_CHUNK):
            yield chunk

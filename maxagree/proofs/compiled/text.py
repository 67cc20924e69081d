"""The text of a certificate, held in blocks so that a kernel can read many lines at once."""

from __future__ import annotations

import io
import zlib

import numpy as np

from maxagree.proofs.stream import Lines

_BLOCK = 2**20
"""Bytes. The end of a block cuts a job into a few dozen tasks, so blocks should be rare."""


class BlockLines(Lines):
    """Lines that can also be looked at in bulk, and then skipped."""

    def __init__(self, stream: io.BufferedIOBase, size: int = _BLOCK) -> None:
        self._blocks = _Blocks(stream, size)
        super().__init__(self._blocks)  # type: ignore[arg-type]

    def ahead(self) -> np.ndarray:
        """The bytes in memory, from the line that `take` would return. The last may be cut."""
        return np.frombuffer(self._blocks.text, np.uint8)[self._blocks.start :]

    def skip(self, lines: int, size: int) -> None:
        """Pass over a number of lines, given the bytes that they fill."""
        self._bytes += self._blocks.start + size - self._blocks.end
        self._blocks.end = self._blocks.start + size
        self.number += lines
        self._look_ahead()


class _Blocks:
    """A stream's `readline`. The line that was read last is ``text[start:end]``."""

    def __init__(self, stream: io.BufferedIOBase, size: int) -> None:
        self.text, self.start, self.end = b"", 0, 0
        self._stream, self._size = stream, size
        self._damage: Exception | None = None

    def readline(self, limit: int) -> bytes:
        self.start = self.end
        while (newline := self.text.find(b"\n", self.start)) < 0:
            if len(self.text) - self.start >= limit or not self._read_block():
                break
        self.end = min(len(self.text) if newline < 0 else newline + 1, self.start + limit)
        return self.text[self.start : self.end]

    def _read_block(self) -> bool:
        """Whether there was more. Damage is reported only after the lines that precede it."""
        rest, parts = self.text[self.start :], []
        wanted = max(self._size, len(rest) // 2)  # So a long line is read in linear time.
        try:
            while wanted > 0 and not self._damage and (part := self._stream.read1(self._size)):
                parts.append(part)
                wanted -= len(part)
        except (OSError, EOFError, zlib.error) as error:
            self._damage = error
        if self._damage and not parts:
            raise self._damage
        self.text, self.start = b"".join([rest, *parts]), 0
        return bool(parts)

"""From a path, or `-` for standard input, to bytes and text."""

import bz2
import gzip
import io
import json
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from maxagree import limits
from maxagree.display.wording import printable
from maxagree.errors import InputError
from maxagree.files import FilePath


class Compression(NamedTuple):
    name: str
    signature: bytes
    """A pattern for the first bytes."""
    open: Callable[[Any], Any]
    compress: Callable[[bytes], bytes]


COMPRESSIONS = {
    ".gz": Compression(
        "gzip", rb"\x1f\x8b", gzip.open, partial(gzip.compress, compresslevel=6, mtime=0)
    ),
    ".bz2": Compression("bzip2", rb"BZh[1-9](1AY&SY|\x17rE8P)", bz2.open, bz2.compress),
    ".xz": Compression("xz", rb"\xfd7zXZ\x00", lzma.open, lzma.compress),
}
NPY_SIGNATURE = b"\x93NUMPY"

_BINARY = (
    "this is a binary file, such as a workbook, an archive or Parquet; save the table as CSV, "
    "or load it in Python and give the data frame to ma.read"
)
_BLOCK = 2**22
_FIRST_SIGN = re.compile(rb"[^\s\x00\xef\xbb\xbf\xff\xfe]")  # Past any byte-order mark.


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Put a file's name, or a place in it, before any InputError raised in the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{display_name(place)}: {error}") from None


def display_name(path: object) -> str:
    if hasattr(path, "columns"):
        return "the data frame"
    return "standard input" if path == "-" else printable(path)


def read_bytes(path: FilePath) -> bytes:
    """The content of a file, decompressed. Reading ends as soon as a limit is passed."""
    try:
        if path == "-":
            return _unpacked(sys.stdin.buffer)
        with open(path, "rb") as file:
            return _unpacked(file)
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from None


def _unpacked(file: Any) -> bytes:
    first = file.read(_BLOCK)
    for compression in COMPRESSIONS.values():
        if re.match(compression.signature, first):
            packed = io.BytesIO(_joined(_blocks(file, first)))
            try:
                with compression.open(packed) as stream:
                    return _joined(_within_limits(_blocks(stream, stream.read(_BLOCK))))
            except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
                raise InputError(f"the {compression.name} data is damaged: {error}") from None
    return _joined(_within_limits(_blocks(file, first)))


def _blocks(stream: Any, first: bytes) -> Iterator[bytes]:
    yield first
    yield from iter(partial(stream.read, _BLOCK), b"")


def _joined(blocks: Iterator[bytes]) -> bytes:
    data = io.BytesIO()
    for block in blocks:
        data.write(block)
        if data.tell() > limits.MAX_FILE_BYTES:
            raise InputError(f"it is larger than the limit of {limits.MAX_FILE_BYTES} bytes")
    return data.getvalue()


def _within_limits(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Count what parsing would build, since `[],` takes 3 bytes in a file and 64 in memory."""
    first_sign = b""
    lines = line_bytes = lists = values = 0
    for number, block in enumerate(blocks):
        if number == 0 and block.startswith(NPY_SIGNATURE):  # Its header is checked instead.
            yield block
            yield from blocks
            return
        if not first_sign and (found := _FIRST_SIGN.search(block)):
            first_sign = found[0]
        if first_sign in (b"{", b"["):
            lists += block.count(b"[") + block.count(b"{")
            values += block.count(b",")
            _check_count(lists, limits.MAX_JSON_LISTS, "JSON lists and objects")
            _check_count(values, limits.MAX_JSON_VALUES, "JSON values")
        else:
            ends = max(block.count(b"\n"), block.count(b"\r"))
            lines, line_bytes = lines + ends, 0 if ends else line_bytes + len(block)
            _check_count(lines, limits.MAX_LINES, "lines")
            if line_bytes > 4 * limits.MAX_LINE_LENGTH + 4:  # A character has at most 4 bytes.
                raise _long_line(lines + 1)
        yield block


def _check_count(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"there are more {what} than the limit of {limit}")


def _long_line(line: int) -> InputError:
    return InputError(
        f"line {line} is longer than the limit of {limits.MAX_LINE_LENGTH} characters"
    )


def decode(data: bytes, encoding: str | None = None) -> str:
    """Text in which every line ends in a plain newline. The default is UTF-8, -16 or -32."""
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding or json.detect_encoding(data)).read()
    except LookupError:
        raise InputError(f"there is no encoding called {encoding!r}") from None
    except UnicodeError as error:
        if not encoding and b"\0" in data:
            raise InputError(_BINARY) from None
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"line {line}: this is not {encoding or 'UTF-8'} text; save it as UTF-8 CSV, "
            "or give --encoding (such as cp1252)"
        ) from None
    if "\0" in text:
        raise InputError(_BINARY)
    return text.removeprefix("\ufeff")


def split_lines(text: str) -> list[str]:
    _check_count(text.count("\n"), limits.MAX_LINES, "lines")
    lines = text.split("\n")
    if len(longest := max(lines, key=len)) > limits.MAX_LINE_LENGTH:
        raise _long_line(lines.index(longest) + 1)
    return lines


def first_words(text: str) -> tuple[int, list[str]]:
    """The number and the words of the first line that has any. A header is checked on its own."""
    found = re.search(r"\S.*", text)
    return (text.count("\n", 0, found.start()) + 1, found[0].split()) if found else (0, [])


class Words(NamedTuple):
    """What stands between the white space of a text."""

    words: np.ndarray
    lines: np.ndarray
    """The number, from 1, of each line that has words."""
    widths: np.ndarray
    """How many words each of those has."""


def words_by_line(text: str) -> Words:
    widths = np.fromiter(map(len, map(str.split, split_lines(text))), np.int64)
    lines = np.flatnonzero(widths)
    return Words(np.array(text.split(), dtype=object), lines + 1, widths[lines])


def check_size(rows: int, columns: int, entries: int | None = None) -> None:
    """Refuse a table that is past the limits. A sparse table gives its number of `entries`."""
    _check_count(rows, limits.MAX_ROWS, "rows")
    _check_count(columns, limits.MAX_COLUMNS, "columns")
    _check_count(rows * columns if entries is None else entries, limits.MAX_CELLS, "cells")

"""Telling what a file holds, so that no output replaces a file of another kind."""

import bz2
import lzma
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

_HEAD_BYTES = 2**13
_PACKED_BYTES = 2**20
"""bzip2 gives nothing until it has a whole block, which is smaller than this."""
_DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    b"\x1f\x8b": lambda: zlib.decompressobj(wbits=31),
    b"BZh": bz2.BZ2Decompressor,
    b"\xfd7zXZ": lzma.LZMADecompressor,
}
_OWN_FORMAT = re.compile(rb'\s*\{.*?"format": ?"maxagree-([a-z]{1,20})"', re.DOTALL)
_BENCHMARK = re.compile(
    rb"instance,(?=.*\bmethod\b).*\bseconds\b|\| instance \| size \||% .*; maxagree \d"
)
"""How the table of a benchmark begins in CSV, in Markdown and in LaTeX."""
_SIGNATURES = {
    "JSON document": rb'\s*(\{\s*"(.*[\]}]|.{1000})|\[[\s\[]*[-{"\d])',
    "picture": rb"\x89PNG|%PDF|\s*(<\?xml[^>]*>\s*)?<(!DOCTYPE )?svg",
    "page": rb"(?i:\s*<(!doctype )?html)",
    "model": rb"\\ |\* |NAME\s|(?i:(max|min)imi[sz]e\s)",
    "comparison table": rb"margin,[^\n]*\bopt_mu\b",
    "formula": rb"(c\b[^\n]*\n)*p w?cnf ",
    "table": rb"[^\n]*([,;\t])[^\n]*\n[^\n]*\1",
}
"""How each kind of file begins. The first that matches counts."""
_FREE_TEXT = {".py": "Python file", ".md": "Markdown file", ".tex": "LaTeX file"}
"""These may begin like any other kind."""
ONLY_KIND_OF_SUFFIX = {
    **dict.fromkeys((".png", ".svg", ".pdf"), "picture"),
    **dict.fromkeys((".html", ".htm"), "page"),
    **dict.fromkeys((".lp", ".mps"), "model"),
}
_KIND_OF_SUFFIX = {
    **ONLY_KIND_OF_SUFFIX,
    **dict.fromkeys((".csv", ".tsv"), "table"),
    **dict.fromkeys((".cnf", ".wcnf"), "formula"),
}


def kind_of(path: Path) -> str | None:
    """What a file plainly holds, by its first bytes or else its suffix. None if that is unclear.

    The package's own documents are of the kind that their `format` names, such as `certificate`,
    `checkpoint`, `instance`, `result` and `reduction`.
    """
    head, suffix = _head(path), path.suffix.lower()
    if not head.strip():
        return None
    if match := _OWN_FORMAT.match(head):
        return match[1].decode()
    if _BENCHMARK.match(head):
        return "benchmark table"
    if suffix in _FREE_TEXT:
        return _FREE_TEXT[suffix]
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return kind
    if suffix == ".json" or head.startswith((b"[[", b"{")):
        return None  # A damaged document may have been of any kind.
    return _KIND_OF_SUFFIX.get(suffix, "binary file" if b"\0" in head else "text file")


def _head(path: Path) -> bytes:
    """The start of a file's content, decompressed, and in UTF-8 if it was in UTF-16."""
    with path.open("rb") as file:
        head = file.read(_PACKED_BYTES)
    for signature, decompressor in _DECOMPRESSORS.items():
        if head.startswith(signature):
            try:
                head = decompressor().decompress(head, _HEAD_BYTES)
            except (OSError, zlib.error, lzma.LZMAError):
                return b""
    head = head[:_HEAD_BYTES]
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        return head.decode("utf-16", "replace").encode()
    return head.removeprefix(b"\xef\xbb\xbf")

"""One structure for what is shown both in a terminal and in a notebook.

>>> print(Document("A run", [Facts([("status", "optimal")]), Table([("k", "count"), (1, 12)])]))
status    optimal
k  count
1  12
"""

from __future__ import annotations

import textwrap
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from maxagree.display import prose
from maxagree.display.formulas import NO_BREAK
from maxagree.display.markup import Html, join, tag

WIDTH = 92
"""Paragraphs are wrapped to this many characters."""

_CELL = "text-align:left;vertical-align:top;padding:.25em .8em;overflow-wrap:break-word"
_COLOURS = {"good": "#1a7f37", "open": "#8a6100", "bad": "#c8102e"}
_LEAST_KEY_WIDTH = 9


class Part(ABC):
    """A piece of a document. Where a part holds other things, they may be parts or plain values."""

    @abstractmethod
    def text(self) -> str:
        """For a terminal."""

    @abstractmethod
    def html(self) -> Html:
        """For a page. The user's text is escaped."""


def _text(content: object) -> str:
    return content.text() if isinstance(content, Part) else str(content)


def _html(content: object) -> Html:
    return content.html() if isinstance(content, Part) else join(content)


def _cell(name: str, content: object) -> Html:
    return tag(name, _html(content), style=_CELL)


def _lines(parts: Sequence[Part]) -> str:
    """The parts one below the other, with a blank line before each heading but a leading one."""
    texts = (f"\n{part.text()}" if isinstance(part, Heading) else part.text() for part in parts)
    return "\n".join(filter(None, texts)).lstrip("\n")


@dataclass(frozen=True)
class Heading(Part):
    words: str

    def text(self) -> str:
        return f"{self.words}:"

    def html(self) -> Html:
        return tag("h3", self.words)


@dataclass(frozen=True)
class Prose(Part):
    """Text with LaTeX, as `display.prose` reads it. Names from a user's data never go here."""

    source: str
    style: str = ""

    def text(self) -> str:
        indent = "  | " if self.style == "definitions" else ""
        return textwrap.indent(prose.plain(self.source, WIDTH - len(indent)), indent)

    def html(self) -> Html:
        return tag("div", prose.typeset(self.source), class_=f"prose {self.style}")


@dataclass(frozen=True)
class Sentences(Part):
    """A paragraph without markup."""

    words: str

    def text(self) -> str:
        return textwrap.fill(self.words, WIDTH, break_on_hyphens=False).replace(NO_BREAK, " ")

    def html(self) -> Html:
        return tag("p", self.words)


@dataclass(frozen=True)
class Lines(Part):
    """Text that keeps its own line breaks and spaces, such as notes or a counterexample."""

    lines: Sequence[str]

    def text(self) -> str:
        return "\n".join(self.lines)

    def html(self) -> Html:
        return tag("pre", self.text(), style="white-space:pre-wrap") if self.lines else Html()


@dataclass(frozen=True)
class Badge(Part):
    """A word that a page shows on a colour."""

    word: str
    mood: Literal["good", "open", "bad"]

    def text(self) -> str:
        return self.word

    def html(self) -> Html:
        style = f"background:{_COLOURS[self.mood]};color:#fff;border-radius:.7em;padding:.1em .6em"
        return tag("span", self.word, style=f"{style};white-space:nowrap")


@dataclass(frozen=True)
class Table(Part):
    rows: Sequence[Sequence[object]]
    """The first row is the header."""
    footnote: str = ""
    right: bool = False
    """Whether a terminal aligns the cells on the right, as suits numbers."""

    def text(self) -> str:
        cells = [list(map(_text, row)) for row in self.rows]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        justify = str.rjust if self.right else str.ljust
        lines = ["  ".join(map(justify, row, widths)).rstrip() for row in cells]
        return "\n".join([*lines, self.footnote]).rstrip()

    def html(self) -> Html:
        head = tag("thead", tag("tr", *(_cell("th", cell) for cell in self.rows[0])))
        body = (tag("tr", *(_cell("td", cell) for cell in row)) for row in self.rows[1:])
        table = tag("table", head, tag("tbody", *body), style="margin:.6em 0")
        return tag("div", table, self.footnote and tag("p", self.footnote), class_="table")


@dataclass(frozen=True)
class Facts(Part):
    """Names and their values."""

    pairs: Sequence[tuple[str, object]]

    def text(self) -> str:
        width = max([_LEAST_KEY_WIDTH, *(len(key) for key, _ in self.pairs)])
        return "\n".join(f"{key:<{width}} {_text(value)}" for key, value in self.pairs)

    def html(self) -> Html:
        style = f"{_CELL};white-space:nowrap"
        rows = (tag("tr", tag("th", key, style=style), _cell("td", x)) for key, x in self.pairs)
        return tag("table", tag("tbody", *rows), class_="facts", style="margin:.6em 0")


@dataclass(frozen=True)
class PageOnly(Part):
    """Pictures and controls. They are made only for a page, since drawing takes time."""

    make: Callable[[], Html]

    def text(self) -> str:
        return ""

    def html(self) -> Html:
        return self.make()


@dataclass(frozen=True)
class Details(Part):
    """Parts under a line that sums them up. A terminal indents them, and a page can fold them."""

    summary: Sequence[object]
    """The pieces of that line."""
    parts: Sequence[Part]
    folded: bool = False

    def text(self) -> str:
        return f"{''.join(map(_text, self.summary))}\n{textwrap.indent(_lines(self.parts), '  ')}"

    def html(self) -> Html:
        summary = tag("summary", *map(_html, self.summary))
        state = {} if self.folded else {"open": ""}
        return tag("details", summary, *map(_html, self.parts), style="margin:.4em 0", **state)


@dataclass(frozen=True)
class Document(Part):
    """All that is shown of one object."""

    title: str
    """Only a notebook shows it. In a terminal, the command above the output says as much."""
    parts: Sequence[Part]

    def text(self) -> str:
        return _lines(self.parts)

    def html(self) -> Html:
        title = tag("p", tag("strong", self.title), style="margin:.4em 0")
        # The classes ask MathJax to leave `$` alone.
        return tag("div", title, *map(_html, self.parts), class_="mathjax_ignore tex2jax_ignore")

    def __str__(self) -> str:
        return self.text()


class Shown(ABC):
    """A base for what prints as its document's text, and appears in a notebook as its HTML."""

    @abstractmethod
    def _document(self) -> Document: ...

    def __repr__(self) -> str:
        return self._document().text()

    def _repr_html_(self) -> str:
        return self._document().html()

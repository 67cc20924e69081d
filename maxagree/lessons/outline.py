"""A lesson's title and sections, in which each term is defined where it is first used."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from maxagree.display.document import WIDTH, Heading, Part, Prose, Table
from maxagree.lessons.vocabulary import Vocabulary


class Section(NamedTuple):
    heading: str
    parts: Sequence[Part]
    folded: bool = False
    """Whether a page shows only the heading at first."""


class Outline:
    def __init__(self, title: str, opening: Sequence[Part], sections: Iterable[Section]) -> None:
        vocabulary = Vocabulary()
        self.title, self.opening = title, opening
        self.sections = [
            one._replace(parts=list(_with_definitions(one.parts, vocabulary))) for one in sections
        ]

    def __str__(self) -> str:
        blocks = [_underlined(self.title, "=")]
        if text := "".join(map(_paragraph, self.opening)).rstrip():
            blocks.append(text)
        for heading, parts, _ in self.sections:
            if text := "".join(map(_paragraph, parts)).rstrip():
                blocks.append(f"{_underlined(heading, '-')}\n{text}")
        return "\n\n".join(blocks)


def _underlined(words: str, line: str) -> str:
    return f"{words}\n{line * min(len(words), WIDTH)}"


def _paragraph(part: Part) -> str:
    text = textwrap.indent(part.text(), "  " if isinstance(part, Table) else "")
    return text and text + ("\n" if isinstance(part, Heading) else "\n\n")


def _with_definitions(parts: Iterable[Part], vocabulary: Vocabulary) -> Iterator[Part]:
    for part in parts:
        if isinstance(part, Prose) and (new := vocabulary.new_in(part.source)):
            definitions = Prose("\n\n".join(new), "definitions")
            # After a long text the definitions would come too late, so there they come first.
            yield from (
                (definitions, part) if part.style in ("long", "proof") else (part, definitions)
            )
        else:
            yield part

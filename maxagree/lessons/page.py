"""A lesson as HTML that needs no other file and no network, and can be read without its script."""

from __future__ import annotations

import json
import re
from base64 import b64encode
from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from maxagree.display.canvas import render
from maxagree.display.document import Part, Prose
from maxagree.display.markup import Html, join, tag
from maxagree.errors import require
from maxagree.files import FilePath, write_text
from maxagree.lessons.outline import Outline, Section
from maxagree.lessons.pictures import Picture

_BROWSER = Path(__file__).with_name("browser")
_STYLES = ("controls.css", "pictures.css", "text.css")  # The last has the rules for printing.
_BOTH_THEMES = "color-scheme:light dark"
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(\w+\.js)";\n', re.MULTILINE)
_SIGNS = ("positive point", "negative point")
_KEYS = {
    "ring": "wrong",
    "side": "the side or ball that is chosen",
    "faint": "faint: on the far side of the sphere",
    "dashed": "dashed: where the margin ends",
    "pale": "pale: right, but short of the margin",
    "dotted": "dotted: a point's path, or the plane that a step uses",
    "lit": "in the subset",
    "broken": "an edge that does not count",
    "chosen": "chosen",
    "unchosen": "not chosen",
    "chosen literal": "true literal",
    "unchosen literal": "false literal; a bar marks a negation",
}


class Lesson:
    """Print it, show it in a notebook, or save it as a page."""

    @cached_property
    def _outline(self) -> Outline:
        raise NotImplementedError

    def _model(self) -> dict[str, Any] | None:
        """What the script needs, or None if nothing on the page can move."""
        raise NotImplementedError

    def save(self, path: FilePath) -> None:
        """Write one self-contained HTML page whose pictures move. Needs the extra `plot`."""
        require("matplotlib", "plot")
        outline = self._outline
        head = tag(
            "head",
            tag("meta", charset="utf-8"),
            tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
            tag("title", outline.title),
        )
        paper = "margin:0;background:light-dark(#fff,#14181f)"
        body = tag("body", _lesson(outline, self._model(), "main"), style=paper)
        write_text(
            path, f"<!DOCTYPE html>\n{tag('html', head, body, lang='en', style=_BOTH_THEMES)}\n"
        )

    def __str__(self) -> str:
        return str(self._outline)

    def _repr_html_(self) -> str:
        return _lesson(self._outline, self._model(), "div")


def _lesson(outline: Outline, model: dict[str, Any] | None, element: str) -> Html:
    # A notebook may hold several lessons, so only a page of its own has anchors.
    anchored = element == "main"
    sections = [
        tag("section", _section(one), **{"id": f"part-{k}"} if anchored else {})
        for k, one in enumerate(outline.sections)
    ]
    links = (tag("a", one.heading, href=f"#part-{k}") for k, one in enumerate(outline.sections))
    header = join(
        tag("h1", outline.title),
        tag("div", class_="toolbar when-live") if model and "stages" in model else "",
        *map(_html, outline.opening),
        tag("nav", *links) if anchored else "",
    )
    style = tag("style", *(Html((_BROWSER / name).read_text("utf-8")) for name in _STYLES))
    # The model is an attribute, where the browser takes any name as text. The last attribute asks
    # JupyterLab to leave the arrow keys to the pictures, and the classes ask MathJax to keep out.
    live = (
        {
            "data_model": json.dumps(model, separators=(",", ":")),
            "data_lm_suppress_shortcuts": "true",
        }
        if model
        else {}
    )
    classes = "maxagree-lesson mathjax_ignore tex2jax_ignore"
    lesson = tag(element, style, header, *sections, class_=classes, **live)
    return join(lesson, tag("script", Html(script())) if model else "")


def _section(section: Section) -> Html:
    heading, parts = tag("h2", section.heading), map(_html, section.parts)
    return _fold(heading, *parts) if section.folded else join(heading, *parts)


def _html(part: Part) -> Html:
    if isinstance(part, Prose) and part.style == "definitions":
        terms = dict.fromkeys(re.findall(r"\*\*(.+?)\*\*", part.source))
        return _fold(f"Definitions: {', '.join(terms)}", part.html())
    if isinstance(part, Prose) and part.style == "proof":
        return _fold("Read the proof", part.html())
    return part.html()


def _fold(summary: object, *parts: Html) -> Html:
    """It is open until the script closes it, so that a page without a script hides nothing."""
    return tag("details", tag("summary", summary), *parts, class_="fold", open="")


def script() -> str:
    """The modules in `browser` as one script, in which each follows those that it imports."""
    sources: dict[str, str] = {}

    def include(name: str) -> None:
        source = (_BROWSER / name).read_text("utf-8")
        for imported in _IMPORT.findall(source):
            if imported not in sources:
                include(imported)
        sources[name] = re.sub(r"^export ", "", _IMPORT.sub("", source), flags=re.MULTILINE)

    include("main.js")
    return "(() => {\n'use strict';\n" + "\n".join(sources.values()) + "})();"


def figure(picture: Picture, **data: Any) -> Html:
    """Without matplotlib, or for a problem that has no picture, the caption stands alone."""
    drawn = picture.draw() if find_spec("matplotlib") else None
    image = Html()
    if drawn is not None:
        address = f"data:image/svg+xml;base64,{b64encode(render(drawn, 'svg', 120)).decode()}"
        image = tag("img", src=address, alt=picture.caption)
    return tag("div", tag("figure", image, tag("figcaption", picture.caption)), **data)


def figures(elements: Sequence[Html], style: str = "") -> Html:
    return tag("div", *elements, class_=f"figures {style}")


def when_live(*parts: object) -> Html:
    """What makes sense only once the script runs."""
    return tag("div", *parts, class_="when-live")


def legend(stages: Sequence[dict[str, Any]], *also: str) -> Html:
    """A key to the marks in the pictures of these stages. `also` names more of `_KEYS`."""
    keys = [(key, _KEYS[key]) for stage in stages for key in _marks(stage)]
    points = [stage for stage in stages if "points" in stage]
    names = [stage["classes"] or _SIGNS for stage in points if stage["labels"]]
    classes = [pair for both in names for pair in zip(("positive", "negative"), both, strict=True)]
    if len(names) < len(points):
        # After a reflection there are no classes, and every point has the positive mark.
        classes.append(("positive", "any point, where there are no classes" if names else "point"))
    items = [
        tag("span", tag("span", class_=f"key {key}"), text)
        for key, text in dict.fromkeys([*classes, *keys, *((key, _KEYS[key]) for key in also)])
    ]
    return tag(
        "p", *items, tag("span", "×4: four points in one place") if points else "", class_="legend"
    )


def _marks(stage: dict[str, Any]) -> list[str]:
    if "points" in stage:
        is_sphere = stage["rays"] and len(stage["columns"]) == 3
        return ["ring", "side", "faint"] if is_sphere else ["ring", "side"]
    if shape := stage.get("shape"):
        if shape.get("clauses"):
            return ["chosen literal", "unchosen literal"]
        return ["chosen", "unchosen"] if stage["isSubset"] else []
    return ["broken"] if stage["kind"] == "cut" else []

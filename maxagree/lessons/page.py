"""A lesson as HTML that needs no other file and no network, and can be read without its script."""

from __future__ import annotations

import json
import re
from base64 import b64encode
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from maxagree.display.canvas import render
from maxagree.display.markup import Html, join, tag
from maxagree.errors import require
from maxagree.files import FilePath, write_text
from maxagree.lessons.outline import Outline
from maxagree.lessons.pictures import Picture

_BROWSER = Path(__file__).with_name("browser")
_STYLES = ("controls.css", "pictures.css", "text.css")  # The last has the rules for printing.
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(\w+\.js)";\n', re.MULTILINE)


class Lesson:
    """Print it, show it in a notebook, or save it as a page."""

    def _outline(self) -> Outline:
        raise NotImplementedError

    def _model(self) -> dict[str, Any] | None:
        """What the script needs, or None if nothing on the page can move."""
        raise NotImplementedError

    def save(self, path: FilePath) -> None:
        """Write one self-contained HTML page whose pictures move. Needs the extra `plot`."""
        require("matplotlib", "plot")
        outline = self._outline()
        head = tag(
            "head",
            tag("meta", charset="utf-8"),
            tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
            tag("title", outline.title),
        )
        body = tag("body", _lesson(outline, self._model(), "main"), style="margin:0")
        write_text(path, f"<!DOCTYPE html>\n{tag('html', head, body, lang='en')}\n")

    def __str__(self) -> str:
        return str(self._outline())

    def _repr_html_(self) -> str:
        return _lesson(self._outline(), self._model(), "div")


def _lesson(outline: Outline, model: dict[str, Any] | None, element: str) -> Html:
    # A notebook may hold several lessons, so only a page of its own has anchors.
    anchored = element == "main"
    sections = [
        tag(
            "section",
            tag("h2", heading),
            *(part.html() for part in parts),
            **{"id": f"part-{k}"} if anchored else {},
        )
        for k, (heading, parts) in enumerate(outline.sections)
    ]
    links = (tag("a", one.heading, href=f"#part-{k}") for k, one in enumerate(outline.sections))
    header = tag("header", tag("h1", outline.title), tag("nav", *links) if anchored else "")
    # The bar stays in view from the first section that has something to move.
    first = next((k for k, one in enumerate(sections) if ' data-stage="' in one), None)
    if first is not None:
        sections.insert(first, tag("div", class_="toolbar when-live"))
    style = tag("style", *(Html((_BROWSER / name).read_text("utf-8")) for name in _STYLES))
    # The model is an attribute, where the browser takes any name as text. The last attribute asks
    # JupyterLab to leave the arrow keys to the pictures, and the classes ask MathJax to keep out.
    live = {"data_model": json.dumps(model), "data_lm_suppress_shortcuts": "true"} if model else {}
    classes = "maxagree-lesson mathjax_ignore tex2jax_ignore"
    lesson = tag(element, style, header, *sections, class_=classes, **live)
    return join(lesson, tag("script", Html(script())) if model else "")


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


def legend(labelled: bool = False) -> Html:
    keys = {
        "positive": "positive point" if labelled else "positive point, or one without a label",
        "negative": "negative point",
        "ring": "wrong",
        "side": "positive side, where the arrow points",
    }
    items = (tag("span", tag("span", class_=f"key {key}"), text) for key, text in keys.items())
    return tag("p", *items, tag("span", "×4: four points in one place"), class_="legend")

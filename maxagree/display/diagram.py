"""A chain of reductions as inline SVG: the problems in a row, and labelled arrows between them."""

import math
from collections import Counter

from maxagree.display.markup import Html, join, tag
from maxagree.reductions import Reduction

_PITCH, _WIDTH, _HEIGHT, _LEVEL = 200, 124, 44, 46
_BLUE = "#0b7bc1"


def diagram(reduction: Reduction) -> Html:
    """The problems stand in the order in which the steps first name them."""
    steps = dict.fromkeys(reduction.reductions)
    arrows = [(step.name, step.source.__name__, step.target.__name__) for step in steps]
    nodes = list(dict.fromkeys(end for _, *ends in arrows for end in ends))
    x = {node: _WIDTH / 2 + 24 + _PITCH * i for i, node in enumerate(nodes)}
    drawn, seen, below = [], Counter[tuple[str, str]](), 0
    for name, source, target in arrows:
        start, end, repeat = x[source], x[target], seen[source, target]
        seen[source, target] += 1
        if start == end:
            drawn.append(_loop(name, start, repeat))
        elif end - start == _PITCH and not repeat:
            drawn.append(_straight(name, start, end))
        else:
            below += 1
            drawn.append(_arc(name, start, end, below))
    drawn += [_node(node, x[node]) for node in nodes]
    top = 56 + _LEVEL * max((n for (a, b), n in seen.items() if a == b), default=0)
    width, height = max(x.values()) + _WIDTH / 2 + 24, top + 36 + _LEVEL * below
    route = ", ".join(f"{name} from {source} to {target}" for name, source, target in arrows)
    return tag(
        "svg",
        *drawn,
        viewBox=f"0 {-top} {width} {height}",
        width=round(0.7 * width),
        role="img",
        aria_label=f"The reductions: {route}",
        style="max-width:100%;height:auto",
        font_family="system-ui, sans-serif",
        text_anchor="middle",
    )


def _node(name: str, x: float) -> Html:
    box = {"x": x - _WIDTH / 2, "y": -_HEIGHT / 2, "width": _WIDTH, "height": _HEIGHT, "rx": 10}
    return join(
        tag("rect", **box, fill=_BLUE, stroke=_BLUE),
        tag("text", name, x=x, y=7, fill="#fff", font_size=19, font_weight=600),
    )


def _straight(name: str, start: float, end: float) -> Html:
    tip = end - _WIDTH / 2 - 2
    path = f"M{start + _WIDTH / 2},0 H{tip - 8}"
    return _arrow(name, path, (tip, 0, 0), ((start + end) / 2, -32))


def _loop(name: str, x: float, level: int) -> Html:
    y, top = -_HEIGHT / 2 - 2, -82 - 1.3 * _LEVEL * level
    path = f"M{x - 18},{y} C{x - 30},{top} {x + 26},{top} {x + 18},{y - 8}"
    return _arrow(name, path, (x + 17, y, math.pi / 2), (x, 0.75 * top - 16))


def _arc(name: str, start: float, end: float, level: int) -> Html:
    y, bottom = _HEIGHT / 2 + 2, _HEIGHT / 2 + _LEVEL * level
    start, end = start + 16 * (level - 1), end + 16 * (level - 1)
    path = f"M{start},{y} V{bottom} H{end} V{y + 8}"
    return _arrow(name, path, (end, y, -math.pi / 2), ((start + end) / 2, bottom - 8))


def _arrow(
    name: str, path: str, tip: tuple[float, float, float], name_at: tuple[float, float]
) -> Html:
    """`tip` is the place of the arrowhead, and the angle at which it points."""
    x, y, angle = tip
    turn = f"translate({x},{y}) rotate({math.degrees(angle)})"
    return join(
        tag("path", d=path, fill="none", stroke=_BLUE, stroke_width=3.5),
        tag("path", d="M0,0 L-14,-7 L-14,7 Z", fill=_BLUE, transform=turn),
        tag("text", name, x=name_at[0], y=name_at[1], font_weight=700, fill=_BLUE, font_size=18),
    )

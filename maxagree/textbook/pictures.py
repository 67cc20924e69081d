"""Two pictures that serve all the textbook's problems: a graph, and a table of memberships."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from maxagree.display.canvas import BLUE, GREY, INK, ORANGE, canvas, finish, label

_MOST_NAMED = 40  # vertices, rows or columns
_LOOKS = ((ORANGE, "D"), (BLUE, "s"), (INK, "^"))


def graph_figure(
    title: str, n: int, edges: Sequence[tuple[int, int]], groups: Mapping[str, Collection[int]]
) -> Any:
    """The vertices 1 to n on a circle, where each group has a colour and a shape."""
    angles = 2 * np.pi * (np.arange(n + 1) - 1) / max(n, 1)
    x, y, ends = np.sin(angles), np.cos(angles), np.array(edges, dtype=int).reshape(-1, 2).T
    with canvas(height=5) as figure:
        axes = figure.add_subplot(aspect="equal")
        axes.plot(x[ends], y[ends], color=GREY, lw=1.5 if n <= _MOST_NAMED else 0.3, zorder=1)
        area = 160 if n <= _MOST_NAMED else 16
        axes.scatter(x[1:], y[1:], area, "white", ec=GREY, zorder=2)
        for (name, group), (colour, marker) in zip(groups.items(), _LOOKS, strict=False):
            chosen = sorted(group)
            axes.scatter(x[chosen], y[chosen], area, colour, marker=marker, zorder=3, label=name)
        for v in range(1, n + 1) if n <= _MOST_NAMED else ():
            axes.text(1.17 * x[v], 1.17 * y[v], str(v), ha="center", va="center")
        axes.set(xlim=(-1.3, 1.3), ylim=(-1.3, 1.3))
        axes.set_axis_off()
        finish(figure, axes, title)
    return figure


def table_figure(
    title: str,
    row_name: str,
    sets: Sequence[Collection[int]],
    column_name: str,
    members: Sequence[int],
    *,
    rows: Collection[int] | None = None,
    columns: Collection[int] | None = None,
) -> Any:
    """A row for each set, with a dot at each of its members. Chosen rows or columns are shaded."""
    place = {member: j for j, member in enumerate(members)}
    dots = np.array([(place[x], i) for i, row in enumerate(sets) for x in row]).reshape(-1, 2)
    with canvas() as figure:
        axes = figure.add_subplot(xlabel=column_name, ylabel=row_name)
        axes.scatter(*dots.T, 90 if max(len(sets), len(members)) <= 20 else 10, BLUE, zorder=2)
        bands = [(axes.axhspan, i) for i in rows or ()]
        bands += [(axes.axvspan, place[member]) for member in columns or ()]
        for k, (shade, middle) in enumerate(bands):
            shade(middle - 0.45, middle + 0.45, fc=(ORANGE, 0.35), label=None if k else "chosen")
        names = [label(str(member), 12) for member in members] if len(place) <= _MOST_NAMED else []
        axes.set_xticks(range(len(names)), names, rotation=90 if len("".join(names)) > 40 else 0)
        axes.set_yticks(range(0, len(sets), 1 + len(sets) // 20))
        axes.invert_yaxis()
        finish(figure, axes, title)
    return figure

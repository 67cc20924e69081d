"""Pictures of formulas and of cuts."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from maxagree.display.canvas import BLUE, GREY, INK, ORANGE, RED, canvas, finish, label
from maxagree.display.points import points_figure
from maxagree.display.scene import MOST_DRAWN, Scene

_MOST_IN_GRID = 16  # clauses, and variables
_MOST_NAMED = 30  # vertices


def literal_text(literal: int, names: Sequence[str] = ()) -> str:
    """Such as `¬x2`, unless the variables have other `names`."""
    name = names[abs(literal) - 1] if names else f"x{abs(literal)}"
    return f"¬{name}" if literal < 0 else name


def clause_text(literals: Sequence[int], names: Sequence[str] = ()) -> str:
    """Such as `x1 ∨ ¬x2`."""
    return " ∨ ".join(literal_text(x, names) for x in dict.fromkeys(map(int, literals)))


def formula_figure(
    title: str, clauses: np.ndarray, weights: np.ndarray, values: np.ndarray | None
) -> Any:
    """A row for each clause and a column for each variable; if many, a dot for each clause."""
    true = None if values is None else values[abs(clauses) - 1] == (clauses > 0)
    variables, columns = np.unique(abs(clauses), return_inverse=True)
    if max(len(clauses), len(variables)) > _MOST_IN_GRID:
        scene = Scene(
            title=title,
            points=clauses.astype(float),
            names=("first literal (negative if negated)", "second literal"),
            weights=weights,
            classes=("clause", ""),
            wrong=None if true is None else ~true.any(axis=1),
            wrong_name="false clause",
        )
        return points_figure(scene)
    columns = columns.reshape(clauses.shape)
    rows = np.repeat(np.arange(len(clauses))[:, None], 2, axis=1)
    with canvas(height=max(4.2, 2.4 + 0.34 * len(clauses))) as figure:
        axes = figure.add_subplot()
        axes.plot(columns.T, rows.T, color=GREY, lw=1.5, zorder=1)
        kinds = [(np.ones(clauses.shape, bool), BLUE, "literal")]
        if true is not None:
            kinds = [(~true, "white", "false literal"), (true, BLUE, "true literal")]
            for k, row in enumerate(np.flatnonzero(~true.any(axis=1))):
                name = None if k else "false clause"
                axes.axhspan(row - 0.42, row + 0.42, fc=(RED, 0.1), ec=RED, zorder=0, label=name)
        for chosen, colour, name in kinds:
            axes.scatter(columns[chosen], rows[chosen], 170, colour, ec=BLUE, lw=2, label=name)
        _name_grid(axes, clauses, weights, variables, values)
        finish(figure, axes, title)
    return figure


def _name_grid(
    axes: Any,
    clauses: np.ndarray,
    weights: np.ndarray,
    variables: np.ndarray,
    values: np.ndarray | None,
) -> None:
    words = ("false", "true") if len(variables) <= 7 else ("F", "T")
    below = [
        f"x{v}" + ("" if values is None else f"\n{words[int(values[v - 1])]}") for v in variables
    ]
    beside = [
        clause_text(clause) + (f"  ×{weight}" if weight > 1 else "")
        for clause, weight in zip(clauses, weights, strict=True)
    ]
    axes.set_xticks(range(len(below)), below, size=14 if len(below) <= 7 else 9)
    axes.set_yticks(range(len(beside)), beside, size=14)
    axes.set(xlim=(-0.6, len(below) - 0.4), ylim=(len(beside) - 0.4, -0.6))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def cut_figure(
    title: str,
    names: Sequence[str],
    edges: np.ndarray,
    weights: np.ndarray,
    sides: np.ndarray | None,
) -> Any:
    """The vertices on a circle, whose halves are the two sides of the cut. Weights have signs."""
    places = _on_a_circle(len(names), sides)
    if len(edges) > MOST_DRAWN:
        title += f"\n({MOST_DRAWN} of the {len(edges)} are drawn)"
        kept = np.random.default_rng(0).permutation(len(edges))[:MOST_DRAWN]
        edges, weights = edges[kept], weights[kept]
    few = len(names) <= _MOST_NAMED
    with canvas(height=5) as figure:
        axes = figure.add_subplot(aspect="equal")
        negative, weights = weights < 0, np.abs(weights)
        kinds = [(~negative, INK, "-", "edge"), (negative, BLUE, ":", "negative edge")]
        if sides is not None:
            cut = sides[edges[:, 0]] != sides[edges[:, 1]]
            kinds = [
                (cut & ~negative, INK, "-", "cut"),
                (~cut & ~negative, RED, "--", "not cut"),
                (~cut & negative, BLUE, ":", "negative, not cut"),
                (cut & negative, RED, "-.", "negative, cut"),
            ]
        widths = np.clip(12 / np.sqrt(len(edges)), 0.15, 2.5) * (
            0.4 + 0.6 * weights / weights.max()
        )
        for chosen, colour, style, name in kinds:
            _draw_edges(axes, places[edges[chosen]], widths[chosen], colour, style, name)
        groups = [(np.ones(len(names), bool), BLUE, "o", "vertex")]
        if sides is not None:
            groups = [(sides, BLUE, "o", "true side"), (~sides, ORANGE, "D", "false side")]
        for chosen, colour, marker, name in groups:
            axes.scatter(
                *places[chosen].T, 160 if few else 16, colour, marker=marker, zorder=3, label=name
            )
        for name, (x, y) in zip(names if few else (), 1.14 * places, strict=False):
            align = "center" if abs(x) < 0.3 else "left" if x > 0 else "right"
            axes.text(x, y, label(name, 12), ha=align, va="center")
        axes.set(xlim=(-1.7, 1.7), ylim=(-1.3, 1.3))
        axes.set_axis_off()
        finish(figure, axes, title)
    return figure


def _on_a_circle(n: int, sides: np.ndarray | None) -> np.ndarray:
    angles = np.pi / 2 - 2 * np.pi * np.arange(n) / n
    if sides is not None:
        for side, middle in ((sides, np.pi), (~sides, 0)):
            angles[side] = middle + np.linspace(1.45, -1.45, side.sum() + 2)[1:-1]
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _draw_edges(
    axes: Any, ends: np.ndarray, widths: np.ndarray, colour: str, style: Any, name: str
) -> None:
    from matplotlib.collections import LineCollection

    if len(ends):
        lines = LineCollection(list(ends), lw=widths, color=colour, rasterized=len(ends) > 1000)
        lines.set_linestyle(style if len(ends) <= 100 else "-")
        axes.add_collection(lines)
        loops = ends[(ends[:, 0] == ends[:, 1]).all(axis=1), 0]
        axes.scatter(*(0.9 * loops).T, 600, fc="none", ec=colour, ls=style)
        axes.plot([], [], color=colour, ls=style, lw=2, label=name)

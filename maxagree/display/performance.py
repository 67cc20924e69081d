"""The pictures of a benchmark: the performance profile, and objective and bound over time."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from maxagree.display.canvas import BLUE, GREY, INK, ORANGE, RED, canvas, finish, label

_COLOURS = (BLUE, ORANGE, "#009e73", RED, "#cc79a7", INK, "#56b4e9", GREY)
_MARKERS = "os^Dv"
_EARLIEST = 1e-4  # Seconds. A logarithmic axis has no place for 0.


class Curve(NamedTuple):
    method: str
    points: Sequence[Sequence[Any]]
    """Seconds, objective and bound."""
    solver_bound: float | None


def draw_profile(ratios: Mapping[str, Sequence[float]], cases: int) -> Any:
    """Dolan and Moré's profile: the share of cases finished within a factor of the fastest."""
    last = 2 * max((ratio for each in ratios.values() for ratio in each), default=1)
    with canvas(7, 5) as figure:
        axes = figure.subplots()
        for i, (method, own) in enumerate(ratios.items()):
            shares = [100 * k / cases for k in range(len(own) + 1)]
            style = _style(i) | {"markevery": [-1], "label": _name(method)}
            axes.step([1, *sorted(own), last], [*shares, shares[-1]], where="post", **style)
        axes.set(xlabel="time, over that of the fastest method", ylim=(-2, 102))
        axes.set(ylabel=f"% finished, of {cases}")
        _logarithmic(axes)
        finish(figure, axes, "Performance profile")
    return figure


def draw_bounds(
    instance: str, objective: str, curves: Sequence[Curve], methods: Sequence[str]
) -> Any:
    """The proved bound as a line, the objective dashed, and a float solver's bound as a cross."""
    with canvas(7, 5) as figure:
        axes, named = figure.subplots(), set()
        for method, points, solver_bound in curves:
            style = _style(methods.index(method)) | {"markevery": [-1], "where": "post"}
            times = [max(point[0], _EARLIEST) for point in points]
            found, bounds = (
                [float("nan") if point[k] is None else point[k] for point in points] for k in (1, 2)
            )
            axes.step(times, bounds, label=None if method in named else _name(method), **style)
            axes.step(times, found, linestyle="--", fillstyle="none", **style)
            if solver_bound is not None:
                axes.plot(times[-1], solver_bound, "x", color=style["color"], markersize=9)
            named.add(method)
        axes.plot([], [], "--", color=GREY, label=objective)
        if any(curve.solver_bound is not None for curve in curves):
            axes.plot([], [], "x", color=GREY, label="solver's bound")
        axes.set(xlabel="seconds", ylabel=f"proved bound, and {objective}")
        axes.yaxis.get_major_locator().set_params(integer=True)
        _logarithmic(axes)
        finish(figure, axes, label(instance))
    return figure


def _style(i: int) -> dict[str, Any]:
    return {"color": _COLOURS[i % len(_COLOURS)], "marker": _MARKERS[i % len(_MARKERS)]}


def _name(method: str) -> str:
    return " " + label(method)  # matplotlib leaves a name that starts with _ out of the legend.


def _logarithmic(axes: Any) -> None:
    """With plain numbers on it, since the figure's text is never read as mathematics."""
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    axes.set_xlim(low, max(high, 12 * low))  # A whole decade, so that it has a labelled tick.

"""opt_mu <= achieved <= opt, against the margin."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from maxagree.display.canvas import BLUE, GREY, INK, ORANGE, canvas, finish


class Curve(NamedTuple):
    """Two step functions between which opt_mu lies, as pairs of a margin and a count."""

    reached: Sequence[tuple[float, int]]
    """Each count holds up to its margin."""
    bounds: Sequence[tuple[float, int]] | None
    """Each holds from its margin on. None if the two functions are the same."""
    last: float
    optimum: tuple[int, int]
    legal_margin: float | None
    trivial: int


def draw_curve(curve: Curve) -> Any:
    """A matplotlib Figure. A value that is known only as an interval is a band."""
    with canvas(6.4, 4.8) as figure:
        axes = figure.subplots()
        _draw_steps(axes, curve)
        finish(figure, axes, "opt_μ against μ")
    return figure


def draw_comparison(curve: Curve, points: Sequence[tuple[float, int, Any]]) -> Any:
    """The curve, and for each algorithm that has ended: its margin, opt_mu and its count."""
    margins, opt_mu, achieved = np.reshape(points, (-1, 3)).T
    with canvas(6.4, 4.8) as figure:
        axes = figure.subplots()
        axes.vlines(margins, opt_mu, achieved, ORANGE, alpha=0.3)
        axes.plot(margins, achieved, "o", color=ORANGE, markersize=8, label="achieved")
        axes.plot(margins, opt_mu, "s", color=BLUE, markersize=4)
        _draw_steps(axes, curve)
        finish(figure, axes, "opt_μ ≤ achieved ≤ opt")
    return figure


def _draw_steps(axes: Any, curve: Curve) -> None:
    axes.axhline(curve.optimum[0], color=INK, label="opt")
    if curve.optimum[0] < curve.optimum[1]:
        axes.axhspan(*curve.optimum, color=INK, alpha=0.1, linewidth=0, label="opt, unsettled")
    ends, counts = np.array([*curve.reached, (np.inf, 0)]).T
    starts, bounds = np.array(curve.bounds or [(0, 0)]).T
    corners = np.unique(np.concatenate([[0, curve.last], ends, starts]).clip(0, curve.last))
    # Each value is that of the range of margins that ends at its corner.
    low = counts[np.searchsorted(ends, corners)]
    axes.step(corners, low, where="pre", color=BLUE, label="opt_μ")
    if curve.bounds:
        high = bounds[np.maximum(np.searchsorted(starts, corners) - 1, 0)]
        band = {"color": BLUE, "alpha": 0.25, "linewidth": 0, "label": "opt_μ, unsettled"}
        axes.fill_between(corners, low, high, step="pre", **band)
    if curve.legal_margin is not None and curve.legal_margin <= curve.last:
        label = f"legal up to {curve.legal_margin:.3g}"
        axes.axvline(curve.legal_margin, color=BLUE, linestyle="--", linewidth=1, label=label)
    axes.axhline(curve.trivial, color=GREY, linestyle=":", label="trivial")
    axes.set(xlabel="margin μ", ylabel="count")
    axes.yaxis.get_major_locator().set_params(integer=True)

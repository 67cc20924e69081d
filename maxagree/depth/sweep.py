"""Depth on a line by sorting, and in the plane by an angular sweep around each query."""

import numpy as np

from maxagree.depth.shortcuts import DOUBTFUL

EXACT_SPREAD = 2**25
"""Integer points no further apart than this have slopes that floats order exactly."""


def on_a_line(points: np.ndarray, weights: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """The lesser of the weights at or below, and at or above, each query."""
    order = points[:, 0].argsort()
    values, below = points[order, 0], np.append(0, weights[order].cumsum())
    first, last = (values.searchsorted(queries[:, 0], side) for side in ("left", "right"))
    return np.minimum(below[last], below[-1] - below[first])


def in_the_plane(
    points: np.ndarray, weights: np.ndarray, queries: np.ndarray, noise: float = 0
) -> np.ndarray:
    """The depths. A difference x - q is off by at most `noise` times the greater of |q| and 1.

    The signs of the differences must be right. Zero noise promises integers within `EXACT_SPREAD`.
    """
    x, y = points[:, 0] - queries[:, :1], points[:, 1] - queries[:, 1:]
    # The sweep starts from a line just short of horizontal. A copy of the query is on neither side.
    side = np.sign(np.where(y == 0, x, y))
    length = np.where(side == 0, np.inf, np.abs(x) + np.abs(y))
    # This rises from -1 to 1 as the line through the query and the point makes a half turn.
    angle = -side * x / length
    order = angle.argsort(axis=1)
    order += np.arange(0, angle.size, len(points))[:, None]
    signed = (side.astype(np.int64) * weights).take(order)
    angle = angle.take(order)

    # The lead is the weight on one side less that on the other, as the line passes each point.
    passed = signed.cumsum(axis=1)
    lead = passed[:, -1:] - 2 * passed
    sizes = np.abs(queries).max(axis=1, initial=1)
    error = 16 * noise * sizes / length.min(axis=1) + (2**-49 if noise else 0)
    apart = np.ones(angle.shape, dtype=bool)
    apart[:, :-1] = angle[:, 1:] - angle[:, :-1] > error[:, None]
    greatest = np.abs(lead * apart).max(axis=1)

    away = np.abs(signed).sum(axis=1)
    depths = weights.sum() - (away + greatest) // 2
    if noise and len(unclear := np.flatnonzero(~apart.all(axis=1))):
        possible = _greatest_in_any_order(signed[unclear], apart[unclear])
        depths[unclear[possible > greatest[unclear]]] = DOUBTFUL
    return depths


def _greatest_in_any_order(signed: np.ndarray, apart: np.ndarray) -> np.ndarray:
    """The greatest lead of either side, however the points that are not apart are ordered."""
    ups, downs = (np.maximum(sign * signed, 0).cumsum(axis=1) for sign in (1, -1))
    lead = ups[:, -1] - downs[:, -1]

    def most_ahead(early: np.ndarray, late: np.ndarray) -> np.ndarray:
        """The most by which `early` exceeds `late`, if it comes first in every cluster."""
        before = np.zeros_like(late)
        np.maximum.accumulate((late * apart)[:, :-1], axis=1, out=before[:, 1:])
        return (early - before).max(axis=1)

    return np.maximum(lead + 2 * most_ahead(downs, ups), 2 * most_ahead(ups, downs) - lead)

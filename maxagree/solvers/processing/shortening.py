"""Fewer digits for a solution: round it ever more finely until the caller accepts it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from fractions import Fraction
from typing import Any, TypeVar

import numpy as np

from maxagree.exact.convex import primitive
from maxagree.problems import Ball, Halfspace
from maxagree.stopping import Stop

Solution = TypeVar("Solution", bound=Ball | Halfspace)


def shorten(
    solution: Solution, candidates: Iterable[Solution], acceptable: Callable[[Solution], bool]
) -> Solution:
    """The first acceptable candidate; the solution itself if there is none, or on `Stop`.

    Rounding can change which items are right, and can break a constraint. So `acceptable` must
    test, exactly, all that the caller needs to keep.

    >>> ball = Ball(["0.4172"])
    >>> shorten(ball, roundings(ball, [1, 10, 100]), lambda b: b.center[0] > 0.41).center
    (Fraction(21, 50),)
    """
    with suppress(Stop):
        return next(filter(acceptable, candidates), solution)
    return solution


def roundings(solution: Solution, scales: Iterable[int | Fraction]) -> Iterable[Solution]:
    """The solution rounded once for each scale.

    A centre goes to the nearest multiples of 1 / scale. A halfspace is multiplied until its
    largest weight is the scale, and then goes to the nearest integers.
    """
    for scale in map(Fraction, scales):
        if isinstance(solution, Ball):
            yield type(solution)(round(entry * scale) / scale for entry in solution.center)
        else:
            normal = np.array([*solution.w, solution.t], dtype=object)
            *w, t = primitive(scaled_to(normal, scale, max(map(abs, solution.w))).tolist())
            yield type(solution)(w, t)


def scaled_to(direction: np.ndarray, scale: Any, size: Any = 0) -> np.ndarray:
    """The nearest integers to the multiple of a direction whose largest entry is the scale.

    If a `size` is given, then an entry of that size becomes the scale.

    >>> scaled_to(np.array([0.5, -0.13]), 10).tolist()
    [10, -3]
    """
    return np.frompyfunc(round, 1, 1)(direction * (scale / (size or abs(direction).max() or 1)))

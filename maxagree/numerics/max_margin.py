"""The direction of maximum margin in a cone {w : a.w > 0 for every row a}, in floating point."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from maxagree.numerics.interpreting import interpreted
from maxagree.numerics.wolfe import admit, new_corral

ENOUGH = 0.9
"""The search ends at this share of the greatest margin, because the rest would come slowly."""

ZERO = 1e-9
"""A hull that comes this near to the origin holds it, as far as floats can tell."""

FEW_COLUMNS = 5
"""With no more than these, Python takes a millisecond where the compiler would take seconds."""


class MaxMargin(NamedTuple):
    direction: np.ndarray | None
    """The best direction found that is positive on every row, or None if none was found."""
    converged: bool
    """Whether the search converged. If it did with no direction, the cone is empty or very thin."""


def max_margin(
    rows: np.ndarray, budget: float, stop: Callable[[], bool] = bool, *, often: bool = False
) -> MaxMargin:
    """A direction whose least value on the rows is nearly the greatest possible.

    It points at the nearest point of their hull, which floats resolve down to a distance of about
    1e-7. The search ends after about `budget` milliseconds of counted work, or when `stop()`.
    For a caller that comes `often`, it is compiled however few the columns are.
    """
    m, d = rows.shape
    rows = np.ascontiguousarray(rows)
    cycle = interpreted(admit) if d <= FEW_COLUMNS and not often else admit
    corral, entering = new_corral(d, m), 0
    best, margin, before = None, 0.0, np.inf
    while budget > 0 and not stop():
        with np.errstate(all="ignore"):  # As in compiled code.
            cycle(rows, entering, corral, False)
        # A major cycle costs a call from Python, a pass over the rows and a factorisation.
        budget -= 1e-6 * (10_000 + m * (d + 8) / 4 + int(corral.size[0]) ** 2 * d / 4)
        distance = float(np.sqrt(corral.point @ corral.point))
        if not ZERO < distance < before:
            return MaxMargin(best, True)
        values = rows @ corral.point
        entering, before = int(values.argmin()), distance
        if values[entering] > margin * distance:
            best, margin = corral.point / distance, values[entering] / distance
        if margin >= ENOUGH * distance:
            return MaxMargin(best, True)
    return MaxMargin(best, False)


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """The rows scaled to length 1. Zero rows stay zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return rows / np.maximum(lengths, 1e-300)[:, None]

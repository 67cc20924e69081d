"""Cutting a column of numbers at its quantiles."""

from fractions import Fraction

import numpy as np

from maxagree.exact.matrix import times
from maxagree.exact.numbers import to_ratio
from maxagree.formats.cells import spell


def find_cuts(above: np.ndarray, below: np.ndarray, weights: np.ndarray, most: int) -> list[str]:
    """At most `most` of the values above / below, each of which has a greater value beside it.

    Cut k is the quantile k / (most + 1), rounded down to a value as by numpy's method `lower`. A
    row of weight 2 counts like two rows. A column with few enough values gets every cut.
    """
    if not len(above):
        return []
    denominator = int(below[0])
    if (below != denominator).any():
        above, denominator = np.array(list(map(Fraction, above.tolist(), below.tolist()))), 1
    values, owners = np.unique(above, return_inverse=True)
    chosen = np.arange(len(values) - 1)
    if len(chosen) > most:
        totals = np.zeros(len(values), dtype=object)
        np.add.at(totals, owners, weights.astype(object))
        reached = totals.cumsum()
        ranks = [k * (reached[-1] - 1) // (most + 1) for k in range(1, most + 1)]
        quantiles = np.searchsorted(reached, np.array(ranks, dtype=object), side="right")
        # No row is above the greatest value, so that one is split off from below.
        chosen = np.unique(np.minimum(quantiles, chosen[-1]))
    cuts = (Fraction(value, denominator) for value in values[chosen].tolist())
    return [spell(*cut.as_integer_ratio()) for cut in cuts]


def at_most(above: np.ndarray, below: np.ndarray, cut: str) -> np.ndarray:
    """Where above / below <= cut, exactly."""
    numerator, denominator = to_ratio(cut)
    return np.asarray(times(above, denominator) <= times(below, numerator), dtype=bool)

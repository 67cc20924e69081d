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
    order = np.argsort(above)
    ascending = above[order]
    values = ascending[:-1][ascending[:-1] != ascending[1:]]  # All but the greatest.
    if len(values) > most:
        reached = weights[order].cumsum()
        ranks = [k * (int(reached[-1]) - 1) // (most + 1) for k in range(1, most + 1)]
        quantiles = ascending[np.searchsorted(reached, ranks, side="right")]
        # No row is above the greatest value, so that one is split off from below.
        values = np.minimum(quantiles, values[-1:])
    cuts = (Fraction(value, denominator) for value in dict.fromkeys(values.tolist()))
    return [spell(*cut.as_integer_ratio()) for cut in cuts]


def at_most(above: np.ndarray, below: np.ndarray, cut: str) -> np.ndarray:
    """Where above / below <= cut, exactly."""
    numerator, denominator = to_ratio(cut)
    if (below == below[0]).all():
        return above <= numerator * int(below[0]) // denominator
    return np.asarray(times(above, denominator) <= times(below, numerator), dtype=bool)

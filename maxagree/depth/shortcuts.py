"""What the methods that find a depth without a search have in common."""

from collections.abc import Callable
from functools import cache
from math import comb, inf

import numpy as np

Shortcut = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""From points, weights and queries to depths."""

DOUBTFUL = -1
"""This stands for a depth that a shortcut could not make certain."""

SMALLEST, LARGEST = 1e-100, 1e100
"""The error bounds hold for floats of these sizes, and for 0."""

SEARCH_NANOSECONDS = 5e6
"""Even on small data, a search takes about this long."""
LONGEST_NANOSECONDS = 2e8
"""A shortcut cannot be stopped, so no call of one may take longer."""


@cache
def column_sets(d: int) -> tuple[np.ndarray, np.ndarray]:
    """The sets of d columns, as bits, in order of size; and where each size starts."""
    subsets = np.array(sorted(range(2**d), key=int.bit_count), dtype=np.int64)
    return subsets, np.cumsum([0, *(comb(d, k) for k in range(d))])


def enumeration_cost(m: int, d: int) -> float:
    """The nanoseconds for trying the hyperplane through every d - 1 of m points."""
    # Each hyperplane costs its minors and a pass over the points.
    return comb(m, d - 1) * (3 * d * d + m * (d + 3) / 12) if d <= min(m, 8) else inf

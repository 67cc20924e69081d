"""Two ways to write a clause: as signed variables from 1, or as literals from 0.

Variable v (from 0) has the literals 2v (true) and 2v + 1 (false), so ``literal ^ 1`` negates.
"""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]


def as_literals(clauses: Ints) -> Ints:
    return 2 * np.abs(clauses) - 1 - (clauses > 0)


def renumbered(clauses: Ints) -> tuple[Ints, Ints]:
    """The variables that occur, and the clauses over their places in that list, from 1."""
    variables, places = numbered(np.abs(clauses).ravel())
    return variables, (places.reshape(-1, 2) + 1) * np.sign(clauses)


def sorted_order(keys: Ints) -> Ints:
    """A stable argsort of numbers >= 0. Sorting with the places in the low bits is far quicker."""
    bits = len(keys).bit_length()
    if keys.max(initial=0) >> (63 - bits):
        return np.argsort(keys, kind="stable")
    return np.sort(keys << bits | np.arange(len(keys))) & ((1 << bits) - 1)


def numbered(keys: Ints) -> tuple[Ints, Ints]:
    """The distinct numbers among these, which are >= 0, and the place of each in that list."""
    if keys.max(initial=0) <= 4 * len(keys):  # A table of all numbers is then quicker than sorting.
        occurs = np.bincount(keys) > 0
        return np.flatnonzero(occurs), (np.cumsum(occurs) - 1)[keys]
    order, places = sorted_order(keys), np.empty_like(keys)
    is_new = np.diff(keys := keys[order], prepend=-1) > 0
    places[order] = np.cumsum(is_new) - 1
    return keys[is_new], places


def merged(keys: Ints, terms: Ints) -> tuple[Ints, Ints]:
    """In order, the distinct keys whose terms do not add up to 0, and those sums."""
    order = sorted_order(keys)
    starts = np.flatnonzero(np.diff(keys := keys[order], prepend=-1))
    sums = np.add.reduceat(terms[order], starts)
    return keys[starts[sums != 0]], sums[sums != 0]


def satisfied(clauses: Ints, values: np.ndarray) -> np.ndarray:
    is_true = values[np.abs(clauses) - 1] == (clauses > 0)
    return is_true[:, 0] | is_true[:, 1]

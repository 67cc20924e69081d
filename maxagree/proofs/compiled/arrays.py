"""The arrays in which the compiled checker walks through the lines of one subtree.

The subtree's root has depth 0. The cone at depth k is a half of the one at depth k - 1.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

MOST_DEPTH = 512
"""Anything deeper is walked as a subtree of its own."""
MOST_VALUE = 2.0**500
"""No value may exceed this, so that no product in a leaf can overflow."""

# The entries of `Walk.state`: the offset and the number of the next line, the offset of the line
# read last, the depth of the current cone and whether it has had its line, the free generators of
# the root, the leaves so far, and the fewest errors that one of them has claimed.
NEXT, LINE, LAST, DEPTH, IS_CLOSED, FREE, LEAVES, FEWEST = range(8)
NO_CLAIM = 2**62

# The columns of `Walk.steps`. A cone is split at A g_P + B g_Q, and HALF (0 or 1) is the half
# being read. ENTERED is the number of that half's first line, which tells one half from all others.
P, A, Q, B, HALF, ENTERED = range(6)


class Walk(NamedTuple):
    """A place in the text and in the tree."""

    text: np.ndarray
    state: np.ndarray
    steps: np.ndarray

    @classmethod
    def at_start(cls, text: np.ndarray, free: int) -> Walk:
        state = np.zeros(FEWEST + 1, np.int64)
        state[FREE], state[FEWEST] = free, NO_CLAIM
        return cls(text, state, np.empty((MOST_DEPTH, ENTERED + 1), np.int64))


class Rows(NamedTuple):
    """The rows that are undecided at the root, numbered from 0, and their values on the way down.

    Every value is a whole number, and is at least the true one. So a row that is taken for wrong is
    wrong. A row that is taken for right is forgotten, which can only lower a bound.
    """

    numbers: np.ndarray
    """Each row's number in the certificate, in increasing order."""
    weights: np.ndarray
    """A line for each row: its weight in the objective, and in each cap."""
    totals: np.ndarray
    """For each kind of weight, at least that of all rows plus the magnitude of the limit."""
    limits: np.ndarray
    scales: np.ndarray
    """For each row, the least power of two that exceeds the magnitudes of its entries."""
    precedes_opposite: np.ndarray
    """Whether a row and the one with the next number in the certificate are a pair of opposites."""
    at_root: np.ndarray
    """A line of values for each generator, and then one for the opposite of each free one."""
    norms: np.ndarray
    """For each depth, the sum of the magnitudes in each generator."""
    errors: np.ndarray
    """For each depth, the weights of the rows that are wrong throughout the cone."""
    extents: np.ndarray
    """For each depth, where its block of `table` starts, and its rows: -1 if it has no block.

    This, `norms` and `errors` have one more line, at MOST_DEPTH, with what the root is given."""
    table: np.ndarray
    """A block has a column of values for each generator, and one that says which rows these are."""
    columns: np.ndarray
    """Scratch: a line for each generator, and three more."""
    kept: np.ndarray
    """Scratch: the places of the rows that stay undecided."""
    words: np.ndarray
    """Scratch: the numbers of one line."""

    @staticmethod
    def empty(size: int, d: int, kinds: int, most_listed: int) -> Rows:
        """The table has more blocks than a search has. Memory that is never touched is free."""
        block = size * (d + 1)
        cells = min(MOST_DEPTH * block, max(8 * block, min((4 * d + 16) * block, 2**27)) + 2**18)
        return Rows(
            numbers=np.empty(size, np.int64),
            weights=np.empty((size, kinds), np.int64),
            totals=np.empty(kinds),
            limits=np.empty(kinds - 1, np.int64),
            scales=np.empty(size),
            precedes_opposite=np.empty(size, np.bool_),
            at_root=np.empty((2 * d, size)),
            norms=np.empty((MOST_DEPTH + 1, d)),
            errors=np.empty((MOST_DEPTH + 1, kinds), np.int64),
            extents=np.full((MOST_DEPTH + 1, 2), size),
            table=np.empty(cells),
            columns=np.empty((d + 3, size)),
            kept=np.empty(size, np.uint64),
            words=np.empty(2 * (most_listed + d) + kinds + 1, np.int64),
        )

"""Each labelled point as a linear inequality a·z > 0 on z = (w, t), for the conflict search."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

FREE, RIGHT, WRONG = range(3)
"""What a node has decided about a row."""


class LabelledRows(NamedTuple):
    """The rows of the points, and after them the inequalities a·w >= 0 of the constraints."""

    columns: np.ndarray
    """`columns[j, r]` is entry j of row r. The last entry multiplies the threshold."""
    sizes: np.ndarray
    """The largest absolute value in each column."""
    costs: np.ndarray
    """`costs[k, r]` is what sum k loses if row r is wrong."""
    lost: np.ndarray
    """What each sum loses in any case."""
    names: np.ndarray
    """A certificate's number for each row: twice the point's, plus 1 for the negative label."""
    strict: int
    """How many rows come from points."""

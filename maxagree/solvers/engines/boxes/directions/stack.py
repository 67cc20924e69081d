"""The arrays of one compiled depth-first search.

Node 0 is the whole cube, node 1 is one of its faces, and node k + 1 is a half of node k. Each node
owns a block of `table`, in which every column lists the node's undecided rows.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from maxagree.numerics.simd import WIDTH
from maxagree.numerics.transcript import Transcript

# A row is at most VALUE at the centre of the box, and differs from that by at most SPREAD. NUMBER
# is its place in the region. These are integers, and so are its coefficients, which come last.
# MULTIPLIER is a float, and so are its weights in the objective and in each cap.
VALUE, SPREAD, NUMBER, MULTIPLIER, FIRST_WEIGHT = range(5)

MOST_DIMENSIONS = WIDTH
"""A vector holds one number for each axis."""
ROW_BITS = 29
"""The magnitudes of a row's coefficients sum to about 2 to this power, at most."""
MOST_HALVINGS = 17
"""Of one axis. Past this, too few bits are left of a row's spread."""
ROUNDING_PER_AXIS = 6
"""A row's value starts this much too high for each axis, which covers its rounded coefficients."""
SURELY_RIGHT = 1024
"""No row's value is too high by this much. At margin 0 the excess is at most 7 for each axis and 1
for each halving. With a margin it is 12 for each axis, 2 for each halving, and a few more."""
FULL_MULTIPLIER = 3
"""A multiplier is a whole number up to this, so a certificate needs two bits for it."""
PRICE_STEPS = 4096
"""A cap's price is a whole number, divided by this."""

NODE = np.dtype(
    [
        ("halvings", np.int32, WIDTH),  # How often each axis of the face has been halved.
        ("half_widths", np.float32, WIDTH),
        ("point", np.float32, WIDTH),  # The point that looks best, relative to the centre.
        ("step_sizes", np.float32, WIDTH),  # For moving that point, in half widths.
        ("centre", np.int32, WIDTH),  # With a margin: times 2**MOST_HALVINGS, on the cube's axes.
        ("tangent", np.int32, WIDTH),  # With a margin: what has been taken off every row.
        ("start", np.int64),  # Its block begins at this place in the table.
        ("stride", np.int64),  # Its columns are this far apart.
        ("size", np.int64),  # The number of undecided rows.
        ("idle", np.int64),  # The number of splits in a row that have decided no row.
        ("entered_by", np.int64),  # A step is twice an axis, plus 1 for the negative side.
        ("next_step", np.int64),
        ("children", np.int64),  # The number of children that have not been entered.
        ("right_above", np.int64),  # In its children, a row that exceeds this is right.
        ("proof_start", np.int64),  # Its lines begin at this place in the proof.
        ("curvature", np.float64),  # With a margin: how fast the tangent's error grows.
    ],
    align=True,
)

STATE = np.dtype(
    [
        ("depth", np.int64),
        ("nodes", np.int64),
        ("work", np.int64),  # The unit is one pass over a vector of one column.
        ("proof_size", np.int64),  # The bytes of proof that came before those in the transcript.
    ],
    align=True,
)


class Stack(NamedTuple):
    state: np.ndarray
    nodes: np.ndarray
    path: np.ndarray
    """The steps from the cube to the job's own box."""
    dimension: int
    table: np.ndarray
    floats: np.ndarray
    """The same memory as `table`, for its columns of floats."""
    weights: np.ndarray
    """A line for the objective and one for each cap, by row number. The table has them rounded."""
    limits: np.ndarray
    """For each line of weights, the most errors that a better solution may have."""
    errors: np.ndarray
    """For each node and line, the weight of the rows that are wrong throughout the box."""
    prices: np.ndarray
    """For each node and line, the Lagrange multiplier. That of the objective is 1."""
    metric: np.ndarray
    """With a margin, a line for each axis: the axis times the margin, and then a bound on its
    length. Without a margin there are no lines."""
    wrong: np.ndarray
    """Scratch: the rows that the top node has found wrong, and later a point for its tangent."""
    scratch: np.ndarray
    transcript: Transcript

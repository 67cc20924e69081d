"""The arrays of one compiled depth-first search with a margin.

A frame is a cone, a range of margins, and some rows that are taken to be right or wrong. Each block
of the `Stack`'s table has further columns here: the row's true weight, and its coordinates.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from maxagree.numerics.wolfe import Corral
from maxagree.solvers.engines.cones.margin.staircase import Staircase
from maxagree.solvers.engines.cones.stack import Stack

SIGN, EDGE, MARGINS, CONFLICT = range(4)
"""What a frame branches on."""

GUARD = 2.0**-40
"""No cosine in the search is further than this from its true value.

A cone lies in one orthant, so nothing cancels in a sum of its generators. A coordinate of one is
rounded twice for each of at most 320 frames, which moves it by under 2^-43.5 of its length, and the
cone's centre by under twice that. In 64 dimensions a unit row is off by under 2^-42.5.
"""

# These are the rows of `Tree.scratch`, each with a number for each generator or coordinate.
NORMS, HEIGHTS, CENTRE, DIRECTION = range(4)


class Tree(NamedTuple):
    stack: Stack
    generators: np.ndarray
    """For each frame, floats near its integer generators."""
    conflicts: np.ndarray
    """For each frame that branches on a conflict, the undecided rows in it."""
    wrong: np.ndarray
    """The rows that the frames on the path have found wrong, in that order."""
    units: np.ndarray
    weights: np.ndarray
    known: Staircase
    unit_generators: np.ndarray
    """The top frame's generators at length 1."""
    scratch: np.ndarray
    values: np.ndarray
    """Scratch: a vector of rows, at each generator."""
    marks: np.ndarray
    """Scratch: a number for each row."""
    members: np.ndarray
    """Scratch: a list of rows."""
    corral: Corral

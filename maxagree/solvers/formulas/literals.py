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
    variables = np.abs(clauses)
    # A table of all the numbers is quicker than sorting, unless it would dwarf the clauses.
    if variables.max(initial=0) > 8 * len(clauses):
        occurring, places = np.unique(variables, return_inverse=True)
        return occurring, (places.reshape(-1, 2) + 1) * np.sign(clauses)
    occurs = np.bincount(variables.ravel()) > 0
    return np.flatnonzero(occurs), np.cumsum(occurs, dtype=np.int64)[variables] * np.sign(clauses)


def satisfied(clauses: Ints, values: np.ndarray) -> np.ndarray:
    is_true = values[np.abs(clauses) - 1] == (clauses > 0)
    return is_true[:, 0] | is_true[:, 1]

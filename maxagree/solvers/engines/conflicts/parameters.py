"""The settings of the conflict search that decide which of its parts an instance reaches."""

import math
from typing import NamedTuple


class Parameters(NamedTuple):
    signed: bool = True
    """Whether to use signed conflicts. They shrink the tree, but hold only below their node."""
    plain_branchings: int = 30
    """Branchings before signed conflicts are sought. A small tree gains little from them."""
    most_rounds: float = math.inf
    """Rounds of cuts after which a node branches, even if they have not tailed off."""
    most_tries: int = 200
    """For cuts in one round. More of them would overlap."""
    many_errors: int = 200
    """From this number of errors on, the LP takes long to reach the bound of a greedy packing."""
    sample: int = 1500
    """A separator first looks at no more rows than this, since its time grows with the rows."""
    stepwise_dimension: int = 12
    """With fewer dimensions, Wolfe's method is quicker than stepwise regression."""

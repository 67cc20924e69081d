"""Before any search: dropping pure literals, and splitting the rest into independent parts."""

import numpy as np

from maxagree.numerics.kernels import inner, kernel
from maxagree.solvers.formulas.literals import Ints, as_literals, renumbered, sorted_order

_BATCH = 40
"""Components this small are cheaper to solve a few at a time than one by one."""
_TINY, _TINY_BATCH = 16, 20_000
"""Components this small have a small width, so some engines take thousands of them at once."""


def without_pure_literals(clauses: Ints, values: np.ndarray) -> Ints:
    """The rows that are left once each literal whose negation is in no clause is made true.

    Such literals are set in ``values``. In a sparse formula they satisfy nearly everything.
    """
    variables, clauses = renumbered(clauses)
    literals = (as_literals(clauses)).reshape(-1)
    uses, own = np.bincount(literals, minlength=2 * len(variables)), values[variables - 1]
    first = np.concatenate([[0], np.cumsum(uses)])
    left = np.ones(len(clauses), bool)
    pure = np.flatnonzero((uses > 0) & (uses[np.arange(len(uses)) ^ 1] == 0))
    stack = np.resize(pure, len(pure) + len(uses)), len(pure)
    _eliminate_pure_literals(literals, (first, sorted_order(literals) >> 1), stack, uses, left, own)
    values[variables - 1] = own
    return np.flatnonzero(left)


@kernel(_nrt=False)
def _eliminate_pure_literals(
    literals: Ints,
    index: tuple[Ints, Ints],
    stack: tuple[Ints, int],
    uses: Ints,
    left: np.ndarray,
    values: np.ndarray,
) -> None:
    (first, rows), (pure, height) = index, stack
    while height:
        height -= 1
        literal = pure[height]
        if uses[literal]:
            values[literal >> 1] = not literal & 1
        for place in range(first[literal], first[literal + 1]):
            row = rows[place]
            for member in range(2 * row, 2 * row + 2 * left[row]):
                uses[literals[member]] -= 1
                if not uses[literals[member]]:
                    pure[height] = literals[member] ^ 1
                    height += 1
            left[row] = False


def independent_parts(clauses: Ints, join_tiny: bool = False) -> list[Ints]:
    """The rows of parts that share no variable, with the largest part last.

    Branching on two such parts together would multiply their trees; apart, they only add up.
    """
    variables = np.abs(renumbered(clauses)[1]) - 1
    n = variables.max() + 1
    parent = components(n, variables)
    sizes = np.bincount(parent, minlength=n)
    by_size = np.argsort(sizes, kind="stable")
    filled = np.cumsum(sizes[by_size])
    part = np.empty(n, np.int64)
    batch = np.where(join_tiny & (sizes[by_size] <= _TINY), _TINY_BATCH, _BATCH)
    part[by_size] = (filled - 1) // batch
    return grouped(np.arange(len(clauses)), part[parent[variables[:, 0]]])


def grouped(rows: Ints, labels: Ints) -> list[Ints]:
    """The rows with each label, in the order of the labels."""
    order = sorted_order(labels)
    return np.split(rows[order], np.flatnonzero(np.diff(labels[order])) + 1) if len(rows) else []


def components(n: int, pairs: Ints) -> Ints:
    """For each variable (from 0), the one that stands for all those that the pairs join to it."""
    parent = np.arange(n)
    _union_find(parent, pairs)
    return parent


@kernel(_nrt=False)
def _union_find(parent: Ints, pairs: Ints) -> None:
    """Join the pairs. Afterwards each variable's parent is the root of its component."""
    for row in range(len(pairs)):
        parent[_find(parent, pairs[row, 0])] = _find(parent, pairs[row, 1])
    for variable in range(len(parent)):
        parent[variable] = _find(parent, variable)


@inner
def _find(parent: Ints, variable: int) -> int:
    while parent[variable] != variable:
        parent[variable] = parent[parent[variable]]
        variable = parent[variable]
    return variable

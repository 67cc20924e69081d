"""Before any search: dropping pure literals, and splitting the rest into independent parts."""

import numpy as np

from maxagree.numerics.kernels import inner, kernel
from maxagree.solvers.engines.clauses.network import Ints, renumbered

_BATCH = 40
"""Components this small are cheaper to solve a few at a time than one by one."""


def without_pure_literals(clauses: Ints, values: np.ndarray) -> Ints:
    """The rows that are left once each literal whose negation is in no clause is made true.

    Such literals are set in ``values``. In a sparse formula they satisfy nearly everything.
    """
    variables, clauses = renumbered(clauses)
    literals = (2 * (np.abs(clauses) - 1) + (clauses < 0)).reshape(-1)
    uses, own = np.bincount(literals, minlength=2 * len(variables)), values[variables - 1]
    first = np.concatenate([[0], np.cumsum(uses)])
    left = np.ones(len(clauses), bool)
    _eliminate_pure_literals(literals, (first, np.argsort(literals) >> 1), uses, left, own)
    values[variables - 1] = own
    return np.flatnonzero(left)


@kernel
def _eliminate_pure_literals(
    literals: Ints, index: tuple[Ints, Ints], uses: Ints, left: np.ndarray, values: np.ndarray
) -> None:
    first, rows = index
    pure = [literal for literal in range(len(uses)) if uses[literal] and not uses[literal ^ 1]]
    while pure:
        literal = pure.pop()
        if uses[literal]:
            values[literal >> 1] = not literal & 1
        for place in range(first[literal], first[literal + 1]):
            row = rows[place]
            for member in range(2 * row, 2 * row + 2 * left[row]):
                uses[literals[member]] -= 1
                if not uses[literals[member]]:
                    pure.append(literals[member] ^ 1)
            left[row] = False


def independent_parts(clauses: Ints) -> list[Ints]:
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
    part[by_size] = (filled - 1) // _BATCH
    of_row = part[parent[variables[:, 0]]]
    rows = np.argsort(of_row, kind="stable")
    return np.split(rows, np.flatnonzero(np.diff(of_row[rows])) + 1)


def components(n: int, pairs: Ints) -> Ints:
    """For each variable (from 0), the one that stands for all those that the pairs join to it."""
    parent = np.arange(n)
    _union_find(parent, pairs)
    return parent


@kernel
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

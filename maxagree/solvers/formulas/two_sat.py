"""2-SAT in linear time, by the strong components of the implications (Aspvall, Plass, Tarjan)."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from maxagree.solvers.formulas.literals import Ints, as_literals, renumbered


def satisfy(clauses: Ints, values: np.ndarray) -> int:
    """Change the truth values so that they satisfy all the clauses, and return 0.

    If none do, return a variable (from 1) each of whose values implies the other.
    """
    if not len(clauses):
        return 0
    variables, clauses = renumbered(clauses)
    literals, n = as_literals(clauses), 2 * len(variables)
    arcs = (literals ^ 1).ravel(), literals[:, ::-1].ravel()
    implications = sparse.csr_array((np.ones(literals.size), arcs), shape=(n, n))
    # Pearce's algorithm, which this is, numbers the components from the sinks to the sources.
    true, false = connected_components(implications, connection="strong")[1].reshape(-1, 2).T
    values[variables - 1] = true < false
    return int(variables[(true == false).argmax()]) if (true == false).any() else 0

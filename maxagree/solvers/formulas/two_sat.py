"""2-SAT in linear time, by the strong components of the implications (Aspvall, Plass, Tarjan)."""

import numpy as np

from maxagree.numerics.kernels import kernel
from maxagree.solvers.formulas.literals import Ints, as_literals, renumbered, sorted_order


def satisfy(clauses: Ints, values: np.ndarray) -> int:
    """Change the truth values so that they satisfy all the clauses, and return 0.

    If none do, return a variable (from 1) each of whose values implies the other.
    """
    if not len(clauses):
        return 0
    variables, clauses = renumbered(clauses)
    n = len(variables)
    literals = as_literals(clauses)
    tails, heads = (literals ^ 1).reshape(-1), literals[:, ::-1].reshape(-1)
    first = np.concatenate([[0], np.cumsum(np.bincount(tails, minlength=2 * n))])
    heads = heads[sorted_order(tails)]
    # This is Kosaraju's algorithm. Reversing the arcs is the same as negating the literals, so the
    # second search finds the components of the graph itself, from its sinks to its sources.
    finished, component = np.empty(2 * n, np.int64), np.full(2 * n, -1)
    _depth_first(first, heads, np.arange(2 * n), finished, component.copy())
    _depth_first(first, heads, finished[::-1] ^ 1, finished, component)
    true, false = component[::2], component[1::2]
    values[variables - 1] = true < false
    return int(variables[(true == false).argmax()]) if (true == false).any() else 0


@kernel
def _depth_first(first: Ints, heads: Ints, roots: Ints, finished: Ints, tree: Ints) -> None:
    """List the literals in the order in which they are finished, and number each one's root."""
    stack, next_arc = roots.copy(), first.copy()
    done = 0
    for number in range(len(roots)):
        height = int(tree[roots[number]] < 0)
        stack[0] = roots[number]
        while height:
            tail = stack[height - 1]
            tree[tail] = number
            if next_arc[tail] == first[tail + 1]:
                finished[done] = tail
                done, height = done + 1, height - 1
                continue
            head = heads[next_arc[tail]]
            next_arc[tail] += 1
            if tree[head] < 0:
                stack[height] = head
                height += 1

"""2-SAT in linear time, by the strong components of the implications (Aspvall, Plass, Tarjan)."""

import numpy as np

from maxagree.numerics.kernels import kernel
from maxagree.solvers.engines.clauses.network import Ints, renumbered


def satisfy(n: int, clauses: Ints) -> tuple[np.ndarray, int]:
    """Truth values that satisfy all the clauses, and 0.

    If there are none, the number is a variable (from 1) each of whose values implies the other.
    """
    values = np.zeros(n, bool)
    if not len(clauses):
        return values, 0
    variables, clauses = renumbered(clauses)
    n = len(variables)
    literals = 2 * (np.abs(clauses) - 1) + (clauses < 0)
    tails, heads = (literals ^ 1).reshape(-1), literals[:, ::-1].reshape(-1)
    first = np.concatenate([[0], np.cumsum(np.bincount(tails, minlength=2 * n))])
    heads = heads[np.argsort(tails, kind="stable")]
    # This is Kosaraju's algorithm. Reversing the arcs is the same as negating the literals, so the
    # second search finds the components of the graph itself, from its sinks to its sources.
    finished, _ = _depth_first(first, heads, np.arange(2 * n))
    _, component = _depth_first(first, heads, finished[::-1] ^ 1)
    true, false = component[::2], component[1::2]
    values[variables - 1] = true < false
    return values, int(variables[(true == false).argmax()]) if (true == false).any() else 0


@kernel
def _depth_first(first: Ints, heads: Ints, roots: Ints) -> tuple[Ints, Ints]:
    """The literals in the order in which they are finished, and the number of each one's root."""
    finished, stack = np.empty_like(roots), np.empty_like(roots)
    tree, next_arc = np.full(len(roots), -1), first.copy()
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
    return finished, tree

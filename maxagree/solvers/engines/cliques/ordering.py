"""Two ways to number the vertices. Covers are greedy, so the numbers decide how good they are."""

import numpy as np

from maxagree.numerics.kernels import kernel
from maxagree.solvers.engines.cliques.branching import as_sets
from maxagree.solvers.formulas.bits import count_bits, lowest_bit
from maxagree.solvers.formulas.literals import Ints


def by_degeneracy(adjacent: np.ndarray, gains: Ints) -> Ints:
    """Last, and so branched on first, is the vertex that leaves the least weight to choose from."""
    n, weights = len(gains), gains.astype(float)
    blocked = np.array([weights @ row for row in adjacent])
    order = np.empty(n, np.int64)
    for place in reversed(range(n)):
        vertex = order[place] = blocked.argmax()
        np.subtract(blocked, weights[vertex], out=blocked, where=adjacent[vertex])
        blocked[vertex] = -np.inf
    return order


def by_cliques(adjacent: np.ndarray, gains: Ints) -> Ints:
    """One large clique after another. This finds the domains of an encoded constraint problem."""
    order = np.empty(len(gains), np.int64)
    _partition(as_sets(adjacent), as_sets(np.ones((2, len(gains)), bool)), order)
    return order


@kernel
def _partition(neighbours: Ints, sets: Ints, order: Ints) -> None:
    """Each clique grows by the vertex that keeps the most others able to join it."""
    left, joining, words = sets[0], sets[1], sets.shape[1]
    for place in range(len(order)):
        chosen, most = -1, -1
        for word in range(words):
            rest = joining[word]
            while rest:
                vertex, kept = 64 * word + lowest_bit(rest), 0
                for other in range(words):
                    kept += count_bits(joining[other] & neighbours[vertex, other])
                if kept > most:
                    chosen, most = vertex, kept
                rest &= rest - 1
        order[place] = chosen
        left[chosen >> 6] ^= 1 << (chosen & 63)
        for word in range(words):
            joining[word] = joining[word] & neighbours[chosen, word] if most else left[word]

"""Tabu search for a heavy independent set. Its one move pushes a vertex in, and its neighbours out.

Annealing flips one variable at a time, so it must climb over a heavy clause to exchange two.
"""

import numpy as np

from maxagree.numerics.kernels import inner, kernel
from maxagree.solvers.engines.cliques.branching import Graph
from maxagree.solvers.formulas.bits import lowest_bit
from maxagree.solvers.formulas.literals import Ints

_LONGEST_TENURE = 10
"""A vertex that was pushed out stays out for a random number of steps, up to this."""
_RANDOM_SHARE = 0.005
"""This share of the moves takes any vertex, so that the search leaves a region in the end."""
_CHOSEN = 2**62
"""A chosen vertex is barred until this step."""


@kernel
def tabu_search(graph: Graph, start: Ints, steps: int, seed: int) -> Ints:
    """Push in the vertices of `start`, and search on. Returns 1 for each vertex of the best set."""
    np.random.seed(seed)
    n, weight, heaviest = len(graph.gains), 0, 0
    blocked, barred, best = np.zeros(n, np.int64), np.zeros(n, np.int64), np.zeros(n, np.int64)
    for step in range(len(start) + steps):
        vertex = offset = int(np.random.random() * n)
        if step < len(start):
            vertex = start[step]
        elif np.random.random() > _RANDOM_SHARE:
            greatest = -_CHOSEN
            for place in range(offset, offset + n):  # The random offset breaks the ties.
                other = np.uint64(place - n if place >= n else place)
                rise = graph.gains[other] - blocked[other] if barred[other] <= step else -_CHOSEN
                if rise > greatest:
                    vertex, greatest = place % n, rise
        if barred[vertex] == _CHOSEN:
            continue
        weight += graph.gains[vertex] - blocked[vertex]
        barred[vertex] = _CHOSEN
        _block(graph, blocked, vertex, graph.gains[vertex])
        for word in range(graph.neighbours.shape[1]):
            rest = graph.neighbours[vertex, word]
            while rest and blocked[vertex]:
                member = 64 * word + lowest_bit(rest)
                if barred[member] == _CHOSEN:
                    barred[member] = step + 2 + int(np.random.random() * _LONGEST_TENURE)
                    _block(graph, blocked, member, -graph.gains[member])
                rest &= rest - 1
        if weight > heaviest:
            heaviest = weight
            for member in range(n):
                best[member] = barred[member] == _CHOSEN
    return best


@inner
def _block(graph: Graph, blocked: Ints, vertex: int, weight: int) -> None:
    """`blocked` holds the weight of each vertex's chosen neighbours."""
    for word in range(graph.neighbours.shape[1]):
        rest = graph.neighbours[vertex, word]
        while rest:
            blocked[np.uint64(64 * word + lowest_bit(rest))] += weight
            rest &= rest - 1

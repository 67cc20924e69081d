"""Finding the odd-cycle inequalities that a point violates (Barahona and Mahjoub).

Edge e has the literal 2e, with the value z_e, and its negation 2e + 1, with the value 1 - z_e. In a
cut, z_e says whether the ends differ, and that is so for an even number of a cycle's edges. So the
literals round a cycle add up to 1 or more, if an odd number of them are negations. With their
values as lengths, a violated inequality is a short cycle, and Dijkstra's algorithm finds it.
"""

from __future__ import annotations

import heapq
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maxagree.numerics.kernels import kernel

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

_LONGEST = 0.999
"""A cycle that is longer than this is hardly violated."""

_NEAR, _FEW, _SKIPPED_PART = 0.02, 100, 8
"""Where a search finds more than a few vertices this near, the first eighth are next to it."""
_MOST_ARCS = 2_000_000
"""For all searches together. On the largest graphs that takes a fifth of a second."""


class Graph(NamedTuple):
    pairs: Ints
    first: Ints
    """The arcs out of vertex v are the rows ``first[v] : first[v + 1]`` of `arcs`."""
    arcs: Ints
    """A row has the arc's head and its edge."""

    @staticmethod
    def of(n: int, pairs: Ints) -> Graph:
        order = np.argsort(pairs.ravel(), kind="stable")
        first = np.searchsorted(pairs.ravel()[order], np.arange(n + 1))
        return Graph(pairs, first, np.column_stack([pairs.ravel()[order ^ 1], order >> 1]))


@kernel
def short_cycles(
    graph: Graph, z: Floats, sources: Ints, padding: float, reach: int, found: tuple[Ints, Ints]
) -> tuple[int, int]:
    """For each source, the shortest odd cycle that one edge closes in its tree of shortest paths.

    Each edge is longer by `padding`, which favours sparse inequalities, and each search scans about
    `reach` arcs at most. A source is skipped if an earlier one was next to it, since it would find
    the same. `found` receives where each cycle starts, and the literals. Returns the number of
    cycles, and the arcs that were scanned.
    """
    n, (starts, literals) = len(graph.first) - 1, found
    distance, state = np.zeros(n), np.zeros((7, n), np.int64)
    reached, settled, via, parity, depth = state[0], state[1], state[2], state[3], state[4]
    near, is_skipped = state[5], state[6]
    count = work = 0
    for search in range(1, len(sources) + 1):
        source, shortest, closing, most_work = sources[search - 1], _LONGEST, -1, work + reach
        if is_skipped[source] or work > _MOST_ARCS:
            continue
        nears = 0
        reached[source], distance[source], parity[source], depth[source] = search, 0.0, 0, 0
        heap = [(0.0, source)]
        while heap and 2 * heap[0][0] < shortest and work < most_work:
            length, tail = heapq.heappop(heap)
            if settled[tail] == search:
                continue
            settled[tail], near[nears] = search, tail
            nears += length - padding * depth[tail] < _NEAR
            work += graph.first[tail + 1] - graph.first[tail]
            for arc in range(graph.first[tail], graph.first[tail + 1]):
                head, edge = graph.arcs[arc, 0], graph.arcs[arc, 1]
                if settled[head] == search:
                    is_negated = 1 ^ parity[tail] ^ parity[head]
                    around = length + distance[head] + abs(is_negated - z[edge]) + padding
                    if around < shortest:
                        shortest, closing = around, 2 * edge + is_negated
                    continue
                is_negated = np.int64(z[edge] > 0.5)
                further = length + abs(is_negated - z[edge]) + padding
                if 2 * further < shortest and (reached[head] != search or further < distance[head]):
                    reached[head], distance[head] = search, further
                    via[head] = 2 * edge + is_negated
                    parity[head], depth[head] = parity[tail] ^ is_negated, depth[tail] + 1
                    heapq.heappush(heap, (further, head))
        for place in range((nears - _FEW) // _SKIPPED_PART):
            is_skipped[near[place]] = True
        if closing < 0:
            continue
        u, v, end = graph.pairs[closing >> 1, 0], graph.pairs[closing >> 1, 1], starts[count]
        if end + depth[u] + depth[v] >= len(literals):
            break
        literals[end] = closing
        while u != v:  # The cycle leaves out the part that the two paths share.
            if depth[u] < depth[v]:
                u, v = v, u
            end += 1
            literals[end] = via[u]
            u = graph.pairs[via[u] >> 1, 0] + graph.pairs[via[u] >> 1, 1] - u
        count += 1
        starts[count] = end + 1
    return count, work

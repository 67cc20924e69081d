"""Choosing the order of elimination, which decides the size of every table.

Eliminating a vertex joins all its neighbours, which are its *scope*, and makes a table with an
entry for each of their assignments. The greatest scope is the order's *width*.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee

from maxagree.numerics.kernels import inner, kernel
from maxagree.solvers.formulas.literals import Ints
from maxagree.stopping import Poll

MOST_WIDTH = 23
_MOST_FILL = 2**22
"""Edges that an order may add. The graph then takes a few hundred megabytes."""
_STEPS_BETWEEN_POLLS, _PAIRS_BETWEEN_POLLS = 2000, 20_000
_FEW_VERTICES = 200
"""On so small a graph, a second order seldom saves the time that it takes to find."""
_TOO_WIDE = 2**61
"""The key of a vertex that cannot be eliminated now. Other keys end in the vertex's 32 bits."""


class _Graph(NamedTuple):
    """A graph that gains edges and loses vertices, with a queue of those vertices."""

    degree: Ints
    """It is -1 once the vertex is eliminated."""
    first_arc: Ints
    arcs: Ints
    """Linked lists: a row has the arc's head and the next arc. Row 0 starts with the rows used."""
    edges: Ints
    """An open-addressing hash set of the pairs of neighbours."""
    queue: Ints
    """A tournament tree: vertex v has its key at n + v, and entry 1 is the least key."""
    rank: Ints
    """The place of each vertex in a given order, or nothing if the least fill goes first."""


def orders(n: int, pairs: Ints, poll: Poll) -> Iterator[tuple[Ints, Ints]]:
    """Orders that are narrow enough: the vertices, and a row for each one's scope, padded with -1.

    The first always adds the fewest edges, which suits graphs that are like trees. The second is
    breadth first, which is narrower on large grids and bands.
    """
    if len(pairs) > MOST_WIDTH * n:
        return
    if steps := _simulate(n, pairs, np.empty(0, np.int64), poll):
        yield steps
    if n > _FEW_VERTICES:
        matrix = sparse.csr_array((np.ones(len(pairs)), pairs.T.astype(np.int32)), shape=(n, n))
        if steps := _simulate(n, pairs, np.argsort(reverse_cuthill_mckee(matrix)), poll):
            yield steps


def _simulate(n: int, pairs: Ints, rank: Ints, poll: Poll) -> tuple[Ints, Ints] | None:
    most_edges = min(MOST_WIDTH * n, len(pairs) + _MOST_FILL) + MOST_WIDTH**2
    graph = _Graph(
        degree=np.zeros(n, np.int64),
        first_arc=np.zeros(n, np.int64),
        arcs=np.zeros((2 * most_edges + 1, 2), np.int64),
        edges=np.zeros(2 << most_edges.bit_length(), np.int64),
        queue=np.full(2 * n, _TOO_WIDE),
        rank=rank,
    )
    order, scopes = np.empty(n, np.int64), np.full((n, MOST_WIDTH), -1)
    vertices = np.arange(n)
    for start in range(0, len(pairs), _PAIRS_BETWEEN_POLLS):
        poll()
        _update(graph, pairs[start : start + _PAIRS_BETWEEN_POLLS], vertices[:0], order[:0], scopes)
    for start in range(0, n, _STEPS_BETWEEN_POLLS):
        poll()
        _update(graph, pairs[:0], vertices[start : start + _STEPS_BETWEEN_POLLS], order[:0], scopes)
    for start in range(0, n, _STEPS_BETWEEN_POLLS):
        poll()
        steps = slice(start, start + _STEPS_BETWEEN_POLLS)
        if not _update(graph, pairs[:0], vertices[:0], order[steps], scopes[steps]):
            return None
    return order, scopes


@kernel
def _update(graph: _Graph, pairs: Ints, vertices: Ints, order: Ints, scopes: Ints) -> bool:
    """Add edges, queue vertices, and fill in steps of the order. False if it is too wide."""
    near = np.empty(MOST_WIDTH, np.int64)
    for row in range(len(pairs)):
        _join(graph, pairs[row, 0], pairs[row, 1])
    for vertex in vertices:
        _set_key(graph, vertex, _key(graph, vertex, near))
    for step in range(len(order)):
        vertex, scope = graph.queue[1] & 0xFFFFFFFF, scopes[step]
        is_full = graph.arcs[0, 0] + MOST_WIDTH**2 >= len(graph.arcs)
        if graph.queue[1] == _TOO_WIDE or graph.degree[vertex] > MOST_WIDTH or is_full:
            return False
        order[step], width = vertex, _neighbours(graph, vertex, scope)
        graph.degree[vertex] = -1
        _set_key(graph, vertex, _TOO_WIDE)
        for i in range(width):
            graph.degree[scope[i]] -= 1
            for j in range(i):
                _join(graph, scope[i], scope[j])
        for i in range(width):
            _set_key(graph, scope[i], _key(graph, scope[i], near))
    return True


@inner
def _key(graph: _Graph, vertex: int, near: Ints) -> int:
    if len(graph.rank):
        return graph.rank[vertex] << 32 | vertex
    if graph.degree[vertex] > MOST_WIDTH:
        return _TOO_WIDE
    degree, fill = _neighbours(graph, vertex, near), 0
    for i in range(degree):
        for j in range(i):
            fill += graph.edges[_slot(graph, _code(near[i], near[j]))] == 0
    return fill << 40 | degree << 32 | vertex


@inner
def _set_key(graph: _Graph, vertex: int, key: int) -> None:
    place = len(graph.degree) + vertex
    graph.queue[place] = key
    while place > 1:
        graph.queue[place >> 1] = min(graph.queue[place], graph.queue[place ^ 1])
        place >>= 1


@inner
def _neighbours(graph: _Graph, vertex: int, out: Ints) -> int:
    """List the neighbours and return their number. Arcs to eliminated vertices are dropped."""
    arc, count = graph.first_arc[vertex], 0
    graph.first_arc[vertex] = 0
    while arc:
        head, following = graph.arcs[arc, 0], graph.arcs[arc, 1]
        if graph.degree[head] >= 0:
            out[count] = head
            count += 1
            graph.arcs[arc, 1], graph.first_arc[vertex] = graph.first_arc[vertex], arc
        arc = following
    return count


@inner
def _join(graph: _Graph, u: int, v: int) -> None:
    slot = _slot(graph, _code(u, v))
    if graph.edges[slot] == 0:
        graph.edges[slot] = _code(u, v)
        for tail, head in ((u, v), (v, u)):
            arc = graph.arcs[0, 0] = graph.arcs[0, 0] + 1
            graph.arcs[arc, 0], graph.arcs[arc, 1] = head, graph.first_arc[tail]
            graph.first_arc[tail] = arc
            graph.degree[tail] += 1


@inner
def _code(u: int, v: int) -> int:
    return max(u, v) << 31 | min(u, v)


@inner
def _slot(graph: _Graph, code: int) -> int:
    """Where the hash set holds this pair, or would put it."""
    mask = len(graph.edges) - 1
    slot = (code * 0x2545F4914F6CDD1D >> 36) & mask
    while graph.edges[slot] != 0 and graph.edges[slot] != code:
        slot = (slot + 1) & mask
    return slot

"""Depth-first search for a heaviest independent set, on sets of 64 vertices to a word.

An independent set has at most one vertex of a clique. So if cliques with weights cover each
candidate as often as its gain, their total bounds the set. In the complement graph this is the
colouring bound of Tomita and of San Segundo, with the gains split among colours. Only the vertices
that are covered after the total has passed the incumbent need a branch.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maxagree.numerics.kernels import inner, kernel
from maxagree.solvers.formulas.bits import lowest_bit
from maxagree.solvers.formulas.literals import Ints

DEPTH, BEST, BEST_DEPTH, MOVES, WORK = range(5)
CLOSE = -1
"""The move that closes a level. Any other move is the vertex that is chosen."""
_MOST_MOVES = 2**18
_BRANCHES_PER_VERTEX = 64
"""The levels share a pool of branches. A slice ends when the next level might not fit."""


class Graph(NamedTuple):
    neighbours: Ints
    """A set for each vertex."""
    gains: Ints


class Stack(NamedTuple):
    """The levels of the search. Each has chosen one more vertex than the one before."""

    candidates: Ints
    weight: Ints
    chosen: Ints
    """The vertex that leads from each level to the next."""
    first: Ints
    end: Ints
    """The branches still to take at level d are ``branches[first[d] : end[d]]``, the last first."""
    branches: Ints
    """A row has a vertex, and the bound on the sets within it and the candidates before it."""
    best_chosen: Ints
    moves: Ints
    counters: Ints
    # Workspace for a cover:
    lacking: Ints  # what is not yet covered of each gain,
    members: Ints  # the vertices of a clique,
    sets: Ints  # and the uncovered candidates, and those that could join the clique.

    @staticmethod
    def of(graph: Graph, candidates: Ints, weight: int, best: int) -> Stack:
        n, words = graph.neighbours.shape
        weights, chosen, first, end, best_chosen, members = np.zeros((6, n + 1), np.int64)
        stack = Stack(
            candidates=np.empty((n + 1, words), np.int64),
            weight=weights,
            chosen=chosen,
            first=first,
            end=end,
            branches=np.empty((_BRANCHES_PER_VERTEX * (n + 1), 2), np.int64),
            best_chosen=best_chosen,
            moves=np.empty(_MOST_MOVES, np.int64),
            counters=np.array([0, max(best, weight), 0, 0, 0]),
            lacking=graph.gains.copy(),
            members=members,
            sets=np.empty((2, words), np.int64),
        )
        stack.candidates[0], stack.weight[0] = candidates, weight
        return stack


def as_sets(members: np.ndarray) -> Ints:
    """Each row of truth values as words."""
    padding = np.zeros((*members.shape[:-1], 64 - members.shape[-1] % 64), bool)
    packed = np.packbits(np.concatenate([members, padding], -1), -1, "little")
    return np.ascontiguousarray(packed).view("<i8")


@kernel
def search_depth_first(graph: Graph, stack: Stack, most_work: int) -> None:
    """Search below level 0, until that is closed and the depth is -1, or the work is done."""
    counters, depth = stack.counters, stack.counters[DEPTH]
    _cover(graph, stack, depth)
    most_work += counters[WORK]
    while depth >= 0 and counters[WORK] < most_work and counters[MOVES] < len(stack.moves):
        last = stack.end[depth] - 1
        if last < stack.first[depth] or stack.branches[last, 1] <= counters[BEST]:
            stack.moves[counters[MOVES]] = CLOSE
            depth -= 1
        elif last + len(graph.gains) < len(stack.branches):
            stack.moves[counters[MOVES]] = stack.branches[last, 0]
            _descend(graph, stack, depth)
            depth += 1
            if stack.weight[depth] > counters[BEST]:
                counters[BEST], counters[BEST_DEPTH] = stack.weight[depth], depth
                for level in range(depth):
                    stack.best_chosen[level] = stack.chosen[level]
            _cover(graph, stack, depth)
        else:
            break
        counters[MOVES] += 1
    counters[DEPTH] = depth


@kernel
def probe(graph: Graph, stack: Stack, draws: NDArray[np.float64]) -> float:
    """Knuth's estimate of the whole search's work, from one random path down the tree."""
    estimate, nodes, depth = 0.0, 1.0, stack.counters[DEPTH]
    while True:
        stack.counters[WORK] = 0
        _cover(graph, stack, depth)
        estimate += nodes * stack.counters[WORK]
        count = stack.end[depth] - stack.first[depth]
        if count == 0 or stack.end[depth] + len(graph.gains) > len(stack.branches):
            return estimate
        for _ in range(int(draws[depth] * count) + 1):
            _descend(graph, stack, depth)
        nodes, depth = nodes * count, depth + 1


@inner
def _descend(graph: Graph, stack: Stack, depth: int) -> None:
    """Take the level's next branch. Its vertex is no candidate for the branches after it."""
    stack.end[depth] -= 1
    vertex = stack.branches[stack.end[depth], 0]
    stack.candidates[depth, vertex >> 6] ^= 1 << (vertex & 63)
    for word in range(stack.candidates.shape[1]):
        allowed = ~graph.neighbours[vertex, word]
        stack.candidates[depth + 1, word] = stack.candidates[depth, word] & allowed
    stack.chosen[depth], stack.first[depth + 1] = vertex, stack.end[depth]
    stack.weight[depth + 1] = stack.weight[depth] + graph.gains[vertex]


@inner
def _cover(graph: Graph, stack: Stack, depth: int) -> None:
    """Cover the level's candidates greedily, in the order of their numbers, and list its branches.

    The certificate's checker repeats this very cover, so a certificate need not list it.
    """
    uncovered, joining, words = stack.sets[0], stack.sets[1], stack.candidates.shape[1]
    bound, end, start, work = stack.weight[depth], stack.first[depth], 0, 0
    for word in range(words):
        uncovered[word] = stack.candidates[depth, word]
    while start < words:
        if uncovered[start] == 0:
            start += 1
            continue
        size, least = 0, 2**62
        for word in range(start, words):
            joining[word] = uncovered[word]
        for word in range(start, words):
            while joining[word]:
                vertex = np.uint64(64 * word + lowest_bit(joining[word]))
                stack.members[size] = vertex
                size, least = size + 1, min(least, stack.lacking[vertex])
                for later in range(np.uint64(word), np.uint64(words)):
                    joining[later] &= graph.neighbours[vertex, later]
        bound, work = bound + least, work + (size + 1) * (8 + words)
        for place in range(size):
            member = stack.members[place]
            stack.lacking[member] -= least
            if stack.lacking[member] == 0:
                stack.lacking[member] = graph.gains[member]
                uncovered[member >> 6] ^= 1 << (member & 63)
                stack.branches[end, 0], stack.branches[end, 1] = member, bound
                end += bound > stack.counters[BEST]
    stack.end[depth] = end
    stack.counters[WORK] += work + words

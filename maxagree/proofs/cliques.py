"""Checking the search for an independent set.

An assignment is a base with some vertices flipped, or *chosen*. Its count is that of the base, plus
the gains of the chosen vertices, less a penalty for each chosen pair. No penalty may be negative.
Two vertices *conflict* if their penalty is at least the lesser gain, for then dropping that vertex
loses nothing. So the heaviest set without conflicts bounds the count.

Vertex 0 is "true", and vertex k a part's k-th variable. These lines extend those of
`proofs.clauses`:

    cliques r v ...   At the root: the fixed vertex, and the vertices with a gain.
    base s ...        Next, the signs at which none is chosen.
    k m ...           Moves: choose the vertex at place m of that list, or with -1 close the level
                      by its greedy cover.
"""

import math

import numpy as np

from maxagree.proofs.forms import Clauses, Form, Loops
from maxagree.proofs.stream import Lines

Level = tuple[int, np.ndarray]
"""The gain of the chosen vertices, and the set of the candidates for joining them."""

_MOST_VERTICES = 2**15
"""The conflicts then take 130 MB."""
_CLOSE = -1
_BITS = 63
"""The vertices in one word of a set, so that no word is negative."""


class CliquePart:
    def __init__(self, clauses: Clauses, total: int, lines: Lines, loops: Loops) -> None:
        self.lines, self._follow, form = lines, loops.ready(follow), Form(clauses)
        lines.require(form.n <= _MOST_VERTICES, "the part has too many variables")
        reference, *order = lines.take("cliques") or [-1]
        lines.require(0 <= reference < form.n, "no such vertex")
        base = lines.take("base", form.n)
        lines.require(set(base) <= {1, -1}, "expected signs")
        penalties = form.couplings * np.array(base)[form.edges].prod(axis=1)
        is_valid = (penalties > 0) | (form.edges == reference).any(axis=1)
        lines.require(is_valid.all(), "a pair has a negative penalty")
        self.base_count = total - (form.constant + int(penalties.sum())) // 4
        gains = form.row_sums(penalties) // 2
        gains[reference] = 0
        useful = np.flatnonzero(gains > 0).tolist()
        lines.require(sorted(order) == useful, "expected each vertex that has a gain, once")

        n, place = len(order), np.zeros(form.n, np.int64)
        place[order], self.gains, lesser = range(n), gains[order], gains[form.edges].min(axis=1)
        pairs = place[form.edges[(lesser > 0) & (penalties >= lesser)]]
        self.conflicts = np.zeros((n + 1, n // _BITS + 1), np.int64)
        everything = np.array([np.full(n, n), np.arange(n)])  # The last row is the set of all.
        for rows, members in (pairs.T, pairs.T[::-1], everything):
            np.bitwise_or.at(self.conflicts, (rows, members // _BITS), 1 << members % _BITS)

    def check_job(self, node: Level | tuple[()]) -> tuple[int, list[Level]]:
        n, moves = len(self.gains), self.lines.take("k")
        in_range = min(moves, default=0) >= _CLOSE and max(moves, default=_CLOSE) < n
        self.lines.require(in_range, "expected a candidate")
        chosen, lacking, clique = np.empty((3, n + 1), np.int64)
        first, left = np.empty((2, n + 2, self.conflicts.shape[1]), np.int64)
        chosen[0], left[0] = node or (0, self.conflicts[n])
        first[0] = left[0]
        graph, stack = (self.conflicts, self.gains), (chosen, first, left)
        depth, greatest = self._follow(np.array(moves, np.int64), *graph, *stack, lacking, clique)
        self.lines.require(greatest >= 0, "expected a candidate, or the job is closed already")
        levels = [(chosen[level], left[level].copy()) for level in range(depth + 1)]
        return self.base_count + greatest, levels


def follow(
    moves: np.ndarray,
    conflicts: np.ndarray,
    gains: np.ndarray,
    chosen: np.ndarray,
    first: np.ndarray,
    left: np.ndarray,
    lacking: np.ndarray,
    clique: np.ndarray,
) -> tuple[int, int]:
    """The last level that stays open, and the greatest bound of a closed one, or -1 for a fault.

    A level has the gain `chosen`, its `first` candidates, and those `left` to branch on. It closes
    with the first cliques of a greedy cover of the former that cover the latter. A set without
    conflicts has at most one vertex of each clique, so it gains no more than their weights.
    """
    depth, greatest, words = 0, 0, conflicts.shape[1]
    for move in moves:
        if depth < 0:
            return depth, -1
        if move != _CLOSE:
            if not left[depth, move // _BITS] >> move % _BITS & 1:
                return depth, -1
            left[depth, move // _BITS] ^= 1 << move % _BITS
            for word in range(words):
                compatible = left[depth, word] & ~conflicts[move, word]
                first[depth + 1, word] = left[depth + 1, word] = compatible
            chosen[depth + 1] = chosen[depth] + gains[move]
            depth += 1
            continue
        # The level above is free, and holds the vertices that could join a clique.
        bound, joining, needed = chosen[depth], depth + 1, 0
        for vertex in range(len(gains)):
            lacking[vertex] = gains[vertex]
        while needed < words:
            if not first[depth, needed] & left[depth, needed]:
                needed += 1
                continue
            for word in range(words):
                first[joining, word] = first[depth, word]
            size, weight = 0, 2**62
            for word in range(words):
                while first[joining, word]:
                    lowest = first[joining, word] & -first[joining, word]
                    vertex = _BITS * word + math.frexp(float(lowest))[1] - 1
                    clique[size], size, weight = vertex, size + 1, min(weight, lacking[vertex])
                    for later in range(word, words):
                        first[joining, later] &= conflicts[vertex, later]
            bound += weight
            for place in range(size):
                lacking[clique[place]] -= weight
                if lacking[clique[place]] == 0:
                    first[depth, clique[place] // _BITS] ^= 1 << clique[place] % _BITS
        depth, greatest = depth - 1, max(greatest, bound)
    return depth, greatest

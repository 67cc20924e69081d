"""The search for a heaviest independent set, as a tree for the driver to explore."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from maxagree.proofs.stream import line
from maxagree.solvers.engines.cliques.branching import (
    BEST,
    BEST_DEPTH,
    CLOSE,
    DEPTH,
    MOVES,
    WORK,
    Graph,
    Stack,
    as_sets,
    probe,
    search_depth_first,
)
from maxagree.solvers.engines.cliques.ordering import by_cliques, by_degeneracy
from maxagree.solvers.engines.cliques.tabu import tabu_search
from maxagree.solvers.formulas.conflict_graph import ConflictGraph
from maxagree.solvers.formulas.part import Part, PartSearch
from maxagree.solvers.formulas.quadratic import Ints
from maxagree.solvers.runtime import NOTHING, Found, Job, SliceResult
from maxagree.stopping import Poll

_WORK_PER_MILLISECOND = 1_000_000
_TABU_PER_MILLISECOND = 400_000
"""Steps of the tabu search times vertices."""
_FIRST_STEPS_PER_VERTEX, _MOST_FIRST_TABU, _LATER_TABU = 20, 10, 30
"""The tabu search before the tree: its steps, and its most milliseconds. Then those of a round."""
_LEAST_DENSITY = 0.03
"""In a sparser graph, numbering by cliques is slow and gains nothing."""
_PROBES = 100


class CliqueSearch(PartSearch):
    """A job's node is the words of its set of candidates, and then the chosen vertices.

    Here a vertex is a place in `vertices`, which holds those of the form that have a gain.
    """

    checkpoint_key = "CliqueSearch"

    def __init__(self, part: Part, conflicts: ConflictGraph, seed: int, poll: Poll):
        self.part, self.conflicts, self.seed = part, conflicts, seed
        poll()
        useful = np.flatnonzero(conflicts.gains > 0)
        adjacent, gains = conflicts.adjacency(useful), conflicts.gains[useful]
        self._everything = as_sets(np.ones(len(gains), bool))

        # The numbering gives a checkpoint's nodes their meaning, so it must not depend on the seed.
        steps = min(_FIRST_STEPS_PER_VERTEX * len(gains), _tabu_steps(len(gains), _MOST_FIRST_TABU))
        first = tabu_search(Graph(as_sets(adjacent), gains), useful[:0], steps, 0) > 0
        options, known = [], int(gains[first].sum())
        has_large_cliques = np.count_nonzero(adjacent) >= _LEAST_DENSITY * adjacent.size
        for ordering in (by_degeneracy, by_cliques) if has_large_cliques else (by_degeneracy,):
            poll()
            order = ordering(adjacent, gains)
            graph = Graph(as_sets(conflicts.adjacency(useful[order])), gains[order])
            options.append((self._estimate(graph, known) if has_large_cliques else 0, graph, order))
        _, self.graph, order = min(options, key=lambda option: option[0])
        self.vertices = useful[order]
        self._empty_count = self._found([]).count
        self.first = self._found(np.flatnonzero(first[order]))

    def cost(self, count: int) -> float:
        """An estimate of the milliseconds that the whole search takes, with this incumbent."""
        return self._estimate(self.graph, count - self._empty_count)

    def identity(self) -> Sequence[Any]:
        return *self.part.identity(), self.vertices

    def roots(self) -> list[Job]:
        stack = Stack.of(self.graph, self._everything, 0, 0)
        search_depth_first(self.graph, stack, 0)
        return self._left_open(stack, ())

    def improve(self, round: int, incumbent: Found) -> Found:
        """Every other round starts afresh, and the others from the incumbent."""
        signs = np.where(np.append(True, self.part.values(incumbent)), 1, -1)
        is_flipped = signs * self.conflicts.base != signs[self.conflicts.reference]
        start = np.flatnonzero(is_flipped[self.vertices] & (round % 2 == 0))
        seed = int(np.random.default_rng([self.seed, round]).integers(2**32))
        steps = _tabu_steps(len(self.vertices), _LATER_TABU)
        return self._found(np.flatnonzero(tabu_search(self.graph, start, steps, seed)))

    def work(self, job: Job, best: np.ndarray, effort: float, proving: bool) -> SliceResult:
        words, to_beat = len(self._everything), int(best[0]) - self._empty_count
        candidates, chosen = np.array(job.node[:words]), job.node[words:]
        weight = int(self.graph.gains[list(chosen)].sum())
        stack = Stack.of(self.graph, candidates, weight, to_beat)
        search_depth_first(self.graph, stack, 1 + int(effort * _WORK_PER_MILLISECOND))
        counters, found = stack.counters, NOTHING
        if counters[BEST] > to_beat:
            found = self._found([*chosen, *stack.best_chosen[: counters[BEST_DEPTH]]])
        moves = stack.moves[: counters[MOVES]]
        proof = b""
        if proving:
            is_root = job.node == tuple(self._everything.tolist())
            proof = (self._header() if is_root else b"") + line("k", moves)
        nodes = int((moves == CLOSE).sum())
        spent = int(counters[WORK]) / _WORK_PER_MILLISECOND
        return SliceResult(self._left_open(stack, chosen), found, nodes, proof, spent)

    def _left_open(self, stack: Stack, chosen: tuple[int, ...]) -> list[Job]:
        jobs = []
        for depth in range(stack.counters[DEPTH] + 1):
            has_branches = stack.end[depth] > stack.first[depth]
            bound = (
                stack.branches[stack.end[depth] - 1, 1] if has_branches else stack.counters[BEST]
            )
            node = (*stack.candidates[depth].tolist(), *chosen, *stack.chosen[:depth].tolist())
            jobs.append(Job(node, self._empty_count + int(bound)))
        return jobs

    def _estimate(self, graph: Graph, known: int) -> float:
        n, random = len(graph.gains), np.random.default_rng(0)
        stack, works = Stack.of(graph, self._everything, 0, known), []
        for _ in range(min(_PROBES, 1 + 10**7 // (n * n + 1))):
            stack.candidates[0] = self._everything
            works.append(probe(graph, stack, random.random(n + 1)))
        return min(sum(works) / len(works) / _WORK_PER_MILLISECOND, 1e100)  # It can overflow.

    def _found(self, chosen: Sequence[int] | Ints) -> Found:
        signs = self.conflicts.base.copy()
        signs[self.vertices[np.array(chosen, np.int64)]] *= -1
        return self.part.found(signs[1:] == signs[0])

    def _header(self) -> bytes:
        reference, base = self.conflicts.reference, self.conflicts.base
        return line("cliques", [reference, *self.vertices]) + line("base", base)


def _tabu_steps(n: int, milliseconds: float) -> int:
    return int(milliseconds * _TABU_PER_MILLISECOND) // (n + 50) if n else 0

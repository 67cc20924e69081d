"""Reductions from problems on graphs and sets."""

from itertools import product
from typing import Any

from maxagree.problems import Assignment, MaxE2Sat
from maxagree.reductions import Guarantee, Reduction, Term
from maxagree.textbook.formulas import Sat
from maxagree.textbook.graphs import (
    Clique,
    DominatingSet,
    IndependentSet,
    ThreeColouring,
    VertexCover,
)
from maxagree.textbook.sets import HittingSet, SetCover


class ColourVariables(Reduction):
    source, target = ThreeColouring, Sat

    title = "Take a variable for each vertex and colour"
    idea = "Clauses say that each vertex has a colour, and that the ends of an edge share none."

    def instance(self, graph: ThreeColouring) -> Sat:
        some = [(3 * v - 2, 3 * v - 1, 3 * v) for v in graph.vertices]
        differ = [(c - 3 * u, c - 3 * v) for (u, v), c in product(graph.edges, range(3))]
        return Sat(3 * graph.n, [*some, *differ])

    def forward(self, graph: ThreeColouring, colours: Any, margin: Any) -> Assignment:
        return Assignment(colour == c for colour in colours for c in range(3))

    def back(self, graph: ThreeColouring, assignment: Assignment) -> tuple[int, ...]:
        return tuple(assignment.values[3 * i : 3 * i + 3].index(True) for i in range(graph.n))


class ComplementSet(Reduction):
    source, target = IndependentSet, VertexCover
    guarantee = Guarantee(scale=-1, offset=Term("n", lambda graph: graph.n))

    title, citation = "Take the other vertices", "Karp 1972"
    idea = "A set holds no whole edge exactly if the other vertices touch every edge."

    def instance(self, graph: IndependentSet) -> VertexCover:
        return VertexCover(graph.n, graph.edges)

    def forward(self, graph: IndependentSet, chosen: Any, margin: Any) -> frozenset[int]:
        return self.back(graph, chosen)

    def back(self, graph: IndependentSet, chosen: Any) -> frozenset[int]:
        return frozenset(graph.vertices).difference(chosen)


class ComplementGraph(Reduction):
    source, target = IndependentSet, Clique

    title, citation = "Take the other edges", "Karp 1972"
    idea = "Join just the vertices that were not joined, and independent sets become cliques."

    def instance(self, graph: IndependentSet) -> Clique:
        return Clique(graph.n, graph.non_edges())

    def forward(self, graph: IndependentSet, chosen: Any, margin: Any) -> Any:
        return chosen

    def back(self, graph: IndependentSet, chosen: Any) -> Any:
        return chosen


def _isolated(graph: VertexCover) -> frozenset[int]:
    return frozenset(graph.vertices).difference(*graph.edges)


class EdgeTriangles(Reduction):
    source, target = VertexCover, DominatingSet
    guarantee = Guarantee(offset=Term("isolated vertices", lambda graph: len(_isolated(graph))))

    title, citation = "Put a triangle on each edge", "Garey and Johnson 1979"
    idea = """
        Each edge gets a new vertex, joined to both ends. To dominate it, one of the three must be
        chosen, and an end does at least as well as the new vertex. Lone vertices are chosen too.
    """

    def instance(self, graph: VertexCover) -> DominatingSet:
        new = [(end, w) for w, edge in enumerate(graph.edges, graph.n + 1) for end in edge]
        return DominatingSet(graph.n + len(graph.edges), [*graph.edges, *new])

    def forward(self, graph: VertexCover, chosen: Any, margin: Any) -> frozenset[int]:
        return _isolated(graph).union(chosen)

    def back(self, graph: VertexCover, chosen: Any) -> frozenset[int]:
        ends = frozenset(v if v <= graph.n else graph.edges[v - graph.n - 1][0] for v in chosen)
        return ends - _isolated(graph)


class IncidentEdges(Reduction):
    source, target = VertexCover, SetCover

    title, citation = "Turn each vertex into the set of its edges", "Karp 1972"
    idea = "The elements are the edges, and a vertex covers those that touch it."

    def instance(self, graph: VertexCover) -> SetCover:
        sets = [{e for e, edge in enumerate(graph.edges, 1) if v in edge} for v in graph.vertices]
        return SetCover(len(graph.edges), sets)

    def forward(self, graph: VertexCover, chosen: Any, margin: Any) -> frozenset[int]:
        return frozenset(v - 1 for v in chosen)

    def back(self, graph: VertexCover, chosen: Any) -> frozenset[int]:
        return frozenset(i + 1 for i in chosen)


class Transpose(Reduction):
    source, target = SetCover, HittingSet

    title = "Swap the sets and the elements"
    idea = "To cover an element is to hit the collection of the sets that have it."

    def instance(self, system: SetCover) -> HittingSet:
        return HittingSet(len(system.sets), [{i + 1 for i in row} for row in system.holders()])

    def forward(self, system: SetCover, chosen: Any, margin: Any) -> frozenset[int]:
        return frozenset(i + 1 for i in chosen)

    def back(self, system: SetCover, chosen: Any) -> frozenset[int]:
        return frozenset(element - 1 for element in chosen)


class VertexClauses(Reduction):
    source, target = IndependentSet, MaxE2Sat
    guarantee = Guarantee(offset=Term("|E|", lambda graph: len(graph.edges)))

    title = "Reward each vertex, and forbid each edge"
    idea = """
        A true variable is a chosen vertex. If both ends of an edge are true, making one of them
        false loses that vertex's clause but wins the edge's, so it does no harm.
    """

    def instance(self, graph: IndependentSet) -> MaxE2Sat:
        return MaxE2Sat(
            graph.n, [*((v,) for v in graph.vertices), *((-u, -v) for u, v in graph.edges)]
        )

    def forward(self, graph: IndependentSet, chosen: Any, margin: Any) -> Assignment:
        return Assignment(v in chosen for v in graph.vertices)

    def back(self, graph: IndependentSet, assignment: Assignment) -> frozenset[int]:
        chosen = {v for v in graph.vertices if assignment.values[v - 1]}
        for u, v in graph.edges:
            if u in chosen:
                chosen.discard(v)
        return frozenset(chosen)

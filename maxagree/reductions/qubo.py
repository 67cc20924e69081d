"""QUBO -> MAX-CUT: one more vertex marks the side that means 0."""

from collections.abc import Iterator

import numpy as np

from maxagree.exact.margin import Margin
from maxagree.problems import QUBO, Assignment, MaxCut
from maxagree.reductions.applied import Origin
from maxagree.reductions.base import Reduction
from maxagree.reductions.guarantees import Guarantee, Term


def _graph(qubo: QUBO) -> MaxCut:
    gains = qubo.gain_signs * qubo.weights
    is_product = qubo.terms[:, 0] != qubo.terms[:, 1]
    pairs, halves = qubo.terms[is_product], gains[is_product] // 2
    to_root = np.zeros(qubo.n, dtype=gains.dtype)
    np.add.at(to_root, qubo.terms[~is_product, 0], gains[~is_product])
    np.add.at(to_root, pairs, halves[:, None])
    joined = np.flatnonzero(to_root)
    edges = np.vstack([pairs, np.column_stack([joined, np.full_like(joined, qubo.n)])])
    weights = np.concatenate([-halves, to_root[joined]])
    return MaxCut.of_arrays(range(1, qubo.n + 2), edges, weights, qubo.denominator)


def _offset(qubo: QUBO) -> int:
    """The two counts differ by a constant. With all zeros, just the negative items are right."""
    graph = _graph(qubo)
    return int(graph.weights[graph.edge_signs < 0].sum() - qubo.weights[qubo.gain_signs < 0].sum())


class RootVertex(Reduction):
    """QUBO -> MaxCut: x_i is 1 when vertex i and a new root vertex are on different sides."""

    source, target = QUBO, MaxCut
    guarantee = Guarantee(offset=Term("a constant", _offset), dimension=1, pointwise=True)

    title = "Turn each product into a triangle"
    citation = "Folklore"
    idea = """
        A cut has no side that is called 0 or 1, so add a root vertex and call its side 0. A product
        of two variables is then a sum over the three edges between their vertices and the root.
    """
    construction = r"""
        To minimise, first negate every term. So let the aim be to maximise.

        1. **The vertices.** Take a vertex for each variable, and a last one, the root.
        2. **The edges.** For a term $c\,x_i$, add $c$ to the weight of the edge from $i$ to the
           root. For a term $c\,x_i x_j$, add $c/2$ to the edges from $i$ and from $j$ to the root,
           and give the edge between $i$ and $j$ the weight $-c/2$.
        3. **Forward and back.** The variable $x_i$ is 1 when the edge from $i$ to the root is cut.
    """
    proof = r"""
        1. **A term of one variable keeps its value.** Its edge is cut exactly if $x_i = 1$, so it
           adds $c\,x_i$ to the cut.
        2. **So does a product.** Its three edges add $c\,x_i x_j$ to the cut.
           - If both variables are 0, none of the edges is cut.
           - If one is 1, its edge to the root is cut, and so is the edge between the two. That
             gives $c/2 - c/2 = 0$.
           - If both are 1, only the two edges to the root are cut. That gives $c$.
        3. **Add up.** The weight of the cut is the sum of the terms. Each problem's count differs
           from that sum by a constant: the weight of its negative items, which count as right when
           they add nothing. So the two counts differ by a constant too.
    """

    def instance(self, problem: QUBO) -> MaxCut:
        return _graph(problem)

    def origins(self, problem: QUBO) -> Iterator[Origin]:
        """An edge to the root sums over all the terms of its variable, and names the first."""
        first: dict[tuple[int, int], int] = {}
        for k, (i, j) in enumerate(problem.terms.tolist()):
            for edge in ((i, j), (i, problem.n), (j, problem.n)):
                first.setdefault(edge, k)
        for i, j in _graph(problem).edges.tolist():
            yield Origin(first[i, j], "for all terms of this variable" if j == problem.n else "")

    def forward(self, problem: QUBO, solution: Assignment, margin: Margin) -> Assignment:
        return Assignment(np.append(solution.as_array(problem.n), False))

    def back(self, problem: QUBO, solution: Assignment) -> Assignment:
        sides = solution.as_array(problem.n + 1)
        return Assignment(sides[:-1] != sides[-1])

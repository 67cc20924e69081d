"""MAX-CUT, on graphs whose weights may be negative or fractional."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, Self

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.numbers import brief, quoted
from maxagree.limits import MAX_TOTAL_WEIGHT
from maxagree.problems.boolean import BooleanProblem, Formula
from maxagree.problems.signed_weights import Entries, Triple, exact, matrix_entries, matrix_place
from maxagree.problems.solutions import Assignment

_MOST_SPELLED_OUT = 100_000  # vertices


class MaxCut(BooleanProblem):
    """MAX-CUT: split the vertices of a graph so that the edges that cross weigh the most.

    The graph is a networkx graph, or an adjacency matrix that is symmetric or triangular, dense or
    sparse. `weight` names the edge attribute of a networkx graph; an edge without it has weight 1.
    An assignment lists the sides in the order of `nodes`.

    The items are the edges whose weight is not 0. A negative edge is right when it is not cut, and
    counts with its absolute value. Fractional weights are scaled to whole numbers. So `count` is
    never negative, and `cut` gives the same value in the graph's own weights.

    >>> graph = MaxCut([[0, 1.5, -1], [1.5, 0, 2], [-1, 2, 0]])
    >>> graph.count(Assignment([True, False, True])), graph.cut(Assignment([True, False, True]))
    (9, Fraction(7, 2))
    """

    name = "maxcut"
    goal = "Split the vertices into two sides so that the most edges cross."
    items, verb = "edges", "cut"
    objective_name = "cut"
    _per_item = ("edges", "weights", "edge_signs")

    nodes: Sequence[Any]
    """A tuple. Very many numbered vertices stay a range, as few of them may have an edge."""
    edges: np.ndarray
    """One row for each edge: the positions of its two ends in `nodes`."""
    edge_signs: np.ndarray
    """The sign of each edge's own weight, 1 or -1."""
    denominator: int
    """The graph's own weights are `edge_signs * weights / denominator`."""

    def __init__(self, graph: Any, *, weight: str = "weight") -> None:
        if callable(getattr(graph, "edges", None)):
            position = {node: i for i, node in enumerate(graph.nodes)}
            listed = graph.edges(data=weight, default=1)
            edges = [(position[u], position[v], w) for u, v, w in listed]
            whole = MaxCut.of_edges(tuple(position), edges)
        else:
            whole = MaxCut.of_edges(*_matrix_edges(graph))
        self._set(**vars(whole))

    @classmethod
    def of_edges(cls, nodes: Sequence[Any], edges: Sequence[Triple] | Entries) -> Self:
        """The graph with these edges, in order. Each is two positions in `nodes` and a weight."""
        if not isinstance(edges, Entries):
            edges = Entries.of(
                edges, lambda u, v: f"the edge from {quoted(nodes[u])} to {quoted(nodes[v])}"
            )
        kept = edges.take(edges.numerators != 0)
        if not len(kept.pairs):
            which = " whose weight is not 0" if len(edges.pairs) else ""
            raise InputError(f"there are no edges{which}")
        return cls.of_arrays(nodes, kept.pairs, *kept.whole_weights(MAX_TOTAL_WEIGHT))

    @classmethod
    def of_arrays(
        cls, nodes: Sequence[Any], edges: np.ndarray, weights: np.ndarray, denominator: int = 1
    ) -> Self:
        """The same as `of_edges`, without its checks, from whole weights that are not 0."""
        graph = object.__new__(cls)
        is_long_range = isinstance(nodes, range) and len(nodes) > _MOST_SPELLED_OUT
        graph._set(
            n=len(nodes),
            nodes=nodes if is_long_range else tuple(nodes),
            edges=edges,
            weights=np.abs(weights),
            edge_signs=np.sign(weights).astype(np.int64),
            denominator=denominator,
        )
        return graph

    @property
    def is_plain(self) -> bool:
        """Whether all weights are positive integers, so that the count is the cut."""
        return self.denominator == 1 and bool(self.edge_signs.min() > 0)

    def own_weights(self) -> list[int | Fraction]:
        """The weight of each edge, as it was given."""
        return [exact(w, self.denominator) for w in (self.edge_signs * self.weights).tolist()]

    def cut(self, solution: Assignment) -> int | Fraction:
        """The sum of the graph's own weights over the edges that cross."""
        return self.objective_at(self.count(solution))

    def objective_at(self, count: int) -> int | Fraction:
        """The cut of any solution that has this count."""
        return exact(int(count) - int(self.weights[self.edge_signs < 0].sum()), self.denominator)

    @property
    def literals(self) -> np.ndarray:
        """An edge is right when its two literals differ, so a negative edge negates its second."""
        return np.column_stack([self.edges[:, 0] + 1, (self.edges[:, 1] + 1) * self.edge_signs])

    @classmethod
    def of_literals(cls, n: int, literals: Any, weights: Any = None) -> Self:
        pairs = Formula(n, literals, weights)
        signed = pairs.weights * np.sign(pairs.clauses).prod(axis=1)
        return cls.of_edges(range(n), Entries(abs(pairs.clauses) - 1, signed, 1))

    def holds(self, *truths: bool) -> bool:
        return truths[0] != truths[1]

    @property
    def instance_text(self) -> str:
        return f"{len(self)} edges on {self.n} vertices"


def _matrix_edges(matrix: Any) -> tuple[Sequence[Any], Entries]:
    """The vertices and the edges of an adjacency matrix. A data frame's columns name the former."""
    n, entries = matrix_entries(matrix, "a networkx graph or an adjacency matrix")
    _, firsts, owners = np.unique(entries.pair_numbers(), return_index=True, return_inverse=True)
    (rows, columns), weights = entries.pairs.T, entries.numerators
    if (rows < columns).any() and (rows > columns).any():
        sums = np.zeros(len(firsts), dtype=weights.dtype)
        np.add.at(sums, owners, weights)
        mirrored = sums[owners] - weights
        if (differs := (mirrored != weights) & (rows != columns)).any():
            k = differs.argmax()
            own, other = (brief(exact(int(w[k]), entries.denominator)) for w in (weights, mirrored))
            raise InputError(
                f"the adjacency matrix is not symmetric: {matrix_place(rows[k], columns[k])} has "
                f"{own}, but {matrix_place(columns[k], rows[k])} has {other}"
            )
    edges = entries._replace(pairs=np.sort(entries.pairs)).take(firsts)
    return list(matrix.columns) if hasattr(matrix, "columns") else range(n), edges

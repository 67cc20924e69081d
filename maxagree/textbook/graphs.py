"""Problems on a graph with the vertices 1 to n."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from random import Random
from typing import Any, Self

import pulp

from maxagree.errors import InputError
from maxagree.problems import Decision, Problem, Subsets
from maxagree.textbook.pictures import graph_figure


@dataclass
class Graph(Problem):
    """The data, the generator and the picture that these problems share."""

    n: int
    edges: list[tuple[int, int]]

    name = "textbook-graph"

    def __post_init__(self) -> None:
        for u, v in self.edges:
            if u == v or u not in self.vertices or v not in self.vertices:
                raise InputError(f"{(u, v)} does not join two of the vertices 1 to {self.n}")

    @property
    def vertices(self) -> range:
        return range(1, self.n + 1)

    @cached_property
    def joined(self) -> set[tuple[int, int]]:
        return {pair for u, v in self.edges for pair in ((u, v), (v, u))}

    def non_edges(self) -> list[tuple[int, int]]:
        return [pair for pair in combinations(self.vertices, 2) if pair not in self.joined]

    @classmethod
    def random(cls, size: int, rng: Random) -> Self:
        """Some graphs have a vertex that is joined to all others, or an edge twice."""
        density, hub = rng.random() * min(1, 7 / size), rng.randint(1, 4 * size)
        density *= density if hub <= size else 1
        pairs = combinations(range(1, size + 1), 2)
        edges = [pair for pair in pairs if rng.random() < density or hub in pair]
        edges += rng.sample(edges, 1) if edges and rng.random() < 0.2 else []
        return cls(size, [rng.choice(((u, v), (v, u))) for u, v in edges])

    def picture(self, solution: Any, margin: Any, title: str) -> Any:
        groups = {} if solution is None else self.groups(solution)
        return graph_figure(title, self.n, self.edges, groups)

    def groups(self, solution: Any) -> dict[str, Any]:
        return {"chosen": solution}


class VertexSet(Graph):
    """A solution is a set of vertices, and its value is their number."""

    name = "textbook-vertex-set"

    def solutions(self) -> Subsets:
        return Subsets(self.vertices)

    def value(self, chosen: Any) -> int:
        return len(chosen)

    def pulp_model(self, model: Any) -> Any:
        x = {v: model.add_variable(f"x{v}", cat="Binary") for v in self.vertices}
        model += pulp.lpSum(x.values())
        for row in self.rows(x):
            model += row
        return lambda: frozenset(v for v in x if x[v].value())

    def rows(self, x: dict[int, Any]) -> list[Any]:
        """The model's constraints, where x[v] is 1 if v is chosen."""
        raise NotImplementedError


class IndependentSet(VertexSet):
    """Choose the most vertices of which no two are joined."""

    name = "independent-set"

    def feasible(self, chosen: Any, margin: Any = 0) -> bool:
        return not any(u in chosen and v in chosen for u, v in self.edges)

    def rows(self, x: dict[int, Any]) -> list[Any]:
        return [x[u] + x[v] <= 1 for u, v in self.edges]


class Clique(VertexSet):
    """Choose the most vertices of which every two are joined."""

    name = "clique"

    def feasible(self, chosen: Any, margin: Any = 0) -> bool:
        return self.joined.issuperset(combinations(chosen, 2))

    def rows(self, x: dict[int, Any]) -> list[Any]:
        return [x[u] + x[v] <= 1 for u, v in self.non_edges()]


class VertexCover(VertexSet):
    """Choose the fewest vertices that touch every edge."""

    name, sense = "vertex-cover", "min"

    def feasible(self, chosen: Any, margin: Any = 0) -> bool:
        return all(u in chosen or v in chosen for u, v in self.edges)

    def rows(self, x: dict[int, Any]) -> list[Any]:
        return [x[u] + x[v] >= 1 for u, v in self.edges]


class DominatingSet(VertexSet):
    """Choose the fewest vertices such that every other vertex is joined to one of them."""

    name, sense = "dominating-set", "min"

    def feasible(self, chosen: Any, margin: Any = 0) -> bool:
        touched = (edge for edge in self.edges if edge[0] in chosen or edge[1] in chosen)
        return len(set(chosen).union(*touched)) == self.n

    def rows(self, x: dict[int, Any]) -> list[Any]:
        near = ({v}.union(*(edge for edge in self.edges if v in edge)) for v in self.vertices)
        return [pulp.lpSum(x[u] for u in vertices) >= 1 for vertices in near]


class ThreeColouring(Graph, Decision):
    """Can each vertex get one of the colours 0, 1 and 2, so that the ends of every edge differ?

    A solution lists the colours of the vertices in order.
    """

    name = "3-colouring"

    def solutions(self) -> Any:
        return product(range(3), repeat=self.n)

    def accepts(self, solution: Any) -> bool:
        is_colouring = len(solution) == self.n and set(solution) <= {0, 1, 2}
        return is_colouring and all(solution[u - 1] != solution[v - 1] for u, v in self.edges)

    def pulp_model(self, model: Any) -> Any:
        pairs = product(self.vertices, range(3))
        x = {(v, c): model.add_variable(f"x{v}_{c}", cat="Binary") for v, c in pairs}
        for v in self.vertices:
            model += x[v, 0] + x[v, 1] + x[v, 2] == 1
        for (u, v), c in product(self.edges, range(3)):
            model += x[u, c] + x[v, c] <= 1
        return lambda: tuple(c for v, c in x if x[v, c].value())

    def groups(self, solution: Any) -> dict[str, Any]:
        return {f"colour {c}": [v for v in self.vertices if solution[v - 1] == c] for c in range(3)}

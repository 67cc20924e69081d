"""The instances that are worked when the user brings none: small enough to draw at every step."""

from contextlib import suppress
from itertools import islice
from random import Random

from maxagree.errors import InputError
from maxagree.problems import (
    BSH,
    BSHH,
    DOB,
    QUBO,
    BSHem,
    DHem,
    Formula,
    MaxCut,
    MaxE2Sat,
    Problem,
)
from maxagree.problems.meaning import overrides
from maxagree.reductions import Reduction
from maxagree.textbook import Sat, ThreeSat

_RANDOM_SIZE, _ATTEMPTS, _GLANCE = 5, 20, 256


def example(reduction: Reduction) -> Problem:
    source = reduction.source
    gained = most = 0  # `most` is the greatest number of dimensions that the chain adds.
    for part in reduction.reductions:
        gained += part.guarantee.dimension or 0
        most = max(most, gained)
    if source is QUBO:
        return QUBO([[-1, 2], [2, -3]] if reduction.target in (MaxCut, MaxE2Sat) else [[-1]])
    if source is MaxCut:
        return _graph(5 if reduction.target in (MaxCut, MaxE2Sat) else 3 - min(most, 1))
    if source is MaxE2Sat:
        return MaxE2Sat(2, [(1, 2), (-1, 2), (-1, -2)])
    if source is BSH and most:  # A line lifts into the plane, where every step is plain to see.
        return BSH([[-2], [-1], [-0.5], [0], [1], [2]], [-1, 1, -1, -1, 1, 1], columns=["x"])
    if source is BSH:
        points = [[10, 4], [20, 6], [40, 7], [60, 1], [20, 1], [40, 2], [50, 4], [70, 2]]
        return BSH(points, [1] * 4 + [-1] * 4, columns="xy")
    rows = [[2, 0.5], [0, 1.5], [1.5, -1.5], [-2, 0.5], [-1.5, 1], [-1, -2], [1.5, 1.2]]
    labels = [1, 1, 1, 1, -1, -1, -1]
    if source is BSHH:
        return BSHH(rows, labels, columns="xy")
    if source is BSHem:
        return BSHem(rows, labels, columns="xy")
    if source is DHem:
        return DHem([[1, -1], [2, -1], [2, 1], [1, 2], [0, 1], [-3, 1], [-3, -2]], columns="xy")
    if source is DOB:
        return DOB([[0, 0], [1, 0], [0.5, 1], [1.5, 0.5], [3, 1.5], [2.5, 2]], columns="xy")
    if issubclass(source, Formula) and not overrides(source, Problem, "random"):
        return _formula(source)
    if source is ThreeSat:
        return ThreeSat(3, [(1, 2, 3), (-1, 2, -3), (-1, -2, 3)])
    if source is Sat:
        return Sat(4, [(1, 2, -3, 4), (-1, 3), (-2,), (2, -4)])
    return _random_instance(reduction)


def planar_example() -> BSH:
    """Chosen so that single points, pairs and triples each achieve more than the size before."""
    positive = [[1.5, 2], [1, -3], [1, 0.5], [0, 0], [-2.5, -1], [3.5, 2]]
    negative = [[0, -1], [-3.5, -3], [-1, -2], [-1, 1.5], [-1.5, -3], [-0.5, -3]]
    return BSH(positive + negative, [1] * 6 + [-1] * 6, columns="xy")


def _formula(kind: type[Formula]) -> Formula:
    """Clause k negates its first k variables. There are as many as leave a flip some effect."""
    n = kind.width
    clauses = [[v if v > k else -v for v in range(1, n + 1)] for k in range(n + 1)]
    formulas = (kind.of_literals(n, clauses[:m]) for m in range(n + 1, 0, -1))
    return max(formulas, key=lambda one: len(set(map(one.count, one.solutions()))) > 1)


def _random_instance(reduction: Reduction) -> Problem:
    """A user's own problem draws its instances itself."""
    drawn = []
    for seed in range(_ATTEMPTS):
        with suppress(InputError):  # The reduction may decline, or the class may have no `random`.
            problem = reduction.source.random(_RANDOM_SIZE, Random(seed))
            reduction.apply(problem)
            drawn.append(problem)
    if not drawn:
        name = reduction.source.__name__
        raise InputError(f"there is no worked instance of {name}: give one, or define `random`")
    return min(drawn, key=_dullness)


def _dullness(problem: Problem) -> float:
    """It is least where a third of the solutions are feasible, so that a choice can go wrong."""
    with suppress(InputError):  # The solutions may not be listed.
        glance = list(islice(problem.solutions(), _GLANCE))
        if feasible := sum(bool(problem.feasible(solution)) for solution in glance):
            return abs(feasible / len(glance) - 1 / 3)
    return 1


def _graph(vertices: int) -> MaxCut:
    import networkx as nx

    edges = {2: "ab", 3: "ab bc ca", 5: "ab bc ca cd de eb"}[vertices]
    return MaxCut(nx.Graph([tuple(edge) for edge in edges.split()]))

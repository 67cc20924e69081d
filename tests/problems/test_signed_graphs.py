import json
import random
from fractions import Fraction
from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import maxagree as ma
from maxagree.constraints import MaxErrors, Required

WEIGHTS = [(1, -1), (3, -2, 0, 1), ("0.5", "-1.25", 2, "1/3"), (2**48, -(2**48) - 1, 1)]


def drawn(seed):
    """A multigraph with loops, as a problem and as a list of edges in fractions."""
    rng = random.Random(seed)
    n = rng.randint(1, 6)
    edges = [(rng.randrange(n), rng.randrange(n), rng.choice(WEIGHTS[seed % 4])) for _ in range(9)]
    graph = nx.empty_graph(n, nx.MultiGraph)
    graph.add_weighted_edges_from(edges)
    listed = [(u, v, Fraction(w)) for u, v, w in graph.edges(data="weight") if w]
    return ma.MaxCut(graph), listed


def cut(edges, sides):
    return sum(w for u, v, w in edges if sides[u] != sides[v])


@pytest.mark.parametrize("method", ["auto", "clauses", "brute", "milp"])
def test_every_method_finds_the_greatest_cut(method):
    for seed in range(3 if method == "milp" else 60):
        problem, edges = drawn(seed)
        best = max(cut(edges, sides) for sides in product((0, 1), repeat=problem.n))
        result = ma.solve(problem, method)
        assert result.cut == cut(edges, result.solution.values) == best
        assert result.cut_bound == best or method == "milp"


def test_certificates_and_models_know_the_signs(tmp_path):
    for seed in range(1, 40, 4):
        problem, _ = drawn(seed)
        result = ma.solve(problem, certificate=tmp_path / "proof")
        assert ma.check_certificate(problem, tmp_path / "proof") == result.count
        model = problem.formulate().to_cvxpy()
        assert round(model.solve(solver="HIGHS")) == result.count
    ma.solve(ma.MaxCut(1 - np.eye(3)), certificate=tmp_path / "proof")
    with pytest.raises(ma.ProofError, match="another instance"):
        ma.check_certificate(ma.MaxCut([[0, 1, 1], [0, 0, -1], [0, 0, 0]]), tmp_path / "proof")


def test_constraints_speak_of_items():
    for seed in range(40):
        problem, edges = drawn(4 * seed)
        allowed = []
        for sides in product((0, 1), repeat=problem.n):
            right = [(sides[u] != sides[v]) == (w > 0) for u, v, w in edges]
            if right[0] and sum(right[1:4]) >= 2:
                allowed.append(cut(edges, sides))
        result = ma.solve(problem.subject_to(Required([0]), MaxErrors(1, [1, 2, 3])))
        assert result.cut == result.cut_bound == max(allowed, default=None)


def test_matrices_of_every_kind_are_one_graph():
    table = np.array([[0, 1.5, -1], [1.5, 0, 0.1], [-1, 0.1, 0]])
    forms = [table.tolist(), np.triu(table), np.tril(table), sparse.csr_array(table)]
    forms += [table.astype(np.float32), pd.DataFrame(table), nx.from_numpy_array(table)]
    assert all(ma.MaxCut(form) == ma.MaxCut(table) for form in forms)
    assert ma.MaxCut(table).own_weights() == [Fraction(3, 2), -1, Fraction(1, 10)]


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ([[0, 1], [2, 0]], "not symmetric: row 1, column 2 has 1"),
        ([[0, 1, 2], [1, 0, 3]], "must be square"),
        ([[0, float("nan")], [0, 0]], "row 1, column 2: nan"),
        (np.zeros((2, 2)), "no edges"),
        (7, "not a networkx graph"),
        (nx.Graph([("a", "b", {"weight": "heavy"})]), "from 'a' to 'b': 'heavy'"),
        ([[0, 2**53], [0, 0]], "more than the limit"),
        ([[0, Fraction(1, 7**5000)], [0, 0]], "denominator has over 4000 digits"),
    ],
)
def test_bad_graphs_are_refused(graph, message):
    with pytest.raises(ma.InputError, match=message):
        ma.MaxCut(graph)


@pytest.mark.parametrize("method", ["auto", "clauses", "brute"])
def test_weights_may_reach_the_limit(method, tmp_path):
    graph = ma.MaxCut([[0, 2**52, 2**52 - 2], [0, 0, 1], [0, 0, 0]])
    result = ma.solve(graph, method, certificate=tmp_path / "proof")
    assert result.cut == result.cut_bound == 2**53 - 2
    assert method == "brute" or ma.check_certificate(graph, tmp_path / "proof") == 2**53 - 2


def test_signed_and_fractional_graphs_are_saved_with_their_cuts(tmp_path):
    path = tmp_path / "result.json"
    halves = ma.MaxCut([[0, 1.5, -1], [0, 0, 2], [0, 0, 0]])
    cases = (halves, "3.5"), (halves.take([1, 2]), 2), (ma.MaxCut(nx.cycle_graph(3)), 2)
    for graph, value in cases:
        ma.write(ma.solve(graph), path)
        document = json.loads(path.read_text())
        assert document["cut"] == document["cut_bound"] == value
        assert ma.read_result(path).problem == graph


def test_the_summary_and_the_picture_tell_the_signs():
    result = ma.solve(ma.MaxCut([[0, 1.5, -1], [0, 0, 2], [0, 0, 0]]))
    assert "cut       3.5, to be maximised" in str(result)
    assert "row 2 is right" in str(ma.solve(result.problem.subject_to(Required([1]))))
    figure = ma.plot(result)
    names = {line.get_label() for line in figure.axes[0].lines}
    assert names == {"cut", "negative, not cut"}

import random

import networkx as nx
import pytest
from structured_formulas import (
    assert_no_alteration_proves_less,
    assert_proved,
    assert_refused,
    general,
    independent_set,
    solved_in_stages,
)

import maxagree as ma
from maxagree.solvers.engines.cliques import ENGINE

TREE_ALONE = ENGINE.tuned(heuristics=False, slice=1e-4)


def heaviest_clique(seed, n, density, heaviest):
    """The formula, and its best count by the clique search of networkx."""
    graph, rng = nx.gnp_random_graph(n, density, seed=seed), random.Random(seed)
    gains = [rng.randint(1, heaviest) for _ in graph]
    nx.set_node_attributes(graph, dict(enumerate(gains)), "weight")
    apart = [(-u - 1, -v - 1) for u, v in nx.non_edges(graph)]
    weights = [heaviest] * len(apart) + gains
    problem = ma.MaxE2Sat(n, [*apart, *((v + 1,) for v in graph)], weights)
    return problem, heaviest * len(apart) + nx.max_weight_clique(graph)[1]


@pytest.mark.parametrize("method", [TREE_ALONE, "cliques"], ids=["tree", "whole"])
def test_hard_and_heavy_conflicts_agree_with_enumeration(method, tmp_path):
    for seed in range(40):
        assert not assert_proved(*independent_set(seed), method, tmp_path / "proof").notes, seed


def test_other_formulas_get_the_right_answer_too(tmp_path):
    results = [assert_proved(*general(seed), TREE_ALONE, tmp_path / "proof") for seed in range(40)]
    assert any("not an independent set" in "".join(result.notes) for result in results)


@pytest.mark.parametrize(("n", "heaviest"), [(64, 1), (65, 10**9), (130, 1), (130, 20)])
def test_sets_of_several_words_agree_with_networkx(n, heaviest, tmp_path):
    problem, best = heaviest_clique(n, n, 0.4, heaviest)
    method = ENGINE.tuned(heuristics=False, slice=0.1)
    assert assert_proved(problem, best, method, tmp_path / "proof").details["nodes"] > 10
    assert ma.solve(problem, method, threads=2).count == best


def test_auto_finds_the_independent_set_in_a_qubo():
    graph = nx.gnp_random_graph(120, 0.5, seed=0)
    matrix = nx.to_numpy_array(graph, dtype=int)
    matrix[range(120), range(120)] = -1
    result = ma.solve(ma.QUBO(matrix))
    assert (result.status, result.method) == ("optimal", "cliques")
    assert result.objective == -nx.max_weight_clique(nx.complement(graph), None)[1]


def test_a_certificate_survives_checkpoints(tmp_path):
    problem, best = heaviest_clique(0, 100, 0.5, 5)
    result, runs = solved_in_stages(problem, ENGINE.tuned(slice=0.002), tmp_path)
    assert runs > 1 and result.count == best


@pytest.mark.parametrize("heaviest", [1, 50])
def test_no_alteration_proves_less_than_the_optimum(heaviest, tmp_path):
    problem, _ = heaviest_clique(0, 25, 0.6, heaviest)
    assert "k" in assert_no_alteration_proves_less(problem, TREE_ALONE, tmp_path / "proof")


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        (["cliques 4 1 2 3"], "no such vertex"),
        (["cliques 0 1 2 3", "base 1 -1 0 -1"], "signs"),
        (["cliques 0 1 2", "base 1 -1 -1 -1"], "each vertex that has a gain"),
        (["cliques 0 1 2 2", "base 1 -1 -1 -1"], "each vertex that has a gain"),
        (["cliques 0", "base 1 1 -1 -1"], "negative penalty"),
        (["cliques 0 1 2 3", "base 1 -1 -1 -1", "k 0 1"], "expected a candidate"),
        (["cliques 0 1 2 3", "base 1 -1 -1 -1", "k -2"], "expected a candidate"),
        (["cliques 0 1 2 3", "base 1 -1 -1 -1", "k -1 -1"], "closed already"),
        (["cliques 0 1 2 3", "base 1 -1 -1 -1", "k 0 -1"], "is missing"),
    ],
)
def test_each_rule_is_checked(steps, message, tmp_path):
    triangle = ma.MaxE2Sat(3, [(1,), (2,), (3,), (-1, -2), (-2, -3), (-1, -3)])
    assert_refused(triangle, tmp_path / "proof", steps, message)

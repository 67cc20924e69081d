import pickle

import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from weighted_formulas import drawn, random_cut, random_formula

import maxagree as ma
from maxagree.constraints import MaxErrors
from maxagree.solvers.engines.sdp import ENGINE
from maxagree.solvers.engines.sdp.low_rank import has_cholesky_factor, low_rank_bounds
from maxagree.solvers.engines.sdp.search import SemidefiniteSearch
from maxagree.solvers.formulas.part import Part
from maxagree.stopping import never

# Small instances close at the root, unless nodes get only a few rounds.
EARLY_BRANCHING = ENGINE.tuned(most_rounds=2)


def proved(problem, path, method="sdp", **options):
    result = ma.solve(problem, method, certificate=path, **options)
    assert result.status == "optimal"
    assert ma.check_certificate(problem, path) == result.count
    return result


def test_awkward_weights_agree_with_enumeration(tmp_path):
    for seed in range(60):
        problem, optimum = drawn(seed)
        assert proved(problem, tmp_path / "proof").count == optimum, seed


def test_the_tree_alone_finds_the_optimum_without_hints():
    for seed in range(0, 60, 2):
        problem, optimum = drawn(seed)
        formula = Part(problem.clauses, problem.weights, 0)
        search = SemidefiniteSearch(formula, seed=0, heuristics=False, most_rounds=2)
        search = pickle.loads(pickle.dumps(search))
        jobs, best = search.roots(), np.array([-1])
        while jobs:
            assert max(best[0], *(job.bound for job in jobs)) >= optimum
            step = search.work(jobs.pop()._replace(hint=None), best, 0, False)
            best[0] = max(best[0], step.found.count)
            jobs += step.open
        assert best[0] == optimum, seed


def test_a_deep_tree_on_two_threads_agrees_with_the_clause_search(tmp_path):
    problem = random_cut(0, 40, 400)
    result = proved(problem, tmp_path / "proof", EARLY_BRANCHING, threads=2)
    assert result.count == ma.solve(problem, "clauses").count
    assert result.details["nodes"] > 5


def test_large_weights_need_no_long_dive(tmp_path):
    problem = random_cut(0, 40, 300, heaviest=10**12)
    result = proved(problem, tmp_path / "proof")
    assert result.count == ma.solve(problem, "clauses").count
    assert result.details["nodes"] < 20


def test_weights_that_floats_cannot_tell_apart_go_to_the_clause_search(tmp_path):
    weights = np.random.default_rng(0).choice([1, 2, 10**7, 2**44], 250)
    problem = ma.MaxE2Sat(32, random_formula(0, 32, 250).clauses, weights)
    result = proved(problem, tmp_path / "proof")
    assert result.count == ma.solve(problem, "clauses").count
    assert "very different sizes" in result.notes[0]


@pytest.mark.parametrize("method", [EARLY_BRANCHING, "auto"], ids=["sdp", "auto"])
def test_a_certificate_survives_checkpoints(method, tmp_path):
    problem, path = random_cut(1, 56, 780), tmp_path / "proof"
    runs, result = 0, None
    while result is None or not path.exists():
        calls = iter(range(10))

        def stop_soon(now, calls=calls):
            if next(calls, None) is None:
                raise ma.Stop

        options = {"checkpoint": tmp_path / "saved", "certificate": path, "progress": stop_soon}
        result, runs = ma.solve(problem, method, **options), runs + 1
        assert runs < 100
    assert runs > 1 and result.method == "sdp"
    assert ma.check_certificate(problem, path) == result.count


def test_auto_chooses_for_each_part(tmp_path):
    graph = nx.disjoint_union(nx.complete_graph(51), nx.gnm_random_graph(45, 70, seed=0))
    result = proved(ma.MaxCut(graph), tmp_path / "proof", "auto")
    assert result.details["parts"].keys() == {"clauses", "sdp"}
    assert result.count == 25 * 26 + ma.solve(ma.MaxCut(graph.subgraph(range(51, 96)))).count


def test_caps_are_declined():
    with pytest.raises(ma.InputError, match="MaxErrors"):
        ma.solve(random_formula(0, 5, 9).subject_to(MaxErrors(0, [0])), "sdp")


def test_low_rank_bounds_are_sound_and_near_the_relaxation():
    for seed in range(0, 80, 2):
        problem, optimum = drawn(seed)
        formula = Part(problem.clauses, problem.weights, 0)
        assert all(c <= problem.size - optimum for c, _ in low_rank_bounds(formula, -1, 0, never))
    # The relaxation of a complete graph cuts n^2 / 4 of its edges.
    edges = np.array(nx.complete_graph(range(1, 301)).edges)
    formula = Part(np.vstack([edges, -edges]), np.ones(2 * len(edges), np.int64), 0)
    assert 0 <= len(edges) - 300**2 // 4 - max(low_rank_bounds(formula, 0, 0, never))[0] <= 10


@pytest.mark.parametrize("degree", [3, 30])
def test_the_sparse_factorisation_turns_at_the_least_eigenvalue(degree):
    graph = nx.random_regular_graph(degree, 700, seed=0)
    matrix = nx.to_scipy_sparse_array(graph, dtype=float)
    least = np.linalg.eigvalsh(matrix.toarray())[0]
    for step in (1e-6, -1e-6):
        shifted = (matrix + (step - least) * sparse.eye_array(700)).tocsr()
        assert has_cholesky_factor(shifted, never) == (step > 0)


def test_a_large_sparse_cut_gets_a_useful_gap():
    problem = random_cut(0, 1200, 9000)
    result = ma.solve(problem, gap=problem.size // 17)
    assert result.gap <= problem.size // 17 and result.details["nodes"] < 1000

import pickle

import networkx as nx
import numpy as np
import pytest
from structured_formulas import (
    assert_no_alteration_proves_less,
    assert_proved,
    assert_refused,
    general,
    solved_in_stages,
    spin_glass,
)
from weighted_formulas import drawn

import maxagree as ma
from maxagree.solvers.engines.cycles import ENGINE
from maxagree.solvers.engines.cycles.search import CycleSearch
from maxagree.solvers.formulas.part import Part

# Small instances close at the root, unless nodes get only a few rounds.
EARLY_BRANCHING = ENGINE.tuned(heuristics=False, most_rounds=1)


@pytest.mark.parametrize("method", [ENGINE.tuned(heuristics=False), EARLY_BRANCHING])
def test_awkward_weights_and_required_clauses_agree_with_enumeration(method, tmp_path):
    for seed in range(20):
        assert not assert_proved(*general(seed, most=8), method, tmp_path / "proof").notes, seed


@pytest.mark.parametrize("heaviest", [1, 10**5, 10**13])
def test_a_torus_agrees_with_elimination(heaviest, tmp_path):
    problem = spin_glass(0, 7, 20, heaviest=heaviest)
    best = ma.solve(problem, "elimination").count
    assert assert_proved(problem, best, "cycles", tmp_path / "proof").details["nodes"] < 10


def test_jobs_survive_pickling_and_the_loss_of_their_hints():
    for seed in range(0, 24, 2):
        problem, optimum = drawn(seed, most=7)
        formula = Part(problem.clauses, problem.weights, 0)
        search = CycleSearch(formula, seed=0, heuristics=False, most_rounds=8)
        jobs, best = search.roots(), np.array([-1])
        while jobs:
            assert max(best[0], *(job.bound for job in jobs)) >= optimum
            job = pickle.loads(pickle.dumps(jobs.pop()))
            step = search.work(job._replace(hint=None) if seed % 4 else job, best, 0, False)
            best[0] = max(best[0], step.found.count)
            jobs += step.open
        assert best[0] == optimum, seed


def test_a_certificate_survives_checkpoints(tmp_path):
    problem = ma.MaxCut(nx.complete_graph(7))
    result, runs = solved_in_stages(problem, EARLY_BRANCHING, tmp_path)
    assert runs > 1 and result.count == 3 * 4


def test_auto_soon_has_a_small_gap_on_a_large_grid():
    problem = spin_glass(0, 60, 60)
    result = ma.solve(problem, gap=problem.size // 200)
    assert result.gap <= problem.size // 200 and result.method == "cycles"


def test_no_alteration_proves_less_than_the_optimum(tmp_path):
    problem = ma.MaxCut(nx.complete_graph(7))
    tags = assert_no_alteration_proves_less(problem, "cycles", tmp_path / "proof")
    assert tags >= {"b", "y", "c"}


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        (["b 6"], "no such edge"),
        (["b 0"], "is missing"),
        (["b 0", "job 1", "cycles", "b 1"], "decided already"),
        (["y 0", f"c {2**128} 1 3 5"], "too large"),
        (["y -1"], "out of range"),
        (["y 0", "c -1 1 3 5"], "negative"),
        (["y 0", "c 1 1 3 7"], "no such edge"),
        (["y 0", "c 1 1 3 4"], "odd cycle"),
        (["y 0", "c 1 1 2"], "odd cycle"),
        (["y 0", "c 1"], "odd cycle"),
        (["y 0", "c 2 1 3 5"], "prove the bound 5,"),
        (["y 0"], "prove the bound 5,"),
    ],
)
def test_each_rule_is_checked(steps, message, tmp_path):
    edges = [(1, 2), (2, 3), (1, 3)]
    triangle = ma.MaxE2Sat(3, [*edges, *((-a, -b) for a, b in edges)])
    assert_refused(triangle, tmp_path / "proof", ["cycles", *steps], message)

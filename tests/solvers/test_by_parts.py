import itertools

import networkx as nx
import numpy as np

import maxagree as ma


def test_no_further_part_is_prepared_after_a_stop():
    problem = ma.MaxCut(nx.disjoint_union_all([nx.complete_graph(7)] * 300))

    def stop_in_a_part(progress):
        if progress.count:
            raise ma.Stop

    result = ma.solve(problem, "clauses", progress=stop_in_a_part)
    assert result.status == "stopped" and result.details["nodes"] < 100_000
    assert 0.9 * 12 * 300 < result.cut <= 12 * 300 <= result.objective_bound


def test_tiny_components_are_solved_together():
    result = ma.solve(ma.MaxCut(nx.disjoint_union_all([nx.complete_graph(7)] * 300)))
    assert (result.status, result.cut) == ("optimal", 12 * 300)
    assert result.details["parts"] == {"elimination": 1}


def test_a_solution_is_kept_if_the_time_ends_before_any_race():
    graph = nx.gnm_random_graph(200, 1000, seed=0)
    result = ma.solve(ma.MaxCut(graph), "clauses", time_limit=0)
    assert result.status == "stopped" and result.cut > 600


def random_clauses(variables, clauses):
    random = np.random.default_rng(0)
    shape = clauses, 2
    return random.integers(1, variables + 1, shape) * random.choice([-1, 1], shape)


def test_equal_parts_that_take_turns_keep_separate_proofs_in_a_checkpoint(tmp_path):
    one = random_clauses(70, 900)
    problem = ma.MaxE2Sat(140, np.vstack([one, one + 70 * np.sign(one)]))
    files = {"checkpoint": tmp_path / "checkpoint", "certificate": tmp_path / "certificate"}
    reports = itertools.count()

    def stop_after_the_first_turns(progress):
        if next(reports) == 30:
            raise ma.Stop

    first = ma.solve(problem, "clauses", progress=stop_after_the_first_turns, **files)
    result = ma.solve(problem, "clauses", **files)
    assert (first.status, result.status) == ("stopped", "optimal")
    assert ma.check_certificate(problem, files["certificate"]) == result.count


def test_the_first_node_of_a_large_sparse_formula_reaches_the_longer_cycles():
    problem = ma.MaxE2Sat(50_000, random_clauses(50_000, 500_000))

    def stop_at_the_first_bound(progress):
        if progress.bound < problem.size - 50:
            raise ma.Stop

    result = ma.solve(problem, "clauses", progress=stop_at_the_first_bound, time_limit=30)
    assert result.bound < problem.size - 500 and result.details["nodes"] <= 2

import networkx as nx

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

import networkx as nx
import numpy as np
import pytest
from structured_formulas import (
    assert_no_alteration_proves_less,
    assert_proved,
    assert_refused,
    general,
    spin_glass,
)
from weighted_formulas import random_cut

import maxagree as ma
from maxagree.solvers.engines.elimination import ENGINE

TABLES_ALONE = ENGINE.tuned(heuristics=False, slice=1e-4)


def test_awkward_weights_and_required_clauses_agree_with_enumeration(tmp_path):
    for seed in range(60):
        assert not assert_proved(*general(seed), TABLES_ALONE, tmp_path / "proof").notes, seed


def test_wide_tables_agree_with_the_clause_search(tmp_path):
    problem = random_cut(0, 24, 150, heaviest=10**12)
    best = ma.solve(problem, "clauses").count
    assert not assert_proved(problem, best, TABLES_ALONE, tmp_path / "proof").notes


def test_a_grid_is_swept():
    """Its least-fill order is too wide for this memory, and a breadth-first one is not."""
    graph = nx.grid_2d_graph(14, 30)
    result = ma.solve(ma.MaxCut(graph), ENGINE.tuned(heuristics=False, most_bytes=2**21))
    assert (result.cut, result.status, result.notes) == (len(graph.edges), "optimal", ())


def test_tables_that_do_not_fit_are_not_made():
    result = ma.solve(ma.MaxCut(nx.complete_graph(12)), TABLES_ALONE.tuned(most_bytes=1000))
    assert (result.cut, result.status) == (36, "optimal")
    assert "too wide" in result.notes[0]


def test_auto_eliminates_a_long_band(tmp_path):
    rng = np.random.default_rng(0)
    first = rng.integers(1, 590, 6000)
    band = np.stack([first, first + rng.integers(1, 9, 6000)], 1) * rng.choice([-1, 1], (6000, 2))
    problem = ma.MaxE2Sat(600, band)
    result = ma.solve(problem, certificate=tmp_path / "proof")
    assert (result.status, result.method) == ("optimal", "elimination")
    assert ma.check_certificate(problem, tmp_path / "proof") == result.count


def test_no_alteration_proves_less_than_the_optimum(tmp_path):
    problem = spin_glass(0, 4, 4, heaviest=9)
    assert "order" in assert_no_alteration_proves_less(problem, TABLES_ALONE, tmp_path / "proof")


@pytest.mark.parametrize(
    ("order", "message"),
    [
        (range(1, 30), "each vertex once"),
        ([1, *range(1, 30)], "each vertex once"),
        (range(1, 31), "too large"),
        ([], "is missing"),
    ],
)
def test_each_rule_is_checked(order, message, tmp_path):
    problem = ma.MaxE2Sat(30, [(s, s * v) for v in range(2, 31) for s in (1, -1)] + [(1,), (-1,)])
    assert_refused(problem, tmp_path / "proof", [" ".join(map(str, ["order", *order]))], message)

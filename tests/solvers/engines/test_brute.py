import numpy as np
import pytest
from small_problems import GEOMETRIC, KINDS, draw

import maxagree as ma
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options
from maxagree.solvers.engines.brute import search as brute


def run(problem, margin=0, budget=None):
    outcome = brute.run(problem, Options(margin=ma.Margin.of(margin)), budget or Budget())
    return problem.count(outcome.solution, margin), outcome


@pytest.mark.parametrize("kind", KINDS)
def test_it_finds_the_optimum(kind):
    for seed in range(20):
        problem, _, optimum = draw(kind, seed)
        count, outcome = run(problem)
        assert count == outcome.bound == optimum, seed


@pytest.mark.parametrize("kind", GEOMETRIC)
def test_it_finds_the_optimum_at_a_margin(kind):
    for seed in range(16):
        problem, margin, optimum = draw(kind, seed, with_margin=True)
        count, outcome = run(problem, margin)
        assert outcome.bound == optimum, seed
        assert (count == optimum) == (not outcome.notes), seed


def test_a_tie_without_a_rational_solution_keeps_the_true_bound():
    rays = ma.DHem([(1, 0, 0, 0), (0, 1, 1, 0), (0, 1, -1, 0), (0, 0, 0, 1)])
    count, outcome = run(rays, 0.5)
    assert (count, outcome.bound) == (3, 4)
    assert "no rational solution" in outcome.notes[0]


def test_a_tie_with_a_rational_solution_is_reached():
    count, outcome = run(ma.DHem([(1, 7), (15, 15), (-1, 0)]), "sqrt(9/10)")
    assert count == outcome.bound == 2


def test_a_formula_with_more_variables_than_one_block():
    clauses = [(v,) if v % 3 else (-v,) for v in range(1, 19)] + [(-18,), (18,)] * 30
    count, outcome = run(ma.MaxE2Sat(25, clauses))
    assert count == outcome.bound == 48


@pytest.mark.parametrize("polls", [0, 30, 200])
def test_a_stopped_search_has_a_sound_bound(polls):
    problem = ma.DHem(np.random.default_rng(1).integers(-9, 10, (20, 3)))
    optimum, _ = run(problem)
    budget, answers = Budget(), iter([False] * polls)
    budget.should_stop = lambda: next(answers, True)
    count, outcome = run(problem, budget=budget)
    assert count <= optimum <= outcome.bound
    assert count < outcome.bound

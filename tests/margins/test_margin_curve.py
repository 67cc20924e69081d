"""opt_mu against mu, in one call."""

import pickle
import random
from fractions import Fraction

import pytest
from margin_ties import tied_rows

import maxagree as ma
from maxagree.instances import gaussian_classes, load

import oracle


def small(seed):
    """A problem, and its true opt_mu as a function of mu."""
    rows, weights, _ = tied_rows(seed)
    if seed % 4 == 0:
        return ma.DOB(rows, 5, weights), lambda mu: oracle.dob(rows, 5, weights, mu)
    if seed % 4 == 1:
        ball = ma.DOB(rows, 1, weights, of_rays=True)
        return ball, lambda mu: oracle.dhem(rows, weights, 1 - (1 - mu) ** 2)
    if seed % 4 == 2:
        return ma.DHem(rows, weights), lambda mu: oracle.dhem(rows, weights, mu**2)
    rows, labels = [row[:2] for row in rows], random.Random(seed).choices([-1, 1], k=len(rows))
    return ma.BSH(rows, labels, weights), lambda mu: oracle.bsh(rows, labels, weights, mu**2)


def assert_true(problem, truth):
    curve = ma.margin_curve(problem, time_limit=None)
    assert curve.complete
    assert curve.optimum == (truth(0), truth(0))
    for count, (low, high) in curve.steps:
        assert 0 <= high - low <= Fraction(1, 10**8)
        assert count == problem.count(curve.solution(low), low)
        # At the margin 1 a ball holds a ray only at its unit vector, which may be irrational.
        if (past := low + Fraction(1, 10**8)) < 1:
            assert truth(low.rational) == count > truth(high.rational) == truth(past)
            assert curve.at(past) == (truth(past), truth(past))
    assert not curve.steps or curve.legal_margin == curve.steps[0].end


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 5, 7, 9, 10])
def test_every_step_agrees_with_the_brute_force(seed):
    assert_true(*small(seed))


@pytest.mark.parametrize("seed", [2, 6])
def test_so_does_a_curve_in_too_many_dimensions_for_one_tree(seed):
    rows, weights, _ = tied_rows(seed)
    padded = ma.DHem([[*row, *[0] * 8] for row in rows], weights)
    assert_true(padded, lambda mu: oracle.dhem(rows, weights, mu**2))


def test_the_curve_of_a_table_agrees_with_single_searches():
    problem = gaussian_classes(60, 2, distance=1.5, seed=1)
    curve = ma.margin_curve(problem, 0.6, standardize=True)
    standard = ma.reductions.Standardise().apply(problem)
    assert curve.complete
    for margin in Fraction(1, 77), Fraction(2, 9), Fraction(4, 7):
        count = ma.solve(standard.target, "conflicts", margin).count
        assert curve.at(margin) == (count, count)
        assert standard.target.count(standard.push_forward(curve.solution(margin)), margin) == count
    assert [step["count"] for step in curve.records()] == [step.count for step in curve.steps]
    assert f"{len(curve.steps)} steps" in str(curve)


def test_a_stopped_curve_has_intervals():
    curve = ma.margin_curve(gaussian_classes(200, 12, distance=0.5), time_limit=0.05)
    assert not curve.complete
    assert curve.legal_margin is None
    assert curve.at(0.001).low < curve.at(0.001).high
    assert "opt_μ, unsettled" in [text.get_text() for text in curve.plot().legends[0].texts]


def test_a_comparison_has_the_legal_margin_and_plots_every_step():
    problem = load("tiny_dhem")
    comparison = pickle.loads(pickle.dumps(ma.compare(problem, [0.9])))
    low, high = (Fraction(comparison.to_dict()[k]) for k in ("legal_margin", "legal_margin_bound"))
    optimum, rows = comparison.optimum.low, list(problem.points)
    assert oracle.dhem(rows, None, low**2) == optimum > oracle.dhem(rows, None, high**2)
    (line,) = (each for each in comparison.plot().axes[0].lines if each.get_label() == "opt_μ")
    assert set(line.get_ydata()) == {step.count for step in ma.margin_curve(problem, 0.9).steps}

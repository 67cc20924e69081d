"""The simplest of the best, whichever engine found the best."""

import cards
import numpy as np
import pytest

import maxagree as ma
from maxagree.constraints import IntegerWeights, MaxFeatures


@pytest.mark.parametrize("seed", range(100, 124))
def test_the_fewest_features_and_then_the_smallest_points(seed):
    problem, best = cards.draw(seed)
    is_integer = any(isinstance(each, IntegerWeights) for each in problem.constraints)
    result = ma.solve(problem, "auto" if seed % 2 else "integer" if is_integer else "cones")
    cards.assert_simplest(result, best)
    assert not result.notes


def test_points_that_tie_are_as_small_as_can_be():
    X = np.indices([2] * 3).reshape(3, -1).T
    problem = ma.BSH(np.hstack([X, X[:, :1]]), X @ [2, 1, 1] > 2.5)
    start = ma.Halfspace([9, 8, 7, 9], 24)
    for limit in (IntegerWeights(50), MaxFeatures(4)):
        w = ma.solve(problem.subject_to(limit), start=start).solution.w
        assert sorted(w) == [0, 1, 1, 2]


def test_at_a_margin_the_count_is_kept():
    problem = ma.BSH([[1, 1, 0], [-1, -1, 0], [2, 2, 1]], [1, -1, 1]).subject_to(IntegerWeights(5))
    result = ma.solve(problem, margin=0.1)
    assert (result.count, sorted(result.solution.w)) == (3, [0, 0, 1])


def test_a_note_says_when_no_time_was_left_for_it():
    problem = ma.BSH([[0, 0], [1, 1]], [0, 1]).subject_to(IntegerWeights(5))
    result = ma.solve(problem, start=ma.Halfspace([4, 5], 1), time_limit=0)
    assert result.status == "optimal"
    assert "fewer features may reach this count too" in result.notes[0]


def test_without_limits_a_wide_tie_goes_to_a_halfspace_like_logistic_regression():
    linear_model = pytest.importorskip("sklearn.linear_model")
    problem = ma.instances.load("sonar").take(np.arange(0, 208, 2))
    X = problem.points.floats()
    scaled = (X - X.mean(axis=0)) / X.std(axis=0)
    fitted = linear_model.LogisticRegression().fit(scaled, problem.labels).coef_[0]
    result = ma.solve(problem)
    assert result.count == len(problem)
    assert np.corrcoef(np.array(result.solution.w, float) * X.std(axis=0), fitted)[0, 1] > 0.9

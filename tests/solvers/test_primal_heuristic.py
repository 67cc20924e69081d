"""Every search has a good solution to start from, on tables of any shape, dense or sparse."""

import json

import numpy as np
import pytest
from scipy import sparse

import maxagree as ma
from maxagree.constraints import MaxErrors, MaxFeatures, Required, Signs
from maxagree.exact.margin import Margin
from maxagree.solvers.budget import Budget
from maxagree.solvers.primal_heuristic import primal_heuristic
from maxagree.solvers.task import Task


def guessed(problem, margin=0):
    task = Task(problem, Margin.of(margin), Budget())
    primal_heuristic(task, 0, task.budget)
    return task


def planted(rows, columns, flipped, seed=0):
    """Columns in very different units, and labels of which the first few are flipped."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, columns))
    y = np.where(X @ rng.standard_normal(columns) > 0.5, 1, -1)
    y[:flipped] *= -1
    return (X + 50 * rng.standard_normal(columns)) * 10 ** rng.uniform(-5, 5, columns), y


def mostly_zeros(clash):
    rng = np.random.default_rng(0)
    X = sparse.csr_array(sparse.random(3000, 20_000, density=0.001, random_state=rng))
    y = rng.choice([-1, 1], 3000)
    return (sparse.vstack([X, X[:5]]), np.append(y, -y[:5])) if clash else (X, y)


@pytest.mark.parametrize(
    ("rows", "columns", "flipped"), [(600, 5, 30), (6000, 5, 300), (3000, 30, 150), (40, 900, 0)]
)
def test_it_is_as_good_as_the_planted_hyperplane(rows, columns, flipped):
    problem = ma.BSH(*planted(rows, columns, flipped))
    answer = guessed(problem)
    assert answer.count == problem.count(answer.solution) >= rows - 1.05 * flipped
    assert answer.solution == guessed(problem).solution


def test_one_hot_columns_do_as_well_as_their_planted_scores():
    rng = np.random.default_rng(0)
    X = np.eye(10)[rng.integers(10, size=(3000, 5))].reshape(3000, 50)
    y = np.where(X @ rng.standard_normal(50) > 0, 1, -1)
    y[:150] *= -1
    assert guessed(ma.BSH(X, y)).count >= 2845


def test_with_a_margin_it_is_as_good_as_the_planted_hemisphere():
    rng = np.random.default_rng(0)
    rays = rng.standard_normal((2000, 15)) + 1.5 * np.eye(15)[0]
    problem, margin = ma.DHem(rays), Margin.of("1/4")
    planted_count = problem.count(ma.Halfspace(np.eye(15)[0]), margin)
    assert guessed(problem, margin).count >= planted_count


@pytest.mark.parametrize("rows", [60, 6000])
@pytest.mark.parametrize("method", ["auto", "cones", "conflicts", "milp", "brute", "approximate"])
def test_with_no_time_the_larger_class_is_still_right(method, rows):
    X, y = planted(rows, 4, rows // 4)
    problem = ma.BSH(X, y)
    if method == "approximate":
        result = ma.approximate(problem, margin=0.01, time_limit=0)
    else:
        result = ma.solve(problem, method, time_limit=0)
    assert result.count >= max((y > 0).sum(), (y < 0).sum())


@pytest.mark.parametrize("constraint", [Required(range(40)), MaxFeatures(1), Signs(["x1"], ["x2"])])
def test_it_is_never_infeasible(constraint):
    problem = ma.BSH(*planted(400, 4, 20)).subject_to(constraint)
    answer = guessed(problem)
    assert answer.count == -1 if answer.solution is None else problem.feasible(answer.solution)


def test_numbers_beyond_floats_get_an_answer():
    problem = ma.BSH([["1e400", 1], ["-1e400", 2], [1, "1e-400"], [2, 5]], [1, -1, 1, -1])
    assert guessed(problem).count >= 3


def test_a_separable_sparse_table_is_solved_saved_and_predicted(tmp_path):
    X, y = mostly_zeros(clash=False)
    result = ma.solve(ma.BSH(X, y))
    assert (result.status, result.count) == ("optimal", 3000)
    assert (result.predict(X) == y).all()
    ma.write(result, tmp_path / "result.json")
    assert (tmp_path / "result.json").stat().st_size < 4_000_000
    assert ma.read(tmp_path / "result.json") == result.problem


@pytest.mark.parametrize("method", ["auto", "conflicts", "milp"])
def test_a_table_too_large_to_search_gets_the_primal_heuristic_and_a_sound_bound(method):
    result = ma.solve(ma.BSH(*mostly_zeros(clash=True)), method)
    assert (result.count, result.bound, result.method) == (3000, 3005, "heuristic")
    assert "too large for an exact search" in result.notes[0]


def test_approximate_and_the_estimator_take_it_too():
    from maxagree.sklearn import MaxAgreementClassifier

    X, y = mostly_zeros(clash=False)
    result = ma.approximate(ma.BSH(X, y), margin=0.1)
    assert (result.status, result.details["guarantee_reached"]) == ("optimal", True)
    model = MaxAgreementClassifier().fit(X, y)
    assert (model.status_, model.score(X, y)) == ("optimal", 1)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [([{"3": "1"}], "'3' is not a column from 1 to 2"), ([{"2": "x"}], "row 1, column 2")],
)
def test_a_bad_sparse_row_is_named(tmp_path, rows, cause):
    document = {"format": "maxagree-instance", "version": 2, "problem": "dhem"}
    path = tmp_path / "bad.json"
    path.write_text(json.dumps(document | {"columns": ["a", "b"], "sparse_points": rows}))
    with pytest.raises(ma.InputError, match=cause):
        ma.read(path)


def test_the_primal_heuristic_obeys_signs_and_caps():
    rng = np.random.default_rng(0)
    X = rng.integers(-99, 100, (3000, 9))
    y = X[:, 0] + X[:, 1] - X[:, 2] / 4 + rng.normal(0, 40, 3000) > 0
    problem = ma.BSH(X, y.astype(int))
    problem = problem.subject_to(Signs(problem.columns), MaxErrors(100, ~y))
    answer = guessed(problem)
    assert problem.feasible(answer.solution) and answer.count > 2400

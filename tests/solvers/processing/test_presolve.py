import cone_families as families
import numpy as np
import pytest

import maxagree as ma
from maxagree.solvers.budget import Budget
from maxagree.solvers.processing.presolve import presolve


@pytest.mark.parametrize("family", families.TIDY + families.ROUGH)
def test_a_generic_direction_keeps_its_count(family):
    for seed in range(25):
        rng = np.random.default_rng(seed)
        rows = rng.integers(1, 40) if seed % 8 else 400  # Of many rows, only a sample is reduced.
        problem = family(rng, rows, rng.integers(1, 6))
        small = presolve(problem.points.numerators, problem.weights)
        if len(small.rows):
            direction = rng.integers(-(2**60), 2**60, small.rows.shape[1]).tolist()
            right = small.rows.astype(object) @ direction > 0
            count = small.offset + small.unit * int(small.weights[right].sum())
            assert problem.count(ma.Halfspace(small.lift(direction))) == count, seed


def test_equal_rays_merge_and_opposite_ones_cancel():
    rows = np.array([[1, 2], [2, 4], [-3, -6], [0, 0], [5, 0], [-1, 0], [0, 1]])
    small = presolve(rows, np.array([2, 6, 4, 9, 3, 3, 2]))
    assert (small.weights.tolist(), small.unit, small.offset) == ([2, 1], 2, 7)


def test_a_column_that_only_one_row_sees_is_kept():
    rows = np.random.default_rng(0).integers(-99, 99, (5000, 2)) @ [[1, 0, 1, 2], [0, 1, 1, 3]]
    assert presolve(rows, np.ones(5000, int)).rows.shape[1] == 2
    rows[1234, 3] += 1
    assert presolve(rows, np.ones(5000, int)).rows.shape[1] == 3


def test_scales_and_offsets_come_off():
    rng = np.random.default_rng(1)
    X = rng.integers(0, 9, (50, 2)).astype(object) * [10**25 + 7, 3] + [5, 10**40]
    assert abs(presolve(families.labelled(rng, X), np.ones(50, int)).rows).max() < 20


def test_a_change_of_lattice_comes_off():
    rng = np.random.default_rng(2)
    rows = rng.integers(-3, 4, (500, 4)).astype(object) @ rng.integers(-(10**15), 10**15, (4, 4))
    assert abs(presolve(rows, np.ones(500, int)).rows).max() == 3


def test_it_can_be_stopped():
    rows = np.arange(600_000).reshape(-1, 3)
    with pytest.raises(ma.Stop):
        presolve(rows, np.ones(len(rows), int), Budget(0).poll)


def test_a_wide_table_is_only_merged():
    rows = np.tile(np.arange(100), (3, 1)) * [[1], [2], [-1]]
    small = presolve(rows, np.ones(3, int))
    assert small.rows.tolist() == [list(range(100))]
    assert small.lift([1] * 100) == [1] * 100


@pytest.mark.parametrize("dependent", [0, 4])
def test_many_columns_of_long_numbers_keep_their_values_and_lose_dependent_ones(dependent):
    rows = np.random.default_rng(0).integers(-(2**61), 2**61, (90, 58)).astype(object)
    rows = np.hstack([rows[:, :dependent] - 3 * rows[:, 1 : dependent + 1], rows])
    small = presolve(rows, np.ones(90, np.int64))
    assert small.rows.shape == (90, 58)
    direction = np.array(range(-29, 29), dtype=object)
    lifted = np.array(small.lift(direction), dtype=object)
    assert ((small.rows @ direction > 0) == (rows @ lifted > 0)).all()
    assert not (rows @ small.basis[58:].T).any()


@pytest.mark.parametrize("share", [0.4, 0.75])
def test_the_common_zeros_of_points_on_a_plane_become_axes(share):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 999, (200, 4))
    on_plane = rng.random(200) < share
    X[on_plane, 2:] = X[on_plane, :2] @ [[3, -5], [4, 2]] + 7
    problem = ma.BSH(X, rng.random(200) < 0.3)
    rows = presolve(problem.inequalities(), problem.weights).rows
    assert (rows[on_plane] == 0).all(axis=0).sum() == 2
    assert ma.solve(problem, "cones").details["nodes"] < 200_000

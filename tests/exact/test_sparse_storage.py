"""A table that is stored without its zeros means the same as one that is stored with them."""

import pickle
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

import maxagree as ma
from maxagree.exact.matrix import Matrix
from maxagree.exact.numbers import to_fraction
from maxagree.exact.sparse import SparseRows


def mostly_zeros(kind, seed=0, shape=(400, 300)):
    rng = np.random.default_rng(seed)
    values = rng.integers(-3, 4, shape) if kind == "whole" else rng.standard_normal(shape)
    table = values * (rng.random(shape) < 0.01)
    table[[0, 7, -1]] = 0
    return table, rng.choice([-1, 1], shape[0]), rng.integers(-2, 3, shape[1]).tolist()


@pytest.mark.parametrize("kind", ["whole", "floats"])
@pytest.mark.parametrize("margin", [0, Fraction(1, 30)])
def test_counts_agree_with_fractions(kind, margin):
    X, y, w = mostly_zeros(kind)
    problem = ma.BSH(sparse.csr_array(X), y)
    assert isinstance(problem.points.stored, SparseRows)
    expected = []
    for row, label in zip(X, y.tolist(), strict=True):
        x = {j: to_fraction(row[j]) for j in np.flatnonzero(row)}
        value = label * (sum(w[j] * x[j] for j in x) - 1)
        needed = margin**2 * (1 + sum(v * v for v in x.values())) * (1 + sum(v * v for v in w))
        expected.append(value > 0 and value**2 >= needed)
    solution = ma.Halfspace(w, 1)
    assert problem.satisfied(solution, margin).tolist() == expected
    reduced = ma.reductions.chain(ma.BSH, ma.DHem).apply(problem, margin)
    assert isinstance(reduced.target.points.stored, SparseRows)
    assert reduced.target.satisfied(reduced.push_forward(solution), margin).tolist() == expected


@pytest.mark.parametrize("kind", ["whole", "floats"])
def test_both_forms_are_equal(kind):
    X, _, _ = mostly_zeros(kind)
    compressed, full = Matrix.of(X), Matrix.of(list(X))
    assert isinstance(compressed.stored, SparseRows)
    assert isinstance(full.stored, np.ndarray)
    assert compressed == full == pickle.loads(pickle.dumps(compressed))
    assert compressed != Matrix.of(mostly_zeros(kind, seed=1)[0])
    assert compressed.lifted() == full.lifted()
    assert compressed[-2] == full[-2]
    for rows in ([5, 0, 5], slice(None, None, -1), X.any(axis=1)):
        assert compressed.take(rows) == full.take(rows)
    assert compressed.nonzero_rows().tolist() == X.any(axis=1).tolist()
    assert np.allclose(compressed.stored_floats().toarray(), X)


def test_what_needs_the_zeros_declines_a_table_that_is_too_large():
    X = sparse.eye_array(20_000, format="csr")
    problem = ma.BSHH(X, np.ones(20_000))
    assert problem.count(ma.Halfspace([1, -1] * 10_000)) == 10_000
    with pytest.raises(ma.InputError, match="20,000 x 20,000 with its zeros filled in"):
        problem.formulate()


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_large_array_means_its_shortest_decimals(dtype):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((340, 300)) * 10.0 ** rng.integers(-9, 18, (340, 300))
    X[:, ::3] = rng.integers(-999, 999, (340, 100)) / 10.0 ** rng.integers(0, 12, (340, 100))
    X = X.astype(dtype)
    points = Matrix.of(X)
    for i in range(0, 340, 10):
        assert points[i] == tuple(Fraction(str(value)) for value in X[i])


def random_formula(n, m):
    rng = np.random.default_rng(n)
    clauses = rng.integers(1, n + 1, (m, 2)) * rng.choice([-1, 1], (m, 2))
    return ma.MaxE2Sat(n, clauses), (rng.random(n) < 0.5).tolist()


@pytest.mark.parametrize("target", ["bsh", "dhem", "dob", "back to bsh"])
def test_a_formula_reduces_to_points_that_would_not_fit_with_their_zeros(target, tmp_path):
    formula, values = random_formula(20_000, 300)
    if target == "back to bsh":
        way = ma.reductions.chain("max2sat", "dhem") >> ma.reductions.Project()
    else:
        way = ma.reductions.chain("max2sat", target)
    ma.write_reduced(way.apply(formula), path := tmp_path / "reduced.json")
    reduced = ma.read_reduced(path)
    assert not reduced.target.points.fits_dense
    assert path.stat().st_size < 500_000
    true = sum(any(values[abs(x) - 1] == (x > 0) for x in c) for c in formula.clauses.tolist())
    solution = reduced.push_forward(ma.Assignment(values))
    assert reduced.target.count(solution) == true + 6 * 300
    assert list(reduced.pull_back(solution).values) == values


def test_a_formula_with_more_variables_than_a_table_has_columns_is_declined():
    with pytest.raises(ma.InputError, match="limit of 100000 columns"):
        ma.reductions.ClauseGadget().apply(ma.MaxE2Sat(10**7, [(1, 2)]))


@pytest.mark.parametrize("kind", ["whole", "floats"])
def test_a_ball_counts_sparse_points_as_fractions_do(kind):
    X, _, w = mostly_zeros(kind)
    center = {j: Fraction(w[j], 3) for j in range(4)}
    inside = [
        sum((to_fraction(row[j]) - center.get(j, 0)) ** 2 for j in {*row.nonzero()[0], *center}) < 9
        for row in X
    ]
    ball = ma.Ball(center.get(j, 0) for j in range(X.shape[1]))
    assert ma.DOB(X, 3).satisfied(ball).tolist() == inside
    assert 0 < sum(inside) < len(X)

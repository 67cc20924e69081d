"""Separable data is answered without a search."""

from fractions import Fraction

import numpy as np
import pytest

import maxagree as ma
from maxagree.reductions import chain
from maxagree.solvers.budget import Budget
from maxagree.solvers.engines.separable.running import _linear_program, separate

import oracle

pytestmark = pytest.mark.filterwarnings("error")


def as_dhem(problem):
    return chain(ma.BSH, ma.DHem).apply(problem).target


def planted(m, d):
    rng = np.random.default_rng(m)
    X = rng.integers(-1000, 1000, (m, d))
    return X, X @ rng.standard_normal(d) > 50


def is_separated(problem):
    solution = separate(problem, Budget())
    return solution is not None and problem.count(solution) == problem.size


@pytest.mark.parametrize("name", ["wdbc", "sonar", "iris_setosa"])
def test_real_data(name):
    assert is_separated(as_dhem(ma.instances.load(name)))


@pytest.mark.parametrize("shape", [(1, 1), (5, 40), (200, 100), (900, 150), (20_000, 3)])
def test_any_shape(shape):
    assert is_separated(as_dhem(ma.BSH(*planted(*shape))))


@pytest.mark.parametrize("offset", [0, 10**25])
def test_scaled_shifted_and_dependent_columns(offset):
    X, y = planted(300, 12)
    X = np.column_stack([X, X[:, 0] + X[:, 1], np.zeros(300, dtype=int)])
    scales = np.array([Fraction(10) ** (12, -9, 0)[j % 3] for j in range(14)])
    assert is_separated(as_dhem(ma.BSH(X * scales + offset, y)))


def test_it_agrees_with_brute_force_on_lattices():
    answers = set()
    for seed in range(80):
        rng = np.random.default_rng(seed)
        problem = ma.DHem(rng.integers(-2, 3, (rng.integers(1, 8), rng.integers(1, 5))))
        separable = oracle.dhem(list(problem.points)) == problem.size
        assert (separate(problem, Budget()) is not None) == separable == is_separated(problem)
        answers.add(separable)
    assert answers == {False, True}


def test_it_says_none_for_data_with_errors():
    assert separate(as_dhem(ma.instances.load("haberman")), Budget()) is None


def test_the_linear_program_can_be_interrupted():
    class StopsSoon(Budget):
        polls = 0

        def should_stop(self):
            self.polls += 1
            return self.polls > 1

    X, y = planted(400, 60)
    rows = np.column_stack([X / 1000, np.ones(400)]) * np.where(y, 1, -1)[:, None]
    assert (rows @ _linear_program(rows, Budget()) > 0).all()
    assert _linear_program(rows, StopsSoon()) is None

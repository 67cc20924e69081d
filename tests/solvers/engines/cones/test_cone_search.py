import pickle
from fractions import Fraction

import cone_families as families
import numpy as np
import pytest
from test_cone_proofs import Slow

import maxagree as ma
from maxagree.errors import InputError
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options
from maxagree.solvers.engines.cones import ENGINE
from maxagree.solvers.engines.cones.search import ConeSearch
from maxagree.solvers.engines.cones.values import Rows
from maxagree.solvers.processing.presolve import presolve
from maxagree.solvers.race import run_alone

import oracle

SLOW = ENGINE.tuned(plain=Slow)


def optimum(problem, **settings):
    outcome = run_alone(ENGINE, problem, Options(**settings), Budget())
    assert problem.count(outcome.solution) == outcome.bound
    return outcome.bound


def brute_force(problem):
    return oracle.dhem(problem.points.numerators.tolist(), problem.weights)


class StopAfter(Budget):
    """Stops after this number of looks at the clock."""

    looks = 0

    def should_stop(self):
        self.looks -= 1
        self.cut_short = self.looks < 0
        return self.cut_short


@pytest.mark.parametrize("family", families.TIDY + families.ROUGH)
def test_agrees_with_brute_force(family):
    for seed in range(400 if family in families.TIDY else 40):
        rng = np.random.default_rng(seed)
        d = rng.choice([1, 2, 3, 4], p=[0.1, 0.5, 0.35, 0.05])
        problem = family(rng, rng.integers(1, 13 if d < 3 else 8), d)
        assert optimum(problem, heuristics=False) == brute_force(problem), seed


def test_the_heuristic_changes_no_optimum():
    for seed in range(20):
        problem = families.affine(np.random.default_rng(seed), 40, 4)
        assert optimum(problem, heuristics=False) == optimum(problem)


@pytest.mark.parametrize(
    "disguise",
    [
        lambda X: X * np.array([Fraction(1, 10**9), 10**12, 1]),
        lambda X: X + np.array([10**15, Fraction(1, 3), -(10**30)]),
        lambda X: X @ np.array([[1, 10**8, 0], [1, 10**8 + 1, 0], [0, 5, 1]]),
        lambda X: np.column_stack([X, X[:, 0] - 2 * X[:, 1], np.full(len(X), 7), 0 * X[:, 0]]),
    ],
    ids=["scales", "offsets", "shear", "dependent columns"],
)
def test_an_exact_affine_map_changes_no_optimum(disguise):
    rng = np.random.default_rng(1)
    X, y = rng.integers(0, 6, (150, 3)), rng.integers(0, 2, 150)
    plain, disguised = (ma.solve(ma.BSH(A, y), "cones") for A in (X, disguise(X.astype(object))))
    assert (disguised.count, disguised.status) == (plain.count, "optimal")


def test_a_sliver_is_not_taken_for_a_tie():
    # The middle point is 4e-17 off the line through the others, which is enough to cut it off.
    y = [1, -1, 1]
    assert ma.solve(ma.BSH([[0.1, 1], [0.2, 2], [0.3, 3]], y), "cones").count == 2
    assert ma.solve(ma.BSH([[0.1, 1], [0.2, 2], [0.1 * 3, 3]], y), "cones").count == 3


def test_many_rows_through_one_long_ray():
    rng = np.random.default_rng(2)
    flat = families.labelled(rng, rng.integers(-20, 20, (300, 2)))
    lifted = np.column_stack([flat, np.zeros(300, int)]).astype(object)
    lifted = np.vstack([lifted, [[1, 2, 3, 1]]])  # Right whatever happens to the others.
    mixing = rng.integers(-(10**17), 10**17, (4, 4)).astype(object)
    assert optimum(ma.DHem(lifted @ mixing), heuristics=False) == optimum(ma.DHem(flat)) + 1


def test_categorical_features_do_not_make_the_search_grind():
    rng = np.random.default_rng(300)
    X = np.column_stack([rng.integers(0, levels, 300) for levels in (2, 2, 3, 3, 4, 9)])
    y = (X - X.mean(0)) / X.std(0) @ rng.normal(size=6) + rng.normal(size=300) > 0
    result = ma.solve(ma.BSH(X, y), "cones")
    assert result.status == "optimal"
    assert result.details["nodes"] < 3_000_000  # Splitting alone takes over ten million.


@pytest.mark.parametrize(
    "rows, count",
    [([[0, 0]], 0), ([[1, 2], [-2, -4]], 1), ([[3], [-1], [-2], [0]], 2), ([[1, 0], [0, 0]], 1)],
)
def test_presolve_may_leave_little_or_nothing(rows, count):
    assert optimum(ma.DHem(rows)) == count


def test_threads_agree():
    problem = families.gaussian(np.random.default_rng(3), 150, 5)
    assert optimum(problem, threads=2) == optimum(problem)


def test_one_thread_repeats_itself():
    problem = families.gaussian(np.random.default_rng(4), 120, 5)
    assert run_alone(ENGINE, problem, Options(), Budget()) == run_alone(
        ENGINE, problem, Options(), Budget()
    )


def test_a_stopped_run_has_a_sound_bound_that_rises():
    problem = families.gaussian(np.random.default_rng(5), 150, 5)
    best, bounds = optimum(problem), []
    for looks in (0, 30, 600):
        budget = StopAfter()
        budget.looks = looks
        outcome = run_alone(SLOW, problem, Options(heuristics=False), budget)
        assert problem.count(outcome.solution) <= best <= outcome.bound
        bounds.append(outcome.bound)
    assert problem.size == bounds[0] > bounds[1] > bounds[2]


def test_a_search_can_be_sent_to_a_worker():
    problem = families.affine(np.random.default_rng(6), 30, 3)
    small = presolve(problem.points.numerators, problem.weights)
    search = ConeSearch(Rows(small.rows, small.weights), problem.size, 1, seed=0)
    (root,) = search.roots()
    copy = pickle.loads(pickle.dumps(search))
    assert copy.work(root, np.array([20]), 10, True) == search.work(root, np.array([20]), 10, True)


def test_too_many_dimensions_are_refused():
    with pytest.raises(InputError, match="more than 64 dimensions"):
        ma.solve(ma.DHem(np.eye(65, dtype=int)), "cones")


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_probes_go_higher_only_if_the_time_limit_rules_out_a_proof(seed):
    problem = families.gaussian(np.random.default_rng(seed), 150, 5)
    best = optimum(problem)

    def bounds(time_limit):
        seen = []
        budget = StopAfter(time_limit=time_limit, progress=lambda *now: seen.append(now[1]))
        budget.looks = 10**9
        assert run_alone(SLOW, problem, Options(), budget).bound == min(seen) == best
        return seen

    def reports_until_nine_tenths_of_the_errors(seen):
        return sum(150 - bound < 0.9 * (150 - best) for bound in seen)

    assert bounds(1e6) == bounds(None)
    hurried, patient = map(reports_until_nine_tenths_of_the_errors, (bounds(0), bounds(None)))
    assert hurried < patient


def test_a_limit_that_just_fits_the_proof_does_not_divert_it():
    # Weighted rows in many dimensions, where the probes overestimate the proof's work.
    rng = np.random.default_rng(10)
    problem = ma.DHem(rng.normal(size=(42, 9)).round(3), rng.integers(1, 100, 42))

    def nodes(time_limit):
        budget = StopAfter(time_limit=time_limit)
        budget.looks = 10**9
        return run_alone(ENGINE, problem, Options(), budget).details["nodes"]

    assert nodes(1.6) == nodes(None)

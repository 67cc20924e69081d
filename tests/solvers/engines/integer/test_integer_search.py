"""Both searches for integer weights against brute force, with their certificates."""

import gzip
import random
from fractions import Fraction

import numpy as np
import pytest
from constrained import HALFSPACES, assert_proved, draw
from integer_cases import NUMBERS, awkward, noisy

import maxagree as ma
from maxagree.constraints import IntegerWeights, Linear, MaxErrors, MaxFeatures, Required, Signs
from maxagree.limits import MAX_INTEGER_WEIGHT
from maxagree.proofs.stream import ProofError
from maxagree.solvers.engines.integer import CUTS, INTERVALS


@pytest.fixture(params=[INTERVALS, CUTS], ids=["intervals", "cuts"])
def either_search(request):
    """One of the searches, which must find the optimum without a first guess."""
    return request.param.tuned(heuristics=False)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "proof"


def assert_certified(problem, optimum, path, margin=0, method="integer"):
    result = ma.solve(problem, method, margin, certificate=path)
    assert result.method == "integer"
    assert_proved(result, optimum)
    for reference in (False, True):
        assert ma.check_certificate(problem, path, margin=margin, reference=reference) == optimum
    return result


@pytest.mark.parametrize("kind", HALFSPACES)
def test_random_constraints(kind, either_search, path):
    for seed in range(8):
        problem, _, optimum = draw(kind, seed, always=[IntegerWeights], rows=12)
        assert_certified(problem, optimum, path, method=either_search)


@pytest.mark.parametrize("kind", ["bsh", "dhem"])
def test_random_constraints_at_a_margin(kind, path):
    for seed in range(10):
        problem, margin, optimum = draw(kind, seed, with_margin=True, always=[IntegerWeights])
        assert_certified(problem, optimum, path, margin)


@pytest.mark.parametrize("numbers", NUMBERS)
def test_awkward_numbers_and_item_weights(numbers, either_search, path):
    for seed in (1, 2):
        assert_certified(*awkward(numbers, seed), path, method=either_search)


@pytest.mark.parametrize("step", [1, Fraction("0.12345678901234567890123")])
def test_the_largest_weights_reach_the_real_optimum_despite_ties(step, path):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        X = rng.integers(0, 3, (14, 3)) * np.array([1, 1, step], dtype=object)
        problem = ma.BSH(X.tolist(), rng.choice([1, -1], 14))
        optimum = ma.solve(problem, "brute").count
        assert_certified(problem.subject_to(IntegerWeights(MAX_INTEGER_WEIGHT)), optimum, path)


def test_a_solution_that_needs_large_weights(either_search, path):
    # Both are right if 1000/1001 < w2/w1 < 1001/1002. The simplest such ratio is the mediant.
    wedge = ma.DHem([[-1000, 1001], [1001, -1002]])
    result = assert_certified(wedge.subject_to(IntegerWeights(2003)), 2, path, method=either_search)
    assert result.solution.w == (2003, 2001)
    assert_certified(wedge.subject_to(IntegerWeights(2002)), 1, path, method=either_search)


def test_zero_weights_leave_the_constant_classifier(path):
    problem = ma.BSH([[0], [1], [2]], [1, -1, -1]).subject_to(IntegerWeights(0))
    assert assert_certified(problem, 2, path).solution.w == (0,)
    assert_certified(problem.subject_to(Required([0])), 1, path)
    assert_certified(problem.subject_to(Required([0, 1])), None, path)
    assert_certified(ma.DHem([[0, 0], [0, 0]]).subject_to(IntegerWeights(2)), 0, path)


@pytest.mark.parametrize("rows", [9000, 28_000])
def test_the_first_card_of_a_large_table_sees_both_labels_when_they_alternate(rows):
    rng, y = np.random.default_rng(0), np.resize([1, -1], rows)
    X = rng.integers(-9, 10, (rows, 20)) + 2 * y[:, None]
    planted = np.count_nonzero(y * X.sum(axis=1) > 0)
    result = ma.solve(ma.BSH(X, y).subject_to(IntegerWeights(5)), "integer", time_limit=0)
    assert result.count > 0.95 * planted
    assert result.bound >= planted


def test_the_searches_agree_where_brute_force_cannot_go(path):
    by_intervals, by_cuts = INTERVALS.tuned(slice=0.5), CUTS.tuned(slice=0.5)
    plain = noisy(50, 6, 0.5).subject_to(IntegerWeights(3))
    negatives = plain.labels < 0
    for more in ([], [MaxFeatures(3)], [MaxErrors(1, negatives), Linear({"x1": 1, "x2": 1}, "==")]):
        problem = plain.subject_to(*more)
        optimum = ma.solve(problem, by_intervals, threads=2).count
        assert_certified(problem, optimum, path, method=by_cuts)


def test_each_search_is_chosen_where_it_is_far_better():
    few_errors = noisy(100, 9, 0.35).subject_to(IntegerWeights(20))
    many_errors = noisy(400, 4, 2).subject_to(IntegerWeights(5))
    assert ma.solve(few_errors).details["search"] == "cuts"
    assert ma.solve(many_errors).details["search"] == "intervals"


def test_a_stopped_search_gives_a_feasible_solution():
    plain = noisy(300, 25, 0.5)
    limits = Signs(nonnegative=["x1", "x2"]), MaxErrors(10, plain.labels < 0), MaxFeatures(12)
    problem = plain.subject_to(IntegerWeights(5), *limits)
    result = ma.solve(problem, target=200)
    assert problem.feasible(result.solution)
    assert 200 <= result.count < result.bound


def test_the_method_needs_integer_weights():
    with pytest.raises(ma.InputError, match="a problem without IntegerWeights"):
        ma.solve(noisy(5, 2, 1), "integer")


def lines_of(path):
    return gzip.decompress(path.read_bytes()).decode().splitlines()


def checked(problem, lines, path, margin=0):
    path.write_bytes(gzip.compress("\n".join([*lines, ""]).encode(), 1))
    return ma.check_certificate(problem, path, margin=margin)


def mutated(lines, rng):
    lines, at = list(lines), rng.randrange(1, len(lines) - 1)
    words, how = lines[at].split(), rng.randrange(4)
    if how == 0:
        del lines[at]
    elif how == 1 or len(words) == 1:
        lines[at] = " ".join([rng.choice("bopfcrzlh"), *words[1:]])
    else:
        k = rng.randrange(1, len(words))
        words[k] = str(rng.choice((-1, 0, int(words[k]) + 1, int(words[k]) * 3, 10**30)))
        lines[at] = " ".join(words)
    return lines


def test_no_mutation_proves_less_than_the_optimum(either_search, path):
    plain = noisy(16, 3, 1.5, seed=2)
    problem = plain.subject_to(IntegerWeights(2), MaxErrors(2, plain.labels < 0), MaxFeatures(2))
    optimum = ma.solve(problem, "brute").count
    assert_certified(problem, optimum, path, method=either_search)
    lines, rng = lines_of(path), random.Random(0)
    for _ in range(80):
        with pytest.raises(ProofError):
            checked(problem, [*mutated(lines, rng)[:-1], f"end {optimum - 1}"], path)
    for at in range(1, len(lines) - 1):
        if lines[at][0] in "bprzlh":
            with pytest.raises(ProofError):
                checked(problem, lines[:at] + lines[at + 1 :], path)


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        (["c 0 0 1 3 1", "p 1 0 16777216"], "not shown to conflict"),
        (["c 0 0 1 3 2 4 1", "p 2 0 16777216"], "exceed its cost"),
        (["c 0 0 1 3 2 4 1", "p 2 0 8388608"], "do not close"),
        (["c 0 0 1 3 2 4 1", "r 0", "p 2 0 16777216", "b"], "given up"),
        (["c 0 0 1 3 -1"], "not negative"),
        (["b"], "prove the bound 3"),
    ],
)
def test_each_false_step_is_named(steps, cause, path):
    problem = ma.BSH([[0], [1], [2]], [1, -1, 1]).subject_to(IntegerWeights(5))
    ma.solve(problem, certificate=path)
    start = [lines_of(path)[0], "job 0", "centre 0"]
    assert checked(problem, [*start, "c 0 0 1 3 2 4 1", "p 1 0 16777216", "end 2"], path) == 2
    with pytest.raises(ProofError, match=cause):
        checked(problem, [*start, *steps, "end 2"], path)

import random
from itertools import product

import chow_truth as truth
import numpy as np
import pytest

from maxagree import InputError, chow
from maxagree.chow import BooleanFunction, Perceptron, cuts, programs
from maxagree.chow.census import census
from maxagree.chow.refusals import NEVER


@pytest.mark.parametrize(("n", "number"), [(1, 4), (2, 14), (3, 104), (4, 1882), (5, 94572)])
def test_threshold_functions_are_counted_and_told_apart(n, number):
    found = census(n)
    assert len(found.chow) == len(set(map(tuple, found.chow.tolist()))) == number
    for row in range(0, number, 1 + number // 100):
        assert truth.chow(truth.table_of(found.perceptron(row))) == tuple(found.chow[row])
    if n <= 4:
        assert {tuple(p.table()) for p in chow.perceptrons(n)} == set(truth.threshold_functions(n))


@pytest.mark.parametrize("n", range(5))
def test_every_threshold_function_inverts_to_itself(n):
    for table in truth.threshold_functions(n):
        assert truth.table_of(chow.invert(truth.chow(table))) == table


@pytest.fixture(params=["cuts", "lp", "exact"])
def method(request, monkeypatch):
    def stall(search):
        raise cuts._Stalled

    if request.param == "exact":
        monkeypatch.setattr(cuts._Search, "by_centres", stall)
        return "cuts"
    return request.param


def test_exactly_the_parameters_of_no_perceptron_are_refused(method):
    known = {truth.chow(table) for table in truth.threshold_functions(3)}
    for parameters in product(range(9), range(5), range(5), range(5)):
        if parameters in known:
            assert truth.chow(truth.table_of(chow.invert(parameters, method=method))) == parameters
        else:
            with pytest.raises(chow.NoPerceptronError):
                chow.invert(parameters, method=method)


def test_near_misses_at_five_variables_are_decided(method):
    rows, r = census(5).chow.tolist(), random.Random(1)
    known = set(map(tuple, rows))
    for parameters in r.sample(rows, 40):
        parameters = [*parameters[:-1], parameters[-1] + r.choice((-1, 0, 1))]
        try:
            found = truth.chow(truth.table_of(chow.invert(parameters, method=method)))
        except chow.NoPerceptronError:
            assert tuple(parameters) not in known
        else:
            assert found == tuple(parameters)


def test_the_lps_find_weights_unaided():
    table = truth.table([34, 21, 20, 13, 8, 7, 5, 3, 1], 57)
    assert truth.table(*programs.by_lp(truth.chow(table), NEVER)) == table


@pytest.mark.parametrize(
    ("weights", "threshold"),
    [
        (np.random.default_rng(0).normal(size=18), 0.3),
        ([2**i for i in range(30)], 0x2AAAAAAA),
        ([2**i for i in range(9)] * 2, 512),
        (range(-30, 50), 400),
        ([7] * 5 + [1] * 100, 90),
    ],
)
def test_larger_perceptrons_invert(weights, threshold):
    parameters = chow.parameters(weights, threshold)
    assert chow.parameters(chow.invert(parameters)) == parameters


@pytest.mark.parametrize(
    ("parameters", "reason"),
    [
        ([5, 1, 1], "m = 5 is not between"),
        ([1, 2, 0], "a_1 must be between 0 and 1"),
        ([1.5, 1, 1], "not a whole number"),
        ([2, 1, 1], "only the constants"),
        ([2, 2, 2], "no Boolean function"),
        ([7, 5, 5, 5, 5], "weighted average"),
    ],
)
def test_a_refusal_gives_its_reason(parameters, reason):
    with pytest.raises(chow.NoPerceptronError, match=reason):
        chow.invert(parameters)


def test_running_out_of_time_claims_nothing():
    parameters = chow.parameters(range(1, 11), 27)
    for method in ("cuts", "lp"):
        with pytest.raises(chow.UndecidedError, match=r"^the search ran out of time after 0 s$"):
            chow.invert(parameters, method=method, time_limit=0)
    assert chow.approximate_inverse(parameters, time_limit=0).stopped
    assert chow.inverse_banzhaf(range(1, 9), time_limit=0).stopped
    assert chow.learn(chow.Oracle([1] * 7, 0), time_limit=0).stopped


def test_smallest_weights_match_a_search_of_all_small_weights():
    for table, least in random.Random(2).sample(sorted(truth.threshold_functions(4).items()), 60):
        found = chow.smallest_weights(BooleanFunction(table))
        assert (truth.table_of(found), sum(map(abs, found.weights))) == (table, least)


def test_sizes_beyond_a_method_are_refused():
    for call in (
        lambda: chow.smallest_weights([1] * 60, 30),
        lambda: chow.invert(chow.parameters([1] * 60, 30), method="lp"),
        lambda: chow.perceptrons(6),
        lambda: chow.as_bsh(Perceptron([1] * 60, 30)),
    ):
        with pytest.raises(chow.TooLargeError, match=r"n = \d+.*[;:] "):
            call()


@pytest.mark.parametrize("noise", [0, 0.001])
def test_the_approximate_inverse_is_close_and_knows_its_residual(noise):
    generator = np.random.default_rng(3)
    target = Perceptron([300, 200, *generator.integers(-50, 50, size=38)], 310)
    given = np.array(chow.probabilities(target), dtype=float) + noise * generator.normal(size=41)
    near = chow.approximate_inverse(probabilities=given)
    reached = np.array(chow.probabilities(near.perceptron), dtype=float)
    assert near.residual == pytest.approx(np.abs(reached - given).max(), abs=1e-10)
    error = chow.estimate_disagreement(target, near.perceptron, samples=20_000).values[0]
    assert error < 0.001 + 20 * noise


def test_the_approximate_inverse_of_exact_small_parameters_is_exact():
    for table in truth.threshold_functions(2) | threshold_sample():
        near = chow.approximate_inverse(truth.chow(table))
        assert (truth.table_of(near.perceptron), near.residual) == (table, 0)


def threshold_sample():
    return dict(random.Random(4).sample(sorted(truth.threshold_functions(4).items()), 20))


def test_impossible_probabilities_leave_a_large_residual():
    assert chow.approximate_inverse(probabilities=[0.5] + [1] * 20).residual > 0.2
    with pytest.raises(InputError, match="far outside"):
        chow.approximate_inverse(probabilities=[14, 12, 12])


def test_the_nearest_perceptron_matches_a_scan_of_them_all():
    r = random.Random(6)
    tables = [
        (0,) * 8,
        (1,) * 8,
        *(tuple(r.choices((0, 1), k=2**n)) for n in (1, 2, 3, 3, 4, 4, 4)),
    ]
    for table in tables:
        n = len(table).bit_length() - 1

        def errors(other, table=table):
            return sum(a != b for a, b in zip(table, other, strict=True))

        near = chow.nearest_perceptron(BooleanFunction(table))
        least = min(map(errors, truth.threshold_functions(n)))
        assert errors(truth.table_of(near.perceptron)) == near.disagreement * 2**n == least
        assert near.status == "optimal"
        labels = chow.as_bsh(BooleanFunction(table)).labels
        assert labels.tolist() == [2 * value - 1 for value in table]

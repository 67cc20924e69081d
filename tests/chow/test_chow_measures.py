import math
import random
from fractions import Fraction

import chow_truth as truth
import numpy as np
import pytest

from maxagree import InputError, chow
from maxagree.chow import BooleanFunction, Perceptron, counting
from maxagree.chow.refusals import NEVER

KINDS = {
    "ties": lambda r: r.randint(-3, 3),
    "wide": lambda r: r.randint(-500, 500),
    "decimal": lambda r: r.randint(-9, 9) / 10,
    "float": lambda r: r.gauss(0, 1),
    "huge": lambda r: r.choice((-1, 1)) * 10**30 + r.randint(-2, 2),
    "fraction": lambda r: Fraction(r.randint(-5, 5), r.randint(1, 7)),
}


@pytest.mark.parametrize("kind", KINDS)
def test_counts_match_the_truth_table(kind):
    r = random.Random(kind)
    for _ in range(60):
        weights = [KINDS[kind](r) for _ in range(r.randint(0, 7))]
        tie = sum(Fraction(str(w)) for w in weights if r.random() < 0.5)
        threshold = tie + r.choice((0, 0, 0, Fraction(1, 3), -50))
        table, perceptron = truth.table(weights, threshold), Perceptron(weights, threshold)
        assert chow.parameters(weights, threshold) == truth.chow(table)
        assert chow.parameters(BooleanFunction(table)) == truth.chow(table)
        assert chow.swings(weights, threshold) == truth.swings(weights, threshold)
        assert tuple(perceptron.table()) == table
        assert tuple(perceptron.evaluate(truth.vertices(len(weights)))) == table


def test_the_three_counting_methods_agree_beyond_truth_tables():
    r = random.Random(0)
    for _ in range(10):
        weights = sorted(r.randint(1, 60) for _ in range(27))
        threshold = r.randint(1, sum(weights))
        by_totals = counting._by_totals(weights, threshold, NEVER)
        assert by_totals == counting._meet_in_the_middle(weights, threshold, NEVER)
        signed, threshold = [w * r.choice((-1, 0, 1)) for w in weights], r.randint(-99, 99)
        p, lifts = counting.float_lifts(signed, threshold)
        assert [p, *(p + lifts)] == pytest.approx(chow.probabilities(signed, threshold), abs=1e-12)


@pytest.mark.parametrize("n", [61, 62, 63, 64, 65, 301])
def test_counts_outgrow_machine_integers_exactly(n):
    m = sum(math.comb(n, k) for k in range(n // 2, n + 1))
    assert chow.parameters(np.ones(n, dtype=np.int8), n // 2)[0] == m
    assert set(chow.swings([1] * n, n // 2)) == {math.comb(n - 1, n // 2 - 1)}


def test_many_unequal_weights_are_counted_as_by_a_plain_table():
    weights = [*random.Random(3).choices(range(1, 9), k=69), 500]

    def winners(voters, quota):
        ways = [1]
        for weight in voters:
            ways = list(map(sum, zip(ways + [0] * weight, [0] * weight + ways, strict=True)))
        return sum(ways[max(quota, 0) :])

    for quota in (1, 150, 700):
        ones = [winners(weights[:i] + weights[i + 1 :], quota - weights[i]) for i in range(70)]
        assert chow.parameters(weights, quota) == (winners(weights, quota), *ones)


def test_the_council_of_1958():
    game = [4, 4, 4, 2, 2, 1], 12
    assert chow.swings(*game) == (10, 10, 10, 6, 6, 0)
    assert chow.banzhaf(*game)[3:] == (Fraction(1, 7), Fraction(1, 7), 0)
    assert chow.banzhaf(*game, normalized=False)[0] == Fraction(10, 32)
    assert chow.mean(*game)[-1] == Fraction(1, 2)
    assert chow.probabilities(*game)[:2] == (Fraction(14, 64), Fraction(12, 32))


def test_a_float_is_its_shortest_decimal():
    assert chow.parameters([0.1, 0.7], 0.8) == (1, 1, 1)  # in floats, 0.1 + 0.7 < 0.8


def test_distances_between_a_callable_and_a_perceptron():
    majority, first = BooleanFunction(lambda v: sum(v) >= 2, n=3), Perceptron([1, 0, 0], 1)
    assert chow.disagreement(majority, first) == Fraction(1, 4)
    assert chow.distance(majority, first) == Fraction(1, 4)
    assert chow.distance(majority, Perceptron([2, 3, 4], 5)) == 0


def test_estimates_keep_their_stated_confidence():
    game = [5, -4, 3, 2, 2, 1, 0], 4
    other = Perceptron([1] * 7, 4)
    cases = [
        (chow.estimate_probabilities, game, chow.probabilities(*game)),
        (chow.estimate_banzhaf, game, chow.banzhaf(*game, normalized=False)),
        (
            chow.estimate_disagreement,
            (Perceptron(*game), other),
            [chow.disagreement(Perceptron(*game), other)],
        ),
    ]
    for estimator, subject, exact in cases:
        found = [estimator(*subject, samples=2000, confidence=0.9, seed=s) for s in range(50)]
        assert sum(e.values == pytest.approx(exact, abs=e.error) for e in found) >= 43
        assert max(e.error for e in found) < 0.05


def test_a_callable_too_large_for_a_table_can_be_sampled():
    function = BooleanFunction(lambda v: v[0] and v[59], n=60)
    with pytest.raises(chow.TooLargeError, match=r"limit is n = 24.*estimate_probabilities"):
        chow.parameters(function)
    found = chow.estimate_probabilities(function, samples=4000)
    assert found.values == pytest.approx([0.25, 0.5, *[0.25] * 58, 0.5], abs=found.error)


def test_long_weights_at_large_n_are_refused_with_the_alternative():
    with pytest.raises(chow.TooLargeError, match=r"at most 44 .* sample"):
        chow.parameters(np.random.default_rng(0).normal(size=60), 0)


@pytest.mark.parametrize("kind", [list, lambda weights: (w for w in weights)])
def test_too_many_voters_are_refused_even_at_a_small_quota(kind):
    with pytest.raises(chow.TooLargeError, match=r"at most 100,000 weights, not 100,001; sample"):
        chow.banzhaf(kind([1] * 100_001), 3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: chow.parameters([1, math.nan], 1), "finite"),
        (lambda: chow.parameters([1, 2]), "threshold"),
        (lambda: chow.parameters(Perceptron([1], 1), 1), "not with a function"),
        (lambda: BooleanFunction("011"), r"2\^n"),
        (lambda: BooleanFunction([0, 1, 2, 0]), "entry 3"),
        (lambda: BooleanFunction(sum), "number of variables"),
        (lambda: BooleanFunction(sum, n=2).table(), "not 2"),
        (lambda: Perceptron([1, 1], 1)([1, 2]), "each 0 or 1"),
        (lambda: chow.mean([1], 2), "no vertex"),
        (lambda: chow.banzhaf([1], 2), "same outcome"),
        (lambda: chow.distance(Perceptron([1], 1), BooleanFunction("0110")), "1 and 2"),
        (lambda: chow.estimate_banzhaf([1], 1, confidence=95), "between 0 and 1"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()

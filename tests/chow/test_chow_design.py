"""The inverse Banzhaf problem, against published counts and a search of all small weights."""

import random
from fractions import Fraction
from functools import cache
from itertools import combinations_with_replacement, product

import chow_truth as truth
import pytest

from maxagree import chow
from maxagree.chow.games import Refutation, complete_games, matching_halves, weights_of

MAJORITIES = [None, *map(Fraction, ("1/2", "3/5", "2/3", "3/4", "9/10", "1"))]


def wins(weight, total, majority):
    return weight >= majority * total and 2 * weight > total


def error(swings, wanted):
    pairs = zip(swings, wanted, strict=True)
    return sum(abs(Fraction(s, sum(swings)) - Fraction(x, sum(wanted))) for s, x in pairs)


@cache
def small_games(n, largest, majority):
    """The rising swings of every vote whose weights are at most this large."""
    tables = set()
    for weights in combinations_with_replacement(range(largest + 1), n):
        sums = list(map(sum, product(*((0, w) for w in weights))))
        quotas = [q for q in set(sums) if wins(q, sums[-1], majority or 0)]
        tables |= {tuple(s >= q for s in sums) for q in sorted(quotas)[: majority and 1]}
    return {tuple(2 * a - m for a in ones) for m, *ones in map(truth.chow, tables)}


def checked(wanted, majority):
    design = chow.inverse_banzhaf(wanted, majority=majority, time_limit=None)
    quota, total = design.quota, sum(design.weights)
    assert design.optimal and wins(quota, total, majority or 0)
    assert majority is None or not wins(quota - 1, total, majority)
    assert design.error == error(truth.swings(design.weights, quota), wanted)
    return design


def test_complete_games_are_as_many_as_published():
    halves = complete_games(7)
    assert len(halves) - 2 == 44_313
    assert sum(len(lows) * len(highs) for lows, highs in matching_halves(halves)) - 2 == 16_175_188


def test_1111_of_the_complete_games_of_six_voters_are_weighted():
    tables = [table for table in complete_games(6) if table[-1] and not table[0]]
    assert sum(not isinstance(weights_of(table, None), Refutation) for table in tables) == 1111


@pytest.mark.parametrize("majority", MAJORITIES[1:])
def test_a_refutation_fits_its_own_game_and_none_that_has_weights(majority):
    found = [(t, weights_of(t, majority)) for t in complete_games(5) if t[-1] and not t[0]]
    weighted = [table for table, answer in found if not isinstance(answer, Refutation)]
    for table, answer in found:
        if isinstance(answer, Refutation):
            fits = [t[answer.winning].all() > t[answer.losing].any() for t in (table, *weighted)]
            assert fits[0] and not any(fits[1:])
        else:
            sums = map(sum, product(*((0, w) for w in answer)))
            assert [wins(weight, sum(answer), majority) for weight in sums] == table.tolist()


@pytest.mark.parametrize("majority", MAJORITIES)
def test_few_voters_get_the_best_design(majority):
    r = random.Random(str(majority))
    for n in (1, 2, 3, 4, 4, 4):
        wanted = [r.choice((0, 1, 1, r.randint(0, 30))) + (i == 0) for i in range(n)]
        least = min(error(swings, sorted(wanted)) for swings in small_games(n, 9, majority))
        design = checked(wanted, majority)
        assert design.error == least or (design.error < least and max(design.weights) > 9)


def test_eight_voters_get_the_best_design():
    planted = truth.swings([11, 23, 2, 7, 17, 5, 13, 3], 54)
    assert checked([1000 * swings + 1 for swings in planted], Fraction(2, 3)).error < 1e-4


def test_the_heuristic_recovers_a_planted_game():
    assert chow.inverse_banzhaf(truth.swings([9, 7, 6, 5, 3, 3, 2, 1, 1], 22)).error == 0


def test_a_fixed_majority_is_kept_and_beats_proportional_weights():
    wanted = [200, 90, *range(1, 39)]
    design = chow.inverse_banzhaf(wanted, majority="2/3")
    assert design.quota - 1 < Fraction(2, 3) * sum(design.weights) <= design.quota
    naive = zip(chow.banzhaf(wanted, 688), wanted, strict=True)
    assert design.error < sum(abs(share - Fraction(x, 1031)) for share, x in naive) / 10
    assert not design.optimal

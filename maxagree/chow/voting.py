"""Banzhaf's measure of power in a weighted vote, which the Chow parameters determine."""

from fractions import Fraction
from typing import Any

from maxagree.chow.functions import Perceptron
from maxagree.chow.measures import parameters
from maxagree.errors import InputError


def swings(weights: Any, quota: Any) -> tuple[int, ...]:
    """For each voter, the number of winning coalitions that lose without that voter: 2a_i - m.

    A coalition wins when its weight is at least the quota. A voter of negative weight swings a
    vote by joining; those swings are counted too, so no count is negative.

    >>> swings([4, 4, 4, 2, 2, 1], 12)  # the Council of the EEC in 1958
    (10, 10, 10, 6, 6, 0)
    """
    m, *ones = parameters(weights, quota)
    return tuple(abs(2 * a - m) for a in ones)


def banzhaf(weights: Any, quota: Any, *, normalized: bool = True) -> tuple[Fraction, ...]:
    """Each voter's share of all swings or, not normalized, chance to decide a random vote."""
    counts = swings(weights, quota)
    total = sum(counts) if normalized else 2 ** len(counts) // 2
    if counts and not total:
        raise InputError("every vote has the same outcome at this quota, so nobody has a share")
    return tuple(Fraction(count, total) for count in counts)


def as_game(weights: Any, quota: Any) -> Perceptron:
    """The perceptron with the same swings and no negative weight."""
    given = Perceptron(weights, quota)
    return Perceptron(
        map(abs, given.weights), given.threshold - sum(min(w, 0) for w in given.weights)
    )

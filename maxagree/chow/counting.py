"""Count the vertices that satisfy w·v >= t, in all and with each v_i = 1.

This is #P-hard, so each method has its ground: a table of totals for small integer weights and
many variables, meeting in the middle for any weights and few variables.
"""

import itertools
from collections.abc import Sequence

import numpy as np
from flint import fmpz_poly

from maxagree.chow.functions import Array, integer_type
from maxagree.chow.refusals import NEVER, TooLargeError, check_time
from maxagree.solvers.budget import Budget

# Meeting in the middle stores 2^(n/2) sums, so it takes at most this many variables.
MIDDLE_LIMIT = 44
# The dynamic programme may cost this many additions of 64-bit words, in a table of this length.
TOTALS_LIMIT = 2 * 10**9
TOTALS_LENGTH_LIMIT = 2 * 10**7
# The answer is n numbers of up to n bits, which at this n is over a gigabyte.
VARIABLE_LIMIT = 100_000
# From this many variables on, counts outgrow machine integers.
_LONG_FROM = 62
# Counting then takes about this many seconds for each variable and each entry of the table.
SECONDS_PER_BIT = 2e-8


def count(weights: Sequence[int], threshold: int, budget: Budget = NEVER) -> tuple[int, ...]:
    """The Chow parameters (m, a_1, ..., a_n) of an integer perceptron."""
    check_variables(len(weights))
    # Writing 1 - v_i for v_i makes a negative weight positive. Zero weights only double counts.
    used = sorted((i for i, w in enumerate(weights) if w), key=lambda i: abs(weights[i]))
    threshold -= sum(w for w in weights if w < 0)
    m, ones = _count_positive([abs(weights[i]) for i in used], threshold, budget)
    doubling = 2 ** (len(weights) - len(used))
    m *= doubling
    result = [m // 2] * len(weights)
    for i, a in zip(used, ones, strict=True):
        result[i] = a * doubling if weights[i] > 0 else m - a * doubling
    return (m, *result)


def check_variables(n: int) -> None:
    if n > VARIABLE_LIMIT:
        raise TooLargeError(
            f"exact counting takes at most {VARIABLE_LIMIT:,} weights, not {n:,}; sample instead "
            "(estimate_probabilities, estimate_banzhaf, or --samples)"
        )


def count_table(table: Array) -> tuple[int, ...]:
    """The sum of a table over the cube, then its sum over each half v_i = 1."""
    ones = []
    while len(table) > 1:
        low, high = table.reshape(2, -1)
        ones.append(int(high.sum()))
        table = np.add(low, high, dtype=np.int64)
    return (int(table[0]), *ones)


def float_lifts(weights: Sequence[int], threshold: int) -> tuple[float, Array]:
    """p_0 and each p_i - p_0 to about 12 digits: the table of totals again, in probabilities."""
    threshold -= sum(w for w in weights if w < 0)
    # The dual function, not F(1 - v), has the same p_i - p_0, and may have a shorter table.
    length = min(threshold, sum(map(abs, weights)) - threshold + 1)
    if length <= 0:
        return float(threshold <= 0), np.zeros(len(weights))
    chances = np.zeros(length)
    chances[0], filled = 1.0, 1
    for weight in sorted(abs(w) for w in weights if w):
        filled = min(filled + weight, length)
        chances[:filled] *= 0.5
        chances[weight:filled] += chances[: max(filled - weight, 0)]
    at_most = np.cumsum(chances)
    short = float(at_most[-1])
    lifts = {w: short - 2 * _losing_with(at_most, w) if w else 0 for w in set(map(abs, weights))}
    p = 1 - short if length == threshold else short
    return p, np.sign(weights) * [lifts[abs(w)] for w in weights]


def _count_positive(weights: list[int], threshold: int, budget: Budget) -> tuple[int, list[int]]:
    """The weights are positive and in rising order."""
    n, total = len(weights), sum(weights)
    if threshold <= 0:
        return 2**n, [2**n // 2] * n
    if 2 * threshold > total + 1:
        # The dual, not F(1 - v), has the smaller threshold and so the shorter table.
        m, ones = _count_positive(weights, total - threshold + 1, budget)
        return 2**n - m, [2**n // 2 - m + a for a in ones]
    cost = _cost_of_totals(n, threshold)
    if n <= MIDDLE_LIMIT and 20 * 2 ** (n / 2) < cost:
        return _meet_in_the_middle(weights, threshold, budget)
    if cost > TOTALS_LIMIT:
        raise TooLargeError(
            f"exact counting needs at most {MIDDLE_LIMIT} non-zero weights, or small integer ones; "
            f"for these {n} the limit is a threshold of about {_longest_table(n):,} once the "
            "weights are whole. Round the weights, or sample (estimate_probabilities, "
            "estimate_banzhaf, or --samples)"
        )
    return _by_totals(weights, threshold, budget)


def _longest_table(n: int) -> int:
    words = 1 if n < _LONG_FROM else 4  # Long integers are this much slower.
    return min(TOTALS_LIMIT // (n * words), TOTALS_LENGTH_LIMIT // words)


def _cost_of_totals(n: int, threshold: int) -> int:
    return TOTALS_LIMIT * threshold // max(_longest_table(n), 1)


def _by_totals(weights: list[int], threshold: int, budget: Budget) -> tuple[int, list[int]]:
    """Dynamic programming: ways[s] is the coefficient of x^s in the product of the 1 + x^w."""
    n = len(weights)
    if n < _LONG_FROM:
        ways: Array = np.zeros(threshold, dtype=np.int64)
        ways[0], filled = 1, 1
        for weight in weights:
            check_time(budget)
            filled = min(filled + weight, threshold)
            ways[weight:filled] += ways[: max(filled - weight, 0)]  # NumPy copies an overlap.
    else:
        check_time(budget, needed=SECONDS_PER_BIT * n * threshold)
        coefficients = _product(weights, threshold).coeffs()
        ways = np.array(coefficients + [0] * (threshold - len(coefficients)), dtype=object)
    at_most = np.cumsum(ways)
    ones = {}
    for weight in set(weights):
        check_time(budget)
        ones[weight] = 2 ** (n - 1) - int(_losing_with(at_most, weight))
    return 2**n - int(at_most[-1]), [ones[weight] for weight in weights]


def _product(weights: list[int], length: int) -> fmpz_poly:
    """The first terms of the product of the 1 + x^w. Long factors multiply fast, by FFT."""
    if len(weights) == 1:
        return fmpz_poly([1]).left_shift(min(weights[0], length)) + 1
    return _product(weights[::2], length).mul_low(_product(weights[1::2], length), length)


def _losing_with(at_most: Array, weight: int) -> float:
    """How many vertices fall short of the threshold though they include this weight.

    With C(s) the number of vertices of total at most s, and D(s) the same without this
    variable, C(s) = D(s) + D(s - w). So D(t - 1 - w) is an alternating sum of values of C.
    """
    if weight >= len(at_most):
        return 0
    terms = at_most[-1 - weight :: -weight]
    last: float = terms[-1] if len(terms) % 2 else 0
    return last + (terms[:-1:2] - terms[1::2]).sum()  # type: ignore[no-any-return]


def _meet_in_the_middle(
    weights: list[int], threshold: int, budget: Budget
) -> tuple[int, list[int]]:
    """Sort the totals of each half; a search then counts the partners of every half-vertex."""
    half, kind = len(weights) // 2, integer_type(sum(weights))
    sides = [_sorted_sums(part, kind, budget) for part in (weights[:half], weights[half:])]
    counts = []
    for (sums, rows), (others, _) in itertools.permutations(sides):
        check_time(budget)
        partners = np.empty(len(sums), dtype=np.int64)
        partners[rows] = len(others) - np.searchsorted(others, threshold - sums)
        counts.append(count_table(partners))
    return counts[0][0], [*counts[0][1:], *counts[1][1:]]


def _sorted_sums(weights: list[int], kind: type, budget: Budget) -> tuple[Array, Array]:
    """All subset sums in rising order, and the row of the truth table that each comes from."""
    sums: Array = np.zeros(1, dtype=kind)
    rows = np.zeros(1, dtype=np.int64)
    for weight in reversed(weights):
        check_time(budget)
        sums, rows = np.concatenate([sums, sums + weight]), np.concatenate([rows, rows + len(rows)])
        order = np.argsort(sums, kind="stable")  # This merges the two sorted runs in linear time.
        sums, rows = sums[order], rows[order]
    return sums, rows

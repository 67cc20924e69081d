"""Chow parameters, their rescalings, and distances between two functions. All are exact."""

from collections.abc import Sequence
from fractions import Fraction
from operator import length_hint
from typing import Any

import numpy as np

from maxagree.chow.counting import check_variables, count, count_table
from maxagree.chow.functions import BooleanFunction, Perceptron, as_function, same_cube
from maxagree.errors import InputError


def parameters(weights: Any, threshold: Any = None) -> tuple[int, ...]:
    """The Chow parameters (m, a_1, ..., a_n) of [w·v >= t], or of a function given alone.

    m vertices satisfy the function, and a_i of them have v_i = 1.

    >>> parameters([4, 4, 4, 2, 2, 1], 12)
    (14, 12, 12, 12, 10, 10, 7)
    >>> parameters(BooleanFunction("0110"))
    (2, 1, 1)
    """
    check_variables(length_hint(weights))  # To convert a million weights takes seconds.
    function = as_function(weights, threshold)
    if isinstance(function, Perceptron):
        return count(*function.integers)
    return count_table(function.table())


def probabilities(weights: Any, threshold: Any = None) -> tuple[Fraction, ...]:
    """Goldberg's p_0 = Pr(F = 1) and p_i = Pr(F = 1 | v_i = 1), for v uniform on the cube."""
    return to_probabilities(parameters(weights, threshold))


def mean(weights: Any, threshold: Any = None) -> tuple[Fraction, ...]:
    """The average satisfying assignment, a / m."""
    m, *ones = parameters(weights, threshold)
    if m == 0:
        raise InputError(
            "no vertex satisfies the function, so it has no mean satisfying assignment"
        )
    return tuple(Fraction(a, m) for a in ones)


def disagreement(first: BooleanFunction, second: BooleanFunction) -> Fraction:
    """The fraction of the cube on which two functions differ."""
    n = same_cube(first, second)
    return Fraction(int(np.count_nonzero(first.table() != second.table())), 2**n)


def distance(first: BooleanFunction, second: BooleanFunction) -> Fraction:
    """The Chow distance, Goldberg's cost c_F(G): the largest difference between their p_i."""
    same_cube(first, second)
    return deviation(probabilities(first), probabilities(second))


def to_probabilities(chow: Sequence[int | Fraction]) -> tuple[Fraction, ...]:
    m, *ones = chow
    size = 2 ** len(ones)
    return (Fraction(m, size), *(Fraction(2 * a, size) for a in ones))


def deviation(first: Sequence[Fraction], second: Sequence[Fraction]) -> Fraction:
    return max(abs(p - q) for p, q in zip(first, second, strict=True))

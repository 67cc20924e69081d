"""Recognising the one kind of small input on which the conflict search is far quicker."""

from fractions import Fraction

import numpy as np

from maxagree.exact.duplicates import merge_equal
from maxagree.exact.matrix import squared_norms
from maxagree.problems import DOB

_MOST_ROWS = 5000
"""A larger table is not even examined, since it will hardly have so few distinct points."""
_MOST_POINTS = 64
"""With more distinct points the conflict search is slow as well."""


def is_small_and_normalised(problem: DOB, squared_radius: Fraction) -> bool:
    """Whether there are few points, most within rounding of the radius from the origin.

    Their last digits then decide, and the box search must cover each near tie with tiny boxes.
    """
    if len(problem) > _MOST_ROWS:
        return False
    points = problem.points
    if len(merge_equal(points.homogeneous(), problem.weights).firsts) > _MOST_POINTS:
        return False
    wanted = points.denominators.astype(object) ** 2 * squared_radius.numerator
    misses = np.abs(squared_norms(points.numerators) * squared_radius.denominator - wanted)
    near = misses * 10**5 < wanted
    return bool(2 * near.sum() > len(problem) and misses[near].any())

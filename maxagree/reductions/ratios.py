"""The papers' measures of an approximation."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from maxagree.errors import InputError
from maxagree.exact.numbers import to_fraction


def relative_error(count: Any, optimum: Any) -> Fraction:
    """(opt - count) / opt, for counts or for profits. It is 0 when the optimum is 0.

    >>> relative_error(19, 20)
    Fraction(1, 20)
    """
    count, optimum = to_fraction(count, "count"), to_fraction(optimum, "optimum")
    if not 0 <= count <= optimum:
        raise InputError(f"the count {count} is not between 0 and the optimum {optimum}")
    return 1 - count / optimum if optimum else Fraction(0)


def is_approximation(count: Any, optimum: Any, *, delta: Any) -> bool:
    """Whether a count is a delta-approximation: its relative error is at most delta."""
    return relative_error(count, optimum) <= to_fraction(delta, "delta")

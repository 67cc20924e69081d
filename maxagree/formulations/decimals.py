"""Short decimals, which keep a model exact, readable and within a solver's range."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction
from functools import cache, lru_cache
from math import isqrt

from maxagree.formulations.printing import number
from maxagree.formulations.program import Number

DIGITS = 12
"""To which an irrational coefficient is rounded: far finer than any solver's tolerance."""
_FINE = 2**60  # A root is first found to within one part in this many.


def rounded(value: Number, digits: int, *, up: bool = False) -> Fraction:
    """Rounded down, or up, to this many significant digits."""
    return quotient(*value.as_integer_ratio(), digits, up=up)


def quotient(above: int, below: int, digits: int, *, up: bool = False) -> Fraction:
    return _fraction(_context(digits, up).divide(above, below))


_fraction = lru_cache(1000)(Fraction)  # With few digits, the rows of a model share a few values.


@cache
def _context(digits: int, up: bool) -> Context:
    return Context(prec=digits, rounding=ROUND_CEILING if up else ROUND_FLOOR)


def root(square: Number, *, up: bool = False) -> Fraction:
    """The square root, rounded down or up."""
    above, below = square.as_integer_ratio()
    scaled = above * below * _FINE**2
    whole = isqrt(scaled)
    near = Fraction(whole + (up and whole**2 < scaled), below * _FINE)
    return rounded(near, DIGITS, up=up)


def exponent(size: Number, smallest: Number, largest: Number) -> int:
    """The power of ten to divide by, if `size` is outside the range that a solver handles well."""
    if not size or smallest <= size <= largest:
        return 0
    return Context(prec=1, rounding=ROUND_FLOOR).divide(size.numerator, size.denominator).adjusted()


def ten_to(power: int) -> Fraction:
    return Fraction(10) ** power


def measured(origin: Number, power: int) -> str:
    """A change of origin and unit, in words."""
    words = [
        f" from {number(origin)}" if origin else "",
        f" in units of 1e{power}" if power else "",
    ]
    return "measured" + "".join(words)


def from_solver(values: Sequence[float | Fraction], digits: int = DIGITS) -> list[Fraction]:
    """A solver's floats as decimals, without the noise that would turn a 0 into -1e-17."""
    if all(isinstance(value, Fraction) for value in values):
        return [Fraction(value) for value in values]
    largest = max(abs(Fraction(value)) for value in values)
    step = ten_to(exponent(largest, 1, 1) - digits)
    return [round(Fraction(value) / step) * step for value in values]

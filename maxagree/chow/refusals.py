"""The ways in which a question about Chow parameters goes unanswered."""

from fractions import Fraction
from numbers import Integral
from typing import Any

from maxagree.errors import InputError
from maxagree.exact.numbers import to_fraction
from maxagree.solvers.budget import GRACE, Budget


class TooLargeError(InputError):
    """The size is beyond the method. The message names the limit and the alternative."""


class NoPerceptronError(InputError):
    """It is proved, in exact arithmetic, that no perceptron has these Chow parameters."""


class UndecidedError(RuntimeError):
    """A search stopped early. Nothing follows about whether an answer exists."""


def check_time(budget: Budget, needed: float = 0) -> None:
    """Give up at the time limit, or before a step of `needed` seconds that would overrun it."""
    if budget.should_stop() or needed > budget.remaining() + GRACE:
        raise UndecidedError(f"the search ran out of time after {budget.time_limit:g} s")


def affordable(size: int, seconds_each: float, budget: Budget) -> tuple[int, Budget]:
    """The size of a last step, less if it would take over half the time, and the time before it."""
    size = int(min(size, (GRACE + budget.remaining()) / 2 / seconds_each))
    return size, budget.child(max(budget.remaining() - size * seconds_each, 0))


NEVER = Budget()


def whole(value: Any, name: str, least: int = 0) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value}")
    return int(value)


def proportion(value: Any, name: str) -> Fraction:
    exact = to_fraction(value, name)
    if not 0 < exact < 1:
        raise InputError(f"{name} must lie strictly between 0 and 1, not {value}")
    return exact

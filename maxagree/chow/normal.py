"""Bring Chow parameters to a normal form, and carry weights back from it.

Each step keeps the question "is this a perceptron's?" unchanged, and uses only integers.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from maxagree.chow.functions import Perceptron
from maxagree.chow.refusals import NoPerceptronError
from maxagree.errors import InputError
from maxagree.exact.numbers import to_fractions

Integers = tuple[list[int], int]
"""Weights and a threshold."""


def read_parameters(values: Any) -> tuple[int, ...]:
    exact = to_fractions(values, "parameters")
    if not exact:
        raise InputError("the parameters are (m, a_1, ..., a_n), so there is at least one")
    for i, value in enumerate(exact):
        if value.denominator != 1:
            raise refusal(
                f"{f'a_{i}' if i else 'm'} = {value} is not a whole number "
                "(the approximate inverse takes estimates)"
            )
    m, *ones = map(int, exact)
    size = 2 ** len(ones)
    if not 0 <= m <= size:
        raise refusal(f"m = {m} is not between 0 and 2^{len(ones)}")
    least, most = max(0, m - size // 2), min(m, size // 2)
    for i, a in enumerate(ones, 1):
        if not least <= a <= most:
            raise refusal(f"with m = {m}, a_{i} must be between {least} and {most}, not {a}")
    return (m, *ones)


def refusal(reason: str) -> NoPerceptronError:
    return NoPerceptronError(f"no perceptron has these parameters: {reason}")


OUTSIDE = "no Boolean function has them either, as they lie outside the hull of all Chow vectors"


@dataclass(frozen=True)
class Ordered:
    """Parameters with the variables negated and sorted so that w_1 >= ... >= w_n >= 0 will do.

    In a perceptron, 2a_i - m has the sign of w_i and grows with it.
    """

    chow: tuple[int, ...]
    order: tuple[int, ...]
    negated: tuple[bool, ...]

    @classmethod
    def of(cls, chow: Sequence[int]) -> "Ordered":
        m, *ones = chow
        upright = [max(a, m - a) for a in ones]
        order = tuple(sorted(range(len(ones)), key=lambda i: -upright[i]))
        return cls((m, *(upright[i] for i in order)), order, tuple(2 * a < m for a in ones))

    def restore(self, weights: Sequence[int], threshold: int) -> Perceptron:
        signed = [0] * len(weights)
        for i, weight in zip(self.order, weights, strict=True):
            signed[i] = -weight if self.negated[i] else weight
            threshold -= weight * self.negated[i]
        return Perceptron(signed, threshold)


@dataclass(frozen=True)
class Peeled:
    """Ordered parameters without the leading variables that can settle the value alone.

    Such variables need weights that grow exponentially, which would starve a search of digits.
    """

    chow: tuple[int, ...]
    vetoes: tuple[bool, ...]
    """For each of them, whether its 0 forces the value 0. If not, its 1 forces the value 1."""

    @classmethod
    def of(cls, chow: Sequence[int]) -> "Peeled":
        m, *ones = chow
        vetoes: list[bool] = []
        removed = 0  # Every remaining a_i has lost this much.
        for a in ones:
            size = 1 << (len(ones) - len(vetoes))
            if not 0 < m < size or a - removed not in (m, size // 2):
                break
            vetoes.append(a - removed == m)
            if not vetoes[-1]:
                m, removed = m - size // 2, removed + size // 4
        ones = [a - removed for a in ones[len(vetoes) :]]
        half = 2 ** len(ones) // 2
        if any(not 0 <= m - a <= a <= half for a in ones):
            raise refusal(OUTSIDE)
        return cls((m, *ones), tuple(vetoes))

    def restore(self, weights: Sequence[int], threshold: int) -> Integers:
        result = list(weights)
        for veto in reversed(self.vetoes):
            result.insert(0, sum(result) - threshold + 1 if veto else threshold)
            threshold += result[0] * veto
        return result, threshold

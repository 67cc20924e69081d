"""How many points a margin needs, what k points guarantee, and what it will cost."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate

from maxagree.exact.margin import Margin

ASTRONOMICAL = 10**300
"""Sizes and counts are cut off here."""


@dataclass(frozen=True)
class Plan:
    """What `approximate` is about to do."""

    k: int
    """The size of the largest subsets."""
    subsets: int
    """How many subsets A_k tries. Equal points count once, and sizes past the rank not at all."""
    points: int
    """The number of distinct points."""
    depth: int | None
    """How deep the pruned search can go, or None if it is not used."""
    exact: bool
    """Whether the subsets are so large that A_k finds the optimum."""

    def __str__(self) -> str:
        k, subsets = count_text(self.k), count_text(self.subsets)
        text = f"k = {k}: {subsets} subsets of {self.points} distinct points"
        if self.depth is not None:
            text += f"; the pruned search, of depth {self.depth}, usually needs far fewer"
        return text


def count_text(number: int) -> str:
    if number >= ASTRONOMICAL:
        return "over 1e+300"
    return f"{number:,}" if number < 10**12 else f"{number:.1e}"


def number_of_subsets(points: int, k: int) -> int:
    """The subsets of 1 to k of the points."""
    for total in accumulate(math.comb(points, size) for size in range(1, min(k, points) + 1)):
        if total >= ASTRONOMICAL:
            return ASTRONOMICAL
    return total if points else 0


def sharp_size(margin: Margin, ball: bool) -> int:
    """floor(1/mu^2) for a hemisphere and floor(1/mu) for a ball, before the dimension's cap."""
    if not margin:
        return ASTRONOMICAL
    return _times_into(margin, 1) if ball else min(math.floor(1 / margin.squared), ASTRONOMICAL)


def pruned_depth(margin: Margin, ball: bool) -> int:
    """floor(1/mu^2) for a hemisphere and floor(2/mu) - 1 for a ball. The dimension is no cap."""
    return _times_into(margin, 2) - 1 if ball and margin else sharp_size(margin, ball)


def papers_size(margin: Margin) -> int:
    """The least k with 1/sqrt(k - 1) <= mu, for a ball. After Lemma 3.8 it is 1 + ceil(4/mu^4)."""
    low, high = 0, ASTRONOMICAL
    while high - low > 1:
        middle = (low + high) // 2
        enough = Margin.sqrt(Fraction(1, middle)) <= margin
        low, high = (low, middle) if enough else (middle, high)
    return high + 1


def margin_of_size(k: int, ball: bool) -> Margin:
    """The greatest margin that needs subsets of k points. A_(k-1) reaches every greater one."""
    return Margin.of(Fraction(1, k)) if ball else Margin.sqrt(Fraction(1, k))


def warm_up_margins(margin: Margin) -> list[Margin]:
    """A few wider margins, then this one. Their quick searches give the last a count to beat."""
    wider = [Fraction(1, 2**step) for step in range(1, 6)]
    return [*(Margin.of(mu) for mu in wider if margin < mu * 2 / 3), margin]


def _times_into(margin: Margin, number: int) -> int:
    """floor(number / mu) for mu = 1 - sqrt(s), which is number (1 + sqrt(s)) / (1 - s)."""
    above, below = margin.inner_squared.as_integer_ratio()
    top = number * below + math.isqrt(number**2 * above * below)
    return min(top // (below - above), ASTRONOMICAL)

"""The papers' measures of an approximation, and the hardness that a chain carries."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.exact.numbers import to_fraction
from maxagree.problems import BSH, MaxE2Sat, Problem
from maxagree.reductions.base import Reduction, check_parts
from maxagree.reductions.nine_points import ClauseGadget

_KNOWN: dict[type[Problem], tuple[Fraction, str]] = {
    MaxE2Sat: (Fraction(1, 22), "Håstad 1997; Ben-David and Simon 2000, Theorem 4.1"),
    BSH: (
        Fraction(3, 418),
        "Ben-David, Eiron and Long 2000; Ben-David and Simon 2000, Theorem 4.2",
    ),
}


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


@dataclass(frozen=True)
class Hardness:
    """Unless P = NP, a chain's target has no polynomial delta-approximation below `delta`."""

    reduction: Reduction
    delta: Fraction
    premise: Fraction
    """The same threshold for the chain's source."""
    citation: str

    def margin(self, n: int) -> Margin:
        """The images of instances of dimension n are legal at this margin; 0 if none is known.

        So the target's relaxation at these margins is as hard.
        """
        return self.reduction.legal_margin(n)

    def __str__(self) -> str:
        source, target = self.reduction.source.__name__, self.reduction.target.__name__
        claim = f"exact algorithm, because {source} has none"
        if self.delta:
            claim = (
                f"delta-approximation for delta < {self.delta}, because "
                f"{source} has none for delta < {self.premise}"
            )
        text = f"Unless P = NP, {target} has no polynomial-time {claim} ({self.citation})."
        assumes = self.reduction.guarantee.assumes
        # Theorem 4.1 is about just those formulas for which the clause gadget has its floor.
        covered = self.citation == _KNOWN[MaxE2Sat][1] and assumes == ClauseGadget.guarantee.assumes
        if self.delta and assumes and not covered:
            text += f" That needs the premise to hold even if {assumes}."
        return text


def hardness(reduction: Reduction, *, premise: Any = None, citation: str = "assumed") -> Hardness:
    """Carry the inapproximability of a chain's source to its target.

    The premise is Theorem 4.1 for MaxE2Sat and Theorem 4.2 for BSH, unless you give a theorem of
    your own: its threshold as `premise`, where 0 says NP-hard and no more, and its `citation`. It
    must hold on the instances that the chain's guarantee assumes.

    >>> from maxagree.reductions import chain
    >>> hardness(chain("max2sat", "dob")).delta
    Fraction(1, 198)
    """
    check_parts(reduction)
    if premise is not None:
        threshold = to_fraction(premise, "premise")
    elif reduction.source in _KNOWN:
        threshold, citation = _KNOWN[reduction.source]
    else:
        raise InputError(
            f"the paper gives no threshold for {reduction.source.__name__}: set premise"
        )
    if threshold < 0:
        raise InputError(f"premise: {threshold} is negative")
    factor = reduction.guarantee.error_factor if threshold else 1
    if factor is None:
        raise InputError(f"{reduction.name} does not limit the growth of a relative error")
    return Hardness(reduction, threshold / factor, threshold, citation)

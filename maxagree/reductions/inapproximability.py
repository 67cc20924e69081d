"""The hardness that a chain carries from its source to its target."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import dropwhile
from typing import Any, NamedTuple

from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.exact.numbers import quoted, to_fraction, to_fractions
from maxagree.hooks import hook
from maxagree.problems import BSH, HalfspaceProblem, MaxCut, MaxE2Sat, Parity, Problem
from maxagree.reductions.base import Chain, Reduction, check_parts
from maxagree.reductions.gadgets import NO_REPEATS
from maxagree.reductions.guarantees import Term
from maxagree.reductions.nine_points import ClauseGadget

Gap = tuple[Fraction, Fraction]


class Premise(NamedTuple):
    """What is known to be hard of a problem."""

    delta: Fraction
    citation: str
    gap: Gap | None = None


PREMISES: dict[type[Problem], Premise] = {
    Parity: Premise(Fraction(1, 2), "Håstad 2001", (Fraction(1), Fraction(1, 2))),
    MaxE2Sat: Premise(Fraction(1, 22), "Håstad 1997; Ben-David and Simon 2000, Theorem 4.1"),
    BSH: Premise(
        Fraction(3, 418), "Ben-David, Eiron and Long 2000; Ben-David and Simon 2000, Theorem 4.2"
    ),
}
"""The default for each source. The second and third follow from the first."""

_SIGNED = "The edges may be negative, and a cut scores the positive ones cut and the others uncut."
_STRONGER = (
    "Stronger bounds are known by other means: for halfspaces, every delta < 1/2 is hard "
    "(Feldman, Gopalan, Khot and Ponnuswami 2006)."
)


@dataclass(frozen=True)
class Hardness:
    """Unless P = NP, a chain's target has no polynomial delta-approximation below `delta`."""

    reduction: Reduction
    delta: Any
    """A fraction. It is infinite if a minimum of 0 is hard to tell from a positive one."""
    premise: Fraction
    """The same threshold for the chain's source."""
    citation: str
    gap: Gap | None = None
    """(c, s): optima of at least c * m and of at most s * m are hard to tell apart. Here m is the
    target's size, with any dropped items, or the source's if the guarantee states no size."""
    conditions: tuple[str, ...] = ()
    """What the theorem rests on beside its premise, such as a step that is only tested."""

    @property
    def remarks(self) -> tuple[str, ...]:
        """What must be said beside the theorem."""
        if self.delta and self.reduction.target is MaxCut:
            return (*self.conditions, _SIGNED)
        is_beaten = 0 < self.delta < 1 / 2 and issubclass(self.reduction.target, HalfspaceProblem)
        return (*self.conditions, _STRONGER) if is_beaten else self.conditions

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
        sentences = [f"Unless P = NP, {target} has no polynomial-time {claim} ({self.citation})."]
        if self.gap:
            sentences.append(
                f"Up to any epsilon, optima of at least {self.gap[0]}*m and of at most "
                f"{self.gap[1]}*m are hard to tell apart."
            )
        return " ".join([*sentences, *self.remarks])


def hardness(
    reduction: Reduction, *, premise: Any = None, gap: Any = None, citation: str = "assumed"
) -> Hardness:
    """Carry the inapproximability of a chain's source to its target.

    The default premise is Håstad's gap for `Parity`, Theorem 4.1 for MaxE2Sat, Theorem 4.2 for BSH,
    and NP-hardness for the textbook's problems. A step of your own is verified first, and one that
    is refuted gives no theorem.

    Args:
        reduction: A single reduction or a chain.
        premise: The source is hard to approximate below this. 0 says NP-hard and no more. From
            the `Hardness` of another chain, its `delta` is taken, and not its gap.
        gap: (c, s): optima of at least c * m and of at most s * m are hard to tell apart.
        citation: Of a premise or gap of your own.

    >>> from maxagree.reductions import FourPoints, ParityClauses, chain
    >>> hardness(chain("max2sat", "dob")).delta, hardness(ParityClauses() >> FourPoints()).delta
    (Fraction(1, 198), Fraction(1, 70))
    """
    check_parts(reduction)
    known = _premise(reduction.source, premise, gap, citation)
    conditions = list(premise.conditions) if isinstance(premise, Hardness) else []
    promise, carried = reduction.guarantee, known.gap and _carried(known.gap, reduction)
    if carried:
        delta = _ratio(carried, reduction.target)
    elif not known.delta or promise.is_karp:
        delta = Fraction(0)
    elif promise.error_factor is None:
        raise InputError(f"{reduction.name} does not limit the growth of a relative error")
    else:
        delta = known.delta / promise.error_factor
        # Theorem 4.1 is about just those formulas for which the clause gadgets have their floor.
        is_strict = promise.assumes in (NO_REPEATS, ClauseGadget.guarantee.assumes)
        if promise.assumes and not (is_strict and known == PREMISES[MaxE2Sat]):
            conditions.append(f"That needs the premise to hold even if {promise.assumes}.")
    conditions += _doubts(reduction)
    return Hardness(reduction, delta, known.delta, known.citation, carried, tuple(conditions))


def _premise(source: type[Problem], premise: Any, gap: Any, citation: str) -> Premise:
    if gap is not None:
        ends: Any = to_fractions(gap, "gap")
        if premise is not None or len(ends) != 2 or not ends[0] > ends[1] >= 0:
            raise InputError(f"gap: give (c, s) with c > s >= 0 and no premise, not {quoted(gap)}")
        if not source.has_size() or (source.has_items() and ends[0] > 1):
            raise InputError(f"gap: {ends[0]} is no share of the size of a {source.__name__}")
        return Premise(_ratio(ends, source), citation, ends)
    if isinstance(premise, Hardness):
        if premise.reduction.target is not source:
            raise InputError(f"the premise is about {premise.reduction.target.__name__}")
        known = PREMISES.get(source)
        is_known = known and known.delta == premise.delta and not premise.conditions
        return known if known and is_known else Premise(premise.delta, premise.citation)
    if premise is not None:
        if (delta := to_fraction(premise, "premise")) < 0:
            raise InputError(f"premise: {delta} is negative")
        return Premise(delta, citation)
    if source not in PREMISES:
        raise InputError(f"the paper gives no threshold for {source.__name__}: set premise or gap")
    return PREMISES[source]


def _ratio(gap: Gap, kind: type[Problem]) -> Any:
    """The relative error below which an approximation would tell the two ends of a gap apart."""
    best = gap[0] if kind.sense == "max" else gap[1]
    return (gap[0] - gap[1]) / best if best else math.inf


def _carried(gap: Gap, reduction: Reduction) -> Gap | None:
    """The target's gap, if the optima are related by an equation in the source's size."""
    promise = reduction.guarantee
    # After items were dropped, an offset is known only from above.
    later = list(dropwhile(lambda step: not step.guarantee.drops, reduction.reductions))[1:]
    if not promise.exact or isinstance(promise.offset, Term):
        return None
    if any(step.guarantee.offset for step in later):
        return None
    ends = [(promise.scale * end + promise.offset) / (promise.size or 1) for end in gap]
    return max(ends), min(ends)


def _doubts(reduction: Reduction) -> Iterator[str]:
    """A sentence for each step that is not proved. The package's own come with their proofs."""
    steps = reduction.reductions if type(reduction) is Chain else [reduction]
    for step in steps:
        if type(step).__module__.startswith("maxagree.") and not vars(step):
            continue
        report = hook("verify")(step)
        if report.status == "failed":
            raise InputError(f"{step.name} gives no theorem, as verify refutes it: {report.reason}")
        if report.status == "undecided":
            yield f"That holds only if {step.name} is correct, which verify could not settle."
        elif not report.proved:
            yield f"That holds if {step.name} is correct: it is tested, but not proved."
        if any(tested.declined for tested in report.steps):
            yield f"The premise must hold on the instances that {step.name} does not decline."

"""`verify`: put every step of a chain on trial."""

from __future__ import annotations

from collections.abc import Iterable
from numbers import Integral
from random import Random
from typing import Any

from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.exact.numbers import quoted, whole_number
from maxagree.problems import BSH, Problem
from maxagree.problems.meaning import overrides
from maxagree.reductions import Chain, Guarantee, Reduction
from maxagree.reductions.base import NO_MARGIN, check_parts
from maxagree.solvers.budget import Budget
from maxagree.verification.assignments import check_task, held_to, shortfall
from maxagree.verification.findings import Finding
from maxagree.verification.optima import Optima, seconds_for_each
from maxagree.verification.plan import USUAL_SAMPLES, random_instance
from maxagree.verification.report import Report, StepReport
from maxagree.verification.samples import SMALL
from maxagree.verification.steps import Settings, StepTest

_USUAL_PARTS = 5
_MAPS = ("apply", "instance", "forward", "back", "margin", "legal_margin", "guarantee_for")
_LARGEST_SAMPLE = 10_000


def verify(
    reduction: Reduction,
    problem: Problem | None = None,
    margin: Any = 0,
    *,
    samples: int | None = None,
    sizes: Iterable[int] | None = None,
    optimum_size: int = SMALL,
    seed: int = 0,
    time_limit: float | None = None,
    literal: bool = False,
    assignment: Any = None,
) -> Report:
    """Test the declared guarantee of every step, on your instance or on generated ones.

    The optima are compared on small instances, and both solution maps are tested on small and
    large ones. No side is solved through a reduction. A failure is shrunk to a small
    counterexample. A step that could not be settled is undecided, and has not passed. A `Gadget`
    is proved for all instances.

    Args:
        reduction: A single reduction or a chain.
        problem: The instance to test on. Without one, instances of many sizes are generated.
        margin: The source's margin. Without one, the samples take several margins in turn.
        samples: How many small instances each step gets: 40 generated, or 5 parts of `problem`.
        sizes: The sizes of the generated instances, in place of the usual mix from 1 to 1,100.
        optimum_size: The optima are compared on generated instances up to this size.
        seed: For the samples and the solutions.
        time_limit: In seconds, for the whole call. Without it, each optimum gets 10 seconds.
        literal: Measure a BSH's margin as Definition 2.1 does, which the lift can shrink.
        assignment: A `Reduction` class with only `source`, `target` and `guarantee`. Nothing passes
            but a reduction between those very classes, with at least that guarantee.

    >>> from maxagree import BSH, DHem, chain
    >>> verify(chain(BSH, DHem), BSH([[0], [1], [2]], [1, -1, 1]), margin=0.2).ok
    True
    """
    if samples is None:
        samples = USUAL_SAMPLES if problem is None else _USUAL_PARTS
    margin = Margin.of(margin)
    _check_arguments(reduction, problem, margin, samples, seed, literal)
    budget = Budget(time_limit)
    if sizes is not None:
        if problem is not None or not isinstance(sizes, Iterable):
            raise InputError("sizes: give a list of sizes, and no instance beside it")
        sizes = [whole_number(size, "sizes", 1, _LARGEST_SAMPLE) for size in sizes]
    optimum_size = whole_number(optimum_size, "optimum_size", 1, _LARGEST_SAMPLE)
    rng, is_total = Random(int(seed)), assignment is not None
    optima = Optima(seconds_for_each(time_limit, len(reduction.reductions)))
    settings = Settings(int(samples), sizes, optimum_size, optima, literal, rng, is_total)

    if assignment is not None:
        check_task(assignment)
        if lacks := shortfall(reduction, assignment):
            finding = Finding("assignment", "failed", lacks)
            return Report(reduction, (StepReport(reduction, (finding,)),))
        reduction = held_to(reduction, assignment)
    if doubt := _substitution(reduction):
        return Report(reduction, (_undecided(reduction, doubt),))
    reports = []
    whole = None if problem is None else (problem, margin)
    for i, single in enumerate(reduction.reductions):
        before = Chain(*reduction.reductions[:i], source=reduction.source)
        if problem is None:
            test = StepTest(single, before, _margin_after(before, margin), settings)
            reports.append(test.run(None, budget))
        elif whole is None:
            cause = "no time was left" if budget.cut_short else "the step before gave no instance"
            reports.append(_undecided(single, cause))
        else:
            test = StepTest(single, before, whole[1], settings)
            reports.append(test.run(whole[0], budget))
            whole = test.image
    return Report(reduction, tuple(reports))


def _substitution(reduction: Reduction) -> str:
    """Why the steps and promises that would be tested may not be those that the object shows."""
    parts = reduction.reductions
    if isinstance(reduction, Chain):
        plain = Chain(*parts, source=reduction.source)
        changed = [name for name in _MAPS if overrides(reduction, Chain, name)]
        if str(reduction.guarantee) != str(plain.guarantee):
            changed.append("guarantee")
        if changed:
            return f"the chain has its own `{changed[0]}`, but only its steps can be tested"
    elif len(parts) != 1 or parts[0] is not reduction:
        return "it overrides `reductions`, so its own maps would not be tested: use a Chain"
    for promise in (part.guarantee for part in parts):
        if type(promise) is not Guarantee:
            return f"a {type(promise).__name__} may promise what cannot be tested: use a Guarantee"
    return ""


def _undecided(single: Reduction, cause: str) -> StepReport:
    return StepReport(single, (Finding("instance", "undecided", cause),))


def _margin_after(before: Chain, margin: Margin) -> Margin:
    try:
        return before.margin(margin) if margin else NO_MARGIN
    except Exception:  # An earlier step is broken, as its own report says.
        return NO_MARGIN


def check_takes(caller: str, reduction: Any, problem: Any) -> None:
    """Refuse what is no whole reduction, and a problem that is given but is not its source."""
    if not isinstance(reduction, Reduction):
        raise InputError(f"{caller} takes a reduction, such as Lift(), not {quoted(reduction)}")
    check_parts(reduction)
    if problem is not None and not isinstance(problem, reduction.source):
        raise InputError(
            f"{reduction.route} takes a {reduction.source.__name__}, not {quoted(problem)}"
        )


def _check_arguments(
    reduction: Any, problem: Any, margin: Margin, samples: Any, seed: Any, literal: bool
) -> None:
    check_takes("verify", reduction, problem)
    if not isinstance(samples, Integral) or int(samples) < (problem is None):
        raise InputError(f"samples: {quoted(samples)} is too few, or not a whole number")
    if not isinstance(seed, Integral):
        raise InputError(f"seed: {quoted(seed)} is not a whole number")
    if margin and reduction.guarantee.margins == "lost":
        raise InputError(f"{reduction.route} does not carry a margin: use 0")
    if margin:
        (problem or random_instance(reduction.source, SMALL, Random(0))).exact_margin(margin)
    steps = reduction.reductions
    if literal and not any(s.source is BSH and s.guarantee.margins != "lost" for s in steps):
        raise InputError(f"literal: no step of {reduction.route} carries the margin of a BSH")

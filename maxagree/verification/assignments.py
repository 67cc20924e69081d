"""Whether a reduction answers a task, which has only `source`, `target` and `guarantee`."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from random import Random
from typing import Any

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted
from maxagree.problems import Problem
from maxagree.reductions import Chain, Guarantee, NotApplicable, Reduction, Term
from maxagree.verification.plan import random_instance

_MARGINS = ("lost", "relaxed", "kept")
_SIZES = (*range(1, 13), 16, 24, 40) * 4  # Of the instances on which two terms are compared.


def check_task(task: Any) -> None:
    if not isinstance(task, Reduction) and not (
        isinstance(task, type) and issubclass(task, Reduction)
    ):
        raise InputError(f"the assignment must be a subclass of Reduction, not {quoted(task)}")
    for side in (getattr(task, "source", None), getattr(task, "target", None)):
        if not isinstance(side, type) or not issubclass(side, Problem):
            raise InputError("the assignment must set `source` and `target` to problem classes")
    if not isinstance(task.guarantee, Guarantee):
        raise InputError("the assignment must set `guarantee` to a Guarantee")


def shortfall(reduction: Reduction, task: Any) -> str:
    """The first way in which the reduction is not what the task asks for, if there is one."""
    for side in ("source", "target"):
        own, asked = getattr(reduction, side), getattr(task, side)
        if own is not asked and own.__name__ == asked.__name__:
            return (
                f"its {side} is another class than the assignment's {asked.__name__}: import that"
            )
        if own is not asked:
            return f"its {side} is {own.__name__}, but the assignment asks for {asked.__name__}"
    if lacks := next(_lacking(reduction, task.guarantee), ""):
        return f"its guarantee falls short in {lacks}: the assignment asks for {task.guarantee}"
    return ""


def held_to(reduction: Reduction, task: Any) -> Reduction:
    """The reduction with the task's terms in place of its own, which only samples showed equal."""
    own, asked = reduction.guarantee, task.guarantee
    terms = {"assumes": asked.assumes} if own.assumes and (asked.floor or asked.alpha) else {}
    if asked.exact and isinstance(asked.offset, Term):
        terms["offset"] = asked.offset
    if asked.is_karp:
        terms["threshold"] = asked.threshold
    if isinstance(reduction, Chain) or all(getattr(own, name) is terms[name] for name in terms):
        return reduction
    held = copy.copy(reduction)
    held.guarantee = replace(own, **terms)
    return held


def _lacking(reduction: Reduction, asked: Guarantee) -> Iterator[str]:
    own = reduction.guarantee
    if own.is_karp:  # A task may leave the threshold to the student.
        if asked.is_karp and not _agree(reduction, own.threshold_on, asked.threshold_on):
            yield "the threshold"
        return
    if asked.exact and not (own.exact and _has_equation(reduction, asked)):
        yield "the equation"
    if asked.beta is not None and own._beta > asked.beta:
        yield "beta"
    if asked.alpha is not None and (own._alpha is None or own._alpha > asked.alpha):
        yield "alpha"
    if asked.size is not None and (own.size is None or own.size > asked.size):
        yield "the size"
    if asked.dimension is not None and (own.dimension is None or own.dimension > asked.dimension):
        yield "the dimension"
    if own.floor < asked.floor:
        yield "the floor"
    if own.pointwise < asked.pointwise:
        yield "pointwise"
    if _MARGINS.index(own.margins) < _MARGINS.index(asked.margins):
        yield "margins"
    needs_condition = asked.floor or asked.alpha
    may_differ = asked.assumes and not isinstance(reduction, Chain)
    if needs_condition and own.assumes and own.assumes != asked.assumes and not may_differ:
        yield "what it assumes"


def _has_equation(reduction: Reduction, asked: Guarantee) -> bool:
    """The same equation, or one with a smaller offset for its scale, as a better gadget has."""
    own = reduction.guarantee
    if isinstance(own.offset, Term) or isinstance(asked.offset, Term):
        return own.scale == asked.scale and _agree(reduction, own.offset_on, asked.offset_on)
    is_better = 0 <= Fraction(own.offset) / own.scale < Fraction(asked.offset) / asked.scale
    return is_better or (own.scale, own.offset) == (asked.scale, asked.offset)


def _agree(reduction: Reduction, own: Any, asked: Any) -> bool:
    rng = Random(0)
    for size in _SIZES:
        with suppress(NotApplicable):
            if own(problem := random_instance(reduction.source, size, rng)) != asked(problem):
                return False
    return True

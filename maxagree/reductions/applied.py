"""What comes of applying a reduction to an instance: the image, and the ways between solutions.

`Reduction.apply` builds these, so this module cannot name that class.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.exact.numbers import quoted
from maxagree.hooks import hook
from maxagree.problems import Problem, behaves_as
from maxagree.problems.objective import plain_bound, sign
from maxagree.reductions.guarantees import Guarantee

NO_MARGIN = Margin.of(0)


class Origin(int):
    """The index of the source item that a target item came from. `role` says what it does."""

    role: str

    def __new__(cls, item: int, role: str = "") -> Origin:
        origin = super().__new__(cls, item)
        origin.role = role
        return origin


def apply_one(reduction: Any, problem: Problem, margin: Margin) -> Step:
    """Apply a single reduction, and refuse an image that cannot be right."""
    if margin and reduction.guarantee.margins == "lost":
        raise InputError(f"{reduction.name} ({reduction.route}) does not carry a margin: use 0")
    reduction.decline_constraints(problem)
    promise = reduction.guarantee
    if promise.exact and sign(problem) * sign(reduction.target) * promise.scale < 0:
        raise InputError(
            f"{reduction.name} leads from a {problem.sense} to a {reduction.target.sense} "
            f"problem, so its scale cannot be {promise.scale}"
        )
    try:
        target = reduction.instance(problem)
    except InputError as error:
        if type(error) is not InputError:
            raise
        # The target's class refused its data. Its message alone would seem to blame the source.
        raise InputError(
            f"{reduction.name} could not make its {reduction.target.__name__}: {error}"
        ) from error
    if not behaves_as(target, reduction.target):
        raise InputError(
            f"{reduction.name} must make a {reduction.target.__name__}, not {quoted(target)}"
        )
    if problem.constraints and not target.constraints:
        raise InputError(f"{reduction.name} has `carries`, but its target has no constraints")
    mapped = Margin.of(reduction.margin(margin)) if margin else NO_MARGIN
    return Step(reduction, problem, target, margin, mapped)


def compose(parts: Sequence[Any], guarantees: list[Guarantee]) -> Guarantee:
    """The guarantee of these reductions in a row, given that of each."""
    if not parts:
        return Guarantee(dimension=0, pointwise=True, margins="kept")
    whole = guarantees[0]
    for k in range(1, len(parts)):
        between = functools.partial(_image, parts[:k])
        whole = whole.then(guarantees[k], between, parts[k].source.__name__)
    return whole


def _image(parts: Sequence[Any], problem: Problem) -> Problem:
    return functools.reduce(lambda image, part: part.instance(image), parts, problem)


@dataclass(frozen=True, repr=False)
class Step:
    """One reduction applied to one instance. `margin` is the target's."""

    reduction: Any
    source: Problem
    target: Problem
    source_margin: Margin
    margin: Margin

    @functools.cached_property
    def guarantee(self) -> Guarantee:
        return self.reduction.guarantee_for(self.source)

    def promising(self, guarantee: Guarantee) -> Step:
        """The same step, held to another guarantee."""
        step = replace(self)
        vars(step)["guarantee"] = guarantee
        return step

    def count(self, source_count: int | Fraction) -> int | Fraction:
        """The count in the target that corresponds to a count in the source."""
        if not self.guarantee.exact:
            raise InputError(f"{self.reduction.name} promises no exact count")
        return self.guarantee.scale * source_count + self._offset

    @functools.cached_property
    def _offset(self) -> int | Fraction:
        return self.guarantee.offset_on(self.source)

    @functools.cached_property
    def threshold(self) -> int | Fraction:
        """For a Karp reduction: the target's value that says yes."""
        return self.guarantee.threshold_on(self.source)

    def reaches(self, value: Any) -> bool:
        """Whether this value of the target is the threshold or better."""
        return sign(self.target) * (value - self.threshold) >= 0

    def source_bound(self, bound: Any, solution: Any = None) -> Any:
        """What a bound on the target's optimum proves of the source's. None says infeasible.

        Inequalities need a `solution` of the target too: they limit how far it is from the best.
        """
        if bound is None:
            return None
        if self.guarantee.is_karp:
            return plain_bound(self.source) if self.reaches(bound) else None
        if abs(bound) == math.inf or (solution is None and self.guarantee.beta is not None):
            return plain_bound(self.source)
        better = sign(self.source)
        if self.guarantee.beta is None:
            limit = Fraction(bound - self._offset) / self.guarantee.scale
        else:
            gap = self.guarantee.beta * abs(bound - self.target.count(solution))
            limit = Fraction(self.source.count(self.pull_back(solution)) + better * gap)
        return better * min(math.floor(better * limit), better * plain_bound(self.source))

    def push_forward(self, solution: Any) -> Any:
        """From a solution of the source to one of the target, for counting at `margin`."""
        _expect(self.source, solution)
        return self.reduction.forward(self.source, solution, self.source_margin)

    def pull_back(self, solution: Any) -> Any:
        """From any solution of the target to one of the source, or None if it proves no yes."""
        _expect(self.target, solution)
        return self._back(solution)

    def _back(self, solution: Any) -> Any:
        if self.guarantee.is_karp:
            is_solution = solution is not None and self.target.feasible(solution)
            if not (is_solution and self.reaches(self.target.count(solution))):
                return None
        return self.reduction.back(self.source, solution)

    @property
    def has_origins(self) -> bool:
        """Whether both sides have items, and `origins` is defined or its default can be right."""
        if not (self.source.counted_items and self.target.counted_items):
            return False
        return self.reduction.defines("origins") or len(self.source) == len(self.target)

    def origin(self, i: int) -> Origin:
        """The source item that target item i came from. Both count from 0."""
        if not self.has_origins:
            raise InputError(f"{self.reduction.name} does not say where items come from")
        item = self._origins[i]
        return item if isinstance(item, Origin) else Origin(item)

    @functools.cached_property
    def _origins(self) -> tuple[int, ...]:
        return tuple(self.reduction.origins(self.source))

    def _repr_html_(self) -> str:
        return hook("html")(self)

    def __repr__(self) -> str:
        return f"Step({self.reduction.name}: {self.source!r} -> {self.target!r})"


def _expect(problem: Problem, solution: Any) -> None:
    """Refuse a solution of the wrong type or length, before a map makes something of it."""
    if problem.counted_items and hasattr(problem, "_per_item"):
        problem.unconstrained().take([0]).satisfied(solution)


@dataclass(frozen=True, repr=False)
class Reduced:
    """An instance, its image under a chain, and the ways between their solutions."""

    reduction: Any
    source: Problem
    target: Problem
    source_margin: Margin
    margin: Margin
    """The target's margin."""
    steps: tuple[Step, ...]

    @property
    def guarantee(self) -> Guarantee:
        """The chain's guarantee on this instance."""
        return compose(self.reduction.reductions, [step.guarantee for step in self.steps])

    def count(self, source_count: int | Fraction) -> int | Fraction:
        """The count in the target that corresponds to a count in the source."""
        for step in self.steps:
            source_count = step.count(source_count)
        return source_count

    def source_bound(self, bound: Any, solution: Any = None) -> Any:
        """What a bound on the target's optimum proves of the source's. None says infeasible.

        Inequalities need a `solution` of the target too: they limit how far it is from the best.
        """
        needs_solution = solution is not None and self.reduction.guarantee.beta is not None
        for step in reversed(self.steps):
            bound = step.source_bound(bound, solution)
            solution = step.pull_back(solution) if needs_solution else None
        return bound

    def push_forward(self, solution: Any) -> Any:
        """From a solution of the source to one of the target, for counting at `margin`."""
        _expect(self.source, solution)
        for step in self.steps:
            solution = step.reduction.forward(step.source, solution, step.source_margin)
        return solution

    def pull_back(self, solution: Any) -> Any:
        """From any solution of the target to one of the source, or None if it proves no yes."""
        _expect(self.target, solution)
        for step in reversed(self.steps):
            solution = step._back(solution)
        return solution

    def origin(self, i: int) -> Origin:
        """The source item that target item i came from. Both count from 0."""
        origin = Origin(range(len(self.target))[i])
        for step in reversed(self.steps):
            earlier = step.origin(origin)
            origin = Origin(earlier, "; ".join(filter(None, (earlier.role, origin.role))))
        return origin

    def _repr_html_(self) -> str:
        return hook("html")(self)

    def __repr__(self) -> str:
        margin = f", margin {self.margin}" if self.margin else ""
        return f"Reduced({self.source!r} -> {self.target!r}{margin})"

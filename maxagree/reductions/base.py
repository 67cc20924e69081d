"""Reductions, and chains of them."""

from __future__ import annotations

import functools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import replace
from inspect import getattr_static
from typing import Any

from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.exact.numbers import quoted
from maxagree.hooks import hook
from maxagree.problems import Decision, Problem, behaves_as
from maxagree.problems.constraints import Constraint, names_outside
from maxagree.problems.meaning import overridden, overrides
from maxagree.reductions.applied import NO_MARGIN, Reduced, Step, apply_one, compose
from maxagree.reductions.guarantees import YES, Guarantee, Term

_MAPS = {"instance", "forward", "back", "gadget", "weights"}


class NotApplicable(InputError):
    """A reduction declines an instance. Any other error in one of its maps is a fault."""


class NoRationalWitness(UserWarning):
    """The solution that the forward map should give is irrational, so it gave a lesser one."""


class Reduction(ABC):
    """Three maps and a promise. A subclass sets `source`, `target` and `guarantee`.

    Between two `Decision` problems it needs no guarantee, and only `instance` is required.

    A reduction holds no state, and its maps give the same answer in every process.
    """

    source: type[Problem]
    target: type[Problem]
    guarantee: Guarantee = Guarantee()
    carries: tuple[type[Constraint], ...] = ()
    """The constraints that `instance` passes on to its target. Any other is declined."""

    title: str = ""
    citation: str = ""
    idea: str = ""
    construction: str = ""
    proof: str = ""

    def __init_subclass__(cls) -> None:
        if "carries" not in vars(cls) and vars(cls).keys() & _MAPS:
            cls.carries = ()  # A map that was written anew may know nothing of constraints.
        sides: list[Any] = [getattr(cls, side, None) for side in ("source", "target")]
        sizeless = any(hasattr(side, "has_size") and not side.has_size() for side in sides)
        if sizeless and isinstance(cls.guarantee, Guarantee) and cls.guarantee.size == 1:
            cls.guarantee = replace(cls.guarantee, size=None)  # The default cannot be meant.
        if all(map(_is_decision, sides)) and cls.guarantee == Guarantee(size=None):
            cls.guarantee = Guarantee(threshold=YES)
        if _is_decision(sides[0]) and cls.back is Reduction.back:
            cls.back = _no_way_back  # type: ignore[method-assign]

    @abstractmethod
    def instance(self, problem: Any) -> Problem:
        """The target instance."""

    def forward(self, problem: Any, solution: Any, margin: Margin) -> Any:
        """From a solution of `problem`, counted at `margin`, to one of the target instance.

        A reduction that promises only inequalities may leave this out.
        """
        raise InputError(f"{self.name} has no `forward(self, problem, solution, margin)`")

    @abstractmethod
    def back(self, problem: Any, solution: Any) -> Any:
        """From any solution of the target instance to one of `problem`."""

    def decline_constraints(self, problem: Problem) -> None:
        """Raise `NotApplicable` if the problem has a constraint that is not in `carries`."""
        if names := names_outside(problem.constraints, self.carries):
            raise NotApplicable(f"{self.name} ({self.route}) does not carry {names}")

    def origins(self, problem: Any) -> Iterable[int]:
        """For each target item, the index of its source item: an `Origin`, to give it a role."""
        return range(len(problem))

    def margin(self, mu: Margin) -> Margin:
        """The target's margin mu' that corresponds to the source's mu."""
        return mu

    def guarantee_for(self, problem: Any) -> Guarantee:
        """The guarantee on one instance, which need not meet what `guarantee` assumes."""
        assumes = self.guarantee.assumes
        if isinstance(assumes, Term) and not assumes(problem):
            return replace(self.guarantee, floor=0, alpha=None, assumes="")
        return self.guarantee

    def legal_margin(self, n: int, mu: Any = 0) -> Margin:
        """A margin at which the target is legal, if the source is mu-legal and has dimension n."""
        return NO_MARGIN if self.guarantee.margins == "lost" else self.margin(Margin.of(mu))

    def defines(self, method: str) -> bool:
        """Whether the reduction has its own version of an optional method, such as `origins`."""
        return (
            overrides(self, Reduction, method) and getattr_static(self, method) is not _no_way_back
        )

    @property
    def name(self) -> str:
        return type(self).__name__

    @property
    def reductions(self) -> tuple[Reduction, ...]:
        """The single reductions that this one is made of."""
        return (self,)

    @property
    def route(self) -> str:
        """Such as `BSH -> BSHH -> BSHem`."""
        kinds = [self.source, *(part.target for part in self.reductions)]
        return " -> ".join(kind.__name__ for kind in kinds)

    def apply(self, problem: Problem, margin: Any = 0) -> Reduced:
        """Map an instance and its margin, and keep what the solution maps need."""
        check_parts(self)
        if not isinstance(problem, self.source):
            raise InputError(f"{self.route} takes a {self.source.__name__}, not {quoted(problem)}")
        if len(self.reductions) and (names := overridden(problem, self.reductions[0].source)):
            raise InputError(
                f"{self.route} cannot take a {type(problem).__name__}: it overrides "
                f"`{names[0]}`, so it may mean another problem"
            )
        source, source_margin = problem, problem.exact_margin(margin) if margin else NO_MARGIN
        steps: list[Step] = []
        margin = source_margin
        for part in self.reductions:
            steps.append(apply_one(part, problem, margin))
            problem, margin = steps[-1].target, steps[-1].margin
        return Reduced(self, source, problem, source_margin, margin, tuple(steps))

    def __rshift__(self, other: Reduction) -> Chain:
        return Chain(self, other)

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(self.name)

    def _repr_html_(self) -> str:
        return hook("html")(self)

    def __repr__(self) -> str:
        return f"{self.name}()"


def _no_way_back(self: Reduction, problem: Any, solution: Any) -> Any:
    raise InputError(f"{self.name} has no `back(self, problem, solution)`")


def _is_decision(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, Decision)


def check_parts(reduction: Any) -> None:
    """Name what a user's reduction has left out, or what cannot be right on any instance."""
    if not isinstance(reduction, Reduction):
        raise InputError(f"{quoted(reduction)} is not a reduction, such as Lift()")
    for side in ("source", "target"):
        kind = getattr(reduction, side, None)
        if not isinstance(kind, type) or not issubclass(kind, Problem):
            raise InputError(f"{reduction.name} must set `{side}` to a problem class")
    if not isinstance(reduction.guarantee, Guarantee):
        raise InputError(f"{reduction.name} must set `guarantee` to a Guarantee")
    if not isinstance(reduction, Chain) and (misfit := _misfit(reduction)):
        raise InputError(f"{reduction.name} leads from {misfit}")


def _misfit(reduction: Reduction) -> str:
    """Why the guarantee cannot be one between these kinds of problem, if it cannot."""
    source, target, threshold = reduction.source, reduction.target, reduction.guarantee.threshold
    if not _is_decision(source) and (_is_decision(target) or threshold is not None):
        return f"an optimum, which is no yes or no: start from Decision.of({source.__name__})"
    if _is_decision(target) and threshold is not YES:
        return "one Decision to another: set both on the class, and leave out `guarantee`"
    if _is_decision(source) and not _is_decision(target) and threshold in (None, YES):
        return 'a Decision to an optimum: say which is yes, as Guarantee(threshold=Term("k", ...))'
    return ""


class Chain(Reduction):
    """Reductions one after another: `a >> b >> c`. A chain is itself a reduction.

    `source` is needed only for the empty chain, which changes nothing.
    """

    def __init__(self, *parts: Reduction, source: type[Problem] | None = None) -> None:
        for part in parts:
            check_parts(part)
        if source is None and not parts:
            raise InputError("an empty chain needs its source")
        self.source = self.target = source or parts[0].source
        for i, part in enumerate(parts):
            if not behaves_as(self.target, part.source):
                before = f"{parts[i - 1].name} ends" if i else "the chain starts"
                raise InputError(
                    f"cannot compose: {before} at {self.target.__name__}, "
                    f"but {part.name} starts from {part.source.__name__}"
                )
            self.target = part.target
        self._reductions = tuple(single for part in parts for single in part.reductions)
        self.guarantee = compose(self._reductions, [part.guarantee for part in self])
        self.title = self.route
        self.citation = "; ".join(dict.fromkeys(part.citation for part in self if part.citation))

    @property
    def reductions(self) -> tuple[Reduction, ...]:
        return self._reductions

    @property
    def name(self) -> str:
        return " >> ".join(part.name for part in self) or "the empty chain"

    def instance(self, problem: Any) -> Problem:
        return self.apply(problem).target

    def forward(self, problem: Any, solution: Any, margin: Margin) -> Any:
        return self.apply(problem, margin).push_forward(solution)

    def back(self, problem: Any, solution: Any) -> Any:
        return self.apply(problem).pull_back(solution)

    def origins(self, problem: Any) -> Iterable[int]:
        reduced = self.apply(problem)
        return map(reduced.origin, range(len(reduced.target)))

    def margin(self, mu: Any) -> Margin:
        if self.guarantee.margins == "lost" and Margin.of(mu):
            raise InputError(f"{self.route} does not carry a margin")
        return functools.reduce(lambda m, part: Margin.of(part.margin(m)), self, Margin.of(mu))

    def guarantee_for(self, problem: Any) -> Guarantee:
        return self.apply(problem).guarantee

    def legal_margin(self, n: int, mu: Any = 0) -> Margin:
        for part in self:
            mu, n = part.legal_margin(n, mu), max(1, n + (part.guarantee.dimension or 0))
        return Margin.of(mu)

    def __iter__(self) -> Iterator[Reduction]:
        return iter(self._reductions)

    def __len__(self) -> int:
        return len(self._reductions)

    def __getitem__(self, i: int) -> Reduction:
        return self._reductions[i]

    def __repr__(self) -> str:
        return " >> ".join(map(repr, self)) or f"Chain(source={self.source.__name__})"

"""One reduction on one instance: the solutions to try, and guarded calls of its maps."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from random import Random
from typing import Any

from maxagree.exact.margin import Margin
from maxagree.problems import BSH, Decision, Problem, Subsets, shipped_class
from maxagree.problems.objective import is_feasible, sign
from maxagree.reductions import NoRationalWitness, NotApplicable, Reduction, Step
from maxagree.reductions.base import NO_MARGIN
from maxagree.solvers.enumeration import builds_a_list, enumerable
from maxagree.solvers.own_models import WrongModel, has_model, solve_model
from maxagree.verification.findings import Fault, described
from maxagree.verification.optima import Bracket, Optima
from maxagree.verification.probes import every_solution, some_solutions
from maxagree.verification.watchdog import ProcessorBudget, watched

CALL_SECONDS = 10
"""The time for one call of a user's function on a sample, which should take milliseconds."""
_FEW = 6  # The solutions of each side in a brief trial.


@dataclass
class Trial:
    """One reduction on one instance."""

    reduction: Reduction
    source: Problem
    margin: Margin
    optima: Optima | None
    """Without these, only the claims that need no optimum are tested."""
    literal: bool = False
    hints: tuple[Any, ...] = ()
    """Solutions of either side that must be tried."""
    seed: int = 0
    exhaustive: int = 500
    """Every solution of a side is tried if there are at most about this many."""
    model_seconds: float = 0
    """The time for a problem's PuLP model to give one more solution to try."""
    seconds: float = CALL_SECONDS
    interleaved: bool = True
    """Whether the maps are tried again after the reduction has mapped other instances."""
    brief: bool = False
    """Whether to try only the hints, or a few solutions on a side that no hint fits."""
    complete: set[str] = field(default_factory=set, init=False)
    """The claims that were tested on every solution."""
    _tried: dict[tuple[bool, Margin], tuple[list[Any], bool]] = field(
        default_factory=dict, init=False
    )

    def __post_init__(self) -> None:
        self.literal = self.literal and isinstance(self.source, BSH)

    def image(self) -> tuple[Problem, Margin] | None:
        """The target and its margin, unless the reduction failed to make them."""
        try:
            return self.step.target, self.step.margin
        except Fault:
            return None

    def maps(self) -> list[Callable[[], Any]]:
        """A call of each of the reduction's maps on this instance, for timing."""
        step = self.step
        instance = partial(self.reduction.instance, self.source)
        calls: list[Callable[[], Any]] = [partial(self.call, "instance", instance)]
        calls.append(partial(self.call, "guarantee", self._offsets))
        is_karp, some = step.guarantee.is_karp, []
        if step.guarantee.exact or (is_karp and self.reduction.defines("forward")):
            some = self.solutions(step.source, step.source_margin)[0][-1:]
            calls += [partial(self.push, step, solution) for solution in some]
        if is_karp and self.reduction.defines("forward"):
            some = [self.push(step, solution)[0] for solution in some]
        elif self.reduction.defines("back"):
            some = self.solutions(step.target, step.margin)[0]
        if is_karp:
            some = [s for s in some if step.reaches(step.target.count(s))]
        if self.reduction.defines("back"):
            calls += [partial(self.pull, step, solution) for solution in some[-1:]]
        return calls

    def _offsets(self) -> list[Any]:
        """An offset or a threshold is a user's code too, and could solve the instance."""
        promises = self.reduction.guarantee, self.reduction.guarantee_for(self.source)
        return [(p.threshold_on if p.is_karp else p.offset_on)(self.source) for p in promises]

    @cached_property
    def step(self) -> Step:
        self.untouched = copy.deepcopy(self.source) if shipped_class(self.source) is None else None
        try:
            with self._watched("instance"):
                reduced = self.reduction.apply(self.source, self.margin)
            (step,) = reduced.steps
            if step.reduction is not self.reduction or reduced.target is not step.target:
                raise ValueError("apply() does not give what the reduction's own maps do")
            step.target.exact_margin(step.margin)
            with self._watched("guarantee"):
                self._offsets()
            return step
        except NotApplicable:
            raise
        except (Exception, SystemExit) as error:
            raise Fault(f"mapping the instance and its margin led to {described(error)}") from error

    def push(self, step: Step, solution: Any) -> tuple[Any, int, str]:
        """The image, its count, and the map's excuse if it has one."""
        forward = partial(self.reduction.forward, step.source, solution, step.source_margin)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", NoRationalWitness)
            image, count = self._mapped("forward", forward, solution, step.target, step.margin)
        excuses = (str(w.message) for w in caught if w.category is NoRationalWitness)
        return image, count, next(excuses, "")

    def pull(self, step: Step, solution: Any) -> tuple[Any, int]:
        back = partial(self.reduction.back, step.source, solution)
        return self._mapped("back", back, solution, step.source, step.source_margin)

    def _mapped(
        self, name: str, call: Callable[[], Any], solution: Any, side: Problem, margin: Margin
    ) -> tuple[Any, int]:
        """What a solution map gives, and its value, if that is a feasible solution of `side`."""

        def mapped() -> tuple[Any, int, bool]:
            image = call()
            return image, side.count(image, margin), self._is_solution(side, image, margin)

        image, count, is_solution = self.call(name, mapped, solution)
        if not is_solution:
            flaw = "not accepted" if isinstance(side, Decision) else "no feasible solution"
            raise Fault(f"{name}() maps {solution} to {image}, which is {flaw}", solution)
        return image, count

    def _is_solution(self, problem: Problem, solution: Any, margin: Margin) -> bool:
        if not problem.constraints and shipped_class(problem):
            return True
        if not is_feasible(problem, solution, margin):
            return False
        # A user's `value` trusts its argument, and would count an element twice, or a stranger.
        if self.can_list(problem) and isinstance(subsets := problem.solutions(), Subsets):
            return solution in subsets
        if self.optima and not problem.counted_items:
            best = self.solved(problem, margin)
            excess = sign(problem) * (problem.count(solution, margin) - best.bound)
            return best.by_model or excess <= 0
        return True

    def solutions(self, problem: Problem, margin: Margin) -> tuple[list[Any], bool]:
        """The feasible solutions to try, and whether they are all that there are."""
        key = problem is self.source, margin
        if key not in self._tried and self.brief and (hints := self.hints_for(problem)):
            self._tried[key] = hints, False
        if key not in self._tried:
            best = self.optima and self.solved(problem, NO_MARGIN if self.literal else margin)
            best, found, every = best.solution if best else None, [], None
            # Listing the package's own solutions always ends, and a slow machine is no finding.
            with nullcontext() if shipped_class(problem) else self._in_own_code(problem):
                if shipped_class(problem) or self.can_list(problem):
                    found = some_solutions(problem, margin, best, Random(self.seed))
                    if self.brief:
                        found = Random(self.seed).sample(found, min(_FEW, len(found)))
                    elif not margin and self.exhaustive:
                        every = every_solution(problem, self.exhaustive)
                if every is None and self.model_seconds and has_model(problem):
                    # An instance that is known to have no solution need not be solved again.
                    found += [] if self.optima and best is None else self._by_model(problem)
                found += [] if best is None else [best]
                found += [*(every or []), *self.hints_for(problem)]
                if problem.constraints or not shipped_class(problem):
                    found = [s for s in found if is_feasible(problem, s, margin)]
            # Constraints on the weights divide the solutions further than the items do.
            self._tried[key] = found, every is not None and not problem.constraints
        return self._tried[key]

    def restrict(self, of_source: list[Any], of_target: list[Any]) -> None:
        """Try these solutions in place of all others, since they are known to be enough."""
        self._tried = {(True, NO_MARGIN): (of_source, True), (False, NO_MARGIN): (of_target, True)}

    def can_list(self, problem: Problem) -> bool:
        """A list that is built whole is safe only where it is solved by enumeration anyway."""
        if shipped_class(problem) or not enumerable(problem):
            return enumerable(problem)
        return not builds_a_list(type(problem)) or bool(self.optima and not has_model(problem))

    def _by_model(self, problem: Problem) -> list[Any]:
        with suppress(WrongModel):  # That is reported where an optimum is needed.
            outcome = solve_model(problem, ProcessorBudget(self.model_seconds), Random(self.seed))
            return [] if outcome.solution is None else [outcome.solution]
        return []

    @contextmanager
    def _in_own_code(self, problem: Problem) -> Iterator[None]:
        """If the methods of the target's class fail on an image, that is no instance of it."""
        try:
            with self._watched("solutions"):
                yield
        except Exception as error:
            if problem is self.source or isinstance(error, Fault):
                raise
            raise Fault(f"the image {problem!r} led to {described(error)}") from error

    def hints_for(self, problem: Problem) -> list[Any]:
        return [hint for hint in self.hints if self._fits(problem, hint)]

    def _fits(self, problem: Problem, hint: Any) -> bool:
        """Whether a hint is a solution of this side. A user's solutions have no type to tell by."""
        try:
            problem.count(hint)
            return self._is_solution(problem, hint, NO_MARGIN)
        except Exception:
            return False

    def solved(self, problem: Problem, margin: Margin) -> Bracket:
        with nullcontext() if shipped_class(problem) else self._in_own_code(problem):
            return (self.optima or self._spare_optima).of(problem, margin)

    @cached_property
    def _spare_optima(self) -> Optima:
        return Optima(CALL_SECONDS)

    def _watched(self, name: str) -> Any:
        return watched(self.seconds, lambda: f"{name}() on {self.source!r}")

    def call(self, name: str, call: Callable[[], Any], solution: Any = None) -> Any:
        try:
            with self._watched(name):
                return call()
        except (Exception, SystemExit) as error:
            given = "" if solution is None else f" on {solution}"
            raise Fault(f"{name}(){given} led to {described(error)}", solution) from error

"""Working an instance through a chain: solve it, push the solution forward, and come back."""

from __future__ import annotations

import itertools
import warnings
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from maxagree.display.canvas import label
from maxagree.display.problems import solution_text, tally
from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.problems import Ball, GeometricProblem, Halfspace, Problem, Result, shipped_class
from maxagree.problems.objective import is_feasible
from maxagree.reductions import NoRationalWitness, Reduced, Reduction
from maxagree.reductions.base import NO_MARGIN
from maxagree.solvers.processing.shortening import roundings, shorten
from maxagree.solvers.solving import solve
from maxagree.stopping import Stop

# These keep a lesson to a few seconds: no instance along the chain has more coordinates, and the
# last one is solved afresh only if it has no more items.
_MOST_COORDINATES = 1_500_000
_MOST_SOLVED_TWICE = 200
# Brute force gets a first try on so many points, for about half a second.
_MOST_FOR_BRUTE, _MOST_BRUTE_NODES = 120, 1500


@dataclass(frozen=True)
class Stage:
    """One instance along the chain, with a solution."""

    problem: Problem
    solution: Any
    margin: Margin

    @cached_property
    def right(self) -> np.ndarray:
        return self.problem.satisfied(self.solution, self.margin)

    @cached_property
    def count(self) -> int:
        return self.problem.count(self.solution, self.margin)

    @cached_property
    def is_feasible(self) -> bool:
        return is_feasible(self.problem, self.solution, self.margin)

    def __str__(self) -> str:
        score = tally(self.problem, self.count, self.margin)
        fault = "" if self.is_feasible else ", but is NOT FEASIBLE"
        return f"{solution_text(self.problem, self.solution)}, which gets {score}{fault}"


@dataclass(frozen=True)
class Working:
    """Every number in an explanation."""

    reduced: Reduced
    start: Result
    """The source, solved."""
    far_end: Result | None
    """The target, solved without a look at the source, if that was quick."""
    forward: tuple[Stage, ...]
    """From the source to the target."""
    back: tuple[Stage, ...]
    """From the target to the source. It has only the target if a Karp reduction has no `back`."""
    notes: tuple[str, ...]


def work(reduction: Reduction, problem: Problem, margin: Any, time_limit: float | None) -> Working:
    part = _manageable(reduction, problem)
    notes = []
    if part is not problem:
        notes.append(
            f"{problem!r} is large, so this works on {len(part)} evenly spaced {problem.items}."
        )
    reduced = reduction.apply(part, margin)
    start = _solve_source(reduced, time_limit)
    notes += start.notes
    forward = [Stage(part, short_solution(start), reduced.source_margin)]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", NoRationalWitness)
        for step in reduced.steps:
            if step.reduction.defines("forward"):
                solution = step.push_forward(forward[-1].solution)
            else:
                solution = short_solution(solve_small(step.target, step.margin, time_limit))
            forward.append(Stage(step.target, solution, step.margin))
    notes += [f"On the way forward: {warning.message}." for warning in caught]

    far_end = None
    if reduced.steps and _is_small(reduced.target):
        with suppress(InputError):  # No method may be able to solve a user's own problem.
            result = solve_small(reduced.target, reduced.margin, time_limit)
            far_end = result if result.status == "optimal" else None
    # The way back promises a count at the margin only if every step keeps margins.
    kept = reduced.guarantee.margins == "kept"
    solution = forward[-1].solution if far_end is None else short_solution(far_end)
    back = [Stage(reduced.target, solution, reduced.margin)]
    has_way_back = all(step.reduction.defines("back") for step in reduced.steps)
    for step in reversed(reduced.steps) if has_way_back else ():
        solution = step.pull_back(solution)
        back.append(Stage(step.source, solution, step.source_margin if kept else NO_MARGIN))
    return Working(reduced, start, far_end, tuple(forward), tuple(back), tuple(notes))


def _is_small(problem: Problem) -> bool:
    return not problem.has_items() or len(problem) <= _MOST_SOLVED_TWICE


def _manageable(reduction: Reduction, problem: Problem) -> Problem:
    """The problem, or as much of it as can be worked in a few seconds."""
    if shipped_class(problem) is None:
        return problem
    geometric = any(issubclass(part.target, GeometricProblem) for part in reduction.reductions)
    each = (reduction.guarantee.size or 1) * (problem.dimension + 1 if geometric else 4)
    most = max(1, int(_MOST_COORDINATES / each))
    if len(problem) <= most:
        return problem
    return problem.take(np.linspace(0, len(problem) - 1, most).astype(int))


def _solve_source(reduced: Reduced, time_limit: float | None) -> Result:
    """A problem of the user's that no method takes is solved through the chain itself."""
    try:
        return solve_small(reduced.source, reduced.source_margin, time_limit)
    except InputError:
        steps = reduced.reduction.reductions
        return solve_small(reduced.source, reduced.source_margin, time_limit, extra=steps)


def solve_small(
    problem: Problem, margin: Margin, time_limit: float | None, **options: Any
) -> Result:
    # On few items brute force is quick, and it has no search engine to compile.
    is_shipped = shipped_class(problem) is not None
    result = None
    if is_shipped and isinstance(problem, GeometricProblem) and len(problem) <= _MOST_FOR_BRUTE:
        nodes = itertools.count()

        def give_up(now: Any) -> None:
            if next(nodes) > _MOST_BRUTE_NODES:
                raise Stop

        result = solve(problem, "brute", margin, time_limit, progress=give_up, **options)
        if result.status == "stopped" and next(nodes) > _MOST_BRUTE_NODES:
            result = None
    if result is None:
        result = solve(problem, "auto", margin, time_limit, **options)
    if result.interrupted:
        raise KeyboardInterrupt
    if result.solution is None:
        raise InputError(f"no feasible solution of {label(repr(problem))} was found to follow")
    return result


def short_solution(result: Result) -> Any:
    """A solution that is just as good, in fewer digits. Plain halfspaces come short already."""
    problem, solution = result.problem, result.solution
    if shipped_class(problem) is None or not _is_small(problem):
        return solution
    if isinstance(solution, Ball):
        scales = [10**digits for digits in range(6)]
    elif isinstance(solution, Halfspace) and result.margin and any(solution.w):
        scales = [1, 2, 3, 4, 5, 10, 100, 1000]
    else:
        return solution

    def as_good(rounded: Any) -> bool:
        count = problem.count(rounded, result.margin)
        return count == result.count and problem.feasible(rounded, result.margin)

    return shorten(solution, roundings(solution, scales), as_good)

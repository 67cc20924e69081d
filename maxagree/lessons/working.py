"""Working an instance through a chain: solve it, push the solution forward, and come back."""

from __future__ import annotations

import itertools
import math
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from maxagree.display.canvas import distinct_labels, label
from maxagree.display.problems import (
    assignment_text,
    item_text,
    solution_text,
    tally,
)
from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.problems import (
    BSH,
    Ball,
    BooleanProblem,
    Decision,
    Formula,
    GeometricProblem,
    Halfspace,
    LabelledProblem,
    MaxCut,
    Problem,
    Result,
    shipped_class,
)
from maxagree.problems.objective import is_feasible
from maxagree.reductions import Gadget, NoRationalWitness, Reduced, Reduction, Step
from maxagree.reductions.base import NO_MARGIN
from maxagree.solvers.budget import Budget
from maxagree.solvers.processing.shortening import roundings, shorten
from maxagree.solvers.solving import solve
from maxagree.stopping import Stop
from maxagree.verification import Report, verify
from maxagree.verification.derivation import is_own

# These keep a lesson to a few seconds: no instance along the chain has more coordinates, and the
# last one is solved afresh only if it has no more items.
_MOST_COORDINATES = 1_500_000
_MOST_SOLVED_TWICE = 200
_COORDINATES_PER_SECOND, _LEAST_COORDINATES = 300_000, 30_000  # Under a time limit.
_USUAL_SECONDS = 2  # For each search, without a time limit.
# Brute force gets a first try on up to this number of points, for about half a second.
_MOST_FOR_BRUTE, _MOST_BRUTE_NODES = 120, 1500
_MOST_AT_A_MARGIN = 30  # There it needs far more nodes.


@dataclass(frozen=True)
class Stage:
    """One instance along the chain, with a solution."""

    problem: Problem
    solution: Any
    margin: Margin
    names: Sequence[str] = ()
    """The variables' names, if a gadget has added some of its own."""
    classes: Sequence[str] = ()
    """What the user's table calls its positive and its negative rows."""

    @cached_property
    def right(self) -> np.ndarray:
        return self.problem.satisfied(self.solution, self.margin)

    @cached_property
    def count(self) -> int:
        return self.problem.count(self.solution, self.margin)

    @cached_property
    def is_feasible(self) -> bool:
        return is_feasible(self.problem, self.solution, self.margin)

    @property
    def variables(self) -> Sequence[str]:
        if isinstance(self.problem, MaxCut) and not self.names:
            return distinct_labels(list(map(str, self.problem.nodes)), 12)
        return self.names or [f"x{v + 1}" for v in range(self.problem.dimension)]

    def item(self, i: int) -> str:
        problem, text = self.problem, item_text(self.problem, i, self.names)
        if self.classes and isinstance(problem, LabelledProblem):
            return f"{text} ({self.classes[int(problem.labels[i] < 0)]})"
        return text

    @property
    def solution_words(self) -> str:
        text = solution_text(self.problem, self.solution)
        if self.names or text.startswith("Assignment("):
            return assignment_text(cast(Formula, self.problem), self.solution, self.names)
        return text

    @property
    def outcome(self) -> str:
        """Such as `gets 7 of 9 points right`."""
        if isinstance(self.problem, Decision):
            return "is accepted" if self.is_feasible else "is NOT ACCEPTED"
        if not self.is_feasible:
            return "is NOT FEASIBLE"
        return f"gets {tally(self.problem, self.count, self.margin)}"

    def __str__(self) -> str:
        return f"{self.solution_words}, which {self.outcome}"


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
    """From the target to the source. It ends early where a Karp reduction gives nothing back."""
    notes: tuple[str, ...]
    seconds_left: float
    """Of the time limit."""

    @cached_property
    def reports(self) -> list[Report]:
        """What `verify` says of each step that is the user's own, on our instance and on others."""
        reports, budget = [], Budget(self.seconds_left)

        def verified(*subject: Any) -> Report:
            left = budget.remaining()
            return verify(*subject, time_limit=None if left == math.inf else round(left, 2))

        for step in self.reduced.steps:
            if is_own(step.reduction):
                here = verified(step.reduction, step.source, step.source_margin)
                reports.append(here if here.status == "failed" else verified(step.reduction))
        return reports

    @property
    def refutations(self) -> list[Report]:
        return [report for report in self.reports if report.status == "failed"]


def work(reduction: Reduction, problem: Problem, margin: Any, time_limit: float | None) -> Working:
    budget = Budget(time_limit)

    def solved(subject: Problem, margin: Margin, **options: Any) -> Result:
        seconds = _USUAL_SECONDS if time_limit is None else budget.remaining() / 3
        return solve_small(subject, margin, seconds, **options)

    part = _manageable(reduction, problem, budget.time_limit)
    notes = []
    if part is not problem:
        notes.append(
            f"{problem!r} is large, so this works on {len(part)} evenly spaced {problem.items}."
        )
    reduced = reduction.apply(part, margin)
    try:
        start = solved(part, reduced.source_margin)
    except InputError:  # A problem of the user's that no method takes is solved through the chain.
        start = solved(part, reduced.source_margin, extra=reduction.reductions)
    notes += start.notes
    forward = [Stage(part, short_solution(start), reduced.source_margin, (), class_names(part))]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", NoRationalWitness)
        for step in reduced.steps:
            before = forward[-1]
            if step.reduction.defines("forward") and start.solution is not None:
                solution = step.push_forward(before.solution)
            elif start.solution is None and isinstance(step.target, Decision):
                solution = next(iter(step.target.solutions()))
            else:
                solution = short_solution(solved(step.target, step.margin))
            names, classes = _names_after(step, before), _classes_after(step, before)
            forward.append(Stage(step.target, solution, step.margin, names, classes))
    notes += [f"On the way forward: {warning.message}." for warning in caught]

    far_end = None
    if reduced.steps and reduced.target.counted_items <= _MOST_SOLVED_TWICE:
        with suppress(InputError):  # No method may be able to solve a user's own problem.
            result = solved(reduced.target, reduced.margin)
            far_end = result if result.status == "optimal" else None
    # The way back promises a count at the margin only if every step keeps margins.
    kept = reduced.guarantee.margins == "kept"
    solution = forward[-1].solution if far_end is None else short_solution(far_end)
    back = [replace(forward[-1], solution=solution)]
    for step, before in zip(reduced.steps[::-1], forward[-2::-1], strict=True):
        if not step.reduction.defines("back") or (solution := step.pull_back(solution)) is None:
            break
        back.append(replace(before, solution=solution, margin=before.margin if kept else NO_MARGIN))
    return Working(
        reduced, start, far_end, tuple(forward), tuple(back), tuple(notes), budget.remaining()
    )


def class_names(problem: Problem) -> Sequence[str]:
    """Such as `result = passed` and `result = failed`. The labels 1 and -1 need none."""
    if not isinstance(problem, LabelledProblem):
        return ()
    values, column = (problem.positive, problem.negative), problem._provenance.label
    if values in ((1, -1), (1, None)):
        return ()
    names = distinct_labels(["other" if value is None else str(value) for value in values], 24)
    return [f"{label(column, 24)} = {name}" if column else f"class {name}" for name in names]


def _classes_after(step: Step, before: Stage) -> Sequence[str]:
    """The names hold for as long as a step carries the user's labels along."""
    positives = [getattr(side, "positive", None) for side in (step.source, step.target)]
    return before.classes if positives[0] == positives[1] else ()


def new_variables(gadget: Gadget, items: Sequence[object]) -> list[str]:
    """The names of the auxiliary variables of these items, and of the reference variable."""
    letters = "yzuv"[: gadget.auxiliaries]
    stems = (
        letters if gadget.auxiliaries <= 4 else [f"y{j + 1}_" for j in range(gadget.auxiliaries)]
    )
    own = [f"{stem}{item}".rstrip("_") for item in items for stem in stems]
    return [*own, "r"] if gadget.reference else own


def _names_after(step: Step, before: Stage) -> Sequence[str]:
    if not isinstance(step.reduction, Gadget) or not isinstance(step.target, BooleanProblem):
        return ()
    names = list(before.names) or [f"x{v + 1}" for v in range(step.source.dimension)]
    new = new_variables(step.reduction, range(1, len(step.source) + 1))
    while set(new) & set(names):  # An earlier gadget has these names.
        new = [f"{name}′" for name in new]
    is_named = (new or before.names) and len(names) + len(new) == step.target.dimension
    return [*names, *new] if is_named else ()


def has_raw_units(problem: Problem) -> bool:
    """Whether a column of a BSH is so far from a standard one that the lift would hide it."""
    if not isinstance(problem, BSH) or shipped_class(problem) is None:
        return False
    with np.errstate(all="ignore"):
        points = problem.points.floats()
        means, deviations = abs(points.mean(axis=0)), points.std(axis=0)
        is_usual = (deviations >= 1 / 4) & (deviations <= 4) & (means <= 2 * deviations)
    return not (is_usual | ((deviations == 0) & (means <= 4))).all()


def _manageable(reduction: Reduction, problem: Problem, seconds: float) -> Problem:
    """The problem, or as much of it as can be worked in a few seconds, and in these."""
    if shipped_class(problem) is None:
        return problem
    geometric = any(issubclass(part.target, GeometricProblem) for part in reduction.reductions)
    each = (reduction.guarantee.size or 1) * (problem.dimension + 1 if geometric else 4)
    coordinates = np.clip(seconds * _COORDINATES_PER_SECOND, _LEAST_COORDINATES, _MOST_COORDINATES)
    most = max(1, int(coordinates / each))
    if len(problem) <= most:
        return problem
    return problem.take(np.linspace(0, len(problem) - 1, most).astype(int))


def solve_small(
    problem: Problem, margin: Margin, time_limit: float | None, **options: Any
) -> Result:
    # On few items brute force is quick, and it has no search engine to compile.
    is_shipped = shipped_class(problem) is not None
    result, budget = None, Budget(time_limit)
    most = _MOST_AT_A_MARGIN if margin else _MOST_FOR_BRUTE
    if is_shipped and isinstance(problem, GeometricProblem) and len(problem) <= most:
        nodes = itertools.count()

        def give_up(now: Any) -> None:
            if next(nodes) > _MOST_BRUTE_NODES:
                raise Stop

        result = solve(problem, "brute", margin, time_limit, progress=give_up, **options)
        if result.status == "stopped" and next(nodes) > _MOST_BRUTE_NODES:
            result = None
    if result is None:
        result = solve(problem, "auto", margin, budget.remaining(), **options)
    if result.interrupted:
        raise KeyboardInterrupt
    if result.solution is None and not (
        isinstance(problem, Decision) and result.status == "infeasible"
    ):
        raise InputError(f"no feasible solution of {label(repr(problem))} was found to follow")
    return result


def short_solution(result: Result) -> Any:
    """A solution that is just as good, in fewer digits. Plain halfspaces come short already.

    Where the answer is no, any candidate serves to start the pictures from.
    """
    problem, solution = result.problem, result.solution
    if solution is None:
        return next(iter(problem.solutions()))
    if shipped_class(problem) is None or problem.counted_items > _MOST_SOLVED_TWICE:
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

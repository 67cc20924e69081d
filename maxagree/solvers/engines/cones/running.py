"""From a task to an outcome: a first guess, the search, and the way back."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from maxagree.exact.margin import Margin
from maxagree.numerics.compile_clock import load_clock
from maxagree.numerics.max_margin import max_margin
from maxagree.problems import DHem, Halfspace
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Outcome, Run
from maxagree.solvers.engines.cones.deepening import Probes
from maxagree.solvers.engines.cones.hemisphere import (
    HemisphereSearch,
    explore_directions,
    first_effort,
    most_seconds,
    off_every_hyperplane,
)
from maxagree.solvers.engines.cones.search import ConeSearch
from maxagree.solvers.engines.cones.values import Rows
from maxagree.solvers.processing.presolve import Presolved, presolve
from maxagree.solvers.runtime import Found
from maxagree.solvers.task import Task

if TYPE_CHECKING:
    from maxagree.solvers.engines.cones.margin.search import MarginSearch

_TINY_MARGIN = Fraction(1, 10**5)
"""Rows that are tied at margin 0 must be split down to the size of the margin, which is slow below
this. The search at margin 0 is built for such ties, and its solution mostly has the margin."""
_WIDENING_MS = 20


def start(
    task: Task,
    options: Options,
    budget: Budget,
    plain: type[HemisphereSearch] = ConeSearch,
    with_margin: type[MarginSearch] | None = None,
) -> Run:
    """The box search passes its own classes, since all else is the same for it."""
    if task.problem.constraints:
        with load_clock:  # Most runs need not import it.
            from maxagree.solvers.engines.cones.constrained import running as constrained
        return constrained.start(task, options, budget, plain)
    if task.margin:
        return _with_a_margin(task, options, budget, plain, with_margin)
    return _at_margin_zero(task, options, budget, plain)


def _at_margin_zero(
    task: Task, options: Options, budget: Budget, kind: type[HemisphereSearch]
) -> Run:
    is_old = options.saved is not None and options.saved.first_version < 3
    problem, small = task.problem, task.once(_presolved_as_stored) if is_old else task.presolved
    rows = problem.points.numerators
    if small is None:
        return Outcome(task.solution_along([0] * (rows.shape[1] - 1) + [1]), problem.size)
    if options.proof:
        assert small.basis is not None
        options.proof.begin(kind.proof_kinds[0])
        options.proof.line("rank", [small.rows.shape[1]])
        for axis in small.basis:
            options.proof.line("axis", axis)
    if not len(small.rows):  # Every row has cancelled.
        direction = off_every_hyperplane(rows, [0] * rows.shape[1])
        return Outcome(task.solution_along(direction), small.offset)

    def solution_of(found: Found) -> Any:
        direction = small.lift(found.witness)
        if small.offset or not any(direction):
            direction = off_every_hyperplane(rows, direction)
        return task.solution_along(direction)

    merged = Rows(small.rows, small.weights)
    probes = Probes(merged.dimension, 1000 * most_seconds(options, budget))
    perfect = small.offset + small.unit * merged.total
    search = kind(merged, perfect, small.unit, options.seed, probes)
    if options.heuristics:
        first = search.guess(None, first_effort(*small.rows.shape))
    else:
        first = search.found_at((1,) * merged.dimension)
    run = explore_directions(search, first, task, options, budget, solution_of)
    found, bound, nodes, notes = yield from run
    return Outcome(solution_of(found), bound, notes, {"nodes": nodes})


def _presolved_as_stored(task: Task) -> Presolved:
    """The jobs of a checkpoint that began in version 1 or 2 are in this basis."""
    rows, weights = task.problem.points.numerators, task.problem.weights
    return presolve(rows, weights, task.budget.poll, as_stored=True)


def _with_a_margin(
    task: Task,
    options: Options,
    budget: Budget,
    at_zero: type[HemisphereSearch],
    kind: type[MarginSearch] | None,
) -> Run:
    with load_clock:
        from maxagree.solvers.engines.cones.margin import running as margin
    problem = task.problem
    if isinstance(problem, DHem) and task.margin < _TINY_MARGIN and options.checkpoint is None:
        # The bound at margin 0 holds at every margin, and so does its certificate.
        scope = budget.child(translate=lambda _, bound: (-1, bound))
        plain = yield from _at_margin_zero(
            Task(problem, Margin.of(0), scope), options, scope, at_zero
        )
        right = problem.points.take(problem.satisfied(plain.solution)).directions()
        widest = max_margin(right, _WIDENING_MS).direction if len(right) else None
        task.offer(plain.solution if widest is None else Halfspace(widest))
        if budget.cut_short or task.count == plain.bound:
            return replace(plain, solution=task.solution)
    return (yield from margin.start(task, options, budget, kind or margin.MarginSearch))

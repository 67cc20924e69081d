"""From a problem with a margin to an outcome: a first guess, the search, and the way back."""

from __future__ import annotations

import numpy as np

from maxagree.exact.convex import primitive
from maxagree.problems import DOB, Ball, Halfspace
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Outcome, Run
from maxagree.solvers.engines.cones.hemisphere import explore_directions
from maxagree.solvers.engines.cones.margin.rays import Rays
from maxagree.solvers.engines.cones.margin.search import MarginSearch
from maxagree.solvers.engines.cones.margin.ties import Goal
from maxagree.solvers.engines.cones.margin.tree import GUARD
from maxagree.solvers.processing.shortening import roundings, shorten
from maxagree.solvers.runtime import Found
from maxagree.solvers.runtime.irrational import best_rational
from maxagree.solvers.task import Task

_SCALES = (1, 10, 100, 10**3, 10**4, 10**6, 10**9, 10**12)
"""A solution's largest weight is the first of these at which rounding loses no row."""


def start(task: Task, options: Options, budget: Budget, kind: type[MarginSearch]) -> Run:
    problem = task.problem
    goal = Goal(task.squared_margin, isinstance(problem, DOB))
    last_axis = [0] * (problem.dimension - 1) + [1]
    rows = task.rows
    if not len(rows.names):
        return Outcome(Ball(last_axis) if goal.for_ball else Halfspace(last_axis), 0)
    rays = Rays.of(rows.integers, rows.weights[0], rows.names, budget.poll)

    def solution_of(found: Found) -> Halfspace | Ball:
        return task.solution_along(_shortened(rays, found.witness[:-1], goal))

    search = kind(rays, goal, options.seed)
    if options.proof:
        search.begin(options.proof)
    given: tuple[int, ...] = ()
    if options.start is not None:
        given = primitive(options.start.center if goal.for_ball else options.start.w)
    first = search.guess(given, 8, 40) if options.heuristics else Found(0, (*last_axis, 0))
    run = explore_directions(search, first, task, options, budget, solution_of)
    found, bound, nodes, notes = yield from run
    task.offer(solution_of(found))
    if found.witness[-1] and task.count < found.count == bound:
        search = kind(rays, goal, options.seed, rational_only=True)
        notes += yield from best_rational(search, first, bound, task, options, budget, solution_of)
    return Outcome(task.solution, bound, notes, {"nodes": nodes})


def _shortened(rays: Rays, direction: tuple[int, ...], goal: Goal) -> tuple[int, ...]:
    """A short direction that is right on every row that this one is right on."""
    margin, cosines = float(goal.squared) ** 0.5, rays.cosines(direction)
    right = cosines > margin + GUARD
    doubtful = np.flatnonzero(~right & (cosines > margin - GUARD))
    right[doubtful] = goal.met(rays.integers[doubtful], direction)

    def keeps_them(rounded: Halfspace) -> bool:
        w = primitive(rounded.w)
        return any(w) and bool((rays.cosines(w)[right] > margin + GUARD).all())

    given = Halfspace(direction)
    return primitive(shorten(given, roundings(given, _SCALES), keeps_them).w)

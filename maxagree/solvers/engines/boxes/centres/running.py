"""From a problem to an outcome: the first ball, the search, and a short centre."""

from contextlib import suppress

import numpy as np

from maxagree.problems import Ball
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Outcome, Run
from maxagree.solvers.engines.boxes.centres.frames import Cloud
from maxagree.solvers.engines.boxes.centres.search import BoxSearch, center_of, found_at
from maxagree.solvers.engines.boxes.centres.smallest_ball import short_center
from maxagree.solvers.runtime import NOTHING, explore
from maxagree.solvers.task import Task
from maxagree.stopping import Stop

_GRACE = 0.5
"""Seconds that shortening the centre may take once the time is up."""


def start(task: Task, options: Options, budget: Budget) -> Run:
    problem = task.problem
    squared_radius = options.margin.inner_squared * problem.radius**2
    try:
        cloud = Cloud.of(problem, squared_radius, bool(options.margin), budget.poll)
        search = BoxSearch(cloud, options.seed, budget.poll)
    except Stop:
        plain = None if problem.constraints else Ball(problem.points[0])
        return Outcome(plain, problem.size)

    heaviest = int(cloud.weights.argmax())
    found = NOTHING
    if cloud.caps.are_met_by(np.array([heaviest])):
        found = found_at(cloud.weights[heaviest], cloud.points[heaviest])
    if options.start is not None:
        found = max(found, found_at(task.count, options.start.center))
    if options.heuristics:
        found = search.improve(0, found, work=500_000) or found
    if options.proof:
        box = search.root.box
        options.proof.begin("boxes")
        options.proof.line("box", [box.unit, *box.middle, *box.half])
    explored = yield from explore(
        search, found, task, options, budget, solution_of=lambda found: Ball(center_of(found))
    )
    details = {"nodes": explored.nodes}
    if explored.found.count < 0:
        return Outcome(None, explored.bound, explored.notes, details)
    center = center_of(explored.found)
    with suppress(Stop):
        center = short_center(cloud, center, budget.grace(_GRACE).poll)
    return Outcome(Ball(center), explored.bound, explored.notes, details)

"""From a problem to an outcome: fewer points, the search, and a short centre."""

from dataclasses import replace

from maxagree.problems import Ball
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Outcome, Run
from maxagree.solvers.engines.boxes.centres.cloud import Cloud, center_of, found_at
from maxagree.solvers.engines.boxes.centres.grid import thin_by_grids
from maxagree.solvers.engines.boxes.centres.search import BoxSearch
from maxagree.solvers.engines.boxes.centres.smallest_ball import short_ball
from maxagree.solvers.engines.boxes.centres.tiles import drop_repeats
from maxagree.solvers.runtime import Explored, explore
from maxagree.solvers.task import Task
from maxagree.stopping import Stop


def start(task: Task, options: Options, budget: Budget, few_points: int = 1000) -> Run:
    """With `few_points` or fewer, dropping some of them costs more than it saves."""
    cloud = rest = Cloud.of(task.problem, options.margin)
    found = cloud.heaviest()
    steps: list[bytes] = []
    if options.saved and options.saved.first_version < 3:  # Its jobs are boxes around all points.
        few_points = len(cloud)
    try:
        if len(cloud) > few_points:
            rest, steps = drop_repeats(cloud, budget.poll)
        for thinned in thin_by_grids(rest, found, few_points, budget.poll):
            rest, found, step = thinned
            steps.append(step)
        search = BoxSearch(rest, budget.poll) if len(rest) else None
    except Stop:
        return Outcome(Ball(center_of(found)) if found.witness else None, task.problem.size)

    if options.proof:
        options.proof.begin("boxes")
        options.proof.raw(b"".join(steps))
    explored = Explored(found, found.count, 0)
    if search is not None:
        if options.start is not None:
            found = max(found, found_at(task.count, options.start.center))
        if options.proof:
            box = search.root.box
            options.proof.line("box", [box.unit, *box.middle, *box.half])
        options = replace(options, heuristics=False)
        explored = yield from explore(
            search, found, task, options, budget, solution_of=lambda found: Ball(center_of(found))
        )
    ball = short_ball(task, cloud, explored.found, budget.grace().poll)
    return Outcome(ball, explored.bound, explored.notes, {"nodes": explored.nodes})

"""From a problem to an outcome: a first ball, the search, and a short centre."""

from maxagree.problems import Ball
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Outcome, Run
from maxagree.solvers.engines.boxes.centres.cloud import Cloud, center_of
from maxagree.solvers.engines.boxes.centres.smallest_ball import short_ball
from maxagree.solvers.engines.reach.search import ReachSearch
from maxagree.solvers.runtime import explore
from maxagree.solvers.task import Task


def start(task: Task, options: Options, budget: Budget) -> Run:
    cloud = Cloud.of(task.problem, options.margin)
    if (found := cloud.heaviest()).witness:
        task.offer(Ball(center_of(found)))
    search = ReachSearch(cloud, options.seed, budget.poll)
    if options.heuristics:
        found = max(found, search.improve(0, found, work=1))
    if options.proof:
        options.proof.begin("reach")
        options.proof.line("order", [search.block, *search.cloud.first_row])
    explored = yield from explore(
        search, found, task, options, budget, solution_of=lambda found: Ball(center_of(found))
    )
    ball = short_ball(task, cloud, explored.found, budget.grace().poll)
    return Outcome(ball, explored.bound, explored.notes, {"nodes": explored.nodes})

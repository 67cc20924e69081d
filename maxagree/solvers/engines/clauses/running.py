"""The clause search on one part of a formula."""

from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Outcome, Run
from maxagree.solvers.runtime import explore
from maxagree.solvers.task import PartTask

_GROWTH = 1.6
"""The tree grows by about this factor for each clause between its bound and the incumbent."""


def start(task: PartTask, options: Options, budget: Budget) -> Run:
    found, bound, nodes, notes = yield from explore(
        task.part,
        task.solution,
        task,
        options,
        budget,
        forecast=lambda frontier: task.forecast(frontier.work, frontier.bound, _GROWTH),
    )
    return Outcome(found, bound, notes, {"nodes": nodes})

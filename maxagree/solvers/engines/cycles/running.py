"""The odd-cycle search on one part of a formula."""

import math
from collections import deque

from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Outcome, Run
from maxagree.solvers.engines.clauses.running import in_place_of
from maxagree.solvers.engines.cycles import MOST_CLAUSES
from maxagree.solvers.engines.cycles.search import CycleSearch
from maxagree.solvers.runtime import explore
from maxagree.solvers.runtime.frontier import Frontier
from maxagree.solvers.task import PartTask

_SLOWING = 4
"""The root needs about this many times the work that its latest rounds promise."""
_GROWTH = 4
"""The tree grows by about this factor for each clause between its bound and the incumbent."""


def start(task: PartTask, options: Options, budget: Budget) -> Run:
    if task.is_capped or len(task.part.clauses) > MOST_CLAUSES:
        fault = f"has more than {MOST_CLAUSES} clauses"
        return (yield from in_place_of(fault, task, options, budget))

    work_left: deque[float | None] = deque([0], maxlen=1)

    def forecast(frontier: Frontier) -> float:
        if not frontier.nodes:
            return frontier.work + _SLOWING * (work_left[0] or 0)
        if task.reported_bound < frontier.bound:  # Branching will not catch up with that engine.
            return math.inf
        return task.forecast(frontier.work, frontier.bound, _GROWTH)

    search = CycleSearch(task.part, options.seed)
    found, bound, nodes, notes = yield from explore(
        search, task.solution, task, options, budget, forecast=forecast, collect=work_left.append
    )
    return Outcome(found, bound, notes, {"nodes": nodes})

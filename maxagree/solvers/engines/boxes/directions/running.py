"""From a task to an outcome. All but the search itself is as for the cones."""

import math
from dataclasses import replace

from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Run
from maxagree.solvers.engines.boxes.directions.margin import MarginBoxSearch
from maxagree.solvers.engines.boxes.directions.search import DirectionSearch
from maxagree.solvers.engines.boxes.directions.stack import MOST_DIMENSIONS
from maxagree.solvers.engines.cones import costs, running
from maxagree.solvers.task import Task

_LEAST_TRIAL = 1000
"""Milliseconds. A shorter search is not worth loading the cones for."""


def start(task: Task, options: Options, budget: Budget) -> Run:
    if _dimension(task) > MOST_DIMENSIONS:  # No proof is in reach, unless the first guess is one.
        return running.start(task, options, budget)
    if budget.turn_left == math.inf and costs.is_tied(task):
        return _alone_among_ties(task, options, budget)
    return running.start(task, options, budget, DirectionSearch, MarginBoxSearch)


def _alone_among_ties(task: Task, options: Options, budget: Budget) -> Run:
    """Outside a race, nothing else would take over if most boxes stall. The cones then do."""
    scope = budget.child()
    boxes = running.start(task, options, scope, DirectionSearch, MarginBoxSearch)
    turn = max(costs.of_cones(task), _LEAST_TRIAL)
    while True:
        scope.begin_turn(turn)
        try:
            forecast = next(boxes)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
        if forecast is not None and forecast >= costs.LOSING / 2 * scope.spent:
            break
    boxes.close()
    outcome = yield from running.start(task, options, budget)
    note = "ties stalled most boxes, so the cone search took over"
    return replace(outcome, notes=(*outcome.notes, note))


def _dimension(task: Task) -> int:
    """No search for this task has more dimensions."""
    if not task.margin and not task.problem.constraints and task.presolved:
        return int(task.presolved.rows.shape[1])
    features, most = task.features
    return int(task.problem.dimension) - features + most

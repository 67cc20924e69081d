"""The clause search on one part of a formula."""

import math
from dataclasses import replace

from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Outcome, Run
from maxagree.solvers.runtime import explore
from maxagree.solvers.task import PartTask

_GROWTH = 1.3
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


def in_place_of(fault: str, task: PartTask, options: Options, budget: Budget) -> Run:
    """The run of an engine that cannot solve a part, which has this fault.

    It leaves the race. If no other engine is there, it is resumed, and searches by clauses.
    """
    yield math.inf
    if budget.should_stop():
        return Outcome(None, task.part.total)
    outcome = yield from start(task, options, budget)
    if task.is_capped:  # Its required clauses are too heavy for a penalty, whatever its shape.
        return outcome
    note = f"a part {fault}, so the clause search branched on it"
    return replace(outcome, notes=(*outcome.notes, note))

"""From a task to an outcome. All but the search itself is as for the cones."""

import math

from maxagree.numerics.compile_clock import load_clock
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Outcome, Run
from maxagree.solvers.engines.boxes.directions.search import DirectionSearch
from maxagree.solvers.engines.boxes.directions.stack import MOST_DIMENSIONS
from maxagree.solvers.engines.cones import running
from maxagree.solvers.task import Task


def start(task: Task, options: Options, budget: Budget) -> Run:
    is_presolved = not task.margin and not task.problem.constraints
    if (task.rank if is_presolved else task.dimension) > MOST_DIMENSIONS:
        yield math.inf
        return Outcome(None, task.bound)
    if not task.margin:
        return (yield from running.start(task, options, budget, DirectionSearch))
    with load_clock:
        from maxagree.solvers.engines.boxes.directions.margin import MarginBoxSearch
    return (yield from running.start(task, options, budget, DirectionSearch, MarginBoxSearch))

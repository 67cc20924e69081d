"""From a task to an outcome. All but the search itself is as for the cones."""

from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Run
from maxagree.solvers.engines.boxes.directions.margin import MarginBoxSearch
from maxagree.solvers.engines.boxes.directions.search import DirectionSearch
from maxagree.solvers.engines.boxes.directions.stack import MOST_DIMENSIONS
from maxagree.solvers.engines.cones import running
from maxagree.solvers.task import Task


def start(task: Task, options: Options, budget: Budget) -> Run:
    if _dimension(task) > MOST_DIMENSIONS:  # No proof is in reach, unless the first guess is one.
        return running.start(task, options, budget)
    return running.start(task, options, budget, DirectionSearch, MarginBoxSearch)


def _dimension(task: Task) -> int:
    """No search for this task has more dimensions."""
    if not task.margin and not task.problem.constraints and task.presolved:
        return int(task.presolved.rows.shape[1])
    features, most = task.features
    return int(task.problem.dimension) - features + most

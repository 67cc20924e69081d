"""Which of the two box searches a task is for. Each is loaded only when it is needed."""

from importlib import import_module
from typing import Any

from maxagree.numerics.compile_clock import load_clock
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Run
from maxagree.solvers.engines.boxes import has_free_centre
from maxagree.solvers.task import Task


def start(task: Task, options: Options, budget: Budget, **parameters: Any) -> Run:
    folder = "centres" if has_free_centre(task.problem) else "directions"
    with load_clock:
        module = import_module(f"{__package__}.{folder}.running")
    return module.start(task, options, budget, **parameters)  # type: ignore[no-any-return]

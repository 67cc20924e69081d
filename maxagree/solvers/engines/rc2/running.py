"""Running RC2 beside the annealer.

RC2 has no solution until it ends, and some of its phases cannot be interrupted. So it runs in a
process of its own, which reports each rise of its lower bound and can be ended at any moment,
while annealing supplies the incumbent.
"""

import itertools
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from importlib import import_module

import numpy as np

from maxagree.errors import require
from maxagree.numerics.compile_clock import load_clock
from maxagree.problems import Assignment, MaxE2Sat
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Outcome, Run
from maxagree.solvers.engines import rc2_worker
from maxagree.solvers.runtime.child import ChildDied, messages
from maxagree.solvers.task import Task
from maxagree.stopping import Stop

_HEAD_START = 0.5
"""Seconds for RC2 alone: an easy formula then needs no compiled code."""
_PAUSE_GROWTH, _LONGEST_PAUSE = 0.005, 0.25
"""Seconds between slices of annealing. The pauses grow, to leave RC2 most of the machine."""


def start(task: Task, options: Options, budget: Budget) -> Run:
    yield from ()  # Another process cannot take turns.
    problem = task.problem
    with load_clock:
        require("pysat.examples.rc2", "sat")
    table = np.column_stack([problem.clauses, problem.weights]).astype(np.int64).tobytes()
    annealing = _annealing(problem, options, budget)
    values, count, bound = np.zeros(problem.n, bool), 0, problem.size
    due, pause, notes = min(_HEAD_START, budget.remaining() / 2), 0.0, []
    load = partial(import_module, "pysat.examples.rc2")
    try:
        with closing(messages(rc2_worker.solve, (table,), budget, load)) as news:
            for cost, true in news:
                bound = problem.size - cost
                if true is not None:
                    values, count = np.isin(np.arange(1, problem.n + 1), true), bound
                elif count == bound or budget.should_stop():
                    break
                elif options.heuristics and budget.elapsed() > due:
                    values, count = next(annealing)
                    pause = min(pause + _PAUSE_GROWTH, _LONGEST_PAUSE)
                    due = budget.elapsed() + pause
                    budget.report(count, bound)
    except Stop:
        pass
    except (ChildDied, MemoryError):
        notes.append("RC2 ended without an answer")
    has_solution = options.heuristics or count == bound
    return Outcome(Assignment(values) if has_solution else None, bound, tuple(notes))


def _annealing(
    problem: MaxE2Sat, options: Options, budget: Budget
) -> Iterator[tuple[np.ndarray, int]]:
    """The best assignment after each slice, with its count."""
    with load_clock:
        from maxagree.solvers.formulas.part import Part

    part = Part(problem.clauses, problem.weights, options.seed, budget.poll)
    values = np.array(options.start.values) if options.start else np.zeros(problem.n, bool)
    part.annealer.plan(budget.remaining())
    found = part.found(values[part.variables - 1])
    for round in itertools.count():
        found = part.improve(round, found)
        values[part.variables - 1] = part.values(found)
        yield values, found.count

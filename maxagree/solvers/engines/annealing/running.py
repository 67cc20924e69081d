"""Annealing one part of a formula until the time is up."""

import itertools
import math

from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Outcome, Run
from maxagree.solvers.engines.annealing import cost
from maxagree.solvers.formulas.annealing import SLICE_WORK
from maxagree.solvers.formulas.task import PartTask

_FIRST_ROUND = 10**6
"""A round's number seeds it, and the searches count their own from 1."""


def start(task: PartTask, options: Options, budget: Budget) -> Run:
    # With a checkpoint or a cluster the proof is still wanted, whatever this run's time limit.
    is_wanted = options.heuristics and options.checkpoint is None and options.client is None
    for round in itertools.count(_FIRST_ROUND):
        if budget.should_stop():
            break
        if not is_wanted or budget.time_limit == math.inf:
            yield math.inf
            continue
        task.part.annealer.plan(budget.remaining())
        task.offer(task.part.improve(round, task.solution))
        budget.spend(SLICE_WORK / 1e6)
        budget.report(task.count, task.part.total)
        if budget.turn_left <= 0:
            yield cost(task) * options.threads
    return Outcome(task.solution, task.part.total)

"""The odd-cycle search on one part of a formula."""

import math
from collections import deque

import numpy as np

from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Run
from maxagree.solvers.engines.cycles import MOST_CLAUSES
from maxagree.solvers.engines.cycles.search import MOST_ROUNDS, CycleSearch
from maxagree.solvers.formulas.quadratic import Quadratic
from maxagree.solvers.formulas.task import PartTask
from maxagree.solvers.runtime.frontier import Frontier

_SLOWING = 4
"""The work that the root needs, over what its latest rounds promise."""
_HANDICAP = 50
"""Without short cycles the root seldom closes, however quickly its bound falls at first."""
_HUB, _SAMPLE, _LEAST_REPEATS = 32, 500, 0.2
_GROWTH = 4
"""The tree grows by about this factor for each clause between its bound and the incumbent."""


def start(task: PartTask, options: Options, budget: Budget, most_rounds: int = MOST_ROUNDS) -> Run:
    if len(task.part.clauses) > MOST_CLAUSES:
        return (yield from task.give_up(f"has more than {MOST_CLAUSES} clauses"))
    search = CycleSearch(task.part, options.seed, options.heuristics, most_rounds)
    handicap = 1 if _is_like_a_grid(search.form) else _HANDICAP
    if handicap > 1:
        yield handicap * (len(search.costs) + 1.0)
    work_left: deque[float | None] = deque([0], maxlen=1)

    def forecast(frontier: Frontier) -> float:
        if not frontier.nodes:
            return handicap * (frontier.work + _SLOWING * (work_left[0] or 0))
        if task.reported_bound < frontier.bound:  # Branching will not catch up with that engine.
            return math.inf
        return task.forecast(frontier.work, frontier.bound, _GROWTH)

    hooks = {"forecast": forecast, "collect": work_left.append}
    return (yield from task.search(search, options, budget, **hooks))


def _is_like_a_grid(form: Quadratic) -> bool:
    """Whether paths of one or two edges often end where another does. Hubs are left out."""
    is_plain = np.diff(form.couplings.indptr) < _HUB
    graph = (form.couplings[is_plain][:, is_plain] != 0).astype(np.int64)
    rows = graph[:: 1 + graph.shape[0] // _SAMPLE]
    ends = rows + rows @ graph
    paths = ends.sum() - rows.nnz  # Those that turn back do not count.
    return bool(ends.nnz - rows.shape[0] <= (1 - _LEAST_REPEATS) * paths)

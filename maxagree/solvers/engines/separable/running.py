"""Looking for a halfspace that gets every row right."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from maxagree.exact.convex import primitive
from maxagree.numerics.compile_clock import load_clock
from maxagree.numerics.max_margin import max_margin, unit_rows
from maxagree.numerics.whitening import principal_axes
from maxagree.problems import DHem, Halfspace
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Outcome, Run
from maxagree.solvers.processing.region import Region
from maxagree.solvers.task import Task

_DEPENDENT = 1e-14
"""A singular value below this share of the largest is rounding error, so its axis is dropped."""


def start(task: Task, options: Options, budget: Budget) -> Run:
    task.offer(separate(task.problem, budget))
    if task.count < task.problem.size:
        yield math.inf
    reason = {"chosen_because": "one linear program gets every row right"}
    return Outcome(task.solution, task.problem.size, details=reason)


def separate(problem: DHem, budget: Budget) -> Halfspace | None:
    """A halfspace that holds every row, found in floats and confirmed exactly.

    None proves nothing: there may be one that is too thin for floats, or the time ran out.
    """
    rows = problem.points.numerators
    every = len(rows) // (100 + 10 * problem.dimension)
    if every > 2 and _separate(rows[::every], budget) is None:  # A sample is refuted far sooner.
        return None
    return _separate(rows, budget)


def _separate(rows: np.ndarray, budget: Budget) -> Halfspace | None:
    if budget.should_stop() or not (rows != 0).any(axis=1).all():
        return None
    region = Region(rows, lifted=Region.is_lifted(rows))
    if budget.should_stop():
        return None
    points = unit_rows(region.points)
    axes, spreads = principal_axes(points, _DEPENDENT)
    whitener = (axes / spreads)[:, spreads > _DEPENDENT * spreads[-1]]
    white = unit_rows(points @ whitener)
    # In few dimensions Wolfe's method decides in less time than loading HiGHS would take.
    direction, converged = max_margin(white, 30 + white.size / 10_000, budget.should_stop)
    if direction is None and not converged:
        direction = _linear_program(white, budget)
    if direction is None:
        return None
    w = region.weights(whitener @ direction, range(rows.shape[1]))
    normal = region.normal(w)
    return None if normal is None else Halfspace(primitive(normal))


def _linear_program(rows: np.ndarray, budget: Budget) -> np.ndarray | None:
    """A w with a.w >= 1 for every row, by an interior-point method: these rows are dense."""
    if budget.should_stop():
        return None
    with load_clock:
        import highspy

    def poll(event: Any) -> None:
        if budget.should_stop():
            event.interrupt()

    m, d = rows.shape
    highs = highspy.Highs()
    highs.silent()
    for option, value in {"solver": "ipm", "presolve": "off", "run_crossover": "off"}.items():
        highs.setOptionValue(option, value)
    highs.cbIpmInterrupt.subscribe(poll)
    highs.addVars(d, np.full(d, -np.inf), np.full(d, np.inf))
    starts, columns = np.arange(m, dtype=np.int32) * d, np.tile(np.arange(d, dtype=np.int32), m)
    highs.addRows(m, np.ones(m), np.full(m, np.inf), m * d, starts, columns, rows.ravel())
    try:
        highs.run()
    finally:
        # The run has started a pool of workers. While that lasts, HiGHS would refuse any run of
        # the user's that asks for another number of threads.
        highspy.Highs.resetGlobalScheduler(True)
    w = np.array(highs.getSolution().col_value)
    return w if w.shape == (d,) and (rows @ w > 0).all() and np.isfinite(w).all() else None

"""Large neighbourhood search: a walk whose steps are exact searches of small boxes of weights.

The small searches are the interval search itself, so they obey every constraint.
"""

from __future__ import annotations

import math
import random
from collections.abc import Sequence

import numpy as np

from maxagree.numerics.transcript import Transcript
from maxagree.solvers.engines.integer import intervals
from maxagree.solvers.engines.integer.boxes import CANDIDATE, HIGH, LOW, WAITING, WORK
from maxagree.solvers.engines.integer.slices import IntervalWorker
from maxagree.solvers.engines.integer.table import Table
from maxagree.solvers.engines.integer.threshold import best_count
from maxagree.solvers.runtime import NOTHING, Found

_MOST_FREED = 6  # weights in one box
_PASSES, _MOST_MS = 60, 50  # One box may take this many passes over the points, within this time.
_OVERHEAD = 0.05  # The milliseconds that Python needs for one box.


def wander(
    worker: IntervalWorker, start: Sequence[int], count: int, effort: float, rng: random.Random
) -> Found:
    """A walk from weights with this count, or with -1 if they are infeasible. Gives its best stop.

    Each step changes at least one weight, and moves to the best point of a box unless that is
    much worse. The counts along the way are the kernel's, and only the best is counted exactly.
    """
    table = worker.table
    w, best, best_seen = np.array(start, dtype=np.int64), None, count
    unit = max(1.0, table.total / max(table.costs[:, 0].astype(bool).sum(), 1) / 2)
    heat = unit * rng.choice((0.1, 0.3, 1.0))
    spent = 0.0
    while spent < effort and best_seen < table.total and table.dimension:
        least = max(count + int(heat * math.log(1 - rng.random())), 0)
        box = _neighbourhood(table, w, rng)
        moved, reached = _search(worker, box, w, least)
        spent += _OVERHEAD + worker.stack.counters[WORK] / worker.work_per_millisecond
        if moved is not None:
            w, count = moved, reached
            if count > best_seen:
                best, best_seen = tuple(w.tolist()), count
    return NOTHING if best is None else Found(best_count(table, best), best)


def _neighbourhood(table: Table, w: np.ndarray, rng: random.Random) -> np.ndarray:
    """A box in which a few weights are free, and which usually leaves out w itself."""
    low, high = table.whole_box()
    largest = int(np.abs(w).max())
    if largest and rng.random() < 0.15:  # A new scale rounds all the weights differently.
        w = np.rint(w * 2 ** rng.uniform(-0.5, 1)).clip(low, high).astype(np.int64)
    used = np.flatnonzero(w).tolist()
    freed = rng.sample(range(len(w)), min(len(w), rng.randint(1, _MOST_FREED)))
    if len(used) + len(freed) > table.max_features:
        freed += rng.sample(used, min(len(used), rng.randint(1, _MOST_FREED)))
    box = np.array([w, w, 0 * w])
    for j in freed:
        radius = max(1, round((2 * table.max_weight + 1) ** (rng.random() ** 2)))
        box[LOW, j], box[HIGH, j] = max(w[j] - radius, low[j]), min(w[j] + radius, high[j])
        if w[j] and len(used) == table.max_features and rng.random() < 0.5:
            box[LOW, j], box[HIGH, j] = min(box[LOW, j], 0), max(box[HIGH, j], 0)
    j = rng.choice(freed)
    if w[j] < box[HIGH, j] and (w[j] == box[LOW, j] or rng.random() < 0.5):
        box[LOW, j] = w[j] + 1
    elif w[j] > box[LOW, j]:
        box[HIGH, j] = w[j] - 1
    return box


def _search(
    worker: IntervalWorker, box: np.ndarray, near: np.ndarray, least: int
) -> tuple[np.ndarray | None, int]:
    """The best weights that a short search finds in the box with at least this count."""
    table, grid, stack = worker.table, worker.grid, worker.stack
    stack.begin(grid, box, 0)
    work = min(intervals.work_of_passes(grid, _PASSES), _MOST_MS * worker.work_per_millisecond)
    aim, silent = near.astype(float), Transcript.of_size(0)
    w, count = None, least - 1
    while intervals.descend(grid, stack, table.limits(count), aim, work, silent) == CANDIDATE:
        w, count = stack.candidate.copy(), table.total - int(stack.bounds[stack.counters[WAITING]])
    return w, count

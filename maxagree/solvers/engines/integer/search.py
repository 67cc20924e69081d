"""The search for integer weights as the tree driver sees it: jobs in, jobs and solutions out."""

from __future__ import annotations

import copy
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from maxagree.solvers.engines.integer import heuristic
from maxagree.solvers.engines.integer.centring import Centred, grid_of
from maxagree.solvers.engines.integer.regression import Regression
from maxagree.solvers.engines.integer.slices import BY_INTERVALS, CutWorker, IntervalWorker
from maxagree.solvers.engines.integer.table import Table
from maxagree.solvers.engines.integer.threshold import best_count
from maxagree.solvers.runtime import NOTHING, Found, Job, SliceResult

_HEURISTIC_MS = 30
_WORKERS = (IntervalWorker, CutWorker)


class IntegerSearch:
    """A witness is the weights alone, as their best threshold is quick to find again."""

    checkpoint_key = "integer weights"

    def __init__(self, table: Table, seed: int) -> None:
        self.table = table
        self.regression = fit = Regression(table)
        self.centred = Centred.of(table, fit.centre)
        self.grid = grid_of(table, self.centred, fit.focus, fit.merits)
        self.kind = BY_INTERVALS
        """Which search the root belongs to."""
        self.aim = fit.direction * table.max_weight
        """Of two parts of a box, the one nearer to these weights is searched first."""
        self._seed = seed
        self._idle: tuple[list[Any], ...] = ([], [])

    def of_kind(self, kind: int) -> IntegerSearch:
        """A search of the same table with this kind of root."""
        other = copy.copy(self)
        other.kind = kind
        if kind != BY_INTERVALS:
            other.checkpoint_key = "integer weights by cuts"
        return other

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_idle": ([], [])}

    def identity(self) -> list[Any]:
        table = self.table
        numbers = [table.denominator, table.has_threshold, table.max_weight, table.max_features]
        numbers += table.squared_margin.as_integer_ratio()
        return [table.points, table.costs, table.lost, table.caps, table.inequalities, numbers]

    def roots(self) -> list[Job]:
        return [self.root(self.kind)]

    def root(self, kind: int) -> Job:
        low, high = self.table.whole_box()
        return Job((kind, *low.tolist(), *high.tolist(), *[0] * len(low)), self.table.total)

    def work(self, job: Job, best: np.ndarray, effort: float, proving: bool) -> SliceResult:
        with self._worker(job.node[0]) as worker:
            return worker.run(job, int(best[0]), self.aim, effort, proving)

    def improve(self, round: int, incumbent: Found) -> Found:
        return self.guess(incumbent, _HEURISTIC_MS, round)

    def rounded(self, should_stop: Callable[[], bool]) -> Found:
        """The best rounding of the regression. Even without time, one besides 0 is tried."""
        best = NOTHING
        for w in self.regression.roundings():
            if (count := best_count(self.table, w)) > best.count:
                best = Found(count, w)
            if any(w) and should_stop():
                break
        return best

    def guess(self, start: Found, effort: float, round: int) -> Found:
        """One round of the heuristic. Odd rounds begin afresh, as do all without a solution."""
        rng = random.Random(f"{self._seed} {round}")
        if start.count < 0 or round % 2:
            w = self.regression.dive(rng)
            start = Found(best_count(self.table, w), w)
        with self._worker(BY_INTERVALS) as worker:
            reached = heuristic.wander(worker, start.witness, start.count, effort, rng)
        return reached if reached.count > start.count else start

    @contextmanager
    def _worker(self, kind: int) -> Iterator[Any]:
        """A worker that no other thread is using."""
        try:
            worker = self._idle[kind].pop()
        except IndexError:
            worker = _WORKERS[kind](self.table, self.centred, self.grid)
        yield worker
        self._idle[kind].append(worker)

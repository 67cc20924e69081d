"""The search for integer weights as the tree driver sees it: jobs in, jobs and solutions out."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from maxagree.problems import Halfspace
from maxagree.solvers.engines.integer import heuristic
from maxagree.solvers.engines.integer.preparing import Prepared
from maxagree.solvers.engines.integer.slices import BY_INTERVALS, CutWorker, IntervalWorker
from maxagree.solvers.engines.integer.threshold import best_count, best_threshold
from maxagree.solvers.runtime import NOTHING, Found, Job, SliceResult

_HEURISTIC_MS = 30
_WORKERS = (IntervalWorker, CutWorker)
_CHECKPOINT_KEYS = ("integer weights", "integer weights by cuts")


class IntegerSearch:
    """A witness is the weights alone, as their best threshold is quick to find again."""

    def __init__(self, prepared: Prepared, seed: int, kind: int = BY_INTERVALS) -> None:
        self._prepared, self.table, self._seed = prepared, prepared.table, seed
        self.kind, self.checkpoint_key = kind, _CHECKPOINT_KEYS[kind]
        self._idle: tuple[list[Any], ...] = ([], [])

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_idle": ([], [])}

    def identity(self) -> list[Any]:
        table = self.table
        numbers = [table.denominator, table.has_threshold, table.max_weight, table.max_features]
        numbers += table.squared_margin.as_integer_ratio()
        return [table.points, table.costs, table.lost, table.caps, table.inequalities, numbers]

    def roots(self) -> list[Job]:
        return [self.job_for(*self.table.whole_box())]

    def job_for(self, low: np.ndarray, high: np.ndarray) -> Job:
        return Job((self.kind, *low.tolist(), *high.tolist(), *[0] * len(low)), self.table.total)

    def work(self, job: Job, best: np.ndarray, effort: float, proving: bool) -> SliceResult:
        with self._worker(job.node[0]) as worker:
            return worker.run(job, int(best[0]), effort, proving)

    def improve(self, round: int, incumbent: Found, effort: float = _HEURISTIC_MS) -> Found:
        """Odd rounds begin afresh, as do all without a solution."""
        rng, start = random.Random(f"{self._seed} {round}"), incumbent
        if start.count < 0 or round % 2:
            w = self._prepared.fit.dive(rng)
            start = Found(best_count(self.table, w), w)
        with self._worker(BY_INTERVALS) as worker:
            reached = heuristic.wander(worker, start.witness, start.count, effort, rng)
        return reached if reached.count > start.count else start

    def rounded(self, should_stop: Callable[[], bool]) -> Found:
        """The best rounding of the regression. Even without time, the likeliest one is tried."""
        best = NOTHING
        for w in self._prepared.fit.roundings():
            if (count := best_count(self.table, w)) > best.count:
                best = Found(count, w)
            if should_stop():
                break
        return best

    def found_of(self, solution: Halfspace | None) -> Found:
        if solution is None:
            return NOTHING
        w = tuple(map(int, solution.w[: self.table.dimension]))
        return Found(best_count(self.table, w), w)

    def solution_of(self, found: Found) -> Halfspace | None:
        if found.count < 0 or (t := best_threshold(self.table, found.witness)) is None:
            return None
        return Halfspace([*found.witness, -t] if self.table.has_threshold else found.witness)

    @contextmanager
    def _worker(self, kind: int) -> Iterator[Any]:
        """A worker that no other thread is using."""
        try:
            worker = self._idle[kind].pop()
        except IndexError:
            worker = _WORKERS[kind](self._prepared)
        yield worker
        self._idle[kind].append(worker)

"""One time slice of either search: a node goes to the kernel, and open nodes come back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from maxagree.numerics.transcript import NUMBER_BYTES, Transcript
from maxagree.proofs.stream import line
from maxagree.solvers.engines.integer import cuts, intervals, ties
from maxagree.solvers.engines.integer.boxes import CANDIDATE, NODES, WAITING, WORK
from maxagree.solvers.engines.integer.cut_stack import CLOCK, TIED_SLOT, TIES, CutStack
from maxagree.solvers.engines.integer.interval_stack import IntervalStack
from maxagree.solvers.engines.integer.preparing import Prepared
from maxagree.solvers.engines.integer.rows import FREE, RIGHT, WRONG
from maxagree.solvers.engines.integer.threshold import best_count, counting_effort
from maxagree.solvers.runtime import NOTHING, Found, Job, SliceResult

BY_INTERVALS, BY_CUTS = range(2)
"""A node's first number says which search it belongs to. Its box follows, and then its rows."""

SLICE_MS = 0.08
"""What Python adds to each slice."""

_TRANSCRIPT_BYTES = 2**22
_MOST_TIES = 50  # that are confirmed for one node
_TIE_EFFORT = 0.2  # milliseconds


class Worker(ABC):
    """A search with its workspace. It serves one thread at a time."""

    kind: int
    work_per_millisecond: int
    stack: Any

    def __init__(self, prepared: Prepared) -> None:
        self.prepared, self.table, self.grid = prepared, prepared.table, prepared.grid
        self._aim = prepared.fit.aim
        self._lines: list[bytes] = []

    def run(self, job: Job, count: int, effort: float, proving: bool) -> SliceResult:
        """Look for more than `count` below a node. Even with no effort, that node is expanded."""
        table, stack, d = self.table, self.stack, self.table.dimension
        box = np.array(job.node[1 : 1 + 3 * d], dtype=np.int64).reshape(3, d)
        self._begin(box, job.node[1 + 3 * d :], table.total - job.bound)
        transcript = Transcript.of_size(self._transcript_size() if proving else 0)
        self._lines = [line("centre", self.prepared.fit.centre)] if proving else []
        found, work = NOTHING, max(1, int(effort * self.work_per_millisecond))
        while self._descend(table.limits(count), work, transcript) == CANDIDATE:
            w = tuple(stack.candidate.tolist())
            stack.counters[WORK] += int(counting_effort(table) * self.work_per_millisecond)
            if (reached := best_count(table, w)) > count:
                count, found = reached, Found(reached, w)
        left_open = [
            Job(self._node(at), table.total - int(stack.bounds[at]))
            for at in reversed(range(stack.counters[WAITING]))
        ]
        lines = [*self._lines, transcript.take(), line("o") * len(left_open)] if proving else []
        spent = SLICE_MS + stack.counters[WORK] / self.work_per_millisecond
        return SliceResult(left_open, found, int(stack.counters[NODES]), b"".join(lines), spent)

    def _transcript_size(self) -> int:
        return _TRANSCRIPT_BYTES

    def _node(self, at: int) -> tuple[int, ...]:
        return (self.kind, *self.stack.boxes[at].ravel().tolist())

    @abstractmethod
    def _begin(self, box: np.ndarray, rows: tuple[int, ...], errors: int) -> None: ...

    @abstractmethod
    def _descend(self, limits: np.ndarray, work: int, text: Transcript) -> int: ...


class IntervalWorker(Worker):
    kind, work_per_millisecond = BY_INTERVALS, intervals.WORK_PER_MILLISECOND

    def __init__(self, prepared: Prepared) -> None:
        super().__init__(prepared)
        self.stack = IntervalStack.of(self.grid)

    def _begin(self, box: np.ndarray, rows: tuple[int, ...], errors: int) -> None:
        self.stack.begin(self.grid, box, errors)

    def _descend(self, limits: np.ndarray, work: int, text: Transcript) -> int:
        return intervals.descend(self.grid, self.stack, limits, self._aim, work, text)


class CutWorker(Worker):
    """Its pool of conflicts lasts from one slice to the next.

    A node lists a row r that it requires as r, and one that it gives up as -1 - r.
    """

    kind, work_per_millisecond = BY_CUTS, cuts.WORK_PER_MILLISECOND

    def __init__(self, prepared: Prepared) -> None:
        super().__init__(prepared)
        self.rows = prepared.labelled_rows()
        self.stack = CutStack.of(self.rows)

    def _transcript_size(self) -> int:
        sizes = len(self.stack.pool.slots), self.table.dimension, len(self.table.caps)
        return _TRANSCRIPT_BYTES + NUMBER_BYTES * cuts.most_numbers(*sizes)

    def _node(self, at: int) -> tuple[int, ...]:
        states = self.stack.states[at, : self.rows.strict]
        right, wrong = np.flatnonzero(states == RIGHT), np.flatnonzero(states == WRONG)
        return (*super()._node(at), *right.tolist(), *(~wrong).tolist())

    def _begin(self, box: np.ndarray, rows: tuple[int, ...], errors: int) -> None:
        states = np.where(np.arange(len(self.rows.names)) < self.rows.strict, FREE, RIGHT)
        listed = np.array(rows, dtype=np.int64)
        states[listed[listed >= 0]], states[~listed[listed < 0]] = RIGHT, WRONG
        self.stack.begin(box, states, errors)

    def _descend(self, limits: np.ndarray, work: int, text: Transcript) -> int:
        stack, counters = self.stack, self.stack.counters
        while (
            why := cuts.descend(self.grid, self.rows, stack, limits, self._aim, work, text)
        ) == cuts.TIE:
            slot = int(counters[TIED_SLOT])
            proof = ties.confirm(self.prepared, self.rows, stack.pool, slot, stack.region)
            counters[WORK] += int(_TIE_EFFORT * self.work_per_millisecond)
            if proof is not None:
                stack.pool.slots["used"][slot] = counters[CLOCK] + 1
                self._lines += [text.take(), proof]
            give_up = proof is None or counters[TIES] >= _MOST_TIES
            counters[TIES] = -1 if give_up else counters[TIES] + 1
        return why

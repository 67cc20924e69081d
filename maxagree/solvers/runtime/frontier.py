"""The state of a search: the incumbent and the open jobs. Callers do the locking."""

from bisect import insort
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from maxagree.solvers.runtime.search import Found, Job, SliceResult

# Taking the greatest bound first lowers the bound, but it piles up jobs. Past either of these
# limits the least bound goes first, which is a depth-first search and needs no more memory.
MOST_JOBS = 20_000
MOST_HINT_BYTES = 300_000_000

# The milliseconds of a slice. It starts short, so that all threads soon have jobs, and grows with
# the work done, so that rebuilding a job's root costs little. Ctrl-C waits for at most one slice.
_SHORTEST_SLICE, _LONGEST_SLICE, _SLICE_GROWTH = 10, 100, 1 / 20

_HEURISTIC_SLICE = 30
"""The milliseconds that `TreeSearch.improve` takes."""
_EASY_SEARCH, _MOST_HEURISTIC_ROUNDS = 200, 300
"""Before these milliseconds, and after this number of rounds, the heuristic seldom pays."""


class NumberedJob(NamedTuple):
    """A job with the number by which a certificate knows it. These sort by bound."""

    bound: int
    number: int
    job: Job


class Snapshot(NamedTuple):
    """All that is needed to go on with a search."""

    incumbent: Found
    jobs: list[NumberedJob]
    next_number: int
    nodes: int
    bound: int
    """It is below the jobs' own bounds if another search proved it."""
    cutoff: int = -1
    """A count that was reached outside this search. Closed jobs may hold solutions that good."""
    work: float = 0
    """The milliseconds of counted work so far."""

    @staticmethod
    def at_start(incumbent: Found, roots: list[Job]) -> "Snapshot":
        jobs = [NumberedJob(int(job.bound), n, job) for n, job in enumerate(roots)]
        return Snapshot(incumbent, jobs, len(jobs), 0, max((job.bound for job in jobs), default=-1))


class Frontier:
    """`log` receives the pieces of the proof, if one is wanted, and `collect` the byproducts."""

    def __init__(
        self,
        start: Snapshot,
        log: Callable[[bytes], None] | None,
        collect: Callable[[Any], None] | None,
        slice: float | None = None,
        heuristic_rate: float = 1,
    ) -> None:
        self.incumbent, self.nodes = start.incumbent, start.nodes
        self.best = np.array([max(start.incumbent.count, start.cutoff)], dtype=np.int64)
        """The count to beat. Compiled searches watch it while other threads raise it."""
        self._slice, self._heuristic_rate, self._earlier_work = slice, heuristic_rate, start.work
        self.proving = log is not None
        self._log, self._collect = log, collect
        self._next_number, self._first_bound = start.next_number, start.bound
        self._waiting = sorted(start.jobs)
        self._running: dict[int, NumberedJob] = {}
        self._hint_bytes = sum(map(_hint_bytes, self._waiting))
        # Work is counted in slices, not by a clock, so that one thread always takes one path.
        self.searched = 0.0  # milliseconds
        self._heuristic_credit = 0.0
        self._heuristic_rounds = 0
        self._last_gain = 0  # The round in which the incumbent last improved.

    @property
    def cutoff(self) -> int:
        """The greatest count that is known, in this search or outside it."""
        return int(self.best[0])

    @property
    def work(self) -> float:
        """The milliseconds of the search and its heuristic, with those of earlier runs."""
        return self._earlier_work + self.searched + _HEURISTIC_SLICE * self._heuristic_rounds

    @property
    def bound(self) -> int:
        """No solution has a greater count."""
        jobs = (*self._waiting[-1:], *self._running.values())
        greatest = max((job.bound for job in jobs), default=-1)
        return max(self.cutoff, min(greatest, self._first_bound))

    @property
    def finished(self) -> bool:
        if self.proving:  # A certificate needs the reason for every job, however plain.
            return not self._waiting and not self._running
        return self.bound == self.cutoff

    @property
    def effort(self) -> float:
        """Milliseconds for the next slice."""
        return self._slice or min(_SHORTEST_SLICE + _SLICE_GROWTH * self.searched, _LONGEST_SLICE)

    @property
    def is_hard(self) -> bool:
        """Whether the search has lasted long enough to be worth sharing out."""
        return self.searched >= (self._slice or _SHORTEST_SLICE)

    def __len__(self) -> int:
        return len(self._waiting)

    def snapshot(self) -> Snapshot:
        jobs = [*self._waiting, *self._running.values()]
        figures = self.nodes, self.bound, self.cutoff, self.work
        return Snapshot(self.incumbent, jobs, self._next_number, *figures)

    def take(self) -> NumberedJob | None:
        """The next job, if one is waiting. It counts towards the bound until it is recorded."""
        while self._waiting:
            full = len(self._waiting) > MOST_JOBS or self._hint_bytes > MOST_HINT_BYTES
            job = self._waiting.pop(0 if full else -1)
            self._hint_bytes -= _hint_bytes(job)
            if self.proving or job.bound > self.cutoff:
                self._running[job.number] = job
                return job
        return None

    def put(self, jobs: Iterable[NumberedJob]) -> None:
        for job in jobs:
            self._running.pop(job.number, None)
            self._hint_bytes += _hint_bytes(job)
            insort(self._waiting, job)

    def record(self, done: NumberedJob, step: SliceResult) -> list[NumberedJob]:
        """Close a job. The caller must `put` or `record` the jobs that it left open."""
        self._running.pop(done.number, None)
        self.offer(step.found)
        self.nodes += int(step.nodes)
        if self._log:
            self._log(b"job %d\n" % done.number + step.proof)
        if self._collect:
            self._collect(step.byproduct)
        usual = self.effort if step.open else 0
        spent = usual if step.spent is None else step.spent
        self._heuristic_credit += spent * self._heuristic_share() * self._heuristic_rate
        self.searched += spent
        opened = []
        for number, job in enumerate(step.open, self._next_number):
            bound = min(int(job.bound), done.bound)
            opened.append(NumberedJob(bound, number, job._replace(bound=bound)))
        self._next_number += len(opened)
        return opened

    def offer(self, found: Found) -> None:
        if found.count > self.incumbent.count:
            self.incumbent = found
            self.raise_cutoff(found.count)
            self._last_gain = self._heuristic_rounds

    def raise_cutoff(self, count: int) -> None:
        self.best[0] = max(self.cutoff, count)

    def limit_bound(self, bound: int) -> None:
        """Take a bound that was proved elsewhere. The search may end once it is reached."""
        self._first_bound = min(self._first_bound, bound)

    def heuristic_round(self) -> int | None:
        """The number of the next round of the heuristic, if one is due."""
        if self._heuristic_credit < _HEURISTIC_SLICE:
            return None
        self._heuristic_credit -= _HEURISTIC_SLICE
        self._heuristic_rounds += 1
        return self._heuristic_rounds

    def _heuristic_share(self) -> float:
        """The heuristic's time for each unit of the search's.

        It is large until half of the gap has been closed, since the solution may be all that the
        user gets. It shrinks once the last gain lies far back.
        """
        if self.searched < _EASY_SEARCH or self._heuristic_rounds > _MOST_HEURISTIC_ROUNDS:
            return 0.03
        count = self.cutoff
        far = 2 * (self.bound - count) > self._first_bound - count
        stale = self._heuristic_rounds > 10 + 3 * self._last_gain
        return (1.0 if far else 0.2) / (4 if stale else 1)


def _hint_bytes(numbered: NumberedJob) -> int:
    return 0 if numbered.job.hint is None else numbered.job.hint.nbytes

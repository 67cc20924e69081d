"""The conflict search as the tree driver sees it: a job is one node, or some rounds of its cuts."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from maxagree.problems import DOB, Ball, Halfspace
from maxagree.solvers.budget import Budget
from maxagree.solvers.engines.conflicts.branch_and_cut import AT_ROOT, CutLoop, NodeSolver
from maxagree.solvers.engines.conflicts.features import Features
from maxagree.solvers.engines.conflicts.incumbent import BestSoFar
from maxagree.solvers.engines.conflicts.proof_log import Names, ProofLog, Subproblem
from maxagree.solvers.engines.conflicts.relaxation import WarmStart
from maxagree.solvers.engines.conflicts.separation import DROPPED, FREE, KEPT, Cut
from maxagree.solvers.runtime import Found, Job, SliceResult
from maxagree.stopping import Stop

_BYTES_PER_CUT = 120
"""About what a waiting node keeps alive for each of its cuts, most of which its relatives share."""


class CountingPoll(threading.local):
    """The oracle's poll. It counts each thread's work, which the driver charges to the budget."""

    def __init__(self, budget: Budget | None, entries: int) -> None:
        """The time between two polls grows with the entries of the table, up to a limit."""
        self._budget, self._entries, self.work = budget, entries, 0.0

    def __call__(self) -> None:
        self.work += min(0.12 + self._entries / 40_000, 5)
        if self._budget and self._budget.should_stop():
            raise Stop

    def __reduce__(self) -> tuple[type, tuple[None, int]]:
        """A cluster worker is cancelled rather than told to stop."""
        return CountingPoll, (None, self._entries)


class _Hint(NamedTuple):
    start: WarmStart
    stated: Sequence[Cut]
    """Those of the start's cuts that the certificate holds already."""
    loop: CutLoop
    nbytes: int


class ConflictSearch:
    """Counts are in the incumbent's weights.

    A node is its rounds of cuts so far, then its kept and dropped rows and features as bits. If it
    paused among its rounds, its cuts follow, so that a long root gets further in each resumed run.
    A witness is a solution as text, because its numbers can be longer than JSON allows.
    """

    checkpoint_key = "SavedConflictSearch"

    def __init__(
        self,
        identity: Sequence[Any],
        names: Names,
        features: Features,
        best: BestSoFar,
        poll: CountingPoll,
    ) -> None:
        parameters = features.oracle.parameters
        self._signed = parameters.signed and not features.count and not best.rational_only
        self._plain_branchings = parameters.plain_branchings
        self._identity, self._names = identity, names
        self._features, self._best, self._poll = features, best, poll
        self._kind = Ball if isinstance(features.oracle.problem, DOB) else Halfspace
        self._witness: tuple[Any, tuple[int, ...]] = (None, ())
        self._branchings = 0

    def identity(self) -> Sequence[Any]:
        return self._identity

    def roots(self) -> list[Job]:
        root = Subproblem(np.full(len(self._names.rows), FREE, np.int8), 0, self._features.root())
        return [Job((0, *_bits(root)), self._best.total)]

    def work(self, job: Job, best: np.ndarray, effort: float, proving: bool) -> SliceResult:
        began, total = self._poll.work, self._best.total
        self._best.aim_above(int(best[0]))
        node, hint = self._unpacked(job)
        oracle = self._features.oracle_for(node.features)
        log = ProofLog(self._best.weights, oracle, self._names, hint.stated, proving)
        if job.hint is None and hint.loop.tailing != AT_ROOT:  # An earlier run has branched.
            self._branchings = self._plain_branchings
        signed = self._signed and self._branchings >= self._plain_branchings
        solver = NodeSolver(oracle, self._features, self._best, log, node, signed=signed)
        left = solver.run(hint.start, hint.loop)
        self._branchings += len(left.nodes) == 2
        jobs = []
        if left.nodes:
            cuts, stated = log.hand_down(left.start.cuts)
            saved_cuts = _flat(cuts) if len(left.nodes) == 1 else []
            size = _BYTES_PER_CUT * len(cuts) + 32 * len(saved_cuts) + len(node.state)
            hint = _Hint(left.start._replace(cuts=cuts), stated, left.loop, size)
            for child in left.nodes:
                numbers = (left.loop.rounds, *_bits(child), *saved_cuts)
                jobs.append(Job(numbers, total - child.lower_bound, hint))
        # Another thread may have found the incumbent that closed this node. Every step names it,
        # so that no checkpoint can hold the closing without the solution.
        created, spent = 2 * (len(jobs) == 2), self._poll.work - began
        return SliceResult(jobs, self.found(), created, b"".join(log.lines), spent, log.stated)

    def improve(self, round: int, incumbent: Found) -> Found:
        self.learn(incumbent)
        with suppress(Stop):
            self._best.improve()
        return self.found()

    def learn(self, incumbent: Found) -> None:
        """Take the solution of another process or an earlier run."""
        if incumbent.count > self._best.count:
            ratios = (word.split(b"/") for word in bytes(incumbent.witness).split())
            vector = [Fraction(int(above, 16), int(below, 16)) for above, below in ratios]
            if vector:  # There is none if all that is known is an irrational tie.
                self._best.offer(self._kind(vector))
            self._best.aim_above(incumbent.count)

    def found(self) -> Found:
        """The best solution here. After an irrational tie, the count is that of the tied rows."""
        count = self._best.total - self._best.limit  # Read first: the solution is never older.
        solution, (encoded, witness) = self._best.solution, self._witness
        if solution is not encoded:
            vector = solution.center if self._kind is Ball else solution.w
            witness = tuple(" ".join(f"{x.numerator:x}/{x.denominator:x}" for x in vector).encode())
            self._witness = solution, witness
        return Found(count, witness)

    def _unpacked(self, job: Job) -> tuple[Subproblem, _Hint]:
        rows = len(self._names.rows)
        size = rows + self._features.count
        end = 1 - (-2 * size // 64)
        bits = np.unpackbits(np.array(job.node[1:end], "<u8").view(np.uint8))
        state = (KEPT * bits[:size] + DROPPED * bits[size : 2 * size]).astype(np.int8)
        node = Subproblem(state[:rows], self._best.total - job.bound, state[rows:])
        if job.hint is not None:
            return node, job.hint
        cuts = _unflat(job.node[end:])
        required = self._features.oracle.caps.too_heavy(np.zeros(rows, bool))
        is_root = not node.state[~required].any() and (node.features == self._features.root()).all()
        loop = CutLoop.without_basis(job.node[0], is_root=is_root, has_cuts=bool(cuts))
        return node, _Hint(WarmStart(cuts), (), loop, 0)


def _bits(node: Subproblem) -> list[int]:
    state = np.concatenate([node.state, node.features])
    padding = np.zeros(-2 * len(state) % 64, bool)
    flags = np.concatenate([state == KEPT, state == DROPPED, padding])
    return np.packbits(flags).view("<u8").tolist()


def _flat(cuts: Sequence[Cut]) -> list[int]:
    """For each cut but the signed ones: its capacity, its size and its rows."""
    numbers: list[int] = []
    for cut in cuts:
        if cut.true is not False and cut.wrong is None:
            numbers += (cut.capacity, len(cut.rows), *cut.rows.tolist())
    return numbers


def _unflat(numbers: Sequence[int]) -> list[Cut]:
    """The cuts come back as guesses, to be confirmed again when a bound uses them."""
    cuts, end = [], 0
    while end < len(numbers):
        capacity, size = numbers[end : end + 2]
        end += 2 + size
        cuts.append(Cut(np.array(numbers[end - size : end]), capacity))
    return cuts

"""One slice of work on a job: the compiled search, and exact steps where it stalls."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple, Protocol

import numpy as np

from maxagree.exact.convex import Conflict
from maxagree.exact.matrix import magnitude
from maxagree.numerics.transcript import Transcript
from maxagree.proofs.stream import line
from maxagree.solvers.engines.boxes.directions.depth_first import FINISHED, PAUSED
from maxagree.solvers.engines.boxes.directions.descent import Descent
from maxagree.solvers.engines.boxes.directions.regions import Case, Region, Subtree, Vector
from maxagree.solvers.engines.boxes.directions.ties import Tie

# Work is counted and not timed, so that a run can be repeated.
_WORK_PER_MS = 2_200_000
# These are the milliseconds of a call of the kernel, of a new tie or region, and of a conflict.
_CALL_MS, _REGION_MS, _CONFLICT_MS = 0.04, 0.15, 0.03
# That of a conflict is for each entry of a basis, with numbers well short of this many bits.
_CONFLICT_BITS = 100
# Taking up a job costs some passes over all the rows, and a slice is extended to repay that.
_WORK_PER_CELL = 10
# Rows without a common zero nearby stall this many times before they get axes of their own.
_MOST_STALLS = 3
# One conflict among this number of rows costs no more than a region does.
_FEW_ROWS = 50
_TRANSCRIPT_BYTES = 2**23


class Better(NamedTuple):
    """A solution in the search's own terms, with at most these errors."""

    errors: int
    witness: Vector


class Exact(Protocol):
    """The exact arithmetic on the rows, which depends on whether there is a margin."""

    def recount(self, direction: Vector) -> Better: ...

    def settle(self, region: Region, numbers: np.ndarray) -> Better | Conflict:
        """A solution that is right on these rows, or some of them that cannot all be right."""

    def is_right(self, region: Region, point: list[int]) -> np.ndarray:
        """For each row, whether it is right at a point. Only clear cases matter."""


class _Walk:
    """A descent with its lines of proof. The lemmas stand apart, as the rest can be taken back."""

    def __init__(self, region: Region, path: Vector, transcript: Transcript) -> None:
        self.region, self.descent = region, Descent(region, path, transcript)
        self.patience = region.dimension + 1
        self.ties: dict[bytes, Tie] = {}
        self.lemmas: list[bytes] = []
        self.lines = bytearray()

    def replace(self, depth: int, lines: bytes) -> None:
        """Close the box at this depth in another way than by splitting."""
        self.lines[self.descent.leave(depth) :] = lines


class Slice:
    """Proves that a subtree has `target` errors or more, lowering it for each `better` solution."""

    def __init__(self, exact: Exact, target: int, effort: float, proving: bool) -> None:
        self.target, self.nodes = target, 0
        self.better: Better | None = None
        self.open: list[tuple[Subtree, int]] = []
        """What is left when the budget is spent, each with a lower bound on its errors."""
        self.stalled = 0.0
        """The milliseconds of `spent` that went on the fixed costs of steps in Python."""
        self._exact, self._proving = exact, proving
        self._budget, self._work = int(effort * _WORK_PER_MS), 0
        self._transcript = Transcript.of_size(0)

    @property
    def spent(self) -> float:
        """Milliseconds so far, by the work counter."""
        return self._work / _WORK_PER_MS

    def run(self, region: Region, job: Subtree) -> bytes:
        """The job's piece of the proof. With no effort at all, it only splits the job."""
        if self._proving:
            self._transcript = Transcript.of_size(_TRANSCRIPT_BYTES + 2 * len(region.rows))
        if self._budget:
            self._budget += _WORK_PER_CELL * region.rows.size
        return self._branch(region, job.case) if job.case else self._search(region, job.path)

    def _search(self, region: Region, path: Vector) -> bytes:
        walk = _Walk(region, path, self._transcript)
        self._work += int(_CALL_MS * _WORK_PER_MS) + region.rows.size
        walk.lines += b"" if path else self._line("f")
        while True:
            claim = self._line("e", [self.target])
            outcome, nodes, work = walk.descent.resume(
                self.target, self._budget - self._work, walk.patience, len(walk.lines) + len(claim)
            )
            self.nodes += nodes
            self._work += work
            walk.lines += claim + self._transcript.take() if nodes else b""
            if outcome in (FINISHED, PAUSED):
                break
            self._charge(_CALL_MS, 0)
            self._take_over(walk)
        for steps, errors in walk.descent.unexplored():
            walk.lines += self._leave_open(Subtree(region.origins, steps), region.errors + errors)
        return b"".join([*walk.lemmas, walk.lines])

    def _take_over(self, walk: _Walk) -> None:
        """Replace a box around the stalled one, or else let the splitting go on."""
        region, descent = walk.region, walk.descent
        numbers, errors = descent.undecided(), descent.errors()
        if not len(numbers):
            self._charge(_REGION_MS, 10 * region.rows.size)
            self._offer(self._exact.recount(region.lift(descent.centre())))
        elif not self._needs_conflicts(walk, numbers, errors):
            return
        case = Case(tuple(errors.tolist()), ())
        if not self._is_closed(region, case):
            is_wrong = ~self._exact.is_right(region, descent.centre())
            is_wrong[numbers] = False
            case = case._replace(wrong=tuple(np.flatnonzero(is_wrong).tolist()))
        walk.replace(descent.oldest_with_errors(errors), self._branch(region, case))

    def _needs_conflicts(self, walk: _Walk, numbers: np.ndarray, errors: np.ndarray) -> bool:
        """If not, the stalled box has been closed in a cheaper way, or is to be split further."""
        region, descent = walk.region, walk.descent
        can_wait = descent.can_split and descent.idle < _MOST_STALLS * walk.patience
        has_few_cases = self._has_few_cases(region, numbers, errors)
        if region.has_margin:
            return not can_wait and (has_few_cases or not descent.can_split)
        if (key := numbers.tobytes()) not in walk.ties:
            walk.ties[key] = Tie(region, numbers)
            self._charge(_REGION_MS, 100 * len(numbers))
        tie = walk.ties[key]
        if self._close_by_lemma(walk, tie, errors) or can_wait:
            return False
        is_small = len(region.rows) <= _FEW_ROWS
        if is_small and self._has_few_cases(region, np.arange(len(region.rows)), errors):
            return True
        if self._close_within_walls(walk, tie, errors):
            return False
        return is_small or has_few_cases or not descent.can_split

    def _close_by_lemma(self, walk: _Walk, tie: Tie, errors: np.ndarray) -> bool:
        """Search the tied rows alone if they have a common zero nearby, or recall that search."""
        # Each lemma about these rows was needed since the earlier ones fell short.
        lemma = next((each for each in tie.lemmas[::-1] if (each[0] <= errors).all()), None)
        if lemma is None:
            self._charge(_CALL_MS, walk.region.rows.size)
            if not (origin := tie.at_common_zero(walk.descent.centre(), errors)):
                return False
            lemma = errors, len(walk.lemmas)
            tie.lemmas.append(lemma)
            self._charge(_REGION_MS, 0)
            stated = self._line("t", [*errors, len(tie.numbers), *tie.numbers, *origin.axes])
            walk.lemmas.append(stated + self._search(walk.region.child(origin), ()))
        walk.replace(walk.descent.oldest_with_errors(lemma[0]), self._line("r", [lemma[1]]))
        return True

    def _close_within_walls(self, walk: _Walk, tie: Tie, errors: np.ndarray) -> bool:
        """Give the box axes of its own, if that leaves out some of the region's rows."""
        region, depth = walk.region, walk.descent.oldest_with_same_rows()
        if not (origin := tie.within_walls(walk.descent.path(depth), errors)):
            return False
        self._charge(_REGION_MS, 0)
        inside = region.child(origin)
        if self._has_few_cases(region, tie.numbers, errors):
            lines = self._branch(inside, Case((0,) * len(errors), ()))
        else:
            lines = self._search(inside, ())
        walk.replace(depth, self._line("w", origin.axes) + lines)
        return True

    def _has_few_cases(self, region: Region, numbers: np.ndarray, errors: np.ndarray) -> bool:
        """Whether any two more of these rows are too many, so that a few conflicts decide."""
        return bool(region.errors + errors[0] + 2 * region.weights[0, numbers].min() >= self.target)

    def _branch(self, region: Region, first: Case) -> bytes:
        """The last resort, which always ends: one row of each conflict is wrong."""
        cases, lines = [first], bytearray()
        while cases:
            case = cases.pop()
            if not self._is_closed(region, case):
                if self._work >= self._budget and case is not first:
                    errors = region.errors + case.errors[0]
                    lines += self._leave_open(Subtree(region.origins, case=case), errors)
                    continue
                self.nodes += 1
                length = 1 + magnitude(region.rows[:2]).bit_length() / _CONFLICT_BITS
                self._charge(_CONFLICT_MS * length * region.dimension**2, 100 * region.rows.size)
                numbers = np.setdiff1d(np.arange(len(region.rows)), case.wrong)
                answer = self._exact.settle(region, numbers)
                if isinstance(answer, Conflict):
                    lines += self._line("c", chain.from_iterable(zip(*answer, strict=True)))
                    cases += reversed(_cases(region, case, answer.support))
                    continue
                self._offer(answer)
                assert self._is_closed(region, case), "only the case's own rows can be wrong"
            lines += self._line("e", [self.target]) + self._line("b")
        return bytes(lines)

    def _is_closed(self, region: Region, case: Case) -> bool:
        is_broken = (region.limits < case.errors[1:]).any()
        return bool(is_broken) or region.errors + case.errors[0] >= self.target

    def _offer(self, solution: Better) -> None:
        if solution.errors < self.target:
            self.target, self.better = solution.errors, solution

    def _leave_open(self, subtree: Subtree, errors: int) -> bytes:
        self.open.append((subtree, errors))
        self._budget = min(self._budget, self._work)  # A later step could move or delete this line.
        return self._line("o")

    def _line(self, tag: str, numbers: Iterable[int] = ()) -> bytes:
        return line(tag, numbers) if self._proving else b""

    def _charge(self, milliseconds: float, work: int) -> None:
        self.stalled += milliseconds
        self._work += int(milliseconds * _WORK_PER_MS) + work


def _cases(region: Region, case: Case, conflict: Vector) -> list[Case]:
    """In each of these, another row of the conflict is the first to be wrong."""
    rows = [row for row in conflict if row not in case.right]
    return [
        Case(
            tuple((case.errors + region.weights[:, row]).tolist()),
            (*case.wrong, row),
            (*case.right, *rows[:k]),
        )
        for k, row in enumerate(rows)
    ]

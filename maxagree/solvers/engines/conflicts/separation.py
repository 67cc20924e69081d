"""What the search needs from a geometry: guesses in floats, and exact verdicts on them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from maxagree.exact.margin import Margin
from maxagree.numerics.wolfe import Floats, Indices
from maxagree.problems import GeometricProblem
from maxagree.solvers.engines.conflicts.caps import Caps
from maxagree.solvers.engines.conflicts.cone import FeasibleCone
from maxagree.solvers.engines.conflicts.parameters import Parameters
from maxagree.solvers.engines.conflicts.pivoting import KERNEL_WORK
from maxagree.solvers.heuristics import improve_within_caps
from maxagree.stopping import Poll

FREE, KEPT, DROPPED = 0, 1, 2
"""The states of a row in a node: undecided, right and wrong."""

LEAST_VIOLATION = 0.01
"""A cut that is violated by less would hardly move the LP."""

TRIES_PER_POLL, CUTS_PER_POLL, SHORT_CUT = 3, 16, 50
"""The tries, and the short cuts confirmed in floats, that take as long as a poll is charged."""

FREE_PENALTY, KEPT_PENALTY = 0.01, 1e-5
"""Added to a row's x, so that a cut with fewer free rows is cheaper even where x is 0."""
REUSE_PENALTY = 0.04
"""Added whenever a cut uses the row: about what the LP will raise its x by."""
PENALTY_NOISE = 0.5
"""The spread of the logarithm of the random factors that make each try find another cut."""


@dataclass(eq=False, slots=True)
class Cut:
    """Rows of which only `capacity` can be right: all but one of a conflict, or one of a clique."""

    rows: Indices
    capacity: int
    true: bool | None = None  # None until it has been tested exactly.
    witness: tuple[int, ...] | None = None
    """A conflict's weights, then those of the cone's inequalities. A clique needs none."""
    wrong: Indices | None = None
    """A *signed* conflict holds only where these rows are wrong. Their weights follow the rest."""

    @staticmethod
    def conflict(rows: Iterable[int], witness: tuple[int, ...] | None = None) -> Cut:
        members = np.fromiter(rows, np.int64)
        return Cut(members, len(members) - 1, True if witness else None, witness)


class Tie(NamedTuple):
    """Rows that seem to fit at exactly the margin, but with no rational solution."""

    rows: Indices
    nearly: Any  # A rational solution that misses by a hair.


class Oracle(ABC):
    """The separation oracle of a problem with distinct rows, and its primal heuristics.

    In a point x of the relaxation, x_i = 1 gives up row i. Several threads may use one oracle.

    Its conflicts and solutions are those within the `cone`. In its own tables, the cone's strict
    inequalities follow the rows, and count as rows that are kept. Only the heuristics mind `caps`.
    """

    def __init__(
        self,
        problem: GeometricProblem,
        margin: Margin,
        caps: Caps,
        cone: FeasibleCone,
        rng: np.random.Generator,
        poll: Poll,
        parameters: Parameters,
    ) -> None:
        self.problem, self.margin, self.rng, self.poll = problem, margin, rng, poll
        self.caps, self.cone, self.parameters = caps, cone, parameters
        self._counted: tuple[Any, np.ndarray] = (None, np.zeros(0, bool))
        self._confirmed = self._rejected = 0

    def within(self, columns: np.ndarray) -> Oracle:
        """The oracle for the solutions that are 0 outside these columns. This one has them all."""
        cone = FeasibleCone(self.cone.inequalities, columns, self.poll)
        return type(self)(
            self.problem, self.margin, self.caps, cone, self.rng, self.poll, self.parameters
        )

    @cached_property
    def hopeless(self) -> np.ndarray:
        """The rays that vanish on the whole cone. Each is a conflict by itself."""
        if self.cone.is_whole_space:
            return np.zeros(len(self.problem), bool)
        return ~(self._integers[: len(self.problem)] != 0).any(axis=1)

    def lone_conflict(self, row: int) -> Cut:
        ray = self.problem.points.numerators[[row]]
        return Cut.conflict([row], self.cone.witness(ray, [1], 0))

    @cached_property
    def _integers(self) -> np.ndarray:
        """The rays and the strict inequalities, in coordinates of the cone's linear hull."""
        return self.cone.in_hull(self.cone.stacked(self.problem.points.numerators))

    @cached_property
    def _inequalities(self) -> Indices:
        return len(self.problem) + np.arange(len(self.cone.strict))

    def _with_inequalities(self, rows: Indices) -> Indices:
        return np.concatenate([rows, self._inequalities])

    def _without_inequalities(self, rows: Indices) -> Indices:
        return rows[rows < len(self.problem)]

    def _padded(self, values: np.ndarray) -> np.ndarray:
        """A value for each row, followed by a zero for each strict inequality."""
        return np.concatenate([values, np.zeros(len(self._inequalities), values.dtype)])

    def _witness(self, rows: Indices, members: Indices, weights: Sequence[int]) -> tuple[int, ...]:
        """For `rows`, from the weights of some of them and of some strict inequalities."""
        weight_of = dict(zip(members.tolist(), weights, strict=True))
        own, others = (
            [weight_of.get(i, 0) for i in part.tolist()] for part in (rows, self._inequalities)
        )
        return self.cone.witness(self.problem.points.numerators[rows], own, others)

    def _best_direction(self, rows: Floats, start: Floats | None, effort: float) -> Floats:
        """The heuristic for margin 0, on floats for the rows and the strict inequalities."""
        weights = [self._padded(line) for line in (self.problem.weights, *self.caps.weights)]
        limits = self.caps.limits
        if len(self._inequalities):
            weights.append(np.arange(len(rows)) >= len(self.problem))
            limits = np.append(limits, 0)
        seed = int(self.rng.integers(2**31))
        return improve_within_caps(rows, np.array(weights), limits, start, effort=effort, seed=seed)

    def worth(self, rows: Indices) -> tuple[int, int]:
        """Sets of right rows compare by how little they exceed the caps, and then by weight."""
        wrong = np.ones(len(self.problem), bool)
        wrong[rows] = False
        shortfalls = np.minimum(self.caps.spare(wrong), 0)
        return int(shortfalls.sum()), int(self.problem.weights[rows].sum())

    @property
    def floats_unreliable(self) -> bool:
        """Whether the floats' cuts have often been false: over about one in twenty."""
        return self._rejected > 3 + self._confirmed // 20

    def true(self, cut: Cut) -> bool:
        """`confirm`, once for each cut."""
        if cut.true is None:
            if len(cut.rows) > SHORT_CUT or self._confirmed % CUTS_PER_POLL == 0:
                self.poll()
            cut.true = self.confirm(cut)
            self._confirmed += cut.true
            self._rejected += not cut.true
        return cut.true

    @abstractmethod
    def separate(
        self, x: Floats, free: np.ndarray, rows: Indices, tries: int, wrong: Indices | None = None
    ) -> list[Cut]:
        """Guess distinct cuts among these rows that x violates. Rows not `free` cost nothing.

        It may use the node's `wrong` rows for signed conflicts.
        """

    @abstractmethod
    def rounded(self, x: Floats) -> Indices:
        """Guess a heavy set of rows that fit, giving up those that x gives up most."""

    @abstractmethod
    def improved(self, start: Indices | None) -> Iterator[Indices]:
        """Guess heavy sets of rows that fit, by a slice of local search from another."""

    @abstractmethod
    def confirm(self, cut: Cut) -> bool:
        """Whether the cut is true, exactly. It polls before any work in integers."""

    def witness(self, cut: Cut) -> tuple[int, ...] | None:
        """That of a cut which this oracle has confirmed. Only a certificate needs it."""
        return cut.witness

    @abstractmethod
    def _guess(self, rows: Indices) -> tuple[Any, Indices]:
        """A solution for these rows, or None, and the few rows that matter most to it."""

    @abstractmethod
    def _settle(self, rows: Indices) -> Any:
        """Exactly, for a few rows: a solution that satisfies them all, a true Cut, or a Tie."""

    def right(self, solution: Any) -> np.ndarray:
        """Exactly which rows the solution satisfies. That is slow, so the last answer is kept."""
        counted, right = self._counted
        if solution is not counted:
            right = self.problem.satisfied(solution, self.margin)
            self._counted = solution, right
        return right

    def decide(self, rows: Indices) -> Any:
        """Exactly: a solution that satisfies all of these rows, a true Cut among them, or a Tie.

        The exact work is done on a small working set, which grows by the rows that it fails.
        """
        if self.hopeless[rows].any():
            return self.lone_conflict(rows[self.hopeless[rows].argmax()])
        answer, working = self._guess(rows)
        working = working if len(working) else rows[:1]
        in_cone = answer is not None and (self.cone.is_whole_space or self.cone.contains(answer.w))
        if in_cone and self.right(answer)[rows].all():
            return answer
        if answer is None and self.true(cut := Cut.conflict(working)):
            return cut
        while True:
            self.poll()
            answer = self._settle(working)
            if isinstance(answer, Cut):
                return answer
            solution = answer.nearly if isinstance(answer, Tie) else answer
            failed = np.setdiff1d(rows[~self.right(solution)[rows]], working)
            if not len(failed):
                return answer
            more = max(self.problem.dimension + 1, len(working) // 2)
            working = np.concatenate([working, self.rng.permutation(failed)[:more]])


def flatten(cuts: Sequence[Cut]) -> tuple[Indices, Indices]:
    """The rows of all the cuts in one array, and where each cut starts."""
    members = [cut.rows for cut in cuts]
    sizes = np.fromiter(map(len, members), np.int64, len(members))
    return np.concatenate(members), sizes.cumsum() - sizes


def distinct(cuts: Iterable[Cut]) -> list[Cut]:
    return list({(cut.capacity, frozenset(cut.rows.tolist())): cut for cut in cuts}.values())


def violated(cuts: Sequence[Cut], x: Floats) -> list[Cut]:
    """The cuts of which x keeps more than the capacity. Each must have a row."""
    if not cuts:
        return []
    rows, starts = flatten(cuts)
    kept = zip(cuts, np.add.reduceat(1 - x[rows], starts).tolist(), strict=True)
    return [cut for cut, amount in kept if amount > cut.capacity + LEAST_VIOLATION]


class Penalties:
    """What each row costs a separator: its x, with noise, and dearer each time that a cut uses it.

    The relaxation answers a cut by raising x on its rows, so cuts that overlap little last longer.
    """

    def __init__(self, x: Floats, free: np.ndarray, rng: np.random.Generator) -> None:
        self.plain = x + np.where(free, FREE_PENALTY, KEPT_PENALTY)
        self.rise = REUSE_PENALTY * free
        self._rng = rng

    def noise(self, tries: int) -> Floats:
        """Try k multiplies penalty i by entry k + i."""
        return self._rng.lognormal(0, PENALTY_NOISE, tries + len(self.plain))


def batches(tries: int, work_per_try: int, poll: Poll) -> Iterator[int]:
    """Split the tries among calls of a kernel, with a poll before each.

    Few long calls let threads work side by side, since each return must wait for Python's lock.
    The poll is made for every few tries all the same, because it also counts the work.
    """
    size = 1 + KERNEL_WORK // work_per_try
    for done in range(0, tries, size):
        batch = min(size, tries - done)
        for _ in range(0, batch, TRIES_PER_POLL):
            poll()
        yield batch


def conflicts_in(table: Indices, x: Floats, wrong: Indices | None = None) -> list[Cut]:
    """The distinct conflicts that x violates, from a kernel's lines.

    The numbers from ``len(x)`` on stand for the `wrong` rows. Any others pad the lines.
    """
    n, signed = len(x), 0 if wrong is None else len(wrong)
    table = np.where(table < 0, n + signed, table)
    table.sort()
    sums = np.concatenate([x, [0]]).take(table, mode="clip").sum(axis=1)
    table = table[sums < 1 - LEAST_VIOLATION]
    sizes, ends = (table < n).sum(axis=1).tolist(), (table < n + signed).sum(axis=1).tolist()
    others = table if wrong is None else wrong.take(table - n, mode="clip")
    cuts = {}
    for k, (size, end) in enumerate(zip(sizes, ends, strict=True)):
        if end:
            rows = table[k, :size].copy()
            negated = others[k, size:end].copy() if size < end else None
            cuts[rows.tobytes()] = Cut(rows, size - 1, None, None, negated)
    return list(cuts.values())

"""The branch and bound on one formula, as a tree for the driver to explore."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from maxagree.numerics.transcript import NUMBER_BYTES, Transcript
from maxagree.problems.constraint_arrays import Cap
from maxagree.solvers.engines.clauses.annealing import FIRST_WORK, SLICE_WORK, Annealer
from maxagree.solvers.engines.clauses.branching import NUMBERS_PER_OBJECTIVE, search_depth_first
from maxagree.solvers.engines.clauses.network import (
    Ints,
    Network,
    build,
    degree,
    is_symmetric,
    renumbered,
)
from maxagree.solvers.engines.clauses.propagation import WORK
from maxagree.solvers.engines.clauses.quadratic import Quadratic
from maxagree.solvers.engines.clauses.state import (
    BEST_COST,
    DEPTH,
    LENGTH,
    NODES,
    Objectives,
    SearchState,
    joined,
)
from maxagree.solvers.runtime import NOTHING, Found, Job, SliceResult
from maxagree.stopping import Poll, never

WORK_PER_MILLISECOND = 150_000
"""Blocks of arcs that the search visits in a millisecond."""
_TRANSCRIPT_BYTES, _NUMBERS_PER_VARIABLE = 2**22, 20
"""A slice ends when its transcript is half full, and the other half must hold one more node."""
_REBUILDING_WORK = 8
"""Work for each clause that a slice gets extra, as a huge formula's node takes long to rebuild."""


class Part:
    """Some clauses. Only the variables that occur are kept, and numbered from 0, in order.

    A witness is a set of true variables, 32 to a number.
    """

    def __init__(self, clauses: Ints, weights: Ints) -> None:
        self.variables, self.clauses = renumbered(clauses)
        self.weights, self.total = weights, int(weights.sum())
        self._literals = np.ascontiguousarray(2 * np.abs(self.clauses.T) - 1 - (self.clauses.T > 0))

    @cached_property
    def form(self) -> Quadratic:
        """The cost as a quadratic form, which the engines of a race share."""
        return Quadratic.of_clauses(len(self.variables), self.clauses, self.weights)

    def satisfied(self, values: np.ndarray) -> np.ndarray:
        is_true = np.column_stack([values, ~values]).ravel()
        return is_true[self._literals[0]] | is_true[self._literals[1]]

    def found(self, values: np.ndarray) -> Found:
        """Truth values with their count."""
        return Found(int(self.weights @ self.satisfied(values)), _pack(values))

    def values(self, found: Found) -> np.ndarray:
        return _unpack(found.witness)[: len(self.variables)] > 0


class PartSearch(Part):
    """What the searches with and without caps share. A node is a set of literals."""

    _objectives: Objectives
    _least_cost = 0

    def __init__(
        self, clauses: Ints, weights: Ints, caps: Sequence[Cap], seed: int, poll: Poll
    ) -> None:
        super().__init__(clauses, weights)
        self.annealer = Annealer(len(self.variables), self.clauses, weights, caps, seed, poll)

    def roots(self) -> list[Job]:
        return [Job(self._node(self.fixed), self.total - self._least_cost)]

    def work(self, job: Job, best: np.ndarray, effort: float, proving: bool) -> SliceResult:
        numbers = _NUMBERS_PER_VARIABLE * len(self.variables)
        numbers += 2 * NUMBERS_PER_OBJECTIVE * len(self._degree)
        size = _TRANSCRIPT_BYTES + NUMBER_BYTES * numbers
        transcript = Transcript.of_size(size if proving else 0)
        state = SearchState.at_root(self._costs, self._degree, transcript)
        rebuilding = _REBUILDING_WORK * len(self.clauses) if effort else 0
        goal = self.total, best, int(effort * WORK_PER_MILLISECOND) + rebuilding
        search_depth_first(self._objectives, state, np.flatnonzero(_unpack(job.node)), goal)
        if state.counters[BEST_COST] > self.total:
            # The last node's model falsifies only resolved cycles, and a sparse formula has few.
            trail = state.trail[: state.counters[LENGTH]]
            state.solution[:] = state.tree.model
            state.solution[trail >> 1] = trail
        found = self.found(state.solution % 2 == 0)
        left_open = [
            Job(self._node(np.append(state.trail[:kept], literal)), self.total - lower_bound)
            for kept, literal, lower_bound in state.stack[: state.counters[DEPTH]].tolist()
        ]
        better = found if found.count > best[0] else None
        spent = int(state.tree.counters[WORK]) / WORK_PER_MILLISECOND
        return SliceResult(left_open, better, int(state.counters[NODES]), transcript.take(), spent)

    def first_solution(self, values: np.ndarray) -> Found:
        """A little annealing. It is no worse than these values, if they are feasible."""
        return self.found(self.annealer.advance(values, 0, FIRST_WORK))

    def improve(self, round: int, incumbent: Found, work: int = SLICE_WORK) -> Found:
        values = np.zeros(len(self.variables), bool)
        if incumbent != NOTHING:
            values = self.values(incumbent)
        return self.found(self.annealer.advance(values, round, work))

    def _build(self, weightings: Iterable[Ints], poll: Poll) -> tuple[Network, Ints]:
        """Prepare the search under these objectives. Returns their joined network."""
        built = [
            build(len(self.variables), self.clauses[own > 0], own[own > 0], poll)
            for own in weightings
        ]
        self._degree = np.stack([degree(*pair) for pair in built])
        may_negate = all(is_symmetric(*pair) for pair in built)
        self.fixed = [2 * int(self._degree[0].argmax())] if may_negate else []
        """A literal that may be assumed, because negating every variable changes no cost."""
        network, self._costs, starts = joined(built)
        return network, starts

    def _node(self, literals: Any) -> tuple[int, ...]:
        members = np.zeros(2 * len(self.variables), bool)
        members[literals] = True
        return _pack(members)


class ClauseSearch(PartSearch):
    """The search without constraints."""

    checkpoint_key = "ClauseSearch"

    def __init__(self, clauses: Ints, weights: Ints, seed: int, poll: Poll = never) -> None:
        super().__init__(clauses, weights, (), seed, poll)

    def prepare(self, poll: Poll = never) -> None:
        """Build the network, which the tree needs and annealing does not."""
        network, starts = self._build([self.weights], poll)
        self._objectives = Objectives(network, starts, np.array([1]), np.array([0]), 0, False)
        self._least_cost = int(self._costs.lower_bound[0, 0])

    def identity(self) -> Sequence[Any]:
        return self.clauses, self.weights

    def local_search(self, values: np.ndarray, seed: int) -> Found:
        """These truth values after a short, cool run of annealing, which never makes them worse."""
        return self.found(self.annealer.refine(values, seed))


def _pack(members: np.ndarray) -> tuple[int, ...]:
    padded = np.concatenate([members, np.zeros(-len(members) % 32, bool)])
    return tuple(np.packbits(padded).view("<u4").tolist())


def _unpack(numbers: tuple[int, ...]) -> np.ndarray:
    return np.unpackbits(np.array(numbers, "<u4").view(np.uint8))

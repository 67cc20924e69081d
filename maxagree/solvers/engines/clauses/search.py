"""The branch and bound on one formula, as a tree for the driver to explore."""

import copy
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from maxagree.numerics.transcript import NUMBER_BYTES, Transcript
from maxagree.solvers.engines.clauses.annealing import SLICE_WORK, Annealer, Qubo
from maxagree.solvers.engines.clauses.branching import NUMBERS_PER_OBJECTIVE, search_depth_first
from maxagree.solvers.engines.clauses.network import Ints, Network, build
from maxagree.solvers.engines.clauses.state import (
    BEST_COST,
    DEPTH,
    LENGTH,
    NODES,
    Objectives,
    SearchState,
    joined,
)
from maxagree.solvers.runtime import Found, Job, Step
from maxagree.stopping import Poll, never

WORK_PER_MILLISECOND = 150_000
"""Blocks of arcs that the search visits in a millisecond."""
_TRANSCRIPT_BYTES, _NUMBERS_PER_VARIABLE = 2**22, 20
"""A slice ends when its transcript is half full, and the other half must hold one more node."""
_REBUILDING_WORK = 8
"""Work for each clause that a slice gets extra, as a huge formula's node takes long to rebuild."""


class Part:
    """Some clauses. Only the variables that occur are kept, and numbered from 0, in order.

    A node is a set of literals, and a witness a set of true variables, 32 to a number.
    """

    def __init__(self, clauses: Ints, weights: Ints) -> None:
        occurs = np.bincount(np.abs(clauses).reshape(-1)) > 0
        self.variables = np.flatnonzero(occurs)
        self.clauses: Ints = np.cumsum(occurs, dtype=np.int64)[np.abs(clauses)] * np.sign(clauses)
        self.weights = weights
        self.total = int(weights.sum())

    def satisfied(self, values: np.ndarray) -> np.ndarray:
        return (values[np.abs(self.clauses) - 1] == (self.clauses > 0)).any(axis=1)

    def found(self, values: np.ndarray) -> Found:
        """Truth values with their count."""
        return Found(int(self.weights[self.satisfied(values)].sum()), _pack(values))

    def values(self, found: Found) -> np.ndarray:
        return _unpack(found.witness)[: len(self.variables)] > 0

    def roots(self) -> list[Job]:
        return [Job(self._node(self.fixed), self.total - self._least_cost)]

    def work(self, job: Job, best: np.ndarray, effort: float, proving: bool) -> Step:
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
        return Step(left_open, better, int(state.counters[NODES]), transcript.take())

    def _build(self, weightings: Iterable[Ints], poll: Poll) -> tuple[Network, Ints]:
        """Prepare the search under these objectives. Returns their joined network."""
        built = [
            build(len(self.variables), self.clauses[own > 0], own[own > 0], poll)
            for own in weightings
        ]
        self._qubos = [Qubo.of(*pair) for pair in built]
        poll()
        self._degree = np.stack([qubo.degree() for qubo in self._qubos])
        is_symmetric = all(qubo.is_symmetric() for qubo in self._qubos)
        self.fixed = [2 * int(self._degree[0].argmax())] if is_symmetric else []
        """A literal that may be assumed, because negating every variable changes no cost."""
        network, self._costs, starts = joined(built)
        return network, starts

    def _node(self, literals: Any) -> tuple[int, ...]:
        members = np.zeros(2 * len(self.variables), bool)
        members[literals] = True
        return _pack(members)


class ClauseSearch(Part):
    """The search without constraints."""

    checkpoint_key = "ClauseSearch"

    def __init__(self, clauses: Ints, weights: Ints, seed: int, poll: Poll = never) -> None:
        super().__init__(clauses, weights)
        network, starts = self._build([weights], poll)
        self._objectives = Objectives(network, starts, np.array([1]), np.array([0]), 0, False)
        self._least_cost = int(self._costs.lower_bound[0, 0])
        self._annealer = Annealer(self._qubos[0], seed)

    def identity(self) -> Sequence[Any]:
        return self.clauses, self.weights

    def improve(self, round: int, incumbent: Found, most_work: int = SLICE_WORK) -> Found:
        # A copy, so that threads share nothing. If two overlap, one slice of the run is lost.
        annealer = copy.copy(self._annealer)
        annealer.values = annealer.values.copy()
        best = self.values(incumbent).astype(np.int64)
        annealer.advance(best, round, most_work)
        self._annealer = annealer
        return self.found(best > 0)

    def local_search(self, values: np.ndarray, seed: int) -> Found:
        """These truth values after a short, cool run of annealing, which never makes them worse."""
        best = values.astype(np.int64)
        self._annealer.refine(best, seed)
        return self.found(best > 0)


def _pack(members: np.ndarray) -> tuple[int, ...]:
    padded = np.concatenate([members, np.zeros(-len(members) % 32, bool)])
    return tuple(np.packbits(padded).view("<u4").tolist())


def _unpack(numbers: tuple[int, ...]) -> np.ndarray:
    return np.unpackbits(np.array(numbers, "<u4").view(np.uint8))

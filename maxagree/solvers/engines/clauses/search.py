"""The branch and bound on one part, as a tree for the driver to explore."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from maxagree.numerics.transcript import NUMBER_BYTES, Transcript
from maxagree.solvers.engines.clauses.branching import (
    NODE_WORK,
    NUMBERS_PER_OBJECTIVE,
    search_depth_first,
)
from maxagree.solvers.engines.clauses.network import Costs, Network, build, degree, is_symmetric
from maxagree.solvers.engines.clauses.propagation import WORK
from maxagree.solvers.engines.clauses.state import (
    BEST_COST,
    DEPTH,
    LENGTH,
    NODES,
    Objectives,
    SearchState,
    joined,
)
from maxagree.solvers.formulas.objectives import Objective, tuned_multipliers
from maxagree.solvers.formulas.part import Part, PartSearch, pack, unpack
from maxagree.solvers.runtime import NOTHING, Job, SliceResult
from maxagree.stopping import Poll, never

WORK_PER_MILLISECOND = 150_000
"""Blocks of arcs that the search visits in a millisecond."""
_TRANSCRIPT_BYTES, _NUMBERS_PER_VARIABLE = 2**22, 20
"""A slice ends when its transcript is half full, and the other half must hold one more node."""
_REBUILDING_WORK = 8
"""Work for each clause that a slice gets extra, as a huge formula's node takes long to rebuild."""
_SCALE = 4
"""Multipliers are rounded to quarters. Finer ones leave remainders that slow resolution down."""


class ClauseSearch(PartSearch):
    """A node is a set of literals."""

    def __init__(self, part: Part, poll: Poll = never) -> None:
        self.part = part
        self.checkpoint_key = "CappedSearch" if part.limits else "ClauseSearch"
        self.objectives, plain = _choose_objectives(part, poll)
        built = [_network(part, objective, poll) for objective in self.objectives]
        self._degree = np.stack([degree(*pair) for pair in built])
        may_negate = all(is_symmetric(*pair) for pair in built)
        self.fixed = [2 * int(self._degree[0].argmax())] if may_negate else []
        """A literal that may be assumed, because negating every variable changes no cost."""
        network, self._costs, starts = joined(built)
        scales = np.array([objective.scale for objective in self.objectives])
        offsets = np.array([objective.offset(part) for objective in self.objectives])
        self._objectives = Objectives(network, starts, scales, offsets, plain, bool(part.limits))

    def identity(self) -> Sequence[Any]:
        numbers = (objective.numbers() for objective in self.objectives if self.part.limits)
        return *self.part.identity(), *numbers

    def roots(self) -> list[Job]:
        least_cost = 0 if self.part.limits else int(self._costs.lower_bound[0, 0])
        return [Job(self._node(self.fixed), self.part.total - least_cost)]

    def work(self, job: Job, best: np.ndarray, effort: float, proving: bool) -> SliceResult:
        part = self.part
        numbers = _NUMBERS_PER_VARIABLE * len(part.variables)
        numbers += 2 * NUMBERS_PER_OBJECTIVE * len(self.objectives)
        size = _TRANSCRIPT_BYTES + NUMBER_BYTES * numbers
        transcript = Transcript.of_size(size if proving else 0)
        state = SearchState.at_root(self._costs, self._degree, transcript)
        rebuilding = min(_REBUILDING_WORK * len(part.clauses), NODE_WORK // 2) if effort else 0
        goal = part.total, best, int(effort * WORK_PER_MILLISECOND) + rebuilding
        search_depth_first(self._objectives, state, np.flatnonzero(unpack(job.node)), goal)
        if state.counters[BEST_COST] > part.total:
            # The last node's model falsifies only resolved cycles, and a sparse formula has few.
            trail = state.trail[: state.counters[LENGTH]]
            state.solution[:] = state.tree.model
            state.solution[trail >> 1] = trail
        found = part.found(state.solution % 2 == 0)
        left_open = [
            Job(self._node(np.append(state.trail[:kept], literal)), part.total - lower_bound)
            for kept, literal, lower_bound in state.stack[: state.counters[DEPTH]].tolist()
        ]
        better = found if found.count > best[0] else NOTHING
        spent = int(state.tree.counters[WORK]) / WORK_PER_MILLISECOND
        return SliceResult(left_open, better, int(state.counters[NODES]), transcript.take(), spent)

    def _node(self, literals: Any) -> tuple[int, ...]:
        members = np.zeros(2 * len(self.part.variables), bool)
        members[literals] = True
        return pack(members)


def _choose_objectives(part: Part, poll: Poll) -> tuple[list[Objective], int]:
    """The objectives in the order in which they bound a node, and the place of the plain one.

    The Lagrangian is the strongest, so it goes first and chooses the branches. The others
    close the nodes at which its multipliers are far too low or too high, and decide leaves.
    """
    plain = Objective.of(part, 1, {})
    objectives = [Objective.of(part, 0, {number: 1}) for number in part.caps]
    if part.required.any() and plain.penalty <= part.total:
        objectives.append(Objective(0, 1, {}))
    if part.caps:
        lagrangian = Objective.lagrangian(part, tuned_multipliers(part, poll), _SCALE)
        if lagrangian.multipliers:
            return [lagrangian, *objectives, plain], len(objectives) + 1
    return [plain, *objectives], 0


def _network(part: Part, objective: Objective, poll: Poll) -> tuple[Network, Costs]:
    weights = objective.weights(part)
    return build(len(part.variables), part.clauses[weights > 0], weights[weights > 0], poll)

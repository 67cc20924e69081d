"""opt_mu for every margin in a range, from one tree.

A node then stands for a range of margins too. A row is wrong in it if it is wrong at the least of
them, and the bound must reach the errors known at the greatest. So a cone far from every good
direction is closed once for many margins, and the range is split only where that fails.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from maxagree.problems import DHem
from maxagree.problems.constraint_arrays import ConstraintArrays
from maxagree.solvers.budget import Budget
from maxagree.solvers.engines.cones.cone import Cone
from maxagree.solvers.engines.cones.margin.depth_first import search_depth_first
from maxagree.solvers.engines.cones.margin.rays import Rays
from maxagree.solvers.engines.cones.margin.search import WORK_PER_MS
from maxagree.solvers.engines.cones.margin.staircase import Staircase
from maxagree.solvers.engines.cones.margin.subproblem import Subproblem, new_tree
from maxagree.solvers.engines.cones.margin.tree import GUARD
from maxagree.solvers.engines.cones.stack import FINISHED, PAUSED, USUAL_ROOM
from maxagree.solvers.processing.rows import Rows

_SLICE_MS = 30
_MOST_TABLE_ENTRIES = 2**24
"""A sweep cannot hand its stack back as jobs, so it gets far more room than it tends to use."""
_MOST_UNPROVED_STEPS = 1000
"""A guess has a step for every row. To keep them all would overrun the time limit."""
_SECONDS_PER_STEP = 2e-4
"""The time that is left for the caller to take in each step."""

Reached = tuple[float, int, tuple[int, ...]]
"""A margin, a count that is reached at it, and the direction that reaches it."""
Bound = tuple[float, int]
"""A margin, and a count that is not passed at any greater one."""


def sweep(
    problem: DHem,
    directions: Iterable[Sequence[int]],
    margins: Sequence[float],
    tolerance: float,
    budget: Budget,
) -> tuple[list[Reached], list[Bound]]:
    """What `cones.sweep_margins` returns."""
    rows = Rows.of(problem, ConstraintArrays.of(problem), budget.poll)
    search = _Sweep(Rays.of(rows.integers, rows.weights[0], rows.names, budget.poll), tolerance)
    for direction in directions:
        budget.poll()
        search.learn(direction)
    proved: list[tuple[float, float]] = []
    bounds: list[Bound] = []
    for low, high in pairwise(margins):
        steps = min(len(rows.integers), _MOST_UNPROVED_STEPS) + len(bounds)
        scope = budget.child(max(budget.remaining() - steps * _SECONDS_PER_STEP, 0))
        if search.prove(low, high, scope):
            proved.append((low, high))
            bounds += search.bounds(low, high)
    return search.steps(proved), bounds


class _Sweep:
    """The best directions known for all margins. A step's end is found to within `tolerance`."""

    def __init__(self, rays: Rays, tolerance: float) -> None:
        self.rays = rays
        self._known = Staircase.level(rays.total, rays.dimension, 1, tolerance)

    def learn(self, direction: Sequence[int]) -> None:
        """Take in what this direction counts, at every margin."""
        rays, known, w = self.rays, self._known, self.rays.along_axes(direction)
        cosines, size = rays.units @ w, known.size[0]
        order = np.argsort(-cosines)[: np.count_nonzero(cosines > GUARD)]
        reach = np.append(known.reach[:size], cosines[order] - GUARD + known.tolerance)
        errors = np.append(known.errors[:size], rays.total - np.cumsum(rays.weights[order]))
        directions = np.vstack([known.directions[:size], np.tile(w, (len(order), 1))])
        order = np.lexsort((errors, -reach))
        gains = np.diff(np.minimum.accumulate(errors[order]), prepend=rays.total + 1) < 0
        steps = order[gains][::-1]
        self._keep(reach[steps], errors[steps], directions[steps])

    def prove(self, low: float, high: float, budget: Budget) -> bool:
        """Find every step above `low` and up to `high`. False if time ran out, or floats did."""
        if low >= high or budget.should_stop():
            return False
        (m, d), size = self.rays.units.shape, self._known.size[0]
        self._keep(*(column[:size] for column in self._known[1:4]))
        levels = max(2 * d + 8, min(USUAL_ROOM.frames, _MOST_TABLE_ENTRIES // (m * (2 * d + 5))))
        tree = new_tree(
            self.rays, Subproblem(Cone.whole_space(d)), (low, high), self._known, levels=levels
        )
        outcome, state = PAUSED, tree.stack.state[0]
        while outcome == PAUSED and not budget.should_stop():
            outcome = search_depth_first(tree, int(state["work"]) + _SLICE_MS * WORK_PER_MS // d)
        return outcome == FINISHED

    def steps(self, proved: list[tuple[float, float]]) -> list[Reached]:
        """Every step that touches a proved range, and some of the others."""
        known = self._known
        ends = known.reach[: known.size[0] - 1] - known.tolerance
        starts = np.append(0, ends)[:-1]
        kept = np.arange(len(ends)) % (1 + len(ends) // _MOST_UNPROVED_STEPS) == 0
        for low, high in proved:
            kept |= (low - 2 * known.tolerance <= ends) & (starts <= high)
        return [
            (float(ends[k]), self._count(k), self.rays.direction_at(known.directions[k]))
            for k in np.flatnonzero(kept).tolist()
        ]

    def bounds(self, low: float, high: float) -> Iterator[Bound]:
        """The range must be proved."""
        reach = self._known.reach[: self._known.size[0]]
        first = int(np.searchsorted(reach, low, side="right"))
        yield low, self._count(first)
        for k in range(first, np.searchsorted(reach, high)):
            yield float(reach[k]), self._count(k + 1)

    def _count(self, step: int) -> int:
        return self.rays.unit * (self.rays.total - int(self._known.errors[step]))

    def _keep(self, reach: np.ndarray, errors: np.ndarray, directions: np.ndarray) -> None:
        """Hold these steps, with room for those that a search adds."""
        size, rays = len(reach), self.rays
        room = 2 * size + 8 * len(rays.units) + 64
        self._known = known = Staircase.level(0, rays.dimension, room, self._known.tolerance)
        known.size[0], known.reach[:size], known.errors[:size] = size, reach, errors
        known.directions[:size] = directions

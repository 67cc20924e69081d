"""opt_mu for every margin in a range, from one tree.

A node then stands for a range of margins too. A row is wrong in it if it is wrong at the least of
them, and the bound must reach the errors known at the greatest. So a cone far from every good
direction is closed once for many margins, and the range is split only where that fails.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from maxagree.problems import DOB, DHem, HalfspaceProblem, Problem
from maxagree.problems.constraint_arrays import ConstraintArrays
from maxagree.solvers.budget import Budget
from maxagree.solvers.engines.cones.margin.depth_first import FINISHED, PAUSED, search_depth_first
from maxagree.solvers.engines.cones.margin.rays import GUARD, Rays
from maxagree.solvers.engines.cones.margin.search import WORK_PER_MS
from maxagree.solvers.engines.cones.margin.staircase import BEYOND, Staircase
from maxagree.solvers.engines.cones.margin.tree import MOST_DEPTH, Node, new_tree
from maxagree.solvers.processing.rows import Rows

_MOST_DIMENSIONS = 5
"""With more, one box search for each step is quicker."""
_SLICE_MS = 30
_MOST_TABLE_ENTRIES = 2**24
"""A sweep cannot hand its stack back as jobs, so it gets far more room than it tends to use."""


def sweep_of(problem: Problem, tolerance: float) -> Sweep | None:
    """The sweep for the rays of a halfspace problem or of a ball, unless it would be too slow."""
    rays: DHem | DOB
    if isinstance(problem, HalfspaceProblem):
        rays = DHem(problem.inequalities(), problem.weights)
    elif isinstance(problem, DOB) and problem.of_rays:
        rays = problem
    else:
        return None
    if rays.dimension > _MOST_DIMENSIONS:
        return None
    rows = Rows.of(rays, ConstraintArrays.of(rays))
    return Sweep(Rays.of(rows.integers, rows.weights[0], rows.names), tolerance)


class Sweep:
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
        levels = max(2 * d + 8, min(MOST_DEPTH, _MOST_TABLE_ENTRIES // (m * (2 * d + 5))))
        tree = new_tree(self.rays, Node.whole_space(d), (low, high), self._known, levels=levels)
        outcome, state = PAUSED, tree.stack.state[0]
        while outcome == PAUSED and not budget.should_stop():
            outcome = search_depth_first(tree, int(state["work"]) + _SLICE_MS * WORK_PER_MS // d)
        return outcome == FINISHED

    def steps(self) -> Iterator[tuple[float, int, tuple[int, ...]]]:
        """A margin, a count that is reached at it, and the direction that reaches it."""
        known = self._known
        for k in np.flatnonzero(known.reach[: known.size[0]] < BEYOND).tolist():
            margin = float(known.reach[k]) - known.tolerance
            yield margin, self._count(k), self.rays.direction_at(known.directions[k])

    def bounds(self, low: float, high: float) -> Iterator[tuple[float, int]]:
        """In a proved range: a margin, and a count that is not passed at any greater one."""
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

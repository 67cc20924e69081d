"""The box search at margin 0, with or without constraints."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from maxagree.exact.convex import Conflict, strict_feasibility
from maxagree.solvers.engines.boxes.directions.axes import root_axes
from maxagree.solvers.engines.boxes.directions.jobs import ROOT, BoxJobs
from maxagree.solvers.engines.boxes.directions.regions import Origin, Part, Region, Vector, along
from maxagree.solvers.engines.boxes.directions.slices import Better
from maxagree.solvers.engines.cones.hemisphere import HEURISTIC_MS, HemisphereSearch, as_floats
from maxagree.solvers.runtime import Found

_EARLY_ROUNDS = 20


class DirectionSearch(BoxJobs, HemisphereSearch):
    checkpoint_key = "boxes of directions"
    constrained_key = "constrained boxes of directions"
    proof_kinds = ("directions", "directions")
    screening_ms = 10

    _guessed: Vector | None = None
    """The heuristic's first direction, around which the cube is laid."""

    def root(self, free: int) -> Vector:
        return ROOT  # The inequalities that fix the other signs are among the required rows.

    def improve(self, round: int, incumbent: Found) -> Found:
        """The early rounds are short, since boxes end most searches before full ones would pay."""
        effort = HEURISTIC_MS if round > _EARLY_ROUNDS else HEURISTIC_MS / 5
        return self.guess(incumbent.witness, effort, round)

    def found_at(self, direction: Vector) -> Found:
        self._guessed = self._guessed or direction
        return super().found_at(direction)

    def recount(self, direction: Vector) -> Better:
        return Better(self.rows.errors(direction), direction)

    def settle(self, region: Region, numbers: np.ndarray) -> Better | Conflict:
        if not len(numbers):
            return self.recount(region.lift([1] * region.dimension))
        answer = strict_feasibility(region.rows[numbers])
        if isinstance(answer, Conflict):
            return answer._replace(support=tuple(numbers[list(answer.support)].tolist()))
        return self.recount(region.lift(answer.w))

    def is_right(self, region: Region, point: list[int]) -> np.ndarray:
        return np.asarray(np.array(point) @ region.rounded > 0)

    def _first_origin(self) -> Origin:
        best = None if self._guessed is None else as_floats(self._guessed)
        return Origin(tuple(root_axes(self.rows, best).ravel().tolist()))

    def _along(self, rows: np.ndarray, origin: Origin) -> Part:
        return along(rows, origin)

    @cached_property
    def _base(self) -> Region:
        """A row that alone breaks a cap weighs more than all others. A cap that the other rows
        cannot break together is then left out."""
        rows, forbidden = self.rows, self.rows.total + 1
        caps = rows.all_weights[1:]
        is_required = (caps > rows.limits[:, None]).any(axis=0)
        can_bind = caps @ ~is_required > rows.limits
        weights = np.vstack([np.where(is_required, forbidden, rows.weights), caps[can_bind]])
        return Region(rows.integers, weights, rows.limits[can_bind], forbidden)

"""The box search with a margin. Boxes are closed here, since a best direction may be a point.

The rows have length 1 in the data's own coordinates, so they and the cube's axes share one scale.
"""

from __future__ import annotations

from fractions import Fraction
from functools import cached_property
from math import frexp, inf, isqrt

import numpy as np

from maxagree.exact.convex import Conflict
from maxagree.exact.matrix import squared_norms
from maxagree.numerics.hull import nearest_weights
from maxagree.solvers.engine import ProofLines
from maxagree.solvers.engines.boxes.directions.axes import margin_axes
from maxagree.solvers.engines.boxes.directions.jobs import ROOT, BoxJobs
from maxagree.solvers.engines.boxes.directions.regions import Origin, Part, Region, Vector
from maxagree.solvers.engines.boxes.directions.slices import Better
from maxagree.solvers.engines.boxes.directions.stack import ROW_BITS
from maxagree.solvers.engines.cones.deepening import Probes
from maxagree.solvers.engines.cones.hemisphere import as_floats
from maxagree.solvers.engines.cones.margin import ties
from maxagree.solvers.engines.cones.margin.search import MarginSearch
from maxagree.solvers.processing.presolve import product
from maxagree.solvers.runtime import Found, Job


class MarginBoxSearch(BoxJobs, MarginSearch):
    checkpoint_key = "boxes of directions with a margin"

    _guessed: Vector | None = None
    """The heuristic's first direction, around which the cube is laid."""

    @cached_property
    def _probes(self) -> Probes:  # type: ignore[override]
        return Probes(self._rays.integers.shape[1], inf)

    def begin(self, proof: ProofLines) -> None:
        proof.begin("directions")
        proof.line("margin")

    def roots(self) -> list[Job]:
        return [Job(ROOT, self._count(0))]

    def guess(self, start: Vector, starts: int, steps: int, round: int = 0) -> Found:
        found = super().guess(start, starts, steps, round)
        self._guessed = self._guessed or found.witness[:-1]
        return found

    def recount(self, direction: Vector) -> Better:
        right = self._rays.surely_right(direction, self._margin)
        return Better(self._rays.total - right, (*direction, 0))

    def settle(self, region: Region, numbers: np.ndarray) -> Better | Conflict:
        rays, rows = self._rays, self._order[numbers]
        guess = rows[np.flatnonzero(nearest_weights(rays.units[rows])[0])]
        answer = ties.settle(rays, rows, guess.tolist() or [rows[0]], self._goal)
        is_tie = isinstance(answer, ties.Tie)
        if isinstance(answer, ties.Fit) or (
            isinstance(answer, ties.Tie) and not self._rational_only
        ):
            return Better(
                rays.total - int(rays.weights[rows].sum()), (*answer.direction, int(is_tie))
            )
        shares = answer.shares if isinstance(answer, ties.Conflict) else [1] * len(answer.rows)
        pairs = zip(np.argsort(self._order)[answer.rows].tolist(), shares, strict=True)
        return Conflict(*zip(*(pair for pair in pairs if pair[1]), strict=True))

    def is_right(self, region: Region, point: list[int]) -> np.ndarray:
        return np.asarray(self._rays.cosines(region.lift(point))[self._order] > self._margin)

    @cached_property
    def _order(self) -> np.ndarray:
        """A certificate has the rows in the order in which they first appear."""
        return np.argsort(self._rays.names)

    @cached_property
    def _base(self) -> Region:
        rays, no_limits = self._rays, np.zeros(0, np.int64)
        weights = np.ascontiguousarray(rays.weights[None, self._order])
        return Region(rays.integers[self._order], weights, no_limits, rays.total + 1)

    def _first_origin(self) -> Origin:
        """The rows and the margin get a bit fewer than `ROW_BITS`, as one comes off the other."""
        units = self._rays.units @ self._rays.rotation
        best = None if self._guessed is None else as_floats(self._guessed)
        axes = margin_axes(units, self._rays.weights, best, self._margin)
        largest = max(np.abs(units @ axes.T).sum(axis=1).max(), self._margin * np.abs(axes).sum())
        places = ROW_BITS - 1 - frexp(1.01 * largest)[1]
        return Origin(tuple(axes.ravel().tolist()), places=(places,))

    def _along(self, rows: np.ndarray, origin: Origin) -> Part:
        exact, scale = product(rows, origin.matrix(rows.shape[1])), Fraction(4) ** origin.places[0]
        lengths = squared_norms(rows).astype(object)[:, None]
        return Part(exact, _times_root(exact, scale, lengths).T.astype(np.int32))

    def _first_region(self, origin: Origin, parts: list[Part]) -> Region:
        region, scale = self._base.child(origin, parts), Fraction(4) ** origin.places[0]
        metric = _times_root(origin.matrix(region.dimension), scale * self._goal.squared, 1)
        lengths = [isqrt(square) + 1 for square in squared_norms(metric)]
        region.metric = np.column_stack([metric, lengths]).astype(np.int64, order="C")
        return region


def _times_root(values: np.ndarray, scale: Fraction, below: np.ndarray | int) -> np.ndarray:
    """``values * sqrt(scale / below)``, rounded towards zero."""
    values = values.astype(object)
    squares = values * values * scale.numerator // (below * scale.denominator)
    roots = np.frompyfunc(isqrt, 1, 1)(squares)
    return np.where(values < 0, -roots, roots)

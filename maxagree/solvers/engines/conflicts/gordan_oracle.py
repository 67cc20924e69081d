"""Open hemispheres at margin 0: by Gordan's theorem, rows conflict when their hull holds 0."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from maxagree.exact import convex
from maxagree.exact.matrix import Matrix, dot, magnitude, times
from maxagree.numerics.whitening import Whitened, column_scales, whiten
from maxagree.numerics.wolfe import Floats, Indices
from maxagree.problems.balls import DOB
from maxagree.problems.solutions import Ball, Halfspace
from maxagree.solvers.engines.conflicts import enclosure
from maxagree.solvers.engines.conflicts.exact_pivoting import ExactTableau
from maxagree.solvers.engines.conflicts.pivoting import KERNEL_WORK, Tableau, cheap_vertices
from maxagree.solvers.engines.conflicts.separation import (
    Cut,
    Oracle,
    Penalties,
    batches,
    conflicts_in,
    violated,
)
from maxagree.stopping import Poll, never

MOST_DESCENT_PIVOTS, MOST_TABU_PIVOTS = 20, 20
"""For one cut. A fresh try with other penalties gains more than a longer search."""
MOST_EXACT_ROWS = 400
"""A pivot in integers takes too long on more rows."""


class GordanOracle(Oracle):
    """A DHem at margin 0, or a DOB made of rays, where the same sets of rows fit."""

    @cached_property
    def _white(self) -> Whitened:
        return whiten(self._integers, self.poll)

    @cached_property
    def _scales(self) -> np.ndarray:
        return column_scales(self._integers)

    @cached_property
    def _floats(self) -> Floats | None:
        fits = magnitude(self._integers) < enclosure.LARGEST
        return np.ascontiguousarray(self._integers, np.float64) if fits else None

    def separate(
        self, x: Floats, free: np.ndarray, rows: Indices, tries: int, wrong: Indices | None = None
    ) -> list[Cut]:
        x, free, rows = self._padded(x), self._padded(free), self._with_inequalities(rows)
        is_plain = self.floats_unreliable or not self.cone.is_whole_space
        cuts = self._guessed_conflicts(x, free, rows, tries, None if is_plain else wrong)
        if self.floats_unreliable and not any(map(self.true, cuts)):
            return violated(self._exact_conflicts(x, free, rows, tries), x)
        return cuts

    def _exact_conflicts(self, x: Floats, free: np.ndarray, rows: Indices, tries: int) -> list[Cut]:
        """Avoid the dearest row of each conflict in turn, so that they get ever cheaper."""
        given = Penalties(x[rows], free[rows], self.rng)
        penalties = given.plain * given.noise(0)
        cheapest = np.argsort(penalties)[:MOST_EXACT_ROWS]
        rows, penalties = rows[cheapest], penalties[cheapest]
        tableau, avoided, cuts = self._exact_tableau(rows), np.zeros(len(rows), bool), []
        for _ in range(4 * tries):
            if tableau.direction(avoided, penalties) is not None:
                break
            members, weights = tableau.conflict()
            cuts.append(self._conflict(rows[members], weights))
            avoided[members.max()] = True
        return cuts

    def _conflict(self, members: Indices, weights: Sequence[int]) -> Cut:
        rows = self._without_inequalities(members)
        return Cut.conflict(rows, self._witness(rows, members, weights))

    def _exact_tableau(self, rows: Indices) -> ExactTableau:
        return ExactTableau(times(self._integers[rows], self._scales), self.poll)

    def _guessed_conflicts(
        self, x: Floats, free: np.ndarray, rows: Indices, tries: int, wrong: Indices | None
    ) -> list[Cut]:
        """Some best w is orthogonal to no row, so it is positive on each wrong row, negated."""
        members = rows if wrong is None else np.concatenate([rows, wrong])
        table, given_up = self._white.rows.take(members, axis=0), x[members]
        table[len(rows) :] *= -1
        given_up[len(rows) :] = 0
        tableau = Tableau.of(table)
        if tableau.direction(0, self.poll) is not None:
            return []
        tableau = tableau.without_artificials()
        penalties, lines = Penalties(given_up, free[members], self.rng), []
        pivots = 1 + KERNEL_WORK * 4 // tableau.table.size
        limits = min(pivots, MOST_DESCENT_PIVOTS), min(pivots, MOST_TABU_PIVOTS)
        for batch in batches(tries, sum(limits) * tableau.table.size // 4, self.poll):
            found = np.full((batch, len(tableau.basis)), -1)
            cheap_vertices(
                tableau, penalties.plain, penalties.rise, penalties.noise(batch), limits, found
            )
            lines.append(found)
        numbers = np.concatenate([rows, len(x) + np.arange(len(members) - len(rows)), [-1]])
        return conflicts_in(numbers[np.concatenate(lines)], x[: len(self.problem)], wrong)

    def rounded(self, x: Floats) -> Indices:
        """Give up a row of each conflict that remains, then take back those that fit after all."""
        if self.floats_unreliable and len(x) <= MOST_EXACT_ROWS and self.rng.random() < 0.5:
            return self._rounded_exactly(x)
        tableau, given_up = Tableau.of(self._white.rows), self._padded(x > 0.5)
        steps = 1 + KERNEL_WORK // (10 * tableau.table.size)
        while (w := tableau.direction(given_up, self.poll)) is None:
            members, coefficients = tableau.support()
            if not len(members) or (steps := steps - 1) < 0:
                return np.empty(0, np.int64)
            readiness = self._readiness(x, given_up)[members] * coefficients
            given_up[members[readiness.argmax()]] = True
        rows = np.flatnonzero(given_up[: len(x)])
        for row in rows[np.argsort(x[rows])][:steps]:
            given_up[row] = False
            if (better := tableau.direction(given_up, self.poll)) is None:
                given_up[row] = True
            else:
                w = better
        return self._right(w)

    def _readiness(self, x: Floats, given_up: np.ndarray) -> Floats:
        """To give up each row. It is slight for a row that would break a cap."""
        return self._padded((x + 0.02) * np.where(self.caps.too_heavy(given_up[: len(x)]), 1e-9, 1))

    def _rounded_exactly(self, x: Floats) -> Indices:
        rows = self._with_inequalities(np.flatnonzero(~self.hopeless))
        x = self._padded(x)[rows]
        tableau, given_up = self._exact_tableau(rows), x > 0.5
        penalties = x + 0.02 * (1 + self.rng.random(len(x)))
        readiness = penalties * (rows < len(self.problem))
        while tableau.direction(given_up, penalties) is None:
            members = tableau.conflict()[0]
            given_up[members[readiness[members].argmax()]] = True
        for k in sorted(np.flatnonzero(given_up), key=x.__getitem__):
            given_up[k] = False
            given_up[k] = tableau.direction(given_up, penalties) is None
        return self._without_inequalities(rows[~given_up])

    def improved(self, start: Indices | None) -> Iterator[Indices]:
        rows = self._white.rows
        w = None if start is None else self._direction(start, self.poll)[0]
        yield self._right(self._best_direction(rows, w, min(rows.size / 50, 40)))

    def confirm(self, cut: Cut) -> bool:
        members = self._members(cut)
        if not len(members):
            return False
        positive = len(members) if cut.wrong is None else len(cut.rows)
        if self._floats is not None and enclosure.surely_conflict(self._floats, members, positive):
            return True
        self.poll()
        return self._find_witness(cut, members)

    def witness(self, cut: Cut) -> tuple[int, ...] | None:
        if cut.witness is None:
            self._find_witness(cut, self._members(cut))
        assert cut.witness is not None, "the cut was confirmed"
        return cut.witness

    def _members(self, cut: Cut) -> Indices:
        """A cut does not say which of the inequalities it leans on."""
        if cut.wrong is not None:
            return np.concatenate([cut.rows, cut.wrong])
        return self._direction(cut.rows, never)[1] if len(self._inequalities) else cut.rows

    def _find_witness(self, cut: Cut, members: Indices) -> bool:
        rows = self._integers[members].tolist()
        if cut.wrong is not None:
            rows[len(cut.rows) :] = ([-a for a in row] for row in rows[len(cut.rows) :])
        if (weights := convex.circuit(rows)) is not None:
            is_signed = cut.wrong is not None
            cut.witness = weights if is_signed else self._witness(cut.rows, members, weights)
        return weights is not None

    def _guess(self, rows: Indices) -> tuple[Any, Indices]:
        w, support = self._direction(rows, self.poll)
        solution = None if w is None else self._solution(self._white.original(w))
        return solution, self._without_inequalities(support)

    def _settle(self, rows: Indices) -> Any:
        rows = self._with_inequalities(rows)
        tableau = self._exact_tableau(rows)
        if (w := tableau.direction(np.zeros(len(rows), bool), np.ones(len(rows)))) is not None:
            return self._solution((self._scales * w).tolist())
        members, weights = tableau.conflict()
        return self._conflict(rows[members], weights)

    def _direction(self, rows: Indices, poll: Poll) -> tuple[Floats | None, Indices]:
        rows = self._with_inequalities(rows)
        tableau = Tableau.of(self._white.rows[rows])
        return tableau.direction(0, poll), rows[tableau.support()[0]]

    def _right(self, w: Floats) -> Indices:
        return np.flatnonzero(self._white.rows[: len(self.problem)] @ w > 1e-13 * np.abs(w).max())

    def _solution(self, w: Sequence[int]) -> Halfspace | Ball:
        if not isinstance(self.problem, DOB):
            return Halfspace(self.cone.from_hull(w))
        # The ball around s w holds p/|p| when s < 2 p.w / (|p| |w|^2).
        rays: Matrix = self.problem.points
        values = dot(rays.numerators, w)
        if not (values > 0).any():
            return Ball(w)
        longest = magnitude(rays.numerators) * len(w)
        scale = Fraction(int(values[values > 0].min()), longest * sum(c * c for c in w))
        return Ball(scale * c for c in w)

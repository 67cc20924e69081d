"""The semidefinite relaxation of one node, solved by the method of multipliers.

All values here are estimates of x'Qx, in units of the form's scale. The constants were chosen by
the time to solve random formulas and cuts of 60 to 200 vertices.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from maxagree.numerics.simd import WIDTH
from maxagree.solvers.engines.sdp.inequalities import Inequalities
from maxagree.solvers.engines.sdp.lagrangian import Dual, Lagrangian, Singles, SparseRows, minimise
from maxagree.solvers.formulas.quadratic import Ints, Quadratic

_RANK = 0.95
"""An optimal solution's rank is about this times the square root of the active constraints."""
_MOST_RANK = 6 * WIDTH
"""A higher rank would pay only on instances that are far too hard to finish."""
_NOISE = 0.01
"""Added to each coordinate at a new node, because the gradient never leaves the vectors' span."""
_PENALTY = 0.3
"""A greater penalty moves the multipliers faster, but makes each minimum harder to find."""
_STIFFNESS = 0.125
"""The share of an inequality's penalty that the preconditioner adds to each of its vertices."""
_STEPS = 15
"""Steps of L-BFGS between two updates of the multipliers."""
_POLISH_PENALTY = 0.03
"""The penalty while polishing. It is low, so that the minimum can be found accurately."""
_POLISH_STEPS, _VERTICES_PER_STEP = 20, 8
"""Steps of one polish. Larger forms get more, because checking their duals takes longer."""


@dataclass(frozen=True)
class WarmStart:
    """The vectors and the multipliers with which a child begins: those of its parent."""

    vectors: Singles
    inequalities: Inequalities

    @classmethod
    def random(cls, n: int, random: Generator) -> WarmStart:
        return cls(_unit(random.standard_normal((n, WIDTH), np.float32)), Inequalities.none())

    @property
    def nbytes(self) -> int:
        return self.vectors.nbytes + 2 * self.inequalities.literals.nbytes

    def after_merging(self, removed: int, substitution: Ints) -> WarmStart:
        vectors = np.delete(self.vectors, removed, axis=0)
        return WarmStart(vectors, self.inequalities.after_merging(substitution))


class Relaxation:
    """Unit vectors for the vertices of a form, and multipliers for a set of inequalities."""

    def __init__(
        self, form: Quadratic, start: WarmStart, random: Generator, most_rank: int = _MOST_RANK
    ) -> None:
        self.form, self._random, self._most_rank = form, random, most_rank
        self.vectors, self.inequalities = start.vectors, start.inequalities
        self.excluded: Ints | None = None
        """The signs of an assignment that one more inequality cuts off, as `duals` explains."""
        self._exclusion = np.zeros(0, np.float32)
        self.work = 0.0
        """Milliseconds so far, by formulas in the sizes of the arrays that roughly match
        timings. They only set the length of slices and turns, and keep those free of any clock."""
        q = form.couplings
        factors = (q.data / form.scale).astype(np.float32)
        self._couplings = SparseRows(
            q.indptr.astype(np.uint32), q.indices.astype(np.uint32), factors
        )
        self._set_rank(self._wanted_rank())

    def warm_start(self) -> WarmStart:
        return WarmStart(self.vectors, self.inequalities)

    def exclude(self, signs: Ints) -> None:
        if self.excluded is None or abs(signs @ self.excluded) < len(signs):
            self.excluded, self._exclusion = signs, np.zeros(1, np.float32)

    def ascend(self) -> float:
        """Minimise roughly, and update the multipliers. Returns the value of the Lagrangian."""
        if self._wanted_rank() > self.vectors.shape[1]:
            self._set_rank(self._wanted_rank())
        dual = self.minimise(self.vectors, _STEPS)
        multipliers, self._exclusion = np.split(dual.multipliers, [len(self.inequalities)])
        self.inequalities = replace(self.inequalities, multipliers=multipliers)
        return self.value(dual)

    def separate(self) -> None:
        n = self.form.n
        self.inequalities = self.inequalities.separated(self.form, self.vectors, self._random)
        self.work += 0.4 + n * (n + 100) * 3e-5

    def polish(self, vectors: Singles) -> Dual:
        """Move these vectors towards the minimum for the present multipliers, which stay."""
        steps = _POLISH_STEPS + self.form.n // _VERTICES_PER_STEP
        return self.minimise(vectors, steps, _POLISH_PENALTY)

    def value(self, dual: Dual) -> float:
        """The dual's objective. It is a bound only if the vectors minimise the Lagrangian."""
        multipliers, exclusion = np.split(dual.multipliers.astype(float), [len(self.inequalities)])
        return float(multipliers.sum() - exclusion.sum() + dual.diagonal.sum(dtype=float))

    def minimise(self, vectors: Singles, steps: int, penalty: float = _PENALTY) -> Dual:
        """Move these vectors, in place, down the augmented Lagrangian."""
        n, weights, rows = self.form.n, self.form.weights, self.inequalities.matrix
        multipliers = np.concatenate([self.inequalities.multipliers, self._exclusion])
        senses = np.ones_like(multipliers)
        if self.excluded is not None:
            senses[-1] = -1
            rows = SparseRows(
                np.append(rows.first, len(rows.vertices) + n).astype(np.uint32),
                np.append(rows.vertices, np.arange(n)).astype(np.uint32),
                np.append(rows.factors, self.excluded / (n - 2)).astype(np.float32),
            )
        # An inequality's penalty follows its lightest vertices, which give way first.
        squares, vertices = np.square(rows.factors), rows.vertices.astype(np.intp)
        sums = np.concatenate([[0], np.cumsum(squares / weights[vertices])])
        penalties = (penalty / np.diff(sums[rows.first])).astype(np.float32)
        stiffness = np.bincount(vertices, penalties.repeat(np.diff(rows.first)) * squares, n)
        terms = len(self._couplings.factors) + 3 * len(rows.factors) + 40 * n
        self.work += 0.15 + steps * terms * vectors.shape[1] * 6e-8
        function = Lagrangian(self._couplings, rows, senses, multipliers, penalties)
        return minimise(function, vectors, weights + _STIFFNESS * stiffness, steps)

    def _wanted_rank(self) -> int:
        constraints = self.form.n + np.count_nonzero(self.inequalities.multipliers)
        return min(WIDTH * math.ceil(_RANK * math.sqrt(constraints) / WIDTH), self._most_rank)

    def _set_rank(self, rank: int) -> None:
        """Keep the principal directions of the vectors, and add noise."""
        old = self.vectors
        if old.shape[1] > rank:
            old = old @ np.linalg.eigh(old.T @ old)[1][:, -rank:]
        new = _NOISE * self._random.standard_normal((len(old), rank), np.float32)
        new[:, : old.shape[1]] += old
        self.vectors = _unit(new)


def _unit(vectors: Singles) -> Singles:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

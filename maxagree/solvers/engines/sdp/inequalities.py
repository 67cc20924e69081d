"""The inequalities of a relaxation, with their multipliers."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from maxagree.solvers.engines.sdp.lagrangian import Singles, SparseRows
from maxagree.solvers.engines.sdp.separation import Gram, Literals
from maxagree.solvers.formulas.quadratic import Quadratic

LONGEST = 9
"""The most literals in an inequality. Longer ones are rarely found, and add little."""
_STARTS = 8
"""Local searches for violated inequalities in one round, for each vertex."""
_FRESH = 0.25
"""The share of them that begin at an edge. The others vary an active inequality."""
_NEW = 3
"""The most inequalities that one round adds, for each vertex."""
_LEAST_VIOLATION = 0.02
"""A smaller violation is not worth the time that the inequality would take in every gradient."""
_SWEEPS = 2
"""The most times that the local search tries to exchange each literal."""
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)
"""An odd number with well-mixed bits: 2^64 divided by the golden ratio."""


@dataclass(frozen=True)
class Inequalities:
    """Each says that the sum of an odd number of literals has a square of at least 1."""

    literals: Literals
    """A row for each inequality, of which the first `sizes` entries count."""
    sizes: Literals
    multipliers: Singles

    @classmethod
    def none(cls) -> Inequalities:
        return cls(np.zeros((0, LONGEST), np.int32), np.zeros(0, np.int32), np.zeros(0, np.float32))

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, rows: NDArray) -> Inequalities:
        return Inequalities(self.literals[rows], self.sizes[rows], self.multipliers[rows])

    @cached_property
    def matrix(self) -> SparseRows:
        members = self.literals[np.arange(LONGEST) < self.sizes[:, None]]
        first = np.concatenate([[0], np.cumsum(self.sizes)]).astype(np.uint32)
        signs = (1 - 2 * (members & 1)).astype(np.float32)
        return SparseRows(first, (members >> 1).astype(np.uint32), signs)

    def separated(self, form: Quadratic, vectors: Singles, random: Generator) -> Inequalities:
        """Those that have a multiplier, and the most violated new ones that a search finds."""
        n, active = form.n, self[self.multipliers > 0]
        if n < 3:
            return active
        starts = _STARTS * n
        literals = np.zeros((starts, LONGEST), np.int32)
        kept, sizes = np.full(starts, 2, np.int32), np.full(starts, 3, np.int32)
        edges = random.integers(len(form.rows), size=starts)
        literals[:, 0] = 2 * form.rows[edges]
        literals[:, 1] = 2 * form.couplings.indices[edges] + random.integers(2, size=starts)
        if len(active):
            # Each of these starts loses a random literal, and half of them also gain two.
            rows = np.arange(int(starts * (1 - _FRESH)))
            parents = active[random.integers(len(active), size=len(rows))]
            literals[rows], kept[rows] = parents.literals, parents.sizes - 1
            literals[rows, random.integers(parents.sizes)] = literals[rows, kept[rows]]
            longer = parents.sizes + 2 * random.integers(2, size=len(rows))
            sizes[rows] = np.where(longer > min(LONGEST, n), parents.sizes, longer)
        squares = Gram(vectors).shorten(literals, kept, sizes, _SWEEPS)
        order = np.argsort(squares)[: np.count_nonzero(squares < 1 - _LEAST_VIOLATION)]
        found = Inequalities(literals, sizes, np.zeros(starts, np.float32))[order]
        return active._extended(found, _NEW * n)

    def _extended(self, candidates: Inequalities, most: int) -> Inequalities:
        """These and the first `most` new candidates, sorted by size so that loops are regular."""
        hashes = np.concatenate([self._hashes(), candidates._hashes()])
        first = np.unique(hashes, return_index=True)[1] - len(self)
        new = candidates[np.sort(first[first >= 0])[:most]]
        joined = Inequalities(
            np.concatenate([self.literals, new.literals]),
            np.concatenate([self.sizes, new.sizes]),
            np.concatenate([self.multipliers, new.multipliers]),
        )
        return joined[np.argsort(joined.sizes, kind="stable")]

    def after_merging(self, substitution: NDArray[np.int64]) -> Inequalities:
        """The inequalities that still have distinct vertices once two vertices are merged."""
        used = np.arange(LONGEST) < self.sizes[:, None]
        literals = np.where(used, substitution[self.literals >> 1] ^ (self.literals & 1), 0)
        merged = np.bincount(substitution >> 1).argmax()
        distinct = (used & (literals >> 1 == merged)).sum(axis=1) < 2
        return Inequalities(literals.astype(np.int32), self.sizes, self.multipliers)[distinct]

    def _hashes(self) -> NDArray[np.int64]:
        """Equal for equal inequalities, in any order of literals and with all of them negated."""
        first, vertices, signs = self.matrix
        codes = (vertices + np.uint64(1)) * _HASH_FACTOR
        codes = (codes ^ codes >> np.uint64(29)) * _HASH_FACTOR
        sums = np.concatenate([[0], np.cumsum(codes.view(np.int64) * signs.astype(np.int64))])
        return np.abs(np.diff(sums[first]))

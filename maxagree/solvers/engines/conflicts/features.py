"""At most k features: the tree first decides which weights are 0, and only then branches on rows.

A node that still allows more than k features is a relaxation of the subsets below it. Its conflicts
and its bound hold for all of them.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from maxagree.numerics.wolfe import Floats
from maxagree.problems import Halfspace
from maxagree.solvers.engines.conflicts.separation import DROPPED, FREE, KEPT, Oracle
from maxagree.solvers.heuristics.forward_selection import select_forward

MOST_ORACLES = 64
"""The size of the cache. The search of one subset takes many jobs, but few subsets overlap."""
MOST_PER_FEATURE = 2
"""With more features than this times k, a relaxation is nearly always too weak to close a node."""
WRONG_SIGN_APPEAL, APPEAL_NOISE = 1e-6, 0.7
"""Factors on a column's score: if its sign is forbidden, and the spread of a random logarithm."""


class Features:
    """A *choice* says of each feature whether it is FREE, KEPT as nonzero or DROPPED as zero.

    The features are the first `count` columns. If there is no limit on them, `count` is 0.
    """

    def __init__(self, oracle: Oracle, count: int, most: int) -> None:
        self.oracle = oracle
        self.count, self.most = (count, most) if most < count else (0, 0)
        self._oracles: dict[bytes, Oracle] = {}
        self._tried: set[bytes] = set()

    def root(self) -> np.ndarray:
        return np.full(self.count, FREE if self.most else DROPPED, np.int8)

    def is_relaxed(self, oracle: Oracle) -> bool:
        return int(np.count_nonzero(oracle.cone.columns[: self.count])) > self.most

    def allow(self, solution: Halfspace) -> bool:
        """Whether the solution obeys all the constraints on its weights."""
        if self.count and sum(map(bool, solution.w[: self.count])) > self.most:
            return False
        return self.oracle.cone.is_whole_space or self.oracle.cone.contains(solution.w)

    def oracle_for(self, choice: np.ndarray) -> Oracle:
        zero = choice == DROPPED
        if not zero.any():
            return self.oracle
        if (oracle := self._oracles.get(zero.tobytes())) is None:
            if len(self._oracles) >= MOST_ORACLES:
                self._oracles, self._tried = {}, set()
            oracle = self._oracles[zero.tobytes()] = self.oracle.within(self._columns(~zero))
        return oracle

    def is_worth_bounding(self, choice: np.ndarray) -> bool:
        """Whether this relaxation is new, and has few enough features to close its node."""
        zero = choice == DROPPED
        if np.count_nonzero(~zero) > MOST_PER_FEATURE * self.most or zero.tobytes() in self._tried:
            return False
        self._tried.add(zero.tobytes())
        return True

    def most_promising(self, choice: np.ndarray) -> int:
        """The free feature that forward selection would take next."""
        allowed = np.flatnonzero(self._columns(choice != DROPPED))
        kept = np.flatnonzero(self._columns(choice == KEPT)[allowed]).tolist()
        rows, weights = self._rows[:, allowed], self.oracle.problem.weights
        chosen = select_forward(rows, weights, kept, len(kept) + 1, self._appeal[:, allowed])
        return int(allowed[chosen[-1]])

    def guess(self, near: Halfspace | None = None) -> Oracle:
        """The oracle of k good features: by forward selection, or a few exchanges from `near`."""
        if not self.count:
            return self.oracle
        rng, kept, appeal = self.oracle.rng, np.zeros(self.count, bool), self._appeal
        if near is not None:
            support = rng.permutation(np.flatnonzero([*map(bool, near.w[: self.count])]))
            kept[support[rng.geometric(0.5) :]] = True
            appeal = appeal * rng.lognormal(0, APPEAL_NOISE, appeal.shape[1])
        columns = np.flatnonzero(self._columns(kept)).tolist()
        size = self.most + self._rows.shape[1] - self.count
        chosen = select_forward(self._rows, self.oracle.problem.weights, columns, size, appeal)
        return self.oracle_for(np.where(np.isin(np.arange(self.count), chosen), KEPT, DROPPED))

    def _columns(self, features: np.ndarray) -> np.ndarray:
        """A mask of features, with the threshold's column if there is one."""
        return np.append(features, np.ones(self.oracle.problem.dimension - self.count, bool))

    @cached_property
    def _rows(self) -> Floats:
        rows = self.oracle.problem.points.directions()
        return rows / np.maximum(np.sqrt((rows**2).mean(axis=0)), 1e-150)

    @cached_property
    def _appeal(self) -> Floats:
        inequalities = self.oracle.cone.inequalities
        signs = inequalities[np.count_nonzero(inequalities, axis=1) == 1]
        return np.where([(signs < 0).any(axis=0), (signs > 0).any(axis=0)], WRONG_SIGN_APPEAL, 1)

"""A constrained problem as the search sees it: rows with several weights each, and inequalities."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from maxagree.exact.duplicates import merge_equal
from maxagree.exact.matrix import dot
from maxagree.problems import DHem
from maxagree.problems.constraint_arrays import ConstraintArrays
from maxagree.solvers.runtime import NOTHING
from maxagree.stopping import Poll


class Instance(NamedTuple):
    """Every constraint on rows is a cap: a weight for each row, and a limit on the errors."""

    rows: np.ndarray
    weights: np.ndarray
    """A line for the objective, and one for each cap. If there are required rows or inequalities,
    the first cap is theirs, with the limit 0."""
    limits: np.ndarray
    inequalities: np.ndarray
    unit: int
    """The common factor that was taken out of the weights and the limits."""
    has_threshold: bool
    """Whether the last column is a threshold, which is not a feature."""
    max_features: int

    @staticmethod
    def of(problem: DHem) -> Instance:
        arrays = ConstraintArrays.of(problem)
        unit = int(np.gcd.reduce(problem.weights))
        own = problem.weights // unit
        caps = [(own * cap.rows, cap.most // unit) for cap in arrays.caps]
        if arrays.required.any() or len(arrays.inequalities):
            caps.insert(0, (arrays.required, 0))
        features = int(arrays.counted.sum())
        return Instance(
            problem.points.numerators,
            np.array([own, *(cap for cap, _ in caps)], np.int64),
            np.array([limit for _, limit in caps], np.int64),
            arrays.inequalities,
            unit,
            not arrays.counted[-1],
            features if arrays.max_features is None else min(arrays.max_features, features),
        )

    def merged(self, poll: Poll) -> Instance:
        """The same instance with only the first of any equal rows, which has all their weight."""
        firsts, weights, _ = merge_equal(self.rows, self.weights, poll)
        return self._replace(rows=self.rows[firsts], weights=weights)

    def signs(self) -> np.ndarray:
        """For each column: whether an inequality on it alone makes it nonnegative; nonpositive."""
        alone = self.inequalities[np.count_nonzero(self.inequalities, axis=1) == 1]
        return np.array([(alone > 0).any(axis=0), (alone < 0).any(axis=0)])

    @property
    def features(self) -> int:
        return self.rows.shape[1] - self.has_threshold

    def with_threshold(self, features: Iterable[int]) -> tuple[int, ...]:
        """The columns on which a direction with these features lives, in increasing order."""
        threshold = [self.features] if self.has_threshold else []
        return (*sorted(features), *threshold)

    def count(self, errors: np.ndarray) -> int:
        """The count that goes with these errors in each line of weights; -1 if they break a cap."""
        if (errors[1:] > self.limits).any():
            return NOTHING.count
        return self.unit * int(self.weights[0].sum() - errors[0])

    def count_at(self, direction: Sequence[int]) -> int:
        """The count of a direction that meets the constraints on weights."""
        return self.count(self.weights @ (dot(self.rows, direction) <= 0))

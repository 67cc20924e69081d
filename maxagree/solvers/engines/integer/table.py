"""The instance as distinct integer points, each with the cost of getting either label wrong."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from maxagree.exact.duplicates import merge_equal
from maxagree.exact.matrix import Matrix, narrow, times
from maxagree.solvers.task import Task


@dataclass(frozen=True, eq=False)
class Table:
    """A positive point x is right if x·w > t, and a negative one if x·w < t.

    Errors are added up in several sums. Sum 0 is the objective, and each other one has a cap.
    The required rows are a sum whose cap is 0.
    """

    points: np.ndarray
    """Distinct rows of integers, in the order in which the instance first has them."""
    denominator: int
    """The user's points are `points / denominator`."""
    costs: np.ndarray
    """`costs[i, k, label]` is the weight that sum k gives to point i with that label."""
    lost: np.ndarray
    """For each sum, the weight of the zero rows, which are never right."""
    caps: np.ndarray
    """The most errors in each sum. For the objective it is the total weight."""
    has_threshold: bool
    """If not, then t = 0."""
    inequalities: np.ndarray
    """Integer rows a, each saying a·w >= 0."""
    max_weight: int
    """0 also for real weights, which only the contingency search brings here."""
    max_features: int
    squared_margin: Fraction

    @staticmethod
    def of(task: Task) -> Table:
        """The last column of the task's rows may stand for a threshold."""
        rows, arrays, (d, most_features) = task.rows, task.constraints, task.features
        sums = [0, *range(2, len(rows.limits)), *([1] if arrays.required.any() else [])]
        has_threshold = d < task.problem.dimension
        points, negative, denominator = points_of(rows.integers, has_threshold)
        by_label = np.array(
            [rows.weights[k] * side for k in sums for side in (~negative, negative)]
        )
        # Without features all points are equal, and their empty rows would have no keys.
        firsts, costs, _ = merge_equal(
            points if d else 0 * rows.integers, by_label, task.budget.poll
        )
        return Table(
            points[firsts],
            denominator,
            np.ascontiguousarray(costs.T).reshape(len(firsts), len(sums), 2),
            rows.lost[sums],
            rows.limits[sums],
            has_threshold,
            arrays.inequalities[:, :d],
            arrays.max_weight or 0,
            most_features,
            task.margin.squared,
        )

    @cached_property
    def rays(self) -> np.ndarray:
        """Each (x, 1) as floats of length 1. The last entry is 0 without a threshold."""
        last = narrow(np.array([self.denominator * self.has_threshold], dtype=object))
        rows = np.column_stack([self.points, last.repeat(len(self.points))])
        return np.ascontiguousarray(Matrix.of_integers(rows).directions())

    @property
    def dimension(self) -> int:
        return self.points.shape[1]

    @property
    def total(self) -> int:
        return int(self.caps[0])

    def limits(self, count: int) -> np.ndarray:
        """The most errors that each sum may have in a solution that beats this count."""
        return np.array([self.total - count - 1, *self.caps[1:]], dtype=np.int64)

    def whole_box(self) -> tuple[np.ndarray, np.ndarray]:
        """The least and the greatest value of each weight, given the signs."""
        signs = self.inequalities[(self.inequalities != 0).sum(axis=1) == 1]
        low = np.where((signs > 0).any(axis=0), 0, -self.max_weight)
        high = np.where((signs < 0).any(axis=0), 0, self.max_weight)
        return low, high


def points_of(rows: np.ndarray, has_threshold: bool) -> tuple[np.ndarray, np.ndarray, int]:
    """Nonzero rows as points over one denominator, and a mask of the points that are negative."""
    if not has_threshold:
        # Any labels will do. These make opposite rows one point with two labels.
        negative = rows[np.arange(len(rows)), (rows != 0).argmax(axis=1)] < 0
        return rows * np.where(negative, -1, 1)[:, None], negative, 1
    last, places = np.unique(rows[:, -1], return_inverse=True)
    denominator = math.lcm(*last.tolist())
    factors = narrow(denominator // last.astype(object))[places, None]
    return narrow(times(rows[:, :-1], factors)), rows[:, -1] < 0, denominator

"""The instance as distinct integer points, each with the cost of getting either label wrong."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from maxagree.exact.duplicates import merge_equal, primitive_rows
from maxagree.exact.matrix import narrow, times
from maxagree.problems.constraint_arrays import ConstraintArrays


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
    max_features: int
    squared_margin: Fraction

    @staticmethod
    def of(
        rows: np.ndarray, weights: np.ndarray, arrays: ConstraintArrays, squared_margin: Fraction
    ) -> Table:
        """From the rows of a hemisphere problem, whose last column may stand for a threshold."""
        assert arrays.max_weight is not None
        sums = [(np.ones(len(rows), dtype=bool), int(weights.sum())), *arrays.caps]
        if arrays.required.any():
            sums.append((arrays.required, 0))
        summed = np.column_stack([weights * mask for mask, _ in sums])

        d, nonzero = int(arrays.counted.sum()), (rows != 0).any(axis=1)
        has_threshold = d < rows.shape[1]
        points, negative, denominator = points_of(rows[nonzero], has_threshold)
        firsts, _, first_of = merge_equal(np.column_stack([points, 0 * negative]), weights[nonzero])
        costs = np.zeros((len(firsts), len(sums), 2), dtype=np.int64)
        np.add.at(
            costs.transpose(0, 2, 1), (firsts.searchsorted(first_of), negative), summed[nonzero]
        )
        return Table(
            points[firsts],
            denominator,
            costs,
            summed[~nonzero].sum(axis=0),
            np.array([most for _, most in sums], dtype=np.int64),
            has_threshold,
            arrays.inequalities[:, :d],
            arrays.max_weight,
            d if arrays.max_features is None else min(d, arrays.max_features),
            squared_margin,
        )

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
    """Rows as points over one denominator, with 1 for each point that is negative."""
    # Without a threshold any labels will do. These make opposite rows one point with two labels.
    leading = rows[:, -1] if has_threshold else rows[np.arange(len(rows)), (rows != 0).argmax(1)]
    negative = (leading < 0).astype(int)
    rows = narrow(primitive_rows(rows) * (1 - 2 * negative[:, None]))
    if not has_threshold:
        return rows, negative, 1
    denominator = math.lcm(*set(rows[:, -1].tolist()))
    factors = narrow(denominator // rows[:, -1:].astype(object))
    return narrow(times(rows[:, :-1], factors)), negative, denominator

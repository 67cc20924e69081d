"""The distinct rows of a geometric problem, with all that its constraints ask of them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from maxagree.exact.duplicates import Merged, merge_equal, primitive_rows
from maxagree.exact.matrix import narrow
from maxagree.problems import DOB, DHem
from maxagree.problems.constraint_arrays import ConstraintArrays
from maxagree.stopping import Poll, never


class Rows(NamedTuple):
    """Rays, or points in homogeneous coordinates, as coprime integers. No row is zero.

    Errors are added up in several sums: first the objective, then the required rows, and then each
    cap. Every array of weights or limits has one line for each sum, in that order.
    """

    integers: np.ndarray
    weights: np.ndarray
    lost: np.ndarray
    """The weight of the zero rows, which are never right."""
    limits: np.ndarray
    """The most errors that are allowed, counting those that are `lost`."""
    names: np.ndarray
    """For each row, the first row of the problem that equals it. Certificates use these numbers."""
    groups: Merged
    """The problem's rows in groups of equal ones, with the zero rows."""

    @staticmethod
    def of(problem: DHem | DOB, arrays: ConstraintArrays, poll: Poll = never) -> Rows:
        points = problem.points
        of_points = isinstance(problem, DOB) and not problem.of_rays
        rows = primitive_rows(points.homogeneous() if of_points else points.numerators, poll)
        masks = [np.ones(len(rows), bool), arrays.required, *(cap.rows for cap in arrays.caps)]
        groups = merge_equal(rows, problem.weights * np.array(masks), poll)
        is_zero = ~(rows[groups.firsts] != 0).any(axis=1)
        names, weights = groups.firsts[~is_zero], groups.weights.compress(~is_zero, axis=1)
        limits = np.array([problem.size, 0, *(cap.most for cap in arrays.caps)], np.int64)
        lost = groups.weights @ is_zero
        return Rows(narrow(rows[names]), weights, lost, limits, names, groups)

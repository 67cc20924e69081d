"""A problem's constraints as plain arrays: the one form that searches, models and checkers read."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from maxagree.exact.matrix import narrow
from maxagree.exact.numbers import over_one_denominator
from maxagree.problems.constraints import (
    FeatureConstraint,
    IntegerWeights,
    LinearConstraint,
    MaxErrors,
    MaxFeatures,
    Required,
)
from maxagree.problems.halfspaces import BSH, HalfspaceProblem
from maxagree.problems.problem import Problem

_Sparse = tuple[tuple[int, int], ...]
"""The columns of a row that are not zero, each with its entry."""


class Cap(NamedTuple):
    """The wrong weight among the rows of this mask is at most `most`."""

    rows: np.ndarray
    most: int


class Sources(NamedTuple):
    """For each part of a `ConstraintArrays`, its constraint's index in `problem.constraints`."""

    required: np.ndarray
    """One for each row: the first constraint that requires it, or -1."""
    caps: tuple[int, ...]
    inequalities: tuple[int, ...]
    max_features: int | None
    max_weight: int | None


@dataclass(frozen=True, eq=False)
class ConstraintArrays:
    """The constraints, with names looked up and repetitions merged.

    The n weights of a BSH are the lifted ones, (w, -t), so a BSH and the DHem that it reduces to
    have equal arrays. For balls, formulas and cuts, n is 0.
    """

    required: np.ndarray
    """A mask of the rows that must be right."""
    caps: tuple[Cap, ...]
    inequalities: np.ndarray
    """Coprime integer rows a of length n, none of them zero, each saying a·w >= 0. An equation is
    two opposite rows. The type is int64 where that suffices, and otherwise object."""
    max_features: int | None
    """At most this many of the `counted` weights are not 0."""
    max_weight: int | None
    """The `counted` weights are integers of at most this size."""
    counted: np.ndarray
    """A mask of length n. Only the last entry can be false: that weight is then a threshold, its
    column has no zero, and no inequality involves it."""
    sources: Sources

    @staticmethod
    def of(problem: Problem) -> ConstraintArrays:
        lifted = isinstance(problem, BSH)
        n = problem.dimension + lifted if isinstance(problem, HalfspaceProblem) else 0
        required_by = np.full(len(problem), -1)
        caps: dict[int, Cap] = {}
        inequalities: dict[_Sparse, int] = {}
        features: list[tuple[int, int]] = []
        sizes: list[tuple[int, int]] = []
        for i, constraint in enumerate(problem.constraints):
            if isinstance(constraint, Required):
                required_by[_mask(problem, constraint.rows) & (required_by < 0)] = i
            elif isinstance(constraint, MaxErrors):
                caps[i] = Cap(_mask(problem, constraint.rows), constraint.k)
            elif isinstance(constraint, LinearConstraint):
                for terms in constraint.inequalities(problem):
                    if any(terms.values()):
                        inequalities.setdefault(_coprime(terms), i)
            elif isinstance(constraint, MaxFeatures):
                features.append((constraint.k, i))
            elif isinstance(constraint, IntegerWeights):
                sizes.append((constraint.L, i))
            lifted |= isinstance(constraint, FeatureConstraint) and constraint.lifted
        max_features, features_by = min(features, default=(None, None))
        max_weight, weight_by = min(sizes, default=(None, None))
        return ConstraintArrays(
            required_by >= 0,
            tuple(caps.values()),
            _dense(list(inequalities), n),
            max_features,
            max_weight,
            np.arange(n) < n - lifted,
            Sources(required_by, tuple(caps), tuple(inequalities.values()), features_by, weight_by),
        )


def _mask(problem: Problem, rows: Sequence[int]) -> np.ndarray:
    mask = np.zeros(len(problem), dtype=bool)
    mask[list(rows)] = True
    return mask


def _coprime(terms: dict[int, Fraction]) -> _Sparse:
    columns = sorted(j for j, a in terms.items() if a)
    row, _ = over_one_denominator(terms[j] for j in columns)
    divisor = math.gcd(*row)
    return tuple((j, entry // divisor) for j, entry in zip(columns, row, strict=True))


def _dense(rows: list[_Sparse], n: int) -> np.ndarray:
    entries = narrow(np.array([entry for row in rows for _, entry in row], dtype=object))
    dense = np.zeros((len(rows), n), entries.dtype)
    dense[[i for i, row in enumerate(rows) for _ in row], [j for row in rows for j, _ in row]] = (
        entries
    )
    return dense

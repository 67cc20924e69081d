"""A sparse file can name column 99,999 in one row. Its model has only the columns that are used."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from maxagree.exact.matrix import Matrix
from maxagree.exact.sparse import SparseRows
from maxagree.formulations.program import MOST_IDLE, variables_of
from maxagree.problems import Ball, GeometricProblem, Halfspace
from maxagree.problems.constraints import LinearConstraint


def without_idle_columns(problem: Any) -> Any:
    """The problem itself, unless far more of its columns are all 0 than are not."""
    if not isinstance(problem, GeometricProblem) or problem.dimension <= MOST_IDLE:
        return problem
    stored = problem.points.sparse()
    linear = (each for each in problem.constraints if isinstance(each, LinearConstraint))
    named = [j for each in linear for terms in each.inequalities(problem) for j in terms]
    used = np.union1d(stored.columns, [0, *named])  # One column stays if all are 0.
    numbers = variables_of(problem.dimension, used + 1)
    if len(numbers) == problem.dimension:
        return problem
    places = stored.rows, np.searchsorted(used, stored.columns)
    rows = SparseRows.of((len(problem), len(used)), *places, stored.values)
    narrow = copy.copy(problem)
    narrow._set(
        points=Matrix(rows, problem.points.denominators),
        columns=tuple(problem.columns[j] for j in used),
        _column_numbers=numbers,
    )
    return narrow


def column_numbers(problem: GeometricProblem) -> Sequence[int]:
    """The number that each column has in the user's data, and gives to its variable."""
    return getattr(problem, "_column_numbers", range(1, problem.dimension + 1))


def with_idle_columns(solution: Any, narrow: GeometricProblem, dimension: int) -> Any:
    """A solution of the narrow problem, with zeros for the columns that it left out."""
    is_ball, vector = isinstance(solution, Ball), np.full(dimension, Fraction(0))
    vector[np.array(column_numbers(narrow)) - 1] = solution.center if is_ball else solution.w
    return Ball(vector) if is_ball else Halfspace(vector, solution.t)

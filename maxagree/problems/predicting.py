"""Applying a halfspace or a ball to new rows, exactly."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.matrix import Matrix
from maxagree.exact.numbers import over_one_denominator
from maxagree.hooks import hook
from maxagree.problems.balls import DOB
from maxagree.problems.base import GeometricProblem
from maxagree.problems.columns import Encoding, absent, are_default, find_by_name
from maxagree.problems.halfspaces import LabelledProblem
from maxagree.problems.problem import Problem
from maxagree.problems.solutions import Ball, Halfspace


def predict(problem: Problem, solution: Any, X: Any) -> np.ndarray:
    """What `Result.predict` returns."""
    if not isinstance(problem, GeometricProblem):
        raise InputError(
            f"a {type(problem).__name__} has no points, so there is nothing to predict"
        )
    if solution is None:
        raise InputError("this result has no solution to predict with")
    points = hook("encode_rows")(X, encoding_of(problem))
    if isinstance(problem, DOB):
        return DOB(points, problem.radius, of_rays=problem.of_rays).satisfied(solution)
    inside = in_halfspace(solution, points)
    if not isinstance(problem, LabelledProblem):
        return inside
    return class_names(problem.negative, problem.positive)[inside.astype(int)]


def encoding_of(problem: GeometricProblem) -> Encoding:
    """How the problem's table was read. If it was built in Python, its names have to tell."""
    encoding: Encoding | None = problem._provenance.encoding
    if encoding is not None and encoding.names == problem.columns:
        return encoding
    return Encoding.of_names(problem.columns)


def in_halfspace(solution: Halfspace, points: Matrix) -> np.ndarray:
    return points.lifted().dot(over_one_denominator((*solution.w, -solution.t))[0]) > 0


def class_names(negative: Any, positive: Any) -> np.ndarray:
    """The two sides. Where one class stands against several, the other side is `not` that class."""
    names = np.empty(2, dtype=object)
    names[0], names[1] = f"not {positive}" if negative is None else negative, positive
    is_plain = type(names[0]) is type(names[1]) and type(positive) in (bool, int, float, str)
    return np.array(names.tolist()) if is_plain else names


def in_column_order(solution: Any, own: Sequence[str], wanted: Sequence[str]) -> Any:
    """A solution for the columns `own`, as one for the same columns in the order `wanted`."""
    if not isinstance(solution, Halfspace | Ball) or tuple(own) == tuple(wanted):
        return solution
    vector = solution.w if isinstance(solution, Halfspace) else solution.center
    if not len(vector) == len(own) == len(wanted):
        return solution  # The count refuses a wrong dimension.
    places = find_by_name(own, wanted)
    if None in places or len(set(places)) < len(own):
        if are_default(own) or are_default(wanted):
            return solution
        raise absent(own[places.index(None) if None in places else 0])
    moved = [value for _, value in sorted(zip(places, vector, strict=True))]
    return Halfspace(moved, solution.t) if isinstance(solution, Halfspace) else Ball(moved)

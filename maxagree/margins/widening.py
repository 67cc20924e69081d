"""The widest margin that a solution's points can share: found in floats, and recounted."""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np

from maxagree.exact.margin import Margin
from maxagree.exact.matrix import Matrix
from maxagree.margins.space import in_radii
from maxagree.numerics.wolfe import extremum, new_corral
from maxagree.problems import DOB, Ball, GeometricProblem, Halfspace, HalfspaceProblem

_GRID = 10**10
"""The ends of steps are multiples of 1 over this."""
_SLACK = 1e-12
"""A margin that was computed in floats is off by far less than this."""
_MOST_ENTRIES, _MOST_WORK = 300_000, 50_000_000
"""Widening cannot be interrupted, and within these sizes it takes well under a second."""


def below(margin: float) -> Margin:
    return Margin.of(Fraction(max(math.floor((margin - _SLACK) * _GRID), 0), _GRID))


def above(margin: float) -> Margin:
    return Margin.of(Fraction(min(math.ceil((margin + _SLACK) * _GRID), _GRID), _GRID))


def rays_of(problem: GeometricProblem) -> np.ndarray | None:
    """The integer rows whose angles with a direction decide. None for a ball of points."""
    if isinstance(problem, HalfspaceProblem):
        return problem.inequalities()
    return problem.points.numerators if problem.of_rays else None


def is_quick_to_widen(problem: GeometricProblem) -> bool:
    m, d = problem.points.shape
    return m * d <= _MOST_ENTRIES and m * d * min(m, d) <= _MOST_WORK


def widened(
    problem: GeometricProblem, right: np.ndarray, near: Halfspace | Ball
) -> tuple[Margin, Halfspace | Ball]:
    """A guess at the best solution for these points, and at its margin. It must be recounted."""
    rays = rays_of(problem)
    if rays is not None:
        points = Matrix.of_integers(rays[right]).directions()
    else:  # Floats would lose the digits of points that lie far from the origin.
        assert isinstance(problem, DOB) and isinstance(near, Ball)
        points = in_radii(problem.points.homogeneous()[right], near.center, problem.radius)
    points, corral = np.ascontiguousarray(points), new_corral(points.shape[1], len(points))
    extremum(points, np.arange(len(points)), corral, rays is None)
    point = [Fraction(round(x * 2**60), 2**60) for x in corral.point.tolist()]
    if isinstance(problem, HalfspaceProblem):
        cosine = (points @ corral.point).min() / max(float(np.linalg.norm(corral.point)), 1e-300)
        return below(cosine), problem.halfspace(point)
    # The smallest ball around unit vectors is centred on the nearest point of their hull.
    margin = below(1 - np.linalg.norm(points - corral.point, axis=1).max())
    if rays is not None:
        return margin, Ball(point)
    assert isinstance(problem, DOB) and isinstance(near, Ball)
    return margin, Ball(z + x * problem.radius for z, x in zip(near.center, point, strict=True))

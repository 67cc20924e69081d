"""`plot`: from a problem or a result to the plain arrays that the pictures take."""

from __future__ import annotations

import sys
from collections.abc import Callable
from fractions import Fraction
from functools import singledispatch
from typing import Any

import numpy as np

from maxagree.display.boolean import cut_figure, formula_figure
from maxagree.display.canvas import check_picture_path, label, save
from maxagree.display.points import points_figure
from maxagree.display.problems import tally
from maxagree.display.scene import Plane, Scene, Sphere
from maxagree.display.wording import number_text
from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.exact.matrix import Matrix
from maxagree.exact.numbers import quoted
from maxagree.files import FilePath
from maxagree.problems import (
    BSH,
    DOB,
    GeometricProblem,
    HalfspaceProblem,
    LabelledProblem,
    MaxCut,
    MaxE2Sat,
    Problem,
    Result,
)

_LARGEST = 1e150  # Lengths are squared on their way to the page.


def plot(subject: Problem | Result, path: FilePath | None = None, *, solution: Any = None) -> Any:
    """Draw a problem, or a result with its wrong items marked. Needs the extra `plot`.

    Points are drawn in one, two or three dimensions. Above that the picture has each point's
    signed distance to the boundary, or without a solution the two principal components.

    Args:
        subject: A problem, or what `solve` or `approximate` returned.
        path: A `.png`, `.svg` or `.pdf` file to write.
        solution: Any solution of the problem to draw with it.

    Returns:
        A matplotlib `Figure`, which a notebook displays.
    """
    if not isinstance(subject, Problem | Result):
        raise InputError(f"plot takes a problem or a result, not {quoted(subject)}")
    if path is not None:
        check_picture_path(path)
    problem, margin, verdict = subject, Margin.of(0), ""
    if isinstance(problem, Result):
        if solution is not None:
            raise InputError("a result has its own solution: plot result.problem to draw another")
        solution, margin, verdict = problem.solution, problem.margin, f", {_verdict(problem)}"
        problem = problem.problem
    figure = problem.picture(solution, margin, _title(problem, solution, margin, _found) + verdict)
    if path is not None:
        save(figure, path)
    return figure


def _verdict(result: Result) -> str:
    if result.status in ("optimal", "infeasible"):
        return "proved optimal" if result.status == "optimal" else "infeasible"
    return f"bound {label(number_text(result.objective_bound), 24)}"


def _found(problem: Problem, count: int, margin: Margin) -> str:
    """In the units of the field. A lesson keeps to counts, since its reductions speak of those."""
    if problem.objective_name == "count":
        return tally(problem, count, margin)
    return f"{problem.objective_name} {label(number_text(problem.objective_at(count)), 24)}"


def picture(problem: Problem, solution: Any, margin: Margin) -> Any:
    """The figure of any problem, with its count in the title."""
    return problem.picture(solution, margin, _title(problem, solution, margin))


@singledispatch
def draw(problem: Problem, solution: Any, margin: Margin, title: str) -> Any:
    """What `Problem.picture` gives by default."""
    raise InputError(f"there is no picture of a {type(problem).__name__}: define `picture`")


@draw.register
def _draw_points(problem: GeometricProblem, solution: Any, margin: Margin, title: str) -> Any:
    return points_figure(scene_of(problem, solution, margin, title))


@draw.register
def _draw_formula(problem: MaxE2Sat, solution: Any, margin: Margin, title: str) -> Any:
    values = None if solution is None else np.array(solution.values)
    return formula_figure(title, problem.clauses, problem.weights, values)


@draw.register
def _draw_graph(problem: MaxCut, solution: Any, margin: Margin, title: str) -> Any:
    values = None if solution is None else np.array(solution.values)
    weights = problem.edge_signs * problem.weights
    return cut_figure(title, list(map(str, problem.nodes)), problem.edges, weights, values)


def scene_of(problem: GeometricProblem, solution: Any, margin: Margin, title: str = "") -> Scene:
    labelled: dict[str, Any] = {}
    if isinstance(problem, LabelledProblem):
        labelled = {"signs": problem.labels, "classes": _class_names(problem)}
    return Scene(
        title=title or _title(problem, solution, margin),
        points=places(problem),
        names=axis_names(problem),
        weights=problem.weights,
        boundary=None if solution is None else _boundary(problem, solution),
        margin=float(margin),
        wrong=None if solution is None else ~problem.satisfied(solution, margin),
        wrong_name="misses margin" if margin else "wrong",
        centred=problem.of_rays
        or (isinstance(problem, HalfspaceProblem) and not isinstance(problem, BSH)),
        on_sphere=problem.of_rays,
        to_scale=isinstance(problem, DOB),
        **labelled,
    )


def axis_names(problem: GeometricProblem) -> tuple[str, ...]:
    """The columns' names. Files call the coordinate that a lift adds `one`: it is the height."""
    *names, last = problem.columns
    heights, ones = problem.points.column(len(names)), problem.points.denominators
    lifted = last.rstrip("_") == "one" and (abs(heights) == ones).all()
    return (*names, "height" if lifted else last)


def places(problem: GeometricProblem) -> np.ndarray:
    """Where the points are drawn: a ray on the unit sphere."""
    return problem.points.directions() if problem.of_rays else _drawable(problem.points)


def _drawable(numbers: Matrix) -> np.ndarray:
    floats = numbers.floats()
    if abs(floats).max() > _LARGEST:
        raise InputError(f"a number above {_LARGEST:.0e} is too large to draw")
    return floats


def _boundary(problem: GeometricProblem, solution: Any) -> Plane | Sphere:
    if isinstance(problem, DOB):
        *center, radius = _drawable(Matrix.of([[*solution.center, problem.radius]]))[0]
        return Sphere(np.array(center), radius)
    # Exact weights may be too large for floats, but their ratios are not.
    largest, limit = max(map(abs, solution.w)) or 1, Fraction(sys.float_info.max) / 4
    t = min(max(solution.t / largest, -limit), limit)
    return Plane(np.array([float(w / largest) for w in solution.w]), float(t))


def _class_names(problem: LabelledProblem) -> tuple[str, str]:
    if problem.positive == 1 and problem.negative in (-1, None):
        return "positive", "negative"
    negative = "the rest" if problem.negative is None else f"class {problem.negative}"
    return f"+ class {label(str(problem.positive), 22)}", f"− {label(negative, 28)}"


def _title(
    problem: Problem, solution: Any, margin: Margin, words: Callable[..., str] = tally
) -> str:
    limited = ", under constraints" if problem.constraints else ""
    if solution is None:
        return label(repr(problem), 100) + limited
    if problem.constraints and not problem.feasible(solution, margin):
        limited = ", but a constraint is broken"
    count = problem.count(solution, margin)
    return f"{type(problem).__name__}: {words(problem, count, margin)}{limited}"

"""The pictures of one step: before, after, and for a formula each clause's gadget."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from maxagree.display.boolean import clause_text
from maxagree.display.plotting import draw, picture, places, scene_of
from maxagree.display.points import points_figure
from maxagree.display.scene import Plane, Scene
from maxagree.exact.matrix import Matrix
from maxagree.lessons.model import keeps_methods
from maxagree.lessons.working import Stage
from maxagree.problems import BSH, GeometricProblem, Halfspace, MaxE2Sat, Problem
from maxagree.problems.meaning import overrides
from maxagree.reductions import ClauseGadget, Lift, Normalise, Project, Reflect, Step

# Beyond these numbers, a page grows too long and a picture too crowded.
MOST_GADGETS, _MOST_NUMBERED, _MOST_TRAILS = 12, 12, 60


class Picture(NamedTuple):
    draw: Callable[[], Any]
    """Makes the matplotlib figure, or gives None if the problem has no picture."""
    caption: str


def stage_picture(stage: Stage, role: str, **marks: Any) -> Picture:
    """`marks` are further parts of the scene."""
    return Picture(partial(_draw, stage, marks), f"{role}: {stage}")


def _draw(stage: Stage, marks: dict[str, Any]) -> Any:
    problem = stage.problem
    if isinstance(problem, GeometricProblem) and not overrides(problem, Problem, "picture"):
        scene = scene_of(problem, stage.solution, stage.margin)
        # The points bear their numbers in the table, unless some coincide, as the gadgets' do.
        distinct = len(problem) <= _MOST_NUMBERED and len(set(problem.points)) == len(problem)
        numbers = np.arange(1, len(problem) + 1) if distinct else None
        return points_figure(replace(scene, numbers=numbers, **marks))
    by_default = draw.dispatch(type(problem)) is not draw.dispatch(object)
    if by_default or overrides(problem, Problem, "picture"):
        return picture(problem, stage.solution, stage.margin)
    return None


def step_pictures(step: Step, before: Stage, after: Stage) -> list[Picture]:
    first, second = construction_marks(step)
    return [stage_picture(before, "Before", **first), stage_picture(after, "After", **second)]


def construction_marks(step: Step) -> tuple[dict[str, Any], dict[str, Any]]:
    """The marks that show how a step works, for the pictures before and after it."""
    kind, source, target = type(step.reduction), step.source, step.target
    if not (isinstance(source, GeometricProblem) and isinstance(target, GeometricProblem)):
        return {}, {}
    if kind is Lift:
        return {}, {
            "guide": (Plane(np.eye(1, target.dimension, source.dimension)[0], 1), "height 1")
        }
    if len(source) > _MOST_TRAILS or source.dimension > 3:
        return {}, {}
    if kind in (Normalise, Reflect):
        earlier = places(source)[[step.origin(i) for i in range(len(target))]]
        # Far-off points would shrink the sphere to a dot.
        near = abs(earlier).max() <= (4 if source.dimension == 2 else 1)
        return {}, {"trails": (earlier, "was here")} if near else {}
    if kind is Project and len(source) == len(target):
        # The way back takes (0, -1) to the screen's normal u.
        u = Matrix.of([step.pull_back(Halfspace([0] * target.dimension, -1)).w]).floats()[0]
        rays = places(source)
        marks: dict[str, Any] = {"guide": (Plane(u, 1), "the screen")}
        if abs(rays @ u).min() >= 1 / 4:
            marks["trails"] = (rays / (rays @ u)[:, None], "lands here")
        return marks, {}
    return {}, {}


def gadget_pictures(step: Step, before: Stage, after: Stage) -> dict[int, Picture]:
    """By the clause's index: its nine points, in the plane of its variables."""
    formula, target = step.source, step.target
    if not keeps_methods(step.reduction, ClauseGadget, "gadget"):
        return {}
    assert isinstance(formula, MaxE2Sat)
    assert isinstance(target, BSH)
    false = np.flatnonzero(~before.right)[:3].tolist()  # These show what a false clause costs.
    chosen = sorted(list(dict.fromkeys([*false, *range(len(formula))]))[:MOST_GADGETS])
    pictures = {}
    for k in chosen:
        rows = np.arange(9 * k, 9 * k + 9)
        axes = np.unique(abs(formula.clauses[k])) - 1
        clause, score = clause_text(formula.clauses[k]), after.right[rows].sum()
        truth = "true" if before.right[k] else "false"
        w = np.array([float(after.solution.w[axis]) for axis in axes])
        scene = Scene(
            title=f"{clause} is {truth}: {score} of 9 right",
            points=target.points.take(rows).floats()[:, axes],
            names=tuple(target.columns[axis] for axis in axes),
            weights=np.ones(9, dtype=np.int64),
            signs=target.labels[rows],
            classes=("positive", "negative"),
            boundary=Plane(w, float(after.solution.t)),
            wrong=~after.right[rows],
            to_scale=True,
            callout=(0, "clause"),
        )
        caption = f"Clause {k + 1}, {clause}: points {rows[0] + 1} to {rows[-1] + 1}"
        pictures[k] = Picture(partial(points_figure, scene), caption)
    return pictures

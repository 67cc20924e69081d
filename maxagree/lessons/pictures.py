"""The pictures of one step: before, after, and for a formula each clause's gadget."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from maxagree.display.canvas import distinct_labels
from maxagree.display.plotting import draw, picture, places, scene_of
from maxagree.display.points import points_figure
from maxagree.display.scene import Plane, Scene
from maxagree.exact.matrix import Matrix
from maxagree.lessons.model import keeps_methods
from maxagree.lessons.working import Stage
from maxagree.problems import BSH, BooleanProblem, GeometricProblem, Halfspace, Problem
from maxagree.problems.meaning import overrides
from maxagree.reductions import ClauseGadget, Gadget, Lift, Normalise, Project, Reflect, Step

# Beyond these numbers, a page grows too long and a picture too crowded.
MOST_GADGETS, _MOST_NUMBERED, _MOST_TRAILS, _MOST_POINTS = 12, 12, 60, 200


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
        scene = scene_of(problem, stage.solution, stage.margin).thinned(_MOST_POINTS)
        # The points bear their numbers in the table, unless some coincide, as the gadgets' do.
        distinct = len(problem) <= _MOST_NUMBERED and len(set(problem.points)) == len(problem)
        numbers = np.arange(1, len(problem) + 1) if distinct else None
        names = tuple(distinct_labels(scene.names, 16 if problem.dimension == 3 else 40))
        classes: Any = stage.classes or scene.classes
        return points_figure(replace(scene, numbers=numbers, names=names, classes=classes, **marks))
    by_default = draw.dispatch(type(problem)) is not draw.dispatch(object)
    if by_default or overrides(problem, Problem, "picture"):
        return picture(problem, stage.solution, stage.margin)
    return None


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


def is_planar(step: Step) -> bool:
    """Whether each item becomes a few points of equal weight, in the plane of its two variables."""
    gadget = step.reduction
    if not (keeps_methods(gadget, Gadget) and isinstance(step.target, BSH)):
        return False
    has_more = gadget.auxiliaries or gadget.reference or len(gadget.weights)
    return gadget.source.width == 2 and not has_more


def gadget_pictures(step: Step, before: Stage, after: Stage) -> dict[int, Picture]:
    """By the index of a clause or edge: its points, in the plane of its variables."""
    if not is_planar(step):
        return {}
    formula, target = step.source, step.target
    assert isinstance(formula, BooleanProblem)
    assert isinstance(target, BSH)
    origins = np.array([step.origin(i) for i in range(len(target))])
    false = np.flatnonzero(~before.right)[:3].tolist()  # These show what a false clause costs.
    chosen = sorted(list(dict.fromkeys([*false, *range(len(formula))]))[:MOST_GADGETS])
    pictures = {}
    for k in chosen:
        rows = np.flatnonzero(origins == k)
        axes = np.unique(abs(formula.literals[k])) - 1
        clause, score = before.item(k), after.right[rows].sum()
        truth = formula.verb if before.right[k] else f"not {formula.verb}"
        w = np.array([float(after.solution.w[axis]) for axis in axes])
        scene = Scene(
            title=f"{clause} is {truth}: {score} of {len(rows)} right",
            points=target.points.take(rows).floats()[:, axes],
            names=tuple(target.columns[axis] for axis in axes),
            weights=np.ones(len(rows), dtype=np.int64),
            signs=target.labels[rows],
            classes=("positive", "negative"),
            boundary=Plane(w, float(after.solution.t)),
            wrong=~after.right[rows],
            to_scale=True,
            callout=(0, "clause") if isinstance(step.reduction, ClauseGadget) else None,
        )
        item = formula.items[:-1].title()
        caption = f"{item} {k + 1}, {clause}: points {rows[0] + 1} to {rows[-1] + 1}"
        pictures[k] = Picture(partial(points_figure, scene), caption)
    return pictures

"""The data from which the page's script counts and maps solutions, as plain JSON values.

The script knows a fixed set of problems and maps. It is given a problem or a step only if that
certainly means what the script takes it to mean. Everything else stays a still picture.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from itertools import product
from typing import Any

from maxagree.display.canvas import label
from maxagree.display.plotting import axis_names, places
from maxagree.display.problems import item_text, tally
from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.exact.numbers import fraction_text
from maxagree.lessons.working import Stage, Working
from maxagree.problems import (
    BSH,
    DOB,
    Assignment,
    Ball,
    BooleanProblem,
    DHem,
    GeometricProblem,
    Halfspace,
    LabelledProblem,
    MaxCut,
    Problem,
    means,
    shipped_class,
)
from maxagree.problems.meaning import overrides
from maxagree.reductions import (
    CapToBall,
    Lift,
    Normalise,
    Project,
    Reduction,
    Reflect,
    RelaxMargin,
    Standardise,
    Step,
)
from maxagree.reductions.base import NO_MARGIN
from maxagree.reductions.gadgets import Gadget

# Every movement recounts every stage in exact fractions. Above these sizes that would stutter.
MOST_ITEMS, MOST_DIMENSIONS, _MOST_COORDINATES = 1000, 40, 12_000
_MOST_AUXILIARIES = 6  # The script tries all their values for each item.

# For each reduction, the script's names of its solution maps and of its map of margins.
_MAPS: dict[Any, tuple[str, str | None]] = {
    Gadget: ("gadget", None),
    Lift: ("linear", "identity"),
    Standardise: ("linear", None),
    Project: ("linear", None),
    Normalise: ("identity", "identity"),
    Reflect: ("identity", "identity"),
    RelaxMargin: ("identity", "relax"),
    CapToBall: ("cap", "cap"),
}
# A subclass may define these methods without changing what the maps do with a solution.
_FREE_METHODS = {"gadget", "roles", "carried", "guarantee_for", "legal_margin"}


def chain_model(working: Working) -> dict[str, Any]:
    """A step that cannot move is None, and so is a stage that no moving step touches."""
    steps = [_step(step) for step in working.reduced.steps]
    stages = [
        stage_model(stage) if any(steps[max(k - 1, 0) : k + 1]) else None
        for k, stage in enumerate(working.forward)
    ]
    if not steps and _can_count(working.reduced.source):
        stages = [stage_model(working.forward[0])]
    origins = [
        [int(step.origin(i)) for i in range(len(step.target))]
        if step.has_origins and len(step.target) <= MOST_ITEMS
        else []
        for step in working.reduced.steps
    ]
    # The slider sets the margin where a step first carries one on. A gadget leaves a margin too.
    carrying = [k for k, step in enumerate(steps) if step and step["margin"]]
    if not carrying and steps and steps[-1] and steps[-1]["threshold"] is not None:
        carrying = [len(steps)]
    first = min(carrying, default=None)
    return {"stages": stages, "steps": steps, "origins": origins, "firstWithMargin": first}


def keeps_methods(reduction: Reduction, base: type[Reduction], *also: str) -> bool:
    """Whether this is a `base` with the base's own maps. `also` names more that must be its own."""
    names = [name for name in dir(base) if callable(getattr(base, name))]
    names = [name for name in names if not name.startswith("__") and name not in _FREE_METHODS]
    return isinstance(reduction, base) and not any(
        overrides(reduction, base, name) for name in (*names, *also)
    )


def _can_count(problem: Problem) -> bool:
    if isinstance(problem, BooleanProblem):
        # The script gets the truth table of `holds`, so a user's own kind of clause can move too.
        known = problem.width <= _MOST_AUXILIARIES and not any(
            overrides(problem, BooleanProblem, name)
            for name in ("satisfied", "count", "value", "feasible", "sense")
        )
    else:
        known = isinstance(problem, GeometricProblem) and shipped_class(problem) is not None
    if not known:
        return False
    assert isinstance(problem, BooleanProblem | GeometricProblem)
    entries = problem.width if isinstance(problem, BooleanProblem) else problem.dimension
    small = len(problem) <= MOST_ITEMS and problem.dimension <= MOST_DIMENSIONS
    return small and len(problem) * entries <= _MOST_COORDINATES


def _step(step: Step) -> dict[str, Any] | None:
    reduction = step.reduction
    base = next((base for base in _MAPS if keeps_methods(reduction, base)), None)
    if base is None or not (_can_count(step.source) and _can_count(step.target)):
        return None
    if not step.guarantee.exact or getattr(reduction, "auxiliaries", 0) > _MOST_AUXILIARIES:
        return None
    if isinstance(reduction, Gadget) and (
        reduction.reference or len(reduction.weights) or isinstance(step.target, DHem)
    ):
        return None  # The script's gadgets have none of these.
    name, margin = _MAPS[base]
    model: dict[str, Any] = {
        "map": name,
        "margin": None if step.guarantee.margins == "lost" else margin,
        "scale": str(step.guarantee.scale),
        "offset": str(step.count(0)),
        "threshold": None,
    }
    if name == "linear":
        model["forward"] = _matrix(step.push_forward, step.source, step.target)
        model["back"] = _matrix(step.pull_back, step.target, step.source)
    if isinstance(reduction, Gadget):
        model["auxiliaries"] = reduction.auxiliaries
        if isinstance(step.target, BSH):
            model["threshold"] = fraction_text(Halfspace([1], reduction.threshold).t)
    return model


def _matrix(linear_map: Callable[[Any], Any], source: Problem, target: Problem) -> list[Any]:
    """The matrix of a linear map of halfspaces, from what it does to the unit vectors."""
    n = source.dimension
    units = [[int(i == j) for j in range(n + 1)] for i in range(n + isinstance(source, BSH))]
    images = (entries(target, linear_map(Halfspace(unit[:n], unit[n]))) for unit in units)
    return list(zip(*images, strict=True))


def entries(problem: Problem, solution: Any) -> list[Any]:
    """A solution as the script holds it: truth values, a centre, or w and then any threshold."""
    if isinstance(solution, Assignment):
        return list(solution.values)
    if isinstance(solution, Ball):
        return list(map(fraction_text, solution.center))
    return list(map(fraction_text, (*solution.w, *[solution.t] * isinstance(problem, BSH))))


def margin_model(margin: Margin) -> dict[str, Any]:
    """An irrational margin has only one of the two squares."""
    model: dict[str, Any] = {"float": float(margin)}
    with suppress(InputError):
        model["squared"] = fraction_text(margin.squared)
    with suppress(InputError):
        model["inner"] = fraction_text(margin.inner_squared)
    return model


def stage_model(stage: Stage) -> dict[str, Any]:
    problem = stage.problem
    model = {
        "name": type(problem).__name__,
        "tally": tally(problem, 0, NO_MARGIN).removeprefix("0 of "),
        "size": str(problem.size),
        "weights": list(map(str, problem.weights.tolist())),
        "texts": [item_text(problem, i) for i in range(len(problem))],
        "solution": entries(problem, stage.solution),
        "margin": margin_model(stage.margin),
    }
    return model | (_boolean(problem) if isinstance(problem, BooleanProblem) else _points(problem))


def _boolean(problem: BooleanProblem) -> dict[str, Any]:
    is_graph = means(problem, MaxCut)
    nodes = problem.nodes if isinstance(problem, MaxCut) else ()
    truths = product((False, True), repeat=problem.width)
    return {
        "kind": "cut" if is_graph else "formula",
        "entries": [label(str(node), 12) for node in nodes]
        or [f"x{v + 1}" for v in range(problem.n)],
        "literals": problem.literals.tolist(),
        "table": [bool(problem.holds(*row)) for row in truths],
    }


def _points(problem: Any) -> dict[str, Any]:
    is_ball, n = isinstance(problem, DOB), problem.dimension
    subscripts = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
    names = [f"{'z' if is_ball else 'w'}{j + 1}".translate(subscripts) for j in range(n)]
    return {
        "kind": "ball" if is_ball else "halfspace",
        "entries": names + ["t"] * isinstance(problem, BSH),
        "columns": [label(name, 16) for name in axis_names(problem)],
        "points": [list(map(fraction_text, point)) for point in problem.points],
        "places": places(problem).tolist(),
        "labels": problem.labels.tolist() if isinstance(problem, LabelledProblem) else None,
        "threshold": isinstance(problem, BSH),
        "rays": problem.of_rays,
        "radius": fraction_text(Fraction(problem.radius)) if is_ball else None,
    }

"""The data from which the page's script counts and maps solutions, as plain JSON values.

The script knows a fixed set of problems and maps. It is given a problem or a step only if that
certainly means what the script takes it to mean. For the others it is given tables of solutions,
and where there are none to list, a still picture stays.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from typing import Any

from maxagree.display.canvas import distinct_labels, label
from maxagree.display.plotting import axis_names, places
from maxagree.display.problems import tally, truth_table
from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.exact.numbers import fraction_text
from maxagree.lessons.listings import MOST_ENTRIES, Listing, choices
from maxagree.lessons.shapes import numbers_text, plain, shape
from maxagree.lessons.vocabulary import statement
from maxagree.lessons.working import Stage, Working
from maxagree.problems import (
    BSH,
    DOB,
    Assignment,
    Ball,
    BooleanProblem,
    Decision,
    GeometricProblem,
    Halfspace,
    LabelledProblem,
    MaxCut,
    Problem,
    behaves_as,
    shipped_class,
)
from maxagree.problems.meaning import overrides
from maxagree.problems.objective import sign
from maxagree.reductions import (
    CapToBall,
    ClauseGadget,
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
from maxagree.reductions.guarantees import YES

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
_MOTIONS: dict[Any, str] = {Lift: "lift", Normalise: "scale", Reflect: "reflect"}
# A subclass may define these methods without changing what the maps do with a solution.
_FREE_METHODS = {"gadget", "roles", "carried", "guarantee_for", "legal_margin"}


def chain_model(working: Working) -> dict[str, Any]:
    """A step that cannot move is None, and so is a stage that no moving step touches."""
    steps = [_step(step) for step in working.reduced.steps]
    stages: list[Any] = [
        stage_model(one) if _can_count(one.problem) else None for one in working.forward
    ]
    if not all(steps) or not all(stages):
        _add_tables(working, stages, steps)
    for k, step in enumerate(working.reduced.steps):
        if steps[k] and keeps_methods(step.reduction, ClauseGadget, "gadget"):
            stages[k + 1]["isNine"] = True
        if steps[k] and isinstance(step.reduction, Standardise):
            stages[k + 1]["title"] += ", standardised"
    origins = [
        [int(step.origin(i)) for i in range(len(step.target))]
        if step.has_origins and len(step.target) <= MOST_ITEMS
        else []
        for step in working.reduced.steps
    ]
    # The slider sets the margin where a step first carries one on. The nine points leave one too.
    carrying = [k for k, step in enumerate(steps) if step and step["margin"]]
    if not carrying and stages[-1] and stages[-1].get("isNine"):
        carrying = [len(steps)]
    first = min(carrying, default=None)
    return {"stages": stages, "steps": steps, "origins": origins, "firstWithMargin": first}


def _add_tables(working: Working, stages: list[Any], steps: list[Any]) -> None:
    """Fill in the stages and steps that the script does not know, as far as they can be listed."""
    last = max((k + 1 for k, step in enumerate(steps) if not step), default=0)
    listings = [Listing(stage) for stage in working.forward[: last + 1]]
    links = list(zip(working.reduced.steps, listings, listings[1:], strict=False))
    with warnings.catch_warnings(action="ignore"):
        forward = [before.table(step.push_forward, after) for step, before, after in links]
        back = [after.table(step.pull_back, before) for step, before, after in links[::-1]][::-1]
    for k, (stage, listing) in enumerate(zip(working.forward, listings, strict=False)):
        if stages[k]:
            stages[k]["solutions"] = [entries(stage.problem, one) for one in listing.solutions]
        elif not isinstance(stage.problem, GeometricProblem):
            stages[k] = _listed(listing)
    for k, (step, before, after) in enumerate(links):
        has_choice = any(one.is_complete or len(one.solutions) > 2 for one in (before, after))
        if not steps[k] and stages[k] and stages[k + 1] and has_choice:
            steps[k] = _promise(step) | {"map": "table", "forward": forward[k], "back": back[k]}


def _listed(listing: Listing) -> dict[str, Any] | None:
    problem, table = listing.problem, choices(listing)
    if len(table.keys) > MOST_ENTRIES:
        return None
    values: list[str | None] = [None] * len(listing.solutions)
    feasible = [0] * len(values)
    for k, solution in enumerate(listing.solutions):
        with suppress(Exception):  # Only a feasible solution must have a value.
            is_feasible = int(bool(problem.feasible(solution)))
            values[k], feasible[k] = str(problem.count(solution)), is_feasible
    drawing, names = shape(problem, table)
    remark = f"The page holds only {len(values)} of the solutions. A click goes to the nearest."
    return _common(problem) | {
        "kind": "listed",
        "isDecision": isinstance(problem, Decision),
        "isSubset": table.kind == "subset",
        "entries": names,
        "options": [label(plain(option), 60) for option in table.options],
        "solutions": table.rows,
        "solution": table.rows[0],
        "values": values,
        "feasible": feasible,
        "shape": drawing,
        "facts": numbers_text(problem),
        "remark": "" if listing.is_complete else remark,
    }


def keeps_methods(reduction: Reduction, base: Any, *also: str) -> bool:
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
    name, margin = _MAPS[base]
    model = _promise(step) | {
        "map": name,
        "margin": None if step.guarantee.margins == "lost" else margin,
        "motion": _MOTIONS.get(base) if 2 <= step.target.dimension <= 3 else None,
    }
    if name == "linear":
        model["forward"] = _matrix(step.push_forward, step.source, step.target)
        model["back"] = _matrix(step.pull_back, step.target, step.source)
    if isinstance(reduction, Gadget):
        model |= {"auxiliaries": reduction.auxiliaries, "reference": reduction.reference}
        if isinstance(step.target, BSH):
            model["threshold"] = fraction_text(Halfspace([1], reduction.threshold).t)
    return model


def _promise(step: Step) -> dict[str, Any]:
    """`goal` is the target's value that says yes, where that is not a yes/no problem itself."""
    promise = step.guarantee
    return {
        "margin": None,
        "isKarp": promise.is_karp,
        "goal": str(step.threshold) if promise.is_karp and promise.threshold is not YES else None,
        "scale": str(promise.scale) if promise.exact else None,
        "offset": str(step.count(0)) if promise.exact else None,
    }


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
    numbers = (*solution.w, solution.t) if isinstance(problem, BSH) else solution.w
    return list(map(fraction_text, numbers))


def margin_model(margin: Margin) -> dict[str, Any]:
    """An irrational margin has only one of the two squares."""
    model: dict[str, Any] = {"float": float(margin)}
    with suppress(InputError):
        model["squared"] = fraction_text(margin.squared)
    with suppress(InputError):
        model["inner"] = fraction_text(margin.inner_squared)
    return model


def _common(problem: Problem) -> dict[str, Any]:
    words = tally(problem, 0, NO_MARGIN).replace("0", "{}", 1)
    return {
        "name": type(problem).__name__,
        "title": statement(type(problem)).title,
        "noun": problem.value_noun,
        "sense": sign(problem),
        "tally": words.removeprefix("the "),
        "weights": [],
        "texts": [],
        "margin": margin_model(NO_MARGIN),
    }


def stage_model(stage: Stage) -> dict[str, Any]:
    problem = stage.problem
    model = _common(problem) | {
        "size": str(problem.size),
        "weights": list(map(str, problem.weights.tolist())),
        "texts": [stage.item(i) for i in range(len(problem))],
        "solution": entries(problem, stage.solution),
        "margin": margin_model(stage.margin),
    }
    if not isinstance(problem, BooleanProblem):
        return model | _points(problem) | {"classes": stage.classes}
    return model | {
        "kind": "cut" if behaves_as(problem, MaxCut) else "formula",
        "verb": problem.verb,
        "entries": stage.variables,
        "literals": problem.literals.tolist(),
        "table": list(truth_table(problem).values()),
    }


def _points(problem: Any) -> dict[str, Any]:
    is_ball, n = isinstance(problem, DOB), problem.dimension
    subscripts = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
    names = [f"{'z' if is_ball else 'w'}{j + 1}".translate(subscripts) for j in range(n)]
    return {
        "kind": "ball" if is_ball else "halfspace",
        "entries": [*names, "t"] if isinstance(problem, BSH) else names,
        "columns": distinct_labels(axis_names(problem), 40 if n < 3 else 22),
        "numbers": list(range(1, len(problem) + 1)),
        "points": [list(map(fraction_text, point)) for point in problem.points],
        "places": places(problem).tolist(),
        "labels": problem.labels.tolist() if isinstance(problem, LabelledProblem) else None,
        "threshold": isinstance(problem, BSH),
        "rays": problem.of_rays,
        "radius": fraction_text(Fraction(problem.radius)) if is_ball else None,
    }

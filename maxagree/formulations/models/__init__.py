"""Each problem as an optimisation model, in its own terms and through no reduction."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from numbers import Real
from typing import Any

from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.exact.numbers import quoted, to_fraction
from maxagree.formulations import Formulation
from maxagree.formulations.models import (
    balls,
    boolean,
    conditioning,
    covering,
    halfspaces,
    semidefinite,
)
from maxagree.formulations.models.idle_columns import with_idle_columns, without_idle_columns
from maxagree.formulations.own_rows import binary_converse
from maxagree.hooks import hook
from maxagree.problems import (
    DOB,
    QUBO,
    HalfspaceProblem,
    MaxCut,
    MaxE2Sat,
    Problem,
    Result,
    known_class,
)
from maxagree.problems.constraints import ON_ROWS, IntegerWeights, Linear, Signs, decline

MODELS = ("compact", "covering", "separability", "max-margin", "semidefinite")

_USUAL_SECONDS = {"auto": 5, "covering": 60}
"""For the best solution that a compact model keeps, and for conflicts in its place."""
_SECONDS_PER_ENTRY, _ROW_ENTRIES = 1.5e-6, 25
"""What building and writing a compact model take. A row costs as much as this number of entries."""


@dataclass
class Searches:
    """The searches that a model needs, which share one time limit."""

    time_limit: float | None = None
    progress: Any = None
    results: list[Result] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not (
            self.time_limit is None or (isinstance(self.time_limit, Real) and self.time_limit >= 0)
        ):
            raise InputError(f"time limit: {quoted(self.time_limit)} is not a number of seconds")

    def run(self, problem: Problem, method: str, margin: Any = 0, usual: float = 0) -> Result:
        seconds = usual or _USUAL_SECONDS[method]
        if self.time_limit is not None:  # Building the model takes time too.
            left = self.time_limit - sum(each.seconds for each in self.results)
            if method == "auto":
                left -= len(problem) * (problem.dimension + _ROW_ENTRIES) * _SECONDS_PER_ENTRY
            seconds = max(left * (0.5 if method == "auto" else 0.8), self.time_limit / 20)
        result = hook("solve")(problem, method, margin, seconds, progress=self.progress)
        if result.interrupted:
            raise KeyboardInterrupt
        self.results.append(result)
        return result


def formulate(
    problem: Problem,
    margin: Any,
    model: str | None,
    conflicts: Any,
    epsilon: Any,
    time_limit: float | Searches | None = None,
) -> Formulation:
    """See `Problem.formulate`."""
    is_default = model is None
    known_class(problem, "formulated")
    margin = problem.exact_margin(margin)
    model = model or ("compact" if conflicts is None else "covering")
    if model not in MODELS:
        raise InputError(f"model {quoted(model)} is unknown; use {', '.join(MODELS)}")
    if conflicts is not None and model != "covering":
        raise InputError(f"the {model} model takes no conflicts")
    if margin and model not in ("compact", "covering"):
        raise InputError(f"the {model} model takes no margin")
    if epsilon is not None:
        if model != "compact" or isinstance(problem, MaxE2Sat | MaxCut | QUBO):
            raise InputError(f"the {model} model of {type(problem).__name__} has no epsilon")
        epsilon = to_fraction(epsilon, "epsilon")
        if not 0 < epsilon < 1:
            raise InputError(f"epsilon: {epsilon} is not between 0 and 1")
    if model in ("separability", "max-margin"):  # They get every row right, and have no integers.
        decline(problem, f"the {model} model", (*ON_ROWS, Signs, Linear))
    if model == "compact" and margin and not has_compact_model_at_a_margin(problem):
        raise InputError(
            "the compact model does not take IntegerWeights at a margin: use the covering model"
        )
    searches = time_limit if isinstance(time_limit, Searches) else Searches(time_limit)
    is_geometric = isinstance(problem, HalfspaceProblem | DOB)
    narrow = without_idle_columns(problem) if conflicts is None else problem
    if is_geometric and model == "compact" and not (margin or epsilon):
        formulation = _keeping_the_best(narrow, searches, is_default)
    else:
        formulation = _built(narrow, margin, model, conflicts, epsilon)
    if "x" in (program := formulation._program).blocks:
        program.converse = partial(binary_converse, tuple(program.rows))
    if is_geometric and model == "compact":
        formulation._covering = partial(_in_place_of_cones, problem, margin, searches)
    formulation._decoder = partial(_decode_and_check, problem, narrow, margin, formulation._decoder)
    return formulation


def _keeping_the_best(problem: Any, searches: Searches, may_cover: bool) -> Formulation:
    """A compact model that admits the best solution of a short search, or else a covering one."""
    best = searches.run(problem, "auto")
    if best.solution is None:
        return _built(problem, Margin.of(0), "compact", None, None)
    keeping = balls.keeping if isinstance(problem, DOB) else conditioning.keeping
    if (model := keeping(problem, best.solution)) is not None:
        return model
    if may_cover and covering.can_search(problem):
        # A large ball is often this tight, and a long search would rarely end.
        usual = _USUAL_SECONDS["auto" if isinstance(problem, DOB) else "covering"]
        conflicts = searches.run(problem, "covering", 0, usual)
        if conflicts.status == "stopped":
            warnings.warn(
                "the search for conflicts did not end, so this model's optimum is only a bound: "
                "give a longer time limit, or an epsilon for a compact model",
                stacklevel=4,
            )
        return covering.over(problem, Margin.of(0), conflicts)
    if may_cover:
        with suppress(InputError):  # Only a small instance can list all its conflicts.
            return covering.over(problem, Margin.of(0), None)
    raise InputError(
        f"the best solution, which counts {best.count}, needs a gap too thin for a compact model; "
        "with an epsilon, such as 1e-5, you get a compact model that lacks it"
    )


def _in_place_of_cones(
    problem: Problem, margin: Margin, searches: Searches, needs_all: bool
) -> Formulation:
    """A search's conflicts give the true optimum only if it ends, and nothing else is asked."""
    try:
        return formulate(problem, margin, "covering", None, None)
    except InputError:
        if needs_all or not covering.can_search(problem):
            raise
    result = searches.run(problem, "covering", margin, _USUAL_SECONDS["auto"])
    if result.status == "stopped":
        raise InputError(
            f"a linear model of {problem!r} needs its conflicts, and the search for them did not "
            "end: give formulate a longer time_limit, or keep the cones with to_scip or to_cvxpy"
        )
    return formulate(problem, margin, "covering", result, None)


def has_compact_model_at_a_margin(problem: Problem) -> bool:
    """That model scales the weights to length 1, which integers do not allow."""
    return not any(isinstance(each, IntegerWeights) for each in problem.constraints)


def _decode_and_check(
    problem: Problem,
    narrow: Any,
    margin: Margin,
    decode: Callable[[Any], Any],
    values: Mapping[str, float],
) -> Any:
    """A relaxed model, or a solver's tolerance, can give values that break a constraint."""
    solution = decode(values)
    if narrow is not problem:
        solution = with_idle_columns(solution, narrow, problem.dimension)
    if problem.constraints:
        right = problem.satisfied(solution, margin)
        if broken := [c.name for c in problem.constraints if not c.holds(problem, solution, right)]:
            warnings.warn(
                f"the decoded solution is not feasible: it breaks {broken[0]}", stacklevel=3
            )
    return solution


def _built(
    problem: Problem, margin: Margin, model: str, conflicts: Any, epsilon: Any
) -> Formulation:
    match problem, model:
        case MaxE2Sat(), "compact":
            return boolean.clauses(problem)
        case MaxCut(), "compact":
            return boolean.cut(problem)
        case QUBO(), "compact":
            return boolean.quadratic(problem)
        case MaxE2Sat() | MaxCut(), "semidefinite":
            return semidefinite.relaxation(problem)
        case HalfspaceProblem() | DOB(), "covering":
            return covering.over(problem, margin, conflicts)
        case HalfspaceProblem(), "compact" if margin:
            return halfspaces.with_margin(problem, margin, epsilon)
        case HalfspaceProblem(), "compact":
            return halfspaces.compact(problem, epsilon)
        case HalfspaceProblem(), "separability":
            return halfspaces.separability(problem)
        case HalfspaceProblem(), "max-margin":
            return halfspaces.max_margin(problem)
        case DOB(), "compact":
            return balls.compact(problem, margin, epsilon)
        case DOB(), "max-margin":
            return balls.max_margin(problem)
    raise InputError(f"{type(problem).__name__} has no {model} model")

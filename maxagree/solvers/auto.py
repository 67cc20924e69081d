"""How `method="auto"` chooses an engine. `benchmarks/methods.py` measures the reasons.

The choice rests on the instance and on the options, never on a clock, so a run can be repeated.
"""

from dataclasses import replace
from functools import singledispatch
from typing import NamedTuple

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.matrix import Matrix
from maxagree.numerics.compile_clock import load_clock
from maxagree.numerics.max_margin import unit_rows
from maxagree.problems import DOB, DHem, Halfspace, MaxE2Sat, Problem
from maxagree.problems.constraints import MaxFeatures
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Outcome
from maxagree.solvers.heuristics import improve
from maxagree.solvers.portfolio import take_turns
from maxagree.solvers.processing.presolve import presolve
from maxagree.solvers.processing.separable import separate
from maxagree.solvers.registry import ENGINES
from maxagree.solvers.runtime.checkpoint import ForeignCheckpoint
from maxagree.solvers.starting import is_small

# The cones multiply about 20-fold with each dimension, but hardly mind errors. Conflicts
# multiply with the errors, but hardly mind the dimension. A BSH has one dimension more than it
# has features.
_ALWAYS_CONES = 7
_FEW_ERRORS = {8: 60, 9: 75}  # By dimension: up to about this many, conflicts win.
# A margin costs the cones more as the dimension grows: see `benchmarks/exact_margins.py`.
CONES_WITH_A_MARGIN = 6
_MOST_DIMENSIONS_FOR_BOXES = 6
_NEARLY_ALL = 0.99

# Up to so many points or variables, brute force gets a first try of so many milliseconds.
_TEACHING_SIZE, _BRUTE_WORK = 16, 200


class Choice(NamedTuple):
    method: str
    reason: str
    separator: Halfspace | None = None
    """A solution that gets everything right, which makes a search needless."""
    rank: int = 0
    """For `cones`: the dimension that the search will have, as far as is known."""


def solve_automatically(problem: Problem, options: Options, budget: Budget) -> tuple[str, Outcome]:
    """The name of the method that ran, and what it found."""
    options = replace(options, automatic=True)
    if _is_teaching_size(problem, options):
        trial = budget.child(work=_BRUTE_WORK)
        outcome = ENGINES["brute"].run(problem, options, trial)
        if not trial.cut_short:
            details = {**outcome.details, "chosen_because": "so few items need no compiled search"}
            return "brute", replace(outcome, details=details)
    if isinstance(problem, MaxE2Sat):
        with load_clock:
            from maxagree.solvers.formulas import solve_formula

        return solve_formula(problem, options, budget)
    choice = (_under_constraints if problem.constraints else choose)(problem, options, budget)
    method, reason = choice.method, choice.reason
    if choice.separator is not None:
        outcome = Outcome(choice.separator, problem.size)
    elif (
        budget.cut_short
        and options.start
        and isinstance(problem, DHem)
        and not is_small(problem.points.shape)
    ):
        outcome = Outcome(options.start, problem.size)  # Even to set a search up would take long.
    elif choice.rank and method == "cones" and options.checkpoint is options.client is None:
        method, outcome = take_turns(problem, choice.rank, options, budget)
        reason = reason if method == "cones" else "the cone search was slow, or likely to be"
    else:
        try:
            outcome = ENGINES[method].run(problem, options, budget)
        except ForeignCheckpoint:
            if method != "cones":
                raise
            # The first release gave every margin, and every ball of rays, to the conflict search.
            method, reason = "conflicts", "the checkpoint is of it"
            outcome = ENGINES[method].run(problem, options, budget)
    return method, replace(outcome, details={**outcome.details, "chosen_because": reason})


def _is_teaching_size(problem: Problem, options: Options) -> bool:
    """Whether brute force, which has nothing to compile, is quick and can do all that is asked."""
    if options.threads > 1 or options.proof or options.checkpoint or options.client is not None:
        return False
    if isinstance(problem, MaxE2Sat):
        return problem.n <= _TEACHING_SIZE and len(problem) <= _TEACHING_SIZE**2
    return len(problem) <= _TEACHING_SIZE and getattr(problem, "dimension", 0) <= _ALWAYS_CONES


def _under_constraints(problem: Problem, options: Options, budget: Budget) -> Choice:
    """The engine that suits the data without its constraints, or else the first that obeys them."""
    able = [
        name
        for name in ("integer", "cones", "boxes", "conflicts", "brute")
        if ENGINES[name].takes_class(type(problem))
        and not ENGINES[name].declines(problem, options.margin)
    ]
    if not able:
        raise InputError(f"no method solves {ENGINES['brute'].declines(problem, options.margin)}")
    # With few or integer weights, the dimension of the data no longer says what is hard.
    discrete = able[0] == "integer" or any(
        isinstance(each, MaxFeatures) and each.k < _ALWAYS_CONES for each in problem.constraints
    )
    if isinstance(problem, DHem | DOB) and not discrete:
        usual = choose(problem.unconstrained(), options, budget)
        if usual.separator is not None and problem.feasible(usual.separator):
            return usual
        if usual.separator is not None and "conflicts" in able:
            return Choice("conflicts", "only the constraints cause errors")
        if usual.method in able:
            return Choice(usual.method, usual.reason)
    return Choice(able[0], "it obeys the constraints")


@singledispatch
def choose(problem: Problem, options: Options, budget: Budget) -> Choice:
    """The engine for one of the geometric classes in `routing.SEARCHED`."""
    return Choice("brute", "no search takes this class")


@choose.register
def _for_rays(problem: DHem, options: Options, budget: Budget) -> Choice:
    if options.margin:
        return _with_a_margin(problem)
    return _for_hemispheres(problem, options, budget)


def _with_a_margin(problem: DHem | DOB) -> Choice:
    d = problem.dimension
    few = d <= CONES_WITH_A_MARGIN
    return Choice("cones" if few else "conflicts", f"dimension {d}, with a margin", rank=d)


@choose.register
def _for_balls(problem: DOB, options: Options, budget: Budget) -> Choice:
    with load_clock:
        from maxagree.solvers.engines.boxes.centres.normalised import is_small_and_normalised

    if problem.of_rays and options.margin:
        return _with_a_margin(problem)
    if problem.of_rays:
        d = problem.dimension
        return Choice(
            "cones" if d <= _ALWAYS_CONES else "conflicts", f"rays in dimension {d}", rank=d
        )
    if is_small_and_normalised(problem, options.margin.inner_squared * problem.radius**2):
        return Choice("conflicts", "a few vectors normalised to the radius")
    few = problem.dimension <= _MOST_DIMENSIONS_FOR_BOXES
    return Choice("boxes" if few else "conflicts", f"dimension {problem.dimension}")


def _for_hemispheres(problem: DHem, options: Options, budget: Budget) -> Choice:
    # On a small, narrow table the cone search ends as soon as this test would.
    worth_testing = problem.dimension >= _ALWAYS_CONES or len(problem) > 2000
    if worth_testing and options.start is not None and not is_small(problem.points.shape):
        # The first answer has had a long look, so with many errors it settles the question.
        worth_testing = problem.satisfied(options.start).mean() > _NEARLY_ALL
    if worth_testing and (separator := separate(problem, budget)):
        return Choice("separable", "one linear program gets every row right", separator)
    if problem.dimension <= _ALWAYS_CONES:
        return Choice("cones", f"dimension {problem.dimension}", rank=problem.dimension)

    # Presolve is asked only for the rank, and a few rows in floats mostly show that it is high.
    some = problem.points.take(slice(None, None, 1 + len(problem) // 100)).directions()
    if np.linalg.matrix_rank(unit_rows(some.T)) > max(_FEW_ERRORS):
        return Choice("conflicts", f"dimension {problem.dimension}")
    small = presolve(problem.points.numerators, problem.weights, budget.should_stop)
    if small is None or small.basis is None:
        return Choice("conflicts", f"dimension {problem.dimension}")
    rank = small.rows.shape[1]
    if rank not in _FEW_ERRORS or not len(small.rows):
        return Choice("cones" if rank <= _ALWAYS_CONES else "conflicts", f"rank {rank}", rank=rank)
    rows = Matrix.of_integers(small.rows).directions()
    guess = improve(rows, small.weights, None, effort=10, seed=0)
    errors = int(np.count_nonzero(rows @ guess <= 0))
    few = errors <= _FEW_ERRORS[rank]
    reason = f"rank {rank}, about {errors} distinct errors"
    return Choice("conflicts" if few else "cones", reason, rank=rank)

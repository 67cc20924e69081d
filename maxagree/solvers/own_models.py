"""Solving a problem of the user's own by its PuLP model, where enumeration is too slow.

`problem.pulp_model(model)` fills an empty `LpProblem`, and returns a function that reads the
solution from the variables. A model restates the problem and may misstate it. So it is first tested
against enumeration, its solutions are recounted, and its bounds are only a float solver's word.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from random import Random
from typing import Any

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted
from maxagree.problems import Decision, Problem, Subsets
from maxagree.problems.meaning import overrides
from maxagree.problems.objective import plain_bound, sign
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Outcome
from maxagree.solvers.enumeration import builds_a_list, enumerate_solutions

_ENUMERATED_FIRST = 2**16  # solutions
_TESTED_SIZES, _MOST_TESTED = (*range(1, 8),) * 4, 5000  # The second is a number of solutions.
_LARGER_SIZES, _LARGER_SECONDS = (12, 16, 24) * 4, 0.3  # A big M is large enough on small ones.
_MOST_NEIGHBOURS = 100
_LARGEST_COEFFICIENT = 10**6  # Beyond this, HiGHS's tolerances can hide a solution.

_FEW_VARIABLES, _USUAL_CUTS = 1000, 10_000  # A small model is refuted sooner with few cuts kept.


class WrongModel(InputError):
    """A PuLP model disagrees with its problem, or cannot be tested."""


def has_model(problem: Problem | type[Problem]) -> bool:
    """A model knows nothing of constraints that were added to an instance."""
    return callable(getattr(problem, "pulp_model", None)) and not problem.constraints


def solve_own(
    problem: Problem, options: Options, budget: Budget, enumerated: int = _ENUMERATED_FIRST
) -> Outcome:
    """Enumerate; but if the problem has a model, turn to that after `enumerated` solutions."""
    if not has_model(problem) or options.margin:
        return enumerate_solutions(problem, options, budget)
    first = Outcome(None, plain_bound(problem), details={"solutions": 0})
    if not builds_a_list(type(problem)):
        first = enumerate_solutions(problem, options, budget, enumerated)
        if "solutions" not in first.details or budget.should_stop():
            return first
    outcome = solve_model(problem, budget)
    if first.solution is None or _score(problem, first.solution) <= _score(
        problem, outcome.solution
    ):
        return outcome
    if outcome.solver_optimal:
        raise _wrong(problem, f"misses the solution {quoted(first.solution)}")
    return replace(outcome, solution=first.solution)


def solve_model(problem: Problem, budget: Budget, rng: Random | None = None) -> Outcome:
    """The model's answer. With `rng`, chance decides among its optimal solutions."""
    if fault := fault_of_model(type(problem)):
        raise WrongModel(fault)
    return _solve(problem, budget, rng)


@lru_cache(maxsize=256)
def fault_of_model(kind: type[Problem]) -> str:
    """Test the model on instances of the class. The text is empty if it passes."""
    try:
        solvable = [p for p in _drawn(kind, _TESTED_SIZES) if _solves_as_enumeration_does(p)]
        if solvable and _elements(solvable[-1]):
            for problem in _drawn(kind, _LARGER_SIZES):
                _solve(problem, Budget(_LARGER_SECONDS), None)
    except WrongModel as error:
        return str(error)
    if solvable:
        return ""
    lack = "its `random` draws no small instance that has a solution"
    lack = lack if overrides(kind, Problem, "random") else "define `random(cls, size, rng)`"
    return f"{kind.__name__}.pulp_model cannot be tested against enumeration: {lack}"


def _drawn(kind: type[Problem], sizes: Iterable[int]) -> Iterator[Problem]:
    rng = Random(0)
    for size in sizes:
        with suppress(ValueError, IndexError):  # There may be no instance of this size.
            yield kind.random(size, rng)


def _solves_as_enumeration_does(problem: Problem) -> bool:
    """False if there is no solution, or too many to list. A disagreement raises `WrongModel`."""
    truth = enumerate_solutions(problem, Options(), Budget(), _MOST_TESTED)
    if "solutions" in truth.details:
        return False
    found = _solve(problem, Budget(), None)
    if found.solver_optimal and found.solver_bound != truth.bound:
        model, true = ("no solution" if x is None else x for x in (found.solver_bound, truth.bound))
        raise _wrong(problem, f"gives {model}, but enumeration gives {true}")
    return found.solution is not None


def _elements(problem: Problem) -> Sequence[Any]:
    """What the solutions of an optimisation problem are subsets of, if they are subsets."""
    if isinstance(problem, Decision) or builds_a_list(type(problem)):
        return ()
    listed = problem.solutions()
    return listed.elements if isinstance(listed, Subsets) else ()


def _check_neighbours(problem: Problem, optimal: Any) -> None:
    """No optimum improves by one element more or less. This test needs no enumeration."""
    best, elements = _score(problem, optimal), _elements(problem)
    for element in Random(0).sample(elements, min(len(elements), _MOST_NEIGHBOURS)):
        near = frozenset(optimal) ^ {element}
        if problem.feasible(near) and _score(problem, near) > best:
            raise _wrong(problem, f"misses the solution {quoted(near)}")


def _solve(problem: Any, budget: Budget, rng: Random | None) -> Outcome:
    import pulp

    model = pulp.LpProblem("maxagree", pulp.LpMaximize if sign(problem) > 0 else pulp.LpMinimize)
    if not callable(read := problem.pulp_model(model)):
        raise _wrong(problem, "must return a function that reads the solution")
    whole = [x for x in model.variables() if x.cat == pulp.LpInteger]
    if rng is not None:  # On variables from 0 to 1, all this is worth less than a unit of value.
        noise = pulp.lpSum(rng.uniform(-1, 1) / (5 * len(whole)) * x for x in whole)
        model.setObjective(noise + (0 if model.objective is None else model.objective))
    status, has_solution = _run(model, budget, gap=0 if rng is None else 0.5)
    numbers = (a for row in model.constraints() for _, a in row.items())
    is_trusted = max(map(abs, numbers), default=0) <= _LARGEST_COEFFICIENT
    solution = None
    if has_solution:
        for x in whole:
            x.varValue = round(x.varValue)
        if not problem.feasible(solution := read()):
            if is_trusted:
                raise _wrong(problem, f"gives {quoted(solution)}, which is not feasible")
            solution = None
    notes = []
    if not is_trusted:
        notes.append(
            f"the model has a coefficient over {_LARGEST_COEFFICIENT}, too large for HiGHS"
        )
    elif status == "kInfeasible":
        notes.append("HiGHS finds the model infeasible, which is a float solver's word")
    is_settled = is_trusted and status in ("kOptimal", "kInfeasible")
    if is_settled and solution is not None and rng is None:
        _check_neighbours(problem, solution)
    value = problem.count(solution) if is_settled and solution is not None else None
    return Outcome(solution, plain_bound(problem), tuple(notes), {}, value, is_settled, "milp")


def _run(model: Any, budget: Budget, gap: float) -> tuple[str, bool]:
    """HiGHS's status, and whether the variables now hold a solution."""
    import highspy
    import pulp

    def poll(kind: Any, message: str, progress: Any, reply: Any, data: Any) -> None:
        reply.user_interrupt = budget.should_stop()

    solver = pulp.HiGHS(
        msg=False,
        gapRel=0,
        gapAbs=gap,
        mip_pool_soft_limit=1 if len(model.variables()) < _FEW_VARIABLES else _USUAL_CUTS,
        timeLimit=budget.remaining(),
        callbackTuple=(poll, None),
        callbacksToActivate=[highspy.cb.HighsCallbackType.kCallbackMipInterrupt],
    )
    model.solve(solver)
    highs, feasible = model.solverModel, highspy.SolutionStatus.kSolutionStatusFeasible
    return highs.getModelStatus().name, highs.getInfo().primal_solution_status == feasible


def _score(problem: Problem, solution: Any) -> float:
    return float("-inf") if solution is None else sign(problem) * problem.count(solution)


def _wrong(problem: Problem, what: str) -> WrongModel:
    return WrongModel(f"{type(problem).__name__}.pulp_model is wrong: on {problem!r} it {what}")

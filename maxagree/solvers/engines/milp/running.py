"""Running a floating-point solver on the model, and recounting what it finds.

The solver's word proves nothing, so its bound is reported apart from the proved one. All the work
is done in a child process (`constraint_generation`), so that any solver can be stopped in time.
"""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from maxagree.problems import (
    BSH,
    DOB,
    QUBO,
    Assignment,
    Ball,
    GeometricProblem,
    Halfspace,
    LabelledProblem,
    MaxCut,
    MaxE2Sat,
    Problem,
    known_class,
)
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Outcome, Run
from maxagree.solvers.engines.milp.backends import load_solver
from maxagree.solvers.engines.milp.constraint_generation import State, solve_in_rounds
from maxagree.solvers.runtime.child import ChildDied, messages
from maxagree.solvers.task import Task


def start(task: Task, options: Options, budget: Budget) -> Run:
    yield from ()  # Another process cannot take turns.
    problem = task.problem
    plain = _plain_guesses(problem) if options.heuristics else []
    known = [*filter(None, [options.start]), *plain]
    feasible = (each for each in known if problem.feasible(each, options.margin))
    guesses = [State(each, problem.count(each, options.margin)) for each in feasible]
    state = max(guesses, key=lambda guess: guess.count, default=State(None, -1))
    bound, notes = _proved_bound(problem), []
    settings = (options.margin, options.solver, int(options.threads), int(options.seed))
    load = partial(load_solver, options.solver)
    states = messages(solve_in_rounds, (_bare(problem), state, *settings), budget, load)
    try:
        for state in states:
            budget.report(state.count, bound)
    except ChildDied as error:
        notes.append(str(error))
    if state.failure and not budget.interrupted:
        notes.append(state.failure)
    if state.infeasible:
        state.bound = None
        notes.append(f"{state.solver} finds its model infeasible, which is a float solver's word")
    if state.bound is not None and state.count > state.bound:
        notes.append("the solution beats the solver's bound: it uses a gap thinner than epsilon")
    if options.margin and state.optimal and state.count != state.bound and not notes:
        notes.append(
            f"the solver's count of {state.bound} is reached only at an exact tie with the margin, "
            "where there is no rational solution"
        )
    return Outcome(
        state.solution,
        bound,
        notes=tuple(notes),
        details={"solver": state.solver, "model": state.model, "rounds": state.rounds},
        solver_bound=state.bound,
        solver_optimal=state.optimal or (state.infeasible and state.solution is None),
    )


def _plain_guesses(problem: Problem) -> list[Any]:
    """What to answer if the solver is stopped before it has anything."""
    if isinstance(problem, MaxE2Sat | MaxCut | QUBO):
        return [Assignment([False] * problem.n)]
    assert isinstance(problem, GeometricProblem)
    if isinstance(problem, DOB):
        return [Ball(problem.points[0])]
    zeros = [0] * problem.dimension
    if isinstance(problem, BSH):
        return [Halfspace(zeros, side) for side in (-1, 1)]
    return [Halfspace([side, *zeros[1:]]) for side in (1, -1, 0)]


def _proved_bound(problem: Problem) -> int:
    """All that is known without the solver: a zero ray is never right."""
    if not isinstance(problem, GeometricProblem) or isinstance(problem, BSH):
        return problem.size
    if isinstance(problem, DOB) and not problem.of_rays:
        return problem.size
    return int(problem.weights[np.any(problem.points.numerators != 0, axis=1)].sum())


def _bare(problem: Problem) -> Problem:
    """Without the user's own objects and class, which another process may be unable to rebuild."""
    kind = known_class(problem, "solved")
    bare = object.__new__(kind)
    bare._set(**vars(problem))
    if isinstance(problem, LabelledProblem):
        bare._set(positive=1, negative=-1)
    if isinstance(problem, MaxCut):
        bare._set(nodes=range(problem.n))
    return bare

"""From a problem to a search, and from the search to an outcome."""

from __future__ import annotations

import math
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np

from maxagree.exact.matrix import Matrix
from maxagree.numerics.wolfe import Indices
from maxagree.problems import DOB, Ball, DHem, Halfspace
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Outcome, Run
from maxagree.solvers.engines.conflicts import cost
from maxagree.solvers.engines.conflicts.caps import Caps
from maxagree.solvers.engines.conflicts.cone import FeasibleCone
from maxagree.solvers.engines.conflicts.details import in_source_rows
from maxagree.solvers.engines.conflicts.features import Features
from maxagree.solvers.engines.conflicts.gordan_oracle import GordanOracle
from maxagree.solvers.engines.conflicts.incumbent import BestSoFar
from maxagree.solvers.engines.conflicts.margin_oracle import BallOracle, RayOracle
from maxagree.solvers.engines.conflicts.parameters import Parameters
from maxagree.solvers.engines.conflicts.proof_log import Names, PackedCut
from maxagree.solvers.engines.conflicts.search import ConflictSearch, CountingPoll
from maxagree.solvers.engines.conflicts.separation import Oracle
from maxagree.solvers.runtime import Found, explore
from maxagree.solvers.runtime.frontier import Frontier
from maxagree.solvers.runtime.irrational import best_rational
from maxagree.solvers.task import Task
from maxagree.stopping import Poll, Stop

MOST_REPORTED = 1_000_000
"""Cuts in the details. A million take a few hundred megabytes."""
MOST_REPORTED_WHEN_STOPPED = 20_000
"""Unpacking more would keep the user waiting past the time limit."""
_SMALL_TABLE = 20_000  # entries
_MOST_DOUBLINGS = 7


def start(task: Task, options: Options, budget: Budget, **parameters: Any) -> Run:
    """The details describe a covering model with the same bound.

    It says: give up a row of each of `conflicts`, all but one of each of `cliques`, and both or
    neither of each pair of equal rows, which are listed as `twins`. If `signed`, a large search
    adds `signed_conflicts`: pairs of sets, of which the first is not all right while the second is
    all wrong. They shrink the tree. With MaxFeatures there is no model, as each subset has its own.
    """
    problem = task.problem
    solutions = [*filter(None, [options.start]), *_plain_solutions(problem)]
    if options.proof:
        options.proof.begin("conflicts")
    for solution in solutions:  # The time may run out while the rows are merged.
        if task.solution is None:
            task.offer(solution)
    rows = task.rows
    nonzero = np.isin(rows.groups.first_of, rows.names)
    details: dict[str, Any] = {
        "conflicts": [(row,) for row in np.flatnonzero(~nonzero).tolist()],
        "cliques": [],
        "twins": [pair for pair in rows.groups.duplicates() if nonzero[pair[0]]],
    }
    if not len(rows.names):
        if options.proof:
            options.proof.line("close", [0])
        return Outcome(task.solution, task.count, (), details, pull_back_details=in_source_rows)

    poll, unit = CountingPoll(budget, rows.integers.size), int(np.gcd.reduce(rows.weights[0]))
    features = Features(_oracle(task, options.seed, poll, Parameters(**parameters)), *task.features)
    inequalities = len(problem) + np.arange(len(features.oracle.cone.inequalities))
    numbers = Names(rows.names, inequalities)
    best = _first_incumbent(features, rows.weights[0] // unit, solutions)
    used: dict[PackedCut, None] = {}

    def collect(cuts: list[PackedCut]) -> None:
        if len(used) <= MOST_REPORTED and not features.count:
            used.update(dict.fromkeys(cuts))

    def solution_of(found: Found) -> Any:
        search.learn(found)
        return best.solution

    def forecast(frontier: Frontier) -> float | None:
        """Once it is overdue, the search is taken to double with each row that its bound lacks."""
        if features.count or best.right.all() or not 0 < cost(task) < budget.spent:
            return None
        lacking = (frontier.bound - frontier.cutoff) / best.weights[~best.right].mean()
        # Under wild weights that says little, so a slight delay alone must not lose it the race.
        overrun = 3 * math.log2(budget.spent / cost(task))
        return float(budget.spent * 2 ** min(lacking, overrun, _MOST_DOUBLINGS))

    resumed = options.saved is not None and options.saved.is_resumed
    identity = [*task.identity(), isinstance(problem, DOB)] if options.saved else []
    search = ConflictSearch(identity, numbers, features, best, poll)
    # After a tie, the driver's count is more than any known solution reaches.
    scope = budget.child(
        translate=lambda count, bound: (max(unit * best.count, -1) if best.tied else count, bound)
    )
    explored = yield from explore(
        search,
        search.found(),
        task,
        options,
        scope,
        solution_of=solution_of,
        unit=unit,
        forecast=forecast,
        collect=collect,
        # On a large table each round is dear, and the primal heuristic has had a long look.
        heuristic_rate=float(np.clip(_SMALL_TABLE / rows.integers.size, 0.1, 1)),
    )
    task.offer(solution_of(explored.found))
    bound, notes = max(unit * explored.bound, -1), list(explored.notes)

    if task.count < bound and explored.found.count == explored.bound:
        solutions += filter(None, [task.solution])
        best = _first_incumbent(features, best.weights, solutions, rational_only=True)
        search = ConflictSearch(identity, numbers, features, best, poll)
        notes += yield from best_rational(
            search, search.found(), bound, task, options, budget, solution_of, unit
        )
    if resumed:
        notes.append("the search was resumed, so the details list only this run's conflicts")
    if len(used) > MOST_REPORTED:
        notes.append(f"only the first {MOST_REPORTED} cuts of the proof are in the details")
    most = MOST_REPORTED_WHEN_STOPPED if budget.cut_short else MOST_REPORTED
    for packed, capacity, wrong in islice(used, most):
        members = tuple(memoryview(packed).cast("i"))
        if wrong:
            pairs = details.setdefault("signed_conflicts", [])
            pairs.append((members, tuple(memoryview(wrong).cast("i"))))
        else:
            details["conflicts" if capacity == len(members) - 1 else "cliques"].append(members)
    details = {"nodes": 1 + explored.nodes, **({} if features.count else details)}
    return Outcome(task.solution, bound, tuple(notes), details, pull_back_details=in_source_rows)


def _plain_solutions(problem: DHem | DOB) -> list[Any]:
    """If any weight may be wrong, one of these is feasible."""
    row = problem.points[int((problem.points.numerators != 0).any(axis=1).argmax())]
    if isinstance(problem, DOB):
        return [Ball(row)]
    zeros = [0] * (problem.dimension - 1)
    constants = [Halfspace([*zeros, last]) for last in (1, -1, 0)]
    return [Halfspace(row), *(constants if problem.constraints else ())]


def _first_incumbent(
    features: Features, weights: Indices, solutions: list[Any], *, rational_only: bool = False
) -> BestSoFar:
    best = BestSoFar(features, weights, rational_only=rational_only)
    for solution in solutions:
        best.offer(solution)
    with suppress(Stop):
        best.search_locally(features.guess())
    return best


def _oracle(task: Task, seed: int, poll: Poll, parameters: Parameters) -> Oracle:
    """For the distinct rows."""
    problem, rows, margin = task.problem, task.rows, task.margin
    rng, caps, weights = np.random.default_rng(seed), Caps.of(rows), rows.weights[0]
    inequalities = task.constraints.inequalities
    if not len(inequalities):
        inequalities = np.zeros((0, problem.dimension), np.int64)
    cone = FeasibleCone(inequalities, np.ones(problem.dimension, bool), poll)
    if isinstance(problem, DOB) and not problem.of_rays:
        points = DOB(problem.points.take(rows.names), problem.radius, weights)
        return BallOracle(points, margin, caps, cone, rng, poll, parameters)
    table = Matrix.of_integers(rows.integers)
    rays = (
        DOB(table, 1, weights, of_rays=True) if isinstance(problem, DOB) else DHem(table, weights)
    )
    return (RayOracle if margin else GordanOracle)(rays, margin, caps, cone, rng, poll, parameters)

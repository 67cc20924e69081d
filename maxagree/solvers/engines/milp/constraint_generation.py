"""Constraint generation: solve a model, test its answer exactly, and cut off each conflict kept.

The compact model mostly needs one round. Where it has cones and the solver takes none, the rounds
start from a covering model instead, and the conflict rows do all the work.
"""

from __future__ import annotations

import math
import random
import time
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from maxagree.exact.margin import Margin
from maxagree.formulations import Formulation
from maxagree.formulations.discrete_fitting import fitter_for
from maxagree.formulations.fitting import Fitter
from maxagree.formulations.models import balls, halfspaces, has_compact_model_at_a_margin
from maxagree.formulations.models.counting import kept_rows
from maxagree.formulations.models.covering import conflict_row, covering
from maxagree.problems import DOB, GeometricProblem, Problem
from maxagree.solvers.engines.milp.backends import Request, find_solver
from maxagree.solvers.runtime.child import Link

_MOST_PAIRED_ROWS = 1500  # The first cuts come from a table of all pairs, which must stay small.
_MOST_PASSES = 20  # More greedy passes over the same rows mostly repeat their conflicts.


@dataclass
class State:
    """Everything found so far. The parent gets a copy at each change."""

    solution: Any
    count: int
    bound: int | None = None
    optimal: bool = False
    failure: str = ""
    infeasible: bool = False
    solver: str | None = None
    model: str | None = None
    rounds: int = 0


def solve_in_rounds(
    link: Link,
    problem: Problem,
    state: State,
    margin: Margin,
    name: str | None,
    threads: int,
    seed: int,
) -> None:
    conic = isinstance(problem, DOB) or bool(margin)
    if isinstance(problem, DOB):
        has_cones = not balls.is_too_wide(problem)
    else:
        has_cones = conic and has_compact_model_at_a_margin(problem)
    solver = find_solver(name, has_cones)
    compact = not conic or (solver.takes_cones and has_cones)
    warnings.simplefilter("ignore")  # Decoding warns of an infeasible solution; `offer` skips it.
    state.solver, state.model = solver.name, "compact" if compact else "covering"
    link.send(state)
    rounds = _Rounds(link, problem, state, margin, random.Random(seed))
    # An epsilon asks for the textbook model, which owes nothing to the package's own searches.
    usual = balls.EPSILON if isinstance(problem, DOB) else halfspaces.EPSILON
    epsilon = usual if isinstance(problem, GeometricProblem) and not margin else None
    model = problem.formulate(margin, epsilon=epsilon) if compact else rounds.first_covering_model()
    on_values = (lambda values: rounds.offer(model.decode(values))) if compact else None
    request = Request(model, link.remaining, threads, seed, on_values, rounds.tighten_bound)

    while link.remaining() and not state.optimal:
        state.rounds += 1
        began = time.process_time()
        answer = solver.solve(request)
        state.failure, state.infeasible = answer.failure, answer.infeasible
        rounds.tighten_bound(answer.bound)
        if not answer.values:
            break
        kept = kept_rows(problem, answer.values)
        claim = int(problem.weights[kept].sum())
        if answer.optimal:
            rounds.tighten_bound(claim)
        if on_values is not None:
            on_values(answer.values)
        conflicts = (
            rounds.separate(kept, time.process_time() - began) if state.count < claim else ()
        )
        if not answer.optimal:
            break
        for rows in conflicts:
            cuts = model._program.rows  # These need none of the checks of a user's own rows.
            cuts.append(conflict_row(f"cut{len(cuts)}", rows))
        state.optimal = not conflicts or state.count >= claim
    link.send(state)
    if state.optimal and compact and not margin:
        rounds.admit_thin_gaps()


class _Rounds:
    def __init__(
        self, link: Link, problem: Problem, state: State, margin: Margin, rng: random.Random
    ) -> None:
        self.link, self.problem, self.state = link, problem, state
        self.margin, self.rng = margin, rng

    def offer(self, solution: Any) -> None:
        count = self.problem.count(solution, self.margin)
        if count > self.state.count and self.problem.feasible(solution, self.margin):
            self.state.solution, self.state.count = solution, count
            self.link.send(self.state)

    def tighten_bound(self, value: float) -> None:
        """Take a solver's bound. Every round's model is a relaxation of the next one."""
        if math.isfinite(value):
            # A z of 0.999999 passes for 1, so a running bound can be that much too low.
            whole = value if isinstance(value, int) else math.floor(value * (1 + 2e-6) + 1e-6)
            bound = min(whole, self.problem.size)
            if self.state.bound is None or bound < self.state.bound:
                self.state.bound = bound
                self.link.send(self.state)

    def separate(self, kept: list[int], seconds: float) -> list[tuple[int, ...]]:
        """Find conflicts among the kept rows, in random orders, for about the given time."""
        if not isinstance(self.problem, GeometricProblem):
            return []
        fitter = fitter_for(self.problem, self.margin)
        found: set[tuple[int, ...]] = set()
        until = time.process_time() + seconds
        for _ in range(_MOST_PASSES):
            kept = sorted(kept, key=lambda row: -self.problem.weights[row] * self.rng.random())
            solution, conflicts = fitter.fit_most(kept)
            self.offer(solution)
            found.update(tuple(sorted(rows)) for rows in conflicts)
            if not conflicts or time.process_time() > until or not self.link.remaining():
                break
        return sorted(found)

    def admit_thin_gaps(self) -> None:
        """Try to add each wrong row exactly: epsilon may be all that kept it out."""
        if not isinstance(self.problem, GeometricProblem) or self.state.solution is None:
            return
        # With integer or few weights, one such fit can be as hard as the whole problem.
        if (fitter := fitter_for(self.problem, self.margin)).convex:
            right_first = np.argsort(~self.problem.satisfied(self.state.solution), kind="stable")
            self.offer(fitter.fit_most(right_first.tolist())[0])

    def first_covering_model(self) -> Formulation:
        assert isinstance(self.problem, GeometricProblem)
        few = len(self.problem) <= _MOST_PAIRED_ROWS
        cliques = _cliques(_far_pairs(self.problem, self.margin)) if few else []
        return covering(self.problem, self.margin, [], cliques)


def _far_pairs(problem: GeometricProblem, margin: Margin) -> np.ndarray:
    """Which two points are too far apart for one solution, by more than rounding can explain."""
    from scipy.spatial.distance import cdist

    fitter = Fitter(problem, margin)
    if fitter.rays is None:
        assert isinstance(problem, DOB)
        if balls.is_too_wide(problem):
            return np.zeros((len(problem), len(problem)), dtype=bool)
        offsets = np.array(problem.points) - np.array(problem.points[0])
        points = (offsets / problem.radius).astype(float)
    else:
        points = fitter.directions
    squared_radius = margin.inner_squared if isinstance(problem, DOB) else 1 - margin.squared
    return cdist(points, points) > 2 * math.sqrt(squared_radius) + 1e-9 * (1 + np.abs(points).max())


def _cliques(far: np.ndarray) -> list[list[int]]:
    """Cover the far pairs greedily by sets whose members are all far from each other."""
    uncovered, cliques = far.copy(), []
    for row in range(len(far)):
        while uncovered[row].any():
            clique, candidates, gains = [row], far[row].copy(), uncovered[row].astype(int)
            while candidates.any():
                clique.append(int(np.where(candidates, gains * 2 + uncovered[row], -1).argmax()))
                candidates &= far[clique[-1]]
                gains += uncovered[clique[-1]]
            uncovered[np.ix_(clique, clique)] = False
            cliques.append(clique)
    return cliques

"""The textbook programs for MAX-2-SAT, MAX-CUT and QUBO. They need no big-M and no epsilon."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from functools import partial

import numpy as np

from maxagree.formulations import Formulation
from maxagree.formulations.models.counting import count_items, title
from maxagree.formulations.program import Program, Row, Variable, variables_of
from maxagree.problems import QUBO, Assignment, MaxCut, MaxE2Sat


def clauses(problem: MaxE2Sat) -> Formulation:
    """A clause's z is at most the sum of its literals, where "not x" is 1 - x."""
    program = Program(title(problem, "compact model"), notes=["xj = 1 makes variable j true."])
    x, z = _add_x(program, problem.n, abs(problem.clauses) - 1), count_items(program, problem)
    for i, clause in enumerate(problem.clauses.tolist()):
        literals = [] if clause[0] == -clause[1] else clause  # "x or not x" always holds.
        terms = {x[abs(literal) - 1]: -1 if literal > 0 else 1 for literal in literals}
        negated = sum(literal < 0 for literal in set(clause))
        program.rows.append(Row(f"clause{i + 1}", {z[i]: 1, **terms}, "<=", negated))
    return Formulation(program, partial(_assignment, problem.n, x))


def cut(problem: MaxCut) -> Formulation:
    """An edge's z needs one end on each side: z <= xu + xv and z <= 2 - xu - xv.

    A negative edge is right when it is not cut, so 1 - xv takes the place of xv.
    """
    program = Program(title(problem, "compact model"), notes=["xj is the side of vertex j."])
    x, z = _add_x(program, problem.n, problem.edges), count_items(program, problem)
    program.labels = {name: str(problem.nodes[j]) for j, name in x.items()}
    if not problem.is_plain:
        _explain_objective(program, problem, "The graph's own cut")
    for name, sign, bound in (("some", -1, 0), ("notboth", 1, 2)):
        for i, (u, v) in enumerate(problem.edges.tolist()):
            own = int(problem.edge_signs[i])
            ends = {x[u]: sign * (1 + own)} if u == v else {x[u]: sign, x[v]: sign * own}
            terms = {z[i]: 1} | {end: factor for end, factor in ends.items() if factor}
            program.rows.append(Row(f"{name}{i + 1}", terms, "<=", bound - sign * (own < 0)))
    return Formulation(program, partial(_assignment, problem.n, x))


def quadratic(problem: QUBO) -> Formulation:
    """The standard linearisation of a product: it is 1 only if both variables are, or else 0.

    A term that is right at 1 has z <= xi and z <= xj. One that is right at 0 has z <= 2 - xi - xj.
    """
    program = Program(title(problem, "compact model"))
    x, z = _add_x(program, problem.n, problem.terms), count_items(program, problem)
    _explain_objective(program, problem, "x'Qx")
    for k, pair in enumerate(problem.terms.tolist()):
        factors = [x[i] for i in dict.fromkeys(pair)]
        if problem.gain_signs[k] > 0:
            for factor in factors:
                program.rows.append(Row(f"term{k + 1}_{factor}", {z[k]: 1, factor: -1}, "<=", 0))
        else:
            terms = dict.fromkeys([z[k], *factors], 1)
            program.rows.append(Row(f"term{k + 1}", terms, "<=", len(factors)))
    return Formulation(program, partial(_assignment, problem.n, x))


def _explain_objective(program: Program, problem: MaxCut | QUBO, name: str) -> None:
    """Say how the model's objective, which counts the right items, gives the problem's own."""
    divisor = problem.denominator
    if problem.weights.dtype == object:  # Solvers take numbers from 1e20 on for infinite.
        program.objective = {z: Fraction(w, divisor) for z, w in program.objective.items()}
        divisor = 1
    constant = abs(Fraction(problem.objective_at(0))) * divisor
    difference = f"objective - {constant}"
    if problem.objective_sense == "min":
        difference = f"{constant} - objective"
    program.notes.append(f"{name} is ({difference}) / {divisor}.")


def _add_x(program: Program, n: int, used: np.ndarray) -> dict[int, str]:
    """The name of each binary by its position, which counts from 0 as those in `used` do."""
    x = {v - 1: f"x{v}" for v in variables_of(n, used + 1)}
    program.blocks["x"] = [Variable(name, 0, 1, integer=True) for name in x.values()]
    return x


def _assignment(n: int, x: Mapping[int, str], values: Mapping[str, float]) -> Assignment:
    truths = np.zeros(n, dtype=bool)
    truths[list(x)] = [values[name] > 0.5 for name in x.values()]
    return Assignment(truths)

"""What the counting models share: one binary z for each item, and a repair after rounding."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from maxagree.exact.margin import Margin
from maxagree.formulations.decimals import root
from maxagree.formulations.models.idle_columns import column_numbers
from maxagree.formulations.program import Affine, Program, Row
from maxagree.problems import Ball, GeometricProblem, Problem
from maxagree.problems.constraint_arrays import ConstraintArrays
from maxagree.problems.constraints import WeightConstraint


def title(problem: Problem, model: str, margin: Margin | None = None) -> str:
    return f"{type(problem).__name__}, {model}" + (f", margin {margin}" if margin else "")


def count_items(program: Program, problem: Problem, margin: Margin | None = None) -> list[str]:
    """Add z, and maximise the weight of the items whose z is 1.

    The constraints on rows need only z, so they are the same in every model.
    """
    z = program.add_binaries("z", len(problem))
    program.objective = dict(zip(z, problem.weights.tolist(), strict=True))
    program.notes.insert(0, f"zi = 1 counts {problem.items[:-1]} i.")
    if isinstance(problem, GeometricProblem):
        program.is_conflict = partial(_is_conflict, problem, margin or Margin.of(0))
    arrays = ConstraintArrays.of(problem)
    for i in np.flatnonzero(arrays.required):
        program.rows.append(Row(f"required{i + 1}", {z[i]: 1}, "=", 1))
    for k, cap in enumerate(arrays.caps, 1):
        terms = {z[i]: int(problem.weights[i]) for i in np.flatnonzero(cap.rows)}
        program.rows.append(Row(f"cap{k}", terms, ">=", sum(terms.values()) - cap.most))
    return z


def _is_conflict(problem: GeometricProblem, margin: Margin, rows: Sequence[int]) -> bool:
    from maxagree.formulations.discrete_fitting import fitter_for  # It is slow to import.

    return fitter_for(problem, margin).fit(rows).solution is None


def kept_rows(problem: Problem, values: Mapping[str, float]) -> list[int]:
    return [i for i in range(len(problem)) if values[f"z{i + 1}"] > 0.5]


def label_columns(program: Program, problem: GeometricProblem, forms: Sequence[Affine]) -> None:
    """`forms` give each column's weight or coordinate in terms of its one variable."""
    uses = Counter(problem.columns)
    for j, form, column in zip(column_numbers(problem), forms, problem.columns, strict=False):
        program.meanings[next(iter(form.terms))] = form
        if uses[column] == 1:
            program.columns[column] = form
        if column != f"x{j}":
            program.labels[next(iter(form.terms))] = column


def repaired(
    problem: GeometricProblem,
    margin: Margin,
    values: Mapping[str, float],
    vector: Sequence[Fraction],
    solution_of: Callable[[Sequence[Fraction]], Any],
) -> Any:
    """The solver's solution, moved as little as it takes to be right on the rows it counted.

    A solver stops on the boundary, give or take its tolerance. The right solutions form a convex
    set, so a short step towards an exact one gets inside. A long step would forget the user's own
    constraints; for their sake too, a zero stays zero if it can.
    """
    # Exact geometry is slow to import, and writing a compact model needs none.
    from maxagree.formulations.discrete_fitting import DiscreteFitter
    from maxagree.formulations.fitting import Fitter

    kept, found = kept_rows(problem, values), solution_of(vector)
    on_weights = [each for each in problem.constraints if isinstance(each, WeightConstraint)]
    weights_only = problem.unconstrained().subject_to(*on_weights)

    def will_do(solution: Any) -> bool:
        right = bool(problem.satisfied(solution, margin)[kept].all())
        return right and weights_only.feasible(solution)

    if will_do(found):
        return found
    fitter = Fitter(problem, margin)
    if fitter.arrays.max_weight is not None:
        w = [int(x) for x in vector[: fitter.arrays.counted.sum()]]
        exact = DiscreteFitter(problem, margin).fit_threshold(kept, w).solution
        return exact if exact is not None and will_do(exact) else found
    if fitter.arrays.max_features is not None:  # Keep to the features that the solver chose.
        zero = fitter.arrays.counted & [not x for x in vector]
        unused = np.eye(fitter.width, dtype=int)[zero]
        fitter.cone = [*fitter.cone, *unused, *-unused]
    exact, conflicts = fitter.fit_most(kept, most_conflicts=1)
    if conflicts:
        return found
    if isinstance(exact, Ball):
        goal = list(exact.center)
    elif not any(vector):  # No direction to stay near: a covering model has only its z.
        return exact
    else:
        goal = [*exact.w, exact.t][: len(vector)]
        if solution_of(goal) != exact:  # The model's t is minus a lifted last weight.
            goal[-1] *= -1
        scale = root(sum(x * x for x in vector) / Fraction(sum(x * x for x in goal) or 1))
        goal = [scale * x for x in goal]
    for keep_zeros in (True, False):
        for step in (Fraction(1, 10**k) for k in range(9, -1, -1)):
            pairs = zip(vector, goal, strict=True)
            moved = solution_of(
                [0 * x if keep_zeros and not x else x + step * (y - x) for x, y in pairs]
            )
            if will_do(moved):
                return moved
    return max(
        found, exact, key=lambda each: (weights_only.feasible(each), problem.count(each, margin))
    )

"""The covering model: give up at least one point of every conflict.

A conflict is a set of points that no one solution gets all right. The model has no coordinates,
no big-M and no epsilon. Over any conflicts its optimum is an upper bound; over all of them, or
over those that a finished conflict search found, it is the problem's optimum.

Constraints on the weights need no rows of their own: they make more sets of points conflict.
"""

from __future__ import annotations

import operator
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import Any

from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.exact.numbers import quoted
from maxagree.formulations import Formulation
from maxagree.formulations.models.counting import count_items, kept_rows, title
from maxagree.formulations.program import Program, Row
from maxagree.problems import GeometricProblem, Problem, Result
from maxagree.problems.constraints import IntegerWeights, MaxFeatures, WeightConstraint

Sets = Sequence[Sequence[int]]
_MOST_SUBSETS = 30_000


def covering(
    problem: GeometricProblem,
    margin: Margin,
    conflicts: Sets,
    cliques: Sets = (),
    known: Any = None,
    signed: Sequence[Sets] = (),
) -> Formulation:
    """Of a clique at most one point can be right. `known` is a good solution. Rows count from 0.

    A `signed` conflict is two sets: the first is not all right while the second is all wrong.
    """
    from maxagree.formulations.fitting import Fitter  # It is slow to import.

    program = Program(title(problem, "covering model", margin))
    limited = any(isinstance(each, WeightConstraint) for each in problem.constraints)
    allowed = " with allowed weights" if limited else ""
    program.notes.append(f"No solution{allowed} gets all the points of a conflict right.")
    z = count_items(program, problem, margin)
    for k, rows in enumerate(conflicts, 1):
        program.rows.append(conflict_row(f"conflict{k}", rows))
    for k, rows in enumerate(cliques, 1):
        program.rows.append(Row(f"clique{k}", {z[i]: 1 for i in rows}, "<=", 1))
    for k, (right, wrong) in enumerate(signed, 1):
        terms = {z[i]: 1 for i in right} | {z[i]: -1 for i in wrong}
        program.rows.append(Row(f"signed{k}", terms, "<=", len(right) - 1))
    # Equal points share their fate, so a conflict need name only one of them.
    for i, first in sorted(Fitter(problem, margin).merged().duplicates(), key=lambda pair: pair[1]):
        program.rows.append(Row(f"twin{i + 1}", {z[i]: 1, z[first]: -1}, "=", 0))
    return Formulation(program, partial(_decode, problem, margin, known))


def conflict_row(name: str, rows: Sequence[int]) -> Row:
    return Row(name, {f"z{i + 1}": 1 for i in rows}, "<=", len(rows) - 1)


def over(problem: GeometricProblem, margin: Margin, conflicts: Any) -> Formulation:
    """The model over a search's conflicts, over the user's own, or over all there are."""
    # `auto` gives a small problem to brute force, and then all its conflicts can be listed.
    is_small = isinstance(conflicts, Result) and conflicts.method == "brute"
    if conflicts is None or (is_small and "chosen_because" in conflicts.details):
        return covering(problem, margin, all_conflicts(problem, margin))
    if isinstance(conflicts, Result):
        found = conflicts.details
        if "conflicts" not in found and conflicts.method in ("conflicts", "covering"):
            raise InputError("this search kept no conflicts, as under MaxFeatures: leave it out")
        if "conflicts" not in found:
            raise InputError(f"method {conflicts.method} gives no conflicts: use method covering")
        if conflicts.problem != problem or conflicts.margin != margin:
            raise InputError("these conflicts were found for another problem or another margin")
        cliques, signed = found.get("cliques", ()), found.get("signed_conflicts", ())
        model = covering(problem, margin, found["conflicts"], cliques, conflicts.solution, signed)
        if conflicts.status == "stopped":
            model._program.notes.append("The search was stopped, so the optimum is only a bound.")
        return model
    if not isinstance(conflicts, Iterable):
        raise InputError(f"conflicts must be a result or sets of rows, not {quoted(conflicts)}")
    return covering(problem, margin, [_rows(c, k, len(problem)) for k, c in enumerate(conflicts)])


def can_search(problem: Problem) -> bool:
    """Whether the conflict search gives one model under the problem's constraints."""
    return not any(isinstance(each, MaxFeatures | IntegerWeights) for each in problem.constraints)


def all_conflicts(problem: GeometricProblem, margin: Margin) -> Sets:
    """Every minimal conflict of a small instance, from the smallest up."""
    from maxagree.formulations.discrete_fitting import fitter_for  # It is slow to import.

    fitter = fitter_for(problem, margin)
    rows = fitter.merged().firsts.tolist()
    conflicts: list[tuple[int, ...]] = []
    fitting: dict[tuple[int, ...], tuple[int, ...]] = {(): ()}  # Each with its support.
    # Where the solutions form a convex set, Helly's theorem limits the size of a minimal conflict.
    for size in range(1, (fitter.width + 1 if fitter.convex else len(rows)) + 1):
        subsets = []
        for base in fitting:
            subsets += [(*base, row) for row in rows if not base or row > base[-1]]
            if len(subsets) > _MOST_SUBSETS:
                raise InputError(
                    f"{problem!r} has too many conflicts to list for a linear model: "
                    'use formulate(margin, conflicts=solve(problem, "covering", margin))'
                )
        smaller, fitting = fitting, {}
        for subset in subsets:
            if all(part in smaller for part in combinations(subset, size - 1)):
                fit = fitter.fit(subset, smaller[subset[:-1]])
                if fit.solution is None:
                    conflicts.append(subset)
                else:
                    fitting[subset] = fit.support
    return conflicts


def _rows(conflict: Any, k: int, size: int) -> list[int]:
    try:
        rows = sorted(set(map(operator.index, conflict)))
    except TypeError:
        rows = []
    if not rows or rows[0] < 0 or rows[-1] >= size:
        raise InputError(f"conflicts[{k}]: {quoted(conflict)} is not a set of rows 0 to {size - 1}")
    return rows


def _decode(
    problem: GeometricProblem, margin: Margin, known: Any, values: Mapping[str, float]
) -> Any:
    """A solution for the kept rows, or, with a warning, the best there is if they conflict.

    A search's conflicts rule out every better set of rows, but not every equally good one.
    """
    from maxagree.formulations.discrete_fitting import fitter_for  # It is slow to import.

    kept = kept_rows(problem, values)
    fitter = fitter_for(problem, margin)
    solution, missed = fitter.fit_most(sorted(kept, key=lambda i: not fitter.arrays.required[i]))
    if missed:
        claim, remedy = int(problem.weights[kept].sum()), "some were given up"
        count = problem.count(solution, margin) if problem.feasible(solution, margin) else -1
        if known and count < problem.count(known, margin) <= claim:
            solution, remedy = known, "this is the solution that the search found"
        warnings.warn(
            f"the model kept the rows {sorted(missed[0])}, which conflict, so {remedy}; "
            f"it counts {problem.count(solution, margin)} and the model {claim}",
            stacklevel=3,
        )
    return solution

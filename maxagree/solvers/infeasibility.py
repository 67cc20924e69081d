"""Why a problem is infeasible: a small part of its constraints that already cannot be met.

Such a part is an irreducible infeasible subsystem, if nothing more can be left out. It is found by
Junker's QuickXplain, which halves the candidates, so k members of n take about k log n tests.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

from maxagree.exact.margin import Margin
from maxagree.problems import Problem, Result, shipped_class
from maxagree.problems.constraints import RowConstraint, Signs, parts_of
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options

Solve = Callable[[Problem, Options, Budget], Result]

_LEAST_SECONDS, _TIMES_THE_SEARCH = 5, 3
"""The explanation may take the longer of these, within the time limit."""

_FIELDS = {RowConstraint: ("rows",), Signs: ("nonnegative", "nonpositive")}
"""The lists that a constraint is made of. With fewer entries, each asks for less."""


class _Part(NamedTuple):
    constraint: int
    field: str = ""
    entry: Any = None


def with_clash(result: Result, budget: Budget, solve: Solve) -> Result:
    """The result, with `details["clash"]` if its constraints are proved infeasible."""
    problem = result.problem
    if result.status != "infeasible" or not problem.constraints or not shipped_class(problem):
        return result
    scope = budget.grace().child(max(_LEAST_SECONDS, _TIMES_THE_SEARCH * result.seconds))
    clash = _find_clash(
        problem, lambda part: _is_infeasible(part, result.margin, scope, solve), scope.should_stop
    )
    notes = ["time ran out, so a smaller clash may exist"] if scope.cut_short else []
    details = {**result.details, "clash": clash}
    return replace(result, details=details, notes=(*result.notes, *notes), seconds=budget.elapsed())


def _is_infeasible(problem: Problem, margin: Margin, budget: Budget, solve: Solve) -> bool:
    def stop_at_any_solution(count: int, bound: int) -> tuple[int, int]:
        if count >= 0:
            test.stop()
        return count, bound

    test = budget.child(translate=stop_at_any_solution)
    return solve(problem, Options(margin=margin), test).status == "infeasible"


def _find_clash(
    problem: Problem, is_infeasible: Callable[[Problem], bool], should_stop: Callable[[], bool]
) -> list[dict[str, Any]]:
    """For each constraint in the clash, its index and the entries of its lists that are needed.

    `is_infeasible` must say yes only with a proof. So the answer always clashes, and it is merely
    larger if `should_stop` ends the work early.
    """

    def clashes(parts: Sequence[_Part]) -> bool:
        constraints = parts_of(problem, _entries(problem, parts))
        rows = {row for c in constraints if isinstance(c, RowConstraint) for row in c.rows}
        # Weights alone never clash, as w = 0 is allowed. Rows that nothing names play no part.
        return bool(rows) and is_infeasible(
            problem.unconstrained().subject_to(*constraints).take(sorted(rows))
        )

    def needed(given: list[_Part], candidates: list[_Part], given_grew: bool) -> list[_Part]:
        """The candidates without which `given` does not clash. With all of them, it does."""
        if should_stop():
            return candidates
        if given_grew and clashes(given):
            return []
        if len(candidates) == 1:
            return candidates
        first, second = candidates[: len(candidates) // 2], candidates[len(candidates) // 2 :]
        of_second = needed(given + first, second, True)
        return needed(given + of_second, first, bool(of_second)) + of_second

    parts = [part for i in range(len(problem.constraints)) for part in _parts(problem, i)]
    # The earliest parts are the likeliest to stay, so a reason that needs only rows comes first.
    parts.sort(key=lambda part: part.field != "rows")
    return _entries(problem, needed([], parts, False))


def _fields(constraint: Any) -> tuple[str, ...]:
    return next((names for kind, names in _FIELDS.items() if isinstance(constraint, kind)), ())


def _parts(problem: Problem, i: int) -> list[_Part]:
    constraint = problem.constraints[i]
    if not (fields := _fields(constraint)):
        return [_Part(i)]
    return [_Part(i, field, entry) for field in fields for entry in getattr(constraint, field)]


def _entries(problem: Problem, parts: Sequence[_Part]) -> list[dict[str, Any]]:
    entries = []
    for i, own in groupby(sorted(parts), lambda part: part.constraint):
        lists: dict[str, Any] = {field: [] for field in _fields(problem.constraints[i])}
        for part in own:
            if part.field:
                lists[part.field].append(part.entry)
        entries.append({"constraint": i, **lists})
    return entries

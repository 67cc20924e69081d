"""Solutions and results as versioned JSON. Exact numbers are strings."""

import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from maxagree.display.wording import clash_text
from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.exact.numbers import fraction_text, quoted
from maxagree.files import FilePath
from maxagree.formats import own_data
from maxagree.formats.encodings import encoding_to_dict
from maxagree.formats.instance_documents import (
    constraints_to_dict,
    exact_json,
    name_to_json,
    problem_from_dict,
    unspelled,
)
from maxagree.formats.json_objects import (
    RESULT,
    VERSION,
    Document,
    check_format,
    member,
    read_json,
)
from maxagree.formats.source import naming
from maxagree.problems import (
    DOB,
    Assignment,
    Ball,
    GeometricProblem,
    Halfspace,
    MaxCut,
    MaxE2Sat,
    Problem,
    Result,
    Solution,
    shipped_class,
)
from maxagree.problems.constraint_arrays import ConstraintArrays
from maxagree.problems.constraints import parts_of
from maxagree.problems.objective import is_feasible, plain_bound, sign
from maxagree.problems.predicting import in_column_order

_LONG_DETAILS = ("conflicts", "signed_conflicts", "twins", "cliques")  # Too long for a line.


def solution_to_dict(solution: Any) -> Document:
    if not isinstance(solution, Solution):
        return {"data": own_data.encode(solution)}
    if isinstance(solution, Halfspace):
        return {"w": list(map(fraction_text, solution.w)), "t": fraction_text(solution.t)}
    if isinstance(solution, Ball):
        return {"center": list(map(fraction_text, solution.center))}
    return {"assignment": list(solution.values)}


def has_no_solution(document: Mapping[str, Any]) -> bool:
    """Whether this is a result that is infeasible, or was stopped before anything was feasible."""
    return document.get("solution", ...) is None and "status" in document


def solution_from_dict(document: Mapping[str, Any]) -> Solution:
    """From a bare solution object, or from a result that has one under `solution`."""
    if "format" in document:
        check_format(document, RESULT)
    if has_no_solution(document):
        raise InputError(
            f"this result has no solution: its status is {quoted(document.get('status'))}"
        )
    document = member(document, "solution", dict, document)
    keys = [key for key in ("w", "center", "assignment") if key in document]
    if not keys and "data" in document:
        return own_data.decode(document["data"])
    if len(keys) != 1:
        raise InputError("a solution has exactly one of the keys 'w', 'center' and 'assignment'")
    values = member(document, keys[0], list)
    if keys == ["w"]:
        return Halfspace(values, member(document, "t", object, 0))
    return Ball(values) if keys == ["center"] else Assignment(values)


def solution_for(document: Mapping[str, Any], problem: Problem | None) -> Solution:
    """A document's solution, with its coordinates in the order of this problem's columns."""
    solution, own = solution_from_dict(document), member(document, "columns", list, None)
    if own is None or not isinstance(problem, GeometricProblem):
        return solution
    return in_column_order(solution, list(map(str, own)), problem.columns)


def read_solution(path: FilePath, problem: Problem | None = None) -> Solution:
    """Anyone's solution: a line of `solve --json`, a result file or the bare solution object."""
    document = read_json(path)
    with naming(path):
        return solution_for(document, problem)


def result_to_dict(result: Result, row_numbers: Sequence[int] | None = None) -> Document:
    """The object that `solve --json` prints. `row_numbers` are the rows', if not 1, 2, 3, ..."""
    problem, found = result.problem, result.solution is not None
    bounded = result.bound is not None and math.isfinite(result.bound)
    wrong = result.wrong and [
        i + 1 if row_numbers is None else row_numbers[i] for i in result.wrong
    ]
    document: Document = {
        "format": RESULT,
        "version": VERSION,
        "problem": problem.name,
        "size": result.size,
        "count": result.count,
        "bound": int(result.bound) if bounded else None,
        "objective": exact_json(result.objective),
        "objective_bound": exact_json(result.objective_bound) if bounded else None,
        "sense": result.sense,
        "status": result.status,
        "seconds": result.seconds,
        "solution": solution_to_dict(result.solution) if found else None,
        "margin": str(result.margin),
        "profit": None if result.profit is None else str(result.profit),
        "gap": int(result.gap) if found and bounded else None,
        "method": result.method,
        "route": list(result.route),
        "settings": _plain(result.settings),
        "label": problem._provenance.label,
        "positive": name_to_json(result.positive),
        "negative": name_to_json(getattr(problem, "negative", None)),
        "columns": list(problem.columns) if isinstance(problem, GeometricProblem) else None,
        "wrong_rows": wrong,
        "solver_bound": None if result.solver_bound is None else int(result.solver_bound),
        "solver_optimal": bool(result.solver_optimal),
        "interrupted": bool(result.interrupted),
        "notes": list(result.notes),
        "details": _plain({k: v for k, v in result.details.items() if k not in _LONG_DETAILS}),
    }
    if isinstance(problem, DOB):
        document["radius"], document["rays"] = fraction_text(problem.radius), problem.of_rays
    if isinstance(problem, MaxE2Sat):
        hard = int(problem.weights[ConstraintArrays.of(problem).required].sum())
        for key, count in ("soft_weight", result.count), ("soft_bound", result.bound):
            document[key] = None if count is None else int(count) - hard
    if isinstance(problem, MaxCut):
        document["cut"], document["cut_bound"] = map(exact_json, (result.cut, result.cut_bound))
    if "clash" in result.details:
        document["clash"] = clash_text(result, row_numbers)
    return document | constraints_to_dict(problem) | encoding_to_dict(problem)


def result_with_instance(result: Result) -> Document:
    """All that `result_from_dict` and `instance_in` need to rebuild the result."""
    whole = {"details": _plain(result.details), "instance": unspelled(result.problem)}
    return result_to_dict(result) | whole


def result_from_dict(document: Mapping[str, Any], problem: Problem) -> Result:
    """Rebuild a result. Its solution is recounted; its bound is the document's word."""
    check_format(document, RESULT)
    margin = Margin.of(member(document, "margin", object, 0))
    is_own = shipped_class(problem) is None
    if (problem.constraints or is_own) and document.get("status") == "infeasible":
        bound = None
    elif is_own:
        bound = member(document, "bound", int, plain_bound(problem))
    else:
        bound = member(document, "bound", int)
    solution = None
    if not ((problem.constraints or is_own) and has_no_solution(document)):
        solution = solution_for(document, problem)
        _recount(problem, solution, margin, member(document, "count", int), bound)
    details = _plain(member(document, "details", dict, {}))
    try:
        problem.subject_to(*parts_of(problem, details.get("clash", ())))
    except (LookupError, TypeError):
        raise InputError("'clash' does not hold parts of the instance's constraints") from None
    seconds = member(document, "seconds", object, 0)
    if not isinstance(seconds, int | float | Decimal):
        raise InputError(f"'seconds' must be a number, not {quoted(seconds)}")
    return Result(
        problem,
        solution,
        bound,
        method=member(document, "method", str),
        margin=margin,
        route=tuple(map(str, member(document, "route", list, ()))),
        seconds=float(Decimal(seconds)),
        solver_bound=member(document, "solver_bound", int, None),
        solver_optimal=member(document, "solver_optimal", bool, False),
        interrupted=member(document, "interrupted", bool, False),
        notes=tuple(map(str, member(document, "notes", list, ()))),
        details=details,
        settings=settings_in(document),
    )


def settings_in(document: Mapping[str, Any]) -> Document:
    return _plain(member(document, "settings", dict, {}))


def _recount(problem: Problem, solution: Any, margin: Margin, claimed: int, bound: Any) -> None:
    if claimed != (count := problem.count(solution, margin)):
        raise InputError(f"the result claims a count of {claimed}, but its solution counts {count}")
    if bound is None or sign(problem) * (count - bound) > 0:
        side = "below" if problem.sense == "max" else "above"
        raise InputError(f"the result's bound {bound} is {side} its count {count}")
    if not is_feasible(problem, solution, margin):
        raise InputError("the result's solution breaks a constraint")


def _plain(value: Any) -> Any:
    """The same data in the types that `json.dumps` takes."""
    if isinstance(value, Mapping):
        return {str(key): _plain(entry) for key, entry in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    if isinstance(value, Fraction):
        return fraction_text(value)
    return float(value) if isinstance(value, Decimal) else value


def instance_in(document: Mapping[str, Any]) -> Problem:
    """The instance in an instance file or a result file. Keys that are not known are ignored."""
    if document.get("format") == RESULT:
        check_format(document, RESULT)
        if "instance" not in document:
            raise InputError("this result does not hold its instance, as one from ma.write does")
        return problem_from_dict(member(document, "instance", dict))
    return problem_from_dict(document)

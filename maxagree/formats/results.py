"""Putting a saved result to use: with its instance, or with one that is read anew."""

from collections.abc import Mapping
from typing import Any

from maxagree.errors import InputError
from maxagree.exact.numbers import brief, quoted, to_fraction
from maxagree.files import FilePath
from maxagree.formats import documents
from maxagree.formats.encodings import encoding_in
from maxagree.formats.instance_documents import constraints_in, name_from_json
from maxagree.formats.json_objects import RESULT, VERSION, check_format, member, read_json
from maxagree.formats.options import Trained
from maxagree.formats.source import naming
from maxagree.hooks import hook
from maxagree.problems import Problem, Result

Claims = Mapping[str, Any]


def read_result(path: FilePath, problem: Problem | None = None) -> Result:
    """Read a result. The solution is recounted; the bound is not proved anew.

    What `write` saved holds its instance. For what `maxagree solve --json` printed, give the
    `problem`. Its columns may be in another order, and it gains the result's constraints.
    """
    if problem is not None and not isinstance(problem, Problem):
        raise InputError(
            f"read_result takes a problem, such as ma.read(...), not {quoted(problem)}"
        )
    claims = read_json(path)
    with naming(path):
        check_format(claims, RESULT)
        if problem is None:
            if "instance" not in claims:
                raise InputError("this result does not hold its instance: give the problem too")
            return documents.result_from_dict(claims, documents.instance_in(claims))
        _expect_same_question(claims, problem)
        tolerance = documents.settings_in(claims).get("tie_tolerance")
        problem = as_moved_for(claims, under_constraints_of(claims, problem), tolerance)
        return documents.result_from_dict(claims, problem)


def _expect_same_question(claims: Claims, problem: Problem) -> None:
    """The bound is taken on trust, so it must not be moved to another question."""
    said = {
        "problem": member(claims, "problem", str).casefold(),
        "size": claims.get("size"),
        "sense": claims.get("sense"),
        "radius": claims.get("radius") and to_fraction(claims["radius"], "radius"),
    }
    true = {
        "problem": problem.name.casefold(),
        "size": problem.stated_size,
        "sense": problem.objective_sense,
        "radius": getattr(problem, "radius", None),
    }
    for key, value in said.items():
        if value not in (None, true[key]):
            raise InputError(
                f"the result's {key} is {brief(value)}, but the instance's is {brief(true[key])}"
            )
    claimed = constraints_in(claims)
    columns = member(claims, "columns", list, None)
    if columns is not None and len(columns) != len(getattr(problem, "columns", ())):
        raise InputError(f"the result has {len(columns)} columns, which the instance has not")
    if claimed[: len(problem.constraints)] != problem.constraints:
        raise InputError("the instance has constraints under which this result was not found")


def under_constraints_of(claims: Claims, problem: Problem) -> Problem:
    """A result lists the input's own constraints first, and then those that flags added."""
    claimed, own = constraints_in(claims), problem.constraints
    return problem.subject_to(*(claimed[len(own) :] if claimed[: len(own)] == own else claimed))


def as_moved_for(claims: Claims, problem: Problem, tolerance: Any) -> Problem:
    """The points that a result speaks of. Those that were saved with it are moved already."""
    if not tolerance or ("instance" in claims and documents.instance_in(claims) == problem):
        return problem
    return hook("with_ties_restored")(problem, tolerance, member(claims, "version", int, VERSION))


def trained_in(claims: Claims) -> Trained | None:
    """How the table was read that a result was found on, if the result names its columns."""
    if not (columns := member(claims, "columns", list, None)):
        return None
    encoding = encoding_in(claims, list(map(str, columns)))
    return Trained(encoding, name_from_json(claims.get("positive")))

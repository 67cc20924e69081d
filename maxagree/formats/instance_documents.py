"""Instances as versioned JSON. Exact numbers are strings."""

import json
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import singledispatch
from typing import Any

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.matrix import Matrix, times
from maxagree.exact.numbers import quoted, to_fraction, whole_number
from maxagree.exact.sparse import SparseRows
from maxagree.formats import own_data
from maxagree.formats.cells import column_ratios, ratios, rows_json, spell, spell_rows
from maxagree.formats.constraints import constraint_from_dict, constraint_to_dict
from maxagree.formats.encodings import encoding_in, encoding_to_dict
from maxagree.formats.json_objects import (
    INSTANCE,
    VERSION,
    Document,
    check_format,
    member,
)
from maxagree.formats.source import check_size
from maxagree.formats.sparse_points import sparse_json, sparse_matrix
from maxagree.limits import MAX_VARIABLES
from maxagree.problems import (
    DOB,
    PROBLEMS,
    QUBO,
    GeometricProblem,
    LabelledProblem,
    MaxCut,
    MaxE2Sat,
    Problem,
    Provenance,
    item_weights,
    known_class,
    problem_class,
)
from maxagree.problems.constraints import Constraint
from maxagree.problems.signed_weights import Entries, matrix_place


def constraints_in(document: Mapping[str, Any]) -> tuple[Constraint, ...]:
    """The constraints of an instance, or those under which a result was found."""
    return tuple(map(constraint_from_dict, member(document, "constraints", list, ())))


def constraints_to_dict(problem: Problem) -> Document:
    listed = list(map(constraint_to_dict, problem.constraints))
    return {"constraints": listed} if listed else {}


def problem_name(problem: str | type[Problem]) -> str:
    """The name in files of a class, or of a name in any letter case."""
    kind = problem_class(problem)
    if kind not in PROBLEMS.values() and issubclass(kind, tuple(PROBLEMS.values())):
        raise InputError(f"no file holds a {kind.__name__}: read its base class, and build one")
    return kind.name


def problem_to_dict(problem: Problem) -> Document:
    document = unspelled(problem)
    return document | {k: spell_rows(v) for k, v in document.items() if isinstance(v, Matrix)}


def json_text(value: Any) -> str:
    """JSON in which `unspelled` instances become what `problem_to_dict` gives, but sooner."""
    if isinstance(value, dict):
        members = (f"{json.dumps(key)}: {json_text(entry)}" for key, entry in value.items())
        return f"{{{', '.join(members)}}}"
    return rows_json(value) if isinstance(value, Matrix) else json.dumps(value)


def unspelled(problem: Problem) -> Document:
    """The problem's document, with its table of points still a `Matrix`."""
    document: Document = {"format": INSTANCE, "version": VERSION}
    if not isinstance(problem, tuple(PROBLEMS.values())):
        data = own_data.problem_data(problem.unconstrained())
        return document | {"problem": problem.name, "data": data} | constraints_to_dict(problem)
    document |= {"problem": known_class(problem, "saved").name, **_data(problem)}
    if problem.size != len(problem) and not isinstance(problem, QUBO):
        weights = problem.weights
        if getattr(problem, "denominator", 1) == 1:
            # A reduction may pass the limit on whole weights, and such a file could not be read.
            weights = item_weights(weights, len(problem))
        document["weights"] = weights.tolist()
    return document | constraints_to_dict(problem) | encoding_to_dict(problem)


def problem_from_dict(document: Mapping[str, Any]) -> Problem:
    check_format(document, INSTANCE)
    name = member(document, "problem", str)
    if "data" in document:
        problem = own_data.problem_of(name, member(document, "data", dict))
        return problem.subject_to(*constraints_in(document))
    kind = problem_class(problem_name(name))
    problem = _build.dispatch(kind)(kind, document, member(document, "weights", list, None))
    return problem.subject_to(*constraints_in(document))


@singledispatch
def _data(problem: Problem) -> Document:
    """The keys that hold a problem's items."""
    raise InputError(f"a {type(problem).__name__} cannot be saved")


@singledispatch
def _build(kind: Any, document: Mapping[str, Any], weights: Any) -> Problem:
    """The inverse of `_data`. It is chosen by the class `kind` itself, through `dispatch`."""
    raise InputError(f"a {kind.__name__} cannot be read")


@_data.register
def _points_data(problem: GeometricProblem) -> Document:
    check_size(*problem.points.shape, len(problem.points.entries))  # It could not be read back.
    document: Document = {"columns": list(problem.columns)}
    if isinstance(problem.points.stored, SparseRows):
        return document | {"sparse_points": sparse_json(problem.points)}
    return document | {"points": problem.points}


@_build.register(GeometricProblem)
def _build_points(kind: Any, document: Mapping[str, Any], weights: Any, **more: Any) -> Any:
    if "sparse_points" in document:
        width = len(member(document, "columns", list))
        points = sparse_matrix(member(document, "sparse_points", list), width)
    else:
        points = _points(member(document, "points", list))
    problem = kind(points, weights=weights, columns=member(document, "columns", list, None), **more)
    if "encoding" in document:
        problem._set(_provenance=Provenance(encoding=encoding_in(document, problem.columns)))
    return problem


@_data.register
def _ball_data(problem: DOB) -> Document:
    radius = spell(*problem.radius.as_integer_ratio())
    return {"radius": radius, "rays": problem.of_rays, **_points_data(problem)}


@_build.register(DOB)
def _build_ball(kind: Any, document: Mapping[str, Any], weights: Any) -> Problem:
    radius, rays = member(document, "radius", object), member(document, "rays", bool, False)
    return _build_points(kind, document, weights, radius=radius, of_rays=rays)


@_data.register
def _labelled_data(problem: LabelledProblem) -> Document:
    return _points_data(problem) | {
        "labels": problem.labels.tolist(),
        "positive": name_to_json(problem.positive),
        "negative": name_to_json(problem.negative),
    }


@_build.register(LabelledProblem)
def _build_labelled(kind: Any, document: Mapping[str, Any], weights: Any) -> Problem:
    labels = member(document, "labels", list)
    for i, label in enumerate(labels):
        if label not in (1, -1):
            raise InputError(f"row {i + 1}: 'labels' holds 1 or -1, not {quoted(label)}")
    problem = _build_points(kind, document, weights, y=labels, positive=1)
    if "positive" in document:
        with_names(problem, *(name_from_json(document.get(k)) for k in ("positive", "negative")))
    return problem


@_data.register
def _formula_data(problem: MaxE2Sat) -> Document:
    whole_number(problem.n, "the number of variables", 1, MAX_VARIABLES)  # To be read back.
    clauses = [[a] if a == b else [a, b] for a, b in problem.clauses.tolist()]
    document = {"variables": problem.n, "clauses": clauses}
    extra = {"lost_weight": problem.lost_weight, "hard_weight": problem._provenance.hard_weight}
    return document | {key: value for key, value in extra.items() if value}


@_build.register(MaxE2Sat)
def _build_formula(kind: Any, document: Mapping[str, Any], weights: Any) -> Problem:
    n, clauses = member(document, "variables", int), member(document, "clauses", list)
    formula: Problem = kind(
        n, clauses, weights, lost_weight=member(document, "lost_weight", int, 0)
    )
    formula._set(_provenance=Provenance(hard_weight=member(document, "hard_weight", int, None)))
    return formula


@_data.register
def _qubo_data(problem: QUBO) -> Document:
    entries = [[i, j, exact_json(q)] for i, j, q in problem.entries()]
    return {"variables": problem.n, "entries": entries, "sense": problem.objective_sense}


@_build.register(QUBO)
def _build_qubo(kind: Any, document: Mapping[str, Any], weights: Any) -> Problem:
    entries = member(document, "entries", list)
    for k, entry in enumerate(entries):
        if not isinstance(entry, list) or len(entry) != 3:
            raise InputError(f"entry {k + 1}: {quoted(entry)} is not two positions and a number")
    sense = member(document, "sense", str, "min")
    return kind.of_entries(member(document, "variables", int), entries, sense)


@_data.register
def _graph_data(problem: MaxCut) -> Document:
    nodes = problem.nodes
    is_numbered = isinstance(nodes, range) and nodes.step == 1
    names = {"first": nodes[0], "count": len(nodes)} if is_numbered else name_to_json(tuple(nodes))
    document = {"nodes": names, "edges": problem.edges.tolist()}
    if problem.is_plain:
        return document
    return document | {"signs": problem.edge_signs.tolist(), "denominator": problem.denominator}


def exact_json(number: int | Fraction | None) -> int | str | None:
    """A whole number as it is, and any other as its exact text."""
    return spell(*number.as_integer_ratio()) if isinstance(number, Fraction) else number


def with_names(problem: LabelledProblem, positive: Any, negative: Any) -> LabelledProblem:
    """Give a problem that was just built from signs the names of its two sides."""
    problem._set(positive=positive, negative=negative)
    return problem


def _points(rows: list[Any]) -> Matrix:
    if not rows:
        raise InputError("there are no rows")
    for i, row in enumerate(rows):
        if not isinstance(row, list) or not row:
            raise InputError(f"row {i + 1}: {quoted(row)} is not a list of numbers")
        if len(row) != len(rows[0]):
            raise InputError(f"row {i + 1} has {len(row)} values, but row 1 has {len(rows[0])}")
    check_size(len(rows), len(rows[0]))
    columns = [list(map(str, column)) for column in zip(*rows, strict=True)]
    return Matrix.of_ratios(column_ratios(columns, matrix_place))


@_build.register(MaxCut)
def _build_graph(kind: Any, document: Mapping[str, Any], weights: Any) -> Problem:
    nodes, ends = _nodes(document), member(document, "edges", list)
    if weights is not None and len(weights) != len(ends):
        raise InputError(f"there are {len(weights)} weights for {len(ends)} edges")
    n = len(nodes)
    for i, pair in enumerate(ends):
        match pair:
            case [u, v] if type(u) is type(v) is int and 0 <= u < n and 0 <= v < n:
                continue
        raise InputError(f"edge {i + 1}: {quoted(pair)} is not two positions in 'nodes'")
    signs = member(document, "signs", list, [1] * len(ends))
    if len(signs) != len(ends) or not all(type(s) is int and abs(s) == 1 for s in signs):
        raise InputError(f"'signs' must hold 1 or -1 for each of the {len(ends)} edges")
    if (denominator := member(document, "denominator", int, 1)) < 1:
        raise InputError(f"'denominator' must be positive, not {denominator}")
    above, below = ratios(list(map(str, weights or [1] * len(ends))), lambda i: f"edge {i + 1}")
    pairs, signed = np.array(ends, np.int64).reshape(-1, 2), above * np.array(signs, np.int64)
    graph = kind.of_edges(nodes, Entries.of_ratios(pairs, signed, times(below, denominator)))
    # A part of a graph keeps the denominator of the whole, and a saved count is in those units.
    factor = max(denominator // graph.denominator, 1)
    scaled = times(graph.weights, factor) if factor > 1 else graph.weights
    graph._set(weights=scaled, denominator=graph.denominator * factor)
    return graph


def _nodes(document: Mapping[str, Any]) -> Sequence[Any]:
    if isinstance(numbered := document.get("nodes"), dict):
        first, count = member(numbered, "first", int), member(numbered, "count", int)
        return range(first, first + whole_number(count, "the count of nodes", 1, MAX_VARIABLES))
    nodes = name_from_json(member(document, "nodes", list))
    if len(set(nodes)) < len(nodes):
        raise InputError("two nodes have the same name")
    return nodes


def name_to_json(name: Any) -> Any:
    """A label or a node. Anything but a number, a word or a tuple of them is kept as its text."""
    if isinstance(name, np.generic):
        name = name.item()
    if isinstance(name, tuple):
        return [name_to_json(part) for part in name]
    if isinstance(name, Fraction | Decimal):
        return {"number": str(name)}
    return name if name is None or isinstance(name, str | int | float) else str(name)


def name_from_json(name: Any) -> Any:
    if isinstance(name, list):
        return tuple(map(name_from_json, name))
    if isinstance(name, dict):
        return to_fraction(member(name, "number", str))
    return float(name) if isinstance(name, Decimal) else name

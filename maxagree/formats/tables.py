"""From a table of text cells to a problem."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.matrix import times
from maxagree.exact.numbers import quoted
from maxagree.formats.classes import class_keys, read_classes
from maxagree.formats.coordinates import read_numbers
from maxagree.formats.options import Options, Reading
from maxagree.formats.roles import Roles, find_roles
from maxagree.formats.table import Table
from maxagree.problems import (
    DOB,
    GeometricProblem,
    LabelledProblem,
    Provenance,
    item_weights,
    problem_class,
)


def table_to_problem(table: Table, options: Options) -> Reading:
    kind = problem_class(options.problem or "bsh")
    if not issubclass(kind, GeometricProblem):
        raise InputError(f"this is a table of points, which is no {kind.name} instance")
    labelled = issubclass(kind, LabelledProblem)
    if not labelled and (options.positive is not None or options.balanced):
        flag = "--balanced" if options.balanced else "--positive"
        raise InputError(f"{flag} needs a problem with labels, which {kind.name} is not")
    roles = find_roles(table, options, labelled)
    label = roles.label if labelled else None
    if labelled and label is None:
        raise InputError("there is no column of labels beside the coordinates")
    points, weights, encoding = read_numbers(table, roles._replace(label=label), options)
    arguments: dict[str, Any] = {"columns": encoding.names, "weights": weights}
    if label is not None:
        arguments["y"], arguments["positive"] = _labels(table, roles, options)
    if kind is DOB and options.radius is not None:
        arguments["radius"] = options.radius
    problem = kind(points, **arguments)
    if not isinstance(problem, LabelledProblem) or label is None:
        problem._set(_provenance=Provenance(encoding=encoding))
        return Reading(problem, table.rows, table.notes)
    if problem.negative is None:
        encoding = replace(encoding, classes=tuple(map(str, dict.fromkeys(arguments["y"]))))
    if options.balanced or encoding.class_weights:
        encoding = replace(encoding, class_weights=_balance(problem, table.notes))
    problem._set(_provenance=Provenance(table.name(label), label + 1, encoding=encoding))
    return Reading(problem, table.rows, table.notes)


def _labels(table: Table, roles: Roles, options: Options) -> tuple[list[Any], Any]:
    """Each row's class, and the positive one. A data frame's classes keep their own types."""
    j, asked = roles.label, options.positive
    assert j is not None
    if asked is None and options.trained is not None:
        asked = options.trained.positive
    if asked is None and j == table.label:
        asked = table.positive
    cells, place = table.columns[j], partial(table.place, j=j)
    if options.positive is None and asked is not None and len(set(cells)) == 1:
        # A saved positive class need not occur: then all rows are negative.
        labels, _ = read_classes(cells, None, place, table.notes)
        key = class_keys([])
        return labels, labels[0] if key(labels[0]) == key(asked) else asked
    labels, positive = read_classes(cells, asked, place, table.notes)
    if roles.guessed and len(set(labels)) == 1 < len(labels):
        raise InputError(
            f"{table.column(j)} would be the label, but has only the class {quoted(labels[0])}; "
            "choose the label with --label"
        )
    if table.values is None:
        return labels, positive
    own = dict(zip(reversed(labels), reversed(table.values[j]), strict=True))
    return [own[label] for label in labels], own.get(positive)


def _balance(problem: LabelledProblem, notes: list[str]) -> tuple[int, int]:
    """Give the classes of a new problem equal weight, by the least whole factors that do."""
    negatives, positives = (int(problem.weights[problem.labels == s].sum()) for s in (-1, 1))
    if not negatives or not positives:
        raise InputError("--balanced needs rows of two classes")
    common = math.gcd(negatives, positives)
    factors = positives // common, negatives // common
    weights = times(problem.weights, np.where(problem.labels < 0, *factors))
    problem._set(weights=item_weights(weights, len(problem)))
    notes.append(f"balanced: a negative row counts {factors[0]}, and a positive row {factors[1]}")
    return factors

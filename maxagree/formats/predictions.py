"""Applying a saved answer to the rows of a file."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted
from maxagree.files import FilePath
from maxagree.formats import documents
from maxagree.formats.cells import MISSING_WORDS, spell_entries
from maxagree.formats.classes import class_keys
from maxagree.formats.coordinates import read_numbers
from maxagree.formats.instance_documents import name_from_json
from maxagree.formats.json_objects import member, read_json
from maxagree.formats.options import Options, Trained
from maxagree.formats.reading import read_content
from maxagree.formats.results import trained_in
from maxagree.formats.roles import find_roles
from maxagree.formats.source import naming
from maxagree.formats.table import Table
from maxagree.problems import (
    DOB,
    Ball,
    GeometricProblem,
    Halfspace,
    LabelledProblem,
    Problem,
    problem_class,
)
from maxagree.problems.columns import Encoding, default_names
from maxagree.problems.predicting import class_names, encoding_of, in_halfspace


class Predictions(NamedTuple):
    labels: list[Any]
    """One for each row of the file; None for a row that lacks a value."""
    right: int
    judged: int
    """The number of rows that have both a known class of their own and a prediction."""
    notes: Sequence[str]


def predict_file(result: FilePath, data: FilePath, options: Options) -> Predictions:
    claims = read_json(result)
    with naming(result):
        solution = documents.solution_from_dict(claims)
        if not isinstance(solution, Halfspace | Ball):
            raise InputError("only a halfspace or a ball can be applied to new rows")
        dimension = len(solution.w if isinstance(solution, Halfspace) else solution.center)
        trained = trained_in(claims) or Trained(Encoding.of_names(default_names(dimension)))
        if (named := len(trained.encoding.features)) != dimension:
            raise InputError(f"there are {named} columns for {dimension} coordinates")
        kind = problem_class(member(claims, "problem", str, "bsh"))
        labelled = issubclass(kind, LabelledProblem) and isinstance(solution, Halfspace)
        negative = name_from_json(claims.get("negative"))
        if trained.positive is None:  # A bare solution does not name its classes.
            trained, negative = trained._replace(positive=1), -1
        radius, rays = member(claims, "radius", object, 1), member(claims, "rays", bool, False)
    options = replace(options, trained=trained)
    with naming(data):
        content = read_content(data, options)
        table = content if isinstance(content, Table) else _as_table(content.problem)
        total, roles = len(table), find_roles(table, options, labelled=False)
        table.fill_all([] if roles.label is None else [roles.label])
        # A row that lacks its label is still to be predicted.
        points = read_numbers(table, roles._replace(label=None, weight=None), options).points
    if isinstance(solution, Ball):
        with naming(result):
            inside = DOB(points, radius, of_rays=rays).satisfied(solution)
    else:
        inside = in_halfspace(solution, points)
    sides = class_names(negative, trained.positive).tolist() if labelled else [0, 1]
    labels: list[Any] = [None] * total
    for row, side in zip(table.rows or range(1, total + 1), inside.tolist(), strict=True):
        labels[row - 1] = sides[side]
    if roles.label is None or not labelled:
        return Predictions(labels, 0, 0, table.notes)
    known = [*sides, *(trained.encoding.classes or ())]
    # If the result does not list the classes that stood against the positive one, any may.
    is_open = negative is None and trained.encoding.classes is None
    return Predictions(labels, *_score(table, roles.label, inside, known, is_open), table.notes)


def _as_table(problem: Problem) -> Table:
    if not isinstance(problem, GeometricProblem):
        raise InputError(f"a {problem.name} instance has no points to predict")
    entries, width = problem.points.sparse(), problem.dimension
    texts = spell_entries(entries.values, problem.points.denominators[entries.rows])
    lines = range(1, len(problem) + 1)
    table = Table.of_entries(list(problem.columns), lines, entries.rows, entries.columns, texts)
    table.positional = not encoding_of(problem).named
    if isinstance(problem, LabelledProblem):
        negative, positive = map(str, class_names(problem.negative, problem.positive))
        table.columns.append(np.where(problem.labels > 0, positive, negative).tolist())
        table.names, table.label = [*problem.columns, "(label)"], width
    return table


def _score(
    table: Table, label: int, inside: np.ndarray, known: list[Any], is_open: bool
) -> tuple[int, int]:
    """How many predictions are right, and how many were judged. `known[1]` is positive."""
    key = class_keys(known)
    classes, cells = set(map(key, known)), table.columns[label]
    verdicts, strange = [], []
    for i, (cell, side) in enumerate(zip(cells, inside.tolist(), strict=True)):
        is_gap = cell.strip().casefold() in MISSING_WORDS
        if key(cell) in classes or (is_open and not is_gap):
            verdicts.append((key(cell) == key(known[1])) == side)
        elif not is_gap:
            strange.append(i)
    if strange:
        table.notes.append(
            f"{table.place(strange[0], label)}: {quoted(cells[strange[0]])} is not a class of the "
            f"result, so the accuracy leaves out such rows ({len(strange)} in all)"
        )
    return sum(verdicts), len(verdicts)

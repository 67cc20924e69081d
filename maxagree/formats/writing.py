"""Writing an instance or a result exactly, in the format that the file's suffix names."""

import csv
import io
from pathlib import PurePath
from typing import Any

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted
from maxagree.files import FilePath, atomic, protecting
from maxagree.formats.cells import MISSING_NUMBERS, MISSING_WORDS, looks_numeric, spell_rows
from maxagree.formats.classes import read_classes
from maxagree.formats.dimacs import dimacs_text
from maxagree.formats.documents import result_with_instance
from maxagree.formats.guessing import is_id, is_label_name, is_weight
from maxagree.formats.instance_documents import json_text, unspelled
from maxagree.formats.marks import settle_decimal_mark
from maxagree.formats.reading import suffix
from maxagree.formats.source import COMPRESSIONS, naming
from maxagree.formats.table import LABEL, WEIGHT, Table
from maxagree.problems import (
    DOB,
    PROBLEMS,
    GeometricProblem,
    LabelledProblem,
    MaxE2Sat,
    Problem,
    Result,
    known_class,
)
from maxagree.problems.constraints import decline
from maxagree.problems.labels import signs, some
from maxagree.problems.predicting import class_names


def write(value: Problem | Result, path: FilePath, *, format: str | None = None) -> None:
    """Write an instance, or a result with its instance. The file is written whole or not at all.

    `.json` holds anything, and reads back equal. `.csv` holds points, classes and weights, but not
    the kind of problem. `.cnf` and `.wcnf` hold formulas. Constraints need `.json`,
    but for `Required` in `.wcnf`. A further `.gz`, `.bz2` or `.xz` compresses. `format` overrides
    the suffix; `wcnf2022` is WCNF without a header.
    """
    with naming(path):
        text = _text(value, format or suffix(path))
    # Only JSON holds all that was in the file: a table has lost its skipped columns, say.
    source = (value if isinstance(value, Problem) else value.problem)._provenance.path
    inputs = [source] if source and (suffix(source), suffix(path)) != ("json", "json") else []
    with protecting(inputs):
        save(path, text)


def save(path: FilePath, text: str) -> None:
    """Write text atomically, compressed if the name's suffix says so."""
    data = text.encode()
    if compression := COMPRESSIONS.get(PurePath(path).suffix.lower()):
        data = compression.compress(data)
    with atomic(path) as scratch:
        scratch.write_bytes(data)


def _text(value: Any, form: str) -> str:
    if not isinstance(value, Problem | Result):
        raise InputError(f"only a problem or a result can be written, not {quoted(value)}")
    if form == "json":
        document = unspelled(value) if isinstance(value, Problem) else result_with_instance(value)
        return json_text(document) + "\n"
    if isinstance(value, Problem) and isinstance(value, tuple(PROBLEMS.values())):
        known_class(value, f"written as .{form}")
    forms: tuple[str, ...] = ()
    if isinstance(value, MaxE2Sat):
        forms = ("cnf", "wcnf", "wcnf2022")
        if form in forms:
            return dimacs_text(value, form)
    # A table would turn rays into points, which is another instance.
    if isinstance(value, GeometricProblem) and not (isinstance(value, DOB) and value.of_rays):
        forms = ("csv", "tsv")
        if form in forms:
            decline(value, "a table, unlike a .json file,")
            if isinstance(value, DOB) and value.radius != 1:
                raise InputError("a table cannot hold the ball's radius; write .json")
            return _table_text(value, "," if form == "csv" else "\t")
    choice = " or ".join(f".{name}" for name in ("json", *forms[:2]))
    raise InputError(f"this {type(value).__name__} can only be written as {choice}")


def _table_text(problem: GeometricProblem, delimiter: str) -> str:
    names, columns = _coordinates(problem, delimiter)
    if problem.size != len(problem):
        names.append(WEIGHT)
        columns.append(list(map(str, problem.weights.tolist())))
    if isinstance(problem, LabelledProblem):
        name, labels = _labels(problem)
        names.append(name)
        columns.append(labels)
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    writer.writerow(names)
    writer.writerows(zip(*columns, strict=True))
    return text.getvalue()


def _coordinates(problem: GeometricProblem, delimiter: str) -> tuple[list[str], list[list[str]]]:
    """Names and columns which reading takes as coordinates, with no doubt about their numbers."""
    names = [name if _plain(name) else _prefixed(name) for name in problem.columns]
    columns = list(map(list, zip(*spell_rows(problem.points), strict=True)))
    table = Table(list(columns), names, delimiter=delimiter)
    for j, name in enumerate(names):
        is_label = is_label_name(name) and not isinstance(problem, LabelledProblem)
        if is_label or is_id(table, j) or is_weight(table, j):
            names[j] = f"{name}_value"
    try:
        settle_decimal_mark(table, list(range(len(columns))), None)
    except InputError:  # Unlike 1.125, the number 1.1250 has no thousands.
        columns = [[cell + "0" if "." in cell else cell for cell in cells] for cells in columns]
    return names, columns


def _labels(problem: LabelledProblem) -> tuple[str, list[str]]:
    """The label column's name and cells, from which reading gives the same classes and signs."""
    sides = list(map(str, class_names(problem.negative, problem.positive).tolist()))
    is_positive = (problem.labels > 0).tolist()
    used = sorted(set(is_positive))
    classes = [sides[side] for side in used]
    for name in classes:
        is_formula = name.startswith(("=", "+", "-", "@")) and not looks_numeric(name)
        is_text = name.isprintable() and name == name.strip()
        if is_formula or not is_text or name.casefold() in MISSING_WORDS:
            raise InputError(f"a table cannot hold the class {quoted(name)} as text; write .json")
    read, positive = read_classes(classes, None, str, [])
    if len(set(read)) < len(used):
        raise InputError(f"a table cannot tell {some(sides, 2)} apart; write .json")
    cells = [sides[side] for side in is_positive]
    if (signs(read, len(read), positive)[0] > 0).tolist() == used:
        return LABEL, cells
    return f"{LABEL} (positive: {sides[1]})", cells


def _prefixed(name: str) -> str:
    return "x_" + "".join(letter if letter.isprintable() else " " for letter in name)


def _plain(word: Any) -> bool:
    """Whether a word reads back as itself, and no spreadsheet will run it as a formula."""
    return (
        isinstance(word, str)
        and word[:1].isalpha()
        and word.isprintable()
        and word.strip().casefold() not in MISSING_NUMBERS | {LABEL, WEIGHT}
        and not looks_numeric(word)
    )

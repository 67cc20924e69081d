"""Reading an instance or a result, in whichever format the file has."""

import os
import re
import warnings
from dataclasses import fields, replace
from pathlib import PurePath
from typing import Any

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted
from maxagree.files import FilePath
from maxagree.formats import arrays, documents, graphs
from maxagree.formats.arff import read_arff
from maxagree.formats.delimited import read_delimited
from maxagree.formats.dimacs import read_dimacs
from maxagree.formats.instance_documents import problem_name, with_names
from maxagree.formats.json_objects import parse_json
from maxagree.formats.libsvm import read_libsvm
from maxagree.formats.options import FORMATS, Options, Reading
from maxagree.formats.source import (
    COMPRESSIONS,
    NPY_SIGNATURE,
    decode,
    display_name,
    naming,
    read_bytes,
)
from maxagree.formats.table import Table
from maxagree.formats.tables import table_to_problem
from maxagree.problems import (
    DOB,
    QUBO,
    GeometricProblem,
    LabelledProblem,
    MaxCut,
    Problem,
    problem_class,
)

SUFFIXES = {name: name for name in FORMATS} | {"tsv": "csv", "svm": "libsvm", "dimacs": "cnf"}
_NOT_ONLY_FOR_TABLES = ("problem", "radius", "maximize", "soften", "encoding", "format", "trained")
_HARMLESS = ("one_hot", "drop_missing")  # A batch may give these to inputs of all kinds.
_LIBSVM_ROW = re.compile(
    r"^[ \t]*+[+-]?[\d.]++[ \t]++(?:qid:\S++[ \t]++)?\d++:[^\s:]++(?:[ \t]++\d++:|[ \t]*+(?:#|$))",
    re.M,
)


def read(
    path: FilePath | Any, problem: str | type[Problem] | None = None, **keywords: Any
) -> Problem:
    """Read an instance from a file or a data frame.

    The file is a table, ARFF, LIBSVM, .npy, DIMACS, an edge list or JSON, and may be compressed.
    What is ambiguous is refused, and whatever is skipped or reinterpreted gives a warning.

    Args:
        path: The file, `-` for standard input, or a data frame.
        problem: A class or its name. By default `bsh` for a table, and otherwise the file's own.
        **keywords: The commands' reading flags, which the manual's page on formats lists:
            `label="ill"`, `skip="2-4"`, `one_hot=True`, `thresholds=9` and so on.
    """
    options = Options(problem=None if problem is None else problem_name(problem), **keywords)
    if hasattr(path, "columns"):
        options = arrays.by_frame_names(options, path)
    reading = read_instance(path, options)
    for note in reading.notes:
        warnings.warn(f"{display_name(path)}: {note}", stacklevel=2)
    return reading.problem


def suffix(path: FilePath) -> str:
    """The suffix that tells the format: `csv` for DATA.CSV.gz."""
    name = PurePath(PurePath(path).name.lower())
    return (PurePath(name.stem) if name.suffix in COMPRESSIONS else name).suffix[1:]


def read_instance(path: FilePath, options: Options, *, name: str | None = None) -> Reading:
    """Read a file, with its notes. Errors call it `name`, or else by its path."""
    if not isinstance(path, str | os.PathLike) and not hasattr(path, "columns"):
        raise InputError(f"read takes a path or a data frame, not {quoted(path)}")
    with naming(name or path):
        if options.radius is not None:
            if options.problem not in (None, DOB.name):
                raise InputError(f"--radius is for the problem dob, not {options.problem}")
            options = replace(options, problem=DOB.name)
        content = read_content(path, options)
        if isinstance(content, Table):
            reading = table_to_problem(content, options)
        else:
            reading = content._replace(problem=_as_asked(content.problem, options))
        if options.maximize:
            reading = reading._replace(problem=_maximizing(reading.problem))
    is_file = isinstance(path, str | os.PathLike) and path != "-"
    source = os.path.abspath(path) if is_file else None
    provenance = reading.problem._provenance._replace(notes=tuple(reading.notes), path=source)
    reading.problem._set(_provenance=provenance)
    return reading


def read_content(path: FilePath | Any, options: Options) -> Table | Reading:
    """A table, whose columns have no roles yet, or else the file's own instance."""
    if options.format not in (None, *FORMATS):
        raise InputError(
            f"there is no format {quoted(options.format)}; there are {', '.join(FORMATS)}"
        )
    if hasattr(path, "columns"):
        return arrays.read_frame(path)
    data, form = read_bytes(path), options.format or SUFFIXES.get(suffix(path))
    if form == "npy" or data.startswith(NPY_SIGNATURE):
        return arrays.read_npy(data)
    text = decode(data, options.encoding)
    del data
    if form in (None, "cnf") and not options.format and graphs.is_dimacs_graph(text):
        form = "graph"
    if form == "csv" and not options.format and options.problem in (MaxCut.name, QUBO.name):
        raise InputError(
            f"a table is no {options.problem} instance; for a list of entries under a line of two "
            "counts, give --input-format graph"
        )
    form = form or _format_of(text, options)
    if form == "csv":
        return read_delimited(text, options)
    if form in ("arff", "libsvm"):
        return read_arff(text) if form == "arff" else read_libsvm(text)
    for option in fields(options):
        is_given = getattr(options, option.name) is not option.default
        if is_given and option.name not in (*_NOT_ONLY_FOR_TABLES, *_HARMLESS):
            raise InputError(f"--{option.name} is for tables, and this is {form.upper()}")
    if form == "json":
        return Reading(documents.instance_in(parse_json(text)))
    if form == "graph" and options.problem == QUBO.name:
        return graphs.read_qubo(text)
    if form == "graph":
        return graphs.read_graph(text, loops=options.format == "graph")
    return read_dimacs(text, headerless=form == "wcnf", soften=options.soften)


def _format_of(text: str, options: Options) -> str:
    """For a file whose suffix says nothing."""
    start = text[:1_000_000]
    if re.match(r'\s*\{\s*"', start):
        return "json"
    if re.match(r"(?:\s++|%.*+)*+@(?:relation|attribute)\s", start, re.I):
        return "arff"
    if options.problem in (MaxCut.name, QUBO.name):
        return "graph"
    if options.problem is None and graphs.is_edge_list(start):
        raise InputError(graphs.advice_on_edge_list(text))
    if options.problem == "max2sat" or re.search(r"^[ \t]*p[ \t]+w?cnf\b", start, re.M):
        return "cnf"
    if re.search(r"\A(?:c.*\n)*+(?:\d++(?: -?\d++)++\n)*+h(?: -?\d++)+ 0$", start, re.M):
        return "wcnf"
    if _LIBSVM_ROW.search(start):
        return "libsvm"
    return "csv"


def _maximizing(problem: Problem) -> QUBO:
    if not isinstance(problem, QUBO):
        raise InputError(f"--maximize is for the problem qubo, not {problem.name}")
    return problem.maximizing()


def _as_asked(problem: Problem, options: Options) -> Problem:
    """The same rows as the class that the options name. Nothing is reduced."""
    kind = type(problem)
    if options.problem not in (None, problem.name):
        kind = problem_class(options.problem)
    if kind is type(problem) and options.radius is None:
        return problem
    if problem.constraints:
        return _as_asked(problem.unconstrained(), options).subject_to(*problem.constraints)
    if isinstance(problem, GeometricProblem) and issubclass(kind, GeometricProblem):
        shared: dict[str, Any] = {"weights": problem.weights, "columns": problem.columns}
        if kind is DOB:
            radius = 1 if options.radius is None else options.radius
            return DOB(problem.points, radius, of_rays=getattr(problem, "of_rays", False), **shared)
        if not issubclass(kind, LabelledProblem):
            return kind(problem.points, **shared)
        if isinstance(problem, LabelledProblem):
            signed = kind(problem.points, problem.labels, positive=1, **shared)
            return with_names(signed, problem.positive, problem.negative)
    raise InputError(f"this is a {problem.name} instance, which cannot be read as {kind.name}")

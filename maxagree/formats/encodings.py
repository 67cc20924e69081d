"""An `Encoding` as JSON, which lets `predict` and `check` read rows as the solve read them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted
from maxagree.formats.json_objects import Document, member
from maxagree.problems import Problem
from maxagree.problems.columns import AT_MOST, EQUALS, IS_MISSING, Encoding, Feature


def encoding_to_dict(problem: Problem) -> Document:
    """The key `encoding`, if the problem was read from a table."""
    encoding = problem._provenance.encoding
    if encoding is None or encoding.names != getattr(problem, "columns", None):
        return {}
    document = {key: value for key, value in asdict(encoding).items() if value is not None}
    document = {k: list(v) if isinstance(v, tuple) else v for k, v in document.items()}
    document["features"] = [list(f) if f.test else f.column for f in encoding.features]
    return {"encoding": document}


def encoding_in(document: Mapping[str, Any], names: Sequence[str]) -> Encoding:
    """The encoding of the coordinates with these names. Without the key, the names tell it."""
    stored = member(document, "encoding", dict, None)
    if stored is None:
        return _of_names(names, member(document, "label", str, None))
    columns = _listed(stored, "columns", str) or ()
    inputs = _listed(stored, "inputs", int) or ()
    factors = _listed(stored, "class_weights", int)
    if factors is not None and (len(factors) != 2 or min(factors) < 1):
        raise InputError("'class_weights' must be two positive integers")
    encoding = Encoding(
        columns,
        inputs,
        tuple(map(_feature, member(stored, "features", list))),
        named=member(stored, "named", bool),
        label=member(stored, "label", int, None),
        weight=member(stored, "weight", int, None),
        classes=_listed(stored, "classes", str),
        decimal=member(stored, "decimal", str, None),
        missing=_listed(stored, "missing", str),
        header=member(stored, "header", bool, None),
        thresholds=member(stored, "thresholds", int, None),
        class_weights=factors,
    )
    in_range = {*inputs, encoding.label or 0, encoding.weight or 0} <= set(range(len(columns)))
    is_whole = in_range and {feature.column for feature in encoding.features} <= set(inputs)
    if not is_whole or encoding.names != tuple(names):
        raise InputError("'encoding' does not describe the coordinates in 'columns'")
    return encoding


def _listed(document: Mapping[str, Any], key: str, kind: type) -> Any:
    values = member(document, key, list, None)
    if values is None:
        return None
    return tuple(member({key: value}, key, kind) for value in values)


def _feature(stored: Any) -> Feature:
    match stored:
        case int(column):
            return Feature(column)
        case [int(column), str(test), str(value)] if test in (EQUALS, AT_MOST, IS_MISSING):
            return Feature(column, test, value)
    raise InputError(f"{quoted(stored)} in 'encoding' is no column's position, and no test of one")


def _of_names(names: Sequence[str], label: str | None) -> Encoding:
    encoding = Encoding.of_names(names)
    if label is None:
        return encoding
    columns = [*encoding.columns, label]
    # Without a header, the columns were called after their positions: x1 may be the label.
    if all(name[:1] == "x" and name[1:].isdecimal() and len(name) < 7 for name in columns):
        places = [int(name[1:]) - 1 for name in columns]
        if min(places) >= 0:
            return Encoding(
                tuple(f"x{j + 1}" for j in range(max(places) + 1)),
                tuple(places[:-1]),
                tuple(f._replace(column=places[f.column]) for f in encoding.features),
                named=False,
                label=places[-1],
            )
    return replace(encoding, columns=tuple(columns), label=len(columns) - 1)

"""Rows that are given in Python, as the points of a problem that was read from a table."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.matrix import Matrix
from maxagree.formats.arrays import read_frame, read_rows
from maxagree.formats.coordinates import read_numbers
from maxagree.formats.matching import match_columns
from maxagree.formats.options import Options, Trained
from maxagree.formats.roles import Roles
from maxagree.formats.table import WEIGHT, Table
from maxagree.problems.columns import Encoding


def fit_encoding(X: Any, thresholds: int | None = None, weights: Any = None) -> Encoding:
    """What `read(..., thresholds=N)` makes of all columns of a data frame or an array."""
    table = read_frame(X) if hasattr(X, "columns") else read_rows(X)
    width, weight = len(table.columns), None
    if weights is not None:
        table.columns.append(list(map(str, np.asarray(weights).tolist())))
        table.names = table.names and [*table.names, WEIGHT]
        weight = width
    roles = Roles(None, weight, list(range(width)))
    encoding = read_numbers(table, roles, Options(thresholds=thresholds)).encoding
    return replace(encoding, columns=encoding.columns[:width], weight=None)


def one_hot(frame: Any) -> tuple[Matrix, tuple[str, ...]]:
    """The points of a data frame, with a coordinate for each declared category, and their names."""
    encoding = fit_encoding(frame)
    return encode_rows(frame, encoding), encoding.names


def encode_rows(X: Any, encoding: Encoding) -> Matrix:
    """The coordinates of new rows: by name from a data frame, and by position from an array.

    An array holds the columns that were read, in their order, or else the coordinates themselves.
    """
    dimension, inputs = len(encoding.features), encoding.inputs
    is_plain = not encoding.missing and not any(feature.test for feature in encoding.features)
    if hasattr(X, "columns"):
        if is_plain and _holds_numbers(X, encoding.names):  # Then there is no text to read.
            return Matrix.of(X[list(encoding.names)])
        table = read_frame(X)
        is_array = table.positional and set(encoding.columns).isdisjoint(table.names or ())
        if not is_array or len(table.columns) != len(inputs):
            return _encoded(table, encoding)
    else:
        shape = np.shape(X) if hasattr(X, "shape") else np.shape(np.array(X, dtype=object))
        width = shape[1] if len(shape) > 1 else 1
        if is_plain or isinstance(X, Matrix) or width != len(inputs):
            points = Matrix.of(X)
            if points.shape[1] != dimension:
                raise InputError(
                    f"the solution has {dimension} coordinates, but the rows have "
                    f"{points.shape[1]}; give a table with one row for each point"
                )
            return points
        table = read_rows(X)
    table.names = [encoding.columns[j] for j in inputs]
    return _encoded(table, encoding)


def _holds_numbers(frame: Any, names: tuple[str, ...]) -> bool:
    if not set(names) <= set(frame.columns):
        return False
    columns = (np.asarray(frame[name]) for name in names)
    return all(column.dtype.kind in "biuf" and np.isfinite(column).all() for column in columns)


def _encoded(table: Table, encoding: Encoding) -> Matrix:
    features = match_columns(table, encoding, list(range(len(table.columns)))).features
    table.notes.clear()  # To go by position is no news in Python.
    roles = Roles(None, None, list(dict.fromkeys(feature.column for feature in features)), features)
    points = read_numbers(table, roles, Options(trained=Trained(encoding))).points
    for note in table.notes:
        warnings.warn(note, stacklevel=5)
    return points

"""numpy's .npy files and data frames, as tables. Arrays of objects are pickles: never opened."""

import io
import math
from dataclasses import replace
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy

from maxagree.errors import InputError
from maxagree.exact.numbers import is_list
from maxagree.formats.options import Options
from maxagree.formats.source import check_size
from maxagree.formats.table import Table, are_positions
from maxagree.problems.columns import declared_categories


def read_npy(data: bytes) -> Table:
    """A matrix, a vector (one column), or records whose fields name the columns."""
    array = _array(data)
    if array.dtype.names and array.ndim == 1:
        names, columns = list(array.dtype.names), [array[name] for name in array.dtype.names]
    else:
        names, columns = None, list(array.reshape(len(array), -1).T)
    for j, column in enumerate(columns):
        if column.ndim != 1 or column.dtype.kind not in "biufU" or not column.itemsize:
            raise InputError(f"column {j + 1} holds {column.dtype}, not real numbers or words")
    typed = {j for j, column in enumerate(columns) if column.dtype.kind != "U"}
    return Table([_texts(c + 0 if c.dtype == bool else c) for c in columns], names, typed=typed)


def read_frame(frame: Any) -> Table:
    """A data frame. What it marks as missing becomes an empty cell."""
    names = [str(name) for name in frame.columns]
    if len(set(names)) < len(names):
        raise InputError("two columns of the data frame have the same name")
    if not names or not len(frame):
        raise InputError("there are no rows" if names else "there are no columns")
    check_size(len(frame), len(names))
    table = _table([frame[name] for name in frame.columns])
    table.names, table.positional = names, are_positions(names)
    table.categorical = declared_categories(frame)
    return table


def read_rows(rows: Any) -> Table:
    """An array, a sparse matrix or a list of rows, which may hold text and gaps."""
    if hasattr(rows, "toarray"):
        check_size(*rows.shape)
        rows = rows.toarray()
    array = rows if isinstance(rows, np.ndarray) else np.array(rows, dtype=object)
    if array.ndim not in (1, 2) or not array.size:
        raise InputError("give a table with one row for each point")
    return _table(list(np.asarray(array).reshape(len(array), -1).T))


def _table(columns: list[Any]) -> Table:
    table = Table([], values=(values := list(map(_values, columns))))
    for j, (column, each) in enumerate(zip(map(np.asarray, columns), values, strict=True)):
        kinds = set(map(type, each))
        if column.dtype.kind in "iuf" and np.isfinite(column).all():
            table.columns.append(_texts(column))
        else:
            with np.printoptions(legacy=False):
                table.columns.append(["" if _is_missing(value) else str(value) for value in each])
        if not any(issubclass(kind, str) for kind in kinds):
            table.typed.add(j)
    return table


def _values(column: Any) -> list[Any]:
    """A short float stays short, since widening lengthens its decimal."""
    array = np.asarray(column)
    return list(array) if array.dtype in (np.float32, np.float16) else list(column)


def _is_missing(value: Any) -> bool:
    """None, NaN and their like. pandas' NA answers a comparison with itself, not with True."""
    same = value == value
    return value is None or not (same is True or same is np.True_)


def by_frame_names(options: Options, frame: Any) -> Options:
    """Where a frame's columns are called 0, 1, 2, such a number is a name, as it is in pandas."""

    def name(key: Any) -> Any:
        if is_list(key):
            return [name(part) for part in key]
        return str(key) if key is not None and key in list(frame.columns) else key

    roles = ("label", "weight", "columns", "skip", "numeric")
    return replace(options, **{role: name(getattr(options, role)) for role in roles})


def _texts(column: np.ndarray) -> list[str]:
    """The text of a float is its shortest decimal, unless the user's print options round it."""
    if column.dtype == np.float64 or column.dtype.kind in "iu":  # Python is the quicker at these.
        return list(map(repr, column.tolist()))
    with np.printoptions(legacy=False):
        return column.astype(str).tolist()


def _array(data: bytes) -> np.ndarray:
    stream = io.BytesIO(data)
    try:
        first_version = npy.read_magic(stream) == (1, 0)
        read_header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
        shape, _, dtype = read_header(stream)
    except (ValueError, TypeError, SyntaxError, TokenError):
        raise InputError("this is not a .npy file, or its header is damaged") from None
    if dtype.hasobject:
        raise InputError("the array holds Python objects; save it with a numeric dtype")
    if len(shape) not in (1, 2) or min(shape) < 1:
        raise InputError(f"an array of shape {shape} is not a table with rows and columns")
    # numpy allocates what the header announces, so the header is checked first.
    check_size(shape[0], math.prod(shape[1:]) * len(dtype.names or [0]))
    if math.prod(shape) * dtype.itemsize != len(data) - stream.tell():
        raise InputError(f"the header announces shape {shape}, but the data has another length")
    return np.load(io.BytesIO(data), allow_pickle=False)

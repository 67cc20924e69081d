"""The columns of what a user gives as points: an array, a data frame or a list of rows."""

from collections.abc import Set
from typing import Any

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.numbers import is_list


def columns_of(data: Any) -> list[np.ndarray]:
    if hasattr(data, "columns"):  # A data frame: each column keeps its own type.
        if len(set(data.columns)) < len(data.columns):
            raise InputError("two columns of the data frame have the same name")
        columns = [np.asarray(data[name]) for name in data.columns]
    else:
        # Lists become objects, or numpy would round a big integer that stands beside a float.
        table = np.asarray(data) if hasattr(data, "dtype") else _rectangle(data)
        if np.ma.is_masked(data):
            raise InputError(f"row {np.ma.getmask(data).nonzero()[0][0] + 1}: a value is missing")
        if table.ndim not in (1, 2):
            raise InputError("the points must be a table, with one row for each point")
        columns = [table] if table.ndim == 1 else list(table.T)
    if not columns:
        raise InputError("the points have no coordinates")
    if not len(columns[0]):
        raise InputError("there are no rows")
    return columns


def _rectangle(data: Any) -> np.ndarray:
    if not is_list(data) and not isinstance(data, Set):
        raise InputError("the points must be a table, with one row for each point")
    # Copying an array's entries as objects would widen a float32, and so lengthen its decimal.
    rows = [list(row) if isinstance(row, np.ndarray) and row.ndim else row for row in data]
    widths = [
        len(row) if hasattr(row, "__len__") and not isinstance(row, str) else 1 for row in rows
    ]
    for i, width in enumerate(widths):
        if width != widths[0]:
            raise InputError(f"row {i + 1} has {width} values, but row 1 has {widths[0]}")
    return np.array(rows, dtype=object)

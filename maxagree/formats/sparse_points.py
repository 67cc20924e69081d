"""A sparse table in JSON: each row is an object, from a column's number to its nonzero entry."""

from itertools import chain, pairwise
from typing import Any

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.matrix import Matrix
from maxagree.exact.numbers import quoted
from maxagree.formats.cells import ratios, spell_entries
from maxagree.formats.source import check_size


def sparse_json(points: Matrix) -> list[dict[str, str]]:
    """Columns count from 1, as in LIBSVM."""
    rows = points.sparse()
    numbers = list(map(str, (rows.columns + 1).tolist()))
    texts = spell_entries(rows.values, points.denominators[rows.rows])
    ends = pairwise(rows.starts.tolist())
    return [dict(zip(numbers[a:b], texts[a:b], strict=True)) for a, b in ends]


def sparse_matrix(rows: list[Any], width: int) -> Matrix:
    if not rows or not width:
        raise InputError("the points have no coordinates" if rows else "there are no rows")
    known = {str(j + 1): j for j in range(width)}
    for i, row in enumerate(rows):
        if not isinstance(row, dict):
            raise InputError(f"row {i + 1}: {quoted(row)} is not an object of columns and numbers")
        if not row.keys() <= known.keys():
            stray = next(key for key in row if key not in known)
            raise InputError(f"row {i + 1}: {quoted(stray)} is not a column from 1 to {width}")
    owners = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    check_size(len(rows), width, len(owners))
    columns = np.fromiter(map(known.get, chain.from_iterable(rows)), np.int64)
    cells = [str(value) for row in rows for value in row.values()]
    values = ratios(cells, lambda k: f"row {owners[k] + 1}, column {columns[k] + 1}")
    return Matrix.of_entries((len(rows), width), (owners, columns), values)

"""The best halfspace on a few columns of few values. `docs/integer-search.md` has the method.

On k such columns the rows fall into the cells of a contingency table, and no rule beats the
majority in each cell. That closes nearly every subset of the columns.

- `columns` codes the table, and `lagrangian` folds the caps into the rows' weights.
- `scanning` has the bound of the majorities, and `labellings` a second one for what passes it.
- `subset_searches` hands the rest to the integer search or the cone search.
- `running` and `search` face the tree driver.
"""

import math

import numpy as np

from maxagree.exact.duplicates import primitive_rows
from maxagree.exact.margin import Margin
from maxagree.exact.matrix import magnitude
from maxagree.problems import DHem, Problem
from maxagree.problems.constraint_arrays import ConstraintArrays
from maxagree.problems.constraints import ALL, MaxFeatures
from maxagree.solvers.engine import Engine
from maxagree.solvers.engines.contingency.columns import MOST_CELLS, MOST_VALUES, most_cells
from maxagree.solvers.engines.integer.table import points_of
from maxagree.solvers.task import Task

_SAMPLE = 300
_MOST_ENTRIES = 2**26
"""In each of the kernels' arrays, which have an entry for every value of every column."""
_ROWS_PER_CELL = 4
"""With fewer, the majorities get nearly all rows right, and most subsets need a search."""


def cost(task: Task) -> float:
    """A first estimate. The search corrects it by the share of the subsets that it has closed."""
    (features, size), rows = task.features, task.problem.points.numerators
    if size == features:
        return math.inf
    values = _values(rows[:: 1 + len(rows) // _SAMPLE], features)
    cells = float(np.exp(np.log(np.maximum(values, 1)).mean() * size))
    each = 2 if _ROWS_PER_CELL * cells > len(rows) else 3e-8 * len(rows) + 5e-7 * cells
    return 5 + rows.size / 20_000 + task.subsets * each


def _exceptions(problem: Problem, margin: Margin) -> str | None:
    if not isinstance(problem, DHem):
        return None  # The question is asked again once the problem has been reduced.
    arrays = ConstraintArrays.of(problem)
    features = int(arrays.counted.sum())
    size = min(features, arrays.max_features or 0)
    if not size or not problem.points.nonzero_rows().any():
        return "a problem in which no feature can matter"
    if 2 * len(problem) * features > _MOST_ENTRIES:
        return "so large a table"
    for rows in (problem.points.numerators[:_SAMPLE], problem.points.numerators):
        values = _values(rows, features)
        if values.max() > MOST_VALUES:
            return f"a table with a column of more than {MOST_VALUES} values"
    if (cells := most_cells(values, size)) > MOST_CELLS:
        return f"a problem whose contingency tables may have more than {MOST_CELLS} cells"
    return "so large a table" if max(len(problem), cells) * values.sum() > _MOST_ENTRIES else None


def _values(rows: np.ndarray, features: int) -> np.ndarray:
    """The number of values that each feature has."""
    has_threshold = features < rows.shape[1]
    if has_threshold and magnitude(rows) == 1:  # A large yes/no table needs no sorting.
        points = rows[:, :-1].astype(np.int8) * rows[:, -1:].astype(np.int8)
        return np.sum([(points == value).any(axis=0) for value in (-1, 0, 1)], axis=0)
    if not has_threshold:
        rows = primitive_rows(rows[(rows != 0).any(axis=1)])
    points, _, _ = points_of(rows, has_threshold)
    return 1 + np.count_nonzero(np.diff(np.sort(points.T), axis=1), axis=1)


ENGINE = Engine(
    "contingency",
    DHem,
    summary="bounds each subset by its contingency table; for MaxFeatures on columns of few values",
    module=f"{__name__}.running",
    cost=cost,
    constraints=ALL,
    needs=MaxFeatures,
    exceptions=_exceptions,
    tree=True,
    certificates=True,
)

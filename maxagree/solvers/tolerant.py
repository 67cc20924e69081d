"""The best hyperplane with float coefficients, for floats whose last digits may be noise.

The search runs on the lattice that the points came from, which has the ties that rounding broke.
Its hyperplane is then centred among the points that it gets right. A point has *clearance* if it
stays right when each coordinate moves by its noise. Should the hyperplane still rely on points
without clearance, a second search asks for a margin.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from maxagree.exact.matrix import SPARSE_SHARE, Matrix, magnitude, times
from maxagree.exact.numbers import to_fraction
from maxagree.limits import MAX_TOTAL_WEIGHT
from maxagree.numerics.max_margin import max_margin, unit_rows
from maxagree.problems import BSH, BSHH, Halfspace, Problem, Result
from maxagree.problems.constraints import Constraint, IntegerWeights
from maxagree.solvers.budget import Budget
from maxagree.solvers.heuristics.first_guess import first_guess
from maxagree.solvers.processing.snapping import Column, find_lattices, grid, redundant_columns
from maxagree.solvers.solving import solve
from maxagree.solvers.starting import is_small, obstacle

TOTAL_WEIGHT = 2**40
"""Weights with no small common denominator are rounded to integers of about this sum."""
_LIGHTEST_STEPS = 1000
"""The sum is larger, as far as it can be, if the lightest weight would become less than this."""

_MOST_CELLS = 2_000_000
"""A larger table is not sorted, nor made dense, and its hyperplane is not centred."""
_MOST_SNAPPED_AT_ONCE = 64
"""A table with more columns is often separable, which is tested before anything is snapped."""
_BITS = 60
"""A column of arbitrary floats becomes integers of this length, which numpy still holds."""


class Hyperplane(NamedTuple):
    w: np.ndarray
    t: float
    bound: int
    """No hyperplane gets more weight than this right with clearance."""
    search: Result | None = None
    """The exact search that gave the bound, in its own coordinates, if one was made."""
    is_tolerant: bool = False
    """Whether some hyperplane may get more than that bound on the floats as they are."""


class Table(NamedTuple):
    """The rows that are to be classified, with labels of 1 and -1."""

    X: Any
    """An array or one of scipy's sparse matrices."""
    labels: np.ndarray
    weights: np.ndarray
    intercept: bool
    constraints: Sequence[Constraint]
    """`Signs`, `MaxFeatures` and `IntegerWeights`, on the columns x1, x2, ..."""

    @property
    def has_integer_weights(self) -> bool:
        return any(isinstance(each, IntegerWeights) for each in self.constraints)

    def problem(self, points: Any) -> BSH | BSHH:
        kind = BSH if self.intercept else BSHH
        return kind(points, self.labels, self.weights).subject_to(*self.constraints)


class _Coordinates(NamedTuple):
    """Exact points for the search. Each block is an affine image of some columns of the table."""

    points: Matrix
    blocks: list[tuple[list[int], list[list[Fraction]]]]
    """The table's columns, and the matrix that turns the block's weights into theirs."""
    is_snapped: bool = False

    def weights_in_table(self, w: Sequence[Fraction]) -> list[Fraction]:
        found, start = {}, 0
        for columns, matrix in self.blocks:
            own = w[start : start + len(matrix[0])]
            start += len(own)
            for j, row in zip(columns, matrix, strict=True):
                found[j] = sum((a * b for a, b in zip(row, own, strict=True)), Fraction(0))
        return [found[j] for j in range(len(found))]


def integer_weights(weights: np.ndarray) -> np.ndarray:
    """Positive integers in proportion to positive floats, exactly if that is possible."""
    if (weights == np.rint(weights)).all():
        if weights.sum() <= MAX_TOTAL_WEIGHT:
            return weights.astype(np.int64)
        whole = list(map(int, weights.tolist()))
        if sum(whole) // (unit := math.gcd(*whole)) <= MAX_TOTAL_WEIGHT:
            return np.array([weight // unit for weight in whole], dtype=np.int64)
    shares = weights / weights.max()
    lightest = max(float(shares.min()), 2.0**-60)
    finest = max(TOTAL_WEIGHT / shares.sum(), _LIGHTEST_STEPS / lightest)
    finest = min(finest, MAX_TOTAL_WEIGHT / 2 / shares.sum())
    slack = min(1e-15, lightest / _LIGHTEST_STEPS)
    steps = grid(shares, slack, int(finest)) or int(finest)
    return np.maximum(np.rint(shares * steps), 1).astype(np.int64)


def fit_hyperplane(
    table: Table, *, tolerance: float | None, time_limit: float | None, **settings: Any
) -> Hyperplane:
    """Put the most weight on its side: w.x > t for the label 1, and w.x < t for -1.

    A `tolerance` of None undoes only rounding, and 0 takes the floats as they are.
    """
    budget, X = Budget(time_limit), table.X

    def search(points: Any, least_seconds: float = 0, **changes: Any) -> Result:
        seconds = max(budget.remaining(), least_seconds)
        return _solve(table.problem(points), time_limit=seconds, **settings | changes)

    if not table.constraints and not is_small(X.shape):
        # Sorting, snapping and centring take a few times as long as setting up the search.
        seconds = budget.remaining() / 4 - X.shape[1] / 1000
        is_too_large = obstacle(X.shape, seconds, long_integers=True) is not None
        if is_too_large or X.shape[1] > _MOST_SNAPPED_AT_ONCE:
            persist = is_too_large and time_limit is not None
            guess, is_perfect = _guess(table, settings.get("seed", 0), budget, persist)
            if is_too_large or is_perfect:
                return guess
    if math.prod(X.shape) <= _MOST_CELLS:
        table = _canonical(table._replace(X=X if isinstance(X, np.ndarray) else X.toarray()))
    elif not isinstance(X, np.ndarray):
        result = search(X)
        return _in_floats(table, result.solution.w, result)

    columns = [Column(values, tolerance or 0.0, table.intercept) for values in table.X.T]
    coordinates = _coordinates(table, columns, snap=tolerance != 0)
    result = search(coordinates.points)
    best = _in_floats(table, coordinates.weights_in_table(result.solution.w), result)
    best = best._replace(is_tolerant=coordinates.is_snapped)
    is_rotated = any(len(block) > 1 for block, _ in coordinates.blocks)
    if tolerance == 0 or is_rotated or table.has_integer_weights or table.X.size > _MOST_CELLS:
        return best
    if _weight_with_clearance(table, columns, best) >= result.count:
        return best
    return _without_slivers(
        table,
        columns,
        coordinates,
        best,
        lambda points, margin: search(points, budget.time_limit / 10, margin=margin, method="auto"),
    )


def scores(X: Any, w: np.ndarray) -> np.ndarray:
    """X @ w, where a row's rounding does not depend on the rows beside it, as it does in BLAS."""
    if not isinstance(X, np.ndarray):  # scipy adds up each row in the order of its entries.
        return X.sorted_indices().astype(np.float64) @ w
    values = np.zeros(len(X))
    for j in np.flatnonzero(w):
        values += X[:, j].astype(np.float64) * w[j]
    return values


def _guess(table: Table, seed: int, budget: Budget, persist: bool) -> tuple[Hyperplane, bool]:
    """A heuristic's answer, found in floats alone, and whether it gets every row right."""
    X, labels, d = table.X, table.labels[:, None].astype(float), table.X.shape[1]
    if isinstance(X, np.ndarray) and np.count_nonzero(X) > SPARSE_SHARE * X.size:
        rows = np.hstack([X * labels, labels][: 1 + table.intercept])
    else:
        parts = [sparse.csr_array(X, dtype=np.float64).multiply(labels), sparse.coo_array(labels)]
        rows = sparse.hstack(parts[: 1 + table.intercept], format="csr")
    v = first_guess(rows, table.weights, budget, seed=seed, persist=persist)
    v /= math.hypot(*v[:d] * _ranges(X, table.intercept)) or 1.0
    guess = Hyperplane(v[:d], -v[d] if table.intercept else 0.0, int(table.weights.sum()))
    return guess, bool((rows @ v > 0).all())


def _canonical(table: Table) -> Table:
    """Distinct rows in order, so that neither shuffling nor repeating rows changes the answer."""
    labelled = np.column_stack([table.X, table.labels.astype(table.X.dtype)])
    rows, place = np.unique(labelled, axis=0, return_inverse=True)
    totals = np.bincount(place.ravel(), table.weights).astype(np.int64)
    return table._replace(X=rows[:, :-1], labels=rows[:, -1].astype(np.int64), weights=totals)


def _coordinates(table: Table, columns: list[Column], snap: bool) -> _Coordinates:
    def entry(i: int, j: int) -> Fraction:
        return to_fraction(table.X[i, j], "X")

    lattices = find_lattices(columns, entry, table.intercept, table.constraints) if snap else []
    if table.has_integer_weights and not lattices:
        same = [([j], [[Fraction(1)]]) for j in range(len(columns))]
        return _Coordinates(Matrix.of(table.X), same)
    parts = []
    for lattice in lattices:
        if len(lattice.columns) == 1:
            inverse = [[1 if table.has_integer_weights else 1 / lattice.basis[0][0]]]
            if not lattice.integers.any():  # The column is constant, but for noise.
                inverse = [[0]]
        else:
            ranges = np.array([columns[j].range for j in lattice.columns])
            floats = np.linalg.pinv(np.array(lattice.basis, float) / ranges) / ranges[:, None]
            inverse = floats.tolist()
        parts.append((lattice.columns, lattice.integers, inverse))
    rest = set(range(len(columns))).difference(*(lattice.columns for lattice in lattices))
    # Without constraints, the others can stand in for a column that depends on them.
    may_drop = snap and rest and not table.constraints
    redundant = rest.intersection(redundant_columns(columns, table.intercept) if may_drop else ())
    for j in rest:
        integers, scale = _as_integers(table.X[:, j], columns[j], snap)
        if j in redundant:
            integers, scale = np.zeros(len(integers), dtype=np.int64), 0
        parts.append(([j], integers[:, None], [[scale]]))
    parts.sort(key=lambda part: part[0])  # Constraints name the columns by their position.
    return _Coordinates(
        Matrix.of_integers(np.hstack([integers for _, integers, _ in parts])),
        [(block, [list(map(Fraction, row)) for row in matrix]) for block, _, matrix in parts],
        is_snapped=bool(lattices or redundant),
    )


def _as_integers(values: np.ndarray, column: Column, may_round: bool) -> tuple[np.ndarray, Any]:
    """The column times a scale, and that scale."""
    if may_round and not column.is_exact:
        shift = _BITS - math.frexp(np.abs(column.distinct).max())[1]
        is_fine = math.ldexp(1, -shift) < column.rounding(0) / 16
        if is_fine and np.diff(np.rint(np.ldexp(column.distinct, shift))).all():
            return np.rint(np.ldexp(column.values, shift)).astype(np.int64), Fraction(2) ** shift
    exact = Matrix.of(values)
    return exact.numerators[:, 0], int(exact.denominators[0])


def _without_slivers(
    table: Table,
    columns: list[Column],
    coordinates: _Coordinates,
    first: Hyperplane,
    search: Callable[[Matrix, Fraction], Result],
) -> Hyperplane:
    """Search again, in the unit cube, with a margin that every point with clearance has."""
    centred, sides, noises = [], [], []
    for j, column in enumerate(columns):
        integers = coordinates.points.column(j).astype(object)
        if table.intercept:
            integers -= (integers.min() + integers.max()) // 2
        centred.append(integers)
        sides.append(2 ** magnitude(integers).bit_length())
        if 0 < column.range < np.inf:
            noise = column.error(column.typical)
            if column.is_whole or not column.tolerance:  # Distinct values must stay separable.
                noise = min(noise, np.diff(column.distinct).min(initial=np.inf) / 4)
            noises.append(Fraction(noise) / Fraction(column.range))
    # The cube's side is up to twice a column's range. Neither (x, 1) nor a useful (w, t) / |w|
    # is longer than sqrt(d + 1).
    margin = min(noises, default=Fraction(0)) / (2 * (len(columns) + 1))
    if not margin:
        return first
    margin = Fraction(1, 2 ** math.ceil(1 / margin).bit_length())
    below = max(sides)
    cube = [times(integers, below // side) for integers, side in zip(centred, sides, strict=True)]
    result = search(Matrix(np.column_stack(cube), np.full(len(cube[0]), below, object)), margin)
    w = [entry / side for entry, side in zip(result.solution.w, sides, strict=True)]
    second = _in_floats(table, coordinates.weights_in_table(w), result)
    best = max(second, first, key=lambda each: _weight_with_clearance(table, columns, each))
    if result.bound >= first.bound or all(column.is_exact for column in columns):
        return first._replace(w=best.w, t=best.t)
    return second._replace(w=best.w, t=best.t, is_tolerant=True)


def _weight_with_clearance(table: Table, columns: list[Column], plane: Hyperplane) -> int:
    needed = np.zeros(len(table.X))
    for column, weight in zip(columns, plane.w, strict=True):
        if not column.is_exact:
            needed += abs(weight) * column.error(np.abs(column.values))
    return int(table.weights @ (table.labels * (scores(table.X, plane.w) - plane.t) > needed))


def _in_floats(table: Table, exact: Sequence[Fraction], result: Result) -> Hyperplane:
    """A hyperplane in floats that gets the same rows right as the search's, with room to spare."""
    X, labels = table.X, table.labels
    right = result.problem.satisfied(result.solution, result.margin)
    if table.has_integer_weights:
        w = np.array(exact, dtype=float)
    else:
        ranges = _ranges(X, table.intercept)
        in_cube = [a * Fraction(b) for a, b in zip(exact, ranges.tolist(), strict=True)]
        largest = max(map(abs, in_cube)) or 1
        w = np.array([float(entry / largest) for entry in in_cube])
        w = unit_rows(w[None])[0] / ranges
        if isinstance(X, np.ndarray) and X.size <= _MOST_CELLS:
            # The search sees a column of mere noise as zeros, and it must not come back here.
            searched: Any = result.problem
            has_noise = not searched.points.numerators.any(axis=0).all()
            wide = _widest(table, right, w, keep_zeros=bool(table.constraints) or has_noise)
            if wide is not None and _keeps_signs(wide, result.problem):
                w = wide
    t = _threshold(scores(X, w), labels, right) if table.intercept else 0.0
    return Hyperplane(w, t, result.bound, result)


def _keeps_signs(w: np.ndarray, problem: Problem) -> bool:
    """Under constraints the search's columns are the table's, in other units."""
    return not problem.constraints or problem.feasible(Halfspace(w))


def _ranges(X: Any, intercept: bool) -> np.ndarray:
    low, high = X.min(axis=0), X.max(axis=0)
    if not isinstance(X, np.ndarray):
        low, high = low.toarray().ravel(), high.toarray().ravel()
    with np.errstate(over="ignore"):
        ranges = high.astype(float) - low if intercept else np.maximum(high, -low).astype(float)
    # Within these limits the coefficients are ordinary floats.
    return np.where(ranges, ranges, 1).clip(1e-300, 1e300)


def _widest(table: Table, right: np.ndarray, w: np.ndarray, keep_zeros: bool) -> np.ndarray | None:
    """A direction with a wide margin on the right rows, if floats can find one."""
    used = np.flatnonzero(w) if keep_zeros else np.arange(len(w))
    points, labels = table.X[right][:, used].astype(np.float64), table.labels[right]
    if not points.size or (table.intercept and len(set(labels)) < 2):
        return None
    ranges = _ranges(table.X[:, used], table.intercept)
    points, old = points / ranges, w[used] * ranges
    if table.intercept:  # With the origin on the hyperplane, lifting hardly distorts the margins.
        points -= points.mean(axis=0)
        points -= old * _threshold(points @ old, labels, np.ones(len(labels), dtype=bool))
        points = np.column_stack([points, np.ones(len(points))])
    direction = max_margin(points * labels[:, None], 100 + len(points) / 1000).direction
    if direction is None or not direction[: len(used)].any():
        return None
    wide = np.zeros(len(w))
    wide[used] = unit_rows(direction[None, : len(used)])[0] / ranges
    before, after = (_gap(scores(table.X[right], v), labels, table.intercept) for v in (w, wide))
    return wide if after > before else None


def _gap(values: np.ndarray, labels: np.ndarray, intercept: bool) -> float:
    """The room that these scores leave between the two classes."""
    if not intercept:
        return (values * labels).min()
    return values[labels > 0].min() - values[labels < 0].max()


def _threshold(values: np.ndarray, labels: np.ndarray, right: np.ndarray) -> float:
    """Halfway between the two classes' scores, among the points that are to be right."""
    beyond = 1 + np.abs(values).max()
    low = values[right & (labels < 0)].max(initial=-2 * beyond)
    high = values[right & (labels > 0)].min(initial=2 * beyond)
    return float(low + high) / 2


def _solve(problem: BSH | BSHH, **settings: Any) -> Result:
    result = solve(problem, **settings)
    if result.interrupted:  # Ctrl-C should end a grid search, not one fit of it.
        raise KeyboardInterrupt
    if result.solution is None:  # The time ran out at once, but w = 0 is always allowed.
        return replace(result, solution=Halfspace([0] * problem.dimension))
    return result

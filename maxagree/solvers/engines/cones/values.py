"""The values of the rows at a cone's generators: exact, or floats with a known error."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from maxagree.exact.matrix import times
from maxagree.solvers.engines.cones.cone import Cone, Vector
from maxagree.solvers.engines.cones.stack import (
    FIRST_CAP,
    MULTIPLIER,
    PLACE,
    UNSEEN,
    WEIGHT,
    Room,
    Stack,
    empty_stack,
)
from maxagree.solvers.processing.presolve import product

_MOST_SHIFT = 900  # Past this, even short values could underflow.
_TINY = 2.0**-400  # Smaller magnitudes are raised to this, so that no error bound underflows.


class Values(NamedTuple):
    """Floats for the kernels: ``lower[j, i] <= row i at generator j <= upper[j, i]``."""

    rows: np.ndarray
    """The numbers of the rows that are listed, in increasing order."""
    errors: np.ndarray
    """The weight of the other rows that are wrong throughout: in the objective and in each cap."""
    upper: np.ndarray
    lower: np.ndarray
    shifts: np.ndarray
    """Row i was divided by ``2**shifts[i]``."""
    computed_exactly: int = 0
    """The number of values that floats could not give."""


class Rows:
    """The presolved rows, kept both as integers and as floats of magnitude about 1.

    Under constraints, `weights` is a matrix. Its first line is the objective, and each further line
    is a cap: a direction is feasible if the errors in those weights stay within the cap's limit.
    """

    def __init__(self, integers: np.ndarray, weights: np.ndarray, limits: ArrayLike = ()) -> None:
        self.integers, self.all_weights = integers, np.atleast_2d(weights)
        self.weights, self.limits = self.all_weights[0], np.array(limits, np.int64)
        self.dimension = integers.shape[1]
        self.total = int(self.weights.sum())
        self.floats, self._shifts = scaled_rows(integers)
        self._places = _binary_places(integers, self.floats, self._shifts)
        self._magnitudes = np.maximum(np.abs(self.floats), (integers.T != 0) * _TINY)

    @cached_property
    def precedes_opposite(self) -> np.ndarray:
        """Whether each row but the last is the opposite of the next. No row is in two pairs."""
        opposite = (self.integers[:-1] == -self.integers[1:]).all(axis=1)
        return opposite & ~np.append(False, opposite[:-1])

    def errors(self, direction: Vector) -> int:
        """The weight of the rows that are not positive there; `total` + 1 if that breaks a cap."""
        (value,), (error,), _ = self._estimate([direction])
        wrong = value <= -error
        doubtful = np.flatnonzero(~wrong & (value <= error))
        wrong[doubtful] = self._exact(doubtful, [direction])[:, 0] <= 0
        errors = self.all_weights @ wrong
        return self.total + 1 if (errors[1:] > self.limits).any() else int(errors[0])

    def exact_values(self, cone: Cone) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The undecided rows, the weights of the wrong ones, and an integer row of values each."""
        value, error, _ = self._estimate(cone.generators)
        rows, errors = self._filter_rows(value + error, value - error)
        return self._refine(cone, rows, errors)

    def values(self, cone: Cone) -> Values:
        """Bounds on the values: tight ones wherever a sign could depend on it."""
        value, error, shift = self._estimate(cone.generators)
        upper, lower, shifts = value + error, value - error, self._shifts + shift
        if cone.free:
            errors = np.zeros(len(self.all_weights), np.int64)
            return Values(np.arange(len(self.weights)), errors, upper, lower, shifts)
        rows, errors = self._filter_rows(upper, lower)
        upper, lower = upper.take(rows, axis=1), lower.take(rows, axis=1)
        if (upper - lower <= np.abs(upper) * 2.0**-20).all():
            return Values(rows, errors, upper, lower, shifts[rows])
        rows, errors, exact = self._refine(cone, rows, errors)
        return Values(rows, errors, *enclose(exact), computed_exactly=upper.size)

    def reach(self, cone: Cone, values: Values) -> np.ndarray:
        """Bounds on `values` at each generator g: ``|g|_1`` times a power of two above any row."""
        scales = self._shifts[values.rows] - values.shifts
        bits = np.array([sum(map(abs, g)).bit_length() for g in cone.generators])
        bits += scales.max() if len(scales) else 0
        return np.where(bits < 400, np.ldexp(1.0, np.clip(bits, -390, 400)), np.inf)

    def _estimate(self, points: Sequence[Vector]) -> tuple[np.ndarray, np.ndarray, int]:
        """Values and their greatest errors, with the points divided by a common ``2**shift``."""
        shift = max(abs(x) for point in points for x in point).bit_length()
        floats = np.array([[x / (1 << shift) for x in point] for point in points])
        inexact = [not self._is_exact(point) or shift > _MOST_SHIFT for point in points]
        value = floats @ self.floats
        if not any(inexact):
            return value, np.zeros((len(points), 1)), shift
        nonzero = np.array([[x != 0 for x in point] for point in points])
        magnitudes = np.maximum(np.abs(floats), nonzero * _TINY)
        # Each factor was rounded once, and a sum of d products rounds d times. This is twice that.
        slack = (self.dimension + 4) * 2.0**-52 * np.array(inexact)[:, None]
        return value, (slack * magnitudes) @ self._magnitudes, shift

    def _is_exact(self, point: Vector) -> bool:
        """Whether all products and sums in the rows' values at a point fit in 53 binary digits."""
        lowest = (
            (x & -x).bit_length() - 1 - p for x, p in zip(point, self._places, strict=True) if x
        )
        return sum(map(abs, point)).bit_length() - min(lowest, default=0) <= 53

    def _filter_rows(self, upper: np.ndarray, lower: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        can_be_right = upper.max(axis=0) > 0
        errors = self.all_weights @ ~can_be_right
        return np.flatnonzero(can_be_right & (lower.min(axis=0) < 0)), errors

    def _refine(
        self, cone: Cone, rows: np.ndarray, errors: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        exact = self._exact(rows, cone.generators)
        can_be_right = (exact > 0).any(axis=1)
        undecided = can_be_right & (exact < 0).any(axis=1)
        return rows[undecided], errors + self.all_weights[:, rows] @ ~can_be_right, exact[undecided]

    def _exact(self, rows: np.ndarray, points: Sequence[Vector]) -> np.ndarray:
        return product(self.integers[rows], np.array(points, dtype=object))


def scaled_rows(integers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row over a power of two near its size, as a column of floats; and the exponents."""
    try:
        floats = np.ascontiguousarray(integers.T, dtype=np.float64)
    except OverflowError:
        sizes = [size.bit_length() for size in np.abs(integers).max(axis=1)]
        powers = np.array([1 << size for size in sizes], dtype=object)
        return np.ascontiguousarray(integers.T / powers, np.float64), np.array(sizes, np.int32)
    shifts = np.frexp(np.abs(floats).max(axis=0, initial=0))[1]
    return np.ldexp(floats, -shifts), shifts


def _binary_places(integers: np.ndarray, floats: np.ndarray, shifts: np.ndarray) -> list[int]:
    """For each column of `scaled_rows`, the digits after the point: over 53 if it was rounded."""
    if (most := int(shifts.max(initial=0))) <= 40:
        return [most] * len(floats)
    places = []
    for exact, column in zip(integers.T, floats, strict=True):
        digits = np.ldexp(column, 53).astype(np.int64)
        # Only the floats of a column that looks short need to be compared with the integers.
        last = int(np.bitwise_or.reduce(digits)) | 2**53
        short = last % 2 == 0 and np.array_equal(
            times(digits, 1 << shifts.astype(object)), times(exact, 2**53)
        )
        places.append(54 - (last & -last).bit_length() if short else 99)
    return places


def enclose(exact: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Upper and lower bounds on `scaled_rows`, equal where nothing was rounded; and the shifts."""
    floats, shifts = scaled_rows(exact)
    inexact = np.array(_binary_places(exact, floats, shifts))[:, None] > 53
    error = np.maximum(np.abs(floats), (exact.T != 0) * _TINY) * (inexact * 2.0**-51)
    return floats + error, floats - error, shifts


def new_stack(cone: Cone, values: Values, rows: Rows, proving: bool, room: Room) -> Stack:
    """A stack on which the search of this cone is about to begin."""
    d, size = values.upper.shape
    stack = empty_stack(d, size, rows.all_weights, proving, room)
    outer, root = stack.frames[:2]
    stride, columns = int(outer["stride"]), len(stack.sources) + 1
    block = stack.table[: stride * (columns + cone.free)].reshape(-1, stride)
    block[:, size:] = 0
    block[:d, :size] = values.upper
    block[d + WEIGHT, :size] = rows.weights[values.rows]
    block[d + MULTIPLIER] = 0
    block[d + PLACE] = np.arange(stride)
    block[columns:, :size] = -values.lower[: cone.free]  # The values at the opposite generators.
    if len(rows.limits):
        block[d + FIRST_CAP : columns - 1, :size] = rows.all_weights[1:, values.rows]
        stack.caps["slack"][0] = rows.limits - values.errors[1:]
        is_next = np.diff(values.rows) == 1
        stack.precedes_opposite[:-1] = rows.precedes_opposite[values.rows[:-1]] & is_next
    stack.shifts[:], stack.rows[:] = values.shifts, values.rows
    if proving:
        stack.reach[:] = rows.reach(cone, values)
    outer["size"], outer["idle"] = size, cone.idle
    outer["errors"] = outer["lower_bound"] = values.errors[0]
    root["start"], root["free"], root["visits"] = block.size, cone.free, UNSEEN
    stack.lengths[1], stack.mixes[1] = balanced_lengths(values.upper), 1 / d
    return stack


def balanced_lengths(values: np.ndarray) -> np.ndarray:
    """Lengths for the generators at which a typical row has values of one size at them all."""
    sample = np.abs(values[:, :: 1 + values.shape[1] // 256]) + 2.0**-450
    if not sample.size:
        return np.ones(len(values))
    row_sizes = (1 / sample.sum(axis=1)) @ sample
    return 1 / (sample @ (1 / row_sizes))

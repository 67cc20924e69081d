"""Boolean functions on the cube {0,1}^n, and perceptrons among them.

A truth table lists the vertices in counting order, the first variable changing most slowly:
00, 01, 10, 11. That is the order of ``itertools.product((0, 1), repeat=n)``.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from maxagree.chow.refusals import TooLargeError, whole
from maxagree.errors import InputError
from maxagree.exact.convex import primitive
from maxagree.exact.numbers import to_fraction, to_fractions

TABLE_LIMIT = 24
# Long integers are cut into pieces of this many bits, of which floats add a million exactly.
_LIMB = 32

Array = NDArray[Any]


class BooleanFunction:
    """A function from {0,1}^n to {0,1}, given by a truth table or by a callable and ``n``.

    >>> BooleanFunction("0110")([1, 0])
    True
    >>> BooleanFunction(lambda v: sum(v) >= 2, n=3).table().astype(int).tolist()
    [0, 0, 0, 1, 0, 1, 1, 1]
    """

    n: int

    def __init__(
        self, values: ArrayLike | Callable[[tuple[int, ...]], object], n: int | None = None
    ) -> None:
        self._rule = values if callable(values) else None
        self._table = None if callable(values) else _read_table(values)
        if self._table is None:
            self.n = whole(n, "n, the number of variables of a callable,")
            return
        self.n = len(self._table).bit_length() - 1
        if n not in (None, self.n):
            raise InputError(
                f"a truth table of {len(self._table)} values has n = {self.n}, not {n}"
            )

    def __call__(self, vertex: ArrayLike) -> bool:
        return bool(self.evaluate(np.asarray(vertex)[None])[0])

    def __repr__(self) -> str:
        return f"<BooleanFunction of {self.n} variables>"

    def evaluate(self, vertices: ArrayLike) -> Array:
        """The values at many vertices, one to a row."""
        rows = self._rows(vertices)
        if self._rule is None:
            return self.table()[rows @ (1 << np.arange(self.n)[::-1])]
        return self._apply(map(tuple, rows.tolist()))

    def table(self) -> Array:
        """The truth table: 2^n Booleans in counting order."""
        if self._table is None:
            check_table_size(self.n)
            self._table = self._apply(itertools.product((0, 1), repeat=self.n))
            self._table.flags.writeable = False
        return self._table

    def _apply(self, vertices: Iterable[tuple[int, ...]]) -> Array:
        assert self._rule is not None
        return np.fromiter(map(_truth, map(self._rule, vertices)), dtype=bool)

    def _rows(self, vertices: ArrayLike) -> Array:
        rows = np.asarray(vertices)
        if rows.ndim != 2 or rows.shape[1] != self.n or not ((rows == 0) | (rows == 1)).all():
            raise InputError(f"a vertex must have {self.n} coordinates, each 0 or 1")
        return rows.astype(np.uint8, copy=False)


@dataclass(frozen=True, init=False)
class Perceptron(BooleanFunction):
    """The function [w·v >= t]. A tie is positive. Numbers are kept as ints or Fractions.

    >>> Perceptron([0.1, 0.7], 0.8)([1, 1])
    True

    ``==`` compares the numbers; two perceptrons are the same function exactly when their Chow
    parameters are equal.
    """

    weights: tuple[int | Fraction, ...]
    threshold: int | Fraction

    def __init__(self, weights: Iterable[Any], threshold: Any) -> None:
        exact = tuple(map(_plain, to_fractions(weights, "weights")))
        object.__setattr__(self, "weights", exact)
        object.__setattr__(self, "threshold", _plain(to_fraction(threshold, "threshold")))
        object.__setattr__(self, "n", len(exact))

    def __str__(self) -> str:
        return f"[{self.threshold}; {', '.join(map(str, self.weights))}]"

    @cached_property
    def integers(self) -> tuple[tuple[int, ...], int]:
        """The same function with coprime integer weights and an integer threshold."""
        weights = primitive(self.weights)
        scale = Fraction(sum(map(abs, weights)) or 1, sum(max(w, -w) for w in self.weights) or 1)
        return weights, math.ceil(self.threshold * scale)

    def evaluate(self, vertices: ArrayLike) -> Array:
        return np.asarray(self.surplus(self._rows(vertices)) >= 0, dtype=bool)

    def surplus(self, vertices: Array) -> Array:
        """w·v - t in the `integers`, exactly, for each row of 0s and 1s."""
        limbs, places, threshold = self._limbs
        return np.asarray((vertices @ limbs).astype(np.int64) @ places - threshold)

    @cached_property
    def _limbs(self) -> tuple[Array, Array, int]:
        """The weights in pieces that floats add exactly, the pieces' place values, and t."""
        weights, threshold = self.integers
        shifts = range(0, max((w.bit_length() for w in weights), default=0), _LIMB)
        limbs = [
            [math.copysign((abs(w) >> k) % 2**_LIMB, -(w < 0)) for k in shifts] for w in weights
        ]
        kind = integer_type(sum(map(abs, weights)) + abs(threshold))
        places: Array = np.array([2**shift for shift in shifts], dtype=kind)
        return np.reshape(limbs, (self.n, len(shifts))), places, threshold

    def table(self) -> Array:
        check_table_size(self.n)
        weights, threshold = self.integers
        half = self.n // 2
        needed = [threshold - int(total) for total in subset_sums(weights[:half])]
        rest = subset_sums(weights[half:])
        return np.concatenate([rest >= least for least in needed])


def as_function(weights: Any, threshold: Any = None) -> BooleanFunction:
    """Read the two ways to name a function: the object itself, or weights and a threshold."""
    if isinstance(weights, BooleanFunction):
        if threshold is not None:
            raise InputError("a threshold goes with weights, not with a function")
        return weights
    if threshold is None:
        raise InputError("give weights and a threshold, a Perceptron or a BooleanFunction")
    return Perceptron(weights, threshold)


def same_cube(*functions: BooleanFunction) -> int:
    """The number of variables that all these functions have."""
    for function in functions:
        if not isinstance(function, BooleanFunction):
            kind = type(function).__name__
            raise InputError(f"expected a Perceptron or a BooleanFunction, not {kind}")
    sizes = sorted({function.n for function in functions})
    if len(sizes) > 1:
        raise InputError(f"the functions have {sizes[0]} and {sizes[1]} variables")
    return sizes[0]


def check_table_size(n: int) -> None:
    if n > TABLE_LIMIT:
        raise TooLargeError(
            f"a truth table at n = {n} has 2^{n} rows, and the limit is n = {TABLE_LIMIT}; "
            "a perceptron's parameters need no table, and any function can be sampled "
            "(estimate_probabilities, estimate_disagreement, or --samples)"
        )


def vertices_at(rows: Array, n: int) -> Array:
    """The vertices at these rows of a truth table."""
    return np.asarray((rows[:, None] >> np.arange(n)[::-1]) & 1, dtype=np.int64)


def cube(n: int) -> Array:
    return vertices_at(np.arange(2**n), n)


def integer_type(largest: int) -> type:
    """Machine integers where they cannot overflow, Python's otherwise."""
    return np.int64 if largest < 2**62 else object


def subset_sums(weights: Sequence[int]) -> Array:
    """w·v at every vertex, in counting order."""
    sums: Array = np.zeros(1, dtype=integer_type(sum(map(abs, weights))))
    for weight in reversed(weights):
        sums = np.concatenate([sums, sums + weight])
    return sums


def _plain(value: Fraction) -> int | Fraction:
    return value.numerator if value.denominator == 1 else value


def _truth(value: object) -> bool:
    if value not in (0, 1):
        raise InputError(f"a Boolean function has the values 0 and 1, not {value!r}")
    return bool(value)


def _read_table(values: Any) -> Array:
    if isinstance(values, str):
        signs = "".join(values.split())
        check_table_size(len(signs).bit_length() - 1)
        if signs.strip("01"):
            values = [{"0": 0, "1": 1}.get(sign, sign) for sign in signs]
        else:
            values = np.frombuffer(signs.encode(), np.uint8) == ord("1")
    table = np.asarray(values, dtype=None if isinstance(values, np.ndarray) else object)
    if table.ndim != 1 or table.size.bit_count() != 1:
        raise InputError(
            f"a truth table is a flat list of 2^n values; this has shape {table.shape}"
        )
    check_table_size(table.size.bit_length() - 1)
    wrong = np.flatnonzero((table != 0) & (table != 1))
    if wrong.size:
        raise InputError(f"truth table, entry {wrong[0] + 1}: {table[wrong[0]]!r} is not 0 or 1")
    table = table.astype(bool)
    table.flags.writeable = False
    return table

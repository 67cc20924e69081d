"""Regions, and the jobs within them.

A region is some of the rows along axes of its own. The first has all the rows. Where splitting
stalls, a box is replaced by a region that has only the box's undecided rows.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple, TypeAlias

import numpy as np

from maxagree.exact.matrix import magnitude, narrow
from maxagree.numerics.simd import WIDTH
from maxagree.solvers.engines.boxes.directions.stack import (
    FIRST_WEIGHT,
    FULL_MULTIPLIER,
    MOST_HALVINGS,
    MULTIPLIER,
    NUMBER,
    ROUNDING_PER_AXIS,
    ROW_BITS,
    SPREAD,
    VALUE,
)
from maxagree.solvers.processing.presolve import product

Vector: TypeAlias = tuple[int, ...]

NO_METRIC = np.zeros((0, 0), np.int64)


class Origin(NamedTuple):
    """How a region comes from its parent."""

    axes: Vector
    """The entries of its axes, one axis after another, in the parent's coordinates."""
    numbers: Vector = ()
    """The parent's rows that it keeps. The first region keeps all."""
    errors: Vector = ()
    """For each line of weights, that of the parent's rows that are wrong throughout."""
    box: Vector = ()
    """The path to a box of the parent, if that box's walls are added as required rows."""
    point: Vector = ()
    """A point at which the kept rows vanish, if the region stands for the directions near it."""
    places: Vector = ()
    """With a margin: the binary places to which all the unit rows are rounded."""

    def matrix(self, dimension: int) -> np.ndarray:
        return narrow(np.array(self.axes, dtype=object)).reshape(-1, dimension)


class Part(NamedTuple):
    """Some rows along a region's axes."""

    exact: np.ndarray
    rounded: np.ndarray
    """It has a column for each row."""


class Region:
    """Exact rows with their weights, and the rounded rows that the kernel sees.

    `limits` are those of the caps, less what is wrong already. A required row weighs `forbidden`.
    """

    def __init__(
        self, rows: np.ndarray, weights: np.ndarray, limits: np.ndarray, forbidden: int
    ) -> None:
        self.rows, self.weights, self.limits, self.forbidden = rows, weights, limits, forbidden
        self.dimension = rows.shape[1]
        self.errors = 0
        """The weight of the rows that are wrong throughout the boxes that it replaces."""
        self.walls = 0
        """The number of its rows, the last ones, that are walls of those boxes."""
        self.parent: Region | None = None
        self.origins: tuple[Origin, ...] = ()
        self.rounded, self.metric = rows[:0].T, NO_METRIC

    @property
    def has_margin(self) -> bool:
        return len(self.metric) > 0

    @cached_property
    def block(self) -> np.ndarray:
        """The kernel's columns for the whole cube."""
        (d, size), coefficients = self.rounded.shape, FIRST_WEIGHT + len(self.weights)
        block = np.zeros((coefficients + d, (size // WIDTH + 2) * WIDTH), np.int32)
        block[VALUE, :size] = ROUNDING_PER_AXIS * d
        block[SPREAD, :size] = np.abs(self.rounded).sum(axis=0)
        block[NUMBER, :size] = np.arange(size)
        block.view(np.float32)[MULTIPLIER] = FULL_MULTIPLIER / 2
        block.view(np.float32)[FIRST_WEIGHT:coefficients, :size] = self.weights
        block[coefficients:, :size] = self.rounded
        return block

    def child(self, origin: Origin, parts: Sequence[Part] = ()) -> Region:
        """If `parts` are given, they have the rows along the new axes already."""
        rows, weights, walls = self.rows, self.weights, 0
        if origin.numbers:
            numbers = np.array(origin.numbers)
            rows, weights = rows[numbers], weights.take(numbers, axis=1)
            walls = int((numbers >= len(self.rows) - self.walls).sum())
        if origin.box:
            added = box_walls(origin.box, self.dimension)
            required = np.zeros((len(weights), len(added)), np.int64)
            required[0] = self.forbidden
            rows, weights = np.vstack([rows, added]), np.hstack([weights, required])
            walls += len(added)
        errors = np.array(origin.errors or [0] * len(weights), np.int64)
        exact, rounded = zip(*parts or [along(rows, origin)], strict=True)
        child = Region(np.concatenate(exact), weights, self.limits - errors[1:], self.forbidden)
        child.errors, child.walls = self.errors + int(errors[0]), walls
        child.parent, child.origins = self, (*self.origins, origin)
        child.rounded = np.hstack(rounded)
        return child

    def lift(self, direction: Sequence[int]) -> Vector:
        """A direction for the first region's parent that is right on the same rows of this one.

        It is also right on the rows that are right throughout the boxes that this one replaces.
        """
        if self.parent is None:
            return tuple(direction)
        origin = self.origins[-1]
        w = np.array(direction, dtype=object) @ origin.matrix(self.parent.dimension).astype(object)
        if origin.point:
            far = 1 + magnitude(self.parent.rows) * sum(map(abs, w))
            w += far * np.array(origin.point, dtype=object)
        return self.parent.lift(w.tolist())


def along(rows: np.ndarray, origin: Origin) -> Part:
    """Each row is multiplied by a power of two that gives it `ROW_BITS` bits, and rounded down."""
    rows = exact = narrow(product(rows, origin.matrix(rows.shape[1])))
    if rows.dtype == object or magnitude(rows) >= 2**58:
        rows = rows.astype(object)
        bits = np.array([size.bit_length() for size in np.abs(rows).sum(axis=1)])
    else:
        bits = np.searchsorted(1 << np.arange(63), np.abs(rows).sum(axis=1), side="right")
    shifts = bits - ROW_BITS
    return Part(exact, (rows.T << np.maximum(-shifts, 0) >> np.maximum(shifts, 0)).astype(np.int32))


def box_at(path: Sequence[int], dimension: int) -> tuple[list[int], list[int]]:
    """The centre and the half widths of a box, times ``2**MOST_HALVINGS``."""
    centre, half = [0] * dimension, [1 << MOST_HALVINGS] * dimension
    face = path[0] // 2
    centre[face], half[face] = -half[face] if path[0] % 2 else half[face], 0
    for step in path[1:]:
        axis = step // 2 + (step // 2 >= face)
        half[axis] //= 2
        centre[axis] += -half[axis] if step % 2 else half[axis]
    return centre, half


def box_walls(path: Sequence[int], dimension: int) -> np.ndarray:
    """Rows that are all positive exactly at the directions through the inside of a box."""
    centre, half = box_at(path, dimension)
    face, walls = path[0] // 2, []
    for axis in range(dimension):
        for side in (1, -1) * (axis != face):
            wall = [0] * dimension
            wall[axis] = side << MOST_HALVINGS
            wall[face] = (half[axis] - side * centre[axis]) * (-1 if path[0] % 2 else 1)
            walls.append(wall)
    return np.array(walls, np.int64)


class Case(NamedTuple):
    """What is assumed of a region's rows while the search branches on conflicts."""

    errors: Vector
    """For each line of weights, that of the wrong rows."""
    wrong: Vector
    right: Vector = ()


class Subtree(NamedTuple):
    """A job: a box of a region, named by the steps that lead to it, or else a case."""

    origins: tuple[Origin, ...]
    path: Vector = ()
    case: Case | None = None

    def flat(self) -> Vector:
        """Its lists of numbers, each after its length, as the tree driver stores them."""
        parts = (self.path, *(self.case or ((), (), ())), *chain.from_iterable(self.origins))
        return tuple(chain.from_iterable((len(part), *part) for part in parts))

    @staticmethod
    def of_flat(numbers: Vector) -> Subtree:
        path, errors, wrong, right, *rest = _parts(numbers)
        size = len(Origin._fields)
        origins = tuple(Origin(*rest[k : k + size]) for k in range(0, len(rest), size))
        return Subtree(origins, path, Case(errors, wrong, right) if errors else None)


def _parts(numbers: Vector) -> Iterable[Vector]:
    start = 0
    while start < len(numbers):
        end = start + 1 + numbers[start]
        yield numbers[start + 1 : end]
        start = end

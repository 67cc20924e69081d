"""What the problems that count weighted items share, and among them those on points."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, ClassVar, Self

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.matrix import Matrix
from maxagree.exact.numbers import brief, to_fractions
from maxagree.hooks import hook
from maxagree.limits import MAX_TOTAL_WEIGHT
from maxagree.problems.columns import declared_categories, default_names
from maxagree.problems.problem import Problem


class CountingProblem(Problem):
    """An immutable list of items, such as points, clauses or edges, with positive whole weights.

    A solution's value is its `count`: the weight of the items that it gets right.
    """

    _per_item: ClassVar[tuple[str, ...]]  # The attributes that have one entry for each item.
    _takes_constraints = True

    @classmethod
    def has_items(cls) -> bool:
        """True, unless a subclass keeps the data but gives solutions a `value` of its own."""
        return cls.value is CountingProblem.value

    @property
    def size(self) -> int:
        """The total weight: the number of items, if no weights were given."""
        return int(self.weights.sum())

    def __len__(self) -> int:
        return len(self.weights)

    def value(self, solution: Any) -> int:
        return int(self.weights[self.satisfied(solution)].sum())

    def count(self, solution: Any, margin: Any = 0) -> int:
        """The weight of the items that are right at this margin, computed exactly."""
        if not self.has_items():
            return super().count(solution, margin)
        return int(self.weights[self.satisfied(solution, margin)].sum())

    def feasible(self, solution: Any, margin: Any = 0) -> bool:
        """Whether the solution meets every constraint, where an item is right at this margin."""
        right = self.satisfied(solution, margin)
        return all(constraint.holds(self, solution, right) for constraint in self.constraints)

    def take(self, indices: Sequence[int] | np.ndarray) -> Self:
        if not len(indices) or not len(chosen := np.arange(len(self))[np.asarray(indices)]):
            raise InputError(f"there are no {self.items}")
        part = self.unconstrained()
        for name in self._per_item:
            whole = getattr(self, name)
            part._set(**{name: whole.take(chosen) if isinstance(whole, Matrix) else whole[chosen]})
        if part.weights.dtype != object:  # Repeated indices may take the sum past its limit.
            part._set(weights=item_weights(part.weights, len(chosen)))
        return part.subject_to(*(c.renumbered(chosen) for c in self.constraints))

    def __hash__(self) -> int:
        return hash((self.name, len(self), self.size))


class GeometricProblem(CountingProblem):
    """A problem whose items are points."""

    items = "points"
    _per_item: ClassVar[tuple[str, ...]] = ("points", "weights")

    points: Matrix
    """The exact coordinates: `points[i]` is a tuple of fractions, `points.floats()` an array."""
    columns: tuple[str, ...]
    """The names of the coordinates."""
    of_rays: bool = False
    """Whether a row p stands for the unit vector p/|p|."""

    def __init__(
        self, P: Any, weights: Any = None, *, columns: Sequence[str] | None = None
    ) -> None:
        if declared_categories(P):
            P, names = hook("one_hot")(P)
            columns = names if columns is None else columns
        points = Matrix.of(P)
        rows, dimension = points.shape
        if columns is None:
            columns = P.columns if hasattr(P, "columns") else default_names(dimension)
        if len(columns) != dimension:
            raise InputError(f"there are {len(columns)} column names for {dimension} columns")
        self._set(
            points=points, weights=item_weights(weights, rows), columns=tuple(map(str, columns))
        )

    @property
    def dimension(self) -> int:
        return self.points.shape[1]

    @abstractmethod
    def margins(self, solution: Any) -> np.ndarray:
        """Each point's margin as a float, for display: positive where the point is right."""

    def _expect_dimension(self, vector: Sequence[Fraction]) -> None:
        if len(vector) != self.dimension:
            raise InputError(
                f"the solution has {len(vector)} coordinates, but the points have {self.dimension}"
            )

    @property
    def instance_text(self) -> str:
        return f"{len(self)} points in dimension {self.dimension}"


def item_weights(given: Any, items: int, most: int = MAX_TOTAL_WEIGHT) -> np.ndarray:
    """Check the weights of a problem's items; no weights means all ones."""
    if given is None:
        return np.ones(items, dtype=np.int64)
    is_plain = isinstance(given, np.ndarray) and given.dtype.kind in "iu" and given.ndim == 1
    if (
        is_plain
        and 0 < len(given) == items
        and given.min() > 0
        and int(given.max()) * items <= most
    ):
        return given.astype(np.int64)
    is_plain |= type(given) is list and set(map(type, given)) == {int}
    weights = np.array(given if is_plain else to_fractions(given, "weights"), dtype=object)
    if len(weights) != items:
        raise InputError(f"there are {len(weights)} weights for {items} rows")
    if (bad := weights <= 0 if is_plain else (weights <= 0) | (weights % 1 != 0)).any():
        i = bad.argmax()
        raise InputError(f"row {i + 1}: the weight {brief(weights[i])} is not a positive integer")
    if weights.sum() > most:
        raise InputError(f"the weights add up to more than the limit of {most}")
    return weights.astype(np.int64)

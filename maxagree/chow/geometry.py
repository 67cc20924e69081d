"""Goldberg's results on the cube, as functions that compute both sides of each statement.

Logarithms are to base 2. The bounds are too small for floats, so they come as logarithms.
An input that does not meet a statement's premise is refused.
"""

import itertools
import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpz_mat

from maxagree.chow.counting import count_table
from maxagree.chow.functions import (
    Array,
    BooleanFunction,
    Perceptron,
    same_cube,
    subset_sums,
    vertices_at,
)
from maxagree.chow.measures import disagreement, distance, probabilities
from maxagree.chow.refusals import TooLargeError
from maxagree.errors import InputError
from maxagree.exact.convex import primitive
from maxagree.exact.numbers import to_fraction, to_fractions

GEOMETRY_LIMIT = 20
HALF = Fraction(1, 2)

Hyperplane = tuple[tuple[int, ...], int]
"""The u and t of u·x = t."""


@dataclass(frozen=True)
class SubspaceCheck:
    """Lemma 1: ``vertices`` is at most 2 to the power ``dimension``."""

    dimension: int
    vertices: int
    holds: bool


@dataclass(frozen=True)
class AgreementCheck:
    """Observation 1: on each of the ``choices`` of ``d`` coordinates, two vertices agree."""

    alpha: Fraction
    d: int
    choices: int
    holds: bool


@dataclass(frozen=True)
class NormalCheck:
    """Theorem 2: the shortest integer ``normal`` has squared length at most ``bound``."""

    alpha: Fraction
    normal: tuple[int, ...]
    squared_length: int
    bound: int
    holds: bool


@dataclass(frozen=True)
class NearCheck:
    """Theorem 3: if ``applies`` (radius <= beta), a ``hyperplane`` holds all the near vertices.

    The hyperplane is (u, t) for u·x = t. It is given whenever there is one, and is None otherwise.
    """

    alpha: Fraction
    beta: Fraction
    applies: bool
    hyperplane: Hyperplane | None
    holds: bool


@dataclass(frozen=True)
class DistanceCheck:
    """Theorem 4 or Lemma 5: ``distance`` is at least 2 to the power ``log2_bound``."""

    epsilon: Fraction
    distance: float
    log2_bound: float
    holds: bool


def lemma_1(points: Any) -> SubspaceCheck:
    """Count the vertices in the affine span of some points, which need not be vertices.

    >>> lemma_1([[0, 0, 0], [1, 1, 0], [0, 0, 1]])
    SubspaceCheck(dimension=2, vertices=4, holds=True)
    """
    rows = [primitive([*to_fractions(point, "coordinates"), 1]) for point in points]
    if len({len(row) for row in rows}) != 1:
        raise InputError("give one or more points, all with the same number of coordinates")
    n = _checked_size(len(rows[0]) - 1)
    equations = _equations(rows)
    inside = np.ones(2**n, dtype=bool)
    for normal, offset in equations:
        inside &= subset_sums(normal) == offset
    dimension, vertices = n - len(equations), int(inside.sum())
    return SubspaceCheck(dimension, vertices, vertices <= 2**dimension)


def observation_1(vertices: Any) -> AgreementCheck:
    """Among a fraction alpha of the vertices, two agree on any n - floor(log(1/alpha)) - 1 places.

    >>> observation_1([[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]])
    AgreementCheck(alpha=Fraction(1, 2), d=1, choices=3, holds=True)
    """
    rows = {to_fractions(vertex, "coordinates") for vertex in vertices}
    if len(rows) < 2 or len(set(map(len, rows))) > 1 or not set().union(*rows) <= {0, 1}:
        raise InputError("give two or more different vertices: lists of 0s and 1s of one length")
    n = _checked_size(len(next(iter(rows))))
    alpha = Fraction(len(rows), 2**n)
    d = n - _floor_log(1 / alpha) - 1
    masks = [sum(int(bit) << i for i, bit in enumerate(row)) for row in rows]
    choices = map(sum, itertools.combinations([1 << i for i in range(n)], d))
    holds = all(_two_agree(masks, choice) for choice in choices)
    return AgreementCheck(alpha, d, math.comb(n, d), holds)


def theorem_2(weights: Any, threshold: Any) -> NormalCheck:
    """A hyperplane w·x = t that is spanned by many vertices has a short integer normal.

    The paper says that the unit normal's entries are multiples of some large quantity; the
    largest such is 1/|u|, for the shortest integer normal u.
    """
    normal, offset = _hyperplane(weights, threshold)
    n = len(normal)
    on = subset_sums(normal) == offset.numerator
    if offset.denominator != 1 or len(_equations_through(on, n)) != 1:
        raise InputError("Theorem 2 needs a hyperplane that is spanned by the vertices on it")
    alpha = Fraction(int(on.sum()), 2**n)
    size = 1 + _floor_log(1 / alpha)
    squared, bound = sum(u * u for u in normal), n * (math.factorial(size) * n**size) ** 2
    return NormalCheck(alpha, normal, squared, bound, squared <= bound)


def theorem_3(weights: Any, threshold: Any, radius: Any) -> NearCheck:
    """Find a hyperplane through all the vertices within ``radius`` of w·x = t.

    >>> theorem_3([1, 1.000000001, 1], 1, 1e-8).hyperplane
    ((1, 1, 1), 1)
    """
    normal, offset = _hyperplane(weights, threshold)
    n, distance_allowed = len(normal), to_fraction(radius, "the radius")
    if distance_allowed < 0:
        raise InputError(f"the radius must not be negative, and is {radius}")
    # A vertex v is near if |u·v - t| <= radius |u|. The left side is a whole number of units of
    # 1/denominator(t), so the right side may be rounded down to one.
    squared = (distance_allowed * offset.denominator) ** 2 * sum(u * u for u in normal)
    slack = Fraction(math.isqrt(math.floor(squared)), offset.denominator)
    sums = subset_sums(normal)
    near = (sums >= math.ceil(offset - slack)) & (sums <= math.floor(offset + slack))
    if not near.any():
        raise InputError(f"no vertex lies within {radius} of the hyperplane")
    alpha = Fraction(int(near.sum()), 2**n)
    through = next(iter(_equations_through(near, n)), None)
    applies = distance_allowed <= beta(n, alpha)
    return NearCheck(alpha, beta(n, alpha), applies, through, through is not None or not applies)


def theorem_4(perceptron: Perceptron, other: BooleanFunction) -> DistanceCheck:
    """The distance between the means of the two regions where a perceptron and G disagree."""
    n = _perceptron_and_other(perceptron, other)
    first, second = perceptron.table(), other.table()
    (m, *a), (k, *b) = count_table(first & ~second), count_table(second & ~first)
    epsilon = read_epsilon(Fraction(m + k, 2**n), "the disagreement")
    if 4 * min(m, k) < m + k:
        raise InputError(
            "Theorem 4 needs a quarter of the disagreement on each side of the perceptron; "
            f"the sides have {m} and {k} vertices"
        )
    squared = sum((Fraction(x, m) - Fraction(y, k)) ** 2 for x, y in zip(a, b, strict=True))
    return _compare(epsilon, math.sqrt(squared), log2_theorem_4(n, epsilon))


def lemma_5(perceptron: Perceptron, other: BooleanFunction, epsilon: Any = None) -> DistanceCheck:
    """The Chow distance from a perceptron to a G that disagrees with it on epsilon or more.

    Epsilon defaults to the largest that the premises allow.
    """
    n = _perceptron_and_other(perceptron, other)
    differ, positive = disagreement(perceptron, other), probabilities(perceptron)[0]
    largest = min(differ, 2 * positive, HALF)
    chosen = largest if epsilon is None else read_epsilon(epsilon)
    if not 0 < chosen <= largest:
        raise InputError(
            "Lemma 5 needs a disagreement of at least epsilon > 0 and p_0 >= epsilon/2; "
            f"the disagreement is {differ} and p_0 is {positive}"
        )
    return _compare(chosen, float(distance(perceptron, other)), log2_lemma_5(n, chosen))


def beta(n: int, alpha: Fraction) -> Fraction:
    """Theorem 3's radius, for a fraction alpha of the vertices."""
    size = _floor_log(n / alpha)
    return alpha / (2 * n ** (5 + size) * math.factorial(2 + size))  # type: ignore[no-any-return]


def log2_theorem_4(n: int, epsilon: Fraction) -> float:
    return -4 * log2(epsilon) * log2(beta(n, epsilon / 2))


def log2_lemma_5(n: int, epsilon: Fraction) -> float:
    return log2(epsilon**2 / 32) - math.log2(n) / 2 + log2_theorem_4(n, epsilon)


def log2(value: Fraction) -> float:
    return math.log2(value.numerator) - math.log2(value.denominator)


def read_epsilon(value: Any, name: str = "epsilon") -> Fraction:
    epsilon = to_fraction(value, name)
    if not 0 < epsilon <= HALF:
        why = ": Theorem 4 is false as epsilon nears 1" if epsilon > 0 else ""
        raise InputError(f"{name} must be above 0 and at most 1/2, not {value}{why}")
    return epsilon


def _two_agree(masks: list[int], choice: int) -> bool:
    seen = set()
    for mask in masks:
        if mask & choice in seen:
            return True
        seen.add(mask & choice)
    return False


def _compare(epsilon: Fraction, found: float, log2_bound: float) -> DistanceCheck:
    return DistanceCheck(epsilon, found, log2_bound, found > 0 and math.log2(found) >= log2_bound)


def _floor_log(value: Fraction) -> int:
    return math.floor(value).bit_length() - 1


def _checked_size(n: int) -> int:
    if n > GEOMETRY_LIMIT:
        raise TooLargeError(
            f"this check visits all 2^{n} vertices, and its limit is n = {GEOMETRY_LIMIT}; "
            "parameters counts the vertices on one side of a hyperplane without visiting them"
        )
    return n


def _perceptron_and_other(perceptron: Perceptron, other: BooleanFunction) -> int:
    if not isinstance(perceptron, Perceptron):
        raise InputError("the first function must be a Perceptron")
    if not same_cube(perceptron, other):
        raise InputError("the functions must have at least one variable")
    return perceptron.n


def _hyperplane(weights: Any, threshold: Any) -> tuple[tuple[int, ...], Fraction]:
    """The same hyperplane with coprime integer weights."""
    given = Perceptron(weights, threshold)
    _checked_size(given.n)
    if not any(given.weights):
        raise InputError("a hyperplane needs a weight that is not zero")
    normal = given.integers[0]
    u, w = next((u, w) for u, w in zip(normal, given.weights, strict=True) if u)
    return normal, given.threshold * Fraction(u, w)


def _equations_through(table: Array, n: int) -> list[Hyperplane]:
    """Equations for the span of some vertices. Their Gram matrix has the same null space."""
    vertices = vertices_at(np.flatnonzero(table), n)
    lifted = np.column_stack([vertices, np.ones(len(vertices))])
    return _equations((lifted.T @ lifted).astype(np.int64).tolist())


def _equations(lifted: Any) -> list[Hyperplane]:
    """A basis of the equations u·x = t that hold for the points behind these rows (x, 1)."""
    kernel, nullity = fmpz_mat([list(row) for row in lifted]).nullspace()
    equations = []
    for column in kernel.transpose().tolist()[:nullity]:
        sign = 1 if next(x for x in column if x) > 0 else -1
        *normal, constant = primitive([sign * int(x) for x in column])
        equations.append((tuple(normal), -constant))
    return equations

"""Solutions that put a map to the test.

On a small instance these are all solutions, or one of each kind that the instance tells apart. On
any instance there are plain, arbitrary and nearly optimal ones, and some on a boundary.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import singledispatch
from operator import mul
from random import Random
from typing import Any

import numpy as np

from maxagree.exact.convex import primitive
from maxagree.exact.margin import Margin
from maxagree.exact.matrix import Matrix
from maxagree.exact.numbers import to_fractions
from maxagree.problems import (
    DOB,
    Assignment,
    Ball,
    BooleanProblem,
    HalfspaceProblem,
    Problem,
    Subsets,
)
from maxagree.problems.objective import sign
from maxagree.verification.arrangement import faces
from maxagree.verification.optima import inequalities_of

_ROUNDS = 3  # How often each sort of random solution is drawn.
_NUDGE = Fraction(1, 10**9)
_SCALES = (3, Fraction(1, 1000), Fraction(1, 10**60), 10**60)
"""A halfspace is the same at any scale, so the extreme ones expose a fixed tolerance in a map."""
_MOST_SEARCHED, _KICKS = 24, 30  # The elements for a local search, and its rounds.
_FIRST_LISTED = 2000  # A user's solutions are sampled from this many at the start of their list.


@singledispatch
def every_solution(problem: Problem, most: int) -> list[Any] | None:
    """All solutions that matter at margin 0, or None if there are more than about `most`."""
    listed = list(itertools.islice(problem.solutions(), most + 1))
    return listed if len(listed) <= most else None


@every_solution.register
def _every_assignment(problem: BooleanProblem, most: int) -> list[Any] | None:
    """If there are too many, those that leave the variables which no item uses false."""
    used = (
        np.arange(problem.n)
        if problem.n < most.bit_length()
        else np.unique(abs(problem.literals)) - 1
    )
    if len(used) >= most.bit_length():
        return None
    table = np.zeros((2 ** len(used), problem.n), dtype=bool)
    table[:, used] = list(itertools.product((False, True), repeat=len(used)))
    return list(map(Assignment, table))


@every_solution.register
def _every_halfspace(problem: HalfspaceProblem, most: int) -> list[Any] | None:
    """A way back often reads the signs of the weights, so those divide the cells too."""
    if not problem.points.fits_dense:
        return None
    rows = problem.inequalities()
    # A column of zeros is left out only if there are too many to try both signs of each.
    used = np.flatnonzero((rows != 0).any(axis=0) | (3 ** rows.shape[1] <= most))
    axes = np.eye(len(used), dtype=int)[used < problem.dimension]
    points = faces(np.vstack([rows[:, used], axes]), most)
    if points is None:
        return None
    normals = np.zeros((len(points), rows.shape[1]), dtype=object)
    normals[:, used] = points
    return [problem.halfspace(normal) for normal in normals.tolist()]


@every_solution.register
def _every_ball(problem: DOB, most: int) -> None:
    """Spheres divide the centres into cells that need not have a rational point."""


@singledispatch
def some_solutions(problem: Problem, margin: Margin, best: Any, random: Random) -> list[Any]:
    """Solutions of a problem, the simplest first. `best` is a good one, or None."""
    listed = problem.solutions()
    if isinstance(listed, Subsets):
        found = list(_feasible_subsets(problem, listed.elements, random))
        if best is None and len(listed.elements) <= _MOST_SEARCHED:
            found += _locally_best(problem, listed.elements, found, random)
        return found
    first = list(filter(problem.feasible, itertools.islice(listed, _FIRST_LISTED)))
    return first[:2] + random.sample(first, min(len(first), 8 * _ROUNDS))


@some_solutions.register
def _halfspaces(problem: HalfspaceProblem, margin: Margin, best: Any, random: Random) -> list[Any]:
    return list(dict.fromkeys(map(problem.halfspace, _normals(problem, margin, best, random))))


@some_solutions.register
def _balls(problem: DOB, margin: Margin, best: Any, random: Random) -> list[Any]:
    return list(dict.fromkeys(map(Ball, _centers(problem, margin, best, random))))


@some_solutions.register
def _assignments(problem: BooleanProblem, margin: Margin, best: Any, random: Random) -> list[Any]:
    drawn = [[random.random() < 0.5 for _ in range(problem.n)] for _ in range(4 * _ROUNDS)]
    plain = map(Assignment, ([False] * problem.n, [True] * problem.n, *drawn))
    return list(dict.fromkeys([*plain, *(spoiled(problem, best, random) if best else ())]))


@singledispatch
def spoiled(problem: Problem, solution: Any, random: Random) -> list[Any]:
    """Solutions that differ a little from this one."""
    return []


@spoiled.register
def _spoiled_halfspace(problem: HalfspaceProblem, solution: Any, random: Random) -> list[Any]:
    return list(map(problem.halfspace, _near(problem.normal(solution), random)))


@spoiled.register
def _spoiled_assignment(problem: BooleanProblem, solution: Any, random: Random) -> list[Any]:
    flips = random.sample(range(problem.n), min(problem.n, 4 * _ROUNDS))
    return [Assignment(np.array(solution.values) != (np.arange(problem.n) == i)) for i in flips]


def good_subset(problem: Problem, elements: Sequence[Any], random: Random) -> Any:
    """The best that greedy walks find, or None if they find no feasible one."""
    feasible = filter(problem.feasible, _feasible_subsets(problem, elements, random))
    return max(feasible, key=lambda subset: sign(problem) * problem.value(subset), default=None)


def _feasible_subsets(problem: Problem, elements: Sequence[Any], random: Random) -> Iterator[Any]:
    """Greedy walks from the empty set and from the full one, and arbitrary sets."""
    for start in (frozenset(), frozenset(elements)) * 2 * _ROUNDS:
        current, walk = start, [start]
        for element in random.sample(elements, len(elements)):
            if problem.feasible(current ^ {element}):
                current ^= {element}
                walk.append(current)
        yield from (start, random.choice(walk), current)
        yield frozenset(random.sample(elements, random.randint(0, len(elements))))


def _locally_best(
    problem: Problem, elements: Sequence[Any], starts: list[Any], random: Random
) -> list[Any]:
    """Iterated local search, to beat a map that passes off a greedy answer as the optimum."""

    def score(subset: frozenset[Any]) -> float:
        return sign(problem) * problem.value(subset) if problem.feasible(subset) else -math.inf

    best = max(starts, key=score)
    for _ in range(_KICKS if score(best) > -math.inf else 0):
        current, kicks = best, 0
        for element in random.sample(elements, len(elements)):
            if kicks < 3 and problem.feasible(current ^ {element}):
                current, kicks = current ^ {element}, kicks + 1
        value = score(current)
        for element in random.sample(elements, len(elements)):
            if (changed := score(current ^ {element})) > value:
                current, value = current ^ {element}, changed
        best = max(current, best, key=score)
    return [best]


def _normals(
    problem: HalfspaceProblem, margin: Margin, best: Any, random: Random
) -> Iterator[Sequence[Any]]:
    rows = inequalities_of(problem).points
    d = rows.shape[1]
    yield from _plain_vectors(d, random)
    for touched in range(1, _ROUNDS + 1):
        chosen = [list(map(int, rows[random.randrange(len(rows))])) for _ in range(touched)]
        yield chosen[0]
        through = _orthogonal(_small_vector(d, random), chosen[: max(d - 1, 1)])
        yield through  # The chosen points lie exactly on this boundary.
        yield [-entry for entry in through]
        yield _nudged(through, random)
        if margin:
            yield from _at_margin(chosen[0], through, margin)
    if best is not None:
        yield from _near(problem.normal(best), random)


def _at_margin(row: list[int], across: list[int], margin: Margin) -> Iterator[Sequence[Any]]:
    """Normals that give the row barely more, and barely less, than the margin."""
    along, aside = Matrix.of([row, across]).directions()
    for mu in (float(margin) * (1 + 1e-9), float(margin) * (1 - 1e-9)):
        yield mu * along + math.sqrt(max(1 - mu * mu, 0)) * aside


def _centers(problem: DOB, margin: Margin, best: Any, random: Random) -> Iterator[Sequence[Any]]:
    d = problem.dimension
    inner = problem.radius * (1 - (margin.rational or Fraction(f"{float(margin):.15f}")))
    yield from _plain_vectors(d, random)
    for _ in range(_ROUNDS):
        point, other = _point(problem, random), _point(problem, random)
        yield point
        yield [(x + y) / 2 for x, y in zip(point, other, strict=True)]
        yield [Fraction(entry, 10 ** random.choice((1, 4))) for entry in _small_vector(d, random)]
        unit = _unit_vector(d, random)
        for distance in dict.fromkeys((problem.radius, inner)):
            for stretch in (1, 1 - _NUDGE, 1 + _NUDGE):
                yield [x + distance * stretch * u for x, u in zip(point, unit, strict=True)]
    if best is not None:
        yield from _near(best.center, random)


def _point(problem: DOB, random: Random) -> Sequence[Fraction]:
    row = problem.points.take([random.randrange(len(problem))])
    return to_fractions(row.directions()[0].round(14), "ray") if problem.of_rays else row[0]


def _plain_vectors(d: int, random: Random) -> Iterator[list[int]]:
    yield [0] * d
    for axis in dict.fromkeys((0, d - 1)):
        yield from ([side * (j == axis) for j in range(d)] for side in (1, -1))
    yield from (_small_vector(d, random) for _ in range(2 * _ROUNDS))


def _near(vector: Sequence[Any], random: Random) -> Iterator[list[Any]]:
    """A good solution, spoiled in several ways."""
    yield [-entry for entry in vector]
    yield from ([scale * entry for entry in vector] for scale in _SCALES)
    for factor in (0, -1, Fraction(1, 3), 4):
        changed = random.randrange(len(vector))
        yield [entry * factor if j == changed else entry for j, entry in enumerate(vector)]


def _small_vector(d: int, random: Random) -> list[int]:
    return [random.randint(-3, 3) for _ in range(d)]


def _nudged(vector: list[int], random: Random) -> list[Fraction]:
    return [entry + _NUDGE * random.randint(-3, 3) for entry in vector]


def _unit_vector(d: int, random: Random) -> list[Fraction]:
    """A rational point of the sphere: the reflection of an axis in a random hyperplane."""
    normal, axis = _small_vector(d, random), random.randrange(d)
    share = Fraction(2 * normal[axis], sum(map(mul, normal, normal)) or 1)
    return [(j == axis) - share * entry for j, entry in enumerate(normal)]


def _orthogonal(vector: list[int], rows: list[list[int]]) -> list[int]:
    """The vector without its parts along the rows: Gram and Schmidt's method in integers."""
    basis: list[list[int]] = []
    for current in (*rows, vector):
        for known in basis:
            length, overlap = sum(map(mul, known, known)) or 1, sum(map(mul, known, current))
            current = [length * x - overlap * y for x, y in zip(current, known, strict=True)]
        basis.append(list(primitive(current)))
    return basis[-1]

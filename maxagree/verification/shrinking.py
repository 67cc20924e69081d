"""From an instance on which a claim fails to a small one on which it still does."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import singledispatch
from itertools import islice
from random import Random
from typing import Any

import numpy as np

from maxagree.exact.matrix import Matrix
from maxagree.problems import BooleanProblem, GeometricProblem, Problem
from maxagree.reductions.recasting import recast
from maxagree.verification.changing import Changes
from maxagree.verification.samples import part

_SECONDS = 3  # of processor time
_FEW = 8  # items
_READABLE = 60  # Nobody reads more numbers than this, so they are not worth rounding one by one.


def shrink(problem: Problem, fails: Callable[[Problem], bool]) -> Problem:
    """Take the first simpler instance that fails too, until there is none."""
    deadline = time.process_time() + _SECONDS
    skip = 0
    while True:
        # Constraints name rows and columns, so none can be dropped until they are gone.
        simpler = [problem.unconstrained()] if problem.constraints else _simpler(problem)
        for turn, candidate in islice(enumerate(simpler), skip, None):
            if time.process_time() > deadline:
                return problem
            if fails(candidate):
                # A rounder number seldom revives the candidates before it, so they wait a round.
                skip = turn if _is_rounding(problem, candidate) else 0
                problem = candidate
                break
        else:
            if not skip:
                return problem
            skip = 0


def _is_rounding(old: Problem, new: Problem) -> bool:
    if not isinstance(old, GeometricProblem):
        return False
    return (old.size, old.dimension) == (new.size, new.dimension)


@singledispatch
def _simpler(problem: Problem) -> Iterator[Problem]:
    """A user's data can only lose rows. Its samples come in order of size, the smallest first."""
    return Changes(type(problem).random, Random(0)).smaller(problem)


@_simpler.register
def _simpler_points(problem: GeometricProblem) -> Iterator[Problem]:
    yield from _fewer_items(problem)
    if problem.points.fits_dense:
        yield from _fewer_columns(problem)
    if len(problem) * problem.dimension <= _READABLE:
        yield from _rounder_numbers(problem)


@_simpler.register
def _simpler_items(problem: BooleanProblem) -> Iterator[Problem]:
    yield from _fewer_items(problem)
    used, renumbered = np.unique(abs(problem.literals), return_inverse=True)
    if len(used) < problem.n:
        literals = (renumbered.reshape(len(problem), -1) + 1) * np.sign(problem.literals)
        yield problem.of_literals(len(used), literals, problem.weights)


def _fewer_items(problem: Problem) -> Iterator[Problem]:
    """A few items at random; then all but a half, all but a quarter, and so on; then no weights."""
    items = np.arange(len(problem))
    if len(items) > _FEW:
        random = Random(0)
        yield from (part(problem, random, _FEW) for _ in range(5))
    yield from map(problem.take, _with_a_gap(len(items)))
    if problem.size > len(problem):
        yield _reweighted(problem, np.ones_like(problem.weights))


def _with_a_gap(length: int) -> Iterator[np.ndarray]:
    """The indices without a half, then without a quarter, and so on. Long lists get a few each."""
    chunk = length // 2
    while chunk:
        starts = range(0, length, chunk)
        for start in starts[:: math.ceil(len(starts) / _FEW) if length > 2 * _FEW else 1]:
            yield np.delete(np.arange(length), slice(start, start + chunk))
        chunk //= 2


def _reweighted(problem: Problem, weights: np.ndarray) -> Problem:
    copy = problem.take(range(len(problem)))
    copy._set(weights=weights)
    return copy


def _fewer_columns(problem: GeometricProblem) -> Iterator[Problem]:
    for kept in _with_a_gap(problem.dimension):
        rows, columns = problem.points.numerators[:, kept], tuple(problem.columns[j] for j in kept)
        yield _changed(problem, points=Matrix(rows, problem.points.denominators), columns=columns)


def _rounder_numbers(problem: GeometricProblem) -> Iterator[Problem]:
    """Equal numbers change together first, which keeps duplicates and ties."""
    rows = [list(row) for row in problem.points]
    for old in dict.fromkeys(abs(x) for row in rows for x in row):
        for new in _rounder(old):
            swap = {-old: -new, old: new}
            yield _changed(problem, points=Matrix.of([[swap.get(x, x) for x in r] for r in rows]))
    for i, j in np.ndindex(problem.points.shape):
        if rows[i][j]:
            zeroed = [*rows[:i], [*rows[i][:j], 0, *rows[i][j + 1 :]], *rows[i + 1 :]]
            yield _changed(problem, points=Matrix.of(zeroed))


def _rounder(number: Fraction) -> list[Fraction]:
    """Positive numbers that are strictly shorter to write."""
    whole = map(Fraction, (1, 2, round(number), number // 2))
    options = dict.fromkeys([*whole, number.limit_denominator(10)])
    cost = number.numerator + number.denominator
    return [x for x in options if x and x.numerator + x.denominator < cost]


def _changed(problem: GeometricProblem, **changes: Any) -> Problem:
    return recast(problem, type(problem), **vars(problem) | changes)

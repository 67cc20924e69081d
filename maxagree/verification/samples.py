"""Random instances of the package's problems: ordinary ones, and awkward ones.

Awkward instances are full of what breaks reductions: ties, duplicates, zeros and near misses.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial, singledispatch
from itertools import combinations, permutations, product
from random import Random
from typing import Any

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.problems import DOB, BooleanProblem, DHem, LabelledProblem, MaxCut, Problem
from maxagree.problems import constraints as limits
from maxagree.problems.meaning import overrides
from maxagree.reductions.gadgets import kinds_of

# Where these margins tie with small integer data, the witness is nearly always rational.
MARGINS = tuple(map(Margin.of, ("3/5", "1/10", "4/5", "2/7", "19/20")))
_EXTREME_MARGINS = tuple(map(Margin.of, ("1/10000000", "9999/10000")))
TIELESS = Margin.of("307/1009")  # Small data has no such cosine.
SMALL = 7
"""The most items of an instance whose optimum is looked for, unless the user says otherwise."""
_DENSE_VARIABLES = 12  # The least at which two items, 1 12 and 11 2, have the same digits.
_MOST_LISTED_WIDTH = 4  # Wider items have thousands of kinds.


def sample(kind: type[Problem], size: int, rng: Random) -> Any:
    """What `Problem.random` gives by default: `size` ordinary items in a few dimensions."""
    least = getattr(kind, "width", 1)
    return draw(kind, size, rng.randint(least, least + 1 + size // 4), rng)


def margins_for(kind: type[Problem]) -> tuple[Margin, ...]:
    """Nine margins: a number prime to the periods with which `Plan` varies its instances."""
    root = Margin.one_minus_sqrt if issubclass(kind, DOB) else Margin.sqrt
    return (*MARGINS, root(Fraction(23, 101)), *_EXTREME_MARGINS, Margin.of("1/100"))


def is_built_in(kind: type[Problem]) -> bool:
    """Whether `draw` knows the class, and the user has not given it a `random` of its own."""
    return not has_own_random(kind) and _draw.dispatch(kind) is not _draw.dispatch(Problem)


def has_own_random(kind: type[Problem]) -> bool:
    return overrides(kind, Problem, "random")


def _of_literals(kind: Any, n: int, rows: Any, weights: Any) -> Problem:
    """Edges get no signs, because a reduction from MaxCut need not take negative weights."""
    if issubclass(kind, MaxCut):
        rows = [[abs(literal) for literal in row] for row in rows]
    return kind.of_literals(n, rows, weights)


def draw(
    kind: type[Problem], items: int, dimension: int, rng: Random, awkward: bool = False
) -> Any:
    return _draw.dispatch(kind)(kind, items, dimension, rng, awkward)


@singledispatch
def _draw(kind: Any, items: int, dimension: int, rng: Random, awkward: bool) -> Problem:
    raise InputError(
        f"{kind.__name__} has no `random(cls, size, rng)`: define that class method, "
        "to draw an instance of a given size, or give an instance"
    )


@_draw.register(BooleanProblem)
def _draw_items(kind: Any, items: int, n: int, rng: Random, awkward: bool) -> Problem:
    """An ordinary item has no variable twice, and is new if that can be had."""
    n, rows = max(n, kind.width), list[tuple[int, ...]]()
    signs = (1, -1) if not issubclass(kind, MaxCut) else (1,)
    seen = set()
    for attempt in range(4 * items):
        if len(rows) == items:
            break
        repeats = awkward and rng.random() < 0.3
        variables = rng.sample(range(1, n + 1), kind.width)
        variables = rng.choices(variables, k=kind.width) if repeats else variables
        row = tuple(v * rng.choice(signs) for v in variables)
        if awkward or attempt >= 3 * items or frozenset(row) not in seen:
            rows.append(row)
            seen.add(frozenset(row))
    return _of_literals(kind, n, rows, _large_weights(items, rng) if awkward else None)


@_draw.register(DOB)
@_draw.register(DHem)
@_draw.register(LabelledProblem)
def _draw_points(kind: Any, items: int, dimension: int, rng: Random, awkward: bool) -> Problem:
    unit = rng.choice((1, Fraction(1, 10), Fraction(1, 7), 10**4, 10**12)) if awkward else 1
    rows: list[list[Any]] = []
    while len(rows) < items:
        row = [rng.randint(-99, 99) * unit for _ in range(dimension)]
        if awkward and rows and rng.random() < 0.3:
            rows.append(_related(rows, rng))
        elif awkward or any(row):
            rows.append(row)
    weights = _large_weights(items, rng) if awkward else None
    if issubclass(kind, DOB):  # This radius holds a good share of the points.
        return kind(rows, 50 * unit * round(dimension**0.5), weights)
    return _with_labels(kind, rows, weights, rng)


def tiny(kind: Any, rng: Random, *, extreme: bool = False) -> Problem:
    """An awkward instance with a few items. `extreme` sizes defeat tolerances and machine words."""
    if issubclass(kind, BooleanProblem):
        n = rng.randint(1, kind.width + 1)
        literals = [sign * v for v in range(1, n + 1) for sign in (1, -1)]
        items = [rng.choices(literals, k=kind.width) for _ in range(rng.randint(1, 5))]
        if rng.random() < 0.3:  # Unit clauses alone make the least satisfiable formulas.
            items = [item[:1] * kind.width for item in items]
        return _of_literals(kind, n, items, _weights(len(items), rng))
    rows = _extreme_rows(rng) if extreme else _rows(rng)
    weights = _weights(len(rows), rng)
    if not issubclass(kind, DOB):
        return _with_labels(kind, rows, weights, rng)
    if rng.random() < 0.25:
        return kind(rows, 1, weights, of_rays=True)
    return kind(rows, rng.choice((1, 1, 2, "5/2")), weights)


def single_items(kind: Any, *, signed_edges: bool = True) -> list[Any]:
    """One instance for each kind of item, with that item alone; none if items are not literals."""
    if not issubclass(kind, BooleanProblem) or kind.width > _MOST_LISTED_WIDTH:
        return []
    literals = [sign * v for v in range(1, kind.width + 1) for sign in (1, -1)]
    rows = list(product(literals, repeat=kind.width))
    every: Any = (kind.of_literals if signed_edges else partial(_of_literals, kind))(
        kind.width, rows, None
    )
    kinds = dict.fromkeys(map(tuple, kinds_of(every.literals).tolist()))
    return [kind.of_literals(max(map(abs, item)), [item]) for item in kinds]


def least_satisfiable(kind: Any) -> Iterator[Problem]:
    """Instances with the lowest optima for their size: every ordinary item, or opposed points."""
    if issubclass(kind, MaxCut):
        for n in (3, 5, 11):
            yield kind.of_literals(n, list(combinations(range(1, n + 1), 2)))
    elif issubclass(kind, BooleanProblem) and kind.width <= _MOST_LISTED_WIDTH:
        signs = np.array(list(product((1, -1), repeat=kind.width)))
        yield kind.of_literals(kind.width, signs * np.arange(1, kind.width + 1))
    elif issubclass(kind, DOB):
        yield kind([[3 * i] for i in range(SMALL)], 1)
    elif issubclass(kind, LabelledProblem):
        yield kind([[1], [1]], [1, -1])
        yield kind([[0], [0], [1]], [1, -1, 1], [1000, 1000, 1])
    elif issubclass(kind, DHem):
        yield kind([[1], [-1]])
        yield kind([[0], [1]], [1000, 1])


def rare_shapes(kind: Any, rng: Random) -> list[Callable[[], Problem]]:
    """Ways to draw what random sizes and entries almost never give."""
    if issubclass(kind, BooleanProblem):
        return [partial(_dense, kind, rng)] if kind.width <= _MOST_LISTED_WIDTH else []
    square_and_wide = ((4, 4), (9, 9), (1, 6), (5, 12))
    return [
        *(partial(_related_columns, kind, items, rng) for items in (5, 12)),
        *(partial(draw, kind, items, dimension, rng) for items, dimension in square_and_wide),
    ]


def _dense(kind: Any, rng: Random) -> Problem:
    """Every ordered pair of variables as an item, or as many wider items."""
    n = _DENSE_VARIABLES
    every = list(permutations(range(1, n + 1), kind.width))
    rows = rng.sample(every, min(len(every), n * (n - 1)))
    return _of_literals(kind, n, rows, None)


def _related_columns(kind: Any, items: int, rng: Random) -> Problem:
    """Beside two free columns: a constant one, a zero one, a copy and a sum."""
    free = [(rng.randint(-9, 9), rng.randint(-9, 9)) for _ in range(items)]
    constant = rng.choice((1, -4, 7))
    rows: list[list[Any]] = [[constant, x, 0, y, x, x + y] for x, y in free]
    return kind(rows, 12) if issubclass(kind, DOB) else _with_labels(kind, rows, None, rng)


def constrained(problem: Any, kind: type[limits.Constraint], rng: Random) -> Problem:
    """The instance under one random constraint of this kind."""
    rows = rng.sample(range(len(problem)), (len(problem) + 1) // 2)
    columns = getattr(problem, "columns", ())
    makers = {
        limits.Required: lambda: limits.Required(rows[:2]),
        limits.MaxErrors: lambda: limits.MaxErrors(rng.randint(0, 1), rows),
        limits.Signs: lambda: limits.Signs(nonnegative=columns[:1], nonpositive=columns[1:2]),
        limits.Linear: lambda: limits.Linear({c: rng.choice((1, -2)) for c in columns}, ">="),
        limits.MaxFeatures: lambda: limits.MaxFeatures(len(columns) - 1),
        limits.IntegerWeights: lambda: limits.IntegerWeights(1),
    }
    return problem.subject_to(makers[kind]())


def part(problem: Problem, rng: Random, most: int = SMALL) -> Problem:
    """The problem on a few of its items, without the constraints, which may name others."""
    return problem.unconstrained().take(
        sorted(rng.sample(range(len(problem)), min(most, len(problem))))
    )


def _with_labels(kind: Any, rows: list[list[Any]], weights: Any, rng: Random) -> Problem:
    if issubclass(kind, LabelledProblem):
        return kind(rows, rng.choices((1, -1), k=len(rows)), weights)
    return kind(rows, weights)


def _weights(items: int, rng: Random) -> list[int]:
    return rng.choices(rng.choice(((1,), (1,), (1, 2, 5))), k=items)


def _large_weights(items: int, rng: Random) -> list[int]:
    return rng.choices(rng.choice(((1,), (1, 2, 3, 11), (1, 1000, 2**32 + 1))), k=items)


def _rows(rng: Random) -> list[list[Fraction]]:
    d, largest = rng.choice((1, 2, 2, 3)), rng.choice((1, 2, 4))
    unit = rng.choice((1, 1, 1, Fraction(1, 4), Fraction(1, 3), 10))
    rows: list[list[Fraction]] = []
    for _ in range(rng.randint(2, SMALL)):
        fresh = [Fraction(rng.randint(-largest, largest)) * unit for _ in range(d)]
        rows.append(_related(rows, rng) if rows and rng.random() < 0.45 else fresh)
    return rows


def _extreme_rows(rng: Random) -> list[list[Fraction]]:
    d = rng.choice((2, 5))
    units = [Fraction(10) ** power for power in (-12, 0, 12, 20)]
    return [[rng.randint(-4, 4) * unit for _ in range(d)] for unit in units]


def _related(rows: list[list[Fraction]], rng: Random) -> list[Fraction]:
    """A row in special position to the earlier ones."""
    row, other = rng.choice(rows), rng.choice(rows)
    factor = rng.choice((-1, -3, 2, 0))
    nudge = Fraction(1, 10 ** rng.choice((6, 20)))  # The second is too small for a float.
    return rng.choice(
        (
            row,
            row,
            [factor * x for x in row],
            [factor * x for x in row],
            [Fraction(x + y) / 2 for x, y in zip(row, other, strict=True)],
            [rng.choice((1, -1)) * row[0] + nudge, *row[1:]],
        )
    )

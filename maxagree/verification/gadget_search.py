"""`find_gadget`: list the candidates and solutions, solve the program, and prove what it gives."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import combinations_with_replacement, permutations, product
from typing import Any, NamedTuple

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.matrix import narrow, times
from maxagree.exact.numbers import over_one_denominator, to_fraction, whole_number
from maxagree.problems import BSH, BooleanProblem, DHem, problem_class
from maxagree.reductions import Gadget
from maxagree.verification.arrangement import halfspace_cells, positive
from maxagree.verification.gadget_code import gadget_code, gadget_of_code
from maxagree.verification.gadget_programs import MOST_CASES, GadgetProgram, Images
from maxagree.verification.verifying import verify

_MOST_WIDTH, _MOST_AUXILIARIES, _MOST_GRID = 4, 5, 20
_USUAL_AUXILIARIES = 4  # The most that are taken without being asked for.
_MOST_POINTS, _MOST_ITEMS = 300, 10_000


class Case(NamedTuple):
    """One part of the proof that no gadget on the candidates has a smaller offset / scale.

    Weigh each solution of the candidates by its multiplier. The solutions that get any one
    candidate right then weigh at least 0, all solutions weigh at most 1, and those that come back
    with the item right weigh at most -offset / scale. Only `images` have negative multipliers. So
    no gadget whose forward map has these images is better: add up its promises with these weights.
    """

    images: tuple[Any, ...]
    multipliers: dict[Any, Fraction]


def search_gadget(
    source: Any,
    target: Any,
    auxiliaries: int | None,
    reference: bool | None,
    grid: int | None,
    threshold: Any,
    candidates: Sequence[Any] | None,
) -> Any:
    source, target = problem_class(source), problem_class(target)
    if not issubclass(source, BooleanProblem) or source.width > _MOST_WIDTH:
        raise InputError(
            f"a gadget starts from a MaxCut, or a Formula of width up to {_MOST_WIDTH}"
        )
    if not issubclass(target, BooleanProblem) and target not in (BSH, DHem):
        raise InputError("a gadget leads to a Formula, MaxCut, BSH or DHem")
    holds = _truth_table(source)
    if holds.all() or not holds.any():
        raise InputError(f"the items of a {source.__name__} do not depend on their literals")
    frame = _frame(source, target, auxiliaries, reference, to_fraction(threshold, "threshold"))
    pool = _pool(frame, grid, candidates)
    starts = _starts(frame, symmetric=candidates is None and isinstance(pool, BooleanProblem))
    solution, right, truths = _solutions(frame, pool)
    program = GadgetProgram(right, holds[truths @ (1 << np.arange(source.width)[::-1])])

    def branches(images: Images) -> list[Images]:
        """The choices of auxiliaries for the next assignment that has none yet."""
        done, choices = {row >> frame.auxiliaries for row in images}, 2**frame.auxiliaries
        waiting = [a for a in range(len(holds)) if a not in done][:1]
        return [(*images, a * choices + choice) for a in waiting for choice in range(choices)]

    best, cover = program.search(starts, branches)
    scale = program.scale(best)
    duals = [program.dual(images, scale) for images in cover]
    if not scale:
        raise InputError(
            f"there is no gadget from {source.__name__} to {target.__name__} on these "
            f"{len(pool)} candidates: try other auxiliaries, grid, threshold or reference"
        )
    gadget = _proved(frame, pool, program.lightest(best, scale))
    gadget.candidates = pool
    gadget.dual = tuple(
        Case(
            tuple(map(solution, images)),
            {solution(row): multiplier / scale for row, multiplier in dual.items()},
        )
        for images, dual in zip(cover, duals, strict=True)
    )
    return gadget


def _truth_table(kind: Any) -> np.ndarray:
    """Whether an item holds, for each assignment of its literals in the order of `product`."""
    item = kind.of_literals(kind.width, [range(1, kind.width + 1)])
    return np.array([item.satisfied(assignment)[0] for assignment in item.solutions()])


def _frame(source: Any, target: Any, auxiliaries: Any, reference: Any, threshold: Fraction) -> Any:
    """A gadget with every setting but its rule. It gives the maps of solutions."""
    is_boolean = issubclass(target, BooleanProblem)
    if reference is None:
        # If negating all variables changes nothing in the target, one must say what is true.
        tables = [_truth_table(kind) for kind in (source, target if is_boolean else source)]
        source_is_even, target_is_even = ((table == table[::-1]).all() for table in tables)
        reference = target is DHem or (target_is_even and not source_is_even)
    if auxiliaries is None and is_boolean:
        # One for each function of the satisfying assignments is known to be enough. A constant and
        # the item's own variables are there already, and negations are not needed.
        functions = 2 ** (int(_truth_table(source).sum()) - 1) - 1 - source.width
        auxiliaries = max(functions, 0) if functions <= _USUAL_AUXILIARIES else 1
    settings = {
        "source": source,
        "target": target,
        "auxiliaries": whole_number(auxiliaries or 0, "auxiliaries", 0, _MOST_AUXILIARIES),
        "reference": bool(reference),
        "threshold": threshold,
        "gadget": None,
    }
    return type("Frame", (Gadget,), settings)()


def _pool(frame: Any, grid: int | None, candidates: Sequence[Any] | None) -> Any:
    """The candidate items, as one instance of the target."""
    target, n = frame.target, frame.source.width + frame.auxiliaries + frame.reference
    if issubclass(target, BooleanProblem):
        if candidates is not None:
            return target.of_literals(n, candidates)
        if not n >= target.width <= _MOST_WIDTH:
            raise InputError(f"{n} variables make no item of {target.__name__}: add auxiliaries")
        if math.perm(n, target.width) * 2**target.width > _MOST_ITEMS:
            raise InputError(f"{n} variables make too many items: ask for fewer auxiliaries")
        signs = np.array(list(product((1, -1), repeat=target.width)))
        rows = [signs * variables for variables in permutations(range(1, n + 1), target.width)]
        pool = target.of_literals(n, np.vstack(rows))
        tables = np.array([pool.satisfied(solution) for solution in pool.solutions()])
        return pool.take(np.sort(np.unique(tables, axis=1, return_index=True)[1]))
    # For a hemisphere, the reference's axis takes the place of the threshold.
    lift = [-frame.threshold] if target is DHem and frame.reference else []
    if candidates is None:
        axes = n - len(lift)
        grid = (
            (3 if axes <= 2 else 1) if grid is None else whole_number(grid, "grid", 1, _MOST_GRID)
        )
        if (2 * grid + 1) ** axes > _MOST_POINTS:
            raise InputError(f"a grid of {grid} has too many points in dimension {axes}")
        candidates = [[*point, *lift] for point in product(range(-grid, grid + 1), repeat=axes)]
    if len(points := list(DHem(candidates).points)) > _MOST_POINTS:
        raise InputError(f"there are more candidates than the limit of {_MOST_POINTS}")
    if len(points[0]) != n:
        raise InputError(f"candidates: a point has {len(points[0])} coordinates, and not {n}")
    if target is BSH:
        return BSH(points * 2, [1] * len(points) + [-1] * len(points))
    opposite = [tuple(-x for x in point) for point in points]
    return DHem([point for point in dict.fromkeys([*points, *opposite]) if any(point)])


def _starts(frame: Any, symmetric: bool) -> list[Images]:
    """Each way to choose the auxiliaries for the satisfying assignments.

    If the candidates are symmetric, the order and the signs of the auxiliaries do not matter.
    """
    satisfying = np.flatnonzero(_truth_table(frame.source)).tolist()
    if not symmetric or not frame.auxiliaries:
        return [()]
    columns = 2 ** (len(satisfying) - 1)
    if math.comb(columns + frame.auxiliaries - 1, frame.auxiliaries) > MOST_CASES:
        raise InputError(f"{frame.auxiliaries} auxiliaries have too many meanings: ask for fewer")

    def row(i: int, chosen: tuple[int, ...]) -> int:
        bits = (((column >> i) & 1) << place for place, column in enumerate(chosen))
        return (satisfying[i] << frame.auxiliaries) + sum(bits)

    choices = combinations_with_replacement(range(columns), frame.auxiliaries)
    return [tuple(row(i, chosen) for i in range(len(satisfying))) for chosen in choices]


def _solutions(frame: Any, pool: Any) -> tuple[Callable[[int], Any], np.ndarray, np.ndarray]:
    """Each solution by its number, the candidates that it gets right, and the way back from it.

    The solutions that the forward map could give come first.
    """
    width, last = frame.source.width, (True,) if frame.reference else ()
    values = product((False, True), repeat=width + frame.auxiliaries)
    images = [frame._solution(value + last) for value in values]
    if isinstance(pool, BooleanProblem):
        solutions = list(dict.fromkeys([*images, *pool.solutions()]))
        item = frame.source.of_literals(width, [range(1, width + 1)])
        truths = np.array([frame.back(item, solution).values for solution in solutions])
        return solutions.__getitem__, np.array(list(map(pool.satisfied, solutions))), truths
    if (cells := halfspace_cells(pool.inequalities(), pool.dimension)) is None:
        raise InputError(f"{len(pool)} candidates have too many solutions: ask for fewer")
    # Doubling keeps a cell's point apart from an image, which has the weights 1 and -1.
    first = narrow(np.array(list(map(pool.normal, images)), dtype=object))
    normals = np.vstack([first, times(cells, 2)])

    def solution(row: int) -> Any:
        return images[row] if row < len(images) else pool.halfspace(normals[row].tolist())

    return solution, positive(normals, pool.inequalities()), normals[:, :width] > 0


def _proved(frame: Any, pool: Any, values: list[Fraction]) -> Any:
    whole = over_one_denominator(values)[0]
    *weights, offset, scale = (value // math.gcd(*whole) for value in whole)
    code = gadget_code(frame, pool, weights, scale, offset)
    gadget = gadget_of_code(code, frame)
    if not (report := verify(gadget)).proved:
        why = report.reason or report.steps[0].unproved
        raise InputError(f"the best gadget could not be proved: {why}")
    gadget.code = code
    return gadget

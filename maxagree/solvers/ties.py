"""Ties that floating point has broken: noticing that an answer rests on them, and restoring them.

Scaling data in floats moves each value by about one part in 10^16. Points that were on one
hyperplane then leave thin gaps, and an exact search makes use of those.
"""

import copy
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.matrix import Matrix, dot, times
from maxagree.exact.numbers import over_one_denominator, quoted
from maxagree.problems import BSH, DOB, HalfspaceProblem, Problem, known_class, shipped_class
from maxagree.solvers.processing.snapping import Column, Lattice, find_lattices
from maxagree.solvers.processing.stored_snapping import moved_points

_INVISIBLE = 1e-13
"""Floats are good to 1e-16, and a few steps of scaling and summing lose three more digits."""

_WELL_CONDITIONED = 1e-6
"""Rows are far from dependent if their Gram matrix has eigenvalues in no smaller ratio."""

_SAMPLE = 200_000
"""The sizes of the columns are judged from no more entries than this."""


def thin_gap_notes(problem: Problem, solution: Any, advise: bool) -> list[str]:
    """A note if some points are right only by a gap that rounding could open or close."""
    if solution is None or not shipped_class(problem):
        return []
    if isinstance(problem, HalfspaceProblem):
        normal = problem.normal(solution)
        used = np.flatnonzero([entry != 0 for entry in normal])
        if len(used) < 2:
            return []
        if name := _noise_column(problem, used[used < problem.dimension]):
            return [
                f"the solution uses column {quoted(name)}, which is under {_INVISIBLE} of the size "
                "of another; if it holds only rounding errors, leave it out"
            ]
        points = problem.points.lifted() if isinstance(problem, BSH) else problem.points
        rows = points.stored_floats()
        v = Matrix.of_integers(np.array([normal], dtype=object)).directions()[0]
        with np.errstate(all="ignore"):
            thin = np.abs(rows @ v) < _INVISIBLE * (abs(rows) @ np.abs(v))
    elif isinstance(problem, DOB):
        try:
            thin = np.abs(problem.margins(solution)) < _INVISIBLE
        except (InputError, OverflowError):  # The numbers are past the range of floats.
            return []
    else:
        return []
    count = int((thin & problem.satisfied(solution)).sum()) if thin.any() else 0
    if not count:
        return []
    note = (
        f"{count} of the points are right only by gaps that floats cannot see, under {_INVISIBLE} "
        "of the numbers' size, so the count may rest on rounding errors in the data"
    )
    if advise and not isinstance(problem, DOB):
        note += "; --tie-tolerance 1e-9 closes such gaps"
    return [note]


def _noise_column(problem: HalfspaceProblem, used: np.ndarray) -> str | None:
    """A rotation of dependent columns, as in PCA, leaves one that should be 0 and is not."""
    some = problem.points.take(slice(min(1000, 1 + _SAMPLE // problem.dimension)))
    sizes = np.abs(some.numerators[:, used]).max(axis=0).tolist()
    least = Fraction(_INVISIBLE) * max(sizes)
    tiny = (j for j, size in zip(used, sizes, strict=True) if 0 < size < least)
    return next((problem.columns[j] for j in tiny if _is_long(problem.points, j)), None)


def _is_long(points: Matrix, j: int) -> bool:
    """Whether a column's first entries have more digits than a measurement would."""
    return any(abs(_entry(points, i, j).numerator) > 10**10 for i in range(min(len(points), 5)))


def checked_tolerance(tolerance: Any, name: str = "tie tolerance") -> float:
    is_number = isinstance(tolerance, Real | Decimal) and tolerance == tolerance
    if not (is_number and 0 <= tolerance < 1):
        raise InputError(f"{name}: {quoted(tolerance)} is not from 0 to below 1")
    return float(tolerance)


def with_ties_restored(problem: Problem, tolerance: Any, version: int = 3) -> Problem:
    """The problem on the lattice that its points are near; itself, if they are on it or near none.

    No value moves by more than its rounding error plus `tolerance` times its column's range.
    `version` is that of the stored result whose points are wanted.
    """
    share = checked_tolerance(tolerance)
    if not tolerance:
        return problem
    if not isinstance(problem, HalfspaceProblem):
        raise InputError(f"a tie tolerance is for halfspaces, not for {type(problem).__name__}")
    affine = known_class(problem, "given a tie tolerance").name == "bsh"
    if version < 3:
        points = moved_points(problem.points, share, affine, bool(problem.constraints))
    else:
        points = _on_lattices(problem, share, affine)
    # The first rows mostly show a move, and comparing all takes as long as moving them.
    some = slice(100)
    if points is problem.points or (
        points.take(some) == problem.points.take(some) and points == problem.points
    ):
        return problem
    restored = copy.copy(problem)
    restored._set(points=points)
    return restored


def _on_lattices(problem: HalfspaceProblem, share: float, affine: bool) -> Matrix:
    points = problem.points
    if not points.fits_dense or (not problem.constraints and _has_independent_rows(points, affine)):
        return points
    columns = [Column(_floats(points, j), share, affine) for j in range(problem.dimension)]
    ratios = [(above, points.denominators) for above in points.numerators.T]
    is_moved = False
    for lattice in find_lattices(columns, partial(_entry, points), affine, problem.constraints):
        if all(_floats_tell_apart(*ratios[j], columns[j].values) for j in lattice.columns):
            for j, moved in zip(lattice.columns, _in_own_units(lattice), strict=True):
                ratios[j], is_moved = moved, True
    return Matrix.of_ratios(ratios) if is_moved else points


def moved_note(given: Problem, solution: Any, margin: Any, tolerance: Any) -> str:
    """Which data the result speaks of."""
    note = (
        "the count, the bound and the proof are for the points moved to a lattice, by at most "
        f"{float(tolerance):g} of each column's range"
    )
    if solution is None:
        return note
    count = given.count(solution, margin)
    return f"{note}; on the data as given this solution counts {count}, and another may count more"


def _has_independent_rows(points: Matrix, affine: bool) -> bool:
    """Whether some columns of a wide table show that its rows have no ties, not even near ones."""
    rows, width = points.shape
    if not 1 < rows <= width:
        return False
    some = np.column_stack([_floats(points, j) for j in range(min(width, rows + rows // 4))])
    some /= np.abs(some).max(axis=0).clip(min=1e-300)
    sizes = np.linalg.eigvalsh(some @ some.T + affine)
    return bool(sizes[0] > _WELL_CONDITIONED * sizes[-1])


def _floats(points: Matrix, j: int) -> np.ndarray:
    try:
        return (points.numerators[:, j] / points.denominators).astype(np.float64)
    except OverflowError:  # Such values did not come from floats, and zeros are never moved.
        return np.zeros(len(points))


def _floats_tell_apart(above: np.ndarray, below: np.ndarray, floats: np.ndarray) -> bool:
    """Values that differ past the last digit of a float do not differ by a float's rounding."""
    _, first, group = np.unique(floats, return_index=True, return_inverse=True)
    twins = first[group]
    if (below == below[0]).all():
        return np.array_equal(above, above[twins])
    return np.array_equal(times(above, below[twins]), times(above[twins], below))


def _entry(points: Matrix, i: int, j: int) -> Fraction:
    is_dense = isinstance(points.stored, np.ndarray)
    row = points.numerators[i] if is_dense else points.take([i]).numerators[0]
    return Fraction(int(row[j]), int(points.denominators[i]))


def _in_own_units(lattice: Lattice) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each column's numerators and denominators: an exact image of the integers, ties and all."""
    for start, steps in zip(lattice.origin, zip(*lattice.basis, strict=True), strict=True):
        (offset, *factors), below = over_one_denominator((start, *steps))
        above = dot(lattice.integers, factors).astype(object) + offset
        yield above, np.full(len(above), below, dtype=object)

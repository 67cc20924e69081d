"""Exact simplification of a densest hemisphere problem at margin 0.

Counts at margin 0 do not change under an invertible linear map, so the columns may be replaced
by any basis of their span. Writing the rows in a basis of their own lattice drops dependent
columns and takes off common factors. LLL then removes offsets and leaves the columns short and
nearly orthogonal. Nothing is rounded.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat

from maxagree.exact.convex import primitive
from maxagree.exact.duplicates import chunks, merge_rays
from maxagree.exact.linear_hull import integer_array, null_space
from maxagree.exact.matrix import Matrix, magnitude, narrow, size_bound
from maxagree.numerics.independence import independent_rows
from maxagree.stopping import Poll, never

MOST_REDUCED_COLUMNS = 64
"""The lattice algorithms cannot be interrupted, so wider tables keep their columns."""

_SAMPLE = 120
"""The lattice algorithms see about this many rows, and then any that miss the lattice found."""

_MOST_LLL_WORK, _MOST_HERMITE_WORK = 10**6, 10**7
"""Each is skipped if the rank cubed times the bits exceeds this, as it could take seconds."""

COMMON_SHARE = 0.2
"""A feature's commonest value is worth an axis if more than this share of the rows have it."""

_LEAST_SINE = 0.3
"""Such an axis is used only if its column makes an angle of this sine with the chosen ones."""

_RANKS_WITH_FLATS = range(4, 12)
"""Rows in one subspace slow no search in lower ranks, and in higher ones few searches end."""

_MOST_DEPENDENT_BLOCKS = 8
"""Equal rows make blocks dependent too, and each such block costs time to look at."""

_UNEVEN_BITS = 20
"""A column that is this many bits shorter than the longest would lose precision in floats."""


@dataclass(frozen=True)
class Presolved:
    """Integer rows of full column rank, no two of them on one line through the origin.

    A direction v that makes no row zero, and has weight c on its side, stands for the direction
    ``lift(v)`` of the original problem, whose count is ``offset + unit * c``.
    """

    rows: np.ndarray
    weights: np.ndarray
    offset: int
    """The weight that opposite rows bring whatever the direction: one of each pair is right."""
    unit: int
    """The common factor that was taken out of the weights."""
    basis: np.ndarray | None
    """An invertible matrix whose rows are the new axes, then the directions that no row sees.

    None if the table was too wide, and so kept its columns, even dependent ones.
    """

    def lift(self, direction: Sequence[int]) -> list[int]:
        if self.basis is None:
            return list(direction)
        return (np.array(direction, dtype=object) @ self.basis[: len(direction)]).tolist()


def presolve(
    rows: np.ndarray, weights: np.ndarray, poll: Poll = never, *, as_stored: bool = False
) -> Presolved:
    """Simplify integer rows with positive weights.

    The rows that remain keep the order in which their lines first appear. With `as_stored`,
    the basis is that of checkpoints of versions 1 and 2, however long it takes to find.

    >>> small = presolve(np.array([[1, 10], [2, 20], [-1, -10], [0, 0]]), np.ones(4, int))
    >>> abs(small.rows).tolist(), small.weights.tolist(), small.offset
    ([[1]], [1], 1)
    """
    basis = None
    if rows.shape[1] <= MOST_REDUCED_COLUMNS:
        rows, basis = reduce_columns(rows, poll, as_stored)
    rows, (net,), (unavoidable,) = merge_rays(rows, weights[None], poll)
    offset = int(weights.sum() - net.sum() - unavoidable)
    unit = int(np.gcd.reduce(net)) or 1
    return Presolved(rows, net // unit, offset, unit, basis)


def product(rows: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """``rows @ vectors.T`` for integer matrices, which never overflows."""
    largest = size_bound(rows) * size_bound(vectors) * rows.shape[1]
    kind = np.int64 if largest < 2**62 else object
    if kind is np.int64 or len(rows) < 100:
        return rows.astype(kind, copy=False) @ vectors.astype(kind, copy=False).T
    # With Python integers each term costs, and changes of basis are mostly zeros and ones.
    columns = rows.astype(object, copy=False).T
    values = np.zeros((len(vectors), len(rows)), dtype=object)
    for value, vector in zip(values, vectors.tolist(), strict=True):
        terms = [x if k == 1 else x * k for x, k in zip(columns, vector, strict=True) if k]
        if terms:
            value[:] = sum(terms[1:], terms[0])
    return np.ascontiguousarray(values.T)


def reduce_columns(
    rows: np.ndarray, poll: Poll, as_stored: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The rows in a reduced basis, up to one positive factor, and that basis."""
    sample = np.arange(0, len(rows), -(-len(rows) // _SAMPLE))
    while True:
        poll()
        lattice = _hermite(rows[sample], as_stored)
        basis, divisors = _lattice_axes(lattice)
        rank = len(lattice)
        parts = [_coordinates(chunk, basis, divisors, rank) for chunk in chunks(rows, poll)]
        outliers = np.flatnonzero(np.concatenate([outside for _, outside in parts]))
        if not len(outliers):
            break
        sample = np.union1d(sample, outliers[:: -(-len(outliers) // _SAMPLE)])
    preferred = _tied_axes(rows[sample], lattice)
    rows = np.concatenate([coordinates for coordinates, _ in parts])
    # Two tied features have their axes already, and they make most blocks of rows dependent.
    if rank in _RANKS_WITH_FLATS and len(preferred) <= 2 and not as_stored:
        preferred += _flat_axes(rows[sample])
    basis *= (math.lcm(*divisors) // divisors)[:, None]
    if rank:
        axes = _reduced_axes(rows[sample], preferred)
        rows = np.concatenate([narrow(product(chunk, axes)) for chunk in chunks(rows, poll)])
        basis[:rank] = axes @ basis[:rank]
    return rows, basis


def _hermite(sample: np.ndarray, always: bool) -> np.ndarray:
    """A basis in echelon form of the rows' lattice or, if that takes long, of a finer one."""
    matrix, bits = fmpz_mat(sample.tolist()), magnitude(sample).bit_length()
    if not always and min(sample.shape) ** 3 * bits > _MOST_HERMITE_WORK:
        echelon, denominator, rank = matrix.rref()
        if rank**3 * bits > _MOST_HERMITE_WORK:
            return integer_array(echelon)[:rank] * Fraction(1, int(denominator))
    hermite, d = matrix.hnf(), sample.shape[1]
    top = [[int(hermite[i, j]) for j in range(d)] for i in range(min(d, len(sample)))]
    return np.array([row for row in top if any(row)], dtype=object).reshape(-1, d)


def _lattice_axes(lattice: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Axes and divisors that give coordinates in a lattice's basis, followed by zeros."""
    d = lattice.shape[1]
    pivots = [next(j for j, x in enumerate(row) if x) for row in lattice]
    rest = [[int(i == j) for i in range(d)] for j in range(d) if j not in pivots]
    own = [[fmpq(*x.as_integer_ratio()) for x in row] for row in lattice]
    inverse, denominator = fmpq_mat(own + rest).inv().numer_denom()
    axes = integer_array(inverse).T
    common = np.gcd(np.gcd.reduce(axes, axis=1), np.array(int(denominator), dtype=object))
    return axes // common[:, None], int(denominator) // common


def _coordinates(
    rows: np.ndarray, axes: np.ndarray, divisors: np.ndarray, rank: int
) -> tuple[np.ndarray, np.ndarray]:
    """The rows' coordinates in a lattice, and which of the rows are not in it after all."""
    values, below = product(rows, axes), narrow(divisors[:rank])
    values = values.astype(np.result_type(values, below), copy=False)
    outside = (values[:, rank:] != 0).any(axis=1)
    for j in np.flatnonzero(below != 1):
        outside |= values[:, j] % below[j] != 0
        values[:, j] //= below[j]
    return narrow(values[:, :rank]), outside


def _tied_axes(sample: np.ndarray, lattice: np.ndarray) -> list[list[int]]:
    """For rows ±(x, 1): the axes "feature minus its commonest value", then that of the 1.

    Many rows vanish on such an axis, and the cone search handles such ties best along a generator.
    The axes are given in the lattice's coordinates.
    """
    sizes = np.abs(sample)
    constant = np.flatnonzero((sizes == sizes[0]).all(axis=0) & (sizes[0] != 0))
    if not len(constant):
        return []
    k, axes = constant[-1], []
    for j, feature in enumerate((sample * np.sign(sample[:, [k]])).T.tolist()):
        ((value, times),) = Counter(feature).most_common(1)
        if COMMON_SHARE * len(sample) < times < len(sample):
            axes.append(lattice[:, j] * int(sizes[0, k]) - lattice[:, k] * value)
    return [list(primitive(x.tolist())) for x in (*axes, lattice[:, k]) if axes and any(x)]


def _flat_axes(sample: np.ndarray) -> list[list[int]]:
    """Two axes or more on which many rows vanish together, if some are found.

    Such rows stay undecided all along their common zeros, unless those are a face of the cones.
    A block of as many rows as columns is dependent if enough of them are among its rows.
    """
    (size, d), rows = sample.shape, sample.tolist()
    starts = (i for i in range(size - d) if not fmpz_mat(rows[i : i + d]).det())
    for start in islice(starts, _MOST_DEPENDENT_BLOCKS):
        block = sample[start : start + d]
        zeros = null_space(block[(null_space(block.T) != 0).any(axis=0)])
        if 2 <= len(zeros) <= d - 2:
            values = product(sample, zeros)
            if (values == 0).all(axis=1).sum() > max(COMMON_SHARE * size, 2 * d):
                return (_reduced_axes(values, []) @ zeros).tolist()
    return []


def _reduced_axes(sample: np.ndarray, preferred: list[list[int]]) -> np.ndarray:
    """Axes along which independent columns are short, nearly orthogonal and of like sizes."""
    axes = np.eye(sample.shape[1], dtype=object)
    if len(axes) ** 3 * magnitude(sample).bit_length() <= _MOST_LLL_WORK:
        columns = fmpz_mat(sample.T.tolist())
        gram = columns * columns.transpose()
        _, transform = gram.lll(True, 0.99, 0.51, "gram")  # These are the default delta and eta.
        axes = integer_array(transform)
        if preferred:
            offered = np.array(preferred + axes.tolist(), dtype=object)
            directions = Matrix.of_integers(product(sample, offered).T).directions()
            order = independent_rows(
                directions, 0, preferred=len(preferred), preferred_tolerance=_LEAST_SINE
            )
            chosen = offered[order[: len(axes)]]
            axes = chosen if fmpz_mat(chosen.tolist()).rank() == len(axes) else axes
    return axes * balancing(product(sample, axes))[:, None]


def balancing(sample: np.ndarray) -> np.ndarray:
    """Powers of two for the columns that others would dwarf in floating point."""
    bits = [size.bit_length() for size in np.abs(sample).max(axis=0).tolist()]
    lacking = [max(bits) - own for own in bits]
    return np.array([1 << lack if lack > _UNEVEN_BITS else 1 for lack in lacking], dtype=object)

"""Minimising the augmented Lagrangian of the relaxation over unit vectors of low rank.

The relaxation replaces each sign x_i by a unit vector v_i (Burer and Monteiro), and minimises
sum Q_ij v_i.v_j. An inequality is an odd number of signed vectors, whose sum u must have
|u|^2 >= 1. With the multiplier t and the penalty p, its *updated multiplier* is
max(0, t - p (|u|^2 - 1)), and half the gradient at v_i is

    sum_j Q_ij v_j  -  sum of (updated multiplier) (sign of v_i) u  over the inequalities of v_i.

Everything here is in single precision and only proposes a dual solution. `duals` proves it.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from maxagree.numerics.alignment import aligned
from maxagree.numerics.kernels import inner, kernel
from maxagree.numerics.simd import WIDTH, fused, load, store, total, zeros

Singles = NDArray[np.float32]

_MEMORY = 4
"""The pairs of steps and gradient changes that L-BFGS keeps."""
_BACKTRACKS = 6
"""The line search gives up after these trials, since it is then following rounding errors."""
_OVERSHOOT = 0.9
"""A step is accepted unless the slope at its end has risen past this share of the first descent."""
_LONGEST_MOVE = 0.5
"""The root mean square distance that the vectors may move in one step."""
_FIRST_LENGTH = 0.5
"""The step length before any curvature has been measured."""


class SparseRows(NamedTuple):
    """A sparse matrix in compressed rows. Each row stands for a weighted sum of the vectors."""

    first: NDArray[np.uint32]
    vertices: NDArray[np.uint32]
    factors: Singles


class Lagrangian(NamedTuple):
    """The function to minimise."""

    couplings: SparseRows
    """The matrix Q, without its diagonal."""
    inequalities: SparseRows
    senses: Singles
    """1 for an inequality |u|^2 >= 1, and -1 for one that says |u|^2 <= 1."""
    multipliers: Singles
    penalties: Singles


class Dual(NamedTuple):
    """The dual solution that goes with a set of vectors."""

    multipliers: Singles
    """The updated multiplier of each inequality."""
    diagonal: Singles
    """The multiplier of each constraint |v_i|^2 = 1."""


def minimise(function: Lagrangian, vectors: Singles, curvature: Singles, steps: int) -> Dual:
    """Move the vectors, in place, by L-BFGS on the product of spheres.

    `curvature` estimates the second derivative at each vector, and serves as the preconditioner.
    The number of coordinates must be a multiple of the SIMD width.
    """
    dual = Dual(np.empty_like(function.multipliers), np.empty(len(vectors), np.float32))
    flat = vectors.reshape(-1)
    scratch = tuple(aligned(np.zeros, 6, flat.size, kind=np.float32))
    scratch[0][:], scratch[1][:] = flat, (1 / curvature).repeat(vectors.shape[1])
    history = (*aligned(np.zeros, 2, _MEMORY, flat.size, kind=np.float32), *np.zeros((2, _MEMORY)))
    _lbfgs(function, steps, dual, scratch, history)
    flat[:] = scratch[0]
    return dual


@kernel(_nrt=False)
def _lbfgs(
    function: Lagrangian,
    steps: int,
    dual: Dual,
    scratch: tuple[Singles, ...],
    history: tuple[np.ndarray, ...],
) -> None:
    vectors, preconditioner, gradient, direction, start, u = scratch
    n = len(dual.diagonal)
    moves, changes, products, shares = history
    _gradient(function, vectors, gradient, dual, u)
    stored, length = 0, _FIRST_LENGTH
    for _ in range(steps):
        # The two-loop recursion (Nocedal and Wright, algorithm 7.4).
        _combine(direction, -1.0, gradient, 0.0, gradient)
        oldest = max(stored - _MEMORY, 0)
        for age in range(stored - 1, oldest - 1, -1):
            k = age % _MEMORY
            shares[k] = _dot(moves[k], direction) / products[k]
            _combine(direction, 1.0, direction, -shares[k], changes[k])
        _multiply(direction, length, preconditioner, direction)
        for age in range(oldest, stored):
            k = age % _MEMORY
            share = shares[k] - _dot(changes[k], direction) / products[k]
            _combine(direction, 1.0, direction, share, moves[k])
        slope = _dot(gradient, direction)
        if not slope < 0:
            return

        # The line search reads slopes alone, because differences of values drown in rounding.
        k = stored % _MEMORY
        _combine(start, 1.0, vectors, 0.0, vectors)
        _combine(changes[k], 1.0, gradient, 0.0, gradient)
        step = min(1.0, _LONGEST_MOVE * np.sqrt(n / _dot(direction, direction)))
        for _trial in range(_BACKTRACKS):
            _combine(vectors, 1.0, start, step, direction)
            _normalise(vectors, len(vectors) // n)
            _gradient(function, vectors, gradient, dual, u)
            reached = _dot(gradient, direction)
            if reached < -_OVERSHOOT * slope:
                break
            step *= max(slope / (slope - reached), 0.1)
        _combine(moves[k], 1.0, vectors, -1.0, start)
        _combine(changes[k], 1.0, gradient, -1.0, changes[k])
        products[k] = _dot(moves[k], changes[k])
        if products[k] > 0:
            _multiply(direction, 1.0, preconditioner, changes[k])
            length = products[k] / _dot(direction, changes[k])
            stored += 1
        else:  # The function is concave along this step, so the quadratic model starts afresh.
            stored, length = 0, _FIRST_LENGTH


@kernel(_nrt=False)
def _gradient(
    function: Lagrangian, vectors: Singles, gradient: Singles, dual: Dual, u: Singles
) -> None:
    """Write the gradient along the spheres, and the dual solution there. `u` is scratch."""
    couplings, inequalities = function.couplings, function.inequalities
    rank = len(vectors) // len(dual.diagonal)
    for i in range(len(dual.diagonal)):
        for at in range(0, rank, WIDTH):
            store(gradient, rank * i + at, _row_sum(couplings, i, vectors, rank, at))
    for row in range(len(function.multipliers)):
        squares = zeros(vectors, 0)
        for at in range(0, rank, WIDTH):
            part = _row_sum(inequalities, row, vectors, rank, at)
            store(u, at, part)
            squares = fused(part, part, squares)
        slack = (total(squares) - np.float32(1)) * function.senses[row]
        multiplier = function.multipliers[row] - function.penalties[row] * slack
        dual.multipliers[row] = max(multiplier, np.float32(0))
        if multiplier > 0:
            for at in range(0, rank, WIDTH):
                part = load(u, at) * (-multiplier * function.senses[row])
                for k in range(inequalities.first[row], inequalities.first[row + 1]):
                    place = rank * inequalities.vertices[k] + at
                    pull = fused(part, inequalities.factors[k], load(gradient, place))
                    store(gradient, place, pull)
    for i in range(len(dual.diagonal)):
        g, v = gradient[rank * i : rank * (i + 1)], vectors[rank * i : rank * (i + 1)]
        dual.diagonal[i] = _dot(g, v)
        _combine(g, 1.0, g, -dual.diagonal[i], v)


@inner
def _row_sum(matrix: SparseRows, row: int, vectors: Singles, rank: int, at: int) -> Any:
    """Sixteen coordinates of the row's sum. Two partial sums hide the latency of the additions."""
    even = odd = zeros(vectors, 0)
    k, end, one = np.uint64(matrix.first[row]), np.uint64(matrix.first[row + 1]), np.uint64(1)
    while k + one < end:
        even = fused(load(vectors, rank * matrix.vertices[k] + at), matrix.factors[k], even)
        k += one
        odd = fused(load(vectors, rank * matrix.vertices[k] + at), matrix.factors[k], odd)
        k += one
    if k < end:
        even = fused(load(vectors, rank * matrix.vertices[k] + at), matrix.factors[k], even)
    return even + odd


@inner
def _normalise(vectors: Singles, rank: int) -> None:
    for start in range(0, len(vectors), rank):
        v = vectors[start : start + rank]
        _combine(v, 1 / np.sqrt(_dot(v, v)), v, 0.0, v)


@inner
def _dot(a: Singles, b: Singles) -> float:
    products = zeros(a, 0)
    for at in range(0, len(a), WIDTH):
        products += load(a, at) * load(b, at)
    return np.float64(total(products))


@inner
def _combine(target: Singles, s: float, a: Singles, t: float, b: Singles) -> None:
    """target = s a + t b."""
    for at in range(0, len(target), WIDTH):
        store(target, at, fused(load(a, at), s, load(b, at) * t))


@inner
def _multiply(target: Singles, s: float, a: Singles, b: Singles) -> None:
    """target = s a b, entry by entry."""
    for at in range(0, len(target), WIDTH):
        store(target, at, load(a, at) * load(b, at) * s)

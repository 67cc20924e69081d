"""The basis of `dual_simplex`, and the update of its inverse by one pivot."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from maxagree.numerics import simd
from maxagree.numerics.alignment import aligned
from maxagree.numerics.kernels import kernel

NOISE = 1e-11
"""A smaller rate is taken for 0. A large inverse is sparse, so a pivot skips most of its rows."""

step = kernel(_nrt=False, fastmath={"reassoc", "contract"})
"""Compiles a part of the simplex method that allocates nothing."""
_inline = kernel(_nrt=False, fastmath={"reassoc", "contract"}, forceinline=True)


class Program(NamedTuple):
    """Minimise ``costs . x`` subject to ``A x >= needs`` and ``lower <= x <= upper``.

    The first three arrays hold A as compressed sparse rows. Its indices are unsigned, which spares
    numba a test for each.
    """

    starts: np.ndarray
    columns: np.ndarray
    entries: np.ndarray
    needs: np.ndarray
    costs: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


class Basis(NamedTuple):
    """`inverse[i, t]` is how fast `basic[i]` grows with the surplus `tight[t]`."""

    size: np.ndarray  # Its one entry is k.
    basic: np.ndarray
    tight: np.ndarray
    inverse: np.ndarray

    @staticmethod
    def empty(room: int) -> Basis:
        room += -room % simd.WIDTH
        basic, tight = np.zeros((2, room), np.int64)
        return Basis(np.zeros(1, np.int64), basic, tight, aligned(np.zeros, room, room))

    def enlarged(self, room: int) -> Basis:
        k, larger = self.size[0], Basis.empty(room)
        larger.size[0], larger.basic[:k], larger.tight[:k] = k, self.basic[:k], self.tight[:k]
        larger.inverse[:k, :k] = self.inverse[:k, :k]
        return larger


class Work(NamedTuple):
    """The workspace of a run of pivots."""

    # A, stored by columns.
    starts: np.ndarray
    rows: np.ndarray
    entries: np.ndarray
    # The first `waiting[0]` are the entries of x that may enter.
    nonbasic: np.ndarray
    waiting: np.ndarray
    # These have an entry for each variable:
    place: np.ndarray  # its place in `basic` or `tight`, or -1,
    rates: np.ndarray  # how fast the leaving variable grows with it,
    column: np.ndarray  # how fast it grows with the entering variable,
    overlap: np.ndarray  # and the product of its row of the inverse with `row`.
    # The leaving variable's row of the inverse, followed by zeros.
    row: np.ndarray
    # Room for a list of variables, and for a number with each.
    candidates: np.ndarray
    factors: np.ndarray


@kernel
def workspace(lp: Program, basis: Basis, movable: np.ndarray) -> Work:
    n, size = len(lp.costs), len(lp.costs) + len(lp.needs)
    work = Work(
        np.zeros(n + 2, np.uint32),
        np.zeros(len(lp.columns), np.uint32),
        np.zeros(len(lp.columns)),
        np.zeros(n, np.int64),
        np.zeros(1, np.int64),
        np.zeros(size, np.int64),
        np.zeros(size),
        np.zeros(n),
        np.zeros(n),
        np.zeros(len(basis.basic)),
        np.zeros(size + 1, np.int64),
        np.zeros(size),
    )
    # A counting sort by column.
    for e in range(len(lp.columns)):
        work.starts[lp.columns[e] + 2] += 1
        work.rates[lp.columns[e]] += lp.entries[e] > 0
    for j in range(n):
        work.starts[j + 2] += work.starts[j + 1]
    for r in range(len(lp.needs)):
        for e in range(lp.starts[r], lp.starts[r + 1]):
            at = work.starts[lp.columns[e] + 1]
            work.rows[at], work.entries[at] = n + r, lp.entries[e]
            work.starts[lp.columns[e] + 1] = at + 1
    for v in range(size):
        work.place[v] = -1
    for k in range(basis.size[0]):
        work.place[basis.basic[k]] = work.place[basis.tight[k]] = k
    for j in range(n):  # A column without a positive entry helps no constraint.
        work.nonbasic[work.waiting[0]] = j
        work.waiting[0] += movable[j] & (work.place[j] < 0) & (work.rates[j] > 0)
    return work


@step
def find_row(lp: Program, basis: Basis, work: Work, variable: int) -> None:
    """Fill in `row` for a basic variable."""
    k, r = basis.size[0], variable - len(lp.costs)
    for t in range(len(work.row)):
        work.row[t] = 0
    if r < 0:
        add(work.row, 1.0, basis.inverse[work.place[variable]], k)
    else:
        for e in range(lp.starts[r], lp.starts[r + 1]):
            i = work.place[lp.columns[e]]
            if i >= 0:
                add(work.row, lp.entries[e], basis.inverse[i], k)


@step
def find_rates(lp: Program, basis: Basis, work: Work, leaving: int) -> None:
    """Fill in `row` and `rates`. Among the basic surpluses, only the leaving one has a rate."""
    rates = work.rates
    find_row(lp, basis, work, leaving)
    for t in range(basis.size[0]):
        rates[basis.tight[t]] = work.row[t]
    rates[leaving] = -1
    for j in work.nonbasic[: work.waiting[0]]:
        total = 0.0
        for e in range(np.uint64(work.starts[j]), np.uint64(work.starts[j + 1])):
            total -= work.entries[e] * rates[work.rows[e]]
        rates[j] = total
    rates[leaving] = 0


@step
def update_inverse(lp: Program, basis: Basis, work: Work, entering: int) -> int:
    """Eliminate `entering`, and fill in `column` and `overlap` in the same pass over the inverse.

    The leaving variable gets the new column k. Returns the multiplications.
    """
    k, inverse, scale = basis.size[0], basis.inverse, 1 / work.rates[entering]
    places, pushes, count, spent = work.candidates, work.factors, 0, 0
    if entering >= len(lp.costs):
        places[0], pushes[0], count = work.place[entering], 1.0, 1
    else:
        work.column[entering] = 1
        for e in range(work.starts[entering], work.starts[entering + 1]):
            places[count], pushes[count] = work.place[work.rows[e]], -work.entries[e]
            count += places[count] >= 0
    for i in range(k):
        rate, overlap = 0.0, 0.0
        for p in range(count):
            rate += inverse[i, np.uint64(places[p])] * pushes[p]
        if abs(rate) > NOISE:
            products, ratio, first = simd.zeros(work.row, 0), rate * scale, i * len(work.row)
            for t in range(0, k, simd.WIDTH):
                old, row = simd.load(inverse, first + t), simd.load(work.row, t)
                simd.store(inverse, first + t, old - row * ratio)
                products += old * row
            overlap, spent = simd.total(products), spent + k
        else:
            rate = 0.0
        work.column[basis.basic[i]], work.overlap[basis.basic[i]] = rate, overlap
        inverse[i, k] = rate * scale
    return spent


@step
def relabel(lp: Program, basis: Basis, work: Work, leaving: int, entering: int) -> None:
    """Finish the pivot. The inverse gains a row or a column first, and then loses one."""
    n, inverse, place = len(lp.costs), basis.inverse, work.place
    rows = columns = basis.size[0]
    if entering < n:
        scale = 1 / work.rates[entering]
        for t in range(columns):
            inverse[rows, t] = -scale * work.row[t]
        inverse[rows, columns], basis.basic[rows], place[entering] = scale, entering, rows
        rows, work.waiting[0], at = rows + 1, work.waiting[0] - 1, 0
        while work.nonbasic[at] != entering:
            at += 1
        work.nonbasic[at] = work.nonbasic[work.waiting[0]]
    if leaving >= n:
        basis.tight[columns], place[leaving] = leaving, columns
        columns += 1
    else:
        i, rows = place[leaving], rows - 1
        for t in range(columns):
            inverse[i, t] = inverse[rows, t]
        basis.basic[i] = basis.basic[rows]
        place[basis.basic[i]], place[leaving] = i, -1
        work.column[leaving] = work.overlap[leaving] = 0
        work.nonbasic[work.waiting[0]] = leaving
        work.waiting[0] += lp.lower[leaving] < lp.upper[leaving]
    if entering >= n:
        t, columns = place[entering], columns - 1
        for i in range(rows):
            inverse[i, t] = inverse[i, columns]
        basis.tight[t] = basis.tight[columns]
        place[basis.tight[t]], place[entering], work.rates[entering] = t, -1, 0
    basis.size[0] = rows


@_inline
def times(lp: Program, r: int, one: np.ndarray, other: np.ndarray) -> tuple[float, float]:
    """The products of row r of A with two vectors."""
    first = second = 0.0
    for e in range(np.uint64(lp.starts[r]), np.uint64(lp.starts[r + 1])):
        first += lp.entries[e] * one[lp.columns[e]]
        second += lp.entries[e] * other[lp.columns[e]]
    return first, second


@_inline
def dot(a: np.ndarray, b: np.ndarray, k: int) -> float:
    total = 0.0
    for t in range(k):
        total += a[t] * b[t]
    return total


@_inline
def add(target: np.ndarray, factor: float, source: np.ndarray, k: int) -> None:
    for t in range(k):
        target[t] += factor * source[t]

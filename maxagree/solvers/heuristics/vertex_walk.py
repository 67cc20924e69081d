"""Simulated annealing on the vertices of the arrangement of the hyperplanes a.w = 0.

At a vertex, d - 1 independent rows are zero. A small move makes them all positive, so they count
as right. Releasing one of them gives an edge, along which the count is known exactly from the
order in which the other rows cross. Unlike gradient ascent, this finds thin cells too.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maxagree.numerics.kernels import inner, kernel

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

ROW_BITS = 2**16 - 1
"""The low bits of a crossing's key hold its row, so one integer comparison orders crossings."""

NEVER = -(2**63)
"""This is the key of a row that never crosses, because it is zero along the whole edge."""

PATIENCE = 6.0
"""An edge is followed until the count has fallen by this many temperatures."""

MOST_CROSSINGS = 24
"""One move passes at most this many crossings, since finding each takes a pass over the rows."""

TRIES = 2
"""A move is the best one on this many random edges, after noise is added to the gains."""


class Tableau(NamedTuple):
    """A simplex tableau. Its last line is the vertex, and the others are the edges."""

    table: Floats  # Each line holds the values of the m rows, and then the d coordinates.
    tight: Integers  # This is the row that each edge releases, or -1 while there is none.
    weights: Floats
    edge: Floats  # One line is copied here, because LLVM vectorises only if arrays do not overlap.
    speeds: Floats  # A row that crosses zero at vertex + t * edge has the speed -1/t.
    keys: Integers  # These are the speeds, with their bits read as integers.


def start_at(w: Floats, columns: Floats, weights: Floats) -> Tableau:
    """The tableau of a point with no tight rows. The first moves take it to a true vertex."""
    d, m = columns.shape
    table = np.empty((d, m + d))
    table[:, :m], table[:, m:] = columns, np.eye(d)
    point = w @ table
    table[np.abs(w).argmax()] = table[-1]
    table[-1] = point
    speeds = np.empty(m)
    return Tableau(
        table, np.full(d - 1, -1), weights, np.empty(m + d), speeds, speeds.view(np.int64)
    )


@kernel(_nrt=False)
def walk(vertex: Tableau, w: Floats, temperature: float, uniform: Floats) -> None:
    """Make a move for each line of random numbers in [0, 1); leave the best vertex seen in w."""
    m, edges = len(vertex.weights), len(vertex.tight)
    count = best = 0.0
    for move in range(len(uniform)):
        top, gain, edge, row = -np.inf, 0.0, 0, -1
        for k in range(TRIES):
            j = int(uniform[move, k] * edges)
            score, change, i = _follow(vertex, j, temperature, uniform[move, k] * edges - j)
            if score > top:
                top, gain, edge, row = score, change, j, i
        if row >= 0:
            _pivot(vertex, edge, row)
            count += gain
        if count > best:
            best = count
            for c in range(edges + 1):
                w[c] = vertex.table[edges, m + c]


@inner
def _follow(
    vertex: Tableau, j: int, temperature: float, uniform: float
) -> tuple[float, float, int]:
    """The most attractive vertex on edge j: its noisy gain, its true gain, and its new row."""
    table, weights, keys = vertex.table, vertex.weights, vertex.keys
    last = len(vertex.tight)
    speeds = vertex.speeds
    for i in range(len(weights)):
        speeds[i] = table[j, i] / table[last, i]
    for i in range(len(weights)):
        keys[i] = keys[i] & ~ROW_BITS | i
    for i in vertex.tight:
        if i >= 0:
            keys[i] = NEVER
    top, gain, row = -np.inf, 0.0, -1
    for backward in range(2):
        # Floats of one sign are ordered by size like their bits: the nearest crossing comes first.
        key, limit = (2**63 - 1, 0) if backward else (0, NEVER)
        change = -weights[vertex.tight[j]] if backward and vertex.tight[j] >= 0 else 0.0
        for _ in range(MOST_CROSSINGS):
            key = _next_below(keys, key)
            if key <= limit or change < -PATIENCE * temperature:
                break
            i = key & ROW_BITS
            was_right = table[last, i] > 0
            change += 0.0 if was_right else weights[i]
            uniform = uniform * 9973.37 + 0.31  # Its fractional part is a fresh random number.
            uniform -= np.floor(uniform)
            score = change - temperature * np.log(uniform + 1e-12)
            if score > top and abs(table[j, i]) > 1e-4:  # A small pivot would ruin the tableau.
                top, gain, row = score, change, i
            change -= weights[i] if was_right else 0.0
    return top, gain, row


@inner
def _next_below(keys: Integers, ceiling: int) -> int:
    """The greatest key below `ceiling`. Greater ones wrap round to huge gaps, with no branch."""
    gap = np.uint64(ceiling - 1 - NEVER)
    for i in range(len(keys)):
        gap = min(gap, np.uint64(ceiling - 1 - keys[i]))
    return ceiling - 1 - int(np.int64(gap))


@inner
def _pivot(vertex: Tableau, j: int, row: int) -> None:
    """Move along edge j until `row` is zero. Every line keeps length 1."""
    table, m, edge = vertex.table, len(vertex.weights), vertex.edge
    d = len(table)
    sign = 1.0 if table[j, row] > 0 else -1.0
    for i in range(m + d):
        edge[i] = table[j, i] = sign * table[j, i]
    for k in range(d):
        if k != j:
            step, squared = table[k, row] / edge[row], 0.0
            for c in range(d):
                moved = table[k, m + c] - step * edge[m + c]
                squared += moved * moved
            scale = 1 / np.sqrt(squared)
            for i in range(m + d):
                table[k, i] = (table[k, i] - step * edge[i]) * scale
    vertex.tight[j] = row

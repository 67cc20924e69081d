"""Checking the steps that drop rows before the box search for balls.

tiles u s...        Tile t holds the x with floor(u x_j / s_j) = t_j, and is as wide as the
                    ball. A block is two tiles along each axis, so some block holds a whole best
                    set. Of the blocks whose rows are equal up to a shift, the first in
                    lexicographic order will do. Only the rows of those are kept.
grid b p q f n k... Point x lies in the cell with the number sum_j k_j floor(x_j q / p), modulo
                    n, and R^2 is at most f (p/q)^2. Cells whose offsets o_j have
                    sum_j max(|o_j| - 1, 0)^2 >= f are thus more than R apart. The other offsets
                    are the stencil. A centre's cell is closed if its stencil has no more than
                    the weight b, or too little for a cap. Only rows in the stencil of some
                    open cell are kept.
"""

import math
from fractions import Fraction
from itertools import product

import numpy as np

from maxagree.exact.matrix import magnitude, narrow, times
from maxagree.proofs.points import Rows
from maxagree.proofs.statement import Statement
from maxagree.proofs.stream import Lines

_MOST_CELLS, _MOST_RUNS, _MOST_TILED_AXES = 2**24, 2**12, 4
"""Limits on the memory and time that one short line can ask for."""
_CHUNK = 2**16


def drop_rows(statement: Statement, lines: Lines) -> tuple[Rows, int]:
    """The rows that are left, and a bound on the sets that they do not stand for."""
    rows, bound = Rows.of(statement), -1
    d = rows.above.shape[1]
    if lines.tag == "tiles":
        unit, *sides = lines.take("tiles", 1 + d)
        is_wide = min(unit, *sides) > 0 and Fraction(min(sides), unit) ** 2 >= 4 * statement.squared
        lines.require(is_wide, "a tile is narrower than the ball")
        rows = rows.take(_in_first_blocks(rows, unit, sides, lines))
    while lines.tag == "grid" and len(rows.numbers):
        cutoff, p, q, fineness, size, *strides = lines.take("grid", 5 + d)
        lines.require(min(p, q, fineness) > 0 and 0 < size <= _MOST_CELLS, "this is no grid")
        lines.require(statement.squared <= fineness * Fraction(p, q) ** 2, "the ball is too large")
        runs = _stencil(fineness, size, strides, lines)
        cells = np.zeros(len(rows.numbers), np.int64)
        for axis in np.flatnonzero(strides):
            steps = times(rows.above[:, axis], q) // times(rows.below, p) % size
            cells = (cells + steps.astype(np.int64) * strides[axis]) % size
        is_open = np.ones(size, bool)
        for weights, need in zip(rows.weights, [cutoff + 1, *rows.needs], strict=True):
            is_open &= _sums(np.bincount(cells, weights, size), runs) >= need
        rows, bound = rows.take(_sums(is_open, runs)[cells] > 0), max(bound, cutoff)
    return rows, bound


def _stencil(fineness: int, size: int, strides: list[int], lines: Lines) -> list[tuple[int, int]]:
    """The first and the last offset of each run along the axis of stride 1."""
    span, used = 2 * math.isqrt(fineness - 1) + 3, sorted(filter(None, strides))
    # No two offsets may give the same cell, or a sum could exceed the total weight and overflow.
    is_spread = all(a * span <= b for a, b in zip(used, [*used[1:], size], strict=False))
    lines.require(used[:1] == [1] and is_spread, "the stencil overlaps itself")
    lines.require(span ** (len(used) - 1) <= _MOST_RUNS, "the stencil is too large")
    runs = []
    for offsets in product(range(-(span // 2), span // 2 + 1), repeat=len(used) - 1):
        room = fineness - sum(max(abs(o) - 1, 0) ** 2 for o in offsets)
        if room > 0:
            middle = sum(o * stride for o, stride in zip(offsets, used[1:], strict=True))
            half = math.isqrt(room - 1) + 1
            runs.append((middle - half, middle + half))
    return runs


def _sums(values: np.ndarray, runs: list[tuple[int, int]]) -> np.ndarray:
    """For each cell, the sum of the values in its stencil."""
    pad, kind = max(last for _, last in runs) + 1, np.int32 if values.sum() < 2**29 else np.int64
    totals = np.pad(values.astype(kind), pad, "wrap").cumsum(dtype=kind)
    sums: np.ndarray = np.zeros(len(values), kind)
    for start in range(0, len(sums), _CHUNK):
        part = sums[start : start + _CHUNK]
        for first, last in runs:
            part += totals[pad + start + last :][: len(part)]
            part -= totals[pad + start + first - 1 :][: len(part)]
    return sums


def _in_first_blocks(rows: Rows, unit: int, sides: list[int], lines: Lines) -> np.ndarray:
    """A mask of the rows that `tiles` keeps."""
    scaled, below = times(rows.above, unit), rows.below[:, None]
    is_lattice = len(sides) <= _MOST_TILED_AXES and not (scaled % below).any()
    integers = narrow(scaled // below)
    lines.require(is_lattice and max(magnitude(integers), *sides) < 2**62, "this is no lattice")
    tiles = list(zip(*(integers // sides).T.tolist(), strict=True))
    places = zip(*(integers % sides).T.tolist(), *rows.weights.tolist(), strict=True)
    contents: dict[tuple[int, ...], list[tuple[int, ...]]] = {}
    for tile, place in zip(tiles, places, strict=True):
        contents.setdefault(tile, []).append(place)
    # A block is known by its lowest tile. It lists the pattern of each of its tiles that has rows.
    patterns: dict[tuple[tuple[int, ...], ...], int] = {}
    blocks: dict[tuple[int, ...], dict[tuple[int, ...], int]] = {}
    for tile, held in contents.items():
        pattern = patterns.setdefault(tuple(sorted(held)), len(patterns))
        lowest = product(*((t, t - 1) for t in tile))
        for block, corner in zip(lowest, product((0, 1), repeat=len(tile)), strict=True):
            blocks.setdefault(block, {})[corner] = pattern
    firsts = {frozenset(blocks[block].items()): block for block in sorted(blocks, reverse=True)}
    kept = {tile for block in firsts.values() for tile in product(*((t, t + 1) for t in block))}
    return np.array([tile in kept for tile in tiles])

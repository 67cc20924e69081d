"""The rows that a frame leaves undecided, as linear rows for the bound.

With p the cone's unit centre, ``p.w <= |w|``. So the value ``(u_i - mu p).w`` of a row that is
right is not negative, and with `GUARD` added it is positive. A row that is nowhere positive in the
cone is wrong. The directions for which a row is right form a convex cone, so a row that is right
at every generator is right throughout.
"""

from __future__ import annotations

import numpy as np

from maxagree.numerics.kernels import inner
from maxagree.numerics.simd import (
    WIDTH,
    count,
    fused,
    least,
    load,
    magnitude,
    most,
    pack,
    store,
    total,
    where,
    zeros,
)
from maxagree.solvers.engines.cones.margin.tree import CENTRE, CONFLICT, GUARD, HEIGHTS, NORMS, Tree
from maxagree.solvers.engines.cones.stack import MULTIPLIER, PLACE, WEIGHT


@inner
def filter_rows(tree: Tree, depth: int) -> None:
    """Copy the undecided rows from the parent's block to the frame's own, with their values."""
    stack, table = tree.stack, tree.stack.table
    parent, frame = stack.frames[depth - 1], stack.frames[depth]
    d, own = tree.units.shape[1], len(stack.sources) + 1
    _measure_cone(tree, depth)
    frame.start, frame.stride = parent.end, (parent.size + 2 * WIDTH - 1) // WIDTH * WIDTH
    frame.end = frame.start + (own + 1 + d) * frame.stride
    fixed = parent.visits if parent.branching == CONFLICT else 0
    size, listed = 0, parent.wrong
    wrong = undecided = spread = zeros(table, 0)
    for i in range(0, parent.size, WIDTH):
        source = parent.start + i
        high, low, farthest = zeros(table, 0) - 4, zeros(table, 0) + 4, zeros(table, 0) + 4
        for j in range(d):
            cosine = zeros(table, 0)
            for c in range(d):
                x = load(table, source + (own + 1 + c) * parent.stride)
                cosine = fused(x, tree.unit_generators[j, c], cosine)
            value = cosine + (GUARD - frame.low * tree.scratch[HEIGHTS, j])
            store(tree.values, j * WIDTH, value * tree.scratch[NORMS, j])
            high, low, farthest = most(high, value), least(low, value), least(farthest, cosine)
        place = load(table, source + (d + PLACE) * parent.stride)
        for k in range(fixed):  # This child drops one row of a conflict, and keeps those before it.
            same = magnitude(place - tree.conflicts[depth - 1, k]) <= 0
            high = where(same, -1.0 if k == fixed - 1 else 1.0, high)
            farthest = where(same, 4, farthest)
        weight = load(table, source + own * parent.stride)
        is_wrong = (weight > 0) & (high <= 0)
        keep = (weight > 0) & (high > 0) & (farthest < frame.high + GUARD)
        wrong += where(is_wrong, weight, 0)
        undecided += where(keep, weight, 0)
        # Values far below 0 do not count, since splits leave a generator that helps no row alone.
        spread += where(keep, least(high - low, 2 * high), 0)
        pack(tree.wrong, listed, place, is_wrong)
        listed += count(is_wrong)
        target = frame.start + size
        for j in range(d):
            pack(table, target + j * frame.stride, load(tree.values, j * WIDTH), keep)
        multiplier = load(table, source + (d + MULTIPLIER) * parent.stride)
        pack(table, target + (d + MULTIPLIER) * frame.stride, multiplier, keep)
        pack(table, target + (d + PLACE) * frame.stride, place, keep)
        for j in range(own, own + 1 + d):
            pack(table, target + j * frame.stride, load(table, source + j * parent.stride), keep)
        size += count(keep)
    for j in range(own + 1 + d):
        store(table, frame.start + j * frame.stride + size, zeros(table, 0))
    frame.size, frame.weight = size, max(total(undecided), 1.0)  # The ascent divides by it.
    frame.errors = parent.errors + int(total(wrong))  # Sums of weights are exact in doubles.
    frame.wrong, frame.spread = listed, total(spread) / max(size, 1)
    frame.idle = parent.idle + 1 if size == parent.size else 0
    stack.state[0].work += parent.size // 4 + 12


@inner
def _measure_cone(tree: Tree, depth: int) -> None:
    """The generators' lengths, the unit centre p, and the cosine between p and each generator."""
    d, units, scratch = tree.units.shape[1], tree.unit_generators, tree.scratch
    for c in range(d):
        scratch[CENTRE, c] = 0
    for j in range(d):
        squared = 0.0
        for c in range(d):
            squared += tree.generators[depth, j, c] ** 2
        scratch[NORMS, j] = np.sqrt(squared)
        for c in range(d):
            units[j, c] = tree.generators[depth, j, c] / scratch[NORMS, j]
            scratch[CENTRE, c] += units[j, c]
    normalise(scratch[CENTRE])
    lowest = 1.0
    for j in range(d):
        scratch[HEIGHTS, j] = 0
        for c in range(d):
            scratch[HEIGHTS, j] += units[j, c] * scratch[CENTRE, c]
        lowest = min(lowest, scratch[HEIGHTS, j])
    tree.stack.frames[depth].gap = tree.stack.frames[depth].low * (1 - lowest)


@inner
def normalise(vector: np.ndarray) -> bool:
    """Scale a vector to length 1. False if it is too short or too long for that to be accurate."""
    squared = 0.0
    for x in vector:
        squared += x * x
    for c in range(len(vector)):
        vector[c] /= np.sqrt(squared)
    return 2.0**-600 < squared < 2.0**600


@inner
def cancel_opposites(tree: Tree, depth: int) -> int:
    """Give the rows their weights in the bound, and return the weight that is surely wrong.

    Of two opposite rows at least one is wrong, so the lighter weight comes off both.
    """
    stack, d = tree.stack, tree.units.shape[1]
    frame, table = stack.frames[depth], stack.table
    given = frame.start + (len(stack.sources) + 1) * frame.stride
    weights = frame.start + (d + WEIGHT) * frame.stride
    lightest, sure = np.inf, 0.0
    for i in range(frame.size):
        table[weights + i] = table[given + i]
        lightest = min(lightest, table[given + i])
        if follows_opposite(tree, depth, i):
            lighter = min(table[given + i - 1], table[given + i])
            table[weights + i - 1] -= lighter
            table[weights + i] -= lighter
            sure += lighter
    frame.lightest = lightest
    return int(sure)


@inner
def row_at(tree: Tree, depth: int, i: int) -> int:
    """The frame's undecided row at place i."""
    frame = tree.stack.frames[depth]
    return int(tree.stack.table[frame.start + (tree.units.shape[1] + PLACE) * frame.stride + i])


@inner
def follows_opposite(tree: Tree, depth: int, i: int) -> bool:
    if i == 0:
        return False
    before = row_at(tree, depth, i - 1)
    return tree.stack.precedes_opposite[before] and row_at(tree, depth, i) == before + 1

"""Reading a `u` line, and merging the rows of its subset as `proofs.subspaces` says."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from maxagree.numerics.kernels import inner, kernel
from maxagree.proofs.compiled.arrays import (
    DEPTH,
    FEWEST,
    FREE,
    IS_CLOSED,
    LEAVES,
    LINE,
    MOST_DEPTH,
    NEXT,
    NO_CLAIM,
    Rows,
    Walk,
)
from maxagree.proofs.compiled.walking import FINISHED, PAUSED, STOPPED, read_line

_U, _B, _X = b"ubx"
_HASH = 0x9E3779B1
"""This is 2^32 divided by the golden ratio, as in Knuth's multiplicative hashing."""


class SubsetArrays(NamedTuple):
    """The first four arrays have a line for each position's axis."""

    upper: np.ndarray
    lower: np.ndarray
    """Whole numbers that enclose the rows' values."""
    codes: np.ndarray
    """Rows form a group if their codes in the subset are equal or opposite. Zero's code is 0."""
    inequalities: np.ndarray
    """The signs of their values."""
    weights: np.ndarray
    limits: np.ndarray
    subset: np.ndarray
    """The positions of the next subset, in increasing order."""
    slots: np.ndarray
    """Scratch: a hash table of the groups, whose size is a power of two."""
    groups: np.ndarray
    """Scratch: each group's first row, the weights on that row's ray, and those on the other."""


@kernel(_nrt=False)
def load_subset(
    walk: Walk, rows: Rows, columns: SubsetArrays, features: int
) -> tuple[int, int, int]:
    """Begin the next subset. It is FINISHED if it needs no tree, and PAUSED if it is ready for one.

    Also returns the weight that is right if all the remaining rows are, and the weight of those.
    """
    state, subset, words, d = walk.state, columns.subset, rows.words, len(columns.subset)
    if read_line(walk, _U, words) != d + 1 or not _are_its_axes(columns, words):
        return STOPPED, 0, 0
    state[FREE], state[DEPTH], state[IS_CLOSED], state[FEWEST] = d - words[0], 0, 0, NO_CLAIM
    perfect, total = _fill(rows, columns, _merge(columns))
    for j in range(features):  # The next subset in colexicographic order.
        subset[j] += 1
        if j + 1 == features or subset[j] < subset[j + 1]:
            break
        subset[j] = j
    is_broken = False
    for g in range(len(rows.limits)):
        is_broken |= rows.limits[g] < 0
    place, number = state[NEXT], state[LINE]
    if read_line(walk, _B, words) == 1 and words[0] == 0:
        state[FEWEST] = 0
    elif state[NEXT] != place or not (is_broken and read_line(walk, _X, words) == 0):
        state[NEXT], state[LINE] = place, number
        return PAUSED, perfect, total
    state[LEAVES] += 1
    return FINISHED, perfect, total


@inner
def _are_its_axes(columns: SubsetArrays, words: np.ndarray) -> bool:
    """Whether the line has the subset's axes, and its inequalities fix just the signs it says."""
    d, signs = len(columns.subset), columns.inequalities
    free, seen, fixed = d - words[0], 0, 0
    if free < 0 or d > 60:
        return False
    for j in range(d):
        for k in range(d):
            seen |= 1 << k if words[1 + j] // 2 == columns.subset[k] else 0
    if seen != (1 << d) - 1:
        return False
    for i in range(signs.shape[1]):
        terms = 0
        for j in range(d):
            sign = signs[words[1 + j] // 2, i]
            if sign:
                terms, fixed = terms + 1, fixed | 1 << j
                if terms > 1 or (sign < 0) != words[1 + j] % 2:
                    return False
    return fixed == (1 << d) - (1 << free)


@inner
def _merge(columns: SubsetArrays) -> int:
    """Add up the weights on both rays of each group, and return the number of groups."""
    codes, slots, groups, kinds = (
        columns.codes,
        columns.slots,
        columns.groups,
        columns.weights.shape[1],
    )
    for slot in range(len(slots)):
        slots[slot] = -1
    count = 0
    for row in range(codes.shape[1]):
        sign = digest = 0
        for j in columns.subset:
            sign = sign if sign else np.sign(codes[j, row])
            digest = (digest + sign * codes[j, row]) % 2**31 * _HASH >> 20
        if not sign:
            continue
        slot, is_equal = digest & (len(slots) - 1), True
        while slots[slot] >= 0:
            first, is_equal, is_opposite = groups[slots[slot], 0], True, True
            for j in columns.subset:
                is_equal &= codes[j, row] == codes[j, first]
                is_opposite &= codes[j, row] == -codes[j, first]
            if is_equal or is_opposite:
                break
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            slots[slot], groups[count, 0], is_equal = count, row, True
            for k in range(2 * kinds):
                groups[count, 1 + k] = 0
            count += 1
        for k in range(kinds):
            groups[slots[slot], 1 + k + (0 if is_equal else kinds)] += columns.weights[row, k]
    return count


@inner
def _fill(rows: Rows, columns: SubsetArrays, count: int) -> tuple[int, int]:
    """Cancel opposite rays, and make the others the rows of the root."""
    d, kinds, groups = len(columns.subset), columns.weights.shape[1], columns.groups
    perfect = total = size = 0
    for k in range(kinds):
        # Of each group the heavier ray can be right. All other weight is lost.
        kept = everything = 0
        for group in range(count):
            kept += max(groups[group, 1 + k], groups[group, 1 + kinds + k])
        for row in range(len(columns.weights)):
            everything += columns.weights[row, k]
        if k:
            rows.limits[k - 1] = columns.limits[k - 1] - (everything - kept)
        else:
            perfect = kept
    for group in range(count):
        row, start = groups[group, 0], size
        for side in range(2):
            ours, theirs, remains = 1 + side * kinds, 1 + (1 - side) * kinds, False
            for k in range(kinds):
                remains |= groups[group, ours + k] > groups[group, theirs + k]
            if not remains:
                continue
            for k in range(kinds):
                rows.weights[size, k] = max(groups[group, ours + k] - groups[group, theirs + k], 0)
            largest = 0.0
            for j in range(d):
                position, is_negated = rows.words[1 + j] // 2, rows.words[1 + j] % 2 != side
                upper, opposite = columns.upper[position, row], -columns.lower[position, row]
                rows.at_root[j, size] = opposite if is_negated else upper
                rows.at_root[d + j, size] = upper if is_negated else opposite
                largest = max(largest, abs(upper))
            rows.scales[size] = math.ldexp(1.0, math.frexp(largest)[1])
            rows.precedes_opposite[size] = False
            total += rows.weights[size, 0]
            size += 1
        if size == start + 2:
            rows.precedes_opposite[start] = True
    rows.extents[MOST_DEPTH, 1] = size
    return perfect, total

"""Complete games on a few voters: how to list them, and which of them are weighted.

A game is the truth table of its winning coalitions. It is complete (or regular) if a coalition
still wins when it gains a voter, or trades one for an earlier one. Every vote with weights
w_1 >= ... >= w_n >= 0 is complete, but from six voters on, not every complete game has weights.
"""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from maxagree.chow.functions import Array, vertices_at
from maxagree.exact.convex import nearest_point, primitive


def complete_games(n: int) -> Array:
    """One table in each row, for up to 7 voters. The two constant functions are among them.

    >>> [len(complete_games(n)) - 2 for n in range(1, 7)]
    [1, 3, 8, 25, 117, 1171]
    """
    if n == 0:
        return np.array([[False], [True]])
    halves = complete_games(n - 1)
    blocks = [
        np.hstack([halves[lows.repeat(len(highs))], halves[np.tile(highs, len(lows))]])
        for lows, highs in matching_halves(halves)
    ]
    return np.vstack(blocks)


def matching_halves(halves: Array) -> Iterator[tuple[Array, Array]]:
    """The complete games on one voter more, in blocks: any low half goes with any high half.

    The low half is the game without the new first voter, and the high half is the game with that
    voter. They match if the first voter is worth at least the second: f(0,1,...) <= f(1,0,...).
    """
    size = max(halves.shape[1] // 2, 1)
    with_second, without_second = packed(halves[:, -size:])[0], packed(halves[:, :size])[0]
    for winning in np.unique(with_second):
        yield np.flatnonzero(with_second == winning), np.flatnonzero(winning & ~without_second == 0)


def packed(tables: Array) -> Array:
    """The tables as 64-bit words: the first word of each, then the second word of each."""
    padded = np.pad(tables, ((0, 0), (0, -tables.shape[1] % 64)))
    return np.packbits(padded, axis=1).view(np.uint64).T.copy()


def weakest(table: Array) -> Array:
    """The winning coalitions that lose when any member is traded for the next voter, or leaves.

    In a complete game these few, which are called shift-minimal, imply the rest.
    """
    rows = np.flatnonzero(table)
    for bit in range(len(table).bit_length() - 1):
        here, next_one = 1 << bit, 1 << bit >> 1
        movable = (rows & here > 0) & (rows & next_one == 0)
        rows = rows[~(movable & table[rows ^ here ^ next_one])]
    return rows


def strongest(table: Array) -> Array:
    """The shift-maximal losing coalitions. Their complements are the dual game's `weakest`."""
    return len(table) - 1 - weakest(~table[::-1])


class Refutation(NamedTuple):
    """No weights let all of these coalitions win and all of those lose. Each is a table's row."""

    winning: list[int]
    losing: list[int]


def weights_of(table: Array, majority: Fraction | None) -> tuple[int, ...] | Refutation:
    """Falling weights for a complete game that is not constant, decided in exact arithmetic.

    With a `majority`, the quota must be that fraction of the total weight.
    """
    n = len(table).bit_length() - 1
    coalitions = np.concatenate([weakest(table), strongest(table)])
    # A tie with the quota wins, except that half of the weight is never enough.
    is_strict = table[coalitions] == (majority == Fraction(1, 2))
    coalitions, strict = coalitions[np.argsort(~is_strict, kind="stable")], int(is_strict.sum())
    members = vertices_at(coalitions, n).astype(object)
    falling = np.eye(n, dtype=int) - np.eye(n, k=1, dtype=int)
    # The product of a row with the unknowns is the coalition's weight less the quota.
    if majority is None:  # The quota is one more unknown.
        surplus = np.column_stack([members, [-1] * len(members)])
        falling = np.pad(falling, ((0, 0), (0, 1)))
    else:
        surplus = members * majority.denominator - majority.numerator
    rows = np.where(table[coalitions, None], surplus, -surplus)
    nearest = nearest_point(rows[:strict], cone=[*rows[strict:], *falling])
    if nearest.squared:
        return primitive(nearest.point[:n])
    used = coalitions[[k for k in nearest.support if k < len(coalitions)]]
    return Refutation(used[table[used]].tolist(), used[~table[used]].tolist())

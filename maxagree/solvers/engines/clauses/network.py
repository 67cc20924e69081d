"""A formula as an implication network, whose weights can be moved without changing any cost.

The cost of an assignment is the weight that it falsifies, and always equals

    lower_bound + (unit weights falsified) + (binary weights falsified).

Two variables share at most one *edge*: the clauses 2e = (a or b) and 2e + 1 = (not a or not b).
The clause (a or b) gives the arcs not a -> b and not b -> a.
"""

from typing import Any, NamedTuple

import numpy as np

from maxagree.numerics.kernels import inner
from maxagree.solvers.formulas.bits import count_bits
from maxagree.solvers.formulas.literals import Ints, as_literals, numbered, sorted_order
from maxagree.stopping import Poll


class Network(NamedTuple):
    """The arcs, which never change.

    A literal's arcs come in *blocks*: those whose heads share a 64-bit word of a set of literals.
    A dense formula is then searched 64 arcs at a time, and a sparse one still takes linear memory.
    """

    first_arc: Ints
    """The arcs out of literal l are ``first_arc[l] : first_arc[l + 1]``, sorted by head."""
    head: Ints
    clause: Ints
    first_block: Ints
    """The blocks of literal l are ``first_block[l] : first_block[l + 1]``."""
    blocks: Ints
    """A row for each block: its word, the set of all its heads, its first arc."""
    places: Ints
    """A row for each clause: the block and the head of one arc, then of the other."""


class Costs(NamedTuple):
    """The weights of the clauses, which max-resolution changes."""

    lower_bound: Ints
    """An array of one number: the cost that every assignment pays."""
    unit: Ints
    """``unit[l] = -unit[l ^ 1]``; the positive one is the weight of that unit clause."""
    binary: Ints
    weighted: Ints
    """For each block, the set of heads whose clause has weight."""

    def copy(self) -> "Costs":
        return Costs(*(array.copy() for array in self))


def build(n: int, clauses: Ints, weights: Ints, poll: Poll) -> tuple[Network, Costs]:
    """The network of clauses given as pairs of signed variable numbers from 1."""
    literals = as_literals(clauses).T
    a, b = np.minimum(*literals), np.maximum(*literals)
    units = np.zeros(2 * n, np.int64)
    np.add.at(units, a[a == b], weights[a == b])
    poll()
    proper = a >> 1 != b >> 1
    ends, binary = _edges(n, a[proper], b[proper], weights[proper], units)
    poll()
    network = _arcs(n, ends, poll)
    poll()
    weighted = _sets(network.head, binary[network.clause] > 0, network.blocks[:, 2])
    opposite = units[np.arange(2 * n) ^ 1]
    lower_bound = np.minimum(units, opposite)[::2].sum(keepdims=True)
    return network, Costs(lower_bound, units - opposite, binary, weighted)


def degree(network: Network, costs: Costs) -> Ints:
    """The weight of each variable's edges."""
    return _implied_weight(network, costs).sum(axis=1)


def is_symmetric(network: Network, costs: Costs) -> bool:
    """Whether negating all the variables keeps every cost, as it does in a cut problem."""
    if_true, if_false = _implied_weight(network, costs).T
    return bool((if_true - if_false == 2 * costs.unit[::2]).all())


def _implied_weight(network: Network, costs: Costs) -> Ints:
    """For each variable, the weight of the arcs out of its two literals."""
    totals = np.concatenate([[0], np.cumsum(costs.binary[network.clause])])
    return np.diff(totals[network.first_arc]).reshape(-1, 2)


def _edges(n: int, a: Ints, b: Ints, weights: Ints, units: Ints) -> tuple[Ints, Ints]:
    """Merge repeats, and resolve (a or b), (a or not b) to the unit a until one edge is left."""
    pairs, pair = numbered((a >> 1) * n + (b >> 1))
    u, v = 2 * (pairs // n), 2 * (pairs % n)
    table = np.zeros((2, 2, len(pairs)), np.int64)
    np.add.at(table.reshape(-1), (2 * (a & 1) + (b & 1)) * len(pairs) + pair, weights)
    for s in (0, 1):
        for other, unit in (((s, 1 - s), u + s), ((1 - s, s), v + s)):
            shared = np.minimum(table[s, s], table[other])
            table[s, s] -= shared
            table[other] -= shared
            np.add.at(units, unit, shared)
    kept = table.any(axis=(0, 1))
    v = v + (table[0, 1] + table[1, 0] > 0)
    ends = np.stack([u, v, u ^ 1, v ^ 1], axis=1)[kept].reshape(-1, 2)
    return ends, table.sum(axis=1).T[kept].reshape(-1)


def _arcs(n: int, ends: Ints, poll: Poll) -> Network:
    tails, heads = (ends ^ 1).reshape(-1), ends[:, ::-1].reshape(-1)
    order = sorted_order(tails * 2 * n + heads)
    poll()
    tail, head = tails[order], heads[order]
    starts = np.diff(tail * 2 * n + (head >> 6), prepend=-1) != 0
    first = np.flatnonzero(starts)
    block = np.empty_like(order)
    block[order] = np.cumsum(starts) - 1
    poll()
    members = _sets(head, np.True_, first)
    literals = np.arange(2 * n + 1)
    return Network(
        first_arc=np.searchsorted(tail, literals),
        head=head,
        clause=order >> 1,
        first_block=np.searchsorted(tail[first], literals),
        blocks=np.stack([head[first] >> 6, members, first], axis=1),
        places=np.stack([block, heads], axis=1).reshape(-1, 4),
    )


def _sets(heads: Ints, is_member: Any, first: Ints) -> Ints:
    """For each block, the set of its heads that are members."""
    return np.bitwise_or.reduceat((1 << (heads & 63)) * is_member, first)


@inner
def bit(literal: int) -> int:
    """The literal's bit within its word, ``literal >> 6``."""
    return 1 << (literal & 63)


@inner
def both_bits(literal: int) -> int:
    """The bits of the literal and its negation."""
    return 3 << (literal & 62)


@inner
def clause_of(network: Network, block: int, head: int) -> int:
    """The clause behind the arc of this block that leads to this head."""
    earlier = count_bits(network.blocks[block, 1] & (bit(head) - 1))
    return network.clause[network.blocks[block, 2] + earlier]


@inner
def add_unit(costs: Costs, literal: int, weight: int) -> None:
    """Charge a weight of either sign for making the literal false."""
    old = costs.unit[literal]
    costs.unit[literal] = old + weight
    costs.unit[literal ^ 1] = -old - weight
    costs.lower_bound[0] += min(0, old + weight) - min(0, old)


@inner
def add_binary(network: Network, costs: Costs, clause: int, weight: int) -> None:
    """Change the weight of a binary clause; it must not go below zero."""
    old = costs.binary[clause]
    costs.binary[clause] = old + weight
    if (old == 0) != (old + weight == 0):
        costs.weighted[network.places[clause, 0]] ^= bit(network.places[clause, 1])
        costs.weighted[network.places[clause, 2]] ^= bit(network.places[clause, 3])


@inner
def copy_into(target: Ints, source: Ints) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@inner
def copy_costs(target: Costs, source: Costs) -> None:
    copy_into(target.lower_bound, source.lower_bound)
    copy_into(target.unit, source.unit)
    copy_into(target.binary, source.binary)
    copy_into(target.weighted, source.weighted)

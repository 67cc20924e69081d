"""Raise the lower bound of a network by unit propagation and failed literals, as MaxSatz does.

Propagating a literal grows a tree of implications, which can end in two kinds of conflict.

* A *path* reaches the negation of a unit clause. Max-resolution along it reverses its arcs and
  carries unit weight from one end to the other. No cost changes, so this is kept for good.
* A *cycle* reaches both y and not y, from a fork f. So f is a failed literal, and the unit
  (not f) replaces the cycle's clauses. That can lower the cost of an assignment, so it is done on
  a relaxed copy, which only bounds the node at hand.
"""

from typing import NamedTuple

import numpy as np

from maxagree.numerics.kernels import inner
from maxagree.numerics.transcript import Transcript, has_room, write_byte, write_number
from maxagree.solvers.engines.clauses.network import (
    Costs,
    Ints,
    Network,
    add_binary,
    add_unit,
    bit,
    both_bits,
    clause_of,
    copy_into,
)
from maxagree.solvers.formulas.bits import lowest_bit

LITERAL, PARENT, BLOCK, CLAUSE = range(4)
SIZE, WORK, WORK_LIMIT = range(3)
UNLIMITED = 2**62

_USUAL_CONFLICTS = 16
"""A variable that has had more conflicts than this, beyond one for each of its arcs, has stalled.

Nearly equal weights leave small remainders. A step that one of them limits reverses it, the next
conflict runs back through it, and a heavy cycle takes millions of steps to use up.
"""
_NEGLIGIBLE = 16
"""After a stall, a step reverses no arcs if one of its clauses is this many times heavier."""
_FIRST_TRIANGLES_WORK, _TRIANGLE_WORK = 1_000_000, 2_000
"""The work allowed for finding triangles, and what each one adds to that.

A large sparse formula has hardly any, and looking for them would leave no work for longer cycles.
"""


class ImplicationTree(NamedTuple):
    """Scratch space for propagation."""

    entries: Ints
    """A row for each literal reached, breadth first: LITERAL, PARENT's row, BLOCK, CLAUSE."""
    row: Ints
    """The row of each literal in the tree."""
    unvisited: Ints
    """The set of literals that may still be reached."""
    model: Ints
    """For each variable, the literal that a propagation without conflict made true."""
    weakened: Ints
    """For each variable, whether the relaxed copy has given up some cost of its clauses."""
    counters: Ints
    """The SIZE of the tree, the WORK done, and the WORK_LIMIT of the current node."""
    transcript: Transcript

    @classmethod
    def for_variables(cls, n: int, transcript: Transcript) -> "ImplicationTree":
        shapes = (n + 1, 4), 2 * n, n // 32 + 1, n, n, 3
        entries, row, unvisited, model, weakened, counters = (np.zeros(s, np.int64) for s in shapes)
        return cls(entries, row, unvisited, model, weakened, counters, transcript)


@inner
def resolve_paths(
    network: Network, costs: Costs, tree: ImplicationTree, free: Ints, cutoff: int
) -> None:
    """Resolve paths between unit clauses until none is left or the bound reaches the cutoff."""
    copy_into(tree.unvisited, free)
    for variable in range(len(tree.model)):
        while costs.unit[2 * variable] and _is_unvisited(tree, 2 * variable):
            if costs.lower_bound[0] >= cutoff or _is_out_of_work(tree):
                return
            root = 2 * variable + (costs.unit[2 * variable] < 0)
            # A search that finds nothing leaves its literals visited, as they lead to no unit.
            if _propagate(network, costs, tree, root, False):
                _unmark(tree)
                _resolve(network, costs, tree, tree.counters[SIZE] - 1, False)


@inner
def resolve_triangles(network: Network, costs: Costs, tree: ImplicationTree, free: Ints) -> None:
    """Resolve the cycles of three clauses first, as they use the fewest clauses for their gain."""
    for word in range(len(free)):
        tree.unvisited[word] = 0
    allowed = tree.counters[WORK] + _FIRST_TRIANGLES_WORK
    for fork in range(len(costs.unit)):
        if tree.counters[WORK] > allowed or _is_out_of_work(tree):
            return
        if free[fork >> 6] & bit(fork):
            tree.entries[0, LITERAL] = fork
            allowed += _TRIANGLE_WORK * _resolve_triangles_at_root(network, costs, tree, free)


@inner
def resolve_failed_literals(
    network: Network, costs: Costs, tree: ImplicationTree, free: Ints, cutoff: int
) -> bool:
    """Resolve conflicts of both kinds. True if ``tree.model`` satisfies all that is left.

    This is the 2-SAT algorithm of Even, Itai and Shamir, carried on past each conflict: a
    propagation without conflict satisfies every clause that it touches. It is an autarky, and
    its variables need no further attention.
    """
    copy_into(tree.unvisited, free)
    for units_only in (True, False):
        for variable in range(len(tree.model)):
            arcs = network.first_arc[2 * variable + 1] - network.first_arc[2 * variable]
            conflicts = 0
            while _is_unvisited(tree, 2 * variable) and (
                costs.unit[2 * variable] or not units_only
            ):
                if costs.lower_bound[0] >= cutoff or _is_out_of_work(tree):
                    return False
                _probe(network, costs, tree, variable, conflicts > arcs + _USUAL_CONFLICTS)
                conflicts += 1
    return True


@inner
def _resolve_triangles_at_root(
    network: Network, costs: Costs, tree: ImplicationTree, free: Ints
) -> int:
    """Returns their number.

    Here ``unvisited`` holds the negations of the root's heads so far; it is left empty again.
    """
    fork, size, triangles = tree.entries[0, LITERAL], 1, 0
    for block in range(network.first_block[fork], network.first_block[fork + 1]):
        word = network.blocks[block, 0]
        heads = costs.weighted[block] & free[word]
        while heads:
            head = 64 * word + lowest_bit(heads)
            heads &= heads - 1
            _attach(tree, size, head, 0, block)
            if _close_triangle(network, costs, tree, size):
                triangles += 1
            else:
                tree.unvisited[word] |= bit(head ^ 1)
                size += 1
        tree.counters[WORK] += 1
    for row in range(1, size):
        tree.unvisited[tree.entries[row, LITERAL] >> 6] = 0
    return triangles


@inner
def _close_triangle(network: Network, costs: Costs, tree: ImplicationTree, row: int) -> bool:
    tail = tree.entries[row, LITERAL]
    tree.counters[WORK] += network.first_block[tail + 1] - network.first_block[tail]
    for block in range(network.first_block[tail], network.first_block[tail + 1]):
        word = network.blocks[block, 0]
        heads = costs.weighted[block] & tree.unvisited[word]
        if heads:
            head = 64 * word + lowest_bit(heads)
            tree.unvisited[word] ^= bit(head)
            _attach(tree, row + 1, head, row, block)
            tree.counters[SIZE] = row + 2
            _resolve(network, costs, tree, tree.row[head ^ 1], False)
            return True
    return False


@inner
def _probe(
    network: Network, costs: Costs, tree: ImplicationTree, variable: int, stalled: bool
) -> None:
    """Put the variable in an autarky, or resolve a conflict if each cost-free value has one."""
    unit = costs.unit[2 * variable]
    for root in range(2 * variable + (unit < 0), 2 * variable + 2 - (unit > 0)):
        if not _propagate(network, costs, tree, root, True):
            _fix_autarky(tree)
            return
        _unmark(tree)
    last = tree.counters[SIZE] - 1
    opposite = tree.entries[last, LITERAL] ^ 1
    other = tree.row[opposite]
    in_tree = other < last and tree.entries[other, LITERAL] == opposite
    _resolve(network, costs, tree, other if in_tree else last, stalled)


@inner
def _propagate(
    network: Network, costs: Costs, tree: ImplicationTree, root: int, cycles: bool
) -> bool:
    """Grow the tree from the root. True if its last literal makes a conflict."""
    _attach(tree, 0, root, 0, 0)
    _mark_visited(tree, root, cycles)
    size, parent, conflict = 1, 0, False
    while parent < size and not conflict:
        tail = tree.entries[parent, LITERAL]
        for block in range(network.first_block[tail], network.first_block[tail + 1]):
            word = network.blocks[block, 0]
            heads = costs.weighted[block] & tree.unvisited[word]
            while heads and not conflict:
                head = 64 * word + lowest_bit(heads)
                heads &= heads - 1
                conflict = costs.unit[head] < 0 or not _is_unvisited(tree, head ^ 1)
                _attach(tree, size, head, parent, block)
                _mark_visited(tree, head, cycles)
                size += 1
        tree.counters[WORK] += network.first_block[tail + 1] - network.first_block[tail]
        parent += 1
    tree.counters[SIZE] = size
    tree.counters[WORK] += size
    return conflict


@inner
def _resolve(
    network: Network, costs: Costs, tree: ImplicationTree, other: int, stalled: bool
) -> None:
    """Resolve the conflict between the last row and another, which for a path is the last too."""
    last = tree.counters[SIZE] - 1
    root = tree.entries[0, LITERAL]
    weight = costs.unit[root] if costs.unit[root] > 0 else UNLIMITED
    if other == last:
        weight = min(weight, -costs.unit[tree.entries[last, LITERAL]])
    fork, heaviest, i, j = 0, 0, last, other
    while i or j:  # Climb both branches to the fork, and from there to the root.
        if i == j:
            fork = max(fork, i)
        row = max(i, j)
        clause = clause_of(network, tree.entries[row, BLOCK], tree.entries[row, LITERAL])
        tree.entries[row, CLAUSE] = clause
        weight, heaviest = min(weight, costs.binary[clause]), max(heaviest, costs.binary[clause])
        i, j = tree.entries[row, PARENT], min(i, j) if i != j else tree.entries[row, PARENT]
    if fork:
        _reverse_path(
            network, costs, tree, fork, weight, stalled and heaviest > _NEGLIGIBLE * weight
        )
    if other != last:
        _resolve_cycle(network, costs, tree, (last, other, fork), weight)


@inner
def _reverse_path(
    network: Network, costs: Costs, tree: ImplicationTree, row: int, weight: int, lossy: bool
) -> None:
    """A lossy step leaves out the reversed arcs. The checker keeps them, which does no harm."""
    write_byte(tree.transcript, ord("p"))
    write_number(tree.transcript, weight)
    add_unit(costs, tree.entries[row, LITERAL], weight)
    add_unit(costs, tree.entries[0, LITERAL], -weight)
    while row:
        write_number(tree.transcript, tree.entries[row, LITERAL])
        clause = tree.entries[row, CLAUSE]
        add_binary(network, costs, clause, -weight)
        if lossy:
            tree.weakened[tree.entries[row, LITERAL] >> 1] = 1
        else:
            add_binary(network, costs, clause ^ 1, weight)
        row = tree.entries[row, PARENT]
    write_number(tree.transcript, tree.entries[0, LITERAL])
    write_byte(tree.transcript, ord("\n"))


@inner
def _resolve_cycle(
    network: Network, costs: Costs, tree: ImplicationTree, rows: tuple[int, int, int], weight: int
) -> None:
    last, other, fork = rows
    write_byte(tree.transcript, ord("c"))
    write_number(tree.transcript, weight)
    add_unit(costs, tree.entries[fork, LITERAL] ^ 1, weight)
    for row in (last, other):
        while row != fork:
            write_number(tree.transcript, tree.entries[row, LITERAL])
            add_binary(network, costs, tree.entries[row, CLAUSE], -weight)
            tree.weakened[tree.entries[row, LITERAL] >> 1] = 1
            row = tree.entries[row, PARENT]
        write_number(tree.transcript, tree.entries[fork, LITERAL])
    write_byte(tree.transcript, ord("\n"))


@inner
def _attach(tree: ImplicationTree, row: int, literal: int, parent: int, block: int) -> None:
    tree.entries[row, LITERAL] = literal
    tree.entries[row, PARENT] = parent
    tree.entries[row, BLOCK] = block
    tree.row[literal] = row


@inner
def _mark_visited(tree: ImplicationTree, literal: int, cycles: bool) -> None:
    """A search for paths alone must not reach the negation either."""
    tree.unvisited[literal >> 6] &= ~(bit(literal) if cycles else both_bits(literal))


@inner
def _unmark(tree: ImplicationTree) -> None:
    for row in range(tree.counters[SIZE]):
        literal = tree.entries[row, LITERAL]
        tree.unvisited[literal >> 6] |= both_bits(literal)


@inner
def _fix_autarky(tree: ImplicationTree) -> None:
    for row in range(tree.counters[SIZE]):
        literal = tree.entries[row, LITERAL]
        tree.unvisited[literal >> 6] &= ~both_bits(literal)
        tree.model[literal >> 1] = literal


@inner
def _is_unvisited(tree: ImplicationTree, literal: int) -> bool:
    return tree.unvisited[literal >> 6] & bit(literal) != 0


@inner
def _is_out_of_work(tree: ImplicationTree) -> bool:
    """The bound is valid at every moment, so a node of a huge formula may stop early."""
    # The transcript must still hold one root's conflicts and the line that ends the node.
    spare = 5 * len(tree.model) + 32
    return tree.counters[WORK] > tree.counters[WORK_LIMIT] or not has_room(tree.transcript, spare)

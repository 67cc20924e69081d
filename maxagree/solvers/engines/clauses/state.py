"""One thread's place in the search, under each of several weightings of the clauses.

Each weighting, an *objective*, costs at most ``scale * cost + offset`` on a feasible assignment.
A formula without caps has just one, which is its own weights.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from maxagree.numerics.kernels import inner
from maxagree.numerics.transcript import Transcript
from maxagree.solvers.engines.clauses.network import Costs, Ints, Network, add_unit, bit, both_bits
from maxagree.solvers.engines.clauses.propagation import WORK, ImplicationTree

LENGTH, DEPTH, NODES, BEST_COST = range(4)
KEPT, LITERAL, LOWER_BOUND = range(3)
_CLAUSES, _BLOCKS = range(2)


class Objectives(NamedTuple):
    """The networks in one set of arrays, so that one kernel serves any number of them.

    An array with the same length in all of them gains an axis. The others are joined end to end.
    """

    network: Network
    starts: Ints
    """A row for each objective, and one more: where its clauses and its blocks begin."""
    scale: Ints
    offset: Ints
    plain: int
    """The objective that equals the cost on feasible assignments."""
    is_capped: bool


class SearchState(NamedTuple):
    """The costs, free sets and degrees are those of all objectives, until `select` picks one."""

    costs: Costs
    """Equal to the formula's costs on every assignment that extends the trail."""
    relaxed: Costs
    """A copy in which cycles are resolved too. No assignment costs more in it than in ``costs``."""
    tree: ImplicationTree
    free: Ints
    """The set of literals whose variable is unassigned."""
    trail: Ints
    """The literals made true, in order."""
    degree: Ints
    """For each free variable, the weight of its edges to free variables."""
    stack: Ints
    """A row for each open node: the length of trail KEPT, its own LITERAL, its LOWER_BOUND."""
    solution: Ints
    """For each variable, the true literal in the best assignment found."""
    counters: Ints
    """The LENGTH of the trail, the DEPTH of stack, NODES visited, the BEST_COST found."""

    @classmethod
    def at_root(cls, costs: Costs, degree: Ints, transcript: Transcript) -> "SearchState":
        objectives, n = degree.shape
        return cls(
            costs=costs.copy(),
            relaxed=costs.copy(),
            tree=ImplicationTree.for_variables(n, transcript),
            free=np.full((objectives, n // 32 + 1), -1, np.int64),
            trail=np.zeros(n, np.int64),
            degree=degree.copy(),
            stack=np.zeros((n + 2, 3), np.int64),
            solution=np.zeros(n, np.int64),
            counters=np.zeros(4, np.int64),
        )


def joined(parts: Sequence[tuple[Network, Costs]]) -> tuple[Network, Costs, Ints]:
    """`Objectives.network`, the costs laid out likewise, and `Objectives.starts`."""
    networks, costs = zip(*parts, strict=True)
    sizes = [(0, 0), *((len(each.places), len(each.blocks)) for each in networks)]
    return Network(*_join(networks)), Costs(*_join(costs)), np.cumsum(sizes, axis=0)


def _join(tuples: Sequence[Network | Costs]) -> Iterator[Ints]:
    for name, arrays in zip(tuples[0]._fields, zip(*tuples, strict=True), strict=True):
        stacked = name in ("first_arc", "first_block", "lower_bound", "unit")
        yield np.ascontiguousarray(np.stack(arrays) if stacked else np.concatenate(arrays))


@inner
def select(objectives: Objectives, state: SearchState, k: int) -> tuple[Network, SearchState]:
    """Views of the network and the state of objective k."""
    every, starts = objectives.network, objectives.starts
    low, high = starts[k, _CLAUSES], starts[k + 1, _CLAUSES]
    network = Network(
        every.first_arc[k],
        every.head[2 * low : 2 * high],
        every.clause[2 * low : 2 * high],
        every.first_block[k],
        every.blocks[starts[k, _BLOCKS] : starts[k + 1, _BLOCKS]],
        every.places[low:high],
    )
    return network, SearchState(
        _select_costs(state.costs, starts, k),
        _select_costs(state.relaxed, starts, k),
        state.tree,
        state.free[k],
        state.trail,
        state.degree[k],
        state.stack,
        state.solution,
        state.counters,
    )


@inner
def _select_costs(every: Costs, starts: Ints, k: int) -> Costs:
    return Costs(
        every.lower_bound[k],
        every.unit[k],
        every.binary[starts[k, _CLAUSES] : starts[k + 1, _CLAUSES]],
        every.weighted[starts[k, _BLOCKS] : starts[k + 1, _BLOCKS]],
    )


@inner
def assign(objectives: Objectives, state: SearchState, literal: int) -> None:
    state.trail[state.counters[LENGTH]] = literal
    state.counters[LENGTH] += 1
    _shorten_clauses(objectives, state, literal, 1)


@inner
def backtrack(objectives: Objectives, state: SearchState, length: int) -> None:
    """An assigned variable's weights stay as they were, so this is the exact inverse."""
    while state.counters[LENGTH] > length:
        state.counters[LENGTH] -= 1
        _shorten_clauses(objectives, state, state.trail[state.counters[LENGTH]], -1)


@inner
def _shorten_clauses(objectives: Objectives, state: SearchState, literal: int, sign: int) -> None:
    """Make units of what the literal implies, or with sign -1 take them back."""
    for k in range(len(objectives.scale)):
        network, own = select(objectives, state, k)
        costs = own.costs
        own.free[literal >> 6] ^= both_bits(literal)
        costs.lower_bound[0] += sign * max(0, -costs.unit[literal])
        for arc in range(network.first_arc[literal], network.first_arc[literal + 1]):
            head, clause = network.head[arc], network.clause[arc]
            if is_free(own.free, head):
                add_unit(costs, head, sign * costs.binary[clause])
                own.degree[head >> 1] -= sign * (costs.binary[clause] + costs.binary[clause ^ 1])
        state.tree.counters[WORK] += network.first_arc[literal + 1] - network.first_arc[literal]


@inner
def is_free(free: Ints, literal: int) -> bool:
    return free[literal >> 6] & bit(literal) != 0

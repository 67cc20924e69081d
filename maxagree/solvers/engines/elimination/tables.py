"""Bucket elimination (Dechter): the tables of least cost, and the way back through them.

Each step eliminates one vertex. Its table holds, for every assignment of its scope, the least sum
of the terms of that vertex and of those below it in the elimination tree. The steps are in
postorder, so the tables that a step needs are on top of one stack.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from maxagree.numerics.kernels import inner, kernel
from maxagree.solvers.formulas.literals import Ints

_LOW_BITS = 12
"""An index is translated in two halves, by two small tables."""


class Plan(NamedTuple):
    """The steps. A vertex is known by the number of its step.

    In an index into a table, the last vertex of the scope has the lowest bit, which is 1 for +1.
    """

    vertex: Ints
    first: Ints
    """The scope of step s is ``scope[first[s] : first[s + 1]]``, in increasing order."""
    scope: Ints
    coupling: Ints
    """For each place in `scope`, the coupling of the two vertices."""
    field: Ints
    """For each step, the coupling with "true"."""
    parent: Ints
    """The step that takes this one's table, or the number of steps if none does."""
    first_choice: Ints
    """Where each step's entries begin among all entries."""

    @staticmethod
    def of(couplings: sparse.csr_array, order: Ints, scopes: Ints) -> Plan:
        """The matrix has a first row for "true", so the others are one below their vertices."""
        n = len(order)
        place = np.full(n + 1, n)  # The padding of -1 finds the last entry.
        place[order] = np.arange(n)
        steps = _postorder(place[scopes].min(axis=1))
        order, scopes = order[steps], scopes[steps]
        place[order] = np.arange(n)
        padded = np.sort(place[scopes], axis=1)
        widths, scope = (padded < n).sum(axis=1), padded[padded < n]
        tails = np.append(order, order.repeat(widths)) + 1
        field, coupling = np.split(couplings[tails, np.pad(order[scope] + 1, (n, 0))], [n])
        first, first_choice = (np.append(0, np.cumsum(x)) for x in (widths, 1 << widths))
        return Plan(order, first, scope, coupling, field, padded[:, 0].copy(), first_choice)

    @property
    def entries(self) -> int:
        """The size of all tables together, which the time is proportional to."""
        return int(self.first_choice[-1])

    @property
    def peak(self) -> int:
        """The most entries that the stack holds, with the two halves of the table being made."""
        sizes = np.diff(self.first_choice)
        taken = np.bincount(self.parent, sizes, len(sizes) + 1)[:-1].astype(np.int64)
        return int((np.cumsum(sizes - taken) + taken + sizes).max())


class Tables(NamedTuple):
    stack: Ints
    waiting: Ints
    """The steps whose tables are on the stack."""
    choices: NDArray[np.uint8]
    """A bit for every entry: whether +1 is the better sign of the step's vertex."""
    counters: Ints
    """The next step, the height of the stack, and the number of tables on it."""

    @staticmethod
    def empty(plan: Plan) -> Tables:
        return Tables(
            np.empty(plan.peak, np.int64),
            np.empty(len(plan.vertex), np.int64),
            np.zeros(plan.entries // 8 + 1, np.uint8),
            np.zeros(3, np.int64),
        )

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self)


@kernel
def _postorder(parent: Ints) -> Ints:
    """The nodes of a forest, each straight after its descendants. Parents have greater numbers."""
    n = len(parent)
    size, end, nodes = np.zeros(n + 1, np.int64), np.zeros(n + 1, np.int64), np.zeros(n, np.int64)
    for node in range(n):
        size[node] += 1
        size[parent[node]] += size[node]
    end[n] = n
    for node in range(n - 1, -1, -1):
        end[node] = end[parent[node]] - 1
        nodes[end[node]] = node
        end[parent[node]] -= size[node]
    return nodes


@kernel
def advance(plan: Plan, tables: Tables, last: int) -> None:
    """Make the tables of the steps before `last`."""
    low, high = np.zeros(1 << _LOW_BITS, np.int64), np.zeros(1 << _LOW_BITS, np.int64)
    height, count = tables.counters[1], tables.counters[2]
    for step in range(tables.counters[0], last):
        size = 1 << (plan.first[step + 1] - plan.first[step])
        both = tables.stack[height : height + 2 * size]  # The vertex itself has the highest bit.
        _own_terms(plan, step, both)
        while count and plan.parent[tables.waiting[count - 1]] == step:
            count -= 1
            child = tables.waiting[count]
            height -= 1 << (plan.first[child + 1] - plan.first[child])
            _add_table(plan, step, both, child, tables.stack[height:], (low, high))
        table, plus = tables.stack[height : height + size], both[size:]
        for index in range(size):
            bit = plan.first_choice[step] + index
            tables.choices[np.uint64(bit >> 3)] |= (plus[index] < both[index]) << (bit & 7)
            table[index] = min(plus[index], both[index])
        tables.waiting[count] = step
        height, count = height + size, count + 1
    tables.counters[0], tables.counters[1], tables.counters[2] = last, height, count


@inner
def _own_terms(plan: Plan, step: int, both: Ints) -> None:
    start, end, size = plan.first[step], plan.first[step + 1], len(both) // 2
    plus = both[size:]
    plus[0] = plan.field[step]
    for place in range(start, end):
        plus[0] -= plan.coupling[place]
    for bit in range(end - start):
        upper, rise = plus[1 << bit :], 2 * plan.coupling[end - 1 - bit]
        for index in range(1 << bit):
            upper[index] = plus[index] + rise
    for index in range(size):
        both[index] = -plus[index]


@inner
def _add_table(
    plan: Plan, step: int, both: Ints, child: int, table: Ints, halves: tuple[Ints, Ints]
) -> None:
    """The child's scope is this step's vertex and some of its scope, in the same order."""
    low, high = halves
    width, place, stride = plan.first[step + 1] - plan.first[step], plan.first[child + 1] - 1, 1
    for bit in range(width + 1):
        is_shared = bit == width or plan.scope[plan.first[step + 1] - 1 - bit] == plan.scope[place]
        offsets, known = (low, 1 << bit) if bit < _LOW_BITS else (high, 1 << (bit - _LOW_BITS))
        for index in range(known):
            offsets[known + index] = offsets[index] + stride * is_shared
        if is_shared:
            place, stride = place - 1, 2 * stride
    length = min(len(both), len(low))
    for block in range(len(both) // length):
        target, source = both[block * length :], table[high[block] :]
        for index in range(length):
            target[index] += source[np.uint64(low[index])]


@kernel
def best_values(plan: Plan, choices: NDArray[np.uint8]) -> Ints:
    """For each step, 1 if its vertex is +1 in a best assignment."""
    values = np.zeros(len(plan.vertex), np.int64)
    for step in range(len(values) - 1, -1, -1):
        index = 0
        for place in range(plan.first[step], plan.first[step + 1]):
            index = 2 * index + values[plan.scope[place]]
        bit = plan.first_choice[step] + index
        values[step] = choices[bit >> 3] >> (bit & 7) & 1
    return values

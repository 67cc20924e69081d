"""Checking the clause search.

The proof moves weight between clauses by two rules, until a cost that no assignment below a node
avoids can be read off the units. The checker first merges repeated clauses, and resolves (a or b)
with (a or not b) to the unit a.

These lines extend those of `proofs.clauses`. A job's nodes come depth first, and its weights start
afresh.

    p w b ... a            The path rule of docs/clause-search.md, with the chain listed from its
                           end back to its start.
    r                      The rest of this node's rules work on a copy.
    c w y ... f -y ... f   The cycle rule, with both chains listed back to the fork. Only after `r`.
    x                      The node is a leaf, with its lower bound as the bound.
    b l k ...              Branch on `l`, then on its negation, with each `k` fixed. The lower bound
                           plus the unit of `k` bounds the assignments in which `k` is false.

In a part with objectives, a node takes several steps.

    o j                    The node is bounded in objective `j`, by `p`, `r` and `c` lines. Then
                           comes `x` or `f`.
    f k ...                Each `k` is fixed, as in `b`, and the node goes on.
    b l                    Branch on `l`, then on its negation.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from maxagree.proofs.forms import HEAVIEST, Clauses, Form, Loops, sums
from maxagree.proofs.stream import Lines

Assumed = tuple[int, ...]
"""The literals that are true at a node."""

_PATH, _CYCLE = -1, -2
_FAULTS = (
    "expected a weight and literals",
    "expected free literals",
    "the cycle holds no contradiction",
    "the branches have different forks",
    "a clause of the chain does not have this much weight",
)


class Objective(NamedTuple):
    """On a feasible assignment, these clauses cost at most ``scale * cost + offset``."""

    clauses: Clauses
    scale: int = 1
    offset: int = 0

    def least_cost(self, value: int) -> float:
        """That of a feasible assignment at which the objective has this value, or more."""
        if self.scale:
            return -((self.offset - value) // self.scale)
        return 0 if value <= self.offset else math.inf


class ResolutionPart:
    def __init__(
        self, objectives: Sequence[Objective], total: int, lines: Lines, loops: Loops
    ) -> None:
        self.objectives, self.total, self.lines = objectives, total, lines
        self.networks = [_Network(each.clauses, lines, loops) for each in objectives]
        self.literals = range(2 * objectives[0].clauses.variables)
        self.has_steps = lines.tag not in ("p", "r")

    def require_symmetry(self, assumed: Assumed) -> None:
        """One literal may be assumed if negating all variables keeps every cost."""
        is_symmetric = all((Form(each.clauses).edges > 0).all() for each in self.objectives)
        self.lines.require(len(assumed) <= is_symmetric, "no symmetry allows the assumption")
        self.lines.require(all(a in self.literals for a in assumed), "no such literal")

    def check_job(self, node: Assumed) -> tuple[int, list[Assumed]]:
        for network in self.networks:
            network.restart()
        lines, stack, least = self.lines, [node], math.inf
        while stack and lines.tag in (("o", "b") if self.has_steps else ("p", "r")):
            node = stack.pop()
            if lines.tag == "b":
                (chosen,) = self._take_literals("b", node, 1)
                stack += [(*node, chosen ^ 1), (*node, chosen)]
                continue
            k = lines.take("o", 1)[0] if self.has_steps else 0
            lines.require(0 <= k < len(self.objectives), "no such objective")
            value, fields = self.networks[k].bound(node)
            if lines.tag == "x":
                lines.take("x", 0)
                least = min(least, self.objectives[k].least_cost(value))
                continue
            if self.has_steps:
                fixed = self._take_literals("f", node)
                stack.append((*node, *fixed))
            else:
                literals = self._take_literals("b", node)
                lines.require(literals, "expected free literals")
                chosen, *fixed = literals
                stack += [(*node, *fixed, chosen ^ 1), (*node, *fixed, chosen)]
            if fixed:
                unit = min(fields.item(a >> 1) * (1 if a & 1 else -1) for a in fixed)
                least = min(least, self.objectives[k].least_cost(value + max(unit, 0)))
        return int(max(self.total - least, -1)), stack

    def _take_literals(self, tag: str, node: Assumed, length: int | None = None) -> list[int]:
        literals = self.lines.take(tag, length)
        variables = {a >> 1 for a in (*node, *literals)}
        is_free = len(variables) == len(node) + len(literals)
        is_free = is_free and all(a in self.literals for a in literals)
        self.lines.require(is_free, "expected free literals, none of them repeated")
        return literals


class _Network:
    """The cost as binary clauses, whose weights stay >= 0, and a linear function.

    That function has a *field* for each variable, which it pays if true, and a last one that is
    always paid. The clauses c and c ^ 1 have opposite literals.
    """

    def __init__(self, clauses: Clauses, lines: Lines, loops: Loops) -> None:
        self.lines, self._loops = lines, loops
        self._assign, self._resolve = loops.ready(assign), loops.ready(resolve)
        n, (_, literals, weights) = clauses.variables, clauses.take(clauses.weights > 0)
        a, b = literals.min(axis=1), literals.max(axis=1)
        unit, is_pair = sums(2 * n, a[a == b], weights[a == b]), a // 2 != b // 2
        keys, edge = np.unique((a // 2 * n + b // 2)[is_pair], return_inverse=True)
        u, v = 2 * (keys // n), 2 * (keys % n)
        places = 4 * edge + (2 * (a % 2) + b % 2)[is_pair]
        table = sums(4 * len(keys), places, weights[is_pair]).reshape(-1, 4).T
        # (a or b) and (a or not b) together cost the same as the unit a.
        for one, other, common in ((0, 1, u), (0, 2, v), (3, 2, u + 1), (3, 1, v + 1)):
            shared = np.minimum(table[one], table[other])
            table[[one, other]] -= shared
            np.add.at(unit, common, shared)
        v += table[1] + table[2] > 0
        self._first_binary = np.column_stack([table[0] + table[1], table[2] + table[3]]).ravel()
        self._first_fields = np.append(unit[1::2] - unit[::2], unit[::2].sum())

        # For each literal, the other literal and the number of each clause that may hold it.
        ends = np.column_stack([u, v, u ^ 1, v ^ 1]).ravel()
        partners = ends[np.arange(len(ends)) ^ 1]
        order = np.argsort(ends * 2 * n + partners)
        self._arcs = np.searchsorted(ends[order], np.arange(2 * n + 1)), partners[order], order // 2

    def restart(self) -> None:
        """Each job starts from the formula as given; within it, moved weight stays moved."""
        self._fields, self._binary = self._first_fields.copy(), self._first_binary.copy()
        self._values = np.full(len(self._fields), -1)
        """1 for true, 0 for false and -1 for free. The last is always true."""
        self._values[-1] = 1
        self._trail: Assumed = ()

    def bound(self, node: Assumed) -> tuple[int, np.ndarray]:
        """Read the resolutions at a node. Returns its lower bound, and the fields that give it."""
        kept = min(len(node), len(self._trail))
        while node[:kept] != self._trail[:kept]:
            kept -= 1
        changes = np.array([*reversed(self._trail[kept:]), *node[kept:]], np.int64)
        self._assign(changes, *self._arcs, self._values, self._fields, self._binary)
        self._trail = node
        self._follow({"p": _PATH}, self._fields, self._binary)
        self.lines.take("r", 0)
        fields = self._fields.copy()
        self._follow({"p": _PATH, "c": _CYCLE}, fields, self._binary.copy())
        return int(fields @ np.where(self._values < 0, fields < 0, self._values)), fields

    def _follow(self, rules: dict[str, int], fields: np.ndarray, binary: np.ndarray) -> None:
        while self.lines.tag in rules:
            before = self.lines.number
            steps = self._loops.take_run(self.lines, rules)
            done, fault = self._resolve(steps, *self._arcs, self._values, fields, binary)
            if fault >= 0:
                self.lines.number = before + done + 1
                self.lines.fail(_FAULTS[fault])


def assign(
    literals: np.ndarray,
    first: np.ndarray,
    partner: np.ndarray,
    clause: np.ndarray,
    values: np.ndarray,
    fields: np.ndarray,
    binary: np.ndarray,
) -> None:
    """Make each literal true or, if it is, free again.

    Clauses that hold its negation become units. No rule touches them until that is undone.
    """
    for true in literals:
        sign = 1 if values[true >> 1] < 0 else -1
        values[true >> 1] = 1 - (true & 1) if sign > 0 else -1
        for arc in range(first[true ^ 1], first[(true ^ 1) + 1]):
            other, weight = partner[arc], sign * binary[clause[arc]]
            if values[other >> 1] < 0:
                fields[other >> 1] += weight if other & 1 else -weight
                fields[len(fields) - 1] += 0 if other & 1 else weight


def resolve(
    steps: np.ndarray,
    first: np.ndarray,
    partner: np.ndarray,
    clause: np.ndarray,
    values: np.ndarray,
    fields: np.ndarray,
    binary: np.ndarray,
) -> tuple[int, int]:
    """Apply rules, each after its negative code. Returns their number, and a fault or -1.

    A path uses [b and not a] = [a and not b] + [not a] - [not b], summed along its chain. A cycle's
    fork implies both y and not y, so making it true falsifies one of the cycle's clauses.
    """
    done, end, n = 0, 0, len(fields) - 1
    while end < len(steps):
        is_path, start, second = steps[end] == _PATH, end + 2, 0
        end += 1
        while end < len(steps) and steps[end] >= 0:
            end += 1
        if end <= start or not 0 < steps[start - 1] <= HEAVIEST:
            return done, 0
        for place in range(end - 1, start - 1, -1):
            if steps[place] >= 2 * n or values[steps[place] >> 1] >= 0:
                return done, 1
            if not is_path and steps[place] == steps[start] ^ 1:
                second = place
        weight, last = steps[start - 1], steps[end - 1]
        if not is_path and (second == 0 or steps[second - 1] != last):
            return done, 3 if second else 2

        # Each literal of a chain follows from the next by a clause, which bisection finds.
        for place in range(start + 1, end):
            if place == second:
                continue
            wanted, arc = steps[place] ^ 1, first[steps[place - 1]]
            beyond = high = first[steps[place - 1] + 1]
            while arc < high:
                middle = (arc + high) >> 1
                arc, high = (middle + 1, high) if partner[middle] < wanted else (arc, middle)
            if arc == beyond or partner[arc] != wanted or binary[clause[arc]] < weight:
                return done, 4
            binary[clause[arc]] -= weight
            binary[clause[arc] ^ 1] += weight if is_path else 0

        gaining, lost = (steps[start], weight) if is_path else (last ^ 1, 0)
        fields[gaining >> 1] += weight if gaining & 1 else -weight
        fields[last >> 1] -= lost if last & 1 else -lost
        fields[n] += (0 if gaining & 1 else weight) - (0 if last & 1 else lost)
        done += 1
    return done, -1

"""Checking the branch and bound for MAX-2-SAT.

The cost of an assignment is the weight that it falsifies. The proof moves weight between clauses
by two rules, until a cost that no assignment below a node avoids can be read off the units.
Within a part, its k-th variable (from 0) has the literals 2k and 2k + 1, so `l ^ 1` negates l.

The checker first merges repeated clauses, and resolves (a or b) with (a or not b) to the unit a.

    part v ...             A proof for the clauses within these variables follows. Bounds of parts
                           add up; other clauses count in full.
    assume [l]             The root assumes this literal, if any. The checker tests the symmetry
                           that allows it.
    job n                  The nodes below open node `n` follow, depth first. Weights start afresh.
    p w b ... a            The path rule of docs/clause-search.md, with the chain listed from its
                           end back to its start.
    r                      The rest of this node's rules work on a copy.
    c w y ... f -y ... f   The cycle rule, with both chains listed back to the fork. Only after `r`.
    x                      The node is a leaf, with its lower bound as the bound.
    b l k ...              Branch on `l`, then on its negation, with each `k` fixed. The lower bound
                           plus the unit of `k` bounds the assignments in which `k` is false.

Under constraints there are more lines. A clause that is heavier than one of its caps counts as
required.

    contradiction v         The whole proof: by the required clauses, each value of variable `v`
                            implies the other.
    penalty w               Before the parts. In those without objectives, each required clause
                            weighs `w` more.
    objective s w k m ...   After `assume`: the part's next objective, with the penalty `w` and
                            multipliers for caps `k`, counted from 0. A part has at most one for
                            each cap, and three more.
    o j                     The node is bounded in objective `j`, by `p`, `r` and `c` lines. Then
                            comes `x` or `f`.
    f k ...                 Each `k` is fixed, as in `b`, and the node goes on.
    b l                     In a part with objectives: branch on `l`, then on its negation.

Nodes that a job does not reach stay open, and are numbered from the bottom of its stack.
"""

from collections import Counter, defaultdict
from itertools import pairwise
from typing import Any

import numpy as np

from maxagree.proofs.cliques import CliquePart
from maxagree.proofs.cycles import CyclePart
from maxagree.proofs.elimination import EliminatedPart, presolved
from maxagree.proofs.forms import LARGEST
from maxagree.proofs.jobs import check_jobs
from maxagree.proofs.semidefinite import SemidefinitePart
from maxagree.proofs.statement import Statement
from maxagree.proofs.stream import Lines

Clause = tuple[int, int]
Node = tuple[int, ...]
"""The literals assumed true."""

_SEARCHES = {
    "s": SemidefinitePart,
    "order": EliminatedPart,
    "cliques": CliquePart,
    "cycles": CyclePart,
}
"""The searches other than the clause search. None of them uses the part's assumption."""


def check(statement: Statement, lines: Lines) -> int:
    """The parts share no clause, so their bounds add up. Clauses in no part count in full."""
    pairs, rules = statement.rows.tolist(), _Rules(statement, lines)
    weights = rules.weights
    if lines.tag == "contradiction":
        required = [pair for pair, needed in zip(pairs, rules.required, strict=True) if needed]
        (variable,) = lines.take("contradiction", 1)
        lines.require(_is_contradictory(required, variable), "the required clauses allow a value")
        return -1
    penalty = lines.take("penalty", 1)[0] if lines.tag == "penalty" else 0
    unclaimed = defaultdict(list)
    for row, (a, _) in enumerate(pairs):
        unclaimed[abs(a)].append(row)
    bound = sum(weights)
    while (tag := lines.tag) in ("part", "presolve"):
        variables = lines.take(tag)
        lines.require(tag == "part" or len(pairs) == rules.given, "there is a second presolve")
        literal = {s * v: 2 * k + (s < 0) for k, v in enumerate(variables) for s in (1, -1)}
        lines.require(len(literal) == 2 * len(variables), "a variable is repeated or zero")
        rows = {
            row: _clause(literal[pairs[row][0]], literal[pairs[row][1]])
            for v in variables
            for row in unclaimed.pop(v, ())
            if pairs[row][1] in literal
        }
        assumed = tuple(lines.take("assume")) if tag == "part" else ()
        total = sum(weights[row] for row in rows)
        if tag == "part" and lines.tag == "objective":
            own = _CappedPart(len(variables), rows, total, rules, lines).check(assumed)
        else:
            clauses, _ = rules.weigh(rows, [1, penalty])
            added = sum(clauses.values()) - total  # A feasible assignment gets all the penalties.
            if tag == "part":
                own = _check_part(len(variables), clauses, assumed, lines) - added
            else:  # The clauses that are left take the place of these, for later parts to claim.
                left, offset = presolved(literal, clauses, lines)
                own = sum(left.values()) + offset - added
                for pair, weight in left.items():
                    pairs.append([variables[a // 2] * (1 - 2 * (a % 2)) for a in pair])
                    unclaimed[abs(pairs[-1][0])].append(rules.add_row(weight))
        if own < 0:
            return -1
        bound -= total - own
    return bound


class _Rules:
    """The constraints of a statement."""

    def __init__(self, statement: Statement, lines: Lines) -> None:
        arrays, self.lines, self.weights = statement.constraints, lines, statement.weights.tolist()
        self.caps = arrays.caps if arrays else ()
        required = arrays.required if arrays else np.zeros(len(self.weights), bool)
        for cap in self.caps:  # A clause that would pass a cap by itself must be right.
            required = required | (cap.rows & (statement.weights > cap.most))
        self.required, self.given = required.tolist(), len(required)

    def add_row(self, weight: int) -> int:
        """The number of a new row, which no constraint binds."""
        self.weights.append(weight)
        self.required.append(False)
        return len(self.weights) - 1

    def weigh(self, rows: dict[int, Clause], numbers: list[int]) -> tuple[Counter[Clause], int]:
        """An objective, which is at most scale * cost + offset if feasible, and that offset.

        The numbers are the scale, the penalty of a required clause, and caps with multipliers.
        """
        well_formed = len(numbers) >= 2 and len(numbers) % 2 == 0 and min(numbers) >= 0
        self.lines.require(well_formed, "expected pairs of numbers, none of them negative")
        self.lines.require(max(numbers) < LARGEST, "a number is too large")
        scale, penalty, *rest = numbers
        self.lines.require(all(k < len(self.caps) for k in rest[::2]), "no such cap")
        caps = [(self.caps[k], dual) for k, dual in zip(rest[::2], rest[1::2], strict=True)]
        clauses: Counter[Clause] = Counter()
        for row, clause in rows.items():
            weight = scale * self.weights[row]
            if self.required[row]:
                weight += penalty
            elif caps and row < self.given:
                weight += self.weights[row] * sum(dual for cap, dual in caps if cap.rows[row])
            clauses[clause] += weight
        return clauses, sum(dual * cap.most for cap, dual in caps)


def _is_contradictory(clauses: list[list[int]], variable: int) -> bool:
    """Whether each value of the variable implies the other."""
    implied = defaultdict(list)
    for a, b in clauses:
        implied[-a].append(b)
        implied[-b].append(a)
    for start in (variable, -variable):
        reached, layer = set(), {start}
        while layer := {b for a in layer for b in implied[a] if b not in reached}:
            reached |= layer
        if -start not in reached:
            return False
    return True


def _check_part(variables: int, clauses: Counter[Clause], assumed: Node, lines: Lines) -> int:
    """The first line of the root's piece shows which search proved the part."""
    search: Any = None

    def check_job(node: Any) -> tuple[int, list[Any]]:
        nonlocal search
        if search is None and lines.tag in _SEARCHES:
            search, node = _SEARCHES[lines.tag](variables, clauses, lines), ()
        elif search is None:
            search = _Part(2 * variables, clauses, lines)
            lines.require(len(node) <= search.is_symmetric(), "no symmetry allows the assumption")
            lines.require(all(0 <= a < 2 * variables for a in node), "no such literal")
        return search.check_job(node)

    return check_jobs(lines, [assumed], check_job)


def _clause(a: int, b: int) -> Clause:
    return (a, b) if a <= b else (b, a)


class _Part:
    """`unit[l]` is paid when l is false, and may have any sign. Binary weights stay >= 0."""

    def __init__(self, literals: int, clauses: Counter[Clause], lines: Lines) -> None:
        self.lines = lines
        self.total = sum(clauses.values())
        unit = [clauses[a, a] for a in range(literals)]
        # For each literal, the other literal and the number of each clause that may hold it.
        self.partners: list[dict[int, int]] = [{} for _ in range(literals)]
        binary: list[int] = []
        for u, v in {(a & ~1, b & ~1) for a, b in clauses if a >> 1 != b >> 1}:
            # (a or b) and (a or not b) together cost the same as the unit a.
            for a, b in ((u, v), (u + 1, v + 1)):
                for other, common in (((a, b ^ 1), a), ((a ^ 1, b), b)):
                    shared = min(clauses[a, b], clauses[other])
                    clauses[a, b] -= shared
                    clauses[other] -= shared
                    unit[common] += shared
            v += clauses[u, v + 1] + clauses[u + 1, v] > 0
            for a, b in ((u, v), (u ^ 1, v ^ 1)):  # The clauses c and c ^ 1 are opposites.
                self.partners[a][b] = self.partners[b][a] = len(binary)
                binary.append(clauses[a, b])
        self.first_unit, self.first_binary = unit, binary

    def is_symmetric(self) -> bool:
        """Whether negating all variables keeps every cost: in +-1 values, no term is linear."""
        linear = [
            2 * unit + sum(self.first_binary[c] for c in partners.values())
            for unit, partners in zip(self.first_unit, self.partners, strict=True)
        ]
        return linear[::2] == linear[1::2]

    def restart(self) -> None:
        """Each job starts from the formula as given; within it, moved weight stays moved."""
        self.unit, self.binary = self.first_unit.copy(), self.first_binary.copy()
        self.free = set(range(len(self.unit)))
        self.trail: list[int] = []

    def check_job(self, node: Node) -> tuple[int, list[Node]]:
        self.restart()
        stack, least = [node], self.total
        while stack and self.lines.tag in ("p", "r"):
            cost, children = self._check_node(stack.pop())
            least = min(least, cost)
            stack += children
        return self.total - least, stack

    def bound_node(self, node: Node) -> tuple[int, list[int]]:
        """Read the resolutions at a node. Returns its lower bound, and the units that give it."""
        lines = self.lines
        self._move_to(node)
        while lines.tag == "p":
            self._reverse_path(self.unit, self.binary)
        lines.take("r", 0)
        unit, binary = self.unit.copy(), self.binary.copy()
        while lines.tag in ("p", "c"):
            (self._reverse_path if lines.tag == "p" else self._resolve_cycle)(unit, binary)
        lower_bound = sum(unit[a ^ 1] for a in node)
        lower_bound += sum(min(unit[a], unit[a ^ 1]) for a in self.free if a & 1)
        return lower_bound, unit

    def take_literals(self, tag: str) -> list[int]:
        lines, literals = self.lines, self.lines.take(tag)
        lines.require(self.free.issuperset(literals), "expected free literals")
        lines.require(len({a >> 1 for a in literals}) == len(literals), "a variable is repeated")
        return literals

    def _check_node(self, node: Node) -> tuple[int, list[Node]]:
        """The least cost of the assignments that this node rules out, and its children."""
        lines, (lower_bound, unit) = self.lines, self.bound_node(node)
        if lines.tag == "x":
            lines.take("x", 0)
            return lower_bound, []
        literals = self.take_literals("b")
        lines.require(literals, "expected free literals")
        chosen, *forced = literals
        cost = min(
            (lower_bound + max(0, unit[a] - unit[a ^ 1]) for a in forced), default=self.total
        )
        return cost, [(*node, *forced, chosen ^ 1), (*node, *forced, chosen)]

    def _reverse_path(self, unit: list[int], binary: list[int]) -> None:
        """[b and not a] = [a and not b] + [not a] - [not b], summed along the chain."""
        weight, chain = self._read_chain("p")
        for clause in self._take_weight(binary, chain, weight):
            binary[clause ^ 1] += weight
        unit[chain[0]] += weight
        unit[chain[-1]] -= weight

    def _resolve_cycle(self, unit: list[int], binary: list[int]) -> None:
        """The fork implies both y and not y, so making it true falsifies one of these clauses."""
        weight, chain = self._read_chain("c")
        self.lines.require(chain[0] ^ 1 in chain, "the cycle holds no contradiction")
        second = chain.index(chain[0] ^ 1)
        self.lines.require(chain[second - 1] == chain[-1], "the branches have different forks")
        self._take_weight(binary, chain[:second], weight)
        self._take_weight(binary, chain[second:], weight)
        unit[chain[-1] ^ 1] += weight

    def _read_chain(self, tag: str) -> tuple[int, list[int]]:
        numbers = self.lines.take(tag)
        self.lines.require(len(numbers) > 1 and numbers[0] > 0, "expected a weight and literals")
        self.lines.require(self.free.issuperset(numbers[1:]), "expected free literals")
        return numbers[0], numbers[1:]

    def _take_weight(self, binary: list[int], chain: list[int], weight: int) -> list[int]:
        """Take weight from the clauses by which each literal of the chain follows from the next."""
        clauses = [self.partners[a].get(b ^ 1, -1) for a, b in pairwise(chain)]
        for clause in clauses:
            if clause < 0 or binary[clause] < weight:
                self.lines.fail("a clause of the chain does not have this much weight")
            binary[clause] -= weight
        return clauses

    def _move_to(self, node: Node) -> None:
        while tuple(self.trail) != node[: len(self.trail)]:
            literal = self.trail.pop()
            self._shorten(literal, -1)
            self.free |= {literal, literal ^ 1}
        for literal in node[len(self.trail) :]:
            self.trail.append(literal)
            self.free -= {literal, literal ^ 1}
            self._shorten(literal, 1)

    def _shorten(self, true: int, sign: int) -> None:
        """Clauses that hold the false literal become units. No rule touches them until undone."""
        for other, clause in self.partners[true ^ 1].items():
            if other in self.free:
                self.unit[other] += sign * self.binary[clause]


class _CappedPart:
    """A tree in which each step bounds one of several objectives."""

    def __init__(
        self, variables: int, rows: dict[int, Clause], total: int, rules: _Rules, lines: Lines
    ) -> None:
        self.literals, self.total, self.lines = range(2 * variables), total, lines
        self.objectives: list[tuple[_Part, int, int]] = []
        while lines.tag == "objective":
            numbers = lines.take("objective")
            lines.require(len(self.objectives) < len(rules.caps) + 3, "too many objectives")
            clauses, offset = rules.weigh(rows, numbers)
            self.objectives.append((_Part(2 * variables, clauses, lines), numbers[0], offset))

    def check(self, assumed: Node) -> int:
        symmetric = all(part.is_symmetric() for part, _, _ in self.objectives)
        self.lines.require(len(assumed) <= symmetric, "no symmetry allows the assumption")
        self.lines.require(all(a in self.literals for a in assumed), "no such literal")
        return check_jobs(self.lines, [assumed], self._check_job)

    def _check_job(self, node: Node) -> tuple[int, list[Node]]:
        for part, _, _ in self.objectives:
            part.restart()
        lines, stack, bound = self.lines, [node], -1
        while stack and lines.tag in ("o", "b"):
            node = stack.pop()
            if lines.tag == "b":
                (chosen,) = lines.take("b", 1)
                is_free = chosen in self.literals and not {chosen, chosen ^ 1} & set(node)
                lines.require(is_free, "expected a free literal")
                stack += [(*node, chosen ^ 1), (*node, chosen)]
                continue
            (k,) = lines.take("o", 1)
            lines.require(0 <= k < len(self.objectives), "no such objective")
            part, scale, offset = self.objectives[k]
            lower_bound, unit = part.bound_node(node)
            if lines.tag == "x":
                lines.take("x", 0)
                values = [lower_bound]
            else:
                forced = part.take_literals("f")
                values = [lower_bound + max(0, unit[a] - unit[a ^ 1]) for a in forced]
                stack.append((*node, *forced))
            # A feasible assignment at which the objective is v has scale * cost >= v - offset.
            for value in values:
                if scale:
                    bound = max(bound, self.total + (offset - value) // scale)
                elif value <= offset:
                    bound = max(bound, self.total)
        return bound, stack

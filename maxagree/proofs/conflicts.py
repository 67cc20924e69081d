"""Checks the certificate of a conflict search.

A cut is a set of rows of which at most `capacity` are right in any solution. A node is a set of
solutions: those that are right on its kept rows and wrong on its dropped ones. It has a lower
bound on their errors, the weight that they get wrong. The root holds every solution, and each line
leaves every solution in an open node, or shows that it has at least `least` errors.

    conflict ROW WEIGHT ...      a cut whose capacity is all its rows but one
    clique ROW ...               a cut whose capacity is one row
    force NODE CUT ...           the node's kept rows fill these cuts, so their free rows are wrong
    pack NODE SCALE CUT Y ...    the cuts, times Y / SCALE, add up to a lower bound
    fix ERRORS                   after a pack: set aside each choice that costs ERRORS or more
    split NODE ROW               two new nodes: one keeps the row, the next drops it
    close NODE                   set the node aside, with its lower bound
    inherit CUT ...              ends a piece: the nodes left open know these cuts as -1, -2, ...

Under constraints, solutions are the feasible ones, and more errors than all the weight mean that
there is none. Cap 0 is on the required rows. The inequalities g . w >= 0 are numbered after the
rows, and a conflict may add them to its sum. It leaves out the columns in which node 0 has w = 0.

    caps NODE                    keep each free row that is too heavy for what is left of a cap
    price CAP Y                  the next pack includes this cap, times Y / SCALE
    feature NODE COLUMN          two new nodes: the weight is 0 in the first, and not in the next

At margin 0, unless the weights are constrained, a slight turn of w keeps its right rows right. So
solutions are then only the w that are orthogonal to no nonzero row, and a wrong row has a . w < 0.
A conflict may give a negative weight to a row that node 0 has dropped. That row is no part of the
cut, which holds in node 0 and in all that comes from it.

The lines come in one piece for each job. A piece numbers its own nodes and cuts from 0, and its
node 0 is the job's. Version 1 has a single piece, with no `job` line.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import gcd, isqrt

import numpy as np

from maxagree.proofs.jobs import check_jobs
from maxagree.proofs.statement import Statement
from maxagree.proofs.stream import Lines

FREE, KEPT, DROPPED = 0, 1, 2
MOST_OPEN_BYTES = 2**31

Cut = tuple[np.ndarray, int]
"""The rows and the capacity."""


@dataclass
class _Subproblem:
    state: np.ndarray
    lower_bound: int
    features: np.ndarray
    """For each column: whether its weight is KEPT as nonzero, DROPPED as zero, or FREE."""
    inherited: Sequence[Cut] = ()


def check(statement: Statement, lines: Lines) -> int:
    """The upper bound on the count that the lines prove."""
    lines.require(statement.shape in ("rays", "points"), "this kind of proof is for points")
    proof = _Proof(statement, lines)
    root = _Subproblem(
        np.full(len(statement.rows), FREE, np.int8),
        0,
        proof.features(np.zeros(statement.rows.shape[1], np.int8)),
    )
    if lines.tag == "job":
        return proof.unit * check_jobs(lines, [root], proof.check_piece)
    bound, left_open = proof.check_piece(root)
    return proof.unit * max([bound, *(proof.total - proof.lower_bound(node) for node in left_open)])


def _merged(statement: Statement, given: np.ndarray) -> list[int]:
    """Equal rows are right together, so the first takes all their weight. Zero rows get none."""
    weights = [0] * len(statement.rows)
    first: dict[tuple[int, ...], int] = {}
    for i, row in enumerate(statement.rows.tolist()):
        if any(row):
            weights[first.setdefault(tuple(row), i)] += int(given[i])
    return weights


class _Proof:
    def __init__(self, statement: Statement, lines: Lines) -> None:
        self.statement, self.lines = statement, lines
        weights = _merged(statement, statement.weights)
        self.unit = gcd(*weights) or 1  # Errors are counted in these units.
        self.weights = np.array(weights, dtype=np.int64) // self.unit
        self.total = sum(weights) // self.unit
        self.unclosed = 1  # The open nodes of all pieces.
        self.caps: list[tuple[np.ndarray, int]] = []  # Each row's weight, and the most in all.
        self.table, self.counted, self.most_features = statement.rows, 0, 0
        if (arrays := statement.constraints) is not None:
            for rows, most in ((arrays.required, 0), *arrays.caps):
                given = statement.weights * rows
                merged = np.array(_merged(statement, given), dtype=np.int64)
                self.caps.append((merged, most - int(given.sum() - merged.sum())))
            if len(arrays.inequalities):
                self.table = np.concatenate([statement.rows, arrays.inequalities])
            if arrays.max_features is not None:
                self.counted, self.most_features = int(arrays.counted.sum()), arrays.max_features

    def check_piece(self, start: _Subproblem) -> tuple[int, list[_Subproblem]]:
        """The greatest count in what this piece sets aside, and the nodes that it leaves open."""
        self.least, self.open, self.nodes = self.total + 1, {0: start}, 1
        self.cuts: list[Cut] = []
        self.cap_duals: list[list[int]] = []
        self.inherited, self.columns = start.inherited, start.features != DROPPED
        while self.lines.tag in _STEPS:
            _STEPS[self.lines.tag](self, self.lines.take())
        numbers = self.lines.take() if self.lines.tag == "inherit" else []
        handed_down = [self.cut(number) for number in numbers]
        for node in self.open.values():
            node.inherited = handed_down
        return self.total - self.least, list(self.open.values())

    def conflict(self, numbers: list[int]) -> None:
        rows, weights = self.rows(numbers[::2], len(self.table)), np.array(numbers[1::2], object)
        self.lines.require(len(rows) == len(weights), "a row has no weight")
        own, members = rows < len(self.weights), self.table[rows].astype(object)
        self.lines.require(weights[own].any(), "the weights are all zero")
        if (negated := weights < 0).any():
            allowed = own[negated].all() and self.may_be_negated(rows[negated])
            self.lines.require(allowed, "a weight is negative")
        if self.statement.shape == "rays":
            combination = weights @ members[:, self.columns]
            holds = _rays_conflict(self.statement, members[own], weights[own], combination)
        else:
            holds = _points_conflict(self.statement, members, weights)
        self.lines.require(holds, "the weights do not show a conflict")
        rows = rows[own & ~negated]
        self.cuts.append((rows, len(rows) - 1))

    def may_be_negated(self, rows: np.ndarray) -> bool:
        """Whether a . w < 0 for these rows. While node 0 is open, no other node is."""
        statement, node = self.statement, self.open.get(0)
        unconstrained = len(self.table) == len(self.weights) and self.most_features >= self.counted
        if node is None or statement.shape != "rays" or statement.margin or not unconstrained:
            return False
        return bool((node.state[rows] == DROPPED).all() and self.table[rows].any(axis=1).all())

    def clique(self, numbers: list[int]) -> None:
        rows = self.rows(numbers, len(self.weights))
        members = self.statement.rows[rows].astype(object)
        test = _rays_apart if self.statement.shape == "rays" else _points_apart
        for k in range(1, len(rows)):
            holds = test(self.statement, members[k], members[:k]).all()
            self.lines.require(holds, f"row {rows[k]} fits with an earlier row of the clique")
        self.cuts.append((rows, 1))

    def force(self, numbers: list[int]) -> None:
        node = self.node(numbers)
        for rows, capacity in map(self.cut, numbers[1:]):
            kept = (node.state[rows] == KEPT).sum()
            self.lines.require(kept >= capacity, "the kept rows do not fill the cut")
            if kept > capacity:  # The node holds no solution.
                node.lower_bound = self.total + 1
            node.state[rows[node.state[rows] == FREE]] = DROPPED

    def apply_caps(self, numbers: list[int]) -> None:
        self.lines.require(len(numbers) == 1, "expected one node")
        state = self.node(numbers).state
        for weights, most in self.caps:
            spare = most - int(weights[state == DROPPED].sum())
            state[(state == FREE) & (weights > spare)] = KEPT

    def cap_dual(self, numbers: list[int]) -> None:
        self.lines.require(len(numbers) == 2 and 0 <= numbers[0] < len(self.caps), "no such cap")
        self.lines.require(numbers[1] >= 0, "a multiplier is negative")
        self.cap_duals.append(numbers)

    def pack(self, numbers: list[int]) -> None:
        """With x_i = 1 for a wrong row, SCALE * errors >= total + sum of reduced_i x_i (free i)."""
        node = self.node(numbers)
        self.lines.require(len(numbers) % 2 == 0 and numbers[1] > 0, "expected SCALE, then pairs")
        scale, free, dropped = numbers[1], node.state == FREE, node.state == DROPPED
        total, reduced = 0, scale * self.weights.astype(object)
        while self.cap_duals:
            cap, y = self.cap_duals.pop()
            weights, most = self.caps[cap]
            total, reduced = total - y * most, reduced + y * weights.astype(object)
        total += sum(reduced[dropped])
        for (rows, capacity), y in zip(map(self.cut, numbers[2::2]), numbers[3::2], strict=True):
            self.lines.require(y >= 0, "a multiplier is negative")
            total += y * (len(rows) - capacity - int(dropped[rows].sum()))
            reduced[rows] -= y
        total += sum(reduced[free & (reduced < 0)])  # The cheapest x.
        node.lower_bound = max(node.lower_bound, -(-total // scale))
        if self.lines.tag == "fix":
            # To differ from the cheapest x in row i adds |reduced_i|.
            [errors] = self.lines.take("fix", 1)
            self.least = min(self.least, errors)
            fixed = free & (total + abs(reduced) > scale * (errors - 1))
            node.state[fixed] = np.where(reduced[fixed] > 0, KEPT, DROPPED)

    def split(self, numbers: list[int]) -> None:
        self.lines.require(len(numbers) == 2, "expected a node and a row")
        node, [row] = self.node(numbers), self.rows(numbers[1:], len(self.weights))
        self.lines.require(node.state[row] == FREE, f"row {row} is not free in this node")
        for child, choice in zip(self.children(numbers[0]), (KEPT, DROPPED), strict=True):
            child.state[row] = choice

    def feature(self, numbers: list[int]) -> None:
        self.lines.require(len(numbers) == 2, "expected a node and a column")
        node, column = self.node(numbers), numbers[1]
        is_free = 0 <= column < self.counted and node.features[column] == FREE
        self.lines.require(is_free, f"column {column} is not a free feature in this node")
        for child, choice in zip(self.children(numbers[0]), (DROPPED, KEPT), strict=True):
            chosen = node.features.copy()
            chosen[column] = choice
            child.features = self.features(chosen)

    def features(self, chosen: np.ndarray) -> np.ndarray:
        """Once as many weights are nonzero as may be, all the other counted ones are 0."""
        counted = chosen[: self.counted]
        if np.count_nonzero(counted == KEPT) >= self.most_features:
            counted[counted == FREE] = DROPPED
        return chosen

    def children(self, number: int) -> list[_Subproblem]:
        """Replace a node by two copies."""
        node = self.open.pop(number)
        self.unclosed += 1
        fits = self.unclosed * (len(node.state) + self.counted + 256) < MOST_OPEN_BYTES
        self.lines.require(fits, f"the open nodes exceed the limit of {MOST_OPEN_BYTES} bytes")
        copies = [_Subproblem(node.state.copy(), node.lower_bound, node.features) for _ in range(2)]
        self.open.update(enumerate(copies, self.nodes))
        self.nodes += 2
        return copies

    def close(self, numbers: list[int]) -> None:
        self.lines.require(len(numbers) == 1, "expected one node")
        self.least = min(self.least, self.lower_bound(self.node(numbers)))
        del self.open[numbers[0]]
        self.unclosed -= 1

    def lower_bound(self, node: _Subproblem) -> int:
        dropped = node.state == DROPPED
        if any(int(weights[dropped].sum()) > most for weights, most in self.caps):
            return self.total + 1
        return max(node.lower_bound, int(self.weights[dropped].sum()))

    def node(self, numbers: list[int]) -> _Subproblem:
        self.lines.require(numbers and numbers[0] in self.open, "there is no such open node")
        return self.open[numbers[0]]

    def cut(self, number: int) -> Cut:
        self.lines.require(-len(self.inherited) <= number < len(self.cuts), "there is no such cut")
        return self.cuts[number] if number >= 0 else self.inherited[~number]

    def rows(self, numbers: list[int], count: int) -> np.ndarray:
        exist = numbers and min(numbers) >= 0 and max(numbers) < count
        self.lines.require(exist, "there is no such row")
        self.lines.require(len(set(numbers)) == len(numbers), "a row is repeated")
        return np.array(numbers)


_STEPS = {
    "conflict": _Proof.conflict,
    "clique": _Proof.clique,
    "force": _Proof.force,
    "caps": _Proof.apply_caps,
    "price": _Proof.cap_dual,
    "pack": _Proof.pack,
    "split": _Proof.split,
    "feature": _Proof.feature,
    "close": _Proof.close,
}


def _rays_conflict(
    statement: Statement, rays: np.ndarray, weights: np.ndarray, combination: np.ndarray
) -> bool:
    """A unit w that is right on them all has w . combination > 0, and >= mu sum c_i |a_i|."""
    lengths = sum(isqrt(square) for square in weights**2 * (rays * rays).sum(axis=1))
    return not any(combination) or combination @ combination < statement.squared * lengths**2


def _points_conflict(statement: Statement, rows: np.ndarray, weights: np.ndarray) -> bool:
    """No centre has a smaller mean squared distance to the points than their own mean has."""
    points = np.array([[Fraction(p, row[-1]) for p in row[:-1]] for row in rows])
    mean = weights @ points / sum(weights)
    variance = weights @ ((points - mean) ** 2).sum(axis=1) / sum(weights)
    return variance > statement.squared if statement.margin else variance >= statement.squared


def _rays_apart(statement: Statement, ray: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Whether the cosine is below 2 mu^2 - 1, so that the angle exceeds twice that of margin mu."""
    above, below = (2 * statement.squared - 1).as_integer_ratio()
    products, squares = others @ ray, (others * others).sum(axis=1) * (ray @ ray)
    return products * abs(products) * below**2 < squares * above * abs(above)


def _points_apart(statement: Statement, point: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Whether the distance is too much for a diameter."""
    above, below = (4 * statement.squared).as_integer_ratio()
    offsets = others[:, :-1] * point[-1] - others[:, -1:] * point[:-1]
    excess = (offsets * offsets).sum(axis=1) * below - (others[:, -1] * point[-1]) ** 2 * above
    return excess > 0 if statement.margin else excess >= 0

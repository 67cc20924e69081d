"""Checking the odd-cycle search.

The form's edges are numbered in increasing order. Edge e has the literal 2e, which is true if its
ends differ, and its negation 2e + 1. An even number of a cycle's edges have ends that differ. So
of literals that run round a cycle with an odd number of negations, one at least is true.

These lines extend those of `proofs.clauses`:

    cycles      One node. It stays open unless `b` or `y` follows.
    b l         Branch on a literal.
    y s         A leaf, whose multipliers are in units of 2^-s.
    c t l ...   One of its cycles, with the multiplier t and an odd number of odd literals.
"""

import math
from fractions import Fraction

from maxagree.proofs.forms import Clauses, Form, Loops
from maxagree.proofs.stream import Lines

Assumed = tuple[int, ...]
"""The literals of edges that are assumed true."""

_MOST_SHIFT, _LARGEST = 64, 2**128


class CyclePart:
    def __init__(self, clauses: Clauses, total: int, lines: Lines, loops: Loops) -> None:
        form, self.lines, self.total = Form(clauses), lines, total
        self.edges = list(zip(*form.edges.T.tolist(), form.couplings.tolist(), strict=True))
        self.uncut = form.constant + int(form.couplings.sum())
        """The form's value if no ends differ. An edge whose ends do adds -2q."""
        rows = (2 * form.row_sums(form.couplings)).tolist()
        self.step = math.gcd(*rows, *(4 * form.couplings).tolist()) or 4
        """With x = 1 - 2z, the form is `uncut`, less 2 z_i for each unit of row i, plus
        4 q z_i z_j for each edge. So its values differ by multiples of this."""

    def check_job(self, node: Assumed) -> tuple[int, list[Assumed]]:
        lines = self.lines
        lines.take("cycles", 0)
        if lines.tag == "b":
            (literal,) = lines.take("b", 1)
            lines.require(0 <= literal < 2 * len(self.edges), "no such edge")
            lines.require(literal // 2 not in {a // 2 for a in node}, "the edge is decided already")
            return -1, [(*node, literal ^ 1), (*node, literal)]
        if lines.tag == "y":
            return self.total - self._leaf(node), []
        return -1, [node]

    def _leaf(self, node: Assumed) -> int:
        """A cost that no assignment at this node goes below, by Lagrangian relaxation."""
        lines = self.lines
        (shift,) = lines.take("y", 1)
        lines.require(0 <= shift <= _MOST_SHIFT, "the scale is out of range")
        reduced, bound = [-q << shift for _, _, q in self.edges], 0
        while lines.tag == "c":
            multiplier, *literals = lines.take("c") or [-1]
            lines.require(0 <= multiplier < _LARGEST, "the multiplier is negative or too large")
            lines.require(all(0 <= a < 2 * len(self.edges) for a in literals), "no such edge")
            odd_ends: set[int] = set()
            for literal in literals:
                odd_ends.symmetric_difference_update(self.edges[literal // 2][:2])
                reduced[literal // 2] += multiplier if literal % 2 else -multiplier
            negations = sum(literal % 2 for literal in literals)
            lines.require(not odd_ends and negations % 2, "expected an odd cycle")
            bound += multiplier * (1 - negations)
        tied = self._tied(node)
        for (i, j, _), cost in zip(self.edges, reduced, strict=True):
            (first, side), (second, other_side) = tied.get(i, (i, 0)), tied.get(j, (j, 0))
            bound += cost * (side ^ other_side) if first == second else min(cost, 0)
        return (self.uncut + math.ceil(Fraction(2 * bound, self.step << shift)) * self.step) // 4

    def _tied(self, node: Assumed) -> dict[int, tuple[int, int]]:
        """For each vertex that assumptions tie, its group's root and whether they differ.

        An assumption that closes a cycle is ignored, which can only weaken the bound.
        """
        neighbours: dict[int, list[tuple[int, int]]] = {}
        for literal in node:
            i, j, _ = self.edges[literal // 2]
            neighbours.setdefault(i, []).append((j, 1 - literal % 2))
            neighbours.setdefault(j, []).append((i, 1 - literal % 2))
        tied: dict[int, tuple[int, int]] = {}
        for root in neighbours:
            stack = [(root, 0)]
            while stack:
                vertex, side = stack.pop()
                if vertex not in tied:
                    tied[vertex] = root, side
                    stack += [(other, side ^ differ) for other, differ in neighbours[vertex]]
        return tied

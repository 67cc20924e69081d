"""Karp reductions from satisfiability."""

from itertools import combinations, count
from typing import Any

from maxagree.problems import Assignment
from maxagree.reductions import Guarantee, Reduction, Term
from maxagree.textbook.formulas import Sat, ThreeSat, is_true
from maxagree.textbook.graphs import IndependentSet, ThreeColouring
from maxagree.textbook.sets import SubsetSum


class SplitClauses(Reduction):
    source, target = Sat, ThreeSat

    title, citation = "Split each long clause", "Karp 1972"
    idea = """
        A new variable stands for the first two literals of a long clause: it may be true only if
        one of them is. It takes their place, until three literals are left.
    """

    def instance(self, formula: Sat) -> ThreeSat:
        clauses, n = list[tuple[int, ...]](), formula.n
        for clause in formula.clauses:
            while len(clause) > 3:
                n += 1
                clauses.append((clause[0], clause[1], -n))
                clause = (n, *clause[2:])
            clauses.append((*clause, clause[-1], clause[-1])[:3])
        return ThreeSat(n, clauses)

    def forward(self, formula: Sat, assignment: Assignment, margin: Any) -> Assignment:
        starts = (clause[:k] for clause in formula.clauses for k in range(2, len(clause) - 1))
        new = [any(is_true(x, assignment) for x in start) for start in starts]
        return Assignment([*assignment.values, *new])

    def back(self, formula: Sat, assignment: Assignment) -> Assignment:
        return Assignment(assignment.values[: formula.n])


class ClauseTriangles(Reduction):
    source, target = ThreeSat, IndependentSet
    guarantee = Guarantee(threshold=Term("m", lambda formula: len(formula.clauses)))

    title, citation = "Turn each clause into a triangle", "Karp 1972"
    idea = """
        Each literal of each of the $m$ clauses is a vertex. Edges join the three of a clause, and
        opposite literals. So $m$ independent vertices are a true literal from each clause.
    """

    def instance(self, formula: ThreeSat) -> IndependentSet:
        literals = [x for clause in formula.clauses for x in clause]
        pairs = combinations(enumerate(literals), 2)
        edges = [(i + 1, j + 1) for (i, x), (j, y) in pairs if i // 3 == j // 3 or x == -y]
        return IndependentSet(len(literals), edges)

    def forward(self, formula: ThreeSat, assignment: Assignment, margin: Any) -> frozenset[int]:
        truths = ([is_true(x, assignment) for x in clause] for clause in formula.clauses)
        return frozenset(3 * k + truth.index(True) + 1 for k, truth in enumerate(truths))

    def back(self, formula: ThreeSat, chosen: Any) -> Assignment:
        true = {formula.clauses[(v - 1) // 3][(v - 1) % 3] for v in chosen}
        return Assignment(v in true for v in range(1, formula.n + 1))


_FALSE, _TRUE, _NEITHER = 1, 2, 3  # The vertices of the palette. They go forward as 0, 1 and 2.


def _vertex(literal: int) -> int:
    return 2 * abs(literal) + (2 if literal > 0 else 3)


class Palette(Reduction):
    source, target = ThreeSat, ThreeColouring

    title, citation = "Colour the literals true or false", "Garey, Johnson and Stockmeyer 1976"
    idea = """
        A triangle names the colours true, false and neither. A literal, its negation and neither
        form a triangle too. An or gate is a triangle with an input joined to each of two corners:
        if both inputs are false, so is the third corner. Two gates join the literals of a clause,
        and their output must be true.
    """

    def instance(self, formula: ThreeSat) -> ThreeColouring:
        edges, new = (
            [(_FALSE, _TRUE), (_FALSE, _NEITHER), (_TRUE, _NEITHER)],
            count(2 * formula.n + 4),
        )
        for v in range(1, formula.n + 1):
            edges += combinations((_NEITHER, _vertex(v), _vertex(-v)), 2)
        for first, *others in formula.clauses:
            output = _vertex(first)
            for literal in others:
                gate = next(new), next(new), next(new)
                edges += [(output, gate[0]), (_vertex(literal), gate[1]), *combinations(gate, 2)]
                output = gate[2]
            edges += [(_FALSE, output), (_NEITHER, output)]
        return ThreeColouring(next(new) - 1, edges)

    def forward(self, formula: ThreeSat, assignment: Assignment, margin: Any) -> tuple[int, ...]:
        colours = [0, 1, 2, *(int(x) for value in assignment.values for x in (value, not value))]
        for clause in formula.clauses:
            output, *others = (is_true(x, assignment) for x in clause)
            for other in others:
                colours += (0, 2, 1) if output else (2, 0, 1) if other else (1, 2, 0)
                output = output or other
        return tuple(colours)

    def back(self, formula: ThreeSat, colours: Any) -> Assignment:
        variables = range(1, formula.n + 1)
        return Assignment(colours[_vertex(v) - 1] == colours[_TRUE - 1] for v in variables)


class ClauseDigits(Reduction):
    source, target = ThreeSat, SubsetSum

    title, citation = "Give each variable and each clause a digit", "Karp 1972"
    idea = """
        Each literal is a number, with a 1 in the digits of its variable and of its clauses. The
        total has a 1 for each variable, so one of its two literals is taken, and a 3 for each
        clause. Two spare numbers can fill a clause's digit up from 1, but not from 0.
    """

    def instance(self, formula: ThreeSat) -> SubsetSum:
        digits = [10 ** (formula.n + k) for k in range(len(formula.clauses))]
        numbers = [
            10 ** (v - 1)
            + sum(digits[k] for k, clause in enumerate(formula.clauses) if x in clause)
            for v in range(1, formula.n + 1)
            for x in (v, -v)
        ]
        spare = [digit for digit in digits for _ in range(2)]
        return SubsetSum(numbers + spare, 10**formula.n // 9 + 3 * sum(digits))

    def forward(self, formula: ThreeSat, assignment: Assignment, margin: Any) -> frozenset[int]:
        chosen = [2 * i + (not value) for i, value in enumerate(assignment.values)]
        for k, clause in enumerate(formula.clauses):
            missing = 3 - sum(is_true(x, assignment) for x in set(clause))
            chosen += [2 * (formula.n + k) + j for j in range(missing)]
        return frozenset(chosen)

    def back(self, formula: ThreeSat, chosen: Any) -> Assignment:
        return Assignment(2 * i in chosen for i in range(formula.n))

"""Checking the search for an independent set.

An assignment is a base with some vertices flipped, or *chosen*. Its count is that of the base, plus
the gains of the chosen vertices, less a penalty for each chosen pair. No penalty may be negative.
Two vertices *conflict* if their penalty is at least the lesser gain, for then dropping that vertex
loses nothing. So the heaviest set without conflicts bounds the count. Sets are bits of integers.

Vertex 0 is "true", and vertex k a part's k-th variable. These lines extend those of
`proofs.clauses`:

    cliques r v ...   At the root: the fixed vertex, and the vertices with a gain.
    base s ...        Next, the signs at which none is chosen.
    k m ...           Moves: choose the vertex at place m of that list, or with -1 close the level
                      by its greedy cover.
"""

from maxagree.proofs.forms import Clauses, Form
from maxagree.proofs.stream import Lines

Node = tuple[int, int]
"""The gain of the chosen vertices, and the candidates for joining them."""

_MOST_VERTICES = 2**15
"""The conflicts then take 130 MB."""
_CLOSE = -1


class CliquePart:
    def __init__(self, variables: int, clauses: Clauses, lines: Lines) -> None:
        self.lines, form = lines, Form(variables, clauses)
        lines.require(variables < _MOST_VERTICES, "the part has too many variables")
        reference, *order = lines.take("cliques") or [-1]
        lines.require(0 <= reference <= variables, "no such vertex")
        base = lines.take("base", variables + 1)
        lines.require(set(base) <= {1, -1}, "expected signs")
        edges = [(i, j, q * base[i] * base[j]) for i, j, q in form.edges()]
        self.base_count = sum(clauses.values()) - (form.constant + sum(q for *_, q in edges)) // 4
        rows = enumerate(form.couplings)
        gains = [base[i] * sum(q * base[j] for j, q in row.items()) // 2 for i, row in rows]
        useful = [i for i, gain in enumerate(gains) if gain > 0 and i != reference]
        lines.require(sorted(order) == useful, "expected each vertex that has a gain, once")

        place = {vertex: k for k, vertex in enumerate(order)}
        self.gains, self.conflicts = [gains[vertex] for vertex in order], [0] * len(order)
        for i, j, penalty in edges:
            lines.require(penalty > 0 or reference in (i, j), "a pair has a negative penalty")
            if i in place and j in place and penalty >= min(gains[i], gains[j]):
                self.conflicts[place[i]] |= 1 << place[j]
                self.conflicts[place[j]] |= 1 << place[i]

    def check_job(self, node: Node | tuple[()]) -> tuple[int, list[Node]]:
        """A level of the stack is a gain, its first candidates, and those not yet branched on."""
        gain, candidates = node or (0, (1 << len(self.gains)) - 1)
        stack, greatest = [(gain, candidates, candidates)], 0
        for move in self.lines.take("k"):
            self.lines.require(stack, "the job is closed already")
            gain, first, left = stack.pop()
            if move == _CLOSE:
                greatest = max(greatest, gain + self._cover(first, left))
                continue
            self.lines.require(move >= 0 and left >> move & 1, "expected a candidate")
            left ^= 1 << move
            compatible = left & ~self.conflicts[move]
            stack += [(gain, first, left), (gain + self.gains[move], compatible, compatible)]
        return self.base_count + greatest, [(gain, left) for gain, _, left in stack]

    def _cover(self, uncovered: int, needed: int) -> int:
        """The weight of the first cliques of a greedy cover that cover the needed vertices.

        A set without conflicts has at most one vertex of each clique, so it gains no more.
        """
        total, lacking, conflicts = 0, self.gains.copy(), self.conflicts
        while uncovered & needed:
            clique, joining = [], uncovered
            while joining:
                vertex = (joining & -joining).bit_length() - 1
                clique.append(vertex)
                joining &= conflicts[vertex]
            weight = min(map(lacking.__getitem__, clique))
            total += weight
            for vertex in clique:
                lacking[vertex] -= weight
                if not lacking[vertex]:
                    uncovered ^= 1 << vertex
        return total

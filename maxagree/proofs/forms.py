"""The cost of a formula as a quadratic form in signs, in integers of any size.

Vertex 0 has the sign of "true", and the variable with the literals 2k and 2k + 1 has vertex k + 1.
With each literal standing for a signed vertex, (x_0 - a)(x_0 - b) is 4 if the clause (a or b) is
falsified, and 0 if not. Negating all signs changes nothing, so any one vertex may be fixed.
"""

import math
from collections.abc import Mapping
from fractions import Fraction

Clauses = Mapping[tuple[int, int], int]
"""The weight of each pair of literals."""

LARGEST = 2**128
"""No weight or multiplier in a proof may reach this, since it may be copied to every clause."""


class Form:
    """Four times the cost is `constant`, plus `couplings[i][j]` x_i x_j for each pair i < j."""

    def __init__(self, variables: int, clauses: Clauses) -> None:
        self.constant = 0
        self.couplings: list[dict[int, int]] = [{} for _ in range(variables + 1)]
        fields = [0] * (variables + 1)
        for (a, b), weight in clauses.items():
            i, j, s, t = a // 2 + 1, b // 2 + 1, 1 - 2 * (a % 2), 1 - 2 * (b % 2)
            self.constant += weight
            fields[i] -= s * weight
            fields[j] -= t * weight
            self.add(i, j, s * t * weight)
        for i, field in enumerate(fields):
            self.add(0, i, field)

    def add(self, i: int, j: int, coupling: int) -> None:
        """Add a multiple of x_i x_j."""
        if i == j:
            self.constant += coupling
        elif total := self.couplings[i].get(j, 0) + coupling:
            self.couplings[i][j] = self.couplings[j][i] = total
        elif coupling:
            del self.couplings[i][j], self.couplings[j][i]

    def remove(self, vertex: int) -> dict[int, int]:
        """Take out the terms of a vertex, and return them."""
        terms, self.couplings[vertex] = self.couplings[vertex], {}
        for other in terms:
            del self.couplings[other][vertex]
        return terms

    def edges(self) -> list[tuple[int, int, int]]:
        """Each pair i < j that has a coupling, with that coupling, in increasing order."""
        rows = enumerate(self.couplings)
        return sorted((i, j, q) for i, row in rows for j, q in row.items() if i < j)


class Costs:
    """The values that a form can take differ by multiples of one step.

    With x = 1 - 2z, the form is its sum, less 2 z_i for each unit of row i, plus 4 q z_i z_j.
    """

    def __init__(self, form: Form) -> None:
        couplings = [q for _, _, q in form.edges()]
        self._value = form.constant + sum(couplings)
        rows = (2 * sum(row.values()) for row in form.couplings)
        self._step = math.gcd(*rows, 4 * math.gcd(*couplings)) or 4

    def at_least(self, bound: Fraction) -> int:
        """The least cost, if the form is never below this bound."""
        return (self._value + math.ceil((bound - self._value) / self._step) * self._step) // 4

"""Sorting the clauses of a formula by what its constraints ask of them.

A required clause needs no search of its own. It gets a penalty greater than all that breaking it
could gain, so from a feasible start every better assignment is feasible too.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from maxagree.problems import MaxE2Sat
from maxagree.problems.constraint_arrays import Cap, ConstraintArrays
from maxagree.solvers.engines.clauses.network import Ints, renumbered
from maxagree.solvers.engines.clauses.parts import components

_HEAVIEST = 2**54
"""The total weight that every search for formulas can take: that of the heaviest cut."""


class Tied(NamedTuple):
    """Rows that must be searched together, and their caps by number, with masks of these rows."""

    rows: Ints
    caps: dict[int, Cap]


class ConstrainedFormula:
    checkpoint_key = "ConstrainedFormula"

    def __init__(self, problem: MaxE2Sat) -> None:
        self.clauses, self.weights = problem.clauses, problem.weights
        self.total = problem.size
        arrays = ConstraintArrays.of(problem)
        self.caps, self.required = arrays.caps, arrays.required.copy()
        # There may be thousands of caps, so each is visited at the cost of its own clauses.
        self._members = [np.flatnonzero(cap.rows) for cap in self.caps]
        for cap, members in zip(self.caps, self._members, strict=True):
            # A clause that would pass a cap by itself must be right.
            self.required[members[self.weights[members] > cap.most]] = True

    def identity(self) -> Sequence[Any]:
        return self.clauses, self.weights, self.required, *(x for cap in self.caps for x in cap)

    def satisfied(self, values: np.ndarray) -> np.ndarray:
        return (values[np.abs(self.clauses) - 1] == (self.clauses > 0)).any(axis=1)

    def split(self, rows: Ints) -> tuple[Ints, int, list[Tied]]:
        """Of these rows, those that a penalty settles; that penalty; and the parts that are left.

        Those are the parts with a cap, and any with required clauses if the penalty is too great.
        """
        weights, required = self.weights[rows], self.required[rows]
        place = np.full(len(self.clauses), -1)
        place[rows[~required]] = np.flatnonzero(~required)
        binding = {}
        for number, members in enumerate(self._members):
            members = place[members][place[members] >= 0]
            if weights[members].sum() > self.caps[number].most:
                binding[number] = members
        variables = np.abs(renumbered(self.clauses[rows])[1]) - 1
        chains = [variables[members, 0] for members in binding.values()]
        links = [np.column_stack([chain[:-1], chain[1:]]) for chain in chains]
        part = components(variables.size, np.vstack([variables, *links]))[variables[:, 0]]
        numbers: dict[int, list[int]] = defaultdict(list)
        for number, members in binding.items():
            numbers[int(part[members[0]])].append(number)
        free = ~np.isin(part, list(numbers))
        penalty = int(weights[free & ~required].sum()) + 1
        if int(weights[free].sum()) + penalty * int(required[free].sum()) > _HEAVIEST:
            free &= ~np.isin(part, part[required])
            penalty = 0
        order = np.flatnonzero(~free)[np.argsort(part[~free], kind="stable")]
        groups = np.split(order, np.flatnonzero(np.diff(part[order])) + 1) if len(order) else []
        tied = []
        for own in groups:
            caps = {}
            for number in numbers[part[own[0]]]:
                caps[number] = Cap(np.zeros(len(own), bool), self.caps[number].most)
                caps[number].rows[np.searchsorted(own, binding[number])] = True
            tied.append(Tied(rows[own], caps))
        return rows[free], penalty, tied

"""Sorting the clauses of a formula by what its constraints ask of them.

A required clause needs no search of its own. It gets a penalty greater than all that breaking it
could gain, so from a feasible start every better assignment is feasible too.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from maxagree.limits import MAX_REDUCED_WEIGHT
from maxagree.problems import MaxE2Sat
from maxagree.problems.constraints import MaxErrors, Required
from maxagree.solvers.formulas.literals import Ints, renumbered
from maxagree.solvers.formulas.splitting import components, grouped
from maxagree.stopping import Poll


class Limit(NamedTuple):
    """The wrong weight in these rows is at most `most`.

    There may be thousands of caps, so each lists its own rows in place of a mask of them all.
    """

    rows: Ints
    most: int


class Tied(NamedTuple):
    """Rows that must be searched together, and their caps by number, with places in these rows."""

    rows: Ints
    caps: dict[int, Limit]


class ConstrainedFormula:
    def __init__(self, problem: MaxE2Sat) -> None:
        self.clauses, self.weights = problem.clauses, problem.weights
        self.caps: list[Limit] = []
        self.required = np.zeros(len(problem), bool)
        for constraint in problem.constraints:
            if isinstance(constraint, Required):
                self.required[list(constraint.rows)] = True
            elif isinstance(constraint, MaxErrors):
                rows = np.array(constraint.rows, np.int64)
                self.caps.append(Limit(rows, constraint.k))
                # A clause that would pass a cap by itself must be right.
                self.required[rows[self.weights[rows] > constraint.k]] = True

    def split(self, rows: Ints, poll: Poll) -> tuple[Ints, int, list[Tied]]:
        """Of these rows, those that a penalty settles; that penalty; and the parts that are left.

        Those are the parts with a cap, and any with required clauses if the penalty is too great.
        """
        weights, required = self.weights[rows], self.required[rows]
        place = np.full(len(self.clauses), -1)
        place[rows[~required]] = np.flatnonzero(~required)
        binding = {}
        for number, cap in enumerate(self.caps):
            members = (places := place[cap.rows])[places >= 0]
            if weights[members].sum() > cap.most:
                binding[number] = members
        poll()
        variables = np.abs(renumbered(self.clauses[rows])[1]) - 1
        chains = [variables[members, 0] for members in binding.values()]
        links = [np.column_stack([chain[:-1], chain[1:]]) for chain in chains]
        part = components(variables.size, np.vstack([variables, *links]))[variables[:, 0]]
        numbers: dict[int, list[int]] = defaultdict(list)
        for number, members in binding.items():
            numbers[int(part[members[0]])].append(number)
        free = ~np.isin(part, list(numbers))
        penalty = int(weights[free & ~required].sum()) + 1
        if int(weights[free].sum()) + penalty * int(required[free].sum()) > MAX_REDUCED_WEIGHT:
            free &= ~np.isin(part, part[required])
            penalty = 0
        poll()
        tied = []
        for own in grouped(np.flatnonzero(~free), part[~free]):
            caps = {
                number: Limit(np.searchsorted(own, binding[number]), self.caps[number].most)
                for number in numbers[part[own[0]]]
            }
            tied.append(Tied(rows[own], caps))
        return rows[free], penalty, tied

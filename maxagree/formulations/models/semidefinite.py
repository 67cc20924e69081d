"""Goemans and Williamson's semidefinite relaxation of MAX-CUT and MAX-2-SAT."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from fractions import Fraction
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from maxagree.errors import InputError
from maxagree.formulations import Formulation
from maxagree.formulations.models.counting import count_items, title
from maxagree.formulations.program import Program, Row, Variable
from maxagree.problems import Assignment, BooleanProblem

_MOST_VARIABLES = 1000
"""The model has a variable for each pair, and is beyond a general solver well before this."""
_HYPERPLANES = 100
"""`decode` keeps the best of this number of random roundings."""


def relaxation(problem: BooleanProblem) -> Formulation:
    """Each item's z is its truth value, written in products of signs, which are entries of Y.

    Let s_0 be the sign of "true", and s_j that of variable j. An item on the literals a and b is a
    sum of multiples of 1, s_0 a, s_0 b and a b, whose factors are its Fourier coefficients. The
    matrix of all products has ones on its diagonal and is positive semidefinite. The relaxation
    forgets that its rank is 1.
    """
    if problem.n > _MOST_VARIABLES:
        raise InputError(f"the semidefinite model takes at most {_MOST_VARIABLES} variables")
    program = Program(title(problem, "semidefinite relaxation"))
    program.notes.append("Each entry of Y stands for a product of two signs, and sign 0 is true.")
    program.order = problem.n + 1
    pairs = combinations(range(program.order), 2)
    program.blocks["Y"] = [Variable(_entry(i, j)) for i, j in pairs]
    z = count_items(program, problem)
    program.blocks["z"] = [Variable(name) for name in z]
    truth = {(s, t): bool(problem.holds(s > 0, t > 0)) for s in (1, -1) for t in (1, -1)}
    for item, (a, b) in enumerate(problem.literals.tolist()):
        terms: Any = Counter()
        for (s, t), holds in truth.items():
            s, t = s * (1 if a > 0 else -1), t * (1 if b > 0 else -1)
            for i, j, sign in ((0, 0, 1), (0, abs(a), s), (0, abs(b), t), (abs(a), abs(b), s * t)):
                terms[_entry(i, j)] += Fraction(holds * sign, 4)
        constant = terms.pop("")
        row = {z[item]: 1} | {name: -factor for name, factor in terms.items() if factor}
        program.rows.append(Row(f"{problem.items[:-1]}{item + 1}", row, "=", constant))
    return Formulation(program, partial(_rounded, problem))


def _entry(i: int, j: int) -> str:
    """The name of an entry of Y. The diagonal is constant, so it has none."""
    return "" if i == j else f"y{min(i, j)}_{max(i, j)}"


def _rounded(problem: BooleanProblem, values: Mapping[str, float]) -> Assignment:
    """Y holds the inner products of unit vectors, and a random hyperplane splits them in two."""
    order = range(problem.n + 1)
    matrix = np.array([[1.0 if i == j else values[_entry(i, j)] for j in order] for i in order])
    eigenvalues, eigenvectors = np.linalg.eigh(matrix)
    vectors = eigenvectors * np.sqrt(np.maximum(eigenvalues, 0))
    sides = np.random.default_rng(0).standard_normal((_HYPERPLANES, len(order))) @ vectors.T > 0
    solutions = (Assignment((side[1:] == side[0]).tolist()) for side in sides)
    return max(solutions, key=lambda each: (problem.feasible(each), problem.count(each)))

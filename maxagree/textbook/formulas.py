"""Satisfiability. A literal is a signed variable number, as in DIMACS."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from random import Random
from typing import Any, Self

import pulp

from maxagree.errors import InputError
from maxagree.problems import Assignment, Decision
from maxagree.textbook.pictures import table_figure


def is_true(literal: int, assignment: Assignment) -> bool:
    return assignment.values[abs(literal) - 1] == (literal > 0)


@dataclass
class Sat(Decision):
    """Is there an assignment of the variables 1 to n that makes a literal of each clause true?"""

    n: int
    clauses: list[tuple[int, ...]]

    name = "sat"

    def __post_init__(self) -> None:
        for clause in self.clauses:
            if not clause or not all(1 <= abs(x) <= self.n for x in clause):
                raise InputError(f"{clause} is no clause over the variables 1 to {self.n}")

    def solutions(self) -> Any:
        return map(Assignment, product((False, True), repeat=self.n))

    def accepts(self, solution: Assignment) -> bool:
        return all(any(is_true(x, solution) for x in clause) for clause in self.clauses)

    @classmethod
    def random(cls, size: int, rng: Random) -> Self:
        n, clauses = _random_clauses(size, range(1, 7), rng)
        if rng.random() < 0.3:  # One clause is long, and may hang on any one of its literals.
            literals = [clauses[0][0]] * rng.randint(4, 12)
            literals[rng.randrange(len(literals))] = rng.choice((1, -1)) * rng.randint(1, n)
            clauses[0] = tuple(literals)
        return cls(n, clauses)

    def pulp_model(self, model: Any) -> Any:
        x = [model.add_variable(f"x{v}", cat="Binary") for v in range(self.n)]
        for clause in self.clauses:
            model += pulp.lpSum(x[v - 1] if v > 0 else 1 - x[-v - 1] for v in set(clause)) >= 1
        return lambda: Assignment(bool(variable.value()) for variable in x)

    def picture(self, solution: Any, margin: Any, title: str) -> Any:
        literals = [sign * v for v in range(1, self.n + 1) for sign in (1, -1)]
        true = [x for x in literals if solution and is_true(x, solution)]
        return table_figure(title, "clause", self.clauses, "literal", literals, columns=true)


class ThreeSat(Sat):
    """Can every clause be satisfied? Each has three literals, which need not differ."""

    name = "3sat"

    def __post_init__(self) -> None:
        super().__post_init__()
        if wrong := [clause for clause in self.clauses if len(clause) != 3]:
            raise InputError(f"the clause {wrong[0]} does not have three literals")

    @classmethod
    def random(cls, size: int, rng: Random) -> Self:
        return cls(*_random_clauses(size, [3], rng))


def _random_clauses(size: int, widths: Sequence[int], rng: Random) -> tuple[int, list[Any]]:
    """Few variables and repeated literals are likely, so that small formulas have both answers."""
    n = rng.randint(1, rng.randint(1, size))
    literals = [*range(-n, 0), *range(1, n + 1)]
    pools = (rng.choices(literals, k=rng.choice((1, 2, 4 * n))) for _ in range(size))
    return n, [tuple(rng.choices(pool, k=rng.choice(widths))) for pool in pools]

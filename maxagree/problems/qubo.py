"""Quadratic unconstrained binary optimisation."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from random import Random
from typing import Any, Self

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted, whole_number
from maxagree.limits import MAX_TOTAL_WEIGHT, MAX_VARIABLES
from maxagree.problems.base import CountingProblem
from maxagree.problems.constraints import Constraint
from maxagree.problems.signed_weights import Entries, Number, Triple, exact, matrix_entries
from maxagree.problems.solutions import Assignment

# The weights are at most twice the coefficients, and those of the graph 3/2 times the weights.
_MAX_TOTAL = MAX_TOTAL_WEIGHT // 4


class QUBO(CountingProblem):
    """Minimise x'Qx over the vectors x of zeros and ones, or maximise it with `sense="max"`.

    Q is any square matrix, dense or sparse, or a dictionary `{(i, j): q}` with positions from 0.

    The items are the terms c x_i x_j of the polynomial, with i <= j. A term is right when it takes
    the better of its two values, 0 and c, and its weight is |c|, scaled to a whole number. So the
    greatest `count` belongs to the best x in either sense, and `objective_at` turns it into x'Qx.

    >>> qubo = QUBO([[-1, 2], [2, -3]])
    >>> qubo.objective_at(qubo.count(Assignment([0, 1])))
    -3
    """

    name = "qubo"
    goal = "Find the vector x of zeros and ones with the best value of x'Qx."
    solution_type = Assignment
    items = "terms"
    objective_name = "x'Qx"
    _per_item = ("terms", "weights", "gain_signs")

    n: int
    terms: np.ndarray
    """One row for each term: the positions i <= j of its two variables."""
    gain_signs: np.ndarray
    """1 for a term that is right when its product is 1, and -1 for one that is right at 0."""
    denominator: int
    """What the weights are scaled by. It makes the weight of each term with i < j even."""
    _direction: int  # 1 to maximise, and -1 to minimise.

    def __init__(self, Q: Any, sense: str = "min") -> None:
        if isinstance(Q, Mapping):
            entries = Entries.of([(*_position(key, MAX_VARIABLES), q) for key, q in Q.items()])
            n = 1 + int(entries.pairs.max(initial=0))
        else:
            n, entries = matrix_entries(Q, "a square matrix")
        self._fill(n, entries, sense, copies=1)

    @classmethod
    def of_entries(cls, n: int, entries: Iterable[Triple] | Entries, sense: str = "min") -> Self:
        """From the entries (i, j, q) of a symmetric Q, with each pair listed once, as in a file."""
        n = whole_number(n, "the number of variables", 1, MAX_VARIABLES)
        if not isinstance(entries, Entries):
            entries = Entries.of([(*_position((i, j), n), q) for i, j, q in entries])
        qubo = object.__new__(cls)
        qubo._fill(n, entries, sense, copies=2)
        return qubo

    def _fill(self, n: int, entries: Entries, sense: str, copies: int) -> None:
        """Each entry off the diagonal stands for this number of `copies` in the matrix."""
        if sense not in ("min", "max"):
            raise InputError(f"sense is 'min' or 'max', not {quoted(sense)}")
        _, firsts, owners = np.unique(
            entries.pair_numbers(), return_index=True, return_inverse=True
        )
        pairs, sums = np.sort(entries.pairs[firsts]), np.zeros(len(firsts), dtype=object)
        np.add.at(sums, owners, entries.numerators.astype(object))
        sums[pairs[:, 0] != pairs[:, 1]] *= copies
        summed = Entries(pairs, sums, entries.denominator).take(sums != 0)
        if not len(terms := summed.pairs):
            raise InputError("there are no terms: x'Qx is 0 for every x")
        whole, denominator = summed.whole_weights(_MAX_TOTAL)
        if (whole[terms[:, 0] != terms[:, 1]] % 2).any():
            whole, denominator = 2 * whole, 2 * denominator
        direction = 1 if sense == "max" else -1
        self._set(
            n=n,
            terms=terms,
            weights=np.abs(whole),
            gain_signs=direction * np.sign(whole).astype(np.int64),
            denominator=denominator,
            _direction=direction,
        )

    def maximizing(self) -> Self:
        """The same Q, with the greatest x'Qx sought."""
        qubo = self.unconstrained()
        qubo._set(gain_signs=self._direction * self.gain_signs, _direction=1)
        return qubo

    def entries(self) -> list[tuple[int, int, Number]]:
        """The entries of the symmetric Q that have i <= j: the inverse of `of_entries`."""
        coefficients = (self._direction * self.gain_signs * self.weights).tolist()
        return [
            (i, j, exact(c if i == j else c // 2, self.denominator))
            for (i, j), c in zip(self.terms.tolist(), coefficients, strict=True)
        ]

    def satisfied(self, solution: Assignment, margin: Any = 0) -> np.ndarray:
        self._expect(solution)
        self.exact_margin(margin)
        products = solution.as_array(self.n)[self.terms].all(axis=1)
        return products == (self.gain_signs > 0)

    def objective_at(self, count: int) -> Number:
        """The value of x'Qx for any x that has this count."""
        at_zero = int(self.weights[self.gain_signs < 0].sum())
        return exact(self._direction * (int(count) - at_zero), self.denominator)

    @property
    def objective_sense(self) -> str:
        return "max" if self._direction > 0 else "min"

    @property
    def dimension(self) -> int:
        """The number of variables."""
        return self.n

    def subject_to(self, *constraints: Constraint) -> Self:
        if constraints:
            raise InputError("a QUBO takes no constraints: add them to Q as penalties")
        return self

    def solutions(self) -> Iterator[Assignment]:
        return map(Assignment, product((False, True), repeat=self.n))

    @classmethod
    def random(cls, size: int, rng: Random) -> Self:
        n = rng.randint(1, 2 + size // 2)
        Q = {
            tuple(sorted(rng.choices(range(n), k=2))): rng.choice((-3, -2, -1, 1, 2, 3))
            for _ in range(max(size, 1))
        }
        return cls(Q, rng.choice(("min", "max")))

    @property
    def instance_text(self) -> str:
        aim = " to maximise" if self._direction > 0 else ""
        return f"{len(self)} terms in {self.n} variables{aim}"


def _position(key: Any, n: int) -> tuple[int, int]:
    is_pair = isinstance(key, tuple) and len(key) == 2
    if not is_pair or not all(isinstance(k, (int, np.integer)) and 0 <= k < n for k in key):
        raise InputError(f"{quoted(key)} is not a pair of positions from 0 to {n - 1}")
    return int(key[0]), int(key[1])

"""The parts of a mixed-integer program, with exact coefficients."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

import numpy as np

MOST_IDLE = 10_000

Number = Fraction | int
Terms = Mapping[str, Number]
"""A linear form: the coefficient of each variable, by name."""


class Quotients(Mapping[str, Number]):
    """A linear form as integers over one denominator. A large model never needs its fractions."""

    __slots__ = ("denominator", "numerators")

    def __init__(self, numerators: dict[str, int], denominator: int) -> None:
        self.numerators, self.denominator = numerators, denominator

    def __getitem__(self, name: str) -> Fraction:
        return Fraction(self.numerators[name], self.denominator)

    def __iter__(self) -> Iterator[str]:
        return iter(self.numerators)

    def __len__(self) -> int:
        return len(self.numerators)


def floats(terms: Terms) -> dict[str, float]:
    """The nearest float to each coefficient."""
    if isinstance(terms, Quotients):
        return {name: above / terms.denominator for name, above in terms.numerators.items()}
    return {name: float(value) for name, value in terms.items()}


def variables_of(n: int, used: np.ndarray) -> Sequence[int]:
    """The numbers 1 to n, or only those that are used if a header has claimed far more."""
    return range(1, n + 1) if n <= used.size + MOST_IDLE else np.unique(used).tolist()


class Variable(NamedTuple):
    name: str
    lower: Number | None = None
    upper: Number | None = None
    integer: bool = False

    @property
    def binary(self) -> bool:
        return self.integer and (self.lower, self.upper) == (0, 1)


class Affine(NamedTuple):
    terms: Terms
    constant: Number = 0


class Switch(NamedTuple):
    """Loosens a constraint by big_m * (1 - variable)."""

    variable: str
    big_m: Number


class Row(NamedTuple):
    """A linear constraint. `sense` is `<=`, `>=` or `=`."""

    name: str
    terms: Terms
    sense: str
    bound: Number
    switch: Switch | None = None

    def in_floats(self) -> tuple[dict[str, float], float]:
        """The terms and the bound with the switch multiplied out, and each rounded once."""
        if self.switch is None:
            return floats(self.terms), float(self.bound)
        (a, b), (c, d) = self.bound.as_integer_ratio(), self.switch.big_m.as_integer_ratio()
        c = c if self.sense == "<=" else -c
        return floats(self.terms) | {self.switch.variable: c / d}, (a * d + c * b) / (b * d)


class SecondOrderCone(NamedTuple):
    """The Euclidean length of `entries` is at most `radius`."""

    name: str
    entries: Sequence[Affine]
    radius: Affine
    switch: Switch | None = None

    def plain(self) -> SecondOrderCone:
        if self.switch is None:
            return self
        terms = {**self.radius.terms, self.switch.variable: -self.switch.big_m}
        return self._replace(
            radius=Affine(terms, self.radius.constant + self.switch.big_m), switch=None
        )


@dataclass
class Program:
    """Maximise a linear form subject to linear rows, second-order cones and a semidefinite one."""

    title: str
    objective: Terms = field(default_factory=dict)
    blocks: dict[str, list[Variable]] = field(default_factory=dict)
    """The variables, as vectors: block w holds w1, w2, ..., and block t holds only t."""
    rows: list[Row] = field(default_factory=list)
    cones: list[SecondOrderCone] = field(default_factory=list)
    order: int = 0
    """If not 0, block Y lists the entries above the diagonal of a matrix of this order, which has
    ones on its diagonal and must be positive semidefinite."""
    notes: list[str] = field(default_factory=list)
    """What the model means, in plain words. No text of the user's goes here."""
    labels: dict[str, str] = field(default_factory=dict)
    """The user's name for what a variable belongs to. Any text at all."""
    columns: dict[str, Affine] = field(default_factory=dict)
    """By a column's name: its weight or coordinate in the data's units, as a form of the model."""
    meanings: dict[str, Affine] = field(default_factory=dict)
    """The same by the name of a variable, such as w1 or t, which may have other units."""
    direction: tuple[str, ...] = ()
    """The variables of a vector whose length means nothing, so that the model may limit it."""
    scale_unit: Number = 0
    """If not 0, the true vector is that one divided by this multiple of the variable `scale`."""
    widen: Callable[[Program], None] | None = None
    """Lifts limits on the coordinates that a further constraint could make too narrow."""
    converse: Callable[[Sequence[int]], list[Row]] | None = None
    """The rows that make these items wrong unless their z is 1. None if no linear rows can."""
    is_conflict: Callable[[Sequence[int]], bool] | None = None
    """Whether no solution gets all of these items right. None if the model cannot tell."""
    start: dict[str, Number] = field(default_factory=dict)
    """Values of the variables for the best known solution, if a search was made."""

    def variables(self) -> Iterator[Variable]:
        return (variable for block in self.blocks.values() for variable in block)

    def add_vector(
        self,
        name: str,
        ranges: Sequence[tuple[Number | None, Number | None]],
        *,
        integer: bool = False,
        numbers: Sequence[int] = (),
    ) -> list[str]:
        numbered = zip(numbers or range(1, len(ranges) + 1), ranges, strict=True)
        self.blocks[name] = [Variable(f"{name}{j}", *ends, integer) for j, ends in numbered]
        return [variable.name for variable in self.blocks[name]]

    def add_binaries(self, name: str, size: int) -> list[str]:
        return self.add_vector(name, [(0, 1)] * size, integer=True)

    def add_scalar(self, name: str, lower: Number | None, upper: Number | None) -> str:
        self.blocks[name] = [Variable(name, lower, upper)]
        return name

    def objective_with_idle_variables(self) -> dict[str, Number]:
        """PuLP 3 and the file formats lose a variable that occurs nowhere, so give those a 0."""
        used = {row.switch.variable for row in self.rows if row.switch}
        used.update(*(row.terms for row in self.rows))
        idle = {variable.name: 0 for variable in self.variables() if variable.name not in used}
        return {**idle, **self.objective} or {next(self.variables()).name: 0}

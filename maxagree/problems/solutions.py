"""What a solution is: a halfspace, the centre of a ball, or a truth assignment."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.numbers import is_list, literal, quoted, to_fraction, to_fractions


@dataclass(frozen=True, repr=False)
class Halfspace:
    """The open halfspace w·x > t. The homogeneous problems have t = 0."""

    w: tuple[Fraction, ...]
    t: Fraction

    def __init__(self, w: Iterable[Any], t: Any = 0) -> None:
        object.__setattr__(self, "w", to_fractions(w, "w"))
        object.__setattr__(self, "t", to_fraction(t, "t"))

    def __repr__(self) -> str:
        return f"Halfspace(w={_literals(self.w)}, t={literal(self.t)})"


@dataclass(frozen=True, repr=False)
class Ball:
    """The open ball around `center`. Its radius belongs to the problem."""

    center: tuple[Fraction, ...]

    def __init__(self, center: Iterable[Any]) -> None:
        object.__setattr__(self, "center", to_fractions(center, "center"))

    def __repr__(self) -> str:
        return f"Ball(center={_literals(self.center)})"


@dataclass(frozen=True, repr=False)
class Assignment:
    """Truth values: `values[0]` belongs to variable 1. For a cut, the side of each vertex."""

    values: tuple[bool, ...]

    def __init__(self, values: Iterable[Any]) -> None:
        if not is_list(values):
            raise InputError(f"an assignment must be a list of truth values, not {quoted(values)}")
        if not (isinstance(values, np.ndarray) and values.dtype == bool and values.ndim == 1):
            values = values.tolist() if isinstance(values, np.ndarray) else list(values)
            for i, value in enumerate(() if set(map(type, values)) == {bool} else values):
                if value not in (False, True):
                    raise InputError(f"assignment[{i}]: {quoted(value)} is neither true nor false")
        vars(self)["_packed"] = np.asarray(values, dtype=bool).tobytes()

    def __getattr__(self, name: str) -> tuple[bool, ...]:
        """`values` is made when first asked for, as a formula may declare millions of variables."""
        if name != "values":
            raise AttributeError(f"an Assignment has no attribute {name!r}")
        packed = vars(self)["_packed"]
        vars(self)[name] = values = struct.unpack(f"{len(packed)}?", packed)
        return values

    @property
    def assignment(self) -> list[int]:
        """The values as zeros and ones: for a QUBO, the vector x."""
        return list(map(int, self.values))

    def as_array(self, n: int) -> np.ndarray:
        """The values, read-only. They must be those of n variables."""
        values = np.frombuffer(vars(self)["_packed"], dtype=bool)
        if len(values) != n:
            raise InputError(f"the assignment has {len(values)} values, not {n}")
        return values

    def __repr__(self) -> str:
        return f"Assignment({list(self.values)})"


Solution = Halfspace | Ball | Assignment


def _literals(numbers: tuple[Fraction, ...]) -> str:
    return f"[{', '.join(map(literal, numbers))}]"

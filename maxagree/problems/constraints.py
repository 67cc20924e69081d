"""Conditions that a solution must meet, besides counting as much as it can."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from fractions import Fraction
from typing import Any, Self

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.numbers import literal, quoted, to_fraction, whole_number
from maxagree.limits import MAX_INTEGER_WEIGHT, MAX_TOTAL_WEIGHT
from maxagree.problems.labels import some
from maxagree.problems.solutions import Halfspace

_MOST_SHOWN = 8  # Columns in a one-line message.


class Constraint(ABC):
    """One of the six constraints. `problem.subject_to` attaches it to a problem."""

    @property
    def name(self) -> str:
        return type(self).__name__

    @abstractmethod
    def check(self, problem: Any) -> None:
        """Raise `InputError` unless this constraint makes sense for the problem."""

    @abstractmethod
    def holds(self, problem: Any, solution: Any, right: np.ndarray) -> bool:
        """Whether a solution meets this constraint. `right` says which items it satisfies."""

    def renumbered(self, origins: Sequence[int] | np.ndarray) -> Self:
        """This constraint for a problem whose item i stands for the item `origins[i]`."""
        return self


class RowConstraint(Constraint):
    """A constraint on which items are right. It applies to every class of problem."""

    rows: Sequence[int]
    _mask_length: int | None = None

    def _set_rows(self) -> None:
        """Accept row numbers or a mask such as `y == 1`, and keep the numbers in order."""
        given: Any = self.rows
        if isinstance(given, str | bytes | Mapping) or not np.iterable(given):
            raise InputError(f"{self.name}: rows must be a list of numbers, not {quoted(given)}")
        rows = given if isinstance(given, np.ndarray) else list(given)
        is_plain = isinstance(rows, np.ndarray) and rows.ndim == 1 and rows.dtype != object
        kinds = set(map(type, rows[:1] if is_plain else rows))
        if kinds and kinds <= {bool, np.bool_}:
            object.__setattr__(self, "_mask_length", len(rows))
            rows = np.flatnonzero(rows)
        elif not all(np.issubdtype(kind, np.integer) for kind in kinds) or np.any(np.less(rows, 0)):
            for row in rows:
                if isinstance(row, bool) or not isinstance(row, int | np.integer) or row < 0:
                    raise InputError(
                        f"{self.name}: {quoted(row)} is not a row number, counted from 0"
                    )
        numbers = rows.tolist() if isinstance(rows, np.ndarray) else map(int, rows)
        object.__setattr__(self, "rows", tuple(sorted(set(numbers))))

    def check(self, problem: Any) -> None:
        there = f"there are {len(problem)} {problem.items}"
        if self._mask_length not in (None, len(problem)):
            raise InputError(f"{self.name}: the mask has {self._mask_length} entries, but {there}")
        if self.rows and self.rows[-1] >= len(problem):
            row = quoted(self.rows[-1])
            raise InputError(f"{self.name}: row {row} is out of range: {there}, counted from 0")

    def wrong_weight(self, problem: Any, right: np.ndarray) -> int:
        """The weight of this constraint's rows that are not right."""
        rows = list(self.rows)
        return int(problem.weights[rows][~right[rows]].sum())

    def renumbered(self, origins: Sequence[int] | np.ndarray) -> Self:
        if len(lost := np.setdiff1d(self.rows, origins)):
            raise InputError(f"{self.name} names row {lost[0]}, which would be left out")
        return replace(self, rows=np.flatnonzero(np.isin(origins, self.rows)))  # type: ignore[type-var]


@dataclass(frozen=True)
class Required(RowConstraint):
    """These items must be right. `rows` are numbers from 0, or a mask such as `y == 1`."""

    rows: Sequence[int]

    def __post_init__(self) -> None:
        self._set_rows()

    def holds(self, problem: Any, solution: Any, right: np.ndarray) -> bool:
        return self.wrong_weight(problem, right) == 0


@dataclass(frozen=True)
class MaxErrors(RowConstraint):
    """The weight of the wrong items among `rows` is at most k.

    With the negative points as `rows`, it caps the false positives.
    """

    k: int
    rows: Sequence[int] = field()

    def __post_init__(self) -> None:
        object.__setattr__(self, "k", whole_number(self.k, "MaxErrors: k", 0, MAX_TOTAL_WEIGHT))
        self._set_rows()

    def holds(self, problem: Any, solution: Any, right: np.ndarray) -> bool:
        return self.wrong_weight(problem, right) <= self.k


class WeightConstraint(Constraint):
    """A constraint on the weights w of a halfspace. It never restricts the threshold."""

    def check(self, problem: Any) -> None:
        if problem.solution_type is not Halfspace:
            raise InputError(
                f"{self.name} constrains the weights of a halfspace, "
                f"and {type(problem).__name__} has none"
            )

    def _columns(self, problem: Any, names: Sequence[str]) -> list[int]:
        columns = problem.columns
        places, counts = {name: j for j, name in enumerate(columns)}, Counter(columns)
        for name in names:
            if name not in places:
                known = some(columns, _MOST_SHOWN)
                raise InputError(f"{self.name}: there is no column {quoted(name)}; use {known}")
            if counts[name] > 1:
                raise InputError(f"{self.name}: several columns have the name {quoted(name)}")
        return [places[name] for name in names]


class LinearConstraint(WeightConstraint):
    """A constraint that amounts to homogeneous linear inequalities on w."""

    @abstractmethod
    def inequalities(self, problem: Any) -> list[dict[int, Fraction]]:
        """Each is a map a from column numbers to coefficients, and says that a·w >= 0."""

    def check(self, problem: Any) -> None:
        super().check(problem)
        self.inequalities(problem)

    def holds(self, problem: Any, solution: Any, right: np.ndarray) -> bool:
        return all(
            sum(a * solution.w[j] for j, a in terms.items()) >= 0
            for terms in self.inequalities(problem)
        )


@dataclass(frozen=True)
class Signs(LinearConstraint):
    """The weights of these columns are at least 0, or at most 0. Columns go by name."""

    nonnegative: Sequence[str] = ()
    nonpositive: Sequence[str] = ()

    def __post_init__(self) -> None:
        for side in ("nonnegative", "nonpositive"):
            given = getattr(self, side)
            names = [] if given is None else [given] if isinstance(given, str) else given
            if not np.iterable(names):
                raise InputError(f"Signs: {side} must be a list of names, not {quoted(given)}")
            ordered = sorted(map(str, names)) if isinstance(names, set) else map(str, names)
            object.__setattr__(self, side, tuple(dict.fromkeys(ordered)))

    def inequalities(self, problem: Any) -> list[dict[int, Fraction]]:
        return [
            {j: Fraction(sign)}
            for sign, names in ((1, self.nonnegative), (-1, self.nonpositive))
            for j in self._columns(problem, names)
        ]


@dataclass(frozen=True, repr=False)
class Linear(LinearConstraint):
    """A sum of weights against 0: `Linear({"a": 1, "b": -2}, ">=")` says that w_a >= 2 w_b."""

    terms: tuple[tuple[str, Fraction], ...]
    """Each column's name with its coefficient."""
    sense: str
    """`>=`, `<=` or `==`."""

    def __init__(self, terms: Mapping[str, Any], sense: str = ">=") -> None:
        if not hasattr(terms, "items"):
            raise InputError(f"Linear: the terms must map names to numbers, not {quoted(terms)}")
        if not isinstance(sense, str) or sense not in (">=", "<=", "=="):
            raise InputError(f"Linear: the sense must be >=, <= or ==, not {quoted(sense)}")
        exact = {str(name): to_fraction(a, f"Linear: {quoted(name)}") for name, a in terms.items()}
        object.__setattr__(self, "terms", tuple(exact.items()))
        object.__setattr__(self, "sense", sense)

    def inequalities(self, problem: Any) -> list[dict[int, Fraction]]:
        named = dict(self.terms)
        terms = dict(zip(self._columns(problem, list(named)), named.values(), strict=True))
        signs = {">=": [1], "<=": [-1], "==": [1, -1]}[self.sense]
        return [{j: sign * a for j, a in terms.items()} for sign in signs]

    def __repr__(self) -> str:
        terms = ", ".join(f"{name!r}: {literal(a)}" for name, a in self.terms)
        return f"Linear({{{terms}}}, {self.sense!r})"


@dataclass(frozen=True, repr=False)
class FeatureConstraint(WeightConstraint):
    """A constraint on the weights of all features."""

    _: KW_ONLY
    lifted: bool = False
    """Whether the last weight is a threshold, and so is free. The reduction `Lift` sets this."""

    def check(self, problem: Any) -> None:
        super().check(problem)
        if self.lifted and (problem.name == "bsh" or not problem.points.column(-1).all()):
            raise InputError(f"{self.name}: the last column does not stand for a threshold")
        # The searches rely on there being one set of features, and on a threshold being free.
        last = problem.dimension - 1
        for other in problem.constraints:
            if isinstance(other, FeatureConstraint):
                restricts = not other.lifted
            else:
                linear = other.inequalities(problem) if isinstance(other, LinearConstraint) else []
                restricts = any(last in terms for terms in linear)
            if self.lifted and restricts:
                raise InputError(
                    f"{other.name} would restrict the lifted threshold: constrain the BSH instead"
                )

    def _features(self, solution: Halfspace) -> tuple[Fraction, ...]:
        return solution.w[:-1] if self.lifted else solution.w

    def _shown(self, limit: int) -> str:
        return f"{self.name}({limit}{', lifted=True' if self.lifted else ''})"


@dataclass(frozen=True, repr=False)
class MaxFeatures(FeatureConstraint):
    """At most k weights are not 0. The threshold is free."""

    k: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "k", whole_number(self.k, "MaxFeatures: k", 0, 2**31 - 1))

    def holds(self, problem: Any, solution: Any, right: np.ndarray) -> bool:
        return sum(map(bool, self._features(solution))) <= self.k

    def __repr__(self) -> str:
        return self._shown(self.k)


@dataclass(frozen=True, repr=False)
class IntegerWeights(FeatureConstraint):
    """Each weight is an integer from -L to L. The threshold is any number."""

    L: int

    def __post_init__(self) -> None:
        limit = whole_number(self.L, "IntegerWeights: L", 0, MAX_INTEGER_WEIGHT)
        object.__setattr__(self, "L", limit)

    def holds(self, problem: Any, solution: Any, right: np.ndarray) -> bool:
        return all(w.denominator == 1 and abs(w) <= self.L for w in self._features(solution))

    def __repr__(self) -> str:
        return self._shown(self.L)


ON_ROWS: tuple[type[Constraint], ...] = (Required, MaxErrors)
ALL: tuple[type[Constraint], ...] = (*ON_ROWS, Signs, Linear, MaxFeatures, IntegerWeights)


def class_cap(problem: Any, side: int, k: int) -> MaxErrors:
    """At most k false negatives if `side` is 1, and at most k false positives if it is -1."""
    if not hasattr(problem, "labels"):
        raise InputError(f"{type(problem).__name__} has no labels, so no class has errors to cap")
    return MaxErrors(k, np.flatnonzero(problem.labels == side).tolist())


def parts_of(problem: Any, entries: Iterable[Mapping[str, Any]]) -> tuple[Constraint, ...]:
    """Parts of a problem's constraints: each entry has one's index, and shorter lists for it."""
    parts = []
    for entry in entries:
        lists = {name: entry[name] for name in entry if name != "constraint"}
        whole = problem.constraints[entry["constraint"]]
        parts.append(replace(whole, **lists) if lists else whole)
    return tuple(parts)


def names_outside(constraints: Iterable[Constraint], kinds: tuple[type[Constraint], ...]) -> str:
    """Such as `Signs and MaxFeatures`: the constraints not of these kinds. Empty if all are."""
    names = list(dict.fromkeys(c.name for c in constraints if not isinstance(c, kinds)))
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def decline(problem: Any, who: str, takes: tuple[type[Constraint], ...] = ()) -> None:
    """Refuse, by name, the constraints that `who` would otherwise drop."""
    if names := names_outside(getattr(problem, "constraints", ()), takes):
        raise InputError(f"{who} does not take {names}")

"""How the columns of a table become coordinates, so that new rows can be read in the same way."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted

EQUALS, AT_MOST, IS_MISSING = "=", "<=", " missing"
"""The tests that make a yes/no coordinate of a column, as they stand in its name."""

_CONDITION = re.compile(
    r"(.+?)(?:(<=)(-?[0-9][0-9./]*)|(?<![<>!=])(=)(.+)|( missing)())", re.DOTALL
)
_PLAIN = re.compile(r"[\w.-]+(?:<?=[\w./-]+| missing)?")
"""A name that is surely one word or one condition."""


class Feature(NamedTuple):
    """A coordinate: the number in a column, or else 1 where the column passes a test."""

    column: int
    test: str = ""
    value: str = ""


@dataclass(frozen=True)
class Encoding:
    """How a table was read."""

    columns: tuple[str, ...]
    """The names of all its columns."""
    inputs: tuple[int, ...]
    """The positions of those that were read for coordinates."""
    features: tuple[Feature, ...]
    named: bool = True
    """False if the table had no names, so that x1, x2, ... only stand for positions."""
    label: int | None = None
    weight: int | None = None
    classes: tuple[str, ...] | None = None
    """All classes, if one was set against several."""
    decimal: str | None = None
    """`point` or `comma`, if the table or the user said which."""
    missing: tuple[str, ...] | None = None
    header: bool | None = None
    thresholds: int | None = None
    class_weights: tuple[int, int] | None = None
    """The factors on the negative and the positive rows' weights, if the classes were balanced."""

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the coordinates, such as `age`, `colour=red` or `age<=30`."""
        return tuple(self.columns[j] + test + value for j, test, value in self.features)

    @classmethod
    def of_names(cls, names: Sequence[str]) -> Self:
        """The encoding that the names of some coordinates spell out."""
        columns: list[str] = []
        tested: dict[str, int] = {}
        features = []
        for column, test, value in map(_parts, names):
            j = tested.setdefault(column, len(columns)) if test else len(columns)
            if j == len(columns):
                columns.append(column)
            features.append(Feature(j, test, value))
        inputs = tuple(range(len(columns)))
        return cls(tuple(columns), inputs, tuple(features), named=not are_default(columns))


def _parts(name: str) -> tuple[str, str, str]:
    """The column, the test and the value in the name of a coordinate."""
    if (match := _CONDITION.fullmatch(name)) is None:
        return name, "", ""
    column, test, value = (part for part in match.groups() if part is not None)
    return column, test, value


def conditions(names: Sequence[str], encoding: Encoding | None = None) -> list[tuple[str, str]]:
    """For each yes/no coordinate, what a 1 in it says and what a 0 says.

    Only the `encoding` that made the coordinates knows all categories, and where a test begins.

    >>> [no for _, no in conditions(["age<=30", "sex=f", "smoker", "sex (1=f)"])]
    ['age>30', 'sex!=f', 'not smoker', 'not (sex (1=f))']
    """
    parts = [_parts(name) if _PLAIN.fullmatch(name) else (f"({name})", "", "") for name in names]
    categories = defaultdict(list)
    if encoding is not None and encoding.names == tuple(names):
        for at, (j, test, value) in enumerate(encoding.features):
            if test:
                parts[at] = encoding.columns[j], test, value
            if test == EQUALS:
                categories[encoding.columns[j]].append(value)
    with_gaps = {column for column, test, _ in parts if test == IS_MISSING}

    def opposite(column: str, test: str, value: str) -> str:
        if test == AT_MOST:
            return f"{column}>{value} or missing" if column in with_gaps else f"{column}>{value}"
        if test == EQUALS:
            others = [other for other in categories[column] if other != value]
            is_binary = len(others) == 1 and column not in with_gaps
            return f"{column}={others[0]}" if is_binary else f"{column}!={value}"
        return f"{column} known" if test == IS_MISSING else f"not {column}"

    return [(name, opposite(*part)) for name, part in zip(names, parts, strict=True)]


def declared_categories(frame: Any) -> set[int]:
    """The positions of a data frame's categorical columns, by the types of pandas and polars."""
    kinds = getattr(frame, "dtypes", ()) if hasattr(frame, "columns") else ()
    return {j for j, kind in enumerate(kinds) if str(kind).lower().startswith(("categor", "enum"))}


def default_names(dimension: int) -> list[str]:
    return [f"x{j + 1}" for j in range(dimension)]


def are_default(names: Sequence[str]) -> bool:
    """Whether these are names such as x3 or 2, which programs give to columns that have none."""
    return all(name.removeprefix("x").isdecimal() for name in names)


def word(cell: Any) -> str:
    """A class or category without its padding. An accent can be stored in two ways."""
    return unicodedata.normalize("NFC", str(cell).strip())


def find_by_name(wanted: Sequence[str], names: Sequence[str]) -> list[int | None]:
    """Where each name is, if anywhere. Letter case counts only if it tells columns apart."""
    exact, folded, places = defaultdict(list), defaultdict(list), defaultdict(list)
    for j, name in enumerate(names):
        exact[word(name)].append(j)
        folded[word(name).casefold()].append(j)
    for i, name in enumerate(wanted):
        places[name].append(i)
    found: list[int | None] = [None] * len(wanted)
    for name, indices in places.items():
        columns = exact.get(word(name)) or folded.get(word(name).casefold(), [])
        if len(columns) > len(indices):
            first, second = (j + 1 for j in columns[:2])
            raise InputError(f"columns {first} and {second} are both called {quoted(name)}")
        for i, j in zip(indices, columns, strict=False):  # Equal names match in their order.
            found[i] = j
    return found


def absent(name: str) -> InputError:
    return InputError(f"there is no column {quoted(name)}, which the solution needs")

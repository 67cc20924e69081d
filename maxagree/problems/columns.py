"""Finding the coordinates of a solution among the columns of new data, by name.

A column of categories becomes one coordinate for each category, called `colour=red`. That name
says all that is needed to encode new rows in the same way.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted

MISSING_WORDS = frozenset(["", "?", "na", "n/a", "#n/a", "<na>", "nan", "null", "<null>"])

EQUALS, AT_MOST, IS_MISSING = "=", "<=", " missing"
"""The tests that make a yes/no coordinate of a column, as they stand in its name."""

_CONDITION = re.compile(
    r"(.+?)(?:(<=)(-?[0-9][0-9./]*)|(?<![<>!=])(=)(.+)|( missing)())", re.DOTALL
)


class Feature(NamedTuple):
    """A coordinate: a column's number, or else whether the column holds this category."""

    column: int
    category: str | None = None


def _parts(name: str) -> tuple[str, str, str]:
    """The column, the test and the value in the name of a coordinate."""
    if (match := _CONDITION.fullmatch(name)) is None:
        return name, "", ""
    column, test, value = (part for part in match.groups() if part is not None)
    return column, test, value


def conditions(names: Sequence[str]) -> list[tuple[str, str]]:
    """For each yes/no coordinate, what a 1 in it says and what a 0 says.

    >>> conditions(["age<=30", "sex=f", "sex=m", "smoker"])
    [('age<=30', 'age>30'), ('sex=f', 'sex=m'), ('sex=m', 'sex=f'), ('smoker', 'not smoker')]
    """
    parts = list(map(_parts, names))
    with_gaps = {column for column, test, _ in parts if test == IS_MISSING}
    categories = defaultdict(list)
    for column, test, value in parts:
        if test == EQUALS:
            categories[column].append(value)

    def opposite(column: str, test: str, value: str) -> str:
        if test == AT_MOST:
            return f"{column}>{value} or missing" if column in with_gaps else f"{column}>{value}"
        if test == EQUALS:
            others = [other for other in categories[column] if other != value]
            is_binary = len(others) == 1 and column not in with_gaps
            return f"{column}={others[0]}" if is_binary else f"{column}!={value}"
        return f"{column} known" if test == IS_MISSING else f"not {column}"

    return [(name, opposite(*part)) for name, part in zip(names, parts, strict=True)]


def default_names(dimension: int) -> list[str]:
    return [f"x{j + 1}" for j in range(dimension)]


def word(cell: Any) -> str:
    """A class or category without its padding. An accent can be stored in two ways."""
    return unicodedata.normalize("NFC", str(cell).strip())


def find_by_name(wanted: Sequence[str], names: Sequence[str]) -> list[Feature | None]:
    """Where each coordinate is, if anywhere. Letter case counts only if it tells columns apart."""
    exact, folded = defaultdict(list), defaultdict(list)
    for j, name in enumerate(names):
        exact[word(name)].append(j)
        folded[word(name).casefold()].append(j)
    places = defaultdict(list)
    for i, name in enumerate(wanted):
        places[name].append(i)

    def columns(name: str, expected: int) -> list[int]:
        found = exact.get(word(name)) or folded.get(word(name).casefold(), [])
        if len(found) > expected:
            first, second = (j + 1 for j in found[:2])
            raise InputError(f"columns {first} and {second} are both called {quoted(name)}")
        return found

    features: list[Feature | None] = [None] * len(wanted)
    for name, indices in places.items():
        found = [Feature(j) for j in columns(name, len(indices))]
        for cut in (k for k, letter in enumerate(name) if letter == "="):
            found = found or [Feature(j, name[cut + 1 :]) for j in columns(name[:cut], 1)]
        for i, feature in zip(indices, found, strict=False):  # Equal names match in their order.
            features[i] = feature
    return features


def find_by_position(wanted: Sequence[str], width: int) -> list[Feature] | None:
    """The coordinates, if they or the columns that they encode fill a table of this width."""
    if width == len(wanted):
        return [Feature(j) for j in range(width)]
    parts = [name.partition("=") for name in wanted]
    sources = list(dict.fromkeys(source for source, _, _ in parts))
    if width != len(sources):
        return None
    return [Feature(sources.index(source), rest if sign else None) for source, sign, rest in parts]


def are_default(names: Sequence[str]) -> bool:
    """Whether these are names such as x3 or 2, which programs give to columns that have none."""
    return all(name.partition("=")[0].removeprefix("x").isdecimal() for name in names)


def absent(wanted: Sequence[str], found: Sequence[Feature | None]) -> InputError:
    name = wanted[found.index(None)].partition("=")[0]
    return InputError(f"there is no column {quoted(name)}, which the solution needs")


def category_rows(
    cells: Sequence[str], categories: Sequence[str]
) -> tuple[dict[str, list[int]], list[int]]:
    """The rows that hold each category, and the rows that hold none of them."""
    rows: dict[str, list[int]] = {category: [] for category in categories}
    folded = {category.casefold(): category for category in reversed(categories)}
    unseen: list[int] = []
    lists = {}
    for cell in set(cells):
        category = word(cell) if word(cell) in rows else folded.get(word(cell).casefold())
        lists[cell] = unseen if category is None else rows[category]
    for i, cell in enumerate(cells):
        lists[cell].append(i)
    return rows, unseen


def frame_values(column: Any) -> list[Any]:
    """A data frame's column. A short float stays short, since widening lengthens its decimal."""
    array = np.asarray(column)
    return list(array) if array.dtype in (np.float32, np.float16) else list(column)


def is_missing(value: Any) -> bool:
    """None, NaN and their like. pandas' NA answers a comparison with itself, not with True."""
    same = value == value
    return value is None or not (same is True or same is np.True_)


def unseen_note(cell: str, rows: int) -> str:
    others = f"; so are those of {rows - 1} more rows" if rows > 1 else ""
    return f"the category {quoted(word(cell))} is new, and counts as none of the known{others}"

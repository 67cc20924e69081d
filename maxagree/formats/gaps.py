"""Missing values: how they are spelled, and what becomes of their rows."""

from collections.abc import Collection, Mapping
from typing import Any

from maxagree.errors import InputError
from maxagree.exact.numbers import is_list, quoted
from maxagree.formats.categories import category
from maxagree.formats.classes import class_keys
from maxagree.formats.table import Table

Gaps = Mapping[int, list[int]]
"""For each column that lacks values, the positions of those cells."""


def listed_spellings(given: Any) -> tuple[str, ...] | None:
    """The option `missing`: a list, or a text such as `?,-999`."""
    if given is None:
        return None
    return tuple(category(str(x)) for x in (given if is_list(given) else str(given).split(",")))


def find_gaps(table: Table, j: int, spellings: Collection[str]) -> list[int]:
    """The cells of a column that have one of these spellings, which are in lower case."""
    cells = table.columns[j]
    absent = {cell for cell in set(cells) if category(cell).casefold() in spellings}
    return [k for k, cell in enumerate(cells) if cell in absent] if absent else []


def overwrite(table: Table, j: int, places: list[int], text: str) -> None:
    for k in places:
        table.columns[j][k] = text


def first_gap(table: Table, gaps: Gaps) -> tuple[int, int]:
    """Its position and its column."""
    j = min(gaps, key=lambda j: (table.row_of(gaps[j][0], j), j))
    return gaps[j][0], j


def refuse_gaps(table: Table, gaps: Gaps, text: Collection[int], advice: str) -> InputError:
    k, j = first_gap(table, gaps)
    cell = table.columns[j][k].strip()
    cause = f"the value is missing ({quoted(cell)})" if cell else "the value is missing"
    if cell and j in text:
        advice = f"if it is a category, give --missing '' or list other spellings; else {advice}"
    return InputError(f"{table.place(k, j)}: {cause}; {advice}")


def drop_gaps(table: Table, gaps: Gaps, label: int | None) -> None:
    place = table.place(*first_gap(table, gaps))
    dropped, total = {table.row_of(k, j) for j in gaps for k in gaps[j]}, len(table)
    if len(dropped) == total:
        raise InputError(f"every row has a missing value, from {place}")
    if label is not None:
        key, cells, unlabelled = class_keys([]), table.columns[label], set(gaps.get(label, ()))
        left = {key(cell) for i, cell in enumerate(cells) if i not in dropped}
        lost = (cells[i] for i in sorted(dropped - unlabelled) if key(cells[i]) not in left)
        if len(left) == 1 and (name := next(lost, None)):
            raise InputError(
                f"every row of the class {quoted(name)} has a missing value, from {place}; "
                "say with --missing how one is spelled, or leave the column out with --skip"
            )
    listed = ", ".join(str(i + 1) for i in sorted(dropped)[:10])
    more = ", ..." if len(dropped) > 10 else ""
    table.notes.append(f"dropped {len(dropped)} of {total} rows for missing values: {listed}{more}")
    table.drop_rows(dropped)

"""Decimal commas and thousands separators: one convention holds for a whole table."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted
from maxagree.formats.cells import looks_numeric, unusual
from maxagree.formats.table import Table

_MARKS = {".": ".", "point": ".", ",": ",", "comma": ","}
_OTHER = {".": ",", ",": "."}
# By decimal mark: the numbers in which the other mark separates thousands.
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}

Columns = Mapping[str, Mapping[int, list[str]]]
"""For the point and for the comma, the columns in which it occurs."""


def settle_decimal_mark(
    table: Table, numeric: list[int], given: str | None, usual: str | None = None
) -> str | None:
    """Rewrite these columns with decimal points, and return the mark that they had, if any.

    `usual` is the mark to assume if the table does not show its own.
    """
    for name in (given, usual):
        if name is not None and name not in _MARKS:
            raise InputError(f"the decimal mark must be point or comma, not {quoted(name)}")
    untyped = [j for j in numeric if j not in table.typed]
    columns = _by_mark(table, untyped)
    mark = _MARKS[given] if given else _shown(table, columns) or _MARKS.get(usual or "")
    mark = mark or _implied(table, columns, untyped)
    for j in columns[_OTHER[mark or "."]]:
        table.columns[j] = _without_thousands(table, j, mark or ".")
    for j in columns[","] if mark == "," else ():
        cells = table.columns[j]
        words = {cell for cell in unusual(cells) if not looks_numeric(cell)}
        table.columns[j] = [cell if cell in words else cell.replace(",", ".") for cell in cells]
    return mark and {".": "point", ",": "comma"}[mark]


def _by_mark(table: Table, chosen: Iterable[int]) -> Columns:
    texts = {j: "".join(table.columns[j]) for j in chosen}
    return {mark: {j: table.columns[j] for j in texts if mark in texts[j]} for mark in ".,"}


def _shown(table: Table, columns: Columns) -> str | None:
    """The mark that the cells show. 1,234 alone shows nothing; 1,5 and 0,234 do."""
    point, comma = (_first(columns, partial(_shows, mark), mark) for mark in ".,")
    if point and comma:
        (i, j), (k, n) = comma, point
        raise InputError(
            f"{table.place(i, j)}: {quoted(table.columns[j][i])} has a decimal comma, but "
            f"{quoted(table.columns[n][k])} in {table.place(k, n)} has a decimal point"
        )
    if point or comma:
        return "." if point else ","
    for mark, other in _OTHER.items():  # As in 1.200.000.
        if _first(columns, partial(_has_millions, mark), other):
            return mark
    return None


def _has_millions(mark: str, cell: str) -> bool:
    return cell.count(_OTHER[mark]) > 1 and bool(_GROUPED[mark].fullmatch(cell))


def _implied(table: Table, columns: Columns, used: list[int]) -> str | None:
    """The mark of a table in which each number that has one could be read in both ways."""
    point, comma = (_first(columns, looks_numeric, mark) for mark in ".,")
    if (doubtful := comma or point) is None:
        return None
    unused = _by_mark(table, set(range(len(table.columns))) - set(used))
    shown = [mark for mark in ".," if _first(unused, partial(_shows, mark), mark)]
    if len(shown) == 1:
        return shown[0]
    # Where commas part the cells, they mark no decimals.
    is_plain_csv = table.delimiter == "," and len(table.columns) > 1 and not comma
    if is_plain_csv and not any(map(_mixes_lengths, columns["."].values())):
        return "."
    i, j = doubtful
    raise InputError(
        f"{table.place(i, j)}: the {'comma' if comma else 'point'} in {quoted(table.columns[j][i])}"
        " may mark decimals or thousands; give --decimal comma or --decimal point"
    )


def _mixes_lengths(cells: list[str]) -> bool:
    """Whether 950 stands beside 1.234, or 5 beside 1.200: what pads decimals would write 5.000."""
    pointed = [cell for cell in cells if "." in cell]
    whole = [cell.lstrip("+-") for cell in cells if "." not in cell and cell != "0"]
    is_padded = any(cell.endswith("0") for cell in pointed)
    return bool(pointed) and any(is_padded or len(cell) == 3 for cell in whole)


def _shows(mark: str, cell: str) -> bool:
    """Whether a cell that has this mark is a number only if the mark is the decimal one."""
    other = _OTHER[mark]
    if not looks_numeric(cell):
        return False
    if other in cell:
        return bool(_GROUPED[mark].fullmatch(cell))
    return cell.count(mark) == 1 and not _GROUPED[other].fullmatch(cell)


def _first(columns: Columns, test: Callable[[str], bool], sign: str) -> tuple[int, int] | None:
    """The row and column of the first cell that has this sign and passes the test."""
    for j, cells in columns[sign].items():
        for i, cell in enumerate(cells):
            if sign in cell and test(cell):
                return i, j
    return None


def _without_thousands(table: Table, j: int, mark: str) -> list[str]:
    """A column that has the other mark, without it."""
    cells, other = table.columns[j], _OTHER[mark]
    grouped = [i for i, cell in enumerate(cells) if other in cell]
    for i in grouped:
        if not _GROUPED[mark].fullmatch(cells[i]):
            raise InputError(
                f"{table.place(i, j)}: {quoted(cells[i])} is not a number with the decimal mark "
                f"{mark!r}"
            )
    i = grouped[0]
    table.notes.append(
        f"{table.place(i, j)}: read {other!r} in {quoted(cells[i])} as marking thousands"
    )
    return [cell.replace(other, "") for cell in cells]

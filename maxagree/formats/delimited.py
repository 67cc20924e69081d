"""Delimited text as a table. The csv module splits; this chooses the delimiter."""

import csv
import math
import re
from array import array
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted
from maxagree.formats.cells import looks_numeric, ordinary
from maxagree.formats.headers import (
    Shape,
    find_start,
    is_comment,
    may_be_data,
    may_be_header,
    shape_of,
)
from maxagree.formats.options import Options
from maxagree.formats.source import check_size, split_lines
from maxagree.formats.table import LABEL, Table, are_positions

_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_TOTAL = {"total", "totals", "grand total", "sum"}

Row = tuple[int, list[str]]
"""A line number and the cells that start on that line."""


def read_delimited(text: str, options: Options) -> Table:
    lines = split_lines(text)
    delimiter = ";" if _is_one_column(lines, options) else _delimiter(lines, options.delimiter)
    sample = list(islice(_rows(lines, delimiter), _sample_size(lines)))
    if not sample:
        raise InputError("there are no rows")
    check_size(1, max(len(cells) for _, cells in sample))
    start, header = find_start([cells for _, cells in sample], options)
    if header and _lacks_index_name(header, [cells for _, cells in sample[start + 1 :]]):
        header = ["", *header]
    line, first = sample[start]
    width, above = len(header or first), start + bool(header)
    check_size(len(lines) - lines.count("") - above, width)
    rows = islice(_rows(lines, delimiter), above, None)
    shape = shape_of([cells for _, cells in sample[start:]])
    table = _collect(
        rows, width, shape, f"{'the header' if header else f'line {line}'} has {width}"
    )
    table.names, table.delimiter = header, delimiter
    if start:
        title = quoted(delimiter.join(sample[0][1]).strip(delimiter))
        more = f" and {start - 1} more" if start > 1 else ""
        table.notes.insert(0, f"skipped line {sample[0][0]} ({title}){more} above the table")
    _drop_empty_columns(table)
    _drop_total(table)
    if options.header is None:
        _refuse_doubtful_header(table, line, options)
    if table.names is not None:
        table.positional = are_positions(table.names)
        _read_declared_positive(table, table.names)
    return table


def _refuse_doubtful_header(table: Table, line: int, options: Options) -> None:
    if table.names is not None:
        is_doubtful = may_be_data(table.names, table.columns)
    else:
        is_settled = options.trained is not None and options.trained.encoding.header is False
        is_doubtful = not is_settled and may_be_header(table.columns)
    if is_doubtful:
        cells = table.names or [cells[0] for cells in table.columns]
        raise InputError(
            f"line {line} ({quoted(table.delimiter.join(cells))}) may be a header or a row; "
            "give --header or --no-header"
        )


def _read_declared_positive(table: Table, names: list[str]) -> None:
    """`write` names the positive class above the labels, if it is not the greater of the two."""
    if declared := re.fullmatch(rf"{LABEL} \(positive: (.+)\)", names[-1]):
        names[-1], table.label, table.positive = LABEL, len(names) - 1, declared[1]


def _lacks_index_name(header: list[str], rows: list[list[str]]) -> bool:
    """R's write.table numbers the rows, and leaves that column out of the header."""
    numbered = (len(row) == len(header) + 1 and row[0] == str(i) for i, row in enumerate(rows, 1))
    return len(rows) > 2 and all(numbered)


def _drop_empty_columns(table: Table) -> None:
    """Spreadsheets save blank columns beside a table. Those at its right shift no numbering."""
    names = table.names or [""] * len(table.columns)
    kept = [j for j, cells in enumerate(table.columns) if names[j] or any(map(str.strip, cells))]
    if gaps := sorted(set(range(kept[-1])) - set(kept)):
        table.notes.append(f"skipped the empty columns, from column {gaps[0] + 1}, in counting too")
    table.columns = [table.columns[j] for j in kept]
    table.names = table.names and [names[j] for j in kept]


def _drop_total(table: Table) -> None:
    """A spreadsheet's last row is no case if it is called Total, and is the sum of a column."""
    named = (cells for cells in table.columns if cells[-1].strip(" :").casefold() in _TOTAL)
    if len(table) < 3 or not any(cells.count(cells[-1]) == 1 for cells in named):
        return
    for cells in table.columns:
        numbers = [cell.strip().replace(",", ".") for cell in cells if cell.strip()]
        if cells[-1].strip() and ordinary(numbers):
            *terms, total = map(float, numbers)
            if total and math.isclose(math.fsum(terms), total, rel_tol=1e-9):
                table.columns = [column[:-1] for column in table.columns]
                table.lines = table.lines and table.lines[:-1]
                table.notes.append("skipped the last row, which is the total of the others")
                return


def _sample_size(lines: list[str]) -> int:
    """How many rows to look at for the layout: fewer if they are very long."""
    return 100 if sum(map(len, lines[:100])) < 200_000 else 10


def _reader(lines: Iterable[str], delimiter: str) -> Any:
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader((line + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True)


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """The rows that are not blank."""
    reader = _reader(lines, delimiter)
    line = 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                # An open quote swallows the rows below it, which must not pass for one label.
                if reader.line_num > line and any(_swallowed(cell, delimiter) for cell in cells):
                    raise InputError(f"line {line}: a quotation mark is not closed on this line")
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: a cell is too long or a quote is open ({error})") from None


def _swallowed(cell: str, delimiter: str) -> bool:
    later_lines = cell.split("\n")[1:]
    return any(looks_numeric(part) for line in later_lines for part in line.split(delimiter))


def _is_one_column(lines: list[str], options: Options) -> bool:
    """Whether a line such as 1,5 is one number, because a saved answer reads only one."""
    if options.trained is None or options.delimiter is not None:
        return False
    encoding, (first, *rest) = options.trained.encoding, lines[:100]
    expects_one = len(encoding.inputs) == 1 and (options.decimal or encoding.decimal) == "comma"
    has_one = "," not in first or looks_numeric(first)
    return expects_one and has_one and all(map(looks_numeric, filter(str.strip, rest)))


def _delimiter(lines: list[str], given: str | None) -> str:
    """The delimiter that splits the first lines into the greatest share of numbers."""
    if given is not None:
        given = _DELIMITER_NAMES.get(given, given)
        if len(given) != 1 or given in '"\r\n':
            raise InputError(f"the delimiter must be one character, tab or space, not {given!r}")
        return given
    sample = list(islice(filter(str.strip, lines), _sample_size(lines)))
    best = max("\t;|,", key=lambda delimiter: _share_of_numbers(sample, delimiter))
    share = _share_of_numbers(sample, best)
    # Spaces also occur inside cells, so they only compete with what may be a decimal comma.
    if (best == "," or share <= 0) and _share_of_numbers(sample, " ") > max(share, 0):
        return " "
    return best if share >= 0 else ","


def _share_of_numbers(lines: list[str], delimiter: str) -> float:
    """Among the cells of these lines; -1 if the delimiter does not split most of them."""
    try:
        rows = [cells[:200] for cells in _reader(lines, delimiter)]
    except csv.Error:
        return -1
    rows = [row for row in rows if any(map(looks_numeric, row))] or rows  # Titles have no say.
    if 2 * sum(len(row) > 1 for row in rows) < max(len(rows), 1):
        return -1
    split = [row for row in rows if len(row) > 1]
    filled = [cell for row in split for cell in row if cell.strip()]
    return sum(map(looks_numeric, filled)) / max(len(filled), 1) * len(split) / len(rows)


def _collect(rows: Iterator[Row], width: int, shape: Shape, expected: str) -> Table:
    flat: list[str] = []
    lines = array("q")
    comments = []
    for line, cells in rows:
        if cells[0][:1] == "#" and is_comment(cells, shape):
            comments.append(line)
            continue
        if len(cells) != width:
            if len(cells) < width or "".join(cells[width:]).strip():
                values = "1 value" if len(cells) == 1 else f"{len(cells)} values"
                raise InputError(f"row {len(lines) + 1} (line {line}) has {values}, but {expected}")
            del cells[width:]
        flat += cells
        lines.append(line)
    if not lines:
        raise InputError("there are no rows below the header")
    notes = [f"skipped the # comments, from line {comments[0]}"] if comments else []
    return Table([flat[j::width] for j in range(width)], lines=lines, notes=notes)

"""Weka's ARFF, dense or sparse, and KEEL's variant of it, which adds `@inputs` and `@outputs`."""

import re
from collections.abc import Iterator

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted
from maxagree.formats.source import check_size, split_lines
from maxagree.formats.table import WEIGHT, Table

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+" """.strip()
_UP_TO_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%])*+")
_ATTRIBUTE = re.compile(rf"({_QUOTED}|[^\s{{]++)\s*+(.+)")
_CELL = re.compile(rf"\s*+((?:[0-9]++\s++)?+(?:{_QUOTED})|[^,]*+)\s*+(,|$)")
_QUOTE = re.compile("['\"]")
_GAPS = ("?", "<null>")  # In quotes, these are values like any other.
_ROW_WEIGHT = re.compile(r"[,\s]\s*+\{([^{}\s]*+)\}$")


def read_arff(text: str) -> Table:
    """A nominal attribute holds categories, even if they are numbers, as in {58, 59}."""
    lines = _lines(text)
    declared, nominal = _header(lines)
    width = len(declared.columns)
    numbers, weights, sizes, sparse = [], [], [], False
    columns: list[int] = []
    texts: list[str] = []
    for row, (line, content) in enumerate(lines):
        weight = _ROW_WEIGHT.search(content) if content[-1] == "}" else None
        weights.append(weight[1] if weight else "1")
        content = content[: weight.start()].rstrip(", \t") if weight else content
        sparse |= content[:1] == "{"
        cells = (
            _sparse_row(content, width, line) if content[:1] == "{" else _row(content, width, line)
        )
        columns += cells
        texts += cells.values()
        check_size(row + 1, width, len(texts))
        sizes.append(len(cells))
        numbers.append(line)
    if not numbers:
        raise InputError("there are no rows below @data")
    rows = np.arange(len(numbers)).repeat(sizes)
    names = declared.names or []
    table = Table.of_entries(names, numbers, rows, np.array(columns, np.int64), texts)
    table.inputs, table.label = declared.inputs, declared.label
    for j, column in enumerate(table.columns):
        if j in nominal or _QUOTE.search("".join(column)):
            gaps = _GAPS if j in nominal else ()
            meanings = {cell: "" if cell in gaps else _unquoted(cell) for cell in set(column)}
            table.columns[j] = [meanings[cell] for cell in column]
    # Sparse files declare their words as {0, 1}, and such a column is its own encoding.
    table.categorical = {j for j in nominal if not (sparse and nominal[j] == ["0", "1"])}
    zeros = [nominal[j][0] if j in nominal else "0" for j in range(width)]
    filled = [j for j, zero in enumerate(zeros) if zero != "0" or not sparse]
    check_size(len(numbers), len(filled))
    for j in filled:
        table.fill(j, zeros[j])
    if set(weights) != {"1"} and table.names:
        table.names.append(WEIGHT)
        table.columns.append(weights)
    return table


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for line, content in enumerate(split_lines(text), start=1):
        if "%" in content and (kept := _UP_TO_COMMENT.match(content)):
            content = kept[0]
        if content := content.strip():
            yield line, content


def _header(lines: Iterator[tuple[int, str]]) -> tuple[Table, dict[int, list[str]]]:
    """The table without its rows, and the values of each nominal attribute."""
    names: list[str] = []
    nominal: dict[int, list[str]] = {}
    table = Table([], names)
    for line, content in lines:
        keyword, rest = (*content.split(maxsplit=1), "")[:2]
        keyword = keyword.casefold()
        if keyword == "@data" and names:
            return table, nominal
        if keyword == "@attribute" and (attribute := _ATTRIBUTE.fullmatch(rest)):
            name, kind = attribute.groups()
            if kind.casefold() == "relational":
                raise InputError(f"line {line}: a relational attribute does not fit in a table")
            names.append(_unquoted(name))
            check_size(1, len(names))
            table.columns.append([])
            if kind[0] == "{":
                nominal[len(names) - 1] = list(map(_unquoted, _cells(kind.strip("{}"), line)))
        elif keyword in ("@inputs", "@input"):
            table.inputs = [table.find(_unquoted(name)) for name in _cells(rest, line)]
        elif keyword in ("@outputs", "@output"):
            outputs = [table.find(_unquoted(name)) for name in _cells(rest, line)]
            table.label = outputs[0] if len(outputs) == 1 else None
        elif keyword != "@relation":
            expected = "'@attribute NAME TYPE' or '@data'" if names else "'@attribute NAME TYPE'"
            raise InputError(f"line {line}: expected {expected}, not {quoted(content)}")
    raise InputError("there is no line '@data'")


def _row(content: str, width: int, line: int) -> dict[int, str]:
    cells = _cells(content, line)
    if len(cells) == 1 < width:  # Weka also takes tabs and spaces between values.
        cells = re.findall(rf"{_QUOTED}|\S+", content)
    if cells[width:] == [""]:
        cells.pop()
    if len(cells) != width:
        raise InputError(f"line {line} has {len(cells)} values, for {width} attributes")
    return dict(enumerate(cells))


def _sparse_row(content: str, width: int, line: int) -> dict[int, str]:
    if content[-1] != "}":
        raise InputError(f"line {line}: the sparse row lacks its closing brace")
    cells: dict[int, str] = {}
    for entry in filter(None, _cells(content[1:-1], line)):
        index, *value = entry.split(None, 1)
        if not (value and index.isdecimal() and len(index) < 9 and (j := int(index)) < width):
            raise InputError(f"line {line}: {quoted(entry)} is no index below {width} with a value")
        if j in cells:
            raise InputError(f"line {line}: index {index} appears twice")
        cells[j] = value[0]
    return cells


def _cells(content: str, line: int) -> list[str]:
    """Split at the commas that are outside quotes."""
    if "'" not in content and '"' not in content:
        return [cell.strip() for cell in content.split(",")]
    cells, position = [], 0
    while cell := _CELL.match(content, position):
        cells.append(cell[1].strip())
        if cell[1][:1] in ("'", '"') and not re.fullmatch(_QUOTED, cell[1]):
            break
        if not cell[2]:
            return cells
        position = cell.end()
    if len(cells) <= 1 and "," not in re.sub(_QUOTED, "", content):
        return [content]
    raise InputError(f"line {line}: a quotation mark is not closed, or has text after it")


def _unquoted(cell: str) -> str:
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        return re.sub(r"\\(.)", r"\1", cell[1:-1])
    return cell

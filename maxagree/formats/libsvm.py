"""LIBSVM's sparse rows: `label index:value index:value ...`, where an absent value is 0."""

import re
from collections import defaultdict

from maxagree import limits
from maxagree.errors import InputError
from maxagree.exact.numbers import quoted
from maxagree.formats.source import check_size, split_lines
from maxagree.formats.table import LABEL, Table

_ENTRY = re.compile(r"([0-9]{1,18}):([^:,]+)")


def read_libsvm(text: str) -> Table:
    """Indices start at 1, unless the file uses index 0. A query number, `qid:`, is no feature."""
    labels: list[str] = []
    lines: list[int] = []
    cells: dict[int, list[str]] = defaultdict(list)
    support: dict[int, list[int]] = defaultdict(list)
    entries = 0
    for line, content in enumerate(split_lines(text), start=1):
        if not (tokens := content.partition("#")[0].split()):
            continue
        if ":" in tokens[0] or "," in tokens[0]:
            raise InputError(f"line {line}: {quoted(tokens[0])} is not a single label")
        row, entries = len(labels), entries + len(tokens)
        check_size(row + 1, 1, entries)
        for token in tokens[1:]:
            if not (entry := _ENTRY.fullmatch(token)):
                if token.startswith("qid:"):
                    continue
                raise InputError(f"line {line}: {quoted(token)} is not of the form index:value")
            index = int(entry[1])
            if index >= limits.MAX_COLUMNS:
                raise InputError(
                    f"line {line}: index {index} is past the limit of {limits.MAX_COLUMNS} columns"
                )
            if support[index][-1:] == [row]:
                raise InputError(f"line {line}: index {index} appears twice")
            support[index].append(row)
            cells[index].append(entry[2])
        labels.append(tokens[0])
        lines.append(line)
    if not labels:
        raise InputError("there are no rows")
    indices = range(0 if 0 in cells else 1, max(cells, default=0) + 1)
    return Table(
        [*(cells[index] for index in indices), labels],
        [*(f"x{index}" for index in indices), LABEL],
        lines,
        support={j: support[index] for j, index in enumerate(indices)},
        typed=set(range(len(indices))),
        positional=True,
        open_ended=True,
    )

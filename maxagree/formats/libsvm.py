"""LIBSVM's sparse rows: `label index:value index:value ...`, where an absent value is 0."""

import re

import numpy as np

from maxagree import limits
from maxagree.errors import InputError
from maxagree.exact.numbers import quoted
from maxagree.formats.cells import leading_integers
from maxagree.formats.source import check_size, split_lines
from maxagree.formats.table import LABEL, Table

_QUERY = re.compile(r"\sqid:\S*")
_ENTRIES = re.compile(r"(?:\s*+[0-9]{1,18}+:[^:,\s]++(?!\S))*+")


def read_libsvm(text: str) -> Table:
    """Indices start at 1, unless the file uses index 0. A query number, `qid:`, is no feature."""
    labels, lines, listed = [], [], []
    for line, content in enumerate(split_lines(text), start=1):
        if not (parts := _QUERY.sub("", content.partition("#")[0].strip()).split(maxsplit=1)):
            continue
        label, entries = (*parts, "")[:2]
        if ":" in label or "," in label:
            raise InputError(f"line {line}: {quoted(label)} is not a single label")
        if rest := _ENTRIES.sub("", entries, count=1).split():
            raise InputError(f"line {line}: {quoted(rest[0])} is not of the form index:value")
        labels.append(label)
        lines.append(line)
        listed.append(entries)
    if not labels:
        raise InputError("there are no rows")
    sizes = [entries.count(":") for entries in listed]
    check_size(len(labels), 1, len(labels) + sum(sizes))
    words = " ".join(listed).replace(":", " ").split()
    rows, indices = np.arange(len(labels)).repeat(sizes), leading_integers(words[::2])
    if (past := indices >= limits.MAX_COLUMNS).any():
        raise InputError(
            f"line {lines[rows[past][0]]}: index {indices[past][0]} is past the limit of "
            f"{limits.MAX_COLUMNS} columns"
        )
    places = np.sort(rows * limits.MAX_COLUMNS + indices)
    if len(twice := places[1:][np.diff(places) == 0]):
        row, index = divmod(twice[0], limits.MAX_COLUMNS)
        raise InputError(f"line {lines[row]}: index {index} appears twice")
    first = indices.min(initial=1)
    names = [f"x{index}" for index in range(first, indices.max(initial=0) + 1)]
    table = Table.of_entries(names, lines, rows, indices - first, words[1::2])
    table.columns.append(labels)
    table.names, table.positional, table.open_ended = [*names, LABEL], True, True
    return table

"""A table of text cells, which every reader of tables produces."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import compress, pairwise
from typing import Any

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted
from maxagree.formats.source import check_size
from maxagree.problems.labels import some

LABEL = "label"
WEIGHT = "row_weight"  # A column called just "weight" is usually a measurement.


def are_positions(names: Sequence[str]) -> bool:
    """Whether these are the 0, 1, 2 that pandas gives to columns without names."""
    numbered = [name for name in names if name not in ("", LABEL)]
    return all(name == str(j) for j, name in enumerate(numbered))


@dataclass
class Table:
    """Columns of text, with enough about their origin to name any cell in an error."""

    columns: list[list[str]]
    names: list[str] | None = None
    lines: Sequence[int] | None = None
    """The line of the file on which each row starts."""
    rows: list[int] | None = None
    """The numbers, from 1, of the rows that remain, if any were dropped."""
    delimiter: str = ","
    notes: list[str] = field(default_factory=list)
    support: dict[int, np.ndarray] = field(default_factory=dict)
    """For a sparse column, the row of each of its cells. Its other rows hold 0."""
    label: int | None = None
    """The label column, if the format declares one."""
    positive: str | None = None
    """The positive class, if the file declares it."""
    inputs: list[int] | None = None
    """The coordinate columns, if the format declares them."""
    categorical: set[int] = field(default_factory=set)
    """The columns that are declared as categories. In those, only an empty cell is missing."""
    typed: set[int] = field(default_factory=set)
    """The columns in which the format fixes the decimal mark as a point."""
    positional: bool = False
    """Whether the names only number the columns, as the 0, 1, 2 of pandas do."""
    open_ended: bool = False
    """Whether columns that the file never mentions are 0, as in LIBSVM."""
    values: list[list[Any]] | None = None
    """The objects that the cells spell, if they come from a data frame."""

    @staticmethod
    def of_entries(
        names: list[str],
        lines: Sequence[int],
        rows: np.ndarray,
        columns: np.ndarray,
        cells: list[str],
    ) -> Table:
        """A sparse table of a format that fixes the decimal mark. The entries come row by row."""
        order = np.argsort(columns, kind="stable")
        sizes = np.bincount(columns, minlength=len(names))
        rows, cells = rows[order], np.array(cells, dtype=object)[order].tolist()
        spans = list(pairwise([0, *sizes.cumsum().tolist()]))
        table = Table([cells[a:b] for a, b in spans], names, lines, typed=set(range(len(names))))
        table.support = {j: rows[a:b] for j, (a, b) in enumerate(spans)}
        return table

    def __len__(self) -> int:
        if self.rows is not None:
            return len(self.rows)
        return len(self.columns[0] if self.lines is None else self.lines)

    def name(self, j: int) -> str:
        if self.names and self.names[j]:
            return self.names[j]
        # The nameless index that pandas writes may stand beside a column that is called x1.
        return f"column {j + 1}" if f"x{j + 1}" in (self.names or ()) else f"x{j + 1}"

    def column(self, j: int) -> str:
        return f"column {quoted(self.names[j]) if self.names and self.names[j] else j + 1}"

    def row_of(self, k: int, j: int) -> int:
        """The row, from 0, of cell k of column j."""
        return int(self.support[j][k]) if j in self.support else k

    def place(self, k: int, j: int) -> str:
        i = self.row_of(k, j)
        row = i + 1 if self.rows is None else self.rows[i]
        line = "" if self.lines is None else f" (line {self.lines[row - 1]})"
        return f"row {row}{line}, {self.column(j)}"

    def fill(self, j: int, zero: str = "0") -> None:
        """Write out the cells that a sparse column leaves out."""
        if j in self.support:
            cells = np.full(len(self), zero, dtype=object)
            cells[self.support.pop(j)] = np.array(self.columns[j], dtype=object)
            self.columns[j] = cells.tolist()

    def fill_all(self, columns: Collection[int]) -> None:
        check_size(len(self), len(columns))
        for j in columns:
            self.fill(j)

    def add_zeros(self, names: list[str]) -> None:
        """Add sparse columns with no cells."""
        self.names = [*(self.names or [""] * len(self.columns)), *names]
        for j in range(len(self.columns), len(self.names)):
            self.columns.append([])
            self.support[j] = np.zeros(0, np.int64)

    def drop_rows(self, dropped: set[int]) -> None:
        is_kept = ~np.isin(np.arange(len(self)), list(dropped))
        new_rows, kept = is_kept.cumsum() - 1, is_kept.tolist()
        for j, cells in enumerate(self.columns):
            left = is_kept[self.support[j]] if j in self.support else kept
            self.columns[j] = list(compress(cells, left))
        self.support = {j: new_rows[rows[is_kept[rows]]] for j, rows in self.support.items()}
        self.values = self.values and [list(compress(column, kept)) for column in self.values]
        self.rows = (np.flatnonzero(is_kept) + 1).tolist()

    def named(self, name: str) -> int | None:
        """The column with this name, in any letter case unless one has it exactly."""
        names = self.names or []
        found = [j for j, other in enumerate(names) if other == name] or [
            j for j, other in enumerate(names) if other.casefold() == name.casefold()
        ]
        if len(found) > 1:
            raise InputError(
                f"columns {found[0] + 1} and {found[1] + 1} are both called {quoted(name)}; "
                "choose by number"
            )
        return found[0] if found else None

    def find(self, key: str | int) -> int:
        """The column with this name, or else this number from 1."""
        if (j := self._lookup(key)) is not None:
            return j
        choice = f"a number from 1 to {len(self.columns)}"
        if self.names:
            choice += f" or one of {some(self.names, 12)}"
        raise InputError(f"there is no column {quoted(key)}; give {choice}")

    def find_all(self, keys: str | int | Sequence[str | int]) -> list[int]:
        """The columns in a list, or in a text such as `age,4-7,mass-height`."""
        if isinstance(keys, str) and self.named(keys.strip()) is None:
            keys = keys.split(",")
        listed = [keys] if isinstance(keys, str | int) else keys
        # Looking each name up among all columns would be slow for a long list.
        counts = Counter(self.names or ())
        unique = {
            name: [j] for j, name in enumerate(self.names or ()) if name and counts[name] == 1
        }
        return [
            j
            for key in listed
            for j in (isinstance(key, str) and unique.get(key.strip())) or self._range(key)
        ]

    def _range(self, key: str | int) -> Sequence[int]:
        if isinstance(key, str) and self._lookup(key) is None:
            for dash in re.finditer("-", key):
                first, last = self._lookup(key[: dash.start()]), self._lookup(key[dash.end() :])
                if first is not None and last is not None:
                    if first > last:
                        raise InputError(f"the range of columns {quoted(key)} runs backwards")
                    return range(first, last + 1)
        return [self.find(key)]

    def _lookup(self, key: str | int) -> int | None:
        text = str(key).strip()
        if isinstance(key, str) and (j := self.named(text)) is not None:
            return j
        is_number = text.isdecimal() and len(text) < 9 and 1 <= int(text) <= len(self.columns)
        return int(text) - 1 if is_number else None

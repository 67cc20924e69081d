"""A table of voters: one column of names, and one of weights."""

from fractions import Fraction
from functools import partial
from typing import NamedTuple

from maxagree.errors import InputError
from maxagree.files import FilePath
from maxagree.formats.cells import looks_numeric, ratios, untypeset
from maxagree.formats.delimited import read_delimited
from maxagree.formats.marks import settle_decimal_mark
from maxagree.formats.options import Options
from maxagree.formats.source import decode, naming, read_bytes
from maxagree.formats.table import Table

_WEIGHT_NAMES = ("weight", "weights", "votes", "seats", "shares")


class Voters(NamedTuple):
    names: list[str]
    weights: list[Fraction]
    notes: list[str]
    """Whatever was skipped or reinterpreted."""


def read_voters(path: FilePath, options: Options) -> Voters:
    """`options.label` may choose the column of names, and `options.weight` that of weights."""
    with naming(path):
        table = read_delimited(decode(read_bytes(path), options.encoding), options)
        if not table.columns or not table.columns[0]:
            raise InputError("there are no voters")
        named = None if options.label is None else table.find(options.label)
        j = _weight_column(table, named) if options.weight is None else table.find(options.weight)
        table.columns[j] = list(map(untypeset, table.columns[j]))
        settle_decimal_mark(table, [j], options.decimal)
        above, below = ratios(table.columns[j], partial(table.place, j=j))
    weights = list(map(Fraction, above.tolist(), below.tolist()))
    if named is None:
        others = [k for k in range(len(table.columns)) if k != j]
        named = min(others, key=lambda k: _is_numeric(table.columns[k]), default=None)
    given = [""] * len(weights) if named is None else table.columns[named]
    names = [name.strip() or f"voter {i}" for i, name in enumerate(given, start=1)]
    return Voters(names, weights, table.notes)


def _is_numeric(cells: list[str]) -> bool:
    """Whether most cells are numbers. A stray word among them then gets an error of its own."""
    return 2 * sum(map(looks_numeric, cells)) >= len(cells)


def _weight_column(table: Table, named: int | None) -> int:
    called = [j for name in _WEIGHT_NAMES if (j := table.named(name)) is not None]
    numeric = [j for j, cells in enumerate(table.columns) if j != named and _is_numeric(cells)]
    match called or numeric:
        case [j]:
            return j
        case []:
            raise InputError("no column holds numbers, so there are no weights")
        case several:
            choice = " or ".join(map(table.column, several[:5]))
            raise InputError(f"the weights may be in {choice}: choose with --weight")

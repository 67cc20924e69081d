"""What a reader is told, and what it hands back.

The command line builds its flags from `Options`, so this module imports nothing that is slow.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from maxagree.problems import Problem
    from maxagree.problems.columns import Encoding

FORMATS = ("csv", "arff", "libsvm", "npy", "json", "cnf", "wcnf", "graph")
POINT_PROBLEMS = ("bsh", "bshh", "bshem", "dhem", "dob")
PROBLEM_NAMES = (*POINT_PROBLEMS, "max2sat", "maxcut", "qubo")

ColumnList = str | Sequence[str | int] | None
"""Names, or numbers from 1, or ranges such as `2-10`."""


def _option(metavar: str, text: str, **argument: Any) -> Any:
    """An option with a value. Its metadata are the keywords of argparse's `add_argument`."""
    return field(default=None, metadata={"metavar": metavar, "help": text, **argument})


def _switch(text: str) -> Any:
    return field(default=False, metadata={"action": "store_true", "help": text})


class Trained(NamedTuple):
    """How the table was read that a saved answer came from."""

    encoding: Encoding
    positive: Any = None


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keywords of `read`, which are also the commands' flags. None leaves it to the file."""

    problem: str | None = _option(
        "P",
        f"{', '.join(PROBLEM_NAMES)} (default: bsh for a table, otherwise the input's own)",
        type=str.lower,
        choices=PROBLEM_NAMES,
    )
    radius: Any = _option("R", "the ball's radius, for dob (default: 1)")
    label: str | int | None = _option("COLUMN", "the labels' column, by name or number from 1")
    positive: Any = _option("CLASS", "set this class against all others")
    columns: ColumnList = _option("A,B,...", "the coordinates, such as 2-10 (default: all but ids)")
    skip: ColumnList = _option("A,B,...", "columns to leave out")
    one_hot: bool = _switch("make a 0/1 coordinate of each category of text")
    thresholds: int | None = _option(
        "N", "make yes/no coordinates: N cuts of each number, and categories and gaps", type=int
    )
    numeric: ColumnList = _option("A,B,...", "take these columns as numbers, not as categories")
    weight: str | int | None = _option("COLUMN", "a column of positive integer weights")
    balanced: bool = _switch("weigh the two classes equally")
    missing: Any = _option("A,B,...", "how a missing value is spelled, in place of NA, ? and so on")
    drop_missing: bool = _switch("skip rows with a missing value")
    maximize: bool = _switch("seek the greatest x'Qx of a QUBO, not the least")
    soften: bool = _switch("read hard clauses as very heavy soft ones")
    header: bool | None = field(default=None, metadata={"help": "the first row names the columns"})
    delimiter: str | None = _option("CHAR", "one character, tab or space")
    decimal: str | None = _option("MARK", "point or comma")
    encoding: str | None = _option("NAME", "such as cp1252 (default: utf-8 or utf-16)")
    format: str | None = _option("F", ", ".join(FORMATS))
    trained: Trained | None = None
    """Read the rows as this answer's were read, unless `columns` asks for others."""

    @property
    def encodes_text(self) -> bool:
        return self.one_hot or self.thresholds is not None


class Reading(NamedTuple):
    problem: Problem
    row_numbers: Sequence[int] | None = None
    """Each item's place among the file's rows, from 1, if some rows were left out."""
    notes: Sequence[str] = ()
    """Whatever was skipped or reinterpreted: the user must be told."""

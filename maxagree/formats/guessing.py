"""Which column is the label, and which only tell the rows apart, if the user has not said.

Where the table says enough, that decides. Otherwise it is refused, with the option that settles it.
"""

import re
from collections.abc import Collection, Iterator
from typing import Any

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted
from maxagree.formats.cells import MISSING_NUMBERS, MISSING_WORDS, looks_numeric, ordinary
from maxagree.formats.classes import class_keys
from maxagree.formats.table import Table

_LABEL_WORDS = {"class", "classes", "label", "labels", "target", "outcome", "diagnosis", "survived"}
# These may as well name a feature, and so may a longer name with a label's word in it.
_DOUBTFUL_WORDS = _LABEL_WORDS | {"response", "result"}
# Binary columns that are seldom the label: sex, a mere letter, and the first of a numbered series.
_FEATURE_NAME = re.compile(r"sex|gender|(is_?)?(fe)?male|[a-xz]|\D*0*[01]", re.I)
_ID_NAME = re.compile(
    r"(.* )?(id|uuid|guid|identifier)|id( (?!value).+|\d)|[pu]id|#|idx|index|no|nr|seqn"
    r"|unnamed 0( \d+)?|level 0|sample code number"
    r"|(row|obs|observation|case|patient|subj|subject|participant|respondent|record|sample|serial)"
    r"( ?(id|no|nr|num|number|#|names?|index))?"
    r"|(s|sl|sr|customer|client|user|member|person|passenger|student|employee|account|loan|order"
    r"|invoice|transaction|item) ?(id|no|nr|num|number|#)"
)
_WHOLE = re.compile(r"[+-]?\d{1,40}(?:[.,]0+)?")
_FEW_ROWS = 5  # In a shorter table, any column may have two values or count upwards by chance.
_MANY_ROWS = 20  # From here on, a column that holds 1 to n in any order is no coincidence.


def _words(name: str) -> list[str]:
    """The words of a name such as `patient_id` or `PatientID`, in lower case."""
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def is_label_name(name: str) -> bool:
    words = _words(name)
    return bool(words) and _LABEL_WORDS.issuperset(words)


def is_id(table: Table, j: int) -> bool:
    """Whether a column tells the rows apart, and has the name of an id or, as in R, none."""
    if not table.names or j in table.support:
        return False
    is_index = j == 0 and not table.names[0]
    if not is_index and not _ID_NAME.fullmatch(" ".join(_words(table.names[j]))):
        return False
    values = {cell.strip() for cell in table.columns[j]}
    if is_index and len(values) < 0.9 * len(table):
        raise InputError(
            "column 1 has no name, and may be an index; leave it out with --skip 1, "
            "or name it in --columns"
        )
    if any(looks_numeric(value) and not _WHOLE.fullmatch(value) for value in values):
        return False
    return _mostly_distinct(table.columns[j])


def _mostly_distinct(cells: list[str]) -> bool:
    """A few cases may come twice, or lack their id."""
    present = [cell for cell in map(str.strip, cells) if cell]
    repeats = len(present) - len(set(present))
    return repeats <= (max(len(present) // 10, 1) if len(present) >= _FEW_ROWS else 0)


def holds_names(table: Table, j: int) -> bool:
    """Whether a column of text has a category for each row, with which any labels can be fitted."""
    if ordinary(table.columns[j]):
        return False
    cells = list(filter(None, map(str.strip, table.columns[j])))
    if len(cells) < _FEW_ROWS or len(set(cells)) < len(cells) - len(cells) // _MANY_ROWS * 2:
        return False
    if 2 * sum(map(looks_numeric, cells)) > len(cells):
        return False
    if 2 * sum(cell[0].isalpha() for cell in cells) < len(cells):
        raise InputError(
            f"{table.column(j)} holds text such as {quoted(cells[0])}, which differs from row to "
            "row; write it as plain numbers, or leave it out with --skip"
        )
    return True


def is_weight(table: Table, j: int) -> bool:
    """Fractional sample weights are still no coordinate, so they are taken, and then refused."""
    name = table.names[j].casefold() if table.names else ""
    return name == "sample_weight" or (name == "multiplicity" and _is_whole(table, j))


def _is_whole(table: Table, j: int) -> bool:
    return all(map(_WHOLE.fullmatch, map(str.strip, table.columns[j])))


def refuse_row_counter(table: Table, j: int) -> None:
    """Without a header, nothing tells the rows' numbers from a measurement that counts upwards."""
    cells = table.columns[j]
    if len(cells) < _FEW_ROWS or not _is_whole(table, j):
        return
    numbers = [int(re.split("[.,]", cell)[0]) for cell in cells]
    rows, span = len(numbers), max(numbers) - min(numbers) + 1
    if len(set(numbers)) < rows:
        return
    if numbers == sorted(numbers):
        counts = span <= rows + rows // _MANY_ROWS * 5  # Some rows may have been taken out.
    else:
        counts = span == rows >= _MANY_ROWS and min(numbers) <= 1
    if counts:
        raise InputError(
            f"{table.column(j)} counts the rows; leave it out with --skip {j + 1}, "
            "or name it in --columns"
        )


def guess_label(table: Table, columns: list[int], taken: Collection[int], positive: Any) -> int:
    """The label among these columns, of which the user has `taken` some as coordinates."""
    last = columns[-1]
    free = [j for j in columns[:-1] if j not in taken and j not in table.support]

    def fits(j: int) -> bool:
        if positive is None:
            return _has_two_classes(table, j)
        return class_keys([])(positive) in _classes(table, j)

    def is_binary(j: int) -> bool:
        return _has_two_classes(table, j) and fits(j)

    last_is_named = last not in taken and _may_name_label(table, last)
    named = [j for j in free if _names_label(table, j) and fits(j)]
    if named:
        rivals = named[1:]
        if last_is_named or (not is_binary(named[0]) and last not in taken and fits(last)):
            rivals.append(last)
        return _only(table, [named[0], *rivals])
    if last_is_named:
        return last
    rivals = [j for j in free if _may_name_label(table, j) and is_binary(j)]
    if last in taken or not fits(last):
        if not rivals and positive is None and _is_measured(table, last):
            binary = [j for j in free if is_binary(j)]
            if len(binary) == 1 and not _FEATURE_NAME.fullmatch(table.name(binary[0])):
                return binary[0]
        return _only(table, rivals or [last])
    first = columns[0]
    if first in free and first not in rivals and is_binary(first) and _stands_out(table, first):
        rivals.insert(0, first)
    return _only(table, [*rivals, last])


def label_to_skip(table: Table, columns: list[int]) -> int | None:
    """For a problem without labels: the column that is one all the same, and so no coordinate."""
    named = [j for j in columns if table.names and is_label_name(table.names[j])]
    for j in named:
        if not _has_two_classes(table, j):
            raise InputError(
                f"{table.column(j)} may be a label; leave it out with --label, "
                "or name it in --columns"
            )
    return _only(table, named) if named else None


def _only(table: Table, candidates: list[int]) -> int:
    if len(candidates) > 1:
        choice = " or ".join(map(table.column, candidates[:4]))
        raise InputError(f"the label may be {choice}; choose with --label")
    return candidates[0]


def _names_label(table: Table, j: int) -> bool:
    names = table.names or []
    if names and names[j].casefold() == "y":  # Beside an x, it is an axis.
        return "x" not in map(str.casefold, names) and _has_two_classes(table, j)
    return bool(names) and is_label_name(names[j])


def _may_name_label(table: Table, j: int) -> bool:
    words = _words(table.names[j]) if table.names else []
    return not _DOUBTFUL_WORDS.isdisjoint(words) or _names_label(table, j)


def _is_measured(table: Table, j: int) -> bool:
    """Whether a column holds too many numbers, or too fine ones, for them to be classes."""
    values = set(_classes(table, j))
    if len(values) < _FEW_ROWS or any(isinstance(value, str) for value in values):
        return False
    return len(values) >= _MANY_ROWS or not all(isinstance(value, int) for value in values)


def _stands_out(table: Table, j: int) -> bool:
    """Whether a first column, if it has two values, is as likely to be the label as the last."""
    if len(table) < _FEW_ROWS or not MISSING_NUMBERS.isdisjoint(_spellings(table, j) - {"", "?"}):
        return False
    if table.names is not None:
        return not _FEATURE_NAME.fullmatch(table.names[j])
    return j + 2 < len(table.columns) and _spellings(table, j + 1) != _spellings(table, j)


def _spellings(table: Table, j: int) -> set[str]:
    return {cell.strip().casefold() for cell in set(table.columns[j])}


def _classes(table: Table, j: int) -> Iterator[Any]:
    """The class of each distinct cell, one by one: to convert all measurements would be slow."""
    zeros = {"0"} if len(table.columns[j]) < len(table) else set()
    spellings = (cell.strip().casefold() for cell in zeros.union(table.columns[j]))
    return map(class_keys([]), (cell for cell in spellings if cell not in MISSING_WORDS))


def _has_two_classes(table: Table, j: int) -> bool:
    seen = set()
    for key in _classes(table, j):
        seen.add(key)
        if len(seen) > 2:
            break
    return len(seen) == 2

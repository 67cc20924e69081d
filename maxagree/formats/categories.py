"""Which columns hold categories, what those are, and which rows hold each."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted
from maxagree.formats.cells import MISSING_NUMBERS, TRUTH_VALUES, looks_numeric, ordinary, unusual
from maxagree.formats.classes import class_keys
from maxagree.formats.table import Table
from maxagree.problems.columns import word

# Doors of 2, 3, 4 and 5more are categories. Text among more numbers than this, or among numbers
# that are not whole, is a typing error.
_MOST_NUMERIC_CATEGORIES = 10
_ZERO_DECIMALS = re.compile(r"([+-]?[0-9]+)[.,](?!000$)0+")  # But 2.000 may be two thousand.
_AMOUNT = re.compile(r"[-+]?[$€£¥]\s?[-+]?[\d.,]+|[-+]?[\d.,]+\s?[%$€£¥]")


def category(cell: str) -> str:
    """A cell without its padding. A program that holds codes as floats writes 2 as 2.0."""
    text = word(cell)
    return whole[1] if (whole := _ZERO_DECIMALS.fullmatch(text)) else text


def find_text(table: Table, columns: Iterable[int], truth_values: bool) -> set[int]:
    """The columns that hold text. `truth_values` says whether true and false count as text."""
    found = set()
    for j in (j for j in columns if not ordinary(table.columns[j])):
        if all(category(cell).casefold() in MISSING_NUMBERS for cell in unusual(table.columns[j])):
            continue
        cells = set(map(category, set(table.columns[j])))
        cells = {cell for cell in cells if cell.casefold() not in MISSING_NUMBERS}
        if truth_values and cells and all(cell.casefold() in TRUTH_VALUES for cell in cells):
            found.add(j)
        numbers = set(filter(looks_numeric, cells))
        words = sorted(cells - numbers)
        are_codes = len(numbers) <= _MOST_NUMERIC_CATEGORIES and all(map(str.isalnum, numbers))
        if not words or (len(numbers) > len(words) and not are_codes):
            continue
        if len(words) > _MOST_NUMERIC_CATEGORIES and all(map(_AMOUNT.fullmatch, words)):
            raise InputError(
                f"{table.column(j)} holds amounts such as {quoted(words[0])}; write them as plain "
                "numbers, or leave it out with --skip"
            )
        found.add(j)
        if numbers:
            table.notes.append(
                f"{table.column(j)} holds {quoted(words[0])}, so its numbers are categories too"
            )
    return found


def find_categories(table: Table, j: int) -> list[str]:
    """The categories of a column whose gaps are empty cells, each in its commonest spelling."""
    spellings: Counter[str] = Counter()
    for cell, count in Counter(table.columns[j]).items():
        spellings[word(cell)] += count
    del spellings[""]
    names = list(dict.fromkeys(category(name) for name, _ in spellings.most_common()))
    if j in table.categorical:  # What is declared is no slip: 250 and 250.0 are two diagnoses.
        return sorted(names if len(names) == len(spellings) else spellings)
    # Red and red are one colour, but Aa and AA are two genotypes.
    commonest = {_loosely(name): name for name in reversed(names)}
    if len(commonest) == len(names) or _has_letter_codes(names):
        return sorted(names)
    slip = next(name for name in names if commonest[_loosely(name)] != name)
    meant = commonest[_loosely(slip)]
    table.notes.append(f"{table.column(j)}: read {quoted(slip)} as {quoted(meant)}")
    return sorted(commonest.values())


def _has_letter_codes(names: list[str]) -> bool:
    """Whether letter case is all that tells apart two codes such as a and A, or AaBb and AABb."""
    counts = Counter(map(str.casefold, names))
    return any(count > 1 and re.fullmatch(r".|(?:(.)\1)+", name) for name, count in counts.items())


def _loosely(name: str) -> str:
    """Equal for spellings that differ only in letter case, width, spaces or a closing point."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().rstrip(".").split())


def category_codes(cells: Sequence[str], categories: Sequence[str]) -> np.ndarray:
    """For each cell, the position of its category in any spelling; or -1."""
    class_key = class_keys([])

    def key(cell: str) -> Any:
        return class_key(_loosely(cell) or cell)

    exact = {name: k for k, name in enumerate(categories)}
    loose = {key(name): k for name, k in reversed(exact.items())}
    codes = {
        cell: exact.get(word(cell), exact.get(category(cell), loose.get(key(cell), -1)))
        for cell in set(cells)
    }
    return np.fromiter(map(codes.__getitem__, cells), np.int64, len(cells))

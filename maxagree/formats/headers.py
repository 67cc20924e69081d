"""Telling a table's title, its header and its first row apart.

A column is numeric if most of its cells are numbers. The header is the first row that has words,
and no numbers, above the numeric columns. A row is passed over as a title only if it cannot be a
damaged row of data, so that a fault is reported and not skipped.
"""

import re
from collections import Counter
from itertools import pairwise, takewhile
from typing import NamedTuple

from maxagree.errors import InputError
from maxagree.formats.cells import MISSING_NUMBERS, looks_numeric, ordinary
from maxagree.formats.guessing import is_label_name
from maxagree.formats.options import Options
from maxagree.formats.table import LABEL


class Shape(NamedTuple):
    """What the rows of data look like."""

    width: int
    used: list[int]
    """The columns that are not blank."""
    numeric: list[int]

    def fits(self, cells: list[str]) -> bool:
        return len(cells) > self.used[-1] and not any(cells[self.width :])


def find_start(sample: list[list[str]], options: Options) -> tuple[int, list[str] | None]:
    """The index of the table's first row, below any title, and its names if it is a header."""
    has_number = [any(map(looks_numeric, cells)) for cells in sample]
    if not any(has_number):
        return _start_of_words(sample, options)
    shape = shape_of(sample)
    if (named := _header_above_data(sample, shape, options)) is not None:
        return named, _names(sample[named], shape.width)
    misfit = None  # Several cells that are neither header nor data: a title, if a header follows.
    for i, cells in enumerate(sample):
        names, comment = _names(cells, shape.width), is_comment(cells, shape)
        # numpy writes the header as a comment, just above the data.
        if comment and not any(has_number[i + 1 : i + 2]):
            continue
        if _is_header(names, shape, options):
            return i, names
        if _names_most_columns(names, shape, sample[i + 1 :]) and options.header is None:
            return i, names
        filled = [j for j, name in enumerate(names) if name]
        starts_with_word = bool(filled) and _is_word(names[filled[0]])
        lone = len(filled) == 1 < len(shape.used) and filled[0] != shape.used[-1]
        if comment or (lone and starts_with_word):
            continue
        if not starts_with_word or (shape.fits(names) and len(filled) == len(shape.used)):
            break
        misfit = i if misfit is None else misfit
    if misfit is None:
        return i, None
    # It is a broken header or row, and reading it as one gives the right complaint.
    names = _names(sample[misfit], shape.width)
    words = sum(map(_is_word, names))
    is_header = options.header is not False and words > 1 and not has_number[misfit]
    return misfit, names if is_header or options.header else None


def _start_of_words(sample: list[list[str]], options: Options) -> tuple[int, list[str] | None]:
    """For a table without numbers. A title or a comment fills fewer cells than the rows do."""
    if len(sample) == 1 and options.trained is None:
        raise InputError("there are no rows of numbers")
    width = shape_of(sample).width
    titles = takewhile(lambda cells: _is_title(cells, width), sample[:-1])
    start = len(list(titles))
    names = _names(sample[start], width)
    is_header = options.header
    if is_header is None and _names_a_role(names, options):
        is_header = True
    elif is_header is None and options.trained is not None:
        encoding, cells = options.trained.encoding, {c.strip().casefold() for c in sample[start]}
        categories = cells & {feature.value.casefold() for feature in encoding.features} - {""}
        is_header = len(cells & set(map(str.casefold, encoding.columns))) >= len(categories)
    elif is_header is None:
        is_header = not _recurs(sample[start:])
    return start, names if is_header else None


def _is_title(cells: list[str], width: int) -> bool:
    is_lone = bool(cells[0].strip()) and not "".join(cells[1:]).strip()
    return (is_lone and width > 1) or (cells[0][:1] == "#" and len(cells) != width)


def _names_most_columns(names: list[str], shape: Shape, below: list[list[str]]) -> bool:
    """Whether a row with some numbers, as in `age,2019,2020,class`, is a header all the same."""
    if not shape.fits(names) or not all(names) or len(set(names)) < len(names) or not below:
        return False
    new = [j for j in shape.used if all(row[j : j + 1] != [names[j]] for row in below)]
    words = [j for j in new if _is_word(names[j]) and names[j][0].isalpha()]
    return sum(j in shape.numeric for j in words) > 1 or any(is_label_name(names[j]) for j in words)


def _recurs(sample: list[list[str]]) -> bool:
    """Whether most words of the first row come again in their columns, as categories do."""
    first, *rest = sample
    again = [any(row[j : j + 1] == [word] for row in rest) for j, word in enumerate(first)]
    return 2 * sum(again) > len(again)


def _header_above_data(sample: list[list[str]], shape: Shape, options: Options) -> int | None:
    """A row that names the label column is the header, if no whole row of numbers is above it."""
    for i, cells in enumerate(sample):
        names = _names(cells, shape.width)
        if _names_a_role(names, options) and not is_comment(cells, shape):
            if _is_header(names, shape, options):
                return i
        elif shape.fits(names) and all(looks_numeric(names[j]) for j in shape.numeric):
            break
    return None


def _names_a_role(names: list[str], options: Options) -> bool:
    asked = [name for name in (options.label, options.weight) if isinstance(name, str)]
    known = {LABEL, *(name.casefold() for name in asked if not looks_numeric(name))}
    folded = {name.casefold() for name in names}
    if options.trained is not None and options.trained.encoding.named:
        encoding = options.trained.encoding
        if all(encoding.columns[j].casefold() in folded for j in encoding.inputs):
            return True
    return not known.isdisjoint(folded)


def shape_of(sample: list[list[str]]) -> Shape:
    rows = [cells for cells in sample if any(map(looks_numeric, cells))] or sample
    width = Counter(map(len, reversed(rows))).most_common(1)[0][0]
    columns = list(zip(*(cells for cells in rows if len(cells) == width), strict=True))
    return Shape(
        width,
        [j for j, cells in enumerate(columns) if any(map(str.strip, cells))],
        [j for j, cells in enumerate(columns) if 2 * sum(map(looks_numeric, cells)) >= len(cells)],
    )


def _is_header(names: list[str], shape: Shape, options: Options) -> bool:
    if options.header is False or not shape.fits(names):
        return False
    if not all(names[j] for j in shape.used[1:]):  # An index column has no name.
        return False
    if options.header or _names_a_role(names, options):
        return True
    # pandas numbers the columns that have no name.
    if not names[0] and len(names) > 2 and _counts(names[1:]):
        return True
    if len(names) > 2 and _counts(names[:-1]) and len(names) - 1 in shape.numeric:
        return _is_word(names[-1])
    above_numbers = [names[j] for j in shape.numeric]
    return any(map(_is_word, above_numbers)) and not any(map(looks_numeric, above_numbers))


def may_be_header(columns: list[list[str]]) -> bool:
    """Whether a first row that reads as data could be numbers that name the columns."""
    first = [cells[0].strip() for cells in columns]
    # pandas numbers the columns that have no name. A lone 0 stands out only above decimals.
    if _counts(first) and (len(first) > 1 or all("." in cell for cell in columns[0][1:])):
        return True
    # Years and wavelengths rise in equal steps, and are unlike the numbers below them.
    numbered = [j for j, cell in enumerate(first) if cell.isdecimal() and len(cell) < 9]
    steps = {int(first[b]) - int(first[a]) for a, b in pairwise(numbered)}
    rise = len(steps) == 1 and min(steps) > 0 and len(numbered) >= len(first) - 1
    if rise and len(columns[0]) > 4 and all(_is_outlier(columns[j]) for j in numbered[:2]):
        return True
    last = columns[-1]
    has_classes = len(last) >= 10 and 2 * len(set(last)) <= len(last)
    is_new_word = _is_word(first[-1]) and last.count(last[0]) == 1
    return has_classes and is_new_word and first[:-1] == sorted(set(first[:-1]), key=_as_number)


def _as_number(cell: str) -> float:
    return float(cell) if ordinary([cell]) else 0


def _is_outlier(cells: list[str]) -> bool:
    """Whether a whole number stands above decimals only, or above numbers that are far smaller."""
    below = [cell.strip().replace(",", ".") for cell in cells[1:100]]
    if all("." in cell for cell in below):
        return True
    return ordinary(below) and int(cells[0]) > 10 * max(1, *(abs(float(x)) for x in below))


def may_be_data(header: list[str], columns: list[list[str]]) -> bool:
    """Whether a header could be a row with mistyped numbers: it ends or starts with a class."""
    has_class = any(header[j] in columns[j] and _is_word(header[j]) for j in (0, -1))
    return has_class and any(name[:1].isdigit() for name in header)


def is_comment(cells: list[str], shape: Shape) -> bool:
    """A line that starts with `#`, unless it is a row of the table, as `#N/A,1` and `# c,1` are."""
    if cells[0][:1] != "#":
        return False
    if not shape.fits(cells) or (shape.width > 1 and not "".join(cells[1:]).strip()):
        return True
    is_spaced = cells[0][1:2] in ("", " ")
    return is_spaced and any(_is_word(cells[j].strip()) for j in shape.numeric)


def _is_word(cell: str) -> bool:
    return not looks_numeric(cell) and cell.casefold() not in MISSING_NUMBERS


def _names(cells: list[str], width: int) -> list[str]:
    names = [cell.strip() for cell in cells]
    while len(names) > width and not names[-1]:  # The header ends in a delimiter.
        names.pop()
    if names[0] == "#" and len(names) == width + 1:
        return names[1:]
    return [re.sub(r"^# +", "", names[0]), *names[1:]]


def _counts(cells: list[str]) -> bool:
    return all(cell == str(j) for j, cell in enumerate(cells))

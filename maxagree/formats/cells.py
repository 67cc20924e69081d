"""Between the text of a column and exact numbers."""

import json
import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import accumulate, chain, filterfalse, pairwise
from typing import Any

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.matrix import Matrix, narrow, times
from maxagree.exact.numbers import to_ratio
from maxagree.limits import MAX_DIGITS

MISSING_WORDS = frozenset(["", "?", "na", "n/a", "#n/a", "<na>", "nan", "null", "<null>"])
MISSING_NUMBERS = MISSING_WORDS | {"-", ".", "none"}  # These three are also names of classes.
TRUTH_VALUES = {"false": "0", "true": "1"}

Ratios = tuple[np.ndarray, np.ndarray]
"""Numerators, and their positive denominators."""

_CHUNK = 8192  # The characters of this many numbers stay in the processor's cache.
_SHORT_CELL = 16  # characters, with the comma
_PLAIN_DIGITS = (
    1000  # Twice this number of digits is well within what str() prints and a file may hold.
)

_ORDINARY = re.compile(
    r"(?:[+-]?+(?:[0-9]{1,99}+(?:\.[0-9]{0,99}+)?+|\.[0-9]{1,99}+)(?:[eE][+-]?[0-9]{1,2}+)?+,)*+"
)
_BARE = re.compile(r"-?+[0-9]++(?:[.,][0-9]++)?+")
_INTEGERS = re.compile(r"(?:[+-]?+[0-9]{1,40}+,)++")
_NUMBER_LIKE = re.compile(
    r"[+-]?(?:[.,]?\d++(?:[.,]\d++)*+\.?(?:e[+-]?\d++|/\d++)?|inf|infinity)|true|false", re.I
)
_SPACED = re.compile(r"[+-]?[1-9][0-9]{0,2}(?:[\u00a0\u202f\u2009][0-9]{3})+(?:[.,][0-9]+)?")


def untypeset(cell: str) -> str:
    """A number without padding, a typographic minus, or fixed spaces between its thousands."""
    cell = cell.strip()
    if cell.isascii():
        return cell
    cell = cell.replace("−", "-")
    return "".join(cell.split()) if _SPACED.fullmatch(cell) else cell


def looks_numeric(cell: str) -> bool:
    """Whether a cell is meant as a number, with either decimal mark."""
    return bool(_NUMBER_LIKE.fullmatch(untypeset(cell)))


def ordinary(cells: Sequence[str]) -> bool:
    """Whether all cells are plain decimals well within the limits, so that none needs a look."""
    return _are_ordinary(",".join(cells) + ",", len(cells))


def unusual(cells: Sequence[str]) -> list[str]:
    """The distinct cells, in order, that are no bare digits with at most one point or comma."""
    return list(dict.fromkeys(filterfalse(_BARE.fullmatch, cells)))


def _are_ordinary(joined: str, cells: int) -> bool:
    return joined.count(",") == cells and bool(_ORDINARY.fullmatch(joined))


def ratios(cells: Sequence[str], place: Callable[[int], str]) -> Ratios:
    """A column's numerators and denominators. `place(i)` names cell i in an error."""
    if _are_ordinary(joined := ",".join(cells) + ",", len(cells)):  # An empty column is not.
        return _decimals(joined)
    pairs = (_ratio(cell, i, place) for i, cell in enumerate(cells))
    flat = np.fromiter(chain.from_iterable(pairs), dtype=object)
    return narrow(flat[0::2]), narrow(flat[1::2])


def column_ratios(
    columns: Sequence[Sequence[str]], place: Callable[[int, int], str]
) -> list[Ratios]:
    """`ratios` of each column. `place(i, j)` names cell i of column j in an error.

    Short columns are converted together, since a wide table has thousands of them.
    """
    starts = [0, *accumulate(map(len, columns))]

    def convert(first: int, end: int) -> list[Ratios]:
        def place_in_batch(k: int) -> str:
            j = bisect_right(starts, starts[first] + k) - 1
            return place(starts[first] + k - starts[j], j)

        cells = columns[first] if end == first + 1 else [*chain.from_iterable(columns[first:end])]
        above, below = ratios(cells, place_in_batch)
        spans = pairwise(start - starts[first] for start in starts[first : end + 1])
        return [(above[a:b], below[a:b]) for a, b in spans]

    converted: list[Ratios] = []
    while (first := len(converted)) < len(columns):
        converted += convert(first, bisect_left(starts, starts[first] + _CHUNK, hi=len(columns)))
    return converted


def _decimals(joined: str) -> Ratios:
    """Ordinary decimals, each followed by a comma, over one denominator.

    Without its point a decimal is an integer, and numpy reads a whole text of those at once.
    """
    if "e" in joined or "E" in joined:
        cells = joined.lower().split(",")
        joined = ",".join([f"{Decimal(cell):f}" if "e" in cell else cell for cell in cells])
    text = np.frombuffer(joined.encode(), np.uint8)
    ends, points = np.flatnonzero(text == ord(",")), np.flatnonzero(text == ord("."))
    places, owners = np.zeros(len(ends), np.int64), np.searchsorted(ends, points)
    places[owners] = ends[owners] - points - 1
    digits = _integers(joined.replace(".", ""))
    most = int(places.max())
    powers = narrow(np.array([10**k for k in range(most + 1)], dtype=object))
    above, below = times(digits, powers[most - places]), 10**most
    # Padding with zeros, as in 1.500000000000000000e+00, must not make the numbers long.
    common = math.gcd(below, *above[:_CHUNK].tolist())
    if common > 1:
        common = math.gcd(common, *above[_CHUNK:].tolist())
    if int(np.diff(ends, prepend=-1).max()) <= _SHORT_CELL:  # Short decimals stay decimals.
        common = next(10**k for k in range(most, -1, -1) if common % 10**k == 0)
    if common > 1:
        above = (above if common < 2**62 else above.astype(object)) // common
    return narrow(above), narrow(np.array([below // common], dtype=object)).repeat(len(above))


def leading_integers(words: Sequence[str]) -> np.ndarray:
    """The values of these words, up to the first that is no integer of at most 40 digits."""
    # A comma inside a word must not pass for the end of one.
    joined = (" ".join(words) + " ").replace(",", "?").replace(" ", ",")
    valid = _INTEGERS.match(joined)
    return _integers(valid[0]) if valid else np.zeros(0, np.int64)


def _integers(joined: str) -> np.ndarray:
    """Integers, each followed by a comma. numpy is trusted with those that surely fit an int64."""
    text = np.frombuffer(joined.encode(), np.uint8)
    ends = np.flatnonzero(text == ord(","))
    starts = np.append(0, ends[:-1] + 1)
    long = np.flatnonzero(ends - starts - (text[starts] < ord("0")) > 18)
    if 2 * len(long) > len(ends):
        return np.array(list(map(int, joined[:-1].split(","))), dtype=object)
    spans = zip(starts[long].tolist(), ends[long].tolist(), strict=True)
    exact = narrow(np.array([int(joined[start:end]) for start, end in spans], dtype=object))
    integers = np.fromstring(joined[:-1], np.int64, sep=",").astype(exact.dtype)
    integers[long] = exact
    return integers


def _ratio(cell: str, i: int, place: Callable[[int], str]) -> tuple[int, int]:
    try:
        return to_ratio(cell)
    except InputError as error:
        raise InputError(f"{place(i)}: {error}") from None


def spell_rows(points: Matrix) -> list[list[str]]:
    """Exact text for each entry: a decimal if there is one, or else a fraction."""
    width = points.shape[1]
    texts = spell_entries(points.numerators.ravel(), points.denominators.repeat(width))
    return [texts[start : start + width] for start in range(0, len(texts), width)]


def rows_json(points: Matrix) -> str:
    """`spell_rows` as JSON, without a string for each entry on the way."""
    above, width = points.numerators.ravel(), points.shape[1]
    ends = np.tile(np.frombuffer(b"," * (width - 1) + b";", np.uint8), len(points))
    text = _spell_decimals(above, points.denominators, ends)
    if text is None:
        return json.dumps(spell_rows(points))
    return '[["' + text[:-1].replace(",", '", "').replace(";", '"], ["') + '"]]'


def spell_entries(above: np.ndarray, below: np.ndarray) -> list[str]:
    """`spell` for each entry."""
    text = _spell_decimals(above, below, np.full(len(above), ord(","), np.uint8))
    if text is None:
        return list(map(spell, above.tolist(), below.tolist()))
    return text.split(",")[:-1]


def _spell_decimals(above: np.ndarray, below: np.ndarray, ends: np.ndarray) -> str | None:
    """Decimals over one denominator need only a point put into them. None says they are not such.

    Each is followed by its character in `ends`.
    """
    if not len(below) or (below != below[0]).any():
        return None
    places = max(_places(int(below[0])), 1)
    scale, rest = divmod(10**places, int(below[0]))
    if rest or places > _PLAIN_DIGITS:
        return None
    texts = []
    for start in range(0, len(above), _CHUNK):
        part = above[start : start + _CHUNK]
        if (signed := _digits(part if scale == 1 else times(part, scale))) is None:
            return None
        texts.append(_with_points(*signed, places, ends[start : start + _CHUNK]))
    return b"".join(texts).decode()


def _digits(integers: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]] | None:
    """Which integers are negative, and their digits from the last. None if there are too many."""
    blocks: list[np.ndarray] = []  # Of 9 digits, by which Python divides in one quick pass.
    while integers.dtype == object:
        try:
            integers = integers.astype(np.int64)
        except OverflowError:
            if 9 * len(blocks) > _PLAIN_DIGITS:
                return None
            blocks.append((integers % 10**9).astype(np.int64))
            integers = integers // 10**9
    negative, borrow = integers < 0, np.zeros(len(integers), bool)
    digits: list[np.ndarray] = []
    for block in blocks:
        block = np.where(negative, -block - borrow, block)
        borrow = block < 0
        digits += _last_digits((block + 10**9 * borrow).astype(np.uint32), 9)
    top = np.where(negative, -integers - borrow, integers).astype(np.uint64)
    return negative, digits + _last_digits(top, len(str(top.max())))


def _last_digits(integers: np.ndarray, count: int) -> list[np.ndarray]:
    digits = []
    for _ in range(count):
        higher = integers // 10
        digits.append((integers - 10 * higher).astype(np.uint8))
        integers = higher
    return digits


def _with_points(
    negative: np.ndarray, digits: list[np.ndarray], places: int, ends: np.ndarray
) -> bytes:
    """The characters of all the numbers are computed at once. A zero byte stands for none."""
    digits = digits + [np.zeros_like(ends)] * (places + 1 - len(digits))
    # Zeros are left out before the first other digit of the whole part, and after the last.
    before, _ = _without_first_zeros(digits[:places:-1])
    after, has_point = _without_first_zeros(digits[:places])
    minus, point = negative * np.uint8(ord("-")), has_point * np.uint8(ord("."))
    table = np.array([minus, *before, digits[places] + ord("0"), point, *after[::-1], ends])
    return table.T.tobytes().translate(None, b"\0")


def _without_first_zeros(digits: list[np.ndarray]) -> tuple[list[np.ndarray], Any]:
    """The characters from the first digit that is not 0, and which numbers have such a digit."""
    begun: Any = np.False_
    characters = []
    for digit in digits:
        begun = begun | (digit > 0)
        characters.append((digit + ord("0")) * begun)
    return characters, begun


def _places(below: int) -> int:
    """The digits after the point that 1 / below takes, if it is a decimal."""
    twos = (below & -below).bit_length() - 1
    return max(twos, round((below >> twos).bit_length() / 2.321928 - 0.2))  # log2(5)


def spell(above: int, below: int) -> str:
    """above/below as text that reads back as the same number.

    >>> spell(30, 10), spell(-1, 8), spell(2, 6)
    ('3', '-0.125', '1/3')
    """
    above, below = Fraction(above, below).as_integer_ratio()
    places = _places(below)
    scale, rest = divmod(10**places, below)
    # Decimal prints integers of any length, where str() stops at 4300 digits.
    if rest:
        text = f"{Decimal(above)}/{Decimal(below)}"
    else:
        sign, digits, _ = Decimal(above * scale).as_tuple()
        text = f"{Decimal((sign, digits, -places)):f}"
    if len(text) > MAX_DIGITS:
        raise InputError(f"a number would be longer than the limit of {MAX_DIGITS} characters")
    return text

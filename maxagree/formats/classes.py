"""From the text of a label column to classes: 1 and 1.0 are one class, and so are Yes and yes."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import Any

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted, to_fraction
from maxagree.formats.cells import looks_numeric, untypeset
from maxagree.problems.columns import word
from maxagree.problems.labels import some


def read_classes(
    cells: list[str], positive: Any, place: Callable[[int], str], notes: list[str]
) -> tuple[list[Any], Any]:
    """Each row's class, and the positive class if the choice is not left to the problem."""
    spellings = list(dict.fromkeys(cells))
    numbers = []
    for cell in spellings:
        try:
            numbers.append(_number(cell))
        except InputError as error:
            raise InputError(f"{place(cells.index(cell))}: {error}") from None
    numeric = None not in numbers
    meanings: list[Any] = numbers
    if not numeric:
        if any(number is not None for number in numbers):
            name = spellings[numbers.index(None)]
            notes.append(f"{place(cells.index(name))}: {quoted(name)} is a class beside numbers")
        pairs = zip(spellings, numbers, strict=True)
        meanings = _words([cell if n is None else str(n) for cell, n in pairs], notes)
    meaning = dict(zip(spellings, meanings, strict=True))
    labels = [meaning[cell] for cell in cells]
    classes = list(dict.fromkeys(meanings))
    if positive is not None:
        return labels, _named(positive, classes, numeric)
    if len(classes) > 2:
        if len(classes) == 3 and len(labels) > 4 and labels.count(labels[0]) == 1:
            raise InputError(
                f"{place(0)}: {quoted(labels[0])} is a third class, found in this row only; if "
                "the row names the columns give --header, or else name a class with --positive"
            )
        count = f" ({len(classes)} in all)" if len(classes) > 3 else ""
        raise InputError(
            f"{place(labels.index(classes[2]))}: {quoted(classes[2])} is a third class{count}, "
            f"after {quoted(classes[0])} and {quoted(classes[1])}; set one class against the "
            "rest with --positive, or choose another column with --label"
        )
    return labels, None if numeric else max(classes, key=lambda name: (name.casefold(), name))


def _number(cell: str) -> int | float | Fraction | None:
    """None for a word, which a code such as 1.2.3 is too."""
    text = untypeset(cell).replace(",", ".")
    if not looks_numeric(text) or text.casefold() in ("true", "false") or text.count(".") > 1:
        return None
    number = to_fraction(text)
    if number.denominator == 1:
        return number.numerator
    return float(number) if abs(number) < 1e15 and to_fraction(float(number)) == number else number


def _words(spellings: list[str], notes: list[str]) -> list[Any]:
    """The first spelling of each word. But if a and A are all there is, they are two classes."""
    words = [word(cell) for cell in spellings]
    if len(set(words)) <= 2:
        return words
    first: dict[str, str] = {}
    merged = [first.setdefault(name.casefold(), name) for name in words]
    if changed := [pair for pair in zip(words, merged, strict=True) if pair[0] != pair[1]]:
        name, kept = changed[0]
        notes.append(f"labels are compared in any letter case: {quoted(name)} is {quoted(kept)}")
    return merged


def _named(positive: Any, classes: list[Any], numeric: bool) -> Any:
    if positive in classes:
        return classes[classes.index(positive)]
    number = _number(str(positive))
    text = word(str(positive if number is None else number))
    for label in classes:
        if label == number if numeric else label.casefold() == text.casefold():
            return label
    raise InputError(
        f"no row has the label {quoted(positive)}; there are {some(classes, 6)}, "
        "unless --label chooses another column"
    )


def class_keys(known: list[Any]) -> Callable[[Any], Any]:
    """A function that gives all spellings of a class one key, and keeps the known classes apart."""
    words = {word(label) for label in known}
    any_case = len({name.casefold() for name in words}) == len(words)

    @cache
    def key(label: Any) -> Any:
        try:
            number = _number(str(int(label) if isinstance(label, bool) else label))
        except InputError:  # As a name, inf or 1e99999 is as good as any word.
            number = None
        text = word(label).casefold() if any_case else word(label)
        return {"true": 1, "false": 0}.get(text, text) if number is None else number

    return key

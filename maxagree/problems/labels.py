"""From a user's labels, which may be any two values, to +1 and -1."""

from collections.abc import Sequence
from numbers import Number
from typing import Any

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted


def signs(y: Any, rows: int, positive: Any) -> tuple[np.ndarray, Any, Any]:
    """The signs, the negative label and the positive label.

    The greater label is positive, unless `positive` names one class to set against the rest.
    A label is None where there is no single value for it.
    """
    table = np.asarray(y, dtype=object)
    if table.shape not in ((rows,), (rows, 1)):
        raise InputError(f"there are {table.size} labels for {rows} rows")
    values = (np.ma.array(y, dtype=object) if np.ma.is_masked(y) else table).ravel().tolist()
    try:
        classes = [_plain(label) for label in dict.fromkeys(values)]
    except TypeError:
        raise InputError("each label must be a single number or word") from None
    for label in classes:
        if _missing(label):
            row = next(i for i, value in enumerate(values) if _missing(value))
            raise InputError(f"row {row + 1}: the label is missing or not finite")
    if positive is None:
        positive = _default_positive(classes, values)
    elif positive not in classes and len(classes) > 1:
        raise InputError(f"no row has the label {quoted(positive)}; there are {some(classes)}")
    rest = [label for label in classes if label != positive]
    labels = np.array([1 if value == positive else -1 for value in values], dtype=np.int64)
    return labels, rest[0] if len(rest) == 1 else None, _plain(positive)


def _default_positive(classes: list[Any], values: list[Any]) -> Any:
    if len(classes) > 2:
        raise InputError(
            f"row {values.index(classes[2]) + 1}: {quoted(classes[2])} is a third class, after "
            f"{some(classes[:2])}; name the positive class to set it against the rest"
        )
    if len(classes) == 1 and isinstance(classes[0], Number) and classes[0] <= 0:  # type: ignore[operator]
        return 1  # Alone, -1, 0 and False keep their usual meaning.
    try:
        return max(classes)
    except TypeError:
        raise InputError(f"neither of {some(classes)} is greater: name the positive one") from None


def _missing(label: Any) -> bool:
    # pandas' NA answers a comparison with itself, not with True.
    return (
        label is None or (_plain(label) == _plain(label)) is not True or label in (np.inf, -np.inf)
    )


def _plain(label: Any) -> Any:
    return label.item() if isinstance(label, np.generic) else label


def some(values: Sequence[Any], most: int = 6) -> str:
    """The first values of a list, for a message."""
    return ", ".join(map(quoted, values[:most])) + (", ..." if len(values) > most else "")

"""Merging equal rows. They are right or wrong together, so one row can carry all their weight."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from maxagree.exact.matrix import narrow
from maxagree.stopping import Poll, never

_CHUNK = 50_000  # Entries, which take a few milliseconds, even as Python integers.


class Merged(NamedTuple):
    """The groups of equal rows, in the order in which they first appear."""

    firsts: np.ndarray
    """The first row of each group."""
    weights: np.ndarray
    """The total weight of each group, in each line of the weights if they had several."""
    first_of: np.ndarray
    """For each row, the first row that equals it."""

    def duplicates(self) -> list[tuple[int, int]]:
        """Each row that repeats an earlier one, paired with the first of its group."""
        later = np.flatnonzero(self.first_of != np.arange(len(self.first_of)))
        return list(zip(later.tolist(), self.first_of[later].tolist(), strict=True))


def merge_equal(rows: np.ndarray, weights: np.ndarray, poll: Poll = never) -> Merged:
    """Group integer rows that are equal. Apply `primitive_rows` first to group by direction.

    >>> merged = merge_equal(np.array([[1, 2], [3, 4], [1, 2]]), np.array([1, 1, 5]))
    >>> merged.firsts.tolist(), merged.weights.tolist(), merged.duplicates()
    ([0, 1], [6, 1], [(2, 0)])
    """
    seen: dict[Any, int] = {}
    first_of = np.arange(len(rows))
    for part in chunks(first_of, poll, rows.shape[1]):
        part[:] = list(map(seen.setdefault, _keys(rows[part]), part.tolist()))
    firsts = np.fromiter(seen.values(), np.int64)
    totals = np.zeros(weights.shape, np.int64)
    for total, line in zip(np.atleast_2d(totals), np.atleast_2d(weights), strict=True):
        np.add.at(total, first_of, line)
    return Merged(firsts, totals.take(firsts, axis=-1), first_of)


class Rays(NamedTuple):
    """Primitive rows, after merging those on one ray and cancelling opposite ones."""

    rows: np.ndarray
    weights: np.ndarray
    unavoidable: np.ndarray
    """For each line of weights, the errors that were cancelled or belong to zero rows."""


def merge_rays(rows: np.ndarray, weights: np.ndarray, poll: Poll = never) -> Rays:
    """Cancel opposite rows separately in each line of weights, such as the objective and a cap.

    Off their hyperplane exactly one of two opposite rays is wrong. So in each line of weights the
    lighter ray's weight is lost anyway, and the heavier ray keeps the difference. Both rays remain
    if each is the heavier in some line. The ray of the row that comes first is listed first.
    """
    if not rows.shape[1]:
        return Rays(rows[:0], weights[:, :0], weights.sum(axis=1))
    rows = primitive_rows(rows, poll)
    signs = np.empty(len(rows), np.int64)  # Opposite rows become equal, as both start positive.
    for part, sign in zip(chunks(rows, poll), chunks(signs, never, rows.shape[1]), strict=True):
        sign[:] = np.sign(part[np.arange(len(part)), (part != 0).argmax(axis=1)])
        np.negative(part, out=part, where=(sign < 0)[:, None])
    firsts, net, _ = merge_equal(rows, signs * weights, poll)
    cancelled = (weights @ np.abs(signs) - np.abs(net).sum(axis=1)) // 2
    # Each group has two places, for the ray of its first row and for the opposite one.
    groups, sides = np.repeat(firsts, 2), np.outer(signs[firsts], [1, -1]).ravel()
    net = np.maximum(np.repeat(net, 2, axis=1) * sides, 0)
    kept = np.flatnonzero(net.any(axis=0))
    rays = rows[groups[kept]]
    np.negative(rays, out=rays, where=(sides[kept] < 0)[:, None])
    return Rays(narrow(rays), net[:, kept], cancelled + weights @ (signs == 0))


def primitive_rows(rows: np.ndarray, poll: Poll = never) -> np.ndarray:
    """A copy in which each integer row is divided by its greatest common divisor."""
    rows = rows.copy()
    for part in chunks(rows, poll):
        divisors = np.abs(np.gcd.reduce(part, axis=1, keepdims=True))
        np.floor_divide(part, divisors, out=part, where=divisors > 1)
    return rows


def chunks(rows: np.ndarray, poll: Poll, width: int = 0) -> Iterator[np.ndarray]:
    """A table in pieces, with a poll between any two. For row numbers, give the table's `width`."""
    step = 1 + _CHUNK // max(width or rows.shape[1], 1)
    for start in range(0, len(rows), step):
        if start:
            poll()
        yield rows[start : start + step]


def _keys(rows: np.ndarray) -> Any:
    """Something hashable for each row. Bytes take a third of the memory of tuples."""
    if rows.dtype == object:
        return zip(*rows.T.tolist(), strict=True)
    return np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}").ravel().tolist()

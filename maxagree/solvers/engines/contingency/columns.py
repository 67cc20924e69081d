"""The table as the kernels read it: each entry as the number of its value within its column."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from maxagree.stopping import Poll

MOST_VALUES = 16
"""On a column of more values the cells hold so few rows that their bound closes nothing."""
MOST_CELLS = 2**14
MOST_DIFFERENCES = 2**16
"""The most vectors that may be the difference of two cells, for the search over labellings."""

_MANY_POINTS = 5000


class Columns(NamedTuple):
    """The columns in the order of the search. Value 0 of each is its most common one."""

    order: np.ndarray
    """The table's own number for each column."""
    codes: np.ndarray
    """`codes[j, i]` is the number of the value that point i has in column j."""
    starts: np.ndarray
    """The values of all columns stand in one list, in which column j begins at `starts[j]`."""
    lanes: np.ndarray
    """The same for the lanes of the scan's vectors. Lane 0 is for all points. Each value has a
    lane, except that a yes/no column's first value follows by subtraction."""
    offsets: np.ndarray
    """Each listed value less its column's least, in units of the column's common step."""
    spans: np.ndarray
    """The greatest offset in each column."""
    signs: np.ndarray
    """1 where the weight may not be negative, else -1 where it may not be positive, else 0."""
    rare: np.ndarray
    """For each column in turn, the points that do not have its most common value."""
    rare_starts: np.ndarray

    @staticmethod
    def of(points: np.ndarray, inequalities: np.ndarray, poll: Poll) -> Columns:
        """The columns with the fewest rare points come first, since the search varies them most."""
        coded = []
        for column in points.T:
            if len(column) > _MANY_POINTS:
                poll()
            coded.append(_coded(np.ascontiguousarray(column)))
        order = np.argsort([np.count_nonzero(codes) for codes, _ in coded], kind="stable")
        codes, offsets = zip(*(coded[j] for j in order), strict=True)
        rare = [np.flatnonzero(column) for column in codes]
        alone = inequalities[np.count_nonzero(inequalities, axis=1) == 1][:, order]
        return Columns(
            order,
            np.array(codes, np.uint8),
            np.cumsum([0, *map(len, offsets)]),
            np.cumsum([1, *(1 if len(column) == 2 else len(column) for column in offsets)]),
            np.concatenate(offsets),
            np.array([column.max() for column in offsets]),
            np.where((alone > 0).any(axis=0), 1, -1 * (alone < 0).any(axis=0)),
            np.concatenate(rare).astype(np.uint32),
            np.cumsum([0, *map(len, rare)]),
        )


def most_cells(values: np.ndarray, size: int) -> int:
    """The largest table of `size` columns. The heuristic may name a column twice."""
    return int(np.prod(np.sort(values).repeat(2)[-size:].astype(object)))


def _coded(column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values, counts = np.unique(column, return_counts=True)
    by_frequency = np.argsort(-counts, kind="stable")
    offsets = (values - values[0]).astype(object)
    offsets = np.minimum(offsets // (np.gcd.reduce(offsets) or 1), MOST_DIFFERENCES)
    codes = np.argsort(by_frequency).astype(np.uint8)[values.searchsorted(column)]
    return codes, offsets[by_frequency].astype(np.int64)

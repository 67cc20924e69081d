"""Merging the rows on one ray, and cancelling opposite ones, as the checkers of cones need it."""

import numpy as np


def merge_rows(
    rows: np.ndarray, weights: np.ndarray, by_line: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rays that keep some weight, those weights, and the errors that no direction avoids.

    Rows on one line, or else only equal and opposite rows, form a group. Its first row stands for
    one ray and is negated for the other. In each kind of weight the lighter ray is cancelled.
    """
    is_zero = ~(rows != 0).any(axis=1)
    unavoidable, rows, weights = weights[is_zero].sum(axis=0), rows[~is_zero], weights[~is_zero]
    if not len(rows):
        return rows, weights, unavoidable
    firsts, signs = groups(rows, by_line)
    # Place 2i is for the ray of row i, and place 2i + 1 for its opposite, if i is a first row.
    totals = np.zeros((2 * len(rows), weights.shape[1]), np.int64)
    np.add.at(totals, 2 * firsts + (signs != signs[firsts]), weights)
    cancelled = np.minimum(totals[::2], totals[1::2])
    net = totals - cancelled.repeat(2, axis=0)
    kept = np.flatnonzero(net.any(axis=1))
    rays = np.where(kept[:, None] % 2, -rows[kept // 2], rows[kept // 2])
    return rays, net[kept], unavoidable + cancelled.sum(axis=0)


def groups(rows: np.ndarray, by_line: bool) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the first row of its group, and the sign of its first nonzero entry."""
    signs = np.sign(rows[np.arange(len(rows)), (rows != 0).argmax(axis=1)]).astype(np.int64)
    keys = rows * signs[:, None]
    first_of: dict[tuple[int, ...], int] = {}
    listed = map(tuple, (coprime(keys) if by_line else keys).tolist())
    return np.array([first_of.setdefault(key, i) for i, key in enumerate(listed)]), signs


def coprime(rows: np.ndarray) -> np.ndarray:
    """Each row, which is not zero, over the common factor of its entries."""
    return rows // np.gcd.reduce(np.abs(rows), axis=1)[:, None] if rows.size else rows

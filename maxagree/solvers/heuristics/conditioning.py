"""Coordinates in which a gradient method converges quickly, for dense or sparse rows of floats.

Neither a positive factor on a row nor an invertible map of the columns changes which rows can be
right together. So offsets, units and correlations are taken out before the optimiser starts.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from maxagree.numerics.whitening import GRAM_RESOLUTION

Rows = Any
"""A numpy array, or one of scipy's sparse arrays in the CSR format."""

_SAMPLE = 100_000
"""The typical size of each column is judged from about this many entries of the table."""

_FEWEST_SIZES = 8
"""With fewer entries than this in the sample, a column's largest counts as typical."""

_MOST_WHITENED = 1500
"""Whitening takes cubic time in the table's shorter side, and half a second at this length."""


class Conditioned:
    """The distinct rows a, as `points` of length 1 with `weights`.

    A vector v in the new coordinates stands for `original(v)`. It gets a row right, with the
    margin, where `values(v)` is positive.
    """

    def __init__(self, rows: Rows, weights: np.ndarray, margin: float, seconds: float) -> None:
        """Whitening is left out if it would take more than about `seconds`."""
        self.largest = column_sizes(rows)
        points = _times_columns(rows, 1 / self.largest)
        last = _dense(points[:, [-1]]).ravel()
        self.centre = np.zeros(rows.shape[1])
        if (abs(last) > 1 - 1e-15).all():  # The rows are y (x, 1), so there is a threshold.
            points = self._centred(points, last)
        self.scales = 1 / _typical_sizes(points)
        points = _times_columns(points, self.scales)
        kept, self.weights = _distinct(points, weights, cancel=not margin)
        self.points, self._lengths = points[kept], np.ones(len(kept))
        self._normalise()
        self._equalise_columns()
        self._axes: np.ndarray | None = None
        self._pending: np.ndarray | None = None  # A change of coordinates that would fill zeros.
        self._whiten(seconds)
        self._needed = None
        if margin:
            top = self.largest.max()
            self._needed = margin * top * row_lengths(rows[kept] / top) / self._lengths

    @property
    def dimension(self) -> int:
        return int((self.points if self._axes is None else self._axes).shape[1])

    @property
    def is_dense(self) -> bool:
        return isinstance(self.points, np.ndarray)

    def take(self, chosen: np.ndarray) -> Conditioned:
        """The same coordinates, for some of the rows."""
        part = object.__new__(Conditioned)
        vars(part).update(vars(self), points=self.points[chosen], weights=self.weights[chosen])
        part._needed = None if self._needed is None else self._needed[chosen]
        return part

    def values(self, v: np.ndarray) -> np.ndarray:
        """For each row, a positive multiple of a.w - margin |a| |w|."""
        values = self.points @ (v if self._pending is None else self._pending @ v)
        if self._needed is not None:
            values -= self._needed * np.linalg.norm(self.original(v))
        return np.asarray(values)

    def gradient(self, v: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """The gradient of `slopes @ values(v)`."""
        gradient = self.points.T @ slopes
        if self._pending is not None:
            gradient = gradient @ self._pending
        if self._needed is not None and (w := self.original(v)).any():
            w = w / np.linalg.norm(w) / self.largest
            outward = (w - self.centre * w[-1]) * self.scales
            outward = outward if self._axes is None else outward @ self._axes
            gradient -= (slopes @ self._needed) * outward
        return np.asarray(gradient)

    def original(self, v: np.ndarray) -> np.ndarray:
        w = (v if self._axes is None else self._axes @ v) * self.scales
        w[-1] -= self.centre @ w
        return np.asarray(w / self.largest)

    def _centred(self, points: Rows, labels: np.ndarray) -> Rows:
        """Move the origin to the median of a few rows, which is 0 in a sparse column."""
        every = len(labels) // 31 + 1
        some = np.sort(_dense(points[::every]) * labels[::every, None], axis=0)
        self.centre[:-1] = some[len(some) // 2, :-1]
        if isinstance(points, np.ndarray):
            return points - np.outer(labels, self.centre)
        return points - type(points)(labels[:, None]) @ type(points)(self.centre[None])

    def _normalise(self) -> None:
        lengths = np.maximum(row_lengths(self.points), 1e-100)
        self.points, self._lengths = _times_rows(self.points, 1 / lengths), self._lengths * lengths

    def _equalise_columns(self) -> None:
        lengths = row_lengths(self.points.T)
        factors = np.divide(1, lengths, out=np.zeros(len(lengths)), where=lengths > 1e-100)
        self.points, self.scales = _times_columns(self.points, factors), self.scales * factors
        self._normalise()

    def _whiten(self, seconds: float) -> None:
        m, d = self.points.shape
        short = min(m, d)
        if not 0 < short <= _MOST_WHITENED or 1e-10 * short**2 * (2 * short + m + d) > seconds:
            return
        if not self.is_dense and (m < d or d * d > 4 * self.points.size):
            return  # The change of coordinates would cost more than the rows themselves.
        if not self.is_dense and 4e-9 * self.points.size**2 / m > min(seconds, 0.5):
            return  # So would the product of two sparse arrays.
        tall = self.points if d <= m else self.points.T
        variances, axes = np.linalg.eigh(_dense(tall.T @ tall))
        real = variances > GRAM_RESOLUTION**2 * variances[-1]
        axes, spreads = axes[:, real], np.sqrt(variances[real])
        if m < d:
            axes = self.points.T @ (axes / spreads)
        self._axes = axes / spreads
        if self.is_dense:
            self.points = self.points @ self._axes
            self._normalise()
        else:
            self._pending = self._axes


def _distinct(points: Rows, weights: np.ndarray, *, cancel: bool) -> tuple[np.ndarray, np.ndarray]:
    """One row of each group of equal ones, and its weight. Zero rows are left out.

    Rows are told apart by a random projection. Of two opposite rows one is right in any case, so
    with `cancel` the heavier keeps only the difference.
    """
    keys = points @ np.random.default_rng(0).standard_normal(points.shape[1])
    signs = np.sign(keys) if cancel else np.abs(np.sign(keys))
    distinct, group = np.unique(np.abs(keys) if cancel else keys, return_inverse=True)
    net = np.bincount(group, signs * weights)
    heavier = np.flatnonzero(signs * net[group] > 0)
    chosen = np.full(len(distinct), -1)
    chosen[group[heavier]] = heavier
    kept = np.sort(chosen[chosen >= 0])
    return kept, np.abs(net[group[kept]])


def _typical_sizes(points: Rows) -> np.ndarray:
    """The upper quartile of each column's nonzero sizes, which outliers do not move."""
    sample = points[:: math.ceil(max(points.size, 1) / _SAMPLE)]
    places = sample.nonzero()
    typical = np.ones(points.shape[1])
    if len(places[0]):
        sizes, counts = np.abs(sample[places]), np.bincount(places[1], minlength=len(typical))
        known = counts >= _FEWEST_SIZES
        quartiles = (np.cumsum(counts) - 1 - counts // 4)[known]
        typical[known] = sizes[np.lexsort((sizes, places[1]))[quartiles]]
    return np.maximum(typical, 1e-50)  # Squares stay finite.


def _dense(rows: Rows) -> np.ndarray:
    return rows if isinstance(rows, np.ndarray) else rows.toarray()


def column_sizes(rows: Rows) -> np.ndarray:
    """The largest size in each column, or 1 if it is all zeros."""
    sizes = _dense(abs(rows).max(axis=0)).ravel()
    return np.where(sizes > 1e-300, sizes, 1)


def row_lengths(rows: Rows) -> np.ndarray:
    if isinstance(rows, np.ndarray):
        return np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return np.sqrt(rows.power(2) @ np.ones(rows.shape[1]))


def _times_rows(rows: Rows, factors: np.ndarray) -> Rows:
    if isinstance(rows, np.ndarray):
        return rows * factors[:, None]
    values = rows.data * np.repeat(factors, np.diff(rows.indptr))
    return type(rows)((values, rows.indices, rows.indptr), shape=rows.shape)


def _times_columns(rows: Rows, factors: np.ndarray) -> Rows:
    if isinstance(rows, np.ndarray):
        return rows * factors
    values = rows.data * factors[rows.indices]
    return type(rows)((values, rows.indices, rows.indptr), shape=rows.shape)

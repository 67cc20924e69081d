"""The features, centred and ranked once for all subsets, and the numbering of those subsets."""

from __future__ import annotations

from fractions import Fraction
from math import comb
from typing import Any, NamedTuple

import numpy as np

from maxagree.exact.duplicates import chunks, primitive_rows
from maxagree.exact.matrix import narrow, times
from maxagree.proofs.stream import line
from maxagree.solvers.engines.cones.constrained.instance import Instance
from maxagree.solvers.engines.cones.constrained.screening import NONNEGATIVE, NONPOSITIVE, Columns
from maxagree.solvers.engines.cones.values import balanced_lengths, enclose
from maxagree.solvers.processing.presolve import COMMON_SHARE, balancing
from maxagree.stopping import Poll


class Ranking(NamedTuple):
    order: list[int]
    """The feature at each position of `columns`. Those that classify best alone come first."""
    columns: Columns
    proof: bytes
    """The certificate lines that state the order and the axes."""


def rank_columns(instance: Instance, poll: Poll) -> Ranking:
    """Centre the features if there is a threshold, and order them to bring good subsets early."""
    rows, width = primitive_rows(instance.rows, poll).T, instance.rows.shape[1]
    labels, blocks = np.sign(rows[-1]).astype(np.int32), []
    codes = np.empty(rows.shape, np.int32)
    above, below = np.zeros(width, dtype=object), np.ones(width, dtype=object)
    for block in chunks(np.arange(width), poll, len(labels)):
        if instance.has_threshold:
            points, denominator = _points(instance.rows.T[block], instance.rows[:, -1])
            numbers, centres = _numbers_and_centres(points)
            codes[block] = labels * numbers
            ratios = [Fraction(centre, denominator).as_integer_ratio() for centre in centres]
            above[block], below[block] = zip(*ratios, strict=True)
            above[-1], below[-1] = 0, 1  # The threshold's own axis stays as it is.
        else:
            codes[block] = np.sign(rows[block]) * _numbers_and_centres(np.abs(rows[block]))[0]
        scaled = times(rows[block], narrow(below[block])[:, None])
        blocks.append(narrow(scaled - times(rows[-1], narrow(above[block])[:, None])))
    centred = np.vstack(blocks).T
    merits = _merits(centred, instance.weights[0], instance.has_threshold)
    order = np.argsort(-merits[: instance.features], kind="stable").tolist()
    everything = order + [instance.features] * instance.has_threshold

    factors = balancing(centred)
    poll()
    upper, lower, shifts = enclose(times(centred, narrow(factors))[:, everything])
    mixed = instance.inequalities[np.count_nonzero(instance.inequalities, axis=1) > 1]
    columns = Columns(
        np.ascontiguousarray(upper),
        np.ascontiguousarray(lower),
        shifts,
        balanced_lengths(upper),
        codes[everything],
        np.array([NONNEGATIVE, NONPOSITIVE]) @ instance.signs()[:, everything],
        np.ascontiguousarray(np.sign(mixed[:, everything]), np.int8),
        np.ascontiguousarray(instance.weights),
        instance.limits,
    )
    axes = ((j, factors[j] * below[j], -factors[j] * above[j]) for j in everything)
    return Ranking(order, columns, b"".join(line("column", axis) for axis in axes))


def subset_at(number: int, size: int, features: int) -> list[int]:
    """The subset with this number in colexicographic order: the sum of C(subset[j], j + 1)."""
    subset = []
    for j in range(size, 0, -1):
        low, high = j - 1, features - 1
        while low < high:
            middle = (low + high + 1) // 2
            low, high = (middle, high) if comb(middle, j) <= number else (low, middle - 1)
        subset.append(low)
        number, features = number - comb(low, j), low
    return subset[::-1]


def _points(columns: np.ndarray, threshold: np.ndarray) -> tuple[np.ndarray, int]:
    """The columns divided by the threshold's, over a denominator that mostly makes them whole."""
    denominator = abs(int(threshold[0]))
    if (np.abs(threshold) == denominator).all():
        return columns * np.sign(threshold), denominator
    return np.frompyfunc(Fraction, 2, 1)(columns.astype(object), threshold.astype(object)), 1


def _numbers_and_centres(columns: np.ndarray) -> tuple[np.ndarray, list[Any]]:
    """Each column's distinct values numbered from 1, and its median or else a very common value.

    Many rows vanish on an axis through a common value, and ties are easiest along a generator.
    """
    size, order = columns.shape[1], np.argsort(columns, axis=1)
    ordered = np.take_along_axis(columns, order, axis=1)
    is_new = np.ones(columns.shape, bool)
    is_new[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    numbers = np.empty(columns.shape, np.int32)
    np.put_along_axis(numbers, order, is_new.cumsum(axis=1), axis=1)
    repeats = np.arange(size) - np.maximum.accumulate(is_new * np.arange(size), axis=1)
    places = np.where(repeats.max(axis=1) >= COMMON_SHARE * size, repeats.argmax(axis=1), size // 2)
    return numbers, ordered[np.arange(len(columns)), places].tolist()


def _merits(centred: np.ndarray, weights: np.ndarray, has_threshold: bool) -> np.ndarray:
    """How strongly the side of its centre on which a feature lies goes with the label."""
    signs = np.sign(centred).astype(np.int8)
    agreement = (weights @ signs).astype(np.float64)
    if has_threshold:
        imbalance = agreement[-1] / weights.sum()
        agreement -= imbalance * ((weights * signs[:, -1]) @ signs)
    return np.abs(agreement)

"""Estimates with a stated confidence, for sizes beyond exact counting."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from maxagree.chow.functions import (
    Array,
    BooleanFunction,
    as_function,
    integer_type,
    same_cube,
)
from maxagree.chow.measures import disagreement
from maxagree.chow.refusals import proportion, whole
from maxagree.chow.voting import as_game

_BATCH = 2**21  # This many coordinates are drawn at a time, which bounds the memory.


@dataclass(frozen=True)
class Estimate:
    """With probability at least ``confidence``, all the values are within ``error`` at once."""

    values: tuple[float, ...]
    error: float
    confidence: float
    samples: int


def estimate_probabilities(
    weights: Any,
    threshold: Any = None,
    *,
    samples: int = 100_000,
    confidence: float = 0.95,
    seed: int = 0,
) -> Estimate:
    """Estimate (p_0, ..., p_n) of [w·v >= t], or of a function given alone."""
    function = as_function(weights, threshold)
    frequencies = _Frequencies(function.n + 1, samples, confidence)
    for vertices in random_vertices(function.n, samples, generator(seed)):
        values = function.evaluate(vertices)
        frequencies.hits += np.append(values.sum(), vertices[values].sum(axis=0))
        frequencies.trials += np.append(len(values), vertices.sum(axis=0))
    return frequencies.estimate()


def estimate_disagreement(
    first: BooleanFunction,
    second: BooleanFunction,
    *,
    samples: int = 100_000,
    confidence: float = 0.95,
    seed: int = 0,
) -> Estimate:
    """Estimate the fraction of the cube on which two functions differ: one value."""
    frequencies = _Frequencies(1, samples, confidence)
    for vertices in random_vertices(same_cube(first, second), samples, generator(seed)):
        frequencies.hits += np.count_nonzero(first.evaluate(vertices) != second.evaluate(vertices))
        frequencies.trials += len(vertices)
    return frequencies.estimate()


def estimate_banzhaf(
    weights: Any, quota: Any, *, samples: int = 100_000, confidence: float = 0.95, seed: int = 0
) -> Estimate:
    """Estimate the absolute Banzhaf indices: each voter's chance to decide a random vote."""
    game = as_game(weights, quota)
    votes, needed = game.integers
    rising: Array = np.array(sorted(votes), dtype=integer_type(sum(votes) + abs(needed)))
    rank = np.searchsorted(rising, np.array(votes, dtype=rising.dtype))
    frequencies = _Frequencies(len(votes), samples, confidence)
    for vertices in random_vertices(len(votes), samples, generator(seed)):
        surplus = game.surplus(vertices)
        passed = surplus >= 0
        # A voter decides when on the side that won, with weight enough to undo the result.
        enough = np.searchsorted(rising, np.where(passed, surplus + 1, -surplus))
        frequencies.hits += ((vertices == passed[:, None]) & (rank >= enough[:, None])).sum(axis=0)
        frequencies.trials += len(vertices)
    return frequencies.estimate()


def error_rate(
    first: BooleanFunction, second: BooleanFunction, samples: int = 100_000
) -> Fraction | float:
    """The disagreement: exact up to n = 20, and beyond that a float from random vertices."""
    if first.n <= 20:
        return disagreement(first, second)
    return estimate_disagreement(first, second, samples=samples).values[0]


def generator(seed: int) -> np.random.Generator:
    return np.random.default_rng(whole(seed, "the seed"))


def random_vertices(n: int, samples: int, random: np.random.Generator) -> Iterator[Array]:
    """Uniform vertices, in batches of bounded memory."""
    batch = max(1, _BATCH // (n + 1))
    for start in range(0, samples, batch):
        shape = (min(batch, samples - start), n // 8 + 1)
        yield np.unpackbits(random.integers(256, size=shape, dtype=np.uint8), axis=1, count=n)


class _Frequencies:
    def __init__(self, size: int, samples: int, confidence: float) -> None:
        self.samples = whole(samples, "samples", 1)
        self.confidence = float(proportion(confidence, "the confidence"))
        self.hits, self.trials = np.zeros(size), np.zeros(size)

    def estimate(self) -> Estimate:
        """Clopper-Pearson intervals, which share the chance of failure equally."""
        from scipy.special import betaincinv

        hits, misses = self.hits, self.trials - self.hits
        tail = (1 - self.confidence) / (2 * max(len(hits), 1))
        low = np.where(hits > 0, betaincinv(np.maximum(hits, 1), misses + 1, tail), 0)
        high = 1 - np.where(misses > 0, betaincinv(np.maximum(misses, 1), hits + 1, tail), 0)
        values = hits / np.maximum(self.trials, 1)
        error = float(np.maximum(values - low, high - values).max(initial=0))
        return Estimate(tuple(values.tolist()), error, self.confidence, self.samples)

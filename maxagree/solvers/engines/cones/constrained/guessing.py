"""Feasible solutions for the constrained search: which subset to try next, and the best in it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from maxagree.exact.matrix import Matrix
from maxagree.solvers.engines.cones.constrained.basis import Basis
from maxagree.solvers.engines.cones.constrained.instance import Instance
from maxagree.solvers.engines.cones.constrained.subspace import Subspaces
from maxagree.solvers.engines.cones.hemisphere import HEURISTIC_MS, first_effort
from maxagree.solvers.heuristics.forward_selection import select_forward
from maxagree.solvers.runtime import NOTHING, Found
from maxagree.stopping import Poll, never

# A guess uses at most this many features, since its exact basis costs the cube of that number.
_MOST_FEATURES = 255
# Forward selection looks at no more rows than this. More would hardly change its choice.
_SAMPLE = 3000
# A table with this many times as many rows gets its first guess from such a sample.
_TALL = 4
# The sample's caps are this much tighter than its share, so that all the rows are likely to fit.
_SAMPLED_LIMIT = 0.7
# A row's standardised values are clipped at this size, so that outliers do not steer the fit.
_LARGEST_VALUE = 6
# A round replaces each feature of the incumbent with at most this chance, and at least one of them.
_REPLACED_SHARE = 0.7
# The columns' scores are multiplied by random factors, whose logarithms have up to this spread.
_NOISE = 1.0


def found_at(instance: Instance, direction: Sequence[int]) -> Found:
    """A direction that meets the constraints on weights, as a solution with a basis of its own."""
    columns = tuple(j for j, x in enumerate(direction) if x)
    basis = Basis(columns, (tuple(direction[j] for j in columns),), 0)
    count = instance.count_at(direction)
    return NOTHING if count < 0 else Found(count, (*basis.flat(), 1))


def direction_of(instance: Instance, found: Found) -> list[int]:
    basis, point = Basis.split(found.witness)
    return basis.lift(instance, point)


def guess_from_sample(instance: Instance, seed: int) -> Found:
    """A quick solution for a tall table, in case the time ends before all rows are prepared."""
    every = len(instance.rows) // _SAMPLE
    if every < _TALL:
        return NOTHING
    limits = (instance.limits * (_SAMPLED_LIMIT / every)).astype(np.int64)
    sample = instance._replace(
        rows=instance.rows[::every], weights=instance.weights[:, ::every], limits=limits
    )
    found = Guesser(Subspaces(sample, seed, None), seed).first(never)
    return found_at(instance, direction_of(sample, found)) if found.count >= 0 else NOTHING


class Guesser:
    """Forward selection at first; then the incumbent's features with some of them replaced."""

    def __init__(self, subspaces: Subspaces, seed: int) -> None:
        instance = subspaces.instance
        self._instance, self._subspaces, self._seed = instance, subspaces, seed
        self._size = min(instance.max_features, _MOST_FEATURES)
        self._selects = self._size < instance.features
        if self._selects:
            every = 1 + len(instance.rows) // _SAMPLE
            self._rows = _standardised(instance.rows[::every], instance.has_threshold)
            self._weights = instance.weights[:, ::every]
            self._allowed = ~instance.signs()[::-1]

    def first(self, poll: Poll) -> Found:
        features = self._features([], 0, np.random.default_rng(self._seed))
        return self._subspaces.of_features(features, poll)[0].guess()

    def improve(self, round: int, incumbent: Found) -> Found:
        rng = np.random.default_rng([self._seed, round])
        columns = Basis.split(incumbent.witness)[0].columns if incumbent.witness else ()
        features = [j for j in columns if j < self._instance.features][: self._size]
        effort: float = HEURISTIC_MS
        if self._selects:
            # Most subsets are no better than the last, so they get only a short look.
            effort = min(effort, first_effort(len(self._instance.rows), self._size + 2))
            rng.shuffle(features)
            features = features[1 + rng.binomial(len(features), _REPLACED_SHARE * rng.random()) :]
        features = self._features(features, _NOISE * rng.random(), rng)
        return self._subspaces.of_features(features)[0].guess(incumbent, effort, round)

    def _features(self, kept: list[int], noise: float, rng: np.random.Generator) -> list[int]:
        instance = self._instance
        if not self._selects:
            return list(range(instance.features))
        appeal = self._allowed * np.exp(noise * rng.standard_normal(self._rows.shape[1]))
        # Rows under a cap count more than the others, by a factor that varies between rounds.
        capped = (self._weights[1:] > 0).any(axis=0)
        weights = self._weights[0] * np.where(capped, 2 * np.exp(2 * noise * rng.normal()), 1)
        size = self._size + instance.has_threshold
        columns = select_forward(self._rows, weights, instance.with_threshold(kept), size, appeal)
        return [j for j in columns if j < instance.features]


def _standardised(integers: np.ndarray, has_threshold: bool) -> np.ndarray:
    """Rows of one size, in centred columns whose nonzero values are typically 1."""
    rows = Matrix.of_integers(integers).directions()
    if has_threshold:
        labels = np.sign(integers[:, -1:]).astype(np.float64)
        points = labels * rows[:, :-1] / np.maximum(np.abs(rows[:, -1:]), 1e-100)
        rows = np.hstack([labels * (points - np.median(points, axis=0)), labels])
    typical = np.abs(rows).sum(axis=0) / np.maximum(np.count_nonzero(rows, axis=0), 1)
    return np.clip(rows / np.maximum(typical, 1e-300), -_LARGEST_VALUE, _LARGEST_VALUE)

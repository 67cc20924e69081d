"""Seeded tables of few-valued columns under every constraint, and a brute force for their cards.

The brute force tries every vector of whole weights with every threshold, in integers.
"""

import itertools
import random
from typing import NamedTuple

import numpy as np

import maxagree as ma
from maxagree.constraints import IntegerWeights, Linear, MaxErrors, MaxFeatures, Required, Signs


class Best(NamedTuple):
    count: int | None
    features: int | None = None
    """The fewest with which that count is reached."""
    largest: int | None = None
    """The least size of the largest weight, with that many features."""


def draw(seed):
    """A problem, and its `Best`. Without `IntegerWeights`, `largest` says nothing."""
    rng = random.Random(f"card {seed}")
    m, d, k = rng.randint(4, 40), rng.randint(2, 7), rng.randint(1, 4)
    # On up to four yes/no columns every halfspace has weights of at most 3, so the brute force
    # also covers real weights there.
    is_real, has_threshold = seed % 3 == 0, seed % 3 == 0 or rng.random() < 0.8
    limit = 3 if is_real else rng.choice((1, 2, 2, 3))
    kinds = [(0, 1), (0, 0, 0, 1), (0, 1, 1)]
    kinds += [] if is_real else [(0, 1, 2), (-1, 1), (0, 1, 5), (3,)]
    columns = [rng.choices(rng.choice(kinds), k=m) for _ in range(d)]
    if rng.random() < 0.3:
        columns[-1] = columns[0]
    X = np.array(columns).T
    scores = X @ [rng.randint(-3, 3) for _ in range(d)] + [rng.gauss(0, 1.5) for _ in range(m)]
    y = np.where(scores > np.median(scores), 1, -1)
    weights = np.array(rng.choices(rng.choice([[1], [1], [1, 2, 7], [1, 3, 10**7, 10**13]]), k=m))

    problem = (ma.BSH if has_threshold else ma.BSHH)(X, y, weights)
    constraints = [MaxFeatures(k)] if is_real else [MaxFeatures(k), IntegerWeights(limit)]
    caps, walls = [], []
    for _ in range(rng.choice((0, 0, 1, 1, 2))):
        rows = rng.choice([y > 0, y < 0, np.array(rng.choices((False, True), k=m))])
        caps.append((rows, int(weights[rows].sum() * rng.random() / 2)))
        constraints.append(MaxErrors(caps[-1][1], np.flatnonzero(rows)))
    if rng.random() < 0.2:
        required = rng.sample(range(m), 3)
        caps.append((np.isin(np.arange(m), required), 0))
        constraints.append(Required(required))
    if rng.random() < 0.3:
        sides = [rng.sample(range(d), rng.randint(0, d)), rng.sample(range(d), 1)]
        walls += [
            s * np.eye(d, dtype=int)[j] for s, js in zip((1, -1), sides, strict=True) for j in js
        ]
        constraints.append(Signs(*([problem.columns[j] for j in js] for js in sides)))
    if not is_real and rng.random() < 0.2:
        walls.append([rng.randint(-2, 2) for _ in range(d)])
        constraints.append(Linear(dict(zip(problem.columns, walls[-1], strict=True))))

    W = _vectors(d, min(k, d), limit)
    W = W[(W @ np.array(walls, int).reshape(-1, d).T >= 0).all(axis=1)]
    totals, counts = 2 * W @ X.T, np.full(len(W), -1)
    for t in range(totals.min() - 1, totals.max() + 2, 2) if has_threshold else [0]:
        wrong = y * (totals - t) <= 0
        allowed = np.all([wrong @ (weights * rows) <= most for rows, most in caps], axis=0)
        counts = np.maximum(counts, np.where(allowed, ~wrong @ weights, -1))
    problem = problem.subject_to(*constraints)
    if counts.max() < 0:
        return problem, Best(None)
    best = W[counts == counts.max()]
    sizes = np.column_stack([np.count_nonzero(best, axis=1), np.abs(best).max(axis=1)]).tolist()
    return problem, Best(int(counts.max()), *min(sizes))


def _vectors(d, k, limit):
    values = np.array(list(itertools.product(range(-limit, limit + 1), repeat=k)))
    axes = np.eye(d, dtype=int)
    subsets = itertools.combinations(range(d), k)
    return np.unique(np.vstack([values @ axes[list(subset)] for subset in subsets]), axis=0)


def assert_simplest(result, best):
    assert (result.count, result.bound) == (best.count, best.count)
    if best.count is not None:
        assert np.count_nonzero(result.solution.w) == best.features
        if any(isinstance(each, IntegerWeights) for each in result.problem.constraints):
            assert max(map(abs, result.solution.w)) == best.largest

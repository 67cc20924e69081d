"""Merging rows, against plain dictionaries."""

from collections import Counter
from math import gcd

import numpy as np
import pytest

from maxagree.exact.duplicates import merge_equal, merge_rays


@pytest.mark.parametrize("scale", [1, 10**30])
@pytest.mark.parametrize("seed", range(20))
def test_groups_and_opposites_keep_all_the_weight(seed, scale):
    rng = np.random.default_rng(seed)
    m = 20_000 if seed == 2 else 40  # A large table is done in several chunks.
    rows, weights = rng.integers(-2, 3, (m, 1 + seed % 3)), rng.integers(1, 4, m)
    rows = rows if scale == 1 else rows.astype(object) * scale
    listed = list(map(tuple, rows.tolist()))
    equal, rays = Counter(), Counter()
    for row, weight in zip(listed, weights.tolist(), strict=True):
        equal[row] += weight
        if any(row):
            rays[tuple(x // gcd(*row) for x in row)] += weight

    merged = merge_equal(rows, weights)
    assert merged.first_of.tolist() == [listed.index(row) for row in listed]
    assert [listed[i] for i in merged.firsts] == list(equal)
    assert merged.weights.tolist() == list(equal.values())

    opposite = Counter({tuple(-x for x in ray): weight for ray, weight in rays.items()})
    lines, (net,), (unavoidable,) = merge_rays(rows, weights[None])
    assert dict(zip(map(tuple, lines.tolist()), net.tolist(), strict=True)) == rays - opposite
    assert 2 * (unavoidable - equal[(0,) * rows.shape[1]]) == (rays & opposite).total()
    assert list(map(tuple, rows.tolist())) == listed

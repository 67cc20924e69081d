"""Cliques of the conflict graph, which joins two points that never fit together.

At most one point of a clique is right. Its pairs alone would let the relaxation keep half of each.
"""

from __future__ import annotations

import numpy as np

from maxagree.numerics.wolfe import Floats, Indices
from maxagree.solvers.engines.conflicts.growing import Geometry, greedy_clique
from maxagree.solvers.engines.conflicts.separation import LEAST_VIOLATION, Cut
from maxagree.stopping import Poll

LARGEST = 128
"""Confirming a clique takes the square of its size."""

MOST_CANDIDATES = 4000
"""Points to grow a clique from. This keeps a round of cuts short on any input."""
KEPT_POINTS = 8
"""Kept points that rule out the points far from them, in one round. The first few rule out most."""
SEEDS_PER_TRY = 4
"""A clique costs far less than a conflict, but most seeds give none that is violated."""
SEED_NOISE, ORDER_NOISE, REUSE_COST = 0.5, 0.05, 0.3
"""Added to x when points are ordered, so that cliques differ between rounds and overlap little."""


def separate(
    geometry: Geometry,
    x: Floats,
    free: np.ndarray,
    rows: Indices,
    tries: int,
    rng: np.random.Generator,
    poll: Poll,
) -> list[Cut]:
    """Cliques that x violates: greedy ones, and every pair that has a kept point."""
    cuts, found = [], np.empty(LARGEST, np.int64)
    others = np.flatnonzero(free)
    for kept in rng.permutation(rows[~free[rows]])[:KEPT_POINTS]:
        offsets = geometry.points[others] - geometry.points[kept]
        apart = (offsets**2).sum(axis=1) > geometry.apart
        cuts += [Cut.conflict((kept, other)) for other in others[apart][:MOST_CANDIDATES]]
        others = others[~apart]
    if cuts:
        return cuts
    if len(others) > MOST_CANDIDATES:
        others = np.union1d(rows[free[rows]][:MOST_CANDIDATES], rng.choice(others, MOST_CANDIDATES))
    costs, used = x.copy(), np.zeros(len(x), bool)
    costs[others] += ORDER_NOISE * rng.random(len(others))
    order = others[costs[others].argsort()]
    seeds = rows[np.argsort(x[rows] + SEED_NOISE * rng.random(len(rows)))][: SEEDS_PER_TRY * tries]
    for number, seed in enumerate(seeds[free[seeds]].tolist()):
        if number % (2 * SEEDS_PER_TRY) == 0:
            poll()
        if used[seed]:
            continue
        members = found[: greedy_clique(geometry, seed, order, found)]
        if len(members) - x[members].sum() > 1 + LEAST_VIOLATION:
            cuts.append(Cut(members.copy(), 1))
            used[members] = True
            costs[members] += REUSE_COST
            order = order[costs[order].argsort(kind="stable")]  # Quick, as it is nearly sorted.
    return cuts

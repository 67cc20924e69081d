"""A packing of cuts without an LP: each takes what weight its rows have left."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from maxagree.numerics.wolfe import Indices
from maxagree.solvers.engines.conflicts.separation import Cut, Oracle
from maxagree.stopping import Stop

TRIES = 12
"""For cuts in one sample of the rows. Soon after that, its cheap rows are used up."""
MOST_FAILURES = 5
"""Each sample that gives no cut doubles the next one, so the last is 16 times the first."""
GROWTH = 1.2
"""Proving a bound takes a pass over the packing, so it is done only after growth by this factor."""


class Packing(NamedTuple):
    """A multiplier for each of some true cuts. Together they overload no row."""

    multipliers: tuple[int, ...] = ()
    failures: int = 0

    @property
    def is_complete(self) -> bool:
        return self.failures >= MOST_FAILURES


def grow_packing(
    oracle: Oracle, weights: Indices, wrong: np.ndarray, cuts: Sequence[Cut], packing: Packing
) -> tuple[list[Cut], Packing]:
    """The cuts and their packing, once it has grown by `GROWTH`, is complete, or was stopped.

    Every conflict holds a row that the incumbent gets wrong. Those rows are scarce, so they are
    penalised so as to be used one to a conflict.
    """
    cuts, multipliers, failures = list(cuts), list(packing.multipliers), packing.failures
    left, x, goal = weights.copy(), 0.3 * wrong, GROWTH * len(cuts)
    for cut, multiplier in zip(cuts, multipliers, strict=True):
        left[cut.rows] -= multiplier
    sizes = 2 * TRIES, 10 * (oracle.problem.dimension + 10)  # Of wrong and of right rows.
    with suppress(Stop):
        while failures < MOST_FAILURES and len(cuts) <= goal:
            unspent, before = (left > 0) & ~oracle.hopeless, len(cuts)
            pools = np.flatnonzero(unspent & wrong), np.flatnonzero(unspent & ~wrong)
            samples = [
                oracle.rng.choice(pool, min(len(pool), size << failures), replace=False)
                for pool, size in zip(pools, sizes, strict=True)
            ]
            rows = np.concatenate(samples)
            for cut in oracle.separate(x, unspent, rows, TRIES) if len(pools[0]) else ():
                if (multiplier := int(left[cut.rows].min())) and oracle.true(cut):
                    left[cut.rows] -= multiplier
                    cuts.append(cut)
                    multipliers.append(multiplier)
            failures += len(cuts) == before
    return cuts, Packing(tuple(multipliers), failures)

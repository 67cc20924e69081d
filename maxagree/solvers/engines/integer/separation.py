"""Linear programs on a node: conflicts that its covering solution misses, and weights to try."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from maxagree.numerics.kernels import inner
from maxagree.solvers.engines.integer.boxes import HIGH, LOW, ROUNDING, measure
from maxagree.solvers.engines.integer.grid import Grid
from maxagree.solvers.engines.integer.pool import GAP, SIZE, FloatBox, Pool, combine, holds
from maxagree.solvers.engines.integer.rows import LabelledRows
from maxagree.solvers.engines.integer.simplex import SMALL_DUAL, Simplex

THIN = 1e-10
"""The least gap that the simplex method can see, as a share of the size of the scores."""

_MULTIPLIER_BITS = 50
_NOISE = 1e-11  # Multipliers below this share of the greatest are taken for rounding errors.


class Scaling(NamedTuple):
    """Which entries of z are the variables of the linear program, and in what units."""

    entries: np.ndarray
    units: np.ndarray


@inner
def set_region(grid: Grid, rows: LabelledRows, box: np.ndarray, region: FloatBox) -> None:
    """A best threshold lies halfway between multiples of the step, and near the scores."""
    d = box.shape[1]
    scores, step = measure(grid, box)
    gap = step / 2 if grid.has_threshold else step
    far = (scores + gap) * (1 + (d + 2) * ROUNDING) * grid.has_threshold
    size = far + gap
    for j in range(d):
        region.low[j], region.high[j] = box[LOW, j], box[HIGH, j]
        size += rows.sizes[j] * max(-box[LOW, j], box[HIGH, j])
    region.low[d], region.high[d] = -far, far
    region.numbers[GAP], region.numbers[SIZE] = gap, size


@inner
def load(lp: Simplex, rows: LabelledRows, region: FloatBox, scaling: Scaling) -> int:
    """Write the node's linear program, without the weights that are 0. Returns its variables."""
    n, size = 0, region.numbers[SIZE]
    for j in range(len(region.low)):
        if (region.low[j] or region.high[j]) and rows.sizes[j] > size * 2.0**-200:
            scaling.entries[n], scaling.units[n] = j, size / rows.sizes[j]
            lp.low[n] = region.low[j] / scaling.units[n]
            lp.high[n] = region.high[j] / scaling.units[n]
            factor = 1 / rows.sizes[j]
            for r in range(len(lp.penalties)):
                lp.matrix[n, r] = rows.columns[j, r] * factor
            n += 1
    set_gaps(lp, n, rows, region)
    return n


@inner
def set_gaps(lp: Simplex, n: int, rows: LabelledRows, region: FloatBox) -> None:
    for r in range(len(lp.penalties)):
        lp.matrix[n, r] = -relative_gap(region) if r < rows.strict else 0.0


@inner
def widen_gaps(lp: Simplex, n: int, rows: LabelledRows, region: FloatBox, scaling: Scaling) -> None:
    """Ask for enough room for the point to stay right when its weights are rounded."""
    for v in range(n):
        j = scaling.entries[v]
        if j < len(region.low) - 1 and region.low[j] < region.high[j]:
            for r in range(rows.strict):
                lp.matrix[n, r] -= abs(lp.matrix[v, r]) / (2 * scaling.units[v])


@inner
def relative_gap(region: FloatBox) -> float:
    return max(region.numbers[GAP] / region.numbers[SIZE], THIN)


@inner
def limit(region: FloatBox) -> float:
    """A value of s at which the penalties are small beside the gaps."""
    return 1e3 / relative_gap(region)


@inner
def store_conflict(
    lp: Simplex, n: int, rows: LabelledRows, region: FloatBox, pool: Pool, c: int
) -> bool:
    """Put the dual solution in a slot. Returns whether it is sure to be a conflict."""
    slot, greatest = pool.slots[c], 0.0
    for k in range(n + 1):
        if lp.basis[k] < len(lp.penalties):
            greatest = max(greatest, lp.duals[k])
    # Rows that only the tilt of the objective brought in are first left out, if that works.
    for noise in (SMALL_DUAL, _NOISE):
        slot.size = 0
        for k in range(n + 1):
            if lp.basis[k] < len(lp.penalties) and noise * greatest < lp.duals[k] < np.inf:
                pool.members[c, slot.size] = lp.basis[k]
                pool.multipliers[c, slot.size] = int(lp.duals[k] / greatest * 2.0**_MULTIPLIER_BITS)
                slot.size += 1
        combine(pool, rows, c)
        if slot.size and holds(pool, c, region):
            return True
    return False


@inner
def read_point(lp: Simplex, n: int, region: FloatBox, scaling: Scaling, z: np.ndarray) -> None:
    for j in range(len(z)):
        z[j] = min(max(0.0, region.low[j]), region.high[j])
    for v in range(n):
        j, value = scaling.entries[v], lp.point[v] / lp.point[n] * scaling.units[v]
        z[j] = min(value, region.high[j]) if value > region.low[j] else region.low[j]

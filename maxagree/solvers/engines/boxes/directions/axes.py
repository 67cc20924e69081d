"""The axes of the cube whose faces cover all directions.

Any basis is correct, but the work depends on it greatly. Floats choose the axes, and they are then
rounded to integers, so the rows stay exact along them. Each matrix here has an axis in each line.
"""

from __future__ import annotations

import numpy as np

from maxagree.exact.linear_hull import flint_matrix
from maxagree.exact.matrix import Matrix, magnitude, narrow
from maxagree.numerics.max_margin import unit_rows
from maxagree.numerics.whitening import principal_axes
from maxagree.solvers.engines.cones.values import Rows
from maxagree.solvers.processing.presolve import product

_SAMPLE = 2000
"""More rows would hardly change the axes."""
_WELL_CONDITIONED = 1e-4
_MOST_EXACT_PASSES = 30
"""Each pass removes 20 bits of near dependence. What is left after these only costs time."""
_WHITENING_PASSES, _MOST_STRETCH = 4, 4
"""Unlimited passes would stretch an axis without end if most rows vanish on it."""
_NEAR = 0.3
"""Rows matter to the choice of axes up to about this cosine with the best direction."""
_STARTS, _STEPS = 4, 40


def whitening_axes(rows: np.ndarray, nullity: int = 0) -> np.ndarray:
    """Axes along which the rows spread equally, however nearly they depend on each other.

    If `nullity` independent directions are seen by no row, they are stretched as much as the
    direction that the rows see least.
    """
    exact, _, rounded = _whiten(rows, 1, nullity)
    return product(_integers(rounded, 32), exact.T)


def root_axes(rows: Rows, best: np.ndarray | None) -> np.ndarray:
    """Whitening axes, turned to suit a search around a good direction."""
    some = _spanning_sample(rows.floats.T)
    exact, white, rounded = _whiten(rows.integers[some], _WHITENING_PASSES)
    if best is not None:
        scaled = (exact / magnitude(exact)).astype(float)
        best = np.linalg.lstsq((rounded @ scaled).T, best, rcond=0)[0]
    return product(_integers(_around(white, rows.weights[some], best) @ rounded, 256), exact.T)


def margin_axes(
    units: np.ndarray, weights: np.ndarray, best: np.ndarray | None, margin: float
) -> np.ndarray:
    """The same for unit rows with a margin, below which their spread along an axis is no matter."""
    some = slice(None, None, 1 + len(units) // _SAMPLE)
    units, floor = units[some], max(margin, _WELL_CONDITIONED)
    vectors, spreads = principal_axes(units)
    rounded = (vectors / np.hypot(spreads / np.sqrt(len(units)), floor)).T
    best = None if best is None else np.linalg.solve(rounded.T, best)
    turn = _around(unit_rows(units @ rounded.T), weights[some], best)
    return _integers(turn @ rounded, 256)


def _spanning_sample(rows: np.ndarray) -> np.ndarray:
    """Evenly spaced rows, and those that see what these miss, such as a rarely set feature."""
    some = np.arange(0, len(rows), 1 + len(rows) // _SAMPLE)
    for _ in range(rows.shape[1] if len(some) < len(rows) else 0):
        vectors, spreads = principal_axes(rows[some])
        if spreads[0] > _WELL_CONDITIONED * spreads[-1]:
            break
        some = np.append(some, np.abs(rows @ vectors[:, 0]).argmax())
    return some


def _whiten(
    rows: np.ndarray, passes: int, nullity: int = 0
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Integer axes that make the rows well conditioned, the white unit rows, and the float axes
    that lead from the first to the second. Repeated passes are Tyler's whitening."""
    exact = np.eye(rows.shape[1], dtype=np.int64)
    for remaining in reversed(range(_MOST_EXACT_PASSES)):
        units = Matrix.of_integers(rows).directions()
        vectors, spreads = principal_axes(units)
        spreads = np.maximum(spreads, spreads[nullity])
        rounded = (vectors / spreads).T
        if spreads[0] > _WELL_CONDITIONED * spreads[-1] or not remaining:
            break
        change = _integers(rounded, 32)
        exact, rows = product(change, exact.T), narrow(product(rows, change))
    for _ in range(passes - 1):
        vectors, spreads = principal_axes(unit_rows(units @ rounded.T), 1 / _MOST_STRETCH)
        rounded = (vectors / spreads).T @ rounded
    return exact, unit_rows(units @ rounded.T), rounded


def _around(rows: np.ndarray, weights: np.ndarray, best: np.ndarray | None) -> np.ndarray:
    """The first axis is `best`, which puts the hard region in the middle of one face.

    A row's spread in a box is its 1-norm. The other axes make that small at a fixed volume, by
    relative gradient steps, as in independent component analysis.
    """
    d = rows.shape[1]
    best = weights @ rows if best is None else best
    axes = np.linalg.qr(np.column_stack([np.nan_to_num(best), np.eye(d)]))[0].T
    if d < 5:  # The search would be over sooner than these steps.
        return axes
    rest, m = rows @ axes[1:].T, d - 1
    weights = np.minimum(weights, 10 * np.median(weights) + 1)
    near = (weights + 1e-9) * np.exp(-0.5 * (rows @ axes[0] / _NEAR) ** 2)
    rest = (rest * (near / near.sum())[:, None]).astype(np.float32)
    turns = np.linalg.qr(np.random.default_rng(0).normal(size=(_STARTS, m, m)))[0]
    for step in np.geomspace(1, 0.2, _STEPS):
        values = turns.astype(np.float32) @ rest.T
        slopes = np.sign(values) @ values.transpose(0, 2, 1)
        sums = np.trace(slopes, axis1=1, axis2=2)[:, None, None] + 1e-30
        turns -= step * np.clip(m * slopes / sums - np.eye(m), -1 / m, 1 / m) @ turns
    volumes = np.abs(np.linalg.det(turns))[:, None, None] ** (1 / m)
    turns = turns / np.maximum(volumes, 1e-9)
    turn = turns[np.abs(turns @ rest.T).sum(axis=(1, 2)).argmin()]
    if np.linalg.cond(turn) < _MOST_STRETCH**2:
        axes[1:] = turn @ axes[1:]
    return axes


def _integers(axes: np.ndarray, least: int) -> np.ndarray:
    """Scale the axes until their least singular value is `least`, and round them.

    Rounding changes a singular value by at most half the dimension, so they stay independent.
    """
    whole = np.rint(axes * (least / np.linalg.svd(axes, compute_uv=False)[-1])).astype(np.int64)
    assert flint_matrix(whole).det() != 0, "the cube would miss some directions"
    return whole

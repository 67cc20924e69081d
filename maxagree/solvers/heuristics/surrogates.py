"""Smooth stand-ins for the number of errors, minimised by scipy's L-BFGS.

The logistic loss is convex, so its minimum is found from anywhere, but it pays dearly for a row
that is far on the wrong side. The sigmoid loss gives such a row up, and becomes the count itself
as it is sharpened.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from maxagree.numerics.compile_clock import load_clock
from maxagree.solvers.budget import Budget
from maxagree.solvers.heuristics.conditioning import Conditioned
from maxagree.stopping import Stop

_Loss = Callable[[np.ndarray], tuple[float, np.ndarray, np.ndarray]]
"""From a vector to the loss, its gradient and the rows' values."""

_SATURATED = 40.0
"""Beyond this argument the sigmoid is 0 or 1 in floats, and its tail would only underflow."""


class Descent(NamedTuple):
    end: np.ndarray
    """The vector with the least loss."""
    best: np.ndarray
    """The vector with the greatest count, of all that were tried on the way."""


def logistic(table: Conditioned, start: np.ndarray, steps: int, budget: Budget) -> Descent:
    """Logistic regression with no penalty, since only the training count matters."""

    def loss(v: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        values = table.values(v)
        tails = np.exp(-np.minimum(np.abs(values), _SATURATED))
        total = table.weights @ (np.log1p(tails) - np.minimum(values, 0))
        slopes = table.weights * np.where(values > 0, tails, 1) / (1 + tails)
        return total, -table.gradient(v, slopes), values

    return _minimise(table, loss, start, steps, budget)


def sigmoid(
    table: Conditioned, start: np.ndarray, sharpness: float, steps: int, budget: Budget
) -> Descent:
    """Minimise the smoothed errors, over vectors whose length is `sharpness`."""

    def loss(v: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        stretch = sharpness / np.linalg.norm(v)
        values = table.values(v * stretch)
        wrong = 1 / (1 + np.exp(np.clip(values, -_SATURATED, _SATURATED)))
        gradient = table.gradient(v, table.weights * wrong * (wrong - 1)) * stretch
        gradient -= v * (gradient @ v) / (v @ v)
        total = table.weights @ wrong
        return np.log(total), gradient / total, values

    return _minimise(table, loss, start * (sharpness / np.linalg.norm(start)), steps, budget)


def _minimise(
    table: Conditioned, loss: _Loss, start: np.ndarray, steps: int, budget: Budget
) -> Descent:
    with load_clock:  # This import takes longer than a small search.
        from scipy.optimize import minimize

    end, best, least, most = start, start, np.inf, -1.0
    everything = table.weights.sum()

    def watched(v: np.ndarray) -> tuple[float, np.ndarray]:
        nonlocal end, best, least, most
        if budget.should_stop():
            raise Stop
        budget.spend(step_work(table))
        value, gradient, values = loss(v)
        if value < least:
            end, least = v.copy(), value
        if (count := table.weights @ (values > 0)) > most:
            best, most = v.copy(), count
        if most >= everything:
            raise Stop
        return value, gradient

    with suppress(Stop):
        options = {"maxfun": steps, "maxcor": 6, "ftol": 1e-7, "gtol": 0}
        minimize(watched, start, jac=True, method="L-BFGS-B", options=options)
    return Descent(end, best)


def step_work(table: Conditioned) -> float:
    """About the milliseconds that one step of the optimiser takes."""
    entries = table.points.size * (0.5 if table.is_dense else 1.5)
    return float(0.05 + 1e-6 * (entries + 20 * len(table.weights) + 60 * table.dimension))

"""The approximate inverse: a perceptron whose Chow parameters are near the given ones.

With x uniform on {±1}^(n+1), the gradient of E|u·x| is chi(u) = E[sign(u·x) x], a rescaling of
the Chow parameters of u. So the perceptron with parameters chi minimises E|u·x| - u·chi. Adding a
standard normal Z to u·x makes that smooth, and Newton's method minimises

    E|u·x + Z| - u·chi + ridge |u|²/2

for ever smaller ridges. As u grows, Z matters less.
"""

import contextlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from operator import length_hint
from typing import Any

import numpy as np

from maxagree.chow.counting import float_lifts
from maxagree.chow.functions import Array, Perceptron
from maxagree.chow.measures import to_probabilities
from maxagree.chow.normal import Integers
from maxagree.chow.refusals import TooLargeError, UndecidedError, affordable, check_time
from maxagree.errors import InputError
from maxagree.exact.numbers import to_fractions
from maxagree.solvers.budget import Budget

NEWTON_LIMIT = 10_000
_RIDGES = [10.0**-k for k in range(9)]
# Once |u| passes this, the smoothing noise Z hardly matters, while the quadrature keeps growing.
_LONG = 40
# The residual takes about this many seconds for each variable and each unit of total weight.
_RESIDUAL_SECONDS = 4e-10


@dataclass(frozen=True)
class Approximation:
    """A perceptron, and the largest difference between its p_i and those asked for.

    ``stopped`` says that the time limit cut the search short.
    """

    perceptron: Perceptron
    residual: float
    stopped: bool = False


def approximate_inverse(
    parameters: Any = None, *, probabilities: Any = None, time_limit: float | None = 60
) -> Approximation:
    """A perceptron near the Chow parameters (m, a_1, ...), or the ``probabilities`` (p_0, ...).

    They may be noisy, and need not belong to any function. This is a heuristic: judge it by the
    residual, which is computed for the very weights returned.
    """
    budget = Budget(time_limit)
    target = _read_target(parameters, probabilities)
    n = len(target) - 1
    # Rounding to this total weight changes few values, and keeps the residual cheap to compute.
    finest = min(max(2**12 * n, 2**16), 2**21, 2**32 // (n + 1))
    total, fitting = affordable(finest, (n + 1) * _RESIDUAL_SECONDS, budget)
    point = fit(target, fitting)
    stopped = total < finest or not fitting.remaining()
    weights, threshold = _integers(point * total / (np.abs(point).sum() or 1))
    p, lifts = float_lifts(weights, threshold)
    residual = float(np.abs(p + np.append(0, lifts) - np.array(target, dtype=float)).max())
    return Approximation(Perceptron(*Perceptron(weights, threshold).integers), residual, stopped)


def fit(probabilities: Sequence[Fraction], budget: Budget) -> Array:
    """u = (u_0, w) for the ±1 cube: the last iterate, if time runs out."""
    p, *given = probabilities
    chi = np.array([2 * p - 1, *(2 * (q - p) for q in given)], dtype=float)
    point = chi / 2
    with contextlib.suppress(UndecidedError):
        for ridge in _RIDGES:
            for iterate in _descend(point, chi, ridge, budget):
                point = iterate
            if np.linalg.norm(point) > _LONG:
                break
    return point


def small_roundings(point: Array, tries: int = 4) -> Iterator[Integers]:
    """Integer perceptrons from the multiples of u whose weights come nearest to whole numbers."""
    largest = np.abs(point[1:]).max()
    if not largest > 1e-9:
        return
    scales = np.arange(1, 2001) / largest
    distinct = np.unique(point[1:])
    misses = [np.abs(s * distinct - np.round(s * distinct)).mean() for s in scales]
    for k in np.argsort(misses, kind="stable")[:tries]:
        if misses[k] < 0.15:  # Weights with no pattern miss an integer by 1/4 on average.
            weights, threshold = _integers(point * scales[k])
            yield from ((weights, threshold + shift) for shift in (0, -1, 1))


def check_newton_size(n: int) -> None:
    if n > NEWTON_LIMIT:
        raise TooLargeError(
            f"the limit of the approximate inverse is n = {NEWTON_LIMIT:,}, not {n:,}; "
            "with so many variables, p_i - p_0 itself is the usual guess for w_i"
        )


class _Expansion:
    """E|u·x + Z| and its derivatives at one point, from the characteristic function phi.

    E|Y| is 2/pi times the integral of (1 - phi(s))/s² over s > 0. The midpoint rule with step
    2 pi/R is exact for |Y| <= R, since it sums the Fourier series of a triangle wave.
    """

    def __init__(self, point: Array) -> None:
        reach = min(np.abs(point).sum(), 7 * np.linalg.norm(point)) + 7
        step = 2 * np.pi / reach
        # Beyond 7, the noise Z has damped the characteristic function phi to nothing.
        nodes = np.arange(step / 2, 7, step)
        angles = np.outer(nodes, point)
        terms = 2 / np.pi * step * np.cos(angles).prod(axis=1) * np.exp(-(nodes**2) / 2)
        matter = np.abs(terms) > 1e-40
        self.nodes, self.terms, self.angles = nodes[matter], terms[matter], angles[matter]
        self.value = float(reach / 2 - (self.terms / self.nodes**2).sum())

    def newton_step(self, pull: Array, ridge: float) -> tuple[Array, float]:
        """The step, by conjugate gradients, and the fall in value that its slope promises."""
        from scipy.sparse.linalg import LinearOperator, cg

        tangents = np.tan(self.angles)
        descent = pull - (self.terms / self.nodes) @ tangents
        diagonal = self.terms @ (1 + tangents**2) + ridge

        def times(vector: Array) -> Array:
            return np.asarray(diagonal * vector - (self.terms * (tangents @ vector)) @ tangents)

        hessian = LinearOperator((len(pull), len(pull)), matvec=times, dtype=float)
        step = cg(hessian, descent, rtol=1e-3, maxiter=100)[0]
        return step, float(step @ descent)


def _descend(point: Array, chi: Array, ridge: float, budget: Budget) -> Iterator[Array]:
    """Damped Newton steps for one ridge."""

    def objective(u: Array, expansion: _Expansion) -> float:
        return float(expansion.value - u @ chi + ridge * (u @ u) / 2)

    here = _Expansion(point)
    for _ in range(25):
        step, fall = here.newton_step(chi - ridge * point, ridge)
        length = np.linalg.norm(point)
        if not fall > 1e-6 * ridge * length**2 + 1e-13 or length > 10 * _LONG:
            return
        size = min(1.0, float((1 + length) / np.linalg.norm(step)))
        for _ in range(20):
            check_time(budget)
            there = _Expansion(trial := point + size * step)
            if objective(trial, there) <= objective(point, here) - 0.1 * size * fall:
                break
            size /= 2
        else:
            return
        point, here = trial, there
        yield point


def _integers(point: Array) -> Integers:
    """u_0 + w·(2v - 1) > 0, with w rounded."""
    weights = [round(w) for w in point[1:]]
    return weights, math.floor((sum(weights) - point[0]) / 2) + 1


def _read_target(parameters: Any, probabilities: Any) -> Sequence[Fraction]:
    if (parameters is None) == (probabilities is None):
        raise InputError("give either the parameters or the probabilities")
    scaled = parameters is None
    given = probabilities if scaled else parameters
    check_newton_size(length_hint(given) - 1)
    values = to_fractions(given, "probabilities" if scaled else "parameters")
    if not values:
        raise InputError("a function of n variables has n + 1 parameters, so there is at least one")
    check_newton_size(len(values) - 1)
    target = values if scaled else to_probabilities(values)
    for i, p in enumerate(target):
        if not -1 <= p <= 2:  # Noise may carry an estimate a little way past 0 or 1.
            raise InputError(f"entry {i + 1} puts the probability p_{i} far outside 0 to 1")
    return target

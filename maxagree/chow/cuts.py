"""The exact inverse by analytic-centre cutting planes.

Write a perceptron as f(x) = sign(u·x) on x in {±1}^(n+1) with x_0 = 1 and no ties, and let
chi(u) be the sum of f(x) x. Among all Boolean functions, f alone has the largest u·chi. So if the
target chi belongs to u*, then every wrong guess u yields a cut

    g = chi - chi(u)    with    g·u* > 0.

Floats choose the guesses. Integers decide, in one of three ways:

- g = 0. By Chow's theorem, u is the answer.
- g·u >= 0. The target beats the maximum, so no Boolean function has it.
- A positive combination of cuts is 0. Then no u* has g·u* > 0 for them all.

If floats run out of digits, exact arithmetic chooses the guesses too, so the search always ends.
"""

import contextlib
import itertools
import math
from collections.abc import Sequence

import numpy as np

from maxagree.chow.counting import count
from maxagree.chow.functions import Array
from maxagree.chow.normal import OUTSIDE, Integers, refusal
from maxagree.chow.refusals import UndecidedError, check_time
from maxagree.exact.convex import Conflict, strict_feasibility
from maxagree.numerics.hull import nearest_weights
from maxagree.solvers.budget import Budget

# In search of an answer in small weights, each of these is tried as the largest weight.
_SMALL = np.arange(1, 1025)
# A guess is scaled by one of these, up to 2^50, before it is rounded to integers.
_SCALES = np.unique(np.round(1.25 ** np.arange(155)))


class _Stalled(Exception):
    """The cone that the cuts leave is too thin for floats."""


def by_cuts(chow: Sequence[int], budget: Budget) -> Integers:
    """Weights and a threshold for the ordered parameters of a function that is not constant."""
    search = _Search(chow, budget)
    try:
        guess = search.by_centres()
    except _Stalled:
        guess = search.by_nearest_points()
    short = None
    # If time runs out in the search for smaller weights, the answer in hand still stands.
    with contextlib.suppress(UndecidedError):
        short = search.short_answer(_unit(guess.tolist()), tries=30, below=max(guess[1:]))
    return search.expand(guess if short is None else short)


class _Search:
    """The unknowns are u_0 and one weight for each distinct value of 2a_i - m > 0.

    Nothing is lost: variables with equal parameters are interchangeable in a perceptron, so their
    weights can be averaged, and one with 2a_i = m is ignored.
    """

    def __init__(self, chow: Sequence[int], budget: Budget) -> None:
        m, *ones = chow
        self.n, self.budget = len(ones), budget
        self.sizes = [len(list(same)) for a, same in itertools.groupby(ones) if 2 * a > m]
        if not self.sizes:
            raise refusal("every a_i is m/2, which among perceptrons only the constants have")
        self.target = self._vector(chow)
        # The target is a valid first cut, because chi·u* is the sum of |u*·x| over the cube.
        self.cuts = [self.target]
        # Both arrays hold the cuts as unit vectors. A deep cut is one as it was found. A central
        # cut is weakened to pass through its guess, so that the next centre is near the last.
        self.deep = _unit(self.target)[None]
        self.central = self.deep
        self.centre = self.central[0].copy()
        self.root = self._hessian_root(self.centre)

    def by_centres(self) -> Array:
        steps = 0
        while not self.test(guess := self.rounded_centre()):
            self.recentre(guess)
            steps += 1
            if steps % len(guess) == 0:
                if (short := self.short_answer(self.centre, tries=1)) is not None:
                    return short
                self.refute()
        return guess

    def by_nearest_points(self) -> Array:
        """Each guess obeys all cuts so far, so it is a new one of finitely many functions."""
        while True:
            direction = self._obeying(self.cuts, guess=())
            scale = 2 * max(1, *(abs(cut[0]) for cut in self.cuts))
            guess = np.array([scale * u for u in direction], dtype=object)
            guess[0] += 1  # This rules out ties, and is too small to violate a cut.
            if self.test(guess):
                return guess

    def expand(self, guess: Array) -> Integers:
        """The perceptron on {0,1}^n: u_0 + w·(2v - 1) > 0."""
        weights = [int(w) for w in np.repeat(guess[1:], self.sizes)]
        weights += [0] * (self.n - len(weights))
        return weights, (sum(weights) - int(guess[0]) + 1) // 2

    def test(self, guess: Array) -> bool:
        """Whether the guess is the answer. If not, keep its cut."""
        check_time(self.budget)
        found = self._vector(count(*self.expand(guess), self.budget))
        cut = [t - f for t, f in zip(self.target, found, strict=True)]
        if not any(cut):
            return True
        if _dot(cut, guess) >= 0:
            raise refusal(OUTSIDE)
        self.cuts.append(cut)
        self.deep = np.vstack([self.deep, _unit(cut)])
        return False

    def rounded_centre(self) -> Array:
        """The shortest rounding of the centre that is near it in the barrier's local norm."""
        scales = _SCALES / np.abs(self.centre).max()
        guesses = self._round(self.centre, scales)
        offsets = (guesses / scales[:, None] - self.centre) @ self.root.T
        near = np.flatnonzero(np.linalg.norm(offsets, axis=1) < 0.5)
        if not near.size:
            raise _Stalled
        self.centre = guesses[near[0]] / scales[near[0]]
        return np.asarray(guesses[near[0]])

    def recentre(self, guess: Array) -> None:
        """Add a central cut through the guess, and minimise |u|²/2 - sum of ln(cut·u) anew."""
        # A multiple of chi, itself a valid cut, tilts the last cut until it meets the guess.
        cut = self.cuts[-1]
        along, against = _dot(self.target, guess), _dot(cut, guess)
        tilted = _unit([along * g - against * t for g, t in zip(cut, self.target, strict=True)])
        if not tilted.any():
            raise _Stalled
        self.central = np.vstack([self.central, tilted])
        inward = np.linalg.solve(self.root.T, tilted)
        centre = self.centre + 0.3 * np.linalg.solve(self.root, inward / np.linalg.norm(inward))
        for _ in range(50):
            self.root = self._hessian_root(centre)
            descent = np.linalg.solve(
                self.root.T, (1 / (self.central @ centre)) @ self.central - centre
            )
            decrement = np.linalg.norm(descent)
            if decrement < 0.3:
                break
            centre = centre + np.linalg.solve(self.root, descent) / max(1, 0.5 + decrement)
        self.centre = centre

    def short_answer(self, near: Array, tries: int, below: float = math.inf) -> Array | None:
        """Try the roundings to small weights that no cut has ruled out. Designed games have one."""
        guesses = self._round(near, _SMALL[below > _SMALL] / (np.abs(near[1:]).max() or 1))
        for _ in range(tries):
            guesses = guesses[(guesses @ self.deep.T > 0).all(axis=1) & (guesses[:, 1:] > 0).all(1)]
            if not len(guesses):
                break
            if self.test(guesses[0]):
                return np.asarray(guesses[0])
            guesses = guesses[1:]
        return None

    def refute(self) -> None:
        """Raise if some cuts, picked in floats, have a positive combination that is exactly 0."""
        # In the barrier's local norm the thin cone of candidates is round, so floats suffice.
        scaled = np.linalg.solve(self.root.T, self.deep.T)
        convex_weights, miss = nearest_weights((scaled / np.linalg.norm(scaled, axis=0)).T)
        if miss < 1e-6:
            chosen = [self.cuts[k] for k in np.flatnonzero(convex_weights)]
            self._obeying(chosen, guess=range(len(chosen)))

    def _obeying(self, cuts: list[list[int]], guess: Sequence[int]) -> tuple[int, ...]:
        """A u with g·u > 0 for all these cuts, or a refusal."""
        found = strict_feasibility(cuts, guess=guess, poll=lambda: check_time(self.budget))
        if isinstance(found, Conflict):
            raise refusal(
                "they are a weighted average of other functions' parameters, "
                "and a perceptron's never are"
            )
        return found.w

    def _vector(self, chow: Sequence[int]) -> list[int]:
        """Half of chi, summed over each group of variables."""
        m, starts = chow[0], itertools.accumulate(self.sizes, initial=1)
        sums = (size * (2 * chow[i] - m) for size, i in zip(self.sizes, starts, strict=False))
        return [m - 2 ** (self.n - 1), *sums]

    def _round(self, point: Array, scales: Array) -> Array:
        """Integer vectors near these multiples of a point. An odd total rules out ties."""
        exact = np.outer(scales, point)
        guesses = np.round(exact).astype(np.int64)
        parity = (guesses[:, 1:] @ self.sizes + 1) % 2
        guesses[:, 0] = 2 * np.round((exact[:, 0] - parity) / 2) + parity
        return guesses

    def _hessian_root(self, point: Array) -> Array:
        """R with R'R the barrier's Hessian. Forming the Hessian would lose half the digits."""
        slacks = self.central @ point
        if not (slacks > 0).all():
            raise _Stalled
        rows = np.vstack([self.central / slacks[:, None], np.eye(len(point))])
        return np.asarray(np.linalg.qr(rows, mode="r"))


def _dot(vector: Sequence[int], guess: Array) -> int:
    return sum(x * int(u) for x, u in zip(vector, guess, strict=True))


def _unit(vector: Sequence[int]) -> Array:
    largest = max(map(abs, vector)) or 1
    floats = np.array([x / largest for x in vector])
    return floats / (np.linalg.norm(floats) or 1)

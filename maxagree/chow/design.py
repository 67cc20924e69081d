"""The inverse Banzhaf problem: weights and a quota that share out power as asked."""

import contextlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from operator import length_hint
from typing import Any

import numpy as np

from maxagree.chow.best_vote import EXACT_LIMIT, best_vote, error_of, quota_at
from maxagree.chow.counting import SECONDS_PER_BIT, float_lifts
from maxagree.chow.functions import Array
from maxagree.chow.inverse import invert
from maxagree.chow.measures import parameters
from maxagree.chow.refusals import TooLargeError, UndecidedError, affordable, check_time
from maxagree.chow.sampling import generator
from maxagree.chow.voting import swings
from maxagree.errors import InputError
from maxagree.exact.numbers import over_one_denominator, to_fraction, to_fractions
from maxagree.solvers.budget import Budget

VOTER_LIMIT = 1000
_MAJORITIES = (0.5, 0.55, 0.6, 0.67, 0.75)
# With more voters than this, power is so smooth in the weights that rescaling them is enough.
_WALK_LIMIT = 30


@dataclass(frozen=True)
class VotingDesign:
    """A weighted vote with its exact Banzhaf shares.

    ``error`` is the sum of the differences from the target shares. ``optimal`` says that no
    weighted vote comes closer; ``stopped``, that the time limit cut the search short.
    """

    weights: tuple[int, ...]
    quota: int
    shares: tuple[Fraction, ...]
    error: Fraction
    optimal: bool
    stopped: bool = False


def inverse_banzhaf(
    shares: Any, *, majority: Any = None, time_limit: float | None = 60, seed: int = 0
) -> VotingDesign:
    """Integer weights and a quota whose Banzhaf shares are near these, which may have any sum.

    The quota is always more than half the total weight. ``majority``, from 1/2 to 1, fixes the
    fraction that it must be. For up to eight voters, and for unanimity, the answer is proved to
    be the best; otherwise the search is a heuristic. Some targets are far from every voting rule.

    >>> design = inverse_banzhaf([40, 30, 20, 10])
    >>> design.weights, design.quota, design.error
    ((3, 2, 2, 1), 5, Fraction(2, 15))
    """
    target = _read_shares(shares)
    fraction = None if majority is None else to_fraction(majority, "the majority")
    if fraction is not None and not Fraction(1, 2) <= fraction <= 1:
        raise InputError(f"the majority must be a fraction from 1/2 to 1, not {majority}")
    budget, random = Budget(time_limit), generator(seed)
    if fraction == 1:
        return _unanimous(target)
    search = _Search(np.array(target, dtype=float), fraction, budget)
    try:
        starts = search.rescale()
        if len(target) <= EXACT_LIMIT:
            return _proved(_design(*search.best, target).error, target, fraction, budget)
        if len(target) <= _WALK_LIMIT:
            for attempt in range(8):
                search.walk(*starts[attempt % len(starts)], random)
    except UndecidedError:
        return replace(_design(*search.best, target), stopped=True)
    weights, quota = search.best
    if fraction is None and len(target) <= 12:
        # If there is time, find the same voting rule in smaller numbers.
        with contextlib.suppress(UndecidedError):
            chow = parameters(weights, quota)
            weights, quota = invert(chow, time_limit=budget.remaining()).integers
    return _design(weights, quota, target)


def _unanimous(target: list[Fraction]) -> VotingDesign:
    """Every voter with weight has a veto, so the k with the largest shares get 1/k each."""
    order = sorted(range(len(target)), key=lambda i: -target[i])
    falling, whole = over_one_denominator(target[i] for i in order)

    def overlap(k: int) -> Fraction:
        """The power that is both wanted and given. The error falls as it grows."""
        return Fraction(sum(min(k * share, whole) for share in falling[:k]), k)

    members = set(order[: max(range(1, len(target) + 1), key=overlap)])
    weights = [int(i in members) for i in range(len(target))]
    return replace(_design(weights, len(members), target), optimal=True)


def _proved(
    known: Fraction, target: list[Fraction], majority: Fraction | None, budget: Budget
) -> VotingDesign:
    order = sorted(range(len(target)), key=lambda i: -target[i])
    falling, quota = best_vote([target[i] for i in order], majority, known, budget)
    weights = [falling[order.index(i)] for i in range(len(target))]
    return replace(_design(weights, quota, target), optimal=True)


def _design(weights: Sequence[int], quota: int, target: list[Fraction]) -> VotingDesign:
    quota = max(quota, sum(weights) - quota + 1)  # The dual game has the same swings.
    counts = swings(weights, quota)
    total, error = sum(counts), error_of(counts, target)
    shares = tuple(Fraction(count, total) for count in counts)
    return VotingDesign(tuple(weights), quota, shares, error, optimal=not error)


class _Search:
    """Rescale each weight by the ratio of wanted to actual power, then walk at random."""

    def __init__(self, target: Array, majority: Fraction | None, budget: Budget) -> None:
        self.target, self.majority, n = target, majority, len(target)
        # The exact shares are counted after the search. A short limit affords only small weights.
        total = min(max(400 * n, 2000), 100_000)
        self.total, self.budget = affordable(total, n * SECONDS_PER_BIT / 2, budget)
        self.least, self.best = math.inf, self._game(target, 0.5)

    def rescale(self) -> list[tuple[float, Array, float]]:
        """For each of a few majorities an error, its weights and that majority, the best first."""
        fractions = _MAJORITIES if self.majority is None else [float(self.majority)]
        return sorted(map(self._rescale, fractions), key=lambda start: start[0])

    def _rescale(self, fraction: float) -> tuple[float, Array, float]:
        weights = self.target
        best = (math.inf, weights, fraction)
        for step in range(30):
            error, shares = self._judge(weights, fraction)
            if error < best[0]:
                best = (error, weights, fraction)
            ratio = np.clip(self.target / np.maximum(shares, 1e-12), 0.5, 2)
            weights = weights * ratio ** (0.8 * 0.9**step)
        return best

    def walk(
        self, error: float, weights: Array, fraction: float, random: np.random.Generator
    ) -> None:
        """Simulated annealing: power is a step function of the weights, so slopes mislead."""
        n, steps = len(weights), 1500
        for step in range(steps):
            if self.least < 1e-12:
                return
            size = random.choice((0.03, 0.1, 0.3)) * min(1, 10 * error)
            moves = random.normal(size=n + 1) * size * (random.random(n + 1) < 3 / n)
            trial = np.abs(weights / weights.sum() + moves[:n] / n)
            moved = 0.5 + abs(min(fraction + moves[n] / 2, 1) - 0.5)
            new = self._judge(trial, moved)[0]
            if new <= error * (1 + 0.15 * (1 - step / steps) * random.exponential()):
                error, weights, fraction = new, trial, moved

    def _judge(self, weights: Array, fraction: float) -> tuple[float, Array]:
        check_time(self.budget)
        game = self._game(weights, fraction)
        lifts = float_lifts(*game)[1]
        shares = lifts / (lifts.sum() or 1)
        error = float(np.abs(shares - self.target).sum())
        if error < self.least - 1e-13:
            self.least, self.best = error, game
        return error, shares

    def _game(self, weights: Array, fraction: float) -> tuple[tuple[int, ...], int]:
        votes = np.round(weights * (self.total / weights.sum())).astype(int).tolist()
        quota = quota_at(self.majority or fraction, sum(votes))
        divisor = math.gcd(*votes)
        return tuple(vote // divisor for vote in votes), -(-quota // divisor)


def _read_shares(shares: Any) -> list[Fraction]:
    _check_voters(length_hint(shares))
    values = to_fractions(shares, "shares")
    _check_voters(len(values))
    if not any(values) or min(values) < 0:
        raise InputError("the shares must not be negative, and one at least must be positive")
    total = sum(values)
    return [value / total for value in values]


def _check_voters(n: int) -> None:
    if n > VOTER_LIMIT:
        raise TooLargeError(
            f"the limit is {VOTER_LIMIT:,} voters, not {n:,}; among that many small "
            "voters, weights in proportion to the shares come close"
        )

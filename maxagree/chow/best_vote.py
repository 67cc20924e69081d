"""The weighted vote whose Banzhaf shares are nearest to a target, proved, for up to 8 voters.

It is always best to give the larger weight to the larger share. So the complete games are ranked
by their error, and tested for weights in that order. A game that has none yields a refutation,
which rules out many of the later ones too.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from maxagree.chow.counting import count_table
from maxagree.chow.functions import Array, cube, subset_sums
from maxagree.chow.games import Refutation, complete_games, matching_halves, packed, weights_of
from maxagree.chow.refusals import check_time
from maxagree.solvers.budget import Budget

EXACT_LIMIT = 8
_GUARD = 1e-12
"""An error that is computed in floats is off by far less than this."""
_FIRST_BATCH, _LARGEST_BATCH = 256, 2**17
_LARGEST_ROUNDED = 2000


def best_vote(
    target: Sequence[Fraction], majority: Fraction | None, known: Fraction, budget: Budget
) -> tuple[list[int], int]:
    """Falling weights and a quota, for falling shares. Some vote must have the error `known`."""
    games, least = _Games(len(target), budget), known
    best: tuple[Sequence[int], Array] | None = None
    for rough_error, table in games.by_error(np.array(target, dtype=float), known + _GUARD):
        if rough_error > least + _GUARD:
            break
        m, *ones = count_table(table)
        if (error := error_of([2 * a - m for a in ones], target)) > least:
            continue
        found = weights_of(table, majority)
        if isinstance(found, Refutation):
            games.rule_out(found)
        elif error < least or best is None or sum(found) < sum(best[0]):
            least, best = error, (found, table)
    assert best is not None
    return _in_small_numbers(*best, majority)


def error_of(swings: Sequence[int], target: Sequence[Fraction]) -> Fraction:
    """The sum of the differences between the shares of these swings and the target's."""
    total = sum(swings)
    return Fraction(sum(abs(s - t * total) for s, t in zip(swings, target, strict=True)), total)


def quota_at(majority: Fraction | float, total: int) -> int:
    """The least weight that is at least this fraction of the total, and more than half of it."""
    return max(math.ceil(majority * total), total // 2 + 1)


def _in_small_numbers(
    weights: Sequence[int], table: Array, majority: Fraction | None
) -> tuple[list[int], int]:
    """The first rounding of the weights that gives the same game. The last one is no rounding."""
    for largest in [*range(1, min(weights[0], _LARGEST_ROUNDED)), weights[0]]:
        rounded = [round(Fraction(weight * largest, weights[0])) for weight in weights]
        sums = subset_sums(rounded)
        quota = int(sums[table].min()) if majority is None else quota_at(majority, sum(rounded))
        if np.array_equal(sums >= quota, table):
            return rounded, quota
    raise ArithmeticError("exact weights do not give their own game: please report this fault")


class _Games:
    """The complete games, each as a pair of games on one voter fewer: 16 million for 8 voters."""

    def __init__(self, n: int, budget: Budget) -> None:
        self._n, self._budget, self._halves = n, budget, complete_games(n - 1)
        self._words = packed(self._halves)
        self._patterns: list[Array] = []

    def rule_out(self, refutation: Refutation) -> None:
        """Skip every later game in which these coalitions win and lose."""
        fixed, winning = tables = np.zeros((2, 2**self._n), dtype=bool)
        fixed[refutation.winning + refutation.losing] = winning[refutation.winning] = True
        self._patterns.append(np.vstack([packed(half) for half in np.hsplit(tables, 2)]))

    def by_error(self, target: Array, most: float) -> Iterator[tuple[float, Array]]:
        """The tables with at most this error, from the best on, each with its error in floats."""
        errors, lows, highs = self._within(target, most)
        order, start, size = np.argsort(errors, kind="stable"), 0, _FIRST_BATCH
        while start < len(order):
            batch, applied = order[start : start + size], 0
            words = np.vstack([self._words[:, lows[batch]], self._words[:, highs[batch]]])
            while len(batch):
                check_time(self._budget)
                if applied < len(self._patterns):
                    pattern = self._patterns[applied]
                    kept = (words & pattern[:, :1] != pattern[:, 1:]).any(axis=0)
                    batch, words, applied = batch[kept], words.compress(kept, axis=1), applied + 1
                else:
                    game, batch, words = batch[0], batch[1:], words[:, 1:]
                    yield errors[game], self._halves[[lows[game], highs[game]]].ravel()
            start, size = start + size, min(2 * size, _LARGEST_BATCH)

    def _within(self, target: Array, most: float) -> tuple[Array, ...]:
        """The errors, low halves and high halves of the games with at most this error."""
        winners = self._halves.sum(axis=1)
        swings = 2 * self._halves @ cube(self._n - 1).astype(float) - winners[:, None]
        # A game's swings are the sum of a term for each half.
        of_low, of_high = (np.vstack([sign * winners, swings.T]) for sign in (-1, 1))
        blocks = []
        for lows, highs in matching_halves(self._halves):
            check_time(self._budget)
            # With a quota above half of the weight, at most half of the coalitions win.
            wins = winners[lows, None] + winners[highs]
            i, j = np.nonzero((wins > 0) & (wins <= 2 ** (self._n - 1)))
            counts = of_low[:, lows].take(i, axis=1) + of_high[:, highs].take(j, axis=1)
            errors = np.abs(counts / counts.sum(axis=0) - target[:, None]).sum(axis=0)
            near = errors <= most
            blocks.append((errors[near], lows[i[near]], highs[j[near]]))
        return tuple(map(np.concatenate, zip(*blocks, strict=True)))

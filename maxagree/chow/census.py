"""Every perceptron of a few variables."""

import itertools
from functools import cache
from typing import NamedTuple

import numpy as np

from maxagree.chow.counting import count_table
from maxagree.chow.functions import Array, Perceptron, cube
from maxagree.chow.games import complete_games
from maxagree.chow.inverse import invert
from maxagree.chow.refusals import TooLargeError, whole

CENSUS_LIMIT = 5


class Census(NamedTuple):
    """One row for each threshold function."""

    weights: Array
    thresholds: Array
    chow: Array

    def perceptron(self, row: int) -> Perceptron:
        return Perceptron(self.weights[row].tolist(), int(self.thresholds[row]))


def perceptrons(n: int) -> list[Perceptron]:
    """One perceptron for each threshold function of n variables, the two constants included.

    >>> [len(perceptrons(n)) for n in (1, 2, 3)]
    [4, 14, 104]
    """
    found = census(n)
    return [found.perceptron(row) for row in range(len(found.thresholds))]


@cache
def census(n: int) -> Census:
    """Permute and negate the variables of the ordered perceptrons; keep one per truth table."""
    if whole(n, "n") > CENSUS_LIMIT:
        raise TooLargeError(
            f"threshold functions are listed up to n = {CENSUS_LIMIT}, not {n}: there are 15 "
            "million at n = 6. To find one of them, invert its parameters"
        )
    # Up to this size every complete game is a perceptron.
    ordered = [invert(count_table(table), time_limit=None) for table in complete_games(n)]
    seeds = {
        (*weights, seed.threshold)
        for seed in ordered
        for weights in itertools.permutations(seed.weights)
    }
    upright, vertices = np.array(sorted(seeds)), cube(n)
    weights = np.concatenate([upright[:, :-1] * (1 - 2 * negated) for negated in vertices])
    thresholds = np.concatenate([upright @ np.append(-negated, 1) for negated in vertices])
    tables = weights @ vertices.T >= thresholds[:, None]
    _, first = np.unique(tables @ (1 << np.arange(2**n)), return_index=True)
    chow = tables[first] @ np.column_stack([np.ones(2**n, dtype=np.int64), vertices])
    return Census(weights[first], thresholds[first], chow)

"""Linear and integer programs over the truth table. Their answers are only proposals."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from maxagree.chow.counting import count
from maxagree.chow.functions import Array, cube, vertices_at
from maxagree.chow.games import strongest, weakest
from maxagree.chow.normal import Integers
from maxagree.chow.refusals import TooLargeError, UndecidedError
from maxagree.solvers.budget import Budget

LP_LIMIT = 13
MILP_LIMIT = 16


def by_lp(chow: Sequence[int], budget: Budget) -> Integers | None:
    """Weights for ordered parameters, confirmed by counting, or None if the LPs propose none.

    The first LP finds g in [0,1]^(2^n) with these parameters: a perceptron's truth table is its
    only solution. The second finds the weights. It can fail though g is whole, as for parity.
    """
    n = len(chow) - 1
    rows = np.vstack([np.ones(2**n), cube(n).T])
    table = _minimise(np.zeros(2**n), (rows, chow, chow), (0, 1), budget, integer=False)
    point = None if table is None else least_weights(table > 0.5, budget, integer=False)
    if point is None:
        return None
    # The two classes are 1 apart, so after scaling by n + 2 they survive any rounding.
    for scale in range(1, n + 3):
        weights = [round(scale * w) for w in point[:-1]]
        threshold = int(np.ceil(scale * (point[-1] - 0.5)))
        if count(weights, threshold) == tuple(chow):
            return weights, threshold
    return None


def least_weights(table: Array, budget: Budget, *, integer: bool) -> Array | None:
    """(w, t) of least total weight with w_1 >= ... >= w_n >= 0, w·v >= t or w·v <= t - 1."""
    n = len(table).bit_length() - 1
    winning, losing = vertices_at(weakest(table), n), vertices_at(strongest(table), n)
    rows = np.vstack(
        [
            np.column_stack([winning, -np.ones(len(winning))]),
            np.column_stack([-losing, np.ones(len(losing))]),
            (np.eye(n + 1) - np.eye(n + 1, k=1))[: n - 1],
        ]
    )
    least = np.repeat([0, 1, 0], [len(winning), len(losing), n - 1])
    cost = np.append(np.ones(n), 0)
    return _minimise(cost, (rows, least, np.inf), (0, np.inf), budget, integer=integer)


def check_milp_size(n: int) -> None:
    if n > MILP_LIMIT:
        raise TooLargeError(
            f"smallest weights are found from the truth table, and the limit is n = {MILP_LIMIT}, "
            f"not {n}; invert gives integer weights that may not be the smallest"
        )


def _minimise(
    cost: Array, constraints: Any, bounds: Any, budget: Budget, *, integer: bool
) -> Array | None:
    from scipy.optimize import Bounds, LinearConstraint, milp

    result = milp(
        cost,
        constraints=LinearConstraint(*constraints),
        bounds=Bounds(*bounds),
        integrality=np.full(len(cost), int(integer)),
        options={"time_limit": budget.remaining(), "mip_rel_gap": 0, "presolve": integer},
    )
    if result.status == 1:
        raise UndecidedError(f"the search ran out of time after {budget.time_limit:g} s")
    return np.asarray(result.x) if result.success else None

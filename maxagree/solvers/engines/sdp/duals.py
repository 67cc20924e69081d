"""From an approximate dual solution to a proved bound.

Take any multipliers t >= 0 of inequalities (b.x)^2 >= 1, and any diagonal y. If the slack matrix
S = Q - sum t bb' - diag(y) is positive semidefinite, then for every vector of signs

    x'Qx = x'Sx + sum t (b.x)^2 + sum y >= sum t + sum y.

No rounded dual can prove a bound that is exactly the cost of some assignment z. Where weights are
large, that is what a node needs. Then z is *excluded*: its cost is counted directly, and every
other assignment obeys (z.x)^2 <= (n - 2)^2, which enters like the other inequalities.

The dual is rounded to integers, so that S is exact, and y is lowered until S is definite with a
margin. A Cholesky factorisation in floats then proves it: one that runs to its end is exact for
some S + E with |E| <= g trace(S), where g is about (n + 1) 2^-53 (Higham, Accuracy and Stability
of Numerical Algorithms, chapter 10). The margin is far larger than that.
"""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from maxagree.proofs.stream import line
from maxagree.solvers.engines.sdp.inequalities import Inequalities
from maxagree.solvers.engines.sdp.lagrangian import Dual
from maxagree.solvers.formulas.quadratic import Ints, Quadratic

BITS = 40
"""The entries of S stay below 2^40, which is what the checker's exact arithmetic allows."""
_ROUNDING_LOSS = 200
"""The unit of the multipliers is the bound that may be lost for each vertex, divided by this."""


class ProvedBound(NamedTuple):
    """A dual solution in integers, for the matrix Q 2^shift rounded down."""

    cost: int
    """No assignment costs less."""
    shift: int
    unit: int
    """The multipliers count in this unit, so that they are short in a certificate."""
    multipliers: Ints
    inequalities: Inequalities
    diagonal: Ints
    excluded: Ints | None
    """The signs of the excluded assignment, if there is one."""
    exclusion: int
    """The multiplier of its inequality, which does not count in `unit`."""

    def lines(self) -> bytes:
        """The dual as lines of a certificate."""
        text = b""
        sizes, literals = self.inequalities.sizes, self.inequalities.literals
        for size in np.unique(sizes).tolist():
            rows = np.column_stack([self.multipliers, literals[:, :size]])[sizes == size]
            text += f"h {size} {' '.join(map(str, rows.reshape(-1).tolist()))}\n".encode()
        if self.excluded is not None:
            text += line("e", [self.exclusion, *self.excluded])
        return text + line("d", [self.shift, self.unit, *self.diagonal])


def prove(
    form: Quadratic, inequalities: Inequalities, excluded: Ints | None, dual: Dual, spare: float
) -> ProvedBound | None:
    """The bound of a valid dual near this one. Rounding may cost a small part of `spare`.

    If an assignment is excluded, the last multiplier is that of (z.x)^2 / (n - 2)^2 <= 1.
    """
    if not np.isfinite(dual.diagonal.sum() + dual.multipliers.sum()):
        return None
    n = form.n
    shift = fitting_shift(form, dual)
    factor = form.scale * 2.0**shift
    unit = max(int(min(spare, n) * factor / (_ROUNDING_LOSS * n)), 1)
    multipliers = np.rint(dual.multipliers[: len(inequalities)].astype(float) * (factor / unit))
    multipliers = multipliers.astype(np.int64)
    inequalities, multipliers = inequalities[multipliers > 0], multipliers[multipliers > 0]
    diagonal = np.rint(dual.diagonal.astype(float) * factor).astype(np.int64)

    couplings, loss = scaled(form, shift)
    first, vertices, signs = inequalities.matrix
    b = sparse.csr_array((signs.astype(np.int64), vertices, first), shape=(len(multipliers), n))
    weighted = b.copy()
    weighted.data *= (unit * multipliers).repeat(inequalities.sizes)
    slack = (couplings - b.T @ weighted).toarray() - np.diag(diagonal)
    exclusion = 0
    if excluded is not None:
        exclusion = int(float(dual.multipliers[-1]) * factor / (n - 2) ** 2)
        slack += exclusion * np.outer(excluded, excluded)

    least = lapack.dsyevr(slack.astype(float), compute_v=False, range="I", il=1, iu=1)[0][0]
    lowering = 2 * margin(n) - math.floor(least)
    slack[np.diag_indices(n)] += lowering
    if np.abs(slack).max() >= 2**BITS or lapack.dpotrf(slack - margin(n) * np.eye(n))[1]:
        return None
    diagonal -= lowering
    total = unit * int(multipliers.sum()) + int(diagonal.sum()) - exclusion * (n - 2) ** 2
    cost = form.cost_at_least(total / Fraction(2) ** shift - loss)
    if excluded is not None:
        cost = min(cost, form.cost(excluded))
    return ProvedBound(cost, shift, unit, multipliers, inequalities, diagonal, excluded, exclusion)


def fitting_shift(form: Quadratic, dual: Dual) -> int:
    """A power of 2 that brings S near its limit, with room for the lowering of the diagonal."""
    largest = max(form.weights.max(), np.abs(dual.diagonal).max(), dual.multipliers.sum())
    return BITS - 4 - math.ceil(math.log2(float(largest) * form.scale))


def scaled(form: Quadratic, shift: int) -> tuple[sparse.csr_array, int]:
    """Q 2^shift rounded down, and the most by which the rounding can overstate x'Qx."""
    couplings, exact = form.couplings.copy(), form.couplings.data
    couplings.data = exact << shift if shift >= 0 else exact >> -shift
    return couplings, int((exact & (2 ** max(-shift, 0) - 1)).sum())


def margin(n: int) -> int:
    """What the least eigenvalue of S must exceed.

    It covers our own error of n^2 2^-13, and twice the slack that the checker's factor needs.
    """
    return 4 * n * (math.isqrt(n) + 1)

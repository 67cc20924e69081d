"""A bound for forms that are too large for dense matrices: the plain relaxation, in low rank.

The proof is that of `duals`, without inequalities. The Cholesky factorisation first eliminates
vertices of low degree in sparse arithmetic, and turns to dense blocks for the core that is left.
Its error bound holds for any order of elimination and of summation.
"""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from scipy import sparse
from scipy.linalg import lapack, solve_triangular

from maxagree.solvers.engines.sdp.duals import BITS, fitting_shift, margin, scaled
from maxagree.solvers.engines.sdp.lagrangian import Dual
from maxagree.solvers.engines.sdp.relaxation import Relaxation, WarmStart
from maxagree.solvers.formulas.part import Part
from maxagree.solvers.formulas.quadratic import Quadratic
from maxagree.stopping import Poll

MOST_VARIABLES = 100_000
"""Each vertex takes about 2 kB while the relaxation is solved."""
MOST_CLAUSES = 2_000_000
"""Building the form then takes about a second, in which nothing can stop it."""
_RANK = 32
"""Even on the largest sparse graphs, a higher rank changes the value by next to nothing."""
_LARGEST_CORE = 8000
"""The dense factor of a core of this size takes 260 MB, and a few seconds."""
_BLOCK = 256
"""The columns of one dense block, which are enough for matrix products to run at full speed."""
_DENSE = 0.03
"""Once this share of the entries is filled in, dense arithmetic is faster."""
_TRIALS = ((60, 0.03), (200, 0.002), (500, 0.0005))
"""Steps of L-BFGS, and the share of a vertex's weight by which its diagonal is then lowered.

The first trial gives a stopped run something early. The last loses next to nothing.
"""
_RETRY_FACTOR = 4
"""If the matrix is not yet definite, the diagonal is lowered by this factor more."""
_WORK_BETWEEN_POLLS = 2_000_000
"""Entries of the matrix times steps of L-BFGS, which is a few hundredths of a second."""


class _CoreTooLarge(Exception):
    """The factor would not fit in memory."""


def low_rank_bounds(part: Part, known: int, seed: int, poll: Poll) -> Iterator[tuple[int, float]]:
    """After each short step, a proved lower bound on the cost, or 0, and the step's milliseconds.

    There are none if the formula is too large, or if the relaxation cannot beat the known bound.
    """
    if len(part.clauses) > MOST_CLAUSES or len(part.variables) > MOST_VARIABLES:
        return
    form = part.form.without_symmetry()[0]
    if not form.couplings.nnz:
        return
    random = np.random.default_rng(seed)
    relaxation = Relaxation(form, WarmStart.random(form.n, random), random, _RANK)
    at_once = max(_WORK_BETWEEN_POLLS // (form.couplings.nnz + 20 * form.n), 5)
    best = math.inf
    for steps, lowering in _TRIALS:
        for _ in range(math.ceil(steps / at_once)):
            poll()
            before = relaxation.work
            dual = relaxation.minimise(relaxation.vectors, min(at_once, steps))
            yield 0, relaxation.work - before
        if relaxation.value(dual) * form.scale <= form.threshold(known + 1):
            return
        while lowering < min(best, 1):
            try:
                cost = _prove(form, dual, lowering, poll)
            except _CoreTooLarge:
                return
            if cost is not None:
                best = lowering
                yield cost, 0  # The factorisation is charged by its polls.
            lowering *= _RETRY_FACTOR


def _prove(form: Quadratic, dual: Dual, lowering: float, poll: Poll) -> int | None:
    if not np.isfinite(dual.diagonal).all():
        return None
    shift = fitting_shift(form, dual)
    lowered = (dual.diagonal - lowering * form.weights) * (form.scale * 2.0**shift)
    diagonal = np.rint(lowered).astype(np.int64) - 2 * margin(form.n)
    couplings, loss = scaled(form, shift)
    slack = couplings - sparse.diags_array(diagonal + margin(form.n), dtype=np.int64)
    if abs(slack).max() >= 2**BITS or not has_cholesky_factor(slack.astype(float), poll):
        return None
    return form.cost_at_least(int(diagonal.sum()) / Fraction(2) ** shift - loss)


def has_cholesky_factor(matrix: sparse.csr_array, poll: Poll) -> bool:
    """Whether the factorisation of a symmetric matrix runs to its end, with positive pivots."""
    random = np.random.default_rng(0)
    while (n := matrix.shape[0]) > _BLOCK and matrix.nnz < _DENSE * n * n:
        poll()
        diagonal = matrix.diagonal()
        if not (diagonal > 0).all():
            return False
        if matrix.nnz > _DENSE * _LARGEST_CORE**2 + 4 * MOST_CLAUSES:
            raise _CoreTooLarge
        # Vertices whose degree is below that of all their neighbours can be eliminated together.
        degrees = np.diff(matrix.indptr) + random.permutation(n) / n
        is_pivot = degrees == np.minimum.reduceat(degrees[matrix.indices], matrix.indptr[:-1])
        is_pivot &= degrees <= np.median(degrees)
        rest = matrix[~is_pivot]
        columns = rest[:, is_pivot].tocsr()
        columns.data /= np.sqrt(diagonal[is_pivot])[columns.indices]
        matrix = (rest[:, ~is_pivot] - columns @ columns.T).tocsr()
    if n > _LARGEST_CORE:
        raise _CoreTooLarge
    panels: list[np.ndarray] = []
    for start in range(0, n, _BLOCK):
        panel = matrix[start:, start : start + _BLOCK].toarray()
        for earlier in panels:
            poll()
            below = earlier[start - n :]
            panel -= below @ below[:_BLOCK].T
        corner, failed = lapack.dpotrf(panel[:_BLOCK], lower=True)
        if failed or not np.isfinite(corner).all():
            return False
        panels.append(solve_triangular(corner, panel.T, lower=True, check_finite=False).T)
    return True

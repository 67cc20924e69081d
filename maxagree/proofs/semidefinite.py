"""Checking the semidefinite search.

Eight times the weight that an assignment falsifies is x'Qx, where x holds a sign for "true" and
one for each variable. Vertex i has the literals 2i for x_i and 2i + 1 for -x_i. A leaf gives a dual
solution, whose slack matrix must be positive semidefinite. Floats propose a factor of that matrix,
and integers decide.

The lines `part`, `assume` and `job` are those of `proofs.clauses`. A part whose pieces begin with
`s` is checked here, without the assumption. Vertex 0 is "true" and vertex k + 1 the part's k-th
variable; but if row 0 of Q is zero off the diagonal, as in a cut, vertex 1 is first merged into
vertex 0.

    s                     The nodes of this job follow, depth first. There may be none.
    m j l                 Branch: vertex `j` equals the literal `l` of an earlier vertex, then its
                          negation. Vertex `j` is removed, and later ones move down.
    x                     A leaf, bounded as if each entry of Q had its better sign.
    h k t l ... t l ...   Inequalities of `k` literals, each after its multiplier.
    e t z ...             The assignment with the signs `z` is cut off, with this multiplier. The
                          leaf's cost is at most its own.
    d s u y ...           A leaf, bounded by the `h` and `e` lines before it and the diagonal `y`. Q
                          is scaled by 2^s, with s >= -40, and rounded down, which is charged to the
                          bound, and the multipliers of `h` count in units of `u`.

The checker computes a Cholesky factor L of the slack matrix S in floats, and rounds it. It accepts
only if S - L L^T, computed in integers, is diagonally dominant. So the factor need not be stored.
"""

import math
from fractions import Fraction

import numpy as np

from maxagree.limits import MAX_SEMIDEFINITE_VERTICES
from maxagree.proofs.forms import Clauses, Form, Loops
from maxagree.proofs.stream import Lines

Merges = tuple[tuple[int, int], ...]
"""The merges that lead to a node: a vertex that is removed, and the literal that it equals."""

_SAFE = 2**60
"""Four numbers below this add up without overflow."""
_HEAVIEST = 2**56
"""The entries of a form add up to eight times the total weight at most, and so stay safe."""
_LEAST_SHIFT = -40
"""What this shift rounds off, in all the entries together, still fits in 64 bits."""
_HALF = 2**20
"""A slack matrix stays below the square of this, and its factor is split at this base."""


class SemidefinitePart:
    def __init__(self, clauses: Clauses, total: int, lines: Lines, loops: Loops) -> None:
        self.lines, self.total, form = lines, total, Form(clauses)
        lines.require(form.n <= MAX_SEMIDEFINITE_VERTICES, "the part has too many variables")
        lines.require(clauses.weights.sum() <= _HEAVIEST, "the weights of the part are too large")
        half = np.zeros((form.n, form.n), np.int64)
        half[0, 0], half[tuple(form.edges.T)] = form.constant, form.couplings
        self.root = half + half.T
        if not self.root[0, 1:].any():
            self.root = _merged(self.root, 1, 0)  # Nothing depends on the sign of "true".

    def check_job(self, node: Merges) -> tuple[int, list[Merges]]:
        lines = self.lines
        lines.take("s", 0)
        stack, least = [node], self.total + 1
        while stack and lines.tag in ("m", "x", "h", "e", "d"):
            node = stack.pop()
            if lines.tag == "m":
                removed, literal = lines.take("m", 2)
                vertices = len(self.root) - len(node)
                lines.require(0 <= literal // 2 < removed < vertices, "no such pair of vertices")
                stack += [(*node, (removed, value)) for value in (literal ^ 1, literal)]
                continue
            form = self.root
            for removed, literal in node:
                form = _merged(form, removed, literal)
            least = min(least, self._leaf(form))
        return self.total - least, stack

    def _leaf(self, form: np.ndarray) -> int:
        """A cost that no assignment at this node goes below."""
        lines, n = self.lines, len(form)
        couplings = form - np.diag(form.diagonal())
        if lines.tag == "x":
            lines.take("x", 0)
            return _next_cost(form, Fraction(-int(np.abs(couplings).sum())))
        products, multipliers = self._inequalities(n)
        exclusion, signs = self._exclusion(n)
        shift, unit, *diagonal = lines.take("d", n + 2)
        lines.require(_LEAST_SHIFT <= shift < 64 and 0 < unit < _SAFE, "the scale is out of range")
        sizes = int(np.abs(couplings).max()) << max(shift, 0), unit * multipliers, *diagonal
        lines.require(max(map(abs, sizes)) < _SAFE, "a number of the dual is too large")

        scaled = couplings << shift if shift >= 0 else couplings >> -shift
        rounded_off = int((couplings - (scaled << -shift)).sum()) if shift < 0 else 0
        slack = scaled - unit * products - np.diag(diagonal) + exclusion * np.outer(signs, signs)
        lines.require(is_positive_semidefinite(slack), "the dual is not feasible")
        value = unit * multipliers + sum(diagonal) - exclusion * (n - 2) ** 2
        cost = _next_cost(form, value / Fraction(2) ** shift - rounded_off)
        return min(cost, int(signs @ form @ signs) // 8) if exclusion else cost

    def _inequalities(self, n: int) -> tuple[np.ndarray, int]:
        """The sum of t bb' and the sum of t, for inequalities (b.x)^2 >= 1 with multipliers t."""
        lines, products, total = self.lines, np.zeros(n * n, np.int64), 0
        while lines.tag == "h":
            size, *numbers = lines.take("h") or [0]
            lines.require(0 < size <= n and size % 2, "an inequality must have an odd size")
            lines.require(numbers and len(numbers) % (size + 1) == 0, "a row is incomplete")
            total += sum(numbers[:: size + 1])
            in_range = min(numbers) >= 0 and max(total, *numbers) < _SAFE
            lines.require(in_range, "a number is negative or too large")
            rows = np.array(numbers, np.int64).reshape(-1, size + 1)
            vertices, signs = rows[:, 1:] // 2, 1 - 2 * (rows[:, 1:] % 2)
            lines.require(vertices.max() < n, "no such literal")
            lines.require(np.diff(np.sort(vertices)).all(), "a vertex is repeated")
            for k in range(size):
                terms = rows[:, :1] * signs[:, k, None] * signs
                np.add.at(products, (n * vertices[:, k, None] + vertices).ravel(), terms.ravel())
        return products.reshape(n, n), total

    def _exclusion(self, n: int) -> tuple[int, np.ndarray]:
        """An assignment z and the multiplier of (z.x)^2 <= (n - 2)^2, which all but ±z obey."""
        if self.lines.tag != "e":
            return 0, np.zeros(n, np.int64)
        multiplier, *signs = self.lines.take("e", n + 1)
        self.lines.require(0 <= multiplier < _SAFE, "the multiplier is negative or too large")
        self.lines.require(set(signs) <= {1, -1}, "expected signs")
        return multiplier, np.array(signs, np.int64)


def is_positive_semidefinite(matrix: np.ndarray) -> bool:
    """True only if this symmetric matrix of integers is LL' plus a diagonally dominant matrix.

    L = high + low / 2^20 is a Cholesky factor, rounded. It is taken after a small shift of the
    diagonal, which outweighs what the rounding leaves off the diagonal.
    """
    n = len(matrix)
    if np.abs(matrix).max() >= _HALF**2:
        return False
    try:
        factor = np.linalg.cholesky(matrix - 2.0 * n * (math.isqrt(n) + 1) * np.eye(n))
    except np.linalg.LinAlgError:
        return False
    if not np.abs(factor).max() <= _HALF:
        return False
    high = np.rint(factor)
    low = np.rint((factor - high) * _HALF)
    # Every partial sum of these products is an integer below 2^53, so floats hold it exactly.
    square, mixed, small = (
        (a @ b.T).astype(np.int64) for a, b in ((high, high), (high, low), (low, low))
    )
    if np.abs(matrix - square).max() >= 2**30:
        return False
    # This is 2^20 (matrix - LL'), with each entry too high by less than 1.
    residual = (matrix - square) * _HALF - mixed - mixed.T - small // _HALF
    return bool((2 * residual.diagonal() >= np.abs(residual).sum(axis=1) + n).all())


def _merged(form: np.ndarray, removed: int, literal: int) -> np.ndarray:
    """The form in which one vertex equals a literal of another, and is left out."""
    kept, sign, form = literal // 2, 1 - 2 * (literal % 2), form.copy()
    form[kept] += sign * form[removed]
    form[:, kept] += sign * form[:, removed]
    return np.delete(np.delete(form, removed, axis=0), removed, axis=1)


def _next_cost(form: np.ndarray, bound: Fraction) -> int:
    """The form's least possible cost, if its terms off the diagonal add up to `bound` or more.

    With x = 1 - 2z, the form is its sum, less 4 z_i for each unit of row i off the diagonal, plus
    8 Q_ij z_i z_j for each pair. So its values differ by multiples of a common divisor.
    """
    couplings = form - np.diag(form.diagonal())
    step = math.gcd(
        4 * int(np.gcd.reduce(couplings.sum(axis=1))), 8 * int(np.gcd.reduce(couplings.ravel()))
    )
    steps = math.ceil((bound - int(couplings.sum())) / step) if step else 0
    return (int(form.sum()) + steps * step) // 8

"""BSH -> BSH: every column gets a mean near 0 and a deviation near 1, without rounding a point."""

import math
from fractions import Fraction
from weakref import WeakKeyDictionary

import numpy as np

from maxagree.exact.margin import Margin
from maxagree.exact.matrix import Matrix, magnitude, times
from maxagree.exact.numbers import over_one_denominator
from maxagree.problems import BSH, Halfspace
from maxagree.problems.constraints import ON_ROWS, Linear, MaxFeatures, Signs
from maxagree.reductions.base import Reduction
from maxagree.reductions.guarantees import Guarantee
from maxagree.reductions.recasting import recast

_DIGITS = 4

_Columns = tuple[list[Fraction], list[Fraction]]
_KNOWN: WeakKeyDictionary[BSH, _Columns] = WeakKeyDictionary()
"""Each solution that is mapped would otherwise cost a pass over the whole table."""


class Standardise(Reduction):
    """BSH -> BSH: x becomes (x - c)s in each column, for short decimals c and s.

    The weighted mean is then within 0.001 of 0, and the deviation within 0.001 of 1 unless the
    column is constant.
    """

    source, target = BSH, BSH
    guarantee = Guarantee(dimension=0, pointwise=True)
    carries = (*ON_ROWS, Signs, Linear, MaxFeatures)

    title = "Standardise the columns"
    citation = "Folklore"
    idea = """
        It does not matter to a hyperplane in which units a coordinate is measured, or from where.
        So each coordinate can be shifted and stretched to a standard size.
    """
    construction = r"""
        1. **The points.** Replace each coordinate $p_j$ by $(p_j - c_j)s_j$. Here
           $c_j$ and $1/s_j$ are close to the mean and the standard deviation of that coordinate.
        2. **Forward.** Replace each weight $w_j$ by $w_j/s_j$, and the threshold $t$ by
           $t - w \cdot c$.
        3. **Back.** Undo that.
    """
    proof = r"""
        1. **The stretches cancel.** The new weight times the new coordinate is $w_j(p_j - c_j)$. So
           the new dot product is $w \cdot p - w \cdot c$.
        2. **Each point stays on its side.** The threshold has fallen by the same amount,
           $w \cdot c$.
    """

    def instance(self, problem: BSH) -> BSH:
        self.decline_constraints(problem)
        centres, scales = _columns(problem)
        factors, below = over_one_denominator([*scales, *map(Fraction.__mul__, centres, scales)])
        stretch, shift = np.array(factors, dtype=object).reshape(2, -1)
        x, x_below = problem.points.numerators, problem.points.denominators
        distinct = x_below if (x_below != x_below[0]).any() else x_below[:1]
        rows = times(x, stretch) - times(distinct[:, None], shift)
        target = recast(problem, BSH, points=Matrix(rows, times(x_below, below)))
        # A new weight times s > 0 is the old one. That keeps signs and zeros, but not sums.
        scale = dict(zip(problem.columns, scales, strict=True))
        return target.subject_to(
            *(
                Linear({name: a * scale[name] for name, a in c.terms}, c.sense)
                if isinstance(c, Linear)
                else c
                for c in problem.constraints
            )
        )

    def forward(self, problem: BSH, solution: Halfspace, margin: Margin) -> Halfspace:
        centres, scales = _columns(problem)
        t = solution.t - sum(w * c for w, c in zip(solution.w, centres, strict=True))
        return Halfspace((w / s for w, s in zip(solution.w, scales, strict=True)), t)

    def back(self, problem: BSH, solution: Halfspace) -> Halfspace:
        centres, scales = _columns(problem)
        w = [weight * s for weight, s in zip(solution.w, scales, strict=True)]
        return Halfspace(w, solution.t + sum(a * c for a, c in zip(w, centres, strict=True)))


def _columns(problem: BSH) -> _Columns:
    """Each column's c and s."""
    if (known := _KNOWN.get(problem)) is None:
        known = _KNOWN[problem] = _centres_and_scales(problem)
    return known


def _centres_and_scales(problem: BSH) -> _Columns:
    """No float takes part, so every machine finds the same ones."""
    # On this grid two different values stay far apart, and sums need no common denominator.
    x, x_below, size = problem.points.numerators, problem.points.denominators, problem.size
    grid = int(x_below.max())
    if (x_below != grid).any():
        grid = grid**2 * size * 10**_DIGITS
        x = x.astype(object) * grid // x_below.astype(object)[:, None]
    centres, scales = [], []
    for j, (total, squares) in enumerate(zip(*_power_sums(x, problem.weights), strict=True)):
        mean = Fraction(total, size * grid)
        variance = Fraction(squares * size - total**2, (size * grid) ** 2)
        if variance:
            unit = Fraction(10) ** (_decimal_exponent(variance) // 2)
            centres.append(round(mean / unit, _DIGITS) * unit)
            inverse = math.isqrt(math.floor(unit**2 * 100 ** (_DIGITS + 1) / variance))
            scales.append(Fraction(inverse, 10 ** (_DIGITS + 1)) / unit)
        else:
            centres.append(Fraction(int(problem.points.numerators[0, j]), int(x_below[0])))
            scales.append(Fraction(1))
    return centres, scales


def _power_sums(x: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weighted sum of each integer column, and that of its squares, as Python integers."""
    bits = (62 - int(weights.sum()).bit_length()) // 2
    if x.dtype == object or bits < 12:
        x = x.astype(object, copy=False)
        weighted = x if weights.max() == 1 else x * weights.astype(object)[:, None]
        return weighted.sum(axis=0), np.array(list(map(np.dot, weighted.T, x.T)), dtype=object)
    # Written in the base 2^bits, the numbers have digits whose sums of products fit an int64.
    *lower, highest = range(0, magnitude(x).bit_length() + 1, bits)
    digits = {shift: (x >> shift) & (2**bits - 1) for shift in lower} | {highest: x >> highest}
    totals, squares = np.zeros((2, x.shape[1]), dtype=object)
    for shift, digit in digits.items():
        weighted = digit * weights[:, None]
        totals += weighted.sum(axis=0).astype(object) << shift
        for other_shift, other in digits.items():
            squares += np.einsum("ij,ij->j", weighted, other).astype(object) << shift + other_shift
    return totals, squares


def _decimal_exponent(number: Fraction) -> int:
    """log10 of a positive number, to within about 1."""
    return (number.numerator.bit_length() - number.denominator.bit_length()) * 30103 // 100000

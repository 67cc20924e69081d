"""The exact step, for a cone in which splitting with floats gets nowhere.

That happens when the undecided rows all vanish, or nearly, at one point of the cone: no edge
split separates them, and the bound is 0 there. So the cone is split at that very point. In every
piece it is then a generator. If the rows vanish on it, the problem has lost a dimension. If they
only nearly do, it is lengthened until their values there are as large as at the others, which
blows the sliver up to an ordinary cone. Either way the kernels take the pieces back.

If a few such steps decide no row, the cone is cut along one row's hyperplane until that row is
decided in every piece. That is what makes the search end, whatever the floats do.
"""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np

from maxagree.exact.convex import nearest_point, primitive
from maxagree.proofs.stream import line
from maxagree.solvers.engines.cones.cone import Cone, OpenCone, Plan

# The search for a common zero is exact and slow, so it looks at about this many rows.
_SAMPLE = 32
_MIXING = np.random.default_rng(0).integers(-9, 10, (_SAMPLE, _SAMPLE)).astype(object)
# The kernels' own scaling copes with generators whose values differ by fewer bits than this.
_BALANCE_BITS = 12
# Rows nearly vanish at a point if their mean square there is this share of that at any generator.
_NEARLY_ZERO = Fraction(1, 64)


def split_exactly(piece: OpenCone, values: np.ndarray) -> Plan:
    """Split a stalled cone. `values` has the exact values of its undecided rows: one or more."""
    cone = _with_exact_step(piece.cone, len(values))
    shares = _on_hyperplane(values[0].astype(object)) if cone.stalled else _common_zero(values)
    if len(shares) < 2:  # The floats had only run out of digits, and now start afresh.
        last_chance = cone._replace(exact_steps=2 * len(cone.generators))
        return _rescaled(OpenCone(last_chance, piece.lower_bound), values)
    return _split(OpenCone(cone, piece.lower_bound), shares, values)


def split_at_common_zero(piece: OpenCone, values: np.ndarray, tied: np.ndarray) -> Plan:
    """Split a cone at the common zero of some of its rows, if they have one: else an empty plan."""
    cone = _with_exact_step(piece.cone, len(values))
    shares = {} if cone.stalled else _common_zero(values[tied])
    return _split(OpenCone(cone, piece.lower_bound), shares, values) if len(shares) > 1 else []


def _with_exact_step(cone: Cone, undecided: int) -> Cone:
    """Count one more exact step. After too many on the same rows, the cone stays stalled."""
    exact_steps = cone.exact_steps + 1 if undecided == cone.undecided else 0
    cutting = exact_steps > 2 * len(cone.generators)
    return Cone(cone.generators, stalled=cutting, undecided=undecided, exact_steps=exact_steps)


def _split(piece: OpenCone, shares: dict[int, int], values: np.ndarray) -> Plan:
    plan: Plan = [line("s", (number for share in shares.items() for number in share))]
    values = values.astype(object)
    at_point = sum(share * values[:, j] for j, share in shares.items())
    for j, part in zip(shares, piece.cone.pieces(shares), strict=True):
        part_values = values.copy()
        part_values[:, j] = at_point
        plan += _rescaled(OpenCone(part, piece.lower_bound), part_values)
    return plan


def _on_hyperplane(row: np.ndarray) -> dict[int, int]:
    """The point at which a row crosses the edge from its highest generator to its lowest."""
    p, q = int(row.argmax()), int(row.argmin())
    return dict(zip((p, q), primitive([-row[q], row[p]]), strict=True))


def _common_zero(values: np.ndarray) -> dict[int, int]:
    """The point at which the rows are least in the mean square, if they are small there."""
    values, live = _without_useless_generators(values[:: 1 + len(values) // _SAMPLE].astype(object))
    if not len(values):
        return {}
    lengths = [1 << bits for bits in _balancing_bits(values)]
    values = values * np.array(lengths, dtype=object)
    sizes = _bits(values).max(axis=1)
    values = values << (sizes.max() - sizes).astype(object)[:, None]
    if len(values) > len(live) + 2:  # A few random sums of the rows have the same common zeros.
        values = _MIXING[: len(live) + 2, : len(values)] @ values
    nearest = nearest_point(values.T, guess=range(len(live)))
    smallness = nearest.squared / max(1, (values * values).sum(axis=0).min())
    if smallness > _NEARLY_ZERO:
        return {}
    weights = nearest.weights
    if smallness:  # Enough digits to keep the point's values about as small as they are.
        digits = (smallness.denominator // smallness.numerator).bit_length() // 2 + 6
        weights = tuple(Fraction(round(weight * 2**digits)) for weight in weights)
    shares = primitive([w * lengths[j] for j, w in zip(nearest.support, weights, strict=True)])
    return {int(live[j]): c for j, c in zip(nearest.support, shares, strict=True) if c}


def _without_useless_generators(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Leave out the generators that help no row, and the rows that are right without them."""
    live = np.arange(values.shape[1])
    while not (helpful := (values > 0).any(axis=0)).all():
        values, live = values[:, helpful], live[helpful]
        values = values[(values < 0).any(axis=1)]
    return values, live


def _rescaled(piece: OpenCone, values: np.ndarray) -> Plan:
    """The same cone with short generators, of lengths at which the values have one size."""
    cone = piece.cone
    divisors = [math.gcd(*generator) for generator in cone.generators]
    undecided = (values > 0).any(axis=1) & (values < 0).any(axis=1)
    needed = _balancing_bits(values[undecided] // np.array(divisors, dtype=object))
    lines = b""
    for j, (divisor, bits) in enumerate(zip(divisors, needed, strict=True)):
        factor = 1 << max(0, bits - _BALANCE_BITS)
        if factor != divisor:
            cone = cone.replacing(j, tuple(x // divisor * factor for x in cone.generators[j]))
            lines += line("r", (j, factor, divisor))
    return [lines, OpenCone(cone, piece.lower_bound)]


def _balancing_bits(values: np.ndarray) -> list[int]:
    """Powers of two that bring the nonzero columns to the size of the largest."""
    tops = _bits(np.abs(values).max(axis=0, initial=0))
    return np.where(tops, tops.max() - tops, 0).tolist()


def _bits(values: np.ndarray) -> np.ndarray:
    return np.array([x.bit_length() for x in values.flat], np.int64).reshape(values.shape)

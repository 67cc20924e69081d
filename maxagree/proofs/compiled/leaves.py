"""The bound of one leaf in doubles, less the greatest error that rounding can have made.

`proofs.cones.ConeTree._dual_bound` states the bound, and why it is true. Here a leaf is accepted or
left undecided, and never refused.
"""

from __future__ import annotations

import math

import numpy as np

from maxagree.numerics.kernels import inner
from maxagree.proofs.compiled.arrays import Rows
from maxagree.proofs.cones import CANCELLED_BITS, DUAL_STEPS

# With lengths and multipliers up to 2^207, a shift up to this, and whole values up to about 2^500,
# no product overflows or underflows.
_MOST_CODE, _MOST_SHIFT = 64 * 200, 400
# A derived multiplier differs from the plain checker's in its last digits. This many more units of
# rounding are allowed, so that what passes here passes there as well.
_SPARE_ROUNDINGS = 2**20


@inner
def breaks_a_cap(rows: Rows, depth: int) -> bool:
    broken = False
    for g in range(len(rows.limits)):
        broken |= rows.errors[depth, g + 1] > rows.limits[g]
    return broken


@inner
def has_errors(rows: Rows, depth: int, numbers: np.ndarray, is_derived: bool) -> bool:
    """Whether the numbers of a `b` or an `m` line surely prove the errors that the first claims."""
    d, caps, size = rows.norms.shape[1], len(rows.limits), rows.extents[depth, 1]
    lacking = numbers[0] - rows.errors[depth, 0]
    if len(numbers) == 1:
        return lacking <= 0
    if len(numbers) < caps + d + 2:
        return False
    duals, shift = numbers[1 : caps + 1], numbers[caps + 1]
    codes, rest = numbers[caps + 2 : caps + d + 2], numbers[caps + d + 2 :]
    if is_derived:  # Its lengths go by half octaves.
        for j in range(d):
            codes[j] *= 32
    # Below this limit every combined weight, and every sum of them, is an exact whole number.
    combined = DUAL_STEPS * (rows.totals[0] + numbers[0])
    for g in range(caps):
        combined += duals[g] * rows.totals[g + 1]
    if combined >= 2.0**52 or not _find_losses(rows, depth, codes):
        return False
    if is_derived:
        is_read = _derive_multipliers(rows, depth, codes, rest, shift)
    else:
        is_read = _list_multipliers(rows, depth, codes, rest, shift)
    if not is_read:
        return False

    # Errors are whole, so it is enough to exceed one fewer than are lacking.
    to_exceed = DUAL_STEPS * (lacking - 1.0) - _weigh(rows, depth, duals)
    multipliers, weights, any_live = rows.columns[d], rows.columns[d + 1], False
    for j in range(d):
        losses, is_live = rows.columns[j], is_derived or codes[j] > 0
        total = magnitude = 0.0
        for i in range(size):
            term = weights[i] * min(1.0, multipliers[i] * losses[i])
            total, magnitude = total + term, magnitude + abs(term)
        # A term is rounded three times and the sum once for each, by at most 2^-53 each time.
        error = (size + 3 + _SPARE_ROUNDINGS) * 2.0**-52 * magnitude
        if is_live and not total - error > to_exceed:
            return False
        any_live |= is_live
    return any_live


@inner
def _decoded(code: int, shift: int) -> float:
    return math.ldexp(64.0 + (code & 63), (code >> 6) - shift)


@inner
def _find_losses(rows: Rows, depth: int, codes: np.ndarray) -> bool:
    """Put ``-s_j v_ij`` in the scratch line of each generator j."""
    start, size = rows.extents[depth, 0], rows.extents[depth, 1]
    for j in range(len(codes)):
        if codes[j] > _MOST_CODE:
            return False
        values, losses = rows.table[start + j * size :], rows.columns[j]
        length = _decoded(codes[j], 0)
        for i in range(size):
            losses[i] = -length * values[i]
    return True


@inner
def _row(rows: Rows, depth: int, i: int) -> int:
    """Which of the root's rows is at place i of the cone's block."""
    start, size = rows.extents[depth, 0], rows.extents[depth, 1]
    return int(rows.table[start + rows.norms.shape[1] * size + i])


@inner
def _list_multipliers(
    rows: Rows, depth: int, codes: np.ndarray, pairs: np.ndarray, shift: int
) -> bool:
    """Read pairs of a gap and a code. No listed row may gain from a generator that is left out."""
    d, size = len(codes), rows.extents[depth, 1]
    multipliers = rows.columns[d]
    if len(pairs) % 2 or shift > _MOST_SHIFT:
        return False
    for i in range(size):
        multipliers[i] = 0
    i, number = 0, -1
    for k in range(0, len(pairs), 2):
        number += pairs[k]
        if pairs[k] == 0 or number > 2**60 or pairs[k + 1] > _MOST_CODE:
            return False
        while i < size and rows.numbers[_row(rows, depth, i)] < number:
            i += 1
        if i < size and rows.numbers[_row(rows, depth, i)] == number:
            multipliers[i] = _decoded(pairs[k + 1], shift)
            for j in range(d):
                if codes[j] == 0 and rows.columns[j, i] < 0:
                    return False
    return True


@inner
def _derive_multipliers(
    rows: Rows, depth: int, codes: np.ndarray, shares: np.ndarray, bits: int
) -> bool:
    """Each row's best multiplier for these shares. Any would be sound, so rounding does no harm."""
    d, size, columns = len(codes), rows.extents[depth, 1], rows.columns
    if len(shares) != d or bits > 64:
        return False
    multipliers, slopes, sizes = columns[d], columns[d + 1], columns[d + 2]
    for i in range(size):
        multipliers[i] = sizes[i] = 0.0
    reach = 0.0  # Times a row's scale, it is the least loss that is not put down to cancellation.
    for j in range(d):
        losses = columns[j]
        reach = max(reach, _decoded(codes[j], CANCELLED_BITS) * rows.norms[depth, j])
        for i in range(size):
            sizes[i] = abs(losses[i]) if abs(losses[i]) > sizes[i] else sizes[i]
    unit = math.ldexp(1.0, -bits)
    for k in range(d):
        clipped = columns[k]
        for i in range(size):
            slopes[i] = 0.0
        for j in range(d):
            losses, share = columns[j], shares[j] * unit
            for i in range(size):
                slopes[i] += share * losses[i] if losses[i] <= clipped[i] else 0.0
        for i in range(size):
            inside, kink = slopes[i] / sizes[i], sizes[i] / clipped[i]
            best = inside if inside < kink else kink
            multipliers[i] = best if best > multipliers[i] else multipliers[i]
    for i in range(size):
        is_used = (
            sizes[i] >= reach * rows.scales[_row(rows, depth, i)] and multipliers[i] > 2.0**-64
        )
        multipliers[i] = multipliers[i] / sizes[i] if is_used else 0.0
    return True


@inner
def _weigh(rows: Rows, depth: int, duals: np.ndarray) -> float:
    """Put the combined weights in a scratch line, and return the constant of the bound."""
    size, last = rows.extents[depth, 1], 0
    weights, constant = rows.columns[rows.norms.shape[1] + 1], 0.0
    for g in range(len(duals)):
        constant -= duals[g] * float(rows.limits[g] - rows.errors[depth, g + 1])
    for i in range(size):
        row = _row(rows, depth, i)
        weights[i] = DUAL_STEPS * float(rows.weights[row, 0])
        for g in range(len(duals)):
            weights[i] += duals[g] * float(rows.weights[row, g + 1])
        if i and rows.precedes_opposite[last] and rows.numbers[row] == rows.numbers[last] + 1:
            lighter = min(weights[i - 1], weights[i])
            weights[i - 1] -= lighter
            weights[i] -= lighter
            constant += lighter
        last = row
    return constant

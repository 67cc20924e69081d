"""The certificate lines that the compiled searches write. `proofs.cones` describes them."""

from __future__ import annotations

import math

from maxagree.numerics.kernels import inner
from maxagree.numerics.transcript import write_byte, write_number
from maxagree.solvers.engines.cones.caps import DUAL_STEPS
from maxagree.solvers.engines.cones.compressed_leaves import (
    DUAL,
    LENGTH_CODE,
    dual_bits,
    find_duals,
)
from maxagree.solvers.engines.cones.dual_bound import SIGNIFICANT_BITS
from maxagree.solvers.engines.cones.stack import MULTIPLIER, PLACE, Stack

_HALF = 2 ** (SIGNIFICANT_BITS - 1)
TAG_B, TAG_C, TAG_F, TAG_M, TAG_S, TAG_U, TAG_X, NEWLINE = b"bcfmsux\n"


@inner
def write_branching(stack: Stack, depth: int) -> None:
    """The line that fixes a frame's last free sign, or splits it along its edge."""
    frame, transcript = stack.frames[depth], stack.transcript
    write_byte(transcript, TAG_F if frame.free else TAG_S)
    if not frame.free:
        for number in (frame.p, int(frame.a), frame.q, int(frame.b)):
            write_number(transcript, number)
    write_byte(transcript, NEWLINE)


@inner
def write_leaf(stack: Stack, depth: int, is_infeasible: bool) -> None:
    frame, transcript = stack.frames[depth], stack.transcript
    if is_infeasible:
        write_byte(transcript, TAG_X)
    else:
        has_multipliers = frame.lower_bound > frame.errors
        is_compressed = has_multipliers and find_duals(stack, depth)
        write_byte(transcript, TAG_M if is_compressed else TAG_B)
        write_number(transcript, frame.lower_bound)
        if has_multipliers:
            for g in range(stack.caps.shape[1]):
                write_number(transcript, int(stack.caps[depth, g].dual * DUAL_STEPS))
            if is_compressed:
                _write_duals(stack, depth)
            else:
                _write_multipliers(stack, depth)
    write_byte(transcript, NEWLINE)


@inner
def number_code(number: float) -> int:
    """The c, of any sign, with ``number = (64 + c % 64) * 2**(c // 64)``."""
    fraction, exponent = math.frexp(number)
    return (exponent - SIGNIFICANT_BITS) * _HALF + int(fraction * 2 * _HALF) - _HALF


@inner
def _write_duals(stack: Stack, depth: int) -> None:
    """Write the dual variables' binary places, the lengths' codes, and the dual variables."""
    d, bits = stack.lengths.shape[1], dual_bits(stack.frames[depth].size)
    write_number(stack.transcript, bits)
    for j in range(d):
        write_number(stack.transcript, int(stack.newton[LENGTH_CODE, j]))
    for j in range(d):
        write_number(stack.transcript, int(stack.newton[DUAL, j] * (1 << bits)))


@inner
def _write_multipliers(stack: Stack, depth: int) -> None:
    """Write a shift, the lengths, and the rows' multipliers, as codes from 1 up."""
    frame, table, transcript = stack.frames[depth], stack.table, stack.transcript
    d = stack.lengths.shape[1]
    multipliers = frame.start + (d + MULTIPLIER) * frame.stride
    places = frame.start + (d + PLACE) * frame.stride
    least_length = least_multiplier = 2**40
    for j in range(d):
        if stack.lengths[depth, j]:
            least_length = min(least_length, (number_code(stack.lengths[depth, j]) - 1) // _HALF)
    for i in range(frame.size):
        if table[multipliers + i]:
            exponent = (number_code(table[multipliers + i]) - 1) // _HALF
            least_multiplier = min(
                least_multiplier, exponent - stack.shifts[int(table[places + i])]
            )
    least_multiplier = min(least_multiplier, -least_length)
    write_number(transcript, -least_length - least_multiplier)
    for j in range(d):
        length = stack.lengths[depth, j]
        write_number(transcript, number_code(length) - least_length * _HALF if length else 0)
    last = -1
    for i in range(frame.size):
        if table[multipliers + i]:
            place = int(table[places + i])
            exponent = least_multiplier + stack.shifts[place]
            write_number(transcript, stack.rows[place] - last)
            write_number(transcript, number_code(table[multipliers + i]) - exponent * _HALF)
            last = stack.rows[place]

"""The plain checker's `MarginTree`, with its arithmetic left to a kernel where floats can tell."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from maxagree.numerics.kernels import inner, kernel
from maxagree.proofs.compiled.text import BlockLines
from maxagree.proofs.compiled.walking import line_end, read_numbers
from maxagree.proofs.margin_cones import BITS, CODE_BIAS, RIGHT, WRONG, MarginTree, MarkedCone

_DOUBT = 2.0**-43
"""No cosine is further than this from its true value.

A unit vector is off by under (d / 2 + 4) 2^-53, and a product of two by d 2^-53 more. A cone lies
in one orthant, so nothing cancels in its centre. In 64 dimensions all that stays under 2^-44.
"""

_MOST_EXPONENT = 240
"""With lengths, multipliers and generators within 2 to this power, no product overflows."""

_LISTED = 4
"""A mark, beside RIGHT and WRONG, for the rows that a leaf has listed."""

# These are the lines of the kernel's scratch, each with a number for each generator or coordinate.
_NORMS, _HEIGHTS, _CENTRE, _LENGTHS, _SUMS, _MAGNITUDES = range(6)

_NO_TEXT = np.frombuffer(b"", np.uint8)


class CompiledMarginTree(MarginTree):
    lines: BlockLines

    def filter_rows(self, cone: MarkedCone) -> MarkedCone:
        marks = cone.marks.copy()
        if self._check(cone, marks, _NO_TEXT) < 0:
            return super().filter_rows(cone)
        return MarkedCone(cone.generators, cone.free, marks)

    def check_next(self, stack: list[MarkedCone], left_open: list[MarkedCone]) -> int:
        cone, lines = stack[-1], self.lines
        if lines.tag == "b" and not cone.free:
            size = self._check(cone, cone.marks.copy(), lines.ahead())
            if size > 0:
                stack.pop()
                lines.skip(1, size)
                return self.total - int(self._words[0])
        return super().check_next(stack, left_open)

    def _check(self, cone: MarkedCone, marks: np.ndarray, text: np.ndarray) -> int:
        try:
            generators = np.array(cone.generators, np.float64)
        except OverflowError:
            return -1
        return _check_cone(*self._arrays, self._words, generators, marks, text)

    @cached_property
    def _arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, float, np.ndarray]:
        units = np.ascontiguousarray(self.units, np.float64) / 2.0**BITS
        scratch = np.empty((6, units.shape[1]))
        return units, self.weights, self.opposite, self.margin / 2**BITS, scratch

    @cached_property
    def _words(self) -> np.ndarray:
        """The numbers of the line that the kernel has read."""
        return np.empty(2 * len(self.units) + self.units.shape[1] + 1, np.int64)


@kernel(_nrt=False)
def _check_cone(
    units: np.ndarray,
    weights: np.ndarray,
    opposite: np.ndarray,
    margin: float,
    scratch: np.ndarray,
    words: np.ndarray,
    generators: np.ndarray,
    marks: np.ndarray,
    text: np.ndarray,
) -> int:
    """Mark the decided rows, and check the `b` line with which the text begins, if there is text.

    Returns the bytes of that line, or -1 if anything is in doubt.
    """
    d, heights = len(generators), scratch[_HEIGHTS]
    if not _measure(generators, scratch):
        return -1
    errors = 0
    for i in range(len(marks)):
        if not marks[i]:
            highest, lowest = -2.0, 2.0
            for j in range(d):
                cosine = _dot(units, i, generators, j)
                highest = max(highest, cosine - margin * heights[j])
                lowest = min(lowest, cosine - margin)
            if min(abs(highest), abs(lowest)) <= _DOUBT:
                return -1
            marks[i] = RIGHT if lowest > 0 else WRONG if highest < 0 else 0
        errors += weights[i] if marks[i] & WRONG else 0
    if not len(text):
        return 0
    end = line_end(text, 1)
    count = read_numbers(text, 1, end, words) if end < len(text) else 0
    if count == 1:
        return end + 1 if errors >= words[0] else -1
    if count <= d or (count - d) % 2 == 0:
        return -1

    # This is the bound of `MarginTree._errors`. Its values are taken at generators of length 1.
    lengths, sums, magnitudes = scratch[_LENGTHS], scratch[_SUMS], scratch[_MAGNITUDES]
    for j in range(d):
        lengths[j], sums[j], magnitudes[j] = _decoded(words[1 + j]) * scratch[_NORMS, j], 0.0, 1.0
    for k in range(d + 1, count, 2):
        i = words[k]
        if i >= len(marks) or not weights[i] or marks[i] & _LISTED or _decoded(words[k + 1]) < 0:
            return -1
        marks[i] |= _LISTED
    for k in range(d + 1, count, 2):
        i, multiplier = words[k], _decoded(words[k + 1])
        if marks[i] & WRONG:
            continue
        other, weight = opposite[i], weights[i]
        if other >= 0 and marks[other] & _LISTED:
            lighter = min(weight, weights[other])
            weight -= lighter
            errors += lighter if i < other and not marks[other] & WRONG else 0
        for j in range(d if multiplier else 0):
            value = _dot(units, i, generators, j) - margin * heights[j] + _DOUBT
            if value > 0 and not lengths[j]:
                return -1
            term = weight * min(1.0, -multiplier * lengths[j] * value)
            sums[j] += term
            magnitudes[j] += abs(term)
    # A term is rounded fewer than d + 8 times, and the sum once for each term.
    rounding, least = (count + 8) * 2.0**-52, np.inf
    for j in range(d):
        if lengths[j] < 0:
            return -1
        if lengths[j]:
            least = min(least, sums[j] - rounding * magnitudes[j])
    # Errors are whole, so it is enough to exceed one fewer than are lacking.
    holds = least < np.inf and (errors >= words[0] or least > words[0] - errors - 1)
    return end + 1 if holds else -1


@inner
def _measure(generators: np.ndarray, scratch: np.ndarray) -> bool:
    """Scale the generators to length 1, and find their cosines with the centre, if they fit."""
    d = len(generators)
    for c in range(d):
        scratch[_CENTRE, c] = 0.0
    for j in range(d):
        scratch[_NORMS, j] = norm = math.sqrt(_dot(generators, j, generators, j))
        if not norm < 2.0**_MOST_EXPONENT:
            return False
        for c in range(d):
            generators[j, c] /= norm
            scratch[_CENTRE, c] += generators[j, c]
    length = math.sqrt(_dot(scratch, _CENTRE, scratch, _CENTRE))
    for j in range(d):
        scratch[_HEIGHTS, j] = _dot(generators, j, scratch, _CENTRE) / length
    return True


@inner
def _dot(first: np.ndarray, i: int, second: np.ndarray, j: int) -> float:
    total = 0.0
    for c in range(first.shape[1]):
        total += first[i, c] * second[j, c]
    return total


@inner
def _decoded(code: int) -> float:
    """A length or a multiplier. It is -1 if it is out of range."""
    exponent = code // 64 - CODE_BIAS
    if abs(exponent) < _MOST_EXPONENT:
        return math.ldexp(64.0 + code % 64, exponent)
    return -1.0 if code else 0.0

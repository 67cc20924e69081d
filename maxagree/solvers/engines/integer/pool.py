"""The conflicts found so far. A conflict is a set of rows that cannot all be right in some box.

Its proof is a combination g = sum of m_r a_r with multipliers m_r > 0. A right row has
a_r·z >= gap, so the rows conflict in every box in which g·z stays below gap times the sum of the
multipliers. That is quick to test, and so one pool serves the whole tree.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from maxagree.numerics.kernels import inner
from maxagree.numerics.transcript import Transcript, write_byte, write_number
from maxagree.solvers.engines.integer.boxes import NEWLINE, ROUNDING, UNDERFLOW
from maxagree.solvers.engines.integer.rows import LabelledRows

_CONFLICT = ord("c")

_SLOT = np.dtype(
    [
        ("size", np.int64),  # 0 if the slot is empty.
        ("used", np.int64),  # The last node whose bound it helped.
        ("written", np.bool_),  # Whether this piece of the certificate has it.
        ("exact", np.bool_),  # Whether it was proved in integers; see `holds`.
        ("strict", np.float64),  # The sum of the multipliers of the points' rows.
        ("total", np.float64),  # The sum of all its multipliers.
        ("dual", np.float64),  # Its dual value in the last covering problem.
    ]
)


class Pool(NamedTuple):
    slots: np.ndarray
    members: np.ndarray
    multipliers: np.ndarray
    combinations: np.ndarray

    @staticmethod
    def of(capacity: int, variables: int) -> Pool:
        members, multipliers = np.zeros((2, capacity, variables + 1), np.int64)
        return Pool(
            np.zeros(capacity, _SLOT), members, multipliers, np.zeros((capacity, variables))
        )


class FloatBox(NamedTuple):
    """A box of z = (w, t), in floating point."""

    low: np.ndarray
    high: np.ndarray
    numbers: np.ndarray
    """The gap, and a bound on the size of a_r·z."""


GAP, SIZE = range(2)


@inner
def stalest(pool: Pool, now: int) -> int:
    """The slot that has gone unused for longest, or -1 if this node uses them all."""
    best = 0
    for c in range(len(pool.slots)):
        if pool.slots[c].used < pool.slots[best].used:
            best = c
    return best if pool.slots[best].used < now else -1


@inner
def combine(pool: Pool, rows: LabelledRows, c: int) -> None:
    """Complete a slot whose members and multipliers have been filled in."""
    slot = pool.slots[c]
    slot.strict = slot.total = slot.dual = 0.0
    slot.written = slot.exact = False
    for j in range(len(rows.columns)):
        pool.combinations[c, j] = 0
    for at in range(slot.size):
        r, multiplier = pool.members[c, at], float(pool.multipliers[c, at])
        slot.total += multiplier
        slot.strict += multiplier * (r < rows.strict)
        for j in range(len(rows.columns)):
            pool.combinations[c, j] += multiplier * rows.columns[j, r]


@inner
def holds(pool: Pool, c: int, region: FloatBox) -> bool:
    """Whether the rows of a slot surely conflict in this box.

    A slot that was proved in integers keeps only the signs of g, and needs no gap: it holds where
    no term of g·z can be positive.
    """
    slot, n = pool.slots[c], len(region.low)
    greatest, positive = 0.0, False
    for j in range(n):
        g = pool.combinations[c, j]
        term = max(g * region.low[j], g * region.high[j])
        greatest, positive = greatest + term, positive | (term > 0)
    if slot.exact:
        return not positive
    error = slot.total * ((n + 2) * ROUNDING * region.numbers[SIZE] + UNDERFLOW)
    return greatest + error < slot.strict * region.numbers[GAP]


@inner
def write_conflict(pool: Pool, rows: LabelledRows, c: int, transcript: Transcript) -> None:
    slot = pool.slots[c]
    if not slot.written:
        slot.written = True
        write_byte(transcript, _CONFLICT)
        write_number(transcript, c)
        for at in range(slot.size):
            write_number(transcript, rows.names[pool.members[c, at]])
            write_number(transcript, pool.multipliers[c, at])
        write_byte(transcript, NEWLINE)

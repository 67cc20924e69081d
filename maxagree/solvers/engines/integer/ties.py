"""Conflicts that hold only by a tie, which floating point cannot confirm, proved in integers."""

from __future__ import annotations

from itertools import compress

import numpy as np

from maxagree.exact.convex import circuit
from maxagree.proofs.stream import line
from maxagree.solvers.engines.integer.pool import FloatBox, Pool
from maxagree.solvers.engines.integer.preparing import Prepared
from maxagree.solvers.engines.integer.rows import LabelledRows

_CANCELLED = 1e-7  # An entry of the combination below this share of its terms is taken for 0.


def confirm(
    prepared: Prepared, rows: LabelledRows, pool: Pool, slot: int, region: FloatBox
) -> bytes | None:
    """Make a doubtful slot exact and return its line of the certificate, or empty the slot.

    The entries of the combination that nearly cancel must cancel exactly, and each other entry
    must have a sign that the box cannot profit from.
    """
    size = pool.slots["size"][slot]
    members, guess = pool.members[slot, :size], pool.multipliers[slot, :size].astype(float)
    pool.slots["size"][slot] = 0
    if not (members < rows.strict).any():
        return None
    names = rows.names[members].tolist()
    exact = np.array([_row(prepared, name) for name in names], dtype=object)
    floats = rows.columns[:, members]
    cancels = np.abs(floats @ guess) <= _CANCELLED * (np.abs(floats) @ guess)
    cancels &= (region.low != 0) | (region.high != 0)
    multipliers = circuit([[0, *row] for row in exact[:, cancels].tolist()])
    if multipliers is None or not any(compress(multipliers, members < rows.strict)):
        return None
    combination = np.array(multipliers, dtype=object) @ exact
    signs = (combination > 0).astype(float) - (combination < 0)
    if (signs * region.low > 0).any() or (signs * region.high > 0).any():
        return None
    pool.combinations[slot] = signs
    for field, value in (("size", size), ("exact", True), ("written", True)):
        pool.slots[field][slot] = value
    return line("c", [slot, *(x for pair in zip(names, multipliers, strict=True) for x in pair)])


def _row(prepared: Prepared, name: int) -> list[int]:
    table, (point, negative) = prepared.table, divmod(name, 2)
    if point >= len(table.points):
        return [*table.inequalities[name - 2 * len(table.points)].tolist(), 0]
    row = [*prepared.centred[point].tolist(), -int(table.has_threshold)]
    return [-x for x in row] if negative else row

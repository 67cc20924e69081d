"""The widest margin of a set of rows, by Wolfe's method: it gives better directions, or conflicts.

The widest margin is the distance from the origin to the rows' convex hull. Wolfe's method only
proposes. A direction is counted, and a conflict is summed, with `GUARD` to spare.

The "mix" is the convex combination of the cone's generators at which `dual_bound` stopped. The
bound is weakest there, so it is the likeliest place for a better direction.
"""

from __future__ import annotations

import numpy as np

from maxagree.numerics.kernels import inner
from maxagree.numerics.simd import WIDTH, fused, load, total, where, zeros
from maxagree.numerics.wolfe import nearest_point
from maxagree.solvers.engines.cones.margin.filtering import normalise, row_at
from maxagree.solvers.engines.cones.margin.staircase import add_step, step_above
from maxagree.solvers.engines.cones.margin.tree import DIRECTION, GUARD, Tree

FITS, CONFLICTS, TIED, UNCLEAR = range(4)

_SHARES = 2.0**48
"""A conflict's convex weights are rounded to whole numbers with about this sum."""

_WRONG, _UNDECIDED = 1, 2


@inner
def mix_is_promising(tree: Tree, depth: int, target: int) -> bool:
    """Whether the bound's mix seems to have fewer errors than the target. It becomes DIRECTION."""
    stack, w = tree.stack, tree.scratch[DIRECTION]
    frame, table, d, own = stack.frames[depth], stack.table, len(w), len(stack.sources) + 1
    for c in range(d):
        w[c] = 0
        for j in range(d):
            w[c] += stack.mixes[depth, j] * stack.lengths[depth, j] * tree.generators[depth, j, c]
    if not normalise(w):
        return False
    wrong = zeros(table, 0)
    for i in range(frame.start, frame.start + frame.size, WIDTH):
        cosine = zeros(table, 0)
        for c in range(d):
            cosine = fused(load(table, i + (own + 1 + c) * frame.stride), w[c], cosine)
        wrong += where(cosine < frame.low + 2 * GUARD, load(table, i + own * frame.stride), 0)
    return frame.errors + total(wrong) < target


@inner
def improve_at_mix(tree: Tree, depth: int) -> bool:
    """Try the mix, and the widest margin of the rows that it gets right. True if either gains."""
    low, size = tree.stack.frames[depth].low, 0
    for i in range(len(tree.units)):
        if _cosine(tree, i) >= low + 1.5 * GUARD:
            tree.members[size] = i
            size += 1
    if not size:
        return False
    gained = _offer(tree, size, low)
    return (_fit(tree, size) and _offer(tree, size, low)) or gained


@inner
def fit_rows_not_wrong(tree: Tree, depth: int) -> int:
    """Whether all rows but the frame's wrong ones can have the margin, anywhere at all.

    If they can, that beats the target. If they conflict, one of the undecided rows in the conflict
    is wrong wherever the frame is, and those become the frame's `conflicts`.
    """
    frame, corral, size = tree.stack.frames[depth], tree.corral, 0
    for i in range(len(tree.marks)):
        tree.marks[i] = 0
    for k in range(frame.wrong):
        tree.marks[int(tree.wrong[k])] = _WRONG
    for i in range(frame.size):
        tree.marks[row_at(tree, depth, i)] = _UNDECIDED
    for i in range(len(tree.marks)):
        if tree.marks[i] != _WRONG:
            tree.members[size] = i
            size += 1
    if _fit(tree, size) and _offer(tree, size, frame.low):
        return FITS
    mass = squared = 0.0
    frame.children = 0
    for k in range(corral.size[0]):
        corral.weights[k] = np.floor(max(corral.weights[k], 0.0) * _SHARES)
        mass += corral.weights[k]
        if tree.marks[corral.support[k]] == _UNDECIDED:
            tree.conflicts[depth, frame.children] = corral.support[k]
            frame.children += 1
    for c in range(tree.units.shape[1]):
        x = 0.0
        for k in range(corral.size[0]):
            x += corral.weights[k] * tree.units[corral.support[k], c]
        squared += x * x
    # A unit w that is right on them all has w.sum >= mu * mass. Each test is false for a NaN.
    excess = np.sqrt(squared) / mass - frame.low if 0 < mass < 2 * _SHARES else np.nan
    return CONFLICTS if excess < -GUARD else TIED if excess < 4 * GUARD else UNCLEAR


@inner
def _cosine(tree: Tree, i: int) -> float:
    cosine = 0.0
    for c in range(tree.units.shape[1]):
        cosine += tree.units[i, c] * tree.scratch[DIRECTION, c]
    return cosine


@inner
def _fit(tree: Tree, size: int) -> bool:
    """Point DIRECTION at the widest margin of the first `size` members, if there is one."""
    tree.corral.size[0] = 0
    nearest_point(tree.units, tree.members[:size], tree.corral)
    for c in range(tree.units.shape[1]):
        tree.scratch[DIRECTION, c] = tree.corral.point[c]
    tree.stack.state[0].work += size * tree.units.shape[1] // 8 + 60
    return normalise(tree.scratch[DIRECTION])


@inner
def _offer(tree: Tree, size: int, low: float) -> bool:
    """Count DIRECTION at the margin that it gives the members. True if it beats the step at low."""
    known, margin, errors = tree.known, 1.0, 0
    for k in range(size):
        margin = min(margin, _cosine(tree, tree.members[k]))
    for i in range(len(tree.units)):
        errors += tree.weights[i] * (_cosine(tree, i) < margin - GUARD / 2)
    tree.stack.state[0].work += len(tree.units) // 4
    reach = margin - GUARD + known.tolerance
    gains = reach > low and errors < known.errors[step_above(known, low)]
    if gains:
        add_step(known, reach, errors, tree.scratch[DIRECTION])
    return gains

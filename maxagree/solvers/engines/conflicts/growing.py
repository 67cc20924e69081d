"""Cheap conflicts and large fitting sets for balls and margins, by Wolfe's method.

Points fit while their enclosing ball is small enough; unit rays fit while their hull is far enough
from the origin. Wolfe's method keeps the few points that determine this radius or distance, and
calls them a corral. If the corral's value is past the limit, its points conflict. Everything here
is a floating-point guess.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from maxagree.numerics.kernels import inner, kernel
from maxagree.numerics.wolfe import (
    Corral,
    Floats,
    Indices,
    admit,
    corral_value,
    new_corral,
    violation,
)
from maxagree.stopping import Poll

MOST_FAILURES = 12
"""The most misfits in succession. Rows come in order of promise, so few later ones would fit."""
MOST_SLICES, SLICE_WORK = 20, 5_000_000
"""The polls after which `greedy_fit` gives up, and the multiplications between two of them."""


class Geometry(NamedTuple):
    """What it takes for points to fit together."""

    points: Floats
    ball: bool
    limit: float  # The largest squared radius, or the least squared distance from the origin.
    apart: float  # Two points at a greater squared distance than this are a conflict.


@kernel(_nrt=False)
def grow(geometry: Geometry, rows: Indices, cost: Floats, corral: Corral) -> bool:
    """Admit the rows that are most violated for their cost. True once the corral is a conflict."""
    points, ball = geometry.points, geometry.ball
    for _ in range(20 * len(corral.support)):
        value = corral_value(points, corral, ball)
        if value > geometry.limit if ball else value < geometry.limit:
            return True
        edge, allowed = value if ball else -value, _allowed(geometry, corral)
        best, entering = 0.0, -1
        for i in rows:
            distance = violation(points, i, corral.point, ball)
            if distance > allowed and distance - edge > best * cost[i]:
                best, entering = (distance - edge) / cost[i], i
        if entering < 0:
            break
        admit(points, entering, corral, ball)
    return False


@kernel
def cheap_conflicts(
    geometry: Geometry,
    rows: Indices,
    seeds: Indices,
    costs: tuple[Floats, Floats, Floats],
    corral: Corral,
    found: Indices,
) -> None:
    """A conflict from each seed, in its line of `found`. The penalties of its rows then rise."""
    penalties, rise, noise = costs
    cost = np.empty(len(penalties))
    for k in range(len(seeds)):
        for i in rows:
            cost[i] = penalties[i] * noise[k + i]
        size = cheap_conflict(geometry, rows, cost, seeds[k], corral, found[k])
        for place in range(found.shape[1]):
            if place < size:
                penalties[found[k, place]] += rise[found[k, place]]
            else:
                found[k, place] = -1


@kernel
def cheap_conflict(
    geometry: Geometry, rows: Indices, cost: Floats, seed: int, corral: Corral, found: Indices
) -> int:
    """Grow a conflict from the seed, then try to do without each member. Returns its size."""
    corral.size[0] = 0
    admit(geometry.points, seed, corral, geometry.ball)
    size, cheapest, ceiling = 0, np.inf, np.inf
    allowed, count = rows.copy(), len(rows)
    for _ in range(min(2 * len(found), 16)):
        if grow(geometry, allowed[:count], cost, corral):
            total = 0.0
            for k in range(corral.size[0]):
                total += cost[corral.support[k]]
            if total < cheapest:
                size, cheapest = corral.size[0], total
                for k in range(size):
                    found[k] = corral.support[k]
        spared = -1  # The dearest member not yet tried.
        for i in found[:size]:
            if cost[i] < ceiling and (spared < 0 or cost[i] > cost[spared]):
                spared = i
        if spared < 0 or size <= 2:
            break
        ceiling, count, corral.size[0] = cost[spared], 0, 0
        for i in rows:
            if cost[i] < ceiling:
                allowed[count], count = i, count + 1
        for i in found[:size]:
            if i != spared and _would_enter(geometry, i, corral):
                admit(geometry.points, i, corral, geometry.ball)
            if cost[i] > ceiling:
                allowed[count], count = i, count + 1
    return size


def greedy_fit(geometry: Geometry, order: Indices, poll: Poll) -> Indices:
    """Take each row that still fits. Once it gives up, it only adds rows that are covered."""
    corral, trial = new_corral(geometry.points.shape[1]), new_corral(geometry.points.shape[1])
    rows, ones = order.copy(), np.ones(len(order))
    seen = taken = 0
    for done in range(MOST_SLICES + 1):
        poll()
        patience = MOST_FAILURES if done < MOST_SLICES else 0
        seen, taken = greedy_fit_some(geometry, rows, seen, taken, patience, ones, corral, trial)
        if seen == len(rows):
            break
    return rows[:taken]


@kernel(_nrt=False)
def greedy_fit_some(
    geometry: Geometry,
    rows: Indices,
    seen: int,
    taken: int,
    patience: int,
    ones: Floats,
    corral: Corral,
    trial: Corral,
) -> tuple[int, int]:
    """One slice of `greedy_fit`, which moves the rows that it takes to the front."""
    work = failures = 0
    allowed = _allowed(geometry, corral) if taken else -np.inf
    while seen < len(rows) and work < SLICE_WORK:
        i = rows[taken] = rows[seen]
        seen += 1
        if violation(geometry.points, i, corral.point, geometry.ball) <= allowed:
            taken += 1
        elif failures < patience and not _too_far_from_corral(geometry, i, corral):
            work += (taken + 10 * corral.size[0]) * len(corral.point)
            _copy(corral, trial)
            admit(geometry.points, i, trial, geometry.ball)
            failures += 1
            if not grow(geometry, rows[: taken + 1], ones, trial):
                _copy(trial, corral)
                allowed = _allowed(geometry, corral)
                taken, failures = taken + 1, 0
    return seen, taken


@kernel
def greedy_clique(geometry: Geometry, seed: int, order: Indices, found: Indices) -> int:
    """Points too far from the seed and from each other, taken in order. Returns how many."""
    found[0], size = seed, 1
    for i in order:
        k = 0
        while k < size and _too_far(geometry, i, found[k]):
            k += 1
        if k == size and size < len(found) and i != seed:
            found[size], size = i, size + 1
    return size


@inner
def _allowed(geometry: Geometry, corral: Corral) -> float:
    """The greatest `violation` of a point that the corral's centre covers."""
    if geometry.ball:
        return geometry.limit
    return -np.sqrt(geometry.limit * corral_value(geometry.points, corral, False))


@inner
def _would_enter(geometry: Geometry, i: int, corral: Corral) -> bool:
    """Whether admitting row i would change the corral."""
    if corral.size[0] == 0:
        return True
    value = corral_value(geometry.points, corral, geometry.ball)
    edge = value if geometry.ball else -value
    return violation(geometry.points, i, corral.point, geometry.ball) > edge


@inner
def _too_far(geometry: Geometry, i: int, j: int) -> bool:
    return violation(geometry.points, i, geometry.points[j], True) > geometry.apart


@inner
def _too_far_from_corral(geometry: Geometry, i: int, corral: Corral) -> bool:
    too_far = False
    for k in range(corral.size[0]):
        too_far = too_far or _too_far(geometry, i, corral.support[k])
    return too_far


@inner
def _copy(source: Corral, target: Corral) -> None:
    size = target.size[0] = source.size[0]
    for c in range(len(source.point)):
        target.point[c] = source.point[c]
    for k in range(size):
        target.support[k], target.weights[k] = source.support[k], source.weights[k]
        for c in range(len(source.point)):
            target.basis[k, c] = source.basis[k, c]
        for j in range(k + 1):
            target.triangle[k, j] = source.triangle[k, j]

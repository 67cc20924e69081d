"""Cheap conflicts at a wide margin in many dimensions, by stepwise regression.

Append a 1 to each unit ray, and fit e = (0, ..., 0, 1) by nonnegative multiples of some of them.
If their hull is at squared distance v from the origin, the squared residual is v / (1 + v). So a
cheap conflict is a cheap set of regressors that fits well enough. The search adds the ray that
gains most for its penalty until the set conflicts, then drops the one that loses least, and so on.
The pseudoinverse of the set is kept up to date (Greville), which gives every gain and loss exactly.
Everything here is a floating-point guess.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from maxagree.numerics import simd
from maxagree.numerics.alignment import aligned
from maxagree.numerics.kernels import kernel
from maxagree.numerics.simd import WIDTH
from maxagree.solvers.engines.conflicts.basis_inverse import add, dot, step

DEPENDENT = 1e-7
"""A ray with less of its squared length outside the span of the set is not added."""
TABU_STEPS = 5
"""The steps for which a ray stays added or dropped, so that the search does not cycle."""


class StepwiseFit(NamedTuple):
    """The rays with their 1s, scaled to length 1, and a set of k of them."""

    rays: np.ndarray
    blocks: np.ndarray  # The same, with entry c of ray j at [j // 16, c, j % 16].
    size: np.ndarray  # Its one entry is k.
    members: np.ndarray
    inverse: np.ndarray  # The pseudoinverse. Its last column holds the members' coefficients.
    vector: np.ndarray  # Workspace for a direction.
    # These have an entry for each ray:
    outside: np.ndarray  # its squared distance from the span of the set,
    products: np.ndarray  # its product with the residual,
    penalty: np.ndarray
    frozen_until: np.ndarray  # the last step at which it may not be added or dropped,
    appeal: np.ndarray  # and its gain for its penalty.

    @staticmethod
    def of(points: np.ndarray) -> StepwiseFit:
        n, d = len(points), points.shape[1] + 1
        rays = np.ones((n + -n % WIDTH, d))
        rays[:n, :-1] = points
        rays /= np.sqrt(np.einsum("ij,ij->i", rays, rays))[:, None]
        memory = aligned(np.zeros, d + 5, len(rays))
        blocks, most = memory[5:].reshape(-1, d, WIDTH), min(n, d)
        blocks[:] = rays.reshape(-1, WIDTH, d).transpose(0, 2, 1)
        members, inverse = np.zeros(most, np.int64), np.zeros((most, d))
        return StepwiseFit(
            rays, blocks, np.zeros(1, np.int64), members, inverse, np.zeros(d), *memory[:5]
        )


@kernel(_nrt=False)
def cheap_subsets(
    fit: StepwiseFit,
    limit: float,
    costs: tuple[np.ndarray, np.ndarray, np.ndarray],
    steps: int,
    found: np.ndarray,
) -> None:
    """For each line of `found`, which holds -1s: rays whose hull is nearer than sqrt(limit) to 0.

    A first such set is built at perturbed penalties, and improved for `steps` steps at the plain
    ones. The penalties of its rays then rise.
    """
    penalties, rise, noise = costs
    for line in range(len(found)):
        for j in range(len(fit.penalty)):
            fit.outside[j], fit.products[j] = 1, fit.rays[j, -1]
            fit.penalty[j] = penalties[j] * noise[line + j] if j < len(penalties) else 1.0
            fit.frozen_until[j] = 0.0 if j < len(penalties) else np.inf
        fit.size[0], excess, cheapest = 0, 1 / (1 + limit), np.inf
        now, last = 0, 4 * len(fit.members)
        while now < last:
            now += 1
            place = _most_negative(fit)
            if (place < 0) & (excess < 0):
                if cheapest == np.inf:
                    last = now + steps
                    for j in range(len(penalties)):
                        fit.penalty[j] = penalties[j]
                cheapest = _record(fit, cheapest, found[line])
                place = _least_missed(fit, now)
            if place >= 0:
                fit.frozen_until[fit.members[place]] = now + TABU_STEPS
                excess += _drop(fit, place)
            elif fit.size[0] < len(fit.members):
                entering = _best_to_add(fit, excess, now)
                if entering >= 0:
                    fit.frozen_until[entering] = now + TABU_STEPS
                    excess -= _add(fit, entering)
        for j in found[line]:
            if j >= 0:
                penalties[j] += rise[j]


@step
def _most_negative(fit: StepwiseFit) -> int:
    place, least = -1, 0.0
    for i in range(fit.size[0]):
        if fit.inverse[i, -1] < least:
            place, least = i, fit.inverse[i, -1]
    return place


@step
def _record(fit: StepwiseFit, cheapest: float, found: np.ndarray) -> float:
    total = 0.0
    for j in fit.members[: fit.size[0]]:
        total += fit.penalty[j]
    if total < cheapest:
        for i in range(len(found)):
            found[i] = fit.members[i] if i < fit.size[0] else -1
    return min(total, cheapest)


@step
def _least_missed(fit: StepwiseFit, now: int) -> int:
    """The place of the member whose loss is least for its penalty, or -1 if all are frozen."""
    place, least = -1, np.inf
    for i in range(fit.size[0]):
        j, line = fit.members[i], fit.inverse[i]
        loss = line[-1] ** 2 / (dot(line, line, len(line)) * fit.penalty[j])
        if loss < least and fit.frozen_until[j] < now:
            place, least = i, loss
    return place


@step
def _best_to_add(fit: StepwiseFit, excess: float, now: int) -> int:
    """A gain counts only up to the `excess` of the squared residual over that of a conflict."""
    entering, best = -1, 0.0
    for first in range(0, len(fit.penalty), WIDTH):
        product, outside = simd.load(fit.products, first), simd.load(fit.outside, first)
        useful = (product > 0) & (outside > DEPENDENT) & (simd.load(fit.frozen_until, first) < now)
        appeal = simd.least(product * product / outside, excess) / simd.load(fit.penalty, first)
        if simd.count(useful & (appeal > best)):
            simd.store(fit.appeal, first, simd.where(useful, appeal, 0.0))
            for j in range(first, first + WIDTH):
                if fit.appeal[j] > best:
                    entering, best = j, fit.appeal[j]
    return entering


@step
def _add(fit: StepwiseFit, j: int) -> float:
    """Returns the fall of the squared residual."""
    k, vector, ray, d = fit.size[0], fit.vector, fit.rays[j], len(fit.vector)
    for c in range(d):
        vector[c], fit.inverse[k, c] = ray[c], 0
    # The part of the ray outside the span. `appeal` is free until the next step.
    for i in range(k):
        fit.appeal[i] = dot(fit.inverse[i], ray, d)
        add(vector, -fit.appeal[i], fit.rays[fit.members[i]], d)
    scale = 1 / dot(vector, vector, d)
    for i in range(k):
        add(fit.inverse[i], -fit.appeal[i] * scale, vector, d)
    add(fit.inverse[k], scale, vector, d)
    fit.members[k], fit.size[0] = j, k + 1
    return -_change_span(fit, -scale)


@step
def _drop(fit: StepwiseFit, place: int) -> float:
    """Returns the rise of the squared residual."""
    k, vector, d = fit.size[0] - 1, fit.vector, len(fit.vector)
    for c in range(d):
        vector[c], fit.inverse[place, c] = fit.inverse[place, c], fit.inverse[k, c]
    fit.members[place], fit.size[0], scale = fit.members[k], k, 1 / dot(vector, vector, d)
    for i in range(k):
        add(fit.inverse[i], -dot(fit.inverse[i], vector, d) * scale, vector, d)
    return _change_span(fit, scale)


@step
def _change_span(fit: StepwiseFit, scale: float) -> float:
    """The projector onto the span's complement gains `scale` times the square of `vector`."""
    vector, d = fit.vector, len(fit.vector)
    for j in range(0, len(fit.penalty), WIDTH):
        along = simd.zeros(vector, 0)
        for c in range(d):
            along += simd.load(fit.blocks, j * d + c * WIDTH) * vector[c]
        simd.store(fit.outside, j, simd.load(fit.outside, j) + along * along * scale)
        simd.store(fit.products, j, simd.load(fit.products, j) + along * (vector[-1] * scale))
    return vector[-1] ** 2 * scale

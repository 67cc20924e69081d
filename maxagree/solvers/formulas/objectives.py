"""Weightings of a part's clauses whose least cost bounds the feasible assignments."""

import math
from itertools import chain
from typing import NamedTuple

import numpy as np

from maxagree.solvers.formulas.literals import Ints
from maxagree.solvers.formulas.metropolis import Floats, anneal_under_caps
from maxagree.solvers.formulas.part import Part
from maxagree.stopping import Poll

_HEAVIEST = 2**57
"""The greatest total weight of an objective. Sums in the kernels then stay within 64 bits."""
_TUNING_RUNS, _TUNING_WORK = 24, 300_000
"""The multipliers come from this many runs of annealing, each visiting about this many clauses."""
_FEWEST_SWEEPS, _MOST_SWEEPS = 6, 120


class Objective(NamedTuple):
    """The cost times `scale`, plus each cap's wrong weight times its multiplier.

    Each required clause weighs `penalty` more, which no feasible assignment pays. So on those it
    is at most ``scale * cost + offset``.
    """

    scale: int
    penalty: int
    multipliers: dict[int, int]

    @staticmethod
    def of(part: Part, scale: int, multipliers: dict[int, int]) -> "Objective":
        """Its penalty alone reaches every cutoff, or else is the greatest that cannot overflow."""
        bare = Objective(scale, 0, multipliers)
        if not part.required.any():
            return bare
        room = (_HEAVIEST - int(bare.weights(part).sum())) // int(part.required.sum())
        return bare._replace(penalty=min(scale * part.total + bare.offset(part) + 1, max(room, 0)))

    @staticmethod
    def lagrangian(part: Part, multipliers: Floats, scale: int) -> "Objective":
        """The cost with these multipliers of the caps, rounded to multiples of 1 / scale."""
        sizes = [float(part.weights[cap.rows].sum()) for cap in part.caps.values()]
        duals = scale * multipliers
        duals *= min(1, _HEAVIEST / 4 / (duals @ sizes or 1))
        whole = [round(dual) for dual in duals.tolist()]
        unit = math.gcd(scale, *whole)
        by_cap = {k: dual // unit for k, dual in zip(part.caps, whole, strict=True) if dual}
        return Objective.of(part, scale // unit, by_cap)

    def weights(self, part: Part) -> Ints:
        factors = np.full(len(part.weights), self.scale)
        for k, multiplier in self.multipliers.items():
            factors[part.caps[k].rows] += multiplier
        return part.weights * factors + self.penalty * part.required

    def offset(self, part: Part) -> int:
        return sum(multiplier * part.caps[k].most for k, multiplier in self.multipliers.items())

    def numbers(self) -> list[int]:
        return [self.scale, self.penalty, *chain(*self.multipliers.items())]


def tuned_multipliers(part: Part, poll: Poll) -> Floats:
    """For each cap, about the least multiplier of its wrong weight that keeps it from passing.

    That maximises the Lagrangian bound. Each is found by doubling and then bisection.
    A checkpoint is valid only for the same multipliers, so the user's seed does not enter.
    """
    annealer, n, (a, b) = part.annealer, len(part.variables), part.clauses.T
    occurrences = int((a != -b).sum() + (abs(a) != abs(b)).sum())
    sweep_work = (n + occurrences // 4) * len(annealer.first_multipliers)
    sweeps = min(max(_TUNING_WORK // sweep_work, _FEWEST_SWEEPS), _MOST_SWEEPS)
    duals, random = annealer.first_multipliers.copy(), np.random.RandomState(0)
    steps, last = np.full(len(duals), 2.0), np.zeros(len(duals))
    for seed in range(_TUNING_RUNS):
        poll()
        heat = math.sqrt(np.square(duals / annealer.first_multipliers).sum())
        temperatures = np.geomspace(annealer.hot * heat, annealer.cold, sweeps)
        random.seed(seed)
        noise = -np.log(random.random_sample(sweeps * n))
        values, best = np.zeros((2, n), np.int64)
        excess = anneal_under_caps(
            annealer.polynomial, values, best, duals, temperatures, noise, True
        )
        direction = np.where(excess > 0, 1.0, -1.0)
        steps[direction * last < 0] **= 0.7
        duals[1:] *= (steps**direction)[1:]
        last = direction
    return duals[1 : 1 + len(part.caps)]

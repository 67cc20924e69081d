"""The branch and bound on a formula with caps, as a tree for the driver to explore."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from maxagree.problems.constraint_arrays import Cap
from maxagree.solvers.engines.clauses.metropolis import anneal_under_caps
from maxagree.solvers.engines.clauses.network import Ints
from maxagree.solvers.engines.clauses.search import PartSearch
from maxagree.solvers.engines.clauses.state import Objectives
from maxagree.solvers.runtime import NOTHING, Found
from maxagree.stopping import Poll

_HEAVIEST = 2**57
"""The greatest total weight of an objective. Sums in the kernels then stay within 64 bits."""
_SCALE = 4
"""Multipliers are rounded to quarters. Finer ones leave remainders that slow resolution down."""
_TUNING_RUNS, _TUNING_WORK = 24, 300_000
"""The multipliers come from this many runs of annealing, each visiting about this many clauses."""
_FEWEST_SWEEPS, _MOST_SWEEPS = 6, 120


class Objective(NamedTuple):
    """The cost times `scale`, plus each cap's wrong weight times its multiplier.

    Each required clause weighs `penalty` more, which no feasible assignment pays.
    """

    scale: int
    penalty: int
    multipliers: dict[int, int]

    def numbers(self) -> list[int]:
        return [self.scale, self.penalty, *chain(*self.multipliers.items())]


class CappedSearch(PartSearch):
    checkpoint_key = "CappedSearch"

    def __init__(
        self,
        clauses: Ints,
        weights: Ints,
        required: np.ndarray,
        caps: dict[int, Cap],
        seed: int,
        poll: Poll,
    ) -> None:
        self.required, self.caps = required, caps
        self._limits = [*caps.values(), Cap(required, 0)] if required.any() else [*caps.values()]
        super().__init__(clauses, weights, self._limits, seed, poll)

    def prepare(self, poll: Poll) -> None:
        """Build the objectives. With many caps that is slow, and annealing does without them."""
        self.objectives, plain = self._choose_objectives(poll)
        network, starts = self._build(map(self._weights, self.objectives), poll)
        scales = np.array([objective.scale for objective in self.objectives])
        offsets = np.array([self._offset(objective) for objective in self.objectives])
        self._objectives = Objectives(network, starts, scales, offsets, plain, True)

    def identity(self) -> Sequence[Any]:
        numbers = (objective.numbers() for objective in self.objectives)
        return self.clauses, self.weights, *chain(*self._limits), *numbers

    def found(self, values: np.ndarray) -> Found:
        """Truth values with their count, or `NOTHING` if they are not feasible."""
        wrong = self.weights * ~self.satisfied(values)
        feasible = all(wrong[rows].sum() <= most for rows, most in self._limits)
        return super().found(values) if feasible else NOTHING

    def _choose_objectives(self, poll: Poll) -> tuple[list[Objective], int]:
        """The objectives in the order in which they bound a node, and the place of the plain one.

        The Lagrangian is the strongest, so it goes first and chooses the branches. The others
        close the nodes at which its multipliers are far too low or too high, and decide leaves.
        """
        plain = self._with_penalty(1, {})
        objectives = [self._with_penalty(0, {number: 1}) for number in self.caps]
        if self.required.any() and plain.penalty <= self.total:
            objectives.append(Objective(0, 1, {}))
        if self.caps and (lagrangian := self._lagrangian(poll)).multipliers:
            return [lagrangian, *objectives, plain], len(objectives) + 1
        return [plain, *objectives], 0

    def _lagrangian(self, poll: Poll) -> Objective:
        duals = _SCALE * self._multipliers(poll)[: len(self.caps)]
        sizes = [float(self.weights[cap.rows].sum()) for cap in self.caps.values()]
        duals *= min(1, _HEAVIEST / 4 / (duals @ sizes))
        whole = [round(dual) for dual in duals.tolist()]
        unit = math.gcd(_SCALE, *whole)
        multipliers = {k: dual // unit for k, dual in zip(self.caps, whole, strict=True) if dual}
        return self._with_penalty(_SCALE // unit, multipliers)

    def _multipliers(self, poll: Poll) -> np.ndarray:
        """For each cap, about the least multiplier of its wrong weight that keeps it from passing.

        That maximises the Lagrangian bound. Each is found by doubling and then bisection.
        A checkpoint is valid only for the same multipliers, so the user's seed does not enter.
        """
        annealer, n, (a, b) = self.annealer, len(self.variables), self.clauses.T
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
        return duals[1:]

    def _with_penalty(self, scale: int, multipliers: dict[int, int]) -> Objective:
        """A penalty that alone reaches every cutoff, or else the greatest that cannot overflow."""
        bare = Objective(scale, 0, multipliers)
        if not self.required.any():
            return bare
        room = (_HEAVIEST - int(self._weights(bare).sum())) // int(self.required.sum())
        return bare._replace(penalty=min(scale * self.total + self._offset(bare) + 1, max(room, 0)))

    def _weights(self, objective: Objective) -> Ints:
        factors = sum(dual * self.caps[k].rows for k, dual in objective.multipliers.items())
        return self.weights * (objective.scale + factors) + objective.penalty * self.required

    def _offset(self, objective: Objective) -> int:
        return sum(dual * self.caps[k].most for k, dual in objective.multipliers.items())

"""Good assignments by simulated annealing, in slices.

The best length of a run is unknown, so the runs grow ever longer. Given a deadline, all but the
first of the time goes to a single run, which on a large formula is far better than several.
"""

import math
import time
from typing import Any, NamedTuple

import numpy as np

from maxagree.solvers.formulas.literals import Ints
from maxagree.solvers.formulas.metropolis import (
    Caps,
    Floats,
    Polynomial,
    anneal,
    anneal_under_caps,
    partition_crossover,
)
from maxagree.stopping import Poll

FIRST_WORK, SLICE_WORK = 1_500_000, 30_000_000
"""Before a search starts, and in each later slice. A unit of work is about a nanosecond."""
_FEWEST_SWEEPS, _LONGEST_SLICE = 30, 6 * SLICE_WORK
"""A slice of a large formula grows until it holds this many sweeps, or this much work."""
_MOST_SWEEPS_PER_VARIABLE = 20
"""A slice of a small formula ends sooner, because further sweeps would find nothing new."""
_FIRST_SWEEPS = 12
"""The length of the first run. Most small formulas need no more."""
_HOT, _HOT_UNDER_CAPS = 0.27, 0.4
"""The first temperature, over a variable's typical field. A random formula freezes near 1/4."""
_COLD = 0.1
"""The last temperature, over the weight of a light clause. Hardly any flip goes uphill below it."""
_GREEDY = np.zeros(3)
"""Each run ends with sweeps at temperature 0, to reach a local optimum."""
_REFINING = np.concatenate([np.linspace(0.9, 0, 20), _GREEDY])
"""The temperatures for improving a good assignment, over the first of a whole run."""
_SHORT_RUNS, _QUENCHING = 0.05, 0.05
"""Of the time to a deadline, what goes to short runs; of each later slice, to cooling a copy."""
_SECONDS_PER_ARC = 1.5e-7
"""On a large formula even the shortest slice takes this long, so none begins near a deadline."""
_SPARE_NOISE = 2**12
"""The table of random numbers has this many more than one sweep reads."""


class _Run(NamedTuple):
    """A run that goes on from slice to slice. It is replaced whole, so threads need no lock."""

    values: Ints
    multipliers: Floats
    progress: float
    """From 0, at the first temperature, to 1."""
    sweeps: int | None
    """Its length, or None if it lasts until the deadline."""


class Annealer:
    """Assignments go in and come out as arrays of truth values, and never get worse."""

    def __init__(
        self, n: int, clauses: Ints, weights: Ints, caps: Caps, seed: int, poll: Poll
    ) -> None:
        self.polynomial = Polynomial.of(n, clauses, weights, caps, poll)
        self._seed, self._has_caps = seed, bool(caps)
        # A cap on light clauses needs a large multiplier before it matters.
        mean = weights.mean()
        self.first_multipliers = np.array([1, *(mean / weights[rows].mean() for rows, _ in caps)])
        if caps:  # Clauses that cancel in the cost need not do so in a cap.
            hot = _HOT_UNDER_CAPS * math.sqrt(2 * np.square(weights, dtype=float).sum() / n)
            light = float(np.quantile(weights, 0.1))
        else:
            couplings, units = abs(self.polynomial.coupling), weights[np.equal(*clauses.T)]
            hot = _HOT * math.sqrt(np.square(couplings, dtype=float).sum() / n) or 1.0
            light = min(map(_light, (couplings, units)))
        self.hot, self.cold = hot, min(_COLD * light, hot)
        fields, arcs = len(self.polynomial.linear), len(self.polynomial.target)
        self._sweep_work = (3 * fields + arcs // 6) * (3 if caps else 1) + 20
        self._least_seconds = _SECONDS_PER_ARC * arcs
        self._run: _Run | None = None
        self._long_run: tuple[float, float] | None = None
        """When it begins and ends, on the monotonic clock."""

    def plan(self, seconds: float) -> None:
        """Let the slices of this many seconds from now, however few they are, make one long run."""
        now = time.monotonic()
        begins = self._long_run[0] if self._long_run else now + _SHORT_RUNS * seconds
        if seconds < math.inf and not self._has_caps:  # Feasible values are found by trying often.
            self._long_run = begins, now + seconds

    def advance(self, incumbent: np.ndarray, round: int, work: int) -> np.ndarray:
        """Anneal for a slice, and return the incumbent with what that has gained."""
        random, best = np.random.default_rng([self._seed, round]), incumbent.astype(np.int64)
        work = max(work, min(_FEWEST_SWEEPS * self._sweep_work, _LONGEST_SLICE))
        sweeps = max(min(work // self._sweep_work, _MOST_SWEEPS_PER_VARIABLE * len(best)), 1)
        run = self._run or self._new_run(random, _FIRST_SWEEPS)
        run = run._replace(values=run.values.copy(), multipliers=run.multipliers.copy())
        noise, now = random.standard_exponential(len(best) + _SPARE_NOISE), time.monotonic()
        begins, ends = self._long_run or (0, 0)
        if 0 < ends - now < self._least_seconds:
            return incumbent
        if begins <= now < ends:
            run = run if run.sweeps is None else self._new_run(random, None)
            progress = (now - begins) / (ends - begins)
            self._anneal(run, self._temperatures(run.progress, progress, sweeps), noise, best)
            self._run = run._replace(progress=progress)
            # The search may be stopped at any time, so a copy of the run is finished in haste.
            copy = run._replace(values=run.values.copy())
            self._finish(copy, self._temperatures(progress, 1, sweeps * _QUENCHING), noise, best)
            return best > 0
        length = run.sweeps or _FIRST_SWEEPS
        while (left := math.ceil((1 - run.progress) * length)) <= sweeps:
            self._finish(run, self._temperatures(run.progress, 1, left), noise, best)
            sweeps, length = sweeps - left, length * 4 // 3 + 16
            run = self._new_run(random, length)
        progress = run.progress + sweeps / length
        self._anneal(run, self._temperatures(run.progress, progress, sweeps), noise, best)
        self._run = run._replace(progress=progress, sweeps=length)
        return best > 0

    def descend(self, values: np.ndarray) -> np.ndarray:
        values = values.astype(np.int64)
        anneal(self.polynomial, values, _GREEDY, np.zeros(len(values) + 1))
        return values > 0

    def refine(self, values: np.ndarray, seed: int) -> np.ndarray:
        """These values after a run from them that is too cool to forget where it began."""
        best, other = values.astype(np.int64), values.astype(np.int64)
        noise = np.random.default_rng(seed).standard_exponential(2 * len(best) + 1)
        anneal(self.polynomial, other, self.hot * _REFINING, noise)
        partition_crossover(self.polynomial, best, other)
        return best > 0

    def __getstate__(self) -> dict[str, Any]:
        """A worker of a cluster has another clock, and cannot hand its run back."""
        return vars(self) | {"_long_run": None}

    def _new_run(self, random: np.random.Generator, sweeps: int | None) -> _Run:
        values = random.integers(0, 2, len(self.polynomial.first) - 1)
        return _Run(values, self.first_multipliers.copy(), 0.0, sweeps)

    def _temperatures(self, start: float, end: float, sweeps: float) -> Floats:
        """They fall linearly, but on a curve if the weights span several orders of magnitude."""
        power = max(math.log10(self.hot / self.cold), 1)
        hot, cold = self.hot ** (1 / power), self.cold ** (1 / power)
        progress = start + (end - start) / max(sweeps, 1) * np.arange(1, int(sweeps) + 1)
        return (hot + (cold - hot) * progress) ** power

    def _anneal(self, run: _Run, temperatures: Floats, noise: Floats, best: Ints) -> None:
        if self._has_caps:
            state = run.values, best, run.multipliers
            anneal_under_caps(self.polynomial, *state, temperatures, noise, False)
        else:
            anneal(self.polynomial, run.values, temperatures, noise)

    def _finish(self, run: _Run, temperatures: Floats, noise: Floats, best: Ints) -> None:
        self._anneal(run, np.concatenate([temperatures, _GREEDY]), noise, best)
        if not self._has_caps:
            # In a cut, a region may also differ from the incumbent by having its sides exchanged.
            for other in (run.values, 1 - run.values):
                partition_crossover(self.polynomial, best, other)


def _light(weights: Ints) -> float:
    """The weight that a tenth of these lie below."""
    k = len(weights) // 10
    return float(np.partition(weights, k)[k]) if len(weights) else math.inf

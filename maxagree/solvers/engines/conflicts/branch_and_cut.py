"""Branch and cut on the covering model: give up the least weight that breaks every conflict."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from maxagree.numerics.wolfe import Floats, Indices
from maxagree.solvers.engines.conflicts.features import Features
from maxagree.solvers.engines.conflicts.greedy import Packing, grow_packing
from maxagree.solvers.engines.conflicts.incumbent import BestSoFar
from maxagree.solvers.engines.conflicts.proof_log import ProofLog, Subproblem
from maxagree.solvers.engines.conflicts.relaxation import Optimum, Relaxation, WarmStart
from maxagree.solvers.engines.conflicts.separation import (
    DROPPED,
    FREE,
    KEPT,
    LEAST_VIOLATION,
    Cut,
    Oracle,
    flatten,
    violated,
)
from maxagree.stopping import Stop

EPSILON = 1e-6
"""The LP is this accurate, so smaller differences in its answers mean nothing."""
SMOOTHING = 0.5
"""The share of earlier optima in the point at which cuts are sought."""
FEWEST_TRIES = 12
"""For cuts in one round. Fewer would not pay for solving the LP again."""
RENEWAL = 0.2
"""Tries for each tight cut. A larger LP takes longer, and needs more new cuts to move."""
ROUNDS_PER_JOB, EFFORT_PER_JOB = 8, 100
"""After these rounds, or this `Relaxation.effort`, a node pauses and sheds its slack cuts."""


class Tailing(NamedTuple):
    """When cuts have tailed off, so that the node should branch."""

    least_rounds: int
    window: int  # The gain over this number of rounds,
    patience: int  # repeated this often, must close the node.


AT_ROOT = Tailing(20, 5, 30)  # The root's cuts serve the whole tree.
WHEN_COLD = Tailing(12, 3, 10)  # From a checkpoint, or on new features, a node has few cuts.
WHEN_WARM = Tailing(3, 2, 4)


class CutLoop(NamedTuple):
    """How far a node has come with its rounds of cuts."""

    tailing: Tailing = WHEN_WARM
    rounds: int = 0
    values: tuple[float, ...] = ()
    """The LP's values in the last rounds."""
    mean: Floats | None = None
    """The running mean of the LP's optima."""
    greedy: Packing | None = None
    """Until the root has solved its first LP: the greedy packing of its cuts."""

    @staticmethod
    def without_basis(rounds: int, *, is_root: bool, has_cuts: bool) -> CutLoop:
        greedy = Packing() if is_root and not has_cuts else None
        return CutLoop(AT_ROOT if is_root else WHEN_COLD, rounds * has_cuts, greedy=greedy)

    def after(self, point: Optimum) -> CutLoop:
        mean = point.x if self.mean is None else SMOOTHING * self.mean + (1 - SMOOTHING) * point.x
        values = (*self.values[-self.tailing.window :], point.value)
        return CutLoop(self.tailing, self.rounds + 1, values, mean)

    def has_tailed_off(self, goal: int) -> bool:
        """Whether, at the recent pace, cuts alone are far from lifting the LP above `goal`."""
        least_rounds, window, patience = self.tailing
        if self.rounds <= least_rounds or len(self.values) <= window:
            return False
        gain = self.values[-1] - self.values[0]
        return gain * patience < max(goal - self.values[-1], LEAST_VIOLATION)


class LeftOpen(NamedTuple):
    """No node if it was closed, itself if it paused, or its two children; and their start."""

    nodes: Sequence[Subproblem] = ()
    start: WarmStart = WarmStart()
    loop: CutLoop = CutLoop()


class NodeSolver:
    """Floats choose the cuts and the branches. Only the proof log moves a bound."""

    def __init__(
        self,
        oracle: Oracle,
        features: Features,
        best: BestSoFar,
        log: ProofLog,
        node: Subproblem,
        *,
        signed: bool,
    ) -> None:
        self._signed, self._parameters = signed, oracle.parameters
        self._features, self._best, self._log, self._node = features, best, log, node
        self._oracle, self._is_relaxed = oracle, features.is_relaxed(oracle)

    def run(self, start: WarmStart, loop: CutLoop) -> LeftOpen:
        """Work on the node until it closes, branches or pauses. A `Stop` makes it pause."""
        left = LeftOpen([self._node], start, loop)
        with suppress(Stop):
            self._log.apply_caps(self._node)
            if self._is_relaxed and not self._closed() and not self._is_worth_bounding(loop):
                return self._branch_on_a_feature(start.cuts)
            if not self._closed():
                hopeless = np.flatnonzero(self._oracle.hopeless & (self._node.state != DROPPED))
                self._force([*map(self._oracle.lone_conflict, hopeless.tolist()), *start.cuts])
            if not self._closed():
                left = self._solve(start, loop)
        if len(left.nodes) < 2 and self._closed():
            self._log.close()
            return LeftOpen()
        return left

    def _is_worth_bounding(self, loop: CutLoop) -> bool:
        """The root always is, since its bound is the one that a stopped search reports."""
        has_begun = loop.rounds > 0 or loop.tailing == AT_ROOT
        return has_begun or self._features.is_worth_bounding(self._node.features)

    def _solve(self, start: WarmStart, loop: CutLoop) -> LeftOpen:
        node, self._loop = self._node, loop
        if loop.greedy is not None:
            cuts = list(start.cuts)
            if loop.greedy.multipliers or self._has_many_errors():
                weights, wrong = self._best.weights, ~self._best.right
                cuts, packing = grow_packing(self._oracle, weights, wrong, cuts, loop.greedy)
                self._log.pack(node, list(zip(cuts, packing.multipliers, strict=True)), None)
                if not packing.is_complete:
                    return LeftOpen([node], WarmStart(cuts), loop._replace(greedy=packing))
            start = WarmStart(self._force(cuts))
            self._loop = loop._replace(greedy=None)
        caps, poll = self._oracle.caps, self._oracle.poll
        self._lp = Relaxation(self._best.weights, caps, node.state, start, poll)
        try:
            return self._cut_and_branch()
        except Stop:
            return LeftOpen([node], self._lp.warm_start(), self._loop)

    def _has_many_errors(self) -> bool:
        """Past half of the rows, cliques do better than a greedy packing of conflicts."""
        right = self._best.right
        return bool(self._parameters.many_errors <= np.count_nonzero(~right) <= len(right) / 2)

    def _cut_and_branch(self) -> LeftOpen:
        node, effort = self._node, 0
        while not self._closed():
            point = self._lp.solve(self._best.limit - 1)
            loop = self._loop = self._loop.after(point)
            effort += self._lp.effort
            # Proving the LP's bound is dear, so below the root it waits until it closes the node.
            promised = math.ceil(point.value - EPSILON)
            at_root = loop.tailing == AT_ROOT
            if promised >= self._best.limit or (at_root and promised > node.lower_bound):
                if not self._pack(point, fixing=False):
                    continue
                if self._closed():
                    break
            self._best.relaxed = point.x
            free_x = point.x[node.state == FREE]
            can_branch = self._is_relaxed or bool((free_x > EPSILON).any())
            is_last = loop.rounds > self._parameters.most_rounds
            if can_branch and (is_last or loop.has_tailed_off(self._best.limit - 1)):
                return self._branch(point)
            cuts = self._separate(point, point.x if loop.mean is None else loop.mean)
            if self._closed():
                break
            if not cuts and _is_integral(free_x):
                cuts = self._best.consider(self._oracle, np.flatnonzero(point.x < 0.5))
            if not cuts:
                if can_branch:
                    return self._branch(point)
            elif loop.rounds % ROUNDS_PER_JOB == 0 or effort >= EFFORT_PER_JOB:
                return LeftOpen([node], self._lp.warm_start().plus(self._force(cuts)), loop)
            else:
                self._lp.add(self._force(cuts))
        return LeftOpen()

    def _branch(self, point: Optimum) -> LeftOpen:
        if self._is_relaxed:
            self._pack(point, fixing=True)
            return LeftOpen() if self._closed() else self._branch_on_a_feature(self._lp.cuts)
        self._best.round_off(self._oracle, point.x)
        start = self._lp.warm_start()
        self._pack(point, fixing=True)
        scores = self._branching_scores(point.x, start.cuts)
        if self._closed() or not scores.any():  # If every candidate is now fixed, solve again.
            return LeftOpen([self._node], start)
        return LeftOpen(self._log.split(self._node, int(scores.argmax())), start)

    def _branch_on_a_feature(self, cuts: Sequence[Cut]) -> LeftOpen:
        """Only stated cuts go on. The children would share the others, but differ on them."""
        column = self._features.most_promising(self._node.features)
        children = self._log.split_feature(self._node, column, self._features.most)
        return LeftOpen(
            children, WarmStart(list(filter(self._log.has_stated, cuts))), CutLoop(WHEN_COLD)
        )

    def _separate(self, point: Optimum, mean: Floats) -> list[Cut]:
        """Optima jump about, so cuts found at their running mean last longer. Try those first."""
        x, free = point.x, self._node.state == FREE
        rows = np.flatnonzero(x < 1 - LEAST_VIOLATION)
        if not len(rows):
            return []
        gap = self._best.limit - int(point.value)
        renewed = int(RENEWAL * np.count_nonzero(point.packing))
        tries = min(max(FEWEST_TRIES, gap // 2, renewed), self._parameters.most_tries, len(rows))
        cuts = self._cuts_at(mean, x, free, self._sample(rows, free), tries)
        was_partial = len(rows) > self._parameters.sample or (mean != x).any()
        if not cuts and not self._closed() and was_partial:
            cuts = self._cuts_at(x, x, free, rows, FEWEST_TRIES)
        return cuts

    def _cuts_at(
        self, guide: Floats, x: Floats, free: np.ndarray, rows: Indices, tries: int
    ) -> list[Cut]:
        """Cuts are confirmed only when a bound uses them, unless floats keep misleading us."""
        oracle, dropped = self._oracle, np.flatnonzero(self._node.state == DROPPED)
        wrong = dropped[: self._parameters.sample] if self._signed and len(dropped) else None
        cuts = oracle.separate(guide, free, rows, tries, wrong)
        # A signed conflict of wrong rows alone shows that the node is empty.
        if closing := [cut for cut in cuts if not len(cut.rows) and oracle.true(cut)]:
            self._log.force(self._node, closing)
        cuts = violated([cut for cut in cuts if len(cut.rows)], x)
        return list(filter(oracle.true, cuts)) if oracle.floats_unreliable else cuts

    def _sample(self, rows: Indices, free: np.ndarray) -> Indices:
        """The kept rows, and a fair share of the incumbent's errors: every conflict has one."""
        if len(rows) <= (sample := self._parameters.sample):
            return rows
        wrong = ~self._best.right[rows]
        odds = np.where(wrong, 1 / max(wrong.sum(), 1), 1 / len(rows)) + ~free[rows]
        keys = self._oracle.rng.exponential(size=len(rows)) / odds
        return rows[np.argpartition(keys, sample)[:sample]]

    def _force(self, cuts: Sequence[Cut]) -> list[Cut]:
        """Apply the cuts that the kept rows fill, and return the others."""
        if not cuts:
            return []
        rows, starts = flatten(cuts)
        states, capacities = self._node.state[rows], np.array([cut.capacity for cut in cuts])
        full = np.add.reduceat(states == KEPT, starts) >= capacities
        if not full.any():
            return list(cuts)
        full &= np.add.reduceat(states != DROPPED, starts) > capacities
        if forcing := [
            cuts[k] for k in np.flatnonzero(full).tolist() if self._oracle.true(cuts[k])
        ]:
            self._log.force(self._node, forcing)
        return [cuts[k] for k in np.flatnonzero(~full).tolist()]

    def _pack(self, point: Optimum, *, fixing: bool) -> bool:
        """Turn the LP's dual into a proved bound. False if it used a cut that is not true."""
        limit = self._best.limit
        weights = self._best.weights + point.cap_duals @ self._oracle.caps.weights
        heaviest = weights[self._node.state == FREE].max(initial=0)
        if point.value - EPSILON <= self._node.lower_bound and point.value + heaviest <= limit - 1:
            return True  # It would prove nothing new, so its cuts need no confirming.
        packing, sound, cuts = [], True, self._lp.cuts
        for k, multiplier in enumerate(point.packing.tolist()):
            if multiplier <= EPSILON / 100:
                continue
            if cuts[k].true or self._oracle.true(cuts[k]):
                packing.append((cuts[k], multiplier))
            else:
                self._lp.withdraw(k)
                sound = False
        self._log.pack(self._node, packing, limit if fixing else None, point.cap_duals.tolist())
        return sound

    def _branching_scores(self, x: Floats, cuts: Sequence[Cut]) -> Floats:
        """Prefer a row that the LP gives up much of, and that lies in many short cuts."""
        free, weight = self._node.state == FREE, np.full(len(x), EPSILON)
        if cuts:
            rows, starts = flatten(cuts)
            sizes = np.maximum(np.add.reduceat(free[rows], starts), 1)
            shares = np.repeat(1 / sizes, np.diff(starts, append=len(rows)))
            weight += np.bincount(rows, shares, len(x))
        return np.where(free & (x > EPSILON), weight * x, 0)

    def _closed(self) -> bool:
        return self._node.lower_bound >= self._best.limit


def _is_integral(x: Floats) -> bool:
    return bool((np.minimum(x, 1 - x) <= EPSILON).all())

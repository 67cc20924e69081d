"""The constrained search as the tree driver sees it.

A job is either a range of subsets, by their numbers, or a node in the basis of one subset. A
solution's witness is a basis, followed by coordinates in it.
"""

from __future__ import annotations

from math import comb
from typing import Any

import numpy as np

from maxagree.proofs.stream import line
from maxagree.solvers.engines.cones.constrained.basis import Basis
from maxagree.solvers.engines.cones.constrained.columns import Ranking, subset_at
from maxagree.solvers.engines.cones.constrained.guessing import Guesser
from maxagree.solvers.engines.cones.constrained.screening import Scratch, screen
from maxagree.solvers.engines.cones.constrained.subspace import Subspace, Subspaces
from maxagree.solvers.engines.cones.slices import work_per_ms
from maxagree.solvers.engines.cones.stack import FINISHED, PROMISING, STALLED, empty_stack
from maxagree.solvers.runtime import NOTHING, Found, Job, SliceResult

_RANGE, _CONE = 0, 1

# The exact preparation of a subset takes about this many milliseconds.
_PREPARATION_MS = 3
# The kernel counts subsets in machine integers, and no slice comes near this many.
_MOST_SUBSETS = 2**62


class ConstrainedSearch:
    """Without a `ranking` there is one subset, of all the features.

    No solution counts more than `ceiling`, since opposite rows cancel whatever the subset.
    """

    def __init__(
        self, subspaces: Subspaces, ranking: Ranking | None, guesser: Guesser, ceiling: int
    ) -> None:
        self._instance, self._subspaces = subspaces.instance, subspaces
        self.checkpoint_key, self.forecast = subspaces.kind.constrained_key, subspaces.kind.forecast
        self._ranking, self._guesser, self._ceiling = ranking, guesser, ceiling

    def identity(self) -> list[Any]:
        return [*self._instance, self._ranking.order if self._ranking else []]

    def roots(self) -> list[Job]:
        subsets = comb(self._instance.features, self._instance.max_features)
        return [Job((_RANGE, 0, subsets), self._ceiling)]

    def improve(self, round: int, incumbent: Found) -> Found:
        return self._guesser.improve(round, incumbent)

    def work(self, job: Job, best: np.ndarray, effort: float, proving: bool) -> SliceResult:
        if job.node[0] == _CONE:
            basis, cone = Basis.split(job.node[1:])
            subspace = self._subspaces.of_basis(basis)
            return self._search_cone(subspace, Job(cone, job.bound), best, effort, proving)
        if self._ceiling <= best[0]:
            return SliceResult([], NOTHING, 1, line("d"))

        _, first, end = job.node
        closed, outcome, screened = self._screen(first, end, int(best[0]), effort, proving)
        step = SliceResult([], NOTHING, 0, b"", 0)
        if outcome != FINISHED:
            left = max(effort - (screened.spent or 0), effort / 2)
            step = self._search_subset(first + closed, outcome == PROMISING, best, left, proving)
            closed += 1
        rest, proof = self._split_off(first, first + closed, end)
        return SliceResult(
            rest + step.open,
            step.found,
            screened.nodes + step.nodes,
            proof + screened.proof + step.proof,
            (screened.spent or 0) + (step.spent or 0),
            step.byproduct,
        )

    def _split_off(self, first: int, start: int, end: int) -> tuple[list[Job], bytes]:
        """The subsets from `start` on as two jobs, so that other threads have something to take."""
        if start == end:
            return [], b""
        middle, proof = (start + end) // 2, line("h", [start - first])
        ranges = [(start, end)]
        if middle > start:
            ranges, proof = [(middle, end), (start, middle)], proof + line("h", [middle - start])
        jobs = [Job((_RANGE, *ends), self._ceiling) for ends in ranges]
        return jobs, proof + line("o") * len(jobs)

    def _screen(
        self, first: int, end: int, best: int, effort: float, proving: bool
    ) -> tuple[int, int, SliceResult]:
        """How many subsets the compiled loop closed, why not the next one, and what it did."""
        instance = self._instance
        d = instance.max_features + instance.has_threshold
        if self._ranking is None or not d:
            return 0, STALLED, SliceResult([], NOTHING, 0)
        columns, per_ms = self._ranking.columns, work_per_ms(d)
        stack = empty_stack(d, len(instance.rows), instance.weights, proving)
        stack.reach[:] = 1  # The generators are axes, and no entry of `columns` exceeds 1.
        subset = subset_at(first, instance.max_features, instance.features)
        closed, outcome = screen(
            columns,
            Scratch.of(columns, subset, d),
            stack,
            min(end - first, _MOST_SUBSETS),
            int(instance.weights[0].sum()) - best // instance.unit,
            int(effort * per_ms),
            int(self._subspaces.kind.screening_ms * per_ms),
        )
        nodes, spent = int(stack.state["nodes"][0]), stack.state["work"][0] / per_ms
        return (
            closed,
            outcome,
            SliceResult([], NOTHING, nodes, stack.transcript.take(), float(spent)),
        )

    def _search_subset(
        self, number: int, promising: bool, best: np.ndarray, effort: float, proving: bool
    ) -> SliceResult:
        """Prepare one subset exactly, and begin its search."""
        instance = self._instance
        features = subset_at(number, instance.max_features, instance.features)
        if self._ranking:
            features = [self._ranking.order[position] for position in features]
        subspace, proof = self._subspaces.of_features(features)
        found = subspace.guess() if promising or subspace.search is None else NOTHING
        if found.count > best[0]:
            best = np.array([found.count])
        node = subspace.search.root(subspace.basis.free) if subspace.search else ()
        root = Job(node, subspace.perfect)
        step = self._search_cone(subspace, root, best, effort, proving)
        spent = (step.spent or 0) + _PREPARATION_MS
        found = step.found if step.found and step.found.count >= 0 else found
        return step._replace(found=found, proof=proof + step.proof, spent=spent)

    def _search_cone(
        self, subspace: Subspace, job: Job, best: np.ndarray, effort: float, proving: bool
    ) -> SliceResult:
        if subspace.search is None or subspace.perfect <= best[0]:
            return SliceResult(
                [], NOTHING, 1, line("x") if subspace.perfect < 0 else line("b", [0])
            )
        step = subspace.search.work(job, best, effort, proving)
        prefix = (_CONE, *subspace.basis.flat())
        # The driver takes the weakest bound first. Among many subsets that would open them all at
        # once, so their cones report the same bound as the ranges do, and are finished first.
        jobs = [
            Job(prefix + left.node, self._ceiling if self._ranking else left.bound)
            for left in step.open
        ]
        return step._replace(open=jobs, found=step.found and subspace.in_basis(step.found))

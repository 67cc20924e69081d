"""The box search as the tree driver sees it: jobs in, jobs and solutions out."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar

import numpy as np

from maxagree.proofs.stream import line
from maxagree.solvers.engines.boxes.directions.regions import Origin, Part, Region, Subtree
from maxagree.solvers.engines.boxes.directions.slices import Better, Exact, Slice
from maxagree.solvers.engines.cones.costs import BoxForecast, ConeForecast
from maxagree.solvers.engines.cones.deepening import Probes, next_goal
from maxagree.solvers.runtime import NOTHING, Found, Job, SliceResult

ROOT = ()
"""The first job chooses the cube's axes. All others carry them, so any process can take them up."""

_PART_ROWS, _PART_MS = 20_000, 10
"""The rows that the first job prepares in one slice, and what that usually costs."""
_PROBING_SHARE = 1 / 8
"""Once probes have used this share of a slice, the next one would hardly end within it."""
_FEW_NODES = 1000
"""Below this, a probe costs little more than its start, so the next goal is far higher."""


class BoxJobs(Exact):
    """The `work` of a search, with a margin or without."""

    forecast: ClassVar[type[ConeForecast]] = BoxForecast

    _errors: Callable[[int], int]
    _count: Callable[[int], int]
    _probes: Probes | None
    _first: Region | None = None
    _prepared: tuple[Origin, list[Part]] | None = None

    @property
    @abstractmethod
    def _base(self) -> Region:
        """All the rows, in the coordinates of a witness."""

    @abstractmethod
    def _first_origin(self) -> Origin: ...

    @abstractmethod
    def _along(self, rows: np.ndarray, origin: Origin) -> Part: ...

    def _first_region(self, origin: Origin, parts: list[Part]) -> Region:
        return self._base.child(origin, parts)

    def work(self, job: Job, best: np.ndarray, effort: float, proving: bool) -> SliceResult:
        target = self._errors(int(best[0]))
        if job.node == ROOT:
            return self._begin(job, target, effort, proving)
        subtree = Subtree.of_flat(job.node)
        region = self._region(subtree.origins)
        if step := self._probe(job, region, target, effort, proving):
            return step
        work = Slice(self, target, effort, proving)
        return self._step(work, work.run(region, subtree), 0)

    def _begin(self, job: Job, target: int, effort: float, proving: bool) -> SliceResult:
        """Choose the axes, and bring the rows into them. With very many rows that takes slices."""
        origin, parts = self._prepared = self._prepared or (self._first_origin(), [])
        rows = self._base.rows[len(parts) * _PART_ROWS :]
        # The search of one among many subsets, which has no probes, is not kept between slices.
        size = _PART_ROWS if self._probes else len(rows)
        parts.append(self._along(rows[:size], origin))
        if len(rows) > size:
            return SliceResult([job], NOTHING, 0, line("o") if proving else b"", _PART_MS)
        self._first, self._prepared = self._first_region(origin, parts), None
        work = Slice(self, target, effort, proving)
        stated = line("axes", (*origin.axes, *origin.places)) if proving else b""
        return self._step(work, stated + work.run(self._first, Subtree((origin,))), 0)

    def _probe(
        self, job: Job, region: Region, target: int, effort: float, proving: bool
    ) -> SliceResult | None:
        """Raise a job's lower bound, and split the job if it is too large for that."""
        subtree, lower_bound = Subtree.of_flat(job.node), self._errors(job.bound)
        highest = self._probes.share(effort) * target if self._probes else 0
        if not self._probes or subtree.case or next_goal(lower_bound) > highest:
            return None
        nodes, spent, stalled, is_too_large, better = 0, 0.0, 0.0, False, None
        stride = 0
        while next_goal(lower_bound) <= highest and spent < _PROBING_SHARE * effort:
            goal = min(max(next_goal(lower_bound), lower_bound + stride), int(highest))
            probe = Slice(self, goal, effort, proving=False)
            probe.run(region, subtree)
            nodes, spent, stalled = (
                nodes + probe.nodes,
                spent + probe.spent,
                stalled + probe.stalled,
            )
            is_too_large, better = bool(probe.open), probe.better
            if is_too_large or better:
                break
            stride = 3 * (goal - lower_bound) if probe.nodes < _FEW_NODES else 0
            lower_bound = goal
        self._probes.spent += spent
        if not is_too_large or better:
            again = Job(job.node, self._count(lower_bound))
            proof = line("o") if proving else b""
            return SliceResult([again], self._found(better), nodes, proof, spent, stalled)
        split = Slice(self, target, 0, proving)
        step = self._step(split, split.run(region, subtree), lower_bound)
        return step._replace(nodes=nodes + step.nodes, spent=spent + split.spent, byproduct=stalled)

    def _step(self, work: Slice, proof: bytes, lower_bound: int) -> SliceResult:
        jobs = [Job(left.flat(), self._count(max(e, lower_bound))) for left, e in work.open]
        return SliceResult(
            jobs, self._found(work.better), work.nodes, proof, work.spent, work.stalled
        )

    def _found(self, better: Better | None) -> Found:
        return Found(self._count(better.errors), better.witness) if better else NOTHING

    def _region(self, origins: tuple[Origin, ...]) -> Region:
        region = self._first
        if region is None or region.origins != origins[:1]:
            parts = [self._along(self._base.rows, origins[0])]
            region = self._first = self._first_region(origins[0], parts)
        for origin in origins[1:]:
            region = region.child(origin)
        return region

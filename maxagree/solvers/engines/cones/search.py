"""The cone search as the tree driver sees it: jobs in, jobs and solutions out."""

from __future__ import annotations

import numpy as np

from maxagree.proofs.stream import line
from maxagree.solvers.engines.cones.cone import Cone, OpenCone, Vector
from maxagree.solvers.engines.cones.hemisphere import HemisphereSearch
from maxagree.solvers.engines.cones.slices import Slice
from maxagree.solvers.engines.cones.stack import Room
from maxagree.solvers.runtime import NOTHING, Found, Job, SliceResult


class ConeSearch(HemisphereSearch):
    checkpoint_key = "ConeSearch"
    constrained_key = "constrained cones"
    proof_kinds = ("cones", "subspaces")
    screening_ms = 100
    room = Room()

    def root(self, free: int) -> Vector:
        return Cone.whole_space(self.rows.dimension)._replace(free=free).node()

    def work(self, job: Job, best: np.ndarray, effort: float, proving: bool) -> SliceResult:
        piece = OpenCone(Cone.of_node(job.node, self.rows.dimension), self._errors(job.bound))
        target = self._errors(int(best[0]))
        share = self._probes.share(effort) if self._probes else 0
        work = Slice(self.rows, target, effort, proving, share, self.room)
        plan = work.run(piece)
        if self._probes and work.probed:
            self._probes.spent += work.spent
        left_open = [self._job(item) for item in plan if isinstance(item, OpenCone)]
        proof = (line("o") if isinstance(item, OpenCone) else item for item in plan)
        found = NOTHING if work.witness is None else Found(self._count(work.target), work.witness)
        spent = min(work.spent, effort)  # The rest went on passes over very many rows.
        return SliceResult(left_open, found, work.nodes, b"".join(proof) if proving else b"", spent)

    def _job(self, piece: OpenCone) -> Job:
        return Job(piece.cone.node(), self._count(piece.lower_bound))

"""Branch and cut on odd cycles, as a tree for the driver to explore.

The quadratic form is a graph with signed weights, in which z_e says whether an edge's ends differ.
A branching decides one edge. That ties its ends together, and so may decide other edges too.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree

from maxagree.proofs.stream import line
from maxagree.solvers.engines.cycles.relaxation import Relaxation
from maxagree.solvers.engines.cycles.separation import Floats, Graph
from maxagree.solvers.formulas.part import Part, PartSearch
from maxagree.solvers.formulas.quadratic import signed_components
from maxagree.solvers.runtime import NOTHING, Found, Job, SliceResult

_PATIENCE, _LEAST_PROGRESS = 4, 0.05
"""The cutting has stalled if this number of rounds closes less than this share of the gap, and of
an edge's mean weight. A wide gap may be the incumbent's fault."""
MOST_ROUNDS = 300
"""A node that has crept along for this number of rounds branches in any case."""
_ROUND_WORK, _EDGES_PER_MILLISECOND = 2.0, 700
"""The milliseconds of a round apart from the separation and the linear program."""


@dataclass
class _Cutting:
    """The state of a job, or of its parent if the assumptions differ."""

    assumed: tuple[int, ...]
    relaxation: Relaxation
    work: float = 0
    history: list[tuple[float, float]] = field(default_factory=list)
    """The best bound on c.z and the work, after each round of the present method."""
    work_left: float = 0
    """The milliseconds until the node closes, if its bound goes on rising as it has of late."""
    should_branch: bool = False

    @property
    def nbytes(self) -> int:
        return self.relaxation.nbytes


class CycleSearch(PartSearch):
    """A job's node is the number of rounds that it has had, and then its assumed edge literals.

    A job without a hint starts cold, and the count of rounds makes sure that it still ends.
    """

    checkpoint_key = "CycleSearch"

    def __init__(
        self, part: Part, seed: int, heuristics: bool, most_rounds: int = MOST_ROUNDS
    ) -> None:
        self.part, self.seed = part, seed
        self.heuristics, self.most_rounds = heuristics, most_rounds
        self.form = part.form
        pairs, couplings = self.form.edges
        self.graph, self.costs = Graph.of(self.form.n, pairs), -couplings
        self._uncut = 2 * int(couplings.sum())
        """x'Qx is this plus 4 c.z."""

    def roots(self) -> list[Job]:
        return [Job((0,), self.part.total - self.form.plain_bound())]

    def work(self, job: Job, best: np.ndarray, effort: float, proving: bool) -> SliceResult:
        """Rounds of cutting at one node. If it pauses, the byproduct is its `work_left`."""
        rounds, assumed, node = job.node[0], job.node[1:], job.hint
        is_rounded = node is not None and node.assumed == assumed  # That came before its pause.
        if not is_rounded:
            node = _Cutting(assumed, self._relaxation(assumed, node and node.relaxation))
        relaxation, total, bound = node.relaxation, self.part.total, job.bound
        random = np.random.default_rng([self.seed, *job.node])
        count, found, spent = int(best[0]), NOTHING, 0.0
        while True:
            if not is_rounded and (rounded := self._rounded(relaxation, random)).count > count:
                count, found = rounded.count, rounded
            dual = relaxation.dual()
            own = total - self.form.cost_at_least(self._uncut + 4 * dual.bound)
            if own <= count:
                proof = line("cycles") + dual.lines() if proving else b""
                return SliceResult([], found, 1, proof, spent + _ROUND_WORK)
            bound = min(bound, own)
            if node.should_branch or rounds >= self.most_rounds:
                literal = self._branching_literal(relaxation)
                relaxation.highs = None  # It is large, and of no use to the children.
                children = [Job((0, *assumed, a), bound, node) for a in (literal ^ 1, literal)]
                return SliceResult(children, found, 1, line("cycles") + line("b", [literal]), spent)
            if spent > effort:
                paused = Job((rounds, *assumed), bound, node)
                return SliceResult([paused], found, 0, line("cycles"), spent, node.work_left)
            rounds, is_rounded = rounds + 1, False
            work = self._cut(node, float(dual.bound), total - count, random)
            spent, node.work = spent + work, node.work + work

    def _cut(self, node: _Cutting, bound: float, cutoff: int, random: np.random.Generator) -> float:
        """One round, unless it is time to branch. `cutoff` is the incumbent's cost."""
        relaxation, history = node.relaxation, node.history
        spent = _ROUND_WORK + len(self.costs) / _EDGES_PER_MILLISECOND
        if relaxation.is_solved:
            bound = max(bound, history[-1][0]) if history else bound
            gap, progress = (self.form.threshold(cutoff) - self._uncut) / 4 - bound, np.inf
            if len(history) >= _PATIENCE:
                earlier, work = history[-_PATIENCE]
                progress = max(bound - earlier, 1e-9)
                node.work_left = (node.work - work) * gap / progress
            history.append((bound, node.work))
            added, work = relaxation.separate(self.graph, random)
            spent += work
            usual = np.abs(self.costs).mean()
            if not added or progress <= _LEAST_PROGRESS * np.clip(gap, 1e-4 * usual, usual):
                # The simplex method gains only the last digits, which a wide gap does not need.
                if relaxation.uses_simplex or (node.assumed and gap > usual):
                    node.should_branch = True
                    return spent
                relaxation.uses_simplex = True
                history.clear()
        return spent + relaxation.optimise(2 * (cutoff - self.form.plain_bound()) + 2)

    def _relaxation(self, assumed: tuple[int, ...], parent: Relaxation | None) -> Relaxation:
        literals, pairs = np.array(assumed, np.int64), self.graph.pairs
        group, signs = signed_components(self.form.n, pairs[literals >> 1], literals & 1 == 0)
        is_free = group[pairs[:, 0]] != group[pairs[:, 1]]
        differ = signs[pairs[:, 0]] != signs[pairs[:, 1]]
        return Relaxation(self.costs, 1 * (differ & ~is_free), 1 * (differ | is_free), parent)

    def _rounded(self, relaxation: Relaxation, random: np.random.Generator) -> Found:
        """Round the surest edges that make a spanning tree, and improve that by local search."""
        n, pairs, z = self.form.n, self.graph.pairs, relaxation.z
        order = np.lexsort((-np.abs(self.costs), relaxation.upper - relaxation.lower + _doubt(z)))
        ranks = sparse.csr_array(
            (np.arange(1.0, len(z) + 1), pairs[order].T.astype(np.int32)), (n, n)
        )
        tree = order[minimum_spanning_tree(ranks).data.astype(np.int64) - 1]
        signs = signed_components(n, pairs[tree], z[tree] > 0.5)[1]
        if not self.heuristics:
            return self.part.found(signs[1:] == signs[0])
        return self.part.local_search(signs[1:] == signs[0], int(random.integers(2**32)))

    def _branching_literal(self, relaxation: Relaxation) -> int:
        """The likelier literal of a free edge that is heavy and in doubt."""
        scores = np.abs(self.costs) * (_doubt(relaxation.z) + 1e-6)
        edge = int(np.where(relaxation.lower < relaxation.upper, scores, -1).argmax())
        return 2 * edge + int(relaxation.z[edge] < 0.5)


def _doubt(z: Floats) -> Floats:
    return np.minimum(z, 1 - z)

"""Branch and bound on the semidefinite relaxation, as a tree for the driver to explore.

A branching makes two vertices equal in one child and opposite in the other. Either way they merge
into one, so every node is a smaller form of the same kind.
"""

import numpy as np
from numpy.random import Generator

from maxagree.proofs.stream import line
from maxagree.solvers.engines.sdp.node import MOST_ROUNDS, Bounding
from maxagree.solvers.engines.sdp.relaxation import WarmStart
from maxagree.solvers.formulas.part import Part, PartSearch
from maxagree.solvers.formulas.quadratic import Ints, merging
from maxagree.solvers.runtime import NOTHING, Job, SliceResult

_NODE_WORK = 0.6
"""Milliseconds to set up a node."""


class SemidefiniteSearch(PartSearch):
    """A job's node is the number of rounds that it has had, and then two numbers for each merge.

    These are the vertex that was removed, and the literal that it equals. The job's hint is its
    parent's `WarmStart`, or its own unfinished `Bounding`. A job without one starts cold, and the
    count of rounds makes sure that it still ends.
    """

    checkpoint_key = "SemidefiniteSearch"

    def __init__(
        self, part: Part, seed: int, heuristics: bool, most_rounds: int = MOST_ROUNDS
    ) -> None:
        self.part, self.seed = part, seed
        self.heuristics, self.most_rounds = heuristics, most_rounds
        self.form, self.vertices = part.form.without_symmetry()
        self.root = Job((0,), part.total - self.form.plain_bound())

    def roots(self) -> list[Job]:
        return [self.root]

    def work(self, job: Job, best: np.ndarray, effort: float, proving: bool) -> SliceResult:
        piece = _Slice(self, best, effort, proving)
        stack = piece.visit(job)
        while stack and piece.spent < effort:
            stack += piece.visit(stack.pop())
        proof = line("s") + b"".join(piece.lines) if proving else b""
        return SliceResult(stack, piece.found, piece.nodes, proof, piece.spent)


class _Slice:
    """One thread's work on one job."""

    def __init__(
        self, search: SemidefiniteSearch, best: np.ndarray, effort: float, proving: bool
    ) -> None:
        self._search, self._best, self._effort, self._proving = search, best, effort, proving
        self.found = NOTHING
        self.nodes = 0
        self.spent = 0.0
        self.lines: list[bytes] = []

    def visit(self, job: Job) -> list[Job]:
        """Work on one node. Returns its children, or the node itself if the slice ends first."""
        if job.bound <= self._count and not self._proving:
            return []
        job, is_over = self.bound(job)
        if not is_over:
            return [job]
        self.nodes += 1
        if (node := job.hint) is None:
            self.lines.append(line("x"))
            return []
        if node.is_closed(self._cutoff):
            self.lines += [node.proved.lines()] if self._proving else []
            return []
        removed, likelier = node.branching_pair()
        self.lines.append(line("m", [removed, likelier]))
        parent, children = node.relaxation.warm_start(), []
        for literal in (likelier ^ 1, likelier):
            start = parent.after_merging(removed, merging(node.form.n, removed, literal))
            children.append(Job((0, *job.node[1:], removed, literal), job.bound, start))
        return children

    def bound(self, job: Job) -> tuple[Job, bool]:
        """The job with its new bound and its `Bounding`, and whether the bounding is over.

        There is no `Bounding` if the form's plain bound closes the job.
        """
        search, total, merges = self._search, self._search.part.total, job.node[1:]
        literals = _substitution(search.form.n, merges)
        random = np.random.default_rng([search.seed, *job.node])
        if not isinstance(node := job.hint, Bounding):
            form = search.form.substituted(literals)
            self.spent += _NODE_WORK
            if not form.couplings.nnz:  # All its assignments cost the same.
                self._offer(np.ones(form.n, np.int64), literals, random)
            if form.plain_bound() >= self._cutoff:
                return Job(job.node, min(job.bound, total - form.plain_bound())), True
            start = job.hint or WarmStart.random(form.n, random)
            node = Bounding(form, start, job.node[0], search.most_rounds, not merges, random)
        while not (node.is_closed(self._cutoff) or node.should_branch):
            self.spent += node.step(self._cutoff)
            while node.candidates:
                self._offer(node.candidates.pop(), literals, random)
            if self.spent >= self._effort and node.may_pause:
                break
        bound = min(job.bound, total - node.proved.cost) if node.proved else job.bound
        is_over = node.is_closed(self._cutoff) or node.should_branch
        return Job((node.rounds, *merges), bound, node), is_over

    @property
    def _count(self) -> int:
        return max(int(self._best[0]), self.found.count)

    @property
    def _cutoff(self) -> int:
        """The cost of the incumbent."""
        return self._search.part.total - self._count

    def _offer(self, signs: Ints, literals: Ints, random: Generator) -> None:
        """Count an assignment of the node's vertices, after a local search on the whole formula."""
        own = literals[self._search.vertices]
        sides = (signs[own >> 1] > 0) ^ (own & 1 > 0)
        part, values = self._search.part, sides[1:] == sides[0]
        if self._search.heuristics:
            found = part.local_search(values, int(random.integers(2**32)))
        else:
            found = part.found(values)
        if found.count > self._count:
            self.found = found


def _substitution(n: int, merges: tuple[int, ...]) -> Ints:
    """For each vertex of the root, its literal at the node."""
    literals = 2 * np.arange(n)
    for depth, (removed, literal) in enumerate(zip(merges[::2], merges[1::2], strict=True)):
        literals = merging(n - depth, removed, literal)[literals >> 1] ^ (literals & 1)
    return literals

"""The search at one margin, as the tree driver sees it: jobs in, jobs and solutions out."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from maxagree.proofs.stream import line
from maxagree.solvers.engine import ProofLines
from maxagree.solvers.engines.cones.cone import Cone
from maxagree.solvers.engines.cones.costs import ConeForecast
from maxagree.solvers.engines.cones.margin.depth_first import search_depth_first
from maxagree.solvers.engines.cones.margin.rays import Rays
from maxagree.solvers.engines.cones.margin.staircase import Staircase
from maxagree.solvers.engines.cones.margin.subproblem import Subproblem, new_tree
from maxagree.solvers.engines.cones.margin.ties import Conflict, Fit, Goal, Tie, settle
from maxagree.solvers.engines.cones.margin.tree import CONFLICT, Tree
from maxagree.solvers.engines.cones.stack import STALLED, undecided_places
from maxagree.solvers.heuristics.smoothed_ascent import ascend
from maxagree.solvers.runtime import NOTHING, Found, Job, SliceResult

WORK_PER_MS = 200_000
"""The kernel's units of work in a millisecond, times the dimension."""
_EXACT_STEP_MS = 2.0
_STEPS = 64
"""The most solutions in a slice that do not beat each other."""


class MarginSearch:
    """Counts are the problem's own. A witness is a direction, and then 1 if it is only a `Tie`.

    A tie is taken to fit, which keeps the bound true. With `rational_only` it is taken for a
    conflict, and the search finds the best rational solution.
    """

    checkpoint_key = "MarginSearch"
    forecast: ClassVar[type[ConeForecast]] = ConeForecast

    def __init__(self, rays: Rays, goal: Goal, seed: int, *, rational_only: bool = False) -> None:
        self._rays, self._goal, self._seed = rays, goal, seed
        self._rational_only = rational_only
        self._margin = float(goal.squared) ** 0.5

    def identity(self) -> list[Any]:
        rays, goal = self._rays, self._goal
        margin = (*goal.squared.as_integer_ratio(), int(goal.for_ball))
        return [rays.integers, rays.weights, rays.names, rays.axes, rays.unit, margin]

    def begin(self, proof: ProofLines) -> None:
        proof.begin("margin_cones")
        for axis in self._rays.axes:
            proof.line("axis", axis)

    def roots(self) -> list[Job]:
        return [Job(Subproblem(Cone.whole_space(self._rays.dimension)).node(), self._count(0))]

    def improve(self, round: int, incumbent: Found) -> Found:
        return self.guess(incumbent.witness[:-1], 32, 200, round)

    def guess(self, start: tuple[int, ...], starts: int, steps: int, round: int = 0) -> Found:
        rays, seed = self._rays, self._seed + 7919 * round
        first = rays.along_axes(start) if start else None
        unit = ascend(
            rays.units, rays.weights, self._margin, first, starts=starts, steps=steps, seed=seed
        )
        w = rays.direction_at(unit)
        return Found(rays.unit * rays.surely_right(w, self._margin), (*w, 0))

    def work(self, job: Job, best: np.ndarray, effort: float, proving: bool) -> SliceResult:
        rays, d = self._rays, self._rays.dimension
        root, target = Subproblem.of_node(job.node, d), self._errors(int(best[0]))
        known = Staircase.level(target, d, _STEPS)
        margins = (self._margin, self._margin)
        tree = new_tree(rays, root, margins, known, levels=2 * d + 8, proving=proving)
        state, speed = tree.stack.state[0], WORK_PER_MS / d
        # With very many rows, a slice must still get well past its root.
        budget = int(effort * speed) + 2 * d * len(rays.units)
        found, lines = NOTHING, []
        while search_depth_first(tree, budget) == STALLED:
            lines.append(tree.stack.transcript.take())
            state["work"] += int(_EXACT_STEP_MS * speed)
            found = max(found, self._exact_step(tree, lines), key=lambda each: each.count)
        if known.size[0] > 1:
            w = rays.direction_at(known.directions[0])
            found = Found(self._count(int(known.errors[0])), (*w, 0))
        left_open = [Job(left.node(), self._count(e)) for left, e in root.unexplored(tree)]
        lines += [tree.stack.transcript.take(), line("o") * len(left_open)]
        spent = min(state["work"] / speed, effort)
        return SliceResult(left_open, found, int(state["nodes"]), b"".join(lines) * proving, spent)

    def _exact_step(self, tree: Tree, lines: list[bytes]) -> Found:
        """Close the top frame with a better solution, or let it branch on a conflict."""
        rays, depth = self._rays, tree.stack.state[0]["depth"]
        frame, corral = tree.stack.frames[depth], tree.corral
        rows = np.setdiff1d(np.arange(len(rays.units)), tree.wrong[: frame["wrong"]].astype(int))
        answer = settle(rays, rows, corral.support[: corral.size[0]].tolist(), self._goal)
        if isinstance(answer, Fit) or (isinstance(answer, Tie) and not self._rational_only):
            tree.known.size[0], tree.known.reach[0] = 1, tree.known.reach[tree.known.size[0] - 1]
            tree.known.errors[0] = frame["errors"]
            witness = (*answer.direction, int(isinstance(answer, Tie)))
            return Found(self._count(int(frame["errors"])), witness)
        undecided = undecided_places(tree.stack, depth)
        branched = [row for row in answer.rows if row in undecided]
        tree.conflicts[depth, : len(branched)] = branched
        frame["branching"], frame["children"], frame["visits"] = CONFLICT, len(branched), 0
        if isinstance(answer, Conflict):
            pairs = zip(rays.names[answer.rows].tolist(), answer.shares, strict=True)
            shares = (number for pair in pairs for number in pair)
            lines.append(line("c", [len(branched), *rays.names[branched], *shares]))
        return NOTHING

    def _errors(self, count: int) -> int:
        """The fewest errors that give at most this count."""
        return self._rays.total - max(count, 0) // self._rays.unit

    def _count(self, errors: int) -> int:
        return self._rays.unit * (self._rays.total - errors)

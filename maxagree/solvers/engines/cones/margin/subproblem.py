"""A job of the search with a margin, in integers, and the way into the arrays and out of them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from maxagree.numerics.simd import WIDTH
from maxagree.numerics.wolfe import new_corral
from maxagree.solvers.engines.cones.cone import Cone, Vector
from maxagree.solvers.engines.cones.margin.rays import Rays
from maxagree.solvers.engines.cones.margin.staircase import Staircase
from maxagree.solvers.engines.cones.margin.tree import CONFLICT, Tree
from maxagree.solvers.engines.cones.stack import PLACE, UNSEEN, empty_stack


class Subproblem(NamedTuple):
    """The directions in a cone for which the kept rows are right and the dropped ones wrong."""

    cone: Cone
    kept: Vector = ()
    dropped: Vector = ()

    @staticmethod
    def of_node(node: Vector, d: int) -> Subproblem:
        kept, *rows = node[d * d + 1 :]
        return Subproblem(
            Cone.of_node(node[: d * d + 1], d), tuple(rows[:kept]), tuple(rows[kept:])
        )

    def node(self) -> Vector:
        entries = (x for generator in self.cone.generators for x in generator)
        return (*entries, self.cone.free, len(self.kept), *self.kept, *self.dropped)

    def child(self, tree: Tree, depth: int, k: int) -> Subproblem:
        """Child k, if this is the frame at that depth."""
        if (frame := tree.stack.frames[depth])["branching"] != CONFLICT:
            return self._replace(cone=self.cone.children(frame)[k])
        *kept, dropped = tree.conflicts[depth, : k + 1].tolist()
        return Subproblem(self.cone, (*self.kept, *kept), (*self.dropped, dropped))

    def unexplored(self, tree: Tree) -> Iterator[tuple[Subproblem, int]]:
        """What a search from here has left, depth first, each with a lower bound on its errors."""
        top, frames, path = int(tree.stack.state[0]["depth"]), tree.stack.frames, [self]
        if not top:
            return
        for depth in range(1, top):
            path.append(path[-1].child(tree, depth, int(frames["visits"][depth]) - 1))
        yield path[-1], int(frames["lower_bound"][top - 1])
        for depth in range(top - 1, 0, -1):
            for k in range(frames["visits"][depth], frames["children"][depth]):
                yield path[depth - 1].child(tree, depth, k), int(frames["lower_bound"][depth])


def new_tree(
    rays: Rays,
    root: Subproblem,
    margins: tuple[float, float],
    known: Staircase,
    *,
    levels: int,
    proving: bool = False,
) -> Tree:
    """A search that is about to begin, with room for `levels` frames that decide no row."""
    m, d = rays.units.shape
    stack = empty_stack(d, m, rays.weights[None], proving)
    own, stride = len(stack.sources) + 1, int(stack.frames["stride"][0])
    block_size = (own + 1 + d) * stride
    stack = stack._replace(table=np.empty(levels * block_size + 2**18))
    stack.rows[:], stack.precedes_opposite[:] = rays.names, rays.precedes_opposite
    depth = len(stack.frames)
    tree = Tree(
        stack=stack,
        generators=np.empty((depth, d, d)),
        conflicts=np.empty((depth, d + 2), np.int64),
        wrong=np.empty(m + WIDTH),
        units=rays.units,
        weights=rays.weights,
        known=known,
        unit_generators=np.empty((d, d)),
        scratch=np.empty((4, d)),
        values=np.empty(d * WIDTH),
        marks=np.empty(m, np.int8),
        members=np.empty(m, np.int64),
        corral=new_corral(d),
    )
    block = stack.table[:block_size].reshape(-1, stride)
    block[d:] = 0
    block[d + PLACE, :m] = np.arange(m)
    block[own, :m] = rays.weights
    block[own, [*root.kept, *root.dropped]] = 0  # A row without weight is passed over.
    block[own + 1 :, :m] = rays.units.T
    tree.wrong[: len(root.dropped)] = root.dropped
    outer, first = stack.frames[:2]
    outer["size"], outer["end"], outer["wrong"] = m, block_size, len(root.dropped)
    outer["errors"] = outer["lower_bound"] = rays.weights[list(root.dropped)].sum()
    first["low"], first["high"] = margins
    first["free"], first["visits"] = root.cone.free, UNSEEN
    tree.generators[1] = root.cone.generators
    stack.lengths[1] = 1 / np.linalg.norm(tree.generators[1], axis=1)
    stack.mixes[1] = 1 / d
    return tree

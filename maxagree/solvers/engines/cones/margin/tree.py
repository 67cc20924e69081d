"""The arrays of one compiled depth-first search with a margin.

A node is a cone, a range of margins, and some rows that are taken to be right or wrong. Node 0
holds the job's rows, node 1 is the job's own, and node k + 1 is a child of node k. The `Stack` of
margin 0 holds what the bound needs. Each block of its table has further columns here: the row's
true weight, and its coordinates.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from maxagree.numerics.simd import WIDTH
from maxagree.numerics.wolfe import Corral, new_corral
from maxagree.solvers.engines.cones.margin.rays import Rays
from maxagree.solvers.engines.cones.margin.staircase import Staircase
from maxagree.solvers.engines.cones.stack import PLACE, UNSEEN, Stack, empty_stack

SIGN, EDGE, MARGINS, CONFLICT = range(4)
"""What a node branches on."""

MOST_DEPTH = 320
"""`GUARD` allows for the rounding of this number of splits."""

NODE = np.dtype(
    [
        ("end", np.int64),  # The table is unused from this place on.
        ("low", np.float64),  # It stands for the margins above `low`, up to `high`.
        ("high", np.float64),
        ("errors", np.int64),  # Rows of this weight are wrong throughout it.
        ("wrong", np.int64),  # How many there are, at the start of `Tree.wrong`.
        ("lower_bound", np.int64),  # Nothing in it has fewer errors.
        ("lightest", np.float64),  # No undecided row weighs less.
        ("spread", np.float64),  # An undecided row's value varies by this much, on average.
        ("gap", np.float64),  # The linear rows overstate a value by at most this much.
        ("free", np.int64),  # The generators that may still take either sign.
        ("idle", np.int64),  # The splits in a row that have decided no row.
        ("branching", np.int64),
        ("children", np.int64),
        ("visits", np.int64),  # The children entered so far, or UNSEEN.
        ("middle", np.float64),  # A range of margins is split here.
        ("has_multipliers", np.bool_),  # The dual bound was computed, and is in `lower_bound`.
    ],
    align=True,
)

# These are the rows of `Tree.scratch`, each with a number for each generator or coordinate.
NORMS, HEIGHTS, CENTRE, DIRECTION = range(4)


class Tree(NamedTuple):
    stack: Stack
    nodes: np.ndarray
    generators: np.ndarray
    """For each node, floats near its integer generators."""
    conflicts: np.ndarray
    """For each node that branches on a conflict, the undecided rows in it."""
    wrong: np.ndarray
    """The rows that the nodes on the path have found wrong, in that order."""
    units: np.ndarray
    weights: np.ndarray
    known: Staircase
    unit_generators: np.ndarray
    """The top node's generators at length 1."""
    scratch: np.ndarray
    values: np.ndarray
    """Scratch: a vector of rows, at each generator."""
    marks: np.ndarray
    """Scratch: a number for each row."""
    members: np.ndarray
    """Scratch: a list of rows."""
    corral: Corral


class Node(NamedTuple):
    """The directions in a cone for which the kept rows are right and the dropped ones wrong."""

    generators: tuple[tuple[int, ...], ...]
    free: int
    """The number of generators, from the first, that take either sign."""
    kept: tuple[int, ...] = ()
    dropped: tuple[int, ...] = ()

    @staticmethod
    def whole_space(d: int) -> Node:
        return Node(tuple(tuple(int(i == j) for i in range(d)) for j in range(d)), d)

    def flat(self) -> tuple[int, ...]:
        entries = (x for generator in self.generators for x in generator)
        return (*entries, self.free, len(self.kept), *self.kept, *self.dropped)

    @staticmethod
    def of_flat(numbers: tuple[int, ...], d: int) -> Node:
        generators = tuple(tuple(numbers[j * d : j * d + d]) for j in range(d))
        free, kept, *rows = numbers[d * d :]
        return Node(generators, free, tuple(rows[:kept]), tuple(rows[kept:]))


def new_tree(
    rays: Rays,
    root: Node,
    margins: tuple[float, float],
    known: Staircase,
    *,
    levels: int,
    proving: bool = False,
) -> Tree:
    """A search that is about to begin, with room for `levels` nodes that decide no row."""
    m, d = rays.units.shape
    stack = empty_stack(d, m, rays.weights[None], proving)
    own, stride = len(stack.sources) + 1, (m // WIDTH + 2) * WIDTH
    block_size = (own + 1 + d) * stride
    stack = stack._replace(table=np.empty(levels * block_size + 2**18))
    stack.rows[:], stack.precedes_opposite[:] = rays.names, rays.precedes_opposite
    depth = min(len(stack.frames), MOST_DEPTH)
    tree = Tree(
        stack=stack,
        nodes=np.zeros(depth, NODE),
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
    frame, outer, first = stack.frames[0], tree.nodes[0], tree.nodes[1]
    frame["start"], frame["stride"], frame["size"] = 0, stride, m
    outer["end"], outer["wrong"] = block_size, len(root.dropped)
    outer["errors"] = outer["lower_bound"] = rays.weights[list(root.dropped)].sum()
    first["low"], first["high"] = margins
    first["free"], first["visits"] = root.free, UNSEEN
    tree.generators[1] = root.generators
    stack.lengths[1] = 1 / np.linalg.norm(tree.generators[1], axis=1)
    stack.mixes[1] = 1 / d
    return tree

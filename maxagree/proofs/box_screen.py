"""Bounds on all the leaves of a piece of a ball's proof at once, in floats with error bounds.

They are those of `proofs.boxes`, but may be weaker. That checker takes a leaf up in exact integers
unless its bound here is no greater than one that it has proved already.
"""

from typing import NamedTuple

import numpy as np

from maxagree.proofs.points import Points, Rounded


class Piece(NamedTuple):
    """The nodes of one job, with its root as node 0."""

    axes: list[int]
    """For each node, the axis along which it is halved, or -1."""
    lower: list[int]
    """The lower half of a node that is halved. The upper half is the next node."""
    depth: int


class Leaves(NamedTuple):
    """The leaves with one kind of bound."""

    nodes: np.ndarray
    lines: np.ndarray
    """The line of weights that each bounds."""
    owners: np.ndarray
    """For each group of numbers, the leaf's place in `nodes`."""
    groups: np.ndarray
    """These name points, in place of rows."""


def error_of(d: int, depth: int) -> float:
    """This exceeds the error of a squared distance from a box, after this number of splits.

    Coordinates lie in [-1, 1]. A split adds 2^-53 to the error of one of them, and changes two
    terms in a sum of at most 4d.
    """
    return d * (depth + d + 8) * 2.0**-49


def distances(offsets: np.ndarray, half: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest squared distance along an axis, given offsets from the middle."""
    size = np.abs(offsets)
    return np.square(np.maximum(size - half, 0)), np.square(size + half)


class Screen:
    """The boxes of a piece, and the weight that each may hold."""

    def __init__(
        self,
        points: Points,
        rounded: Rounded,
        piece: Piece,
        box: tuple[np.ndarray, np.ndarray],
        undecided: np.ndarray,
        held: np.ndarray,
    ) -> None:
        """The root has this middle and these half widths, and holds `held` of each line."""
        self.points, self.rounded = points, rounded
        self.columns, nodes = rounded.points.T, len(piece.axes)
        self.error = error_of(len(self.columns), piece.depth)
        self.is_undecided = np.zeros(len(points), bool)
        self.is_undecided[undecided] = True
        self.middles, self.halves = (np.repeat(each[:, None], nodes, axis=1) for each in box)
        self.possible = np.zeros((len(held), nodes))
        self._descend(np.array(piece.axes), np.array(piece.lower), undecided, held)
        is_feasible = (self.possible[1:] >= points.needs[:, None]).all(axis=0)
        self.bounds = np.where(is_feasible, self.possible[0], -1)

    def _descend(
        self, axes: np.ndarray, lower: np.ndarray, point: np.ndarray, held: np.ndarray
    ) -> None:
        """Go down level by level, with a pair for each node and each point that it may hold."""
        level, node = np.zeros(1, np.int64), np.zeros(len(point), np.int64)
        near, far = self._distances(node, point)
        inside = np.repeat(held[:, None], len(axes), axis=1).astype(float)
        # With this room, `_counts` is sure of what has been counted here.
        radius, room = self.rounded.squared_radius, 3 * self.error
        while len(level):
            ever, always = near <= radius + room, far < radius - room
            for line, weights in enumerate(self.points.weights):
                weights = weights[point]
                reached = np.bincount(node, weights * ever, len(axes))
                self.possible[line, level] = inside[line, level] + reached[level]
                inside[line] += np.bincount(node, weights * always, len(axes))
            level = level[axes[level] >= 0]
            kept = np.flatnonzero(ever & ~always & (axes[node] >= 0))
            node, point, near, far = node[kept], point[kept], near[kept], far[kept]
            axis = axes[node]
            offsets = self.columns[axis, point] - self.middles[axis, node]
            half = self.halves[axis, node]
            before = distances(offsets, half)
            after = distances(offsets + [[0.5], [-0.5]] * half, half / 2)
            near, far = (near - before[0] + after[0]).ravel(), (far - before[1] + after[1]).ravel()
            node, point = (lower[node] + [[0], [1]]).ravel(), np.tile(point, 2)
            halves = lower[level] + [[0], [1]]
            for table in (inside, self.middles, self.halves):
                table[:, halves] = table[:, None, level]
            self.halves[axes[level], halves] /= 2
            self.middles[axes[level], halves] += [[-1], [1]] * self.halves[axes[level], halves]
            level = halves.ravel()

    def apply_duals(self, leaves: Leaves) -> None:
        point, multiplier = leaves.groups.T
        node, count = leaves.nodes[leaves.owners], len(leaves.nodes)
        near, far = self._distances(node, point)
        m = np.where(self._counts(point, near), multiplier, 0).astype(float)
        mass = np.bincount(leaves.owners, m, count)
        least = -mass * self.rounded.squared_radius
        for column, middle, half in zip(self.columns, self.middles, self.halves, strict=True):
            x = column[point] - middle[node]
            moment, square = (np.bincount(leaves.owners, m * y, count) for y in (x, x * x))
            mean = moment / np.maximum(mass, 1)
            nearest = np.clip(mean, -half[leaves.nodes], half[leaves.nodes])
            least += square + nearest * (mass * nearest - 2 * moment)
        terms = np.bincount(leaves.owners, minlength=count)
        least -= mass * (2 * self.error + terms * len(self.columns) * 2.0**-48)
        most = m * (far - self.rounded.squared_radius + self.error)
        adding, rates = most > 0, np.full(count, 2.0**200)
        weights = self._raised(leaves, leaves.owners, point)
        np.minimum.at(rates, leaves.owners[adding], weights[adding] / most[adding])
        losses = np.ceil(np.maximum(least, 0) * rates * (1 - 2.0**-48))
        keys = np.sort(leaves.owners * len(self.points) + point)
        losses[keys[1:][keys[1:] == keys[:-1]] // len(self.points)] = 0  # A point is named twice.
        self._apply(leaves, losses)

    def apply_matchings(self, leaves: Leaves) -> None:
        first, second, amount = leaves.groups.T
        node, count = leaves.nodes[leaves.owners], len(leaves.nodes)
        x, y = self.columns[:, first], self.columns[:, second]
        apart = np.square(x - y).sum(axis=0)
        gap = distances((x + y) / 2 - self.middles[:, node], self.halves[:, node])[0].sum(axis=0)
        excludes = gap + apart / 4 > self.rounded.squared_radius + 2 * self.error
        excludes |= apart > self.rounded.squared_diameter + self.error
        for point in (first, second):
            excludes &= self._counts(point, self._distances(node, point)[0])
        amount = np.where(excludes, amount, 0)
        losses = np.bincount(leaves.owners, amount, count)
        keys = leaves.owners * len(self.points) + [first, second]
        keys, key = np.unique(keys.ravel(), return_inverse=True)
        owners, point = np.divmod(keys, len(self.points))
        spent = np.bincount(key, np.tile(amount, 2), len(keys))
        losses[owners[spent > self._raised(leaves, owners, point)]] = 0
        self._apply(leaves, losses)

    def _distances(self, node: np.ndarray, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        near, far = np.zeros((2, len(node)))
        for column, middle, half in zip(self.columns, self.middles, self.halves, strict=True):
            least, most = distances(column[point] - middle[node], half[node])
            near += least
            far += most
        return near, far

    def _counts(self, point: np.ndarray, near: np.ndarray) -> np.ndarray:
        """Whether the weight of each point is certainly part of what its box may hold."""
        return self.is_undecided[point] & (near <= self.rounded.squared_radius + self.error)

    def _raised(self, leaves: Leaves, owners: np.ndarray, point: np.ndarray) -> np.ndarray:
        """The weights on each leaf's line. A point that a cap needs weighs as much as all."""
        weights = self.points.weights
        spare = self.possible[1:, leaves.nodes[owners]] - self.points.needs[:, None]
        is_needed = (weights[1:, point] > spare).any(axis=0)
        return np.where(is_needed, weights[0].sum(), weights[leaves.lines[owners], point])

    def _apply(self, leaves: Leaves, losses: np.ndarray) -> None:
        left = self.possible[leaves.lines, leaves.nodes] - losses
        bounds = np.where(leaves.lines == 0, left, np.inf)
        bounds[left < np.append(0, self.points.needs)[leaves.lines]] = -1
        self.bounds[leaves.nodes] = np.minimum(self.bounds[leaves.nodes], bounds)

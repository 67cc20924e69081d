"""Checks a cone search under constraints.

Every subset of the features that the constraints allow gets a basis and a tree of cones. In that
basis the inequalities on the weights are shown to have an interior point. The rows that are right
for a direction stay right near it, so some best direction then makes all the inequalities strict,
and lies on no row's hyperplane. The inequalities thus become rows that must be right.

Columns and inequalities are numbered from 0, and the threshold is the last column. Weights and
limits are first divided by the weights' common factor. A required row or an inequality weighs 1 in
its cap, which is the first.

With MaxFeatures, the proof begins with a line `column j A B` for each column, with the threshold
last. Their order gives the columns their positions, and that position's axis is A e_j + B
e_threshold, with A > 0. Without these lines there is one subset, of all columns. The subset with
the positions p_1 < ... < p_k has the number sum_i binomial(p_i, i). Job 0 is the range of all
numbers. A range has these lines:

    h n                 Split off the first n subsets. The lines of the rest follow, and then
                        theirs.
    o                   The range is left open, and becomes the next job.
    d                   The bound is what zero rows and opposite rows give with all columns.
    u m a...            The first subset, in the axes above. Each a is twice a position, plus 1 if
                        the axis is negated.
    equal i t k u ...   The first subset, in axes of its own. This positive combination of
                        inequalities vanishes wherever those of earlier `equal` lines do, so they
                        are equalities too. There may be no such line.
    rank r m            It has r axes. They meet the equalities, and give the rows and inequalities
                        all the values that the equalities allow.
    axis x...           One line for each axis, on the subset's columns in increasing order.
    interior z...       A point in those axes, at which each inequality is positive unless it is
                        zero on them all.

In both forms the last m axes have a fixed sign: for each, some inequality says just that its
coordinate is not negative. The subset's cones follow, and then the rest of the range.

Rows on one line through the origin form a group, in the order in which the groups first appear.
After a `u` line without a threshold, only equal and opposite rows do. A group gives its first row
and then that row's opposite, each if it keeps some weight after cancelling. The inequalities that
are not zero come last. All are divided by their common factors, except the rows after a `u` line.
Cones have the lines of `proofs.cones`, with these changes:

    x                 The decided rows break a cap.
    b E n... h ...    Each cap's dual variable is n / 4096, and so in an `m` line. Of two undecided
                      opposite rows that are numbered one after the other, the lighter weight counts
                      as errors and comes off both.
    c E i t k u ...   Rows that would break a cap cannot be the wrong one.

An E above the weight of all rows says that the cone holds nothing feasible. A cone with free
generators may be closed too, by any line that has no multipliers.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from maxagree.exact.matrix import magnitude
from maxagree.proofs.cone_walk import combination
from maxagree.proofs.cones import ConeTree, FilteredCone, MakeTree, rank_of, read_axes, values_at
from maxagree.proofs.jobs import check_jobs
from maxagree.proofs.merging import coprime, merge_rows
from maxagree.proofs.statement import Statement
from maxagree.proofs.stream import Lines


class Subsets(NamedTuple):
    """The subsets with the numbers from `first` up to, but not including, `end`."""

    first: int
    end: int


_Part = Subsets | tuple[ConeTree, FilteredCone]


def check(
    statement: Statement,
    lines: Lines,
    make_tree: MakeTree = ConeTree,
    kind: type[Checker] | None = None,
) -> int:
    """The upper bound on the count of a feasible solution that the lines prove; -1 for none."""
    checker = (kind or Checker)(statement, lines, make_tree)
    return check_jobs(lines, [checker.all_subsets()], checker.check_job)


class Checker:
    def __init__(self, statement: Statement, lines: Lines, make_tree: MakeTree = ConeTree) -> None:
        self._make_tree = make_tree
        arrays = statement.constraints
        if arrays is None:
            lines.fail("the problem has no constraints")
        self.lines, self.rows, self.inequalities = lines, statement.rows, arrays.inequalities
        self.unit = math.gcd(*statement.weights.tolist())
        own = statement.weights // self.unit
        caps = [(own * cap.rows, cap.most // self.unit) for cap in arrays.caps]
        if arrays.required.any() or len(arrays.inequalities):
            caps.insert(0, (arrays.required, 0))
        self.weights = np.column_stack([own, *(weights for weights, _ in caps)])
        self.limits = np.array([limit for _, limit in caps], np.int64)
        self.width, self.features = len(arrays.counted), int(arrays.counted.sum())
        self.order, self.axes = self._read_columns()
        self.size = self.features
        if self.axes and arrays.max_features is not None:
            self.size = min(arrays.max_features, self.features)
        self._ceiling: int | None = None

    def _read_columns(self) -> tuple[list[int], list[list[int]]]:
        """The order of the columns, and for each its scale and its multiple of the threshold."""
        if self.lines.tag != "column":  # The proof is about all the features together.
            return list(range(self.width)), []
        columns = [self.lines.take("column", 3) for _ in range(self.width)]
        order = [j for j, _, _ in columns]
        self.lines.require(
            sorted(order[: self.features]) + order[self.features :] == list(range(self.width)),
            "expected each feature once, and then the threshold",
        )
        for j, scale, shift in columns:
            may_centre = j < self.features < self.width
            self.lines.require(scale > 0 and (may_centre or not shift), "the axes are not a basis")
        return order, [axis for _, *axis in columns]

    def all_subsets(self) -> _Part:
        return Subsets(0, math.comb(self.features, self.size))

    def root_on(self, features: Sequence[int]) -> _Part:
        """The node of all directions on these features. It reads the lines that give its axes."""
        chosen = [*features, *range(self.features, self.width)]
        return self._in_own_axes([self.order.index(j) for j in chosen])

    def check_job(self, root: _Part) -> tuple[int, list[_Part]]:
        """Read the lines of one job, depth first: the greatest bound, and what is left open."""
        bound, stack, lines = -1, [root], self.lines
        left_open: list[_Part] = []
        while stack:
            node = stack.pop()
            if not isinstance(node, Subsets):
                tree, cone = node
                own, cones = tree.check_job(cone)
                bound = max(bound, own)
                left_open += [(tree, cone) for cone in cones]
            elif lines.tag == "o":
                lines.take("o", 0)
                left_open.append(node)
            elif lines.tag == "h":
                middle = node.first + lines.take("h", 1)[0]
                lines.require(node.first < middle < node.end, "a part of the range is empty")
                stack += [Subsets(node.first, middle), Subsets(middle, node.end)]
            elif lines.tag == "d":
                lines.take("d", 0)
                bound = max(bound, self._bound_from_opposite_rows())
            else:
                closed, own = self.check_many(node)
                bound, rest = max(bound, own), node.first + max(closed, 1)
                if rest < node.end:
                    stack.append(Subsets(rest, node.end))
                if not closed:
                    read = self._in_centred_axes if lines.tag == "u" else self._in_own_axes
                    stack.append(read(self.positions(node.first)))
        return bound, left_open

    def check_many(self, subsets: Subsets) -> tuple[int, int]:
        """How many of the first subsets the compiled checker closes at once, and their bound."""
        return 0, -1

    def positions(self, number: int) -> list[int]:
        """The threshold's position, if there is one, and those of the subset with this number.

        Positions p_1 < ... < p_k have the number C(p_1, 1) + ... + C(p_k, k).
        """
        positions, p = list(range(self.features, self.width)), self.features
        for j in range(self.size, 0, -1):
            p -= 1
            while math.comb(p, j) > number:
                p -= 1
            positions.append(p)
            number -= math.comb(p, j)
        return positions

    def _in_centred_axes(self, positions: list[int]) -> tuple[ConeTree, FilteredCone]:
        """A subset in the axes of the `column` lines, some of them negated."""
        fixed, *codes = self.lines.take("u", len(positions) + 1)
        is_subset = sorted(code // 2 for code in codes) == sorted(positions)
        self.lines.require(self.axes and codes and is_subset, "these are not the subset's axes")
        columns = [self.order[code // 2] for code in codes]
        axes = []
        for j, code in zip(columns, codes, strict=True):
            scale, shift = (-x if code % 2 else x for x in self.axes[code // 2])
            axes.append([scale * (i == j) + shift * (i == self.features) for i in columns])
        interior = [int(j >= len(axes) - fixed) for j in range(len(axes))]
        return self._tree(columns, axes, fixed, interior, is_reduced=False)

    def _in_own_axes(self, positions: list[int]) -> tuple[ConeTree, FilteredCone]:
        """A subset in axes of its own, which must reach all that its feasible directions do."""
        columns = sorted(self.order[position] for position in positions)
        inequalities = self.inequalities[:, columns].astype(object)
        equalities = inequalities[:0]
        while self.lines.tag == "equal":
            multipliers = combination(self.lines, self.lines.take(), range(len(inequalities)))
            terms = inequalities[list(multipliers)]
            total = np.array(list(multipliers.values()), dtype=object) @ terms
            known = equalities.tolist()
            vanishes = rank_of([*known, total.tolist()]) == rank_of(known)
            self.lines.require(vanishes, "these inequalities do not imply equalities")
            equalities = np.vstack([equalities, terms])
        rank, fixed = self.lines.take("rank", 2)
        self.lines.require(0 <= rank <= len(columns), "the rank is out of range")
        axes = read_axes(self.lines, rank, len(columns))
        # The directions that meet the equalities give the rows and the inequalities values that
        # fill a space of the dimension below. So do the axes, if they reach that dimension too.
        everything = np.vstack([self.rows[:, columns].astype(object), inequalities])
        gram = (everything.T @ everything).tolist() if columns else []
        self.lines.require(
            not (_along(equalities, axes) != 0).any()
            and rank_of(_along(np.array(gram, dtype=object), axes).tolist())
            == rank_of(gram) - rank_of(equalities.tolist()),
            "the axes do not span the feasible directions",
        )
        return self._tree(columns, axes, fixed, self.lines.take("interior", rank), is_reduced=True)

    def _tree(
        self,
        columns: list[int],
        axes: list[list[int]],
        fixed: int,
        interior: list[int],
        *,
        is_reduced: bool,
    ) -> tuple[ConeTree, FilteredCone]:
        """The merged rows followed by the inequalities, and the cone that holds all solutions."""
        d, require = len(axes), self.lines.require
        walls = _along(self.inequalities[:, columns], axes)
        walls = coprime(walls[(walls != 0).any(axis=1)])
        listed = walls.tolist()
        require(all(_dot(wall, interior) > 0 for wall in listed), "this is no interior point")
        require(0 <= fixed <= d, "the number of fixed signs is out of range")
        for j in range(d - fixed, d):
            require([int(i == j) for i in range(d)] in listed, "no inequality fixes this sign")

        by_line = is_reduced or self.features < self.width
        rows = _along(self.rows[:, columns], axes)
        rays, weights, unavoidable = merge_rows(rows, self.weights, by_line)
        rays = coprime(rays) if is_reduced else rays
        required = np.zeros((len(walls), len(unavoidable)), np.int64)
        required[:, 1:2] = 1
        tree = self._make_tree(
            np.vstack([rays, walls]),
            np.vstack([weights, required]),
            self.limits - unavoidable[1:],
            self.unit * int(self.weights[:, 0].sum() - unavoidable[0]),
            self.unit,
            self.lines,
        )
        return tree, tree.root(d - fixed)

    def _bound_from_opposite_rows(self) -> int:
        """Whatever the subset, zero rows are wrong, and so is one of two opposite rows."""
        if self._ceiling is None:
            _, _, errors = merge_rows(self.rows, self.weights, by_line=True)
            is_broken = (errors[1:] > self.limits).any()
            perfect = self.unit * int(self.weights[:, 0].sum() - errors[0])
            self._ceiling = -1 if is_broken else perfect
        return self._ceiling


def _along(rows: np.ndarray, axes: list[list[int]]) -> np.ndarray:
    if not len(rows) or not axes:
        return np.zeros((len(rows), len(axes)), np.int64)
    return values_at(rows, magnitude(rows), axes)


def _dot(row: list[int], point: list[int]) -> int:
    return sum(a * x for a, x in zip(row, point, strict=True))

"""Every step that the bound rests on, taken in exact integers and written to the certificate.

The search counts errors: the weight given up. `proofs.conflicts` checks the same steps.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import mul, sub
from typing import NamedTuple

import numpy as np

from maxagree.numerics.wolfe import Indices
from maxagree.proofs.stream import line
from maxagree.solvers.engines.conflicts.separation import DROPPED, FREE, KEPT, Cut, Oracle, flatten

SCALE = 2**24
"""The denominator of a packing's multipliers. Rounding to it loses far less than one error."""

PackedCut = tuple[bytes, int, bytes]
"""A cut's rows, its capacity and its wrong rows. Rows are sorted int32, in the problem's order."""


@dataclass(eq=False, slots=True)
class Subproblem:
    """The solutions that get the kept rows right and the dropped rows wrong."""

    state: np.ndarray
    lower_bound: int
    """No feasible one has fewer errors. More than the total weight says that there is none."""
    features: np.ndarray
    """Under a limit on their number: which features are kept, dropped or free."""


class Names(NamedTuple):
    """The numbers by which the certificate knows the search's rows and inequalities."""

    rows: Indices
    inequalities: Indices


class ProofLog:
    """The piece of proof for one job. Its methods take only cuts that have been confirmed.

    The job's ancestors have stated the `inherited` cuts, which are numbered -1, -2 and so on.
    """

    def __init__(
        self,
        weights: Indices,
        oracle: Oracle,
        names: Names,
        inherited: Sequence[Cut],
        proving: bool,
    ) -> None:
        self._weights, self._names, self._proving = weights, names.rows.astype(np.int32), proving
        self._oracle, self._caps = oracle, oracle.caps
        self._inequalities, self._infeasible = names.inequalities.tolist(), int(weights.sum()) + 1
        self._numbers = {cut: ~k for k, cut in enumerate(inherited)}
        self.lines: list[bytes] = []
        self.stated: list[PackedCut] = []

    def force(self, node: Subproblem, cuts: Sequence[Cut]) -> None:
        """Kept rows fill these cuts, so their free rows go. To overfill one closes the node."""
        self._state_new(cuts)
        self._write("force", [0, *map(self._numbers.__getitem__, cuts)])
        for cut in cuts:
            states = node.state[cut.rows]
            if (states == KEPT).sum() > cut.capacity:
                node.lower_bound = self._infeasible
            node.state[cut.rows[states == FREE]] = DROPPED
        self._count_dropped(node)

    def apply_caps(self, node: Subproblem) -> None:
        """Keep each free row that is too heavy for what is left of a cap."""
        if not len(self._caps.limits):
            return
        self._count_dropped(node)
        heavy = self._caps.too_heavy(node.state == DROPPED) & (node.state == FREE)
        if heavy.any() and node.lower_bound < self._infeasible:
            self._write("caps", [0])
            node.state[heavy] = KEPT

    def pack(
        self,
        node: Subproblem,
        packing: Sequence[tuple[Cut, float]],
        limit: int | None,
        cap_duals: Iterable[float] = (),
    ) -> None:
        """Raise the lower bound by a packing of cuts, which is a solution of the dual LP.

        The bound is the Lagrangian one, which holds for any multipliers, however they are rounded.
        With a `limit`, also fix each row whose reduced cost rules out its other choice.
        """
        free, dropped = node.state == FREE, node.state == DROPPED
        cuts = [cut for cut, _ in packing]
        y = [round(SCALE * multiplier) for _, multiplier in packing]
        multipliers = [max(round(dual * SCALE), 0) for dual in cap_duals]
        # No number below exceeds twice this, so machine integers are exact if it is small.
        largest = SCALE * int(self._weights.sum()) + sum(map(abs, y)) * (2 * len(free) + 1)
        fits = largest < 2**61 and not any(multipliers)
        reduced, total = self._weights.astype(np.int64 if fits else object) * SCALE, 0
        for k in np.flatnonzero(multipliers).tolist():
            self._write("price", [self._caps.numbers[k], multipliers[k]])
            reduced += multipliers[k] * self._caps.weights[k].astype(object)
            total -= multipliers[k] * int(self._caps.limits[k])
        total += int(reduced[dropped].sum())
        if cuts:
            rows, starts = flatten(cuts)
            standing = np.add.reduceat(~dropped[rows], starts).tolist()
            total += sum(map(mul, y, map(sub, standing, [cut.capacity for cut in cuts])))
            sizes = [len(cut.rows) for cut in cuts]
            np.subtract.at(reduced, rows, np.repeat(np.array(y, reduced.dtype), sizes))
        total += int(reduced[free & (reduced < 0)].sum())
        self._state_new(cuts)
        node.lower_bound = max(node.lower_bound, min(-(-total // SCALE), self._infeasible))
        if self._proving:
            pairs = zip(map(self._numbers.__getitem__, cuts), y, strict=True)
            self._write("pack", [0, SCALE, *chain.from_iterable(pairs)])
        if limit is not None and node.lower_bound < limit:
            fixed = free & (total + abs(reduced) > (limit - 1) * SCALE)
            if fixed.any():
                self._write("fix", [limit])
                node.state[fixed] = np.where(reduced[fixed] > 0, KEPT, DROPPED)
                self._count_dropped(node)

    def split(self, node: Subproblem, row: int) -> list[Subproblem]:
        """The two children: one keeps the row, and one drops it."""
        self._write("split", [0, int(self._names[row])])
        children = [
            Subproblem(node.state.copy(), node.lower_bound, node.features) for _ in range(2)
        ]
        for child, choice in zip(children, (KEPT, DROPPED), strict=True):
            child.state[row] = choice
            self._count_dropped(child)
        return children

    def split_feature(self, node: Subproblem, column: int, most: int) -> list[Subproblem]:
        """The two children: the weight is 0 in one, and one of the `most` others in the next."""
        self._write("feature", [0, column])
        without, using = node.features.copy(), node.features.copy()
        without[column], using[column] = DROPPED, KEPT
        if np.count_nonzero(using == KEPT) == most:
            using[using == FREE] = DROPPED
        return [Subproblem(node.state.copy(), node.lower_bound, each) for each in (without, using)]

    def close(self) -> None:
        """The node's lower bound is final."""
        self._write("close", [0])

    def has_stated(self, cut: Cut) -> bool:
        return cut in self._numbers

    def hand_down(self, cuts: Sequence[Cut]) -> tuple[list[Cut], list[Cut]]:
        """These cuts for the nodes left open, and those of them that need no stating again.

        A stated cut goes on as a copy without its witness, which is large. Other branches may
        still have to state the original.
        """
        handed, stated, numbers = [], [], []
        for cut in cuts:
            number = self._numbers.get(cut)
            own = number is not None and cut.witness is not None
            handed.append(Cut(cut.rows, cut.capacity, True, None, cut.wrong) if own else cut)
            if number is not None:
                stated.append(handed[-1])
                numbers.append(number)
        if numbers:
            self._write("inherit", numbers)
        return handed, stated

    def _count_dropped(self, node: Subproblem) -> None:
        dropped = node.state == DROPPED
        is_allowed = self._caps.allow(dropped)
        errors = int(self._weights[dropped].sum()) if is_allowed else self._infeasible
        node.lower_bound = max(node.lower_bound, errors)

    def _state_new(self, cuts: Sequence[Cut]) -> None:
        """A cut is stated on its first use."""
        for cut in cuts:
            if cut not in self._numbers:
                assert cut.true
                if self._proving:
                    self._state(cut)
                self._numbers[cut] = len(self.stated)
                wrong = b"" if cut.wrong is None else self._packed(cut.wrong)
                self.stated.append((self._packed(cut.rows), cut.capacity, wrong))

    def _packed(self, rows: Indices) -> bytes:
        names = self._names[rows]
        names.sort()
        return names.tobytes()

    def _state(self, cut: Cut) -> None:
        names, witness = self._names[cut.rows].tolist(), self._oracle.witness(cut)
        if witness is None:
            return self._write("clique", names)
        others, sign = self._inequalities, 1
        if cut.wrong is not None:
            others, sign = self._names[cut.wrong].tolist(), -1
        pairs = list(zip(names + others, witness, strict=True))
        pairs[len(names) :] = [(name, sign * c) for name, c in pairs[len(names) :] if c]
        return self._write("conflict", chain.from_iterable(pairs))

    def _write(self, tag: str, numbers: Iterable[int]) -> None:
        if self._proving:
            self.lines.append(line(tag, numbers))

"""Reductions that replace each clause or edge by a few items of its own, called a gadget.

The subclass states one local rule. Everything else is derived here, in a way that keeps values
additive: the target's count is the sum of the gadgets' counts, and each of those depends only on
the item's variables and on auxiliary variables that no other gadget has. So what holds for each
kind of item on its own holds for every instance, and `verify` can prove it by a finite check.
"""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.exact.matrix import Matrix, times
from maxagree.limits import MAX_GADGET_ENTRIES, MAX_REDUCED_WEIGHT
from maxagree.problems import BSH, Assignment, BooleanProblem, Halfspace
from maxagree.problems.base import item_weights
from maxagree.reductions.applied import Origin
from maxagree.reductions.base import NotApplicable, Reduction

Kind = tuple[int, ...]
"""An item's literals, with the variables renumbered 1, 2, ... in the order of their first use."""


class _Group(NamedTuple):
    """The items of one kind."""

    kind: Kind
    items: np.ndarray
    variables: np.ndarray
    """For each item, the target's variables that its gadget uses, from 0: the auxiliaries last."""


class Gadget(Reduction):
    """A reduction from a `Formula` or `MaxCut` to one of those or to `BSH`, by a local rule.

    A subclass sets `source`, `target` and `guarantee`, and defines `gadget`. A solution goes
    forward with the best values for the auxiliaries, and comes back without them. In a `BSH` a
    variable is a weight: true goes forward as 1 and false as -1, and a positive weight comes back
    as true.
    """

    auxiliaries: int = 0
    """How many new variables each item gets."""
    threshold: Any = -1
    """For a `BSH`: the threshold t with which an assignment goes forward."""

    @abstractmethod
    def gadget(self, *literals: Any) -> Iterable[Any]:
        """The items that replace one item. The arguments are its literals, then its auxiliaries.

        For a formula, a literal is a signed number, and the result lists clauses. For a `BSH`, it
        is plus or minus its variable's unit vector, and the result lists pairs (point, label).
        Raise `NotApplicable` to decline this kind of item.
        """

    def roles(self, *literals: int) -> Iterable[str]:
        """What each item of the gadget is for, in words. The literals are signed numbers."""
        return ()

    def instance(self, problem: Any) -> Any:
        self.decline_constraints(problem)
        groups = self._groups(problem)
        gadgets = [_gadget_of(self, group.kind) for group in groups]
        lengths = np.zeros(len(problem), dtype=np.int64)
        for group, gadget in zip(groups, gadgets, strict=True):
            lengths[group.items] = len(gadget)
        starts = np.cumsum(lengths) - lengths
        rows = [
            starts[group.items, None] + np.arange(len(gadget))
            for group, gadget in zip(groups, gadgets, strict=True)
        ]
        build = _points if issubclass(self.target, BSH) else _clauses
        n = problem.n + self.auxiliaries * len(problem)
        target = build(n, problem.weights.repeat(lengths), groups, gadgets, rows)
        origins = np.arange(len(problem)).repeat(lengths)
        return target.subject_to(*(self.carried(problem, c, origins) for c in problem.constraints))

    def carried(self, problem: Any, constraint: Any, origins: np.ndarray) -> Any:
        """The target's constraint for one in `carries`. By default: the same, on the gadgets."""
        return constraint.renumbered(origins)

    def origins(self, problem: Any) -> Iterator[Origin]:
        kinds = map(tuple, kinds_of(problem.literals).tolist())
        for k, (kind, literals) in enumerate(zip(kinds, problem.literals.tolist(), strict=True)):
            roles = iter(self.roles(*literals))
            yield from (Origin(k, next(roles, "")) for _ in range(len(_gadget_of(self, kind))))

    def forward(self, problem: Any, solution: Assignment, margin: Margin) -> Any:
        values = np.zeros(problem.n + self.auxiliaries * len(problem), dtype=bool)
        values[: problem.n] = solution.values
        for kind, _, variables in self._groups(problem) if self.auxiliaries else ():
            own, auxiliary = np.split(variables, [-self.auxiliaries], axis=1)
            values[auxiliary] = _best_auxiliaries(self, kind)[tuple(values[own].T.astype(int))]
        return self._solution(values.tolist())

    def back(self, problem: Any, solution: Any) -> Assignment:
        if issubclass(self.target, BSH):
            return Assignment(weight > 0 for weight in solution.w[: problem.n])
        return Assignment(solution.values[: problem.n])

    def _solution(self, values: Iterable[bool]) -> Any:
        if issubclass(self.target, BSH):
            return Halfspace([1 if value else -1 for value in values], self.threshold)
        return Assignment(values)

    def _groups(self, problem: Any) -> list[_Group]:
        if not isinstance(problem, BooleanProblem):
            raise InputError(f"{self.name}: the source of a Gadget must be a Formula or MaxCut")
        literals, width = problem.literals, problem.width
        kinds = kinds_of(literals)
        codes = np.ravel_multi_index(tuple(kinds.T + width), (2 * width + 1,) * width)
        groups = []
        for code, first in zip(*np.unique(codes, return_index=True), strict=True):
            items = np.flatnonzero(codes == code)
            first_uses = np.unique(abs(kinds[first]), return_index=True)[1]
            own = abs(literals[items][:, first_uses]) - 1
            auxiliary = problem.n + items[:, None] * self.auxiliaries + np.arange(self.auxiliaries)
            groups.append(_Group(tuple(kinds[first].tolist()), items, np.hstack([own, auxiliary])))
        return groups


def kinds_of(literals: np.ndarray) -> np.ndarray:
    """The `Kind` of each row of literals: (7, -3, 7) is of the kind (1, -2, 1)."""
    numbers = np.ones_like(literals)
    for j in range(1, literals.shape[1]):
        numbers[:, j] = numbers[:, :j].max(axis=1) + 1
        for i in range(j):
            same = abs(literals[:, i]) == abs(literals[:, j])
            numbers[same, j] = numbers[same, i]
    return numbers * np.sign(literals)


@lru_cache(maxsize=4096, typed=True)
def _gadget_of(reduction: Gadget, kind: Kind) -> Any:
    """The rule's answer, as an instance of the target. The rule never sees more than the kind."""
    own = max(map(abs, kind))
    n = own + reduction.auxiliaries
    literals = [*kind, *range(own + 1, n + 1)]
    if issubclass(reduction.target, BooleanProblem):
        return reduction.target.of_literals(n, list(reduction.gadget(*literals)))
    if reduction.target is not BSH:
        raise InputError(f"{reduction.name}: a Gadget's target must be a Formula, MaxCut or BSH")
    axes = np.eye(n, dtype=object) * Fraction(1)
    pairs = list(reduction.gadget(*(axes[abs(x) - 1] * (1 if x > 0 else -1) for x in literals)))
    if not all(np.shape(point) == (n,) and label in (1, -1) for point, label in pairs):
        raise InputError(f"{reduction.name}: gadget must give sums of literals, labelled 1 or -1")
    return BSH([list(point) for point, _ in pairs], [label for _, label in pairs])


@lru_cache(maxsize=4096, typed=True)
def _best_auxiliaries(reduction: Gadget, kind: Kind) -> np.ndarray:
    """A table, by the truth values of the item's variables, of the best auxiliary values."""
    gadget, own = _gadget_of(reduction, kind), max(map(abs, kind))
    choices = list(product((False, True), repeat=reduction.auxiliaries))
    best = [
        max(choices, key=lambda choice: gadget.count(reduction._solution(values + choice)))
        for values in product((False, True), repeat=own)
    ]
    return np.reshape(best, (2,) * own + (-1,))


def _clauses(
    n: int, weights: np.ndarray, groups: list[_Group], gadgets: list[Any], rows: list[np.ndarray]
) -> Any:
    literals = np.zeros((len(weights), gadgets[0].width), dtype=np.int64)
    for group, gadget, places in zip(groups, gadgets, rows, strict=True):
        local = gadget.literals
        literals[places] = np.sign(local) * (group.variables[:, abs(local) - 1] + 1)
    target = gadgets[0].of_literals(n, literals)
    target._set(weights=item_weights(weights, len(weights), MAX_REDUCED_WEIGHT))
    return target


def _points(
    n: int, weights: np.ndarray, groups: list[_Group], gadgets: list[Any], rows: list[np.ndarray]
) -> BSH:
    m = len(weights)
    if m * n > MAX_GADGET_ENTRIES:
        raise NotApplicable(
            f"the formula would become {m} points in dimension {n}: "
            f"more than the limit of {MAX_GADGET_ENTRIES} coordinates"
        )
    below = math.lcm(*(d for gadget in gadgets for d in gadget.points.denominators.tolist()))
    scaled = [
        times(gadget.points.numerators, below // gadget.points.denominators[:, None].astype(object))
        for gadget in gadgets
    ]
    numerators = np.zeros((m, n), dtype=np.result_type(*scaled))
    labels = np.zeros(m, dtype=np.int64)
    for group, gadget, local, places in zip(groups, gadgets, scaled, rows, strict=True):
        numerators[places[:, :, None], group.variables[:, None, :]] = local
        labels[places] = gadget.labels
    return BSH(Matrix(numerators, np.full(m, below)), labels, weights)

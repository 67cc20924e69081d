"""Reductions that replace each clause or edge by a few items of its own, called a gadget.

The subclass states one local rule. Everything else is derived here, in a way that keeps values
additive: the target's count is the sum of the gadgets' counts, and each of those depends only on
the item's variables, on auxiliary variables that no other gadget has, and on a reference variable
that is true on the way forward. So what holds for each kind of item on its own holds for every
instance, and `verify` can prove it by a finite check.
"""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from itertools import product
from operator import attrgetter
from typing import Any, NamedTuple, Self

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.exact.matrix import Matrix, times
from maxagree.exact.numbers import over_one_denominator, to_fractions
from maxagree.exact.sparse import SparseRows
from maxagree.limits import MAX_COLUMNS, MAX_GADGET_ENTRIES, MAX_REDUCED_WEIGHT
from maxagree.problems import (
    BSH,
    Assignment,
    BooleanProblem,
    DHem,
    Halfspace,
    MaxE2Sat,
    item_weights,
)
from maxagree.reductions.applied import Origin
from maxagree.reductions.base import NotApplicable, Reduction
from maxagree.reductions.guarantees import Term

Kind = tuple[int, ...]
"""An item's literals, with the variables renumbered 1, 2, ... in the order of their first use."""

NO_REPEATS = Term("no item has the same variable twice", attrgetter("is_strict"))
"""An assumption for a gadget's `floor`. It is about each item alone, so a proof can use it."""


class _Group(NamedTuple):
    """The items of one kind."""

    kind: Kind
    items: np.ndarray
    variables: np.ndarray
    """For each item, the target's variables that its gadget uses, from 0, in the rule's order."""


class Gadget(Reduction):
    """A reduction from a `Formula` or `MaxCut` to one of those, `BSH` or `DHem`, by a local rule.

    A subclass sets `source`, `target` and `guarantee`, and defines `gadget`. A solution goes
    forward with the best values for the auxiliaries, and comes back without them. Among points a
    variable is a weight: true goes forward as 1 and false as -1, and a positive weight comes back
    as true.
    """

    auxiliaries: int = 0
    """How many new variables each item gets."""
    reference: bool = False
    """Whether all gadgets share one more variable, which goes forward as true. If a formula's or a
    cut's solution has it false, every value is negated on the way back."""
    threshold: Any = -1
    """For a `BSH`: the threshold t with which an assignment goes forward."""
    weights: Sequence[Any] = ()
    """One for each item that `gadget` gives, if not all are 1. The guarantee is stated in these.
    Fractions are scaled to whole numbers, and the reduction's `guarantee` along with them."""

    def __new__(cls, *arguments: Any, **settings: Any) -> Self:
        gadget, promise = super().__new__(cls), cls.guarantee
        factor = _whole(cls.weights)[1]
        if factor > 1 and promise.exact and not isinstance(promise.offset, Term):
            gadget.guarantee = replace(
                promise,
                scale=factor * promise.scale,
                offset=factor * promise.offset,
                size=promise.size and factor * promise.size,
                alpha=promise.alpha and factor * promise.alpha,
            )
        return gadget

    @abstractmethod
    def gadget(self, *literals: Any) -> Iterable[Any]:
        """The items that replace one item. It is given its literals, auxiliaries and reference.

        For a formula, a literal is a signed number, and the result lists clauses. Otherwise it is
        plus or minus its variable's unit vector, and the result lists points, or for a `BSH` pairs
        (point, label).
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
        weights = problem.weights.repeat(lengths)
        if len(self.weights):  # The products may be too large for a machine word.
            weights = weights * np.tile(gadgets[0].weights.astype(object), len(problem))
        build = _clauses if issubclass(self.target, BooleanProblem) else _points
        target = build(self._variables(problem), weights, groups, gadgets, rows)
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
        values = np.ones(self._variables(problem), dtype=bool)
        values[: problem.n] = solution.as_array(problem.n)
        for kind, _, variables in self._groups(problem) if self.auxiliaries else ():
            first = max(map(abs, kind))
            own, auxiliary = variables[:, :first], variables[:, first : first + self.auxiliaries]
            values[auxiliary] = _best_auxiliaries(self, kind)[tuple(values[own].T.astype(int))]
        return self._solution(values)

    def back(self, problem: Any, solution: Any) -> Assignment:
        if not issubclass(self.target, BooleanProblem):
            return Assignment(weight > 0 for weight in solution.w[: problem.n])
        values = solution.as_array(self._variables(problem))
        return Assignment(values[: problem.n] == (values[-1] if self.reference else True))

    def _variables(self, problem: Any) -> int:
        return problem.n + self.auxiliaries * len(problem) + int(self.reference)

    def _solution(self, values: Iterable[bool]) -> Any:
        if issubclass(self.target, BooleanProblem):
            return Assignment(values)
        threshold = self.threshold if issubclass(self.target, BSH) else 0
        return Halfspace([1 if value else -1 for value in values], threshold)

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
            reference = np.full((len(items), int(self.reference)), self._variables(problem) - 1)
            variables = np.hstack([own, auxiliary, reference])
            groups.append(_Group(tuple(kinds[first].tolist()), items, variables))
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
    n = own + reduction.auxiliaries + int(reduction.reference)
    literals, target = [*kind, *range(own + 1, n + 1)], reduction.target
    weights = _whole(reduction.weights)[0] or None
    if issubclass(target, BooleanProblem):
        return target.of_literals(n, list(reduction.gadget(*literals)), weights)
    if target not in (BSH, DHem):
        raise InputError(f"{reduction.name}: a Gadget leads to a Formula, MaxCut, BSH or DHem")
    axes = np.eye(n, dtype=object) * Fraction(1)
    items = reduction.gadget(*(axes[abs(x) - 1] * (1 if x > 0 else -1) for x in literals))
    pairs = list(items) if target is BSH else [(point, 1) for point in items]
    if not all(np.shape(point) == (n,) and label in (1, -1) for point, label in pairs):
        labelled = ", labelled 1 or -1" if target is BSH else ""
        raise InputError(f"{reduction.name}: gadget must give sums of literals{labelled}")
    points, labels = [list(point) for point, _ in pairs], [label for _, label in pairs]
    return BSH(points, labels, weights) if target is BSH else DHem(points, weights)


def _whole(weights: Sequence[Any]) -> tuple[list[int], int]:
    """The weights as whole numbers, and the factor that makes them so."""
    return over_one_denominator(to_fractions(weights, "weights")) if len(weights) else ([], 1)


@lru_cache(maxsize=4096, typed=True)
def _best_auxiliaries(reduction: Gadget, kind: Kind) -> np.ndarray:
    """A table, by the truth values of the item's variables, of the best auxiliary values."""
    gadget, own = _gadget_of(reduction, kind), max(map(abs, kind))
    choices = list(product((False, True), repeat=reduction.auxiliaries))
    last = (True,) if reduction.reference else ()
    best = [
        max(choices, key=lambda choice: gadget.count(reduction._solution(values + choice + last)))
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
    if type(gadgets[0]) is MaxE2Sat:  # Not checked again, as a QUBO's root may pass the limit on n.
        target = gadgets[0].unconstrained()
        target._set(n=n, clauses=literals)
    else:
        target = gadgets[0].of_literals(n, literals)
    target._set(weights=item_weights(weights, len(weights), MAX_REDUCED_WEIGHT))
    return target


def _points(
    n: int, weights: np.ndarray, groups: list[_Group], gadgets: list[Any], rows: list[np.ndarray]
) -> Any:
    m, patterns = len(weights), [gadget.points.sparse() for gadget in gadgets]
    nonzeros = sum(len(g.items) * len(p.values) for g, p in zip(groups, patterns, strict=True))
    if n > MAX_COLUMNS or nonzeros > MAX_GADGET_ENTRIES:
        raise NotApplicable(
            f"the formula would become {m} points in dimension {n}: more than the limit of "
            f"{MAX_COLUMNS} columns, or of {MAX_GADGET_ENTRIES} coordinates that are not 0"
        )
    below = math.lcm(*(d for gadget in gadgets for d in gadget.points.denominators.tolist()))
    labels, entries = np.zeros(m, dtype=np.int64), []
    for group, gadget, local, places in zip(groups, gadgets, patterns, rows, strict=True):
        values = times(local.values, below // gadget.points.denominators[local.rows].astype(object))
        at = places[:, local.rows].ravel(), group.variables[:, local.columns].ravel()
        entries.append((*at, np.tile(values, len(places))))
        labels[places] = getattr(gadget, "labels", 1)
    stored = SparseRows.of((m, n), *map(np.concatenate, zip(*entries, strict=True)))
    points = Matrix(stored, np.full(m, below))
    return BSH(points, labels, weights) if isinstance(gadgets[0], BSH) else DHem(points, weights)

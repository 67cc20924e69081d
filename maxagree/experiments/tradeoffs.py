"""Trade-off curves: the optimum against a limit on the features, or on one class's errors."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from maxagree.display.canvas import check_picture_path, save
from maxagree.display.document import Document, Lines, Table
from maxagree.display.tradeoffs import draw_tradeoff
from maxagree.display.wording import printable
from maxagree.errors import InputError
from maxagree.exact.numbers import is_list, quoted
from maxagree.files import FilePath
from maxagree.problems import Problem, Result
from maxagree.problems.constraint_arrays import ConstraintArrays
from maxagree.problems.constraints import Constraint, FeatureConstraint, MaxFeatures, class_cap
from maxagree.solvers.budget import Budget
from maxagree.solvers.solving import solve

_SIDES = {"false-positives": -1, "false-negatives": 1}
LIMITS = ("features", *_SIDES)
_SHARES = 4
"""At first a search gets at most one of this many shares of the time that is left."""


@dataclass(frozen=True, repr=False)
class Tradeoff:
    """What `tradeoff` returns. It prints as a table."""

    problem: Problem
    against: str
    results: Mapping[int, Result]
    """By the value of the limit, in rising order. Each one's problem has that limit."""
    interrupted: bool = False
    """Whether Ctrl-C ended the work, so that some values are missing."""
    notes: tuple[str, ...] = ()

    def plot(self, path: FilePath | None = None) -> Any:
        """Draw the curve as a matplotlib `Figure`, and write it if a path is given."""
        if path is not None:
            check_picture_path(path)
        points = [(k, result.count, result.bound) for k, result in self.results.items()]
        figure = draw_tradeoff(points, self._limit_name, f"count, of {self.problem.size}")
        if path is not None:
            save(figure, path)
        return figure

    @property
    def _limit_name(self) -> str:
        return f"max {self.against.replace('-', ' ')}"

    def _table(self) -> list[list[str]]:
        last = ["features"] if self.against == "features" else ["false pos.", "false neg."]
        rows = [[self._limit_name, "count", "bound", "status", *last]]
        for k, result in self.results.items():
            used = ["-"] * len(last) if result.solution is None else self._used(result)
            numbers = ["-" if x is None else str(x) for x in (k, result.count, result.bound)]
            rows.append([*numbers, result.status, *used])
        return rows

    def _used(self, result: Result) -> list[str]:
        if self.against != "features":
            return [str(_errors(result, side)) for side in (-1, 1)]
        problem: Any = result.problem
        used = zip(problem.columns, result.solution.w, _counted(problem), strict=False)
        return [", ".join(printable(name) for name, w, counted in used if w and counted) or "none"]

    def _document(self) -> Document:
        return Document(repr(self.problem), [Table(self._table()), Lines(self.notes)])

    def __str__(self) -> str:
        return self._document().text()

    def __repr__(self) -> str:
        counts = {k: result.count for k, result in self.results.items()}
        return f"Tradeoff({self.against!r}, {counts})"

    def _repr_html_(self) -> str:
        return self._document().html()


def tradeoff(
    problem: Problem, against: str = "features", values: Iterable[int] | None = None, **options: Any
) -> Tradeoff:
    """The optimum for each value of a limit, under the problem's own constraints too.

    A value whose answer follows from another's takes no search. Of solutions that tie, each value
    has the simplest.

    Args:
        problem: A halfspace problem; for the errors of a class, one with labels.
        against: `features`, `false-positives` or `false-negatives`.
        values: The limits to try. By default they run from 0 to where the limit costs nothing.
        options: Those of `solve`, but for files. The time limit is for the whole curve.

    >>> from maxagree import BSH
    >>> tradeoff(BSH([[0, 0], [0, 1], [1, 0], [1, 1], [1, 1]], [0, 0, 0, 1, 1]))
    Tradeoff('features', {0: 3, 1: 4, 2: 5})
    """
    if not isinstance(problem, Problem):
        raise InputError(f"tradeoff takes a problem, such as BSH(X, y), not {quoted(problem)}")
    if against not in LIMITS:
        raise InputError(
            f"there is no trade-off against {quoted(against)}; use {', '.join(LIMITS)}"
        )
    if files := [name for name in ("certificate", "checkpoint") if options.get(name) is not None]:
        raise InputError(f"a trade-off writes no {files[0]}: solve the one value that you need")
    if values is not None and not (is_list(values) and (values := list(values))):
        raise InputError(f"values must be a list of whole numbers, not {quoted(values)}")
    curve = _Curve(problem, against, options)
    for k in values or [0]:  # A mistake should not wait for a search.
        problem.subject_to(curve.limit(k))
    if values is not None:
        curve.trace(sorted(set(map(int, values))), keeps_all=True)
    elif against == "features":
        curve.trace_until_all_is_right()
    else:
        curve.trace_from_the_free_optimum()
    return curve.finished()


def _limit(problem: Problem, against: str) -> Callable[[int], Constraint]:
    if against in _SIDES:
        return lambda k: class_cap(problem, _SIDES[against], k)
    lifted = any(isinstance(c, FeatureConstraint) and c.lifted for c in problem.constraints)
    return lambda k: MaxFeatures(k, lifted=lifted)


def _counted(problem: Problem) -> np.ndarray:
    return ConstraintArrays.of(problem).counted


def _errors(result: Result, side: int) -> int:
    problem: Any = result.problem
    return int(problem.weights[result.wrong][problem.labels[result.wrong] == side].sum())


def _coarse_to_fine(values: Sequence[int]) -> list[int]:
    """The first value, the middle one, the quarters, and so on."""
    places = sorted(range(len(values)), key=lambda at: at & -at or math.inf, reverse=True)
    return [values[at] for at in places]


class _Search(NamedTuple):
    limit: int
    result: Result
    needs: float
    """The least limit that its solution meets; infinite if it has none."""
    merit: tuple[Any, ...]
    """The count and then, under a limit on features or points, the simplicity."""


class _Curve:
    """A looser limit allows more. So solutions carry upwards, and bounds carry downwards."""

    def __init__(self, problem: Problem, against: str, options: dict[str, Any]) -> None:
        self._problem, self._side, self._options = problem, _SIDES.get(against), options
        self._against, self.limit = against, _limit(problem, against)
        self._budget = Budget(options.get("time_limit"))
        self._searches: list[_Search] = []
        self._values: set[int] = set()
        self._is_thinned = self._interrupted = False

    def trace(self, values: Sequence[int], *, keeps_all: bool) -> None:
        """Few features are quick. So is a loose cap, whose solution often meets the next few too.

        But under a time limit the caps go from coarse to fine, to cover the whole range in time.
        """
        if self._side is not None:
            is_timed = self._budget.time_limit < math.inf
            values = _coarse_to_fine(values) if is_timed else values[::-1]
        for done, k in enumerate(values):
            if self._interrupted or (not keeps_all and self._is_cut_off()):
                return
            self._settle(k, len(values) - done)

    def trace_until_all_is_right(self) -> None:
        most = int(_counted(self._problem).sum())
        for k in range(most + 1):
            self._settle(k, most + 1 - k)
            if self._interrupted or self._count(k) == self._problem.size:
                return
            if k < most and self._is_cut_off():
                return

    def trace_from_the_free_optimum(self) -> None:
        """Each cap up to the free optimum's errors. With weights, only the curve's corners."""
        needs = self._search(self._problem.size, _SHARES).needs
        k = 0 if needs == math.inf else int(needs)
        self._values.add(k)
        if self._problem.size == len(self._problem):
            self.trace(range(k + 1), keeps_all=False)
            return
        while k >= 0 and not self._interrupted:
            self._settle(k, k + 1)
            if (best := self._best(k)) is None:
                return
            k = min(k - 1, int(best.needs))
            if k >= 0 and self._is_cut_off():
                return

    def finished(self) -> Tradeoff:
        """Time that is left over goes to the values that are still unproved."""
        values = sorted(self._values)
        if self._budget.time_limit < math.inf:
            for k in values:
                self._settle(k, 1)
        notes = []
        if self._is_thinned:
            notes.append("the time limit left some values out")
        if self._options.get("tie_tolerance"):
            notes.append("these are for the points as moved within the tie tolerance")
        results = {k: self._result(k) for k in values}
        return Tradeoff(self._problem, self._against, results, self._interrupted, tuple(notes))

    def _is_cut_off(self) -> bool:
        """Whether the time is up, so that the default values which remain are left out."""
        self._is_thinned = self._budget.should_stop()
        return self._is_thinned

    def _settle(self, k: int, values_left: int) -> None:
        self._values.add(k)
        may_go_on = not self._interrupted and not self._budget.should_stop()
        if not self._searches or (may_go_on and self._count(k) < self._bound(k)):
            self._search(k, min(values_left, _SHARES))

    def _search(self, k: int, shares: int) -> _Search:
        options = {**self._options, "time_limit": self._budget.remaining() / shares}
        result = solve(self._problem.subject_to(self.limit(k)), **options)
        self._interrupted = result.interrupted
        if self._budget.time_limit < math.inf:
            result = result._with(
                settings={**result.settings, "time_limit": self._budget.time_limit}
            )
        search = _Search(k, result, math.inf, (-1,))
        if result.solution is not None:
            weights = zip(result.solution.w, _counted(self._problem), strict=False)
            sizes = [abs(w) for w, counted in weights if w and counted]
            needs = len(sizes) if self._side is None else _errors(result, self._side)
            is_card = any(isinstance(c, FeatureConstraint) for c in result.problem.constraints)
            simplicity = (-len(sizes), -max(sizes, default=0)) if is_card else ()
            search = _Search(k, result, needs, (result.count, *simplicity))
        self._searches.append(search)
        return search

    def _best(self, k: int) -> _Search | None:
        fitting = (each for each in self._searches if each.needs <= k)
        return max(fitting, key=lambda each: (each.merit, each.limit == k), default=None)

    def _count(self, k: int) -> int:
        return -1 if (best := self._best(k)) is None else int(best.result.count)

    def _bound(self, k: int) -> int:
        bounds = (each.result.bound for each in self._searches if each.limit >= k)
        return min((-1 if x is None else x for x in bounds), default=self._problem.size)

    def _result(self, k: int) -> Result:
        """All that the searches say of this value."""
        best, last = self._best(k), self._searches[-1]
        # A tie tolerance moves the points, in the same way for each search. The bounds hold there.
        solved = last.result.problem.unconstrained()
        known: dict[str, Any] = {
            "problem": solved.subject_to(*self._problem.constraints, self.limit(k)),
            "solution": best and best.result.solution,
            "bound": self._bound(k),
        }
        if own := [each for each in self._searches if each.limit == k]:
            return replace(own[-1].result, **known)
        source = (best or last).result
        shared = {name: getattr(source, name) for name in ("method", "margin", "route", "settings")}
        return Result(**known, **shared)

"""`tukey_depth`: take each query by the quickest way that is certain of its answer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from importlib import import_module
from operator import mul
from types import ModuleType
from typing import Any, Literal, NamedTuple, TypeVar, overload

import numpy as np

from maxagree.depth.shortcuts import (
    DOUBTFUL,
    LONGEST_NANOSECONDS,
    SEARCH_NANOSECONDS,
    Shortcut,
    enumeration_cost,
)
from maxagree.depth.sweep import EXACT_SPREAD, in_the_plane, on_a_line
from maxagree.depth.tables import Tables, moderate, short_decimals
from maxagree.exact.numbers import whole_number
from maxagree.limits import MAX_THREADS
from maxagree.numerics.compile_clock import load_clock
from maxagree.problems import DHem, Halfspace, item_weights
from maxagree.solvers.budget import Budget

Item = TypeVar("Item")

_BATCH_ENTRIES, _BATCH_QUERIES = 32_000, 100
"""Batches are small enough to stay in the cache, and for Ctrl-C to act between them."""
_MOST_BY_VERTICES = 2000
"""In the plane, a sweep is as quick with more points than this."""
_SHORTEST_SEARCH = 0.05
"""Seconds. Under a time limit, a smaller share for a query would mostly go into its preparation."""


class Depth(NamedTuple):
    """A query's depth, with the halfspace that shows it."""

    depth: int
    halfspace: Halfspace
    """Its boundary passes through the query, and exactly `depth` points have w·x >= t."""


class DepthBounds(NamedTuple):
    """What a time limit allowed. A query's depth is proved where its two bounds are equal."""

    lower: np.ndarray
    upper: np.ndarray
    halfspaces: list[Halfspace | None]
    """With `witness`, one that holds `upper` points for each query that was reached."""


@overload
def tukey_depth(
    queries: Any,
    data: Any,
    *,
    weights: Any = ...,
    witness: Literal[False] = ...,
    threads: int = ...,
) -> np.ndarray: ...
@overload
def tukey_depth(
    queries: Any, data: Any, *, weights: Any = ..., witness: Literal[True], threads: int = ...
) -> list[Depth]: ...
@overload
def tukey_depth(
    queries: Any,
    data: Any,
    *,
    weights: Any = ...,
    witness: bool = ...,
    threads: int = ...,
    time_limit: float,
) -> DepthBounds: ...
def tukey_depth(
    queries: Any,
    data: Any,
    *,
    weights: Any = None,
    witness: bool = False,
    threads: int = 1,
    time_limit: float | None = None,
) -> np.ndarray | list[Depth] | DepthBounds:
    """For each query, the fewest data points in a closed halfspace that holds it.

    The depths are exact integer counts. Divide by the number of points for the usual scale.

    Args:
        queries: A table with one row for each query, or one point as a flat list.
        data: An array, a list of rows or a data frame.
        weights: How many times each data point counts: positive integers.
        witness: Return a `Depth` for each query, with a halfspace that holds that many points.
        threads: How many queries to work on at once.
        time_limit: Seconds for the whole call, which then returns `DepthBounds`.

    >>> tukey_depth([[1, 1], [0, 0], [3, 3]], [[0, 0], [2, 0], [0, 2], [2, 2]]).tolist()
    [2, 1, 0]
    """
    threads = whole_number(threads, "threads", 1, MAX_THREADS)
    call = _Call(Budget(time_limit), Tables(queries, data), weights, threads)
    if not witness:
        call.try_shortcuts()
        if time_limit is None and not len(call.open):
            return call.depths
    bounds = call.search(witness)
    if time_limit is not None:
        return bounds
    if (bounds.lower < bounds.upper).any():
        raise ArithmeticError("the search for a depth ended without a proof")
    return list(map(Depth, bounds.upper.tolist(), bounds.halfspaces)) if witness else bounds.upper  # type: ignore[arg-type]


class _Call:
    def __init__(self, budget: Budget, tables: Tables, weights: Any, threads: int) -> None:
        self.budget, self.tables, self.threads = budget, tables, threads
        self.weights = item_weights(weights, tables.m)
        self.depths, self.open = np.empty(tables.n, np.int64), np.arange(tables.n)
        """The depths, which mean nothing yet for the queries that are open."""

    def try_shortcuts(self) -> None:
        m, d = self.tables.m, self.tables.d
        if floats := self.tables.floats():
            # Loading the kernel would be most of the time for a list or a file in the plane.
            if d > 2 or (d == 2 and self.tables.is_plain and m <= _MOST_BY_VERTICES):
                self._run(_vertices().by_vertices, *floats)
            if d <= 2 and len(self.open):
                self._sweep(floats[0], floats[1][self.open])
        if len(self.open) and d > 1 and not self.budget.should_stop():
            self._in_integers()

    def _sweep(self, points: np.ndarray, queries: np.ndarray) -> None:
        columns, m = np.concatenate([points.T, queries.T], axis=1).copy(), len(points)
        if not moderate(columns):
            return
        if len(columns) == 1:
            self.depths, self.open = on_a_line(points, self.weights, queries), self.open[:0]
        elif (digits := short_decimals(columns, EXACT_SPREAD // 2)) is not None:
            self._run(in_the_plane, digits.T[:m], digits.T[m:])
        else:
            # Powers of two scale without rounding.
            columns *= np.ldexp(1.0, -np.frexp(np.ptp(columns[:, :m], axis=1, keepdims=True))[1])
            # A point, a query and their difference are each rounded once, by a part in 2^53.
            noise = 2.0**-51 * np.abs(columns[:, :m]).max(initial=1)
            self._run(partial(in_the_plane, noise=noise), columns.T[:m], columns.T[m:])

    def _in_integers(self) -> None:
        """On a small lattice the shortcuts are exact, so ties are no obstacle."""
        m, d = self.tables.m, self.tables.d
        method: Shortcut
        if d == 2:
            method, spread = in_the_plane, EXACT_SPREAD
        elif enumeration_cost(m, d) < SEARCH_NANOSECONDS:
            with load_clock:
                from maxagree.depth.corners import by_corners
                from maxagree.depth.lattice import exact_spread, on_a_lattice

            method, spread = by_corners if d == 3 else on_a_lattice, exact_spread(d)
        else:
            return
        if (steps := self.tables.lattice(self.open, spread)) is not None:
            self._run(method, steps[:m], steps[m:])

    def _run(self, method: Shortcut, points: np.ndarray, queries: np.ndarray) -> None:
        """Apply a shortcut to the open queries, whose coordinates these are."""
        if len(queries) == 1:
            depths = method(points, self.weights, queries)
        else:
            depths, slowest = np.full(len(queries), DOUBTFUL), enumeration_cost(*points.shape)
            size = min(_BATCH_ENTRIES // points.size, _BATCH_QUERIES, len(queries) // self.threads)
            # No shortcut tries all the hyperplanes where they would take longer than this.
            size = max(min(size, int(LONGEST_NANOSECONDS / slowest) or size), 1)

            def answer(start: int) -> None:
                some = slice(start, start + size)
                depths[some] = method(points, self.weights, queries[some])

            self._for_each(answer, range(0, len(queries), size))
        self.depths[self.open] = depths
        self.open = self.open[depths == DOUBTFUL]

    def search(self, witness: bool) -> DepthBounds:
        """The open queries share the time. Those that it did not suffice for get what is left."""
        tables, size = self.tables, int(self.weights.sum())
        bounds = DepthBounds(self.depths, self.depths.copy(), [None] * tables.n)
        bounds.lower[self.open], bounds.upper[self.open] = 0, size
        waiting, shortest = self.open.tolist(), _SHORTEST_SEARCH

        def answer(place: int) -> None:
            share = self.budget.remaining() * self.threads / (len(waiting) - place)
            scope = self.budget.child(max(share, shortest))
            threads = max(self.threads // len(waiting), 1)
            self._search_one(waiting[place], bounds, witness, threads, scope)

        while waiting and not self.budget.should_stop():
            self._for_each(answer, range(len(waiting)))
            waiting = [k for k in waiting if bounds.lower[k] < bounds.upper[k]]
            if self.budget.time_limit == np.inf:
                break
            shortest *= 4
        return bounds

    def _search_one(
        self, k: int, bounds: DepthBounds, witness: bool, threads: int, budget: Budget
    ) -> None:
        """This is `solve` without its reductions and its report, which take as long as the rest."""
        with load_clock:
            from maxagree.solvers.engine import Options
            from maxagree.solvers.processing.postsolve import postsolve
            from maxagree.solvers.searching import search

        problem = DHem(self.tables.rays(k), self.weights)
        outcome = search(problem, "auto", Options(threads=threads), budget)
        bounds.lower[k] = max(bounds.lower[k], problem.size - outcome.bound)
        if (solution := outcome.solution) is None:
            return
        solution = postsolve(problem, solution, budget) if witness else solution
        if (depth := problem.size - problem.count(solution)) <= bounds.upper[k]:
            bounds.upper[k] = depth
            if witness:
                # Only copies of the query lie on a best boundary, or turning it would gain a point.
                w = [-entry for entry in solution.w]
                w[0] += not any(w)  # If all points are such copies, any direction will do.
                query = self.tables.exact[self.tables.m + k]
                bounds.halfspaces[k] = Halfspace(w, sum(map(mul, w, query)))

    def _for_each(self, work: Callable[[Item], None], items: Sequence[Item]) -> None:
        """Until the time is up. Ctrl-C is raised once the items that are running have stopped."""

        def in_time(item: Item) -> None:
            if not self.budget.should_stop():
                work(item)

        if self.threads == 1 or len(items) == 1:
            for item in items:
                in_time(item)
            return
        with ThreadPoolExecutor(self.threads) as pool:
            try:
                list(pool.map(in_time, items))
            except BaseException:
                self.budget.stop()
                raise


@cache
def _vertices() -> ModuleType:
    with load_clock:
        return import_module("maxagree.depth.vertices")

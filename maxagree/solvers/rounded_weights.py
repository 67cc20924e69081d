"""Solving a graph or a QUBO whose exact weights are too long for the engines, as floats are.

A search on weights that are rounded up gives a cut, and a bound that includes the rounding. What
is left is to show that no other cut is better by less than that. So the weights are rounded again,
each in the way that favours the rivals of this cut. If it still wins, it is optimal.

Otherwise some cuts are tied, or nearly so. The edges on which they all agree are contracted, and
the blocks of the smaller graph are solved in the same way, each with a finer rounding of its own.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import count
from typing import Any

import numpy as np

from maxagree.limits import MAX_TOTAL_WEIGHT
from maxagree.problems import QUBO, Assignment, MaxCut, Problem, Result, behaves_as
from maxagree.problems.constraint_arrays import ConstraintArrays
from maxagree.problems.constraints import Required, decline
from maxagree.reductions import Chain
from maxagree.reductions.qubo import RootVertex
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options
from maxagree.stopping import Stop

Search = Callable[[MaxCut, Options, Budget], Result]
"""Solves a graph whose weights are within the limit."""

_MEAN_WEIGHT = 2**24
"""Of a rounded edge. Near ties are rare with this many bits, and more slow the float bounds."""
_LARGEST_MULTIPLE = 10**5
"""How far to look for a unit of which every weight is nearly a multiple."""


def needs_rounding(problem: Problem) -> bool:
    return (
        behaves_as(problem, MaxCut) or behaves_as(problem, QUBO)
    ) and problem.weights.dtype == object


def solve_rounded(problem: Problem, options: Options, budget: Budget, search: Search) -> Result:
    """The result in the problem's exact weights. Only the first search has the checkpoint."""
    decline(problem, "the search on rounded weights", (Required,))
    to_graph = RootVertex() if isinstance(problem, QUBO) else Chain(source=MaxCut)
    reduced = to_graph.apply(problem)
    graph: Any = reduced.target
    unit = _unit(graph.weights)
    rounded_up = -(-graph.weights // unit)
    excess = int((unit * rounded_up - graph.weights).sum())
    offset = int(reduced.count(0))

    def exact_bound(bound: int) -> int:
        return min(unit * bound - offset, problem.size)

    def in_exact_weights(low: int, high: int) -> tuple[int, int]:
        at_least = max(unit * low - excess - offset, 0)
        return -1 if low < 0 else at_least, -1 if high < 0 else exact_bound(high)

    signed = (graph.edge_signs * rounded_up).astype(np.int64)
    rounded = MaxCut.of_arrays(graph.nodes, graph.edges, signed).subject_to(*graph.constraints)
    start = None if options.start is None else reduced.push_forward(options.start)
    first = search(rounded, replace(options, start=start), budget.child(translate=in_exact_weights))
    if first.solution is None:
        bound = None if first.bound is None else exact_bound(first.bound)
        return replace(first, problem=problem, bound=bound)

    known = [first.solution] if start is None else [first.solution, start]
    best, bound = max(known, key=graph.count), exact_bound(first.bound)
    if first.status == "optimal":
        standing = graph.count(best) - offset, bound
        scope = budget.child(translate=lambda low, high: standing)
        with suppress(Stop):
            best = _Ties(search, replace(options, checkpoint=None), scope).settle(graph, best)
            bound = graph.count(best) - offset
    return replace(
        first,
        problem=problem,
        solution=reduced.pull_back(best),
        bound=bound,
        route=(*(type(step.source).__name__ for step in reduced.steps), *first.route),
        seconds=budget.elapsed(),
        solver_bound=None,
        solver_optimal=False,
        interrupted=budget.interrupted,
    )


class _Ties:
    """Finds a cut of the greatest exact weight, given one that is nearly as good.

    Here weights are signed, and a cut is the array of the vertices' sides. `Stop` is raised if a
    search ends without a proof.
    """

    def __init__(self, search: Search, options: Options, budget: Budget) -> None:
        self._search, self._options, self._budget = search, options, budget

    def settle(self, graph: MaxCut, good: Assignment) -> Assignment:
        required = ConstraintArrays.of(graph).required
        weights = graph.edge_signs * graph.weights
        return Assignment(self._best(graph.edges, weights, good.as_array(graph.n), required))

    def _best(
        self, edges: np.ndarray, weights: np.ndarray, sides: np.ndarray, fixed: np.ndarray
    ) -> np.ndarray:
        """The best cut that agrees with this one on the fixed edges."""
        import networkx as nx

        from maxagree.solvers.formulas.quadratic import signed_components

        # After contracting the fixed edges, it remains to choose which groups change their side.
        labels, _ = signed_components(len(sides), edges[fixed], np.zeros(fixed.sum(), dtype=bool))
        group = np.unique(labels, return_inverse=True)[1]
        gains: Counter[tuple[int, int]] = Counter()
        changes = np.where(_is_cut(edges, sides), -weights, weights)
        for (u, v), gain in zip(np.sort(group[edges]).tolist(), changes.tolist(), strict=True):
            gains[u, v] += gain
        contracted = nx.Graph(pair for pair, gain in gains.items() if gain and pair[0] != pair[1])
        pairs, differ = [], []
        for block in nx.biconnected_component_edges(contracted):
            own = np.array([gains[min(pair), max(pair)] for pair in block], dtype=object)
            local = np.unique(block, return_inverse=True)[1].reshape(-1, 2)
            pairs += block
            differ += _is_cut(local, self._best_of_block(local, own)).tolist()
        ends = np.array(pairs, dtype=int).reshape(-1, 2)
        _, signs = signed_components(len(sides), ends, np.array(differ, bool))
        return sides ^ (signs < 0)[group]

    def _best_of_block(self, edges: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The best cut of a graph that no one vertex disconnects. The empty cut is a good one."""
        if len(edges) == 1:
            return np.array([False, weights[0] > 0])
        sides = np.zeros(edges.max() + 1, dtype=bool)
        if (short := _equivalent(weights)) is not None:
            return self._solve(edges, short, sides)
        disputed = np.zeros(len(edges), dtype=bool)
        for attempt in count():
            cut = _is_cut(edges, sides)
            rounded = _against(weights, cut, disputed)
            rival = self._solve(edges, rounded, sides)
            differing = _is_cut(edges, rival) != cut
            if rounded[_is_cut(edges, rival)].sum() == rounded[cut].sum():
                break
            if not differing[~disputed].any():
                break
            if attempt == 0:  # The empty cut may have been good only for a coarser rounding.
                sides = rival
            else:
                disputed |= differing
        if not disputed.any():
            return sides
        if not disputed.all():
            return self._best(edges, weights, sides, ~disputed)
        # Nothing can be contracted, so branch on whether the heaviest edge is cut.
        heaviest = np.arange(len(edges)) == np.abs(weights).argmax()
        other = sides ^ (np.arange(len(sides)) == edges[heaviest][0, 0])
        branches = [self._best(edges, weights, each, heaviest) for each in (sides, other)]
        return max(branches, key=lambda each: weights[_is_cut(edges, each)].sum())

    def _solve(self, edges: np.ndarray, weights: np.ndarray, start: np.ndarray) -> np.ndarray:
        self._budget.poll()
        kept = weights != 0
        graph = MaxCut.of_arrays(range(len(start)), edges[kept], weights[kept].astype(np.int64))
        options = replace(self._options, start=Assignment(start))
        result = self._search(graph, options, self._budget)
        if result.status != "optimal":
            raise Stop
        return result.solution.as_array(len(start))


def _unit(weights: np.ndarray) -> int:
    """What to divide the weights by. Their sum then leaves half of the limit for the rounding."""
    total = min(len(weights) * _MEAN_WEIGHT, MAX_TOTAL_WEIGHT // 2)
    return int(np.abs(weights).sum()) // total + 1


def _against(weights: np.ndarray, cut: np.ndarray, disputed: np.ndarray) -> np.ndarray:
    """Rounded weights that flatter each cut which differs from this one on an undisputed edge.

    The cut's own edges are rounded down, and the others up. A rival may lose less than one unit on
    each disputed edge, so a difference on any other edge gets a bonus that makes up for them all.
    Hence, if the best cut for these weights differs only on disputed edges, so does an optimal one.
    """
    unit, bonus = _unit(weights), int(disputed.sum())
    down, up = weights // unit, -(-weights // unit)
    return np.where(disputed, down, np.where(cut, down - bonus, up + bonus))


def _equivalent(weights: np.ndarray) -> np.ndarray | None:
    """Short weights that put all cuts in the same order, if these are nearly multiples of a unit.

    Such weights, like thirds in floats, give the most ties. As in Frank and Tardos's method, cuts
    are ordered by the multiples first, and then by the remainders, which cannot add up to a unit.
    """
    if _unit(weights) == 1:
        return weights
    largest, multiple = np.abs(weights).max(), 1
    for size in set(np.abs(weights).tolist()):
        ratio = Fraction(size, largest).limit_denominator(_LARGEST_MULTIPLE)
        multiple = math.lcm(multiple, ratio.denominator)
        if multiple > _LARGEST_MULTIPLE:
            return None
    multiples = (2 * multiple * weights + largest) // (2 * largest)
    remainders = multiple * weights - multiples * largest
    if np.abs(remainders).sum() >= largest:
        return None
    remainders //= math.gcd(*remainders.tolist()) or 1
    short = (np.abs(remainders).sum() + 1) * multiples + remainders
    return short if np.abs(short).sum() <= MAX_TOTAL_WEIGHT else None


def _is_cut(edges: np.ndarray, sides: np.ndarray) -> np.ndarray:
    return sides[edges[:, 0]] != sides[edges[:, 1]]

"""From a problem to an outcome: a first solution, the prices of the caps, and the search."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from math import comb

from maxagree.problems import DHem
from maxagree.problems.constraint_arrays import ConstraintArrays
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Outcome
from maxagree.solvers.engines.contingency.search import ContingencySearch
from maxagree.solvers.engines.contingency.subset_searches import IntegerSubsets, RealSubsets
from maxagree.solvers.engines.integer.table import Table
from maxagree.solvers.runtime import NOTHING, explore


def run(problem: DHem, options: Options, budget: Budget) -> Outcome:
    arrays = ConstraintArrays.of(problem)
    whole = replace(arrays, max_weight=arrays.max_weight or 0)
    table = Table.of(problem.points.numerators, problem.weights, whole, Fraction(0))
    subsets = (
        RealSubsets(problem, options.seed)
        if arrays.max_weight is None
        else IntegerSubsets(table, options.seed)
    )
    search = ContingencySearch(table, subsets, options.seed)
    first = NOTHING if options.start is None else subsets.found(options.start)
    effort = min(30, 1 + comb(table.dimension, table.max_features) // 20_000)
    first = search.exchange(first, 0, effort)
    if len(table.caps) > 1:
        search.set_prices(first)
    if options.proof:
        options.proof.begin("contingency", version=2)
        options.proof.line("prices", search.priced.prices)
    found, bound, nodes, notes = explore(search, first, options, budget)
    solution = subsets.solution(found) if found.count >= 0 else None
    return Outcome(solution, bound, notes, {"nodes": nodes})

"""The annealer's polynomial against a plain count, and its runs through `solve`."""

from itertools import product

import networkx as nx
import numpy as np

import maxagree as ma
from maxagree.solvers.engines import annealing
from maxagree.solvers.formulas.metropolis import Polynomial, anneal_under_caps
from maxagree.stopping import never


def test_the_sums_are_the_wrong_weights_of_the_formula_and_of_its_caps():
    for seed in range(30):
        rng = np.random.default_rng(seed)
        n, m = 1 + seed % 4, 1 + seed % 11
        clauses = rng.integers(1, n + 1, (m, 2)) * rng.choice([-1, 1], (m, 2))
        weights = rng.integers(1, 9, m)
        caps = [(np.flatnonzero(rng.random(m) < 0.5), most) for most in range(seed % 3)]
        polynomial = Polynomial.of(n, clauses, weights, caps, never)
        for start in product((0, 1), repeat=n):
            values, best = np.array([start, start])
            prices, noise = np.ones(1 + len(caps)), rng.standard_exponential(2 * n)
            sums = anneal_under_caps(
                polynomial, values, best, prices, np.full(3, 5.0), noise, False
            )
            wrong = weights * [all(values[abs(x) - 1] != (x > 0) for x in c) for c in clauses]
            assert sums.tolist() == [wrong.sum(), *(wrong[rows].sum() - k for rows, k in caps)]


def test_the_long_run_finds_a_planted_cut():
    graph = nx.random_regular_graph(8, 1000, seed=0)
    side = np.random.default_rng(0).choice([-1, 1], 1000).tolist()
    nx.set_edge_attributes(graph, {(u, v): -side[u] * side[v] for u, v in graph.edges}, "weight")
    nx.set_edge_attributes(graph, dict.fromkeys(list(graph.edges)[::10], 1), "weight")
    problem = ma.MaxCut(graph)
    planted = problem.cut(ma.Assignment([side[v] > 0 for v in problem.nodes]))
    result = ma.solve(problem, annealing.ENGINE, time_limit=0.3)
    assert planted <= result.cut <= result.cut_bound

"""Graphs and QUBOs whose weights have all the digits of floats are solved in those weights."""

import math
import random
from fractions import Fraction
from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest

import maxagree as ma
from maxagree.constraints import MaxErrors, Required

KINDS = {
    "all different": lambda rng, few: rng.gauss(0, 1),
    "a few values": lambda rng, few: rng.choice(few),
    "sevenths": lambda rng, few: rng.choice([-2, -1, 1, 2, 3, 5]) / 7,
    "near sums": lambda rng, few: rng.choice([0.1, 0.2, 0.1 + 0.2, 0.3, math.pi, -math.pi]),
    "far apart": lambda rng, few: rng.choice(few) * 10.0 ** rng.choice([-40, -20, 0, 9]),
    "last digits": lambda rng, few: rng.choice(few) * (1 + rng.randint(0, 3) * 2.0**-52),
}


def drawn(kind, seed):
    rng = random.Random(seed)
    n, few = rng.randint(3, 7), [rng.random(), rng.random()]
    ends = [(rng.randrange(n), rng.randrange(n)) for _ in range(rng.randint(4, 18))]
    return n, [(u, v, KINDS[kind](rng, few)) for u, v in ends]


def greatest_cut(n, edges, required=()):
    cuts = (
        sum(Fraction(repr(w)) for u, v, w in edges if x[u] != x[v])
        for x in product((0, 1), repeat=n)
        if all((x[edges[i][0]] != x[edges[i][1]]) == (edges[i][2] > 0) for i in required)
    )
    return max(cuts, default=None)


@pytest.mark.parametrize("kind", KINDS)
def test_cuts_agree_with_enumeration(kind):
    for seed in range(16):
        n, edges = drawn(kind, seed)
        required = [0, 1] if seed % 4 == 0 else []
        graph = ma.MaxCut.of_edges(range(n), edges)
        result = ma.solve(graph.subject_to(Required(required)) if required else graph)
        assert result.objective == result.objective_bound == greatest_cut(n, edges, required)


@pytest.mark.parametrize("kind", KINDS)
def test_qubos_agree_with_enumeration(kind):
    for seed in range(6):
        n, entries = drawn(kind, seed)
        least = min(
            sum(Fraction(repr(q)) * (1 if i == j else 2) for i, j, q in entries if x[i] and x[j])
            for x in product((0, 1), repeat=n)
        )
        result = ma.solve(ma.QUBO.of_entries(n, entries))
        assert result.objective == result.objective_bound == least


def test_many_independent_ties_do_not_multiply():
    weights = np.random.default_rng(0).random(40).tolist()
    triangles = [
        (u, v, w)
        for k, w in enumerate(weights)
        for u, v in combinations((0, 2 * k + 1, 2 * k + 2), 2)
    ]
    result = ma.solve(ma.MaxCut.of_edges(range(81), triangles))
    assert result.status == "optimal"
    assert result.cut == 2 * sum(Fraction(repr(w)) for w in weights)


def test_a_stopped_search_has_a_sound_bound_and_keeps_its_start():
    graph = nx.gnm_random_graph(30, 150, seed=1)
    rng = random.Random(1)
    nx.set_edge_attributes(graph, {edge: rng.gauss(0, 1) for edge in graph.edges}, "weight")
    problem, seen = ma.MaxCut(graph), []
    best = ma.solve(problem, progress=seen.append)
    assert best.status == "optimal"
    assert all(each.count <= best.count <= each.bound for each in seen)
    stopped = ma.solve(problem, time_limit=0, start=best)
    assert stopped.cut == best.cut <= stopped.cut_bound


def test_a_cap_on_scaled_weights_is_refused():
    graph = ma.MaxCut([[0, 1 / 3, 100], [0, 0, 1], [0, 0, 0]])
    with pytest.raises(ma.InputError, match="does not take MaxErrors"):
        ma.solve(graph.subject_to(MaxErrors(1, [0])))

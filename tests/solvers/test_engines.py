"""The same tests for every engine in the list, on every class that it takes."""

import csv
import random
import signal
from fractions import Fraction
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import maxagree as ma
from maxagree.problems import PROBLEMS
from maxagree.solvers.registry import ENGINES
from maxagree.solvers.routing import _route

import oracle

CASES = Path(__file__).parents[1] / "cases"


def small(name, seed):
    """A tiny instance that is full of ties, and a function from a margin to its true optimum."""
    rng = random.Random(seed)
    m, d = rng.randint(1, 8), rng.randint(1, 2 if name == "bsh" else 3)
    weights = [rng.choice([1, 1, 2, 5]) for _ in range(m)]
    if name == "max2sat":
        clauses = [rng.choices([-4, -3, -2, -1, 1, 2, 3, 4], k=rng.randint(1, 2)) for _ in weights]
        return ma.MaxE2Sat(5, clauses, weights), lambda mu: oracle.max2sat(5, clauses, weights)
    if name == "maxcut":
        edges = [(rng.randint(1, 5), rng.randint(1, 5)) for _ in weights]
        both = [clause for u, v in edges for clause in ((u, v), (-u, -v))]
        return ma.MaxCut(nx.MultiGraph(edges)), lambda mu: oracle.max2sat(5, both) - m
    rows = [[Fraction(rng.randint(-2, 2), 2) for _ in range(d)] for _ in weights]
    if name == "dob":
        return ma.DOB(rows, 1, weights), lambda mu: oracle.dob(rows, 1, weights, mu)
    if name == "dhem":
        return ma.DHem(rows, weights), lambda mu: oracle.dhem(rows, weights, mu**2)
    labels = rng.choices([-1, 1], k=m)
    truth = oracle.bsh if name == "bsh" else oracle.bshh
    return PROBLEMS[name](rows, labels, weights), lambda mu: truth(rows, labels, weights, mu**2)


def methods_for(problem, margin=0):
    able = (
        e for e in ENGINES.values() if _route(problem, e.name, ma.Margin.of(margin), ()) is not None
    )
    return ["auto", *(engine.name for engine in able)]


SETTINGS = [
    (name, method, margin)
    for name in PROBLEMS
    if name != "qubo"  # It has tests of its own, with every method.
    for margin in ([0] if name.startswith("max") else [0, Fraction(3, 10)])
    for method in methods_for(small(name, 0)[0], margin)
]


@pytest.mark.parametrize(("name", "method", "margin"), SETTINGS, ids=str)
def test_it_agrees_with_the_oracle_and_its_certificate_checks(name, method, margin, tmp_path):
    for seed in range(15):
        problem, truth = small(name, seed)
        proof = tmp_path / f"{seed}.cert"
        result = ma.solve(problem, method, margin, certificate=proof)
        assert result.count == problem.count(result.solution, margin) == truth(margin), seed
        assert result.status == "optimal" or method == "milp", seed
        if proof.exists():
            assert ma.check_certificate(problem, proof, margin=margin) == result.count, seed
        else:
            assert result.method in ("milp", "brute", "rc2")
            assert "no certificate" in result.notes[-1]


def stated_cases():
    with (CASES / "expected.tsv").open() as table:
        return [row[:3] for row in csv.reader(table, delimiter="\t") if row[2].isdigit()]


@pytest.mark.parametrize(("file", "name", "count"), stated_cases())
def test_the_hard_cases_give_their_stated_counts(file, name, count):
    problem = ma.read(CASES / file, name)
    for method in methods_for(problem):
        result = ma.solve(problem, method, time_limit=0.5 if method == "milp" else None)
        assert result.count <= int(count) <= result.bound, method
        assert result.status == "optimal" or method == "milp", method


def hard(name):
    """An instance that no engine could finish."""
    rng = np.random.default_rng(0)
    if name == "max2sat":
        return ma.MaxE2Sat(400, rng.integers(1, 401, (5000, 2)) * rng.choice([-1, 1], (5000, 2)))
    points = rng.normal(size=(400, 12)).round(3)
    return ma.DOB(points, 3) if name == "dob" else ma.BSH(points, rng.choice([-1, 1], 400))


HARD = [(name, method) for name in ("bsh", "dob", "max2sat") for method in methods_for(hard(name))]


@pytest.mark.parametrize(("name", "method"), HARD)
@pytest.mark.parametrize("limit", [0, 0.2])
def test_a_time_limit_gives_a_stopped_result_and_no_certificate(name, method, limit, tmp_path):
    problem = hard(name)
    result = ma.solve(problem, method, time_limit=limit, certificate=tmp_path / "proof")
    assert result.status == "stopped"
    assert result.count < result.bound <= problem.size
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("name", "method"), HARD)
def test_ctrl_c_gives_the_best_so_far(name, method):
    problem, pressed = hard(name), []
    ma.solve(problem, method, time_limit=0.2)  # Ctrl-C while compiling raises instead.

    def press_once(*progress):
        if not pressed:
            pressed.append(True)
            signal.raise_signal(signal.SIGINT)

    result = ma.solve(problem, method, time_limit=60, progress=press_once)
    assert result.interrupted
    assert result.status == "stopped"
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


@pytest.mark.parametrize("seed", range(12))
def test_the_optimum_does_not_depend_on_how_the_data_is_written(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(-3, 4, (40, 3)), rng.choice([-1, 1], 40)
    order, columns = rng.permutation(40), rng.permutation(3)
    shear = np.array([[1, 7, -3], [0, 10**12, 5], [0, 0, Fraction(1, 10**9)]], dtype=object)
    turn = np.array([[3, 4, 0], [4, -3, 0], [0, 0, 5]], dtype=object) * Fraction(1, 5)
    for build, moved in (
        (ma.BSH, X @ shear + [10**15, Fraction(1, 3), 0]),
        (ma.BSHH, X @ shear),
        (lambda P, y: ma.DHem(P), X @ shear),
        (lambda P, y: ma.DOB(P, radius=3), X @ turn + [10**15, Fraction(1, 3), 0]),
    ):
        same = [(X, y), (X[order], y[order]), (X[:, columns], y), (X, -y), (moved, y)]
        results = [ma.solve(build(*data)) for data in same]
        twice = ma.solve(build(np.vstack([X, X]), np.hstack([y, y])))
        assert {result.status for result in (*results, twice)} == {"optimal"}
        assert {2 * result.count for result in results} == {twice.count}


def test_a_method_that_does_not_apply_names_those_that_do():
    with pytest.raises(ma.InputError, match="does not solve .* use auto, boxes, brute, conflicts"):
        ma.solve(ma.DOB([0, 1]), "cones")


def test_a_large_table_gets_a_fair_answer_even_with_no_time():
    rng = np.random.default_rng(0)
    y = rng.choice([-1, 1], 30_000)
    X = (rng.normal(size=(30_000, 4)) + y[:, None] + 50).round(3) * [1, 1000, 1, 1]
    assert ma.solve(ma.BSH(X.round(3), y), time_limit=0).profit > 0.95

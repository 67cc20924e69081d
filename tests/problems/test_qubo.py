"""QUBO, against x'Qx in fractions over every x."""

import gzip
import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy.sparse import csr_array

import maxagree as ma
from maxagree.constraints import Required


def value(Q, x):
    return sum(Fraction(str(q)) * x[i] * x[j] for i, row in enumerate(Q) for j, q in enumerate(row))


def drawn(seed):
    """A matrix that need not be symmetric, a sense, and the optimum."""
    rng = random.Random(seed)
    n, entries = rng.randint(1, 6), rng.choice([(0, 0, 1, -1), range(-9, 10), (0, 0.5, -0.25, 3)])
    Q = [rng.choices(entries, k=n) for _ in range(n)]
    Q[0][0] = rng.choice([1, -2])
    best = rng.choice([min, max])
    return Q, best.__name__, best(value(Q, x) for x in product((0, 1), repeat=n))


@pytest.mark.parametrize("method", ["auto", "brute", "clauses", "sdp", "milp"])
def test_every_method_finds_the_best_value(method):
    for seed in range(8 if method == "milp" else 40):
        Q, sense, optimum = drawn(seed)
        result = ma.solve(ma.QUBO(Q, sense), method)
        assert result.objective == value(Q, result.solution.assignment) == optimum
        assert result.sense == sense
        assert result.objective_bound == optimum or method == "milp"


def test_a_certificate_proves_the_optimum_and_no_more(tmp_path):
    path = tmp_path / "proof"
    for seed in range(30):
        Q, sense, optimum = drawn(seed)
        qubo = ma.QUBO(Q, sense)
        result = ma.solve(qubo, certificate=path)
        assert qubo.objective_at(ma.check_certificate(qubo, path)) == optimum
        *steps, _ = gzip.decompress(path.read_bytes()).splitlines()
        path.write_bytes(gzip.compress(b"\n".join([*steps, b"end %d\n" % (result.count - 1)])))
        with pytest.raises(ma.ProofError):
            ma.check_certificate(qubo, path)


def test_the_cut_of_the_reduced_graph_is_the_value_of_every_x():
    for seed in range(20):
        Q, sense, _ = drawn(seed)
        reduced = ma.chain("qubo", "maxcut").apply(ma.QUBO(Q, sense))
        for sides in reduced.target.solutions():
            x = reduced.pull_back(sides).assignment
            assert reduced.target.cut(sides) == value(Q, x) * (1 if sense == "max" else -1)


def test_all_ways_to_give_the_matrix_agree():
    symmetric = np.array([[4, -5, 0], [-5, 7, 0], [0, 0, 2]])
    qubo = ma.QUBO(symmetric)
    assert qubo == ma.QUBO(csr_array(symmetric)) == ma.QUBO([[4, -10, 0], [0, 7, 0], [0, 0, 2]])
    assert qubo == ma.QUBO({(0, 0): 4, (1, 0): -10, (1, 1): 7, (2, 2): 2})
    assert qubo.entries() == [(0, 0, 4), (0, 1, -5), (1, 1, 7), (2, 2, 2)]
    assert qubo == ma.QUBO.of_entries(3, qubo.entries()) != ma.QUBO(symmetric, "max")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ma.QUBO([[1, 2]]), "must be square"),
        (lambda: ma.QUBO([[1]], "least"), "sense is 'min' or 'max'"),
        (lambda: ma.QUBO([[0, 1], [-1, 0]]), "no terms"),
        (lambda: ma.QUBO([[float("inf")]]), "row 1, column 1"),
        (lambda: ma.QUBO({("a", "b"): 1}), "not a pair of positions"),
        (lambda: ma.QUBO.of_entries(2, [(0, 2, 1)]), "positions from 0 to 1"),
        (lambda: ma.QUBO([[2**53]]), "more than the limit"),
        (lambda: ma.QUBO([[1]]).subject_to(Required([0])), "no constraints"),
    ],
)
def test_bad_input_is_refused(make, message):
    with pytest.raises(ma.InputError, match=message):
        make()

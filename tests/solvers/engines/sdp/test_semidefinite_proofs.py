import random

import networkx as nx
import numpy as np
import pytest
from structured_formulas import check_lines, read_lines
from weighted_formulas import random_cut

import maxagree as ma
from maxagree.proofs.semidefinite import is_positive_semidefinite
from maxagree.solvers.engines.sdp import ENGINE


def certificate(problem, path, **parameters):
    count = ma.solve(problem, ENGINE.tuned(**parameters), certificate=path).count
    return count, read_lines(path)


@pytest.mark.parametrize("heaviest", [1, 10**13])
def test_no_mutation_proves_less_than_the_optimum(heaviest, tmp_path):
    problem, path, rng = random_cut(3, 34, 300, heaviest), tmp_path / "proof", random.Random(0)
    count, lines = certificate(problem, path, most_rounds=2 if heaviest == 1 else 20)
    assert {"h", "d", "m" if heaviest == 1 else "e"} <= {words[0] for words in lines}
    lines[-1] = ["end", count - 1]
    for _ in range(100):
        changed = [list(words) for words in lines]
        words = rng.choice([words for words in changed[1:-1] if len(words) > 1])
        k = rng.randrange(1, len(words))
        old = int(words[k])
        words[k] = rng.choice([old + 1, old - 1, -old, 2 * old, old + 2**30, 2**63, -(2**64)])
        if rng.random() < 0.2:
            changed.remove(words)
        with pytest.raises(ma.ProofError, match="line"):
            check_lines(problem, path, changed)


def test_a_dual_that_is_moved_a_little_is_refused(tmp_path):
    problem, path = random_cut(0, 30, 200), tmp_path / "proof"
    count, lines = certificate(problem, path)
    assert check_lines(problem, path, lines) == count
    dual = next(words for words in lines if words[0] == "d")
    dual[3:] = [int(y) + abs(int(y)) // 10**5 for y in dual[3:]]
    with pytest.raises(ma.ProofError, match="the dual is not feasible"):
        check_lines(problem, path, lines)


@pytest.mark.parametrize(
    ("leaf", "message"),
    [
        (["h 2 1 0 2"], "odd size"),
        (["h 3 -1 0 2 4"], "negative"),
        (["h 3 1 0 1 4"], "repeated"),
        (["h 3 1 0 2 10"], "no such literal"),
        (["h 3 1 0 2"], "incomplete"),
        (["e 1 1 1 1 1 0"], "signs"),
        (["e -1 1 1 1 1 1"], "negative"),
        (["d 63 1 0 0 0 0 0"], "too large"),
        (["d 0 0 0 0 0 0 0"], "out of range"),
        (["m 0 0"], "no such pair"),
        (["m 5 0"], "no such pair"),
        (["m 1 0", "x"], "is missing"),
        (["x"], "but less is claimed"),
    ],
)
def test_each_rule_is_checked(leaf, message, tmp_path):
    problem, path = ma.MaxCut(nx.complete_graph(5)), tmp_path / "proof"
    count, lines = certificate(problem, path)
    written = [*lines[:2], ["job 0"], ["s"], *([text] for text in leaf), ["end", count]]
    with pytest.raises(ma.ProofError, match=message):
        check_lines(problem, path, written)


def test_only_semidefinite_matrices_pass():
    rng = np.random.default_rng(0)
    for n in (1, 2, 7, 60):
        factor = rng.integers(-(2**16), 2**16, (n, n - 1))
        singular, identity = factor @ factor.T, np.eye(n, dtype=np.int64)
        assert not is_positive_semidefinite(singular - identity)
        assert is_positive_semidefinite(singular + 4 * n * (n + 1) * identity)

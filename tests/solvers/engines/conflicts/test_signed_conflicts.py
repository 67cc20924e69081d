"""Conflicts that lean on a node's dropped rows being wrong."""

import random

import numpy as np
import pytest
from conflict_cases import mutated, proved, steps_of

import maxagree as ma
from maxagree.constraints import MaxErrors, MaxFeatures, Signs
from maxagree.proofs.stream import ProofError
from maxagree.solvers.engines.conflicts import COVERING, ENGINE

import oracle

BRANCHING = {"plain_branchings": 0, "most_rounds": 1, "most_tries": 2}
"""Even a small instance then branches at once, and counts as a large search."""
SIGNED_AT_ONCE = ENGINE.tuned(**BRANCHING)


def tied_rows(seed):
    rng = np.random.default_rng(seed)
    return rng.integers(-1 - seed % 3, 2 + seed % 3, (16, 3)).tolist(), rng.integers(1, 4, 16)


def model_optimum(result, signed):
    z = (np.arange(2**16)[:, None] >> np.arange(16) & 1).astype(bool)
    for right, wrong in [(rows, ()) for rows in result.details["conflicts"]] + signed:
        z = z[~z[:, right].all(axis=1) | z[:, wrong].any(axis=1)]
    for i, j in result.details["twins"]:
        z = z[z[:, i] == z[:, j]]
    return (z @ result.problem.weights).max()


def test_the_plain_conflicts_of_method_covering_prove_the_optimum():
    for seed in range(10):
        result = ma.solve(ma.DHem(*tied_rows(seed)), COVERING.tuned(**BRANCHING))
        assert model_optimum(result, []) == result.count


def test_the_optimum_the_certificate_and_the_model_match_brute_force(tmp_path):
    signed = 0
    for seed in range(10):
        rows, weights = tied_rows(seed)
        problem, best = ma.DHem(rows, weights), oracle.dhem(rows, weights.tolist())
        result = ma.solve(problem, SIGNED_AT_ONCE, certificate=tmp_path / "proof")
        assert result.count == result.bound == best
        assert ma.check_certificate(problem, tmp_path / "proof") == best
        signed += len(result.details.get("signed_conflicts", ()))
        assert model_optimum(result, result.details.get("signed_conflicts", [])) == best
        model = str(problem.formulate(model="covering", conflicts=result))
        assert ("signed1 " in model) == ("signed_conflicts" in result.details)
    assert signed > 20


def test_caps_agree_with_the_cone_search(tmp_path):
    for seed in range(6):
        problem = ma.DHem(*tied_rows(seed)).subject_to(MaxErrors(3, range(6)))
        result = ma.solve(problem, SIGNED_AT_ONCE, certificate=tmp_path / "proof")
        assert result.bound == ma.solve(problem, "cones").count
        assert result.bound == ma.check_certificate(problem, tmp_path / "proof")


def test_no_mutation_proves_a_false_bound(tmp_path):
    rng, refused = random.Random(0), 0
    for seed in range(4):
        problem = ma.DHem(*tied_rows(seed))
        best, steps = steps_of(problem, 0, tmp_path / "proof", SIGNED_AT_ONCE)
        for _ in range(40):
            try:
                assert proved(problem, 0, mutated(steps, rng)) >= best
            except ProofError:
                refused += 1
    assert refused > 40


FAN = ma.DHem([[1, 0], [0, 1], [1, 1], [-1, 0], [0, 0]])
DROP_2 = ["job 0", "split 0 2", "job 1", "close 0", "job 2"]
SIGNED = "conflict 0 1 1 1 2 -1"


def test_a_dropped_row_may_be_negated():
    steps = ["job 0", "split 0 2", "job 2", SIGNED, "pack 0 1 0 1", "close 0", "job 1"]
    assert proved(FAN, 0, [*steps, "conflict 0 1 3 1", "pack 0 1 0 1", "close 0"]) == 3


@pytest.mark.parametrize(
    ("problem", "margin", "steps"),
    [
        (FAN, 0, [SIGNED]),
        (FAN, 0, ["split 0 2", SIGNED]),  # It would hold for the sibling too.
        (FAN, 0, ["job 0", "split 0 2", "job 1", SIGNED]),
        (FAN, 0, ["job 0", "split 0 4", "job 2", "conflict 4 -1"]),
        (FAN, "1/10", [*DROP_2, SIGNED]),
        (FAN.subject_to(Signs(["x1"])), 0, [*DROP_2, SIGNED]),
        (FAN.subject_to(MaxFeatures(1)), 0, [*DROP_2, SIGNED]),
        (ma.DOB([[0], [3], [1]]), 0, [*DROP_2, SIGNED]),
    ],
)
def test_no_other_weight_may_be_negative(problem, margin, steps):
    with pytest.raises(ProofError, match="negative"):
        proved(problem, margin, steps)

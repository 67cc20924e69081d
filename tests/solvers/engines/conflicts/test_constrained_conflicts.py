import random

import numpy as np
import pytest
from conflict_cases import mutated, proved, steps_of
from constrained import GEOMETRIC, assert_proved, draw

import maxagree as ma
from maxagree.constraints import Linear, MaxErrors, MaxFeatures, Required, Signs
from maxagree.proofs.stream import ProofError
from maxagree.solvers.engines.conflicts import ENGINE, gordan_oracle, margin_oracle
from maxagree.solvers.engines.conflicts.relaxation import Relaxation
from maxagree.solvers.engines.conflicts.separation import Cut, Oracle, violated

TAKEN = (Required, MaxErrors, Signs, Linear, MaxFeatures)
ORACLES = (gordan_oracle.GordanOracle, margin_oracle.MarginOracle)


def assert_certified(problem, margin, optimum, path):
    result = ma.solve(problem, "conflicts", margin, certificate=path)
    assert_proved(result, optimum)
    assert result.count == optimum or "irrational" in result.notes[0]
    assert ma.check_certificate(problem, path, margin=margin) == optimum


@pytest.mark.parametrize("with_margin", [False, True])
@pytest.mark.parametrize("kind", GEOMETRIC)
def test_random_constraints_agree_with_brute_force(kind, with_margin, tmp_path):
    for seed in range(15):
        assert_certified(*draw(kind, seed, TAKEN, with_margin), tmp_path / "proof")


@pytest.mark.parametrize("fault", ["blind", "lying", "no LP", "unreliable"])
def test_no_constraint_rests_on_a_float(fault, tmp_path, monkeypatch):
    def invent(self, x, free, rows, tries, wrong=None):
        subsets = (self.rng.permutation(rows)[: self.rng.integers(1, 4)] for _ in range(tries))
        return violated([*map(Cut.conflict, subsets)], x) if fault == "lying" else []

    for oracle in ORACLES:
        monkeypatch.setattr(oracle, "improved", lambda self, start: iter(()))
        if fault in ("blind", "lying"):
            monkeypatch.setattr(oracle, "rounded", lambda self, x: np.arange(0))
            monkeypatch.setattr(oracle, "separate", invent)
            monkeypatch.setattr(oracle, "_guess", lambda self, rows: (None, rows[:1]))
    if fault == "no LP":
        monkeypatch.setattr(Relaxation, "_run", lambda self: False)
    if fault == "unreliable":
        monkeypatch.setattr(Oracle, "floats_unreliable", True)
        monkeypatch.setattr(gordan_oracle.GordanOracle, "_guessed_conflicts", lambda *_: [])
    for seed in range(100, 124):
        kind = ("bsh", "dhem", "dob")[seed % 3]
        assert_certified(*draw(kind, seed, TAKEN, seed % 4 > 1), tmp_path / "proof")


@pytest.mark.parametrize(
    "constraints",
    [
        [Signs(["x1", "x2"], ["x3"]), Required([0, 1, 2])],
        [MaxErrors(1, range(12)), MaxErrors(4, range(8, 24))],
        [MaxFeatures(2), Linear({"x1": 1, "x2": -1}, ">="), Signs(["x2"]), MaxErrors(2, range(9))],
        [MaxFeatures(3), Linear({"x1": 1, "x3": 2, "x4": -1}, "==")],
    ],
)
def test_larger_trees_agree_with_the_cone_search(constraints, tmp_path):
    rng = np.random.default_rng(7)
    table = ma.BSH(rng.integers(-4, 5, (36, 4)), rng.choice([-1, 1], 36), rng.integers(1, 3, 36))
    problem = table.subject_to(*constraints)
    assert_certified(problem, 0, ma.solve(problem, "cones").count, tmp_path / "proof")


def test_no_mutation_proves_a_false_bound_under_constraints(tmp_path):
    rng, refused, tags = random.Random(0), 0, set()
    for seed in range(200, 250):
        always = [(MaxErrors,), (MaxFeatures, Linear)][seed % 2]
        problem, margin, best = draw("dhem", seed, TAKEN, seed % 3 == 0, always=always, rows=10)
        if seed % 10 == 0:  # A cap seldom has a price in so small a table.
            rays = ma.DHem(np.random.default_rng(seed).integers(-9, 10, (16, 2)), [1] * 8 + [3] * 8)
            problem, margin = rays.subject_to(MaxErrors(2, range(8))), 0
            best = ma.solve(problem, "brute").count
        _, steps = steps_of(problem, margin, tmp_path / "proof", ENGINE.tuned(most_rounds=0))
        tags |= {step.split()[0] for step in steps}
        for _ in range(25 * bool(steps and best is not None)):
            try:
                assert proved(problem, margin, mutated(steps, rng)) >= best
            except ProofError:
                refused += 1
    assert refused > 200
    assert tags >= {"caps", "price", "feature"}


CROSS = ma.DHem([[1, 0], [0, 1], [-1, 0], [0, -1]], [1, 1, 3, 3])
OPPOSITE = ["conflict 0 1 2 1", "conflict 1 1 3 1"]


@pytest.mark.parametrize(
    ("constraint", "steps", "bound"),
    [
        (Signs(["x1"]), ["conflict 2 1 4 1", "force 0 0"], 5),
        (Required([0]), ["caps 0", *OPPOSITE, "force 0 0"], 5),
        (Required([0, 2]), ["caps 0", *OPPOSITE, "force 0 0"], -1),
        (MaxErrors(1, [0, 1]), [*OPPOSITE, "price 1 2", "pack 0 1 0 3 1 3"], 4),
        (MaxErrors(1, [0, 1]), [*OPPOSITE, "pack 0 1 0 3 1 3"], 6),
        (MaxFeatures(0), ["conflict 2 1", "force 0 0"], 5),
    ],
)
def test_what_a_written_proof_proves_under_a_constraint(constraint, steps, bound):
    assert proved(CROSS.subject_to(constraint), 0, steps) == bound


@pytest.mark.parametrize(
    ("constraint", "steps", "cause"),
    [
        (Signs(["x1"], ["x1"]), ["conflict 4 1 5 1"], "all zero"),
        (Signs(["x1"]), ["conflict 0 1 4 -1"], "negative"),
        (Signs(["x1"]), ["clique 2 4"], "no such row"),
        (Signs(["x1"]), ["feature 0 0"], "not a free feature"),
        (MaxErrors(1, [0, 1]), ["price 1 -1"], "negative"),
        (MaxErrors(1, [0, 1]), ["price 2 1"], "no such cap"),
        (MaxFeatures(1), ["feature 0 0", "feature 2 1"], "not a free feature"),
        (MaxFeatures(1), ["job 0", "feature 0 0", "job 2", "conflict 0 1"], "do not show"),
        (MaxFeatures(1), ["feature 0 0", "conflict 0 1"], "do not show"),
    ],
)
def test_a_false_step_under_a_constraint_is_named(constraint, steps, cause):
    with pytest.raises(ProofError, match=cause):
        proved(CROSS.subject_to(constraint), 0, steps)


def test_an_inequality_may_hold_with_equality_at_a_margin():
    rays = ma.DHem([[3, -4], [1, 0]]).subject_to(Signs(["x2"]))
    assert ma.solve(rays, "conflicts", "3/5").count == 2
    assert ma.solve(rays, "conflicts", "0.6000000001").bound == 1


def test_auto_takes_conflicts_only_in_many_dimensions():
    rng = np.random.default_rng(0)
    features = rng.integers(-50, 50, (60, 12))
    wide = ma.BSH(features, np.where(features[:, :2].sum(axis=1) > 0, 1, -1))
    assert ma.solve(wide.subject_to(Signs(["x3"], ["x1"])), target=0).method == "conflicts"
    assert (
        ma.solve(wide.subject_to(MaxFeatures(10), Signs([], ["x1"])), target=0).method
        == "conflicts"
    )
    assert ma.solve(wide.subject_to(MaxFeatures(2))).method != "conflicts"

import random

import numpy as np
import pytest
from conflict_cases import KINDS, case, mutated, proved, steps_of

from maxagree.problems import DOB, DHem
from maxagree.proofs.stream import ProofError
from maxagree.solvers.engines.conflicts import ENGINE


@pytest.mark.parametrize("kind", KINDS)
def test_no_mutation_proves_a_false_bound(kind, tmp_path):
    rng, refused = random.Random(0), 0
    for seed in range(200, 215):
        problem, margin, best = case(kind, seed)
        _, steps = steps_of(problem, margin, tmp_path / "proof", ENGINE.tuned(most_rounds=0))
        for _ in range(40 * bool(steps)):
            try:
                assert proved(problem, margin, mutated(steps, rng)) >= best
            except ProofError:
                refused += 1
    assert refused > 50


def test_a_branch_cannot_be_left_out_or_closed_early(tmp_path):
    problem = DHem(np.random.default_rng(3).integers(-99, 100, (36, 5)))
    bound, steps = steps_of(problem, 0, tmp_path / "proof")
    assert proved(problem, 0, steps) == bound
    last_job = max(k for k, step in enumerate(steps) if step.startswith("job"))
    with pytest.raises(ProofError, match="is missing"):
        proved(problem, 0, steps[:last_job])
    assert proved(problem, 0, [*steps[: last_job + 1], "close 0"]) > bound


TRIANGLE = DHem([[1, 0], [0, 1], [-1, -1], [1, 1]])
CONFLICT = "conflict 0 1 1 1 2 1"


@pytest.mark.parametrize(
    ("steps", "bound"),
    [
        ([], 4),
        ([CONFLICT, "pack 0 1 0 1"], 3),
        ([CONFLICT, "pack 0 1 0 1000"], 4),  # An overloaded row is charged for.
        (["pack 0 1", "fix 1", CONFLICT, "force 0 0", "close 0"], 3),
        (["pack 0 1", "fix 0"], 4),
        (["split 0 2", "close 2"], 4),
        (["conflict 2 1 3 1", "split 0 2", "force 1 0"], 3),
        (["job 0", CONFLICT, "inherit 0", "job 1", "pack 0 1 -1 1", "close 0"], 3),
        (["job 0", "split 0 2", "job 2", "close 0", "job 1", "close 0"], 4),
    ],
)
def test_what_a_written_proof_proves(steps, bound):
    assert proved(TRIANGLE, 0, steps) == bound


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        (["conflict 0 1 1 1 2 2"], "line 2: the weights do not show"),
        (["conflict 0 1 1 1 3 -1"], "negative"),
        (["conflict 0 0"], "all zero"),
        (["conflict 2 1 -1 1"], "no such row"),
        (["conflict 2 2 3 1 3 1"], "repeated"),
        (["clique 0 1"], "fits with"),
        ([CONFLICT, "pack 0 1 0 -1"], "line 3: a multiplier is negative"),
        ([CONFLICT, "pack 0 0 0 1"], "SCALE"),
        ([CONFLICT, "force 0 0"], "do not fill"),
        (["split 0 1", "split 1 1"], "not free"),
        (["split 0 1", "close 0"], "no such open node"),
        (["fix 3"], "found 'fix'"),
        (["job 0", CONFLICT, "job 1", "pack 0 1 -1 1"], "no such cut"),
        (["job 0", CONFLICT, "inherit 0", "job 1", "pack 0 1 0 1"], "no such cut"),
    ],
)
def test_a_false_step_is_named(steps, cause):
    with pytest.raises(ProofError, match=cause):
        proved(TRIANGLE, 0, steps)


@pytest.mark.parametrize("cut", ["conflict 0 1000 1 1000", "clique 0 1"])
@pytest.mark.parametrize(
    ("problem", "margin", "conflict"),
    [
        (DOB([[0], [2]]), 0, True),  # The ball is open,
        (DOB([[0], ["1.99"]]), 0, False),
        (DOB([[0], [1]]), "1/2", False),  # but a margin of exactly mu counts.
        (DOB([[0], ["1.01"]]), "1/2", True),
        (DHem([[1, 0], [0, 1]]), "sqrt(1/2)", False),
        (DHem([[1, 0], [0, 1]]), "sqrt(0.51)", True),
        (DOB([[1, 0], [0, 1]], of_rays=True), "1-sqrt(1/2)", False),
        (DOB([[1, 0], [0, 1]], of_rays=True), "1-sqrt(0.49)", True),
    ],
)
def test_ties_fall_on_the_right_side(cut, problem, margin, conflict):
    if conflict:
        assert proved(problem, margin, [cut, "pack 0 1 0 1"]) == 1
    else:
        with pytest.raises(ProofError):
            proved(problem, margin, [cut])

"""The cone search with a margin: ties, certificates, and what its checker must refuse."""

import gzip
import random
from fractions import Fraction

import numpy as np
import pytest
from margin_ties import tied_problem
from test_cone_proofs import check, mutants

import maxagree as ma
from maxagree.constraints import Required
from maxagree.solvers.engines.cones import ENGINE

import oracle

UNAIDED = ENGINE.tuned(heuristics=False)
"""The heuristic often finds the optimum, which would hide a cone cut off wrongly."""


def lines_of(path):
    return gzip.decompress(path.read_bytes()).decode().splitlines()


def certified(problem, margin, path, method=UNAIDED, **options):
    result = ma.solve(problem, method, margin, certificate=path, **options)
    assert check(problem, lines_of(path), margin=margin) == result.bound
    return result


@pytest.mark.parametrize("block", range(4))
def test_rows_at_the_margin_agree_with_the_brute_force(block, tmp_path):
    # With short slices, jobs must carry the rows that conflicts have kept or dropped.
    method = UNAIDED.tuned(slice=0.001 if block % 2 else None)
    for seed in range(12 * block, 12 * block + 12):
        problem, margin, truth = tied_problem(seed)
        result = certified(problem, margin, tmp_path / "proof", method)
        assert result.bound == truth, seed
        if result.count < truth:
            assert "irrational" in result.notes[0], seed
            assert result.count == ma.solve(problem, "conflicts", margin).count, seed


def test_the_best_set_may_be_one_direction(tmp_path):
    rays = ma.DHem([[4, 0, 3], [-4, 0, 3], [0, 4, 3], [0, -4, 3], [0, 0, -1]])
    assert certified(rays, "3/5", tmp_path / "proof").solution.w == (0, 0, 1)
    assert certified(rays, Fraction(3, 5) + Fraction(1, 10**60), tmp_path / "proof").count == 2


def test_an_irrational_tie_keeps_its_bound(tmp_path):
    rays = ma.DHem([[1, 0, 0, 0], [0, 1, 1, 0], [0, 1, -1, 0], [0, 0, 0, 1]])
    result = certified(rays, "1/2", tmp_path / "proof")
    assert (result.count, result.bound, "irrational" in result.notes[0]) == (3, 4, True)


@pytest.mark.parametrize("seed", range(8))
def test_larger_instances_agree_with_the_conflict_search(seed, tmp_path):
    rng = np.random.default_rng(seed)
    X = rng.integers(-3, 4, (40, 2)) * [1, 10 ** (seed % 3)]
    X = np.column_stack([X, X @ [1, 2] if seed % 2 else rng.integers(0, 2, 40)])
    problem = ma.BSH(X, rng.choice([-1, 1], 40), rng.integers(1, 4, 40))
    margin = ["1e-30", "1e-5", "1/100", "1/5", "sqrt(1/2)"][seed % 5]
    expected = ma.solve(problem, "conflicts", margin).count
    assert certified(problem, margin, tmp_path / "proof").count == expected


@pytest.mark.parametrize("margin", [0, Fraction(1, 5)])
def test_balls_of_rays(margin, tmp_path):
    rows = np.random.default_rng(0).integers(-2, 3, (9, 3)).tolist()
    ball = ma.DOB(rows, of_rays=True)
    result = ma.solve(ball, "cones", margin, certificate=tmp_path / "proof")
    assert result.count == oracle.dhem(rows, margin_squared=1 - (1 - margin) ** 2)
    assert result.count == ma.check_certificate(ball, tmp_path / "proof", margin=margin)


def test_constraints_with_a_margin_are_refused():
    problem = ma.DHem([[1, 0], [0, 1], [-1, 1]]).subject_to(Required([0]))
    with pytest.raises(ma.InputError, match="with constraints and a margin; use auto, .*conflicts"):
        ma.solve(problem, "cones", 0.5)


def test_no_changed_certificate_proves_less_than_the_optimum(tmp_path):
    rng, path = random.Random(0), tmp_path / "proof"
    for seed in range(12):
        problem, margin, truth = tied_problem(seed)
        certified(problem, margin, path)
        header, *lines, _ = lines_of(path)
        # With every claim raised the proof would be of a false bound, so some step must fail.
        unit = int(np.gcd.reduce(problem.weights))
        least = (problem.size - truth) // unit + 1
        lines = [["b", str(least), *t[2:]] if t[0] == "b" else t for t in map(str.split, lines)]
        for _ in range(12):
            changed = [list(words) for words in lines]
            for words in rng.sample(changed, min(len(changed), 2)):
                if len(words) > 1:
                    k = rng.randrange(1, len(words))
                    words[k] = str(rng.choice([0, 1, -1, int(words[k]) + 64, 10**30]))
            with pytest.raises(ma.ProofError):
                check(problem, [header, *map(" ".join, changed), f"end {truth - 1}"], margin=margin)


@pytest.mark.parametrize("levels", [3, 1000])
def test_the_checkers_agree_on_changed_proofs(levels, tmp_path):
    rng, path = np.random.default_rng(levels), tmp_path / "proof"
    problem = ma.BSH(rng.integers(0, levels, (24, 2)) / levels, rng.random(24) < 0.5)
    bound, refused = certified(problem, "1/50", path).bound, 0
    for mutant in mutants(lines_of(path), random.Random(0), 60):
        try:
            assert check(problem, mutant, margin="1/50") == bound
        except ma.ProofError:
            refused += 1
    assert refused > 15


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        (["axis 1 0", "job 0", "f", "b 1", "b 2"], "do not span"),
        (["axis 1 0", "axis 1 1", "job 0"], "not orthogonal"),
        (["axis 1 0", "axis 0 1", "job 0", "f", "f", "c 2 0 1 0 1 1 1"], "not in conflict"),
        (["axis 1 0", "axis 0 1", "job 0", "f", "f", "c 1 0 0 1 2 1"], "has no branch"),
        (["axis 1 0", "axis 0 1", "job 0", "f", "f", "b 1"], "more errors are claimed"),
    ],
)
def test_the_checker_refuses_a_false_step(steps, cause, tmp_path):
    problem, path = ma.DHem([[3, 4], [3, -4], [-3, 4]]), tmp_path / "proof"
    assert certified(problem, "3/5", path).count == 2
    with pytest.raises(ma.ProofError, match=cause):
        check(problem, [lines_of(path)[0], *steps, "end 1"], margin="3/5")

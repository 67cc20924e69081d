"""The search over contingency tables, and its certificates, against brute force."""

import gzip
from itertools import count

import cards
import constrained
import numpy as np
import pytest

import maxagree as ma
from maxagree.constraints import IntegerWeights, MaxErrors, MaxFeatures, Signs
from maxagree.problems.constraints import ALL
from maxagree.proofs.stream import ProofError
from maxagree.solvers.engines.contingency import ENGINE

BARE = ENGINE.tuned(heuristics=False, slice=0.05)


def table(rows=300, columns=24, seed=0):
    rng = np.random.default_rng(seed)
    X = (rng.random((rows, columns)) < rng.uniform(0.1, 0.9, columns)).astype(int)
    scores = X @ rng.normal(size=columns) + rng.normal(size=rows)
    return ma.BSH(X, scores > np.median(scores))


@pytest.mark.parametrize("seed", range(60))
def test_it_finds_and_certifies_the_simplest_of_the_best(seed, tmp_path):
    problem, best = cards.draw(seed)
    result = ma.solve(problem, BARE if seed % 4 else ENGINE, certificate=tmp_path / "proof")
    cards.assert_simplest(result, best)
    assert ma.check_certificate(problem, tmp_path / "proof", reference=seed % 5 == 0) == best.count


@pytest.mark.parametrize("kind", constrained.HALFSPACES)
def test_every_class_of_halfspaces_under_every_constraint(kind, tmp_path):
    for seed in range(12):
        problem, _, optimum = constrained.draw(kind, seed, ALL, always=[MaxFeatures])
        if MaxFeatures(0) not in problem.constraints and problem.points.nonzero_rows().any():
            constrained.assert_proved(ma.solve(problem, BARE, certificate=tmp_path / "p"), optimum)
            assert ma.check_certificate(problem, tmp_path / "p") == optimum


@pytest.mark.parametrize("integer", [[], [IntegerWeights(1)]])
def test_a_search_stopped_often_on_threads_ends_with_a_certificate(integer, tmp_path):
    plain = table(120, 12)
    cap = MaxErrors(9, plain.labels > 0)
    problem = plain.subject_to(MaxFeatures(3), cap, Signs(["x1", "x2"]), *integer)
    files = {"checkpoint": tmp_path / "state", "certificate": tmp_path / "proof"}
    for seed in range(3):
        reports = count()

        def stop_soon(_, reports=reports):
            if next(reports) > 2:
                raise ma.Stop

        result = ma.solve(problem, BARE, seed=seed, progress=stop_soon, **files)
        assert result.status == "stopped" or seed
    result = ma.solve(problem, BARE, threads=3, **files)
    other = ma.solve(problem, "integer" if integer else "cones")
    assert result.count == other.count == ma.check_certificate(problem, files["certificate"])


def test_auto_takes_it_for_yes_no_columns_but_not_beside_a_continuous_one():
    plain = table()
    assert ma.solve(plain.subject_to(MaxFeatures(4), IntegerWeights(3))).method == "contingency"
    mixed = ma.BSH(np.column_stack([plain.points.floats(), np.arange(300)]), plain.labels)
    assert ma.solve(mixed.subject_to(MaxFeatures(1))).method != "contingency"
    with pytest.raises(ma.InputError, match="a column of more than 16 values"):
        ma.solve(mixed.subject_to(MaxFeatures(1)), "contingency")


@pytest.mark.parametrize("reference", [False, True])
@pytest.mark.parametrize("size", [1, 2, 3])
def test_the_checker_refuses_a_claim_that_is_one_too_low(size, reference, tmp_path):
    plain = table(80, 9)
    problem = plain.subject_to(MaxFeatures(size), MaxErrors(12, plain.labels > 0))
    best = ma.solve(problem, ENGINE, certificate=tmp_path / "proof").count
    header, duals, *_ = gzip.decompress((tmp_path / "proof").read_bytes()).splitlines()

    def check(claim, duals=duals):
        lines = [header, duals, b"job 0", b"scanned %d 0" % claim, b"end %d" % claim, b""]
        (tmp_path / "forged").write_bytes(gzip.compress(b"\n".join(lines)))
        return ma.check_certificate(problem, tmp_path / "forged", reference=reference)

    assert check(best) == best
    for line in (duals, b"duals 0 0", b"duals 1 %d" % 10**30):
        with pytest.raises(ProofError, match="are not shown to count at most"):
            check(best - 1, line)
    with pytest.raises(ProofError, match="a dual variable is negative"):
        check(best, b"duals 1 -1")


def test_a_wide_range_of_points_reaches_the_real_optimum(tmp_path):
    few = table(150, 10).subject_to(MaxFeatures(4))
    problem = few.subject_to(IntegerWeights(1000))
    result = ma.solve(problem, BARE, certificate=tmp_path / "proof")
    assert result.count == ma.solve(few, "cones").count
    assert result.count == ma.check_certificate(problem, tmp_path / "proof")
    assert max(map(abs, result.solution.w)) <= 3

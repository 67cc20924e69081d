"""The box search for halfspaces: against brute force, and against the other searches."""

import pickle
from fractions import Fraction

import cone_families as families
import constrained
import numpy as np
import pytest
from box_proofs import PAUSING, UNAIDED, prove, tags
from margin_ties import tied_problem

import maxagree as ma
from maxagree.constraints import Linear, MaxErrors, MaxFeatures, Required, Signs
from maxagree.proofs.compiled.text import BlockLines
from maxagree.solvers.engines.boxes.directions.search import DirectionSearch
from maxagree.solvers.engines.cones.values import Rows

import oracle

COMPILED = [BlockLines]


def noisy(seed, rows, features, levels=1000):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, levels, (rows, features))
    score = (X - X.mean(axis=0)) @ rng.normal(size=features)
    return ma.BSH(X, score / score.std() + rng.normal(size=rows) > 0)


@pytest.mark.parametrize("family", families.TIDY + families.ROUGH)
def test_agrees_with_brute_force(family, tmp_path):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        problem = family(rng, rng.integers(1, 7), rng.integers(1, 5))
        result, _ = prove(problem, tmp_path, engine=PAUSING if seed % 2 else UNAIDED)
        expected = oracle.dhem(problem.points.numerators.tolist(), problem.weights)
        assert (result.count, result.status) == (expected, "optimal"), seed


@pytest.mark.parametrize("family", [*families.TIDY, families.gaussian, families.slivers])
def test_agrees_with_the_cone_search(family, tmp_path):
    for seed in range(2):
        problem = family(np.random.default_rng(seed), 60, 4)
        result, _ = prove(problem, tmp_path, engine=(UNAIDED, PAUSING)[seed], checkers=COMPILED)
        assert result.count == result.bound == ma.solve(problem, "cones").count


@pytest.mark.parametrize("kind", constrained.HALFSPACES)
def test_constraints_agree_with_brute_force(kind, tmp_path):
    for seed in range(12):
        drawn = constrained.draw(kind, seed, (Required, MaxErrors, Signs, Linear, MaxFeatures))
        result, _ = prove(drawn[0], tmp_path, engine=PAUSING if seed % 2 else UNAIDED)
        constrained.assert_proved(result, drawn[2])


@pytest.mark.parametrize("levels", [5, 1000])
def test_caps_and_signs_agree_with_the_cone_search(levels, tmp_path):
    data = noisy(1, 90, 3, levels)
    for constraints in (
        [MaxErrors(4, data.labels < 0)],
        [MaxErrors(9, data.labels < 0), MaxErrors(12, range(45)), Required([7])],
        [Signs(data.columns[:2], data.columns[2:])],
    ):
        problem = data.subject_to(*constraints)
        result, _ = prove(problem, tmp_path, checkers=COMPILED)
        assert result.count == ma.solve(problem, "cones").count


def test_rows_at_the_margin_agree_with_brute_force(tmp_path):
    for seed in range(24):
        problem, margin, truth = tied_problem(seed)
        result, _ = prove(problem, tmp_path, margin, PAUSING if seed % 2 else UNAIDED)
        assert result.bound == truth, seed
        assert result.count == truth or "irrational" in result.notes[0], seed


@pytest.mark.parametrize("margin", ["1e-30", "1/1000", "1/30", "1/3", "9/10"])
def test_a_margin_agrees_with_the_cone_search(margin, tmp_path):
    problem = ma.reductions.Standardise().instance(noisy(2, 70, 3))
    result, _ = prove(problem, tmp_path, margin, checkers=COMPILED)
    assert result.count == result.bound == ma.solve(problem, "cones", margin).count


def test_the_best_set_may_be_one_direction(tmp_path):
    rays = ma.DHem([[4, 0, 3], [-4, 0, 3], [0, 4, 3], [0, -4, 3], [0, 0, -1]])
    assert prove(rays, tmp_path, "3/5")[0].solution.w == (0, 0, 1)
    assert prove(rays, tmp_path, Fraction(3, 5) + Fraction(1, 10**60))[0].count == 2


@pytest.mark.parametrize("margin", [0, Fraction(1, 5)])
def test_a_ball_of_rays(margin, tmp_path):
    rows = np.random.default_rng(0).integers(-2, 3, (9, 3)).tolist()
    result, _ = prove(ma.DOB(rows, of_rays=True), tmp_path, margin)
    assert result.count == oracle.dhem(rows, margin_squared=1 - (1 - margin) ** 2)


def test_a_sliver_is_not_taken_for_a_tie(tmp_path):
    labels = [1, -1, 1]
    assert prove(ma.BSH([[0.1, 1], [0.2, 2], [0.3, 3]], labels), tmp_path)[0].count == 2
    assert prove(ma.BSH([[0.1, 1], [0.2, 2], [0.1 * 3, 3]], labels), tmp_path)[0].count == 3


def test_ties_and_near_ties_get_regions_of_their_own(tmp_path):
    table = noisy(3, 150, 3, levels=6)
    assert {"t", "r"} <= tags(prove(table, tmp_path, checkers=COMPILED)[1])
    scaled = ma.BSH(table.points.floats() * [0.1, 0.7, 1 / 3] + 0.3, table.labels)
    result, lines = prove(scaled, tmp_path, checkers=COMPILED)
    assert "w" in tags(lines)
    assert result.count == ma.solve(scaled, "cones").count


def test_more_dimensions_than_a_vector_holds():
    problem = ma.DHem(np.vstack([np.eye(20, dtype=int), np.ones(20, int)]))
    assert ma.solve(problem, "boxes").count == 21


def test_threads_agree_and_one_thread_repeats_itself(tmp_path):
    problem = noisy(4, 200, 5)
    first, lines = prove(problem, tmp_path, engine="boxes", checkers=COMPILED)
    assert prove(problem, tmp_path, engine="boxes", checkers=COMPILED)[1] == lines
    assert prove(problem, tmp_path, checkers=COMPILED, threads=2)[0].count == first.count


@pytest.mark.parametrize("margin", [0, "1/100"])
def test_a_stopped_run_has_a_risen_bound_and_can_be_resumed(margin, tmp_path):
    problem = ma.reductions.Standardise().instance(noisy(5, 200, 5))
    files = {"checkpoint": tmp_path / "state", "certificate": tmp_path / "proof"}

    def stop(now):
        if now.bound < 190:
            raise ma.Stop

    stopped = ma.solve(problem, UNAIDED.tuned(slice=20), margin, progress=stop, **files)
    result, _ = prove(problem, tmp_path, margin, "boxes", COMPILED, checkpoint=tmp_path / "state")
    assert stopped.count <= result.count == result.bound < stopped.bound < 190


def test_another_process_can_take_up_any_job():
    rows = Rows(
        families.affine(np.random.default_rng(0), 40, 4).points.numerators, np.ones(40, int)
    )
    search, best = DirectionSearch(rows, 40, 1, 0), np.array([0])
    sent, jobs = pickle.dumps(search), search.roots()
    while jobs:
        step = pickle.loads(sent).work(jobs.pop(), best, 0.3, False)
        jobs += step.open
        best[0] = max(best[0], step.found.count)
    assert best[0] == ma.solve(ma.DHem(rows.integers), "cones").count


@pytest.mark.parametrize("margin", [0, "1/100"])
def test_very_many_rows_are_prepared_in_several_slices(margin, tmp_path):
    problem = ma.DHem(np.random.default_rng(0).integers(-(10**6), 2 * 10**6, (21_000, 2)))
    result, lines = prove(problem, tmp_path, margin, "boxes", COMPILED)
    assert lines[lines.index("job 0") + 1] == "o"
    assert result.count == ma.solve(problem, "cones", margin).count


def test_the_cones_take_over_where_ties_stall_most_boxes(tmp_path):
    problem = ma.instances.load("mammographic")
    for _ in range(2):  # The second run resumes the first.
        result = ma.solve(
            problem, "boxes", checkpoint=tmp_path / "state", certificate=tmp_path / "proof"
        )
        assert result.count == 711
        assert ma.check_certificate(problem, tmp_path / "proof") == 711


@pytest.mark.parametrize("margin", [0, "1/100"])
def test_the_cones_take_over_in_more_dimensions_than_a_box_has(margin):
    result = ma.solve(ma.DHem(np.eye(18, dtype=int) + 1), "boxes", margin)
    assert (result.count, result.status) == (18, "optimal")


def test_a_feature_that_few_of_many_rows_have(tmp_path):
    table = noisy(6, 2500, 2)
    rare = np.isin(np.arange(2500), [1, 3, 5]) * np.arange(2500)
    problem = ma.BSH(np.column_stack([table.points.numerators, rare]), table.labels)
    result, lines = prove(problem, tmp_path, checkers=COMPILED)
    assert result.count == ma.solve(problem, "cones").count
    assert len(next(line for line in lines if line.startswith("axes"))) < 200


def test_a_common_zero_just_outside_a_box(tmp_path):
    """Nearly all rows vanish on the rare feature's axis, which lies close to the walls of boxes."""
    table = noisy(7, 4100, 3)
    rare = np.zeros(4100, int)
    rare[:10] = np.random.default_rng(0).integers(1, 100, 10)
    problem = ma.BSH(np.column_stack([table.points.numerators, rare]), table.labels)
    assert prove(problem, tmp_path, engine="boxes", checkers=COMPILED)[0].status == "optimal"

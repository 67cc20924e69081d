"""Checkpoints of the real searches: with certificates, and after a kill."""

import gzip

import numpy as np
import pytest

import maxagree as ma
from maxagree.constraints import IntegerWeights, MaxErrors, MaxFeatures, Required, Signs
from maxagree.solvers.registry import ENGINES


def formula(parts, variables):
    rng = np.random.default_rng(4)
    clauses = [
        (rng.choice(variables, 2, replace=False) + 1 + part * variables) * rng.choice([-1, 1], 2)
        for part in range(parts)
        for _ in range(12 * variables)
    ]
    return ma.MaxE2Sat(parts * variables, np.array(clauses))


def points(rows, columns):
    return np.random.default_rng(1).integers(-99, 100, (rows, columns))


CASES = {
    "cones": lambda: (ma.DHem(points(40, 4)), "cones", 0),
    "cones with a margin": lambda: (ma.DHem(points(90, 4)), "cones", "1/10"),
    "cones under a cap": lambda: (
        ma.DHem(points(40, 4)).subject_to(MaxErrors(3, range(15)), Signs(["x1"])),
        "cones",
        0,
    ),
    "cones with few features": lambda: (
        ma.DHem(points(44, 8)).subject_to(MaxFeatures(4), Required([0])),
        "cones",
        0,
    ),
    "conflicts": lambda: (ma.DHem(points(54, 6)), "conflicts", 0),
    "conflicts with a margin": lambda: (ma.DHem(points(54, 6)), "conflicts", "1/1000"),
    "conflicts under constraints": lambda: (
        ma.DHem(points(26, 8)).subject_to(MaxFeatures(4), MaxErrors(2, range(9)), Signs(["x1"])),
        "conflicts",
        "1/100",
    ),
    "integer": lambda: (ma.DHem(points(60, 6)).subject_to(IntegerWeights(3)), "integer", 0),
    "boxes": lambda: (ma.DOB(points(200, 3), 70), "boxes", 0),
    "boxes under a cap": lambda: (
        ma.DOB(points(200, 3), 70).subject_to(MaxErrors(29, range(40))),
        "boxes",
        0,
    ),
    "clauses under a cap": lambda: (
        formula(2, 50).subject_to(MaxErrors(15, range(200)), Required([300, 700])),
        "clauses",
        0,
    ),
    "clauses": lambda: (formula(1, 50), "clauses", 0),
    "clauses in parts": lambda: (formula(3, 46), "clauses", 0),
}


def in_short_slices(case):
    problem, method, margin = CASES[case]()
    return problem, ENGINES[method].tuned(slice=0.05), margin


class Killed(BaseException):
    pass


def after(reports, error=ma.Stop):
    left = iter(range(reports))

    def progress(*_):
        if next(left, None) is None:
            raise error

    return progress


def once_further(path):
    """Stops as soon as the proof on the disk has grown."""
    size = path.stat().st_size if path.exists() else 0

    def progress(*_):
        if path.exists() and path.stat().st_size > size:
            raise ma.Stop

    return progress


@pytest.fixture
def files(tmp_path):
    return {"checkpoint": tmp_path / "state", "certificate": tmp_path / "proof"}


def partial_proof(files):
    return files["checkpoint"].with_name("state.partial-certificate")


def assert_certified(result, files):
    proved = ma.check_certificate(result.problem, files["certificate"], margin=result.margin)
    assert result.count == result.bound == proved


def stop_ten_times_then_finish(case, files, **sharing):
    problem, method, margin = in_short_slices(case)
    method = method.tuned(save_interval=0)
    for seed in range(10):
        stop = once_further(partial_proof(files))
        ma.solve(problem, method, margin, seed=seed, progress=stop, **files, **sharing)
        assert not files["certificate"].exists()
    # The rest goes in slices of the usual length, which is much quicker.
    result = ma.solve(problem, method.name, margin, **files, **sharing)
    assert not any("began again" in note for note in result.notes)
    assert_certified(result, files)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("case", CASES)
def test_a_search_stopped_ten_times_ends_with_a_certificate(case, threads, files):
    stop_ten_times_then_finish(case, files, threads=threads)


@pytest.mark.parametrize("case", CASES)
def test_so_does_a_search_on_a_cluster(case, files, client):
    stop_ten_times_then_finish(case, files, client=client)


@pytest.mark.parametrize("case", ["cones", "conflicts", "clauses in parts"])
def test_what_a_killed_run_wrote_after_its_last_save_is_ignored(case, files):
    problem, method, margin = in_short_slices(case)
    for _ in range(3):
        ma.solve(problem, method, margin, progress=after(2), **files)
        with pytest.raises(Killed):
            ma.solve(problem, method, margin, progress=after(4, Killed), **files)
        with partial_proof(files).open("ab") as file:
            file.write(gzip.compress(b"job 0\n") + b"\x1f\x8b half a member")
    result = ma.solve(problem, method, margin, **files)
    assert not any("began again" in note for note in result.notes)
    assert_certified(result, files)


def test_the_parts_of_a_formula_are_not_searched_twice(files):
    problem, method, _ = in_short_slices("clauses in parts")
    first, reports = ma.solve(problem, method, **files), []
    files["certificate"].unlink()
    again = ma.solve(problem, method, progress=lambda now: reports.append(now), **files)
    assert again.details["nodes"] == first.details["nodes"]
    assert len(reports) <= 2 * 3 + 1  # Each part begins and ends, and the result is reported.
    assert_certified(again, files)


@pytest.mark.parametrize("fault", ["never written", "deleted", "cut short", "changed"])
def test_without_its_proof_a_search_begins_again_but_keeps_its_bound(fault, files):
    problem, method, _ = in_short_slices("conflicts")
    first_files = {"checkpoint": files["checkpoint"]} if fault == "never written" else files
    first = ma.solve(problem, method, progress=after(8), **first_files)
    if fault == "deleted":
        partial_proof(files).unlink()
    elif fault != "never written":
        written = partial_proof(files).read_bytes()
        partial_proof(files).write_bytes(written[:-1] + b"?" * (fault == "changed"))
    second = ma.solve(problem, method, progress=after(0), **files)
    assert first.count <= second.count < second.bound == first.bound < problem.size
    assert "began again" in second.notes[0]
    assert_certified(ma.solve(problem, method, **files), files)


def test_a_run_without_a_certificate_keeps_up_the_proof_of_its_checkpoint(files):
    problem, method, _ = in_short_slices("cones")
    ma.solve(problem, method, progress=after(3), **files)
    assert "kept up" in ma.solve(problem, method, checkpoint=files["checkpoint"]).notes[0]
    result = ma.solve(problem, method, progress=after(0), **files)
    assert not result.notes
    assert_certified(result, files)


def test_a_certificate_may_not_overwrite_the_checkpoint(tmp_path):
    with pytest.raises(ma.InputError, match="a file each"):
        ma.solve(ma.DHem([[1]]), checkpoint=tmp_path / "x", certificate=tmp_path / "x")


def test_a_batch_resumes_its_proofs_and_then_clears_up(tmp_path):
    problem, method, _ = in_short_slices("cones")
    folders = {"checkpoint": tmp_path / "states", "certificate": tmp_path / "proofs"}
    list(ma.solve_many({"a": problem}, method=method, progress=after(3), **folders))
    assert list(folders["checkpoint"].glob("*.partial-certificate"))
    ((_, result),) = ma.solve_many({"a": problem}, method=method, **folders)
    assert ma.check_certificate(problem, *folders["certificate"].iterdir()) == result.count
    assert [path.suffix for path in folders["checkpoint"].iterdir()] == [".json"]

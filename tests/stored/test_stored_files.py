"""Files that a release wrote must open in every later one. Add to the folders; never edit them."""

import gzip
import json
import random
import shutil
from fractions import Fraction
from pathlib import Path

import pytest

import maxagree as ma

V1 = Path(__file__).with_name("v1")


@pytest.mark.parametrize("method", ["cones", "conflicts", "boxes", "clauses"])
def test_a_result_opens_and_its_certificate_checks(method):
    result = ma.read_result(V1 / f"{method}.json")
    proved = ma.check_certificate(result.problem, V1 / f"{method}.cert", margin=result.margin)
    assert (result.method, result.status, result.count) == (method, "optimal", proved)


def test_an_instance_keeps_its_names_weights_and_radius():
    sample = ma.read(V1 / "cones.json")
    assert (sample.columns, sample.positive, sample.size) == (("a", "<b>"), "yes", 48)
    assert ma.read(V1 / "boxes.json").radius == Fraction(5, 2)
    assert ma.read(V1 / "instance.json") == ma.MaxE2Sat(2, [(1, 2), (-1, 2), (-2,)], [1, 2, 4])


def test_a_reduction_still_leads_back():
    reduced = ma.read_reduced(V1 / "reduced.json")
    assert reduced.source.count(reduced.pull_back(ma.solve(reduced.target).solution)) == 6


def test_a_counterexample_still_refutes():
    assert ma.Counterexample.load(V1 / "counterexample.json").replay().status == "failed"


def test_a_signed_cut_opens_and_its_semidefinite_certificate_checks():
    result = ma.read_result(V1.with_name("v2") / "sdp.json")
    assert ma.check_certificate(result.problem, V1.with_name("v2") / "sdp.cert") == result.count
    assert (result.problem.denominator, result.cut) == (2, Fraction(105, 2))


def test_a_cone_certificate_with_compressed_leaves_checks():
    result = ma.read_result(V1.with_name("v2") / "cones.json")
    assert ma.check_certificate(result.problem, V1.with_name("v2") / "cones.cert") == result.count


STOPPED = sorted(V1.parent.glob("v*/partial_*.json"))


def name_of(path):
    return f"{path.parent.name}/{path.stem}"


@pytest.mark.parametrize("named", [True, False], ids=["named", "auto"])
@pytest.mark.parametrize("path", STOPPED, ids=name_of)
def test_a_checkpoint_resumes_with_its_solution_and_its_bound(path, named, tmp_path):
    stopped = ma.read_result(path)
    task = (stopped.problem, stopped.method if named else "auto", stopped.margin)
    for file in path.parent.glob(f"{path.stem}.checkpoint*"):
        shutil.copy(file, tmp_path)
    state = tmp_path / f"{path.stem}.checkpoint"
    at_once = ma.solve(*task, checkpoint=state, time_limit=0)
    assert stopped.count <= at_once.count <= at_once.bound <= stopped.bound
    if named:
        result = ma.solve(*task, checkpoint=state)
        assert (result.count, result.status) == (optimum_of(path), "optimal")


def optimum_of(path):
    """By the certificate that the release wrote, where there is one."""
    if path.parent != V1:
        stopped = ma.read_result(path)
        return ma.check_certificate(
            stopped.problem, path.with_suffix(".cert"), margin=stopped.margin
        )
    optima = {"cones": 120, "conflicts": 61, "conflicts_margin": 88, "boxes": 501, "clauses": 606}
    return (optima | {"clauses_cut": 305})[path.stem.removeprefix("partial_")]


WITH_PROOFS = [
    V1.with_name("v2") / f"partial_{name}.json"
    for name in ("cones", "conflicts", "integer", "boxes", "clauses_in_parts")
] + sorted(V1.with_name("v3").glob("partial_*.json"))


@pytest.mark.parametrize("path", WITH_PROOFS, ids=name_of)
def test_the_proof_in_a_checkpoint_is_carried_on(path, tmp_path):
    stopped = ma.read_result(path)
    for file in path.parent.glob(f"{path.stem}.checkpoint*"):
        shutil.copy(file, tmp_path)
    files = {"checkpoint": tmp_path / f"{path.stem}.checkpoint", "certificate": tmp_path / "proof"}
    result = ma.solve(stopped.problem, stopped.method, stopped.margin, **files)
    assert not any("began again" in note for note in result.notes)
    proved = ma.check_certificate(stopped.problem, files["certificate"], margin=stopped.margin)
    assert proved == optimum_of(path)


def test_a_checkpoint_of_another_instance_is_refused_and_kept(tmp_path):
    state = Path(shutil.copy(V1 / "partial_cones.checkpoint", tmp_path))
    with pytest.raises(ma.InputError, match="another instance"):
        ma.solve(ma.instances.load("haberman"), checkpoint=state)
    assert state.read_bytes() == (V1 / "partial_cones.checkpoint").read_bytes()


def with_a_long_column():
    """So long that presolve, in a new search, does not look for the rows' own lattice."""
    draw = random.Random(0).random
    rows = [[int(19 * draw()) - 9 for _ in range(10)] for _ in range(36)]
    return ma.DHem([[first * 3**6500, *rest] for first, *rest in rows])


def searches_in(checkpoint):
    return json.loads(gzip.decompress(checkpoint.read_bytes()))["parts"]


def test_a_checkpoint_of_long_numbers_keeps_its_basis_each_time_it_is_resumed(tmp_path):
    stored = V1.with_name("v2") / "long_column.checkpoint"
    problem, state = with_a_long_column(), Path(shutil.copy(stored, tmp_path))
    at_once = ma.solve(problem, "cones", checkpoint=state, time_limit=0)
    result = ma.solve(problem, "cones", checkpoint=state)
    assert at_once.count <= result.count == result.bound
    ((key, before),) = searches_in(stored).items()
    assert before["jobs"] and not searches_in(state)[key]["jobs"]

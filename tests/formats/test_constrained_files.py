"""Constraints in files: they come back whole, or the writing is refused."""

import json

import pytest
from constrained import KINDS, draw

import maxagree as ma
from maxagree.constraints import MaxErrors, MaxFeatures, Required, Signs

TABLE = ma.BSH([[1], [2]], [1, -1])
FORMULA = ma.MaxE2Sat(2, [(1, 2), (-1,), (-2,)], [1, 5, 3])


@pytest.mark.parametrize("kind", KINDS)
def test_instances_and_results_read_back_equal(kind, tmp_path):
    for seed in range(3):
        problem = draw(kind, seed, rows=5, columns=2)[0]
        ma.write(problem, path := tmp_path / "instance.json")
        assert ma.read(path) == problem and json.loads(path.read_text())["version"] == 3
        ma.write(result := ma.solve(problem, "brute"), path := tmp_path / "result.json")
        again = ma.read_result(path)
        assert json.loads(path.read_text())["version"] == 3
        for name in ("problem", "solution", "status", "bound", "clash"):
            assert getattr(again, name) == getattr(result, name)


def test_writers_write_the_newest_version(tmp_path):
    for value in (TABLE, ma.solve(TABLE, "brute")):
        ma.write(value, path := tmp_path / f"{type(value).__name__}.json")
        assert json.loads(path.read_text())["version"] == 3


def test_a_reduction_keeps_its_constraints(tmp_path):
    reduced = ma.chain("bsh", "dhem").apply(TABLE.subject_to(MaxFeatures(0)))
    ma.write_reduced(reduced, path := tmp_path / "reduced.json")
    document = json.loads(path.read_text())
    assert document["version"] == document["reduction"]["version"] == 3
    assert ma.read_reduced(path).source == reduced.source
    assert ma.solve(ma.read(path), "brute").count == 1


def test_reading_as_another_class_keeps_or_refuses_them(tmp_path):
    ma.write(TABLE.subject_to(Signs(["x1"])), path := tmp_path / "file.json")
    assert ma.read(path, "bshh").constraints == (Signs(["x1"]),)
    with pytest.raises(ma.InputError, match="Signs constrains"):
        ma.read(path, "dob")


@pytest.mark.parametrize("form", ["wcnf", "wcnf2022"])
def test_hard_clauses_are_required(form, tmp_path):
    problem = FORMULA.subject_to(Required([0]))
    ma.write(problem, path := tmp_path / "file.wcnf", format=form)
    assert ("10 1 2 0" if form == "wcnf" else "h 1 2 0") in path.read_text()
    assert ma.read(path) == problem


@pytest.mark.parametrize(
    ("problem", "name", "words"),
    [
        (TABLE.subject_to(Signs(["x1"])), "t.csv", "does not take Signs"),
        (FORMULA.subject_to(Required([0])), "f.cnf", "CNF does not take Required"),
        (FORMULA.subject_to(MaxErrors(1, [0])), "f.wcnf", "WCNF does not take MaxErrors"),
        (FORMULA.subject_to(Required([1])), "f.wcnf", "has no weight"),
    ],
)
def test_a_format_without_a_place_for_them_refuses(problem, name, words, tmp_path):
    with pytest.raises(ma.InputError, match=words):
        ma.write(problem, tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("constraint", "words"),
    [
        (3, "there is no constraint 3"),
        ({"type": "Monotone"}, "there is no constraint 'Monotone'"),
        ({"type": "Required"}, "'indices' is missing"),
        ({"type": "Required", "indices": [2]}, "row 2 is out of range"),
        ({"type": "MaxFeatures", "k": 1, "per_group": 1}, "has no key 'per_group'"),
        ({"type": "MaxFeatures", "k": 1.5}, "is not a whole number"),
        ({"type": "MaxFeatures", "k": 1, "lifted": True}, "does not stand for a threshold"),
        ({"type": "Linear", "terms": [], "sense": ">="}, "must map names to numbers"),
    ],
)
def test_a_damaged_constraint_gets_one_line(constraint, words, tmp_path):
    ma.write(TABLE, path := tmp_path / "file.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"constraints": [constraint]}))
    with pytest.raises(ma.InputError, match=f"file.json: .*{words}"):
        ma.read(path)

import json
from fractions import Fraction
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import maxagree as ma
from maxagree.formats.documents import read_solution, result_to_dict
from maxagree.formats.instance_documents import problem_to_dict

X = [["1/3", 0.1], ["1e-400", 10**30], [-2, 0]]
PROBLEMS = [
    ma.BSH(X, ["no", "yes", "no"], [1, 2, 3], columns=["größe", 'a "b", c']),
    ma.BSH(X, ["a", "b", "c"], positive="a"),
    ma.BSH(X, [0.5, 0.1, 0.5], positive=0.1),
    ma.BSH(X, [Fraction(1, 3), 0, 0]),
    ma.BSH(X, ["only"] * 3),
    ma.BSHH(X, np.array([True, False, True])),
    ma.BSHem(X, [-1, -1, -1]),
    ma.BSHem(X, [1, 2, 1]).take([0, 2]),
    ma.DHem(X, [1, 1, 2**50]),
    ma.DHem([[0], [1], [2]]),
    ma.DOB(X, "2/3"),
    ma.DOB(X, of_rays=True),
    ma.MaxE2Sat(9, [(1, -2), (3,), (1, -1)], [1, 4, 2]),
    ma.MaxCut(nx.grid_2d_graph(2, 2)).take([3, 0, 1]),
    ma.MaxCut(nx.MultiGraph([("a", "b", {"weight": 3}), ("a", "b"), (7, 7)])),
]


@pytest.mark.parametrize("problem", PROBLEMS, ids=repr)
@pytest.mark.parametrize("name", ["p.json", "p.json.gz"])
def test_json_gives_back_the_same_instance(tmp_path, problem, name):
    ma.write(problem, tmp_path / name)
    assert ma.read(tmp_path / name) == problem


@pytest.mark.parametrize("problem", PROBLEMS[:11], ids=repr)
@pytest.mark.parametrize("name", ["p.csv", "p.tsv.gz"])
def test_a_table_gives_back_the_points_signs_and_weights(tmp_path, problem, name):
    if getattr(problem, "radius", 1) != 1:
        with pytest.raises(ma.InputError, match="radius; write .json"):
            ma.write(problem, tmp_path / name)
        return
    ma.write(problem, tmp_path / name)
    back = ma.read(tmp_path / name, type(problem))
    assert (back.points, back.columns) == (problem.points, problem.columns)
    assert back.weights.tolist() == problem.weights.tolist()
    assert np.array_equal(getattr(back, "labels", 0), getattr(problem, "labels", 0))


def test_a_table_keeps_plain_names_and_defuses_the_others(tmp_path):
    ma.write(PROBLEMS[0], tmp_path / "p.csv")
    assert ma.read(tmp_path / "p.csv") == PROBLEMS[0]
    problem = ma.BSH([[1, 2, 3], [4, 5, 6]], ["a", "b"], columns=["=1+1", "Label", "7"])
    ma.write(problem, tmp_path / "p.csv")
    assert (tmp_path / "p.csv").read_text() == "x_=1+1,x_Label,x_7,label\n1,2,3,a\n4,5,6,b\n"


@pytest.mark.parametrize(
    "classes", [("<=50K", ">50K"), (">50K", "<=50K"), (1, 0), (-1, 1), (2.5, 1), ("a", "A, b")]
)
def test_a_table_keeps_the_classes_and_which_is_positive(tmp_path, classes):
    problem = ma.BSH([[1], [2]], classes, positive=classes[1])
    ma.write(problem, tmp_path / "p.csv")
    assert ma.read(tmp_path / "p.csv") == problem


@pytest.mark.parametrize("classes", [("=A1", "b"), ("NA", "EU"), ("1", "1.0"), ("a\nb", "c")])
def test_a_table_refuses_classes_that_it_would_lose(tmp_path, classes):
    with pytest.raises(ma.InputError, match="write .json"):
        ma.write(ma.BSH([[1], [2]], classes), tmp_path / "p.csv")


@pytest.mark.parametrize(
    "value, name",
    [(PROBLEMS[11], "p.csv"), (PROBLEMS[0], "p.cnf"), (PROBLEMS[0], "p.xlsx"), ([1], "p.json")],
)
def test_a_format_that_would_lose_something_leaves_the_old_file(tmp_path, value, name):
    (tmp_path / name).write_text("old")
    with pytest.raises(ma.InputError, match=name):
        ma.write(value, tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_problem_does_not_replace_the_table_that_it_was_read_from(tmp_path):
    (path := tmp_path / "d.csv").write_text(text := "a,b,label\n1,2,0\n3,4,1\n")
    with pytest.raises(ma.InputError, match="an input too"):
        ma.write(ma.read(path, skip="b"), path)
    assert path.read_text() == text


def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch):
    def half(path, data):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    (tmp_path / "p.json").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", half)
    with pytest.raises(ma.InputError, match="No space left"):
        ma.write(PROBLEMS[0], tmp_path / "p.json")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


RESULT = ma.Result(
    ma.BSH([[0], [1], [2]], ["a", "b", "a"]),
    ma.Halfspace(["1/3"], "1/7"),
    3,
    method="milp",
    margin=ma.Margin.sqrt("1/50"),
    route=("bsh", "bshh"),
    seconds=0.1,
    solver_bound=2,
    solver_optimal=True,
    interrupted=True,
    notes=("a note",),
    details={"nodes": 4, "rate": 0.1, "conflicts": [[0, 1, 2]]},
)


@pytest.mark.parametrize(
    "result",
    [
        RESULT,
        ma.Result(ma.DOB([[0], [3]], 2), ma.Ball(["3/2"]), 2, method="boxes"),
        ma.Result(ma.MaxE2Sat(2, [(1, 2)]), ma.Assignment([True, False]), 1, method="rc2"),
    ],
)
def test_a_result_file_gives_back_the_result_its_instance_and_its_solution(tmp_path, result):
    path = tmp_path / "r.json"
    ma.write(result, path)
    assert ma.read_result(path) == result
    assert ma.read(path) == result.problem
    assert read_solution(path) == result.solution


def test_the_result_line():
    line = json.loads(json.dumps(result_to_dict(RESULT, row_numbers=[2, 5, 9])))
    assert line["solution"] == {"w": ["1/3"], "t": "1/7"}
    assert (line["problem"], line["size"], line["count"], line["bound"]) == ("bsh", 3, 2, 3)
    assert (line["status"], line["profit"], line["margin"]) == (
        "solver-optimal",
        "2/3",
        "sqrt(1/50)",
    )
    assert (line["positive"], line["wrong_rows"]) == ("b", [9])
    assert "instance" not in line and "conflicts" not in line["details"]


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"count": 3}, "its solution counts 2"),
        ({"bound": 1}, "below its count"),
        ({"version": 99}, "version 99"),
        ({"instance": None}, "'instance' is missing"),
    ],
)
def test_an_edited_result_is_refused(tmp_path, change, cause):
    path = tmp_path / "r.json"
    ma.write(RESULT, path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ma.InputError, match=cause):
        ma.read_result(path)


def test_decimals_in_anyones_solution_are_exact(tmp_path):
    path = tmp_path / "s.json"
    path.write_text('{"w": [0.10000000000000000000001, "1/3", 2]}')
    assert read_solution(path) == ma.Halfspace(["0.10000000000000000000001", "1/3", 2], 0)


@pytest.mark.parametrize(
    "text, cause",
    [
        ('{"w": [1,x]}', "line 1, column 10: this is not JSON"),
        ('{"w": [1]}\n{"w": [2]}', "line 2, column 1: there is more after"),
        ('{"w": [1], "w": [2]}', "appears twice"),
        ('{"w": [1], "center": [1]}', "exactly one of the keys"),
        ('{"w": "12"}', "must be a list"),
        ('{"w": [NaN]}', "not a finite number"),
        ('{"w": [1e999999999]}', "exponent"),
        ('{"w": [1e99999999999999999999]}', "exponent"),
        ('{"w": [' + "9" * 9000 + "]}", "limit"),
        ('{"assignment": [1, -2]}', "neither true nor false"),
        ("[1]", "must be an object"),
        ("[" * 200_000, "nested too deeply"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_solution_file_is_refused(tmp_path, text, cause):
    (tmp_path / "s.json").write_text(text)
    with pytest.raises(ma.InputError, match=f"s.json: .*{cause}"):
        read_solution(tmp_path / "s.json")


JUNK = [None, True, -1, 1.5, "x", [], [[]], [None] * 3, [[1, "a"]] * 3, [{}] * 3, {}, 10**40]


@pytest.mark.parametrize("index", [0, 10, 12, 14])
def test_any_value_under_any_key_gives_an_instance_or_one_line(reading, index):
    document = problem_to_dict(PROBLEMS[index])
    for key in document:
        for junk in JUNK:
            try:
                problem = reading(json.dumps(document | {key: junk}), "p.json").problem
                assert type(problem) is type(PROBLEMS[index])
            except ma.InputError as error:
                assert "p.json: " in str(error) and str(error).isprintable()


def test_the_rows_of_a_document_can_be_read_as_another_class(reading, refusal):
    text = json.dumps(problem_to_dict(ma.BSH(X, ["a", "b", "a"])) | {"unknown": 1})
    assert reading(text, "p", problem="bshh").problem == ma.BSHH(X, ["a", "b", "a"])
    assert reading(text, "p", radius=2).problem == ma.DOB(X, 2)
    assert "cannot be read as bsh" in refusal(
        json.dumps(problem_to_dict(ma.DHem(X))), "p.json", problem="bsh"
    )


def test_a_reduced_file_opens_as_its_target(tmp_path):
    reduced = ma.chain(ma.BSH, ma.DOB).apply(ma.instances.load("xor"))
    ma.write_reduced(reduced, tmp_path / "r.json")
    assert ma.read(tmp_path / "r.json") == reduced.target

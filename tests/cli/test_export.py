import json

import highspy
import pytest
from small_problems import GEOMETRIC, draw

import maxagree as ma
from maxagree.cli.main import main

XOR = "x1,x2,label\n0,0,1\n1,1,1\n0,1,-1\n1,0,-1\n"


def solved(path):
    highs = highspy.Highs()
    highs.silent()
    highs.readModel(str(path))
    highs.run()
    return highs


@pytest.fixture
def export(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "points.csv").write_text(XOR)
    return lambda *arguments: main(["export", "points.csv", *arguments])


@pytest.mark.filterwarnings("ignore:the model kept")
@pytest.mark.parametrize("kind", GEOMETRIC)
def test_the_conflicts_of_a_solve_give_the_true_optimum(kind, tmp_path):
    for seed in range(8):
        problem, margin, optimum = draw(kind, seed, with_margin=seed % 4 > 1)
        result = ma.solve(problem, "covering", margin)
        formulation = problem.formulate(margin, conflicts=result)
        formulation.write(tmp_path / "model.lp")
        highs = solved(tmp_path / "model.lp")
        assert highs.getObjectiveValue() == pytest.approx(optimum), seed
        assert problem.count(formulation.decode(highs), margin) == optimum or result.gap, seed


@pytest.mark.parametrize("name", ["model.lp", "model.mps"])
@pytest.mark.parametrize(
    ("options", "value"),
    [
        ([], 3),
        (["--relaxed"], 4),
        (["--model", "covering"], 3),
        (["--margin", "0.8"], 2),
        (["--problem", "dob", "--radius", "0.6"], 2),
    ],
)
def test_highs_alone_solves_the_file(export, name, options, value):
    assert export("-o", name, *options) == 0
    sign = -1 if name.endswith(".mps") else 1
    assert solved(name).getObjectiveValue() == pytest.approx(sign * value, abs=1e-3)


def test_json_names_the_model(export, capsys):
    export("-o", "model.lp", "--model", "covering", "--json")
    report = json.loads(capsys.readouterr().out)
    assert (report["model"], report["count"], report["variables"]) == ("covering", 3, 4)


@pytest.mark.parametrize(
    "options",
    [
        ["-o", "model.txt"],
        ["-o", "missing/model.lp"],
        ["-o", "model.lp", "--model", "compact", "--margin", "0.1"],
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(export, options, capsys, tmp_path):
    assert export(*options) == 2
    assert capsys.readouterr().err.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["points.csv"]

"""`reduce`, `pull-back` and `verify`, and the file between them."""

import json
import subprocess
import sys

import networkx as nx
import pytest

import maxagree as ma
from maxagree.cli.main import main
from maxagree.reductions import REDUCTIONS

import oracle

ROWS, LABELS = [[0, 0], [1, 1], [0, 1], [1, 0], [0.5, 2]], [1, 1, -1, -1, -1]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    ma.write(ma.BSH(ROWS, LABELS), "data.csv")

    def run(line, code=0):
        assert main(line.split()) == code
        printed = capsys.readouterr()
        return printed.err if code == 2 else printed.out

    return run


def test_an_answer_maps_back_in_another_process(run):
    run("reduce data.csv --to dob -o ball.json")
    assert ma.read("ball.json") == ma.chain("bsh", "dob").instance(ma.read("data.csv"))
    answer = run("solve ball.json --method brute --json")
    command = [sys.executable, "-m", "maxagree", "pull-back", "ball.json", "-", "--json"]
    done = subprocess.run(command, input=answer, capture_output=True, text=True, check=True)
    result = json.loads(done.stdout)
    plane = ma.Halfspace(**result["solution"])
    assert result["count"] == ma.BSH(ROWS, LABELS).count(plane) == oracle.bsh(ROWS, LABELS)


def test_a_margin_travels_there_and_back(run, tmp_path):
    margin = json.loads(run("reduce data.csv --to dob --margin 0.2 -o ball.json --json"))["margin"]
    assert margin == "1-sqrt(24/25)"
    answer = run(f"solve ball.json --method brute --margin {margin} --json")
    (tmp_path / "answer.json").write_text(answer)
    result = json.loads(run("pull-back ball.json answer.json --json"))
    assert result["margin"] == "1/5"
    assert result["count"] == oracle.bsh(ROWS, LABELS, margin_squared="1/25")


def test_a_bare_solution_is_recounted(run, tmp_path):
    (tmp_path / "f.cnf").write_text("p cnf 2 2\n1 2 0\n-1 2 0\n")
    run("reduce f.cnf --to bsh -o points.json")
    (tmp_path / "answer.json").write_text('{"w": [1, "-1/1"], "t": -1}')
    assert run("pull-back points.json answer.json").splitlines()[:2] == [
        "count     1 of 2 right",
        "solution  1 -2",
    ]


@pytest.mark.parametrize("reduction", REDUCTIONS, ids=repr)
def test_every_reduction_survives_its_file(reduction, tmp_path):
    cut = ma.MaxCut(nx.grid_2d_graph(2, 2))
    first = ma.QUBO([[1, -2], [-2, 1]]) if reduction.source is ma.QUBO else cut
    reduced = reduction.apply(ma.chain(type(first), reduction.source).instance(first))
    ma.write_reduced(reduced, tmp_path / "reduced.json.gz")
    again = ma.read_reduced(tmp_path / "reduced.json.gz")
    assert (again.source, again.steps) == (reduced.source, reduced.steps)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda file: file["reduction"].update(version=99), "version 99"),
        (lambda file: file["reduction"].update(steps=["Lift", "Reflect"]), "cannot compose"),
        (lambda file: file["reduction"].update(steps=[{}]), "not one of the reductions"),
        (lambda file: file["reduction"].update(margin="1/2"), "not what the steps make"),
        (lambda file: file["points"].pop(), "not what the steps make"),
        (lambda file: file["reduction"].pop("source"), "'source' is missing"),
        (lambda file: file.pop("reduction"), "not a reduced instance"),
    ],
)
def test_a_damaged_file_is_refused_in_one_line(run, tmp_path, edit, message):
    run("reduce data.csv --to dhem -o rays.json")
    file = json.loads((tmp_path / "rays.json").read_text())
    edit(file)
    (tmp_path / "rays.json").write_text(json.dumps(file))
    (tmp_path / "answer.json").write_text('{"w": [1, 1, 1]}')
    error = run("pull-back rays.json answer.json", code=2)
    assert message in error and "rays.json" in error and error.count("\n") == 1


def test_a_solution_of_another_instance_is_refused(run, tmp_path):
    run("reduce data.csv --steps standardise,lift -o lifted.json")
    (tmp_path / "answer.json").write_text('{"w": [1, 1]}')
    error = run("pull-back lifted.json answer.json", code=2)
    assert "answer.json: the solution has 2 coordinates" in error


def test_reducing_does_not_overwrite_its_input(run):
    ma.write(ma.read("data.csv"), "data.json")
    assert "is an input" in run("reduce data.json --to dhem -o data.json", code=2)
    assert ma.read("data.json") == ma.BSH(ROWS, LABELS)


def test_verify_reports_each_step(run):
    report = json.loads(run("verify data.csv --to dob --margin 0.1 --samples 1 --json"))
    assert report["ok"]
    assert [step["target"] for step in report["steps"]] == ["bshh", "bshem", "dhem", "dob"]


def test_a_failure_exits_with_1_and_can_be_replayed(run):
    assert "counterexample: BSH(" in run("verify --to bshh --literal --save failure.json", code=1)
    assert "failed" in run("verify --replay failure.json", code=1)


def test_verify_needs_a_step(run):
    assert "no step to verify" in run("verify data.csv --to bsh", code=2)


@pytest.mark.parametrize("name", ["reduced.csv", "reduced.cnf.gz", "-"])
def test_a_name_under_which_the_file_could_not_be_read_again_is_refused(run, name, tmp_path):
    assert "is a JSON file" in run(f"reduce data.csv --to dhem -o {name}", 2)
    assert not (tmp_path / name).exists()

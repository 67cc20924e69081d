"""The constraint flags, and what each command makes of a constrained input."""

import json
from pathlib import Path

import pytest

from maxagree.cli.main import main

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")
TABLE = "age,nodes,y\n1,0,yes\n?,0,no\n2,1,no\n3,0,no\n4,1,no\n5,1,yes\n"


@pytest.fixture
def run(capsys, in_an_empty_folder):
    Path("t.csv").write_text(TABLE)

    def run(line, code=0):
        assert main(line.replace("TABLE", "t.csv --drop-missing").split()) == code
        out, error = capsys.readouterr()
        return error.splitlines()[-1] if code == 2 else out

    return run


@pytest.mark.parametrize(
    ("flags", "count"),
    [
        ("", 4),
        ("--max-features 0", 3),
        ("--max-false-negatives 0 --max-features 1", 2),
        ("--max-false-positives 0 --nonnegative age,nodes --require 6", 4),
        ("--require 1 --require 6 --max-weight 0", 2),
        ("--nonpositive age --require 3-6", None),
    ],
)
def test_solve_and_check(run, flags, count):
    Path("r.json").write_text(run(f"solve TABLE {flags} --json"))
    result = json.loads(Path("r.json").read_text())
    assert (result["count"], result["bound"]) == (count, count)
    assert run(f"check TABLE r.json {flags}").endswith("ok\n")
    assert ("subject to" in run("check TABLE r.json")) == bool(flags)


def test_an_infeasible_result(run):
    flags = "--nonnegative age --require 1,4 --max-features 2"
    result = json.loads(run(f"solve TABLE {flags} --json"))
    nulls = ("solution", "count", "bound", "profit", "gap", "wrong_rows")
    assert result["status"] == "infeasible" and {result[key] for key in nulls} == {None}
    assert result["clash"].endswith("rows 1, 4 are right; weight of age >= 0")
    assert result["clash"] in run(f"solve TABLE {flags}")
    assert run(f"solve t.csv TABLE {flags}").count("infeasible") == 2


def test_check_finds_a_broken_constraint_and_a_false_claim_of_infeasibility(run):
    Path("w.json").write_text('{"w": [1, 1], "t": 0}')
    assert "breaks a constraint: at most 1 feature" in run("check TABLE w.json --max-features 1", 1)
    result = json.loads(run("solve TABLE --json --certificate c.cert"))
    claim = {"status": "infeasible", "solution": None, "count": None, "bound": None}
    Path("r.json").write_text(json.dumps(result | claim))
    assert "claims infeasibility" in run("check TABLE r.json --certificate c.cert", 1)


def test_a_scorecard(run):
    Path("s.csv").write_text("smoker,age,y\n1,2,ill\n0,5,ill\n0,4,fit\n1,1,fit\n0,0,fit\n")
    lines = run("solve s.csv --max-weight 3").split("scorecard:\n")[1].splitlines()[:4]
    assert [" ".join(line.split()) for line in lines] == [
        "item points",
        "smoker 3",
        "age 1 per unit",
        "total 5 or more: class ill; otherwise class fit",
    ]


def test_a_scorecard_decides_every_total(run):
    Path("s.csv").write_text("a,y\n0,fit\n2,ill\n")
    assert json.loads(run("solve s.csv --max-weight 1 --json"))["solution"]["t"] in ("1/2", "3/2")


def test_hard_clauses(run):
    Path("f.wcnf").write_text("h 1 2 0\n5 -1 0\n3 -2 0\n")
    result = json.loads(run("solve f.wcnf --json"))
    assert [result[key] for key in ("count", "soft_weight", "soft_bound")] == [6, 5, 5]
    assert "cost       3, to be minimised" in run("solve f.wcnf")
    assert json.loads(run("solve f.wcnf --soften --json"))["count"] == 14


def test_reduce_and_pull_back(run):
    run("reduce TABLE --to dhem --max-features 0 -o reduced.json")
    Path("answer.json").write_text(run("solve reduced.json --json"))
    assert json.loads(run("pull-back reduced.json answer.json --json"))["count"] == 3
    Path("answer.json").write_text('{"w": [1, 1, 1]}')
    assert "breaks a constraint" in run("pull-back reduced.json answer.json", 2)


@pytest.mark.parametrize("model", ["compact", "covering"])
def test_export(run, model):
    run(f"export TABLE --require 3 --max-features 1 --model {model} -o model.lp")
    assert "required2: + z2 = 1" in Path("model.lp").read_text()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("solve TABLE --nonnegative height", "--nonnegative: there is no column 'height'"),
        ("solve TABLE --require 7", "--require: row 7 is out of range: the rows are 1 to 6"),
        ("solve TABLE --require 0", "row 0 is out of range"),
        ("solve TABLE --require 3-99999999999", "row 7 is out of range"),
        ("solve TABLE --require 2", "row 2 was skipped"),
        ("solve TABLE --require 5-3", "'5-3' is not a number or a range"),
        ("solve TABLE --max-features -1", "--max-features: -1 is not a whole number"),
        ("solve tiny_dob --max-weight 2", "DOB has none"),
        ("solve tiny_max2sat --max-false-positives 2", "MaxE2Sat has no labels"),
        ("solve tiny_max2sat --nonnegative a", "MaxE2Sat has none"),
        ("reduce TABLE --to dob --max-features 1 -o x.json", "does not carry MaxFeatures"),
    ],
)
def test_mistakes_get_one_line(run, line, words):
    assert words in run(line, 2)

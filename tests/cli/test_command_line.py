import gzip
import json
import subprocess
import sys

import pytest

import maxagree as ma
from maxagree.cli.main import main

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def run(capsys, command):
    code = main(command.split())
    return code, *capsys.readouterr()


def modules_after(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_haberman_is_proved(capsys):
    code, out, _ = run(capsys, "solve haberman --json")
    answer = json.loads(out)
    assert (code, answer["count"], answer["bound"], answer["status"]) == (0, 240, 240, "optimal")
    assert ma.instances.load("haberman").count(ma.Halfspace(**answer["solution"])) == 240
    assert len(answer["wrong_rows"]) == 66


def test_help_imports_nothing_heavy():
    assert "numpy" not in modules_after("from maxagree.cli.main import *; build_parser()")


def test_the_checker_imports_no_solver(capsys, tmp_path):
    (tmp_path / "r.json").write_text(run(capsys, "solve tiny_bsh --json --certificate c")[1])
    check = "'check tiny_bsh r.json --certificate c'.split()"
    loaded = modules_after(f"from maxagree.cli.main import main; assert main({check}) == 0")
    assert not loaded & {"numba", "flint", "highspy", "scipy", "maxagree.solvers"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,label\n1,1\nnan,2\n", "line 3"),
        ("a,label\n1,1\ninf,2\n", "line 3"),
        ("a,b,label\n1,2,1\n1,2\n3,4,2\n", "line 3"),
        ("a,label\n1,1\n2,2\n3,3\n", "third class"),
        ("a,label\n", "no "),
    ],
)
def test_bad_input_is_one_line_and_exit_code_2(capsys, tmp_path, text, cause):
    (tmp_path / "bad.csv").write_text(text)
    code, out, err = run(capsys, "solve bad.csv")
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert "bad.csv" in err
    assert cause in err


def test_check_refuses_each_false_claim(capsys, tmp_path):
    true = json.loads(run(capsys, "solve tiny_bsh --json --certificate c")[1])
    poor = {"solution": {"w": [0, 0], "t": -1}, "count": 5, "objective": 5}
    for change, expected in [
        ({}, 0),
        (poor | {"status": "stopped"}, 0),
        ({"count": 11}, 1),
        ({"size": 13}, 1),
        (poor, 1),
        (poor | {"bound": 5, "objective_bound": 5}, 1),
        (poor | {"bound": 9, "objective_bound": 9, "status": "stopped"}, 1),
    ]:
        (tmp_path / "r.json").write_text(json.dumps(true | change))
        assert run(capsys, "check tiny_bsh r.json --certificate c")[0] == expected, change


def test_check_refuses_a_cut_foreign_or_lowered_certificate(capsys, tmp_path):
    (tmp_path / "r.json").write_text(run(capsys, "solve tiny_bsh --json --certificate c")[1])
    run(capsys, "solve xor --certificate foreign")
    whole = (tmp_path / "c").read_bytes()
    lines = gzip.decompress(whole).splitlines(keepends=True)
    for data, cause in [
        (whole[:-5], "cut short"),
        (b"text", "damaged"),
        ((tmp_path / "foreign").read_bytes(), "another instance"),
        (gzip.compress(b"".join(lines[:-1])), "ends too early"),
        (gzip.compress(b"".join(lines[:-1]) + b"end 9\n"), "less is claimed"),
    ]:
        (tmp_path / "c").write_bytes(data)
        code, out, _ = run(capsys, "check tiny_bsh r.json --certificate c")
        assert code == 1
        assert "c: line " in out
        assert cause in out


def test_a_batch_survives_a_bad_input_and_skips_what_is_finished(capsys, tmp_path):
    code, first, err = run(capsys, "solve xor absent.csv tiny_dob --json --checkpoint kept")
    assert code == 2
    assert "absent.csv" in err
    assert [json.loads(line)["count"] for line in first.splitlines()] == [3, 4]
    code, again, _ = run(capsys, "solve xor tiny_dob tiny_dhem --json --checkpoint kept")
    assert code == 0
    assert again.startswith(first)  # Even the seconds are the same.
    assert len(list((tmp_path / "kept").iterdir())) == 3


def test_a_missing_extra_is_one_line(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    code, _, err = run(capsys, "solve xor --plot xor.png")
    assert (code, err.count("\n")) == (2, 1)
    assert "[plot]" in err

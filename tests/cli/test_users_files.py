"""The commands that load a user's Python file."""

import json
from pathlib import Path

import pytest

from maxagree.cli.main import main

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")
EXAMPLES = Path(__file__).parents[2] / "examples" / "reductions"
HEAD = "import os, time\nfrom maxagree.reductions import *\nprint('noise')\n"
QUICK = ["--samples", "2", "--sizes", "2,9"]


def test_a_bad_submission_costs_only_its_own_row(capsys):
    files = {
        "a_sound": "class Mine(EdgeClauses): pass\nclass Half(Reduction): pass",
        "b_wrong": "class Mine(EdgeClauses):\n    def gadget(self, u, v): return [(u, v)] * 2",
        "c_syntax": "def (",
        "d_crash": "os._exit(1)",
        "e_empty": "",
    }
    Path("handed_in").mkdir()
    for name, text in files.items():
        Path("handed_in", f"{name}.py").write_text(HEAD + text)
    assert main(["verify", "handed_in", "--json", *QUICK]) == 1
    rows = list(map(json.loads, capsys.readouterr().out.splitlines()))
    assert [(row["reduction"], row["status"], row["proved"]) for row in rows] == [
        ("Mine", "passed", True),
        ("Half", "error", False),
        ("Mine", "failed", False),
        *[("", "error", False)] * 3,
    ]
    assert "must define `back` and `instance`" in rows[1]["reason"]
    assert "SyntaxError" in rows[3]["reason"]


def test_a_submission_imports_the_handout_and_its_row_names_the_route(capsys):
    Path("answer.py").write_text("from handout import Base\nclass Mine(Base): pass")
    Path("course").mkdir()
    Path("course/handout.py").write_text("from maxagree.reductions import EdgeClauses as Base")
    assert main(["verify", "answer.py", "--load", "course/handout.py", *QUICK]) == 0
    assert capsys.readouterr().out.splitlines()[-1].endswith("MaxCut -> MaxE2Sat")
    assert main(["verify", "answer.py", "--load", "course/absent.py"]) == 2


def test_a_file_that_hangs_is_undecided_which_is_no_success(capsys):
    Path("slow.py").write_text(HEAD + "time.sleep(1000)")
    command = ["verify", "slow.py", "--file-time-limit", "0.2"]
    assert (main(command), main([*command, "--no-strict"])) == (1, 0)
    assert "undecided" in capsys.readouterr().out
    assert main(["verify", "absent.py"]) == 2


def test_an_own_instance_is_solved_reduced_and_pulled_back(capsys):
    data = {"n": 3, "edges": [[1, 2], [2, 3]]}
    document = {"format": "maxagree-instance", "version": 2, "problem": "IndependentSet"}
    Path("graph.json").write_text(json.dumps(document | {"data": data}))
    load = ["--load", str(EXAMPLES / "independent_set.py")]
    assert main(["solve", "graph.json", "--json", *load]) == 0
    Path("best.json").write_text(capsys.readouterr().out)
    assert json.loads(Path("best.json").read_text())["count"] == 2
    assert main(["reduce", "graph.json", "--to", "max2sat", "-o", "formula.json", *load]) == 0
    capsys.readouterr()
    assert main(["solve", "formula.json", "--json", "--method", "brute"]) == 0
    Path("answer.json").write_text(capsys.readouterr().out)
    assert main(["pull-back", "formula.json", "answer.json", *load]) == 0
    assert "{1, 3}" in capsys.readouterr().out
    assert main(["check", "graph.json", "best.json", *load]) == 0
    assert "count  2 in IndependentSet" in capsys.readouterr().out
    Path("graph.json").write_text(json.dumps(document | {"data": {"n": 3, "edges": [[1, 3]]}}))
    assert main(["check", "graph.json", "best.json", *load]) == 1
    assert "FAILED the solution is not feasible" in capsys.readouterr().out


def test_check_knows_which_way_the_bound_of_a_minimum_lies(capsys):
    document = {"format": "maxagree-instance", "version": 2, "problem": "Least"}
    Path("least.json").write_text(json.dumps(document | {"data": {}}))
    Path("least.py").write_text(
        "from maxagree import Problem\n"
        "class Least(Problem):\n"
        "    sense = 'min'\n"
        "    def solutions(self): return [3, 4]\n"
        "    def value(self, solution): return solution\n"
    )
    load = ["--load", "least.py"]
    assert main(["solve", "least.json", "--json", *load]) == 0
    result = json.loads(capsys.readouterr().out) | {"status": "stopped"}
    for bound, code in ((2, 0), (4, 1)):
        Path("result.json").write_text(
            json.dumps(result | {"bound": bound, "objective_bound": bound})
        )
        assert main(["check", "least.json", "result.json", *load]) == code


@pytest.mark.parametrize("file", sorted(EXAMPLES.glob("*.py")), ids=lambda file: file.name)
def test_an_example_is_explained(file, capsys):
    assert main(["explain", str(file), "--json", "--html", "lesson.html"]) == 0
    (step,) = json.loads(capsys.readouterr().out)["steps"]
    assert step["title"] in Path("lesson.html").read_text("utf-8")


HANDOUT = """
from dataclasses import replace
from maxagree.reductions import Guarantee, NotApplicable, Reduction, Term
from maxagree.textbook import ComplementSet, IndependentSet, VertexCover

class Cover(VertexCover): pass

class Task(Reduction):
    source, target = IndependentSet, Cover
    guarantee = Guarantee(scale=-1, offset=Term("n", lambda graph: graph.n))
"""
ANSWER = """from handout import *
class Mine(Task):
    forward, back = ComplementSet.forward, ComplementSet.back
    def instance(self, graph): return Cover(graph.n, graph.edges)
"""


def test_an_assignment_is_graded_with_feedback_for_each_file(capsys):
    Path("handout.py").write_text(HANDOUT)
    files = {
        "cheats": ANSWER + "Cover.feasible = lambda self, chosen, margin=0: True",
        "crashes": ANSWER.replace("Cover(graph.n,", "Cover(graph.n + 0 // (graph.n - 2),"),
        "drops": ANSWER.replace("graph.edges", "graph.edges[1:]"),
        "sound": ANSWER,
    }
    Path("handed_in").mkdir()
    for name, text in files.items():
        Path("handed_in", f"{name}.py").write_text(text)
    options = ["--assignment", "handout.py:Task", "--feedback", "notes", "--json", *QUICK]
    assert main(["verify", "handed_in", *options]) == 1
    rows = list(map(json.loads, capsys.readouterr().out.splitlines()))
    assert [row["status"] for row in rows] == ["failed"] * 3 + ["passed"]
    notes = {name: Path("notes", f"{name}.txt").read_text() for name in files}
    assert "changes `feasible` of the handout" in notes["cheats"]
    assert "ZeroDivisionError" in notes["crashes"] and "in crashes.py, line 4" in notes["crashes"]
    assert "counterexample: IndependentSet(n=2, edges=[(2, 1)])" in notes["drops"]
    assert "its image: Cover(n=2, edges=[])" in notes["drops"]
    assert "the broken condition: `back` must" in notes["drops"]
    Path("notes/sound.txt").write_text("my own notes")
    assert main(["verify", "handed_in", *options]) == 2
    assert Path("notes/sound.txt").read_text() == "my own notes"

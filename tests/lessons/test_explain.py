import base64
import io
import json
import re
import sys

import numpy as np
import pytest
from pages import Page

import maxagree as ma
from maxagree.cli.main import main
from maxagree.formats.documents import solution_from_dict
from maxagree.lessons.examples import example
from maxagree.lessons.page import script
from maxagree.problems import PROBLEMS
from maxagree.reductions import CapToBall, Lift, Reflect, RelaxMargin, paths

PAIRS = [(a, b) for a in PROBLEMS for b in PROBLEMS if paths(a, b)]


@pytest.mark.parametrize(("source", "target"), PAIRS)
def test_every_chain_brings_an_optimal_solution_back(source, target, capsys):
    assert main(["explain", source, target, "--json", "--time-limit", "60"]) == 0
    lesson = json.loads(capsys.readouterr().out)
    assert (lesson["source"], lesson["target"]) == (source, target)
    assert lesson["start"]["status"] == "optimal"
    assert lesson["back"][-1]["count"] >= lesson["start"]["count"]
    assert lesson["target_solved"] == bool(lesson["steps"])
    for step in lesson["steps"]:
        assert step["idea"] and step["construction"] and step["proof"]
        assert step["name"] == "EdgeClauses" or step["after"]["dimension"] <= 3


def test_the_numbers_are_those_of_the_given_instance():
    formula = ma.MaxE2Sat(2, [(1,), (-1,), (1, -2)], [2, 1, 4])
    chain = ma.chain(ma.MaxE2Sat, ma.DHem)
    lesson = ma.explain(chain, formula, time_limit=600)
    for step, told in zip(chain.apply(formula).steps, lesson.to_dict()["steps"], strict=True):
        solution = solution_from_dict(told["after"]["solution"])
        assert step.target.count(solution) == told["after"]["count"] == 6 + 6 * 7
    assert "6 + 6 × 7 = 48" in str(lesson)


def test_a_margin_follows_the_chain():
    chain = CapToBall() >> RelaxMargin()
    lesson = ma.explain(chain, ma.DHem([[1, 0], [4, 3], [-1, 1]]), "3/5").to_dict()
    stages = [(step["after"]["margin"], step["after"]["count"]) for step in lesson["steps"]]
    assert stages == [("1/5", 2), ("9/50", 2)]


def test_a_broken_step_is_not_called_sound():
    class Forgetful(Reflect):
        def instance(self, problem):
            return ma.DHem(problem.points, problem.weights)

    text = str(ma.explain(Forgetful(), ma.BSHem([[1], [-1]], [1, -1])))
    assert "the count 1 FALLS SHORT" in text and "Forgetful is WRONG" in text


def test_a_reduction_that_is_wrong_only_on_other_instances_exits_1(tmp_path, capsys):
    (tmp_path / "wrong.py").write_text(
        "from maxagree.reductions import Reflect\n"
        "class Forgetful(Reflect):\n"
        "    def instance(self, problem):\n"
        "        return self.target(problem.points, problem.weights)\n"
    )
    (tmp_path / "positive.csv").write_text("x,label\n1,1\n2,1\n")
    files = [str(tmp_path / name) for name in ("wrong.py", "positive.csv")]
    assert main(["explain", *files, "--positive", "1"]) == 1
    text = capsys.readouterr().out
    assert "Forgetful is WRONG" in text[:300] and "That is the optimum" not in text


def test_raw_units_are_standardised_unless_that_is_declined(tmp_path, capsys):
    (path := tmp_path / "raw.csv").write_text("age,pay,label\n25,31000,0\n40,52000,1\n61,47000,0\n")
    firsts = []
    for words in ([path], [path, "--no-standardize"], ["--standardize"], []):
        assert main(["explain", "bsh", "bshh", *map(str, words), "--json"]) == 0
        firsts.append(json.loads(capsys.readouterr().out)["steps"][0]["name"])
    assert firsts == ["Standardise", "Lift", "Standardise", "Lift"]


@pytest.mark.parametrize("kind", [ma.MaxE2Sat, ma.Parity])
def test_a_flip_matters_in_the_default_formula(kind):
    formula = example(ma.chain(kind, ma.BSH))
    assert len({formula.count(assignment) for assignment in formula.solutions()}) > 1


def test_the_page_is_self_contained_and_has_every_picture(tmp_path):
    ma.explain(ma.chain(ma.MaxE2Sat, ma.BSHH)).save(tmp_path / "lesson.html")
    page = Page((tmp_path / "lesson.html").read_text("utf-8"))
    captions = [image["alt"].split()[0] for image in page.all("img")]
    assert [captions.count(word) for word in ("Before:", "After:", "Clause")] == [2, 2, 3]
    for image in page.all("img"):
        assert b"<svg" in base64.b64decode(image["src"].removeprefix("data:image/svg+xml;base64,"))
    assert len(page.all("svg")) == 1
    assert page.all("script") == [{}] and not page.all("link")
    assert len(page.all("math")) > 50 and "$" not in page.text.replace(script(), "")
    targets = {f"#{section['id']}" for section in page.all("section")}
    assert {link["href"] for link in page.all("a")} <= targets


def test_the_scripts_modules_declare_no_name_twice():
    names = re.findall(r"^(?:function|const|class) (\w+)", script(), re.MULTILINE)
    assert len(names) == len(set(names))


def test_names_stay_text_in_the_page(in_an_empty_folder, tmp_path):
    (tmp_path / "data.csv").write_text("<b>,$\\x$,label\n0,1,<i>\n1,0,<u>\n2,2,<u>\n")
    assert main(["explain", "bsh", "bshh", "data.csv", "--html", "lesson.html"]) == 0
    page = Page((tmp_path / "lesson.html").read_text("utf-8"))
    assert "<b>, $\\x$" in page.text and "<u>" in page.text
    assert not page.all("b") + page.all("i") + page.all("u")


def test_a_large_input_gives_a_short_lesson_that_says_what_it_left_out():
    points = np.random.default_rng(0).integers(-99, 99, (3000, 12))
    text = str(ma.explain(Lift(), ma.BSH(points, points[:, 0] > 0), time_limit=0.1))
    assert "2307 evenly spaced points" in " ".join(text.split()) and "is not solved afresh" in text
    assert len(text.splitlines()) < 160


def test_a_terminal_without_greek_still_gets_the_lesson(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding="ascii"))
    assert main(["explain", "dhem", "dob"]) == 0
    assert b"Lemma 3.8" in sys.stdout.buffer.getvalue()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("dob bsh", "no chain leads"),
        ("bsh dob --html lesson.csv", "must end in .html"),
        ("bsh dob --html nowhere/lesson.html", "no such folder"),
        ("bsh dob tiny_max2sat", "tiny_max2sat"),
        ("bsh dob xor --problem dhem", "--problem"),
        ("max2sat dob --standardize", "only a BSH"),
        ("max2sat dob --margin 0.1", "no margin"),
    ],
)
def test_bad_input_gets_one_line(words, cause, in_an_empty_folder, capsys):
    assert main(["explain", *words.split()]) == 2
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert cause in printed.err


def test_still_pictures_keep_to_the_time_limit():
    page = ma.explain(Lift(), time_limit=0)._repr_html_()
    assert "No time was left to draw it." in page and "<img" not in page

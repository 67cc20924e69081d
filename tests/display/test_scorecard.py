"""The printed card is added up by hand, and must give the solution's own answers."""

import numpy as np
import pytest

import maxagree as ma
from maxagree.constraints import IntegerWeights, MaxFeatures
from maxagree.display.document import Document
from maxagree.display.scorecard import scorecard


def card(problem, w, t):
    result = ma.Result(problem, ma.Halfspace(w, t), problem.size, method="given")
    return [" ".join(line.split()) for line in Document("", scorecard(result)).text().splitlines()]


def test_negative_points_turn_their_conditions():
    X = [[1, 0, 2], [0, 0, 0], [0, 1, 0], [0, 1, 0], [1, 1, 0]]
    names = ["age<=30", "smoker", "doses"]
    problem = ma.BSH(X, ["fit", "fit", "ill", "fit", "fit"], [1, 2, 3, 1, 1], columns=names)
    assert card(problem.subject_to(IntegerWeights(3)), [-3, 2, -1], "1/2") == [
        "scorecard:",
        "item points",
        "age>30 3",
        "smoker 2",
        "doses -1 per unit",
        "total 4 or more: class ill; otherwise class fit",
        "",
        "rows by total:",
        "total rows class ill",
        "-2 1 0%",
        "2 1 0%",
        "3 2 0%",
        "5 4 75%",
    ]


def test_many_totals_are_grouped_but_never_across_the_threshold():
    problem = ma.BSH(np.arange(100)[:, None] / 4, np.arange(100) > 32).subject_to(IntegerWeights(1))
    lines = card(problem, [1], "8.1")
    assert "total over 8.1: class True; otherwise class False" in lines
    groups = [line.split() for line in lines[-10:]]
    assert [group[-1] for group in groups] == ["0%"] * 5 + ["100%"] * 5
    assert sum(int(group[-2]) for group in groups) == 100


def test_balanced_classes_leave_the_rows_and_shares_as_they_are(tmp_path):
    (path := tmp_path / "t.csv").write_text("a,y\n1,1\n1,0\n0,0\n0,0\n")
    with pytest.warns(UserWarning, match="balanced"):
        problem = ma.read(path, balanced=True).subject_to(MaxFeatures(1))
    assert card(problem, [1], "1/2")[-2:] == ["0 2 0%", "1 2 50%"]


def test_there_is_no_card_without_points_to_add_up():
    problem = ma.BSH([[0], [2]], [0, 1])
    assert card(problem, [1], 1) == card(problem.subject_to(MaxFeatures(1)), [1], 1) == []
    assert card(problem.subject_to(IntegerWeights(1)), [0], -1)[-1] == "0 2 50%"


def test_a_header_with_a_legend_is_turned_at_its_own_test(tmp_path):
    (path := tmp_path / "t.csv").write_text("grade (1=low),y\n1,0\n2,0\n3,1\n")
    problem = ma.read(path, thresholds=2).subject_to(IntegerWeights(1))
    assert card(problem, [0, -1], "-1/2")[2] == "grade (1=low)>2 1"


def test_names_alone_do_not_show_all_categories_or_where_a_condition_ends():
    names = ["colour=red", "colour=blue", "a=1 or b=2"]
    problem = ma.BSH(np.eye(3, dtype=int), [0, 1, 0], columns=names).subject_to(IntegerWeights(2))
    assert card(problem, [-2, 0, -1], "-1/2")[2:4] == ["colour!=red 2", "not (a=1 or b=2) 1"]

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import maxagree as ma
from maxagree.cli.main import main
from maxagree.constraints import Required

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")

# Ill where the dose is above 2, or the colour is red.
TRAIN = pd.DataFrame(
    {
        "ill": ["no", "no", "yes", "yes", "yes", "yes", "no"],
        "dose": [1, 2, 3, 4, 1, 0, 0],
        "colour": ["blue", "green", "blue", "green", "red", "red", "blue"],
    }
)
TRUTH = TRAIN["ill"].tolist()


@pytest.fixture
def run(capsys):
    def run(text, code=0):
        assert main(text.split()) == code
        return capsys.readouterr()

    return run


@pytest.fixture
def solved(run, tmp_path):
    def solved(table, flags="", **writing):
        table.to_csv("train.csv", index=False, **writing)
        text = run(f"solve train.csv --json {flags}").out
        with open("r.json", "w") as file:
            file.write(text)
        return json.loads(text)

    return solved


def test_predict_finds_columns_by_name_and_repeats_the_encoding(run, solved):
    assert solved(TRAIN, "--label ill --one-hot")["label"] == "ill"
    TRAIN.assign(id=7)[["colour", "id", "ill", "dose"]].to_csv("new.csv", index=False)
    out, err = run("predict r.json new.csv")
    assert (out.split(), err) == (TRUTH, "accuracy 7 of 7 (100.0%)\n")
    TRAIN.drop(columns="ill").rename(columns=str.upper)[4:6].to_csv("new.csv", index=False)
    assert run("predict r.json new.csv") == ("yes\nyes\n", "")
    TRAIN.drop(columns="dose").to_csv("new.csv", index=False)
    assert "new.csv: there is no column 'dose'" in run("predict r.json new.csv", 2).err


def test_gaps_and_new_categories(run, solved):
    solved(TRAIN, "--label ill --one-hot")
    with open("new.csv", "w") as file:
        file.write("dose,colour,ill\n99,pink,YES\n?,red,no\n4,Red,?\n0,blue,yes\n")
    assert "row 2 (line 3), column 'dose'" in run("predict r.json new.csv", 2).err
    out, err = run("predict r.json new.csv --drop-missing")
    assert out.split() == ["yes", "NA", "yes", "no"]
    assert "'pink' is new" in err and "accuracy 1 of 2" in err


@pytest.mark.parametrize("label_first", [False, True])
def test_tables_without_names_go_by_position(run, solved, label_first):
    table = TRAIN if label_first else TRAIN[["dose", "colour", "ill"]]
    solved(table, "--one-hot" + " --label 1" * label_first, header=False)
    assert run("predict r.json train.csv") == (
        "\n".join(TRUTH) + "\n",
        "accuracy 7 of 7 (100.0%)\n",
    )
    table.drop(columns="ill").to_csv("new.csv", index=False, header=False)
    assert run("predict r.json new.csv") == ("\n".join(TRUTH) + "\n", "")


def test_a_sparse_file_need_not_mention_every_column(run):
    for name, text in (
        ("a.svm", "1 1:1\n-1 3:1\n"),
        ("b.svm", "1 1:1\n"),
        ("c.svm", "-1 3:1 9:5\n"),
    ):
        with open(name, "w") as file:
            file.write(text)
    with open("r.json", "w") as file:
        file.write(run("solve a.svm --json").out)
    assert [run(f"predict r.json {name}.svm").out for name in "bc"] == ["1\n", "-1\n"]


def test_one_class_against_the_rest_and_balls(run):
    def predicted(flags):
        text = run(f"solve iris --json {flags}").out
        with open("r.json", "w") as file:
            file.write(text)
        return json.loads(text), *run("predict r.json iris")

    result, out, err = predicted("")
    assert set(out.splitlines()) == {result["positive"], f"not {result['positive']}"}
    assert f"accuracy {result['count']} of 150" in err
    result, out, err = predicted("--radius 1")
    assert (out.split().count("1"), err) == (result["count"], "")


def test_check_and_read_result_match_columns_by_name(run, solved):
    table = pd.DataFrame({"a": [1, 2, 3, 4], "b": [9, 0, 5, 1], "ill": [0, 0, 1, 1]})
    solved(table, "--certificate proof")
    table[["b", "ill", "a"]].to_csv("swapped.csv", index=False)
    assert "4 of 4" in run("check swapped.csv r.json --certificate proof").out
    swapped = ma.read("swapped.csv", label="ill")
    assert ma.read_result("r.json", swapped).count == 4
    ma.write(swapped, "swapped.json")
    assert "4 of 4" in run("check swapped.json r.json").out
    assert run("predict r.json swapped.json").out.split() == list("0011")
    assert "optimal" in run("solve swapped.json --start r.json --time-limit 0").out
    table.rename(columns={"b": "c"}).to_csv("other.csv", index=False)
    assert "no column 'b'" in run("check other.csv r.json", 2).err
    for other, cause in (
        (None, "give the problem too"),
        (ma.read("train.csv", "bshh"), "problem is bsh"),
        (swapped.take([0, 1]), "size is 4"),
        (swapped.subject_to(Required([0])), "has constraints"),
    ):
        with pytest.raises(ma.InputError, match=cause):
            ma.read_result("r.json", other)


def test_the_summary_names_the_label_and_results_repeat_the_notes(run, solved, tmp_path):
    table = pd.DataFrame({"Outcome": [0, 1] * 4, "age": range(8), "smoker": [0] * 4 + [1] * 4})
    assert "'Outcome'" in solved(table)["notes"][0]
    assert run("solve train.csv --json").err.count("Outcome") == 1
    assert "column 1, 'Outcome'" in run("solve train.csv").out


CASES = Path(__file__).parents[1] / "cases"


@pytest.fixture
def predicted(run):
    """Solve one text or case, and predict another."""

    def predicted(train, new, flags="", code=0):
        for name, text in (("train", train), ("new", new)):
            Path(name).write_text(text if "\n" in text else (CASES / text).read_text(), "utf-8")
        Path("r.json").write_text(run(f"solve train --json {flags}").out)
        return run("predict r.json new", code)

    return predicted


INCOMES = "pay;bad\n650;ja\n950;ja\n1.200;nein\n3.100;nein\n"
WARDS = "@relation r\n@attribute ward {1,2,NA,'?'}\n@attribute ill {no,yes}\n@data\n"


@pytest.mark.parametrize(
    "train, flags, new, labels",
    [
        ("mark_train.csv", "", "mark_new.csv", "nein nein"),
        (INCOMES, "--decimal comma", "pay\n1.200\n900\n", "nein ja"),
        (INCOMES, "--decimal comma", "pay\n1300,5\n900,5\n", "nein ja"),
        (INCOMES, "--decimal comma", "pay\n1300.5\n1.200\n", "nein ja"),
        ("a,ill\n0.5,no\n900,yes\n", "", "a;b\n1,200;0\n", "yes"),
        ("xnames_train.csv", "", "x2,x1\n9,1\n1,9\n", "0 1"),
        ("xnames_train.csv", "", "1,9\n9,1\n", "0 1"),
        ("xnames_train.csv", "", ",x1,x2\n0,1,9\n1,9,1\n", "0 1"),
        ("nominal_codes.arff", "", "ward\n2.0\n3.0\n2\n", "yes no yes"),
        (WARDS + "1,no\nNA,yes\n'?',yes\n2,no\n", "", "ward\nNA\n?\n1\n", "yes yes no"),
        ("region_na.csv", "--one-hot --missing=", "region,spend\nNA,2\nEU,2\n", "yes no"),
        ("id_leak.csv", "--columns id", "dose,id\n1,6\n1,1\n", "yes no"),
        ("c,ill\nred,yes\nblue,no\n", "--one-hot", "c\nblue\n", "no"),
        ("c,ill\nred,yes\nblue,no\n", "--one-hot", "blue\nred\n", "no yes"),
        ("2019,2020,label\n1,5,a\n5,1,b\n", "", "2020,2019\n5,1\n1,5\n", "a b"),
        ("0,1\n1,0\n2,0\n", "--no-header", "0,1\n2,0\n", "1 0"),
        ("7,a,1\n8,b,5\n9,a,2\n", "--skip 1 --label 2", "1,5\n9,1\n", "b a"),
        ("0,no\n1,yes\n", "--thresholds 3", "1\n0\n", "yes no"),
        ("formula_label.csv", "", "x\n1\n6\n", "'=1+1 ok"),
        ('x,label\n1,-1\n2,"a,@b"\n', "", "x\n1\n2\n", "-1 a,'@b"),
    ],
)
def test_new_rows_are_read_as_the_training_rows_were(predicted, train, flags, new, labels):
    assert predicted(train, new, flags).out.split() == labels.split()


@pytest.mark.parametrize(
    "train, new, cause",
    [
        ("xnames_train.csv", "xnames_new.csv", "no column 'x1'"),
        ("xnames_train.csv", "a,b\n1,2\n", "no column 'x1'"),
        ("1,9,0\n9,1,1\n", "xnames_new.csv", "no column 'x1'"),
        ("id,a,b,ill\n1,1,9,0\n2,9,1,1\n", "3,1,9\n", "add a header"),
        ("a;ill\n5;0\n900;1\n", "a;b\n1.200;1\n", "--decimal"),
    ],
)
def test_new_rows_that_leave_a_doubt_are_refused(predicted, train, new, cause):
    assert cause in predicted(train, new, code=2).err


def test_no_accuracy_is_given_over_unknown_classes(predicted):
    out, err = predicted("dot_train.csv", "dot_test.csv")
    assert out.split() == ["low", "high"] and "'low.'" in err and "of 2" not in err
    err = predicted("x,k\n1,a\n2,b\n3,c\n", "x,k\n1,a.\n1,a\n3,c\n", "--positive a").err
    assert "accuracy 2 of 2" in err


def test_check_repeats_thresholds_and_balance(run, solved):
    result = solved(TRAIN, "--label ill --thresholds 3 --balanced --certificate proof")
    assert result["size"] == 24
    assert "24 of 24" in run("check train.csv r.json --certificate proof").out


@pytest.mark.parametrize("flags", ["", "--skip sample_weight", "--weight n --skip sample_weight"])
def test_check_takes_the_weights_that_the_solve_took(run, solved, flags):
    table = pd.DataFrame({"a": [1, 2], "sample_weight": [2, 3], "n": [4, 5], "ill": [0, 1]})
    solved(table, flags)
    run("check train.csv r.json")


def test_predict_in_python():
    result = ma.solve(ma.read(TRAIN, label="ill", one_hot=True))
    assert result.predict(TRAIN[["colour", "dose"]]).tolist() == TRUTH
    assert result.predict(TRAIN[["dose", "colour"]].to_numpy()).tolist() == TRUTH
    encoded = result.problem.points.floats()
    for X in (encoded, encoded.tolist(), sparse.csr_array(encoded), pd.DataFrame(encoded)):
        assert result.predict(X).tolist() == TRUTH
    with pytest.warns(UserWarning, match="row 1, column 'colour': the category 'pink' is new"):
        result.predict(pd.DataFrame({"dose": [1], "colour": ["pink"]}))
    for X, cause in (
        (TRAIN[["dose"]], "no column 'colour'"),
        (TRAIN.assign(dose=np.nan), "row 1, column 'dose': the value is missing"),
        (TRAIN.assign(dose="x"), "column 'dose': 'x' is not a number"),
        ([1, 0, 0, 1], "one row for each point"),
    ):
        with pytest.raises(ma.InputError, match=cause):
            result.predict(X)


def test_predictions_are_exact_and_keep_the_type_of_the_labels():
    result = ma.Result(ma.BSH([[0, 0]] * 2, [False, True]), ma.Halfspace([1, 1], 0.3), 2, method="")
    assert result.predict([[0.1, 0.2], ["0.1", "0.2000000000000000001"]]).tolist() == [False, True]
    ball = ma.Result(ma.DOB([[0]], 2), ma.Ball([1]), 1, method="")
    assert ball.predict([2.5, 3]).tolist() == [True, False]
    with pytest.raises(ma.InputError, match="nothing to predict"):
        ma.solve(ma.MaxE2Sat(1, [[1]]), "brute").predict([[1]])


def test_a_json_problem_name_may_have_any_letter_case(run):
    with open("p.json", "w") as file:
        json.dump(
            {"format": "maxagree-instance", "version": 1, "problem": "DHem", "points": [[1]]}, file
        )
    assert ma.read("p.json") == ma.DHem([[1]])


def test_an_instance_whose_classes_are_tuples_is_predicted(run):
    problem = ma.BSH([[0], [1]], pd.Series([(1, 2), (3, 4)]))
    ma.write(ma.solve(problem), "r.json")
    assert "2 of 2" in "".join(run("predict r.json r.json"))

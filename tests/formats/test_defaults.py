"""Where a table says enough it is read rightly with no option, and otherwise it is refused."""

import json
from pathlib import Path

import pandas as pd
import pytest

import maxagree as ma
from maxagree.cli.main import main

CASES = Path(__file__).parents[1] / "cases"


@pytest.mark.parametrize(
    "command, key, value",
    [
        ("id_leak.csv", "count", 3),
        ("id_rownames.csv", "count", 6),
        ("label_first.csv --label 1", "count", 6),
        ("header_trailing_comma.csv", "count", 6),
        ("spaces.arff", "count", 6),
        ("qid.libsvm", "count", 6),
        ("nominal_codes.arff", "count", 6),
        ("nominal_codes.arff --one-hot", "count", 6),
        ("nominal_codes.arff --numeric ward", "count", 4),
        ("region_na.csv --one-hot --missing=", "count", 6),
        ("hash_rows.csv --skip tag", "count", 4),
        ("hash_rows.csv --skip tag", "size", 5),
        ("new_form.wcnf", "objective", 7),
        ("contradiction.wcnf", "status", "infeasible"),
        ("both_ways.col", "objective", 7),
        ("float_weights.mc --problem maxcut", "objective", "1.6023762544653506"),
        ("qubo.sparse --problem qubo --maximize", "objective", 9),
        ("qubo.sparse --problem qubo", "objective", 0),
    ],
)
def test_a_case_has_its_answer(command, key, value, capsys):
    name, *flags = command.split()
    main(["solve", str(CASES / name), "--json", *flags])
    assert json.loads(capsys.readouterr().out)[key] == value


@pytest.mark.parametrize(
    "command, words",
    [
        ("solve label_first.csv", "Malignant --label"),
        ("solve thousands_train.csv", "1.200 --decimal"),
        ("solve region_na.csv --one-hot", "--missing"),
        ("solve region_na.csv --one-hot --drop-missing", "--missing"),
        ("solve qubo.sparse", "QUBO"),
        ("solve qubo.sparse --problem maxcut", "QUBO"),
        ("solve id_leak.csv --maximize", "qubo"),
        ("depth numeric_header_points.csv --query 0.5,1.25", "--header"),
    ],
)
def test_a_doubtful_case_is_refused_in_one_line(command, words, capsys):
    verb, name, *flags = command.split()
    assert main([verb, str(CASES / name), *flags]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert all(word in line for word in words.split())


def test_the_options_settle_the_cases():
    with pytest.warns(UserWarning, match="thousands"):
        solution = ma.solve(ma.read(CASES / "thousands_train.csv", decimal="comma")).solution
    assert 950 < solution.t / solution.w[0] < 1200
    assert len(ma.read(CASES / "numeric_header_points.csv", "dhem", header=True)) == 4


KINDS = {
    "b": lambda i: i % 2,
    "c": lambda i: i // 2 % 2,
    "w": lambda i: ["no", "yes"][i % 2],
    "t": lambda i: i % 3,
    "m": lambda i: f"{i % 7}.5",
    "n": lambda i: i + 1,
    "f": lambda i: f"{i}.0",
    "k": lambda i: 900 + i * i,
    "p": lambda i: f"P-{i}",
    "d": lambda i: f"2024-01-{i + 1:02}",
    "s": lambda i: 1 + i % 4,
    "1": lambda i: 1,
}


def table(header, kinds, rows=24):
    """A column for each letter in `kinds`."""
    lines = [",".join(str(KINDS[kind](i)) for kind in kinds) for i in range(rows)]
    return "\n".join([header, *lines, ""])


@pytest.mark.parametrize(
    "header, kinds, options, columns",
    [
        ("Outcome,age,smoker", "bmc", {}, "age smoker"),
        ("age,Class Label,smoker", "mwc", {}, "age smoker"),
        ("y,x1,x2", "bmc", {}, "x1 x2"),
        ("x,y,ill", "mbc", {}, "x y"),
        ("id,diagnosis,radius", "kwm", {}, "radius"),
        ("class,age,ill", "tmb", {}, "class age"),
        ("class,age,dose", "tmm", {"positive": 1}, "age dose"),
        ("test_result,age,dose", "bmm", {}, "age dose"),
        ("test_result,age,outcome", "bmc", {}, "test_result age"),
        ("smoker,age,target", "bmc", {}, "smoker age"),
        ("ill,age,dose", "btm", {}, "age dose"),
        ("sex,age,ill", "bmc", {}, "sex age"),
        ("a,Target", "mb", {"problem": "dob"}, "a"),
        ("PatientID,a,ill", "kmb", {}, "a"),
        ("a,patient no.,ill", "mpb", {}, "a"),
        ("EmployeeNumber,uid,Case #,a,ill", "knnmb", {}, "a"),
        ("Sample,atomic_number,ill", "knb", {}, "atomic_number"),
        ("# by A, B, C\nx,z,ill", "mmw", {}, "x z"),
        ("a,ill,id", "mbn", {}, "a"),
        ("Unnamed: 0,a,ill", "fmb", {}, "a"),
        (",rownames,a,ill", "nnmb", {}, "a"),
        ("who,a,ill", "pmb", {"one_hot": True}, "a"),
        ("id,a,ill", "nmb", {"columns": "id,a"}, "id a"),
        ("site_id,a,ill", "smb", {}, "site_id a"),
        ("hours,acid,index,ill", "nkmb", {}, "hours acid index"),
        ("a,weight,count,ill", "mssb", {}, "a weight count"),
        ("a,ill,sample_weight", "mbs", {}, "a"),
        ("a,multiplicity,ill", "msb", {"columns": "1-2"}, "a multiplicity"),
        ("age,2019,2020,class", "mmmw", {}, "age 2019 2020"),
        ("", "nb", {}, "x1"),
        ("", "nmb", {"skip": 1}, "x2"),
    ],
)
def test_roles_that_the_table_settles(reading, header, kinds, options, columns):
    assert reading(table(header, kinds), **options).problem.columns == tuple(columns.split())


@pytest.mark.parametrize(
    "header, kinds, options, flag",
    [
        ("Died,age,smoker", "wmc", {}, "--label"),
        ("id,Died,age,smoker", "nbmc", {}, "--label"),
        ("class,age,survived", "bmc", {}, "--label"),
        ("age,test_result,ill", "mbc", {}, "--label"),
        ("class,age,smoker", "tmb", {"positive": 1}, "--label"),
        ("Died,age,smoker", "bmc", {"columns": "age"}, "--label"),
        ("sex,age,dose", "btm", {}, "--label"),
        ("smoker,age,grade", "bmt", {}, "--positive"),
        ("a,ill,site", "mb1", {}, "--label"),
        ("a,class", "mt", {"problem": "dob"}, "--label"),
        ("", "bmc", {}, "--label"),
        ("", "nmb", {}, "--skip 1"),
        ("", "fmb", {}, "--skip 1"),
        (",a,ill", "smb", {}, "--skip 1"),
        ("id,ill", "nb", {}, "--columns"),
        ("day,a,ill", "dmb", {"thresholds": 3}, "--skip"),
        ("a,sample_weight,ill", "mmb", {}, "not a positive integer"),
        ("0,1,2", "mmb", {}, "--header"),
        ("1,2,3", "mmm", {"problem": "dob"}, "--header"),
        ("2019,2020,2021", "tst", {"problem": "dob"}, "--header"),
        ("2019,2020,kind", "mmw", {"positive": "no"}, "--header"),
        ("1O,yes", "mw", {}, "--no-header"),
    ],
)
def test_roles_that_it_leaves_in_doubt(refusal, header, kinds, options, flag):
    assert flag in refusal(table(header, kinds), **options)


def test_weights_by_name_and_a_header_that_names_a_class(reading):
    problem = reading("a,Multiplicity,spam\n1,2,spam\n2,3.0,ham\n").problem
    assert (problem.columns, problem.weights.tolist()) == (("a",), [2, 3])


@pytest.mark.parametrize(
    "text, value",
    [
        ("a;b;ill\n1.200;0,5;0\n950;1;1\n", 1200),
        ("a;b;ill\n1.200;0.5;0\n950;1;1\n", 1.2),
        ("a;b;ill\n1.200;1.200.000;0\n950;1;1\n", 1200),
        ("a;left;ill\n1.200;0,5;0\n950;1;1\n", 1200),
        ("a,ill\n1.200,0\n9.500,1\n", 1.2),
        ("a,ill\n1.234,0\n9,1\n", 1.234),
        ("a;ill\n1,200;0\n950;1\n", None),
        ("a\till\n1.200\t0\n950\t1\n", None),
        ("a,ill\n1.200,0\n950,1\n", None),
        ("a,ill\n1.234,0\n950,1\n", None),
    ],
)
def test_the_decimal_mark_is_shown_or_asked_for(reading, refusal, text, value):
    if value is None:
        assert "--decimal" in refusal(text)
    else:
        problem = reading(text, skip="left" if "left" in text else None).problem
        assert float(problem.points[0][0]) == value


def test_declared_categories_and_quotes(reading):
    arff = "@attribute c {1,NA,'?'}\n@attribute ill{0,1}\n@data\n1,0\nNA,1\n'?',0\n?,1\n"
    problem, rows, _ = reading(arff, "t.arff", drop_missing=True)
    assert (problem.columns, rows) == (("c=1", "c=?", "c=NA"), [1, 2, 3])
    assert reading('c,ill\n"1",0\n"2",1\n', one_hot=True).problem.columns == ("c",)
    frame = pd.DataFrame({"c": pd.Categorical([1.0, 2.0]), "r": pd.Categorical(["NA", "EU"])})
    frame["label"] = [0, 1]
    assert ma.read(frame).columns == ("c=1", "c=2", "r=EU", "r=NA")
    assert ma.read(frame, numeric="c").columns == ("c", "r=EU", "r=NA")


def test_a_problem_built_from_a_frame_encodes_its_declared_categories():
    frame = pd.DataFrame({"ward": pd.Categorical([1, 2, 3]), "age": [1.5] * 3})
    result = ma.solve(ma.BSH(frame, [0, 1, 0]))
    assert result.problem.columns == ("ward=1", "ward=2", "ward=3", "age")
    assert result.predict(frame[["age", "ward"]]).tolist() == [0, 1, 0]


def test_a_total_is_no_row(reading):
    text = "id,x,y\n1,0.1,5\n2,0.2,6\nTotal,0.3,11\n"
    assert len(reading(text, problem="dob").problem) == 2
    assert len(reading(text.replace("0.3,11", "4,4"), problem="dob").problem) == 3


def test_a_class_may_be_called_total(reading):
    assert len(reading("x,loss\n1,total\n2,partial\n3,total\n").problem) == 3


@pytest.mark.parametrize("name", ["id", "index", "sample_weight", "multiplicity", "class", "x"])
@pytest.mark.parametrize("suffix", ["csv", "tsv"])
def test_a_written_table_leaves_nothing_to_guess(name, suffix, tmp_path):
    points, columns = [[1, "1.125"], [2, 950], [3, "2.375"]], [name, "price"]
    for problem in (ma.BSH(points, [0, 1, 0], columns=columns), ma.DHem(points, columns=columns)):
        ma.write(problem, tmp_path / f"t.{suffix}")
        assert ma.read(tmp_path / f"t.{suffix}", type(problem)).points == problem.points


def test_spellings_of_a_category(reading):
    def columns(*cells):
        rows = "".join(f"{cell},{i % 2}\n" for i, cell in enumerate(cells))
        return reading(f"c,label\n{rows}", one_hot=True).problem.columns

    assert columns("no", "No", "no", "yes") == ("c=no", "c=yes")
    assert columns("no.", "no", "no", "yes", "\uff59es") == ("c=no", "c=yes")
    assert columns("2", "2.0", "more") == ("c=2", "c=more")
    assert columns("AA", "Aa", "aa") == ("c=AA", "c=Aa", "c=aa")


def test_missing_lists_spellings_in_place_of_the_usual_ones(reading):
    text = "a,c,label\n1,NA,0\n-999.0,EU,1\n3,unknown,0\n4,EU,1\n"
    problem, rows, _ = reading(text, one_hot=True, missing="-999,unknown", drop_missing=True)
    assert (problem.columns, rows) == (("a", "c=EU", "c=NA"), [1, 4])


@pytest.mark.parametrize(
    "text, rows",
    [
        ("# c,9,no\n#d,7,yes\n#,1,no\n", 3),
        ("tag,a,ill\n# a remark\n# c,9,no\n# wide, as, this\n# padded,,\nd,7,yes\n", 2),
        ("n,a,ill\n5,1,no\n# 6,2,no\n9,3,yes\n", 2),
    ],
)
def test_a_row_that_starts_with_a_hash_is_no_comment(reading, text, rows):
    assert len(reading(text, skip=1).problem) == rows


@pytest.mark.parametrize("name", ["f.json", "f.wcnf"])
def test_empty_soft_clauses_stay_in_the_cost(reading, tmp_path, name):
    formula = reading("3 1 0\n7 0\n2 -1 0\n", "g.wcnf").problem
    ma.write(formula, tmp_path / name)
    assert ma.solve(ma.read(tmp_path / name), "brute").objective == 9

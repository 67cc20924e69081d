import json
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import maxagree as ma
from maxagree.cli.main import main
from maxagree.formats.new_rows import encode_rows, fit_encoding
from maxagree.problems.columns import conditions

RAW = "age,port,alone,const,ill\n20,S,True,1,no\n,C,False,1,yes\n30.5,,True,1,no\n60,S,True,1,yes\n"
NAMES = "age<=20;age<=30.5;age missing;port=C;port=S;port missing;alone=False;alone=True"


def test_numbers_text_and_gaps_become_conditions(reading):
    problem, rows, notes = reading(RAW, thresholds=9)
    assert (problem.columns, rows, notes) == (tuple(NAMES.split(";")), None, [])
    assert problem.points.numerators.tolist() == [
        [1, 1, 0, 0, 1, 0, 0, 1],
        [0, 0, 1, 1, 0, 0, 1, 0],
        [0, 1, 0, 0, 0, 1, 0, 1],
        [0, 0, 0, 0, 1, 0, 0, 1],
    ]
    opposites = dict(conditions(problem.columns, problem._provenance.encoding))
    assert [opposites[name] for name in ("age<=20", "age missing", "port=C", "alone=True")] == [
        "age>20 or missing",
        "age known",
        "port!=C",
        "alone=False",
    ]


VALUES = st.sampled_from([None, 0, 1, 2, 3, 7, -4, "0.1", "1/3", "2/7", 10**20, 10**20 + 1])


@settings(max_examples=100)
@given(st.lists(st.tuples(VALUES, st.integers(1, 3)), max_size=20), st.integers(1, 5))
def test_cuts_are_the_quantiles_of_the_repeated_rows(rows, most):
    values, weights = zip((0, 1), (1, 1), *rows, strict=True)
    exact = [None if value is None else Fraction(value) for value in values]
    ranked = sorted(
        x for x, w in zip(exact, weights, strict=True) if x is not None for _ in range(w)
    )
    cuts = sorted(set(ranked))[:-1]
    if len(cuts) > most:
        quantiles = [ranked[k * (len(ranked) - 1) // (most + 1)] for k in range(1, most + 1)]
        cuts = sorted({min(quantile, cuts[-1]) for quantile in quantiles})
    expected = [
        [x is not None and x <= cut for cut in cuts] + ([x is None] if None in exact else [])
        for x in exact
    ]
    X = [[value] for value in values]
    assert encode_rows(X, fit_encoding(X, most, weights)).numerators.tolist() == expected


def test_a_saved_result_repeats_the_encoding_on_raw_rows(reading, tmp_path):
    ma.write(ma.solve(reading(RAW, thresholds=9).problem), tmp_path / "r.json")
    result, raw = ma.read_result(tmp_path / "r.json"), pd.read_csv(tmp_path / "data.csv")
    encoded = pd.DataFrame(result.problem.points.floats(), columns=result.problem.columns)
    for X in (raw[raw.columns[::-1]], raw.drop(columns="ill").to_numpy(), encoded):
        assert result.predict(X).tolist() == raw["ill"].tolist()
    with pytest.warns(UserWarning, match="'alone': the value is missing, as none was in training"):
        assert len(result.predict(raw.assign(alone=np.nan))) == 4


@pytest.mark.parametrize(
    "change", [{"inputs": [99]}, {"features": [[0, "<", "1"]]}, {"columns": [1]}, {"label": -1}]
)
def test_a_damaged_encoding_is_refused(reading, refusal, tmp_path, change):
    ma.write(reading(RAW, thresholds=9).problem, tmp_path / "p.json")
    document = json.loads((tmp_path / "p.json").read_text())
    document["encoding"] |= change
    assert refusal(json.dumps(document), "q.json")


@pytest.mark.parametrize(
    "text, options, cause",
    [
        (RAW, {"thresholds": 0}, "--thresholds"),
        (RAW + "5,S,True,1,\n", {"thresholds": 2}, "column 'ill': the value is missing"),
        ("a,label\n1,0\n1,1\n", {"thresholds": 2}, "nothing to cut"),
        ("a,label\n1,1\n2,1\n", {"balanced": True}, "two classes"),
        ("a,b\n1,1\n2,1\n", {"balanced": True, "problem": "dob"}, "labels"),
        ("p cnf 1 1\n1 0\n", {"thresholds": 2}, "is for tables"),
    ],
)
def test_what_cannot_be_cut_or_balanced_is_refused(refusal, text, options, cause):
    assert cause in refusal(text, "data", **options)


def test_balance_takes_the_least_whole_weights_and_caps_still_count_rows(reading, tmp_path, capsys):
    text = "a,row_weight,label\n1,1,1\n2,2,0\n3,4,0\n4,3,1\n"
    assert reading(text, balanced=True).problem.weights.tolist() == [3, 4, 8, 9]
    flags = ["--balanced", "--max-false-negatives", "1", "--json"]
    assert main(["solve", str(tmp_path / "data.csv"), *flags]) == 0
    assert json.loads(capsys.readouterr().out)["count"] == 21


@pytest.mark.parametrize("header", ["const,x,ill\n", ""])
def test_check_drops_the_rows_with_a_gap_in_a_column_that_gave_no_cut(header, tmp_path, capsys):
    table, result = tmp_path / "t.csv", tmp_path / "r.json"
    table.write_text(f"{header}1,7,no\n?,2,yes\n1,3,no\n1,4,yes\n1,5,yes\n")
    main(["solve", str(table), "--thresholds", "3", "--drop-missing", "--json"])
    result.write_text(capsys.readouterr().out)
    assert main(["check", str(table), str(result), "--drop-missing", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["size"] == 4


def test_a_row_of_units_is_not_predicted_as_one_of_gaps(tmp_path, capsys):
    table, result = tmp_path / "t.csv", tmp_path / "r.json"
    table.write_text("a,b,ill\n1,7,no\n2,3,yes\n")
    main(["solve", str(table), "--thresholds", "3", "--json"])
    result.write_text(capsys.readouterr().out)
    table.write_text("a,b\n-,\n1,7\n")
    assert main(["predict", str(result), str(table)]) == 2
    assert "row 1" in capsys.readouterr().err

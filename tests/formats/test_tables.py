import bz2
import gzip
import io
import lzma
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import maxagree as ma
from maxagree.formats.cells import ratios, spell
from maxagree.formats.delimited import read_delimited
from maxagree.formats.options import Options
from maxagree.formats.tables import table_to_problem

BODY = "1.5,-2,1\n0.25,3,0\n1250,0.1,1\n7,8,0\n"
CLEAN = "a,b,label\n" + BODY
POINTS = [tuple(map(Fraction, row)) for row in [("1.5", -2), ("0.25", 3), (1250, "0.1"), (7, 8)]]
SIGNS = [1, -1, 1, -1]


def test_row_numbers_that_the_header_leaves_out_are_skipped(reading, refusal):
    rows = "".join(f'"{i}",{row}\n' for i, row in enumerate(BODY.split(), 1))
    assert list(reading('"a","b","y"\n' + rows).problem.points) == POINTS
    assert "the header has 2" in refusal("a,b\n" + BODY)


def relabelled(positive, negative):
    return CLEAN.replace(",1\n", f",{positive}\n").replace(",0\n", f",{negative}\n")


SAME = {
    "clean": CLEAN,
    "no header": BODY,
    "no last newline": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas, no header": BODY.replace(",", ";").replace(".", ","),
    "decimal commas and tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "decimal commas and spaces": BODY.replace(",", " ").replace(".", ","),
    "decimal commas in quotes": '"1,5",-2,1\n"0,25",3,0\n1250,"0,1",1\n7,8,0\n',
    "spaces": CLEAN.replace(",", " "),
    "aligned": "  " + CLEAN.replace(",", "   ").replace("\n", " \n  "),
    "padded": CLEAN.replace(",", " , "),
    "comma and tab": CLEAN.replace(",", ",\t"),
    "byte-order mark": "\ufeff" + BODY,
    "UTF-16 from PowerShell": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without its mark": CLEAN.encode("utf-16-le"),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "header that ends in a comma": "a,b,label,\n" + BODY,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "empty rows": "\n,,\n" + CLEAN.replace("\n", "\n\n,,\n"),
    "trailing commas": CLEAN.replace("\n", ",,\n"),
    "trailing commas below the header": "a,b,label\n" + BODY.replace("\n", ",\n"),
    "quotes": '"' + CLEAN.strip().replace(",", '","').replace("\n", '"\n"') + '"\n',
    "header on two lines": '"a\n(cm)",b,label\n' + BODY,
    "capitals": "LABEL,A,B\n1,1.5,-2\n0,0.25,3\n1,1250,0.1\n0,7,8\n",
    "numbers as names": "2019,2020,label\n" + BODY,
    "pandas' numbered columns": "0,1,target\n" + BODY,
    "numpy's header": "# a b c\n" + BODY.replace(",", " "),
    "numpy's header with commas": "# a,b,c\n" + BODY,
    "other spellings": "a,b,c\n3/2,−2,+1\n.25,3.,0.0\n1.25E3,1e-1,1.0\n7,8,-0\n",
    "fixed spaces in thousands": CLEAN.replace("1250", "1\u202f250"),
    "labels 1 and 2": relabelled(2, 3).replace(",3\n", ",1\n"),
    "labels 9 and 10": relabelled(10, 9),
    "words": relabelled("Yes", "no"),
    "words with spaces": relabelled("type 2", "type 1"),
    "truth values": relabelled("TRUE", "FALSE"),
    "a class called none": relabelled("some", "none"),
    "accents stored in two ways": relabelled("é", "a").replace("é", "e\u0301", 1),
}
SAME_WITH_A_NOTE = {
    "title": ("My data\n\n" + CLEAN, "skipped line 1"),
    "title from a spreadsheet": ("My data,,\nExported,2024,\n,,\n" + CLEAN, "and 1 more"),
    "title with a comma": ("Survey, second wave\n" + CLEAN.replace(",", ";"), "skipped line 1"),
    "title as wide as the table": ("Left, right, class\n" + CLEAN, "skipped line 1"),
    "title that is a year": ("2024,,\n" + CLEAN, "skipped line 1"),
    "title and no header": ("My data\n" + BODY, "skipped line 1"),
    "title above spaces": ("Results of run 7\n" + CLEAN.replace(",", " "), "skipped line 1"),
    "comment as wide as the table": ("# made by hand\n" + CLEAN.replace(",", " "), "line 1"),
    "Excel's sep line": ("sep=;\n" + CLEAN.replace(",", ";"), "skipped line 1"),
    "comment below": (CLEAN + "# the end\n", "comments, from line 6"),
    "index": (",a,b,label\n0,1.5,-2,1\n1,0.25,3,0\n5,1250,0.1,1\n6,7,8,0\n", "skipped column 1"),
    "empty first column": ("," + CLEAN.strip().replace("\n", "\n,"), "empty columns"),
    "thousands": (CLEAN.replace("1250", '"1,250"'), "thousands"),
    "mixed case": (relabelled("yes", "no").replace("yes", "YES", 1), "letter case"),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_every_way_to_save_a_table_gives_the_same_instance(reading, text):
    problem, row_numbers, notes = reading(text)
    assert (list(problem.points), problem.labels.tolist()) == (POINTS, SIGNS)
    assert row_numbers is None
    assert not notes


@pytest.mark.parametrize("text, note", SAME_WITH_A_NOTE.values(), ids=SAME_WITH_A_NOTE)
def test_nothing_is_skipped_or_reinterpreted_silently(reading, text, note):
    problem, _, notes = reading(text)
    assert (list(problem.points), problem.labels.tolist()) == (POINTS, SIGNS)
    assert note in " ".join(notes)


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "no rows"),
        ("a,b,label\n", "no rows"),
        ("label\n1\n0\n", "no column of coordinates"),
        (CLEAN + "1,NaN,1\n", "row 5 (line 6), column 'b': the value is missing ('NaN')"),
        (CLEAN + "1,2,\n", "row 5 (line 6), column 'label': the value is missing"),
        (CLEAN + "\n1,-inf,1\n", "row 5 (line 7), column 'b': '-inf' is not a finite"),
        (CLEAN + "1,2,inf\n", "column 'label': 'inf' is not a finite"),
        (CLEAN + "1,2,1e999999999\n", "exponent"),
        (CLEAN + "1,2\n", "row 5 (line 6) has 2 values, but the header has 3"),
        (CLEAN + "1,2,1,4\n", "row 5 (line 6) has 4 values"),
        (CLEAN + "1,2,2\n", "row 5 (line 6), column 'label': 2 is a third class"),
        (CLEAN + "1,1_0,1\n", "'1_0' is not a number"),
        (CLEAN + "1,1/0,1\n", "'1/0' is not a number"),
        (CLEAN + "#N/A,1,1\n", "missing"),
        (CLEAN + "total,2,1\n", "'total' is not a number"),
        (CLEAN + '1,2,"1\n3,4,0\n', "line 6: a quotation mark is not closed"),
        ("a,b\n" + BODY, "has 3 values, but the header has 2"),
        ("a,b,label\ncm,kg,\n" + BODY, "row 1 (line 2)"),
        ("name,a,label\nAda,1,1\nBob,2,0\n", "leave it out of --columns"),
        ("label,a,label\n" + BODY, "both called 'label'"),
        # A damaged first row must not pass for a title or a header.
        ("1,2\n" + BODY, "line 1 has 2"),
        ("1,x,1\n" + BODY, "row 1 (line 1), column 2: 'x' is not a number"),
        ("?,?,1\n" + BODY, "row 1 (line 1), column 1: the value is missing"),
        (",,yes\n1,2,yes\n3,4,no\n", "row 1 (line 1), column 1: the value is missing"),
        ("0,1,2\n" + BODY, "--header"),
        ("a\tlabel\n1,234\t1\n5\t0\n", "may mark decimals or thousands"),
        ("a;label\n1,5;1\n2.5;0\n", "has a decimal comma, but '2.5'"),
        (CLEAN.replace("a,", "é,").encode("cp1252"), "--encoding"),
        (b"PK\x03\x04\x14\x00 a workbook", "save the table as CSV"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "gzip data is damaged"),
    ],
)
def test_a_bad_table_is_refused_with_place_and_cause(refusal, text, cause):
    assert cause in refusal(text)


def test_options_settle_what_is_ambiguous(reading):
    tabs = "a\tlabel\n1,234\t1\n5\t0\n"
    assert reading(tabs, decimal="comma").problem.points[0] == (Fraction("1.234"),)
    assert reading(tabs, decimal="point").problem.points[0] == (1234,)
    assert reading("0,1,2\n" + BODY, header=True).problem.columns == ("0", "1")
    assert reading("1,5\n2,5\n", problem="dhem", delimiter=";").problem.dimension == 1
    assert list(reading(CLEAN.encode("utf-16"), encoding="utf-16").problem.points) == POINTS


SPECIES = "Kind,name,x,y,n\ncat,Tom,1,2,3\ndog,Rex,3,4,1\nowl,Hu,5,6,2\n"


@pytest.mark.parametrize(
    "options",
    [
        {"label": "kind", "columns": "Y, x", "weight": "N", "positive": "DOG"},
        {"label": 1, "columns": [4, 3], "weight": "5", "positive": "dog"},
    ],
)
def test_columns_are_chosen_by_name_or_number(reading, options):
    expected = ma.BSH(
        [[2, 1], [4, 3], [6, 5]], ["cat", "dog", "owl"], [3, 1, 2], positive="dog", columns="yx"
    )
    assert reading(SPECIES, **options).problem == expected


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"label": "species"}, "no column 'species'; give a number from 1 to 5 or one of 'Kind'"),
        ({"label": 0}, "no column 0"),
        ({"label": 1, "columns": "x", "positive": "fox"}, "no row has the label 'fox'"),
        ({"columns": "x,n"}, "column 'n' is the label"),
        ({"label": "n", "weight": "n"}, "both the label and the weight"),
        ({"problem": "dhem", "positive": "cat"}, "needs a problem with labels"),
        ({"problem": "bsh", "radius": 2}, "--radius is for the problem dob"),
        ({"problem": "max2sat"}, "table of points"),
        ({"encoding": "klingon"}, "no encoding"),
        ({"delimiter": "::"}, "one character"),
    ],
)
def test_bad_options_are_refused(refusal, options, cause):
    assert cause in refusal(SPECIES, **options)


@pytest.mark.parametrize("weight", ["0", "-1", "1.5"])
def test_a_weight_must_be_a_positive_integer(refusal, weight):
    message = refusal(f"a,w,label\n1,2,1\n2,{weight},0\n", weight="w")
    assert f"row 2 (line 3), column 'w': the weight '{weight}'" in message


def test_a_numeric_class_is_named_by_any_spelling(reading):
    assert reading(CLEAN, positive="0.0").problem.labels.tolist() == [-1, 1, -1, 1]
    problem, _, notes = reading("a,label\n1,1\n2,1.0\n3,other\n", positive=1)
    assert problem.labels.tolist() == [1, 1, -1]
    assert "'other' is a class beside numbers" in notes[0]


def test_problems_without_labels_skip_only_a_named_label(reading):
    assert reading(CLEAN, problem="dhem").problem.columns == ("a", "b")
    assert reading(BODY, problem="dhem").problem.dimension == 3
    assert reading(BODY, radius="1/2", label=3).problem == ma.DOB(POINTS, "1/2")


def test_dropped_rows_keep_their_numbers(reading, refusal):
    text = "a,b,note,label\n1,?,,1\n2,3,,0\n4,5,,NA\n6,7,,1\n"
    problem, row_numbers, notes = reading(text, columns="a,b", drop_missing=True)
    assert (list(problem.points), row_numbers) == ([(2, 3), (6, 7)], [2, 4])
    assert notes == ["dropped 2 of 4 rows for missing values: 1, 3"]
    assert "row 5 (line 6)" in refusal(text + "x,1,,1\n", columns="a,b", drop_missing=True)
    assert "every row" in refusal(text, drop_missing=True)


def test_read_turns_notes_into_warnings(tmp_path):
    (tmp_path / "t.csv").write_text(CLEAN + ",1,1\n")
    with pytest.warns(UserWarning, match="t.csv: dropped 1 of 5 rows"):
        assert len(ma.read(tmp_path / "t.csv", ma.BSHH, drop_missing=True)) == 4


def test_an_array_and_its_files_are_one_instance(reading):
    X, y = np.random.default_rng(0).normal(size=(30, 3)) * [1e-9, 1, 1e12], [0, 1] * 15
    frame, saved = pd.DataFrame(X).assign(label=y), io.BytesIO()
    np.save(saved, frame.to_numpy())
    for content in (frame.to_csv(), saved.getvalue(), gzip.compress(saved.getvalue())):
        problem = reading(content, "data").problem
        assert problem.points == ma.BSH(X, y).points
        assert problem.labels.tolist() == [-1, 1] * 15


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(
        st.builds(
            "{}{}.{}{}".format,
            st.sampled_from(["", "+", "-"]),
            st.integers(0, 10**9),
            st.text("0159", max_size=12),
            st.sampled_from(["", "", "e-7", "E+22", "e-99", "e300"]),
        ),
        min_size=1,
        max_size=3,
    )
)
def test_every_route_from_text_to_number_is_exact(cells):
    above, below = ratios(cells, str)
    assert list(map(Fraction, above.tolist(), below.tolist())) == list(map(Fraction, cells))


def test_a_number_is_spelled_as_a_decimal_whenever_it_has_one():
    for twos in (0, 1, 7, 90):
        for fives in range(200):
            number = Fraction(-3, 2**twos * 5**fives)
            text = spell(*number.as_integer_ratio())
            assert Fraction(text) == number
            assert "/" not in text and not text.endswith("0")
    assert spell(2, 6) == "1/3"


CELLS = ["1", "0", "2.5", "1,5", "a", "label", "", " ", "#", "# x", '"', "NA", "true", "1e5"]


@settings(max_examples=400, deadline=None, derandomize=True)
@given(
    st.lists(st.lists(st.sampled_from(CELLS), max_size=4), max_size=5),
    st.sampled_from(",;\t "),
    st.builds(
        Options,
        problem=st.sampled_from(["bsh", "dhem"]),
        header=st.sampled_from([None, None, True, False]),
        drop_missing=st.booleans(),
    ),
)
def test_any_text_gives_an_instance_or_one_line(rows, delimiter, options):
    text = "\n".join(map(delimiter.join, rows))
    try:
        assert 1 <= len(table_to_problem(read_delimited(text, options), options).problem) <= 5
    except ma.InputError as error:
        assert str(error).isprintable()


def test_a_fault_among_many_short_columns_is_named_by_its_cell(refusal):
    rows = [["1.5"] * 3000 + [str(i % 2)] for i in range(6)]
    rows[4][2900] = "1.2.3"
    text = "\n".join(map(",".join, rows))
    assert "row 5 (line 5), column 2901: '1.2.3' is not a number" in refusal(text, "wide.csv")

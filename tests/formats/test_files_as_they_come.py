import bz2
import gzip
import io
import lzma
import pickle
import tracemalloc
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import maxagree as ma
from maxagree import limits
from maxagree.exact.matrix import Matrix

CASES = Path(__file__).parents[1] / "cases"
TRIAL = ma.BSH([[1, 1], [4, 4], [2, 5], [6, 2], [1, 4], [4, 1], [3, 3], [5, 5]], [0] * 4 + [1] * 4)


def case(name):
    return (CASES / name).read_bytes()


@pytest.mark.parametrize(
    "file, name, options, columns",
    [
        ("header_trailing_comma.csv", "t.csv", {}, ("dose", "age")),
        ("id_rownames.csv", "t.csv", {"skip": "rownames"}, ("dose", "age")),
        ("id_rownames.csv", "t.csv", {"columns": "2-3"}, ("dose", "age")),
        ("id_rownames.csv", "t.csv", {"columns": "rownames-age", "skip": [1]}, ("dose", "age")),
        ("spaces.arff", "t.arff", {}, ("daily dose", "age")),
        ("spaces.arff", "t", {}, ("daily dose", "age")),
        ("qid.libsvm", "t.libsvm", {}, ("x1", "x2")),
        ("qid.libsvm", "t", {}, ("x1", "x2")),
    ],
)
@pytest.mark.parametrize("pack", [bytes, bz2.compress, lzma.compress])
def test_one_trial_in_many_files(reading, file, name, options, columns, pack):
    problem, _, notes = reading(pack(case(file)), name, **options)
    assert (problem.points, problem.columns) == (TRIAL.points, columns)
    assert problem.labels.tolist() == TRIAL.labels.tolist()
    assert not notes


def numbered(first, rows=30):
    return "".join(f"{first(i)},{i % 7}.5,{i % 2}\n" for i in range(rows))


def test_skipping_and_ranges(reading, refusal):
    text = "a-b,a,b,c,ill,remark\n1,2,3,4,0,x\n5,6,7,8,1,y\n"
    assert reading(text, skip="remark").problem.columns == ("a-b", "a", "b", "c")
    assert reading(text, skip="2-3,6").problem.columns == ("a-b", "c")
    assert reading(text, skip=6, columns="a-b,b-c").problem.columns == ("a-b", "b", "c")
    assert "runs backwards" in refusal(text, columns="3-2")
    assert "no column '2-9'" in refusal(text, skip="2-9")
    assert "cannot be skipped" in refusal(text, skip="5-6", label="ill")


def test_one_hot(reading, refusal):
    text = "size,colour,doors,ill\n1.5,red,2,no\n2,blue ,5more,yes\n3,?,2,no\n4,red,2,yes\n"
    assert "--one-hot" in refusal(text)
    assert "row 3 (line 4), column 'colour': the value is missing" in refusal(text, one_hot=True)
    problem, rows, notes = reading(text, one_hot=True, drop_missing=True)
    assert problem.columns == ("size", "colour=blue", "colour=red", "doors=2", "doors=5more")
    assert problem.points == Matrix.of([[1.5, 0, 1, 1, 0], [2, 1, 0, 0, 1], [4, 0, 1, 1, 0]])
    assert rows == [1, 2, 4] and "its numbers are categories too" in notes[0]
    assert "'1O' is not a number" in refusal("a,b,c\n" + numbered(str) + "1O,1,1\n", one_hot=True)


def test_one_hot_hides_no_typing_error(reading, refusal):
    assert "'about 2'" in refusal("a,ill\n1.5,0\nabout 2,1\n3,0\n", one_hot=True)
    (note,) = reading("a,ill\nred,0\nRed.,1\n", one_hot=True).notes
    assert "read 'Red.' as 'red'" in note


def test_a_table_of_words_keeps_its_first_row_unless_it_is_a_header(reading):
    rows = "x,s,p\nb,y,e\nx,y,e\nb,s,p\n"
    assert len(reading(rows, one_hot=True).problem) == 4
    assert reading("cap,skin,kind\n" + rows, one_hot=True).problem.columns[0] == "cap=b"


ARFF = """% 100% made up
@RELATION 'a trial'
@Attribute "dose, daily" REAL % in mg
@attribute shape {'it\\'s round', flat}
@attribute ill{no,yes}
@DATA
"""


@pytest.mark.parametrize(
    "rows",
    [
        "0.5, 'it\\'s round', no\n0,flat,yes % a remark\n",
        '0.5,"it\'s round",no,\n\n% a remark\n0 , flat , "yes"\n',
        "0.5\t'it\\'s round'\tno\n0 flat yes\n",
        "{0 0.5}\n{1 'flat', 2 yes}\n",
        "{0 0.5}\n0,flat,yes\n",
    ],
)
def test_arff_rows_in_each_style(reading, rows):
    problem, _, notes = reading(ARFF + rows, "t.arff", one_hot=True)
    names = ["dose, daily", "shape=flat", "shape=it's round"]
    assert problem == ma.BSH([[0.5, 0, 1], [0, 1, 0]], ["no", "yes"], columns=names)
    assert not notes


def test_arff_weights_and_gaps(reading):
    rows = "1,flat,no,{3}\n{0 ?}\n{0 2, 1 flat, 2 yes}, {2}\n"
    problem, kept, _ = reading(ARFF + rows, "t.arff", skip="shape", drop_missing=True)
    assert (list(problem.points), problem.weights.tolist(), kept) == ([(1,), (2,)], [3, 2], [1, 3])


def test_keel_names_its_inputs_and_output(reading):
    text = (
        "@relation t\n@attribute class{b,a}\n@attribute u integer [0, 9]\n@attribute v real[0,1]\n"
        "@attribute w real\n@inputs u, v\n@outputs class\n@data\nb, 1, 0.5, 7\na, 2, <null>, 7\n"
    )
    problem = reading(text + "a, 3, 1, 7\n", "t.dat", drop_missing=True).problem
    assert problem == ma.BSH([[1, 0.5], [3, 1]], ["b", "a"], columns="uv")


@pytest.mark.parametrize(
    "text, cause",
    [
        (ARFF, "no rows below @data"),
        (ARFF.replace("@DATA", ""), "no line '@data'"),
        (ARFF.replace("@DATA", "1,flat,no"), "line 6: expected"),
        (ARFF.replace("REAL", "relational"), "line 3: a relational attribute"),
        (ARFF + "1,flat\n", "line 7 has 2 values, for 3 attributes"),
        (ARFF + "1,'flat,no\n", "line 7: a quotation mark"),
        (ARFF + "{3 1}\n", "line 7: '3 1' is no index below 3"),
        (ARFF + "{0 1, 0 2}\n", "index 0 appears twice"),
        (ARFF + "{0 1\n", "closing brace"),
    ],
    ids=lambda text: text[-20:],
)
def test_bad_arff_is_refused(refusal, text, cause):
    assert cause in refusal(text, "t.arff")


@pytest.mark.parametrize(
    "content, name",
    [
        (gzip.compress(b"ARROW1\0\0\xff"), "a binary file"),
        (pickle.dumps([1]), "a binary file"),
        (bytes(range(1, 256)) + b"\0", "a binary file"),
        (lzma.compress(b"1,2\n")[:-5], "the xz data is damaged"),
        (bz2.compress(b"1,2\n")[:-5], "the bzip2 data is damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_binary_file_is_refused(refusal, content, name):
    assert name in refusal(content)


def test_a_header_that_starts_like_a_signature_is_text(reading):
    for name in ("PAR1", "BZh9", "ORC"):
        assert reading(f"{name},label\n1,0\n2,1\n").problem.columns == (name,)


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize(
    "start, unit, limit",
    [
        (b'{"points": [', b"[],", "MAX_JSON_LISTS"),
        (b'{"points": [', b"1.0,", "MAX_JSON_VALUES"),
        (b"", b"1,1\n", "MAX_LINES"),
        (b"", b"1,1,", "MAX_LINE_LENGTH"),
    ],
)
def test_limits_hold_while_a_file_is_unpacked(refusal, monkeypatch, pack, start, unit, limit):
    monkeypatch.setattr(limits, limit, 1000)
    content = pack(start) + pack(unit * 2**14) * 2**12  # About 250 MB.
    tracemalloc.start()
    try:
        assert "limit of 1000" in refusal(content)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", ["t.csv.bz2", "t.JSON.xz"])
def test_a_compressed_file_reads_back(tmp_path, name):
    ma.write(TRIAL, tmp_path / name)
    assert (tmp_path / name).read_bytes()[:3] in (b"BZh", b"\xfd7z")
    assert ma.read(tmp_path / name) == TRIAL


def test_print_options_round_nothing(reading):
    X, saved = np.array([[0.1234567890123456, 1], [1 / 3, 0]]), io.BytesIO()
    np.save(saved, X)
    expected = [(Fraction("0.1234567890123456"),), (Fraction("0.3333333333333333"),)]
    frame = pd.DataFrame({"a": pd.Series(list(X[:, 0]), dtype=object), "b": [1, 0]})
    with np.printoptions(legacy="1.13", precision=3):
        assert list(reading(saved.getvalue()).problem.points) == expected
        assert list(ma.read(frame).points) == list(ma.DHem(list(X[:, 0])).points) == expected
        assert ma.DHem(np.float32([1 / 3])).points[0] == (Fraction("0.33333334"),)


def test_a_data_frame_is_read_with_the_options_of_a_table():
    frame = pd.DataFrame(
        {
            "ill": [True, False, True, False],
            "dose": np.float32([0.1, 2, np.nan, 4]),
            "big": pd.array([2**60 + 1, 2, 3, None], dtype="Int64"),
            "colour": pd.Categorical(["red", "blue", None, "red"]),
            "old": [False, True, True, True],
        }
    )
    with pytest.raises(ma.InputError, match="the data frame: row 3, column 'dose': .* missing"):
        ma.read(frame, label="ill", one_hot=True)
    with pytest.warns(UserWarning, match="dropped 2 of 4 rows"):
        problem = ma.read(frame, label="ill", one_hot=True, drop_missing=True)
    assert problem.points == Matrix.of([[0.1, 2**60 + 1, 0, 1, 0], [2, 2, 1, 0, 1]])
    assert problem.positive is True and problem.negative is False
    assert ma.read(pd.DataFrame([[5, 0, 7], [6, 1, 8]]), label=1).columns == ("0", "2")


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
@pytest.mark.parametrize("kind", [np.float64, np.float32, np.int8, bool])
def test_a_sparse_matrix_is_its_dense_form(form, kind):
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(30, 8)) * 9 * (rng.random((30, 8)) < 0.3)).astype(kind)
    for table in (X, X * kind(0), X * np.logspace(-200, 200, 30)[:, None]):
        assert ma.DHem(form(table)) == ma.DHem(table)


def test_sparse_files_and_matrices_are_not_limited_by_their_zeros(reading, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 100)
    text = "".join(f"{i % 2} {i + 1}:1/{i + 2}\n" for i in range(40))
    points = reading(text, "t.svm").problem.points
    assert points == Matrix.of(np.diag([Fraction(1, i + 2) for i in range(40)]))
    with pytest.raises(ma.InputError, match="row 2, column 1: nan is not a finite"):
        ma.DHem(sparse.csr_array([[0, 1], [np.nan, 0]]))


def test_a_result_says_when_a_softened_clause_is_broken(reading):
    def notes(text):
        return ma.solve(reading(text, "f.wcnf", soften=True).problem, "brute").notes[1:]

    assert "a hard clause is broken" in notes("h 1 0\nh -1 0\n3 2 0\n")[0]
    assert not notes("h 1 0\n3 -1 0\n")

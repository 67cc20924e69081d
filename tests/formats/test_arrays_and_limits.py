import gzip
import io
import json
from fractions import Fraction

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file

import maxagree as ma
from maxagree import limits


def npy(array):
    saved = io.BytesIO()
    np.save(saved, array)
    return saved.getvalue()


@pytest.mark.parametrize("zero_based", [False, True])
@pytest.mark.parametrize("name", ["data.libsvm", "data.txt"])
def test_libsvm_as_scikit_learn_writes_it(reading, zero_based, name):
    X, y, saved = [[0, 0, 0], [0.5, 0, -2], [0, 0, 1e-5], [3, 0, 0]], [1, -1, 1, -1], io.BytesIO()
    dump_svmlight_file(X, y, saved, zero_based=zero_based, comment="made here")
    problem = reading(saved.getvalue(), name).problem
    assert (problem.points, problem.labels.tolist()) == (ma.BSH(X, y).points, y)


@pytest.mark.parametrize(
    "text, cause",
    [
        ("1 1:1\n-1 2\n", "line 2: '2' is not of the form index:value"),
        ("1 1:1 1:2\n", "line 1: index 1 appears twice"),
        ("1:1 2:1\n", "line 1: '1:1' is not a single label"),
        ("1 1:1\n\n-1 1:inf\n", "row 2 (line 3), column 'x1'"),
        ("1 99999999999:1\n", "line 1: index 99999999999 is past the limit"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_libsvm_is_refused(refusal, text, cause):
    assert cause in refusal(text, "data.svm")


def test_npy_of_each_kind(reading):
    tenth = Fraction(1, 10)
    assert reading(npy(np.float32([0.1, 2])), problem="dhem").problem.points[0] == (tenth,)
    assert reading(npy(np.array([[2**62 + 1, 1]]))).problem.points[0] == (2**62 + 1,)
    assert reading(npy(np.eye(2, dtype=bool))).problem == ma.BSH([[1], [0]], [0, 1])
    records = np.array([("no", 0.1), ("yes", 2)], dtype=[("label", "U3"), ("x", "f8")])
    assert reading(npy(records)).problem == ma.BSH([tenth, 2], ["no", "yes"], columns=["x"])


@pytest.mark.parametrize(
    "content, cause",
    [
        (npy(np.array([[1, None]])), "Python objects"),
        (npy(np.ones((2, 2), complex)), "complex128"),
        (npy(np.ones((2, 2, 2))), "shape (2, 2, 2)"),
        (npy(np.ones((0, 2))), "shape (0, 2)"),
        (npy(np.array([[1, 1], [np.nan, 0]])), "row 2, column 1: the value is missing"),
        (npy(np.ones((2, 2)))[:-1], "another length"),
        (npy(np.ones((2, 2))).replace(b"(2, 2), }" + b" " * 9, b"(2000000000, 2), }"), "more rows"),
        (npy(np.ones((2, 2)))[:30], "header is damaged"),
        (b"1,2\n", "not a .npy file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_npy_is_refused(refusal, content, cause):
    assert cause in refusal(content, "data.npy")


@pytest.mark.parametrize("number", ["1e999999999", "1e-999999999", "0e999999999", "7" * 5000])
def test_a_huge_number_is_refused_by_place(refusal, number):
    message = refusal(f"a,label\n1,1\n{number},0\n")
    assert "row 2 (line 3), column 'a'" in message and "limit" in message


@pytest.mark.parametrize(
    "limit, value",
    [
        ("MAX_ROWS", 20),
        ("MAX_COLUMNS", 3),
        ("MAX_CELLS", 60),
        ("MAX_LINES", 21),
        ("MAX_LINE_LENGTH", 9),
        ("MAX_FILE_BYTES", 130),
    ],
)
def test_each_limit_is_the_last_size_accepted(reading, refusal, monkeypatch, limit, value):
    content = gzip.compress(b"a,b,label\n" + b"1,2,1\n" * 20)
    monkeypatch.setattr(limits, limit, value)
    assert len(reading(content).problem) == 20
    monkeypatch.setattr(limits, limit, value - 1)
    assert f"limit of {value - 1}" in refusal(content)


def test_thresholds_pass_over_the_columns_that_a_sparse_file_never_names(reading):
    text = "".join(f"{i % 2} 1:{i % 3} 99999:{i % 2}\n" for i in range(1000))
    assert reading(text, "f.svm", thresholds=2).problem.columns == ("x1<=0", "x1<=1", "x99999<=0")


def test_a_small_file_cannot_claim_a_large_array(refusal):
    stream = io.BytesIO()
    header = {"descr": "<U0", "fortran_order": False, "shape": (10**7, 5)}
    np.lib.format.write_array_header_1_0(stream, header)
    assert "column 1 holds" in refusal(stream.getvalue(), "f.npy")
    data = {"clauses": {"ndarray": [["a"] * 9, "<U500000000", [9]]}}
    document = {"format": "maxagree-instance", "version": 3, "problem": "parity", "data": data}
    assert "larger than the limit" in refusal(json.dumps(document), "f.json")

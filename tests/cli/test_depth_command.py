"""`maxagree depth`."""

import json

import pytest

from maxagree.cli.main import main


@pytest.fixture(autouse=True)
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "square.csv").write_text("$a$,b,label\n0,10,u\n2,10,v\n0,12,u\n2,12,w\n")
    (tmp_path / "queries.csv").write_text("b,$a$\n11,1\n1,11\n")
    (tmp_path / "counts.csv").write_text("x,n\n1,5\nNA,1\n2,1\n3,2\n")


def lines(capsys, command):
    assert main(["depth", *command.split(), "--json"]) == 0
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


def test_without_queries_each_row_is_one(capsys):
    assert [line["depth"] for line in lines(capsys, "square.csv")] == [1, 1, 1, 1]


def test_a_table_of_queries_is_matched_by_column_name(capsys):
    assert lines(capsys, "square.csv queries.csv --threads 2") == [
        {"query": 1, "point": ["1", "11"], "depth": 2, "size": 4},
        {"query": 2, "point": ["11", "1"], "depth": 0, "size": 4},
    ]


def test_weights_count_and_rows_keep_their_numbers(capsys):
    found = lines(capsys, "counts.csv --weight n --drop-missing")
    assert [(line["query"], line["depth"]) for line in found] == [(1, 5), (3, 3), (4, 2)]


def test_the_witness_in_json_and_in_words(capsys):
    [line] = lines(capsys, "square.csv --query=-1/2,11 --witness")
    assert (line["depth"], line["halfspace"]) == (0, {"w": ["-1", "0"], "t": "1/2"})
    main(["depth", "square.csv", "--query=-1/2,11", "--witness"])
    assert capsys.readouterr().out.rstrip().endswith("-'$a$' >= 1/2")


@pytest.mark.parametrize("command", ["square.csv queries.csv --witness", "queries.csv"])
def test_a_plot_is_written_even_of_two_points(tmp_path, command):
    assert main(["depth", *command.split(), "--plot", "depth.svg"]) == 0
    assert "Tukey depth" in (tmp_path / "depth.svg").read_text()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("square.csv --query 1", "has 1 coordinates, but the data has 2"),
        ("square.csv --query 1,x", "--query: 'x' is not a number"),
        ("square.csv queries.csv --query 1,1", "not both"),
        ("haberman --plot depth.png", "--plot needs 2 columns, not 3"),
        ("square.csv --plot depth.txt", "must end in"),
        ("square.csv --threads 0", "threads"),
        ("tiny_max2sat", "tiny_max2sat"),
    ],
)
def test_bad_input_gets_one_line(capsys, command, message):
    assert main(["depth", *command.split()]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line


def test_queries_with_some_of_the_names_are_not_matched_by_position(tmp_path, capsys):
    (data := tmp_path / "data.csv").write_text("a,b\n0,0\n4,0\n0,1\n")
    (queries := tmp_path / "queries.csv").write_text("b,c\n1,0\n")
    assert main(["depth", str(data), str(queries)]) == 2
    assert "no column 'a'" in capsys.readouterr().err


def test_a_time_limit_leaves_bounds(capsys):
    (line,) = lines(capsys, "square.csv --query 1,11 --time-limit 0 --witness")
    assert (line["depth"], line["lower"], line["upper"]) == (None, 0, 4)
    assert main(["depth", "square.csv", "--time-limit", "0"]) == 0
    printed = capsys.readouterr()
    assert "0..4" in printed.out
    assert "only bounds on 4 of the depths" in printed.err

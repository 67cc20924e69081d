from fractions import Fraction
from pathlib import Path

import pytest

import maxagree as ma
from maxagree.formats.options import Options
from maxagree.formats.reading import read_instance

CASES = Path(__file__).parents[1] / "cases"


def reading(tmp_path, text, name="graph", problem="maxcut"):
    (tmp_path / name).write_text(text)
    return read_instance(tmp_path / name, Options(problem=problem))


@pytest.mark.parametrize(
    ("name", "problem", "cut"),
    [("weighted.gset", "maxcut", 10), ("negative.gset", "maxcut", 3), ("triangle.col", None, 2)],
)
def test_the_cases_have_their_cuts(name, problem, cut):
    result = ma.solve(ma.read(CASES / name, problem))
    assert result.cut == result.cut_bound == cut


def test_an_edge_list_without_the_flag_suggests_it():
    with pytest.raises(ma.InputError, match="--problem maxcut"):
        ma.read(CASES / "weighted.gset")


def test_comments_zeros_and_lonely_vertices(tmp_path):
    read = reading(tmp_path, "# rudy\n5 3 \n\n3\t1 -2.5e-1\n1 2 0\n2 3 # light\n")
    assert read.problem.nodes == (1, 2, 3, 4, 5)
    assert read.problem.edges.tolist() == [[2, 0], [1, 2]]
    assert read.problem.own_weights() == [Fraction(-1, 4), 1]
    assert (list(read.row_numbers), list(read.notes)) == ([1, 3], [])


def test_repeated_edges_count_once_only_in_a_dimacs_graph_without_weights(tmp_path):
    both = reading(tmp_path, "c x\np edge 2 2\ne 1 2\ne 2 1\n", "queen.dimacs", None)
    assert both.problem.size == 1 and "each counts once" in both.notes[0]
    for text in ("p edge 2 2\ne 1 2 1\ne 2 1 2\n", "2 2\n1 2 1\n2 1 2\n"):
        read = reading(tmp_path, text)
        assert read.problem.size == 3 and "add up" in read.notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3 3\n1 2 1\n", "announces 3 edges, but there are 1"),
        ("1 2 1\n2 3 1\n", "line 1: expected `vertices edges`"),
        ("3 1\n0 2 1\n", "line 2: '0' is not one of the vertices 1 to 3"),
        ("3 1\n1 2 x\n", "line 2: 'x' is not a number"),
        ("3 1\n1 2 3 4\n", "line 2: expected `u v weight`"),
        ("p edge 3 1\na 1 2\n", "line 2: expected `e u v`"),
        ("99999999999 1\n1 2 1\n", "more vertices than the limit"),
        ("3 0\n", "no edges"),
        ("p edge 3 3\ne 1 2\n", "cut short"),
    ],
)
def test_bad_files_are_refused(text, message, tmp_path):
    with pytest.raises(ma.InputError, match=message):
        reading(tmp_path, text)


@pytest.mark.parametrize("header", ["3 4", "3 2"])
def test_an_edge_and_its_mirror_image_are_one(tmp_path, header):
    read = reading(tmp_path, f"{header}\n1 2 0.5\n2 3 4\n3 2 4\n2 1 0.50\n")
    assert (read.problem.own_weights(), read.row_numbers) == ([Fraction(1, 2), 4], [1, 2])


def test_a_graph_with_loops_has_to_be_called_one(tmp_path):
    with pytest.raises(ma.InputError, match="line 3: .* QUBO.* --input-format graph"):
        reading(tmp_path, "2 2\n1 2 3\n2 2 1\n")
    assert ma.solve(ma.read(tmp_path / "graph", "maxcut", format="graph")).objective == 3


def test_a_qubo_lists_each_pair_once_or_the_whole_symmetric_matrix(tmp_path):
    expected = ma.QUBO([[1, -2.5], [-2.5, 0]])
    for text in ("2 2\n1 1 1\n2 1 -2.5\n", "2 3\n1 1 1\n1 2 -2.5\n2 1 -2.5\n"):
        assert reading(tmp_path, text, problem="qubo").problem == expected
    with pytest.raises(ma.InputError, match="line 3: the pair 2 1 is listed again"):
        reading(tmp_path, "2 2\n1 2 1\n2 1 3\n", problem="qubo")


@pytest.mark.parametrize(
    "problem",
    [ma.QUBO([[1, "1/3"], [0.1, -2]], "max"), ma.read(CASES / "float_weights.mc", "maxcut")],
)
def test_qubos_and_float_weights_are_saved_exactly(tmp_path, problem):
    ma.write(result := ma.solve(problem, "brute"), tmp_path / "r.json")
    again = ma.read_result(tmp_path / "r.json")
    assert (again.problem, again.objective) == (problem, result.objective)


@pytest.mark.parametrize("problem", ["maxcut", "qubo"])
def test_vertices_without_an_edge_take_no_room(tmp_path, problem):
    instance = reading(tmp_path, "10000000 2\n1 2 3\n2 9999999 -1\n", problem=problem).problem
    ma.write(instance, path := tmp_path / "saved.json")
    assert path.stat().st_size < 500
    assert ma.read(path) == instance
    assert len(ma.reductions.chain(problem, "max2sat").apply(instance).target) <= 10


def test_truth_values_are_not_the_ends_of_an_edge(tmp_path, refusal):
    ma.write(ma.MaxCut([[0, 1], [1, 0]]), tmp_path / "edge.json")
    text = (tmp_path / "edge.json").read_text().replace("[[0, 1]]", "[[false, true]]")
    assert "is not two positions" in refusal(text, "edge.json")

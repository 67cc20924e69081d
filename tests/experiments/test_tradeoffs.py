"""Trade-off curves against one brute force for each value."""

import json
import random

import constrained_oracle as oracle
import pytest

import maxagree as ma
from maxagree.cli.main import main
from maxagree.constraints import IntegerWeights, Required


def case(seed):
    rng = random.Random(seed)
    rows = [[rng.randint(-2, 2) for _ in range(2)] for _ in range(9)]
    labels = [1, -1, *(rng.choice((1, -1)) for _ in rows[2:])]
    weights = [rng.randint(1, 3) if seed % 2 else 1 for _ in rows]
    required = rng.sample(range(9), 3 * (seed % 3 == 0))
    return rows, labels, weights, required


@pytest.mark.parametrize("against", ["features", "false-positives", "false-negatives"])
@pytest.mark.parametrize("values", [None, [3, 0, 1]])
def test_each_value_has_its_optimum(against, values):
    for seed in range(4):
        rows, labels, weights, required = case(seed)
        problem = ma.BSH(rows, labels, weights).subject_to(Required(required))
        curve = ma.tradeoff(problem, against, values)
        assert list(curve.results) == sorted(values or curve.results)
        capped = [i for i, y in enumerate(labels) if (y > 0) == (against == "false-negatives")]
        for k, result in curve.results.items():
            limit = {"max_features": k} if against == "features" else {"caps": [(k, capped)]}
            best = oracle.halfspace(rows, labels, weights, oracle.Rules(required, **limit), True)
            assert (result.count, result.bound) == (best, best), (seed, k)
            assert result.status == ("infeasible" if best is None else "optimal")
        if values is None:  # The curve reaches the optimum without the limit.
            assert result.count == oracle.halfspace(
                rows, labels, weights, oracle.Rules(required), True
            )


def test_the_table_the_json_and_the_plot(tmp_path, capsys):
    pytest.importorskip("matplotlib")
    (table := tmp_path / "and.csv").write_text("a,b,y\n0,0,0\n0,1,0\n1,0,0\n1,1,1\n1,1,1\n")
    flags = ["tradeoff", str(table), "--values", "0-2"]
    assert main([*flags, "--plot", str(tmp_path / "curve.svg")]) == 0
    assert capsys.readouterr().out.splitlines()[-1].split() == ["2", "5", "5", "optimal", "a,", "b"]
    assert "<svg" in (tmp_path / "curve.svg").read_text("utf-8")
    assert main([*flags, "--json"]) == 0
    lines = map(json.loads, capsys.readouterr().out.splitlines())
    assert [(line["limit"], line["count"]) for line in lines] == [(0, 3), (1, 4), (2, 5)]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((ma.DOB([[0]]),), "DOB has none"),
        ((ma.DHem([[1]]), "false-positives"), "DHem has no labels"),
        ((ma.DHem([[1]]), "size"), "no trade-off against 'size'"),
        ((ma.DHem([[1]]), "features", [1, -1]), "-1 is not a whole number"),
        ((ma.DHem([[1]]), "features", 3), "must be a list"),
    ],
)
def test_mistakes(arguments, words):
    with pytest.raises(ma.InputError, match=words):
        ma.tradeoff(*arguments)


def test_with_a_tie_tolerance_the_curve_is_of_the_moved_points():
    # The noise separates the two classes at 1, which the tolerance takes for one point.
    problem = ma.BSH([[0], [1], [1 + 1e-13], [2]], [0, 0, 1, 1])
    assert ma.tradeoff(problem).results[1].count == 4
    curve = ma.tradeoff(problem, "false-positives", [0, 1, 2], tie_tolerance=1e-9)
    for result in curve.results.values():
        assert result.bound == ma.solve(result.problem, "brute").count == 3
        assert result.settings["tie_tolerance"] == 1e-9
    assert "as moved" in str(curve)


@pytest.mark.parametrize("against", ["features", "false-positives"])
def test_under_a_time_limit_the_curve_is_the_same_or_says_what_it_lacks(against):
    problem = ma.BSH(*case(2)[:2])
    counts = {k: result.count for k, result in ma.tradeoff(problem, against).results.items()}
    timed = ma.tradeoff(problem, against, time_limit=600)
    assert {k: result.count for k, result in timed.results.items()} == counts
    assert {result.settings["time_limit"] for result in timed.results.values()} == {600}
    assert "left some values out" in str(ma.tradeoff(problem, against, time_limit=0))
    assert list(ma.tradeoff(problem, against, [0, 1, 2], time_limit=0).results) == [0, 1, 2]


def test_a_looser_limit_that_gains_nothing_keeps_the_simpler_solution():
    problem = ma.BSH([[0, 0, 1], [1, 1, 0], [1, 1, 0], [0, 1, 1], [0, 1, 1]], [0, 1, 1, 0, 1])
    curve = ma.tradeoff(problem.subject_to(IntegerWeights(9)))
    assert [sum(map(abs, result.solution.w)) for result in curve.results.values()] == [0, 1, 1, 1]

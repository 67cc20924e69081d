"""What `approximate`, `compare` and their commands say."""

import csv
import io
import json
import signal
from fractions import Fraction

import pytest

import maxagree as ma
from maxagree.cli.main import main
from maxagree.instances import gaussian_classes, load, tight_ball, tight_hemisphere

import oracle

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")

HARD = gaussian_classes(200, 12, distance=0.5)


@pytest.mark.parametrize(
    ("problem", "margin", "method", "k", "depth"),
    [
        (HARD, 0.5, "auto", 4, 4),
        (HARD, 0.5, "paper", 65, None),
        (HARD, "sqrt(1/5)", "subsets", 5, None),
        (HARD, 0.1, "auto", 13, 100),
        (ma.instances.clusters(50, 9), 0.25, "auto", 4, 7),
        (ma.instances.clusters(50, 9), 0.25, "paper", 17, None),
        (ma.instances.clusters(50, 2), "1-sqrt(3/4)", "auto", 3, 13),
    ],
)
def test_the_plan_has_the_sharp_sizes(problem, margin, method, k, depth):
    plan = ma.approximation_plan(problem, margin, method=method)
    assert (plan.k, plan.depth) == (k, depth)


def test_a_k_states_its_margin_and_its_subsets():
    result = ma.approximate(tight_hemisphere(5), k=2)
    assert result.details["guaranteed_margin"] == "sqrt(1/2)"
    assert result.details["subsets"] == result.details["examined"] == 5 + 10
    assert "every mu above sqrt(1/3)" in str(result)
    assert result.status == "stopped"
    assert ma.approximate(tight_ball(5), k=2).details["guaranteed_margin"] == "1/2"


def test_the_papers_route_passes_through_the_ball():
    result = ma.approximate(load("tiny_bsh"), 0.5, method="paper")
    assert result.route[:5] == ("BSH", "BSHH", "BSHem", "DHem", "DOB")
    assert result.count == 10


@pytest.mark.parametrize("method", ["pruned", "subsets"])
def test_a_time_limit_gives_the_best_so_far_without_the_guarantee(method):
    result = ma.approximate(HARD, 0.02, method=method, time_limit=0.1)
    assert not result.details["guarantee_reached"]
    assert "NOT reached" in result.notes[0]
    assert 100 < result.count < result.bound
    assert ma.Margin.of(result.details["guaranteed_margin"] or 1) > ma.Margin.of(0.02)


def test_ctrl_c_gives_the_best_so_far():
    def press(now):
        if now.count and not pressed:
            pressed.append(now.count)
            signal.raise_signal(signal.SIGINT)

    pressed = []
    result = ma.approximate(HARD, k=8, progress=press)
    assert result.interrupted
    assert not result.details["guarantee_reached"]
    assert result.count >= pressed[0]


def test_the_cost_is_reported_before_any_search():
    calls = []
    ma.approximate(HARD, k=2, progress=calls.append)
    assert (calls[0].plan.subsets, calls[0].share, calls[0].count) == (20100, 0, 0)
    assert calls[-1].share == 1


def test_an_empty_guarantee_is_named_and_standardising_fills_it():
    haberman = load("haberman")
    assert "empty" in ma.approximate(haberman, 0.3).notes[-1]
    raw = ma.BSH([[1000 + i] for i in (0, 1, 2, 7, 8, 9)], [0, 0, 0, 1, 1, 1])
    assert ma.compare(raw, [0.3]).rows[0].empty
    assert not ma.compare(raw, [0.3], standardize=True).rows[0].empty
    result = ma.approximate(raw, 0.3, standardize=True)
    assert (result.problem, result.count) == (raw, 6)


@pytest.mark.parametrize("method", ["auto", "pruned", "subsets", "paper"])
@pytest.mark.parametrize("problem", [ma.DHem([[0, 0]]), ma.BSHH([[0], [0]], [1, -1])])
def test_zero_rows_alone_count_nothing(problem, method):
    result = ma.approximate(problem, 0.5, method=method)
    assert (result.count, result.status) == (0, "optimal")


@pytest.mark.parametrize(
    ("problem", "options", "cause"),
    [
        (HARD, {}, "either a margin"),
        (HARD, {"margin": 0.5, "k": 2}, "either a margin"),
        (HARD, {"k": 0}, "positive integer"),
        (HARD, {"k": 1.5}, "positive integer"),
        (HARD, {"margin": 2}, "between 0 and 1"),
        (HARD, {"k": 2, "method": "pruned"}, "takes a margin"),
        (HARD, {"margin": 0, "method": "paper"}, "no k"),
        (HARD, {"k": 2, "method": "cones"}, "unknown"),
        (tight_ball(2), {"k": 1, "standardize": True}, "only BSH"),
        (ma.MaxE2Sat(2, [(1, 2)]), {"k": 1}, "no margins"),
    ],
)
def test_bad_requests_are_refused(problem, options, cause):
    with pytest.raises(ma.InputError, match=cause):
        ma.approximate(problem, **options)


def test_a_comparison_agrees_with_the_brute_force():
    problem = load("tiny_dhem")
    rows, margins = list(problem.points), [Fraction(n, 10) for n in (1, 5, 9)]
    optimum = oracle.dhem(rows)
    for mu, row in zip(margins, ma.compare(problem, margins).rows, strict=True):
        opt_mu = oracle.dhem(rows, margin_squared=mu**2)
        assert (row.opt_mu, row.optimum) == ((opt_mu, opt_mu), (optimum, optimum))
        assert opt_mu <= row.achieved <= optimum
        assert row.legal == (opt_mu == optimum)
        assert row.relative_error.low == 1 - Fraction(row.achieved, optimum)


def test_unproved_values_are_intervals():
    comparison = ma.compare(HARD, [0.02], time_limit=0.05)
    (row,) = comparison.rows
    assert row.opt_mu.low < row.opt_mu.high
    assert row.legal is None
    assert f"{row.optimum.low}..{row.optimum.high}" in str(comparison)
    assert "not reached" in comparison._repr_html_()
    assert len(comparison.plot().legends[0].texts) == 6


def test_an_algorithm_that_is_ended_early_has_no_result():
    comparison = ma.compare(HARD, [0.02], time_limit=0.2)
    (record,) = comparison.records()
    assert (
        record["achieved"] is record["relative_error"] is comparison.rows[0].approximation is None
    )
    assert next(csv.DictReader(io.StringIO(comparison.to_csv())))["achieved"] == ""
    assert str(comparison).splitlines()[1].split()[3] == "-"


def test_the_achieved_count_is_the_algorithms_own():
    iris = load("iris")
    (row,) = ma.compare(iris, [0.5]).rows
    assert row.achieved == ma.approximate(iris, 0.5, method="pruned").count == 100
    assert ma.approximate(iris, 0.5).count > 100


@pytest.mark.parametrize("offset", [0, 30, 1000])
def test_the_default_margins_guarantee_more_than_the_larger_class(offset):
    rows, labels = [[offset + i] for i in (0, 1, 2, 7, 8, 9, 10)], [-1, -1, -1, 1, 1, -1, 1]
    comparison = ma.compare(ma.BSH(rows, labels), time_limit=None)
    assert len(comparison.rows) == 10
    for row in comparison.rows:
        assert 4 < oracle.bsh(rows, labels, None, row.margin.squared) == row.opt_mu.low
        assert row.opt_mu.low <= row.achieved and not row.empty
    wider = comparison.rows[-1].margin.rational * 2
    assert wider == 1 or oracle.bsh(rows, labels, None, wider**2) <= 4


def test_ctrl_c_in_the_last_progress_call_keeps_the_result():
    def press(now):
        if now.share == 1:
            raise KeyboardInterrupt

    result = ma.approximate(load("tiny_bsh"), k=3, progress=press)
    assert (result.count, result.interrupted) == (10, True)


def test_the_approximate_command_says_the_cost_and_prints_a_result(capsys):
    assert main(["approximate", "tiny_bsh", "--k", "3", "--json"]) == 0
    out, err = capsys.readouterr()
    answer = json.loads(out)
    assert "298 subsets of 12 distinct points" in err
    assert (answer["count"], answer["status"]) == (10, "optimal")
    assert load("tiny_bsh").count(ma.Halfspace(**answer["solution"])) == 10
    assert main(["approximate", "bupa", "--margin", "0.01", "--dry-run", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["k"] == 7


def test_the_compare_command_writes_json_csv_and_a_plot(capsys, tmp_path):
    command = ["compare", "tiny_dob", "--margins", "0.1,1/2"]
    assert main([*command, "--json", "--csv", "t.csv", "--plot", "t.svg"]) == 0
    rows = json.loads(capsys.readouterr().out)["rows"]
    assert main([*command, "--csv"]) == 0
    for text in capsys.readouterr().out, (tmp_path / "t.csv").read_text():
        achieved = [int(row["achieved"]) for row in csv.DictReader(io.StringIO(text))]
        assert achieved == [row["achieved"] for row in rows]
    assert "<svg" in (tmp_path / "t.svg").read_text()
    assert main([*command, "--plot", "t.doc"]) == 2


def test_the_approximate_command_answers_each_good_input(capsys):
    assert main(["approximate", "tiny_bsh", "missing.csv", "tiny_dob", "--k", "3", "--json"]) == 2
    out, err = capsys.readouterr()
    assert [json.loads(line)["input"] for line in out.splitlines()] == ["tiny_bsh", "tiny_dob"]
    assert "missing.csv" in err


def test_an_empty_guarantee_for_k_asks_for_a_larger_k():
    assert "try a larger k" in ma.approximate(load("haberman"), k=1).notes[-1]


def test_a_stop_before_the_search_still_gives_a_fair_solution():
    problem = gaussian_classes(6000, 10, distance=3)
    result = ma.approximate(problem, 0.1, time_limit=0)
    assert result.details["examined"] == 0
    assert result.profit > 0.85

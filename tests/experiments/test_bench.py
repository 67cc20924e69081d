import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import maxagree as ma
from maxagree.cli.main import main

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def rows_in(folder):
    with open(Path(folder, "results.csv")) as file:
        return list(csv.DictReader(file))


def test_the_command_runs_every_combination_and_resumes(capsys):
    Path("in/more").mkdir(parents=True)
    ma.write(ma.instances.load("xor"), "in/=a_$b$&.csv")
    ma.write(ma.instances.load("tiny_max2sat"), "in/more/f.cnf.gz")
    Path("in/README.md").write_text("no instance")
    Path("in/broken.csv").write_text("a,b\n")
    flags = "--methods auto,cones,approximate:0.5 --seeds 0-1 -o in/out"
    command = ["bench", "in", "tiny_bsh", *flags.split()]
    assert main(command) == 0
    out, err = capsys.readouterr()
    assert "left out in/broken.csv" in err and "README" not in err
    assert "auto finished 6 of 6 runs" in out and "cones finished 4 of 4 runs" in out
    rows = rows_in("in/out")
    assert ",".join(rows[0]).startswith("instance,method,seed,objective,objective_bound,sense,")
    assert [row["instance"] for row in rows[::6]] == ["'=a_$b$&", "f", "tiny_bsh"]
    assert [row["count"] for row in rows[:4] + rows[12:16]] == ["3"] * 4 + ["10"] * 4
    assert [row["status"] for row in rows[6:12]] == ["optimal"] * 2 + ["declined"] * 4
    assert (
        r"=a\_\$b\$\& & 4 $\times$ 2 & max count & 3 & 3 &"
        in Path("in/out/results.tex").read_text()
    )
    pictures = ["in/out/profile.svg", *Path("in/out/bounds").iterdir()]
    assert [ElementTree.parse(file).getroot().tag[-3:] for file in pictures] == ["svg"] * 4
    versions = json.loads(Path("in/out/environment.json").read_text())["versions"]
    assert versions["numpy"] == np.__version__

    (first,) = Path("in/out/runs").glob("tiny_bsh-auto-0-*")
    assert main(["check", "tiny_bsh", str(first)]) == 0
    first.write_text("{")
    assert main(command) == 0
    again = rows_in("in/out")
    assert [i for i in range(18) if again[i] != rows[i]] == [12]  # Even the seconds are the same.


def test_other_data_or_settings_are_run_again(monkeypatch):
    monkeypatch.setattr("maxagree.experiments.benchmark.Benchmark.save", lambda *_: None)
    xor = ma.instances.load("xor")

    def runs(problem=xor, seeds=0, **settings):
        made = []
        ma.bench({"a": problem}, "brute", seeds, output="out", on_run=made.append, **settings)
        return len(made)

    assert [runs(), runs(), runs(seeds=[0, 3])] == [1, 0, 1]
    assert [runs(xor.take([0, 1])), runs(time_limit=9), runs(margin=0.1)] == [1, 1, 1]


def test_runs_in_parallel_and_a_float_solvers_bound():
    table = ma.bench(["xor", "tiny_bsh"], "brute,milp:HiGHS", jobs=2)
    assert [row["count"] for row in table.rows] == [3, 3, 10, 10]
    assert [row["solver_bound"] for row in table.rows] == [None, 3, None, 10]
    assert "3 to 4 (3) in" in str(table)


def test_a_fault_or_a_false_claim_costs_only_its_own_run():
    def boast(problem, options, budget):
        return ma.Outcome(None, problem.size, solver_bound=2, solver_optimal=True)

    engines = [ma.Engine("crash", ma.BSH, lambda *_: 1 / 0), ma.Engine("boast", ma.BSH, boast)]
    table = ma.bench("xor", [*engines, "brute"])
    assert [row["status"] for row in table.rows] == ["failed", "solver-optimal", "optimal"]
    assert table.ratios() == {"crash": [], "boast": [], "brute": [1]}


def test_rows_and_tables_are_in_the_units_of_the_field():
    edges = [(0, 1, 150), (1, 2, 200), (0, 2, -100), (2, 3, -7)]
    problems = {
        "graph": ma.MaxCut.of_edges(range(4), edges),
        "formula": ma.MaxE2Sat(1, [(1,), (-1,)], [30, 4], lost_weight=3),
        "qubo": ma.QUBO([["-1.5", 2], [2, -1]]),
    }
    table = ma.bench(problems, output="out")
    expected = [(350, 350, "max", 4), (7, 7, "min", 2), ("-1.5", "-1.5", "min", 3)]
    keys = ("objective", "objective_bound", "sense", "size")
    assert [tuple(map(row.get, keys)) for row in table.rows] == expected
    assert [row["objective"] for row in rows_in("out")] == ["350", "7", "-1.5"]
    for text in str(table), table.to_markdown(), table._repr_html_():
        assert all(words in text for words in ("max cut", "350 in", "min cost", "7 in", "4 × 4"))


def test_the_papers_algorithm_is_credited_only_with_its_own_finished_answer():
    (own,) = ma.bench("iris", "approximate:0.5").rows
    assert (own["objective"], own["finished"]) == (100, True)
    hard = {"hard": ma.instances.gaussian_classes(200, 12, distance=0.5)}
    table = ma.bench(hard, "approximate:0.02", time_limit=0.05)
    assert [table.rows[0][key] for key in ("objective", "count", "finished")] == [None, None, False]
    assert "unfinished" in str(table)


def test_margins_can_be_measured_on_standardised_columns():
    raw = ma.BSH([[1000 + i] for i in (0, 1, 2, 7, 8, 9)], [0, 0, 0, 1, 1, 1])
    ma.write(raw, "raw.csv")
    command = ["bench", "raw.csv", "--methods", "auto,approximate", "--margin", "0.3", "-o", "out"]
    assert main(command) == 0
    assert [row["objective"] for row in rows_in("out")] == ["3", "3"]
    assert main([*command, "--standardize"]) == 0
    assert [row["objective"] for row in rows_in("out")] == ["6", "6"]
    saved = [json.loads(file.read_text()) for file in Path("out/runs").iterdir()]
    solutions = [ma.Halfspace(**run["solution"]) for run in saved if run["count"] == 6]
    assert [raw.count(solution) for solution in solutions] == [6, 6]


@pytest.mark.parametrize("is_input", [True, False])
def test_a_users_table_is_not_replaced_by_the_results(is_input):
    ma.write(ma.instances.load("xor"), "results.csv")
    before, made = Path("results.csv").read_bytes(), []
    with pytest.raises(ma.InputError, match=r"results\.csv: cannot write here"):
        ma.bench("results.csv" if is_input else "xor", output=".", on_run=made.append)
    assert Path("results.csv").read_bytes() == before and not made


@pytest.mark.parametrize("cause", [ma.Stop, KeyboardInterrupt])
def test_stopping_keeps_the_runs_so_far(cause):
    def leave(row):
        raise cause

    table = ma.bench("xor", "brute", range(5), output="out", on_run=leave)
    assert (len(rows_in("out")), table.interrupted) == (1, cause is KeyboardInterrupt)


@pytest.mark.parametrize(
    "flags, cause",
    [
        ("--methods cone", "'cone' is unknown"),
        ("--methods approximate", "needs a margin"),
        ("--time-limit -1", "time limit"),
        ("--jobs 0", "jobs"),
        ("absent.csv", "no such file"),
    ],
)
def test_a_mistake_is_refused_before_any_run(capsys, flags, cause):
    assert main(["bench", "xor", *flags.split(), "-o", "out"]) == 2
    assert cause in capsys.readouterr().err and not Path("out").exists()


def test_a_batch_solves_again_under_other_settings():
    problems = {"a": ma.instances.load("tiny_bsh")}

    def batch(**options):
        return next(ma.solve_many(problems, checkpoint="kept", **options))[1]

    first = batch()
    assert batch().seconds == batch(time_limit=99).seconds == first.seconds
    assert batch(seed=3).settings["seed"] == 3 and batch().seconds == first.seconds
    assert batch(threads=2).settings["threads"] == 2
    assert batch(target=1).settings["target"] == 1 and batch().status == "optimal"
    for solver in ("HiGHS", "SCIP"):
        assert batch(method="milp", solver=solver).details["solver"] == solver


@pytest.mark.parametrize("instance, method", [("haberman", "milp"), ("tiny_max2sat", "rc2")])
def test_another_s_solver_is_not_credited_with_a_heuristic_s_answer(instance, method):
    (row,) = ma.bench(instance, method, time_limit=0).rows
    assert (row["status"], row["objective"]) == ("stopped", None)


def test_a_batch_names_bare_problems_by_position():
    xor = ma.instances.load("xor")
    found = [(name, result.count) for name, result in ma.solve_many([xor, ("again", xor)])]
    assert found == [("instance 1", 3), ("again", 3)]

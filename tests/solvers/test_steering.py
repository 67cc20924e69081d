"""Starts, goals, progress, the clock and the tie tolerance."""

import json
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import maxagree as ma
from maxagree.cli.main import main
from maxagree.constraints import Required


def noisy(rows, features):
    rng = np.random.default_rng(0)
    return ma.BSH(rng.integers(-50, 50, (rows, features)), rng.integers(2, size=rows))


def formula(variables):
    rng = np.random.default_rng(0)
    shape = (12 * variables, 2)
    return ma.MaxE2Sat(
        variables, rng.integers(1, variables + 1, shape) * rng.choice([-1, 1], shape)
    )


def ball(rows, dimension):
    return ma.DOB(np.random.default_rng(0).normal(size=(rows, dimension)).round(2), dimension / 4)


ENDLESS = {
    "auto": lambda: noisy(300, 9),
    "cones": lambda: noisy(300, 9),
    "conflicts": lambda: noisy(300, 9),
    "milp": lambda: noisy(300, 9),
    "brute": lambda: noisy(300, 9),
    "boxes": lambda: ball(400, 12),
    "clauses": lambda: formula(400),
    "rc2": lambda: formula(400),
}
SMALL = {"boxes": ball(12, 2), "clauses": formula(6), "rc2": formula(6)}


@pytest.mark.parametrize("method", ENDLESS)
def test_every_engine_stops_at_a_goal_or_when_told(method):
    problem, seen = ENDLESS[method](), []

    def enough(progress):
        seen.append(progress)
        raise ma.Stop

    result = ma.solve(problem, method, time_limit=60, progress=enough)
    assert (result.status, result.interrupted) == ("stopped", False) and result.seconds < 30
    assert (seen[0].count or 0) <= result.count and seen[0].bound >= result.bound
    assert (seen[-1].count, seen[-1].bound) == (result.count, result.bound)
    result = ma.solve(problem, method, time_limit=60, target=5)
    assert result.count >= 5 and result.seconds < 30 and "target 5 is reached" in result.notes[-1]


@pytest.mark.parametrize("method", ENDLESS)
def test_every_engine_returns_at_least_its_start(method):
    problem = SMALL.get(method) or noisy(14, 2)
    best = ma.solve(problem, "brute")
    assert ma.solve(problem, method, time_limit=0, start=best.solution).count == best.count
    result = ma.solve(problem, method, start=best)
    assert result.count == best.count and result.status != "stopped"


def test_goals():
    problem = noisy(300, 9)
    result = ma.solve(problem, time_limit=60, target=299)
    assert result.bound < 299 and "out of reach" in result.notes[-1]
    result = ma.solve(problem, time_limit=60, gap=100, seed=3)
    assert result.gap <= 100 and result.seconds < 30
    assert result.settings.items() >= {"gap": 100, "seed": 3, "time_limit": 60}.items()
    assert ma.solve(noisy(30, 2), gap=0).status == "optimal"


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"start": ma.Halfspace([1])}, "start: the solution has 1 coordinates"),
        ({"start": ma.Ball([1, 1])}, "start: a solution of BSH"),
        ({"start": ma.Halfspace([0, 0])}, "start: this solution is not feasible"),
        ({"gap": -1}, "gap"),
        ({"target": 0.5}, "target"),
        ({"tie_tolerance": 1}, "tie tolerance"),
        ({"progress": 3}, "progress must be a function"),
    ],
)
def test_bad_settings_are_refused(options, cause):
    with pytest.raises(ma.InputError, match=cause):
        ma.solve(noisy(9, 2).subject_to(Required([0])), **options)


def test_one_progress_function_serves_everywhere():
    problem = noisy(12, 2)

    def stop(progress):
        raise ma.Stop

    for call in (
        lambda f: ma.solve(problem, progress=f),
        lambda f: ma.approximate(problem, 0.5, progress=f),
        lambda f: ma.compare(problem, [0.5, 0.6], progress=f),
    ):
        seen = []
        call(seen.append)
        assert seen and all(0 <= each.count <= each.bound <= 12 for each in seen)
        assert call(stop) is not None


def test_a_first_solve_is_not_charged_for_loading():
    script = """if True:
        import maxagree as ma
        from maxagree.numerics.compile_clock import load_clock
        result = ma.solve(ma.instances.load("haberman"), time_limit=60)
        print(result.count, result.seconds < load_clock.seconds)
    """
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "240 True\n", done.stderr


def blurred(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(0, 5, (40, 3)), rng.integers(2, size=40)
    return ma.BSH(X, y), ma.BSH((X - X.mean(axis=0)) / X.std(axis=0), y)


def test_the_tie_tolerance_gives_back_the_optimum_of_the_raw_data():
    gained = 0
    for seed in range(12):
        raw, scaled = blurred(seed)
        truth, plain = ma.solve(raw, tie_tolerance=1e-9), ma.solve(scaled)
        assert truth.problem is raw and not truth.notes
        if plain.count > truth.count:
            gained += 1
            assert "floats cannot see" in plain.notes[0]
        result = ma.solve(scaled, tie_tolerance=1e-9)
        assert (result.count, result.status) == (truth.count, "optimal")
        assert scaled.count(result.solution) == truth.count
        assert np.abs(result.problem.points.floats() - scaled.points.floats()).max() < 1e-9
        assert "points moved" in result.notes[0] and "as moved" in str(result)
    assert gained


@pytest.mark.parametrize("tolerance", [1e-30, 1e-9, Fraction(1, 10**9)])
@pytest.mark.parametrize(
    "values",
    [
        [10**17 + k for k in range(4)],
        [0, 1, 2, 10**12],
        [0.1, 0.15, 0.2, 999999999],
        [-1e30, 0.1, 0.15, 0.2],
        [np.pi / 10, np.pi / 7, np.pi / 5, np.pi * 1e12],
        [1e-12, 2e-12, 3e-12, 1.0],
        [1 + Fraction(k, 10**20) for k in (0, 1, 2, 10**20)],
        [Fraction(k, 10**400) for k in range(4)],
        [Fraction(k, 7) for k in (1, 2, 3, 5)],
        [-1.7e308, 0.5, 1e308, 1.7e308],
        [0, 0.5, 10**400, 2 * 10**400],
    ],
)
def test_a_tolerance_leaves_what_is_not_rounding(values, tolerance):
    for split in (1, 2, 3):
        problem = ma.BSH([[value] for value in values], [0] * split + [1] * (4 - split))
        result = ma.solve(problem, "brute", tie_tolerance=tolerance)
        assert result.count == 4 and result.problem is problem


def test_a_wide_tolerance_merges_measurements_but_never_whole_numbers():
    def best(*values):
        problem = ma.BSH([[value] for value in values], [0, 0, 1, 1])
        return ma.solve(problem, "brute", tie_tolerance=0.01).count

    assert best(0, 0.5001, 0.5002, 1) == 3
    assert best(0, 5001, 5002, 10000) == best(0.5, 5001, 5002, 10000.5) == 4


def test_a_tolerance_restores_rotated_ties_and_leaves_a_wide_table():
    raw = blurred(0)[0]
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]
    rotated = ma.BSH(raw.points.floats() @ turn, raw.labels)
    assert ma.solve(rotated, tie_tolerance=1e-9).count == ma.solve(raw).count
    wide = ma.BSH(np.random.default_rng(0).normal(size=(10, 50)), [0, 1] * 5)
    assert ma.solve(wide, tie_tolerance=1e-9).problem is wide


def test_check_recounts_the_objective(in_an_empty_folder, capsys):
    ma.write(formula(4), "f.cnf")
    main(["solve", "f.cnf", "--json"])
    claims = json.loads(capsys.readouterr().out)
    for change in (0, 1):
        Path("r.json").write_text(json.dumps(claims | {"objective": claims["objective"] - change}))
        assert main(["check", "f.cnf", "r.json"]) == change
        assert f"(cost {claims['objective']})" in capsys.readouterr().out


def test_a_proof_under_a_tolerance_is_checked_on_the_moved_points(in_an_empty_folder, capsys):
    scaled = blurred(0)[1]
    ma.write(scaled, "t.csv")
    assert (
        main(["solve", "t.csv", "--tie-tolerance", "1e-9", "--certificate", "proof", "--json"]) == 0
    )
    with open("r.json", "w") as file:
        file.write(text := capsys.readouterr().out)
    assert json.loads(text)["settings"]["tie_tolerance"] == 1e-9
    check = ["check", "t.csv", "r.json", "--certificate", "proof", "--json"]
    for allowed in ([], ["--tie-tolerance", "1e-12"]):
        assert main([*check, *allowed]) == 1
        report = json.loads(capsys.readouterr().out)
        assert (report["ok"], report["bound"]) == (False, None)
        assert "--tie-tolerance 1e-09" in report["faults"][0]
    assert main([*check, "--tie-tolerance", "1e-9"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["optimal"] and report["tie_tolerance"] == 1e-9
    assert ma.read_result("r.json", scaled).problem != scaled
    with pytest.raises(ma.ProofError):
        ma.check_certificate(scaled, "proof")

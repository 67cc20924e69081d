import sys
import time
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from small_problems import GEOMETRIC, KINDS, draw

import maxagree as ma
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options
from maxagree.solvers.engines import milp
from maxagree.solvers.engines.milp import backends as milp_solvers
from maxagree.solvers.engines.milp import constraint_generation
from maxagree.solvers.race import run_alone
from maxagree.solvers.runtime import child

CASES = Path(__file__).parents[2] / "cases"
SOLVERS = ["HiGHS", "SCIP", "pulp:HiGHS", "pulp:SCIP", "cvxpy:HIGHS", "cvxpy:SCIP", "cvxpy:SCIPY"]
HARD = ma.DHem(np.random.default_rng(0).integers(-99, 100, (120, 6)))


def need(solver):
    if "SCIP" in solver:
        pytest.importorskip("pyscipopt")
    if "cvxpy" in solver:
        pytest.importorskip("cvxpy")


def check(problem, margin, optimum, solver):
    outcome = run_alone(
        milp.ENGINE, problem, Options(margin=ma.Margin.of(margin), solver=solver), Budget()
    )
    assert outcome.solver_optimal and outcome.solver_bound == optimum <= outcome.bound
    count = problem.count(outcome.solution, margin)
    assert count == optimum or "exact tie" in outcome.notes[0]


@pytest.mark.parametrize("solver", ["HiGHS", "SCIP"])
@pytest.mark.parametrize("kind", KINDS)
def test_it_agrees_with_the_oracle(kind, solver):
    need(solver)
    for seed in range(11, 15):
        check(*draw(kind, seed, with_margin=kind in GEOMETRIC and seed > 12), solver)


@pytest.mark.parametrize("solver", SOLVERS[2:])
def test_any_solver_of_either_library_will_do(solver):
    need(solver)
    for kind in ("bsh", "dob", "max2sat"):
        check(*draw(kind, 3), solver)


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize("solver", SOLVERS)
def test_a_solver_stopped_by_its_limit_is_not_optimal(solver):
    need(solver)
    request = milp_solvers.Request(HARD.formulate(), lambda: 0.2, 1, 0, None, lambda bound: None)
    assert not milp_solvers.find_solver(solver, False).solve(request).optimal


def test_a_stopped_run_has_a_solution_and_only_the_plain_bound():
    result = ma.solve(HARD, "milp", time_limit=0.5)
    assert (result.status, result.bound) == ("stopped", 120) and result.count >= 55


@pytest.mark.parametrize("solver", ["HiGHS", "SCIP"])
@pytest.mark.parametrize(
    ("name", "kind", "optimum"),
    [
        ("bigm_xor", "bsh", 3),
        ("bigm_seven", "bsh", 6),
        ("depth_ties", "dhem", 3),
        ("ball_duplicates", "dob", 6),
        ("ball_radius_exactly_one", "dob", 2),
    ],
)
def test_known_traps(name, kind, optimum, solver):
    need(solver)
    result = ma.solve(ma.read(CASES / f"{name}.csv", problem=kind), "milp", solver=solver)
    assert (result.count, result.status) == (optimum, "solver-optimal")


@pytest.mark.parametrize(
    ("name", "kind", "optimum"), [("thin_gap", "bsh", 4), ("depth_near_opposite", "dhem", 3)]
)
def test_a_gap_below_epsilon_escapes_the_model_but_not_the_exact_pass(name, kind, optimum):
    result = ma.solve(ma.read(CASES / f"{name}.csv", problem=kind), "milp")
    assert result.solver_bound < result.count == optimum == result.bound


def test_heavy_weights_do_not_hide_the_last_count():
    problem = ma.MaxE2Sat(3, [(1,), (-1,), (2, 3), (-2,), (-3,)], [10**7, 10**7 + 1, 3, 1, 2])
    assert ma.solve(problem, "milp").count == 10**7 + 6


def test_a_count_that_is_off_by_a_tolerance_does_not_lower_the_solvers_bound():
    state = constraint_generation.State(None, 0)
    problem = ma.MaxE2Sat(1, [(1,), (-1,)], [5_000_000, 1])
    rounds = constraint_generation._Rounds(Mock(), problem, state, ma.Margin.of(0), None)
    rounds.tighten_bound(5_000_000 * 0.999999)
    assert state.bound >= 5_000_000


def test_data_too_wide_for_floats_takes_the_linear_route():
    result = ma.solve(ma.DOB([0, 1, 10**400, 10**400 + 1, "1.5"]), "milp")
    assert (result.count, result.details["model"]) == (3, "covering")


def test_an_unknown_solver_is_refused_with_the_known_ones():
    with pytest.raises(ma.InputError, match="'abacus' is no installed MILP solver; use HiGHS"):
        ma.solve(HARD, "milp", solver="abacus")


def never_returns(link):
    link.send("started")
    while True:
        time.sleep(60)


def test_a_child_that_ignores_ctrl_c_is_ended():
    budget, heard = Budget(), []
    for message in child.messages(never_returns, (), budget):
        heard.append(message)
        budget.stop()
    assert heard == ["started"]


def test_a_scripts_own_class_paths_and_numpy_integers_reach_the_second_process(monkeypatch):
    class Mine(ma.BSH):
        pass

    child._close_idle()
    monkeypatch.setattr("sys.path", [*sys.path, CASES])
    problem = Mine([0, 1, 2], [1, -1, 1])
    result = ma.solve(problem, "milp", threads=np.int64(2), seed=np.int64(3))
    assert (result.count, result.status) == (2, "solver-optimal")

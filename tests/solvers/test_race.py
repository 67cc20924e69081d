"""The race: with engines that follow a script, and with the real ones on awkward tables."""

import math
from pathlib import Path

import numpy as np
import pytest

import maxagree as ma
from maxagree.constraints import MaxErrors, MaxFeatures, Required, Signs
from maxagree.solvers.budget import Budget, CompilerInterrupted
from maxagree.solvers.engine import Engine, Options, Outcome, to_the_end
from maxagree.solvers.race import race
from maxagree.solvers.registry import ENGINES
from maxagree.solvers.task import Task

SLOW = Path(__file__).parents[1] / "cases" / "slow"
LINE = ma.DHem([[1], [1], [-1]])


def start(task, options, budget, *, needs, bound, log):
    """An engine that ends after this much work, with this bound if it is stopped before."""
    log["starts"] += 1
    if needs is None:  # Ctrl-C comes while this one is being compiled.
        task.budget.stop()
        raise CompilerInterrupted
    while budget.spent < needs and not budget.should_stop():
        budget.spend(1)
        log["work"] += 1
        if budget.turn_left <= 0:
            yield None
    return Outcome(ma.Halfspace([1]), bound if budget.cut_short else 2)


def scripted(*plans, budget=None):
    """Each plan is an engine's stated cost, its true one, and its bound when it is stopped."""
    logs, budget = [{"starts": 0, "work": 0} for _ in plans], budget or Budget()
    engines = [
        Engine(str(k), ma.DHem, module=__name__, cost=lambda _, cost=cost: cost).tuned(
            needs=needs, bound=bound, log=logs[k]
        )
        for k, (cost, needs, bound) in enumerate(plans)
    ]
    return to_the_end(race(Task(LINE, ma.Margin.of(0), budget), engines, Options(), budget)), logs


def test_an_engine_that_keeps_to_its_cost_runs_alone():
    outcome, logs = scripted((10**6, 10, 3), (1000, 1500, 3))
    assert (outcome.method, logs[0]["starts"]) == ("1", 0)


@pytest.mark.parametrize("stated", [30, 1000, 10**5])
def test_an_overdue_engine_shares_the_work_and_nobody_starts_twice(stated):
    outcome, logs = scripted((20, math.inf, 3), (stated, 2000, 3))
    assert outcome.method == "1"
    assert [log["starts"] for log in logs] == [1, 1]
    assert logs[0]["work"] < 1.5 * 2000


def test_a_stopped_race_has_the_best_bound_of_all():
    plans = (20, math.inf, 3), (20, math.inf, 2), (20, math.inf, 3)
    outcome, _ = scripted(*plans, budget=Budget().child(work=500))
    assert (outcome.method, outcome.bound) == ("1", 2)


def test_brute_force_gives_way_when_its_trial_is_spent():
    problem, budget = ma.DHem(ma.instances.load("tiny_bsh").inequalities()), Budget()
    engines = [ENGINES["brute"].tuned(trial_work=1), ENGINES["cones"]]
    outcome = to_the_end(race(Task(problem, ma.Margin.of(0), budget), engines, Options(), budget))
    assert (outcome.method, problem.count(outcome.solution), outcome.bound) == ("cones", 10, 10)


def test_ctrl_c_while_a_second_engine_compiles_keeps_the_answer_of_the_first():
    outcome, _ = scripted((20, math.inf, 3), (100, None, 3))
    assert (outcome.method, outcome.solution, outcome.bound) == ("0", ma.Halfspace([1]), 3)


def wild_values(rows=40):
    rng = np.random.default_rng(1)
    X = rng.integers(-2, 3, (40, 5)) * 10.0 ** rng.integers(-30, 30, (40, 5))
    return ma.BSH(X, rng.choice([-1, 1], 40)).take(range(rows))


def flat_with_uneven_weights():
    rng = np.random.default_rng(0)
    flat = (rng.integers(-3, 4, (45, 3)) @ rng.integers(-9, 10, (3, 6))).astype(object) * 10**30
    return ma.DHem(flat + rng.integers(-2, 3, (45, 6)), rng.choice([1, 10**7, 10**14], 45))


AWKWARD = {
    "wild values": wild_values,
    "uneven weights": flat_with_uneven_weights,
    "constraints": lambda: wild_values(32).subject_to(
        Required([0]), Signs(["x1"]), MaxErrors(4, range(20))
    ),
    **{path.stem: lambda path=path: ma.read(path) for path in sorted(SLOW.glob("*.json"))},
}


@pytest.mark.parametrize("name", AWKWARD)
def test_auto_proves_a_table_on_which_its_first_choice_may_stall(name, tmp_path):
    problem, bounds = AWKWARD[name](), []
    files = {"certificate": tmp_path / "proof", "checkpoint": tmp_path / "state"}

    def progress(now):
        bounds.append(now.bound)
        if len(bounds) > 1000:  # There is a report after each slice of counted work.
            raise ma.Stop

    result = ma.solve(problem, progress=progress, **files)
    assert result.status == "optimal"
    assert ma.check_certificate(problem, files["certificate"]) == result.count == min(bounds)


def test_a_checkpoint_that_one_method_finished_leaves_another_nothing_to_do(tmp_path):
    problem, state = ma.instances.load("haberman"), tmp_path / "state"
    first = ma.solve(problem, "cones", checkpoint=state)
    second = ma.solve(problem, "conflicts", checkpoint=state)
    assert (second.count, second.status, second.details["nodes"]) == (first.count, "optimal", 1)


def test_errors_under_a_limit_on_features_are_guessed_for_few_columns():
    rows = np.random.default_rng(0).integers(-9, 10, (60, 200))
    separable, margin = ma.DHem(rows), ma.Margin.of(0)
    assert Task(separable.subject_to(MaxFeatures(2)), margin, Budget()).errors > 5


def test_a_race_repeats_itself():
    first, second = (ma.solve(wild_values()) for _ in range(2))
    assert (first.solution, first.details) == (second.solution, second.details)


def test_another_method_goes_on_from_the_solution_and_bound_of_a_checkpoint(tmp_path):
    problem, state = ma.instances.load("bupa"), tmp_path / "state"
    first = ma.solve(problem, "conflicts", checkpoint=state, gap=75)
    second = ma.solve(problem, "cones", checkpoint=state, time_limit=0)
    assert first.count <= second.count < second.bound <= first.bound < problem.size


def test_an_engine_needs_a_function_to_run():
    with pytest.raises(ma.InputError, match="engine idle: run must be a function, not None"):
        ma.Engine("idle", ma.DHem)


def test_an_early_bound_goes_first_if_no_engine_can_end_in_time():
    logs, budget = [{"starts": 0, "work": 0} for _ in range(2)], Budget(1000).child(work=500)
    engines = [
        Engine(
            str(k),
            ma.DHem,
            module=__name__,
            cost=lambda _, k=k: 10 ** (9 + k),
            early_bound=(ma.DHem,) if k else (),
        ).tuned(needs=math.inf, bound=3, log=logs[k])
        for k in range(2)
    ]
    to_the_end(race(Task(LINE, ma.Margin.of(0), budget), engines, Options(), budget))
    assert [log["starts"] for log in logs] == [0, 1]

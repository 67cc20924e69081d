"""`verify` passes what is right, catches what is wrong, and admits what it cannot tell."""

import threading

import numpy as np
import pytest
from broken import BROKEN, DroppedDuplicate, ForgottenReflection, ThresholdSignForgotten

import maxagree as ma
from maxagree import BSH, BSHH, DOB, BSHem, DHem, InputError, MaxE2Sat
from maxagree.reductions import (
    REDUCTIONS,
    CapToBall,
    Guarantee,
    Lift,
    Normalise,
    Project,
    Reflect,
    RelaxMargin,
    Standardise,
    paths,
)

import oracle


def claims(report, status):
    return {f.claim for step in report.steps for f in step.findings if f.status == status}


def noisy(kind, rows):
    random = np.random.default_rng(0)
    return kind(random.integers(-9, 10, (rows, 2)), random.choice([1, -1], rows))


@pytest.mark.parametrize("reduction", REDUCTIONS, ids=repr)
def test_every_shipped_reduction_passes_on_generated_instances(reduction):
    report = ma.verify(reduction, samples=3)
    assert report.ok, report
    assert report.proved or {"instance", "optimum", "forward", "back"} <= claims(report, "passed")
    assert ("opt_mu" in claims(report, "passed")) == (reduction.guarantee.margins != "lost")


def test_the_longest_chains_pass():
    assert ma.verify(paths(ma.MaxCut, DOB)[-1], ma.MaxCut([[0, 1], [1, 0]]), samples=0).ok
    assert ma.verify(Lift() >> Normalise(), samples=8).ok  # The eighth sample comes down the chain.
    assert ma.verify(paths(DHem, DHem)[-1], DHem([[1, 0], [0, 0], [-1, 0], [1, 1]]), samples=1).ok
    formula = MaxE2Sat(2, [(1, 2), (-1,)])
    assert ma.verify(ma.chain(MaxE2Sat, DOB), formula, samples=0).ok


def test_a_chain_passes_with_a_margin():
    report = ma.verify(ma.chain(BSH, DOB) >> RelaxMargin(), noisy(BSH, 8), margin=0.2, samples=1)
    assert report.ok and len(report.steps) == 5
    assert "back with margin" in claims(report, "passed")


@pytest.mark.parametrize("broken", BROKEN, ids=lambda kind: kind.__name__)
def test_a_broken_reduction_is_caught_shrunk_saved_and_replayed(broken, tmp_path):
    report = ma.verify(broken())
    assert report.status == "failed" and not report.ok
    assert BROKEN[broken] in claims(report, "failed")
    assert len(report.counterexample.problem) <= 3
    report.counterexample.save(tmp_path / "failure.json")
    saved = ma.Counterexample.load(tmp_path / "failure.json", extra=[broken()])
    assert saved == report.counterexample
    assert saved.replay().counterexample.finding.claim == saved.finding.claim
    if not saved.margin or broken.__base__ is not Project:
        assert saved.replay(broken.__base__()).ok


def test_only_the_broken_step_of_a_chain_is_blamed():
    report = ma.verify(
        Lift() >> Normalise() >> ForgottenReflection() >> CapToBall(), noisy(BSH, 6), samples=1
    )
    assert [step.status for step in report.steps] == ["passed", "passed", "failed", "passed"]


def test_a_large_failure_shrinks_to_the_two_rows_that_matter():
    rows = [[i, i * i + 1] for i in range(200)] + [[77, 77 * 77 + 1]]
    report = ma.verify(DroppedDuplicate(), BSHH(rows, [1] * 201))
    assert list(report.counterexample.problem.points) == [(1,), (1,)]


def test_the_optimum_of_a_larger_instance_does_not_depend_on_the_reduction(monkeypatch):
    problem = noisy(BSHem, 130)
    best = oracle.bshh(list(problem.points), problem.labels)
    monkeypatch.setattr(Reflect, "instance", ForgottenReflection.instance)
    report = ma.verify(Reflect(), problem, samples=0)
    optimum = next(f for f in report.steps[0].findings if f.claim == "optimum")
    assert optimum.detail.startswith(f"{best} -> {oracle.dhem(list(problem.points))}")


def test_claim_3_7_fails_under_the_literal_margin():
    found = ma.verify(Lift(), literal=True).counterexample
    problem, margin = found.problem, found.margin
    lifted = oracle.bsh(list(problem.points), problem.labels, problem.weights, margin.squared)
    assert found.finding.claim == "opt_mu"
    assert problem.count(found.finding.solution, margin, literal=True) > lifted
    assert found.replay().status == "failed"


def test_an_irrational_tie_is_undecided():
    rays = DHem([[1, 0, 0, 0], [0, 1, 1, 0], [0, 1, -1, 0], [0, 0, 0, 1]])
    report = ma.verify(CapToBall(), rays, margin=0.5)
    assert (report.status, report.ok, report.counterexample) == ("undecided", False, None)
    assert "opt_mu" in claims(report, "undecided")


def test_a_step_that_runs_out_of_time_is_undecided():
    report = ma.verify(Standardise(), noisy(BSH, 16), samples=0, time_limit=1e-9)
    assert report.status == "undecided"
    assert "the time limit of 1e-09 s has passed" in report.reason


def test_a_proved_gadget_passes_on_an_instance_that_is_too_hard_to_solve():
    report = ma.verify(ma.reductions.FourPoints(), ma.instances.random_formula(150, 60), samples=0)
    assert report.ok and report.proved and "optimum" not in claims(report, "passed")


def test_steps_after_a_crash_are_undecided():
    class Crashes(Lift):
        def instance(self, problem):
            raise KeyError("oops")

    report = ma.verify(Crashes() >> Normalise(), noisy(BSH, 4))
    assert [step.status for step in report.steps] == ["failed", "undecided"]
    assert "KeyError('oops')" in str(report)


def test_a_counterexample_prints_the_call_that_builds_it():
    found = ma.verify(ThresholdSignForgotten()).counterexample
    call = str(found).splitlines()[0].removeprefix("counterexample: ")
    assert list(eval(call).points) == list(found.problem.points)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: ma.verify(Lift), "verify takes a reduction"),
        (lambda: ma.verify(Lift(), DHem([[1]])), "takes a BSH"),
        (lambda: ma.verify(Lift(), samples=0), "too few"),
        (lambda: ma.verify(Project(), margin=0.1), "does not carry a margin"),
        (lambda: ma.verify(Project(), DHem([[0]])), "every row is zero"),
        (lambda: ma.verify(Lift(), time_limit=-1), "time"),
        (lambda: ma.verify(Reflect(), literal=True), "no step"),
    ],
)
def test_bad_arguments_are_not_blamed_on_the_reduction(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()


@pytest.mark.parametrize("rays", [[[7, 1], [1, 7]], [[7, -1], [-1, 7]]])
def test_a_tie_at_a_margin_that_the_user_did_not_ask_for_leaves_nothing_undecided(rays):
    assert ma.verify(CapToBall(), DHem(rays), samples=np.int64(3), seed=np.int64(0)).ok


def test_a_subclass_of_a_problem_is_reduced_and_verified_like_its_base():
    class Mine(BSH):
        pass

    assert len(ma.chain(Mine, BSH)) == 0
    assert ma.verify(ma.chain(Mine, BSHH), Mine([[0], [1], [2]], [1, -1, 1]), samples=0).ok


def gadget_with(**members):
    return type("Mine", (ma.reductions.FourPoints,), members)()


def declining(self, a, b):
    if (a == b).all():
        raise ma.reductions.NotApplicable("a unit clause")
    return ma.reductions.FourPoints.gadget(self, a, b)


@pytest.mark.parametrize(
    ("submission", "status", "reason"),
    [
        (ma.reductions.SevenPoints(), "passed", ""),
        (ma.reductions.FourPoints(), "passed", ""),
        (ma.reductions.ClauseGadget(), "failed", "falls short in the equation"),
        (gadget_with(guarantee=Guarantee(offset=2, size=4)), "failed", "falls short in the floor"),
        (gadget_with(source=type("MaxE2Sat", (MaxE2Sat,), {})), "failed", "is another class"),
        (gadget_with(gadget=declining), "undecided", "one was declined: a unit clause"),
        (Lift(), "failed", "its source is BSH"),
    ],
)
def test_a_submission_must_do_at_least_what_the_assignment_asks(submission, status, reason):
    class Task(ma.reductions.Reduction):
        source, target = MaxE2Sat, BSH
        guarantee = ma.reductions.SevenPoints.guarantee

    report = ma.verify(submission, assignment=Task)
    assert report.status == status and reason in report.reason


def test_a_map_that_swallows_the_end_of_the_time_is_not_refuted():
    class Patient(Lift):
        def back(self, *given):
            try:
                threading.Event().wait(60)
            except KeyboardInterrupt:
                return "no halfspace"

    report = ma.verify(Patient(), BSH([[0], [1]], [1, -1]), time_limit=0.5)
    assert (report.status, report.counterexample) == ("undecided", None)

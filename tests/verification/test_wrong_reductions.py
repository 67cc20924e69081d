"""No wrong reduction passes, and the report gives the true reason."""

import threading
import time
from fractions import Fraction

import pytest
import subtle_reductions as subtle
import wrong_reductions as wrong
from hitting_set import ElementAxes
from independent_set import VertexClauses
from max3sat import TenClauses

import maxagree as ma
from maxagree.reductions import ClauseGadget, EdgeClauses, Guarantee, Reflect
from maxagree.reductions.base import NO_MARGIN
from maxagree.solvers.budget import Budget
from maxagree.verification import watchdog
from maxagree.verification.gadget_proofs import prove
from maxagree.verification.trial import Trial

UNDECIDED = wrong.UNDECIDED | subtle.UNDECIDED


def name(kind):
    return kind.__name__


@pytest.mark.parametrize("kind", [*wrong.FAILING, *subtle.FAILING], ids=name)
def test_a_wrong_reduction_fails_with_a_counterexample_that_replays(kind, seed_of_verify):
    report = ma.verify(kind(), seed=seed_of_verify)
    assert (report.status, report.proved) == ("failed", False)
    assert "does not carry" not in report.reason
    # One has eaten the counterexample too, and the other has learnt its answer.
    if kind not in (wrong.EatsItsSource, subtle.RemembersWhatWentForward):
        assert report.counterexample.replay().status == "failed"


@pytest.mark.parametrize("kind", UNDECIDED, ids=name)
def test_what_cannot_be_refuted_is_undecided_for_its_true_reason(kind, seed_of_verify):
    report = ma.verify(kind(), samples=8, seed=seed_of_verify)
    assert (report.status, report.proved, report.counterexample) == ("undecided", False, None)
    assert UNDECIDED[kind] in report.reason


@pytest.mark.parametrize("kind", subtle.UNPROVED, ids=name)
def test_a_gadget_that_is_more_than_its_rule_is_not_proved(kind):
    proof = prove(kind())
    assert proof.finding is None and subtle.UNPROVED[kind] in proof.obstacle


def test_a_rule_that_keeps_count_of_its_calls_is_not_proved():
    calls = []

    class Counts(EdgeClauses):
        def gadget(self, u, v):
            calls.append(u)
            return super().gadget(u, v) if len(calls) < 10**6 else [(u, v)] * 2

    assert prove(Counts())[:2] == (None, "its rule changes a variable or an attribute")


@pytest.mark.parametrize("kind", [ClauseGadget, EdgeClauses, TenClauses], ids=name)
def test_a_gadget_is_proved(kind):
    report = ma.verify(kind(), samples=2)
    assert report.ok and report.proved and report.to_dict()["proved"]


@pytest.mark.parametrize("kind", [VertexClauses, ElementAxes, wrong.OnlyStrictClauses], ids=name)
def test_a_sound_reduction_that_is_not_derived_passes_without_a_proof(kind):
    report = ma.verify(kind(), samples=4)
    assert report.ok and not report.proved
    assert "no proof" in str(report)
    assert ("declined" in str(report)) == (kind is wrong.OnlyStrictClauses)


def test_the_user_sets_the_sizes():
    reduction = wrong.WrongFromTheEighthPoint()
    assert ma.verify(reduction, sizes=range(1, 8), samples=7).ok
    assert len(ma.verify(reduction, sizes=[9], samples=5).counterexample.problem) == 8


def test_an_l_reduction_needs_no_forward_map_and_is_held_to_its_alpha():
    class Halved(VertexClauses):
        guarantee = Guarantee(beta=2)
        forward = ma.reductions.Reduction.forward

    class TooBold(Halved):
        guarantee = Guarantee(alpha=Fraction(3, 2), beta=2)

    assert ma.verify(Halved(), samples=5).ok
    assert "the optimum grows" in ma.verify(TooBold()).reason


def test_a_target_that_cannot_be_built_is_blamed_on_the_reduction():
    with pytest.raises(ma.InputError, match="VertexClauses could not make its MaxE2Sat: "):
        VertexClauses().apply(VertexClauses.source(0, []))


def test_a_map_that_never_returns_does_not_hang():
    class Spins(EdgeClauses):
        def back(self, problem, solution):
            while True:
                pass

    threads = threading.active_count()
    report = ma.verify(Spins(), time_limit=0.5)
    assert report.status == "undecided" and "time limit" in report.reason
    assert threading.active_count() <= threads


def test_a_call_is_charged_for_processor_time_unless_it_only_waits():
    assert not watchdog._is_over(limit=10, elapsed=60, used=6)
    assert watchdog._is_over(limit=10, elapsed=11, used=11)
    assert watchdog._is_over(limit=10, elapsed=11, used=0.01)
    assert watchdog._is_over(limit=10, elapsed=201, used=9)


def test_an_offset_that_sleeps_for_ever_does_not_hang():
    def sleep(graph):
        while True:
            time.sleep(0.05)

    class Sleeps(VertexClauses):
        guarantee = Guarantee(offset=ma.reductions.Term("|E|", sleep))

    assert "time limit" in ma.verify(Sleeps(), time_limit=0.3).reason
    trial = Trial(Sleeps(), Sleeps.source(2, [(1, 2)]), NO_MARGIN, None, seconds=0.2)
    with pytest.raises(watchdog.Overdue, match=r"guarantee\(\) on IndependentSet"):
        watchdog.supervise(trial.image, Budget())


def test_a_failure_stands_if_the_time_ends_while_it_is_shrunk():
    class Forgetful(Reflect):
        def instance(self, problem):
            while len(problem) == 1:  # Only shrinking leads here.
                pass
            return ma.DHem(problem.points, problem.weights)

    found = ma.verify(Forgetful(), sizes=[3], time_limit=2).counterexample
    assert found.finding.claim == "forward" and len(found.problem) == 3

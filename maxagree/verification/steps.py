"""Testing one step of a chain on many instances, and summing up what was found."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from random import Random

from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.problems import Decision, GeometricProblem, MaxCut, Problem
from maxagree.reductions import Chain, Gadget, NotApplicable, Reduction, Term
from maxagree.reductions.base import NO_MARGIN
from maxagree.solvers.budget import Budget
from maxagree.solvers.enumeration import builds_a_list
from maxagree.solvers.own_models import fault_of_model, has_model
from maxagree.verification.changing import Changes
from maxagree.verification.claims import findings_of, meets_assumption
from maxagree.verification.climbing import (
    Variety,
    borderline,
    contrasting,
    critical,
    estimate,
    extreme,
)
from maxagree.verification.counterexample import Counterexample, counterexamples
from maxagree.verification.derivation import is_own
from maxagree.verification.findings import Finding
from maxagree.verification.gadget_proofs import Proof, prove
from maxagree.verification.growth import Growth, growth
from maxagree.verification.optima import Optima
from maxagree.verification.plan import USUAL_SAMPLES, Plan, Sample
from maxagree.verification.report import StepReport, worst
from maxagree.verification.samples import SMALL, TIELESS, margins_for, part
from maxagree.verification.summing import of_parts, summary, tested
from maxagree.verification.trial import CALL_SECONDS, Trial
from maxagree.verification.watchdog import Overdue, supervise, watched

_ALWAYS_SOLVED = 3
"""Samples up to this size get the full time, and leave the step undecided if that fails."""
_MOST_DERIVED = 18  # A tiny sample that grows past this on its way down a chain is not solved.
_QUICK_SECONDS = 1  # For the optimum of any other sample.
_THINNING = 5  # One sample in this many is tried where the others could add little.
_LONG, _HUGE_SECONDS = 100, 0.3  # After a long sample that took more, no longer one is tried.
_BORDERLINE_SIZES = (4, 4, 5, 5, 6, 6, 6, 7, 7, 7) + (9, 12, 14, 16, 16, 16)
_CRITICAL_SIZES, _CRITICAL_SHARE = (2, 3, 4, 5), 64  # The usual samples climb 25 times at each.
_CONTRASTS = 4  # The search for other answers or optima ends once it has this many.
_MODELLED, _MODEL_SECONDS = 24, 0.3  # Up to this size a PuLP model gets this long for a solution.
_INTERLEAVED_EVERY = 8  # A map that remembers goes wrong on most samples, so a few will show it.
_LEAST_ACCEPTED = 0.1  # The share of ordinary instances that a reduction must take.
_EXHAUSTIVE_ON_GIVEN = 3000  # solutions
_SECONDS_PER_NUMBER = 1e-4  # What the maps get on the user's own instance, beyond the usual.


@dataclass(frozen=True)
class Settings:
    """The arguments of `verify`."""

    samples: int
    sizes: Sequence[int] | None
    optimum_size: int
    optima: Optima
    """Of the user's instance and its images. A step's target is the next one's source."""
    literal: bool
    rng: Random
    is_total: bool = False
    """Whether the reduction must take every instance, as an assignment asks."""


class StepTest:
    """The test of one reduction. It stops at the first instance that fails."""

    def __init__(
        self, single: Reduction, before: Chain, margin: Margin, settings: Settings
    ) -> None:
        self._single, self._margin, self._settings = single, margin, settings
        self._variety = Variety()
        self._plan = Plan(single, before, settings.rng)
        self._found: dict[str, list[Finding]] = {}
        self._counterexample: Counterexample | None = None
        self._trials: list[Trial] = []
        self._optimum_size = settings.optimum_size
        self._doubtful = self._has_run_out = False
        self._declined: list[str] = []
        self._ordinary: list[bool] = []  # For each ordinary instance, whether it was accepted.
        self.image: tuple[Problem, Margin] | None = None

    def run(self, problem: Problem | None, budget: Budget) -> StepReport:
        """A failure stands, even if there is no time to shrink it."""
        test = self._on_generated if problem is None else partial(self._on_instance, problem)
        try:
            return supervise(test, budget)
        except Overdue as late:
            doubt = Finding("time" if budget.cut_short else "growth", "undecided", str(late))
            found = self._counterexample
            return StepReport(self._single, (found.finding if found else doubt,), found)

    def _on_generated(self) -> StepReport:
        self._record_proof()
        if self._is_proved and not self._settings.sizes:
            self._test_beside_the_proof()
            verdicts = []
        else:
            verdicts = self._test()
        findings = [summary(results) for results in self._found.values()]
        if not self._counterexample:
            findings += [*self._doubts(), *verdicts, *filter(None, [self._proof.finding])]
        return self._report(findings)

    def _test(self) -> list[Finding]:
        """Try samples of every kind. Returns the findings that are about no one instance."""
        settings, plan = self._settings, self._plan
        if verdicts := list(self._wrong_models()):
            return verdicts
        given = list(plan.given(settings.sizes, settings.samples)) if settings.sizes else []
        if given:
            self._run(sample for sample in given if sample.size <= SMALL)
        else:
            self._run(plan.small(settings.samples, settings.optimum_size))
        verdicts += self._vary()
        grows = self._growth()
        verdicts += [grows.finding] if grows else []
        # A step that cannot pass any more is only searched for a counterexample, and less hard.
        self._doubtful |= worst(filter(None, [*verdicts, self._proof.finding])) == "undecided"
        polynomial = grows and not grows.suspect  # Else a large instance might never be mapped.
        if given:
            self._run(sample for sample in given if sample.size > SMALL and polynomial)
        else:
            if polynomial:
                self._run(self._thinned(plan.larger(settings.samples)))
            if grows and grows.has_room and settings.samples >= USUAL_SAMPLES:
                self._try_huge()
            self._run(self._thinned(plan.more_small(settings.samples, settings.optimum_size)))
        if polynomial:
            self._try_extremes()
        return verdicts

    def _test_beside_the_proof(self) -> None:
        """A proof says nothing of constraints or of `legal_margin`."""
        settings, plan = self._settings, self._plan
        self._run(plan.under_constraints(0))
        self._run(plan.under_constraints(settings.samples))
        if self._single.defines("legal_margin"):
            self._run(plan.given((1, 2, SMALL + 1, 3 * SMALL), 0))

    def _on_instance(self, problem: Problem) -> StepReport:
        """The user's instance, and then some small parts of it."""
        settings = self._settings
        grows = None
        with suppress(InputError):  # The class may have no `random`.
            grows = self._growth() if is_own(self._single) else None
        self._found, self._counterexample, self._trials = {}, None, []
        doubt = [grows.finding] if grows and grows.suspect else []
        if doubt and not 0 < problem.counted_items <= SMALL:
            return self._report(doubt, brief=True)
        numbers = problem.counted_items * len(getattr(problem, "columns", "xy"))
        # A proved gadget keeps the optimum of an instance that is too hard to solve, too.
        is_implied = self._is_proved and not problem.constraints
        quick = Optima(min(_QUICK_SECONDS, settings.optima.seconds), engines=False)
        main = replace(
            self._trial(problem, self._margin, quick if is_implied else settings.optima),
            exhaustive=_EXHAUSTIVE_ON_GIVEN,
            seconds=CALL_SECONDS + _SECONDS_PER_NUMBER * numbers,
        )
        findings = list(findings_of(main))
        if quick.ran_out and worst(findings) == "undecided":
            main = replace(main, optima=None)
            findings = list(findings_of(main))
        self.image = main.image()
        if worst(findings) == "failed":
            self._record(main, findings)
            return self._report(findings, brief=True)
        if hasattr(problem, "_per_item") and not is_implied:
            self._run([Sample(0, lambda: part(problem, settings.rng))] * settings.samples)
        if self._found:
            findings.append(of_parts(self._found))
        self._record_proof()
        if self._counterexample and worst(findings) != "failed":
            findings.append(self._counterexample.finding)
        self._trials.append(main)
        return self._report([*findings, *doubt, *filter(None, [self._proof.finding])], brief=True)

    def _run(self, samples: Iterable[Sample]) -> None:
        for turn, sample in enumerate(samples):
            for _ in range(sample.attempts):
                if self._counterexample:
                    return
                try:
                    self._try(sample, turn)
                    accepted = True
                except NotApplicable as refusal:
                    self._declined.append(str(refusal))
                    accepted = False
                if sample.ordinary and sample.size > SMALL:
                    self._ordinary.append(accepted)
                if accepted:
                    break

    def _try(self, sample: Sample, turn: int) -> None:
        problem, limit = sample.draw(), self._settings.optima.seconds
        size = sample.size or len(problem)
        optima = None
        is_needed = (size <= _ALWAYS_SOLVED or sample.precious) and not self._has_run_out
        largest = self._optimum_size
        if not sample.size and largest == self._settings.optimum_size:  # None has taken too long.
            largest = max(largest, _MOST_DERIVED)
        if is_needed or (self._settings.literal and not sample.size):
            optima = Optima(limit)
        elif size <= largest:
            raised = self._settings.optimum_size > SMALL
            optima = Optima(limit if raised else _QUICK_SECONDS, engines=raised)
        trial = self._trial(problem, self._margin_at(turn), optima)
        trial.brief, trial.model_seconds = sample.brief, _MODEL_SECONDS if size <= _MODELLED else 0
        found = list(findings_of(trial))
        is_late = optima and optima.ran_out and worst(found) == "undecided"
        if is_late and is_needed:
            self._has_run_out = True  # The step is undecided, and more waiting cannot change that.
        elif is_late:
            self._optimum_size = min(self._optimum_size, size - 1)
            trial = replace(trial, optima=None)
            found = list(findings_of(trial))
        if trial.margin and not trial.literal and worst(found) == "undecided":
            # A sample is our own choice. If it meets an irrational tie, its margin is moved.
            trial = replace(trial, margin=TIELESS)
            found = list(findings_of(trial))
        self._record(trial, found)

    def _thinned(self, samples: Iterable[Sample]) -> Iterator[Sample]:
        return (s for turn, s in enumerate(samples) if not (self._doubtful and turn % _THINNING))

    def _try_huge(self) -> None:
        for sample in () if self._doubtful else self._plan.huge():
            began = time.thread_time()
            self._run([sample])
            if sample.size > _LONG and time.thread_time() - began > _HUGE_SECONDS:
                return

    def _wrong_models(self) -> Iterator[Finding]:
        for kind in filter(has_model, (self._single.source, self._single.target)):
            with watched(_MODELLED * CALL_SECONDS, lambda: "the test of a PuLP model"):
                if fault := fault_of_model(kind):
                    yield Finding("model", "undecided", fault)

    def _vary(self) -> list[Finding]:
        """A wrong map may be right wherever the answer is yes, or the optimum is the usual one."""
        kind = self._single.source
        if self._plan.built_in or self._counterexample:
            return []
        changes = Changes(self._plan.of_size, self._settings.rng)
        if issubclass(kind, Decision) and not self._has_run_out:
            self._try_borderline(changes)
            sizes = [size for size in _CRITICAL_SIZES if size <= self._optimum_size]
            sizes *= self._settings.samples**2 // _CRITICAL_SHARE
            found = critical(changes, self._single, sizes)
            self._run(Sample.of(problem, size) for size, _, problem in found)
        for may_edit in (False, True):
            # An edit may give what the class's author never meant, so it is the last resort.
            if self._has_run_out or self._variety.contrasts >= (1 if may_edit else _CONTRASTS):
                break
            for problem in contrasting(changes, may_edit):
                self._run([Sample.of(problem, SMALL, precious=True)])
                if self._counterexample or self._variety.contrasts >= _CONTRASTS:
                    break
        return [self._variety.finding(kind)]

    def _try_borderline(self, changes: Changes) -> None:
        """With a model of the target, these are also larger than other samples that are solved."""
        source, usual = self._single.source, self._optimum_size
        if has_model(self._single.target) and (has_model(source) or not builds_a_list(source)):
            self._optimum_size = max(usual, _MODELLED) if usual >= SMALL else usual
        sizes = _BORDERLINE_SIZES[:: math.ceil(USUAL_SAMPLES / self._settings.samples)]
        if not self._single.defines("back"):  # Then nothing else tests that no stays no.
            sizes *= 2
        pairs = borderline(changes, (size for size in sizes if size <= self._optimum_size))
        self._run(Sample.of(problem, size) for size, _, problem in pairs)
        self._optimum_size = min(self._optimum_size, usual)

    def _try_extremes(self) -> None:
        promise = self._single.guarantee
        is_testable = isinstance(promise.assumes, Term) or not promise.assumes
        # The package's own samples already have the lowest optima that there are.
        is_open = promise.alpha or (promise.floor and not self._plan.built_in)
        if self._counterexample or not (is_open and is_testable):
            return None
        for problem in extreme(Changes(self._plan.of_size, self._settings.rng), self._single):
            optima = Optima(_QUICK_SECONDS, engines=False)
            trial = self._trial(problem, NO_MARGIN, optima)
            trial.hints = (estimate(problem)[0],)
            with suppress(NotApplicable):
                found = list(findings_of(trial, only="relative error"))
                if any(f.claim == "relative error" and f.status == "failed" for f in found):
                    return self._record(trial, found)
        return None

    def _record(self, trial: Trial, found: list[Finding]) -> None:
        self._trials.append(trial)
        self._doubtful |= worst(found) == "undecided"
        for finding in found:
            self._found.setdefault(finding.claim, []).append(finding)
        if worst(found) == "failed":
            for counterexample in counterexamples(trial, found):
                self._counterexample = counterexample
        elif trial.optima and not self._plan.built_in and worst(found) == "passed":
            best = trial.solved(trial.source, NO_MARGIN)
            if best.tight:
                self._variety.add(trial.source, None if best.solution is None else best.count)

    def _trial(self, problem: Problem, margin: Margin, optima: Optima | None) -> Trial:
        seed = self._settings.rng.getrandbits(32)
        trial = Trial(self._single, problem, margin, optima, self._settings.literal, (), seed)
        trial.interleaved = len(self._trials) % _INTERLEAVED_EVERY == 0
        return trial

    def _margin_at(self, turn: int) -> Margin:
        carries = self._single.guarantee.margins != "lost"
        if not carries or not issubclass(self._single.source, GeometricProblem):
            return NO_MARGIN
        margins = margins_for(self._single.source)
        return self._margin or margins[turn % len(margins)]

    @cached_property
    def _proof(self) -> Proof:
        return prove(self._single) if isinstance(self._single, Gadget) else Proof()

    def _record_proof(self) -> None:
        if not self._counterexample:
            self._declined += self._proof.declined
            if refuted := self._proof.refuted_by:
                self._record(refuted, list(findings_of(refuted)))

    @property
    def _is_proved(self) -> bool:
        return self._proof.finding is not None and self._proof.finding.status == "passed"

    def _growth(self) -> Growth | None:
        if self._counterexample:
            return None
        rng = Random(0)  # A stream of its own leaves the other samples as the seed makes them.

        def trial_of(size: int) -> Trial:
            problem = self._plan.growing(size, rng)
            # Without an accepted solution, the maps of a Karp reduction could not be timed.
            is_hard = isinstance(problem, Decision) and size <= 2 * _MODELLED
            seconds = _MODEL_SECONDS if is_hard else 0
            return Trial(
                self._single, problem, NO_MARGIN, None, exhaustive=0, model_seconds=seconds
            )

        grows = growth(trial_of)
        if grows.broken:
            self._record(grows.broken, list(findings_of(grows.broken)))
        return grows

    def _doubts(self) -> Iterator[Finding]:
        """Reasons not to trust samples on which nothing failed."""
        accepted, drawn = sum(self._ordinary), len(self._ordinary)
        if self._settings.is_total and self._declined:
            cause = (
                f"the assignment is about every instance, and one was declined: {self._declined[0]}"
            )
            yield Finding("instance", "undecided", cause)
        if self._is_proved:
            return
        if not self._trials and self._declined:
            yield Finding(
                "instance", "undecided", f"every sample was declined: {self._declined[0]}"
            )
        elif accepted < _LEAST_ACCEPTED * drawn:
            share = f"{drawn - accepted} of {drawn} instances of ordinary size were declined"
            yield Finding("samples", "undecided", f"{share}: {self._declined[-1]}")
        promise = self._single.guarantee
        was_met = any(trial.optima and meets_assumption(trial) for trial in self._trials)
        if self._trials and (promise.floor or promise.alpha) and not was_met:
            cause = f"no small sample met the assumption that {promise.assumes}"
            yield Finding("relative error", "undecided", cause if promise.assumes else _NO_OPTIMUM)
        if self._trials and promise.beta and not any(trial.optima for trial in self._trials):
            yield Finding("back", "undecided", _NO_OPTIMUM)

    def _report(self, findings: list[Finding], brief: bool = False) -> StepReport:
        if self._counterexample:
            return StepReport(self._single, tuple(findings), self._counterexample, brief=brief)
        proved = self._is_proved and worst(findings) == "passed"
        return StepReport(
            self._single,
            tuple(findings),
            proved=proved,
            tested=tuple(tested(self._trials)),
            untested=tuple(self._untested(proved)),
            brief=brief,
            unproved=self._proof.obstacle,
            declined=len(self._declined),
        )

    def _untested(self, proved: bool) -> Iterator[str]:
        if self._declined:
            yield f"{len(self._declined)} samples that were declined: {self._declined[-1]}"
        if self._optimum_size < self._settings.optimum_size:
            yield f"the optima past the size {self._optimum_size}, which took too long"
        if self._single.guarantee.is_karp and not self._single.defines("back"):
            yield "whether no stays no on larger instances, for which `back` is needed"
        if self._single.guarantee.beta:
            yield "the two inequalities on larger instances, beyond what rough bounds can refute"
        if not proved and self._single.source is MaxCut:
            yield "graphs with negative edges"
        if not proved:
            yield "any other instance or solution: this is evidence, and no proof"


_NO_OPTIMUM = "it needs an optimum, and no sample was small enough to be solved"

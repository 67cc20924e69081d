"""The claims in a guarantee, each tested on one instance."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from maxagree.problems import BooleanProblem, shipped_class
from maxagree.problems.meaning import overrides
from maxagree.reductions import Guarantee, Step, Term
from maxagree.reductions.base import NO_MARGIN
from maxagree.verification.findings import STATUSES, Fault, Finding, Verdict
from maxagree.verification.karp_claims import check_answer, check_proofs_back, check_proofs_forward
from maxagree.verification.map_claims import (
    check_after_others,
    check_back,
    check_back_within_beta,
    check_forward,
    check_origins,
)
from maxagree.verification.optimum_claims import (
    check_legal_images,
    check_legality,
    check_legality_kept,
    check_optimum,
    check_relative_error,
)
from maxagree.verification.trial import Trial

_FEW_VARIABLES = 12  # The optimum of so small a formula is cheap, however many clauses it has.


def findings_of(trial: Trial, only: str | None = None) -> Iterator[Finding]:
    """Raises NotApplicable if the reduction declines the instance."""
    try:
        claims = _claims(trial)
    except Fault as fault:
        yield Finding("instance", "failed", *fault.args)
        return
    wanted = [claim for claim in claims if only in (None, claim)]
    # A map could cheat by keeping the solutions that the other was given, so each goes first in
    # about half of the trials.
    turns = sorted(wanted, key=lambda claim: claim != "back") if trial.seed % 2 else wanted
    found = {claim: _finding(claim, claims[claim]) for claim in turns}
    yield from map(found.__getitem__, wanted)


def _finding(claim: str, tests: list[Callable[[], Verdict]]) -> Finding:
    try:
        verdicts = [test() for test in tests]
    except Fault as fault:
        return Finding(claim, "failed", *fault.args)
    return Finding(claim, *max(verdicts, key=lambda verdict: STATUSES.index(verdict[0])))


def _claims(trial: Trial) -> dict[str, list[Callable[[], Verdict]]]:
    """What is printed, `guarantee`, is tested, and so is what `solve` uses, `guarantee_for`."""
    printed, used = trial.reduction.guarantee, trial.step.guarantee
    counts_only = partial(replace, floor=0, alpha=None, assumes="")
    claims: dict[str, list[Callable[[], Verdict]]] = {}
    is_same = used is printed or counts_only(printed) == counts_only(used)
    # Terms compare by their text, so two that print alike may still differ.
    is_same &= all(getattr(used, x) is getattr(printed, x) for x in _terms_of(printed))
    for promise in [printed] if is_same else [printed, used]:
        for claim, test in _claims_of(trial, promise):
            claims.setdefault(claim, []).append(test)
    cheap = isinstance(trial.source, BooleanProblem) and trial.source.n <= _FEW_VARIABLES
    for promise, is_certain in _limits_on_the_optimum(trial):
        promise = promise if trial.optima else replace(promise, alpha=None)
        if (promise.floor or promise.alpha) and (trial.optima or cheap):
            test = partial(check_relative_error, trial, promise, is_certain)
            claims.setdefault("relative error", []).append(test)
    if trial.untouched is not None:
        claims["unchanged source"] = [partial(_unchanged, trial)]
    return claims


def _terms_of(promise: Guarantee) -> list[str]:
    return [name for name in ("offset", "threshold") if isinstance(getattr(promise, name), Term)]


def _claims_of(trial: Trial, promise: Guarantee) -> Iterator[tuple[str, Callable[[], Verdict]]]:
    step = trial.step.promising(promise)
    plain = replace(step, source_margin=NO_MARGIN, margin=NO_MARGIN).promising(promise)
    yield "instance", partial(_shape, trial, step)
    if promise.is_karp:
        yield from _karp_claims(trial, plain)
        return
    if not promise.exact:
        yield "back", partial(check_back_within_beta, trial, plain)
        return
    if trial.optima:
        yield "optimum", partial(check_optimum, trial, plain)
    yield "forward", partial(check_forward, trial, plain)
    yield "back", partial(check_back, trial, plain)
    if trial.optima and trial.interleaved:
        yield "forward", partial(check_after_others, trial, check_forward, plain, plain.source)
        yield "back", partial(check_after_others, trial, check_back, plain, plain.target)
    may_be_legal = trial.reduction.defines("legal_margin")
    if may_be_legal and not trial.source.constraints:
        margin = trial.call(
            "legal_margin", lambda: trial.reduction.legal_margin(trial.source.dimension)
        )
        if margin and trial.optima:
            yield "legality", partial(check_legality, trial, plain, margin)
        elif margin:
            yield "legality", partial(check_legal_images, trial, plain, margin)
        if trial.margin and trial.optima and not trial.literal:
            yield "legality", partial(check_legality_kept, trial, plain)
    if trial.margin and trial.optima:
        yield "opt_mu", partial(check_optimum, trial, step)
    # Definition 3.5, which `literal` puts to the test, speaks only of opt_mu.
    if trial.margin and not trial.literal:
        yield "forward with margin", partial(check_forward, trial, step)
        if promise.margins == "kept":
            yield "back with margin", partial(check_back, trial, step)


def _karp_claims(trial: Trial, step: Step) -> Iterator[tuple[str, Callable[[], Verdict]]]:
    if trial.optima:
        yield "answer", partial(check_answer, trial, step)
    for name, test, side in (
        ("forward", check_proofs_forward, step.source),
        ("back", check_proofs_back, step.target),
    ):
        if trial.reduction.defines(name):
            yield name, partial(test, trial, step)
            if trial.optima and trial.interleaved:
                yield name, partial(check_after_others, trial, test, step, side)


def _limits_on_the_optimum(trial: Trial) -> Iterator[tuple[Guarantee, bool]]:
    """The promises whose floor and alpha should hold here, and whether that is certain."""
    if trial.source.constraints:
        return
    printed, used = trial.reduction.guarantee, trial.step.guarantee
    if trial.reduction.defines("guarantee_for"):
        yield used, True
    if not printed.assumes:
        yield printed, True
    elif isinstance(printed.assumes, Term):
        if trial.call("assumes", partial(printed.assumes, trial.source)):
            yield printed, True
    elif used.floor >= printed.floor and used.alpha == printed.alpha:
        yield printed, False  # Nobody can tell whether this instance meets a mere text.


def meets_assumption(trial: Trial) -> bool:
    printed = trial.reduction.guarantee
    return any(promise is printed for promise, _ in _limits_on_the_optimum(trial))


def _shape(trial: Trial, step: Step) -> Verdict:
    source, target, promise = step.source, step.target, step.guarantee
    if promise.size is not None:
        size, got = trial.call("size", lambda: (source.size, target.size))
        if got > (size := promise.size * size) or (got < size and not promise.drops):
            return "failed", f"the target has size {got}, but {size} is promised"
    if promise.dimension is not None:
        n, got = trial.call("dimension", lambda: (source.dimension, target.dimension))
        if got != (n := max(1, n + promise.dimension)):
            return "failed", f"the target has dimension {got}, not {n}"
    if step.has_origins:
        origins = trial.call("origins", lambda: list(trial.reduction.origins(source)))
        if len(origins) != len(target) or not set(origins) <= set(range(len(source))):
            return "failed", f"origins must name a source item for each of {len(target)} items"
        is_stated = trial.reduction.defines("origins")
        one_to_one = sorted(origins) == list(range(len(source)))
        if is_stated and one_to_one and promise.pointwise and promise.cost_preserving:
            plain = replace(step, source_margin=NO_MARGIN, margin=NO_MARGIN)
            if (verdict := check_origins(trial, plain, origins))[0] == "failed":
                return verdict
    again = trial.call("instance", lambda: trial.reduction.instance(source))
    if not shipped_class(target) and not shipped_class(trial.reduction.target):
        for name in ("solutions", "pulp_model"):  # Enumeration and models would believe these.
            if overrides(target, trial.reduction.target, name):
                return "failed", f"the target is a {type(target).__name__} with its own `{name}`"
    # Data that compares by identity cannot be checked in this way.
    if again != target and (shipped_class(target) or copy.deepcopy(target) == target):
        return "failed", "instance() gave two different targets for one source"
    has_sizes = source.has_size() and target.has_size()
    return "passed", f"size {source.size} -> {target.size}" if has_sizes else "it maps"


def _unchanged(trial: Trial) -> Verdict:
    # Data that compares by identity cannot be checked in this way.
    if trial.source != trial.untouched and copy.deepcopy(trial.source) == trial.source:
        return "failed", f"a map changed its source, which was {trial.untouched!r}"
    return "passed", "no map changed it"

"""The claims about optima: their equation, their ratio, and the margin that they survive."""

from __future__ import annotations

from functools import partial

from maxagree.exact.margin import Margin
from maxagree.problems import BSH
from maxagree.problems.objective import sign
from maxagree.reductions import Guarantee, Step
from maxagree.reductions.base import NO_MARGIN
from maxagree.verification.findings import Verdict
from maxagree.verification.optima import Bracket, cause_of
from maxagree.verification.trial import Trial

_IMAGES = 4  # The solutions that go forward in search of one with a legal margin.


def check_optimum(trial: Trial, step: Step) -> Verdict:
    here, there = _source_optimum(trial, step), trial.solved(step.target, step.margin)
    if not there.tight and here.solution is not None:
        there = there.improved(step.target, *trial.push(step, here.solution)[:2])
    values = f"{here} -> {there}"
    if step.source_margin:
        values += f" at margins {step.source_margin} -> {step.margin}"
    up = sign(step.target)
    if up * step.count(here.count) > up * there.bound:
        return "failed", f"{values}, but {step.count(here.count)} is promised", here.solution
    equal = not step.source_margin or (step.guarantee.margins == "kept" and not trial.literal)
    if equal and up * there.count > up * step.count(here.bound):
        return "failed", f"{values}, but {step.count(here.bound)} is promised", there.solution
    if up * there.count >= up * step.count(here.bound) and (there.tight or not equal):
        return "passed", values
    return "undecided", f"{values}: {cause_of(here, there)}"


def _source_optimum(trial: Trial, step: Step) -> Bracket:
    margin = step.source_margin
    if not (trial.literal and margin):
        return trial.solved(trial.source, margin)
    bound = trial.solved(trial.source, NO_MARGIN).bound
    bracket = Bracket(None, 0, bound, "no solver uses the literal margin")
    assert isinstance(trial.source, BSH)
    for solution in trial.solutions(trial.source, margin)[0]:
        count = trial.source.count(solution, margin, literal=True)
        bracket = bracket.improved(trial.source, solution, count)
    return bracket


def check_relative_error(trial: Trial, promise: Guarantee, is_certain: bool) -> Verdict:
    """With the way back, a limit on opt' / opt is all that the error factor rests on."""
    source = trial.source
    alpha = promise.alpha if promise.exact and is_certain else None
    if alpha and sign(source) * (promise.scale - alpha) >= 0:
        # If opt' - alpha * opt grows as the source's value improves, then by the equation any
        # solution bounds it from below. That settles instances that are too large to solve.
        for hint in trial.hints_for(source):
            value = source.count(hint)
            if (image := trial.step.promising(promise).count(value)) > alpha * value:
                story = f"the optimum grows from {value} to {image}, or by more"
                return "failed", f"{story}, over {alpha} times", hint
    here = trial.solved(source, NO_MARGIN)
    if here.tight and here.solution is None:
        return "passed", "nothing is feasible"
    least, most = sorted((here.count, here.bound))
    floor = promise.floor and promise.floor * trial.call("size", lambda: source.size)
    fault, cause = "", here.cause if promise.floor and least < floor else ""
    if promise.floor and most < floor:
        fault = f"the optimum {here} is below {promise.floor} of the size {source.size}"
    if promise.alpha is not None:
        there = trial.solved(trial.step.target, NO_MARGIN)
        if min(there.count, there.bound) > promise.alpha * most:
            fault = f"the optimum grows from {here} to {there}, over {promise.alpha} times"
        elif max(there.count, there.bound) > promise.alpha * least:
            cause = cause_of(here, there)
    if fault and is_certain:
        return "failed", fault
    if fault:
        cause = f"{fault}; if that breaks what is assumed, make `assumes` a Term that says so"
    if cause:
        return "undecided", cause
    factor = promise.error_factor
    return "passed", "the floor holds" if factor is None else f"grows at most {factor} times"


def check_legality(trial: Trial, step: Step, margin: Margin) -> Verdict:
    plain = trial.solved(step.target, NO_MARGIN)
    best = trial.solved(step.source, NO_MARGIN).solution
    if best is not None and step.target.count(trial.push(step, best)[0], margin) == plain.bound:
        return "passed", f"an optimal solution has margin {margin}"
    narrow = trial.solved(step.target, margin)
    values = f"the optimum is {plain}, and {narrow} with margin {margin}"
    if narrow.bound < plain.count:
        return "failed", values
    if narrow.count == plain.bound:
        return "passed", values
    return "undecided", f"{values}: {cause_of(plain, narrow)}"


def check_legality_kept(trial: Trial, step: Step) -> Verdict:
    """What `legal_margin` says of a source that is legal at the trial's margin."""
    plain, narrow = (trial.solved(trial.source, margin) for margin in (NO_MARGIN, trial.margin))
    if narrow.count != plain.bound:
        return "passed", f"the source is not known to be legal at {trial.margin}"
    legal = partial(trial.reduction.legal_margin, trial.source.dimension, trial.margin)
    return check_legality(trial, step, trial.call("legal_margin", lambda: Margin.of(legal())))


def check_legal_images(trial: Trial, step: Step, margin: Margin) -> Verdict:
    """Without an optimum, the only evidence for a legal margin is that images have it."""
    solutions = trial.solutions(step.source, NO_MARGIN)[0][-_IMAGES:]
    for solution in solutions:
        image, count, _ = trial.push(step, solution)
        if step.target.count(image, margin) == count:
            return "passed", f"an image has margin {margin}"
    if not solutions:
        return "passed", "there is no solution to try"
    return "undecided", f"on {step.source!r}, no solution went forward with the margin {margin}"

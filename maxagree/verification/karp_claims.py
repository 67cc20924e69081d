"""The claims of a Karp reduction: the answer stays the same, and the maps carry what proves it."""

from __future__ import annotations

from contextlib import suppress

from maxagree.problems import Decision
from maxagree.reductions import Step
from maxagree.reductions.base import NO_MARGIN
from maxagree.verification.findings import Fault, Verdict
from maxagree.verification.map_claims import all_passed, forward_images
from maxagree.verification.optima import Bracket, cause_of
from maxagree.verification.trial import Trial


def check_answer(trial: Trial, step: Step) -> Verdict:
    here, there = (trial.solved(side, NO_MARGIN) for side in (step.source, step.target))
    if here.solution is not None and trial.reduction.defines("forward"):
        with suppress(Fault):  # That is the forward claim's to report.
            image, value, _ = trial.push(step, here.solution)
            if there.by_model and step.reaches(value) and not step.reaches(there.bound):
                return "undecided", f"the model of {step.target!r} misses the solution {image}"
            there = there if there.tight else there.improved(step.target, image, value)
    image_is_yes = there.solution is not None and step.reaches(there.count)
    image_is_no = not step.reaches(there.bound)
    if here.solution is not None and image_is_no:
        return "failed", f"yes becomes no: {here.solution} is accepted, but {_why_no(step, there)}"
    if here.solution is None and here.tight and image_is_yes:
        shown = "accepts" if isinstance(step.target, Decision) else f"reaches {step.threshold} by"
        return "failed", f"no becomes yes: the image {shown} {there.solution}", there.solution
    if here.tight and (image_is_yes or image_is_no):
        return "passed", "yes -> yes" if image_is_yes else "no -> no"
    return "undecided", cause_of(here, there)


def _why_no(step: Step, there: Bracket) -> str:
    by = ", by its PuLP model" if there.by_model else ""
    if isinstance(step.target, Decision):
        return f"the image accepts nothing{by}"
    return f"the image's optimum is {there} and does not reach {step.threshold}{by}"


def check_proofs_forward(trial: Trial, step: Step) -> Verdict:
    solutions, complete = trial.solutions(step.source, NO_MARGIN)
    for solution in solutions:
        image, value, _ = trial.push(step, solution)
        if not step.reaches(value):
            story = f"{solution} is accepted and maps to {image}, which has the value {value}"
            return "failed", f"{story}, but {step.threshold} is promised", solution
    return all_passed(trial, "forward", solutions, complete, step.source)


def check_proofs_back(trial: Trial, step: Step) -> Verdict:
    """`Trial.pull` raises a fault if what comes back is not accepted."""
    solutions, complete = trial.solutions(step.target, NO_MARGIN)
    for solution in [*solutions, *forward_images(trial, step)]:
        if step.reaches(step.target.count(solution)):
            trial.pull(step, solution)
    return all_passed(trial, "back", solutions, complete, step.target)

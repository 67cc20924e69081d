"""The claims about the two solution maps, most of which need no optimum."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from random import Random
from typing import Any

from maxagree.problems import Problem, shipped_class
from maxagree.problems.objective import is_feasible, sign
from maxagree.reductions import Step
from maxagree.reductions.base import NO_MARGIN
from maxagree.solvers.enumeration import enumerable
from maxagree.verification.findings import Fault, Verdict
from maxagree.verification.optima import Bracket, Optima, cause_of
from maxagree.verification.probes import spoiled
from maxagree.verification.trial import Trial

_IMAGES = 8  # The solutions of one side that are also mapped, to be tried on the other.
_SPOILED = 3  # Those of the images that are also tried with small changes.
_OTHER_SIZES = (2, 5)  # Of two instances that are mapped in between, one differs from the source.
_GLANCE_SECONDS = 0.2  # For a bound on the optimum of a large target.


def check_forward(trial: Trial, step: Step) -> Verdict:
    solutions, complete = trial.solutions(step.source, step.source_margin)
    more = () if complete or shipped_class(step.source) else _preimages(trial, step)
    exact = step.guarantee.pointwise and (not step.margin or step.guarantee.margins == "kept")
    verdict = all_passed(trial, "forward", solutions, complete, step.source)
    # The other map is called last, so that this one cannot live on what that one has seen.
    for solution in chain(solutions, more):
        count = step.source.count(solution, step.source_margin)
        image, got, excuse = trial.push(step, solution)
        excess = sign(step.target) * (got - step.count(count))
        if excess < 0 or (exact and excess > 0):
            story = f"{solution} counts {count} and maps to {image}, which counts {got}"
            if not excuse:
                return "failed", f"{story}, but {step.count(count)} is promised", solution
            verdict = "undecided", f"{story}: {excuse}"
    return verdict


def check_back(trial: Trial, step: Step) -> Verdict:
    solutions, complete = trial.solutions(step.target, step.margin)
    needs_images = not step.guarantee.pointwise or shipped_class(step.target) is None
    more = forward_images(trial, step) if needs_images else ()
    for solution in chain(solutions, more):
        count = step.target.count(solution, step.margin)
        image, got = trial.pull(step, solution)
        excess = sign(step.target) * (step.count(got) - count)
        if excess < 0 or (step.guarantee.pointwise and excess > 0):
            promised = (count - step.count(0)) / step.guarantee.scale
            story = f"{solution} counts {count} and maps back to {image}, which counts {got}"
            return "failed", f"{story}, but {float(promised):.15g} is promised", solution
    return all_passed(trial, "back", solutions, complete, step.target)


def check_back_within_beta(trial: Trial, step: Step) -> Verdict:
    solutions, complete = trial.solutions(step.target, NO_MARGIN)
    if trial.optima:
        here, there = (trial.solved(side, NO_MARGIN) for side in (step.source, step.target))
        if (here.solution is None) != (there.solution is None) and here.tight and there.tight:
            return "failed", f"the optima are {here} -> {there}"
    else:
        here, there = _rough_optima(trial, step)
        solutions = solutions if there.solution is None else [*solutions, there.solution]
    images = [trial.pull(step, solution) for solution in solutions]
    for image, got in images:
        here = here.improved(step.source, image, got)
    # The source's optimum is at least a value that was seen, and the target's at most a bound.
    for solution, (_, got) in zip(solutions, images, strict=True):
        missed = abs(there.bound - step.target.count(solution))
        if abs(here.count - got) > (step.guarantee.beta or 0) * missed:
            story = f"{solution} misses its optimum by at most {missed}, and maps back to {got}"
            return "failed", f"{story}, where {here.count} can be had", solution
    if trial.optima and not (here.tight and there.tight):
        return "undecided", f"it needs both optima, but {cause_of(here, there)}"
    return all_passed(trial, "back", solutions, complete, step.target)


def check_origins(trial: Trial, step: Step, origins: list[int]) -> Verdict:
    """If items correspond one to one and counts are kept, each is right just if its origin is."""
    for solution in trial.solutions(step.source, NO_MARGIN)[0][-_IMAGES:]:
        with suppress(Fault):  # That is the forward claim's to report.
            image = trial.push(step, solution)[0]
            if step.target.count(image) == step.source.count(solution):
                right = step.source.satisfied(solution)[origins]
                if (right != step.target.satisfied(image)).any():
                    return "failed", f"under {solution}, an item differs from its origin", solution
    return "passed", "each item follows its origin"


def check_after_others(
    trial: Trial, test: Callable[..., Verdict], step: Step, side: Problem
) -> Verdict:
    """One reduction serves many instances, so its maps must not rely on the last it saw."""
    few, again = trial.solutions(side, NO_MARGIN)[0][-_IMAGES:], replace(trial, brief=True)
    again.restrict(*((few, []) if side is step.source else ([], few)))
    try:
        for size in _OTHER_SIZES:
            # The class may have no `random`, and the reduction may decline what it draws.
            with suppress(Fault):
                draw = partial(type(trial.source).random, size, Random(0))
                trial.call("instance", partial(trial.reduction.apply, trial.call("random", draw)))
            try:
                status, detail, *solution = test(again, step)
            except Fault as fault:
                status, (detail, *solution) = "failed", fault.args
            if status == "failed":
                return status, f"once another instance has been mapped, {detail}", solution[0]
        return "passed", "the maps remember nothing"
    finally:
        trial.call("instance", partial(trial.reduction.instance, trial.source))


def _rough_optima(trial: Trial, step: Step) -> tuple[Bracket, Bracket]:
    """What a moment's work shows of the optima of a large instance."""
    here, there = (Bracket.unknown(side, "it is large") for side in (step.source, step.target))
    for solution in trial.solutions(step.source, NO_MARGIN)[0]:
        here = here.improved(step.source, solution, step.source.count(solution))
    if shipped_class(step.target) or trial.can_list(step.target):
        there = Optima(_GLANCE_SECONDS, engines=False).of(step.target, NO_MARGIN)
    return here, there


def all_passed(
    trial: Trial, claim: str, tried: list[Any], complete: bool, side: Problem
) -> Verdict:
    if complete:
        trial.complete.add(claim)
        return "passed", "all solutions"
    if tried or side.constraints or enumerable(side) or not trial.optima:
        return "passed", f"a sample of {len(tried)} solutions"
    return "undecided", f"there is none to try: {type(side).__name__} needs `solutions`"


def forward_images(trial: Trial, step: Step) -> Iterator[Any]:
    """Solutions of the target that are well formed, or nearly: a gadget has few others."""
    random, solutions = Random(trial.seed), trial.solutions(step.source, step.source_margin)[0]
    if not solutions:
        return
    # A way back that loses a little is found out only where there is nothing to spare.
    best = max(solutions, key=lambda s: sign(step.source) * step.source.count(s))
    others = [] if trial.brief else random.sample(solutions, min(_IMAGES - 1, len(solutions)))
    for turn, solution in enumerate([best, *others]):
        with suppress(Fault):  # That is the forward claim's to report.
            image = trial.push(step, solution)[0]
            near = spoiled(step.target, image, random) if turn < _SPOILED else []
            yield from (s for s in (image, *near) if is_feasible(step.target, s, step.margin))


def _preimages(trial: Trial, step: Step) -> Iterator[Any]:
    """Solutions of a large source of the user's, which has no other way to give good ones."""
    for solution in trial.solutions(step.target, step.margin)[0][: 2 * _IMAGES]:
        with suppress(Fault):  # That is the back claim's to report.
            yield trial.pull(step, solution)[0]

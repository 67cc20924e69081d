"""Proving a `Gadget` for all instances by a finite check.

For each kind of item, every assignment goes forward. On the way back, only the truth values or the
signs of the weights matter, so for each assignment it is enough to try the best solution that gives
it: the best of all assignments of the gadget, or of all cells of its arrangement. `Gadget` derives
the maps so that values add up over the items. So the promise, which is linear, holds for every
instance if it holds for each kind. Code that replaces any of the derived parts is only tested.
"""

from __future__ import annotations

from contextlib import suppress
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from maxagree.exact.matrix import narrow
from maxagree.problems import BooleanProblem
from maxagree.reductions import NotApplicable, Reduction
from maxagree.reductions.base import NO_MARGIN
from maxagree.reductions.gadgets import _gadget_of
from maxagree.verification.arrangement import halfspace_cells, positive
from maxagree.verification.claims import findings_of, meets_assumption
from maxagree.verification.derivation import has_local_assumption, obstacle_to_proof, state_of
from maxagree.verification.findings import Fault, Finding
from maxagree.verification.probes import every_solution
from maxagree.verification.samples import single_items
from maxagree.verification.trial import Trial

_MOST_SOLUTIONS = 12_000  # Of one gadget, where they are tried one by one.


class Proof(NamedTuple):
    finding: Finding | None = None
    obstacle: str = ""
    """Why a `Gadget` can only be tested."""
    refuted_by: Trial | None = None
    declined: tuple[str, ...] = ()
    """The reason for each kind of item that is declined."""


def prove(reduction: Reduction) -> Proof:
    if obstacle := obstacle_to_proof(reduction):
        return Proof(obstacle=obstacle)
    promise, state, items = reduction.guarantee, state_of(reduction), single_items(reduction.source)
    declined = []
    lowest_mean = lowest_assumed = Fraction(1)
    for item in items:
        trial = Trial(reduction, item, NO_MARGIN, None, brief=True)
        try:
            if trial.image():
                if (decisive := _decisive(trial)) is None:
                    return Proof(obstacle="one gadget has too many solutions to try")
                trial.restrict(list(item.solutions()), decisive)
            if any(finding.status == "failed" for finding in findings_of(trial)):
                return Proof(refuted_by=trial)
        except NotApplicable as refusal:
            declined.append(str(refusal))
            continue
        mean = Fraction(sum(map(item.count, item.solutions())), 2**item.n)
        lowest_mean = min(lowest_mean, mean)
        if meets_assumption(trial):
            lowest_assumed = min(lowest_assumed, mean)
    if len(declined) == len(items):
        return Proof(obstacle="it declines every item" if items else "its items are too wide")
    if promise.floor > lowest_assumed:
        detail = f"a random assignment proves the floor {lowest_assumed}, but not {promise.floor}"
        return Proof(Finding("proof", "undecided", detail))
    if promise.floor > lowest_mean and not has_local_assumption(reduction):
        return Proof(obstacle="its floor needs an assumption other than NO_REPEATS")
    # The rule's answers are kept, so one that has changed its mind is asked again here.
    for item in items:
        with suppress(NotApplicable, Fault):
            ask = partial(_gadget_of.__wrapped__, reduction, tuple(item.literals[0].tolist()))
            if Trial(reduction, item, NO_MARGIN, None).call("gadget", ask) != _gadget_of(*ask.args):
                return Proof(Finding("proof", "undecided", "gadget() answered twice, differently"))
    if state != state_of(reduction):
        return Proof(obstacle="its rule changes a variable or an attribute")
    detail = f"every solution of all {len(items) - len(declined)} kinds of item, and values add up"
    if declined:
        detail += f"; {len(declined)} more kinds are declined"
    return Proof(Finding("proof", "passed", detail), declined=tuple(declined))


def _decisive(trial: Trial) -> list[Any] | None:
    """The solutions of the gadget that break the promise if any does. None says too many."""
    item: Any = trial.source
    gadget: Any = trial.step.target
    is_pointwise = trial.reduction.guarantee.pointwise
    if isinstance(gadget, BooleanProblem):
        if 2**gadget.n > _MOST_SOLUTIONS:
            return None
        rising = sorted(gadget.solutions(), key=gadget.count)
        best = {trial.reduction.back(item, solution): solution for solution in rising}
        return rising if is_pointwise else list(best.values())
    # Kinds that differ only in their signs have one arrangement, once the axes are turned alike.
    signs = np.ones(gadget.inequalities().shape[1], dtype=np.int64)
    for literal in item.literals[0].tolist():
        signs[abs(literal) - 1] = np.sign(literal)
    rows = tuple(map(tuple, (gadget.inequalities() * signs).tolist()))
    normals = _best_of_each_orthant(rows, tuple(gadget.weights.tolist()), gadget.dimension)
    if normals is not None and not is_pointwise:
        return [gadget.halfspace((normal * signs).tolist()) for normal in normals]
    # Even an axis that the gadget ignores must be tried with each of its signs.
    return every_solution(gadget, _MOST_SOLUTIONS) if 3 ** len(signs) <= _MOST_SOLUTIONS else None


@lru_cache(maxsize=64)
def _best_of_each_orthant(rows: Any, weights: Any, axes: int) -> np.ndarray | None:
    inequalities = narrow(np.array(rows, dtype=object))
    if (normals := halfspace_cells(inequalities, axes)) is None:
        return None
    falling = normals[np.argsort(-(positive(normals, inequalities) @ np.array(weights)))]
    orthants = (falling[:, :axes] > 0) @ (1 << np.arange(axes))
    return falling[np.unique(orthants, return_index=True)[1]]

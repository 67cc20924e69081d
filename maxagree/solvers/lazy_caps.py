"""Solving a part with many caps by constraint generation.

Every cap makes a search larger and slower, and usually few of them matter. So the engines race on
the part with only some of its caps, which bounds it. If their best assignment passes other caps,
those are added, and the race begins again.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from maxagree.solvers.budget import Budget
from maxagree.solvers.by_parts import entrants
from maxagree.solvers.engine import Engine, Options, Run
from maxagree.solvers.formulas.constrained import Limit
from maxagree.solvers.formulas.part import Part
from maxagree.solvers.formulas.task import PartTask
from maxagree.solvers.race import race
from maxagree.solvers.runtime.draft import Draft

_FEWEST_ADDED = 8
"""A round may add this number of caps, or as many as there are already."""


def start(task: PartTask, options: Options, budget: Budget, *, engines: Sequence[Engine]) -> Run:
    part, nodes = task.part, 0
    caps: dict[int, Limit] = dict([next(iter(part.caps.items()))])
    while True:
        some = Part(part.clauses, part.weights, options.seed, budget.poll, caps, part.required)
        scope = budget.child(translate=lambda _, bound: (task.count, bound))
        inner = PartTask(some, task.solution, scope)
        inner.bound = task.bound
        if options.heuristics:
            inner.offer(some.first_solution(np.zeros(len(part.variables), bool)))
        proof = options.proof and Draft(options.proof)
        racing = entrants(some, engines, options)
        outcome = yield from race(inner, racing, replace(options, proof=proof), scope)
        task.bound, nodes = outcome.bound, nodes + outcome.details.get("nodes", 0)
        if inner.count > task.count:
            task.offer(part.found(some.values(inner.solution)))
        if task.bound <= task.count or budget.should_stop():
            if proof:
                proof.commit()
            return replace(outcome, solution=None, details={**outcome.details, "nodes": nodes})
        excess = part.excess(some.values(inner.solution))[: len(part.caps)]
        worst = np.argsort(-excess, kind="stable")[: max(_FEWEST_ADDED, len(caps))]
        numbers = np.array(list(part.caps))[worst[excess[worst] > 0]]
        caps = {k: part.caps[k] for k in sorted({*caps, *numbers.tolist()})}

"""Variable elimination on one part, in slices that the driver can stop."""

from __future__ import annotations

import numpy as np

from maxagree.proofs.stream import line
from maxagree.solvers.engines.elimination.ordering import orders
from maxagree.solvers.engines.elimination.tables import Plan, Tables, advance, best_values
from maxagree.solvers.formulas.part import Part, PartSearch
from maxagree.solvers.runtime import NOTHING, Job, SliceResult
from maxagree.stopping import Poll, never

MOST_BYTES = 2**29
"""For the stack of tables and the choices together."""
_MOST_VARIABLES = 1_000_000
"""Planning takes about a kilobyte for each."""
_ENTRIES_PER_MILLISECOND = 250_000
_CHEAP = 20
"""A plan of fewer milliseconds is not worth comparing with another."""


class EliminationSearch(PartSearch):
    """The tree is a chain of jobs, whose hint is the tables so far.

    Checkpoints leave hints out, so a resumed run begins again. That loses some seconds at most.
    """

    checkpoint_key = "EliminationSearch"

    def __init__(self, part: Part, plan: Plan, bound: int) -> None:
        self.part, self.plan, self.bound = part, plan, bound
        self.cost = plan.entries / _ENTRIES_PER_MILLISECOND
        """The milliseconds that the whole search takes."""

    @classmethod
    def of(
        cls, part: Part, poll: Poll = never, most_bytes: int = MOST_BYTES
    ) -> EliminationSearch | None:
        """The search, or None if no order was found whose tables fit."""
        if len(part.variables) > _MOST_VARIABLES:
            return None
        form, searches = part.form, []
        pairs = form.edges[0][form.first[1] :] - 1  # The edges of "true" come first.
        for order, scopes in orders(form.n - 1, pairs, poll):
            plan = Plan.of(form.couplings, order, scopes)
            if 8 * plan.peak + plan.entries // 8 <= most_bytes:
                searches.append(cls(part, plan, part.total - form.plain_bound()))
                if searches[-1].cost < _CHEAP:
                    break
        return min(searches, key=lambda search: search.cost, default=None)

    def roots(self) -> list[Job]:
        return [Job((), self.bound)]

    def work(self, job: Job, best: np.ndarray, effort: float, proving: bool) -> SliceResult:
        plan, steps = self.plan, len(self.plan.vertex)
        tables = Tables.empty(plan) if job.hint is None else job.hint
        done = plan.first_choice[tables.counters[0]]
        goal = done + max(1, effort * _ENTRIES_PER_MILLISECOND)
        last = min(int(np.searchsorted(plan.first_choice, goal)), steps)
        advance(plan, tables, last)
        spent = int(plan.first_choice[last] - done) / _ENTRIES_PER_MILLISECOND
        if last < steps:
            return SliceResult([Job((), job.bound, tables)], NOTHING, 0, line("order"), spent)
        values = np.empty(steps, bool)
        values[plan.vertex] = best_values(plan, tables.choices)
        proof = line("order", plan.vertex + 1) if proving else b""
        return SliceResult([], self.part.found(values), 1, proof, spent)

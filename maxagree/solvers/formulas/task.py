"""What the engines of a race on one part share."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from maxagree.problems import MaxE2Sat
from maxagree.problems.constraints import Required
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Engine, Options, Outcome, Run
from maxagree.solvers.runtime import Found, TreeSearch, explore

if TYPE_CHECKING:  # Engines are declared with this module, which must not load their kernels.
    from maxagree.solvers.formulas.part import Part

MANY_CAPS = 64
"""With more, the searches see only some of the caps, and so may never find a solution."""


class PartTask:
    """A connected part of a formula. Its solutions are those that `part.found` gives."""

    def __init__(self, part: Part, first: Found, budget: Budget) -> None:
        self.part, self.budget, self.solution = part, budget, first
        part.annealer.plan(budget.remaining())
        self.bound = self.reported_bound = part.total
        self.obstacle: str | None = None
        """What made an engine give up."""

    @property
    def count(self) -> int:
        return int(self.solution.count)

    def offer(self, solution: Found | None) -> None:
        if solution is not None and solution.count > self.count:
            self.solution = solution

    def search(self, tree: TreeSearch, options: Options, budget: Budget, **hooks: Any) -> Run:
        """The run of an engine that explores this tree."""
        found, bound, nodes, notes = yield from explore(
            tree, self.solution, self, options, budget, **hooks
        )
        return Outcome(found, bound, notes, {"nodes": nodes})

    def give_up(self, obstacle: str) -> Run:
        """The run of an engine that cannot solve the part. It leaves the race."""
        self.obstacle = obstacle
        yield math.inf
        return Outcome(None, self.bound)

    def may_block(self, seconds_per_clause: float) -> bool:
        """Whether the time limit can bear steps this long, in which nothing can stop an engine."""
        return seconds_per_clause * len(self.part.clauses) <= (self.budget.time_limit + 1) / 10

    def forecast(self, work: float, bound: int, growth: float) -> float:
        """The cost of a search that grows by this factor for each clause in its gap."""
        gap = (bound - self.count) / self._usual_weight
        return max(work, 1) * math.exp(min(gap * math.log(growth), 100))

    @cached_property
    def _usual_weight(self) -> float:
        """The mean of the broken clauses, since hard clauses may be written as heavy ones."""
        if self.count < 0:
            return 1
        lost = self.part.weights[~self.part.satisfied(self.part.values(self.solution))]
        return float((lost if len(lost) else self.part.weights).mean())


def part_engine(
    folder: str, summary: str, cost: Callable[[PartTask], float], constraints: Any = (Required,)
) -> Engine:
    """The engine in this folder. Required clauses reach it as heavy ones, so it obeys those."""
    return Engine(
        folder.rpartition(".")[2],
        MaxE2Sat,
        summary=summary,
        module=f"{folder}.running",
        cost=cost,
        constraints=constraints,
        tree=True,
        certificates=True,
        by_parts=True,
    )

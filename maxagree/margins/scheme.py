"""One run of the margin algorithm by itself: the cheaper search, and what it guarantees."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np

from maxagree.exact.margin import Margin
from maxagree.margins.plan import ASTRONOMICAL, Plan, count_text, margin_of_size, warm_up_margins
from maxagree.margins.pruned import Pruned
from maxagree.margins.request import Request, Target, trivial_count
from maxagree.margins.shortcut import Shortcut
from maxagree.margins.space import WORK_PER_CALL, Space
from maxagree.margins.subsets import Subsets
from maxagree.problems import BSH, DOB, Ball, Halfspace, Result
from maxagree.problems.progress import Progress
from maxagree.solvers.budget import Budget
from maxagree.solvers.processing.shortening import roundings, shorten
from maxagree.solvers.progress import listener
from maxagree.solvers.starting import HEURISTIC, budget_for_searching, is_small, obstacle_for
from maxagree.stopping import Stop

_NODE, _EXACT_NODE = 3, 300
"""A node of the pruned search costs as much as this many subsets of A_k, in floats and exactly."""

_FIRST_SHORTCUT = 100
"""The milliseconds for the first `Shortcut`. The pruned search has had three times as many."""

_SECONDS_BETWEEN_REPORTS = 0.1


@dataclass(frozen=True, kw_only=True)
class SchemeProgress(Progress):
    plan: Plan


class Scheme:
    """`run`, then ask for the `result`. No heuristic has a part in `count`."""

    def __init__(
        self, request: Request, budget: Budget, progress: Callable[[Progress], Any] | None = None
    ) -> None:
        self._request, self._whole, self._tell = request, budget, listener(progress)
        self.budget = budget_for_searching(request.problem.points, budget)
        self.bound = request.problem.size
        """On the plain optimum."""
        self.finished = False
        self._target: Target | None = None
        self._plan: Plan | None = None
        self._searches: list[Pruned | Subsets | Shortcut] = []
        self._pruned_margin: Margin | None = None  # The pruned search has finished this one.
        self._is_empty = self._interrupted = False
        self._next_report = 0.0

    @property
    def count(self) -> int:
        """The best solution so far counts at least this."""
        return max((search.count for search in self._searches), default=0)

    @property
    def _examined(self) -> int:
        return sum(search.examined for search in self._searches)

    def run(self, *, shortcuts: bool = False) -> Self:
        """With `shortcuts`, an exact search may give the guarantee in the algorithm's place."""
        self._next_shortcut = _FIRST_SHORTCUT if shortcuts else math.inf
        if self._obstacle() is None:
            self._target = Target(self._request)
            with suppress(Stop):
                self._search(self._target)
        return self

    def _obstacle(self) -> str | None:
        """Why the search cannot be begun, if it cannot."""
        problem = self._request.problem
        if self._target or isinstance(problem, DOB) or is_small(problem.points.shape):
            return None
        return obstacle_for(problem.points, self.budget)

    def _search(self, target: Target) -> None:
        space = Space(target.problem, self.budget.poll)
        plan = self._plan = target.plan(space)
        self.bound = space.bound
        self._report(plan, 0.0)
        if space.size and not (plan.depth and self._prune(target, space, plan)):
            self._enumerate(space, plan)
        elif not target.margin:
            self.bound = self.count
        self.finished, self._next_report = True, 0.0
        try:
            self._report(plan, 1.0)
        except KeyboardInterrupt:  # The search has ended, so its result is kept.
            self._interrupted = True
        if self.count < self.bound:
            margin = target.margin or margin_of_size(plan.k + 1, space.ball)
            self._is_empty = self._is_soon_proved_empty(space, margin)

    def _prune(self, target: Target, space: Space, plan: Plan) -> bool:
        """Run the pruned search. Its cost is unknown, so give up when it exceeds that of A_k."""
        left = plan.subsets if self._request.method == "auto" else ASTRONOMICAL
        self._try_single_points(space)
        for margin in warm_up_margins(target.margin):
            search = Pruned(space, margin, self.count)
            self._searches.append(search)
            spent = 0
            while not search.done:
                if spent >= left:
                    return False
                if search.examined:
                    self.budget.poll()
                    self._report(plan, search.share if margin == target.margin else 0.0)
                    if plan.exact and self._takes_a_shortcut(space, target.margin):
                        return True
                search.step(min(1 + (left - spent) // _NODE, WORK_PER_CALL))
                spent = search.examined * _NODE + search.exact_nodes * _EXACT_NODE
            left -= spent
            self._pruned_margin = target.source_margin(margin)
        return True

    def _takes_a_shortcut(self, space: Space, margin: Margin) -> bool:
        """Whether the next attempt is due, and reaches the guarantee."""
        if self._examined * (space.floats.points.size + 2000) / 1e6 < 3 * self._next_shortcut:
            return False
        shortcut = Shortcut(space, margin, self.count, self.budget.child(work=self._next_shortcut))
        self._next_shortcut *= 4
        if shortcut.done:
            self._searches.append(shortcut)
        return shortcut.done

    def _try_single_points(self, space: Space) -> None:
        """Run a little of A_1, because the pruned search starts among the outliers."""
        search = Subsets(space, 1)
        self._searches.append(search)
        for _ in range(20):  # A step also ends at each tie.
            search.step()
            if search.done or search.examined * space.floats.points.size > WORK_PER_CALL / 2:
                break
            self.budget.poll()

    def _enumerate(self, space: Space, plan: Plan) -> None:
        search = Subsets(space, min(plan.k, space.rank))
        self._searches.append(search)
        while not search.done:
            search.step()
            if not search.done:
                self.budget.poll()
                if self._report_is_due():  # A step may be far quicker than counting its subsets.
                    self._report(plan, min(search.examined, plan.subsets) / plan.subsets)
        if plan.exact:
            self.bound = self.count

    def _is_soon_proved_empty(self, space: Space, margin: Margin) -> bool:
        """Whether a short search proves that opt_mu is no more than the trivial count."""
        trivial = trivial_count(self._request.problem)[0]
        if self.count <= trivial:
            return True
        search = Pruned(space, margin, trivial, improving=False)
        for _ in range(8):
            self.budget.poll()
            search.step(space.size)
            if search.done or search.gave_up or search.examined > 2 * space.size:
                break
        return search.done

    def _report_is_due(self) -> bool:
        return self._whole.elapsed() >= self._next_report

    def _report(self, plan: Plan, share: float) -> None:
        if self._report_is_due():
            seconds = self._whole.elapsed()
            self._next_report = seconds + _SECONDS_BETWEEN_REPORTS
            self._tell(SchemeProgress(self.count, self.bound, seconds, share, plan=plan))

    def result(self, heuristic: Halfspace | None = None) -> Result:
        """With the algorithm's own solution, unless a better one is given."""
        request, problem, limit = self._request, self._request.problem, self._whole.time_limit
        idle = HEURISTIC if heuristic else Subsets.name
        result = Result(
            problem,
            heuristic or self._solution(),
            self.bound,
            method=self._searches[-1].name if self._searches else idle,
            route=self._target.route if self._target else (),
            interrupted=self._interrupted or self.budget.interrupted,
            settings={
                "method": request.method,
                "standardize": request.standardize,
                "time_limit": None if limit == math.inf else limit,
            },
        )
        if result.count < self.count:
            raise ArithmeticError(
                f"the search was sure of {self.count}, but its solution counts {result.count}: "
                "please report this fault"
            )
        is_optimal, plan = result.count == self.bound, self._plan
        guaranteed = Margin.of(0) if is_optimal else self._guaranteed_margin()
        details = {
            "k": plan and plan.k,
            "subsets": plan and plan.subsets,
            "depth": plan and plan.depth,
            "examined": self._examined,
            "guarantee_reached": self.finished or is_optimal,
            "guaranteed_margin": None if guaranteed is None else str(guaranteed),
            "standardized": request.standardize,
        }
        notes = (*problem._provenance.notes, *self._notes(guaranteed, heuristic is not None))
        return result._with(details=details, notes=notes, seconds=self._whole.elapsed())

    def _solution(self) -> Halfspace | Ball:
        problem = self._request.problem
        # The first search to reach the best count is the one that holds its solution.
        best = max(self._searches, key=lambda search: search.count, default=None)
        if self._target and best and (found := best.solution()):
            return self._shortened(self._target.pull_back(found))
        if not isinstance(problem, DOB):
            return Halfspace([0] * problem.dimension)
        first = problem.points.take([0])
        return Ball(first.directions()[0] if problem.of_rays else first[0])

    def _shortened(self, solution: Any) -> Any:
        """The same points right, in fewer digits. Gaining a point would misreport the algorithm."""
        problem, unit, grace = self._request.problem, Fraction(1), self.budget.grace()
        if isinstance(problem, DOB):  # Digits count from the radius, and a bit is 0.3 digits.
            above, below = problem.radius.as_integer_ratio()
            unit = Fraction(10) ** ((below.bit_length() - above.bit_length()) * 3 // 10)
        right = problem.satisfied(solution)

        def same_points(rounded: Any) -> bool:
            grace.poll()
            return np.array_equal(problem.satisfied(rounded), right)

        scales = (unit * 10**digits for digits in (0, 1, 2, 3, 4, 6, 9, 13))
        return shorten(solution, roundings(solution, scales), same_points)

    def _finished_size(self) -> int:
        last = self._searches[-1] if self._searches else None
        return last.finished_size if isinstance(last, Subsets) else 0

    def _guaranteed_margin(self) -> Margin | None:
        """A margin mu for which the count is proved to be at least opt_mu."""
        if self.finished and self._request.margin is not None:
            return self._request.margin
        size = self._finished_size()
        by_subsets = self._target.margin_of_size(size) if self._target and size else None
        return min(filter(None, (by_subsets, self._pruned_margin)), default=None)

    def _notes(self, guaranteed: Margin | None, is_heuristic: bool) -> Iterator[str]:
        request, plan = self._request, self._plan
        where = " on the standardised columns" if request.standardize else ""
        if not self.finished and guaranteed != 0:
            why = self._obstacle() or "the search was stopped"
            yield f"the guarantee was NOT reached: {'Ctrl-C' if self.budget.interrupted else why}"
        if guaranteed == 0:
            yield "guaranteed: the count is the optimum, so at least opt_mu for every mu"
        elif guaranteed and request.k is None:
            only = "" if self.finished else " so far"
            yield f"guaranteed{only}: count >= opt_mu for mu = {guaranteed}{where}"
        elif self._target and (size := self._finished_size()):
            yield (
                f"guaranteed by k = {size}: count >= opt_mu for mu = {guaranteed}{where}, "
                f"and for every mu above {self._target.margin_of_size(size + 1)}"
            )
        if is_heuristic and self._searches:
            yield f"the solution is a heuristic's: the search itself found {self.count}"
        if plan:
            total, k, examined = map(count_text, (plan.subsets, plan.k, self._examined))
            yield f"subsets: {total} for k = {k}, and {examined} examined"
        if self._is_empty:
            yield _empty_guarantee(request)


def _empty_guarantee(request: Request) -> str:
    count, source = trivial_count(request.problem)
    advice = "a smaller margin" if request.k is None else "a larger k"
    if isinstance(request.problem, BSH) and not request.standardize:
        advice += " or standardize"
    return f"the guarantee is empty: opt_mu is at most {count}, which {source} gives; try {advice}"

"""The margin algorithms beside the exact answers: opt_mu <= achieved <= opt."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from fractions import Fraction
from typing import Any

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.margins.comparison import Comparison, Row
from maxagree.margins.curve import MarginCurve
from maxagree.margins.request import Request, geometric, standardised, trivial_count
from maxagree.margins.scheme import Scheme
from maxagree.margins.tracing import Tracer
from maxagree.problems import GeometricProblem, Problem, Result
from maxagree.problems.progress import Progress
from maxagree.solvers.budget import Budget
from maxagree.solvers.progress import listener
from maxagree.solvers.solving import solve
from maxagree.stopping import Stop

_ZERO = Margin.of(0)
_ROUND_MARGINS = [Fraction(digit, 10**places) for places in range(1, 9) for digit in (5, 3, 2, 1)]
"""The widest of the default margins is one of these."""
_DEFAULT_ROWS = 10
_LEGAL_MARGIN_SECONDS = 1
"""The legal margin gets as long as the exact searches took together, but at least this."""


def compare(
    problem: Problem,
    margins: Iterable[Any] | None = None,
    *,
    standardize: bool = False,
    time_limit: float | None = 30,
    threads: int = 1,
    progress: Callable[[Progress], Any] | None = None,
) -> Comparison:
    """For each margin, put the margin algorithm's own count beside opt_mu and the optimum.

    A value that is not proved in time is given as an interval, and an algorithm that has not ended
    has no count. Ctrl-C keeps what is known so far.

    Args:
        problem: A BSH, BSHH, BSHem, DHem or DOB.
        margins: The values of mu. By default there are ten, in equal steps up to the widest round
            margin at which opt_mu beats a count that takes no search.
        standardize: For BSH: measure margins on columns of mean 0 and deviation 1.
        time_limit: In seconds, for the whole comparison.
        threads: For the exact searches.
        progress: Called between the searches with a `Progress` of the optimum. It may raise `Stop`.

    >>> from maxagree import DHem
    >>> [row.opt_mu.low for row in compare(DHem([[1, 0], [0, 1]]), [0.7, 0.71]).rows]
    [2, 1]
    """
    problem, budget, tell = geometric(problem), Budget(time_limit), listener(progress)
    asked = None if margins is None else _checked(problem, margins)
    with budget.catching_ctrl_c():
        searches = _Searches(problem, standardize, threads, budget)
        asked = asked or searches.suitable_margins()
        with suppress(Stop):
            searches.run(sorted(set(asked), reverse=True), tell)
    tracer = searches.tracer
    tracer.interrupted |= budget.interrupted
    return Comparison(
        problem,
        tuple(map(searches.row, asked)),
        tracer.known.at(_ZERO),
        searches.exact_seconds[_ZERO],
        standardize,
        tracer.interrupted,
        MarginCurve(problem, max(asked), standardize, _tracer=tracer),
        budget.time_limit,
    )


def _checked(problem: GeometricProblem, margins: Any) -> list[Margin]:
    listed = [margins] if isinstance(margins, str) or not np.iterable(margins) else list(margins)
    if not listed:
        raise InputError("margins: there are none to compare")
    return [problem.exact_margin(margin) for margin in listed]


class _Searches:
    """They share one budget: each kind gets a part of what is left, and passes on what it saves."""

    def __init__(
        self, problem: GeometricProblem, standardize: bool, threads: int, budget: Budget
    ) -> None:
        """Begin with the optimum, whose solution is the first start at every margin."""
        self._problem, self._budget = problem, budget
        self._moved = standardised(problem) if standardize else None
        self.tracer = Tracer(geometric(self._moved.target) if self._moved else problem, threads)
        self._trivial = trivial_count(problem)[0]
        self._approximations: dict[Margin, Result] = {}
        plain = solve(self.tracer.problem, time_limit=budget.remaining() / 3, threads=threads)
        self.exact_seconds = defaultdict(float, {_ZERO: plain.seconds})
        self.tracer.learn(plain)

    def suitable_margins(self) -> list[Margin]:
        """Wider margins would guarantee nothing, and narrower ones cost the algorithm far more."""
        tracer, budget, widest = self.tracer, self._part(1 / 4), _ROUND_MARGINS[0]
        if tracer.known.at(_ZERO).low > self._trivial:
            for candidate in _ROUND_MARGINS:
                margin = Margin.of(candidate)
                seconds = tracer.solve(margin, budget.remaining() / 4, self._trivial + 1)
                self.exact_seconds[margin] += seconds
                if tracer.known.at(margin).low > self._trivial:
                    widest = candidate
                    break
        return [Margin.of(widest * n / _DEFAULT_ROWS) for n in range(1, _DEFAULT_ROWS + 1)]

    def run(self, margins: list[Margin], tell: Callable[[Progress], Any]) -> None:
        """The margins come from wide to narrow, which is from cheap to dear."""

        def report(done: int) -> None:
            if self.tracer.interrupted or self._budget.interrupted:
                raise Stop
            low, high = self.tracer.known.at(_ZERO)
            tell(Progress(low, high, self._budget.elapsed(), done / (2 * len(margins))))

        exact = self._part(1 / 2)
        for done, margin in enumerate(margins):
            report(done)
            self._settle(margin, exact.remaining() / (len(margins) - done))
        self._find_legal_margin(self._part(1 / 4))
        # An algorithm that is stopped has no result, so each may use all of their time.
        algorithms = self._part(3 / 4 if self._unsettled(margins) else 1)
        for done, margin in enumerate(margins, start=len(margins)):
            report(done)
            if self.tracer.has_time(algorithms):
                self._approximate(margin, algorithms)
        unsettled = self._unsettled(margins)
        for done, margin in enumerate(unsettled):
            self._settle(margin, self._budget.remaining() / (len(unsettled) - done))
        if _ZERO in unsettled:
            self._find_legal_margin(self._budget)

    def _unsettled(self, margins: list[Margin]) -> list[Margin]:
        known = {margin: self.tracer.known.at(margin) for margin in (*margins, _ZERO)}
        return [margin for margin, (low, high) in known.items() if low < high]

    def _find_legal_margin(self, budget: Budget) -> None:
        spent = sum(self.exact_seconds.values())
        self.tracer.find_legal_margin(budget.child(max(spent, _LEGAL_MARGIN_SECONDS)))

    def _part(self, fraction: float) -> Budget:
        return self._budget.child(fraction * self._budget.remaining())

    def _settle(self, margin: Margin, seconds: float) -> None:
        self.exact_seconds[margin] += self.tracer.solve(margin, seconds)

    def _approximate(self, margin: Margin, budget: Budget) -> None:
        request = Request(self._problem, margin, None, "auto", self._moved is not None)
        found = self._approximations[margin] = Scheme(request, budget.child()).run().result()
        # The algorithm's answer says something about the optimum, and about opt_mu.
        if found.details["guarantee_reached"]:
            known, moved, solution = self.tracer.known, self._moved, found.solution
            known.reach(_ZERO, found.count, moved.push_forward(solution) if moved else solution)
            known.bound(_ZERO, found.bound)
            known.bound(margin, found.count)

    def row(self, margin: Margin) -> Row:
        opt_mu, optimum = self.tracer.known.at(margin), self.tracer.known.at(_ZERO)
        if opt_mu.low > opt_mu.high:
            raise ArithmeticError(f"opt_mu is {opt_mu.text()}: please report this fault")
        found = self._approximations.get(margin)
        return Row(
            margin,
            k=found.details["k"] if found else None,
            opt_mu=opt_mu,
            optimum=optimum,
            empty=opt_mu.high <= self._trivial and opt_mu.high < optimum.high,
            approximation=found if found and found.details["guarantee_reached"] else None,
            approximate_seconds=found.seconds if found else 0.0,
            opt_mu_seconds=self.exact_seconds[margin],
        )

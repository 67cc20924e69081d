"""opt_mu against mu: a step function that falls from the optimum."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from maxagree.display.canvas import save
from maxagree.display.comparison import Curve, draw_curve
from maxagree.display.document import Document, Lines, Shown, Table
from maxagree.exact.margin import Margin
from maxagree.files import FilePath
from maxagree.margins.envelopes import Interval
from maxagree.margins.request import geometric, standardised, trivial_count
from maxagree.margins.tracing import Tracer
from maxagree.problems import Ball, GeometricProblem, Halfspace, Problem
from maxagree.solvers.budget import Budget
from maxagree.solvers.solving import solve

_STEPS_SHOWN = 12


class Plateau(NamedTuple):
    """One step of the curve."""

    count: int  # type: ignore[assignment]
    end: Interval[Margin]
    """The greatest margin at which some solution reaches the count."""


@dataclass(frozen=True, repr=False, eq=False)
class MarginCurve(Shown):
    """What is proved of opt_mu, at the margins from 0 to `up_to`."""

    problem: GeometricProblem
    up_to: Margin
    standardized: bool
    _tracer: Tracer = field(kw_only=True)

    @property
    def steps(self) -> list[Plateau]:
        """By rising margin. If the curve is `complete`, there are no others."""
        known = self._tracer.known
        last = known.at(self.up_to).low
        return [
            Plateau(count, known.end_of(count)) for _, count, _ in known.reached if count >= last
        ]

    @property
    def optimum(self) -> Interval[int]:
        return self.at(0)

    @property
    def legal_margin(self) -> Interval[Margin] | None:
        """The greatest margin at which opt_mu = opt. None unless the optimum is proved."""
        return self._tracer.legal_margin()

    @property
    def complete(self) -> bool:
        """Whether opt_mu is settled at every margin but those within 1e-8 past a step's end."""
        counts = (count for _, count, _ in self._tracer.known.reached)
        is_open = (self._tracer.is_open(count, self.up_to) for count in counts)
        return self.legal_margin is not None and not any(is_open)

    @property
    def interrupted(self) -> bool:
        return self._tracer.interrupted

    def at(self, margin: Any) -> Interval[int]:
        """opt_mu."""
        return self._tracer.known.at(self.problem.exact_margin(margin))

    def solution(self, margin: Any) -> Halfspace | Ball | None:
        """One that reaches `at(margin).low`, in your own coordinates. None if that count is 0."""
        solution = self._tracer.solution(self.problem.exact_margin(margin))
        if solution is not None and self.standardized:
            return standardised(self.problem).pull_back(solution)
        return solution

    def records(self) -> list[dict[str, Any]]:
        """The steps as plain values, as `pandas.DataFrame` takes them. Margins are strings."""
        return [
            {"count": count, "margin": str(end.low), "margin_bound": str(end.high)}
            for count, end in self.steps
        ]

    def plot(self, path: FilePath | None = None) -> Any:
        """A matplotlib Figure of the steps, saved if given a path."""
        figure = draw_curve(self._picture())
        if path is not None:
            save(figure, path)
        return figure

    def _picture(self) -> Curve:
        known, legal = self._tracer.known, self.legal_margin
        return Curve(
            reached=[(float(margin), count) for margin, count, _ in known.reached],
            bounds=None if self.complete else [(float(mu), count) for mu, count in known.bounds],
            last=float(self.up_to),
            optimum=self.optimum,
            legal_margin=None if legal is None else float(legal.low),
            trivial=trivial_count(self.problem)[0],
        )

    def _document(self) -> Document:
        table = [(str(count), end_text(end)) for count, end in self.steps]
        notes = [f"{len(table)} steps"]
        if len(table) > _STEPS_SHOWN:
            table[_STEPS_SHOWN - 3 : -2] = [("...", "...")]
        if self.standardized:
            notes.append("margins are measured on the standardised columns")
        if not self.complete:
            notes.append("the search was stopped, so there may be higher steps between these")
        steps = Table([("opt_mu", "up to the margin"), *table], right=True)
        return Document(repr(self.problem), [steps, Lines(notes)])


def end_text(end: Interval[Margin]) -> str:
    """One number where the ends agree in all the digits shown, give or take the last."""
    low, high = (f"{float(margin):.7f}" for margin in end)
    return low if float(end.high) - float(end.low) < 1e-7 else f"{low}..{high}"


def margin_curve(
    problem: Problem,
    up_to: Any = 1,
    *,
    standardize: bool = False,
    time_limit: float | None = 60,
    threads: int = 1,
) -> MarginCurve:
    """opt_mu at every margin, and the greatest margin at which the instance is legal.

    The time limit and Ctrl-C leave a curve that has proved intervals in place of some values.

    Args:
        problem: A BSH, BSHH, BSHem, DHem or DOB.
        up_to: The greatest margin of interest.
        standardize: For BSH: measure margins on columns of mean 0 and deviation 1.
        time_limit: In seconds, for the whole curve.
        threads: For the searches at single margins.

    >>> from maxagree import DHem
    >>> curve = margin_curve(DHem([[3, 4], [3, -4]]))
    >>> curve.at("1/2").low, curve.at("2/3").low, round(float(curve.legal_margin.low), 6)
    (2, 1, 0.6)
    """
    problem, budget = geometric(problem), Budget(time_limit)
    last = problem.exact_margin(up_to)
    with budget.catching_ctrl_c():
        tracer = Tracer(
            geometric(standardised(problem).target) if standardize else problem, threads
        )
        tracer.learn(solve(tracer.problem, time_limit=budget.remaining() / 2, threads=threads))
        tracer.find_legal_margin(budget.child(budget.remaining() / 2))
        tracer.trace(last, budget)
    return MarginCurve(problem, last, standardize, _tracer=tracer)

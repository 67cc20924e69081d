"""The outcome of `compare`, as a table, as records and as a picture."""

from __future__ import annotations

import csv
import io
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

from maxagree.display.canvas import BLUE, ORANGE, save
from maxagree.display.comparison import draw_comparison
from maxagree.display.document import Document, Lines, PageOnly, Shown, Table
from maxagree.display.markup import Html, tag
from maxagree.exact.margin import Margin
from maxagree.files import FilePath
from maxagree.margins.curve import MarginCurve, end_text
from maxagree.margins.envelopes import Interval
from maxagree.margins.request import trivial_count
from maxagree.problems import BSH, GeometricProblem, Result
from maxagree.reductions import relative_error
from maxagree.solvers.budget import Budget

FORMAT, VERSION = "maxagree-comparison", 3

_CURVE_SECONDS = 10
"""The most time that the steps between the margins get."""


@dataclass(frozen=True)
class Row:
    """The comparison at one margin."""

    margin: Margin
    k: int | None
    opt_mu: Interval[int]
    optimum: Interval[int]
    empty: bool
    """Whether opt_mu is proved to be no more than a count that takes no search."""
    approximation: Result | None
    """The margin algorithm's own result, or None if it did not run to its end."""
    approximate_seconds: float
    opt_mu_seconds: float

    @property
    def guarantee_reached(self) -> bool:
        return self.approximation is not None

    @property
    def achieved(self) -> int | None:
        return None if self.approximation is None else self.approximation.count

    @property
    def relative_error(self) -> Interval[Fraction] | None:
        """(opt - achieved) / opt."""
        if self.achieved is None:
            return None
        return Interval(*(relative_error(self.achieved, end) for end in self.optimum))

    @property
    def legal(self) -> bool | None:
        """Whether opt_mu = opt, or None if the intervals leave it open."""
        if self.opt_mu.high < self.optimum.low:
            return False
        return True if self.opt_mu.low == self.optimum.high else None


@dataclass(frozen=True, repr=False)
class Comparison(Shown):
    """One `Row` for each margin. It prints as a table, in a terminal or in Jupyter."""

    problem: GeometricProblem
    rows: tuple[Row, ...]
    optimum: Interval[int]
    optimum_seconds: float
    standardized: bool
    interrupted: bool
    _known: MarginCurve = field(compare=False)
    _time_limit: float = field(compare=False)

    @property
    def legal_margin(self) -> Interval[Margin] | None:
        """The greatest margin at which opt_mu = opt. None unless the optimum is proved."""
        return self._known.legal_margin

    @cached_property
    def curve(self) -> MarginCurve:
        """opt_mu up to the greatest margin. The steps between the rows are sought on first use."""
        budget = Budget(min(self._time_limit, _CURVE_SECONDS))
        with budget.catching_ctrl_c():
            self._known._tracer.trace(self._known.up_to, budget)
        return self._known

    @property
    def notes(self) -> tuple[str, ...]:
        notes = []
        if self.interrupted:
            notes.append("Ctrl-C ended the comparison")
        if self.standardized:
            notes.append("margins are measured on the standardised columns")
        if legal := self.legal_margin:
            notes.append(f"legal: opt_mu = opt up to the margin {end_text(legal)}")
        if any(ends.low < ends.high for row in self.rows for ends in (row.opt_mu, row.optimum)):
            notes.append("a..b: the value was not settled, but is proved to lie from a to b")
        if not all(row.guarantee_reached for row in self.rows):
            notes.append("not reached: the algorithm did not end in time, so it has no result")
        if any(row.empty for row in self.rows):
            count, source = trivial_count(self.problem)
            raw = isinstance(self.problem, BSH) and not self.standardized
            advice = "; margins on raw data are tiny, so try standardize" if raw else ""
            notes.append(f"empty: opt_mu is at most {count}, which {source} gives{advice}")
        return tuple(notes)

    def records(self) -> list[dict[str, Any]]:
        """The rows as plain values, as `pandas.DataFrame` takes them. Exact numbers are strings."""
        return [
            {
                "margin": str(row.margin),
                "k": row.k,
                "opt_mu": row.opt_mu.low,
                "opt_mu_bound": row.opt_mu.high,
                "achieved": row.achieved,
                "optimum": row.optimum.low,
                "optimum_bound": row.optimum.high,
                "relative_error": row.relative_error and str(row.relative_error.low),
                "relative_error_bound": row.relative_error and str(row.relative_error.high),
                "legal": row.legal,
                "guarantee_reached": row.guarantee_reached,
                "guarantee_empty": row.empty,
                "approximate_seconds": row.approximate_seconds,
                "opt_mu_seconds": row.opt_mu_seconds,
                "optimum_seconds": self.optimum_seconds,
                "approximate_ended_early": not row.guarantee_reached,
            }
            for row in self.rows
        ]

    def to_dict(self) -> dict[str, Any]:
        """The object that `compare --json` prints."""
        legal = self.legal_margin
        return {
            "format": FORMAT,
            "version": VERSION,
            "problem": self.problem.name,
            "size": self.problem.size,
            "optimum": self.optimum.low,
            "optimum_bound": self.optimum.high,
            "legal_margin": legal and str(legal.low),
            "legal_margin_bound": legal and str(legal.high),
            "standardized": self.standardized,
            "interrupted": self.interrupted,
            "rows": self.records(),
            "notes": list(self.notes),
        }

    def to_csv(self) -> str:
        """The records as CSV text."""
        text, records = io.StringIO(), self.records()
        csv.writer(text, lineterminator="\n").writerows([*records[:1], *map(dict.values, records)])
        return text.getvalue()

    def plot(self, path: FilePath | None = None) -> Any:
        """A matplotlib Figure of opt_mu <= achieved <= opt against mu, saved if given a path."""
        finished = [(float(row.margin), row) for row in self.rows if row.guarantee_reached]
        points = [(margin, row.opt_mu.low, row.achieved) for margin, row in finished]
        figure = draw_comparison(self.curve._picture(), points)
        if path is not None:
            save(figure, path)
        return figure

    def _document(self) -> Document:
        titles = ("margin", "k", "opt_mu", "achieved", "opt", "error", "legal", "guarantee")
        bars = PageOnly(lambda: Html("opt_mu ≤ achieved ≤ opt"))
        header = (*titles, "approximate s", "opt_mu s", "opt s", bars)
        table = Table([header, *map(self._cells, self.rows)], right=True)
        return Document(repr(self.problem), [table, Lines(self.notes)])

    def _cells(self, row: Row) -> tuple[object, ...]:
        error, guarantee = row.relative_error, "empty" if row.empty else "reached"
        return (
            _margin_text(row.margin),
            row.k or "?",
            row.opt_mu.text(),
            "-" if row.achieved is None else row.achieved,
            row.optimum.text(),
            "-" if error is None else error.text(lambda end: f"{float(end):.1%}"),
            {True: "yes", False: "no", None: "?"}[row.legal],
            guarantee if row.guarantee_reached else "not reached",
            f"{row.approximate_seconds:.3f}" if row.guarantee_reached else "-",
            f"{row.opt_mu_seconds:.3f}",
            f"{self.optimum_seconds:.3f}",
            PageOnly(partial(_bar, row)),
        )


def _bar(row: Row) -> Html:
    """Three nested bars: opt_mu within achieved within opt."""
    guaranteed, achieved = (
        100 * n / (row.optimum.high or 1) for n in (row.opt_mu.low, row.achieved or 0)
    )
    stops = f"{BLUE} {guaranteed:.1f}%,{ORANGE} 0 {achieved:.1f}%,#8884 0"
    return tag("div", style=f"width:12em;height:1em;background:linear-gradient(90deg,{stops})")


def _margin_text(margin: Margin) -> str:
    """A decimal where that is exact and short."""
    short = f"{float(margin):.6g}"
    return short if margin.rational == Fraction(short) else str(margin)

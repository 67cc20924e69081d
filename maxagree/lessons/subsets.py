"""`explain_margins`: the lesson on A_k, the algorithm that tries every small subset."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from maxagree.display import prose
from maxagree.display.document import PageOnly, Prose, Sentences, Table
from maxagree.display.markup import Html, join, tag
from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.lessons.chain_text import described, stating
from maxagree.lessons.examples import planar_example
from maxagree.lessons.model import entries, margin_model, stage_model
from maxagree.lessons.outline import Outline, Section
from maxagree.lessons.page import Lesson, figure, figures, legend, when_live
from maxagree.lessons.pictures import stage_picture
from maxagree.lessons.subsets_text import ALGORITHM, GOAL, OUTLOOK, TRY_IT, proof
from maxagree.lessons.working import Stage, short_solution, solve_small
from maxagree.margins.candidates import candidate
from maxagree.margins.plan import sharp_size
from maxagree.margins.request import geometric, standardised
from maxagree.margins.space import Space
from maxagree.problems import (
    BSH,
    DOB,
    Ball,
    DHem,
    GeometricProblem,
    Halfspace,
    Problem,
    known_class,
)
from maxagree.reductions import chain
from maxagree.reductions.base import NO_MARGIN

_MOST_POINTS = 16  # They have 696 subsets of up to three, which a reader can still step through.
_MARGINS = [Margin.of(Fraction(i, 20)) for i in range(20)]
_FIRST_SHOWN = 12  # At the margin 0.6, pairs are enough for a halfspace.


class Subset(NamedTuple):
    items: tuple[int, ...]
    proposal: Stage | None
    """Its solution of greatest margin, or None if no solution gets all of it right."""


class Row(NamedTuple):
    """What holds at one margin."""

    with_margin: Stage
    bound: int
    """opt_mu. The solution falls short of it only if every one that reaches it is irrational."""
    k: int
    tried: int
    achieved: Stage


class MarginExplanation(Lesson):
    """A_k taught on one instance. Print it, show it in a notebook, or save it as a page."""

    def __init__(self, problem: GeometricProblem, notes: list[str]) -> None:
        self._problem, self._notes = problem, notes
        self._subsets = list(_subsets(problem))
        if not self._subsets:
            raise InputError("every point is the origin, so no subset proposes anything")

    @cached_property
    def _rows(self) -> list[Row]:
        problem, rows = self._problem, []
        for margin in _MARGINS:
            result = solve_small(problem, margin, None)
            k = min(sharp_size(margin, isinstance(problem, DOB)), _largest_size(problem))
            tried = [subset for subset in self._subsets if len(subset.items) <= k]
            achieved = max(filter(None, (one.proposal for one in tried)), key=lambda s: s.count)
            best = Stage(problem, short_solution(result), margin)
            rows.append(Row(best, result.bound or 0, k, len(tried), achieved))
        return rows

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values: the optimum, and k, opt_mu and the achieved count at each margin."""
        rows = [
            {"margin": str(row.with_margin.margin), "k": row.k, "subsets": row.tried}
            | {"opt_mu": row.bound, "achieved": row.achieved.count}
            for row in self._rows
        ]
        return {"optimum": self._rows[0].bound, "rows": rows, "notes": list(self._notes)}

    def _outline(self) -> Outline:
        problem, optimum = self._problem, self._rows[0].bound
        table = [["margin μ", "k", "subsets", "best with margin", "achieved", "optimum"]]
        for row in self._rows[::2]:
            numbers = float(row.with_margin.margin), row.k, row.tried, row.bound, row.achieved.count
            table.append(
                [f"{value:g}" if value < 1 else str(value) for value in (*numbers, optimum)]
            )
        instance = Sentences(" ".join([f"Our instance: {described(problem)}.", *self._notes]))
        shape = "ball" if isinstance(problem, DOB) else "halfspace"
        return Outline(
            "Easy at a wide margin: trying all small subsets",
            [
                Section("The problem", list(stating(type(problem), set()))),
                Section("Asking for a little less", list(map(Prose, GOAL))),
                Section("The algorithm", [Prose(ALGORITHM[shape], "long")]),
                Section("Watch it work", [instance, PageOnly(self._figures), Table(table)]),
                Section("Why small subsets are enough", [Prose(proof(problem), "long")]),
                Section("What it costs", [Prose(OUTLOOK)]),
            ],
        )

    def _figures(self) -> Html:
        row = self._rows[_FIRST_SHOWN]
        pictures = [
            stage_picture(row.with_margin, "Best with the margin"),
            stage_picture(row.achieved, f"Best proposal for k = {row.k}"),
            stage_picture(self._rows[0].with_margin, "Best of all"),
        ]
        still = figures(list(map(figure, pictures)), "three")
        slot = tag("div", still, data_subsets="")
        return join(when_live(prose.typeset(TRY_IT)), slot, when_live(legend()))

    def _model(self) -> dict[str, Any]:
        problem = self._problem

        def solution(stage: Stage | None) -> list[Any] | None:
            return None if stage is None else entries(problem, stage.solution)

        margins = [
            {"margin": margin_model(row.with_margin.margin), "solution": solution(row.with_margin)}
            | {"bound": str(row.bound), "k": row.k, "tried": row.tried}
            for row in self._rows
        ]
        return {
            "problem": stage_model(self._rows[0].with_margin),
            "subsets": [
                {"items": items, "solution": solution(one)} for items, one in self._subsets
            ],
            "margins": margins,
            "start": _FIRST_SHOWN,
        }

    def __repr__(self) -> str:
        return f"MarginExplanation(on {self._problem!r})"


def explain_margins(
    problem: Problem | None = None, *, standardize: bool = False
) -> MarginExplanation:
    """Teach A_k on points in the plane: its subsets, and what it achieves at each margin.

    Args:
        problem: A BSH, BSHH, BSHem, DHem or DOB in two dimensions. Of more than 16 points, evenly
            spaced ones are taken. Without a problem, a small BSH.
        standardize: For BSH: first give each column the mean 0 and the deviation 1.

    >>> lesson = explain_margins().to_dict()
    >>> all(row["opt_mu"] <= row["achieved"] <= lesson["optimum"] for row in lesson["rows"])
    True
    """
    given, notes = geometric(planar_example() if problem is None else problem), []
    if given.dimension != 2:
        raise InputError(
            f"this lesson needs points in the plane, not {given!r}: choose two columns"
        )
    if len(given) > _MOST_POINTS:
        notes.append(f"These are evenly spaced among the {len(given)} points that were given.")
        given = given.take(np.linspace(0, len(given) - 1, _MOST_POINTS).astype(int))
    if standardize:
        notes.append("Its columns are standardised.")
        given = geometric(standardised(given).target)
    if isinstance(given, DOB) and given.of_rays:
        raise InputError("this lesson takes a DOB of points, not of rays: give it the DHem")
    return MarginExplanation(given, notes)


def _largest_size(problem: GeometricProblem) -> int:
    """Larger subsets than this only repeat what smaller ones propose."""
    return problem.dimension + isinstance(problem, BSH | DOB)


def _subsets(problem: GeometricProblem) -> Iterator[Subset]:
    """All subsets of distinct points that A_k may need, the smallest first."""
    reduced = chain(
        known_class(problem, "explained"), DOB if isinstance(problem, DOB) else DHem
    ).apply(problem)
    target: Any = reduced.target
    space = Space(target)
    # For each distinct point of the space, the first of the problem's points that it stands for.
    rows = [Space(target.take([i])).rows.tolist() for i in range(len(target))]
    firsts = [int(reduced.origin(rows.index([row]))) for row in space.rows.tolist()]
    proposals: dict[tuple[int, ...], Stage] = {}
    for size in range(1, _largest_size(problem) + 1):
        for chosen in combinations(range(space.size), size):
            items = tuple(firsts[i] for i in chosen)
            if (solution := candidate(space, list(chosen))) is not None:
                proposals[items] = Stage(problem, _scaled(reduced.pull_back(solution)), NO_MARGIN)
            yield Subset(items, proposals.get(items) or _from_a_part(items, proposals))


def _from_a_part(items: tuple[int, ...], proposals: dict[tuple[int, ...], Stage]) -> Stage | None:
    """Where some points of a subset lie deep inside, the others alone decide its solution."""
    parts = (part for size in range(1, len(items)) for part in combinations(items, size))
    known = (proposals[part] for part in parts if part in proposals)

    def least_margin(stage: Any) -> float:
        return float(stage.problem.margins(stage.solution)[list(items)].min())

    fitting = [stage for stage in known if stage.right[list(items)].all()]
    return max(fitting, key=least_margin, default=None)


def _scaled(solution: Halfspace | Ball) -> Halfspace | Ball:
    """The same solution, with entries that floats can draw."""
    if isinstance(solution, Ball):
        return solution
    largest = max(map(abs, (*solution.w, solution.t)))
    return Halfspace([weight / largest for weight in solution.w], solution.t / largest)

"""`explain_margins`: the lesson on A_k, the algorithm that tries every small subset."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from maxagree.display import prose
from maxagree.display.document import PageOnly, Prose, Sentences, Table
from maxagree.display.markup import Html, join, tag
from maxagree.display.promises import solution_noun
from maxagree.display.wording import rows_text
from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.lessons.chain_text import described, stating
from maxagree.lessons.challenges import Challenge, challenge_list, poor_solutions
from maxagree.lessons.examples import planar_example
from maxagree.lessons.model import chain_model, entries, margin_model, stage_model
from maxagree.lessons.outline import Outline, Section
from maxagree.lessons.page import Lesson, figure, figures, legend, when_live
from maxagree.lessons.pictures import stage_picture
from maxagree.lessons.proposals import Subset, all_subsets, largest_size
from maxagree.lessons.subsets_text import ALGORITHM, GOAL, OUTLOOK, STANDARDISING, TRY_IT, proof
from maxagree.lessons.vocabulary import statement
from maxagree.lessons.working import (
    Stage,
    class_names,
    has_raw_units,
    short_solution,
    solve_small,
    work,
)
from maxagree.margins.plan import sharp_size
from maxagree.margins.request import geometric, standardised
from maxagree.problems import DOB, GeometricProblem, Problem
from maxagree.reductions import Standardise
from maxagree.reductions.base import NO_MARGIN

_MOST_POINTS = 50  # They have 20,875 subsets of up to three, and the page holds them all.
_SECONDS = 5  # For the optimum of a table that is larger.
_MARGINS = [Margin.of(Fraction(i, 20)) for i in range(20)]
_FIRST_SHOWN = 12  # At the margin 0.6, pairs are enough for a halfspace.


class Row(NamedTuple):
    """What holds at one margin."""

    with_margin: Stage
    bound: int
    """opt_mu. The solution falls short of it only if every one that reaches it is irrational."""
    k: int
    tried: int
    leader: Subset
    """The first of the subsets that were tried whose proposal has the greatest count."""


class MarginExplanation(Lesson):
    """A_k taught on one instance. Print it, show it in a notebook, or save it as a page."""

    def __init__(self, table: GeometricProblem, standardize: bool) -> None:
        self._table, self._kept = table, _sample(table)
        self._raw = table.take(self._kept) if len(self._kept) < len(table) else table
        self._problem = geometric(standardised(self._raw).target) if standardize else self._raw
        self._proposals, self._subsets = all_subsets(self._problem)
        if not self._subsets:
            raise InputError("every point is the origin, so no subset proposes anything")

    @cached_property
    def _rows(self) -> list[Row]:
        problem, rows = self._problem, []
        for margin in _MARGINS:
            result = solve_small(problem, margin, None)
            k = min(sharp_size(margin, isinstance(problem, DOB)), largest_size(problem))
            tried = [subset for subset in self._subsets if len(subset.items) <= k]
            best = Stage(problem, short_solution(result), margin, (), class_names(self._table))
            rows.append(Row(best, result.bound or 0, k, len(tried), max(tried, key=self._score)))
        return rows

    def _score(self, subset: Subset) -> int:
        return 0 if subset.proposal is None else self._proposals[subset.proposal].score

    @cached_property
    def _notes(self) -> list[str]:
        table, notes = self._table, list(self._table._provenance.notes)
        if self._raw is not table:
            left_out = np.setdiff1d(np.arange(len(table)), self._kept)
            named = f"Left out: {rows_text(left_out.tolist(), None)}."
            whole = solve_small(table, NO_MARGIN, _SECONDS)
            optimum = " to ".join(map(str, dict.fromkeys((whole.count, whole.bound))))
            notes.append(
                f"These are {len(self._kept)} of the table's {len(table)} rows, with their own "
                f"numbers. Every count here is about them alone: the optimum of the whole table is "
                f"{optimum}. {named}"
            )
        if self._problem is not self._raw:
            notes.append("Its columns are standardised.")
        return notes

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values: the optimum, and k, opt_mu and the achieved count at each margin."""
        rows = [
            {"margin": str(row.with_margin.margin), "k": row.k, "subsets": row.tried}
            | {"opt_mu": row.bound, "achieved": self._score(row.leader)}
            for row in self._rows
        ]
        return {
            "optimum": self._rows[0].bound,
            "rows": rows,
            "points": (self._kept + 1).tolist(),
            "standardized": self._problem is not self._raw,
            "notes": list(self._notes),
        }

    @cached_property
    def _outline(self) -> Outline:
        problem, optimum = self._problem, self._rows[0].bound
        table = [["margin μ", "k", "subsets", "best with margin", "achieved", "optimum"]]
        for row in self._rows[::2]:
            counts = (row.k, row.tried, row.bound, self._score(row.leader), optimum)
            table.append([f"{float(row.with_margin.margin):g}", *map(str, counts)])
        instance = Sentences(" ".join([f"Our instance: {described(problem)}.", *self._notes]))
        shape = "ball" if isinstance(problem, DOB) else "halfspace"
        sections = [
            Section("The problem", list(stating(type(problem), set())), folded=True),
            Section("Asking for a little less", list(map(Prose, GOAL))),
            Section("The algorithm", [Prose(ALGORITHM[shape], "long")]),
            Section("On our instance", [Table(table), PageOnly(self._challenges)]),
            Section("Why small subsets are enough", [Prose(proof(problem), "proof")]),
            Section("What it costs", [Prose(OUTLOOK)]),
        ]
        if problem is not self._raw:
            slot = PageOnly(lambda: tag("div", data_standardising=""))
            sections.insert(1, Section("First step: standardise", [Prose(STANDARDISING), slot]))
        title = f"{statement(type(problem)).title} at a wide margin: trying all small subsets"
        return Outline(title, [PageOnly(self._figures), instance], sections)

    def _challenges(self) -> Html:
        """Each is at the widest of some margins that leaves something to find."""
        moving = map(self._moving_challenge, range(_FIRST_SHOWN // 2, 0, -1))
        picking = map(self._picking_challenge, range(_FIRST_SHOWN, 0, -1))
        return challenge_list(
            x for kind in (moving, picking) for x in islice(filter(None, kind), 1)
        )

    def _moving_challenge(self, position: int) -> Challenge | None:
        problem, best = self._problem, self._rows[position].with_margin
        start = min(poor_solutions(best.solution), key=lambda x: problem.count(x, best.margin))
        if problem.count(start, best.margin) >= best.count:
            return None
        return Challenge(
            f"Move the {solution_noun(type(problem))} until its count with the margin "
            f"{float(best.margin):g} is {best.count}.",
            tag("p", f"One that does it: {best.solution_words}."),
            "withMargin",
            best.count,
            entries(problem, start),
            "The count with the margin is {}.",
            "You have it. Without the margin, it may count even more.",
            step=position,
        )

    def _picking_challenge(self, position: int) -> Challenge | None:
        best, bound, k, tried, leader = self._rows[position]
        worst = min(self._subsets[:tried], key=self._score)
        if self._score(worst) >= bound:
            return None
        numbers = ", ".join(str(self._kept[i] + 1) for i in leader.items)
        return Challenge(
            f"With the margin {float(best.margin):g}, the best count is {bound}. Click on at most "
            f"{k} points whose proposal counts at least {bound}.",
            tag("p", f"The subset {{{numbers}}} achieves {self._score(leader)}."),
            "subset",
            bound,
            self._subsets.index(worst),
            "The proposal counts {}.",
            "That is how the algorithm succeeds: it tries this subset too.",
            "No solution gets all of this subset right.",
            step=position,
        )

    def _figures(self) -> Html:
        row = self._rows[_FIRST_SHOWN]
        proposal = self._proposals[row.leader.proposal or 0].solution
        pictures = [
            stage_picture(row.with_margin, "Best with the margin"),
            stage_picture(
                replace(self._rows[0].with_margin, solution=proposal),
                f"Best proposal for k = {row.k}",
            ),
            stage_picture(self._rows[0].with_margin, "Best of all"),
        ]
        still = figures(list(map(figure, pictures)), "three")
        slot = tag("div", still, data_subsets="")
        key = legend([stage_model(row.with_margin)], "lit", "dashed", "pale")
        return join(slot, when_live(key, prose.typeset(TRY_IT)))

    def _model(self) -> dict[str, Any]:
        problem, best = self._problem, self._rows[0].with_margin
        margins = [
            {"margin": margin_model(stage.margin), "solution": entries(problem, stage.solution)}
            | {"bound": str(bound), "k": k, "tried": tried}
            for stage, bound, k, tried, _ in self._rows
        ]
        # Whatever a picture's coordinates, a point is described as the table has it.
        as_given = replace(best, problem=self._raw)
        rows = {
            "numbers": (self._kept + 1).tolist(),
            "texts": list(map(as_given.item, range(len(problem)))),
        }
        model = {
            "problem": stage_model(best) | rows,
            "noun": solution_noun(type(problem)),
            "subsets": self._subsets,
            "proposals": [
                {"solution": entries(problem, one.solution), "count": str(one.score)}
                for one in self._proposals
            ],
            "margins": margins,
            "start": _FIRST_SHOWN,
        }
        if problem is not self._raw:
            step = model["standardising"] = chain_model(work(Standardise(), self._raw, 0, None))
            for stage in step["stages"]:
                stage.update(rows)
        return model

    def __repr__(self) -> str:
        return f"MarginExplanation(on {self._problem!r})"


def explain_margins(
    problem: Problem | None = None, *, standardize: bool | None = None
) -> MarginExplanation:
    """Teach A_k on points in the plane: its subsets, and what it achieves at each margin.

    Args:
        problem: A BSH, BSHH, BSHem, DHem or DOB in two dimensions. Of more than 50 points, 50 are
            taken, and the lesson names the others. Without a problem, a small BSH.
        standardize: For BSH: first give each column the mean 0 and the deviation 1. By default
            that is done if the columns are in raw units, such as years and dollars.

    >>> lesson = explain_margins().to_dict()
    >>> all(row["opt_mu"] <= row["achieved"] <= lesson["optimum"] for row in lesson["rows"])
    True
    """
    given = geometric(planar_example() if problem is None else problem)
    if given.dimension != 2:
        raise InputError(
            f"this lesson needs points in the plane, not {given!r}: choose two columns"
        )
    if isinstance(given, DOB) and given.of_rays:
        raise InputError("this lesson takes a DOB of points, not of rays: give it the DHem")
    return MarginExplanation(given, has_raw_units(given) if standardize is None else standardize)


def _sample(table: GeometricProblem) -> np.ndarray:
    """The rows that the lesson uses. Each class has its part of them, and at least a few."""
    if len(table) <= _MOST_POINTS:
        return np.arange(len(table))
    is_positive = getattr(table, "labels", np.ones(len(table))) > 0
    few, many = sorted((np.flatnonzero(is_positive), np.flatnonzero(~is_positive)), key=len)
    size = min(len(few), max(5, round(_MOST_POINTS * len(few) / len(table))))
    parts = (
        rows[np.linspace(0, len(rows) - 1, k).astype(int)]
        for rows, k in ((few, size), (many, _MOST_POINTS - size))
    )
    return np.sort(np.concatenate(list(parts)))

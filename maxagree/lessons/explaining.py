"""`explain`, and the explanation that it returns."""

from __future__ import annotations

import math
from functools import cached_property
from inspect import cleandoc
from typing import Any

from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.formats.documents import solution_to_dict
from maxagree.lessons.chain_figures import Figures
from maxagree.lessons.chain_text import chain_outline
from maxagree.lessons.examples import example
from maxagree.lessons.model import MOST_ITEMS
from maxagree.lessons.outline import Outline
from maxagree.lessons.page import Lesson
from maxagree.lessons.working import Stage, Working, has_raw_units, work
from maxagree.problems import BSH, Problem
from maxagree.problems.constraints import decline
from maxagree.problems.meaning import overrides
from maxagree.reductions import Lift, Reduction, Standardise
from maxagree.verification.verifying import check_takes


class Explanation(Lesson):
    """A chain taught on one instance. Print it, show it in a notebook, or save it as a page."""

    def __init__(self, working: Working) -> None:
        self._working, self._figures = working, Figures(working)

    @property
    def faults(self) -> list[str]:
        """Why `verify` refutes steps of your own, in a line for each wrong step."""
        return [f"{one.reduction.name}: {one.reason}" for one in self._working.refutations]

    @cached_property
    def _outline(self) -> Outline:
        return chain_outline(self._working, self._figures)

    def _model(self) -> dict[str, Any] | None:
        return self._figures.model if any(self._figures.model["stages"]) else None

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values, as `maxagree explain --json` prints them."""
        working, chain = self._working, self._working.reduced.reduction
        texts = ("name", "title", "citation", "idea", "construction", "proof")
        steps = [
            {key: cleandoc(getattr(step.reduction, key)) for key in texts}
            | {"guarantee": str(step.guarantee), "before": _stage(before), "after": _stage(after)}
            for step, before, after in zip(
                working.reduced.steps, working.forward, working.forward[1:], strict=False
            )
        ]
        bound = working.start.bound
        solved = {
            "status": working.start.status,
            "bound": None if bound in (math.inf, -math.inf) else bound,
        }
        return {
            "source": chain.source.name,
            "target": chain.target.name,
            "guarantee": str(chain.guarantee),
            "start": _stage(working.forward[0]) | solved,
            "steps": steps,
            "target_solved": working.far_end is not None,
            "back": [_stage(stage) for stage in working.back],
            "notes": list(working.notes),
            "faults": self.faults,
        }

    def __repr__(self) -> str:
        reduced = self._working.reduced
        return f"Explanation({reduced.reduction.route}, on {reduced.source!r})"


def explain(
    reduction: Reduction,
    problem: Problem | None = None,
    margin: Any = None,
    *,
    time_limit: float | None = None,
    standardize: bool | None = None,
) -> Explanation:
    """Teach a chain: each step's idea, construction and proof, on an instance that is worked.

    The instance is solved, its solution goes forward step by step, and a solution of the last
    instance comes back. Every count is made exactly, on the instance that it belongs to. A step
    of your own is verified, and the lesson on a wrong one begins with the counterexample.

    Args:
        reduction: A single reduction or a chain, such as `chain("max2sat", "dob")`.
        problem: The instance. Without one, a small instance that can be drawn at every step.
        margin: The source's margin. The default is 0, or 1/5 for a chain that relaxes it.
        time_limit: In seconds, pictures included. Without it, each search gets 2 seconds.
        standardize: For BSH: begin with the step `Standardise`. By default that is done before a
            lift without a margin, if the columns are in raw units such as years and dollars.

    >>> from maxagree import chain
    >>> lesson = explain(chain("max2sat", "bsh")).to_dict()
    >>> lesson["start"]["count"], lesson["steps"][0]["after"]["count"]
    (3, 21)
    """
    decline(problem, "explain")
    check_takes("explain", reduction, problem)
    if problem is None:
        problem = example(reduction)
    if margin is None:
        margin = "1/5" if reduction.guarantee.margins == "relaxed" else 0
    steps = [type(step) for step in reduction.reductions]
    if standardize is None:
        is_drawn = steps[:1] == [Lift] and len(problem) <= MOST_ITEMS
        standardize = is_drawn and not Margin.of(margin) and has_raw_units(problem)
    if standardize and reduction.source is not BSH:
        raise InputError(f"only a BSH can be standardised, not a {reduction.source.__name__}")
    if standardize and steps[:1] != [Standardise]:
        reduction = Standardise() >> reduction
    return Explanation(work(reduction, problem, margin, time_limit))


def _stage(stage: Stage) -> dict[str, Any]:
    has_dimension = overrides(stage.problem, Problem, "dimension")
    return {
        "problem": stage.problem.name,
        "size": stage.problem.stated_size,
        "dimension": stage.problem.dimension if has_dimension else None,
        "margin": str(stage.margin),
        "count": stage.count if stage.is_feasible else None,
        "solution": solution_to_dict(stage.solution),
    }

"""A failure that is small enough to read, and that can be saved and run again."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import singledispatch
from typing import Any

import numpy as np

from maxagree.display.canvas import label
from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.exact.numbers import quoted
from maxagree.files import FilePath
from maxagree.formats import documents
from maxagree.formats.instance_documents import problem_from_dict, problem_to_dict
from maxagree.formats.json_objects import VERSION, check_format, member, read_json
from maxagree.formats.source import naming
from maxagree.formats.writing import save
from maxagree.problems import DOB, Formula, GeometricProblem, LabelledProblem, MaxCut, Problem
from maxagree.reductions import Reduction
from maxagree.reductions.routes import named
from maxagree.solvers.budget import Budget
from maxagree.verification.claims import findings_of
from maxagree.verification.findings import Finding
from maxagree.verification.optima import Optima, seconds_for_each
from maxagree.verification.report import Report, StepReport
from maxagree.verification.samples import SMALL
from maxagree.verification.shrinking import shrink
from maxagree.verification.trial import Trial
from maxagree.verification.watchdog import Overdue, supervise

_FORMAT = "maxagree-counterexample"
_SHRINKING_TIME_LIMIT = 1  # seconds for each optimum
_MOST_SHOWN = 12  # items
_MOST_CHARACTERS = 2000
_ABOUT_OPTIMA = ("answer", "opt", "relative error", "legality")
_WITH_MARGIN = ("instance", "opt_mu", "legality", "forward with margin", "back with margin")


@dataclass(frozen=True)
class Counterexample:
    """An instance on which one reduction breaks a claim, with the solution that shows it."""

    reduction: Reduction
    problem: Problem
    margin: Margin
    finding: Finding
    literal: bool = False
    image: str = field(default="", compare=False)
    """What the reduction makes of the instance, as text."""

    def replay(
        self, reduction: Reduction | None = None, *, time_limit: float | None = None
    ) -> Report:
        """Test this instance and solution again, on the same reduction or on a mended one."""
        reduction = self.reduction if reduction is None else reduction
        if not isinstance(reduction, Reduction) or len(reduction.reductions) != 1:
            raise InputError(f"replay takes a single reduction, not {quoted(reduction)}")
        if not isinstance(self.problem, reduction.source):
            raise InputError(f"{reduction.name} does not take {self.problem!r}")
        hints = [] if self.finding.solution is None else [self.finding.solution]
        budget = Budget(time_limit)
        optima = Optima(seconds_for_each(time_limit, 1))
        trial = Trial(reduction, self.problem, self.margin, optima, self.literal, tuple(hints))
        try:
            findings = supervise(lambda: _replayed(trial, self.finding.claim), budget)
        except Overdue as late:
            findings = (Finding("instance", "undecided", str(late)),)
        failures = [finding for finding in findings if finding.status == "failed"]
        failures.sort(key=lambda finding: finding.claim != self.finding.claim)
        again = replace(self, reduction=reduction, finding=failures[0]) if failures else None
        return Report(reduction, (StepReport(reduction, findings, again),))

    def to_dict(self) -> dict[str, Any]:
        solution = self.finding.solution
        return {
            "format": _FORMAT,
            "version": VERSION,
            "reduction": self.reduction.name,
            "claim": self.finding.claim,
            "detail": self.finding.detail,
            "margin": str(self.margin),
            "literal": self.literal,
            "source": problem_to_dict(self.problem),
            "solution": None if solution is None else documents.solution_to_dict(solution),
        }

    def save(self, path: FilePath) -> None:
        """Write it as JSON. The file names the reduction, and holds no code."""
        save(path, json.dumps(self.to_dict()) + "\n")

    @staticmethod
    def load(path: FilePath, *, extra: Iterable[Reduction] = ()) -> Counterexample:
        """Read what `save` wrote. `extra` has the reduction in it, if that is your own."""
        document = read_json(path)
        with naming(path):
            check_format(document, _FORMAT)
            solution = member(document, "solution", dict, None)
            finding = Finding(
                member(document, "claim", str),
                "failed",
                member(document, "detail", str),
                None if solution is None else documents.solution_from_dict(solution),
            )
            return Counterexample(
                named(member(document, "reduction", str), extra=extra),
                problem_from_dict(member(document, "source", dict)),
                Margin.of(member(document, "margin", str)),
                finding,
                member(document, "literal", bool),
            )

    def __str__(self) -> str:
        margin = f" at the {'literal ' * self.literal}margin {self.margin}" if self.margin else ""
        return (
            f"counterexample: {_spelled_out(self.problem)}{margin}\n"
            f"  {self.finding.claim}: {self.finding.detail}"
        )


def _replayed(trial: Trial, claim: str) -> tuple[Finding, ...]:
    """If a map fails again on a large instance, there is no need to search for its optima."""
    if _is_large(trial.source) and not claim.startswith(_ABOUT_OPTIMA):
        findings = tuple(findings_of(replace(trial, optima=None)))
        if any((finding.claim, finding.status) == (claim, "failed") for finding in findings):
            return findings
    return tuple(findings_of(trial))


def _is_large(problem: Problem) -> bool:
    return not hasattr(problem, "_per_item") or max(len(problem), problem.dimension) > SMALL


def counterexamples(trial: Trial, findings: list[Finding]) -> Iterator[Counterexample]:
    """For a trial that failed: its own instance, in case time runs out, and then a shrunk one."""
    failures = [finding for finding in findings if finding.status == "failed"]
    # A claim about solutions can be tested on a large instance, as it needs no optimum.
    about_maps = [finding for finding in failures if finding.claim.startswith(("forward", "back"))]
    failure = (about_maps or failures)[0]
    margin = trial.margin if failure.claim in _WITH_MARGIN else Margin.of(0)
    yield Counterexample(trial.reduction, trial.source, margin, failure, trial.literal)
    optima = Optima(_SHRINKING_TIME_LIMIT, engines=False)

    def fails(candidate: Problem) -> bool:
        nonlocal failure
        hints = [] if failure.solution is None else [failure.solution]
        # The failing solution is known, so a large candidate needs no search for another.
        needs_optimum = trial.optima and not candidate.counted_items
        brief = bool(about_maps) and _is_large(candidate) and not needs_optimum
        cheap = optima if not about_maps or (trial.optima and not brief) else None
        again = replace(
            trial,
            source=candidate,
            margin=margin,
            optima=cheap,
            hints=tuple(hints),
            seed=0,
            brief=brief,
            exhaustive=trial.exhaustive if cheap or candidate.counted_items == 1 else 0,
        )
        try:
            found = next(findings_of(again, only=failure.claim), None)
        except Exception:  # It is declined, or has lost a row that its own class needs.
            return False
        if found is None or (found.claim, found.status) != (failure.claim, "failed"):
            return False
        failure = found
        return True

    # A search has grown this instance just until it broke the limit, and each optimum is dear.
    is_extreme = failure.claim == "relative error" and trial.hints
    problem = trial.source if is_extreme else shrink(trial.source, fails)
    image = replace(trial, source=problem, margin=margin).image()
    shown = _spelled_out(image[0]) if image else ""
    yield Counterexample(trial.reduction, problem, margin, failure, trial.literal, shown)


def _spelled_out(problem: Problem) -> str:
    """The call that builds a small problem."""
    if problem.counted_items > _MOST_SHOWN:
        return repr(problem)
    limits = ", ".join(map(repr, problem.constraints))
    return f"{type(problem).__name__}({_arguments(problem)})" + (
        limits and f".subject_to({limits})"
    )


@singledispatch
def _arguments(problem: Problem) -> str:
    return ", ".join(f"{name}={_value(value)}" for name, value in problem._data().items())


def _value(value: Any) -> str:
    if isinstance(value, Problem):
        return _spelled_out(value)
    if hasattr(value, "adj"):  # A networkx graph prints only its address.
        return f"nx.{type(value).__name__}({ {v: list(near) for v, near in value.adj.items()} })"
    return label(" ".join(repr(value).split()), _MOST_CHARACTERS)


@_arguments.register
def _point_arguments(problem: GeometricProblem) -> str:
    rows = [[int(x) if x.denominator == 1 else str(x) for x in row] for row in problem.points]
    more = f", {problem.labels.tolist()}" if isinstance(problem, LabelledProblem) else ""
    if isinstance(problem, DOB):
        more = ", of_rays=True" if problem.of_rays else f", radius='{problem.radius}'"
    return f"{rows}{more}{_weights(problem)}"


@_arguments.register
def _formula_arguments(problem: Formula) -> str:
    return f"{problem.n}, {problem.clauses.tolist()}{_weights(problem)}"


@_arguments.register
def _graph_arguments(problem: MaxCut) -> str:
    weights = problem.weights * np.sign(problem.literals).prod(axis=1)
    edges = zip(problem.edges.tolist(), weights.tolist(), strict=True)
    return f"nx.MultiGraph({[(u, v, {'weight': w}) for (u, v), w in edges]})"


def _weights(problem: Problem) -> str:
    return f", weights={problem.weights.tolist()}" if problem.size > len(problem) else ""

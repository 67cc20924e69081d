"""What `verify` found."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from maxagree.display.document import Badge, Details, Document, Facts, Lines, PageOnly, Prose, Table
from maxagree.display.promises import promise
from maxagree.errors import InputError
from maxagree.reductions import Reduction
from maxagree.verification.findings import RULES, STATUSES, Finding, Status

_PROVED = ", and proved"
_MOODS: dict[Status, Any] = {"passed": "good", "undecided": "open", "failed": "bad"}


def worst(parts: Iterable[Finding | StepReport]) -> Status:
    return max((part.status for part in parts), key=STATUSES.index, default="passed")


class _Findings(Table):
    """A terminal needs no header here, and the same columns for every step."""

    def text(self) -> str:
        rows: Any = self.rows[1:]
        return "\n".join(f"{badge.word:<10} {claim:<20} {detail}" for badge, claim, detail in rows)


@dataclass(frozen=True)
class StepReport:
    """One step of a chain: a finding for each claim, and a counterexample if one failed."""

    reduction: Reduction
    findings: tuple[Finding, ...]
    counterexample: Any = None
    """A `Counterexample`, or None."""
    proved: bool = False
    """Whether the step is a `Gadget` whose promise was proved for every instance that it takes."""
    tested: tuple[str, ...] = ()
    """What the findings rest on, in sentences."""
    untested: tuple[str, ...] = ()
    """What they say nothing about."""
    brief: bool = False
    """Whether the text leaves those two out, as findings on one instance need neither."""
    unproved: str = ""
    """Why a `Gadget` was only tested."""
    declined: int = 0
    """The number of samples, or of a gadget's kinds of item, that were declined."""

    @property
    def status(self) -> Status:
        return worst(self.findings)

    def _part(self, folded: bool = False) -> Details:
        step = self.reduction
        badge = Badge(self.status, _MOODS[self.status])
        rows = [(Badge(f.status, _MOODS[f.status]), f.claim, f.detail) for f in self.findings]
        scope = [("tested", text) for text in self.tested]
        scope += [("not tested", text) for text in self.untested]
        scope += [("not proved", self.unproved)] if self.unproved else []
        shown = str(self.counterexample or "").splitlines()
        if self.counterexample and self.counterexample.image:
            shown.append(f"its image: {self.counterexample.image}")
        if self.counterexample and (rule := RULES.get(self.counterexample.finding.claim)):
            shown.append(f"the broken condition: {rule}")
        parts = [
            Lines([f"promises {step.guarantee}"]),
            PageOnly(lambda: Prose(promise(step.guarantee, step.source, step.target)).html()),
            _Findings([("status", "claim", "detail"), *rows]),
            PageOnly(Facts(scope).html) if self.brief else Facts(scope),
            Lines(shown),
        ]
        summary = [f"{step.route} ({step.name}): ", badge, _PROVED if self.proved else ""]
        return Details(summary, parts, folded and self.status == "passed")

    def __str__(self) -> str:
        return self._part().text()

    def _repr_html_(self) -> str:
        return Document(self.reduction.route, [self._part()]).html()


@dataclass(frozen=True, repr=False)
class Report:
    """The steps of a chain, each `passed`, `undecided` or `failed`."""

    reduction: Reduction
    steps: tuple[StepReport, ...]

    @property
    def status(self) -> Status:
        """That of the worst step."""
        return worst(self.steps)

    @property
    def ok(self) -> bool:
        """Whether every step passed. An undecided step has not."""
        return self.status == "passed"

    @property
    def proved(self) -> bool:
        """Whether every step is proved for all instances, and not only tested on some."""
        return all(step.proved for step in self.steps)

    @property
    def reason(self) -> str:
        """Why the report did not pass, in one line. It is empty if it did."""
        findings = (finding for step in self.steps for finding in step.findings)
        first = next((f for f in findings if f.status == self.status != "passed"), None)
        return f"{first.claim}: {first.detail}" if first else ""

    @property
    def counterexample(self) -> Any:
        """That of the first step that failed."""
        return next((step.counterexample for step in self.steps if step.counterexample), None)

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values, as `maxagree verify --json` prints them."""
        steps = [
            {
                "reduction": step.reduction.name,
                "source": step.reduction.source.name,
                "target": step.reduction.target.name,
                "guarantee": str(step.reduction.guarantee),
                "status": step.status,
                "proved": step.proved,
                "unproved": step.unproved,
                "tested": list(step.tested),
                "untested": list(step.untested),
                "findings": [
                    {"claim": f.claim, "status": f.status, "detail": f.detail}
                    for f in step.findings
                ],
                "counterexample": _saved(step.counterexample),
            }
            for step in self.steps
        ]
        return {"ok": self.ok, "status": self.status, "proved": self.proved, "steps": steps}

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return "\n\n".join([*map(str, self.steps), f"{self.reduction.route}: {self._tally()}"])

    def _repr_html_(self) -> str:
        steps = [step._part(folded=len(self.steps) > 1) for step in self.steps]
        return Document(f"{self.reduction.route}: {self._tally()}", steps).html()

    def __repr__(self) -> str:
        return f"Report({self.reduction.route}: {self._tally()})"

    def _tally(self) -> str:
        statuses = [step.status for step in self.steps]
        if self.ok:
            return "passed" + (_PROVED if self.proved and self.steps else "")
        tally = (f"{statuses.count(status)} {status}" for status in STATUSES if status in statuses)
        return f"{self.status} (steps: {', '.join(tally)})"


def _saved(counterexample: Any) -> dict[str, Any] | None:
    try:
        return counterexample and counterexample.to_dict()
    except InputError:  # No file can hold this data, but the finding still stands.
        return None

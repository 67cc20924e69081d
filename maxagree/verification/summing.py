"""From the findings on many instances to a few lines."""

from collections.abc import Iterator
from dataclasses import replace

from maxagree.problems import GeometricProblem
from maxagree.verification.findings import STATUSES, Finding
from maxagree.verification.report import worst
from maxagree.verification.trial import Trial


def tested(trials: list[Trial]) -> Iterator[str]:
    if solved := [trial for trial in trials if trial.optima]:
        yield f"the optima on {_extent(solved)}"
    if complete := [trial for trial in trials if "back" in trial.complete]:
        yield f"the way back from every solution on {_extent(complete)}"
    if trials:
        yield f"the solution maps on {_extent(trials)}"


def _extent(trials: list[Trial]) -> str:
    """Such as `40 instances of up to 7 points in up to 5 dimensions`."""
    sources = [trial.source for trial in trials]
    text = f"{len(sources)} instances" if len(sources) > 1 else "1 instance"
    if not hasattr(sources[0], "_per_item"):
        return text
    unit = "dimensions" if isinstance(sources[0], GeometricProblem) else "variables"
    items, dimension = max(map(len, sources)), max(source.dimension for source in sources)
    return f"{text} of up to {items} {sources[0].items} and {dimension} {unit}"


def summary(results: list[Finding]) -> Finding:
    """One finding for the same claim on many instances."""
    status = worst(results)
    alike = [result for result in results if result.status == status]
    tally = f"{len(alike)} of {len(results)} instances"
    return replace(alike[0], detail=tally if status == "passed" else f"{tally}: {alike[0].detail}")


def of_parts(found: dict[str, list[Finding]]) -> Finding:
    summaries = [summary(results) for results in found.values()]
    first = max(summaries, key=lambda s: STATUSES.index(s.status))
    if first.status != "passed":
        return Finding("samples", first.status, f"{first.claim}, on {first.detail}")
    parts = len(found["instance"])
    return Finding("samples", "passed", f"every claim, on {parts} small parts of the instance")

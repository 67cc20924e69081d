"""Whether a reduction's output and running time stay polynomial as its instances grow.

Counts cannot show this: a map that solves its instance by brute force keeps every promise. Sizes
rise in small steps, so that exponential growth is seen long before it exhausts the memory.
"""

from __future__ import annotations

import pickle
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from maxagree.reductions import NotApplicable
from maxagree.solvers.solving import solve
from maxagree.verification.findings import Finding
from maxagree.verification.trial import Trial

_SIZES = (*range(2, 24, 2), *range(24, 48, 4), 48, 56, 64, 80, 96, 128)
_ATTEMPTS = 10  # To draw an instance that is not declined.
_PROFILED = 8  # After this number of sizes, the calls that the maps make are looked at.
_ENOUGH = 32  # A slow polynomial is not followed further than this size.
_STEEPEST = 45
"""The most that a cost may grow when the size doubles. That allows the fifth power, with noise."""
_LEAST_SECONDS, _LEAST_BYTES = 0.05, 50_000  # Smaller costs are mostly noise and overhead.
_QUICK_SECONDS = 0.2  # Maps that take less at the last size are tried on larger ones.
_GROWN = 4  # An instance that grows this much is no longer held by an image of the same length.
_TICK = 0.016  # Some systems measure processor time in such steps, and so report 0.
_MOST_SECONDS, _MOST_BYTES = 1, 20_000_000


class _Cost(NamedTuple):
    size: int
    seconds: float
    output: int
    """The length of the target and of a solution of each side, in bytes."""
    source: int
    image: int


class Growth(NamedTuple):
    finding: Finding
    suspect: bool = False
    """Whether the reduction seems not to be polynomial, as opposed to not having been watched."""
    broken: Trial | None = None
    """The trial on which a map raised an error."""
    has_room: bool = False
    """Whether the maps are so quick that still larger instances can be afforded."""


def growth(trial_of: Callable[[int], Trial]) -> Growth:
    costs: list[_Cost] = []
    is_karp = False
    for size in _SIZES:
        trial = _accepted(trial_of, size)
        if trial is None:
            continue
        is_karp = trial.reduction.guarantee.is_karp
        try:
            if len(costs) == _PROFILED and _calls_solve(trial):
                return Growth(_undecided("a map calls solve, which no reduction may"), suspect=True)
            cost = _cost(size, trial)
        except Exception:
            return Growth(_undecided(f"a map misbehaved at the size {size}"), broken=trial)
        half = next((c for c in costs if 2 * c.size >= size), cost)
        # One slow call may have paid for an import, or for collecting garbage. That must not make
        # a reduction look steep, nor cost a quick one its largest samples.
        lacks_room = size == _SIZES[-1] and _QUICK_SECONDS <= cost.seconds < _MOST_SECONDS
        if lacks_room or _too_steep(half, cost):
            cost = min(cost, _cost(size, trial), _cost(size, trial))
        if steep := _too_steep(half, cost):
            return Growth(_undecided(f"{steep}, which looks exponential"), suspect=True)
        costs.append(cost)
        if size >= _ENOUGH and (cost.seconds > _MOST_SECONDS or cost.output > _MOST_BYTES):
            break
    if not costs or costs[-1].size < _ENOUGH:
        reached = f" past the size {costs[-1].size}" if costs else ""
        return Growth(_undecided(f"every instance{reached} was declined, so it cannot be watched"))
    images, sources = [cost.image for cost in costs], [cost.source for cost in costs]
    if is_karp and max(images) < 2 * min(images) and max(sources) > _GROWN * min(sources):
        detail = "the images do not grow with the instances, so the map seems to solve those"
        return Growth(_undecided(detail), suspect=True)
    detail = f"time and output look polynomial up to the size {costs[-1].size}"
    has_room = costs[-1].size == _SIZES[-1] and costs[-1].seconds < _QUICK_SECONDS
    return Growth(Finding("growth", "passed", detail), has_room=has_room)


def _too_steep(half: _Cost, cost: _Cost) -> str:
    sizes = f"from the size {half.size} to {cost.size}"
    if cost.output > max(_LEAST_BYTES, _STEEPEST * half.output):
        return f"{sizes}, the output grows {cost.output / half.output:.0f} times"
    if cost.seconds > max(_LEAST_SECONDS, _STEEPEST * half.seconds):
        return f"{sizes}, the time grows {cost.seconds / half.seconds:.0f} times"
    return ""


def _undecided(detail: str) -> Finding:
    """No measurement proves that growth is exponential, so this claim never fails."""
    return Finding("growth", "undecided", detail)


def _accepted(trial_of: Callable[[int], Trial], size: int) -> Trial | None:
    for _ in range(_ATTEMPTS):
        with suppress(NotApplicable):
            trial = trial_of(size)
            trial.image()
            return trial
    return None


def _cost(size: int, trial: Trial) -> _Cost:
    """The processor time of all the maps. Finding the solutions to give them is not charged."""
    calls = trial.maps()
    began = time.thread_time()
    results = [call() for call in calls]
    seconds = time.thread_time() - began or _TICK
    source, image = (_length(side._data()) for side in (trial.source, trial.step.target))
    return _Cost(size, seconds, image + _length(results[1:]), source, image)


def _calls_solve(trial: Trial) -> bool:
    """A fast solver gets through easy samples so quickly that no timing would give it away."""
    seen, calls, usual = set(), trial.maps(), sys.getprofile()
    sys.setprofile(lambda frame, event, argument: seen.add(frame.f_code is solve.__code__))
    try:
        for call in calls:
            call()
    finally:
        sys.setprofile(usual)
    return True in seen


def _length(data: Any) -> int:
    try:
        return len(pickle.dumps(data))
    except (pickle.PicklingError, TypeError, AttributeError):
        return len(repr(data))

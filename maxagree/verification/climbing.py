"""Local searches for the instances that put a promise to the test, and that chance seldom draws."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from fractions import Fraction
from functools import partial
from itertools import chain, islice
from math import inf
from random import Random
from typing import Any, NamedTuple

from maxagree.problems import Decision, Problem, Subsets
from maxagree.problems.objective import sign
from maxagree.reductions import Reduction, Term
from maxagree.reductions.base import NO_MARGIN
from maxagree.solvers.enumeration import builds_a_list, enumerable
from maxagree.verification.changing import Changes, Specimen, shape_of
from maxagree.verification.findings import Finding, Status
from maxagree.verification.optima import Optima
from maxagree.verification.probes import good_subset
from maxagree.verification.trial import CALL_SECONDS
from maxagree.verification.watchdog import watched

Score = Callable[[Any], Any]
"""A comparable number or tuple for an instance, where more is better. None rules it out."""

_MOST_COUNTED = 1024  # The solutions of an instance that is enumerated at each step of a search.
_SMALL_NUMBER = 32  # A larger number in an instance is taken for a weight, and not for a size.
_REPLAYED_SIZES, _EDITED_SIZES = (3, 4, 5, 2, 6, 7, 4), (3, 3, 4, 2, 3, 4, 5, 6, 7, 8, 9)
_VARIETY_STEPS = 100
_RATIO_SIZES = (*range(2, 10), 11, 13, 16, 20, 25, 32, 40, 50, 64, 80, 100, 130)
_CLIMBED = 9  # Up to this size the search for a ratio starts afresh. Past it, it grows the best.
_DRAWS, _STEPS, _GROWTHS = 10, 60, 10
_PATIENCE = 3  # The sizes in a row at which the ratio may fail to grow.
_SECONDS = 4  # Of processor time, for one search.
_GLANCE = 0.1  # Seconds for an optimum that guides a search.


class Variety:
    """The optima that were seen, by the shape of their instance. For a `Decision`, the answers."""

    def __init__(self) -> None:
        self.seen: dict[Hashable, dict[Any, list[Problem]]] = defaultdict(lambda: defaultdict(list))

    def add(self, problem: Problem, optimum: Any) -> list[Problem]:
        """Returns the last instance of each other optimum that has this shape."""
        shape = {} if isinstance(problem, Decision) else shape_of(problem)
        has_parts = any("(" in key for key in shape)
        key = tuple(
            x for name, x in shape.items() if has_parts and ("(" in name or x < _SMALL_NUMBER)
        )
        self.seen[key][optimum].append(problem)
        return [group[-1] for other, group in self.seen[key].items() if other != optimum]

    @property
    def contrasts(self) -> int:
        """How many instances have another optimum than most of their shape."""
        sizes = [sorted(map(len, optima.values())) for optima in self.seen.values()]
        return sum(sum(groups[:-1]) for groups in sizes)

    def finding(self, kind: type[Problem]) -> Finding:
        status: Status = "passed" if self.contrasts else "undecided"
        if issubclass(kind, Decision):
            yes, no = (len(self.seen[()][answer]) for answer in (1, None))
            detail = f"{yes} yes-instances and {no} no-instances were tested"
        elif self.contrasts:
            detail = "instances of the same sizes with different optima were tested"
        else:
            detail = "on all instances that were tested, the sizes alone give the optimum"
        advice = f"; a search found no others, so let {kind.__name__}.random draw some small ones"
        return Finding("variety", status, detail if self.contrasts else detail + advice)


def contrasting(changes: Changes, may_edit: bool) -> Iterator[Problem]:
    """Pairs of instances that look alike but have different optima, or different answers.

    An instance with few optimal solutions is one change away from another optimum, and one that has
    no solution is likeliest to gain one by losing rows. So those are what each climb makes for.
    """
    deadline = time.process_time() + _SECONDS
    for size in _EDITED_SIZES if may_edit else _REPLAYED_SIZES:
        variety, start = Variety(), [changes.drawn(size)]
        for score, specimen in _climb(start, _tightness, changes, may_edit, _VARIETY_STEPS):
            if time.process_time() > deadline:
                return
            if others := variety.add(specimen.problem, score.optimum):
                yield from (others[0], specimen.problem)
                break


def borderline(changes: Changes, sizes: Iterable[int]) -> Iterator[Specimen]:
    """For each size, a yes-instance and a no-instance that differ in one choice of `random`.

    Most no-instances are so for many reasons, and stay so under a wrong map. These have few. They
    are found by bisection, between the choices that gave one answer and those that gave the other.
    """

    def answer(specimen: Specimen | None) -> bool | None:
        best = specimen and Optima(_GLANCE).of(specimen.problem, NO_MARGIN)
        return best.solution is not None if best and best.tight else None

    for size in sizes:
        ends: dict[bool | None, Any] = {}
        for specimen in map(changes.drawn, [size] * _DRAWS):
            ends[answer(specimen)] = specimen
            if None in ends or len(ends) == 2:
                break
        if ends.keys() != {True, False}:
            continue
        yes, no = ends[True].choices, ends[False].choices
        low, high = 0, len(yes)  # The number of choices that are taken from the yes-instance.
        while high - low > 1 and None not in ends:
            middle = (low + high) // 2
            mixed = changes.drawn(size, yes[:middle] + no[middle:])
            ends[is_yes := answer(mixed)] = mixed
            low, high = (low, middle) if is_yes else (middle, high)
        yield from (ends[False], ends[True])


def critical(changes: Changes, reduction: Reduction, sizes: Iterable[int]) -> Iterator[Specimen]:
    """Small instances of a `Decision` that have few solutions, or whose images have.

    A map that loses some solutions shows only on a yes-instance that has no others.
    """
    seen, deadline = set(), time.process_time() + _SECONDS / 2
    for size in sizes:
        start, scarcity = [changes.drawn(size)], partial(_scarcity, reduction)
        tight = (s for _, s in _climb(start, _tightness, changes, False, _DRAWS))
        lost = (s for score, s in _climb(start, scarcity, changes, False, _STEPS) if score == 1)
        for specimen in chain(tight, lost):
            if time.process_time() > deadline:
                return
            if (key := str(specimen.choices)) not in seen:
                seen.add(key)
                yield specimen


def extreme(changes: Changes, reduction: Reduction) -> Iterator[Problem]:
    """Instances that seem to break the guarantee's `floor` or `alpha`."""
    deadline = time.process_time() + _SECONDS
    best: tuple[Any, Specimen] | None = None
    stalled = 0
    for size in _RATIO_SIZES:
        starts = [changes.grown(best[1], size, i % 3 == 2) for i in range(_GROWTHS)] if best else []
        steps = _STEPS if size <= _CLIMBED else 0
        starts += [changes.drawn(size) for _ in range(_DRAWS if steps else 0)]
        before, record = best, 1
        for value, specimen in _climb(starts, partial(_strain, reduction), changes, True, steps):
            if time.process_time() > deadline:
                return
            if value > record:
                record = value
                yield specimen.problem
            if best is None or value >= best[0]:
                best = value, specimen
        stalled = 0 if best and (before is None or best[0] > before[0]) else stalled + 1
        if stalled >= _PATIENCE and not steps:
            return


def _climb(
    starts: Iterable[Specimen | None], score: Score, changes: Changes, may_edit: bool, steps: int
) -> Iterator[tuple[Any, Specimen]]:
    """Hill climbing from the best of the starts. It yields every instance that gets a score."""
    best: tuple[Any, Specimen] | None = None

    def candidates() -> Iterator[Specimen | None]:
        yield from starts
        for step in range(steps):
            if best:  # An edit ends the replays, so those come first.
                edits = may_edit and (step > steps // 3 or not best[1].choices)
                yield (edits and changes.edited(best[1])) or changes.redrawn(best[1])

    for specimen in filter(None, candidates()):
        try:
            with watched(CALL_SECONDS, partial("a search on {!r}".format, specimen.problem)):
                value = score(specimen.problem)
        except Exception:  # The instance is declined, or is one that its own class cannot handle.
            continue
        if value is not None:
            if best is None or value >= best[0]:
                best = value, specimen
            yield value, specimen


class _Tightness(NamedTuple):
    """Fewer optimal solutions are better, and then a shorter instance."""

    solutions: int
    length: int
    optimum: float


def _tightness(problem: Problem) -> _Tightness | None:
    solutions = list(islice(problem.solutions(), _MOST_COUNTED + 1))
    if len(solutions) > _MOST_COUNTED:
        return None
    values = [sign(problem) * problem.count(s) for s in solutions if problem.feasible(s)]
    best = max(values, default=None)
    optimal = 0 if best is None else values.count(best)
    return _Tightness(-optimal, -sum(shape_of(problem).values()), -inf if best is None else best)


def _scarcity(reduction: Reduction, problem: Problem) -> float | None:
    """For a yes-instance, the share of the image's solutions that are not accepted."""
    image = reduction.instance(problem)
    if not isinstance(image, Decision) or builds_a_list(type(image)):
        return None
    solutions = list(islice(image.solutions(), _MOST_COUNTED + 1))
    is_yes = any(map(problem.feasible, islice(problem.solutions(), _MOST_COUNTED)))
    if len(solutions) > _MOST_COUNTED or not is_yes:
        return None
    return 1 - sum(map(image.accepts, solutions)) / len(solutions)


def _strain(reduction: Reduction, problem: Problem) -> Any:
    """How near the instance comes to the floor or to alpha. Above 1 it breaks them."""
    promise = reduction.guarantee
    if isinstance(promise.assumes, Term) and not promise.assumes(problem):
        return None
    image, value = reduction.instance(problem), estimate(problem)[1]
    limits = [(promise.floor * problem.size, value)] if promise.floor else []
    if promise.alpha and promise.exact:
        limits.append((promise.scale * value + promise.offset_on(problem), promise.alpha * value))
    elif promise.alpha:
        limits.append((estimate(image)[1], promise.alpha * value))
    return max(Fraction(low) / high if high > 0 else 2 * (low > high) for low, high in limits)


def estimate(problem: Problem) -> tuple[Any, Any]:
    """A good solution and its value, after a moment's work."""
    if enumerable(problem) and not builds_a_list(type(problem)):
        listed = problem.solutions()
        if isinstance(listed, Subsets) and len(listed.elements) > _CLIMBED - 2:
            solution = good_subset(problem, listed.elements, Random(0))
            return solution, problem.count(solution)
    found = Optima(_GLANCE, engines=False).of(problem, NO_MARGIN)
    return found.solution, found.count

"""Which instances one step of a chain is tested on."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from random import Random
from typing import Any, NamedTuple

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted
from maxagree.problems import BooleanProblem, Decision, Problem
from maxagree.reductions import Chain, NotApplicable, Reduction
from maxagree.verification import samples
from maxagree.verification.trial import CALL_SECONDS
from maxagree.verification.watchdog import watched

USUAL_SAMPLES = 40
_FIRST = 13  # The awkward samples that come before the timing.
_LARGER = (8, 9, 10, 11, 12, 13, 14, 16, 20, 24, 33, 48, 65, 130)
_DIMENSIONS = (4, 5, 6, 7, 8, 9, 10, 11, 12, 17, 24, 33, 48, 70)
"""Each of the larger sizes is drawn in one of these dimensions, and also in a low one."""
_HUGE = ((30, 300), (270, 3), (1100, 3))
"""Items and dimensions beyond the usual sizes of a batch, and beyond an index of one byte."""


class Sample(NamedTuple):
    """How to draw an instance. It is drawn again if the reduction declines it."""

    size: int
    draw: Callable[[], Problem]
    ordinary: bool = False
    """Whether the instance has nothing that a reduction could fairly decline."""
    attempts: int = 12
    brief: bool = False
    """Whether only a few solutions are tried."""
    precious: bool = False
    """Whether it was searched for, and so its optima are worth the full time."""

    @staticmethod
    def of(problem: Problem, size: int, precious: bool = False) -> Sample:
        """An instance that is known already."""
        return Sample(size, lambda: problem, attempts=1, precious=precious)


class Plan:
    """The samples for one step. `before` is the chain that leads to it."""

    def __init__(self, single: Reduction, before: Chain, rng: Random) -> None:
        self._kind, self._carries = single.source, single.carries
        self._before, self._rng = before, rng
        self.built_in = samples.is_built_in(self._kind)

    def of_size(self, size: int, rng: Random | None = None) -> Problem:
        """An ordinary instance. If the class cannot draw one, it comes down the chain."""
        kind, rng = self._kind, rng or self._rng
        if not (samples.has_own_random(kind) or self.built_in or not len(self._before)):
            return self._down_the_chain(lambda first: random_instance(first, size, rng))
        return random_instance(kind, size, rng)

    def growing(self, size: int, rng: Random) -> Problem:
        """An ordinary instance in which the items and the dimension both grow with the size."""
        if not self.built_in:
            return self.of_size(size, rng)
        if issubclass(self._kind, BooleanProblem):
            return samples.draw(self._kind, 2 * size, size, rng)
        return samples.draw(self._kind, size, (size + 1) // 2, rng)

    def given(self, sizes: Sequence[int], count: int) -> Iterator[Sample]:
        """The user's sizes, each at least once, and the smallest first."""
        turns = range(max(count, len(sizes)))
        for size in sorted(sizes[turn % len(sizes)] for turn in turns):
            yield Sample(size, partial(self.of_size, size), ordinary=True)

    def small(self, count: int, most: int) -> Iterator[Sample]:
        """The first of the instances whose optima can be compared: most faults show on these."""
        if not self.built_in:
            # A `Decision` gets the other half of its samples from a search.
            count *= 1 if issubclass(self._kind, Decision) else 2
            yield from self.given(range(1, max(most, 1) + 1), count)
            return
        for turn in range(min(count, _FIRST)):
            yield Sample(0, partial(self._tiny, turn))
        for item in (
            *samples.single_items(self._kind, signed_edges=False),
            *samples.least_satisfiable(self._kind),
        ):
            yield Sample.of(item, len(item))
        yield from self.under_constraints(0)

    def under_constraints(self, count: int) -> Iterator[Sample]:
        """With no count, each is one item, on which a constraint that is a little loose shows."""
        for kind in self._carries * (math.ceil(count / 16) or 1) if self.built_in else ():
            items = 0 if count else 1
            yield Sample(items, partial(self._constrained, kind, items))

    def more_small(self, count: int, most: int) -> Iterator[Sample]:
        """The rest of those."""
        if not self.built_in:
            return
        for turn in range(_FIRST, count):
            yield Sample(0, partial(self._tiny, turn))
        yield from self.given(range(1, max(most, 1) + 1), count // 4)
        yield from self.under_constraints(count)

    def _constrained(self, kind: Any, items: int = 0) -> Problem:
        problem = samples.draw(self._kind, items, 2, self._rng) if items else self._tiny(0)
        return samples.constrained(problem, kind, self._rng)

    def huge(self) -> Iterator[Sample]:
        """A very wide instance, and two very long ones."""
        for items, dimension in _HUGE if self.built_in else ():
            draw = partial(samples.draw, self._kind, items, dimension, self._rng)
            yield Sample(items, draw, attempts=1, brief=True)

    def larger(self, count: int) -> Iterator[Sample]:
        """Instances for the solution maps alone. Fewer samples take fewer of the sizes."""
        stride = math.ceil(USUAL_SAMPLES / count)
        for size, dimension in list(zip(_LARGER, _DIMENSIONS, strict=True))[::stride]:
            yield Sample(size, partial(self.of_size, size), ordinary=True)
            if not self.built_in:
                yield Sample(size, partial(self.of_size, size), ordinary=True)
                continue
            draw = partial(samples.draw, self._kind, rng=self._rng, awkward=True)
            yield Sample(size, partial(self._awkward_at_first(draw), size, dimension))
            if issubclass(self._kind, BooleanProblem):
                # Few items, or few variables, leave so few solutions that all can be tried.
                yield Sample(size, partial(draw, 1, dimension, awkward=False))
                yield Sample(size, partial(draw, size, 1, awkward=size % 2 == 0))
        if self.built_in:
            for shape in samples.rare_shapes(self._kind, self._rng)[::stride]:
                yield Sample(_LARGER[0], shape, attempts=3)

    @staticmethod
    def _awkward_at_first(draw: Any) -> Callable[[int, int], Problem]:
        """Once an awkward instance has been declined, ordinary ones take its place."""
        first = iter([True])
        return lambda size, dimension: draw(size, dimension, awkward=next(first, False))

    def _tiny(self, turn: int) -> Problem:
        """Mostly instances of the step's own source; every eighth comes down the chain instead."""
        if turn % 8 == 7 and len(self._before) and samples.is_built_in(self._before.source):
            try:
                return self._down_the_chain(lambda first: samples.tiny(first, self._rng))
            except NotApplicable:
                pass
        return samples.tiny(self._kind, self._rng, extreme=turn % 8 == 4)

    def _down_the_chain(self, draw: Callable[[type[Problem]], Problem]) -> Problem:
        first = draw(self._before.source)
        try:
            with watched(CALL_SECONDS, lambda: f"{self._before.name} on {first!r}"):
                return self._before.apply(first).target
        except Exception as error:  # An earlier step declined or is broken, as its own report says.
            raise NotApplicable(f"an earlier step gave no instance: {error}") from error


def random_instance(kind: type[Problem], size: int, rng: Random) -> Problem:
    with watched(CALL_SECONDS, lambda: f"{kind.__name__}.random({size}, rng)"):
        try:
            problem = kind.random(size, rng)
        except InputError:
            raise
        except TypeError as error:
            raise InputError(
                f"{kind.__name__}.random must be a class method of (size, rng): {error}"
            ) from error
        except (ValueError, IndexError) as error:
            if size >= samples.SMALL:
                raise
            # No graph on one vertex has an edge, for example.
            raise NotApplicable(f"{kind.__name__}.random({size}, rng): {error}") from error
    if not isinstance(problem, kind):
        raise InputError(f"{kind.__name__}.random must return an instance, not {quoted(problem)}")
    return problem

"""Tables of solutions and of maps, by which a page moves although it cannot run a user's Python."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from itertools import chain, combinations, islice, product
from typing import Any, NamedTuple

import numpy as np

from maxagree.errors import InputError
from maxagree.lessons.working import Stage
from maxagree.problems import Assignment, Subsets

MOST_LISTED = 20_000  # That is every subset of 14 elements, or every order of 7.
MOST_ENTRIES = 60


class Listing:
    """Distinct solutions of one stage. The first is the one that the lesson follows."""

    def __init__(self, stage: Stage) -> None:
        self.problem, self.solutions = stage.problem, [stage.solution]
        self._indices = {_frozen(stage.solution): 0}
        self.is_complete = False
        if isinstance(stage.solution, Assignment) and len(stage.solution.values) > MOST_ENTRIES:
            return
        with suppress(InputError):  # Halfspaces and balls cannot be listed.
            candidates = self.problem.solutions()
            first = list(islice(candidates, MOST_LISTED + 1))
            self.is_complete = len(first) <= MOST_LISTED
            for solution in first if self.is_complete else _nearby(stage.solution, candidates):
                self.index(solution)

    def index(self, solution: Any) -> int:
        """Where the solution stands. A new one is added."""
        index = self._indices.setdefault(_frozen(solution), len(self.solutions))
        if index == len(self.solutions):
            self.solutions.append(solution)
        return index

    def table(self, mapping: Callable[[Any], Any], images: Listing) -> list[int | None]:
        """For each solution, the index of its image, or None if the map gives no solution."""
        return [images._image(mapping, solution) for solution in self.solutions]

    def _image(self, mapping: Callable[[Any], Any], solution: Any) -> int | None:
        with suppress(Exception):  # A map may fail in any way on a solution that is not feasible.
            if (image := mapping(solution)) is not None:
                if _frozen(image) not in self._indices:
                    self.problem.feasible(image)  # This refuses what is of the wrong form.
                return self.index(image)
        return None


def _frozen(solution: Any) -> Any:
    if isinstance(solution, set):
        return frozenset(solution)
    if isinstance(solution, Mapping):
        return frozenset((key, _frozen(value)) for key, value in solution.items())
    if isinstance(solution, list | tuple | np.ndarray):
        return tuple(map(_frozen, solution))
    return solution if isinstance(solution, Hashable) else repr(solution)


def _nearby(solution: Any, candidates: Iterable[Any]) -> Iterable[Any]:
    """The solutions that differ from this one in a place or two."""

    def changes(places: Sequence[Any]) -> Iterable[tuple[Any, ...]]:
        few = places if len(places) <= MOST_ENTRIES else ()
        return chain(combinations(few, 1), combinations(few, 2))

    if isinstance(candidates, Subsets):
        return map(frozenset(solution).symmetric_difference, changes(candidates.elements))
    if isinstance(solution, Assignment):
        return (
            Assignment(value != (v in flipped) for v, value in enumerate(solution.values))
            for flipped in changes(range(len(solution.values)))
        )
    # A tuple without repeats may be an order, which one change would spoil.
    if isinstance(solution, tuple) and len(set(_frozen(solution))) < len(solution) <= MOST_ENTRIES:
        places = product(range(len(solution)), in_order(map(_frozen, solution)))
        return ((*solution[:j], value, *solution[j + 1 :]) for j, value in places)
    return ()


class Choices(NamedTuple):
    """Solutions as rows of a table, in which a reader changes one entry at a time."""

    kind: str
    """`subset`, `assignment`, `sequence`, `mapping`, or `whole` for a solution without parts."""
    keys: list[Any]
    """What the entries stand for: elements, positions or a mapping's keys."""
    options: list[Any]
    """The values that an entry may take."""
    rows: list[list[int]]
    """For each solution, the index of each entry's option."""


def choices(listing: Listing) -> Choices:
    with suppress(TypeError, KeyError, AttributeError):  # The solutions differ in their form.
        kind, keys, values = _entries(listing)
        values = [tuple(map(_frozen, row)) for row in values]
        if len(set(values)) == len(values):
            is_boolean = kind in ("subset", "assignment")
            options = [False, True] if is_boolean else in_order(chain.from_iterable(values))
            indices = {option: k for k, option in enumerate(options)}
            return Choices(kind, keys, options, [[indices[x] for x in row] for row in values])
    texts = list(map(listing.problem.solution_text, listing.solutions))
    return Choices("whole", ["solution"], texts, [[k] for k in range(len(texts))])


def _entries(listing: Listing) -> tuple[str, list[Any], list[Any]]:
    solutions = listing.solutions
    if isinstance(first := solutions[0], Assignment):
        return "assignment", list(range(len(first.values))), [one.values for one in solutions]
    if isinstance(first, Mapping):
        return "mapping", list(first), [[one[key] for key in first] for one in solutions]
    # Tuples that are all in order and without repeats are combinations, and so subsets.
    are_subsets = all(isinstance(x, Set) or in_order(x) == list(x) for x in solutions)
    if len(set(map(len, solutions))) == 1 and not are_subsets:
        return "sequence", list(range(len(first))), [list(one) for one in solutions]
    keys = in_order(chain.from_iterable(solutions))
    return "subset", keys, [[key in one for key in keys] for one in solutions]


def in_order(values: Iterable[Any]) -> list[Any]:
    """The distinct values, sorted if they can be compared."""
    distinct = list(dict.fromkeys(values))
    with suppress(TypeError):
        return sorted(distinct)
    return distinct

"""Small changes to an instance of any class, by which a search climbs towards an extreme one.

There are two kinds. The first replays `random` with a few of its choices altered, and so gives an
instance that `random` could have drawn. The second edits the instance's list of edges, clauses or
sets, and so reaches what `random` never draws. It keeps only what the constructor accepts.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence, Sized
from functools import cached_property
from random import Random
from typing import Any, NamedTuple

from maxagree.problems import BooleanProblem, Problem

_COLLECTIONS = (list, tuple, set, frozenset)
_ALMOST_ONE = 1 - 2**-53
_DONORS = 8  # The drawn instances of each size from which rows are taken.
_STUDIED_SIZES = (3, 4, 5, 7, 12)


class Specimen(NamedTuple):
    size: int
    choices: list[float] | None
    """What `random` was told, or None once the instance has been edited."""
    problem: Any


class _Replay(Random):
    """Takes each choice from a list of numbers from 0 to 1, which grows when it runs out."""

    def __init__(self, choices: Sequence[float], rng: Random) -> None:
        super().__init__(0)
        self.numbers, self.used, self._rng = list(choices), 0, rng

    def random(self) -> float:
        if self.used == len(self.numbers):
            self.numbers.append(self._rng.random())
        self.used += 1
        return self.numbers[self.used - 1]

    def getrandbits(self, k: int, /) -> int:
        return self._randbelow(1 << k)

    def _randbelow(self, n: int) -> int:
        """`Random` makes every whole number through this, and its own would shift the list."""
        return int(self.random() * 2**53) * n >> 53


class Changes:
    """Every method gives None where the class draws or accepts no such instance."""

    def __init__(self, draw: Callable[[int, Random], Problem], rng: Random) -> None:
        self._draw, self._rng = draw, rng
        self._drawn: dict[int, list[Any]] = {}

    def drawn(self, size: int, choices: Sequence[float] = ()) -> Specimen | None:
        replay = _Replay(choices, self._rng)
        try:
            problem = self._draw(size, replay)
        except Exception:
            return None
        return Specimen(size, replay.numbers[: replay.used], problem)

    def redrawn(self, old: Specimen) -> Specimen | None:
        """One choice, or a run of them, is made extreme, equal to another, or anew."""
        if not old.choices:
            return None
        rng, choices = self._rng, list(old.choices)
        start = rng.randrange(len(choices))
        length = rng.choice((1, 1, 1, rng.randint(1, len(choices) - start)))
        value = rng.choice((0, _ALMOST_ONE, rng.choice(choices), rng.random(), rng.random()))
        choices[start : start + length] = [value] * length
        return self.drawn(old.size, choices)

    def edited(self, old: Specimen) -> Specimen | None:
        """A row is dropped, added or replaced."""
        if self._field is None:
            return None
        rng, rows = self._rng, self._rows(old.problem)
        move = rng.choice(("drop", "add", "add", "replace"))
        if move != "add" and rows:
            del rows[rng.randrange(len(rows))]
        if move != "drop":
            present = set(map(frozenset, rows))
            new = [
                row for row in self._spare(old.size, old.problem) if frozenset(row) not in present
            ]
            rows += rng.sample(new, min(len(new), 1))
        return self._with_rows(old.size, old.problem, rows)

    def grown(self, old: Specimen, size: int, are_joined: bool) -> Specimen | None:
        """Each new vertex is a twin of an old one: so a star grows, or a clique if they join."""
        frames = [p for p in self._donors(size) if self._field and _is_within(old.problem, p)]
        if not frames or not (rows := self._rows(old.problem)):
            return None
        rng, frame = self._rng, self._rng.choice(frames)
        last = max(abs(x) for row in [*rows, *self._spare(size, frame)] for x in row or [0])
        first = max(abs(x) for row in rows for x in row or [0]) + 1
        original = rng.choice([*rng.choice(rows)] or [0])
        for twin in range(first, last + 1):
            swap = {abs(original): twin, -abs(original): -twin if original else twin}
            own = [row for row in rows if not swap.keys().isdisjoint(row)]
            rows += [_renamed(row, swap) for row in own]
            if are_joined and own and len(own[0]) == 2:
                rows.append(type(own[0])((abs(original), twin)))
        return self._with_rows(size, frame, rows)

    def smaller(self, problem: Problem) -> Iterator[Problem]:
        """The instance without each of its rows in turn."""
        rows = self._rows(problem) if self._field else []
        for i in range(len(rows)):
            if found := self._with_rows(0, problem, rows[:i] + rows[i + 1 :]):
                yield found.problem

    def _donors(self, size: int) -> list[Any]:
        if size not in self._drawn:
            drawn = (self.drawn(size) for _ in range(_DONORS))
            self._drawn[size] = [specimen.problem for specimen in drawn if specimen]
        return self._drawn[size]

    def _spare(self, size: int, problem: Problem) -> list[Any]:
        """Rows that fit this instance, since they come from ones that are no larger."""
        fresh = self.drawn(size)
        donors = [*self._donors(size), *([fresh.problem] if fresh else [])]
        return [row for donor in donors if _is_within(donor, problem) for row in self._rows(donor)]

    @cached_property
    def _field(self) -> str | None:
        """The attribute that holds rows of whole numbers, if it can be longer or shorter."""
        samples = [problem for size in _STUDIED_SIZES for problem in self._donors(size)]
        if samples and isinstance(samples[0], BooleanProblem):
            return "literals"
        names = samples[0]._data() if samples else ()
        return next((name for name in names if _is_free([p._data() for p in samples], name)), None)

    def _rows(self, problem: Any) -> list[Any]:
        value = getattr(problem, str(self._field))
        if isinstance(problem, BooleanProblem):
            return value.tolist()
        return list(value.edges() if _is_graph(value) else value)

    def _with_rows(self, size: int, frame: Any, rows: list[Any]) -> Specimen | None:
        if not rows:
            return None
        try:
            if isinstance(frame, BooleanProblem):
                return Specimen(size, None, frame.of_literals(frame.n, rows))
            old = getattr(frame, str(self._field))
            new = type(old)(rows)
            if _is_graph(old):
                new = type(old)(old.edge_subgraph([]))
                new.update(rows, old.nodes(data=True))
            return Specimen(size, None, type(frame)(**frame._data() | {self._field: new}))
        except Exception:
            return None


def shape_of(problem: Problem) -> dict[str, int]:
    """The instance's whole numbers, and the lengths of its collections."""
    shape: dict[str, int] = {}
    for name, value in problem._data().items():
        if isinstance(value, Problem):
            shape |= {f"{name}.{key}": number for key, number in shape_of(value).items()}
        elif _is_graph(value):
            shape |= {name: len(value), f"len({name})": value.number_of_edges()}
        elif isinstance(value, int):
            shape[name] = value
        elif isinstance(value, Sized):
            shape[f"len({name})"] = len(value)
    return shape


def _is_within(small: Problem, large: Problem) -> bool:
    limits = shape_of(large)
    return all(x <= limits.get(key, 0) for key, x in shape_of(small).items() if "(" not in key)


def _is_graph(value: Any) -> bool:
    return hasattr(value, "adj")


def _is_free(samples: list[dict[str, Any]], name: str) -> bool:
    """Whether no other data depends on the number of these rows, as far as the samples show."""
    values: list[Any] = [data.get(name) for data in samples]
    if all(map(_is_graph, values)):
        is_plain = not any(data for graph in values for *_, data in graph.edges(data=True))
        return is_plain and all(type(v) is int for graph in values for v in graph)
    if not all(type(value) in _COLLECTIONS for value in values):
        return False
    rows = [row for value in values for row in value]
    if not rows or not all(type(row) in _COLLECTIONS for row in rows):
        return False
    if not all(type(x) is int for row in rows for x in row):
        return False
    lengths = [len(value) for value in values]
    for other in samples[0].keys() - {name}:
        column = [data.get(other) for data in samples]
        if [len(x) if isinstance(x, Sized) else None for x in column] == lengths:
            return False  # Such as a weight for each edge.
        # As many clauses as variables is a coincidence, but a row for each vertex is none.
        if all(type(x) is int for x in column) and column == lengths:
            largest = max((abs(x) for row in rows for x in row), default=0)
            return len(set(map(len, rows))) == 1 and 0 <= max(lengths) - largest <= 1
    return len(samples[0]) > 1 or lengths != sorted(lengths) or len(set(map(len, rows))) == 1


def _renamed(row: Any, swap: dict[int, int]) -> Any:
    """A sorted row stays sorted, since a class may rely on u < v."""
    renamed = [swap.get(x, x) for x in row]
    return type(row)(sorted(renamed) if list(row) == sorted(row) else renamed)

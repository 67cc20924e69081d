"""Problems on sets of the elements 1 to n, and on numbers."""

from dataclasses import dataclass
from random import Random
from typing import Any, Self

import pulp

from maxagree.errors import InputError
from maxagree.problems import Decision, Problem, Subsets
from maxagree.textbook.pictures import table_figure


@dataclass
class SetSystem(Problem):
    """The data and the generator that set cover and hitting set share."""

    n: int
    sets: list[set[int]]

    name, sense = "textbook-set-system", "min"

    def __post_init__(self) -> None:
        for members in self.sets:
            if not all(element in self.elements for element in members):
                raise InputError(f"{members} is not a set of the elements 1 to {self.n}")

    @property
    def elements(self) -> range:
        return range(1, self.n + 1)

    def value(self, chosen: Any) -> int:
        return len(chosen)

    @classmethod
    def random(cls, size: int, rng: Random) -> Self:
        """No set is empty, and every element is in one."""
        elements = range(1, size + 1)
        sets = [
            set(rng.choices(elements, k=rng.randint(1, 3))) for _ in range(rng.randint(1, size))
        ]
        for element in sorted(set(elements).difference(*sets)):
            rng.choice(sets).add(element)
        return cls(size, sets)


def _covering_model(model: Any, choices: Any, needs: Any) -> Any:
    """Take the fewest of the choices, with one from each need."""
    x = {i: model.add_variable(f"x{i}", cat="Binary") for i in choices}
    model += pulp.lpSum(x.values())
    for need in needs:
        model += pulp.lpSum(x[i] for i in need) >= 1
    return lambda: frozenset(i for i in x if x[i].value())


class SetCover(SetSystem):
    """Choose the fewest sets whose union has every element. A solution holds their indices."""

    name = "set-cover"

    def solutions(self) -> Subsets:
        return Subsets(range(len(self.sets)))

    def feasible(self, chosen: Any, margin: Any = 0) -> bool:
        return len(set().union(*(self.sets[i] for i in chosen))) == self.n

    @classmethod
    def random(cls, size: int, rng: Random) -> Self:
        """An empty set does no harm here."""
        sets = super().random(size, rng).sets
        if rng.random() < 0.2:
            sets.insert(rng.randint(0, len(sets)), set())
        return cls(size, sets)

    def holders(self) -> list[set[int]]:
        """For each element, the indices of the sets that have it."""
        return [{i for i, members in enumerate(self.sets) if e in members} for e in self.elements]

    def pulp_model(self, model: Any) -> Any:
        return _covering_model(model, range(len(self.sets)), self.holders())

    def picture(self, solution: Any, margin: Any, title: str) -> Any:
        return table_figure(title, "set", self.sets, "element", self.elements, rows=solution)


class HittingSet(SetSystem):
    """Choose the fewest elements that meet every set."""

    name = "hitting-set"

    def solutions(self) -> Subsets:
        return Subsets(self.elements)

    def feasible(self, chosen: Any, margin: Any = 0) -> bool:
        return all(any(element in chosen for element in members) for members in self.sets)

    def pulp_model(self, model: Any) -> Any:
        return _covering_model(model, self.elements, self.sets)

    def picture(self, solution: Any, margin: Any, title: str) -> Any:
        return table_figure(title, "set", self.sets, "element", self.elements, columns=solution)


@dataclass
class SubsetSum(Decision):
    """Do some of the numbers add up to the total? A solution holds their indices."""

    numbers: list[int]
    total: int

    name = "subset-sum"

    def __post_init__(self) -> None:
        if not all(isinstance(x, int) and x >= 0 for x in (*self.numbers, self.total)):
            raise InputError("the numbers and the total must be whole, and not negative")

    def solutions(self) -> Subsets:
        return Subsets(range(len(self.numbers)))

    def accepts(self, solution: Any) -> bool:
        return sum(self.numbers[i] for i in solution) == self.total

    @classmethod
    def random(cls, size: int, rng: Random) -> Self:
        """The numbers have about `size` bits, and the total is a subset's sum or just beside it."""
        numbers = [rng.randint(0, 2 ** (size + 1)) for _ in range(size)]
        if rng.random() < 0.3:  # Equal numbers would be rare otherwise.
            numbers = rng.choices(numbers[: rng.randint(1, size)], k=size)
        return cls(numbers, sum(x for x in numbers if rng.random() < 0.5) + rng.randint(0, 1))

    def pulp_model(self, model: Any) -> Any:
        """Floats cannot add long numbers exactly, so this adds digit by digit, with carries."""
        x = [model.add_variable(f"x{i}", cat="Binary") for i in range(len(self.numbers))]
        carry = 0
        for place in range(len(str(sum(self.numbers) + self.total))):
            digits = [number // 10**place % 10 for number in self.numbers]
            column = carry + pulp.lpDot(digits, x)
            carry = model.add_variable(f"carry{place}", 0, len(x), cat="Integer")
            model += column == self.total // 10**place % 10 + 10 * carry
        return lambda: frozenset(i for i, variable in enumerate(x) if variable.value())

    def picture(self, solution: Any, margin: Any, title: str) -> Any:
        rows = [{number} for number in self.numbers]
        return table_figure(
            title, "index", rows, "number", sorted(set(self.numbers)), rows=solution
        )

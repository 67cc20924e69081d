"""A cone in exact integers: what a job names, and what the kernels' floats stand for."""

from __future__ import annotations

from collections.abc import Mapping
from operator import mul
from typing import Any, NamedTuple, TypeAlias

Vector: TypeAlias = tuple[int, ...]


class Cone(NamedTuple):
    """The positive combinations of d independent integer vectors."""

    generators: tuple[Vector, ...]
    free: int = 0
    """The number of generators, from the first, that may still take either sign."""
    idle: int = 0
    """How many splits in a row, on the way here, decided no row."""
    stalled: int = False
    """Whether the next step has to be taken in exact arithmetic."""
    undecided: int = 0
    """The undecided rows at the last exact step above this cone."""
    exact_steps: int = 0
    """How many exact steps have seen that same number of rows."""

    @classmethod
    def whole_space(cls, dimension: int) -> Cone:
        axes = range(dimension)
        return cls(tuple(tuple(int(i == j) for i in axes) for j in axes), free=dimension)

    @classmethod
    def of_node(cls, node: Vector, dimension: int) -> Cone:
        size = dimension**2
        generators = tuple(node[i : i + dimension] for i in range(0, size, dimension))
        return cls(generators, *node[size:])

    def node(self) -> Vector:
        """The flat tuple that the tree driver stores."""
        return (*(x for generator in self.generators for x in generator), *map(int, self[1:]))

    def point(self, shares: Mapping[int, int]) -> Vector:
        """The sum of ``shares[j]`` times generator j."""
        columns = zip(*(self.generators[j] for j in shares), strict=True)
        return tuple([sum(map(mul, shares.values(), column)) for column in columns])

    def replacing(self, j: int, generator: Vector) -> Cone:
        return Cone((*self.generators[:j], generator, *self.generators[j + 1 :]), *self[1:])

    def pieces(self, shares: Mapping[int, int]) -> list[Cone]:
        """Split at a point: each piece has it in place of one generator that it is made of."""
        point = self.point(shares)
        return [self.replacing(j, point) for j in shares]

    def children(self, frame: Any) -> list[Cone]:
        """The halves with the last free sign fixed, or else those of the frame's split."""
        if not self.free:
            return self.pieces({int(frame["p"]): int(frame["a"]), int(frame["q"]): int(frame["b"])})
        j = self.free - 1
        half = self._replace(free=j)
        return [half, half.replacing(j, self.point({j: -1}))]


class OpenCone(NamedTuple):
    """A cone that is still to be searched."""

    cone: Cone
    lower_bound: int
    """No direction in it has fewer errors."""


Plan: TypeAlias = list[bytes | OpenCone]
"""A partial proof: certificate lines, and open cones in the places where their lines will go."""

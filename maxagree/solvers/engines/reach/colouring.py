"""The colouring bound on the weight of a clique. Sets of vertices are the bits of integers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Colouring(NamedTuple):
    classes: list[tuple[int, list[int]]]
    """Each has a weight, and vertices of which no two are adjacent. A clique has at most one."""
    uncovered: int
    """The vertices that weigh more than their classes. A heavier clique has one of them."""


def colour(vertices: int, apart: Sequence[int], weights: list[int], allowed: int) -> Colouring:
    """Greedy classes that weigh at most `allowed` in all. A heavy vertex is in several.

    `apart[v]` is the set of the other vertices that are not adjacent to v.
    """
    classes, lacking = [], weights.copy()
    while vertices:
        members, joining = [], vertices
        while joining:
            vertex = (joining & -joining).bit_length() - 1
            members.append(vertex)
            joining &= apart[vertex]
        weight = min(map(lacking.__getitem__, members))
        if weight > allowed:
            break
        allowed -= weight
        classes.append((weight, members))
        for vertex in members:
            lacking[vertex] -= weight
            if not lacking[vertex]:
                vertices ^= 1 << vertex
    return Colouring(classes, vertices)


def as_bits(members: np.ndarray) -> list[int]:
    """Each row of truth values as a set."""
    return [int.from_bytes(row, "little") for row in np.packbits(members, 1, "little")]


def as_mask(bits: int, size: int) -> np.ndarray:
    packed = np.frombuffer(bits.to_bytes(size // 8 + 1, "little"), np.uint8)
    return np.unpackbits(packed, count=size, bitorder="little").view(bool)

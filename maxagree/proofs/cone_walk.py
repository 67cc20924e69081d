"""The walk through a tree of cones, which is the same with a margin and without one.

Generators g are numbered from 0. A job has one line for each of its cones, depth first. Every kind
of tree has these lines, and adds its own:

    f                      Fix the sign of the last free generator. The half with + follows, then
                           the half with -.
    s j A k B ...          Split at A g_j + B g_k + ..., with positive factors. The pieces follow,
                           in which that point replaces g_j, g_k, and so on.
    o                      The cone is left open, and becomes the next job.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Container
from typing import Any, Generic, TypeVar

from maxagree.proofs.stream import Lines

# These limits keep a damaged file from exhausting time or memory.
MOST_BITS = 2**20
MOST_DIMENSIONS = 64

AnyCone = TypeVar("AnyCone", bound=Any)
"""A named tuple: the `generators`, the number of `free` ones, and what is known of the rows.

It stands for the positive combinations of the generators, of which the first `free` take either
sign.
"""


class ConeWalk(ABC, Generic[AnyCone]):
    lines: Lines
    most_generator_bits = MOST_BITS
    most_pending = 2**16
    """Cones of one job that are still to be read, or are left open."""

    @abstractmethod
    def filter_rows(self, cone: AnyCone) -> AnyCone:
        """The same cone, with the rows noted that are right throughout it, or wrong throughout."""

    @abstractmethod
    def check_step(self, cone: AnyCone, tag: str, numbers: list[int], stack: list[AnyCone]) -> int:
        """As `check_next`, for a line of this kind of tree alone."""

    def check_job(self, root: AnyCone) -> tuple[int, list[AnyCone]]:
        """Read one line for each cone, depth first: the greatest bound, and the open cones."""
        bound, stack = -1, [root]
        left_open: list[AnyCone] = []
        while stack:
            bound = max(bound, self.check_next(stack, left_open))
            self.limit_pending(len(stack) + len(left_open))
        return bound, left_open

    def limit_pending(self, cones: int) -> None:
        self.lines.require(cones <= self.most_pending, "the job has too many unfinished cones")

    def check_next(self, stack: list[AnyCone], left_open: list[AnyCone]) -> int:
        """Replace the last cone of the stack by what its line makes of it. A leaf has a bound."""
        cone, tag = stack.pop(), self.lines.tag
        numbers = self.lines.take()
        self.lines.require(tag != ("s" if cone.free else "f"), "a misplaced line")
        if tag == "o" and not numbers:
            left_open.append(cone)
        elif tag == "f" and not numbers:
            stack += reversed(halves(cone))
        elif tag == "s":
            stack += reversed(self._split(cone, numbers))
        else:
            return self.check_step(cone, tag, numbers, stack)
        return -1

    def limit_length(self, generator: list[int]) -> None:
        bits = sum(map(abs, generator)).bit_length()
        self.lines.require(bits <= self.most_generator_bits, "a generator is too long")

    def _split(self, cone: AnyCone, numbers: list[int]) -> list[AnyCone]:
        """A positive combination of some generators takes the place of each of them in turn."""
        shares = combination(self.lines, numbers, range(len(cone.generators)))
        point = [0] * len(cone.generators)
        for j, share in shares.items():
            point = [x + share * y for x, y in zip(point, cone.generators[j], strict=True)]
        self.limit_length(point)
        cone = self.filter_rows(cone)
        return [replacing(cone, j, point) for j in shares]


def combination(lines: Lines, numbers: list[int], allowed: Container[int]) -> dict[int, int]:
    """Pairs of an index and a positive share."""
    shares = dict(zip(numbers[::2], numbers[1::2], strict=False))
    lines.require(
        2 * len(shares) == len(numbers) > 0
        and all(map(allowed.__contains__, shares))
        and min(shares.values()) > 0,
        "expected distinct generators, or undecided rows, with positive shares",
    )
    return shares


def halves(cone: AnyCone) -> list[AnyCone]:
    """Fix the sign of the last free generator: first +, then -."""
    half, j = cone._replace(free=cone.free - 1), cone.free - 1
    return [half, replacing(half, j, [-x for x in cone.generators[j]])]


def replacing(cone: AnyCone, j: int, generator: list[int]) -> AnyCone:
    generators = cone.generators.copy()
    generators[j] = generator
    return type(cone)(generators, *cone[1:])
